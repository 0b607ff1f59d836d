//! The one way from a tool call to the machine: policy, then a card if need be, then a permit.

use std::path::PathBuf;

use reins_agent::{Prepared, ToolContext};
use reins_policy::{Boundary, Clearance, Permit};
use reins_protocol::{
    CallId, Channel, FileVersion, Operation, RunId, ToolCall, ToolResult, ToolStatus,
};

use super::jobs::Worker;
use crate::Hub;
use crate::space::{Input, Judgement, Space, Stage};
use crate::store::repos;

pub fn judge(
    worker: Worker,
    space: &Space,
    run: RunId,
    id: &CallId,
) -> Option<impl Future<Output = Input> + use<>> {
    let call = space.runs.get(&run)?.call(id)?.call.clone();
    let context = tool_context(space, run, None)?;
    let boundary = boundary(&worker.hub, space);
    Some(async move {
        let judgement = async {
            let Prepared { operation, diff } =
                reins_agent::prepare(&worker.executor, &call, &context).await?;
            let verdict = reins_policy::judge(&operation, &boundary.await?);
            Ok(Judgement { operation, diff, verdict })
        };
        let judgement = judgement.await;
        Input::Judged { run, call: call.id, judgement }
    })
}

pub fn execute(
    worker: Worker,
    space: &Space,
    run: RunId,
    id: &CallId,
) -> Option<impl Future<Output = Input> + use<>> {
    let started = space.runs.get(&run)?.call(id)?;
    let Stage::Started { operation, clearance, .. } = started.stage.clone() else { return None };
    let written = match &operation {
        Operation::Write { path } => Some(path.clone()),
        _ => None,
    };
    let (call, context) = (started.call.clone(), tool_context(space, run, written)?);
    let boundary = boundary(&worker.hub, space);
    Some(async move {
        let on_output = |text| worker.stream(run, Channel::Output { call: call.id.clone() }, text);
        let result =
            carry_out(&worker, &call, operation, clearance, boundary, &context, on_output).await;
        Input::Executed { run, call: call.id, result }
    })
}

pub async fn carry_out(
    worker: &Worker,
    call: &ToolCall,
    operation: Operation,
    clearance: Clearance,
    boundary: impl Future<Output = Result<Boundary, String>>,
    context: &ToolContext,
    on_output: impl FnMut(String) + Send,
) -> ToolResult {
    match boundary.await.and_then(|boundary| Permit::issue(operation, clearance, &boundary)) {
        Ok(permit) => {
            reins_agent::execute(&worker.executor, permit, call, context, on_output).await
        }
        Err(text) => ToolResult { status: ToolStatus::Denied, text, ..ToolResult::default() },
    }
}

fn tool_context(space: &Space, run: RunId, file: Option<PathBuf>) -> Option<ToolContext> {
    let run = space.runs.get(&run)?;
    let root = space.root(&run.agent);
    let seen = file.and_then(|path| {
        let stamp = space.seen.get(&(run.agent.clone(), path.clone()))?.clone();
        Some(FileVersion { path, stamp })
    });
    Some(ToolContext { cwd: run.cwd.clone().unwrap_or_else(|| root.clone()), root, seen })
}

pub fn boundary(
    hub: &Hub,
    space: &Space,
) -> impl Future<Output = Result<Boundary, String>> + use<> {
    let mut boundary = Boundary {
        worktrees: space.paths(),
        outputs: hub.config.home.outputs(&space.id),
        checkouts: space.worktrees.iter().map(|worktree| worktree.checkout.clone()).collect(),
        reins_home: hub.config.home.root().to_owned(),
    };
    let hub = hub.clone();
    async move {
        let repos = hub.store.read(repos::all).await.map_err(|error| error.problem.message)?;
        boundary.checkouts.extend(repos.into_iter().flat_map(|repo| [repo.path, repo.git_folder]));
        Ok(boundary)
    }
}
