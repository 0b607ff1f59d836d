//! No process outlives its command, and a job lives until it is stopped.

use std::fs::File;
use std::io::Read;

use reins_protocol::ToolStatus;
use rustix::fs::{Mode, OFlags};
use serde_json::json;

use crate::fixture::{Space, call, until};

/// Each makes the file `up` once it is under way. The loops end with the temporary folder.
const HARD_TO_END: &[&str] = &[
    "touch up; sleep 300",
    "trap '' TERM HUP INT; touch up; sleep 300",
    "(sleep 300 &); set -m; sleep 300 & touch up; wait",
    "touch up; kill -STOP $$",
    "while [ -e lifeline ]; do (trap '' TERM; sleep 30 &); touch up; sleep 0.02; done",
    "trap '' TERM; hop() { [ -e lifeline ] && hop & }; hop; touch up; sleep 300",
    #[cfg(target_os = "linux")]
    "bash -c 'setsid sh -c \"touch up; sleep 300\"'",
    #[cfg(target_os = "linux")]
    "(setsid sh -c 'trap \"\" TERM; (sleep 300 &); touch up' &); sleep 300",
    #[cfg(target_os = "linux")]
    "echo 'trap \"\" TERM; : >up; [ -e lifeline ] && setsid sh hop &' >hop; sh hop; sleep 300",
];

/// A FIFO that every process of a command inherits. It has no writer only when all are gone.
struct Lifeline(File);

impl Lifeline {
    fn new(space: &Space) -> Self {
        space.fifo("lifeline");
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let fifo = rustix::fs::open(space.root.join("lifeline"), flags, Mode::empty());
        Self(fifo.expect("the FIFO").into())
    }

    fn is_held(&self) -> bool {
        (&self.0).read(&mut [0]).is_err()
    }
}

fn held(command: &str) -> String {
    format!("exec 7>lifeline; {command}")
}

#[tokio::test]
async fn dropping_a_call_ends_all_its_processes() {
    for command in HARD_TO_END {
        let space = Space::new();
        let lifeline = Lifeline::new(&space);
        tokio::select! {
            result = space.run("bash", json!({"command": held(command)})) => panic!("{result:?}"),
            () = until(|| space.root.join("up").exists() && lifeline.is_held()) => {}
        }
        until(|| !space.executor.has_jobs()).await;
        assert!(!lifeline.is_held(), "{command}");
    }
}

#[tokio::test]
async fn stop_all_waits_for_jobs_and_for_calls_just_dropped() {
    let space = Space::new();
    let lifeline = Lifeline::new(&space);
    space.bash(&held("trap '' TERM; sleep 300 &")).await;
    let command = held("trap '' TERM; kill -STOP $PPID; touch up; sleep 300");
    tokio::select! {
        result = space.run("bash", json!({"command": command})) => panic!("{result:?}"),
        () = until(|| space.root.join("up").exists()) => {}
    }
    space.executor.stop_all().await;
    assert!(!lifeline.is_held() && !space.executor.has_jobs());
    assert_eq!(space.bash("echo again").await, "again\n");
}

#[tokio::test]
async fn a_timeout_ends_all_its_processes_and_no_others() {
    let space = Space::new();
    let lifeline = Lifeline::new(&space);
    space.bash("sleep 300 &").await;
    let command = held("trap '' TERM; (sleep 300 &); sleep 300");
    space.refused("bash", json!({"command": command, "timeout": 1}), "Timed out after 1 s").await;
    assert!(!lifeline.is_held());
    assert!(space.ok("job", json!({"action": "list"})).await.starts_with("1\tRunning\t"));
}

#[tokio::test]
async fn a_command_that_kills_its_group_or_its_supervisor_leaves_nothing() {
    for killing in ["kill 0", "kill -9 0", "kill $PPID; sleep 300", "kill -9 $PPID; sleep 300"] {
        let space = Space::new();
        let lifeline = Lifeline::new(&space);
        let command = held(&format!("set -m; sleep 300 & set +m; {killing}"));
        let result = space.run("bash", json!({"command": command})).await;
        assert_eq!(result.status, ToolStatus::Error, "{killing}");
        assert_eq!(result.text.contains("job 1"), killing.ends_with(" 0"), "{}", result.text);
        space.executor.stop_all().await;
        assert!(!lifeline.is_held(), "{killing}");
    }
}

