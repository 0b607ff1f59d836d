//! Where one run stands.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use reins_policy::Clearance;
use reins_protocol::{
    Block, CallId, Card, Finish, ModelId, Operation, Outcome, Problem, RunId, ToolCall, ToolResult,
    ToolStatus,
};

/// How many reads of one step run side by side.
const PARALLEL_READS: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    pub id: RunId,
    pub agent: String,
    pub phase: Phase,
    pub step: u32,
    /// The step at which the run started or last resumed.
    pub resumed_at: u32,
    pub cwd: Option<PathBuf>,
    /// For each call, by tool and arguments, the steps in which it failed since anything changed.
    pub failures: BTreeMap<(String, String), u32>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Phase {
    BetweenSteps,
    /// `since` is the event that started this attempt; `text` is the answer so far.
    Asking {
        model: ModelId,
        since: u64,
        text: String,
    },
    Calling {
        model: ModelId,
        blocks: Vec<Block>,
        calls: Vec<Call>,
    },
    /// The model replied with no tool call.
    Answered(Finish),
    Paused(Problem),
    Ended(Outcome, Option<Problem>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub call: ToolCall,
    pub stage: Stage,
    /// Set once it has been judged.
    pub clearance: Option<Clearance>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Stage {
    Unjudged,
    Carded(Box<Card>),
    /// Its card is gone, and its start or result is the next event.
    Settled,
    Started {
        operation: Operation,
        output: String,
    },
    Finished(Box<ToolResult>),
}

impl Run {
    pub fn new(id: RunId, agent: String) -> Self {
        Self {
            id,
            agent,
            phase: Phase::BetweenSteps,
            step: 0,
            resumed_at: 0,
            cwd: None,
            failures: BTreeMap::new(),
        }
    }

    pub fn is_live(&self) -> bool {
        !matches!(self.phase, Phase::Ended(..))
    }

    /// The calls of the current step.
    pub fn calls(&self) -> &[Call] {
        match &self.phase {
            Phase::Calling { calls, .. } => calls,
            _ => &[],
        }
    }

    pub fn calls_mut(&mut self) -> &mut [Call] {
        match &mut self.phase {
            Phase::Calling { calls, .. } => calls,
            _ => &mut [],
        }
    }

    pub fn call(&self, id: &CallId) -> Option<&Call> {
        self.calls().iter().find(|call| call.call.id == *id)
    }

    /// The calls whose turn it is: the first unfinished one, or a row of reads.
    pub fn due_calls(&self) -> Vec<&Call> {
        let is_read = |call: &&Call| reins_agent::is_parallel(&call.call);
        let mut open = self.calls().iter().filter(|call| call.result().is_none()).peekable();
        if open.peek().is_some_and(is_read) {
            open.take_while(is_read).take(PARALLEL_READS).collect()
        } else {
            open.take(1).collect()
        }
    }

    /// A test that fails again after an edit is progress; the same failure after mere reads is not.
    pub fn count_failures(&mut self, step: &[(ToolCall, ToolResult)]) {
        let mut failed = BTreeSet::new();
        for (call, result) in step {
            let key = (call.name.clone(), call.arguments.clone());
            if result.status != ToolStatus::Ok {
                failed.insert(key);
            } else if reins_agent::is_parallel(call) {
                self.failures.remove(&key);
            } else {
                self.failures.clear();
            }
        }
        for key in failed {
            *self.failures.entry(key).or_default() += 1;
        }
    }
}

impl Call {
    pub fn result(&self) -> Option<&ToolResult> {
        match &self.stage {
            Stage::Finished(result) => Some(result),
            _ => None,
        }
    }

    pub fn card(&self) -> Option<&Card> {
        match &self.stage {
            Stage::Carded(card) => Some(card),
            _ => None,
        }
    }
}
