use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reins_policy::Verdict;
use reins_protocol::*;

use super::*;
use crate::ErrorKind;

/// A space with its log, driven by hand.
struct Bench {
    space: Space,
    log: Vec<Entry>,
    context: Context,
}

impl Bench {
    fn provisioning(unattended: bool) -> Self {
        let mut space = Space::new(SpaceId("s".into()), "/spaces".into());
        let worktrees = ["app", "lib"].map(|name| Worktree {
            repo: RepoId(name.into()),
            name: name.into(),
            checkout: format!("/code/{name}").into(),
            from: None,
        });
        let created = Event::SpaceCreated {
            name: "Fix".into(),
            slug: "fix".into(),
            worktrees: worktrees.to_vec(),
            agents: vec!["agent".into()],
            unattended,
        };
        let log = vec![space.append(created, 0)];
        Self { space, log, context: Context { now: 0, default_model: Some(ModelId("p/m".into())) } }
    }

    fn running() -> Self {
        let mut bench = Self::provisioning(false);
        bench.take(Input::Provisioned(Ok(())));
        bench.send("go");
        bench
    }

    fn attempt(&mut self, input: Input) -> Result<Vec<String>, Error> {
        let entries = self.space.handle(input, &self.context)?;
        self.log.extend(entries.clone());
        let kind = |entry| serde_json::json!(entry)["type"].as_str().unwrap().to_owned();
        Ok(entries.into_iter().map(kind).collect())
    }

    fn take(&mut self, input: Input) -> Vec<String> {
        self.attempt(input).unwrap()
    }

    fn send(&mut self, text: &str) -> Vec<String> {
        self.take(Input::Command(Command::Send { text: text.into() }))
    }

    fn run(&self) -> RunId {
        self.space.last_run().unwrap().id
    }

    fn reply(&mut self, tools: &[&str], finish: Finish) -> Vec<String> {
        let calls = tools.iter().enumerate().map(|(index, name)| {
            let id = CallId(format!("{}-{index}", self.space.seq));
            let call = ToolCall { id, name: (*name).into(), arguments: "{}".into() };
            Block::ToolCall { call, replay: None }
        });
        let blocks = [Block::Text { text: "Hm.".into(), replay: None }].into_iter().chain(calls);
        let reply = Reply { blocks: blocks.collect(), usage: Usage::default(), finish };
        self.take(Input::Replied { run: self.run(), reply: Ok(reply) })
    }

    fn call(&mut self, tools: &[&str]) -> Vec<String> {
        self.reply(tools, Finish::Complete)
    }

    fn first_call(&self) -> CallId {
        match self.space.next().remove(0) {
            Job::Judge { call, .. } | Job::Execute { call, .. } => call,
            job => panic!("{job:?} is no call"),
        }
    }

    fn judge(&mut self, call: CallId, verdict: Verdict) -> Vec<String> {
        let operation = Operation::Shell { command: "ls".into(), cwd: "/".into() };
        let judgement = Ok(Judgement { operation, diff: None, verdict });
        self.take(Input::Judged { run: self.run(), call, judgement })
    }

    fn finish(&mut self, call: CallId, result: ToolResult) -> Vec<String> {
        self.take(Input::Executed { run: self.run(), call, result })
    }

    /// A whole step with one call that needs no card.
    fn step(&mut self, tool: &str, status: ToolStatus) -> Vec<String> {
        self.call(&[tool]);
        self.judge(self.first_call(), Verdict::Run);
        self.finish(self.first_call(), ToolResult { status, ..ToolResult::default() })
    }

    fn publish(&mut self) -> Vec<String> {
        self.take(Input::Published { run: self.run(), repos: Vec::new() })
    }

    fn answer(&mut self, card: &CardId, answer: Answer) -> Result<Vec<String>, Error> {
        self.attempt(Input::Answer { card: card.clone(), answer, client: Client::Web })
    }

    fn card(&self) -> CardId {
        self.space.cards().next().unwrap().id.clone()
    }

    fn status(&self) -> Status {
        self.space.summary().status
    }

    /// Folds the log again, through its stored form.
    fn restart(&mut self) -> Vec<String> {
        let mut space = Space::new(self.space.id.clone(), "/spaces".into());
        for entry in &self.log {
            space.apply(&serde_json::from_value(serde_json::json!(entry)).unwrap());
        }
        assert_eq!(space, self.space);
        self.take(Input::Loaded)
    }
}

fn ask() -> Verdict {
    Verdict::Ask { reason: "why".into() }
}

const STARTS: [&str; 3] = ["run_started", "message_delivered", "step_started"];

