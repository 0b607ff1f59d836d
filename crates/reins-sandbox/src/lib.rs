//! The executor: the only way from an agent's tools to processes, files and the network.
//!
//! Each method of [`Executor`] that acts for an agent demands a [`reins_policy::Permit`] and takes
//! its command, path or address from there. What goes in and out is plain data, so that the work
//! can be moved behind a boundary. This crate decides no policy.

mod blocking;
mod confinement;
mod detect;
mod environment;
mod executor;
mod fetch;
mod files;
mod mask;
mod shell;
mod supervisor;
mod warden;

pub use confinement::{Backend, Bind, Confinement, Sandbox};
pub use detect::{default_hosts, detect};
pub use executor::{Executor, ExecutorConfig, Launcher};
pub use fetch::{FETCH_LIMIT, Fetched};
pub use files::{
    Contents, Convention, FILE_LIMIT, Found, Line, Loaded, Match, Page, Search, Stored, Window,
};
pub use mask::MASK;
pub use shell::{Ending, JobSummary, Outcome, SHOWN_LIMIT, Wait};
pub use supervisor::supervise;
pub use warden::{Duplex, GATEWAY_HOST, Warden};
