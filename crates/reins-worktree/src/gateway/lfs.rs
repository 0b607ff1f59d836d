//! Git LFS, through the user's own `git-lfs`.
//!
//! A download is passed on at once. An upload would reach the remote before the judge has spoken,
//! so the client is told that it need send nothing. When its push arrives, the gateway takes the
//! objects that the new commits point at from the worktree, and uploads them once the push may go.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::HOST;
use hyper::{Request, StatusCode};
use reins_protocol::Problem;
use serde::Deserialize;
use serde_json::{Value, json};

use super::process::{self, Process, blocking};
use super::reply::{self, Reply};
use super::store::Arrival;
use super::untracked::range;
use super::upstream::{REMOTE, Upstream};
use super::wire;
use crate::agent_repository::AgentRepository;
use crate::files::Context;
use crate::index::ObjectFormat;

const POINTER_START: &str = "version https://git-lfs.github.com/spec/v1\n";
const POINTER_SIZES: std::ops::Range<usize> = 120..1024;
const LARGEST_BATCH: usize = 16 << 20;
const UPLOADS_AT_ONCE: usize = 1000;

#[derive(Deserialize)]
struct Batch {
    operation: String,
    objects: Vec<Object>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Object {
    oid: String,
    size: u64,
}

impl Object {
    fn new(oid: &str, size: &str) -> Option<Self> {
        let size = size.parse().ok()?;
        ObjectFormat::Sha256.is_id(oid).then(|| Self { oid: oid.to_owned(), size })
    }

    fn from_pointer(text: &str) -> Option<Self> {
        let field = |name: &str| text.lines().find_map(|line| line.strip_prefix(name));
        Self::new(field("oid sha256:")?, field("size ")?)
    }

