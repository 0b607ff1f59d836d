//! The files that a search of contents passes over, since a broad pattern would show their secrets.

use std::path::Path;

const NAMES: &[&str] = &[
    ".bash_history",
    ".git-credentials",
    ".netrc",
    ".pgpass",
    ".pypirc",
    ".zsh_history",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "id_rsa",
];
const EXTENSIONS: &[&str] = &["jks", "key", "p12", "p8", "pem", "pfx", "ppk"];
const ENDINGS: &[&str] = &[".aws/credentials", ".docker/config.json", ".kube/config"];
/// A `.env` file with one of these in its name shows the form, not the values.
const EXAMPLES: &[&str] = &["dist", "example", "sample", "template"];

pub(crate) fn is_env_file(name: &str) -> bool {
    let name = name.to_lowercase();
    [".envrc", ".dev.vars"].contains(&&*name)
        || name.ends_with(".env")
        || [".env.", ".env-", ".env_"].iter().any(|prefix| name.starts_with(prefix))
}

pub(crate) fn is_env_example(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains(".env") && name.split(['.', '-', '_']).any(|part| EXAMPLES.contains(&part))
}

pub(super) fn has_secret_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if is_env_example(&name) {
        return false;
    }
    NAMES.contains(&name.as_str())
        || is_env_file(&name)
        || name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
        || ENDINGS.iter().any(|ending| path.ends_with(ending))
}

/// Whether a file that starts with these bytes is a private key, whatever its name.
pub(super) fn starts_as_private_key(start: &[u8]) -> bool {
    let first_line = start.trim_ascii_start().split(|byte| *byte == b'\n').next();
    let label = first_line.and_then(|line| line.strip_prefix(b"-----BEGIN "));
    label.is_some_and(|label| String::from_utf8_lossy(label).contains("PRIVATE KEY"))
}
