//! When the user's branch may move.

use std::fs;

use reins_worktree::{Site, publish};

use crate::world::{World, listed};

fn published_once() -> (World, Site) {
    let world = World::repo("");
    let site = world.space();
    world.agent(&site, "echo 1 > a.txt");
    world.publish(&site);
    (world, site)
}

/// Checks that new work moves no ref and says why, and that it is published after `way_out`.
fn is_refused(world: &World, site: &Site, cause: &str, way_out: &str) {
    let before = world.user("git for-each-ref");
    world.agent(site, "echo 2 > a.txt");
    for _ in 0..2 {
        let changes = publish(&world.git(), site).expect("changes");
        assert_eq!((listed(&changes), &changes.base), (vec!["M a.txt".to_owned()], &None));
        let problem = changes.not_updated.expect("a refusal");
        assert!(problem.message.contains(cause) && problem.hint.is_some(), "{problem:?}");
        assert_eq!(world.user("git for-each-ref"), before);
    }
    world.user(way_out);
    world.publish(site);
    assert_eq!(world.user("git show reins/x:a.txt"), "2");
}

#[test]
fn not_while_the_user_is_using_it() {
    let rebase = "! git rebase -q --exec false main";
    for (action, cause, way_out) in [
        ("git checkout -q reins/x".to_owned(), "checked out", "git checkout -q main"),
        ("git worktree add -q ../w reins/x".to_owned(), "checked out", "git worktree remove ../w"),
        (
            format!("git checkout -q reins/x; {rebase}"),
            "rebased",
            "git rebase --abort; git checkout -q main",
        ),
        (
            format!("git worktree add -q ../w reins/x; cd ../w; {rebase}"),
            "rebased",
            "git worktree remove ../w",
        ),
    ] {
        let (world, site) = published_once();
        world.user(&action);
        is_refused(&world, &site, cause, way_out);
    }
}

#[test]
fn being_checked_out_is_no_problem_if_nothing_changed() {
    let (world, site) = published_once();
    world.user("git checkout -q reins/x");
    assert!(world.publish(&site).base.is_some());
}

#[test]
fn not_over_the_users_commits() {
    for commit in ["--allow-empty", "--amend"] {
        let (world, site) = published_once();
        world.user(&format!(
            "git checkout -q reins/x; git commit -qm mine {commit}; git checkout -q main"
        ));
        is_refused(&world, &site, "did not put there", "git branch -m reins/x mine");
    }
}

#[test]
fn not_over_or_beside_a_branch_that_reins_did_not_make() {
    for (name, cause) in
        [("reins/x", "not made by"), ("reins", "in the way"), ("reins/x/y", "in the way")]
    {
        let world = World::repo(&format!("git branch {name}"));
        let site = world.space();
        world.agent(&site, "git commit -qm works --allow-empty");
        is_refused(&world, &site, cause, &format!("git branch -m {name} mine"));
    }
}

#[test]
fn not_through_a_symbolic_ref() {
    let world = World::repo("");
    let site = world.space();
    world.publish(&site);
    world.user("git symbolic-ref refs/heads/reins/x refs/heads/main");
    is_refused(&world, &site, "did not put there", "git symbolic-ref -d refs/heads/reins/x");
}

#[test]
fn a_failure_between_the_ledger_and_the_branch_is_recovered_from() {
    let (world, site) = published_once();
    fs::create_dir(site.shadow.join("scratch")).unwrap();
    fs::write(site.shadow.join("scratch/now.index.lock"), "").unwrap();
    world.user("touch .git/refs/heads/reins/x.lock");
    is_refused(&world, &site, "x.lock", "rm .git/refs/heads/reins/x.lock");
}

#[test]
fn not_in_a_repo_that_has_moved_away() {
    let (world, site) = published_once();
    let moved = world.root.join("moved");
    fs::rename(&world.checkout, &moved).unwrap();
    world.agent(&site, "echo 2 > a.txt; git commit -qam more; git log -p");
    let changes = publish(&world.git(), &site).unwrap();
    assert_eq!(listed(&changes), ["M a.txt"]);
    assert!(changes.not_updated.unwrap().message.contains("no longer at"));
    fs::rename(&moved, &world.checkout).unwrap();
    world.publish(&site);
    assert_eq!(world.user("git show reins/x:a.txt"), "2");
}
