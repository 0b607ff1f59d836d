//! A temp folder with a home, a checkout and a place for Reins.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use reins_protocol::{ChangeKind, Changes};
use reins_worktree::{Git, Site, provision, publish};
use tempfile::TempDir;
use walkdir::WalkDir;

/// The old times make git trust its index, as it does in a checkout that is not seconds old.
pub const REPO: &str = "git init -q -b main; mkdir src
    echo one > a.txt; echo two > b.txt; echo code > src/lib.rs
    printf '*.log\n.env*\nnode_modules/\ntarget/\n' > .gitignore
    touch -t 202001020304 a.txt b.txt src/lib.rs .gitignore
    git add -A; git commit -qm first";

pub struct World {
    pub root: PathBuf,
    pub checkout: PathBuf,
    pub env: BTreeMap<String, String>,
    _folder: TempDir,
}

impl World {
    /// Runs `script` in a new, empty checkout folder.
    pub fn new(script: &str) -> Self {
        Self::within(&env::temp_dir(), script)
    }

    /// Runs `script` in a repo with one commit.
    pub fn repo(script: &str) -> Self {
        Self::new(&format!("{REPO}\n{script}"))
    }

    pub fn within(parent: &Path, script: &str) -> Self {
        let folder = tempfile::tempdir_in(parent).expect("a temp folder");
        let root = folder.path().canonicalize().expect("a canonical path");
        let checkout = root.join("my répo: 1");
        fs::create_dir(&checkout).expect("the checkout");
        let config = "[user]\nname = Tester\nemail = tester@example.com\n\
                      [protocol \"file\"]\nallow = always\n[gc]\nauto = 0\n";
        fs::write(root.join(".gitconfig"), config).expect("the config");
        let env = [
            ("PATH", env::var("PATH").expect("a PATH")),
            ("HOME", root.display().to_string()),
            ("GIT_CONFIG_NOSYSTEM", "1".to_owned()),
            ("GIT_CEILING_DIRECTORIES", root.display().to_string()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let world = Self { root, checkout, env, _folder: folder };
        world.user(script);
        world
    }

    pub fn git(&self) -> Git {
        Git::new(&self.env)
    }

    pub fn site(&self, slug: &str) -> Site {
        self.site_in(&self.root.join("reins home"), slug)
    }

    pub fn site_in(&self, home: &Path, slug: &str) -> Site {
        Site {
            checkout: self.checkout.clone(),
            mirror: home.join("mirrors/repo"),
            shadow: home.join("shadows").join(slug),
            worktree: home.join("spaces").join(slug).join("repo"),
            branch: format!("reins/{slug}"),
        }
    }

    /// A space on `reins/x`, from the checkout as it stands.
    pub fn space(&self) -> Site {
        self.provision(self.site("x"), None, false)
    }

    /// Also checks that the checkout and its `.git` were not written.
    pub fn provision(&self, site: Site, from: Option<&str>, bring_env: bool) -> Site {
        let before = fingerprint(&self.checkout);
        provision(&self.git(), &site, from, bring_env, &|_| ()).expect("provisioning");
        assert_eq!(touched(&before, &self.checkout), [""; 0], "provisioning wrote the checkout");
        site
    }

    /// Publishes, and expects the branch to have been updated.
    pub fn publish(&self, site: &Site) -> Changes {
        let changes = publish(&self.git(), site).expect("publishing");
        assert_eq!(changes.not_updated, None);
        changes
    }

    pub fn user(&self, script: &str) -> String {
        self.run(&self.checkout, script)
    }

    pub fn agent(&self, site: &Site, script: &str) -> String {
        self.run(&site.worktree, script)
    }

    /// Checks that `script` prints the same in the checkout and the worktree.
    pub fn same(&self, site: &Site, script: &str) -> String {
        let expected = self.user(script);
        assert_eq!(self.agent(site, script), expected, "{script}");
        expected
    }

    pub fn same_status(&self, site: &Site) -> String {
        self.same(site, "git status --porcelain=v2 -uall; git diff; git diff --cached")
    }

    /// The files that differ between two revisions of the user's repo, such as `M a.txt`.
    pub fn diff(&self, before: &str, after: &str) -> Vec<String> {
        let list = self.user(&format!("git diff --no-renames --name-status {before} {after} --"));
        list.lines().map(|line| line.replace('\t', " ")).collect()
    }

    pub fn run(&self, folder: &Path, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(folder).env_clear().envs(&self.env);
        let output = shell.output().expect("a shell");
        let printed = String::from_utf8_lossy(&output.stdout);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{script}\n{printed}\n{said}");
        printed.trim_end().to_owned()
    }
}

/// The files of `changes`, in the form of [`World::diff`].
pub fn listed(changes: &Changes) -> Vec<String> {
    let letter = |kind| match kind {
        ChangeKind::Added => 'A',
        ChangeKind::Modified => 'M',
        ChangeKind::Deleted => 'D',
    };
    changes.files.iter().map(|file| format!("{} {}", letter(file.kind), file.path)).collect()
}

pub type Fingerprint = BTreeMap<String, [i64; 5]>;

pub fn fingerprint(root: &Path) -> Fingerprint {
    let entries = WalkDir::new(root).into_iter().map(|entry| {
        let entry = entry.expect("a readable folder");
        let about = entry.metadata().expect("metadata");
        let mut name =
            entry.path().strip_prefix(root).expect("a path inside").display().to_string();
        if about.is_dir() {
            name.push('/');
        }
        let (inode, size) = (about.ino() as i64, about.size() as i64);
        (name, [inode, size, about.mode().into(), about.mtime(), about.mtime_nsec()])
    });
    entries.collect()
}

/// What has been made, written or removed since `before`. A folder's name ends in a slash.
pub fn touched(before: &Fingerprint, root: &Path) -> Vec<String> {
    let after = fingerprint(root);
    let names = after.keys().chain(before.keys().filter(|name| !after.contains_key(*name)));
    names.filter(|name| before.get(*name) != after.get(*name)).cloned().collect()
}
