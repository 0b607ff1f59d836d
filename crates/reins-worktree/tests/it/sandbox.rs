//! A space as the hub sets it up: a view, a proxy that leads to the gateway, and a judge.

use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};

use futures_util::FutureExt;
use reins_protocol::PushedRef;
use reins_worktree::{Judge, Site, View, serve_gateway, sweep, view};
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

use crate::world::World;

pub const GATEWAY: &str = "http://git.reins.invalid";

/// Gives the checkout an `origin` at `~/remote.git` that has `main`.
pub const ORIGIN: &str = "git init -q --bare -b main ~/remote.git
    git remote add origin ~/remote.git; git push -qu origin main";

pub type Judged = Vec<(String, Vec<PushedRef>)>;

pub fn runtime() -> &'static Runtime {
    static RUNTIME: OnceLock<Runtime> = OnceLock::new();
    let build = || Builder::new_multi_thread().worker_threads(2).enable_all().build();
    RUNTIME.get_or_init(|| build().expect("a runtime"))
}

/// False on macOS, and where user namespaces are denied.
pub fn mounts_work() -> bool {
    static WORK: OnceLock<bool> = OnceLock::new();
    *WORK.get_or_init(|| {
        let probe = Command::new("bwrap").args(["--ro-bind", "/", "/", "true"]).output();
        let works = probe.is_ok_and(|output| output.status.success());
        if !works {
            eprintln!("bubblewrap does not start here, so nothing is tested with mounts");
        }
        works
    })
}

pub struct Sandbox {
    pub world: World,
    pub site: Site,
    pub view: View,
    pub has_mounts: bool,
    pub port: u16,
    judged: Arc<Mutex<Judged>>,
    judge: Arc<Mutex<Judge>>,
}

impl Sandbox {
    pub fn new(world: World) -> Self {
        Self::with(world, mounts_work())
    }

    /// Its judge refuses `main`, and nothing else.
    pub fn with(world: World, has_mounts: bool) -> Self {
        let site = world.provision(world.site("x"), None, true);
        let sites = vec![site.clone()];
        let view = view(&world.git(), &sites, GATEWAY, has_mounts).expect("a view");
        let usual: Judge = Arc::new(|_, refs| {
            let moves_main = refs.iter().any(|it| it.name == "refs/heads/main");
            async move { if moves_main { Err("The user\nsaid no.".into()) } else { Ok(()) } }
                .boxed()
        });
        let (judged, judge) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(usual)));
        let recording: Judge = Arc::new({
            let (judged, judge) = (judged.clone(), judge.clone());
            move |remote, refs| {
                judged.lock().expect("the record").push((remote.clone(), refs.clone()));
                let judge = judge.lock().expect("the judge").clone();
                judge(remote, refs)
            }
        });
        let listener = runtime().block_on(TcpListener::bind("127.0.0.1:0")).expect("a port");
        let (port, git) = (listener.local_addr().expect("an address").port(), world.git());
        runtime().spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve_gateway(git.clone(), sites.clone(), stream, recording.clone()));
            }
        });
        Self { world, site, view, has_mounts, port, judged, judge }
    }

    pub fn set_judge(&self, judge: Judge) {
        *self.judge.lock().expect("the judge") = judge;
    }

    /// What the judge has been asked since the last call.
    pub fn judged(&self) -> Judged {
        std::mem::take(&mut self.judged.lock().expect("the record"))
    }

    pub fn judged_refs(&self) -> Vec<PushedRef> {
        self.judged().into_iter().flat_map(|(_, refs)| refs).collect()
    }

    /// With mounts, nothing of the test's folder is seen but the worktree and the binds.
    pub fn command(&self, script: &str) -> Command {
        let mut command = Command::new(if self.has_mounts { "bwrap" } else { "env" });
        if self.has_mounts {
            command.args(["--die-with-parent", "--cap-drop", "ALL", "--ro-bind", "/", "/"]);
            command.args(["--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs"]).arg(&self.world.root);
            command.arg("--bind").args([&self.site.worktree; 2]);
            for bind in &self.view.binds {
                let option = if bind.writable { "--bind-try" } else { "--ro-bind-try" };
                command.arg(option).args([&bind.source, &bind.target]);
            }
        }
        command.args(["sh", "-ec", &format!("exec 2>&1\n{script}")]).stdin(Stdio::null());
        command.current_dir(&self.site.worktree).env_clear().envs(&self.world.env);
        command.env_remove("GIT_SSH_COMMAND").env("GIT_TERMINAL_PROMPT", "0").env("INSIDE", "1");
        command.env("http_proxy", format!("http://127.0.0.1:{}", self.port));
        command.env("no_proxy", "127.0.0.1").envs(self.view.inside_env.iter().cloned());
        command
    }

    /// Runs it with no sweep after it.
    pub fn unswept(&self, script: &str) -> String {
        self.expect(true, script)
    }

    pub fn inside(&self, script: &str) -> String {
        let printed = self.expect(true, script);
        self.sweep();
        printed
    }

    /// Runs a script that must fail.
    pub fn refused(&self, script: &str) -> String {
        self.expect(false, script)
    }

    pub fn sweep(&self) -> String {
        let notes = sweep(&self.world.git(), &self.site).join("\n");
        assert!(!notes.contains("could not"), "{notes}");
        notes
    }

    /// As the user's editor would: in the worktree, with none of Reins's variables.
    pub fn outside(&self, script: &str) -> String {
        self.world.agent(&self.site, script)
    }

    /// Runs git in `~/remote.git`.
    pub fn remote(&self, arguments: &str) -> String {
        self.world.user(&format!("git --git-dir ~/remote.git {arguments}"))
    }

    pub fn remote_refs(&self) -> String {
        self.remote("for-each-ref --format='%(refname:short)'").replace('\n', " ")
    }

    /// Runs a script in a fresh clone of `~/remote.git`.
    pub fn colleague(&self, script: &str) -> String {
        self.world
            .user(&format!("cd; rm -rf other; git clone -q remote.git other; cd other\n{script}"))
    }

    fn expect(&self, success: bool, script: &str) -> String {
        let output = self.command(script).output().expect("a shell");
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.success(), success, "{script}\n{printed}");
        printed.trim_end().to_owned()
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