#[test]
fn a_message_is_held_through_a_failed_provisioning_and_a_missing_model() {
    let mut bench = Bench::provisioning(false);
    let model = bench.context.default_model.take();
    assert_eq!(bench.send("go"), ["message_posted"]);
    bench.take(Input::Provisioned(Err(Problem::new("full"))));
    assert_eq!((bench.status(), bench.space.next()), (Status::ProvisionFailed, vec![]));
    bench.take(Input::Command(Command::Resume));
    assert_eq!(bench.take(Input::Provisioned(Ok(()))), ["space_ready"]);
    assert_eq!(bench.status(), Status::NeedsModel);
    bench.context.default_model = model;
    assert_eq!(bench.take(Input::Nudge), STARTS);
}

#[test]
fn a_message_enters_a_live_run_at_its_next_step_or_else_starts_the_next_run() {
    let mut bench = Bench::running();
    assert_eq!(bench.send("also this"), ["message_posted"]);
    assert_eq!(
        bench.step("bash", ToolStatus::Ok),
        ["tool_finished", "message_delivered", "step_started"]
    );
    bench.send("too late");
    assert_eq!(bench.call(&[]), ["step_finished", "run_ended"]);
    assert_eq!(bench.status(), Status::Working);
    assert_eq!(bench.publish()[1..], STARTS);
}

#[test]
fn reads_run_side_by_side_and_all_else_in_order() {
    let mut bench = Bench::running();
    bench.call(&["read", "grep", "edit", "read"]);
    let mut widths = Vec::new();
    while !matches!(bench.space.next()[0], Job::Ask { .. }) {
        widths.push(bench.space.next().len());
        bench.judge(bench.first_call(), Verdict::Run);
        bench.finish(bench.first_call(), ToolResult::default());
    }
    assert_eq!(widths, [2, 1, 1, 1]);
}

#[test]
fn the_first_answer_wins_and_the_second_learns_who_gave_it() {
    let mut bench = Bench::running();
    bench.call(&["bash"]);
    bench.judge(bench.first_call(), ask());
    let card = bench.card();
    assert_eq!((bench.status(), bench.space.next()), (Status::Waiting, vec![]));
    assert!(bench.restart().is_empty());
    assert_eq!(bench.answer(&card, Answer::Approve).unwrap(), ["card_answered", "tool_started"]);
    let late = bench.answer(&card, Answer::Deny { note: None }).unwrap_err();
    assert_eq!(late.kind, ErrorKind::Conflict);
    assert!(late.problem.message.contains("approved in the browser"));
}

#[test]
fn an_unattended_space_denies_what_would_ask() {
    let mut bench = Bench::provisioning(true);
    bench.take(Input::Provisioned(Ok(())));
    bench.send("go");
    bench.call(&["bash"]);
    assert_eq!(bench.judge(bench.first_call(), ask()), ["tool_finished", "step_started"]);
}

#[test]
fn stop_answers_every_call_and_leaves_held_messages_unsent() {
    let mut bench = Bench::running();
    bench.call(&["bash", "edit"]);
    bench.judge(bench.first_call(), ask());
    let card = bench.card();
    bench.send("more");
    assert_eq!(
        bench.take(Input::Command(Command::Stop)),
        ["message_unsent", "card_withdrawn", "tool_finished", "tool_finished", "run_ended"]
    );
    assert_eq!(bench.publish(), ["changes_published"]);
    assert_eq!(bench.status(), Status::Stopped);
    assert!(
        bench.answer(&card, Answer::Approve).unwrap_err().problem.message.contains("withdrawn")
    );
}

#[test]
fn the_same_failure_ends_a_run_unless_something_changes_between() {
    let mut bench = Bench::running();
    for _ in 0..10 {
        bench.step("bash", ToolStatus::Error);
        bench.step("edit", ToolStatus::Ok);
    }
    for _ in 0..4 {
        bench.step("edit", ToolStatus::Error);
        bench.step("read", ToolStatus::Ok);
    }
    assert_eq!(bench.step("edit", ToolStatus::Error), ["tool_finished", "run_ended"]);
    bench.publish();
    assert!(bench.space.summary().problem.unwrap().message.contains("same `edit` call failed 5"));
    assert_eq!(bench.take(Input::Command(Command::Resume)), ["run_resumed", "step_started"]);
}

#[test]
fn a_run_pauses_after_each_thousand_steps() {
    let mut bench = Bench::running();
    for carry_on in [Command::Resume, Command::Send { text: "go on".into() }] {
        for _ in 1..STEP_LIMIT {
            assert_eq!(bench.step("read", ToolStatus::Ok), ["tool_finished", "step_started"]);
        }
        assert_eq!(bench.step("read", ToolStatus::Ok), ["tool_finished", "run_paused"]);
        assert_eq!(bench.status(), Status::Paused);
        assert_eq!(bench.take(Input::Command(carry_on)).last().unwrap(), "step_started");
    }
}

#[test]
fn a_reply_that_was_cut_short_or_refused_is_not_done() {
    for finish in [Finish::Length, Finish::Refused] {
        let mut bench = Bench::running();
        bench.reply(&[], finish);
        bench.publish();
        assert_eq!(bench.status(), Status::Failed);
        bench.take(Input::Command(Command::Resume));
        assert!(matches!(**bench.space.history.last().unwrap(), Item::Note(_)));
    }
}

