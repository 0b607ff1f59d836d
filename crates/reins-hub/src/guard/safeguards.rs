//! `safeguards.json`, in which Settings keeps what the user has set about safety.

use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use reins_policy::Policy;
use reins_protocol::{Problem, Safeguards};

use super::Guard;

/// The most rules, labels, branches, hosts or folders, each.
const LIST_LIMIT: usize = 1000;

impl Guard {
    pub fn safeguards(&self) -> Result<Safeguards, Problem> {
        let path = self.home.safeguards();
        let Some(text) = super::read(&path)? else { return Ok(Safeguards::default()) };
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            Problem::new(format!("{}: {error}.", path.display()))
                .hint("Fix that line, or remove the file to go back to the defaults.")
        })
    }

    /// Saves the result of `change` if it is valid. Returns the safeguards before and after.
    pub(crate) fn change_safeguards(
        &self,
        change: impl FnOnce(&mut Safeguards),
    ) -> Result<[Safeguards; 2], Problem> {
        let _changing = self.changing.lock().unwrap_or_else(PoisonError::into_inner);
        let rules = self.rules(&[])?;
        let (old, mut new) = (rules.safeguards.clone(), rules.safeguards);
        change(&mut new);
        let (guard, sandbox) = (&new.guard, &new.sandbox);
        let lists = [
            guard.rules.len(),
            guard.labels.len(),
            guard.protected_branches.len(),
            sandbox.folders.len(),
        ];
        if lists.into_iter().any(|length| length > LIST_LIMIT) {
            return Err(too_long());
        }
        Policy::validate(&new.guard)?;
        within_policy(&old, &new, &rules.policy)?;
        new.sandbox.hosts = checked_hosts(&new.sandbox.hosts)?;
        for folder in &mut new.sandbox.folders {
            if !old.sandbox.folders.contains(folder) {
                folder.path = self.checked_folder(&folder.path)?;
            }
        }
        let text =
            serde_json::to_string_pretty(&new).map_err(|error| Problem::new(error.to_string()))?;
        self.home.write_private(&self.home.safeguards(), &text)?;
        Ok([old, new])
    }

    fn checked_folder(&self, typed: &Path) -> Result<PathBuf, Problem> {
        let refuse = |cause: &str, hint: &str| {
            Problem::new(format!("{} {cause}.", typed.display())).hint(hint)
        };
        let path = match typed.strip_prefix("~") {
            Ok(rest) => self.user_home().join(rest),
            Err(_) => typed.to_owned(),
        };
        let found = path.canonicalize().ok().filter(|_| path.is_absolute());
        let found = found.ok_or_else(|| {
            refuse("was not found", "Give its whole path, starting with `/` or `~/`.")
        })?;
        if found.starts_with(self.home.root()) {
            return Err(refuse("holds Reins's own data", "Pick another folder."));
        }
        if self.user_home().starts_with(&found) {
            return Err(refuse(
                "holds your keys and passwords",
                "Add just the folders in it that agents need.",
            ));
        }
        Ok(found)
    }
}

/// What the organisation overrules would have no effect, so choosing it is refused.
fn within_policy(old: &Safeguards, new: &Safeguards, policy: &Policy) -> Result<(), Problem> {
    let refuse = |message: String| {
        Err(Problem::new(message).hint("Ask whoever keeps your organisation's policy."))
    };
    let lowered = new.guard.tiers.iter().find(|(action, tier)| {
        **tier < policy.minimum(**action) && old.guard.tiers.get(action) != Some(tier)
    });
    let mode = new.guard.new_space_mode;
    if let Some((action, _)) = lowered {
        refuse(format!(
            "Your organisation keeps `{action}` at `{}` or above.",
            policy.minimum(*action)
        ))
    } else if let Some(reason) = policy.forbids(mode).filter(|_| mode != old.guard.new_space_mode) {
        refuse(format!("New spaces cannot open in `{mode}`: {reason}"))
    } else if new.sandbox.off && !old.sandbox.off && policy.requires_sandbox() {
        refuse("Your organisation requires the sandbox.".to_owned())
    } else {
        Ok(())
    }
}

/// Hosts as people paste them, such as `https://Example.com/path`, in the form that is matched.
pub fn checked_hosts(typed: &[String]) -> Result<Vec<String>, Problem> {
    if typed.len() > LIST_LIMIT {
        return Err(too_long());
    }
    let mut hosts = Vec::new();
    for entry in typed {
        let address = entry.trim().split_once("://").map_or(entry.trim(), |(_, rest)| rest);
        let host = address.split('/').next().unwrap_or_default().to_ascii_lowercase();
        let (name, port) = match host.rsplit_once(':') {
            Some((name, port)) if !port.contains(']') => (name, Some(port)),
            _ => (host.as_str(), None),
        };
        let name = name.strip_prefix("*.").unwrap_or(name);
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-._[]:".contains(letter);
        if name.is_empty()
            || !name.chars().all(is_plain)
            || port.is_some_and(|port| port.parse::<u16>().is_err())
        {
            return Err(Problem::new(format!("`{entry}` is not a host."))
                .hint("Write it as `example.com`, `*.example.com` or `localhost:5432`."));
        }
        if port.is_none() && ["localhost", "127.0.0.1", "[::1]"].contains(&name) {
            return Err(Problem::new(format!(
                "`{entry}` would open every service on this machine."
            ))
            .hint("Add its port, as in `localhost:5432`."));
        }
        if !hosts.contains(&host) {
            hosts.push(host);
        }
    }
    Ok(hosts)
}

fn too_long() -> Problem {
    Problem::new("A list is over the limit of 1,000 entries.").hint("Use patterns with `*`.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_are_taken_as_people_paste_them() {
        let typed = [" https://API.example.com/v1 ", "api.example.com", "*.lab.test", "[::1]:5432"];
        let hosts = checked_hosts(&typed.map(String::from)).unwrap();
        assert_eq!(hosts, ["api.example.com", "*.lab.test", "[::1]:5432"]);
        for wrong in ["", "*", "a b", "localhost", "host:port", "user@host"] {
            assert!(checked_hosts(&[wrong.to_owned()]).is_err(), "{wrong}");
        }
    }
}
