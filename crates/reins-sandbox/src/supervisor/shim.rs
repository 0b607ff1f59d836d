//! Stands in, inside the sandbox, for a program whose call may be a plain read-only query.
//!
//! It puts its arguments to the server through the proxy's port. The server either runs the user's
//! own program outside and relays what it prints, or declines, and then the program runs inside.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

/// Holds `TICKET@PORT`: which command a process belongs to, and where the proxy is.
pub(crate) const TICKET_VARIABLE: &str = "REINS_SANDBOX";
/// Opens a shim's connection, as no HTTP or SOCKS client would. A line of JSON follows.
pub(crate) const GREETING: u8 = 0;

/// The replies are frames: one of these, a length of four bytes, and that many bytes.
pub(crate) const STDOUT: u8 = 1;
pub(crate) const STDERR: u8 = 2;
pub(crate) const STATUS: u8 = 3;
pub(crate) const DECLINED: u8 = 4;

#[derive(Serialize, Deserialize)]
pub(crate) struct Query {
    pub ticket: String,
    pub arguments: Vec<String>,
    pub cwd: PathBuf,
}

/// `arguments` are the folder of all shims, the program's name, and the program's arguments.
pub(super) fn stand_in(arguments: &[OsString]) -> u8 {
    let [shims, name, rest @ ..] = arguments else { return 2 };
    let relayed = ask(&arguments[1..]).map(relay).transpose();
    let (status, error) = match relayed.map(Option::flatten) {
        Ok(Some(status)) => return status,
        // The reader has had enough, as `head` does. A program would die of the signal, silently.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return 141,
        Err(error) => (1, error.to_string()),
        Ok(None) => match run_inside(Path::new(shims), name, rest) {
            error if error.kind() == io::ErrorKind::NotFound => (127, "command not found".into()),
            error => (126, error.to_string()),
        },
    };
    let _ = writeln!(io::stderr(), "{}: {error}", name.display());
    status
}

fn ask(arguments: &[OsString]) -> Option<TcpStream> {
    let variable = std::env::var(TICKET_VARIABLE).ok()?;
    let (ticket, port) = variable.split_once('@')?;
    let arguments = arguments.iter().map(|argument| argument.to_str().map(str::to_owned));
    let query = Query {
        ticket: ticket.to_owned(),
        arguments: arguments.collect::<Option<_>>()?,
        cwd: std::env::current_dir().ok()?,
    };
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port.parse().ok()?)).ok()?;
    server.write_all(&[&[GREETING], &*serde_json::to_vec(&query).ok()?, b"\n"].concat()).ok()?;
    Some(server)
}

/// The query's exit status, or `None` if the server declined.
fn relay(mut server: TcpStream) -> io::Result<Option<u8>> {
    loop {
        let mut header = [0; 5];
        server.read_exact(&mut header)?;
        let [kind, length @ ..] = header;
        let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
        server.read_exact(&mut bytes)?;
        match kind {
            STDOUT => io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush())?,
            STDERR => io::stderr().write_all(&bytes)?,
            STATUS => return Ok(bytes.first().copied()),
            _ => return Ok(None),
        }
    }
}

fn run_inside(shims: &Path, name: &OsString, arguments: &[OsString]) -> io::Error {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).filter(|folder| !folder.starts_with(shims));
    match std::env::join_paths(folders) {
        Ok(path) => Command::new(name).args(arguments).env("PATH", path).exec(),
        Err(error) => io::Error::other(error),
    }
}
