//! Serves pushes: takes the updates and their objects, has them judged, and only then makes them.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::{Request, StatusCode};
use reins_protocol::{Problem, PushedRef};
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use super::listing::Listing;
use super::names::Names;
use super::process::{self, blocking};
use super::reply::{self, Reply, Writer};
use super::store::Arrival;
use super::untracked::Private;
use super::upstream::{REMOTE, Upstream};
use super::wire::{self, DATA_BAND, FLUSH, MESSAGE_BAND, on_band, packet};
use super::{Judge, lfs};
use crate::index::ObjectFormat;

/// With `no-thin` a pack can be read before the store has what the remote has.
const CAPABILITIES: &str =
    "report-status delete-refs side-band-64k quiet atomic ofs-delta no-thin push-options";
const HEARTBEAT: Duration = Duration::from_secs(3);
/// They must fit on one command line.
const MOST_REFS: usize = 2000;

pub(super) async fn advertise(upstream: &Upstream) -> Result<Reply, Problem> {
    let listing = Listing::of(upstream).await?;
    let mut lines: Vec<_> =
        listing.pushable().map(|(name, found)| format!("{} {name}", found.id)).collect();
    if lines.is_empty() {
        lines.push(format!("{} capabilities^{{}}", upstream.store.format.null_id()));
    }
    lines[0] += &format!("\0{CAPABILITIES} object-format={}", upstream.store.format_name());
    let refs: Vec<_> = lines.into_iter().flat_map(|line| packet(line + "\n")).collect();
    let body = [&packet("# service=git-receive-pack\n"), FLUSH, &refs, FLUSH].concat();
    Ok(reply::whole(StatusCode::OK, "application/x-git-receive-pack-advertisement", body))
}

pub(super) async fn serve(
    upstream: Upstream,
    request: Request<Incoming>,
    judge: Judge,
) -> Result<Reply, Problem> {
    let mut body = wire::save_body(request, &upstream.store.folder).await?;
    let format = upstream.store.format;
    let (order, pack) = blocking(move || Ok((Order::read(&mut body, format)?, body))).await?;
    Ok(reply::streamed("application/x-git-receive-pack-result", |writer| async move {
        // Before a large request, git sends an empty one to see whether it must sign in.
        if order.updates.is_empty() {
            return;
        }
        let has_bands = order.asks("side-band-64k");
        let mut report = Report::default();
        let outcome = tokio::select! {
            outcome = carry_out(&upstream, &order, pack, &judge, &mut report) => outcome,
            () = keep_alive(&writer), if has_bands => Ok(()),
        };
        let rest = outcome.map_or_else(|it| reply::worded(&it), |()| "no answer".to_owned());
        writer.write(report.finish(&order, &rest, has_bands)).await;
    }))
}

async fn keep_alive(writer: &Writer) {
    let mut beat = interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
    beat.set_missed_tick_behavior(MissedTickBehavior::Delay);
    beat.tick().await;
    let notice = b"Reins is passing this push on, and may be waiting for the user's approval.\n";
    writer.write(on_band(MESSAGE_BAND, notice)).await;
    loop {
        beat.tick().await;
        writer.write(packet([DATA_BAND])).await;
    }
}

/// What a client asks for.
struct Order {
    updates: Vec<PushedRef>,
    capabilities: String,
    options: Vec<String>,
}

impl Order {
    fn read(body: &mut File, format: ObjectFormat) -> Result<Self, Problem> {
        let mut order = Self { updates: vec![], capabilities: String::new(), options: vec![] };
        let id = |id: &str| match format.is_id(id) {
            true => Ok((id != format.null_id()).then(|| id.to_lowercase())),
            false => Err(wire::malformed()),
        };
        for line in wire::read_section(body)?.iter().filter(|it| !it.starts_with("shallow ")) {
            let (command, capabilities) = line.split_once('\0').unwrap_or((line, ""));
            order.capabilities += capabilities;
            let fields: Vec<_> = command.splitn(3, ' ').collect();
            let [old, new, name] = fields[..] else { return Err(wire::malformed()) };
            let (name, old, new) = (name.to_owned(), id(old)?, id(new)?);
            order.updates.push(PushedRef { name, old, new, forced: false, untracked: vec![] });
        }
        if order.asks("push-options") {
            order.options = wire::read_section(body)?;
        }
        Ok(order)
    }

    fn asks(&self, capability: &str) -> bool {
        self.capabilities.split(' ').any(|asked| asked == capability)
    }
}

#[derive(Default)]
struct Report {
    outcomes: HashMap<String, Result<(), String>>,
    /// What the remote said.
    messages: String,
}

impl Report {
    /// `rest` is why the refs with no outcome were not moved.
    fn finish(self, order: &Order, rest: &str, has_bands: bool) -> Vec<u8> {
        let mut status = packet("unpack ok\n");
        let rest = Err(rest.to_owned());
        for PushedRef { name, .. } in &order.updates {
            status.extend(packet(match self.outcomes.get(name).unwrap_or(&rest) {
                Ok(()) => format!("ok {name}\n"),
                Err(reason) => {
                    format!(
                        "ng {name} {}\n",
                        reason.split_whitespace().collect::<Vec<_>>().join(" ")
                    )
                }
            }));
        }
        status.extend(FLUSH);
        if !has_bands {
            return status;
        }
        let messages = on_band(MESSAGE_BAND, self.messages.as_bytes());
        [&messages, &on_band(DATA_BAND, &status), FLUSH].concat()
    }
}

