//! A supervisor for the tests, which cannot depend on the `reins` binary above them.

fn main() -> std::process::ExitCode {
    reins_sandbox::supervise()
}
