//! The executor of one space: its settings, and what its calls share.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use reins_protocol::Problem;

use crate::environment;
use crate::mask::{CurrentMasker, Masker};
use crate::shell::Registry;

/// How to start a process that calls [`crate::supervise`]. It is spoken to through its three
/// standard streams alone, so a confining program can stand in front of it.
#[derive(Debug, Clone)]
pub struct Launcher {
    pub program: PathBuf,
    pub args: Vec<OsString>,
}

/// Not `Debug`, since it holds secrets.
#[derive(Clone)]
pub struct ExecutorConfig {
    pub launcher: Launcher,
    /// The user's environment. Commands get it less its secrets, whose values are masked.
    pub env: BTreeMap<String, String>,
    /// Further values to mask in all output.
    pub secrets: Vec<String>,
    /// The folder for the whole output of commands, one file each. It is made when first needed.
    pub outputs: PathBuf,
    /// The folder for images, which are named by hash. It is made when first needed.
    pub blobs: PathBuf,
    pub warden: Arc<dyn crate::Warden>,
}

/// Dropping it ends its processes, without waiting for them as [`Executor::stop_all`] does.
pub struct Executor {
    pub(crate) launcher: Launcher,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) outputs: PathBuf,
    pub(crate) blobs: PathBuf,
    pub(crate) masker: CurrentMasker,
    pub(crate) registry: Registry,
    /// Makes "check the version, then replace the file" one step among the space's agents.
    pub(crate) storing: Arc<Mutex<()>>,
}

impl Executor {
    pub fn new(config: ExecutorConfig) -> Self {
        let ExecutorConfig { launcher, env, secrets, outputs, blobs, .. } = config;
        let masker = CurrentMasker::new(masker_for(&env, secrets));
        let (registry, storing) = Default::default();
        Self { launcher, env, outputs, blobs, masker, registry, storing }
    }

    pub fn confine(&self, _: Option<crate::Confinement>) {}

    pub async fn ports(&self) -> Vec<u16> {
        Vec::new()
    }

    pub async fn expose(&self, port: u16) -> Result<u16, Problem> {
        Ok(port)
    }

    /// Replaces [`ExecutorConfig::secrets`], for commands that already run too.
    pub fn set_secrets(&self, secrets: Vec<String>) {
        self.masker.set(masker_for(&self.env, secrets));
    }

    /// Puts [`crate::MASK`] in the place of each known secret.
    pub fn mask(&self, text: &str) -> String {
        self.masker.get().mask(text)
    }
}

fn masker_for(env: &BTreeMap<String, String>, secrets: Vec<String>) -> Masker {
    Masker::new(environment::secret_values(env).chain(secrets))
}

pub(crate) fn wrong_permit() -> Problem {
    Problem::new("What was approved is not what this call does, so nothing was done.")
        .hint("Make the call again.")
}
