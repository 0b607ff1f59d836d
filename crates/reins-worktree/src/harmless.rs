//! The settings that git outside the sandbox may take from an agent.
//!
//! This is a list of what is allowed, since git and its add-ons keep gaining settings that name a
//! program, a file to read or write, or a place to send credentials.

use std::cell::OnceCell;
use std::path::Path;

use crate::config::Entry;
use crate::routes::{Route, Routes, with_nested};
use crate::settings::without_credentials;
use crate::{Git, Site, address};

/// A section, then its keys. `*` is any key.
const KEYS: &[(&str, &str)] = &[
    ("advice", "*"),
    ("am", "keepcr threeway"),
    ("apply", "ignorewhitespace whitespace"),
    ("author", "name email"),
    ("branch", "autosetupmerge autosetuprebase description merge rebase sort"),
    ("branch", "gh-merge-base github-pr-base-branch github-pr-owner-number vscode-merge-base"),
    ("checkout", "defaultremote guess"),
    ("color", "*"),
    ("column", "*"),
    ("commit", "cleanup gpgsign status verbose"),
    ("committer", "name email"),
    ("core", "abbrev attributesfile autocrlf bare checkstat commentchar commitgraph compression"),
    ("core", "eol excludesfile filemode ignorecase logallrefupdates longpaths precomposeunicode"),
    ("core", "preloadindex quotepath repositoryformatversion safecrlf sparsecheckout"),
    ("core", "sparsecheckoutcone splitindex symlinks trustctime untrackedcache whitespace"),
    ("diff", "algorithm colormoved context ignoresubmodules mnemonicprefix noprefix renamelimit"),
    ("diff", "renames"),
    ("extensions", "objectformat preciousobjects refstorage relativeworktrees worktreeconfig"),
    ("fetch", "prune prunetags"),
    // Without its command, a required filter fails rather than commit a file unfiltered.
    ("filter", "required"),
    ("gc", "auto autodetach"),
    ("grep", "linenumber patterntype"),
    ("i18n", "commitencoding logoutputencoding"),
    ("index", "sparse version"),
    ("init", "defaultbranch"),
    ("lfs", "access fetchexclude fetchinclude locksverify repositoryformatversion"),
    ("log", "abbrevcommit date decorate follow"),
    ("maintenance", "auto"),
    ("merge", "autostash conflictstyle ff log renamelimit renames"),
    ("pull", "ff rebase"),
    ("push", "autosetupremote default followtags"),
    ("rebase", "autosquash autostash updaterefs"),
    ("remote", "fetch gh-resolved partialclonefilter prune tagopt"),
    ("rerere", "autoupdate enabled"),
    ("status", "aheadbehind branch relativepaths renames short showstash showuntrackedfiles"),
    ("submodule", "active branch ignore shallow"),
    ("tag", "gpgsign sort"),
    ("user", "name email useconfigonly"),
];

/// What `git lfs install` sets.
const LFS_COMMANDS: &[&str] = &[
    "git-lfs clean -- %f",
    "git-lfs smudge -- %f",
    "git-lfs smudge --skip -- %f",
    "git-lfs filter-process",
    "git-lfs filter-process --skip",
];

/// Whether it is harmless whatever its value.
pub(crate) fn is_always_harmless(entry: &Entry) -> bool {
    let (section, _, key) = entry.parts();
    let keys = KEYS.iter().filter(|(listed, _)| *listed == section);
    keys.flat_map(|(_, keys)| keys.split(' ')).any(|listed| listed == key || listed == "*")
}

/// Judges settings for one site. It reads the user's repos only if it has to.
pub(crate) struct Sieve<'a> {
    git: &'a Git,
    site: &'a Site,
    users: OnceCell<Vec<Routes>>,
}

impl<'a> Sieve<'a> {
    pub fn new(git: &'a Git, site: &'a Site) -> Self {
        Self { git, site, users: OnceCell::new() }
    }

    /// The remotes of the user's outermost repo.
    pub fn remotes(&self) -> Vec<Route> {
        Routes::read(self.git, &self.site.checkout).map(|it| it.list).unwrap_or_default()
    }

    /// `all` is the file that `entry` is in.
    pub fn passes(&self, entry: &Entry, all: &[Entry]) -> bool {
        let value = entry.text();
        let urls = |remote: &str| {
            let name = format!("remote.{remote}.url");
            all.iter().filter(|entry| entry.name == name).map(Entry::text).collect::<Vec<_>>()
        };
        // Git downloads from a promisor unasked, even for `git status`.
        let is_the_users = |remote: &str| {
            let urls = urls(remote);
            !urls.is_empty() && urls.iter().all(|url| self.is_the_users(url))
        };
        match entry.parts() {
            ("remote" | "submodule" | "lfs", _, "url" | "pushurl") => self.is_safe_address(&value),
            // Git takes a name that is no remote's for a folder.
            ("branch", Some(_), "remote" | "pushremote") | ("remote", None, "pushdefault") => {
                value == "."
                    || address::is_on_the_network(&value)
                    || urls(&value).iter().any(|url| self.is_safe_address(url))
            }
            ("remote", Some(remote), "promisor") => is_the_users(remote),
            ("extensions", None, "partialclone") => is_the_users(&value),
            ("url", Some(_), "insteadof" | "pushinsteadof") => {
                let mut settings = self.users().iter().flat_map(|it| it.settings.entries());
                settings.any(|(name, theirs)| {
                    let base =
                        name.strip_prefix("url.").map(|it| without_credentials(it.as_bytes()));
                    theirs == entry.value && base.as_deref() == entry.name.as_bytes().get(4..)
                })
            }
            ("filter", Some("lfs"), "clean" | "smudge" | "process") => {
                LFS_COMMANDS.contains(&value.as_str())
            }
            ("submodule", Some(_), "update") => !value.starts_with('!'),
            _ => is_always_harmless(entry),
        }
    }

    /// A push to a folder runs that folder's hooks.
    fn is_safe_address(&self, address: &str) -> bool {
        address::is_on_the_network(address) || self.is_the_users(address)
    }

    fn is_the_users(&self, address: &str) -> bool {
        // From a worktree, a relative path leads to an agent's folder.
        let is_relative = |route: &Route| {
            !route.address.starts_with(['/', '~'])
                && !route.address.starts_with("file://")
                && address::local_path(&route.address, Path::new("/"), None).is_some()
                && route.fetch == route.address
        };
        let mut routes = self.users().iter().flat_map(|routes| &routes.list);
        routes.any(|route| route.address == address && !is_relative(route))
    }

    fn users(&self) -> &[Routes] {
        self.users.get_or_init(|| {
            let sites = with_nested(self.site);
            sites.iter().filter_map(|site| Routes::read(self.git, &site.checkout).ok()).collect()
        })
    }
}