#[test]
fn a_message_has_a_limit() {
    let mut bench = Bench::running();
    bench.send(&"x".repeat(MESSAGE_LIMIT));
    let text = "x".repeat(MESSAGE_LIMIT + 1);
    let error = bench.attempt(Input::Command(Command::Send { text })).unwrap_err();
    assert!(error.problem.message.contains("1 MB"));
}

#[test]
fn relative_paths_follow_the_repo_last_worked_in() {
    let mut bench = Bench::running();
    assert_eq!(bench.space.root("agent").to_str(), Some("/spaces/fix-s/app"));
    for cwd in ["/spaces/fix-s/lib/src", "/tmp"] {
        bench.call(&["bash"]);
        bench.judge(bench.first_call(), Verdict::Run);
        bench.finish(
            bench.first_call(),
            ToolResult { cwd: Some(cwd.into()), ..ToolResult::default() },
        );
        assert_eq!(bench.space.root("agent").to_str(), Some("/spaces/fix-s/lib"));
    }
}

/// Makes one of the space's jobs report, with an outcome that `dice` picks.
fn complete(bench: &mut Bench, job: Job, dice: usize) {
    match (job, dice % 6) {
        (Job::Provision { .. }, 0) => bench.take(Input::Provisioned(Err(Problem::new("no")))),
        (Job::Provision { .. }, _) => bench.take(Input::Provisioned(Ok(()))),
        (Job::Publish { .. }, _) => bench.publish(),
        (Job::Ask { run, .. }, 0) => {
            bench.take(Input::Replied { run, reply: Err(Problem::new("no")) })
        }
        (Job::Ask { .. }, 1) => bench.call(&[]),
        (Job::Ask { .. }, count) => bench.call(&["read", "grep", "bash", "read", "edit"][..count]),
        (Job::Judge { call, .. }, 0) => bench.judge(call, Verdict::Refuse { reason: "no".into() }),
        (Job::Judge { call, .. }, 1 | 2) => bench.judge(call, ask()),
        (Job::Judge { call, .. }, _) => bench.judge(call, Verdict::Run),
        (Job::Execute { call, .. }, _) => bench.finish(call, ToolResult::default()),
    };
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn in_any_order_nothing_is_lost_or_doubled(moves in prop::collection::vec((0..20, 0..600usize), 1..120)) {
        let mut bench = Bench::provisioning(false);
        for (kind, dice) in moves {
            let (history, jobs) = (bench.space.history.clone(), bench.space.next());
            let card = bench.space.cards().next().map(|card| card.id.clone());
            match (kind, card) {
                (0 | 1, _) => drop(bench.send("text")),
                (2, _) => drop(bench.take(Input::Command(Command::Stop))),
                (3, _) => drop(bench.attempt(Input::Command(Command::Resume))),
                (4, _) => {
                    bench.restart();
                    let reruns = bench.space.next().iter().any(|job| matches!(job, Job::Execute { .. }));
                    prop_assert!(!reruns);
                }
                (5..=7, Some(card)) => drop(bench.answer(&card, Answer::Approve).unwrap()),
                (8, Some(card)) => drop(bench.answer(&card, Answer::Deny { note: None }).unwrap()),
                _ if jobs.is_empty() => {}
                _ => complete(&mut bench, jobs[dice / 6 % jobs.len()].clone(), dice),
            }
            prop_assert!(bench.space.history.starts_with(&history));
            let is_stuck = bench.space.next().is_empty() && bench.space.cards().next().is_none();
            prop_assert!(!is_stuck || bench.space.live_runs().next().is_none());
            if bench.space.next().iter().any(|job| matches!(job, Job::Ask { .. })) {
                let last = bench.space.history.last().unwrap().as_ref();
                let ends_on_the_model = matches!(last, Item::Step { results, .. } if results.is_empty());
                prop_assert!(!ends_on_the_model);
            }
        }
        bench.take(Input::Command(Command::Stop));

        let (mut messages, mut calls, mut started) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for Entry { event, .. } in &bench.log {
            match event {
                Event::MessagePosted { message, .. } => prop_assert!(messages.insert(message)),
                Event::MessageDelivered { message, .. } | Event::MessageUnsent { message } => {
                    prop_assert!(messages.remove(message));
                }
                Event::StepFinished { reply, .. } => calls.extend(reply.blocks.iter().filter_map(|block| match block {
                    Block::ToolCall { call, .. } => Some(&call.id),
                    _ => None,
                })),
                Event::ToolStarted { call, .. } => prop_assert!(calls.contains(call) && started.insert(call)),
                Event::ToolFinished { call, .. } => prop_assert!(calls.remove(call)),
                Event::StepStarted { .. } => prop_assert!(calls.is_empty()),
                _ => {}
            }
        }
        prop_assert!(messages.is_empty() && calls.is_empty());
    }
}
