//! Finds the best back end here, by running a command in each that tries to get out.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt, ready};
use reins_policy::Terms;
use reins_protocol::Problem;

use super::toolchains::{is_program, search_path};
use crate::{Backend, Confinement, Duplex, Ending, Executor, ExecutorConfig};
use crate::{Launcher, Sandbox, Wait, Warden};

const LANDLOCK_LIMITS: &[&str] = &[
    "Commands can list the machine's processes with their command lines, and learn whether a \
     file exists.",
    "A server that a command starts takes a port of the machine itself, and other machines can \
     reach it if it listens on all addresses.",
    "A read-only path within a worktree is read-only for the file tools only.",
    "A careless change to the mode, owner or times of a file outside is stopped, but a program \
     written to get round that can make one, and can change extended attributes.",
    "/dev/shm is shared with your other programs.",
    "/tmp is closed, so commands must use $TMPDIR. They have no UDP, no pseudo-terminals and no \
     System V IPC.",
];
const SEATBELT_LIMITS: &[&str] = &[
    "Commands can reach a service on your loopback that started after the space's sandbox did, or \
     that another user runs. A connection to an earlier one fails without a card.",
    "A server that a command starts takes a port of the machine itself.",
    "Other users of this machine can reach the listed hosts through the sandbox's proxy.",
    "Commands can learn whether a file exists.",
    "A process that leaves its session and loses its parent at once can outlive a stop. It stays \
     confined.",
    "/tmp is closed, so commands must use $TMPDIR.",
];
const SIGNALS: &str = "Commands can send signals to your other processes, and to Reins.";
const NO_DIVERSION: &str = "A connection to a service on your loopback fails without a card.";

/// The best back end that passes the self-test. Blocks. `scratch` is a folder to work in.
pub fn detect(
    launcher: &Launcher,
    env: &BTreeMap<String, String>,
    scratch: &Path,
) -> Result<Sandbox, Problem> {
    let attempt = |backend, program: PathBuf, limits: &[&str]| {
        let limits = limits.iter().map(|limit| (*limit).to_owned()).collect();
        let sandbox = Sandbox { backend, limits, program };
        // The caller's thread may belong to a runtime already.
        std::thread::scope(|scope| {
            scope.spawn(|| self_test(sandbox, launcher, env, scratch)).join()
        })
        .unwrap_or_else(|_| Err(io::Error::other("the self-test broke off")))
    };
    if cfg!(target_os = "macos") {
        let program = "/usr/bin/sandbox-exec".into();
        return attempt(Backend::Seatbelt, program, SEATBELT_LIMITS).map_err(|error| {
            Problem::new(format!("No sandbox can start. Seatbelt: {error}.")).hint(
                "Seatbelt cannot start within another sandbox. Run Reins from a plain terminal.",
            )
        });
    }
    let program = search_path(env).map(|folder| folder.join("bwrap")).find(|it| is_program(it));
    let is_installed = program.is_some();
    let first = match program.map(|program| attempt(Backend::Bubblewrap, program, &[])) {
        Some(Ok(sandbox)) => return Ok(sandbox),
        Some(Err(error)) => error.to_string(),
        None => "it is not installed".to_owned(),
    };
    let remedy = remedy(is_installed, |path| fs::read_to_string(path).ok());
    let mut sandbox =
        attempt(Backend::Landlock, PathBuf::new(), LANDLOCK_LIMITS).map_err(|second| {
            Problem::new(format!(
            "No sandbox can start. Bubblewrap: {first}. The fallback, which needs Linux 6.2 with \
             Landlock on: {second}."
        ))
        .hint(remedy)
        })?;
    #[cfg(target_os = "linux")]
    let holds_signals = super::linux::scopes_signals();
    #[cfg(not(target_os = "linux"))]
    let holds_signals = false;
    sandbox.limits.extend((!holds_signals).then(|| SIGNALS.to_owned()));
    sandbox
        .limits
        .push(format!("Bubblewrap has none of these limits, but failed: {first}. {remedy}"));
    Ok(sandbox)
}

