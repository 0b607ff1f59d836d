//! Tells the agent what the sandbox probably refused. The kernel only fails the call, so the
//! output is all that there is to go by.

use std::path::{Path, PathBuf};

use super::{Access, Site};
use crate::{Backend, Confinement};

const WAY_OUT: &str =
    "If the task needs it, run the command with `unsandboxed`, which asks the user";
/// How many lines of a failure are looked through, from the end.
const LINES: usize = 200;

const ERROR_ENDINGS: &[&str] =
    &[": Read-only file system", ": Permission denied", ": No such file or directory"];
const DENIED: &[&str] = &["permission denied", "operation not permitted", "eacces", "eperm"];
const MISSING: &[&str] = &["no such file", "enoent", "not found", "cannot connect", "n't exist"];
const NO_NETWORK: &[&str] = &[
    "could not resolve host",
    "eai_again",
    "getaddrinfo enotfound",
    "failure in name resolution",
    "network is unreachable",
    "nodename nor servname",
    "unknownhostexception",
];

fn says(line: &str, phrases: &[&str]) -> bool {
    let line = line.to_lowercase();
    phrases.iter().any(|phrase| line.contains(phrase))
}

fn paths_in(line: &str) -> impl Iterator<Item = &Path> {
    let line_ends =
        |character: char| character.is_whitespace() || "'\"`‘’:,()[]".contains(character);
    let words = line.split(line_ends).map(|word| word.trim_end_matches('.'));
    words.filter(|word| word.starts_with('/') && word.len() < 200).map(Path::new)
}

/// A command that ends well may still have been refused something, as in `a > file; b`. But it may
/// as well be showing code that speaks of errors, so only lines that end as errors do count then.
pub(crate) fn explain_inside(
    output: &str,
    ended_well: bool,
    site: &Site,
    is_read_only: bool,
) -> Option<String> {
    let Confinement { sandbox, temp, hidden, .. } = &*site.confinement;
    let has_mounts = sandbox.backend == Backend::Bubblewrap;
    let read_only = || match is_read_only {
        true => "In Plan mode the worktrees are read-only. Write to $TMPDIR instead".to_owned(),
        false => {
            format!("The sandbox lets commands write only to the worktrees and $TMPDIR. {WAY_OUT}")
        }
    };
    let hides = |path: &Path| Some(format!("The sandbox hides {}. {WAY_OUT}", path.display()));
    let counts = |line: &&str| !ended_well || ERROR_ENDINGS.iter().any(|it| line.ends_with(it));
    output.lines().rev().take(LINES).filter(counts).find_map(|line| {
        let (is_denied, is_missing) = (says(line, DENIED), says(line, MISSING));
        if says(line, &["read-only file system", "erofs"]) {
            return Some(read_only());
        } else if says(line, &["no new privileges", "effective uid is not 0", "owned by uid 0"]) {
            return Some(format!("Nothing in the sandbox can gain rights. {WAY_OUT}"));
        } else if says(line, NO_NETWORK) {
            return Some(format!(
                "The sandbox has no DNS: a program reaches other hosts only through $HTTPS_PROXY, \
                 which this one may have ignored. {WAY_OUT}"
            ));
        } else if !is_denied && !is_missing {
            return None;
        }
        let explained = paths_in(line).find_map(|named| {
            let path = site.layout.in_real_home(named);
            let is_absent = !path.exists();
            let real: PathBuf = path.canonicalize().unwrap_or(path);
            match site.layout.access(&real) {
                Access::Hidden if hidden.iter().any(|folder| real.starts_with(folder)) => {
                    Some("The sandbox hides Reins's own data and other spaces".to_owned())
                }
                Access::Hidden
                    if !has_mounts && named.parent() == Some(Path::new("/tmp")) && is_denied =>
                {
                    Some(format!(
                        "The sandbox closes /tmp. Use $TMPDIR, which is {}",
                        temp.display()
                    ))
                }
                Access::Hidden if !is_absent => hides(&real),
                Access::Hidden if is_denied => Some(read_only()),
                _ => None,
            }
        });
        // Without mounts, a refused write looks like any other lack of permission.
        let may_be_write = is_denied && !has_mounts;
        explained
            .or_else(|| may_be_write.then(|| format!("This may be the sandbox. {}", read_only())))
    })
}

pub(crate) fn explain_outside(output: &str, confinement: &Confinement) -> Option<String> {
    let lines = output.lines().rev().take(LINES).filter(|line| says(line, MISSING));
    let mut names = lines.flat_map(paths_in).filter_map(|path| path.strip_prefix("/tmp").ok());
    let temp = &confinement.temp;
    names.any(|name| name != Path::new("") && temp.join(name).exists()).then(|| {
        format!("Outside the sandbox, /tmp is another folder. The sandbox's is {}", temp.display())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_failed_lookup_is_put_down_to_the_network() {
        for (line, is_network) in [
            ("curl: (6) Could not resolve host: example.test", true),
            ("Error: getaddrinfo ENOTFOUND example.test", true),
            ("ModuleNotFoundError: No module named 'shop'", false),
            ("Could not resolve \"./cart\" from index.js", false),
        ] {
            assert_eq!(says(line, NO_NETWORK), is_network, "{line}");
        }
    }
}
