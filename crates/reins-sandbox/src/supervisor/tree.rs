//! Finds and ends all the processes that one command led to.
//!
//! A process belongs to the command if its parent does, or if it is in a session that one of the
//! command's processes opened. On Linux the supervisor adopts every orphan, so none is missed. On
//! macOS one is missed if it both leaves its session and loses its parent between two walks.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal};

use super::table::{Process, processes};

pub(super) const ADOPTS_ORPHANS: bool = cfg!(target_os = "linux");

/// A process that is stuck in the kernel cannot be waited for without end.
const PATIENCE: Duration = Duration::from_secs(20);

pub(crate) struct Tree {
    leader: Pid,
    sessions: HashSet<Pid>,
}

/// What one walk met.
#[derive(Default)]
pub(crate) struct Census {
    pub alive: usize,
    /// Of those, the ones that run as another user, as under `sudo`.
    pub out_of_reach: usize,
}

impl Tree {
    pub(crate) fn of_session(leader: Pid) -> Self {
        Self { leader, sessions: HashSet::from([leader]) }
    }

    /// Kills until nothing is left. `reap` collects the caller's children and says if any remain.
    pub(crate) fn kill(&mut self, mut reap: impl FnMut() -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            if ADOPTS_ORPHANS && process::getpid() == self.leader && !reap() {
                return;
            }
            let Census { alive, out_of_reach } = self.signal(&[Signal::KILL]);
            let has_children = reap();
            if alive == out_of_reach && (alive > 0 || !has_children) {
                return;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Walks the tree, sending each process but the caller `signals` as soon as it is found.
    pub(crate) fn signal(&mut self, signals: &[Signal]) -> Census {
        let me = process::getpid();
        let mut census = Census::default();
        let mut members = HashSet::from([self.leader]);
        let mut inhabited = HashSet::from([self.leader]);
        let mut claim = |found: &Process| {
            if !self.sessions.contains(&found.session) && !members.contains(&found.parent) {
                return false;
            }
            members.insert(found.pid);
            // On macOS a debugger becomes the parent of a stranger, whose session is not ours.
            if ADOPTS_ORPHANS || found.session == found.pid {
                self.sessions.insert(found.session);
            }
            inhabited.insert(found.session);
            if found.pid == me {
                return true;
            }
            // Killing a group also catches a child that is being forked at this moment.
            let own_group = self.sessions.contains(&found.session) && found.group != self.leader;
            if signals == [Signal::KILL] && own_group && !found.group.is_init() {
                let _ = process::kill_process_group(found.group, Signal::KILL);
            }
            if !found.is_zombie {
                let refused = |signal| process::kill_process(found.pid, signal) == Err(Errno::PERM);
                census.alive += 1;
                census.out_of_reach += usize::from(signals.iter().copied().any(refused));
            }
            true
        };
        let mut others: Vec<Process> = processes().filter(|found| !claim(found)).collect();
        // Ids wrap around, so a child can be listed before its parent.
        loop {
            let before = others.len();
            others.retain(|found| !claim(found));
            if others.len() == before {
                break;
            }
        }
        // The id of an empty session can be given to a stranger.
        self.sessions.retain(|session| inhabited.contains(session));
        census
    }
}
