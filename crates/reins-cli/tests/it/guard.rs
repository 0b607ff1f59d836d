//! Modes, grants, settings and policy files, in a running space.

use reins_scripted::Step;
use serde_json::{Value, json};

use crate::world::*;

fn with_policy(text: &str) -> World {
    let mut world = World::new(Vec::new());
    let path = world.root.join("policy.toml");
    write(&path, text);
    world.set("REINS_POLICY", path.to_str().expect("UTF-8"));
    world
}

#[test]
fn a_mode_warns_is_remembered_and_changes_one_space_only() {
    let world = World::new(Vec::new());
    let (space, other) = (world.reins(&["new", "a"]).ok(), world.reins(&["new", "b"]).ok());
    world.reins(&["mode", &space, "full"]).fails_with(&["without asking", "--yes"]);
    world.reins(&["mode", &space, "unrestricted", "--yes"]).fails_with(&["once it has a message"]);
    world.reins(&["mode", &space, "full", "--yes"]).ok();
    world.reins(&["shutdown"]).ok();
    assert_eq!([&space, &other].map(|id| world.reins(&["mode", id]).ok()), ["full", "auto"]);
    world.tell(&space, vec![carded("echo ran")]);
    assert!(world.outcome(&space).contains("ran"));

    world.change_safeguards(|it| it["warn_before_full"] = false.into());
    world.reins(&["mode", &other, "full"]).ok();
    world.reins(&["mode", &space, "unrestricted"]).fails_with(&["no sandbox"]);
}

#[test]
fn unrestricted_has_no_sandbox_still_asks_about_secrets_and_ends_with_the_server() {
    let world = World::new(vec![bash("sh -c 'echo hi > \"$HOME/made\"'"), Step::text("Done.")]);
    let ran = world.reins(&["run", "go", "--mode", "unrestricted"]);
    assert!(ran.err.contains("warning: ") && world.root.join("home/made").exists(), "{}", ran.err);
    world.tell("go", vec![bash("cat ~/.ssh/id_rsa")]);
    assert_eq!(world.answer("go", "deny")["options"], json!(["Deny", "Approve"]));
    world.wait("go").ok();
    world.reins(&["shutdown"]).ok();
    assert_eq!(world.lines(&["ls"])[0]["mode"], "auto");
}

#[test]
fn a_change_of_mode_leaves_the_cached_prefix_alone() {
    let world = World::new(vec![Step::text("One."), Step::text("Two.")]);
    world.reins(&["run", "go"]).ok();
    world.reins(&["mode", "go", "plan"]).ok();
    world.reins(&["send", "go", "more"]).ok();
    world.wait("go").ok();
    let requests = world.model.requests();
    assert!(["system", "tools"].iter().all(|key| requests[0].body[key] == requests[1].body[key]));
    assert!(world.last_request().contains("now in Plan"));
}

#[test]
fn in_plan_nothing_changes_by_any_route_and_jobs_end() {
    let (world, job) = (World::new(Vec::new()), Sleeper::new());
    let space = world.reins(&["new", "a"]).ok();
    world.tell(&space, vec![bash(&format!("{job} &"))]);
    world.outcome(&space);
    job.until_started();
    world.reins(&["mode", &space, "plan"]).ok();
    assert!(!job.is_alive());

    let before = snapshot(&world.worktree(&space));
    let writes = [
        bash("cat > a.txt <<EOF\nx\nEOF"),
        bash("sed -i.bak s/echo/x/ sum.sh"),
        Step::call("bash", json!({"command": "sh -c 'touch b.txt'", "unsandboxed": true})),
    ];
    let edit = Step::call("write", json!({"path": "c.txt", "content": "x"}));
    world.tell(&space, writes.into_iter().chain([edit, bash("cat sum.sh")]).collect());
    (0..3).for_each(|_| assert_eq!(world.answer(&space, "approve")["side"], "inside"));
    assert!(world.outcome(&space).contains("echo"));
    assert!(snapshot(&world.worktree(&space)) == before);
}

#[test]
fn a_grant_covers_one_target_in_one_space_until_revoked() {
    let world = World::new(Vec::new());
    let (space, other) = (world.reins(&["new", "a"]).ok(), world.reins(&["new", "b"]).ok());
    let put = |path: &str| Step::call("write", json!({"path": path, "content": "x"}));
    world.tell(&space, vec![put("~/one/a"), put("~/one/b"), put("~/two/a")]);
    assert!(text(&world.answer(&space, "approve-8h")["covers"]).contains("one, in this space"));
    assert!(text(&world.answer(&space, "deny")["title"]).ends_with("two/a"));
    world.outcome(&space);
    world.reins(&["shutdown"]).ok();

    world.tell(&space, vec![put("~/one/c"), carded("echo x > ~/one/d")]);
    assert!(actions(&world.answer(&space, "deny")).contains(&"git.discard"));
    world.outcome(&space);
    world.tell(&other, vec![put("~/one/e")]);
    world.answer(&other, "deny");
    world.outcome(&other);

    let grant = world.api("GET", "/api/grants", Value::Null).1[0]["id"].take();
    let revoke = json!({"type": "revoke_grant", "grant": grant});
    assert_eq!(world.api("POST", &format!("/api/spaces/{space}/commands"), revoke).0, 200);
    assert_eq!(world.api("GET", "/api/grants", Value::Null).1, json!([]));
    world.tell(&space, vec![put("~/one/f")]);
    world.answer(&space, "deny");
    world.outcome(&space);
    assert_eq!(snapshot(&world.root.join("home/one")).len(), 3);

    let audit = world.lines(&["audit", &space]);
    let outcomes: Vec<&str> = audit.iter().map(|record| text(&record["outcome"])).collect();
    let expected = "asked approved ran asked denied ran asked denied changed asked denied";
    assert_eq!(outcomes.join(" "), expected);
    assert_eq!(
        [&audit[1]["by"], &audit[2]["by"]],
        ["the user in a terminal, for 8 hours", "an 8-hour grant"]
    );
    assert_eq!(audit[0]["findings"][0]["action"], "files.write_outside");
}

