//! The user's toolchains: which of their files commands see, and where their caches go instead.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Confinement;
use crate::secrets::pairs;
use crate::supervisor::keeper::Seed;

type Env = BTreeMap<String, String>;

/// Below the home folder: installed programs, and the files that choose their versions.
const INSTALLED: &str = "\
    .asdf .bun/bin .bun/install/global .cargo/env .cargo/bin .config/mise .deno/bin .dotnet .elan \
    .fnm .gem/ruby .ghcup .goenv .gvm .jenv .juliaup .local/bin .local/include .local/lib \
    .local/pipx/shared .local/pipx/venvs .local/share/fnm .local/share/gem/ruby .local/share/mise \
    .local/share/pipx/shared .local/share/pipx/venvs .local/share/pypoetry .local/share/uv/python \
    .local/share/uv/tools .nix-profile .nodenv .nvm .nvmrc .opam .pyenv .python-version .rbenv \
    .rustup .rvm .rye .sdkman .tool-versions .volta anaconda3 go/bin mambaforge miniconda3 \
    miniforge3 sdk .config/git/attributes .config/git/ignore .editorconfig";

/// Below the home folder: settings that name registries, and may hold the tokens for them.
/// Those that hold only tokens for publishing, such as `.pypirc` and Cargo's, are left out.
const SETTINGS: &str = "\
    .bunfig.toml .condarc .config/go/env .config/pip/pip.conf .config/pnpm/rc .config/uv/uv.toml \
    .gemrc .m2/settings.xml .npmrc .pip/pip.conf .yarnrc .yarnrc.yml";
const MACOS_SETTINGS: &[&str] =
    &["Library/Application Support/go/env", "Library/Application Support/pip/pip.conf"];
const SETTINGS_VARIABLES: &str =
    "GOENV NPM_CONFIG_USERCONFIG PIP_CONFIG_FILE UV_CONFIG_FILE npm_config_userconfig";
const SYSTEM_SETTINGS: &[&str] = &["/etc/npmrc", "/etc/pip.conf", "/etc/uv/uv.toml"];

/// Variables that name a toolchain, a folder of packages, or certificates.
const PLACE_VARIABLES: &str = "\
    ANDROID_HOME ANDROID_SDK_ROOT ASDF_DATA_DIR ASDF_DIR AWS_CA_BUNDLE CARGO_HTTP_CAINFO \
    CONDA_PREFIX CURL_CA_BUNDLE DENO_CERT DOTNET_ROOT FNM_DIR GIT_SSL_CAINFO GIT_SSL_CAPATH GOROOT \
    GRPC_DEFAULT_SSL_ROOTS_FILE_PATH JAVA_HOME MISE_DATA_DIR NIX_SSL_CERT_FILE NODE_EXTRA_CA_CERTS \
    NPM_CONFIG_CAFILE NVM_DIR PIP_CERT PIP_FIND_LINKS PYENV_ROOT RBENV_ROOT REQUESTS_CA_BUNDLE \
    RUSTUP_HOME SDKMAN_DIR SSL_CERT_DIR SSL_CERT_FILE UV_PYTHON_INSTALL_DIR VOLTA_HOME \
    npm_config_cafile";
const CERTIFICATE_KEYS: &[&str] = &["cafile", "cainfo", "cert", "httpscafilepath"];
/// What a `bin` folder needs of its neighbours.
const BESIDE_BIN: &[&str] = &["include", "lib", "lib64", "libexec", "pyvenv.cfg", "share"];

