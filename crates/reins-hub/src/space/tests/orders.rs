use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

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
        (Job::Judge { call, .. }, 0) => bench.judge(
            call,
            Ruling { verdict: ModeVerdict::Deny, refusal: Some("no".into()), ..runs() },
        ),
        (Job::Judge { call, .. }, 1 | 2) => bench.judge(call, ask()),
        (Job::Judge { call, .. }, _) => bench.judge(call, runs()),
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
