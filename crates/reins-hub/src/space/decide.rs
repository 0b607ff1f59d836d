//! From an input to the events that record it.

use reins_policy::Verdict;
use reins_protocol::{
    Answer, CallId, Card, CardId, Channel, Client, Command, CopyMethod, Event, MESSAGE_LIMIT,
    MessageId, Operation, Outcome, Problem, Reply, RepoChanges, RepoId, RunId, Subject, ToolResult,
    ToolStatus,
};

use super::run::{Phase, Run, Stage};
use super::state::Provision;
use super::{Context, Space};
use crate::{Error, ErrorKind};

/// Whatever can happen to a space. A job's report comes only while `next` still names that job.
#[derive(Debug, Clone)]
pub enum Input {
    Command(Command),
    Answer {
        card: CardId,
        answer: Answer,
        client: Client,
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
    pub verdict: Verdict,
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
        Input::Answer { card, answer, client } => answered(space, card, answer, client)?,
        Input::Loaded => space.live_runs().flat_map(recover).collect(),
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
        Input::Judged { run, call, judgement } => {
            vec![judged(space, run, call, judgement, context)]
        }
        Input::Executed { run, call, result } => vec![Event::ToolFinished { run, call, result }],
        Input::Published { run, repos } => vec![Event::ChangesPublished { run, repos }],
    })
}

fn send(space: &Space, text: String) -> Result<Vec<Event>, Error> {
    check_size(&text)?;
    if text.trim().is_empty() {
        return Err(ErrorKind::Invalid.error("The message is empty.", "Say what you want done."));
    }
    let posted = Event::MessagePosted { message: MessageId(space.last_message.0 + 1), text };
    let paused = space.live_runs().filter(|run| matches!(run.phase, Phase::Paused(_)));
    Ok([posted].into_iter().chain(paused.map(|run| Event::RunResumed { run: run.id })).collect())
}

fn check_size(text: &str) -> Result<(), Error> {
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

fn answered(
    space: &Space,
    id: CardId,
    answer: Answer,
    client: Client,
) -> Result<Vec<Event>, Error> {
    let Some(card) = space.cards().find(|card| card.id == id) else {
        return Err(too_late(space, &id));
    };
    let Subject::Approval { operation, .. } = &card.subject;
    let (run, call) = (card.run, card.call.clone());
    let effect = match &answer {
        Answer::Approve => Event::ToolStarted { run, call, operation: operation.clone() },
        Answer::Deny { note } => {
            let note = note.as_deref().unwrap_or_default().trim();
            check_size(note)?;
            let text = if note.is_empty() {
                "The user denied this call, so it did not run.".to_owned()
            } else {
                format!("The user denied this call, so it did not run. Their note: {note}")
            };
            finished(run, call, ToolStatus::Denied, text)
        }
    };
    Ok(vec![Event::CardAnswered { card: id, answer, client }, effect])
}

fn too_late(space: &Space, id: &CardId) -> Error {
    let hint = "`reins inbox` lists the cards that wait.";
    match space.settled.get(id) {
        None => ErrorKind::NotFound.error(format!("There is no card `{id}`."), hint),
        Some(None) => ErrorKind::Conflict.error("That card was withdrawn: its run stopped.", hint),
        Some(Some((answer, client))) => {
            let verb = match answer {
                Answer::Approve => "approved",
                Answer::Deny { .. } => "denied",
            };
            let place = match client {
                Client::Web => "in the browser",
                Client::Cli => "in a terminal",
                Client::Api => "through the API",
            };
            ErrorKind::Conflict
                .error(format!("That card was already answered: {verb} {place}."), hint)
        }
    }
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

fn judged(
    space: &Space,
    run: RunId,
    call: CallId,
    judgement: Result<Judgement, String>,
    context: &Context,
) -> Event {
    let Judgement { operation, diff, verdict } = match judgement {
        Ok(judgement) => judgement,
        Err(text) => return finished(run, call, ToolStatus::Error, text),
    };
    match verdict {
        Verdict::Run => Event::ToolStarted { run, call, operation },
        Verdict::Refuse { reason } => finished(run, call, ToolStatus::Denied, reason),
        Verdict::Ask { .. } if space.unattended => {
            let text = "Denied: this call needs approval, and nobody is here to give it.";
            finished(run, call, ToolStatus::Denied, text.to_owned())
        }
        Verdict::Ask { reason } => Event::CardRaised {
            card: Card {
                id: CardId(format!("{}-{}", space.id, space.seq + 1)),
                space: space.id.clone(),
                run,
                call,
                agent: space.runs.get(&run).map(|run| run.agent.clone()).unwrap_or_default(),
                title: title(&operation),
                options: vec!["Deny".to_owned(), "Approve".to_owned()],
                raised_at: context.now,
                subject: Subject::Approval { operation, diff, reason },
            },
        },
    }
}

fn title(operation: &Operation) -> String {
    const WIDTH: usize = 120;
    let (verb, object) = match operation {
        Operation::Shell { command, .. } => ("Run", command.as_str().into()),
        Operation::Read { path } => ("Read", path.to_string_lossy()),
        Operation::Write { path } => ("Write", path.to_string_lossy()),
        Operation::Fetch { url } => ("Fetch", url.as_str().into()),
        Operation::Jobs => ("Manage", "background jobs".into()),
    };
    let object = object.trim();
    let shown: String = object.chars().take_while(|letter| *letter != '\n').take(WIDTH).collect();
    let more = if shown.len() < object.len() { " …" } else { "" };
    format!("{verb} {shown}{more}")
}

fn finished(run: RunId, call: CallId, status: ToolStatus, text: String) -> Event {
    Event::ToolFinished { run, call, result: ToolResult { status, text, ..ToolResult::default() } }
}

fn with_output(output: &str, note: &str) -> String {
    format!("{}\n{note}", output.trim_end()).trim_start().to_owned()
}
