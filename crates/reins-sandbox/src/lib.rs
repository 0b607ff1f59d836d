//! The executor: processes and files.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

pub fn supervise() -> std::process::ExitCode {
    std::process::ExitCode::FAILURE
}

#[derive(Debug, Clone)]
pub struct Launcher {
    pub program: PathBuf,
    pub args: Vec<OsString>,
}

#[derive(Clone)]
pub struct ExecutorConfig {
    pub launcher: Launcher,
    pub env: BTreeMap<String, String>,
    pub secrets: Vec<String>,
    pub outputs: PathBuf,
    pub blobs: PathBuf,
}

pub struct Executor;

impl Executor {
    pub fn new(_config: ExecutorConfig) -> Self {
        Self
    }
    pub fn set_secrets(&self, _secrets: Vec<String>) {}
    pub fn has_jobs(&self) -> bool {
        false
    }
    pub async fn stop_all(&self) {}
}
