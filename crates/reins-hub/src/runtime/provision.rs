//! Makes a space's worktrees, and carries their changes back to the user's branch.

use reins_agent::ToolContext;
use reins_policy::{Boundary, Clearance};
use reins_protocol::{
    CallId, Changes, Operation, Problem, RepoChanges, RepoId, RunId, ServerFrame, SpaceId,
    ToolCall, ToolStatus, Worktree,
};
use reins_worktree::{Progress, Site};

use super::gate;
use super::jobs::Worker;
use crate::feed::Position;
use crate::space::{Input, Space};
use crate::store::repos;
use crate::{Error, Hub};

const SETUP_TIMEOUT_SECONDS: u32 = 3600;
const SETUP_LINES_SHOWN: usize = 20;

pub fn provision(worker: Worker, space: &Space) -> impl Future<Output = Input> + use<> {
    let boundary = gate::boundary(&worker.hub, space);
    let space = space.clone();
    async move {
        let all = async {
            let boundary = boundary.await.map_err(Problem::new)?;
            for worktree in &space.worktrees {
                provision_one(&worker, &space, worktree, &boundary).await?;
            }
            let folder = space.paths().swap_remove(0);
            tokio::fs::create_dir_all(&folder).await.map_err(|error| {
                Problem::new(format!("Reins could not make {}: {error}.", folder.display()))
                    .hint("Check that the disk has room, then retry.")
            })
        };
        Input::Provisioned(all.await)
    }
}

/// Skips what an earlier attempt finished.
async fn provision_one(
    worker: &Worker,
    space: &Space,
    worktree: &Worktree,
    boundary: &Boundary,
) -> Result<(), Problem> {
    let (hub, repo) = (&worker.hub, &worktree.repo);
    let stored = hub.store.read(repos::all).await?.into_iter().find(|stored| stored.id == *repo);
    let settings = stored.map(|stored| stored.settings).unwrap_or_default();
    let site = site(hub, space, worktree);
    if !space.copied.contains(repo) {
        let (hub, site, from) = (hub.clone(), site.clone(), worktree.from.clone());
        let (id, key) = (space.id.clone(), repo.clone());
        let bring_env = settings.bring_env == Some(true);
        let copy = move || {
            let on_progress = |progress| announce(&hub, &id, &key, &progress);
            reins_worktree::provision(&hub.git, &site, from.as_deref(), bring_env, &on_progress)
        };
        let method = tokio::task::spawn_blocking(copy).await.map_err(Error::from)??;
        worker.report(Input::Copied { repo: repo.clone(), method });
    }
    if let Some(command) = settings.setup.filter(|_| !space.set_up.contains(repo)) {
        let progress = Progress { phase: "Running the setup command", done: 0, total: 0 };
        announce(hub, &space.id, repo, &progress);
        set_up(worker, &site, command, boundary).await?;
        worker.report(Input::SetUp { repo: repo.clone() });
    }
    Ok(())
}

/// The user wrote this command, so it needs no card.
async fn set_up(
    worker: &Worker,
    site: &Site,
    command: String,
    boundary: &Boundary,
) -> Result<(), Problem> {
    let arguments = serde_json::json!({ "command": command, "timeout": SETUP_TIMEOUT_SECONDS });
    let call = ToolCall {
        id: CallId("setup".to_owned()),
        name: "bash".to_owned(),
        arguments: arguments.to_string(),
    };
    let cwd = site.worktree.clone();
    let context = ToolContext { root: cwd.clone(), cwd: cwd.clone(), seen: None };
    let (operation, boundary) = (Operation::Shell { command, cwd }, async { Ok(boundary.clone()) });
    let result =
        gate::carry_out(worker, &call, operation, Clearance::User, boundary, &context, drop).await;
    if result.status == ToolStatus::Ok {
        return Ok(());
    }
    let lines: Vec<&str> = result.text.lines().collect();
    let tail = lines[lines.len().saturating_sub(SETUP_LINES_SHOWN)..].join("\n");
    Err(Problem::new(format!("The setup command of {} failed:\n{tail}", site.checkout.display()))
        .hint("Fix or clear it in Settings, then retry."))
}

fn announce(hub: &Hub, space: &SpaceId, repo: &RepoId, progress: &Progress) {
    let frame = ServerFrame::Progress {
        space: space.clone(),
        repo: repo.clone(),
        phase: progress.phase.to_owned(),
        done: progress.done,
        total: progress.total,
    };
    hub.feeds.to_space(space, Position::default(), frame);
}

pub fn publish(worker: Worker, space: &Space, run: RunId) -> impl Future<Output = Input> + use<> {
    let sites: Vec<(RepoId, Site)> = space
        .worktrees
        .iter()
        .map(|worktree| (worktree.repo.clone(), site(&worker.hub, space, worktree)))
        .collect();
    async move {
        let mut repos = Vec::new();
        for (repo, site) in sites {
            let git = worker.hub.git.clone();
            let published =
                tokio::task::spawn_blocking(move || reins_worktree::publish(&git, &site));
            let published = published.await.unwrap_or_else(|error| Err(Error::from(error).problem));
            let changes = published.unwrap_or_else(|problem| Changes {
                files: Vec::new(),
                file_count: 0,
                added: 0,
                removed: 0,
                base: None,
                not_updated: Some(problem),
            });
            repos.push(RepoChanges { repo, changes });
        }
        Input::Published { run, repos }
    }
}

fn site(hub: &Hub, space: &Space, worktree: &Worktree) -> Site {
    Site {
        checkout: worktree.checkout.clone(),
        mirror: hub.config.home.mirror(&worktree.repo),
        shadow: hub.config.home.shadow(&space.id, &worktree.repo),
        worktree: space.path(&worktree.name),
        branch: space.branch(),
    }
}
