//! The commands, events and API types of Reins.
//!
//! This crate has no logic. The OpenAPI document, and from it the web app's types, are generated
//! from it. [`Event`] and all that it holds are also the storage format: add variants and
//! defaulted fields freely, but change anything else only with a migration.

mod card;
mod command;
mod event;
mod id;
mod limits;
mod policy;
mod problem;
mod reply;
mod safety;
mod stream;
mod tool;
mod workspace;
mod worktree;

pub use card::*;
pub use command::*;
pub use event::*;
pub use id::*;
pub use limits::*;
pub use policy::*;
pub use problem::*;
pub use reply::*;
pub use safety::*;
pub use stream::*;
pub use tool::*;
pub use workspace::*;
pub use worktree::*;
