//! Copy-on-write git worktrees for spaces.