    fn path_in(&self, store: &Path) -> PathBuf {
        store.join(&self.oid[..2]).join(&self.oid[2..4]).join(&self.oid)
    }
}

pub(super) async fn batch(request: Request<Incoming>) -> Result<Reply, Problem> {
    let host = request.headers().get(HOST).and_then(|host| host.to_str().ok());
    let folder = request.uri().path().trim_end_matches("batch");
    let base = format!("http://{}{folder}", host.ok_or_else(wire::malformed)?);
    let body = Limited::new(request.into_body(), LARGEST_BATCH).collect().await;
    let batch = body.ok().and_then(|body| serde_json::from_slice(&body.to_bytes()).ok());
    let Batch { operation, objects } = batch.ok_or_else(wire::malformed)?;
    let objects = objects.iter().map(|Object { oid, size }| {
        let mut object = json!({ "oid": oid, "size": size, "authenticated": true });
        if operation == "download" {
            object["actions"] = json!({ "download": { "href": format!("{base}{oid}/{size}") } });
        }
        object
    });
    Ok(answer(StatusCode::OK, &json!({ "objects": objects.collect::<Vec<_>>() })))
}

/// `name` is `<oid>/<size>`.
pub(super) async fn download(upstream: &Upstream, name: &str) -> Reply {
    let opened = async {
        let object = name.split_once('/').and_then(|(oid, size)| Object::new(oid, size));
        let path = fetch(upstream, &object.ok_or_else(wire::malformed)?).await?;
        tokio::fs::File::open(&path).await.context("read", &path)
    };
    match opened.await {
        Ok(file) => reply::streamed("application/octet-stream", |writer| async move {
            writer.copy(file).await;
        }),
        Err(problem) => {
            answer(StatusCode::NOT_FOUND, &json!({ "message": reply::worded(&problem) }))
        }
    }
}

pub(super) fn unsupported() -> Reply {
    let message = "Git LFS locks do not work in the sandbox. Run the command outside it.";
    answer(StatusCode::NOT_IMPLEMENTED, &json!({ "message": message }))
}

fn answer(status: StatusCode, body: &Value) -> Reply {
    reply::whole(status, "application/vnd.git-lfs+json", body.to_string())
}

fn store_of(upstream: &Upstream) -> PathBuf {
    upstream.store.folder.join("lfs/objects")
}

/// Gets one object into the store. Smudging is the only way to ask git-lfs for one by its id.
async fn fetch(upstream: &Upstream, object: &Object) -> Result<PathBuf, Problem> {
    let path = object.path_in(&store_of(upstream));
    if !path.exists() {
        let pointer = format!("{POINTER_START}oid sha256:{}\nsize {}\n", object.oid, object.size);
        let call = upstream.git().args(["lfs", "smudge"]);
        let process = Process::start(call, Stdio::piped(), Stdio::null())?;
        let output = process.finish(pointer.as_bytes()).await?;
        if !path.exists() {
            return Err(upstream.failure(&output.stderr));
        }
    }
    Ok(path)
}

/// Gets into the store every object that the new commits point at.
pub(super) async fn gather(
    upstream: &Upstream,
    arrival: &Arrival<'_>,
    tips: &[&str],
    published: &[String],
) -> Result<Vec<Object>, Problem> {
    let objects = pointers(arrival, tips, published).await?;
    if objects.is_empty() || !uses_lfs(arrival, tips, published).await? {
        return Ok(Vec::new());
    }
    let (sites, format, store) =
        (upstream.sites.clone(), upstream.store.format, store_of(upstream));
    let worktrees = upstream.worktrees.clone();
    blocking(move || {
        sites.iter().try_for_each(|site| {
            // A submodule's git folder may lie in that of the repo around it.
            let top = worktrees.iter().find(|top| site.worktree.starts_with(top));
            let repository = top.and_then(|top| AgentRepository::open(&site.worktree, top, format));
            let agents = repository.and_then(|repository| repository.lfs_objects());
            agents.map_or(Ok(()), |agents| crate::lfs::deliver(&agents, &store))
        })
    })
    .await?;
    for object in &objects {
        let place = object.path_in(&store_of(upstream));
        let mirrors = upstream.sites.iter().map(|site| site.mirror.join("lfs/objects"));
        let mirrored = mirrors.map(|mirror| object.path_in(&mirror)).find(|path| path.exists());
        if let Some((mirrored, folder)) = mirrored.zip(place.parent()).filter(|_| !place.exists()) {
            crate::files::create_folder(folder)?;
            tokio::fs::hard_link(mirrored, &place).await.context("write", &place)?;
        }
        fetch(upstream, object).await.map_err(|_| {
            let oid = &object.oid;
            Problem::new(format!(
                "The Git LFS object {oid} is not in the worktree or on the remote."
            ))
            .hint("Nothing was pushed. Add the file again with git-lfs, in the worktree.")
        })?;
    }
    Ok(objects)
}

pub(super) async fn upload(upstream: &Upstream, objects: &[Object]) -> Result<(), Problem> {
    for objects in objects.chunks(UPLOADS_AT_ONCE) {
        let call = upstream.git().args(["lfs", "push", "--object-id", REMOTE]);
        upstream.run(call.args(objects.iter().map(|object| &object.oid)), "").await?;
    }
    Ok(())
}

async fn pointers(
    arrival: &Arrival<'_>,
    tips: &[&str],
    published: &[String],
) -> Result<Vec<Object>, Problem> {
    if tips.is_empty() {
        return Ok(Vec::new());
    }
    let limit = format!("--filter=blob:limit={}", POINTER_SIZES.end);
    let call = arrival.git(["rev-list", "--objects", "--no-object-names", "--missing=allow-any"]);
    let ids = process::run(call.args([&limit, "--stdin"]), range(tips, published)).await?;
    let call = arrival.git(["cat-file", "--buffer", "--batch-check"]);
    let described = process::text(call, ids).await?;
    let small = described.lines().filter_map(|line| {
        let (id, size) = line.split_once(" blob ")?;
        POINTER_SIZES.contains(&size.parse().ok()?).then(|| format!("{id}\n"))
    });
    let call = arrival.git(["cat-file", "--buffer", "--batch=%(objectsize)"]);
    let contents = process::run(call, small.collect::<String>()).await?;

    let (mut rest, mut objects) = (&contents[..], Vec::new());
    while let Some((content, after)) = next_blob(rest) {
        let pointer = str::from_utf8(content).ok().filter(|it| it.starts_with(POINTER_START));
        objects.extend(pointer.and_then(Object::from_pointer));
        rest = after;
    }
    Ok(objects)
}

/// Splits off `<size>\n<content>\n`.
fn next_blob(batch: &[u8]) -> Option<(&[u8], &[u8])> {
    let (size, rest) = batch.split_at(batch.iter().position(|&byte| byte == b'\n')?);
    let (content, rest) = rest[1..].split_at_checked(str::from_utf8(size).ok()?.parse().ok()?)?;
    Some((content, rest.get(1..)?))
}

/// In a repo that never names the filter, a pointer is an ordinary file, such as a test's sample.
async fn uses_lfs(
    arrival: &Arrival<'_>,
    tips: &[&str],
    published: &[String],
) -> Result<bool, Problem> {
    const ATTRIBUTES: [&str; 2] = ["--", ":(glob)**/.gitattributes"];
    let now = arrival.git(["grep", "--quiet", "--fixed-strings", "filter=lfs"]);
    if process::output(now.args(tips).args(ATTRIBUTES), "").await?.status.code() != Some(1) {
        return Ok(true);
    }
    let earlier = arrival.git(["log", "--format=%H", "-Sfilter=lfs", "--stdin"]).args(ATTRIBUTES);
    Ok(!process::run(earlier, range(tips, published)).await?.is_empty())
}
