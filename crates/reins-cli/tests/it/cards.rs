//! What asks, and what an answer does.

use std::os::unix::fs::symlink;

use reins_scripted::Step;
use serde_json::json;

use crate::world::*;

#[test]
fn a_denied_command_does_not_run_and_the_agent_gets_the_note() {
    let world = World::new(vec![carded("touch made\u{202e}"), Step::text("Understood.")]);
    let space = world.space("go");
    let card = world.card(&space);
    assert_eq!((text(&card["space"]), text(&card["kind"])), (&*space, "approval"));
    assert_eq!(card["options"], json!(["Deny", "Approve", "Approve for 8 hours"]));
    assert!(world.reins(&["inbox"]).ok().contains("; touch made⟨U+202E⟩"));

    let id = text(&card["id"]);
    world.reins(&["answer", id, "1", "--text", "not today"]).ok();
    world.reins(&["answer", id, "approve"]).fails_with(&["already answered: denied in a terminal"]);
    world.wait(&space).ok();
    assert!(world.last_request().contains("not today"));
    assert!(!world.worktree(&space).join("made\u{202e}").exists());
    assert!(world.lines(&["inbox"]).is_empty());
}

#[test]
fn of_many_answers_at_once_one_wins_and_the_command_runs_once() {
    let world = World::new(vec![carded("echo ran >> count"), Step::text("Done.")]);
    let space = world.space("go");
    let card = world.card(&space);
    let answers: Vec<_> =
        (0..6).map(|_| world.start(&["answer", text(&card["id"]), "2"])).collect();
    assert_eq!(answers.into_iter().map(finish).filter(|ran| ran.code == 0).count(), 1);
    world.wait(&space).ok();
    assert_eq!(read(&world.worktree(&space).join("count")), "ran\n");
}

#[test]
fn a_link_out_of_the_worktree_is_judged_by_its_target() {
    let world = World::new(vec![Step::call("read", json!({"path": "link"})), Step::text("Fine.")]);
    let key = world.root.join("home/.ssh/id_ed25519");
    write(&key, "PRIVATE-BYTES\n");
    symlink(&key, world.repo.join("link")).unwrap();
    let space = world.space("go");
    let card = world.card(&space);
    assert_eq!(card["operation"], json!({"type": "read", "path": key}));
    world.reins(&["answer", text(&card["id"]), "deny"]).ok();
    world.wait(&space).ok();
    assert!(!world.last_request().contains("PRIVATE-BYTES"));
}

#[test]
fn outside_the_worktree_writing_asks_and_reading_does_not() {
    let world = World::new(Vec::new());
    let file = world.root.join("home/notes/new.txt");
    write(&world.root.join("home/notes/old.txt"), "OLD\n");
    let space = world.reins(&["new", "task"]).ok();
    world.tell(
        &space,
        vec![
            Step::call("write", json!({"path": file, "content": "one\n"})),
            Step::call("edit", json!({"path": file, "old_string": "one", "new_string": "two"})),
            Step::call("read", json!({"path": "~/notes/old.txt"}))
                .and_call("grep", json!({"pattern": "OLD", "path": "~/notes"}))
                .and_call("glob", json!({"pattern": "~/notes/*.txt"})),
        ],
    );
    let card = world.card(&space);
    assert!(text(&card["diff"]).contains("+one") && !file.exists());
    assert_eq!(actions(&card), ["files.write_outside"]);
    world.approve(&space);
    world.approve(&space);
    world.wait(&space).ok();
    assert_eq!(read(&file), "two\n");
    assert!(
        world.events(&space, "tool_finished").iter().all(|event| event["result"]["status"] == "ok")
    );
}

#[test]
fn a_card_says_when_a_write_replaces_a_file() {
    let put = || Step::call("write", json!({"path": "~/notes.txt", "content": "one\n"}));
    let world = World::new(vec![put(), put()]);
    let space = world.space("go");
    assert!(!text(&world.answer(&space, "approve")["diff"]).contains("replaces"));
    assert!(
        text(&world.card(&space)["diff"])
            .contains("replaces all that the file holds now (4 bytes)")
    );
}

#[test]
fn the_checkout_and_the_token_are_closed_to_file_tools() {
    let world = World::new(Vec::new());
    world.model.push(
        Step::call("write", json!({"path": world.repo.join("new.txt"), "content": "x"}))
            .and_call(
                "write",
                json!({"path": world.repo.join(".git/hooks/pre-push"), "content": "x"}),
            )
            .and_call("read", json!({"path": world.root.join("reins/token")})),
    );
    world.model.push(Step::text("Fine."));
    world.reins(&["run", "go"]).ok();
    let results = world.events("go", "tool_finished");
    assert_eq!(results.iter().filter(|event| event["result"]["status"] == "denied").count(), 3);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_unattended_run_is_denied_and_goes_on() {
    let world = World::new(vec![carded("touch made"), Step::text("I could not.")]);
    assert!(world.reins(&["run", "go", "--unattended"]).ok().contains("nobody is here"));
    assert!(!world.worktree("go").join("made").exists());

    // A further message shows that somebody is there after all.
    world.tell("go", vec![carded("true")]);
    world.card("go");
}

#[test]
fn a_write_over_the_users_later_change_fails() {
    let world = World::new(vec![
        Step::call("read", json!({"path": "sum.sh"})),
        carded("true").and_call("write", json!({"path": "sum.sh", "content": "agent\n"})),
        Step::text("It changed."),
    ]);
    let space = world.space("go");
    world.card(&space);
    write(&world.worktree(&space).join("sum.sh"), "user\n");
    world.approve(&space);
    world.wait(&space).ok();
    assert_eq!(read(&world.worktree(&space).join("sum.sh")), "user\n");
    assert_eq!(world.events(&space, "tool_finished")[2]["result"]["status"], "error");
}

#[test]
fn a_command_past_the_limit_or_a_call_that_is_not_json_raises_no_card() {
    let world = World::new(vec![
        bash(&format!(": {}", "x".repeat(256 * 1024))).and_call("bash", json!("{\"command\": ")),
        Step::text("Sorry."),
    ]);
    world.reins(&["run", "go"]).ok();
    let results = world.events("go", "tool_finished");
    assert!(text(&results[0]["result"]["text"]).contains("256 KB"));
    assert!(text(&results[1]["result"]["text"]).contains("JSON"));
}

#[test]
fn a_search_from_above_does_not_enter_reins_own_data() {
    let mut world = World::new(Vec::new());
    let data = world.root.join("home/data");
    world.set("REINS_HOME", data.join("reins").to_str().unwrap());
    write(&data.join("reins/private.txt"), "NEEDLE-INSIDE\n");
    write(&data.join("public.txt"), "NEEDLE-OUTSIDE\n");
    let space = world.reins(&["new", "task"]).ok();
    world.tell(&space, vec![Step::call("grep", json!({"pattern": "NEEDLE", "path": data}))]);
    let found = world.outcome(&space);
    assert!(found.contains("NEEDLE-OUTSIDE") && !found.contains("NEEDLE-INSIDE"), "{found}");
}
