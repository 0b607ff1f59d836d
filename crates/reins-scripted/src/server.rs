//! The routes, and the pacing of a stream.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::wire::{self, Chat, Format, Frames, Gemini, Messages, Ollama, Refusal, Responses};
use crate::{Received, Step};

pub(crate) struct Stage {
    script: Mutex<Script>,
    releases: Semaphore,
}

#[derive(Default)]
pub(crate) struct Script {
    pub(crate) steps: VecDeque<Step>,
    pub(crate) requests: Vec<Received>,
    pub(crate) key: Option<String>,
}

impl Stage {
    pub(crate) fn new(steps: Vec<Step>) -> Self {
        let script = Script { steps: steps.into(), ..Script::default() };
        Self { script: Mutex::new(script), releases: Semaphore::new(0) }
    }

    pub(crate) fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn release(&self) {
        self.releases.add_permits(1);
    }

    fn wrong_key(&self, format: &dyn Format, headers: &HeaderMap) -> Option<Refusal> {
        let given = headers.get(format.key_header()).and_then(|value| value.to_str().ok());
        let given = given.unwrap_or_default().trim_start_matches("Bearer ");
        let wrong = self.script().key.as_ref().is_some_and(|key| key != given);
        wrong.then(|| Refusal::WrongKey(given.to_owned()))
    }
}

type Shared = State<Arc<Stage>>;

pub(crate) async fn serve(listener: std::net::TcpListener, stage: Arc<Stage>) -> io::Result<()> {
    let router = Router::new()
        .route("/v1/chat/completions", completion(&Chat))
        .route("/v1/responses", completion(&Responses))
        .route("/v1/messages", completion(&Messages))
        .route("/v1beta/models/{call}", completion(&Gemini))
        .route("/api/chat", completion(&Ollama))
        .route("/v1/models", listing(&Chat))
        .route("/v1beta/models", listing(&Gemini))
        .route("/api/tags", listing(&Ollama))
        .route("/api/show", post(async || Json(wire::ollama_details())))
        .route("/_script", post(append))
        .route("/_release", post(async |State(stage): Shared| stage.release()))
        .route("/_key", post(set_key))
        .route(
            "/_requests",
            get(async |State(stage): Shared| Json(stage.script().requests.clone())),
        )
        .layer(DefaultBodyLimit::disable())
        .with_state(stage);
    let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|socket| {
        // Without it, small chunks wait on delayed acknowledgements and spoil benchmarks.
        let _ = socket.set_nodelay(true);
    });
    axum::serve(listener, router).await
}

async fn append(State(stage): Shared, body: Bytes) -> Result<(), (StatusCode, String)> {
    stage.script().steps.extend(parse::<Vec<Step>>(&body)?);
    Ok(())
}

async fn set_key(State(stage): Shared, body: Bytes) -> Result<(), (StatusCode, String)> {
    #[derive(Deserialize)]
    struct Key {
        key: Option<String>,
    }
    stage.script().key = parse::<Key>(&body)?.key;
    Ok(())
}

fn parse<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, (StatusCode, String)> {
    serde_json::from_slice(body).map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))
}

fn listing(format: &'static dyn Format) -> MethodRouter<Arc<Stage>> {
    get(async move |State(stage): Shared, uri: Uri, headers: HeaderMap| {
        let format = if headers.contains_key("anthropic-version") { &Messages } else { format };
        match stage.wrong_key(format, &headers) {
            Some(refusal) => refuse(format, &refusal),
            None => Json(format.listing(uri.query().unwrap_or_default())).into_response(),
        }
    })
}

fn completion(format: &'static dyn Format) -> MethodRouter<Arc<Stage>> {
    post(async move |State(stage): Shared, uri: Uri, headers: HeaderMap, body: Bytes| {
        let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        let request = Received {
            path: uri.to_string(),
            headers: headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect(),
            body: serde_json::from_slice(&body).unwrap_or(Value::Null),
        };
        let refusal = stage.wrong_key(format, &headers).or_else(|| match format.model(&request) {
            "" => Some(Refusal::Status(400, "model: Field required".into())),
            "missing" => Some(Refusal::UnknownModel),
            _ => format.check(&request).err().map(|message| Refusal::Status(400, message)),
        });
        let mut script = stage.script();
        script.requests.push(request.clone());
        if let Some(refusal) = refusal {
            return refuse(format, &refusal);
        }
        let Some(step) = script.steps.pop_front() else {
            return refuse(format, &Refusal::Status(400, "The script has no step left.".into()));
        };
        let serial = script.requests.len();
        drop(script);
        answer(stage, format, &step, &request, serial)
    })
}

fn refuse(format: &dyn Format, refusal: &Refusal) -> Response {
    let (status, body) = format.refusal(refusal);
    (status_code(status), Json(body)).into_response()
}

fn status_code(status: u16) -> StatusCode {
    StatusCode::from_u16(status).expect("a step's status has three digits")
}

fn answer(
    stage: Arc<Stage>,
    format: &dyn Format,
    step: &Step,
    request: &Received,
    serial: usize,
) -> Response {
    let content_type = [(header::CONTENT_TYPE, format.content_type())];
    let mut response = match (&step.raw, step.status) {
        (Some(raw), status) => {
            (status_code(status.unwrap_or(200)), content_type, raw.clone()).into_response()
        }
        (None, Some(status)) => {
            let message = step.text.as_deref().unwrap_or("Scripted failure");
            refuse(format, &Refusal::Status(status, message.to_owned()))
        }
        (None, None) if step.overflow => refuse(format, &Refusal::Overflow),
        (None, None) => {
            (content_type, paced(stage, step, format.stream(step, request, serial))).into_response()
        }
    };
    if let Some(seconds) = step.retry_after {
        response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
    }
    for (name, value) in &step.headers {
        let name = HeaderName::try_from(name).expect("a valid header name");
        response.headers_mut().insert(name, value.parse().expect("a valid header value"));
    }
    response
}

fn paced(stage: Arc<Stage>, step: &Step, frames: Frames) -> Body {
    let hold_at = step.hold.then(|| frames.hold_at());
    let delay = Duration::from_millis(step.delay_ms);
    // The empty last chunk gives a stream that is both held and cut a place to wait.
    let chunks = frames.into_chunks(step.cut).into_iter().chain([String::new()]);
    Body::from_stream(stream::iter(chunks.enumerate()).then(move |(index, chunk)| {
        let stage = Arc::clone(&stage);
        async move {
            if hold_at == Some(index) {
                stage.releases.acquire().await.expect("an open semaphore").forget();
            }
            if index > 0 && !delay.is_zero() {
                tokio::time::sleep(delay).await;
            }
            Ok::<_, Infallible>(chunk)
        }
    }))
}