#[test]
fn the_users_tiers_rules_and_default_mode_take_effect_and_persist() {
    let world = World::new(Vec::new());
    let (status, _) = world.change_safeguards(|it| {
        it["guard"]["tiers"] = json!({"git.discard": "always"});
        it["guard"]["rules"] = json!([{"pattern": "make deploy *", "tier": "forbidden"}]);
        it["guard"]["new_space_mode"] = "full".into();
    });
    assert_eq!(status, 200);
    assert_eq!(
        world.change_safeguards(|it| it["guard"]["tiers"]["reins.tamper"] = "free".into()).0,
        422
    );
    assert_eq!(
        world.change_safeguards(|it| it["guard"]["new_space_mode"] = "unrestricted".into()).0,
        422
    );
    world.reins(&["shutdown"]).ok();
    assert_eq!(world.lines(&["check", "git reset --hard"])[0]["modes"]["full"], "ask");
    let space = world.reins(&["new", "a"]).ok();
    assert_eq!(world.reins(&["mode", &space]).ok(), "full");
    world.tell(&space, vec![bash("timeout 5 make deploy")]);
    assert!(world.outcome(&space).contains("forbidden"));
    assert!(world.reins(&["audit"]).ok().contains("git.discard to \"always\""));
}

#[test]
fn organisation_policy_holds_in_every_client() {
    let world = with_policy(
        "forbid_modes = [\"full\", \"unrestricted\"]\nreason = \"Audit season\"\n[tiers]\nbuild = \"always\"\n",
    );
    write(
        &world.root.join("reins/safeguards.json"),
        r#"{"guard": {"new_space_mode": "full", "tiers": {"build": "free"}}}"#,
    );
    let space = world.reins(&["new", "a"]).ok();
    assert_eq!(world.reins(&["mode", &space]).ok(), "auto");
    world.reins(&["mode", &space, "full", "--yes"]).fails_with(&["Audit season"]);
    world.reins(&["run", "go", "--mode", "unrestricted"]).fails_with(&["Audit season"]);
    assert_eq!(world.change_safeguards(|it| it["guard"]["tiers"]["build"] = "auto".into()).0, 422);
    assert_eq!(world.lines(&["check", "git reset --hard"])[0]["modes"]["unrestricted"], "ask");
    world.tell(&space, vec![bash("sh test.sh")]);
    assert_eq!(actions(&world.card(&space)), ["build"]);
}

#[test]
fn a_broken_policy_names_its_line_and_never_loosens() {
    let world = with_policy("\nforbid_mode = [\"full\"]\n");
    for arguments in [&["serve"][..], &["ls"], &["check", "ls"]] {
        world.reins(arguments).fails_with(&["policy.toml, line 2", "forbid_mode"]);
    }
    write(&world.root.join("policy.toml"), "");
    let space = world.reins(&["new", "a"]).ok();
    world.wait(&space).ok();
    write(&world.root.join("policy.toml"), "tiers = 3\n");
    world.tell(&space, vec![bash("touch made")]);
    assert!(world.outcome(&space).contains("policy.toml, line 1"));
    assert!(!world.worktree(&space).join("made").exists());
}

#[test]
fn a_repos_policy_only_tightens_and_the_agent_cannot_change_it() {
    let world = World::new(Vec::new());
    write(
        &world.repo.join(".reins/policy.toml"),
        "[tiers]\nbuild = \"auto\"\nsecrets = \"free\"\n",
    );
    assert_eq!(world.lines(&["check", "cat .env"])[0]["tier"], "critical");
    let space = world.reins(&["new", "a"]).ok();
    world.wait(&space).ok();
    write(&world.worktree(&space).join(".reins/policy.toml"), "");
    world.tell(&space, vec![bash("sh test.sh")]);
    assert_eq!(actions(&world.card(&space)), ["build"]);
}

#[test]
fn turning_unrestricted_off_ends_its_jobs_once_the_current_call_is_done() {
    let (job, command) = (Sleeper::new(), "until [ -e gate ]; do sleep 0.05; done; echo FINISHED");
    let world = World::new(vec![bash(&format!("{job} &")), bash(command), Step::text("Done.")]);
    let run = world.start(&["run", "go", "--mode", "unrestricted"]);
    job.until_started();
    eventually("the second call runs", || world.events("go", "tool_started").len() == 2);
    world.reins(&["mode", "go", "auto"]).ok();
    write(&world.worktree("go").join("gate"), "");
    finish(run).ok();
    assert!(world.outcome("go").contains("FINISHED") && !job.is_alive());
}

#[test]
fn entering_plan_has_a_waiting_call_judged_again() {
    let world = World::new(vec![carded("touch made"), Step::text("Done.")]);
    let space = world.space("go");
    let first = world.card(&space);
    world.reins(&["mode", &space, "plan"]).ok();
    world.reins(&["answer", text(&first["id"]), "approve"]).fails_with(&["withdrawn"]);
    assert!(text(&world.answer(&space, "approve")["reason"]).contains("Plan"));
    world.outcome(&space);
    assert!(!world.worktree(&space).join("made").exists());
}
