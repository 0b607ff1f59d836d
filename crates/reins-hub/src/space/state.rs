//! The fold of a space's events.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reins_policy::Clearance;
use reins_protocol::{
    Answer, Block, CallId, Card, CardId, Channel, Client, Entry, Event, Finish, MessageId, Mode,
    ModelId, Operation, Outcome, Piece, Problem, Reply, RepoId, RunId, SpaceId, Timestamp,
    ToolCall, ToolResult, Usage, Worktree,
};

use super::approvals::{Approvals, is_petition, operation_of};
use super::cards::describe;
use super::run::{Call, Phase, Run, Stage};

/// How much of a running command's output is at hand to report if the command is cut off.
const OUTPUT_TAIL: usize = 8 * 1024;

#[derive(Debug, Clone, PartialEq)]
pub struct Space {
    pub id: SpaceId,
    pub seq: u64,
    pub name: String,
    pub slug: String,
    pub agents: Vec<String>,
    /// Holds until somebody sends a second message.
    pub unattended: bool,
    pub worktrees: Vec<Worktree>,
    pub provision: Provision,
    pub copied: BTreeSet<RepoId>,
    pub set_up: BTreeSet<RepoId>,
    pub model: Option<ModelId>,
    /// Messages that no run has taken yet, oldest first.
    pub held: VecDeque<(MessageId, String)>,
    pub last_message: MessageId,
    /// The live runs, and those that ended since the last one started.
    pub runs: BTreeMap<RunId, Run>,
    /// What models are shown. It only grows, which keeps the cached prefix stable.
    pub history: Vec<Arc<Item>>,
    /// The stamp of each file as each agent last saw it.
    pub seen: BTreeMap<(String, PathBuf), String>,
    /// The worktree in which each agent last wrote or ran a command.
    active: BTreeMap<String, PathBuf>,
    pub mode: Mode,
    pub approvals: Approvals,
    /// What the model is told before its next step.
    notes: Vec<String>,
    /// A run that has ended, but whose changes are not on the user's branch yet.
    pub unpublished: Option<RunId>,
    pub usage: Usage,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// The folder that holds every space's folder.
    parent: PathBuf,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Provision {
    /// `since` is the event that started this attempt.
    Underway {
        since: u64,
    },
    Failed(Problem),
    Ready,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    Message(String),
    /// A reply enters the history together with the result of each of its calls.
    Step {
        model: ModelId,
        blocks: Vec<Block>,
        results: Vec<(ToolCall, ToolResult)>,
    },
    /// Reins itself tells the model what happened.
    Note(String),
}

impl Space {
    /// A space before its first event, whose folder will be in `parent`.
    pub fn new(id: SpaceId, parent: PathBuf) -> Self {
        Self {
            id,
            seq: 0,
            name: String::new(),
            slug: String::new(),
            agents: Vec::new(),
            unattended: false,
            worktrees: Vec::new(),
            provision: Provision::Underway { since: 1 },
            copied: BTreeSet::new(),
            set_up: BTreeSet::new(),
            model: None,
            held: VecDeque::new(),
            last_message: MessageId(0),
            runs: BTreeMap::new(),
            history: Vec::new(),
            seen: BTreeMap::new(),
            active: BTreeMap::new(),
            mode: Mode::Auto,
            approvals: Approvals::default(),
            notes: Vec::new(),
            unpublished: None,
            usage: Usage::default(),
            created_at: 0,
            updated_at: 0,
            parent,
        }
    }

    pub fn branch(&self) -> String {
        format!("reins/{}", self.slug)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.parent.join(format!("{}-{}", self.slug, self.id)).join(name)
    }

    /// Where its agents work: each worktree, or one empty folder.
    pub fn paths(&self) -> Vec<PathBuf> {
        if self.worktrees.is_empty() {
            return vec![self.path("work")];
        }
        self.worktrees.iter().map(|worktree| self.path(&worktree.name)).collect()
    }

    /// Where the agent's relative paths start.
    pub fn root(&self, agent: &str) -> PathBuf {
        self.active.get(agent).cloned().unwrap_or_else(|| self.paths().swap_remove(0))
    }

    pub fn live_runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.values().filter(|run| run.is_live())
    }

    pub fn last_run(&self) -> Option<&Run> {
        self.runs.values().next_back()
    }

    pub fn cards(&self) -> impl Iterator<Item = &Card> {
        let of_calls = self.runs.values().flat_map(Run::calls).filter_map(Call::card);
        of_calls.chain(&self.approvals.petitions)
    }

