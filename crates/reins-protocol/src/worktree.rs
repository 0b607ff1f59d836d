//! A space's copies of its repos.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::RepoId;

/// One repo of a space.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Worktree {
    pub repo: RepoId,
    /// The worktree's folder name, unique in its space.
    pub name: String,
    /// The user's own checkout.
    #[schema(value_type = String)]
    pub checkout: PathBuf,
    /// The ref that it starts from; absent for the checkout as it stands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CopyMethod {
    CopyOnWrite,
    Plain,
}

/// How a worktree differs from its start, and what became of its branch in the user's repo.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Changes {
    /// The first 200 files.
    pub files: Vec<FileChange>,
    pub file_count: u64,
    pub added: u64,
    pub removed: u64,
    /// A git revision in the user's repo: `git diff <base> <branch>` shows just these changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// Why the branch was left as it was, if it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_updated: Option<crate::Problem>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FileChange {
    pub path: String,
    pub kind: ChangeKind,
    /// Lines; 0 for a binary file.
    pub added: u64,
    pub removed: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
}
