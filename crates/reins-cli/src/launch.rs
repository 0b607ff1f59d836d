//! Starts a server in the background when a command finds none.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use reins_hub::Home;
use reins_protocol::Problem;
use reins_server::Address;

use crate::machine;

pub fn find_or_start(home: &Home) -> Result<Address, Problem> {
    if let Some(address) = Address::find(home)? {
        return Ok(address);
    }
    let started = start(home);
    // Another command may have started one first, which serves as well.
    Address::find(home)?.ok_or_else(|| started.err().unwrap_or_else(|| died(home)))
}

/// The server's first line says that it is ready, or why it is not.
fn start(home: &Home) -> Result<(), Problem> {
    let failed = |error| Problem::new(format!("The server could not be started: {error}."));
    let log = File::options().create(true).append(true).open(home.root().join("server.log"));
    // A pipe or lock of the caller's would otherwise stay open for as long as the server runs.
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    let mut server = Command::new(machine::program()?)
        .args(["serve", "--detached"])
        .env("REINS_HOME", home.root())
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(log.map_err(failed)?)
        .spawn()
        .map_err(failed)?;
    let mut line = String::new();
    if let Some(output) = server.stdout.take() {
        BufReader::new(output).read_line(&mut line).map_err(failed)?;
    }
    serde_json::from_str(&line).map_err(|_| died(home))?
}

fn died(home: &Home) -> Problem {
    Problem::new("The server ended as it started.")
        .hint(format!("See {}.", home.root().join("server.log").display()))
}
