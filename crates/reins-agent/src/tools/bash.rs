//! The `bash` and `job` tools: what the model is told of a command.

use std::path::PathBuf;

use reins_protocol::{OUTPUT_LIMIT, Operation, Problem, ToolResult, ToolStatus};
use reins_sandbox::{Ending, Executor, Outcome, Wait};

use super::arguments::JobAction;
use super::{Call, ToolContext, done, shorten};

/// The most jobs that are listed.
const LIST_LIMIT: usize = 200;

/// The folder that the last command ended in or, if that is gone, the worktree.
pub(super) async fn starting_folder(
    executor: &Executor,
    context: &ToolContext,
) -> Result<PathBuf, Problem> {
    for folder in [&context.cwd, &context.root] {
        if let Some(folder) = executor.folder(folder).await {
            return Ok(folder);
        }
    }
    let message = format!("The worktree, {}, no longer exists.", context.root.display());
    Err(Problem::new(message).hint("Tell the user."))
}

pub(super) async fn run(
    call: Call<'_>,
    wait: Wait,
    on_output: impl FnMut(String) + Send,
) -> Result<ToolResult, Problem> {
    let Call { executor, permit, context } = call;
    let mut notes = Vec::new();
    let mut cwd = context.cwd.clone();
    if let Operation::Shell { cwd: start, .. } = permit.operation() {
        if executor.folder(&cwd).await.as_ref() != Some(start) {
            notes.push(format!("{} is gone, so this ran in {}", cwd.display(), start.display()));
        }
        cwd.clone_from(start);
    }

    let outcome = executor.run(permit, wait, on_output).await?;
    let Outcome { output, notes: refusals, ending, cwd: last, job } = outcome;
    notes.extend(refusals);

    match (&ending, wait) {
        (None | Some(Ending::Exited(0)), _) => {}
        (Some(Ending::TimedOut), Wait::AtMost(limit)) => notes.push(format!(
            "Timed out after {} s, and was ended. Give a longer `timeout`, or set `background`",
            limit.as_secs_f64()
        )),
        (Some(ending), _) => notes.push(describe(ending)),
    }
    if let Some(id) = job {
        notes
            .push(format!("Still running as job {id}. The `job` tool gets its output or stops it"));
    }
    // A background command never moves the folder, or that would hang on how soon it ended.
    if let Wait::AtMost(_) = wait {
        // The folder may be why it could not start, as one that the sandbox no longer shows.
        let has_failed = matches!(ending, Some(Ending::Failed(_)));
        let last = last.unwrap_or_else(|| if has_failed { &context.root } else { &cwd }.clone());
        let next = executor.folder(&last).await;
        if next.is_none() {
            let root = context.root.display();
            notes.push(format!("The working folder is gone. The next command starts in {root}"));
        } else if let Some(moved) = next.as_ref().filter(|next| **next != cwd) {
            notes.push(format!("The working folder is now {}", moved.display()));
        }
        cwd = next.unwrap_or_else(|| context.root.clone());
    }

    let status = match ending {
        None | Some(Ending::Exited(0)) => ToolStatus::Ok,
        Some(Ending::Stopped) => ToolStatus::Stopped,
        Some(_) => ToolStatus::Error,
    };
    let exit_code = if let Some(Ending::Exited(code)) = ending { Some(code) } else { None };
    Ok(ToolResult { status, exit_code, cwd: Some(cwd), ..done(with_notes(output, &notes)) })
}

pub(super) async fn job(call: Call<'_>, action: JobAction) -> Result<ToolResult, Problem> {
    let Call { executor, permit, .. } = call;
    let (id, mut outcome) = match action {
        JobAction::List => return list(call),
        JobAction::Output(id) => (id, executor.job_output(permit, id)?),
        JobAction::Stop(id) => (id, executor.stop_job(permit, id).await?),
    };
    let state = state(outcome.ending.as_ref().filter(|_| outcome.job.is_none()));
    let quiet = if outcome.output.is_empty() { ". No new output" } else { "" };
    outcome.notes.push(format!("Job {id}: {state}{quiet}"));
    Ok(done(with_notes(outcome.output, &outcome.notes)))
}

fn list(call: Call<'_>) -> Result<ToolResult, Problem> {
    let jobs = call.executor.jobs(call.permit)?;
    let older = jobs.len().saturating_sub(LIST_LIMIT);
    let mut text = String::new();
    for job in &jobs[older..] {
        let command = shorten(&call.executor.mask(&job.command), 120).replace('\n', " ");
        text += &format!("{}\t{}\t{command}\n", job.id, state(job.ending.as_ref()));
    }
    if older > 0 {
        text += &format!("[{older} older jobs are left out.]");
    }
    Ok(done(if jobs.is_empty() { "There are no jobs.".to_owned() } else { text }))
}

fn state(ending: Option<&Ending>) -> String {
    ending.map_or_else(|| "Running".to_owned(), describe)
}

fn describe(ending: &Ending) -> String {
    match ending {
        Ending::Exited(code) => format!("Exit code {code}"),
        Ending::TimedOut => "Timed out".to_owned(),
        Ending::TooMuchOutput => format!("Ended at the output limit of {} MB", OUTPUT_LIMIT >> 20),
        Ending::Stopped => "Stopped".to_owned(),
        Ending::Failed(cause) => format!("The command failed: {cause}"),
    }
}

/// Some providers refuse an empty result, and a model may take one for a fault.
fn with_notes(mut text: String, notes: &[String]) -> String {
    for note in notes {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text += &format!("[{note}]");
    }
    if text.trim().is_empty() { "[No output]".to_owned() } else { text }
}
