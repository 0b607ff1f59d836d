//! The remotes that the gateway serves: those of the user's checkout, as it configures them.
//!
//! Nothing here is read from a worktree, so an agent cannot add a route or bend one.

use std::path::Path;

use reins_protocol::Problem;

use crate::config::{self, Entry, parts};
use crate::files::{read_regular, split_paths};
use crate::settings::{Settings, portable_url};
use crate::site::key_of;
use crate::{Git, Site, address};

const LARGEST_FILE: u64 = 16 * 1024 * 1024;

/// Git LFS adds `.git` to an address that lacks it.
pub(crate) const LAST_SEGMENT: &str = "remote.git";

#[derive(Clone)]
pub(crate) struct Route {
    /// As a worktree has it.
    pub address: String,
    /// Where a fetch really goes. It may hold credentials.
    pub fetch: String,
    /// The same for a push. Absent if the user pushes to another address.
    pub push: Option<String>,
    /// The remote's name. A submodule's address has none.
    pub remote: Option<String>,
    /// It comes from `.gitmodules`, which git trusts less than the user's config.
    pub from_the_project: bool,
}

impl Route {
    pub fn key(&self) -> String {
        key_of(Path::new(&self.address))
    }

    pub fn url(&self, gateway: &str, site: &Site) -> String {
        format!("{gateway}/{}/{}/{LAST_SEGMENT}", key_of(&site.worktree), self.key())
    }
}

/// A site and all the sites in it, outermost first.
pub(crate) fn with_nested(site: &Site) -> Vec<Site> {
    let list = read_regular(&site.shadow.join("nested"), LARGEST_FILE).unwrap_or_default();
    let nested = split_paths(&list).into_iter().flat_map(|path| with_nested(&site.nested(&path)));
    [site.clone()].into_iter().chain(nested).collect()
}

/// One repo of the user's.
pub(crate) struct Routes {
    pub settings: Settings,
    pub list: Vec<Route>,
    /// The Git LFS settings of its `.lfsconfig`.
    pub lfs: Vec<Entry>,
    /// The name and address of each submodule that the user has not set up, if that is a folder.
    pub folder_modules: Vec<(String, String)>,
}

impl Routes {
    pub fn read(git: &Git, checkout: &Path) -> Result<Self, Problem> {
        let settings = Settings::read(git, checkout)?;
        let file = |name: &str| match read_regular(&checkout.join(name), LARGEST_FILE) {
            Some(text) => config::parse(git, &text).map(Option::unwrap_or_default),
            None => Ok(Vec::new()),
        };
        let mut lfs = file(".lfsconfig")?;
        lfs.retain(|entry| ["lfs.url", "lfs.pushurl"].contains(&entry.name.as_str()));

        let mut list: Vec<Route> = Vec::new();
        let mut add = |url: &str, push: Option<String>, remote: Option<&str>, from_the_project| {
            let address = lossy(&portable_url(url.as_bytes(), checkout));
            if let Some(known) = list.iter_mut().find(|known| known.address == address) {
                known.push = known.push.take().or(push.filter(|_| remote.is_some()));
            } else if !address.is_empty() {
                let fetch = rewritten(&settings, url, "insteadof").unwrap_or(url.into());
                let remote = remote.map(Into::into);
                list.push(Route { address, fetch, push, remote, from_the_project });
            }
        };
        let plain = |url: &str| rewritten(&settings, url, "insteadof").unwrap_or(url.into());
        let for_push = |url: &str| rewritten(&settings, url, "pushinsteadof").unwrap_or(plain(url));
        let values = |section: &'static str, key: &'static str| {
            settings.entries().filter_map(move |(name, value)| match parts(name) {
                (found, Some(name), last) if (found, last) == (section, key) => {
                    Some((name, lossy(value)))
                }
                _ => None,
            })
        };
        for (remote, url) in values("remote", "url") {
            let pushes_elsewhere = values("remote", "pushurl").any(|(name, _)| name == remote);
            add(&url, (!pushes_elsewhere).then(|| for_push(&url)), Some(remote), false);
        }
        for (remote, url) in values("remote", "pushurl") {
            add(&url, Some(plain(&url)), Some(remote), false);
        }
        for (_, url) in values("submodule", "url") {
            add(&url, Some(for_push(&url)), None, false);
        }

        let origin = values("remote", "url").min_by_key(|(name, _)| *name != "origin");
        let origin = origin.map(|(_, url)| match address::local_path(&url, checkout, None) {
            Some(_) => lossy(&portable_url(url.as_bytes(), checkout)),
            None => url,
        });
        let mut folder_modules = Vec::new();
        for entry in file(".gitmodules")? {
            let ("submodule", Some(name), "url") = entry.parts() else { continue };
            let mut url = entry.text();
            if url.starts_with("./") || url.starts_with("../") {
                let Some(origin) = &origin else { continue };
                url = address::join(origin, &url);
            }
            add(&url, Some(for_push(&url)), None, true);
            if url.starts_with('/') && settings.value(&entry.name).is_none() {
                let other_form = format!("file://{url}");
                add(&other_form, Some(for_push(&url)), None, true);
                folder_modules.push((name.to_owned(), other_form));
            }
        }
        Ok(Self { settings, list, lfs, folder_modules })
    }

    /// The route of `origin`, or else of the first remote.
    pub fn main(&self) -> Option<&Route> {
        let remotes = self.list.iter().filter(|route| route.remote.is_some());
        remotes.min_by_key(|route| route.remote.as_deref() != Some("origin"))
    }
}

/// Applies the `url.<base>.<key>` rule with the longest match.
fn rewritten(settings: &Settings, url: &str, key: &str) -> Option<String> {
    let rules = settings.entries().filter_map(|(name, prefix)| match parts(name) {
        ("url", Some(base), found) if found == key => {
            Some((base, url.strip_prefix(str::from_utf8(prefix).ok()?)?))
        }
        _ => None,
    });
    rules.min_by_key(|(_, rest)| rest.len()).map(|(base, rest)| format!("{base}{rest}"))
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
