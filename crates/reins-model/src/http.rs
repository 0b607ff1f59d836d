//! The one HTTP client: keys, proxies, redirects, and bodies read within limits.

use std::error::Error;
use std::io;
use std::time::Duration;

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use reins_protocol::Api;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, LOCATION};
use reqwest::{Client, NoProxy, Proxy, Response, redirect};
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio::sync::OnceCell;
use tokio::time::timeout;
use tokio_util::bytes::Bytes;
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;
use url::Url;

use crate::ErrorKind;
use crate::explain::span;
use crate::failure::Failure;
use crate::provider::{BEARER_VARIABLE, Endpoint, Environment, Source, clean};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(6);
/// Of a body as it travels, where each token of a reply comes wrapped in some 300 bytes.
const BODY_LIMIT: usize = 128 * 1024 * 1024;
const ERROR_LIMIT: usize = 256 * 1024;

pub(crate) struct Http {
    /// Made on first use, since loading the system's certificates takes a while.
    client: OnceCell<Client>,
    http_proxy: Option<String>,
    https_proxy: Option<String>,
    no_proxy: String,
}

impl Http {
    pub(crate) fn new(environment: &Environment) -> Self {
        let get = |name: &str| {
            let value = clean(environment.get(name));
            value.or_else(|| clean(environment.get(&name.to_uppercase()))).map(str::to_owned)
        };
        let no_proxy = get("no_proxy").unwrap_or_default();
        let proxy = |name| get(name).or_else(|| get("all_proxy")).filter(|_| no_proxy != "*");
        Self {
            client: OnceCell::new(),
            http_proxy: proxy("http_proxy"),
            https_proxy: proxy("https_proxy"),
            no_proxy: format!("localhost,127.0.0.0/8,::1,{no_proxy}"),
        }
    }

    async fn client(&self) -> Result<&Client, Failure> {
        let build = async || {
            // reqwest itself strips `Authorization` from a redirect, but not `x-api-key`.
            let same_origin = redirect::Policy::custom(|attempt| {
                let stays =
                    attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
                if stays && attempt.previous().len() <= 5 {
                    attempt.follow()
                } else {
                    attempt.stop()
                }
            });
            let mut builder = Client::builder()
                .user_agent(concat!("reins/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(CONNECT_TIMEOUT)
                .redirect(same_origin)
                .referer(false)
                .no_proxy();
            let http = self.http_proxy.as_ref().map(Proxy::http);
            for proxy in http.into_iter().chain(self.https_proxy.as_ref().map(Proxy::https)) {
                match proxy {
                    Ok(proxy) => {
                        builder =
                            builder.proxy(proxy.no_proxy(NoProxy::from_string(&self.no_proxy)));
                    }
                    Err(_) => tracing::warn!("a proxy variable holds no address, and is ignored"),
                }
            }
            builder.build().map_err(transport_failure)
        };
        self.client.get_or_try_init(build).await
    }

    /// A POST if there is a body, else a GET. Gives a response only if its status is a success.
    pub(crate) async fn send(
        &self,
        endpoint: &Endpoint,
        api: Api,
        url: Url,
        body: Option<&Value>,
    ) -> Result<Response, Failure> {
        let headers = headers(endpoint, api)?;
        let client = self.client().await?;
        let request = match body {
            Some(body) => client.post(url).json(body),
            None => client.get(url),
        };
        let response = request.headers(headers).send().await.map_err(transport_failure)?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (response.status(), response.headers().clone());
        let body = whole(response, ERROR_LIMIT).await.unwrap_or_default();
        let mut failure = Failure::of_response(status.as_u16(), &headers, &body);
        if status.is_redirection() {
            let target = headers.get(LOCATION).and_then(|to| Url::parse(to.to_str().ok()?).ok());
            let target = target.map_or("elsewhere".to_owned(), |url| {
                format!("to {}", url.origin().ascii_serialization())
            });
            failure.detail = format!("it redirects {target}, where the key is not sent");
        }
        Err(failure)
    }

    pub(crate) async fn json(
        &self,
        endpoint: &Endpoint,
        api: Api,
        url: Url,
        body: Option<&Value>,
    ) -> Result<Value, Failure> {
        let text = whole(self.send(endpoint, api, url, body).await?, BODY_LIMIT).await?;
        serde_json::from_str(&text)
            .map_err(|_| Failure::new(ErrorKind::WrongAddress, "its answer is not JSON"))
    }
}

fn headers(endpoint: &Endpoint, api: Api) -> Result<HeaderMap, Failure> {
    let mut headers = HeaderMap::new();
    if api == Api::Messages {
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    }
    let Some(key) = &endpoint.key else {
        return if endpoint.needs_key() {
            Err(Failure::new(ErrorKind::Auth, ""))
        } else {
            Ok(headers)
        };
    };
    let is_token = matches!(&key.source, Source::Variable(name) if name == BEARER_VARIABLE);
    let (name, value) = match api {
        Api::Messages if !is_token => ("x-api-key", key.value.clone()),
        Api::Gemini => ("x-goog-api-key", key.value.clone()),
        _ => (AUTHORIZATION.as_str(), format!("Bearer {}", key.value)),
    };
    let mut value = HeaderValue::try_from(value).map_err(|_| {
        Failure::new(ErrorKind::Auth, "it holds a line break or another control character")
    })?;
    value.set_sensitive(true);
    headers.insert(name, value);
    Ok(headers)
}

fn transport_failure(error: reqwest::Error) -> Failure {
    let never_sent = error.is_connect() || error.is_builder();
    let kind = if never_sent { ErrorKind::Unreachable } else { ErrorKind::Cut };
    let is_timeout = error.is_timeout();
    let mut failure = Failure::new(kind, root_cause(&error.without_url()));
    failure.is_timeout = is_timeout;
    failure
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// Fails if `work` takes longer than `patience`.
pub(crate) async fn within<T>(
    patience: Duration,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    timeout(patience, work).await.unwrap_or_else(|_| {
        Err(Failure::new(ErrorKind::Stalled, format!("nothing came for {}", span(patience))))
    })
}

/// The body's chunks, ending in `FileTooLarge` once they are over `limit`.
fn chunks(response: Response, limit: usize) -> BoxStream<'static, io::Result<Bytes>> {
    let mut size = 0;
    let chunks = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| io::Error::other(root_cause(&error.without_url())))?;
        size += chunk.len();
        if size > limit { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(chunk) }
    });
    chunks.boxed()
}