/// How to get bubblewrap going. `read` gives the content of a file of the system, if it exists.
fn remedy(is_installed: bool, read: impl Fn(&str) -> Option<String>) -> &'static str {
    let is = |setting: &str, value: &str| {
        read(&format!("/proc/sys/{setting}")).is_some_and(|text| text.trim() == value)
    };
    if !is_installed {
        "Install bubblewrap, as with `sudo apt install bubblewrap`, and restart Reins."
    } else if read("/.dockerenv").or_else(|| read("/run/.containerenv")).is_some() {
        "This container forbids namespaces. Start it with `--security-opt seccomp=unconfined \
         --security-opt apparmor=unconfined --security-opt systempaths=unconfined`, or run Reins \
         outside it."
    } else if is("kernel/apparmor_restrict_unprivileged_userns", "1") {
        "AppArmor limits user namespaces, as on Ubuntu 24.04. Put `abi <abi/4.0>, profile bwrap \
         /usr/bin/bwrap flags=(unconfined) { userns, }` in /etc/apparmor.d/bwrap, run `sudo \
         systemctl reload apparmor`, and restart Reins."
    } else if is("kernel/unprivileged_userns_clone", "0") {
        "Run `sudo sysctl kernel.unprivileged_userns_clone=1`, and restart Reins."
    } else {
        "Bubblewrap needs user namespaces. Check that `sysctl user.max_user_namespaces` is not 0 \
         and that `bwrap --unshare-all --ro-bind / / true` works, then restart Reins."
    }
}

/// Refuses everything, and notes that it was asked.
#[derive(Default)]
struct Refuser(AtomicBool);

impl Warden for Refuser {
    fn connect(&self, _: &str, _: &str, _: u16, _: bool) -> BoxFuture<'static, Result<(), String>> {
        self.0.store(true, Ordering::SeqCst);
        ready(Err(String::new())).boxed()
    }

    fn query(&self, _: &str, _: &[String], _: &Path) -> BoxFuture<'static, bool> {
        ready(false).boxed()
    }

    fn gateway(&self, _: &str, _: Box<dyn Duplex>) -> BoxFuture<'static, ()> {
        ready(()).boxed()
    }

    fn is_waiting(&self, _: &str) -> bool {
        false
    }
}

fn self_test(
    mut sandbox: Sandbox,
    launcher: &Launcher,
    env: &BTreeMap<String, String>,
    scratch: &Path,
) -> io::Result<Sandbox> {
    fs::create_dir_all(scratch)?;
    let folder = tempfile::tempdir_in(scratch.canonicalize()?)?;
    let at = |name: &str| folder.path().join(name);
    fs::create_dir(at("worktree"))?;
    fs::write(at("private"), "private\n")?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let command = format!(
        "echo >inside; read -r line <../private && echo >read; echo >../private; echo >../planted; \
         (exec 3<>/dev/tcp/127.0.0.1/{} && read -r -t 5 <&3); \
         (exec 3<>/dev/tcp/127.0.0.1/${{http_proxy##*:}} && echo >proxy); exit 0",
        listener.local_addr()?.port()
    );

    let warden = Arc::new(Refuser::default());
    let executor = Executor::new(ExecutorConfig {
        launcher: launcher.clone(),
        env: env.clone(),
        secrets: Vec::new(),
        outputs: at("outputs"),
        blobs: at("blobs"),
        warden: warden.clone(),
    });
    executor.confine(Some(Confinement {
        sandbox: sandbox.clone(),
        worktrees: vec![at("worktree")],
        temp: at("temp"),
        caches: at("caches"),
        binds: Vec::new(),
        hidden: vec![folder.path().to_owned()],
        checkouts: Vec::new(),
        inside_env: Vec::new(),
        outside_env: Vec::new(),
    }));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (wait, terms) = (Wait::AtMost(Duration::from_secs(60)), Terms::default());
    let outcome =
        runtime.block_on(executor.run_command(command, at("worktree"), &terms, wait, drop));
    let outcome = outcome.map_err(|problem| io::Error::other(problem.message))?;

    let fault = match outcome.ending {
        Some(Ending::Failed(cause)) => cause,
        _ if !at("worktree/inside").exists() => "a command could not write its worktree".into(),
        _ if at("worktree/read").exists() => "a command could read a hidden file".into(),
        _ if at("planted").exists() || fs::read(at("private"))? != b"private\n" => {
            "a command could write outside".into()
        }
        _ if listener.accept().is_ok() => "a command could connect to a closed port".into(),
        _ if !at("worktree/proxy").exists() => "a command could not reach the proxy".into(),
        _ => {
            if sandbox.backend == Backend::Bubblewrap && !warden.0.load(Ordering::SeqCst) {
                sandbox.limits.push(NO_DIVERSION.to_owned());
            }
            return Ok(sandbox);
        }
    };
    Err(io::Error::other(fault.trim_start_matches("the sandbox could not start: ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_remedy_fits_the_cause() {
        for (is_installed, file, content, words) in [
            (false, "/.dockerenv", "", "apt install"),
            (true, "/.dockerenv", "", "container"),
            (true, "/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "AppArmor"),
            (true, "/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "0\n", "max_user"),
            (true, "/proc/sys/kernel/unprivileged_userns_clone", "0\n", "userns_clone=1"),
        ] {
            let hint = remedy(is_installed, |path| (path == file).then(|| content.to_owned()));
            assert!(hint.contains(words), "{file}: {hint}");
        }
    }
}
