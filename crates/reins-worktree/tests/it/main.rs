//! Worktrees of real repos, made by the real git in temp folders.

mod branch;
mod checkout;
mod copy_on_write;
mod ignored;
mod isolation;
mod nested;
mod provision;
mod publish;
mod shapes;
mod slug;
mod world;
