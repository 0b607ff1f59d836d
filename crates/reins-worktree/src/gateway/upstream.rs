//! The real remote, reached as the user's checkout would reach it.

use std::path::{Path, PathBuf};
use std::process::Output;

use percent_encoding::percent_decode_str;
use reins_protocol::Problem;

use super::store::{Store, lines};
use super::{Target, process};
use crate::checkout::Layout;
use crate::config::{self, Entry, parts};
use crate::files::resolve;
use crate::git::Call;
use crate::routes::Routes;
use crate::{Git, Site, address};

/// The name that the remote has in the gateway's commands.
pub(super) const REMOTE: &str = "reins-gateway";

/// A shorter password is hidden only as part of a URL, or every message would be full of holes.
const SHORTEST_SECRET: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Fetch,
    Push,
}

pub(super) struct Upstream {
    pub git: Git,
    /// Without credentials.
    pub address: String,
    pub store: Store,
    /// The space's repos that push there, starting with the one that the route is from.
    pub sites: Vec<Site>,
    /// The space's outermost worktrees.
    pub worktrees: Vec<PathBuf>,
    /// Whether the checkout is a partial clone.
    pub is_partial: bool,
    /// Kept out of the arguments, which other users of the machine can list.
    variables: Vec<(String, String)>,
    secrets: Vec<String>,
}

