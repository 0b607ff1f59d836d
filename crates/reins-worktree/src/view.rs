//! What a sandbox needs so that git works inside it.

use std::path::PathBuf;

use reins_protocol::Problem;

use crate::{Git, Site};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bind {
    pub source: PathBuf,
    pub target: PathBuf,
    pub writable: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct View {
    /// To apply in order, after the worktrees are made writable.
    pub binds: Vec<Bind>,
    pub inside_env: Vec<(String, String)>,
    pub outside_env: Vec<(String, String)>,
}

pub fn view(
    _git: &Git,
    sites: &[Site],
    _gateway: &str,
    _has_mounts: bool,
) -> Result<View, Problem> {
    let mirror = |site: &Site| Bind {
        source: site.mirror.clone(),
        target: site.mirror.clone(),
        writable: false,
    };
    Ok(View { binds: sites.iter().map(mirror).collect(), ..View::default() })
}
