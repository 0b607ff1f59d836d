//! The places of one space, and from them what its calls are judged by and confined to.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use reins_protocol::{Problem, RepoId, SpaceId};
use reins_sandbox::{Backend, Bind, Confinement, GATEWAY_HOST};
use reins_worktree::{Git, Site, View};

use crate::guard::Scene;
use crate::space::Space;
use crate::store::repos;
use crate::{Error, Hub};

pub struct Grounds {
    pub hub: Hub,
    pub space: SpaceId,
    pub paths: Vec<PathBuf>,
    pub sites: Vec<(RepoId, Site)>,
    /// Made on first use, by one call at a time.
    view: Mutex<Option<View>>,
}

impl Grounds {
    pub fn new(hub: Hub, space: &Space) -> Self {
        let home = &hub.config.home;
        let sites = space.worktrees.iter().map(|worktree| {
            let site = Site {
                checkout: worktree.checkout.clone(),
                mirror: home.mirror(&worktree.repo),
                shadow: home.shadow(&space.id, &worktree.repo),
                worktree: space.path(&worktree.name),
                branch: space.branch(),
            };
            (worktree.repo.clone(), site)
        });
        let sites = sites.collect();
        Self { space: space.id.clone(), paths: space.paths(), sites, view: Mutex::default(), hub }
    }

    pub fn git_sites(&self) -> Vec<Site> {
        self.sites.iter().map(|(_, site)| site.clone()).collect()
    }

    /// Runs `work` off the async threads, with the rules and the repos as they stand now.
    pub async fn survey<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self, Scene) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let (grounds, known) = (Arc::clone(self), self.hub.store.read(repos::all).await?);
        let survey = move || {
            let (hub, paths) = (&grounds.hub, &grounds.paths);
            let own: Vec<PathBuf> =
                grounds.sites.iter().map(|(_, site)| site.checkout.clone()).collect();
            let mut scene =
                hub.guard.scene(hub.guard.rules(&own)?, paths[0].clone(), paths.clone());
            scene.temp = Some(hub.config.home.temp(&grounds.space));
            scene.readable = vec![hub.config.home.outputs(&grounds.space)];
            scene.api_port = hub.port.get().copied();
            scene.checkouts = own;
            for repo in known {
                if grounds.sites.iter().any(|(id, _)| *id == repo.id) {
                    scene.allowed_hosts.extend(repo.settings.hosts);
                }
                scene.checkouts.extend([repo.path, repo.git_folder]);
            }
            work(&grounds, scene)
        };
        tokio::task::spawn_blocking(survey).await.map_err(Error::from)?
    }

    /// `None` when there is no sandbox. Blocks, and needs the worktrees to exist.
    pub fn confinement(&self, scene: &Scene) -> Result<Option<Confinement>, Problem> {
        let Some(Ok(sandbox)) = self.hub.guard.sandbox(&scene.rules) else { return Ok(None) };
        let home = &self.hub.config.home;
        let mut made = self.view.lock().unwrap_or_else(PoisonError::into_inner);
        let view = match &mut *made {
            Some(view) => view,
            empty => {
                let (gateway, has_mounts) =
                    (format!("http://{GATEWAY_HOST}"), sandbox.backend == Backend::Bubblewrap);
                let view =
                    reins_worktree::view(&self.hub.git, &self.git_sites(), &gateway, has_mounts)?;
                empty.insert(view)
            }
        };
        let shared = scene.rules.safeguards.sandbox.folders.iter().map(|folder| Bind {
            source: folder.path.clone(),
            target: folder.path.clone(),
            writable: folder.writable,
        });
        let git = view.binds.iter().map(|bind| Bind {
            source: bind.source.clone(),
            target: bind.target.clone(),
            writable: bind.writable,
        });
        let cache_name = self.sites.first().map_or(&self.space.0, |(repo, _)| &repo.0);
        Ok(Some(Confinement {
            sandbox,
            worktrees: self.paths.clone(),
            temp: home.temp(&self.space),
            caches: home.caches(cache_name),
            binds: shared.chain(git).collect(),
            hidden: vec![home.root().to_owned()],
            checkouts: self.sites.iter().map(|(_, site)| site.checkout.clone()).collect(),
            inside_env: view.inside_env.clone(),
            outside_env: view.outside_env.clone(),
        }))
    }

    /// Moves agent-written git hooks and config out of the outside's view, and says what it moved.
    pub async fn sweep(self: &Arc<Self>) -> Vec<String> {
        self.sweep_with(reins_worktree::sweep).await
    }

    /// Slower, since it also looks for nested repos. It comes before anything runs outside.
    pub async fn sweep_everywhere(self: &Arc<Self>) -> Vec<String> {
        self.sweep_with(reins_worktree::sweep_everywhere).await
    }

    async fn sweep_with(self: &Arc<Self>, sweep: fn(&Git, &Site) -> Vec<String>) -> Vec<String> {
        let grounds = Arc::clone(self);
        let all = move || {
            grounds.sites.iter().flat_map(|(_, site)| sweep(&grounds.hub.git, site)).collect()
        };
        tokio::task::spawn_blocking(all).await.unwrap_or_default()
    }
}
