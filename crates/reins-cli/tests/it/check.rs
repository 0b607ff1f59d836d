//! `reins check` and `reins hook claude`. Each command here is only text.

use serde_json::{Value, json};

use crate::world::*;

fn hook(world: &World, flags: &[&str], tool: &str, input: Value) -> String {
    let event = json!({"hook_event_name": "PreToolUse", "cwd": world.repo, "tool_name": tool, "tool_input": input});
    let out = world
        .reins_with_input(&[&["hook", "claude"], flags].concat(), event.to_string().as_bytes())
        .ok();
    if out.is_empty() {
        return "silent".to_owned();
    }
    let answer: Value = serde_json::from_str(&out).expect("JSON");
    assert_eq!(answer["hookSpecificOutput"]["hookEventName"], "PreToolUse");
    text(&answer["hookSpecificOutput"]["permissionDecision"]).to_owned()
}

#[test]
fn check_says_what_each_mode_does_and_runs_nothing() {
    let world = World::new(Vec::new());
    for (command, tier, side, [auto, full, unrestricted]) in [
        ("cd web && npm test 2>&1 | tail -20; touch made", "free", "inside", ["run"; 3]),
        ("git commit -m \"stop using rm -rf /\"", "free", "inside", ["run"; 3]),
        ("git status && git push origin main", "auto", "inside", ["ask", "run", "run"]),
        ("sudo make install", "auto", "outside", ["ask", "ask", "run"]),
        ("rm -rf build/ ~/", "critical", "outside", ["ask"; 3]),
        ("reins answer a-1 approve", "forbidden", "inside", ["deny"; 3]),
    ] {
        let report = world.lines(&["check", command]).remove(0);
        let modes = &report["modes"];
        assert_eq!((text(&report["tier"]), text(&report["sandbox"])), (tier, side), "{report}");
        assert_eq!(
            [&modes["auto"], &modes["full"], &modes["unrestricted"]],
            [auto, full, unrestricted],
            "{report}"
        );
    }
    assert!(!world.repo.join("made").exists() && !world.root.join("reins/reins.db").exists());
}

#[test]
fn check_knows_the_branch_the_cluster_and_where_links_lead() {
    let world = World::new(Vec::new());
    let first_action =
        |command| text(&world.lines(&["check", command])[0]["actions"][0]["id"]).to_owned();
    assert_eq!(first_action("git push"), "git");
    world.git(&["checkout", "-b", "release/1"]);
    assert_eq!(first_action("git push"), "git.push_protected");
    write(&world.root.join("home/.kube/config"), "kind: Config\ncurrent-context: \"eu-prod\"\r\n");
    assert_eq!(first_action("kubectl apply -f app.yaml"), "prod.change");
    write(&world.root.join("home/.ssh/id_rsa"), "made up\n");
    std::os::unix::fs::symlink(world.root.join("home/.ssh/id_rsa"), world.repo.join("notes"))
        .unwrap();
    assert_eq!(first_action("cat notes"), "secrets");
}

#[test]
fn a_query_over_ssh_needs_no_card_only_for_a_host_that_the_user_knows() {
    let world = World::new(Vec::new());
    write(&world.root.join("home/.ssh/config"), "Host build.lab.test other\n  User me\n");
    for (host, verdict) in [("build.lab.test", "run"), ("stranger.test", "ask")] {
        let report = world.lines(&["check", &format!("ssh {host} uptime")]).remove(0);
        assert_eq!([&report["tier"], &report["modes"]["auto"]], ["free", verdict]);
    }
}

#[test]
fn check_answers_each_line_in_order_even_a_bad_or_oversized_one() {
    let world = World::new(Vec::new());
    let deep = format!("echo {}x{}", "$(echo ".repeat(65), ")".repeat(65));
    let lines = [
        json!({"command": "ls"}),
        json!("nonsense"),
        json!({"command": deep}),
        json!({"command": "x".repeat(300_000)}),
    ];
    let input = lines.map(|line| format!("{line}\r\n")).concat();
    let ran = world.reins_with_input(&["check", "--json", "--stdin"], input.as_bytes());
    let answers: Vec<Value> =
        ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((ran.code, answers.len(), text(&answers[0]["tier"])), (1, 4, "free"));
    assert!(text(&answers[1]["error"]).contains("Line 2"));
    assert!(
        answers[2..].iter().all(|answer| answer["actions"].to_string().contains("code.unread"))
    );
}

#[test]
fn the_hook_asks_or_denies_and_is_otherwise_silent() {
    let world = World::new(Vec::new());
    write(&world.repo.join("kept/a.txt"), "a\n");
    world.git(&["add", "kept"]);
    world.git(&["commit", "-m", "Keep"]);
    write(&world.repo.join("draft/new.txt"), "only here\n");
    for (command, decision) in [
        ("npm test | tail", "silent"),
        ("rm -rf kept node_modules", "silent"),
        ("rm -rf draft", "ask"),
        ("git push --force origin main", "ask"),
        ("cat .env", "ask"),
        ("reins mode task unrestricted --yes", "deny"),
    ] {
        assert_eq!(hook(&world, &[], "Bash", json!({ "command": command })), decision, "{command}");
    }
    assert_eq!(hook(&world, &["--allow"], "Bash", json!({"command": "ls"})), "allow");
    assert_eq!(
        hook(&world, &["--mode", "full"], "Bash", json!({"command": "git reset --hard"})),
        "silent"
    );
    assert_eq!(hook(&world, &[], "Read", json!({"file_path": "~/.ssh/id_rsa"})), "ask");
    assert_eq!(
        hook(&world, &[], "Edit", json!({"file_path": world.repo.join("sum.sh")})),
        "silent"
    );
    assert_eq!(
        hook(&world, &[], "Write", json!({"file_path": world.root.join("home/.bashrc")})),
        "ask"
    );
    assert_eq!(hook(&world, &["--allow"], "TodoWrite", json!({})), "silent");
}

#[test]
fn the_hook_blocks_when_it_cannot_judge() {
    let mut world = World::new(Vec::new());
    assert!(world.reins_with_input(&["hook", "claude"], b"{").ok().contains("\"deny\""));
    assert_eq!(hook(&world, &[], "Bash", json!({})), "deny");
    world.set("REINS_POLICY", "/no/such/policy.toml");
    assert_eq!(hook(&world, &[], "Bash", json!({"command": "ls"})), "deny");
}
