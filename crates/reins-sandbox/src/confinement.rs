//! What the hub says about one space's sandbox.

use std::path::PathBuf;

/// The part of the system that holds commands in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Bubblewrap,
    Landlock,
    Seatbelt,
}

/// A back end that has passed the self-test on this machine. Only [`crate::detect`] makes one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sandbox {
    pub backend: Backend,
    /// What it cannot guarantee, as sentences for the user.
    pub limits: Vec<String>,
    /// The program that sets it up, where one does.
    pub(crate) program: PathBuf,
}

/// A file or folder that commands see besides the worktrees.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bind {
    pub source: PathBuf,
    /// Where it appears. A back end without mounts skips a bind whose target is not its source.
    pub target: PathBuf,
    pub writable: bool,
}

/// All paths are absolute, with their symlinks resolved. Not `Debug`, as it may hold secrets.
#[derive(Clone, PartialEq)]
pub struct Confinement {
    pub sandbox: Sandbox,
    pub worktrees: Vec<PathBuf>,
    /// The space's own temp folder. It is made when first needed.
    pub temp: PathBuf,
    /// Stands in for the user's package caches. It is made when first needed.
    pub caches: PathBuf,
    /// Applied in order, after the worktrees. One whose source does not exist is skipped.
    pub binds: Vec<Bind>,
    /// Folders of which commands see nothing but what the other fields name.
    pub hidden: Vec<PathBuf>,
    /// The user's own checkouts. They are hidden, and the secrets of their `.env` files masked.
    pub checkouts: Vec<PathBuf>,
    /// Set last, for commands inside.
    pub inside_env: Vec<(String, String)>,
    /// Set last, for commands and queries outside.
    pub outside_env: Vec<(String, String)>,
}
