//! Serves fetches, in version 2 of git's protocol.
//!
//! There a client first lists refs, and then asks for objects by id. So the gateway passes on the
//! remote's list, downloads just what is asked for, and lets `git upload-pack` send it from the store.

use std::fs::File;
use std::io::{BufReader, Seek};
use std::process::Stdio;

use hyper::body::Incoming;
use hyper::{HeaderMap, Request, StatusCode};
use reins_protocol::Problem;

use super::listing::Listing;
use super::process::{Process, blocking};
use super::reply::{self, Reply, Writer};
use super::upstream::Upstream;
use super::wire::{self, FLUSH, packet};
use crate::files::Context;

pub(super) fn advertise(upstream: &Upstream, headers: &HeaderMap) -> Result<Reply, Problem> {
    let versions = headers.get("git-protocol").and_then(|it| it.to_str().ok()).unwrap_or_default();
    if !versions.split(':').any(|version| version == "version=2") {
        return Err(Problem::new("Reins's gateway serves fetches in version 2 of git's protocol.")
            .hint("Leave `protocol.version` unset."));
    }
    let format = format!("object-format={}\n", upstream.store.format_name());
    let lines = ["version 2\n", "ls-refs\n", "fetch=shallow filter\n", &format];
    let body = [&lines.map(packet).concat(), FLUSH].concat();
    Ok(reply::whole(StatusCode::OK, "application/x-git-upload-pack-advertisement", body))
}

pub(super) async fn serve(
    upstream: Upstream,
    request: Request<Incoming>,
) -> Result<Reply, Problem> {
    let body = wire::save_body(request, &upstream.store.folder).await?;
    let (lines, body) =
        blocking(move || Ok((wire::read_section(&mut BufReader::new(&body))?, body))).await?;
    Ok(reply::streamed("application/x-git-upload-pack-result", |writer| async move {
        let outcome = match values(&lines, "command=").next() {
            Some("ls-refs") => list_refs(&upstream, &lines, &writer).await,
            Some("fetch") => send_objects(&upstream, &lines, body, &writer).await,
            // Before a large request, git sends an empty one to see whether it must sign in.
            None if lines.is_empty() => Ok(()),
            _ => Err(wire::malformed()),
        };
        if let Err(problem) = outcome {
            writer.write(packet(format!("ERR {}", reply::worded(&problem)))).await;
        }
    }))
}

fn values<'a>(lines: &'a [String], prefix: &'a str) -> impl Iterator<Item = &'a str> {
    lines.iter().filter_map(move |line| line.strip_prefix(prefix))
}

async fn list_refs(upstream: &Upstream, lines: &[String], writer: &Writer) -> Result<(), Problem> {
    let prefixes: Vec<_> = values(lines, "ref-prefix ").collect();
    let asked = |option: &str| lines.iter().any(|line| line == option);
    let (with_targets, with_peeled) = (asked("symrefs"), asked("peel"));
    let mut body = Vec::new();
    for (name, found) in Listing::of(upstream).await?.refs {
        if prefixes.is_empty() || prefixes.iter().any(|prefix| name.starts_with(prefix)) {
            let mut line = format!("{} {name}", found.id);
            line.extend(
                found.target.filter(|_| with_targets).map(|it| format!(" symref-target:{it}")),
            );
            line.extend(found.peeled.filter(|_| with_peeled).map(|it| format!(" peeled:{it}")));
            body.extend(packet(line + "\n"));
        }
    }
    writer.write([&body, FLUSH].concat()).await;
    Ok(())
}

async fn send_objects(
    upstream: &Upstream,
    lines: &[String],
    mut body: File,
    writer: &Writer,
) -> Result<(), Problem> {
    download(upstream, lines).await?;
    body.rewind().context("read in", &upstream.store.folder)?;
    let call = upstream.store.git().env("GIT_PROTOCOL", "version=2");
    let call = call.args(["upload-pack", "--stateless-rpc", "."]);
    let mut process = Process::start(call, body.into(), Stdio::piped())?;
    // It reports its own failures to the client.
    let stdout = process.0.stdout.take();
    let send = async {
        if let Some(stdout) = stdout {
            writer.copy(stdout).await;
        }
    };
    tokio::join!(send, process.finish(b"")).1.map(drop)
}

/// Gives the store all that the answer to this request may hold.
async fn download(upstream: &Upstream, lines: &[String]) -> Result<(), Problem> {
    let mut wanted: Vec<_> = values(lines, "want ").collect();
    wanted.sort_unstable();
    wanted.dedup();
    if !wanted.iter().all(|id| upstream.store.format.is_id(id)) {
        return Err(wire::malformed());
    }
    let mut options = Vec::new();
    if upstream.is_partial {
        let filter = values(lines, "filter ").next().map(|filter| format!("--filter={filter}"));
        let names_no_history = values(lines, "have ").next().is_none();
        if let Some(filter) = filter.as_ref().filter(|_| names_no_history) {
            return upstream.fill_in(&wanted, filter).await;
        }
        options.extend(filter);
    }

    let mut cuts = upstream.store.shallow()?;
    if !cuts.is_empty() {
        values(lines, "shallow ").for_each(|id| _ = cuts.remove(id));
        let depth = values(lines, "deepen ").next().and_then(|depth| depth.parse::<u32>().ok());
        let deepens_otherwise = values(lines, "deepen-").next().is_some();
        match depth.filter(|_| !deepens_otherwise) {
            Some(depth) => options.push(format!("--depth={depth}")),
            // The client expects history from behind a commit at which the store's ends.
            None if deepens_otherwise || !cuts.is_empty() => options.push("--unshallow".into()),
            None => {}
        }
    }
    upstream.fetch(&wanted, &options).await
}
