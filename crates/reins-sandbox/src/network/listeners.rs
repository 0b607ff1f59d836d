//! Which TCP ports are listened on, and by whose processes. All of it blocks.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::process::{Command, Stdio};

use rustix::process::Pid;

use crate::supervisor::descendants;

/// The listeners of the server's own network. On macOS, only those of the user's processes.
pub(crate) fn all() -> Vec<SocketAddr> {
    let listeners = if cfg!(target_os = "linux") { from_proc("self") } else { from_lsof() };
    listeners.into_iter().map(|listener| listener.address).collect()
}

/// The listeners of the processes below `root`, less any port that a stranger listens on too.
pub(crate) fn below(root: Pid) -> Vec<SocketAddr> {
    let processes = descendants(root);
    let Some(first) = processes.first() else { return Vec::new() };
    let numbers = processes.iter().map(|process| process.as_raw_nonzero().get() as u64);
    let (listeners, owned): (_, HashSet<u64>) = match cfg!(target_os = "linux") {
        true => {
            (from_proc(&first.as_raw_nonzero().to_string()), numbers.flat_map(sockets).collect())
        }
        false => (from_lsof(), numbers.collect()),
    };
    let (own, others): (Vec<_>, Vec<_>) =
        listeners.into_iter().partition(|listener| owned.contains(&listener.owner));
    let is_shared = |own: &SocketAddr| others.iter().any(|it| it.address.port() == own.port());
    own.into_iter().map(|listener| listener.address).filter(|own| !is_shared(own)).collect()
}

#[derive(Debug, PartialEq)]
struct Listener {
    address: SocketAddr,
    /// The socket's inode on Linux, and the process's id on macOS.
    owner: u64,
}

fn sockets(process: u64) -> impl Iterator<Item = u64> {
    fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().filter_map(|entry| {
        let target = entry.ok()?.path().read_link().ok()?;
        target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()
    })
}

/// The kernel lists listeners first, so the connections after them are never read.
fn from_proc(process: &str) -> Vec<Listener> {
    let open = |table| File::open(format!("/proc/{process}/net/{table}")).ok();
    let tables = ["tcp", "tcp6"].into_iter().filter_map(open).map(BufReader::new);
    tables
        .flat_map(|table| table.lines().skip(1).map_while(|line| parse_row(&line.ok()?)))
        .collect()
}

fn parse_row(row: &str) -> Option<Listener> {
    let fields: Vec<&str> = row.split_whitespace().collect();
    let [_, local, _, "0A", _, _, _, _, _, inode, ..] = fields[..] else { return None };
    let (address, port) = local.split_once(':')?;
    // The address is printed as words of the machine's byte order.
    let word = |index: usize| u32::from_str_radix(address.get(8 * index..8 * index + 8)?, 16).ok();
    let bytes: Vec<u8> = (0..4).map_while(word).flat_map(u32::to_ne_bytes).collect();
    let address = match <[u8; 4]>::try_from(&*bytes) {
        Ok(bytes) => IpAddr::from(bytes),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?).to_canonical(),
    };
    let address = SocketAddr::new(address, u16::from_str_radix(port, 16).ok()?);
    Some(Listener { address, owner: inode.parse().ok()? })
}

fn from_lsof() -> Vec<Listener> {
    let arguments = ["-nP", "-iTCP", "-sTCP:LISTEN", "-Fpn"];
    let listed = Command::new("/usr/sbin/lsof").args(arguments).stdin(Stdio::null()).output();
    parse_lsof(&String::from_utf8_lossy(&listed.map(|output| output.stdout).unwrap_or_default()))
}

fn parse_lsof(text: &str) -> Vec<Listener> {
    let mut owner = 0;
    let parse = |line: &str| {
        owner = line.strip_prefix('p').and_then(|number| number.parse().ok()).unwrap_or(owner);
        let address = match line.strip_prefix("n*:") {
            Some(port) => (Ipv4Addr::UNSPECIFIED, port.parse().ok()?).into(),
            None => line.strip_prefix('n')?.parse().ok()?,
        };
        Some(Listener { address, owner })
    };
    text.lines().filter_map(parse).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_output_of_lsof_is_read() {
        let listed = parse_lsof("p71\nf7\nn[::1]:5432\nf8\nn127.0.0.1:5432\np902\nf23\nn*:3000\n");
        let expected = [("[::1]:5432", 71), ("127.0.0.1:5432", 71), ("0.0.0.0:3000", 902)];
        let listener =
            |(address, owner): (&str, u64)| Listener { address: address.parse().unwrap(), owner };
        assert_eq!(listed, expected.map(listener));
    }
}
