//! The `fetch` tool: a response as text that a model can read.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use encoding_rs::{Encoding, UTF_8};
use html2text::Handle;
use reins_protocol::{Problem, ToolResult};
use reins_sandbox::{FETCH_LIMIT, Fetched, SHOWN_LIMIT};

use super::{Call, compute, done, failed, shorten};

/// Browsers flatten a page at this depth. Laying out a far deeper one can overflow the stack.
const DEPTH_LIMIT: usize = 512;
/// Parsing HTML takes time by the square of its depth, which is known only afterwards.
const PARSE_LIMIT: Duration = Duration::from_secs(10);
/// Wide enough that code is seldom wrapped.
const WIDTH: usize = 200;

pub(super) async fn fetch(call: Call<'_>) -> Result<ToolResult, Problem> {
    let (status, content_type, body, cut) = match call.executor.fetch(call.permit).await? {
        Fetched::Response { status, content_type, body, cut } => (status, content_type, body, cut),
        Fetched::Elsewhere { url } => {
            let url = shorten(&call.executor.mask(&url), 8000);
            return Ok(done(format!("It redirects to another host. To go on, fetch {url}")));
        }
    };
    let whole = call.executor.mask(&compute(move || readable(&body, &content_type)).await?);
    let mut text = shorten(&whole, SHOWN_LIMIT);
    if text != whole {
        let line = text.lines().count();
        text += &match call.executor.keep_output(whole).await {
            Ok(path) => {
                format!("\n[For the rest, read (from line {line}) or grep {} ]", path.display())
            }
            Err(problem) => format!("\n[The rest is lost. {problem}]"),
        };
    }
    if cut {
        text += &format!("\n[Only the first {} MB were fetched]", FETCH_LIMIT >> 20);
    }
    if text.trim().is_empty() {
        text = "[The response has no text]".to_owned();
    }
    Ok(if status < 300 { done(text) } else { failed(format!("[HTTP status {status}]\n{text}")) })
}

fn readable(body: &[u8], content_type: &str) -> Result<String, Problem> {
    let content_type = content_type.to_lowercase();
    let mut parts = content_type.split(';').map(str::trim);
    let media_type = parts.next().unwrap_or_default();
    let charset = parts.find_map(|part| part.strip_prefix("charset="));
    let encoding = charset.and_then(|name| Encoding::for_label(name.trim_matches('"').as_bytes()));
    let (text, ..) = encoding.unwrap_or(UTF_8).decode(body);
    if text.contains('\0') || media_type == "application/pdf" {
        let message = format!("The response is not text (its type is `{media_type}`).");
        return Err(Problem::new(message).hint("To save it as a file, use bash."));
    } else if !["text/html", "application/xhtml+xml"].contains(&media_type) {
        return Ok(text.into_owned());
    }
    html_to_text(&text).map_err(|error| {
        Problem::new(format!("The page could not be turned into text: {error}."))
            .hint("To see its source, use bash.")
    })
}

fn html_to_text(html: &str) -> Result<String, Box<dyn std::error::Error>> {
    // Tables go unformatted: drawn with borders they take many tokens, and wrap their cells.
    let config =
        html2text::config::plain().raw_mode(true).allow_width_overflow().no_link_wrapping();
    let input = Timed { bytes: html.as_bytes(), deadline: Instant::now() + PARSE_LIMIT };
    let page = config.parse_html(input)?;
    let mut level = vec![page.document.clone()];
    for _ in 0..DEPTH_LIMIT {
        level = level.iter().flat_map(|node: &Handle| node.children.borrow().clone()).collect();
    }
    if !level.is_empty() {
        return Err("it is nested too deeply".into());
    }
    Ok(config.render_to_string(config.dom_to_render_tree(&page)?, WIDTH)?)
}

struct Timed<'a> {
    bytes: &'a [u8],
    deadline: Instant,
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() > self.deadline {
            return Err(io::Error::other("parsing it takes too long"));
        }
        self.bytes.read(buffer)
    }
}
