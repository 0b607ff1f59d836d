//! Makes a space's worktrees, and carries their changes back to the user's branch.

use std::collections::BTreeSet;

use reins_agent::ToolContext;
use reins_policy::Permit;
use reins_protocol::{
    CallId, Changes, Problem, RepoChanges, RepoId, RepoSettings, RunId, ServerFrame, ToolCall,
    ToolStatus,
};
use reins_worktree::{Progress, Site};

use super::gate;
use super::grounds::Grounds;
use super::jobs::Worker;
use super::warden::{NO_RUN, origin_name};
use crate::Error;
use crate::feed::Position;
use crate::guard::Scene;
use crate::space::{Input, Space};
use crate::store::repos;

const SETUP_TIMEOUT_SECONDS: u32 = 3600;
const SETUP_LINES_SHOWN: usize = 20;

/// Skips what an earlier attempt finished.
pub fn provision(worker: Worker, space: &Space) -> impl Future<Output = Input> + use<> {
    let starts: Vec<_> = space.worktrees.iter().map(|worktree| worktree.from.clone()).collect();
    let (copied, set_up) = (space.copied.clone(), space.set_up.clone());
    async move { Input::Provisioned(make_all(&worker, starts, &copied, &set_up).await) }
}

async fn make_all(
    worker: &Worker,
    starts: Vec<Option<String>>,
    copied: &BTreeSet<RepoId>,
    done: &BTreeSet<RepoId>,
) -> Result<(), Problem> {
    let grounds = &worker.grounds;
    let known = grounds.hub.store.read(repos::all).await?;
    let settings = |repo: &RepoId| -> RepoSettings {
        known.iter().find(|it| it.id == *repo).map(|it| it.settings.clone()).unwrap_or_default()
    };
    for ((repo, site), from) in grounds.sites.iter().zip(starts) {
        if copied.contains(repo) {
            continue;
        }
        let bring_env = settings(repo).bring_env == Some(true);
        let (grounds, site, id) = (grounds.clone(), site.clone(), repo.clone());
        let copy = move || {
            let on_progress = |progress| announce(&grounds, &id, &progress);
            reins_worktree::provision(
                &grounds.hub.git,
                &site,
                from.as_deref(),
                bring_env,
                &on_progress,
            )
        };
        let method = tokio::task::spawn_blocking(copy).await.map_err(Error::from)??;
        worker.report(Input::Copied { repo: repo.clone(), method });
    }
    tokio::fs::create_dir_all(&grounds.paths[0]).await.map_err(|error| {
        Problem::new(format!("Reins could not make {}: {error}.", grounds.paths[0].display()))
            .hint("Check that the disk has room, then retry.")
    })?;
    for (repo, site) in &grounds.sites {
        if let Some(command) = settings(repo).setup.filter(|_| !done.contains(repo)) {
            announce(
                grounds,
                repo,
                &Progress { phase: "Running the setup command", done: 0, total: 0 },
            );
            set_up(worker, site, command).await?;
            worker.report(Input::SetUp { repo: repo.clone() });
        }
    }
    Ok(())
}

async fn set_up(worker: &Worker, site: &Site, command: String) -> Result<(), Problem> {
    let arguments = serde_json::json!({ "command": command, "timeout": SETUP_TIMEOUT_SECONDS });
    let call = ToolCall {
        id: CallId("setup".to_owned()),
        name: "bash".to_owned(),
        arguments: arguments.to_string(),
    };
    let (cwd, origin) = (site.worktree.clone(), origin_name(NO_RUN, &call.id));
    let context = ToolContext { root: cwd.clone(), cwd: cwd.clone(), seen: None };
    let issue = move |grounds: &Grounds, scene: &Scene| {
        let sandbox = grounds.hub.guard.sandbox_state(&scene.rules);
        Permit::for_setup(
            command,
            &reins_policy::Context { cwd, ..scene.context() },
            sandbox,
            origin,
        )
    };
    let result = gate::carry_out(worker, &call, &context, issue, drop).await;
    if result.status == ToolStatus::Ok {
        return Ok(());
    }
    if result.status == ToolStatus::Stopped {
        return Err(Problem::new("The setup command was stopped before it had finished.")
            .hint("Retry runs it again."));
    }
    let lines: Vec<&str> = result.text.lines().collect();
    let tail = lines[lines.len().saturating_sub(SETUP_LINES_SHOWN)..].join("\n");
    Err(Problem::new(format!("The setup command of {} failed:\n{tail}", site.checkout.display()))
        .hint("Fix or clear it in Settings, then retry."))
}

fn announce(grounds: &Grounds, repo: &RepoId, progress: &Progress) {
    let frame = ServerFrame::Progress {
        space: grounds.space.clone(),
        repo: repo.clone(),
        phase: progress.phase.to_owned(),
        done: progress.done,
        total: progress.total,
    };
    grounds.hub.feeds.to_space(&grounds.space, Position::default(), frame);
}

pub async fn publish(worker: Worker, run: RunId) -> Input {
    worker.grounds.sweep_everywhere().await;
    let mut repos = Vec::new();
    for (repo, site) in worker.grounds.sites.clone() {
        let git = worker.grounds.hub.git.clone();
        let published = tokio::task::spawn_blocking(move || reins_worktree::publish(&git, &site));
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