/// Variables, and the folder of the caches that each is pointed at.
const CACHE_VARIABLES: &[(&str, &str)] = &[
    ("BUNDLE_USER_HOME", "bundle"),
    ("BUN_INSTALL_CACHE_DIR", "bun"),
    ("CARGO_HOME", "cargo"),
    ("CCACHE_DIR", "ccache"),
    ("COMPOSER_CACHE_DIR", "composer"),
    ("COREPACK_HOME", "corepack"),
    ("DENO_DIR", "deno"),
    ("DOTNET_CLI_HOME", "dotnet"),
    ("GEM_SPEC_CACHE", "gem-specs"),
    ("GOCACHE", "go-build"),
    ("GOMODCACHE", "go/pkg/mod"),
    ("GOPATH", "go"),
    ("GRADLE_USER_HOME", "gradle"),
    ("HEX_HOME", "hex"),
    ("NUGET_PACKAGES", "nuget"),
    ("PIP_CACHE_DIR", "pip"),
    ("PNPM_HOME", "pnpm"),
    ("POETRY_CACHE_DIR", "poetry"),
    ("PUB_CACHE", "pub"),
    ("SCCACHE_DIR", "sccache"),
    ("UV_CACHE_DIR", "uv"),
    ("XDG_CACHE_HOME", "xdg"),
    ("XDG_STATE_HOME", "state"),
    ("YARN_GLOBAL_FOLDER", "yarn"),
    ("npm_config_cache", "npm"),
];
/// The same for folders of the home, where a program takes no variable.
const CACHE_LINKS: &[(&str, &str)] = &[
    (".cache", "xdg"),
    (".ivy2", "ivy"),
    (".m2/repository", "maven"),
    (".m2/wrapper", "maven-wrapper"),
    (".sbt", "sbt"),
    ("Library/Caches", "xdg"),
];
/// With the home folder's own path gone, these say where their toolchain is.
const ROOT_VARIABLES: &[(&str, &str)] = &[
    ("PYENV_ROOT", ".pyenv"),
    ("RUSTUP_HOME", ".rustup"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
];

fn place(env: &Env, variable: &str) -> Option<PathBuf> {
    env.get(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}

pub(crate) fn home(env: &Env) -> Option<PathBuf> {
    place(env, "HOME").filter(|home| home.parent().is_some())
}

/// Where the user has what is by default at `relative` in the home folder.
fn in_home(env: &Env, relative: &str) -> Option<PathBuf> {
    let moved = [
        (".cargo/", "CARGO_HOME"),
        (".config/", "XDG_CONFIG_HOME"),
        (".local/share/", "XDG_DATA_HOME"),
    ];
    let elsewhere = moved.iter().find_map(|(usual, variable)| {
        Some(place(env, variable)?.join(relative.strip_prefix(usual)?))
    });
    elsewhere.or_else(|| Some(home(env)?.join(relative)))
}

fn settings_in_home() -> impl Iterator<Item = &'static str> {
    let cargo = [".cargo/config", ".cargo/config.toml"];
    SETTINGS.split_whitespace().chain(cargo).chain(MACOS_SETTINGS.iter().copied())
}

/// The package managers' settings, whether or not they exist.
pub(crate) fn settings_files(env: &Env) -> Vec<PathBuf> {
    let named = SETTINGS_VARIABLES.split_whitespace().filter_map(|name| place(env, name));
    let system = SYSTEM_SETTINGS.iter().map(PathBuf::from);
    settings_in_home().filter_map(|file| in_home(env, file)).chain(named).chain(system).collect()
}

/// The absolute folders of `PATH`.
pub(crate) fn search_path(env: &Env) -> impl Iterator<Item = PathBuf> {
    let path = env.get("PATH").map_or("", String::as_str);
    std::env::split_paths(path).filter(|folder| folder.is_absolute())
}

/// What commands should be able to read: the name by which they look for it, and where it is.
pub(super) fn wanted(env: &Env) -> Vec<(PathBuf, PathBuf)> {
    let named_home = home(env).unwrap_or_default();
    let real_home = named_home.canonicalize().unwrap_or_default();
    let mut wanted = Vec::new();
    for relative in INSTALLED.split_whitespace().chain(settings_in_home()) {
        wanted.extend(in_home(env, relative).map(|path| (real_home.join(relative), path)));
    }
    let variables = PLACE_VARIABLES.split_whitespace().chain(SETTINGS_VARIABLES.split_whitespace());
    let mut paths: Vec<PathBuf> = variables.filter_map(|name| place(env, name)).collect();
    for text in settings_files(env).iter().filter_map(|file| pairs::read(file)) {
        let names_certificates = |key: &str| CERTIFICATE_KEYS.contains(&&*key.to_lowercase());
        let found = pairs::parse(&text).into_iter().filter(|pair| names_certificates(&pair.key));
        paths.extend(found.map(|pair| match pair.value.strip_prefix("~/") {
            Some(rest) => named_home.join(rest),
            None => pair.value.into(),
        }));
    }
    paths.extend(search_path(env).flat_map(|folder| needed_by(folder, &named_home)));
    for path in paths.into_iter().filter(|path| path.is_absolute()) {
        let name = path.strip_prefix(&named_home).map_or(path.clone(), |rest| real_home.join(rest));
        wanted.push((name, path));
    }
    wanted.retain(|(name, _)| name.is_absolute());
    wanted.sort();
    wanted.dedup();
    wanted
}

/// A folder of `PATH`, and what the programs in it need.
fn needed_by(folder: PathBuf, home: &Path) -> Vec<PathBuf> {
    // The neighbours of these are not a toolchain's but the user's.
    let is_personal = |prefix: &Path| prefix == home || prefix.ends_with(".local");
    let prefix_of = |folder: &Path| {
        folder.parent().filter(|up| folder.ends_with("bin") && !is_personal(up)).map(Path::to_owned)
    };
    let beside = |prefix: PathBuf| BESIDE_BIN.iter().map(move |name| prefix.join(name));
    let prefix = prefix_of(&folder);
    let mut needed: Vec<PathBuf> = prefix.clone().into_iter().flat_map(beside).collect();
    let is_systems =
        ["/bin", "/sbin", "/usr/bin", "/usr/sbin"].iter().any(|it| folder == Path::new(it));
    let programs =
        fs::read_dir(&folder).ok().filter(|_| !is_systems).into_iter().flatten().flatten();
    let links = programs.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    for program in
        links.filter_map(|link| link.path().canonicalize().ok()).filter(|it| is_program(it))
    {
        // A link into a neighbour, as to `go/bin/go`, leads to a whole part of the same toolchain.
        let part =
            program.ancestors().find(|part| prefix.is_some() && part.parent() == prefix.as_deref());
        needed.extend(program.parent().and_then(prefix_of).into_iter().flat_map(beside));
        needed.push(part.unwrap_or(&program).to_owned());
    }
    needed.push(folder);
    needed
}

pub(crate) fn is_program(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

/// What sends the toolchains' writes to the space's own folders.
#[derive(Default)]
pub(super) struct Redirects {
    pub env: Vec<(String, PathBuf)>,
    /// Names relative to the home folder, and the caches that they lead to.
    pub links: Vec<(&'static str, PathBuf)>,
    pub seeds: Vec<(PathBuf, Seed)>,
    /// Where programs that commands install end up.
    pub programs: Vec<PathBuf>,
}

pub(super) fn redirects(env: &Env, confinement: &Confinement) -> Redirects {
    let Confinement { temp, caches, .. } = confinement;
    let mut redirects = Redirects::default();
    let Redirects { env: variables, links, seeds, programs } = &mut redirects;
    variables.extend(CACHE_VARIABLES.iter().map(|(name, to)| ((*name).into(), caches.join(to))));
    for (name, relative) in ROOT_VARIABLES.iter().filter(|(name, _)| !env.contains_key(*name)) {
        let installed = in_home(env, relative).filter(|path| path.exists());
        let fresh = name.starts_with("UV_").then(|| caches.join("uv-python"));
        variables.extend(installed.or(fresh).map(|path| ((*name).into(), path)));
    }
    for (name, to) in CACHE_LINKS {
        if cfg!(target_os = "macos") || !name.starts_with("Library") {
            links.push((*name, caches.join(to)));
            seeds.push((caches.join(to), Seed::Folder));
        }
    }
    for name in ["config", "config.toml"] {
        let settings = in_home(env, &format!(".cargo/{name}"));
        if let Some(settings) = settings.and_then(|path| path.canonicalize().ok()) {
            seeds.push((caches.join("cargo").join(name), Seed::Link(settings)));
        }
    }

    // `pip install` with no virtual environment falls back to here. It is not shared with other
    // spaces, since an editable install points into this one's worktree.
    let python = temp.join(".python");
    let own_libraries = home(env).map(|home| home.join(".local/lib")).unwrap_or_default();
    for version in fs::read_dir(own_libraries).into_iter().flatten().flatten() {
        if let Ok(packages) = version.path().join("site-packages").canonicalize() {
            let pointer =
                python.join("lib").join(version.file_name()).join("site-packages/user.pth");
            seeds.push((pointer, Seed::Text(format!("{}\n", packages.display()))));
        }
    }
    programs.extend([python.join("bin"), caches.join("cargo/bin"), caches.join("go/bin")]);
    variables.push(("PYTHONUSERBASE".into(), python));
    redirects
}
