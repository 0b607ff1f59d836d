//! Git settings as plain data.

use std::path::Path;

use reins_protocol::Problem;

use crate::Git;
use crate::settings::ConfigFile;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    /// As `git config --list` prints it: the section and the key are in lower case.
    pub name: String,
    pub value: Vec<u8>,
}

impl Entry {
    pub fn new(name: impl Into<String>, value: impl AsRef<[u8]>) -> Self {
        Self { name: name.into(), value: value.as_ref().to_vec() }
    }

    pub fn parts(&self) -> (&str, Option<&str>, &str) {
        parts(&self.name)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.value).into_owned()
    }
}

/// The section, subsection and key of a setting's name.
pub(crate) fn parts(name: &str) -> (&str, Option<&str>, &str) {
    let (group, key) = name.rsplit_once('.').unwrap_or(("", name));
    match group.split_once('.') {
        Some((section, subsection)) => (section, Some(subsection), key),
        None => (group, None, key),
    }
}

/// The settings in the text of one file, or `None` if git rejects it. Includes are not followed.
pub(crate) fn parse(git: &Git, text: &[u8]) -> Result<Option<Vec<Entry>>, Problem> {
    let call = git.at(Path::new("/")).env("GIT_CONFIG_GLOBAL", "/dev/null");
    let call = call.args(["config", "--file", "-", "--no-includes", "--list", "-z"]);
    let output = call.input(text).output()?;
    Ok(output.status.success().then(|| from_list(&output.stdout)))
}

/// Reads what `git config --list -z` prints.
pub(crate) fn from_list(list: &[u8]) -> Vec<Entry> {
    let entries = list.split(|&byte| byte == 0).filter(|entry| !entry.is_empty()).map(|entry| {
        let mut halves = entry.splitn(2, |&byte| byte == b'\n');
        let name = String::from_utf8_lossy(halves.next().unwrap_or_default());
        Entry::new(name, halves.next().unwrap_or(b"true"))
    });
    entries.collect()
}

pub(crate) fn render<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<u8> {
    let mut file = ConfigFile(Vec::new());
    entries.into_iter().for_each(|entry| file.set(&entry.name, &entry.value));
    file.0
}

/// The variables that give git these settings, above those of every file.
pub(crate) fn as_variables(entries: &[Entry]) -> Vec<(String, String)> {
    let pairs = entries.iter().enumerate().flat_map(|(number, entry)| {
        [
            (format!("GIT_CONFIG_KEY_{number}"), entry.name.clone()),
            (format!("GIT_CONFIG_VALUE_{number}"), entry.text()),
        ]
    });
    pairs.chain([("GIT_CONFIG_COUNT".to_owned(), entries.len().to_string())]).collect()
}

/// The name of the setting that includes a file in the repos whose git folder is in `folder`, or is
/// `folder` itself if it ends without a slash.
pub(crate) fn include_for(folder: &str) -> String {
    let mut pattern = String::new();
    for character in folder.chars() {
        if matches!(character, '*' | '?' | '[' | '\\') {
            pattern.push('\\');
        }
        // A line break cannot be written in a name.
        pattern.push(if character == '\n' { '?' } else { character });
    }
    format!("includeIf.gitdir:{pattern}.path")
}

pub(crate) fn is_true(value: &[u8]) -> bool {
    !["", "0", "false", "no", "off"].iter().any(|no| value.eq_ignore_ascii_case(no.as_bytes()))
}
