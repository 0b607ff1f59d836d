//! The files that Reins makes for one sandbox, which commands can read but not change: git's
//! settings, the shims and, where there are no mounts, a stand-in for the home folder.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::layout::Layout;
use crate::Launcher;
use crate::supervisor::SHIM;

/// Git's settings that hold no credential and need none. A name that ends in a dot is a section.
const HARMLESS: &str = "\
    alias. author. branch.sort committer. core.autocrlf core.commentchar core.eol core.quotepath \
    core.safecrlf core.whitespace diff.algorithm diff.renames fetch.prune filter.lfs. \
    init.defaultbranch merge.conflictstyle merge.ff pull.ff pull.rebase push.autosetupremote \
    push.default rebase. rerere. user.email user.name";

pub(super) struct Stage(TempDir);

impl Stage {
    pub(super) fn new(outputs: &Path) -> io::Result<Self> {
        tempfile::Builder::new().prefix(".sandbox-").tempdir_in(outputs.canonicalize()?).map(Self)
    }

    pub(super) fn git_settings(&self) -> PathBuf {
        self.0.path().join("gitconfig")
    }

    /// Git is asked from `checkout`, as the user may have an identity for the folder that it is in.
    /// Returns the file of names that the user has git ignore everywhere, if they named one.
    pub(super) fn copy_git_settings(
        &self,
        env: &BTreeMap<String, String>,
        checkout: Option<&PathBuf>,
    ) -> io::Result<Option<PathBuf>> {
        let listed = Command::new("git")
            .args(["config", "--global", "--includes", "--null", "--list"])
            .env_clear()
            .envs(env)
            .current_dir(checkout.filter(|path| path.is_dir()).map_or(Path::new("/"), |path| path))
            .stdin(Stdio::null())
            .output();
        // With no git, or no settings, there is nothing to copy.
        let listed = listed.map(|output| output.stdout).unwrap_or_default();
        let (mut text, mut ignored) = (String::new(), None);
        for setting in String::from_utf8_lossy(&listed).split_terminator('\0') {
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            if key == "core.excludesfile" {
                let in_home = value.strip_prefix("~/").zip(env.get("HOME"));
                let path = in_home.map_or(value.into(), |(rest, home)| Path::new(home).join(rest));
                ignored = Some(path).filter(|path| path.is_absolute());
                let real = ignored.as_ref().and_then(|path| path.canonicalize().ok());
                text.extend(real.map(|real| git_setting(key, &real.to_string_lossy())));
            } else if is_harmless(key) {
                text += &git_setting(key, value);
            }
        }
        fs::write(self.git_settings(), text)?;
        Ok(ignored)
    }

    /// A folder for `PYENV_HOOK_PATH`. After `pip install`, pyenv rewrites its own shims, and fails
    /// the command when it finds them read-only.
    pub(super) fn pyenv_hooks(&self) -> io::Result<PathBuf> {
        let hooks = self.0.path().join("pyenv");
        fs::create_dir_all(hooks.join("exec"))?;
        fs::write(
            hooks.join("exec/keep-shims.bash"),
            "pyenv-rehash() { :; }\nexport -f pyenv-rehash\n",
        )?;
        Ok(hooks)
    }

    /// A folder with a link to each thing of the real home folder that commands may see.
    pub(super) fn stand_in_home(&self, layout: &Layout) -> io::Result<PathBuf> {
        let stand_in = self.0.path().join("home");
        fs::create_dir(&stand_in)?;
        let Some(home) = &layout.home else { return Ok(stand_in) };
        let shown =
            layout.entries.iter().filter(|(_, entry)| entry.access != super::Access::Hidden);
        let mut names: BTreeMap<_, _> = shown.map(|(path, _)| (path, path)).collect();
        names.extend(&layout.links);
        let mut last: Option<&Path> = None;
        for (name, real) in names {
            let Ok(relative) = name.strip_prefix(home) else { continue };
            // Going on below a link would write into the folder that it leads to.
            if name != home && !last.is_some_and(|last| name.starts_with(last)) {
                let link = stand_in.join(relative);
                link.parent().map(fs::create_dir_all).transpose()?;
                symlink(real, link)?;
                last = Some(name);
            }
        }
        Ok(stand_in)
    }

    /// A folder to put on `PATH`, which holds a shim for `program` and nothing else.
    pub(super) fn shim(&self, program: &str, launcher: &Launcher) -> io::Result<PathBuf> {
        let shims = self.0.path().join("shims");
        let folder = shims.join(program);
        if folder.join(program).exists() {
            return Ok(folder);
        }
        fs::create_dir_all(&folder)?;
        let words = [launcher.program.as_os_str()].into_iter();
        let words = words.chain(launcher.args.iter().map(AsRef::as_ref));
        let words = words.chain([SHIM.as_ref(), shims.as_os_str(), program.as_ref()]);
        let quote =
            |word: &std::ffi::OsStr| format!("'{}'", word.to_string_lossy().replace('\'', r"'\''"));
        let line = words.map(quote).collect::<Vec<_>>().join(" ");
        let mut script = tempfile::NamedTempFile::new_in(&folder)?;
        write!(script, "#!/bin/sh\nexec {line} \"$@\"\n")?;
        script.as_file().set_permissions(fs::Permissions::from_mode(0o755))?;
        script.into_temp_path().persist(folder.join(program))?;
        Ok(folder)
    }
}

fn is_harmless(key: &str) -> bool {
    let fits = |known: &str| key == known || (known.ends_with('.') && key.starts_with(known));
    HARMLESS.split_whitespace().any(fits)
}

fn git_setting(key: &str, value: &str) -> String {
    let quote = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let (section, name) = key.rsplit_once('.').unwrap_or_default();
    let section = match section.split_once('.') {
        Some((section, subsection)) => format!("{section} \"{}\"", quote(subsection)),
        None => section.to_owned(),
    };
    format!("[{section}]\n\t{name} = \"{}\"\n", quote(value))
}
