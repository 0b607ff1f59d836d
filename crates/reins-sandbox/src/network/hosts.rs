//! The hosts that commands may reach without asking.

use std::collections::{BTreeMap, BTreeSet};

use url::Url;

use super::address::Target;
use crate::confine::toolchains::settings_files;
use crate::environment::names_registry;
use crate::secrets::pairs;

/// Where a registry takes uploads at another host than it serves from, that host is left out.
const REGISTRIES: &str = "\
    api.nuget.org builds.hex.pm cdn.cocoapods.org cloud.r-project.org conda.anaconda.org \
    cpan.metacpan.org cran.r-project.org files.pythonhosted.org hackage.haskell.org \
    index.crates.io index.rubygems.org jsr.io npm.jsr.io plugins-artifacts.gradle.org \
    plugins.gradle.org proxy.golang.org pub.dev pypi.org registry.npmjs.org registry.yarnpkg.com \
    repo.anaconda.com repo.hex.pm repo.maven.apache.org repo.packagist.org repo.yarnpkg.com \
    repo1.maven.org rubygems.org static.crates.io sum.golang.org www.cpan.org";
/// Anyone can open an account at these, so a setting that names one does not list it.
const GENERAL: &[&str] =
    &["bitbucket.org", "github.com", "gitlab.com", "s3.amazonaws.com", "storage.googleapis.com"];
const REGISTRY_KEYS: &[&str] =
    &["extra-index-url", "goproxy", "index", "index-url", "npmregistryserver", "registry", "url"];

/// The public package registries, and those that the user's own settings name. An entry is a
/// host, or `host:port` where the setting has a port. Reads a few small files.
pub fn default_hosts(env: &BTreeMap<String, String>) -> Vec<String> {
    let mut values: Vec<String> = env
        .iter()
        .filter(|(name, _)| names_registry(name))
        .map(|(_, value)| value.clone())
        .collect();
    for text in settings_files(env).iter().filter_map(|file| pairs::read(file)) {
        let names_registry = |pair: &pairs::Pair| {
            let key = pair.key.rsplit(':').next().unwrap_or_default().to_lowercase();
            !pair.is_comment && REGISTRY_KEYS.contains(&&*key.replace('_', "-"))
        };
        values
            .extend(pairs::parse(&text).into_iter().filter(names_registry).map(|pair| pair.value));
    }
    let own = values.iter().flat_map(|value| pairs::addresses(value)).filter_map(entry_for);
    let hosts: BTreeSet<_> = REGISTRIES.split_whitespace().map(str::to_owned).chain(own).collect();
    hosts.into_iter().collect()
}

fn entry_for(url: Url) -> Option<String> {
    let name = Target::new(url.host_str()?, 0)?.name();
    match url.port().or(url.port_or_known_default().filter(|_| name == "localhost")) {
        _ if GENERAL.contains(&&*name) || !url.scheme().starts_with("http") => None,
        Some(port) if name.contains(':') => Some(format!("[{name}]:{port}")),
        Some(port) => Some(format!("{name}:{port}")),
        None => Some(name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_own_registries_are_listed_and_nothing_else_that_they_name() {
        let home = tempfile::tempdir().unwrap();
        for (file, text) in [
            (
                ".npmrc",
                "\u{feff}@co:registry=https://npm.test/\r\n; registry=https://old.test\r\n\
                proxy=http://proxy.test:3128\r\ninit-author-url=https://me.test",
            ),
            (
                ".config/pip/pip.conf",
                "[global]\nextra-index-url =\n  https://u:p@a.test/x\n  https://b.test",
            ),
            (
                ".config/uv/uv.toml",
                "publish-url = \"https://up.test\"\n[[index]]\nurl = \"https://uv.test/x\"",
            ),
            (
                ".cargo/config.toml",
                "[registries]\nco = { index = \"sparse+https://cargo.test/\" }\n\
                [registries.git]\nindex = \"https://github.com/co/index\"",
            ),
            (".yarnrc", "registry \"http://127.0.0.1:4873/\""),
        ] {
            let path = home.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let env = BTreeMap::from([
            ("HOME".into(), home.path().display().to_string()),
            ("GOPROXY".into(), "https://go.test,https://go2.test:8443|direct".into()),
        ]);
        let usual = default_hosts(&BTreeMap::new());
        let own: Vec<_> =
            default_hosts(&env).into_iter().filter(|it| !usual.contains(it)).collect();
        let expected =
            "a.test b.test cargo.test go.test go2.test:8443 localhost:4873 npm.test uv.test";
        assert_eq!(own.join(" "), expected);
    }
}
