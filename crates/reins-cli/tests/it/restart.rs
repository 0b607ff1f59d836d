//! The server is killed, and the next one carries on from the log.

use reins_scripted::Step;

use crate::world::*;

#[test]
fn a_waiting_card_is_the_same_card() {
    let world = World::new(vec![carded("echo ran >> count"), Step::text("Done.")]);
    let server = world.serve();
    let space = world.space("go");
    let card = world.card(&space);
    drop(server);
    assert_eq!(world.card(&space), card);
    world.approve(&space);
    world.wait(&space).ok();
    assert_eq!(read(&world.worktree(&space).join("count")), "ran\n");
}

#[test]
fn a_command_that_was_cut_off_dies_with_the_server_and_never_runs_again() {
    let sleeper = Sleeper::new();
    let command = format!("echo ran >> count; {sleeper}");
    let world = World::new(vec![bash(&command), Step::text("I will check.")]);
    let server = world.serve();
    let space = world.space("go");
    let worktree = world.worktree(&space);
    sleeper.until_started();
    drop(server);
    eventually("the command ends", || !sleeper.is_alive());
    world.wait(&space).ok();
    assert!(world.last_request().contains("outcome is unknown"));
    assert_eq!(read(&worktree.join("count")), "ran\n");
}

#[test]
fn a_cut_reply_is_asked_for_again_and_a_follower_sees_each_event_once() {
    let world = World::new(vec![Step::text("First try").hold(), Step::text("Second try.")]);
    let server = world.serve();
    let run = world.start(&["run", "go", "--json"]);
    eventually("the model is asked", || !world.model.requests().is_empty());
    eventually("text streams", || !world.events("go", "streamed").is_empty());
    drop(server);
    let _server = world.serve();
    assert_eq!(finish(run).ok(), world.reins(&["log", "go", "--json"]).ok());
    let requests = world.model.requests();
    assert_eq!((requests.len(), &requests[0].body), (2, &requests[1].body));
}

#[test]
fn shutdown_ends_processes_but_not_runs() {
    let sleeper = Sleeper::new();
    let world = World::new(vec![bash(&sleeper.to_string()), Step::text("Back.")]);
    let mut server = world.serve();
    let space = world.space("go");
    sleeper.until_started();
    world.reins(&["shutdown"]).ok();
    assert!(!sleeper.is_alive());
    assert!(server.child.wait().unwrap().success());
    world.wait(&space).ok();
    assert_eq!(world.events(&space, "run_ended")[0]["outcome"], "done");
}

#[test]
fn a_server_that_a_command_started_holds_none_of_its_pipes() {
    let world = World::new(Vec::new());
    let arguments = ["-c", "\"$0\" ls 3>&1 | cat", env!("CARGO_BIN_EXE_reins")];
    finish(world.program("sh", &arguments).spawn().unwrap()).ok();
}
