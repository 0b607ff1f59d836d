//! The log of a space. Everything else about a space is derived from it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Answer, CallId, Card, CardId, Changes, Client, CopyMethod, Grant, MessageId, Mode, ModelId,
    Operation, Problem, Reply, RepoId, Ruling, RunId, Timestamp, ToolResult, Worktree,
};

/// The version of the format of [`Event`], stored beside each one.
pub const EVENT_VERSION: u32 = 1;

/// An event in its place in the log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Entry {
    /// Counts from 1 in each space, with no gaps.
    pub seq: u64,
    #[schema(value_type = u64)]
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    /// Always the first event. Provisioning starts with it.
    SpaceCreated {
        name: String,
        /// Unique in the workspace. It names the space's folder, and its branch is `reins/<slug>`.
        slug: String,
        worktrees: Vec<Worktree>,
        agents: Vec<String>,
        /// Nobody is there to ask, so until a second message whatever would ask is denied.
        unattended: bool,
    },
    WorktreeCopied {
        repo: RepoId,
        method: CopyMethod,
    },
    /// The repo's setup command has passed.
    WorktreeSetUp {
        repo: RepoId,
    },
    ProvisionFailed {
        problem: Problem,
    },
    ProvisionRetried,
    SpaceReady,
    ModelChanged {
        model: ModelId,
    },
    /// A space is in Auto until its first such event.
    ModeChanged {
        mode: Mode,
        /// Why Reins changed it, if the user did not.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cause: Option<String>,
    },
    /// The message is held until `message_delivered` or `message_unsent` names it.
    MessagePosted {
        message: MessageId,
        text: String,
    },
    /// The run's next step has the message in its prompt.
    MessageDelivered {
        message: MessageId,
        run: RunId,
    },
    /// The user stopped the space before any run took the message.
    MessageUnsent {
        message: MessageId,
    },
    RunStarted {
        run: RunId,
        agent: String,
    },
    /// The model is being asked. If this step had started before, what it streamed is void.
    StepStarted {
        run: RunId,
        step: u32,
        model: ModelId,
    },
    /// More of a reply or of a command's output.
    Streamed {
        run: RunId,
        piece: Piece,
    },
    /// The request failed and goes again after the delay. What the step streamed is void.
    StepRetrying {
        run: RunId,
        attempt: u32,
        delay_ms: u64,
        problem: Problem,
    },
    /// The whole reply, which replaces what the step streamed.
    StepFinished {
        run: RunId,
        reply: Reply,
    },
    /// The policy has ruled on a tool call, or on a connection or push that its command makes.
    Judged {
        run: RunId,
        call: CallId,
        operation: Operation,
        ruling: Ruling,
    },
    /// A card for a connection or a push can come at any time, even after its run has ended.
    CardRaised {
        card: Card,
    },
    CardAnswered {
        card: CardId,
        answer: Answer,
        client: Client,
    },
    CardWithdrawn {
        card: CardId,
    },
    Granted {
        grant: Grant,
    },
    GrantRevoked {
        grant: String,
    },
    /// A connection or push was approved after its command had given up. It may be tried once more.
    RetryAllowed {
        operation: Operation,
    },
    /// Stored before the call runs, so that it can never run twice.
    ToolStarted {
        run: RunId,
        call: CallId,
        operation: Operation,
    },
    /// Every call gets one, whether it started or not. It replaces the streamed output.
    ToolFinished {
        run: RunId,
        call: CallId,
        result: ToolResult,
    },
    RunPaused {
        run: RunId,
        problem: Problem,
    },
    /// A paused or failed run is live again.
    RunResumed {
        run: RunId,
    },
    RunEnded {
        run: RunId,
        outcome: Outcome,
        /// Why it failed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        problem: Option<Problem>,
    },
    /// After a run: what has changed in each worktree since the space began.
    ChangesPublished {
        run: RunId,
        repos: Vec<RepoChanges>,
    },
}

/// Text that is appended to what came before it on the same channel.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Piece {
    #[serde(flatten)]
    pub channel: Channel,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "channel", rename_all = "snake_case")]
pub enum Channel {
    Text,
    Reasoning,
    Output { call: CallId },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    Stopped,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RepoChanges {
    pub repo: RepoId,
    pub changes: Changes,
}
