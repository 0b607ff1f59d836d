//! From an input to the events that record it.

use reins_protocol::{
    Answer, CallId, CardId, Channel, Client, Command, CopyMethod, Event, MESSAGE_LIMIT, MessageId,
    Operation, Outcome, Problem, Reply, RepoChanges, RepoId, Ruling, RunId, ToolResult, ToolStatus,
};

use super::run::{Phase, Run, Stage};
use super::state::Provision;
use super::{Context, Origin, Space, cards, mode};
use crate::{Error, ErrorKind};

/// Whatever can happen to a space. A job's report comes only while `next` still names that job.
#[derive(Debug, Clone)]
pub enum Input {
    Command(Command),
    Answer {
        card: CardId,
        answer: Answer,
        client: Client,
        /// The card is a petition's, and its command no longer waits.
        abandoned: bool,
    },
    /// A running command connects or pushes.
    Petition {
        origin: Origin,
        operation: Operation,
        ruling: Ruling,
    },
    /// The space was read from the store, so nothing that its log says is running still is.
    Loaded,
    /// Only the context may have changed.
    Nudge,
    Copied {
        repo: RepoId,
        method: CopyMethod,
    },
    SetUp {
        repo: RepoId,
    },
    Provisioned(Result<(), Problem>),
    Retrying {
        run: RunId,
        attempt: u32,
        delay_ms: u64,
        problem: Problem,
    },
    Replied {
        run: RunId,
        reply: Result<Reply, Problem>,
    },
    /// The error is for the model: its call made no sense.
    Judged {
        run: RunId,
        call: CallId,
        judgement: Result<Judgement, String>,
    },
    Executed {
        run: RunId,
        call: CallId,
        result: ToolResult,
    },
    Published {
        run: RunId,
        repos: Vec<RepoChanges>,
    },
}

#[derive(Debug, Clone)]
pub struct Judgement {
    pub operation: Operation,
    pub diff: Option<String>,
    pub ruling: Ruling,
}

impl Input {
    /// Whether this makes it needless to store what `run` has streamed on `channel`.
    pub fn supersedes(&self, streaming: RunId, channel: &Channel) -> bool {
        match (self, channel) {
            (Self::Executed { call, run, .. }, Channel::Output { call: other }) => {
                *run == streaming && call == other
            }
            (Self::Replied { run, reply: Ok(_) } | Self::Retrying { run, .. }, _) => {
                *run == streaming
            }
            _ => false,
        }
    }
}

pub fn decide(space: &Space, input: Input, context: &Context) -> Result<Vec<Event>, Error> {
    Ok(match input {
        Input::Command(Command::Send { text }) => send(space, text)?,
        Input::Command(Command::Stop) => stop(space),
        Input::Command(Command::Resume) => vec![resume(space)?],
        Input::Command(Command::SetModel { model }) => vec![Event::ModelChanged { model }],
        Input::Command(Command::SetMode { mode, accepted }) => {
            mode::set_mode(space, mode, accepted, context)?
        }
        Input::Command(Command::RevokeGrant { grant }) => vec![revoke(space, grant)?],
        Input::Answer { card, answer, client, abandoned } => {
            cards::answered(space, card, (answer, client), abandoned, context)?
        }
        Input::Petition { origin, operation, ruling } => {
            cards::petitioned(space, origin, operation, ruling, context)
        }
        Input::Loaded => mode::after_restart(space)
            .into_iter()
            .chain(space.live_runs().flat_map(recover))
            .collect(),
        Input::Nudge => Vec::new(),
        Input::Copied { repo, method } => vec![Event::WorktreeCopied { repo, method }],
        Input::SetUp { repo } => vec![Event::WorktreeSetUp { repo }],
        Input::Provisioned(Ok(())) => vec![Event::SpaceReady],
        Input::Provisioned(Err(problem)) => vec![Event::ProvisionFailed { problem }],
        Input::Retrying { run, attempt, delay_ms, problem } => {
            vec![Event::StepRetrying { run, attempt, delay_ms, problem }]
        }
        Input::Replied { run, reply: Ok(reply) } => vec![Event::StepFinished { run, reply }],
        Input::Replied { run, reply: Err(problem) } => {
            vec![Event::RunEnded { run, outcome: Outcome::Failed, problem: Some(problem) }]
        }
        Input::Judged { run, call, judgement: Ok(judgement) } => {
            cards::judged(space, run, call, judgement, context)
        }
        Input::Judged { run, call, judgement: Err(text) } => {
            vec![finished(run, call, ToolStatus::Error, text)]
        }
        Input::Executed { run, call, result } => vec![Event::ToolFinished { run, call, result }],
        Input::Published { run, repos } => vec![Event::ChangesPublished { run, repos }],
    })
}

