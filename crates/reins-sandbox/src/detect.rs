//! Finds the best back end that works here.

use std::collections::BTreeMap;
use std::path::Path;

use reins_protocol::Problem;

use crate::{Launcher, Sandbox};

pub fn detect(_: &Launcher, _: &BTreeMap<String, String>, _: &Path) -> Result<Sandbox, Problem> {
    Err(Problem::new("This build has no sandbox yet."))
}

pub fn default_hosts(_: &BTreeMap<String, String>) -> Vec<String> {
    Vec::new()
}
