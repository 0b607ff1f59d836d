//! The guard, through its public API.

mod examples;
mod support;