async fn carry_out(
    upstream: &Upstream,
    order: &Order,
    pack: File,
    judge: &Judge,
    report: &mut Report,
) -> Result<(), Problem> {
    if order.updates.len() > MOST_REFS {
        return Err(Problem::new(format!("One push can move at most {MOST_REFS} refs.")));
    }
    if order.updates.iter().map(|it| &it.name).collect::<HashSet<_>>().len() < order.updates.len() {
        return Err(Problem::new("The push names a ref twice."));
    }
    let listing = Listing::of(upstream).await?;
    let names = Names::new(&listing);
    let mut updates = order.updates.clone();
    updates.retain(|update| {
        let is_stale = listing.refs.get(&update.name).map(|it| &it.id) != update.old.as_ref();
        let objection = (names.objection(&update.name))
            .or(is_stale.then(|| "stale info: the remote has moved, so fetch first".to_owned()));
        objection.map(|it| report.outcomes.insert(update.name.clone(), Err(it))).is_none()
    });
    if updates.is_empty() || order.asks("atomic") && updates.len() < order.updates.len() {
        return Err(Problem::new("atomic push failed"));
    }

    let has_pack = order.updates.iter().any(|update| update.new.is_some());
    let arrival = upstream.store.receive(has_pack.then_some(pack)).await?;
    let published = describe(upstream, &listing, &arrival, &mut updates).await?;
    let large_files = lfs::gather(upstream, &arrival, &new_ids(&updates), &published).await?;

    let mut judged = updates.clone();
    for update in &updates {
        for name in names.possible_targets(&update.name) {
            if !judged.iter().any(|it| it.name == name && it.new == update.new) {
                judged.push(PushedRef { name: name.to_owned(), ..update.clone() });
            }
        }
    }
    judge(upstream.address.clone(), judged).await.map_err(Problem::new)?;

    lfs::upload(upstream, &large_files).await?;
    forward(upstream, order, &arrival, &updates, report).await?;
    updates.retain(|update| report.outcomes.get(&update.name) == Some(&Ok(())));
    if updates.is_empty() { Ok(()) } else { arrival.keep(&new_ids(&updates)).await }
}

fn new_ids(updates: &[PushedRef]) -> Vec<&str> {
    updates.iter().filter_map(|update| update.new.as_deref()).collect()
}

/// Fills in `forced` and `untracked`. Returns those of the remote's tips that the store has.
async fn describe(
    upstream: &Upstream,
    listing: &Listing,
    arrival: &Arrival<'_>,
    updates: &mut [PushedRef],
) -> Result<Vec<String>, Problem> {
    let options: Vec<_> =
        upstream.is_partial.then(|| "--filter=blob:none".into()).into_iter().collect();
    let moved = updates.iter().filter(|update| update.new.is_some());
    let mut old: Vec<_> = moved.filter_map(|update| update.old.as_deref()).collect();
    old.sort_unstable();
    old.dedup();
    upstream.fetch(&old, &options).await?;

    // All of a remote can be far more than the user has cloned, so it is downloaded only if the
    // client left out objects that the store lacks, or to rule out a false alarm.
    let tips = listing.tips();
    if !arrival.is_whole(&new_ids(updates)).await? {
        upstream.fetch(&tips, &options).await?;
        if !arrival.is_whole(&new_ids(updates)).await? {
            return Err(Problem::new("missing necessary objects")
                .hint("If the repo is shallow, run `git fetch --unshallow` first."));
        }
    }
    let mut published = upstream.store.present(&tips).await?;
    let private = Private::of(upstream).await?;
    if !private.found_in(arrival, &new_ids(updates), &published).await?.is_empty() {
        upstream.fetch(&tips, &options).await?;
        published = upstream.store.present(&tips).await?;
        for update in updates.iter_mut() {
            let Some(new) = &update.new else { continue };
            update.untracked = private.new_in(arrival, new, &published).await?;
        }
    }

    for update in updates {
        let Some((old, new)) = update.old.as_ref().zip(update.new.as_ref()) else { continue };
        let ancestry = arrival.git(["merge-base", "--is-ancestor", old, new]);
        update.forced = update.name.starts_with("refs/tags/")
            || !process::output(ancestry, "").await?.status.success();
    }
    Ok(published)
}

/// Makes exactly these updates, each only if the ref still has the value that was judged.
async fn forward(
    upstream: &Upstream,
    order: &Order,
    arrival: &Arrival<'_>,
    updates: &[PushedRef],
    report: &mut Report,
) -> Result<(), Problem> {
    let id = |id: &Option<String>| id.clone().unwrap_or_default();
    let call = (upstream.git().env("GIT_OBJECT_DIRECTORY", arrival.objects()))
        .args(["push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-signed"])
        .args(["--recurse-submodules=no"])
        .args(order.asks("atomic").then_some("--atomic"))
        .args(order.options.iter().map(|option| format!("--push-option={option}")))
        .args(updates.iter().map(|it| format!("--force-with-lease={}:{}", it.name, id(&it.old))))
        .args([REMOTE])
        .args(updates.iter().map(|it| format!("{}:{}", id(&it.new), it.name)));
    let output = process::output(call, "").await?;

    for line in upstream.scrub(&output.stderr).lines() {
        if let Some(message) = line.strip_prefix("remote: ") {
            report.messages += &format!("{}\n", message.trim_end());
        }
    }
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let [flag, refspec, summary] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else {
            continue;
        };
        let Some((_, name)) = refspec.split_once(':') else { continue };
        let reason = summary.split_once(" (").and_then(|(_, reason)| reason.strip_suffix(')'));
        let reason = upstream.scrub(reason.unwrap_or(summary).as_bytes());
        report.outcomes.insert(name.to_owned(), if flag == "!" { Err(reason) } else { Ok(()) });
    }
    match updates.iter().all(|update| report.outcomes.contains_key(&update.name)) {
        true => Ok(()),
        false => Err(upstream.failure(&output.stderr)),
    }
}
