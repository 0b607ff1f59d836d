//! Chooses which of the user's git settings a worktree and its shadow get.
//!
//! Both are lists of what is allowed: a repo's config can also hold credentials, and paths that
//! lead back into the checkout.

use std::path::Path;

use reins_protocol::Problem;

use crate::files::{bytes_of, path_of, resolve};
use crate::index::ObjectFormat;
use crate::{Git, lfs};

/// What decides whether a file is ignored or changed.
const READING_FILES: &[&str] = &[
    "core.attributesfile",
    "core.autocrlf",
    "core.eol",
    "core.excludesfile",
    "core.filemode",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.symlinks",
];

/// Carried from any scope, since an `includeIf` that chose them won't match the worktree's path.
const IDENTITY: &[&str] = &[
    "user.name",
    "user.email",
    "author.name",
    "author.email",
    "committer.name",
    "committer.email",
];

/// Carried from the repo's own config, as a section and a key. `*` is any key.
const OF_THE_REPO: &[(&str, &[&str])] = &[
    ("branch", &["remote", "pushremote", "merge", "rebase"]),
    ("core", &["safecrlf", "sparsecheckout", "sparsecheckoutcone", "whitespace", "quotepath"]),
    ("diff", &["ignoresubmodules", "renames"]),
    ("extensions", &["partialclone"]),
    ("filter", &["*"]),
    ("i18n", &["*"]),
    ("lfs", &["url", "pushurl", "fetchinclude", "fetchexclude"]),
    ("merge", &["conflictstyle", "ff"]),
    ("pull", &["ff", "rebase"]),
    ("push", &["default", "autosetupremote"]),
    ("remote", &["url", "pushurl", "fetch", "tagopt", "pushdefault", "gh-resolved"]),
    ("remote", &["promisor", "partialclonefilter"]),
    ("status", &["*"]),
    ("submodule", &["url", "active", "branch", "ignore"]),
    ("url", &["insteadof", "pushinsteadof"]),
];

struct Setting {
    of_the_repo: bool,
    name: String,
    value: Vec<u8>,
}

/// All that git reads in a checkout, weakest first.
pub(crate) struct Settings(Vec<Setting>);

impl Settings {
    pub fn read(git: &Git, root: &Path) -> Result<Self, Problem> {
        let list = git.at(root).args(["config", "--list", "--show-scope", "-z"]).run()?;
        let fields: Vec<_> = list.split(|&byte| byte == 0).collect();
        let settings = fields.chunks_exact(2).map(|pair| {
            let mut parts = pair[1].splitn(2, |&byte| byte == b'\n');
            Setting {
                of_the_repo: matches!(pair[0], b"local" | b"worktree"),
                name: String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned(),
                value: parts.next().unwrap_or(b"true").to_vec(),
            }
        });
        Ok(Self(settings.collect()))
    }

    pub fn value(&self, name: &str) -> Option<&[u8]> {
        self.0.iter().rfind(|setting| setting.name == name).map(|setting| &setting.value[..])
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|setting| (setting.name.as_str(), &setting.value[..]))
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.value(name).map(|value| String::from_utf8_lossy(value).into_owned())
    }

    /// The names of the filters that change a file as it is committed.
    pub fn filters(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|setting| !setting.value.is_empty()).filter_map(|setting| {
            let rest = setting.name.strip_prefix("filter.")?;
            rest.strip_suffix(".clean").or(rest.strip_suffix(".process"))
        })
    }

    pub fn for_worktree(&self, format: ObjectFormat, checkout: &Path) -> Vec<u8> {
        let mut file = self.basics(format);
        for name in IDENTITY {
            self.value(name).inspect(|value| file.set(name, value));
        }
        for Setting { name, value, .. } in self.0.iter().filter(|setting| setting.of_the_repo) {
            let section = name.split('.').next().unwrap_or_default();
            let key = name.rsplit('.').next().unwrap_or_default();
            let allowed = OF_THE_REPO.iter().any(|(allowed, keys)| {
                *allowed == section && (keys.contains(&key) || keys.contains(&"*"))
            });
            match (allowed, section, key) {
                (false, ..) => {}
                (_, "url", _) => {
                    let rest = without_credentials(&name.as_bytes()["url.".len()..]);
                    file.set(&format!("url.{}", String::from_utf8_lossy(&rest)), value);
                }
                (_, _, "url" | "pushurl") => file.set(name, &portable_url(value, checkout)),
                _ => file.set(name, value),
            }
        }
        // An agent has no signing key, and nobody is there to type its passphrase.
        file.set("commit.gpgsign", b"false");
        file.set("tag.gpgsign", b"false");
        // Publishing reads which paths are sparse from the index, and from that one file alone.
        file.set("core.splitindex", b"false");
        file.0
    }

    pub fn for_shadow(&self, format: ObjectFormat) -> Vec<u8> {
        let mut file = self.basics(format);
        file.set("gc.auto", b"0");
        file.set("core.commitgraph", b"false");
        file.set("core.multipackindex", b"false");
        if self.filters().any(|name| name == "lfs") {
            file.set("filter.lfs.process", lfs::SHADOW_FILTER.as_bytes());
            file.set("filter.lfs.required", b"true");
        }
        file.0
    }

    fn basics(&self, format: ObjectFormat) -> ConfigFile {
        let mut file = ConfigFile(Vec::new());
        let extended = format == ObjectFormat::Sha256;
        file.set("core.repositoryformatversion", if extended { b"1" } else { b"0" });
        file.set("core.bare", b"false");
        if extended {
            file.set("extensions.objectformat", b"sha256");
        }
        for name in READING_FILES {
            self.value(name).inspect(|value| file.set(name, value));
        }
        file
    }
}

/// The same remote, as seen from another folder and with no password or token.
pub(crate) fn portable_url(url: &[u8], checkout: &Path) -> Vec<u8> {
    let path = checkout.join(path_of(url));
    if !url.is_empty() && !url.starts_with(b"/") && !url.contains(&b':') && path.exists() {
        return bytes_of(&resolve(&path)).to_vec();
    }
    without_credentials(url)
}

pub(crate) fn without_credentials(url: &[u8]) -> Vec<u8> {
    for scheme in [&b"https://"[..], b"http://"] {
        if let Some(rest) = url.strip_prefix(scheme) {
            let authority = rest.split(|&byte| byte == b'/').next().unwrap_or_default();
            let host = authority.iter().rposition(|&byte| byte == b'@').map_or(0, |at| at + 1);
            return [scheme, &rest[host..]].concat();
        }
    }
    url.to_vec()
}

/// Written directly, since `git config` takes a process for each setting.
pub(crate) struct ConfigFile(pub Vec<u8>);

impl ConfigFile {
    pub fn set(&mut self, name: &str, value: &[u8]) {
        let Some((group, key)) = name.rsplit_once('.') else { return };
        match group.split_once('.') {
            None => self.0.extend(format!("[{group}").bytes()),
            Some((section, subsection)) => {
                self.0.extend(format!("[{section} ").bytes());
                self.quote(subsection.as_bytes());
            }
        }
        self.0.extend(format!("]\n\t{key} = ").bytes());
        self.quote(value);
        self.0.push(b'\n');
    }

    fn quote(&mut self, text: &[u8]) {
        self.0.push(b'"');
        for &byte in text {
            match byte {
                b'"' | b'\\' => self.0.extend([b'\\', byte]),
                b'\n' => self.0.extend(b"\\n"),
                _ => self.0.push(byte),
            }
        }
        self.0.push(b'"');
    }
}
