//! The environment that commands get: the user's, less secrets and whatever would wait on a person.

use std::collections::BTreeMap;
use std::path::Path;

use crate::confine::Access;
use crate::secrets::{Secrets, is_secret_name, passwords_in};
use crate::supervisor::shim::TICKET_VARIABLE;

type Env = BTreeMap<String, String>;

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

/// The keys of model providers. No command gets them, inside the sandbox or outside.
const PROVIDER_KEYS: &str = "\
    ANTHROPIC_ AWS_BEARER_TOKEN_BEDROCK AZURE_OPENAI_ CLAUDE_ DEEPSEEK_ GEMINI_ GOOGLE_API_KEY \
    GROQ_ MISTRAL_ OLLAMA_ OPENAI_ OPENROUTER_ XAI_";

/// How the variables start with which the user's programs sign in. Commands outside keep them.
const CREDENTIALS: &str = "\
    ARGOCD_ ARM_ AWS_ AZURE_ CARGO_REGISTR CLOUDFLARE_ CLOUDSDK_ CONSUL_ DATABASE_URL DIGITALOCEAN_ \
    DOCKER_ FIREBASE_ FLY_ GH_ GITHUB_ GITLAB_ GLAB_ GOOGLE_ HCLOUD_ HELM_ HEROKU_ HF_ KUBE MONGO \
    MYSQL_ NETLIFY_ NODE_AUTH_TOKEN NOMAD_ NPM_ PGPASS PULUMI_ RAILWAY_ REDIS SENTRY_ STRIPE_ \
    SUPABASE_ TF_ TWINE_ UV_PUBLISH_ VAULT_ VERCEL_";

/// Variables that lead to the user's session, or to settings that have a stand-in inside.
const OF_SESSION: &str = "\
    DBUS_SESSION_BUS_ADDRESS DISPLAY DOCKER_HOST GIT_ASKPASS GPG_AGENT_INFO SSH_AGENT_PID \
    SSH_ASKPASS SSH_AUTH_SOCK TEMP TMP TMUX WAYLAND_DISPLAY XAUTHORITY XDG_CONFIG_HOME \
    XDG_DATA_HOME XDG_RUNTIME_DIR";
/// Of use inside only if the place that they name can be seen there, or written.
const READ_PLACES: &[&str] = &["BASH_ENV", "CONDA_PREFIX", "PYTHONSTARTUP", "VIRTUAL_ENV"];
const WRITTEN_PLACES: &[&str] = &["CARGO_TARGET_DIR", "GOBIN", "GOTMPDIR"];

/// A package manager's own setting for a proxy beats the usual variables, but not these.
const PROXY_VARIABLES: &str = "\
    ALL_PROXY CARGO_HTTP_PROXY HTTPS_PROXY HTTP_PROXY PIP_PROXY YARN_HTTPS_PROXY YARN_HTTP_PROXY \
    all_proxy http_proxy https_proxy npm_config_https_proxy npm_config_proxy";
const DIRECT: &str = "localhost,127.0.0.1,::1,0.0.0.0";

fn starts_as(name: &str, prefixes: &str) -> bool {
    prefixes.split_whitespace().any(|prefix| name.starts_with(prefix))
}