    pub fn apply(&mut self, entry: &Entry) {
        self.seq = entry.seq;
        self.updated_at = entry.at;
        match &entry.event {
            Event::SpaceCreated { name, slug, worktrees, agents, unattended } => {
                self.name.clone_from(name);
                self.slug.clone_from(slug);
                self.worktrees.clone_from(worktrees);
                self.agents.clone_from(agents);
                self.unattended = *unattended;
                self.notes.extend(unattended.then(|| reins_agent::UNATTENDED_NOTE.to_owned()));
                self.created_at = entry.at;
            }
            Event::WorktreeCopied { repo, .. } => drop(self.copied.insert(repo.clone())),
            Event::WorktreeSetUp { repo } => drop(self.set_up.insert(repo.clone())),
            Event::ProvisionFailed { problem } => {
                self.provision = Provision::Failed(problem.clone());
            }
            Event::ProvisionRetried => self.provision = Provision::Underway { since: entry.seq },
            Event::SpaceReady => self.provision = Provision::Ready,
            Event::ModelChanged { model } => self.model = Some(model.clone()),
            Event::ModeChanged { mode, .. } => {
                self.notes.extend(reins_agent::mode_note(self.mode, *mode).map(str::to_owned));
                self.mode = *mode;
            }
            Event::MessagePosted { message, text } => {
                if message.0 > 1 && std::mem::take(&mut self.unattended) {
                    self.notes.push(reins_agent::ATTENDED_NOTE.to_owned());
                }
                self.last_message = *message;
                self.held.push_back((*message, text.clone()));
            }
            Event::MessageDelivered { message, .. } => {
                if let Some(text) = self.take_held(*message) {
                    // Small models answer whatever comes last, so that should be the user.
                    self.tell_notes();
                    self.remember(Item::Message(text));
                }
            }
            Event::MessageUnsent { message } => drop(self.take_held(*message)),
            Event::RunStarted { run, agent } => {
                self.runs.retain(|_, run| run.is_live());
                self.runs.insert(*run, Run::new(*run, agent.clone()));
            }
            Event::StepStarted { run, step, model } => {
                self.tell_notes();
                self.update(*run, |run| {
                    let (model, since) = (model.clone(), entry.seq);
                    (run.step, run.phase) =
                        (*step, Phase::Asking { model, since, text: String::new() });
                });
            }
            Event::Streamed { run, piece } => self.streamed(*run, piece),
            Event::StepRetrying { run, .. } => self.update(*run, |run| {
                if let Phase::Asking { text, .. } = &mut run.phase {
                    text.clear();
                }
            }),
            Event::StepFinished { run, reply } => self.step_finished(*run, reply),
            Event::Judged { run, call, operation, ruling } if is_petition(operation) => {
                self.approvals.judged((*run, call.clone()), operation, ruling);
            }
            Event::Judged { run, call, ruling, .. } => {
                if let Some(call) = self.call(*run, call) {
                    call.clearance = Some(Clearance { ruling: ruling.clone(), approved: false });
                }
            }
            Event::CardRaised { card } if is_petition(operation_of(card)) => {
                self.approvals.petitions.push(card.clone());
            }
            Event::CardRaised { card } => {
                if let Some(stage) = self.stage(card.run, &card.call) {
                    *stage = Stage::Carded(Box::new(card.clone()));
                }
            }
            Event::CardAnswered { card, answer, client } => {
                self.settle(card, Some((answer.clone(), *client)));
            }
            Event::CardWithdrawn { card } => self.settle(card, None),
            Event::Granted { grant } => self.approvals.grants.push(grant.clone()),
            Event::GrantRevoked { grant } => {
                self.approvals.grants.retain(|live| live.id != *grant);
                self.approvals.forget_answers();
            }
            Event::RetryAllowed { operation } => {
                self.approvals.retries.push(operation.clone());
                self.notes.push(reins_agent::retry_note(&describe(operation)));
            }
            Event::ToolStarted { run, call, operation } => self.tool_started(*run, call, operation),
            Event::ToolFinished { run, call, result } => self.tool_finished(*run, call, result),
            Event::RunPaused { run, problem } => {
                self.update(*run, |run| run.phase = Phase::Paused(problem.clone()));
            }
            Event::RunResumed { run } => self.resumed(*run),
            Event::RunEnded { run, outcome, problem } => self.ended(*run, *outcome, problem),
            Event::ChangesPublished { .. } => self.unpublished = None,
        }
    }

    fn update(&mut self, run: RunId, change: impl FnOnce(&mut Run)) {
        self.runs.get_mut(&run).map(change);
    }

    fn call(&mut self, run: RunId, id: &CallId) -> Option<&mut Call> {
        self.runs.get_mut(&run)?.calls_mut().iter_mut().find(|call| call.call.id == *id)
    }

    fn stage(&mut self, run: RunId, id: &CallId) -> Option<&mut Stage> {
        self.call(run, id).map(|call| &mut call.stage)
    }

    fn remember(&mut self, item: Item) {
        self.history.push(Arc::new(item));
    }

    fn tell_notes(&mut self) {
        self.history.extend(self.notes.drain(..).map(Item::Note).map(Arc::new));
    }

    fn take_held(&mut self, message: MessageId) -> Option<String> {
        let index = self.held.iter().position(|(id, _)| *id == message)?;
        self.held.remove(index).map(|(_, text)| text)
    }