impl Upstream {
    pub fn open(target: Target, direction: Direction) -> Result<Self, Problem> {
        let Target { git, site, routes, route, .. } = &target;
        let url = match direction {
            Direction::Fetch => &route.fetch,
            Direction::Push => route.push.as_ref().ok_or_else(|| {
                Problem::new("The user's checkout only fetches from this address.")
                    .hint("Push to the remote by its name, with the `pushurl` that it came with.")
            })?,
        };
        let folder = address::local_path(url, &site.checkout, git.variable("HOME"));
        if let Some(folder) = &folder {
            check_folder(&target, folder, direction)?;
        }
        let store = Store::open(git, site, route)?;

        // The user's global config applies by itself. The rest is the checkout's own, or came by an
        // `includeIf` that the store does not meet.
        let list = git.at(&site.checkout).env("GIT_DIR", &store.folder);
        let mut in_force = config::from_list(&list.args(["config", "--list", "-z"]).run()?);
        let mut settings = routes.lfs.clone();
        for (name, value) in routes.settings.entries() {
            let entry = Entry::new(name, value);
            match parts(name) {
                ("remote", remote, key)
                    if remote.is_some() && remote == route.remote.as_deref() =>
                {
                    if OF_A_REMOTE.contains(&key) {
                        settings.push(Entry::new(format!("remote.{REMOTE}.{key}"), value));
                    }
                }
                _ if !is_about_transport(name) => {}
                _ => match in_force.iter().position(|other| *other == entry) {
                    Some(position) => drop(in_force.remove(position)),
                    None => settings.push(entry),
                },
            }
        }
        // The gateway's variables take the place of any that the user has set.
        let count = git.variable("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok());
        let inherited = (0..count.unwrap_or(0_usize)).map_while(|number| {
            let variable = |name| git.variable(&format!("GIT_CONFIG_{name}_{number}"));
            Some(Entry::new(variable("KEY")?, variable("VALUE")?))
        });
        settings.extend(inherited);

        let is_partial = route.remote.is_some()
            && routes.settings.entries().any(|(name, value)| {
                name == "extensions.partialclone"
                    || matches!(parts(name), ("remote", _, "promisor")) && config::is_true(value)
            });
        let url = match &folder {
            Some(folder) if !url.starts_with("file://") => folder.to_string_lossy().into_owned(),
            _ => url.clone(),
        };
        settings.extend([
            Entry::new(format!("remote.{REMOTE}.url"), &url),
            Entry::new(format!("remote.{REMOTE}.pushurl"), &url),
            // The address has been rewritten once, and must not be again.
            Entry::new(format!("url.{url}.insteadof"), &url),
            Entry::new("remote.lfsdefault", REMOTE),
            Entry::new("lfs.storage", "lfs"),
            Entry::new("lfs.fetchinclude", ""),
            Entry::new("lfs.fetchexclude", ""),
            Entry::new("lfs.skipdownloaderrors", "false"),
            Entry::new("credential.interactive", "false"),
        ]);
        if is_partial {
            settings.push(Entry::new(format!("remote.{REMOTE}.promisor"), "true"));
        }
        let mut variables = config::as_variables(&settings);
        if route.from_the_project {
            variables.push(("GIT_PROTOCOL_FROM_USER".into(), "0".into()));
        }
        Ok(Self {
            git: git.clone(),
            address: address::hide_credentials(&url),
            store,
            sites: sharers(&target, direction),
            worktrees: outermost(&target).map(|site| site.worktree.clone()).collect(),
            is_partial,
            variables,
            secrets: secrets(routes, &url),
        })
    }

    /// A command in the store that may reach the remote. It starts in the user's checkout, from
    /// which a relative `core.sshCommand` or credential file is meant.
    pub fn git(&self) -> Call {
        let call = self.git.online(&self.sites[0].checkout).env("GIT_DIR", &self.store.folder);
        self.variables.iter().fold(call, |call, (name, value)| call.env(name, value))
    }

    /// Runs a command made by [`Self::git`].
    pub async fn run(&self, call: Call, input: impl AsRef<[u8]>) -> Result<Output, Problem> {
        let output = process::output(call, input).await?;
        if output.status.success() { Ok(output) } else { Err(self.failure(&output.stderr)) }
    }

    pub fn failure(&self, stderr: &[u8]) -> Problem {
        let said = self.scrub(stderr);
        let lines = said.lines().filter(|line| !line.is_empty() && !line.contains(" packet: "));
        let lines: Vec<_> = lines.collect();
        let said = lines[lines.len().saturating_sub(20)..].join("\n");
        Problem::new(format!("Reins's git failed with `{}`:\n{said}\n", self.address))
            .hint("It uses the config and sign-in of the user's checkout, and cannot prompt.")
    }

    /// What git said, fit for the client.
    pub fn scrub(&self, said: &[u8]) -> String {
        let said = address::hide_credentials(&String::from_utf8_lossy(said));
        self.secrets.iter().fold(said, |said, secret| said.replace(secret, "[hidden]"))
    }

    /// Downloads into the store what it lacks of the histories of `ids`.
    pub async fn fetch(&self, ids: &[&str], options: &[String]) -> Result<(), Problem> {
        if ids.is_empty() {
            return Ok(());
        }
        let refspecs: Vec<_> = ids.iter().map(|id| format!("+{id}:refs/known/{id}")).collect();
        let _lock = self.store.lock().await?;
        self.run(fetch_call(self.git(), options), lines(&refspecs)).await.map(drop)
    }

    /// Downloads objects that a partial clone left out of histories that it has.
    pub async fn fill_in(&self, ids: &[&str], filter: &str) -> Result<(), Problem> {
        let call = self.git().config("fetch.negotiationAlgorithm=noop");
        let _lock = self.store.lock().await?;
        self.run(fetch_call(call, &[filter.to_owned()]), lines(ids)).await.map(drop)
    }
}

fn fetch_call(call: Call, options: &[String]) -> Call {
    call.args(["fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head"])
        .args(["--no-recurse-submodules", "--no-auto-gc", "--update-shallow", "--stdin"])
        .args(options)
        .args([REMOTE])
}

const OF_A_REMOTE: &[&str] =
    &["proxy", "proxyauthmethod", "uploadpack", "receivepack", "vcs", "lfsurl", "lfspushurl"];

fn is_about_transport(name: &str) -> bool {
    ["credential", "http", "ssh", "protocol", "lfs"].contains(&parts(name).0)
        || ["core.sshcommand", "core.gitproxy"].contains(&name)
}

/// Refuses a remote on this machine that is one of the places that the sandbox keeps agents from.
fn check_folder(target: &Target, folder: &Path, direction: Direction) -> Result<(), Problem> {
    // Git tries these in turn.
    let mut with_suffix = folder.as_os_str().to_owned();
    with_suffix.push(".git");
    let places = [folder.to_owned(), resolve(Path::new(&with_suffix))];

    let is_reins_own = |site: &Site| {
        let shared = |it: &&Path| site.mirror.starts_with(it) && site.shadow.starts_with(it);
        let home = site.worktree.ancestors().find(shared);
        let home = home.filter(|home| !site.checkout.starts_with(home));
        places.iter().any(|place| place.starts_with(home.unwrap_or(&site.worktree)))
    };
    if target.sites.iter().any(is_reins_own) {
        return Err(Problem::new("This remote is in Reins's own folder, so it is not served.")
            .hint("Fetch a space's work from its `reins/…` branch."));
    }
    if direction == Direction::Fetch {
        return Ok(());
    }
    // A git worktree of the user's shares their repo, wherever its folder is.
    let repos = places.iter().filter(|place| place.join(".git").exists());
    let repos = repos.filter_map(|place| Some(Layout::of(&target.git, place).ok()?.common_dir));
    let places: Vec<PathBuf> = repos.chain(places.clone()).collect();
    let is_the_users = |site: &Site| {
        let layout = Layout::of(&target.git, &site.checkout);
        let mut own = layout.map(|it| it.common_dir).into_iter().chain([site.checkout.clone()]);
        own.any(|own| places.iter().any(|place| place.starts_with(&own)))
    };
    if outermost(target).any(is_the_users) {
        return Err(Problem::new("This remote is the user's own checkout, which no agent writes.")
            .hint("Commit your work: Reins puts it on the space's branch there after the run."));
    }
    Ok(())
}

fn outermost(target: &Target) -> impl Iterator<Item = &Site> {
    let is_around = |outer: &Site, site: &Site| site.worktree.starts_with(&outer.worktree);
    let sites = &target.sites;
    sites.iter().filter(move |site| !sites.iter().any(|it| it != *site && is_around(it, site)))
}

/// One address has one route, though two checkouts of a repo may be in the space.
fn sharers(target: &Target, direction: Direction) -> Vec<Site> {
    let others = outermost(target).filter(|site| {
        let has_it = |it: Routes| it.list.iter().any(|it| it.address == target.route.address);
        direction == Direction::Push
            && **site != target.site
            && Routes::read(&target.git, &site.checkout).is_ok_and(has_it)
    });
    [&target.site].into_iter().chain(others).cloned().collect()
}

/// What must not be quoted, longest first. A shell that fails names the whole command that it ran,
/// and a credential helper's may spell out a password.
fn secrets(routes: &Routes, url: &str) -> Vec<String> {
    let mut secrets = Vec::new();
    for credentials in address::credentials(url) {
        let password = credentials.split_once(':').map_or(credentials, |(_, password)| password);
        secrets.extend([password.into(), percent_decode_str(password).decode_utf8_lossy().into()]);
    }
    for (name, value) in routes.settings.entries() {
        let value = String::from_utf8_lossy(value);
        match parts(name) {
            ("credential", _, "helper") | ("core", None, "sshcommand") if value.contains(' ') => {
                secrets.push(value.trim_start_matches('!').to_owned());
            }
            ("http", _, "extraheader") => secrets.extend(value.rsplit(' ').next().map(Into::into)),
            _ => {}
        }
    }
    secrets.retain(|secret: &String| secret.len() >= SHORTEST_SECRET);
    secrets.sort_by_key(|secret| usize::MAX - secret.len());
    secrets
}