pub fn posted(message: MessageId, text: String) -> Result<Event, Error> {
    check_size(&text)?;
    if text.trim().is_empty() {
        return Err(ErrorKind::Invalid.error("The message is empty.", "Say what you want done."));
    }
    Ok(Event::MessagePosted { message, text })
}

fn send(space: &Space, text: String) -> Result<Vec<Event>, Error> {
    let posted = posted(MessageId(space.last_message.0 + 1), text)?;
    let paused = space.live_runs().filter(|run| matches!(run.phase, Phase::Paused(_)));
    Ok([posted].into_iter().chain(paused.map(|run| Event::RunResumed { run: run.id })).collect())
}

pub fn check_size(text: &str) -> Result<(), Error> {
    if text.len() > MESSAGE_LIMIT {
        return Err(ErrorKind::TooLarge.error(
            "The message is over the limit of 1 MB.",
            "Put the long part in a file and tell the agent where it is.",
        ));
    }
    Ok(())
}

fn stop(space: &Space) -> Vec<Event> {
    let mut events: Vec<Event> =
        space.held.iter().map(|(message, _)| Event::MessageUnsent { message: *message }).collect();
    events.extend(space.cards().map(|card| Event::CardWithdrawn { card: card.id.clone() }));
    for run in space.live_runs() {
        for call in run.calls() {
            let text = match &call.stage {
                Stage::Finished(_) => continue,
                Stage::Started { output, .. } => {
                    with_output(output, "The user stopped this call while it ran.")
                }
                _ => "The user stopped the run before this call started.".to_owned(),
            };
            events.push(finished(run.id, call.call.id.clone(), ToolStatus::Stopped, text));
        }
        events.push(Event::RunEnded { run: run.id, outcome: Outcome::Stopped, problem: None });
    }
    events
}

fn resume(space: &Space) -> Result<Event, Error> {
    if matches!(space.provision, Provision::Failed(_)) {
        return Ok(Event::ProvisionRetried);
    }
    match space.last_run() {
        Some(Run { id, phase: Phase::Paused(_) | Phase::Ended(Outcome::Failed, _), .. }) => {
            Ok(Event::RunResumed { run: *id })
        }
        _ => Err(ErrorKind::Conflict.error(
            "Nothing in this space has failed or paused.",
            "Send a message to give the agent more to do.",
        )),
    }
}

fn revoke(space: &Space, grant: String) -> Result<Event, Error> {
    if space.approvals.grants.iter().any(|live| live.id == grant) {
        return Ok(Event::GrantRevoked { grant });
    }
    let hint = "It may have been revoked already.";
    Err(ErrorKind::NotFound.error(format!("This space has no grant `{grant}`."), hint))
}

/// A request to the model can simply go again. A tool call that had started never does.
fn recover(run: &Run) -> Vec<Event> {
    if let Phase::Asking { model, .. } = &run.phase {
        return vec![Event::StepStarted { run: run.id, step: run.step, model: model.clone() }];
    }
    let interrupted = "This call was interrupted because Reins restarted, and its outcome is \
                       unknown. Check what it did before you repeat it.";
    let cut_off = run.calls().iter().filter_map(|call| match &call.stage {
        Stage::Started { output, .. } => Some((call.call.id.clone(), output)),
        _ => None,
    });
    cut_off
        .map(|(call, output)| {
            finished(run.id, call, ToolStatus::Interrupted, with_output(output, interrupted))
        })
        .collect()
}

pub fn finished(run: RunId, call: CallId, status: ToolStatus, text: String) -> Event {
    Event::ToolFinished { run, call, result: ToolResult { status, text, ..ToolResult::default() } }
}

fn with_output(output: &str, note: &str) -> String {
    format!("{}\n{note}", output.trim_end()).trim_start().to_owned()
}
