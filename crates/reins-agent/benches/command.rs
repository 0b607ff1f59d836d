//! What the sandbox adds to a command: a whole `Executor::run` of `true`, against `bash -c true`.
//!
//! The two are timed in turns, so that load on the machine weighs on both alike.

#[path = "../tests/it/warden.rs"]
#[expect(dead_code, reason = "nothing is asked of the warden here")]
mod warden;

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use reins_policy::{Permit, Terms};
use reins_protocol::Operation;
use reins_sandbox::{
    Confinement, Ending, Executor, ExecutorConfig, Launcher, Sandbox, Wait, detect,
};

const ROUNDS: usize = 1000;
/// Keeps what follows one command out of the time of the next.
const PAUSE: Duration = Duration::from_millis(3);

#[tokio::main]
async fn main() {
    let launcher = Launcher { program: env!("CARGO_BIN_EXE_test-supervisor").into(), args: vec![] };
    let mut measured = Vec::new();
    // With no PATH, bubblewrap is not found and the fallback is measured.
    for env in [std::env::vars().collect(), BTreeMap::new()] {
        let started = Instant::now();
        match detect(&launcher, &env, &std::env::temp_dir()) {
            Ok(sandbox) if measured.contains(&sandbox.backend) => {}
            Ok(sandbox) => {
                println!("{:?}\n  self-test      {:>8.2?}", sandbox.backend, started.elapsed());
                measured.push(sandbox.backend);
                measure(sandbox, launcher.clone()).await;
            }
            Err(problem) => println!("{problem}"),
        }
    }
}

async fn measure(sandbox: Sandbox, launcher: Launcher) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let base = folder.path().canonicalize().expect("its real path");
    let worktree = base.join("worktree");
    std::fs::create_dir(&worktree).expect("a worktree");
    let executor = Executor::new(ExecutorConfig {
        launcher,
        env: std::env::vars().collect(),
        secrets: vec![],
        outputs: base.join("outputs"),
        blobs: base.join("blobs"),
        warden: Arc::new(warden::ListWarden::default()),
    });
    let confinement = Confinement {
        sandbox,
        worktrees: vec![worktree.clone()],
        temp: base.join("temp"),
        caches: base.join("caches"),
        binds: vec![],
        hidden: vec![base],
        checkouts: vec![],
        inside_env: vec![],
        outside_env: vec![],
    };
    let operation = Operation::Shell { command: "true".into(), cwd: worktree, unsandboxed: false };
    let permit = Permit::unjudged(operation, Terms::default());

    let (mut bare, mut confined) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        std::thread::sleep(PAUSE);
        let started = Instant::now();
        let output = Command::new("bash").args(["-c", "true"]).output().expect("bash");
        bare.push(started.elapsed());

        std::thread::sleep(PAUSE);
        let started = Instant::now();
        executor.confine(Some(confinement.clone()));
        let outcome = executor.run(&permit, Wait::AtMost(Duration::from_secs(60)), drop).await;
        confined.push(started.elapsed());
        assert!(output.status.success());
        assert_eq!(outcome.expect("a command").ending, Some(Ending::Exited(0)));
    }
    println!("  first command  {:>8.2?}", confined[0]);
    let [bare, confined] = [bare, confined].map(|mut times| {
        times.sort();
        times[ROUNDS / 2]
    });
    println!("  bare           {bare:>8.2?}\n  sandboxed      {confined:>8.2?}");
    println!("  added          {:>8.2?} (medians of {ROUNDS})", confined.saturating_sub(bare));
}
