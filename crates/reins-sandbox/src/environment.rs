//! The environment that commands get: the user's, less secrets and whatever would wait on a person.

use std::collections::BTreeMap;

use reqwest::Url;

use crate::mask::Masker;

/// Variables that would aim git or `cd` at the place where Reins was started.
const MISLEADING: &[&str] = &[
    "CDPATH",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
    "OLDPWD",
    "PWD",
];
const MISLEADING_PREFIXES: &[&str] = &["GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_"];

/// An editor that succeeds at once accepts a prepared message, as `git rebase --continue` needs.
const UNATTENDED: &[(&str, &str)] = &[
    ("DEBIAN_FRONTEND", "noninteractive"),
    ("EDITOR", "true"),
    ("GIT_EDITOR", "true"),
    ("GIT_PAGER", "cat"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("MANPAGER", "cat"),
    ("PAGER", "cat"),
    ("PYTHONUNBUFFERED", "1"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("TERM", "dumb"),
    ("VISUAL", "true"),
];

pub(crate) fn for_commands(
    given: &BTreeMap<String, String>,
    masker: &Masker,
) -> BTreeMap<String, String> {
    let passes = |name: &str, value: &str| {
        // Nothing works without these, even where a proxy's address holds a password.
        let vital = ["PATH", "HOME"].contains(&name) || name.to_uppercase().ends_with("_PROXY");
        let secret = is_secret_name(name) || password_in(value).is_some() || masker.finds(value);
        !name.starts_with("REINS_") && !is_misleading(name) && (vital || !secret)
    };
    let kept = given.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    kept.filter(|(name, value)| passes(name, value))
        .chain(UNATTENDED.iter().copied())
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}

/// The values to mask. A plain word such as `postgres` is left out: it is all over ordinary text.
pub(crate) fn secret_values(given: &BTreeMap<String, String>) -> impl Iterator<Item = String> {
    let value_of = |(name, value): (&String, &String)| {
        if is_secret_name(name) && !is_misleading(name) {
            Some(value.clone())
        } else {
            password_in(value)
        }
    };
    given.iter().filter_map(value_of).filter(|value| {
        let mixed = value.contains(char::is_numeric) && value.contains(char::is_alphabetic);
        mixed || value.len() >= 16
    })
}

fn is_misleading(name: &str) -> bool {
    MISLEADING.contains(&name) || MISLEADING_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

fn is_secret_name(name: &str) -> bool {
    const WORDS: &[&str] = &["AUTH", "COOKIE", "DSN", "JWT", "KEY", "KEYS", "PASS", "PAT", "PWD"];
    const ENDINGS: &[&str] = &[
        "ACCESSKEY",
        "APIKEY",
        "AUTHORIZATION",
        "CREDENTIAL",
        "CREDENTIALS",
        "PASSPHRASE",
        "PASSWD",
        "PASSWORD",
        "PRIVATEKEY",
        "SECRET",
        "SECRETKEY",
        "SECRETS",
        "TOKEN",
    ];
    /// Such a variable says where a secret is, not what it is.
    const PLACES: &[&str] = &["_DIR", "_FILE", "_PATH", "_SOCK"];
    let name = name.to_uppercase();
    let tells = |word: &str| WORDS.contains(&word) || ENDINGS.iter().any(|end| word.ends_with(end));
    !PLACES.iter().any(|place| name.ends_with(place)) && name.split(['_', '-', '.']).any(tells)
}

fn password_in(value: &str) -> Option<String> {
    Url::parse(value).ok()?.password().map(str::to_owned)
}
