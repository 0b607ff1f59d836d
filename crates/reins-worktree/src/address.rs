//! The addresses of remotes: where they lead, and how to show them.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::files::resolve;

/// Whether git reaches it with a transport of its own, rather than as a folder or by a helper.
pub(crate) fn is_on_the_network(address: &str) -> bool {
    if address.starts_with('-') || address.contains("..") {
        return false;
    }
    match address.split_once(':') {
        Some((scheme, rest)) if rest.starts_with("//") => {
            ["https", "http", "ssh", "git"].contains(&scheme) && !rest.starts_with("//-")
        }
        Some((host, path)) => !host.is_empty() && !host.contains('/') && !path.starts_with(':'),
        None => false,
    }
}

/// The folder that it names, if it is one on this machine.
pub(crate) fn local_path(address: &str, from: &Path, home: Option<&str>) -> Option<PathBuf> {
    let path = match address.strip_prefix("file://") {
        // Git ignores the host.
        Some(rest) => percent_decode_str(&rest[rest.find('/')?..]).decode_utf8_lossy(),
        None if address.split('/').next()?.contains(':') => return None,
        None => address.into(),
    };
    Some(resolve(&match path.strip_prefix("~/").zip(home) {
        Some((rest, home)) => Path::new(home).join(rest),
        None => from.join(&*path),
    }))
}

/// Applies a submodule's `../name` to the address of the repo around it, as git does.
pub(crate) fn join(base: &str, mut relative: &str) -> String {
    let (mut base, mut separator) = (base.trim_end_matches('/'), "/");
    loop {
        if let Some(rest) = relative.strip_prefix("./") {
            relative = rest;
        } else if let Some(rest) = relative.strip_prefix("../") {
            let cut = base.rfind('/').or(base.rfind(':')).unwrap_or(0);
            if base[cut..].starts_with(':') {
                separator = ":";
            }
            (base, relative) = (&base[..cut], rest);
        } else {
            return format!("{base}{separator}{}", relative.trim_end_matches('/'));
        }
    }
}

/// What stands before the `@` of each URL in `text`, unless it is only the name of an ssh account.
pub(crate) fn credentials(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("://").filter_map(|(position, _)| {
        let authority = text[position + 3..].split(['/', ' ', '\n']).next()?;
        let (credentials, _) = authority.rsplit_once('@')?;
        (credentials.contains(':') || !text[..position].ends_with("ssh")).then_some(credentials)
    })
}

pub(crate) fn hide_credentials(text: &str) -> String {
    credentials(text).fold(text.to_owned(), |text, it| text.replace(&format!("://{it}@"), "://"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_gits_own_transports_are_on_the_network() {
        for address in ["https://h/a.git", "git@h:a/b", "ssh://git@h:22/a", "work:a"] {
            assert!(is_on_the_network(address), "{address}");
        }
        for address in
            ["a", "./a:b", "/a", "file:///a", "ext::sh", "x://a", "-oProxy=a:b", "ssh://-o/a", ""]
        {
            assert!(!is_on_the_network(address), "{address}");
        }
    }

    #[test]
    fn a_relative_submodule_is_found_beside_its_parent() {
        assert_eq!(join("https://h/a/b.git/", "../c.git"), "https://h/a/c.git");
        assert_eq!(join("git@h:a/b", "../../c/d"), "git@h:c/d");
        assert_eq!(join("/srv/a", "./b"), "/srv/a/b");
    }

    #[test]
    fn credentials_are_hidden_wherever_a_url_stands() {
        let text = "'https://token@h': no; http://a:p@ss@h/x@y ssh://git@h/a ssh://a:b@h/";
        assert_eq!(hide_credentials(text), "'https://h': no; http://h/x@y ssh://git@h/a ssh://h/");
    }
}
