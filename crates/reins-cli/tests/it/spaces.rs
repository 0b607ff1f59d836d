//! Making spaces and their worktrees.

use std::collections::BTreeSet;

use reins_scripted::Step;
use serde_json::json;

use crate::world::*;

fn configure(world: &World, settings: serde_json::Value) {
    world.reins(&["--no-open"]).ok();
    let (_, repo) = world.api("POST", "/api/repos", json!({"path": world.repo}));
    let route = format!("/api/repos/{}/settings", text(&repo["id"]));
    assert_eq!(world.api("PUT", &route, settings).0, 200);
}

#[test]
fn ten_spaces_at_once_with_awkward_names_get_a_branch_and_folder_each() {
    let world = World::new(Vec::new());
    world.git(&["branch", "reins/same"]);
    let names =
        ["fix: a/b ..", "-rf", "日本語", "same", "same", "Same", "...", "HEAD", "x.lock", "@{"];
    let ids = names.map(|name| world.start(&["new", name])).map(|child| finish(child).ok());
    let mut branches = BTreeSet::from(["reins/same".to_owned()]);
    for id in &ids {
        world.wait(id).ok();
        let worktree = world.worktree(id);
        let branch = world.git(&["-C", worktree.to_str().unwrap(), "branch", "--show-current"]);
        assert!(branch.starts_with("reins/") && branches.insert(branch.to_lowercase()), "{branch}");
    }
    assert_eq!(world.worktree("日本語"), world.worktree(&ids[2]));
    world.reins(&["path", "same"]).fails_with(&[&ids[3], &ids[4]]);
}

#[test]
fn a_message_is_held_while_the_worktree_is_made_and_kept_if_that_fails() {
    let world = World::new(vec![Step::text("Ready.")]);
    let setup = "until [ -s gate ]; do sleep 0.05; done; grep pass gate";
    configure(&world, json!({ "setup": setup }));
    let space = world.space("held words");
    assert_eq!(world.lines(&["ls"])[0]["status"], "provisioning");
    eventually("the files are copied", || !world.events(&space, "worktree_copied").is_empty());
    let gate = world.worktree(&space).join("gate");
    write(&gate, "fail\n");
    world.wait(&space).fails_with(&["setup command", "reins resume"]);
    assert!(world.model.requests().is_empty());

    write(&gate, "pass\n");
    world.reins(&["resume", &space]).ok();
    world.wait(&space).ok();
    assert_eq!(world.last_request().matches("held words").count(), 1);
}

#[test]
fn the_env_file_comes_only_once_the_user_has_agreed() {
    let world = World::new(Vec::new());
    write(&world.repo.join(".env"), "A=1\n");
    let has_env = || {
        let space = world.reins(&["new", "env"]).ok();
        world.wait(&space).ok();
        world.worktree(&space).join(".env").exists()
    };
    assert!(!has_env());
    configure(&world, json!({"bring_env": true}));
    assert!(has_env());
}

#[test]
fn a_space_starts_from_a_ref_several_repos_or_none() {
    let world = World::new(Vec::new());
    write(&world.repo.join("sum.sh"), "dirty\n");
    let twin = world.root.join("other/café app");
    world.git(&["clone", ".", twin.to_str().unwrap()]);

    let both = world
        .reins(&["new", "a", "--repo", ".", "--repo", twin.to_str().unwrap(), "--from", "trunk"])
        .ok();
    world.wait(&both).ok();
    let paths = world.lines(&["path", &both]);
    assert_ne!(paths[0], paths[1]);
    for path in paths {
        assert!(
            read(&std::path::Path::new(text(&path["path"])).join("sum.sh")).starts_with("echo")
        );
    }

    let outside =
        finish(world.command(&["new", "b"]).current_dir(&world.root).spawn().unwrap()).ok();
    for empty in [outside, world.reins(&["new", "c", "--no-repo"]).ok()] {
        world.wait(&empty).ok();
        assert_eq!(std::fs::read_dir(world.worktree(&empty)).unwrap().count(), 0);
    }
}

#[test]
fn reins_opens_the_browser_with_an_address_that_works_once() {
    let mut world = World::new(Vec::new());
    let (browser, opened) = (world.root.join("browser"), world.root.join("opened"));
    write(&browser, &format!("#!/bin/sh\necho \"$1\" > '{}'\n", opened.display()));
    finish(world.program("chmod", &["+x", browser.to_str().unwrap()]).spawn().unwrap()).ok();
    world.set("BROWSER", browser.to_str().unwrap());
    assert!(world.reins(&[]).ok().contains("http://127.0.0.1:"));
    eventually("the browser starts", || {
        std::fs::read(&opened).is_ok_and(|url| url.ends_with(b"\n"))
    });
    let url = read(&opened);
    let route = url[url.find("/signin").unwrap()..].trim();
    assert_eq!([(); 2].map(|()| world.http("GET", route, &[], None).0), [303, 401]);
    assert_eq!(world.api("GET", "/api/workspace", json!(null)).1["repos"][0]["name"], "café app");
}

#[test]
fn plan_lets_the_setup_command_finish_and_stop_says_that_it_did_not() {
    let world = World::new(Vec::new());
    let sleeper = Sleeper::new();
    configure(
        &world,
        json!({ "setup": format!("{sleeper} & until [ -e gate ]; do sleep 0.05; done") }),
    );
    let space = world.reins(&["new", "a"]).ok();
    sleeper.until_started();
    world.reins(&["stop", &space]).ok();
    world.wait(&space).fails_with(&["was stopped"]);
    world.reins(&["resume", &space]).ok();
    sleeper.until_started();
    world.reins(&["mode", &space, "plan"]).ok();
    write(&world.worktree(&space).join("gate"), "");
    world.wait(&space).ok();
    eventually("its job ends", || !sleeper.is_alive());
}
