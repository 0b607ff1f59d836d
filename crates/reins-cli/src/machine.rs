//! What this process knows of its surroundings. The libraries get it all as arguments.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use reins_hub::{Guard, Home};
use reins_protocol::Problem;
use reins_sandbox::Launcher;

use crate::SUPERVISE;

pub fn environment() -> BTreeMap<String, String> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}

pub fn home() -> Result<Home, Problem> {
    let named = std::env::var_os("REINS_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let path = named.or_else(|| Some(dirs::data_dir()?.join("reins"))).ok_or_else(|| {
        Problem::new("Reins cannot find your home folder.").hint("Set `REINS_HOME`.")
    })?;
    Home::open(&path)
}

pub fn program() -> Result<PathBuf, Problem> {
    std::env::current_exe()
        .map_err(|error| Problem::new(format!("Reins cannot find its own program: {error}.")))
}

pub fn launcher() -> Result<Launcher, Problem> {
    Ok(Launcher { program: program()?, args: vec![SUPERVISE.into()] })
}

pub fn guard() -> Result<Guard, Problem> {
    Ok(Guard::new(home()?, environment(), launcher()?))
}

pub fn absolute(path: &Path) -> Result<PathBuf, Problem> {
    std::path::absolute(path).map_err(|error| {
        Problem::new(format!("Reins cannot find `{}`: {error}.", path.display()))
            .hint("Change to a folder that exists.")
    })
}

/// The current folder, if it is in something that looks like a git checkout.
pub fn current_repo() -> Option<PathBuf> {
    std::env::current_dir().ok().filter(|here| here.ancestors().any(|up| up.join(".git").exists()))
}
