//! HTTP responses.

use std::convert::Infallible;
use std::future::ready;

use futures_util::{FutureExt, StreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Bytes, Frame};
use hyper::header::{CONTENT_TYPE, HeaderValue, LOCATION};
use hyper::{Response, StatusCode};
use reins_protocol::Problem;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::mpsc;

type Body = UnsyncBoxBody<Bytes, Infallible>;
pub(super) type Reply = Response<Body>;

pub(super) fn whole(status: StatusCode, kind: &'static str, body: impl Into<Bytes>) -> Reply {
    let mut reply = of_kind(kind, Full::new(body.into()).boxed_unsync());
    *reply.status_mut() = status;
    reply
}

/// Git prints a body of plain text.
pub(super) fn refusal(status: StatusCode, problem: &Problem) -> Reply {
    whole(status, "text/plain; charset=utf-8", worded(problem) + "\n")
}

pub(super) fn redirect(address: &str) -> Option<Reply> {
    let mut reply = whole(StatusCode::FOUND, "text/plain", "");
    reply.headers_mut().insert(LOCATION, HeaderValue::from_str(address).ok()?);
    Some(reply)
}

pub(super) fn worded(problem: &Problem) -> String {
    match &problem.hint {
        Some(hint) => format!("{} {hint}", problem.message),
        None => problem.message.clone(),
    }
}

/// A reply that `work` writes as it goes. The work is part of the body, so it is dropped when the
/// client hangs up.
pub(super) fn streamed<Work>(kind: &'static str, work: impl FnOnce(Writer) -> Work) -> Reply
where
    Work: Future<Output = ()> + Send + 'static,
{
    let (sender, mut receiver) = mpsc::channel(4);
    let work = work(Writer(sender)).into_stream().filter_map(|()| ready(None));
    let pieces = stream::poll_fn(move |context| receiver.poll_recv(context));
    let frames = stream::select(pieces, work).map(|piece| Ok(Frame::data(piece)));
    of_kind(kind, StreamBody::new(frames).boxed_unsync())
}

pub(super) struct Writer(mpsc::Sender<Bytes>);

impl Writer {
    pub async fn write(&self, bytes: impl Into<Bytes>) {
        // The receiver lives as long as the work that writes.
        let _ = self.0.send(bytes.into()).await;
    }

    /// A failure to read cuts the reply short, which the client notices.
    pub async fn copy(&self, mut source: impl AsyncRead + Unpin) {
        let mut buffer = vec![0; 64 * 1024];
        while let Ok(length @ 1..) = source.read(&mut buffer).await {
            self.write(buffer[..length].to_vec()).await;
        }
    }
}

fn of_kind(kind: &'static str, body: Body) -> Reply {
    let mut reply = Response::new(body);
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    reply
}
