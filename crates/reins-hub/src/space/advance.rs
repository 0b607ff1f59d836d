//! The events that follow from the state alone.

use reins_protocol::{Event, Finish, Outcome, Problem, RunId, STEP_LIMIT};

use super::run::{Phase, Run};
use super::state::Provision;
use super::{Context, Space, mode};

/// A run ends once the same call has failed in this many steps with nothing changed between.
const FAILURE_LIMIT: u32 = 5;

pub fn advance(space: &Space, context: &Context) -> Option<Event> {
    if let Some(event) = mode::lapse(space, context) {
        return Some(event);
    }
    // The files hold still until the last run's changes are on the user's branch.
    if space.provision != Provision::Ready || space.unpublished.is_some() {
        return None;
    }
    space
        .live_runs()
        .find_map(|run| advance_run(space, run, context))
        .or_else(|| start(space, context))
}

fn start(space: &Space, context: &Context) -> Option<Event> {
    let has_model = space.model.is_some() || context.default_model.is_some();
    if space.held.is_empty() || !has_model || space.live_runs().next().is_some() {
        return None;
    }
    let last = space.last_run();
    let agent = last.map(|run| &run.agent).or(space.agents.first())?.clone();
    Some(Event::RunStarted { run: RunId(last.map_or(1, |run| run.id.0 + 1)), agent })
}

fn advance_run(space: &Space, run: &Run, context: &Context) -> Option<Event> {
    match run.phase {
        Phase::BetweenSteps if space.cards().any(|card| card.run == run.id) => None,
        Phase::BetweenSteps => Some(between_steps(space, run, context)),
        Phase::Answered(Finish::Complete) => {
            Some(Event::RunEnded { run: run.id, outcome: Outcome::Done, problem: None })
        }
        Phase::Answered(Finish::Length) => Some(failed(
            run,
            "The model reached its limit on output in the middle of a reply.",
            "Resume the run to let it go on.",
        )),
        Phase::Answered(Finish::Refused) => Some(failed(
            run,
            "The model or its provider declined to answer.",
            "Reword the request, or pick another model.",
        )),
        Phase::Asking { .. } | Phase::Calling { .. } | Phase::Paused(_) | Phase::Ended(..) => None,
    }
}

fn between_steps(space: &Space, run: &Run, context: &Context) -> Event {
    if let Some(((tool, _), _)) = run.failures.iter().find(|(_, count)| **count >= FAILURE_LIMIT) {
        return failed(
            run,
            &format!("The same `{tool}` call failed {FAILURE_LIMIT} times with no progress."),
            "Tell the agent what to try instead, or pick another model.",
        );
    }
    if let Some((message, _)) = space.held.front() {
        return Event::MessageDelivered { message: *message, run: run.id };
    }
    if run.step - run.resumed_at >= STEP_LIMIT {
        let problem = Problem::new("The run has paused at its limit of 1,000 steps.")
            .hint("Resume it, or send a message, to allow another 1,000.");
        return Event::RunPaused { run: run.id, problem };
    }
    match space.model.as_ref().or(context.default_model.as_ref()) {
        Some(model) => Event::StepStarted { run: run.id, step: run.step + 1, model: model.clone() },
        None => failed(run, "No model is set.", "Set one up in Settings, then resume the run."),
    }
}

fn failed(run: &Run, message: &str, hint: &str) -> Event {
    let problem = Some(Problem::new(message).hint(hint));
    Event::RunEnded { run: run.id, outcome: Outcome::Failed, problem }
}
