//! What a keeper does to itself on Linux, for good and for all its descendants.

mod filter;
pub(crate) mod intercept;
mod notice;

use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset,
    RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
};
use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};

use crate::supervisor::keeper::Grant;

/// Returns the descriptor on which the server hears of system calls. Under Landlock, which has
/// `grants`, nothing else holds the network, so it is an error to get none.
pub(crate) fn restrict_self(grants: Option<&[(PathBuf, Grant)]>) -> io::Result<Option<OwnedFd>> {
    // With this set, not even root gets a capability back by starting a program.
    set_no_new_privs(true)?;
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    // Commands run as the same user, and could otherwise take this process's descriptors.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let Some(grants) = grants else {
        filter::install(&filter::always())?;
        return Ok(filter::install_watched(&filter::watched(false)).ok());
    };
    landlock(grants).map_err(|error| match error {
        RulesetError::HandleAccesses(_) => io::Error::other("this kernel does not offer it"),
        error => io::Error::other(format!("Landlock: {error}")),
    })?;
    filter::install(&filter::always())?;
    filter::install(&filter::without_namespaces())?;
    let watched = filter::install_watched(&filter::watched(true));
    watched.map(Some).map_err(|error| io::Error::other(format!("seccomp notices: {error}")))
}

/// Version 3, of Linux 6.2, is the first that keeps a file from being truncated.
fn landlock(grants: &[(PathBuf, Grant)]) -> Result<(), RulesetError> {
    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V3))?
        .set_compatibility(CompatLevel::BestEffort)
        // No port is granted: the server makes each connection on the command's behalf.
        .handle_access(AccessNet::ConnectTcp)?
        .scope(Scope::from_all(ABI::V6))?
        .create()?;
    for (path, grant) in grants {
        let access = match grant {
            Grant::List => AccessFs::ReadDir.into(),
            Grant::Read => AccessFs::from_read(ABI::V3),
            Grant::Write => AccessFs::from_all(ABI::V3),
        };
        if let Ok(opened) = PathFd::new(path) {
            ruleset = ruleset.add_rule(PathBeneath::new(opened, access))?;
        }
    }
    ruleset.restrict_self().map(drop)
}

/// Whether Landlock can keep signals inside the sandbox, which it can from Linux 6.12.
pub(crate) fn scopes_signals() -> bool {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement).scope(Scope::Signal).is_ok()
}
