//! The wire formats: what each accepts, streams, lists and refuses.

mod chat;
mod gemini;
mod messages;
mod ollama;
mod responses;

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

pub(crate) use self::chat::Chat;
pub(crate) use self::gemini::Gemini;
pub(crate) use self::messages::Messages;
pub(crate) use self::ollama::{Ollama, details as ollama_details};
pub(crate) use self::responses::Responses;
use crate::{Received, Step};

const MODELS: [&str; 2] = ["scripted", "scripted-two"];
const WINDOW: u64 = 200_000;

// Every reply reports the same usage. Ollama has no count of cached tokens.
const FRESH_TOKENS: u64 = 100;
const CACHED_TOKENS: u64 = 40;
const OUTPUT_TOKENS: u64 = 20;

pub(crate) enum Refusal {
    WrongKey(String),
    UnknownModel,
    Overflow,
    Status(u16, String),
}

pub(crate) trait Format: Sync {
    fn key_header(&self) -> &'static str {
        "authorization"
    }

    fn content_type(&self) -> &'static str {
        "text/event-stream"
    }

    fn model<'a>(&self, request: &'a Received) -> &'a str {
        text(&request.body["model"])
    }

    /// The message with which the real server would refuse this request.
    fn check(&self, request: &Received) -> Result<(), String>;

    /// `serial` counts requests, and keeps ids apart.
    fn stream(&self, step: &Step, request: &Received, serial: usize) -> Frames;

    fn refusal(&self, refusal: &Refusal) -> (u16, Value);

    fn listing(&self, query: &str) -> Value;
}

/// The chunks of a stream, with the places at which it can be held or cut.
#[derive(Default)]
pub(crate) struct Frames {
    chunks: Vec<String>,
    after_first_reasoning: Option<usize>,
    after_first_text: Option<usize>,
    content_end: usize,
}

impl Frames {
    fn data(&mut self, value: &Value) {
        self.chunks.push(format!("data: {value}\n\n"));
    }

    fn event(&mut self, value: &Value) {
        self.chunks.push(format!("event: {}\ndata: {value}\n\n", text(&value["type"])));
    }

    fn line(&mut self, value: &Value) {
        self.chunks.push(format!("{value}\n"));
    }

    fn sent_reasoning(&mut self) {
        self.after_first_reasoning.get_or_insert(self.chunks.len());
    }

    fn sent_text(&mut self) {
        self.after_first_text.get_or_insert(self.chunks.len());
    }

    fn end_content(&mut self) {
        self.content_end = self.chunks.len();
    }

    pub(crate) fn hold_at(&self) -> usize {
        self.after_first_text.or(self.after_first_reasoning).unwrap_or(self.content_end)
    }

    pub(crate) fn into_chunks(mut self, cut: bool) -> Vec<String> {
        if cut {
            self.chunks.truncate(self.content_end);
        }
        self.chunks
    }
}

/// A word at a time, or for a long text as many as make 200 pieces.
fn pieces(whole: &str) -> Vec<String> {
    let words: Vec<_> = whole.split_inclusive(' ').collect();
    words.chunks(words.len().div_ceil(200).max(1)).map(<[&str]>::concat).collect()
}

/// Two fragments, so that a client has to join them.
fn halves(whole: &str) -> [&str; 2] {
    whole.split_at(whole.floor_char_boundary(whole.len() / 2)).into()
}

/// A signature that can be checked later without remembering it.
fn sign(content: &str) -> String {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    format!("sign{:016x}", hasher.finish())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn require(holds: bool, message: impl Into<String>) -> Result<(), String> {
    if holds { Ok(()) } else { Err(message.into()) }
}

fn require_stream(body: &Value) -> Result<(), String> {
    require(body["stream"] == true, "This server only streams.")
}

fn is_identifier(name: &str, limit: usize) -> bool {
    (1..=limit).contains(&name.len())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
}
