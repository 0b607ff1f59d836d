//! Lets git inside the sandbox reach the repo's own remotes, with credentials that stay outside.
//!
//! It is a server of git's smart HTTP protocol, and no tunnel: a client never exchanges a byte with
//! the real remote. For each request the gateway runs the user's git in a repo of its own, the
//! [`store`], so any transport and any way of signing in works as it does for the user.

mod fetch;
mod lfs;
mod listing;
mod names;
mod process;
mod push;
mod reply;
mod store;
mod untracked;
mod upstream;
mod wire;

use std::convert::Infallible;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use reins_protocol::{Problem, PushedRef};
use tokio::io::{AsyncRead, AsyncWrite};

use self::process::blocking;
use self::reply::Reply;
use self::upstream::{Direction, Upstream};
use crate::routes::{LAST_SEGMENT, Route, Routes, with_nested};
use crate::site::key_of;
use crate::{Git, Site};

/// Takes a remote's address, without credentials, and the refs that a push would move there. Its
/// error is shown to the client. Its future is dropped if the client hangs up.
pub type Judge =
    Arc<dyn Fn(String, Vec<PushedRef>) -> BoxFuture<'static, Result<(), String>> + Send + Sync>;

/// Serves one HTTP connection. Dropping the future ends every process that it started.
pub async fn serve_gateway(
    git: Git,
    sites: Vec<Site>,
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    judge: Judge,
) {
    let service = service_fn(move |request| {
        let answer = answer(git.clone(), sites.clone(), judge.clone(), request);
        async {
            let refuse = |problem| reply::refusal(StatusCode::FORBIDDEN, &problem);
            Ok::<_, Infallible>(answer.await.unwrap_or_else(refuse))
        }
    });
    // An error here means that the client left or spoke no HTTP, and there is nobody to tell.
    let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
}

/// What a request's path names.
struct Target {
    git: Git,
    /// All of the space's repos.
    sites: Vec<Site>,
    /// The one whose remote it is.
    site: Site,
    routes: Routes,
    route: Route,
}

impl Target {
    fn find(git: Git, sites: &[Site], site_key: &str, route_key: &str) -> Result<Self, Problem> {
        let sites: Vec<_> = sites.iter().map(Site::resolved).collect::<Result<_, _>>()?;
        let sites: Vec<_> = sites.iter().flat_map(with_nested).collect();
        let site = sites.iter().find(|site| key_of(&site.worktree) == site_key);
        let site = site.ok_or_else(not_a_remote)?.clone();
        let routes = Routes::read(&git, &site.checkout)?;
        let route = routes.list.iter().find(|route| route.key() == route_key);
        let route = route.ok_or_else(not_a_remote)?.clone();
        Ok(Self { git, sites, site, routes, route })
    }

    async fn open(self, direction: Direction) -> Result<Upstream, Problem> {
        blocking(move || Upstream::open(self, direction)).await
    }
}

async fn answer(
    git: Git,
    sites: Vec<Site>,
    judge: Judge,
    request: Request<Incoming>,
) -> Result<Reply, Problem> {
    let uri = request.uri().clone();
    let segments: Vec<_> = uri.path().splitn(4, '/').map(str::to_owned).collect();
    let Ok([_, site_key, route_key, rest]) = <[String; 4]>::try_from(segments) else {
        return Err(not_a_remote());
    };
    let rest = rest.strip_prefix(LAST_SEGMENT).ok_or_else(not_a_remote)?;
    let target = blocking(move || Target::find(git, &sites, &site_key, &route_key)).await?;

    let is_post = request.method() == Method::POST;
    match (is_post, rest, uri.query()) {
        (false, "/info/refs", Some("service=git-upload-pack")) => {
            fetch::advertise(&target.open(Direction::Fetch).await?, request.headers())
        }
        (true, "/git-upload-pack", _) => {
            fetch::serve(target.open(Direction::Fetch).await?, request).await
        }
        (false, "/info/refs", Some("service=git-receive-pack")) => {
            push::advertise(&target.open(Direction::Push).await?).await
        }
        (true, "/git-receive-pack", _) => {
            push::serve(target.open(Direction::Push).await?, request, judge).await
        }
        (true, "/info/lfs/objects/batch", _) => lfs::batch(request).await,
        (false, ..) if let Some(object) = rest.strip_prefix("/info/lfs/objects/") => {
            Ok(lfs::download(&target.open(Direction::Fetch).await?, object).await)
        }
        _ if rest.starts_with("/info/lfs/") => Ok(lfs::unsupported()),
        // Git rewrites by prefix, so `repo-two` comes here when `repo` is a remote. It is sent back
        // to where it meant to go, as a stranger.
        (false, _, Some(query)) if target.route.address.starts_with("http") => {
            reply::redirect(&format!("{}{rest}?{query}", target.route.address))
                .ok_or_else(not_a_remote)
        }
        _ => Err(not_a_remote()),
    }
}

fn not_a_remote() -> Problem {
    Problem::new("This address is not a remote of the user's checkout, so Reins does not serve it.")
        .hint("Use one of the repo's own remotes, or run the command outside the sandbox.")
}
