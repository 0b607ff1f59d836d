//! Lets git inside the sandbox reach the repo's own remotes, with credentials that stay outside.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use reins_protocol::PushedRef;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::{Git, Site};

/// Takes a remote's address, without credentials, and the refs that a push would move there.
pub type Judge =
    Arc<dyn Fn(String, Vec<PushedRef>) -> BoxFuture<'static, Result<(), String>> + Send + Sync>;

/// Serves one HTTP connection.
pub async fn serve_gateway(
    _git: Git,
    _sites: Vec<Site>,
    _stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    _judge: Judge,
) {
}
