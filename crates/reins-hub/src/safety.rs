//! The workspace's safeguards, grants and audit log.

use std::path::PathBuf;

use reins_policy::describe;
use reins_protocol::{
    Action, ActionRow, AuditRecord, CheckReport, Grant, ModeOffer, OpenedPort, Problem, Safeguards,
    Safety, SandboxStatus, ServerFrame, SpaceId, Worktree,
};
use serde_json::Value;

use crate::guard::{self, Guard, Rules};
use crate::hub::now;
use crate::store::{audit, log, repos};
use crate::{Error, ErrorKind, Hub};

impl Hub {
    pub async fn safety(&self) -> Result<Safety, Error> {
        self.with_guard(|guard| {
            let rules = guard.rules(&[])?;
            let policy = &rules.policy;
            let row = |id: &Action| ActionRow {
                id: *id,
                title: describe(*id).title.to_owned(),
                covers: describe(*id).covers.to_owned(),
                default_tier: describe(*id).default_tier,
                tier: policy.tier(*id),
                minimum: policy.minimum(*id),
            };
            let own = rules.safeguards.guard.protected_branches.len();
            Ok(Safety {
                actions: Action::ALL.iter().map(row).collect(),
                modes: guard::offers(&rules),
                imposed_branches: policy
                    .protected_branches()
                    .skip(own)
                    .map(str::to_owned)
                    .collect(),
                sandbox_required: policy.requires_sandbox(),
                default_hosts: guard.default_hosts().to_vec(),
                safeguards: rules.safeguards,
            })
        })
        .await
    }

    pub async fn set_safeguards(&self, safeguards: Safeguards) -> Result<(), Error> {
        self.change_safeguards(|old| *old = safeguards).await
    }

    /// As if typed at the top of a new space's worktree.
    pub async fn check(&self, command: String) -> Result<CheckReport, Error> {
        let worktree = self.config.home.spaces().join("example/repo");
        self.with_guard(move |guard| {
            let scene = guard.scene(guard.rules(&[])?, worktree.clone(), vec![worktree]);
            Ok(reins_policy::check(&command, &scene.context(), guard.sandbox_state(&scene.rules)))
        })
        .await
    }

    pub async fn modes(&self, space: &SpaceId) -> Result<Vec<ModeOffer>, Error> {
        Ok(guard::offers(&self.rules_for(&self.space(space).await?.worktrees).await?))
    }

    /// Those that have not expired.
    pub async fn grants(&self) -> Result<Vec<Grant>, Error> {
        self.store.read(|store| log::grants(store, now())).await
    }

    /// One page, newest first.
    pub async fn audit(
        &self,
        space: Option<SpaceId>,
        before: Option<u64>,
    ) -> Result<Vec<AuditRecord>, Error> {
        self.store.read(move |store| audit::page(store, space.as_ref(), before)).await
    }

    /// The ports on which the space's processes listen.
    pub async fn ports(&self, space: &SpaceId) -> Result<Vec<u16>, Error> {
        self.space(space).await?;
        Ok(match self.actors.executor(space).await {
            Some(executor) => executor.ports().await,
            None => Vec::new(),
        })
    }

    pub async fn open_port(&self, space: &SpaceId, port: u16) -> Result<OpenedPort, Error> {
        let is_open = self.ports(space).await?.contains(&port);
        let Some(executor) = self.actors.executor(space).await.filter(|_| is_open) else {
            let message = format!("Nothing in this space listens on port {port}.");
            return Err(ErrorKind::NotFound.error(message, "Ask the agent to start the server."));
        };
        let port =
            executor.expose(port).await.map_err(|problem| ErrorKind::Conflict.of(problem))?;
        // Another name than the app's own, so that the two share no cookies.
        Ok(OpenedPort { url: format!("http://localhost:{port}/") })
    }

    pub(crate) async fn sandbox_status(&self) -> Result<SandboxStatus, Error> {
        self.with_guard(|guard| Ok(guard.sandbox_status(&guard.rules(&[])?))).await
    }

    pub(crate) async fn rules_for(&self, worktrees: &[Worktree]) -> Result<Rules, Error> {
        let checkouts: Vec<PathBuf> = worktrees.iter().map(|tree| tree.checkout.clone()).collect();
        self.with_guard(move |guard| guard.rules(&checkouts)).await
    }

    /// Adds a host to the list of each of these repos, or with none, to the workspace's.
    pub(crate) async fn allow_host(
        &self,
        worktrees: Vec<Worktree>,
        host: String,
    ) -> Result<(), Error> {
        let is_listed_repo = move |store: &_| {
            let mut found = false;
            for mut repo in repos::all(store)? {
                if worktrees.iter().any(|worktree| worktree.repo == repo.id) {
                    found = true;
                    repo.settings.hosts.retain(|listed| *listed != host);
                    repo.settings.hosts.push(host.clone());
                    repos::configure(store, &repo.id, &repo.settings)?;
                }
            }
            Ok((!found).then_some(host))
        };
        if let Some(host) = self.store.write(is_listed_repo).await? {
            return self.change_safeguards(|safeguards| safeguards.sandbox.hosts.push(host)).await;
        }
        self.feeds.to_workspace(ServerFrame::Refresh);
        Ok(())
    }

    pub(crate) async fn with_guard<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Guard) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Error> {
        let hub = self.clone();
        tokio::task::spawn_blocking(move || work(&hub.guard)).await?.map_err(Error::invalid)
    }

    async fn change_safeguards(
        &self,
        change: impl FnOnce(&mut Safeguards) + Send + 'static,
    ) -> Result<(), Error> {
        let [old, new] = self.with_guard(|guard| guard.change_safeguards(change)).await?;
        self.feeds.to_workspace(ServerFrame::Refresh);
        let changed = differences("", &serde_json::to_value(old)?, &serde_json::to_value(new)?);
        let record =
            move |store: &_| changed.iter().try_for_each(|what| audit::setting(store, now(), what));
        self.store.write(record).await
    }
}

/// One line for each setting that differs.
fn differences(name: &str, old: &Value, new: &Value) -> Vec<String> {
    match (old, new) {
        _ if old == new => Vec::new(),
        (Value::Object(before), Value::Object(after)) => {
            let keys = before.keys().chain(after.keys().filter(|key| !before.contains_key(*key)));
            keys.flat_map(|key| differences(&format!("{name} {key}"), &old[key], &new[key]))
                .collect()
        }
        (_, Value::Null) => vec![format!("Reset{name}")],
        _ => vec![format!("Set{name} to {new}")],
    }
}