/// The test starts itself again to play the server.
#[tokio::test]
async fn killing_the_server_leaves_nothing() {
    const FOLDER: &str = "PLAY_THE_SERVER_IN";
    if let Ok(folder) = std::env::var(FOLDER) {
        let space = Space::new();
        space.confine(|confinement| confinement.worktrees.push(folder.clone().into()));
        space.bash(&format!("cd '{folder}'; {}", held("trap '' TERM; sleep 300 &"))).await;
        space.bash(&held(HARD_TO_END[HARD_TO_END.len() - 1])).await;
        return;
    }
    let space = Space::new();
    let lifeline = Lifeline::new(&space);
    let mut server = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "processes::killing_the_server_leaves_nothing"])
        .envs([(FOLDER, &space.root), ("TMPDIR", &space.base)])
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    until(|| space.root.join("up").exists()).await;
    assert!(lifeline.is_held());
    server.kill().unwrap();
    server.wait().unwrap();
    until(|| !lifeline.is_held()).await;
}

#[tokio::test]
async fn dropping_the_executor_ends_its_jobs() {
    let space = Space::new();
    let lifeline = Lifeline::new(&space);
    space.bash(&held("sleep 300 &")).await;
    assert!(lifeline.is_held());
    drop(space.executor);
    until(|| !lifeline.is_held()).await;
}

async fn job_output_until(space: &Space, words: &str) -> String {
    let mut text = String::new();
    for _ in 0..3000 {
        text += &space.ok("job", json!({"action": "output", "id": 1})).await;
        if text.contains(words) {
            return text;
        }
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
    panic!("no `{words}` in: {text}");
}

#[tokio::test]
async fn a_job_lives_on_and_can_be_read_and_stopped() {
    let server = "until [ -e go ]; do sleep 0.05; done; echo ready; sleep 300";
    for arguments in [
        json!({"command": held(&format!("({server}) &"))}),
        json!({"command": held(server), "background": true, "timeout": 0.01}),
    ] {
        let space = Space::new();
        let lifeline = Lifeline::new(&space);
        assert!(space.ok("bash", arguments).await.contains("job 1"));
        space.bash("touch go").await;
        job_output_until(&space, "ready\n[Job 1: Running]").await;
        let again = space.ok("job", json!({"action": "output", "id": "1"})).await;
        assert_eq!(again, "[Job 1: Running. No new output]");
        assert!(lifeline.is_held() && space.executor.has_jobs());

        assert!(space.ok("job", json!({"action": "stop", "id": 1})).await.contains("Stopped"));
        assert!(!lifeline.is_held() && !space.executor.has_jobs());
        space.refused("job", json!({"action": "stop", "id": 2}), "no job 2").await;
    }
}

#[tokio::test]
async fn a_job_that_ends_by_itself_keeps_its_exit_code() {
    let space = Space::new();
    let command = "until [ -e go ]; do sleep 0.05; done; printf last; exit 5";
    space.ok("bash", json!({"command": command, "background": true})).await;
    space.put("go", "");
    assert!(job_output_until(&space, "Exit code 5").await.contains("last"));
}

#[tokio::test]
async fn a_job_that_floods_does_not_hold_the_call() {
    let space = Space::new();
    let command = call("bash", json!({"command": "while :; do echo more; done &"}));
    assert!(space.stream(&command, |_| {}).await.text.contains("job 1"));
    assert!(space.executor.has_jobs());
    space.executor.stop_all().await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn killing_the_spare_supervisor_does_not_cost_the_next_command() {
    let space = Space::new();
    if crate::machine::sandbox().is_none() {
        return;
    }
    // The spare is the other child of this space's keeper.
    let command = r#"
        until [ -e go ]; do sleep 0.02; done
        keeper=$(grep PPid /proc/$PPID/status | cut -f2)
        until [ -n "$spare" ]; do
            sleep 0.02
            spare=$(grep -ls "^PPid:.$keeper$" /proc/[0-9]*/status | cut -d/ -f3 | grep -vx $PPID)
        done
        kill -9 $spare; for it in $spare; do while [ -e /proc/$it ]; do sleep 0.02; done; done"#;
    space.bash("true").await;
    let result = space.run("bash", json!({"command": command, "background": true})).await;
    assert_eq!(result.status, ToolStatus::Ok, "{}", result.text);
    space.bash("true").await;
    space.put("go", "");
    until(|| !space.executor.has_jobs()).await;
    assert_eq!(space.bash("echo again").await, "again\n");
}
