//! The sandbox that the tests run in, and the further rounds in which they run again: with no
//! sandbox, on the fallback, as an ordinary user, and under the limits of a container.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use reins_protocol::Problem;
use reins_sandbox::{Launcher, Sandbox, detect};

/// The tests' programs come from the system, whatever the developer has in their home folder.
pub const PATH: &str = "/usr/bin:/bin:/usr/local/bin:/opt/homebrew/bin";
/// `none`, `fallback` to do without bubblewrap, or `denied` to expect that it cannot start.
const ROUND: &str = "TEST_ROUND";
const SUPERVISOR: &str = "TEST_SUPERVISOR";

pub fn launcher() -> Launcher {
    let built = env!("CARGO_BIN_EXE_test-supervisor");
    Launcher {
        program: std::env::var_os(SUPERVISOR).map_or(built.into(), PathBuf::from),
        args: vec![],
    }
}

fn detect_with(launcher: &Launcher, has_bubblewrap: bool) -> Result<Sandbox, Problem> {
    let env: BTreeMap<_, _> =
        has_bubblewrap.then(|| ("PATH".into(), PATH.into())).into_iter().collect();
    detect(launcher, &env, &std::env::temp_dir())
}

pub fn sandbox() -> Option<Sandbox> {
    static FOUND: OnceLock<Option<Sandbox>> = OnceLock::new();
    let find = || {
        let round = std::env::var(ROUND).unwrap_or_default();
        (round != "none").then(|| detect_with(&launcher(), round != "fallback").expect("a sandbox"))
    };
    FOUND.get_or_init(find).clone()
}

/// Runs the tests of `modules` again. `command` ends in the test program.
fn again(mut command: Command, round: &str, modules: &[&str]) {
    let output = command.env(ROUND, round).args(modules).output().expect("the tests to start");
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && !text.contains(" 0 passed"), "{text}");
}

fn this_program() -> PathBuf {
    std::env::current_exe().expect("the test program")
}

#[test]
fn commands_behave_alike_with_no_sandbox() {
    again(Command::new(this_program()), "none", &["processes::", "shell::"]);
}

#[test]
fn where_no_sandbox_starts_the_cause_and_the_cure_are_given() {
    let broken = Launcher { program: Path::new("/nowhere/reins").into(), args: vec![] };
    let Problem { message, hint } = detect_with(&broken, false).unwrap_err();
    assert!(message.starts_with("No sandbox can start") && message.contains("/nowhere/reins"));
    assert!(hint.unwrap().contains(if cfg!(target_os = "linux") { "Install" } else { "Seatbelt" }));
}

#[cfg(target_os = "linux")]
mod linux {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    use reins_sandbox::Backend;

    use super::*;

    const CONFINED: &[&str] = &["processes::", "sandbox::", "secrets::"];

    fn works(arguments: &str) -> bool {
        let tried = Command::new("bwrap").args(arguments.split(' ')).env("PATH", PATH).output();
        tried.is_ok_and(|output| output.status.success())
    }

    /// An older kernel has no fallback to test. Any other failure of it is a fault.
    fn has_fallback() -> bool {
        let failure = detect_with(&launcher(), false).err();
        let is_old = failure.is_some_and(|problem| problem.message.contains("does not offer it"));
        if is_old {
            eprintln!("skipped: this kernel has no Landlock, or too old a one");
        }
        !is_old
    }

    #[test]
    fn the_best_back_end_is_chosen_and_a_lesser_one_says_why() {
        let Sandbox { backend, limits, .. } = sandbox().unwrap();
        let round = std::env::var(ROUND).unwrap_or_default();
        if round.is_empty() && works("--unshare-all --ro-bind / / --proc /proc true") {
            assert_eq!((backend, limits), (Backend::Bubblewrap, vec![]));
        } else {
            assert_eq!(backend, Backend::Landlock);
            let cause = if round == "denied" { "namespace" } else { "ubblewrap" };
            assert!(limits.last().unwrap().contains(cause), "{limits:?}");
        }
    }

    #[test]
    fn the_fallback_confines_too() {
        if has_fallback() {
            again(Command::new(this_program()), "fallback", CONFINED);
        }
    }

    #[test]
    fn an_ordinary_user_is_confined_too() {
        let folder = tempfile::tempdir().unwrap();
        if folder.path().metadata().unwrap().uid() != 0 {
            return eprintln!("skipped: the other tests ran as an ordinary user already");
        }
        std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o755)).unwrap();
        let (tests, supervisor) = (folder.path().join("tests"), folder.path().join("supervisor"));
        for (from, to) in [(this_program(), &tests), (launcher().program, &supervisor)] {
            assert!(Command::new("install").arg(from).arg(to).status().unwrap().success());
        }
        for round in ["", "fallback"].into_iter().filter(|it| it.is_empty() || has_fallback()) {
            let mut command = Command::new(&tests);
            command.uid(65534).gid(65534).current_dir(&folder).env(SUPERVISOR, &supervisor);
            again(command, round, &["sandbox::", "the_best_back_end"]);
        }
    }

    /// Docker's defaults forbid both user namespaces and `pidfd_getfd`.
    #[test]
    fn a_container_with_no_user_namespaces_is_confined_too() {
        let container = "--unshare-user --disable-userns --cap-drop ALL --dev-bind / /";
        if !works(&format!("{container} true")) || !has_fallback() {
            return eprintln!("skipped: there is no way to make such a container here");
        }
        let step = |code: u32, skipped: u8, value: u32| {
            [&(code as u16).to_ne_bytes()[..], &[0, skipped], &value.to_ne_bytes()].concat()
        };
        let filter = [
            step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
            step(libc::BPF_JMP | libc::BPF_JEQ, 1, libc::SYS_pidfd_getfd as u32),
            step(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32),
            step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, filter.concat()).unwrap();
        let mut command = Command::new("bwrap");
        command.args(container.split(' ')).args(["--seccomp", "0"]).arg(this_program());
        command.stdin(file.reopen().unwrap());
        again(command, "denied", &["sandbox::", "the_best_back_end"]);
    }
}
