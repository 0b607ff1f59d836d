//! Runs git for as long as a client waits: with no time limit, and no longer.

use std::io;
use std::process::{Output, Stdio};

use reins_protocol::Problem;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use crate::git::Call;

/// Dropping it ends git, and the ssh or helper that git started.
pub(super) struct Process(pub Child);

impl Process {
    pub fn start(call: Call, stdin: Stdio, stdout: Stdio) -> Result<Self, Problem> {
        let mut command = Command::from(call.into_command());
        command.stdin(stdin).stdout(stdout).stderr(Stdio::piped()).process_group(0);
        command.spawn().map(Self).map_err(failed)
    }

    /// Gives it `input`, if it reads from a pipe, and waits for its end.
    pub async fn finish(mut self, input: &[u8]) -> Result<Output, Problem> {
        let stdin = self.0.stdin.take();
        let write = async move {
            if let Some(mut stdin) = stdin {
                // Git may stop reading early; its exit status then tells why.
                let _ = stdin.write_all(input).await;
            }
        };
        let (stdout, stderr) = (read_all(self.0.stdout.take()), read_all(self.0.stderr.take()));
        let ((), stdout, stderr) = tokio::join!(write, stdout, stderr);
        let status = self.0.wait().await.map_err(failed)?;
        Ok(Output { status, stdout: stdout.map_err(failed)?, stderr: stderr.map_err(failed)? })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It has an id only until it is waited for. This signal lets git remove its lock files.
        if let Some(group) = self.0.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process_group(group, Signal::TERM);
        }
    }
}

pub(super) async fn output(call: Call, input: impl AsRef<[u8]>) -> Result<Output, Problem> {
    Process::start(call, Stdio::piped(), Stdio::piped())?.finish(input.as_ref()).await
}

/// What a command that sees no credentials printed, or a problem that quotes it.
pub(super) async fn run(call: Call, input: impl AsRef<[u8]>) -> Result<Vec<u8>, Problem> {
    checked(output(call, input).await?)
}

pub(super) async fn text(call: Call, input: impl AsRef<[u8]>) -> Result<String, Problem> {
    Ok(String::from_utf8_lossy(&run(call, input).await?).into_owned())
}

pub(super) fn checked(output: Output) -> Result<Vec<u8>, Problem> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(Problem::new(format!("Git failed in Reins's gateway: {}", said.trim())))
}

pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|error| Problem::new(format!("Reins's gateway failed: {error}.")))?
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}

fn failed(error: io::Error) -> Problem {
    Problem::new(format!("Could not run git: {error}."))
}