fn body_failure(error: &(dyn Error + 'static)) -> Failure {
    match error.downcast_ref::<io::Error>().map(io::Error::kind) {
        Some(io::ErrorKind::FileTooLarge) => {
            Failure::new(ErrorKind::TooLarge, format!("the limit is {} MB", BODY_LIMIT >> 20))
        }
        _ => error
            .source()
            .map_or_else(|| Failure::new(ErrorKind::Cut, error.to_string()), body_failure),
    }
}

async fn whole(response: Response, limit: usize) -> Result<String, Failure> {
    let chunks: Vec<_> =
        chunks(response, limit).try_collect().await.map_err(|error| body_failure(&error))?;
    Ok(String::from_utf8_lossy(&chunks.concat()).into_owned())
}

/// The payload of each event of a reply. A server that does not stream sends one.
pub(crate) fn events(response: Response, api: Api) -> BoxStream<'static, Result<String, Failure>> {
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let is = |wanted| content_type.is_some_and(|given| given.starts_with(wanted));
    if is("text/html") {
        let failure = Failure::new(ErrorKind::WrongAddress, "it sent a web page");
        stream::iter([Err(failure)]).boxed()
    } else if api == Api::Ollama {
        let reader = StreamReader::new(chunks(response, BODY_LIMIT));
        let lines = FramedRead::new(reader, LinesCodec::new());
        lines
            .map_err(|error| match error {
                tokio_util::codec::LinesCodecError::Io(error) => body_failure(&error),
                other => body_failure(&other),
            })
            .boxed()
    } else if is("application/json") {
        stream::once(whole(response, BODY_LIMIT)).boxed()
    } else {
        // The blank line completes a last event that the server left unterminated.
        let ending = stream::iter([Ok(Bytes::from_static(b"\n\n"))]);
        let events = SseByteStream::new(chunks(response, BODY_LIMIT).chain(ending));
        events
            .map_ok(|event| event.data.unwrap_or_default())
            .map_err(|error| body_failure(&error))
            .boxed()
    }
}