pub(crate) fn is_misleading(name: &str) -> bool {
    MISLEADING.contains(&name) || MISLEADING_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

pub(crate) fn is_reins_own(name: &str) -> bool {
    name.starts_with("REINS_") || (starts_as(name, PROVIDER_KEYS) && is_secret_name(name))
}

pub(crate) fn names_registry(name: &str) -> bool {
    const NAMES: &str = "\
        COREPACK_NPM_REGISTRY GOPROXY NPM_CONFIG_REGISTRY PIP_EXTRA_INDEX_URL PIP_INDEX_URL \
        UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_INDEX UV_INDEX_URL YARN_NPM_REGISTRY_SERVER \
        YARN_REGISTRY";
    let name = name.to_uppercase();
    NAMES.split_whitespace().any(|known| name == known)
        || (name.starts_with("CARGO_REGISTRIES_") && name.ends_with("_INDEX"))
}

pub(crate) fn without_misleading(given: &Env) -> Env {
    let mut env = given.clone();
    env.retain(|name, _| !is_misleading(name));
    env
}

/// The user's environment less its secrets, but for those whose names `keeps` takes.
fn scrub(given: &Env, secrets: &Secrets, keeps: impl Fn(&str) -> bool) -> Env {
    let (all, own) = (secrets.masker(false), secrets.masker(true));
    let passes = |name: &str, value: &str| {
        // Nothing works without these, even where an address holds a password. With no registry
        // of the user's, a package of the same name would come from the public one.
        let is_vital = ["PATH", "HOME"].contains(&name)
            || name.to_uppercase().ends_with("_PROXY")
            || names_registry(name);
        let has_password = value.contains('@') && passwords_in(value).next().is_some();
        let is_secret = is_secret_name(name) || has_password || all.finds(value);
        let is_wanted = is_vital || !is_secret || (keeps(name) && !own.finds(value));
        is_wanted && !is_reins_own(name) && !is_misleading(name)
    };
    let kept = given.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    kept.filter(|(name, value)| passes(name, value))
        .chain(UNATTENDED.iter().copied())
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}

pub(crate) fn scrubbed(given: &Env, secrets: &Secrets) -> Env {
    scrub(given, secrets, |_| false)
}

pub(crate) fn outside(given: &Env, secrets: &Secrets) -> Env {
    let mut env = scrub(given, secrets, |name| starts_as(name, CREDENTIALS));
    // A relative folder would let a file in the worktree pass for one of the user's programs.
    if let Some(path) = env.get_mut("PATH") {
        *path = path.split(':').filter(|it| it.starts_with('/')).collect::<Vec<_>>().join(":");
    }
    env
}

pub(crate) fn inside(mut env: Env, access: impl Fn(&Path) -> Access) -> Env {
    env.retain(|name, value| {
        let name = name.as_str();
        let is_lost = (READ_PLACES.contains(&name) && access(value.as_ref()) == Access::Hidden)
            || (WRITTEN_PLACES.contains(&name) && access(value.as_ref()) != Access::Write);
        let is_replaced = name.to_uppercase().ends_with("_PROXY")
            || name.eq_ignore_ascii_case("npm_config_cache")
            || OF_SESSION.split_whitespace().any(|known| name == known);
        !(is_replaced || (is_lost && value.starts_with('/')))
    });
    // The cache is on another mount, and root has no right there to give files away.
    env.insert("UV_LINK_MODE".into(), "copy".into());
    if rustix::process::getuid().is_root() {
        env.entry("TAR_OPTIONS".into()).or_insert("--no-same-owner".into());
    }
    env
}

/// The ticket tells the proxy which command a connection comes from.
pub(crate) fn route_through_proxy(env: &mut Env, ticket: &str, port: u16) {
    let mut set = |name: &str, value: &str| env.insert(name.to_owned(), value.to_owned());
    let address = format!("http://reins:{ticket}@127.0.0.1:{port}");
    for name in PROXY_VARIABLES.split_whitespace() {
        set(name, &address);
    }
    for name in ["NO_PROXY", "no_proxy", "npm_config_noproxy"] {
        set(name, DIRECT);
    }
    set(TICKET_VARIABLE, &format!("{ticket}@{port}"));
    set("GIT_HTTP_PROXY_AUTHMETHOD", "basic");
    set("NODE_USE_ENV_PROXY", "1");
    let java = format!(
        " -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort={port} -Dhttps.proxyHost=127.0.0.1 \
         -Dhttps.proxyPort={port} -Daether.connector.http.useSystemProperties=true"
    );
    for name in ["GRADLE_OPTS", "MAVEN_OPTS", "SBT_OPTS"] {
        env.entry(name.to_owned()).or_default().push_str(&java);
    }
}