    fn streamed(&mut self, run: RunId, piece: &Piece) {
        match &piece.channel {
            Channel::Reasoning => {}
            Channel::Text => self.update(run, |run| {
                if let Phase::Asking { text, .. } = &mut run.phase {
                    text.push_str(&piece.text);
                }
            }),
            Channel::Output { call } => {
                if let Some(Stage::Started { output, .. }) = self.stage(run, call) {
                    output.push_str(&piece.text);
                    output.drain(
                        ..output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_TAIL)),
                    );
                }
            }
        }
    }

    fn step_finished(&mut self, run: RunId, reply: &Reply) {
        self.usage += reply.usage;
        let Some(run) = self.runs.get_mut(&run) else { return };
        let Phase::Asking { model, .. } = &run.phase else { return };
        let (model, blocks) = (model.clone(), reply.blocks.clone());
        let calls: Vec<Call> = blocks
            .iter()
            .filter_map(|block| match block {
                Block::ToolCall { call, .. } => {
                    Some(Call { call: call.clone(), stage: Stage::Unjudged, clearance: None })
                }
                _ => None,
            })
            .collect();
        if calls.is_empty() {
            run.phase = Phase::Answered(reply.finish);
            self.remember(Item::Step { model, blocks, results: Vec::new() });
            if reply.finish == Finish::Length {
                self.remember(Item::Note(reins_agent::CUT_OFF_NOTE.to_owned()));
            }
        } else {
            run.phase = Phase::Calling { model, blocks, calls };
        }
    }

    fn settle(&mut self, id: &CardId, answer: Option<(Answer, Client)>) {
        let Some(card) = self.cards().find(|card| card.id == *id).cloned() else { return };
        let approved = !matches!(answer, None | Some((Answer::Deny { .. }, _)));
        if let Some(call) = self.call(card.run, &card.call).filter(|call| call.card().is_some()) {
            call.stage = if answer.is_some() { Stage::Settled } else { Stage::Unjudged };
            call.clearance.iter_mut().for_each(|clearance| clearance.approved = approved);
        }
        self.approvals.settle(&card, answer);
    }

    fn tool_started(&mut self, run: RunId, call: &CallId, operation: &Operation) {
        if let Some(stage) = self.stage(run, call) {
            *stage = Stage::Started { operation: operation.clone(), output: String::new() };
        }
        if let Operation::Write { path } = operation {
            self.worked_in(run, path);
        }
    }

    fn tool_finished(&mut self, id: RunId, call: &CallId, result: &ToolResult) {
        let Some(stage) = self.stage(id, call) else { return };
        // The diff is for people; the model is never shown it.
        *stage = Stage::Finished(Box::new(ToolResult { diff: None, ..result.clone() }));
        if let Some(cwd) = &result.cwd {
            self.worked_in(id, cwd);
        }
        let Some(run) = self.runs.get_mut(&id) else { return };
        if result.cwd.is_some() {
            run.cwd.clone_from(&result.cwd);
        }
        if let Some(seen) = &result.seen {
            self.seen.insert((run.agent.clone(), seen.path.clone()), seen.stamp.clone());
        }
        if run.calls().iter().all(|call| call.result().is_some())
            && let Phase::Calling { model, blocks, calls } =
                std::mem::replace(&mut run.phase, Phase::BetweenSteps)
        {
            let results: Vec<_> = calls
                .into_iter()
                .filter_map(|Call { call, stage, .. }| match stage {
                    Stage::Finished(result) => Some((call, *result)),
                    _ => None,
                })
                .collect();
            run.count_failures(&results);
            self.remember(Item::Step { model, blocks, results });
        }
    }

    fn worked_in(&mut self, run: RunId, path: &Path) {
        let worktree = self.paths().into_iter().find(|worktree| path.starts_with(worktree));
        if let (Some(run), Some(worktree)) = (self.runs.get(&run), worktree) {
            self.active.insert(run.agent.clone(), worktree);
        }
    }

    fn resumed(&mut self, run: RunId) {
        self.update(run, |run| {
            run.phase = Phase::BetweenSteps;
            run.resumed_at = run.step;
            run.failures.clear();
        });
        // No provider takes a history that ends on the model's own words.
        let last = self.history.last().map(Arc::as_ref);
        if matches!(last, Some(Item::Step { results, .. }) if results.is_empty()) {
            self.remember(Item::Note(reins_agent::RESUMED_NOTE.to_owned()));
        }
    }

    fn ended(&mut self, id: RunId, outcome: Outcome, problem: &Option<Problem>) {
        let Some(run) = self.runs.get_mut(&id) else { return };
        let phase = std::mem::replace(&mut run.phase, Phase::Ended(outcome, problem.clone()));
        self.approvals.retries.clear();
        if outcome == Outcome::Stopped {
            if let Phase::Asking { model, text, .. } = phase
                && !text.trim().is_empty()
            {
                let blocks = vec![Block::Text { text, replay: None }];
                self.remember(Item::Step { model, blocks, results: Vec::new() });
            }
            self.remember(Item::Note(reins_agent::STOPPED_NOTE.to_owned()));
        }
        if !self.worktrees.is_empty() {
            self.unpublished = Some(id);
        }
    }
}
