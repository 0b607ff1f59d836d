//! The guard, through its public API.

mod decisions;
mod examples;
mod limits;
mod machine;
mod organisation;
mod properties;
mod queries;
mod support;
