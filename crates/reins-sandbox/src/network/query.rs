//! Runs a plain read-only query outside the sandbox, for a shim inside it.
//!
//! Anything in the sandbox can pose as a shim, so nothing that it says is taken on trust: the
//! warden judges the very arguments that run, and the program is looked up here.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::process::Command;

use super::Network;
use super::proxy::hang_up;
use crate::confine::toolchains::{is_program, search_path};
use crate::confine::{Access, Site};
use crate::supervisor::PROGRAM;
use crate::supervisor::shim::{DECLINED, Query, STATUS, STDERR, STDOUT};
use crate::{Confinement, environment};

const QUERY_LIMIT: u64 = 4 * 1024 * 1024;

pub(crate) fn is_bare_name(program: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.+".contains(&byte);
    !program.is_empty() && !program.starts_with('.') && program.bytes().all(is_plain)
}

pub(super) async fn attend(
    mut client: BufReader<TcpStream>,
    site: &Site,
    network: &Network,
) -> io::Result<()> {
    let mut line = Vec::new();
    (&mut client).take(QUERY_LIMIT).read_until(b'\n', &mut line).await?;
    let query = serde_json::from_slice(line.get(1..).unwrap_or_default())?;
    let mut client = client.into_inner();
    let Some(mut command) = prepare(query, site, network).await else {
        return send(&mut client, DECLINED, &[]).await;
    };
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    // The supervisor ends the program when its stdin closes, as it does when this is dropped.
    let (Some(_lifeline), Some(mut output), Some(mut errors)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::Error::other("the query has no pipes"));
    };
    let (mut printed, mut complained) = (vec![0; 32 * 1024], vec![0; 4096]);
    let mut is_open = [true; 2];
    while is_open.contains(&true) {
        let (stream, kind, bytes) = tokio::select! {
            count = output.read(&mut printed), if is_open[0] => (0, STDOUT, &printed[..count?]),
            count = errors.read(&mut complained), if is_open[1] => (1, STDERR, &complained[..count?]),
            () = hang_up(&client) => return Ok(()),
        };
        is_open[stream] = !bytes.is_empty();
        send(&mut client, kind, bytes).await?;
    }
    let status = child.wait().await?;
    let code = status.code().unwrap_or(128 + status.signal().unwrap_or(0));
    send(&mut client, STATUS, &[code as u8]).await
}

async fn send(client: &mut TcpStream, kind: u8, bytes: &[u8]) -> io::Result<()> {
    client.write_all(&[&[kind], &(bytes.len() as u32).to_be_bytes()[..], bytes].concat()).await
}

/// `None` if it is to run inside.
async fn prepare(query: Query, site: &Site, network: &Network) -> Option<Command> {
    let Query { ticket, arguments, cwd } = query;
    let caller = network.registry.holder_of(&ticket)?;
    let (name, rest) = arguments.split_first()?;
    if !is_bare_name(name) || !caller.terms.queries.contains(name) {
        return None;
    }
    let confinement = &*site.confinement;
    let cwd = site.layout.source_of(&cwd)?.canonicalize().ok()?;
    if site.layout.access(&cwd) == Access::Hidden {
        return None;
    }
    let mut env = environment::outside(&network.env, &network.secrets);
    env.extend(confinement.outside_env.iter().cloned());
    let folders: Vec<PathBuf> = search_path(&env).filter(|it| is_users(it, confinement)).collect();
    let mut programs = folders.iter().map(|folder| folder.join(name));
    let program = programs.find(|path| is_program(path) && is_users(path, confinement))?;
    env.insert("PATH".into(), std::env::join_paths(folders).ok()?.into_string().ok()?);
    if !network.warden.query(&caller.terms.origin, &arguments, &cwd).await {
        return None;
    }
    let mut command = Command::new(&network.launcher.program);
    command.args(&network.launcher.args).arg(PROGRAM).arg(program).args(rest);
    command.env_clear().envs(env).current_dir(cwd);
    Some(command)
}

/// Whether no agent can have written it, in this space or another.
fn is_users(path: &Path, confinement: &Confinement) -> bool {
    let Confinement { worktrees, temp, caches, binds, hidden, .. } = confinement;
    let shared = binds.iter().filter(|bind| bind.writable).map(|bind| &bind.source);
    let mut written = worktrees.iter().chain([temp, caches]).chain(hidden).chain(shared);
    let Ok(real) = path.canonicalize() else { return false };
    !written.any(|folder| real.starts_with(folder) || path.starts_with(folder))
}
