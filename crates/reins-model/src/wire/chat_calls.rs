//! Assembles tool calls from the fragments of chat completions.
//!
//! OpenAI numbers each call and gives its id and name once. Other servers leave out the number or
//! give every call 0, and repeat, blank or share ids. So the number and the id only say where to
//! look, and what a fragment holds decides whether it starts a call.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::draft::{Draft, Kind, Piece};
use crate::json::{Lenient, object_in};

#[derive(Default)]
pub(super) struct Calls {
    by_index: HashMap<u64, usize>,
    latest: Option<usize>,
}

struct Fragment<'a> {
    index: Option<u64>,
    id: &'a str,
    name: &'a str,
    arguments: String,
}

impl Calls {
    pub(super) fn add(&mut self, value: &Value, draft: &mut Draft) {
        let fragment = Fragment {
            index: value["index"].as_u64(),
            id: value["id"].text(),
            name: value["function"]["name"].text(),
            arguments: value["function"]["arguments"].arguments(),
        };
        let Fragment { index, id, name, ref arguments } = fragment;
        let with_id = || {
            let has_id =
                |piece: &Piece| piece.kind == Kind::Call && !id.is_empty() && piece.id == id;
            draft.pieces.iter().rposition(has_id)
        };
        let found = match index {
            // A new number with nothing that names a call goes on with the latest.
            Some(index) => self
                .by_index
                .get(&index)
                .copied()
                .or_else(|| self.latest.filter(|_| name.is_empty() && id.is_empty())),
            None => with_id().or(self.latest),
        };
        let at = match found {
            None if id.is_empty() && name.is_empty() && arguments.is_empty() => return,
            None => draft.open_call(id, name, arguments),
            Some(at) if fragment.starts_after(&draft.pieces[at]) => {
                let name =
                    if name.is_empty() { draft.pieces[at].name.clone() } else { name.to_owned() };
                draft.open_call(id, &name, arguments)
            }
            Some(at) => {
                fragment.extend(at, draft);
                at
            }
        };
        // Gemini's compatible endpoint puts its thought signature here.
        if let Some(extra) = value.get("extra_content").filter(|extra| extra.is_object()) {
            draft.pieces[at].replay = json!({"extra_content": extra});
        }
        self.by_index.extend(index.map(|index| (index, at)));
        self.latest = Some(at);
    }
}

impl Fragment<'_> {
    fn starts_after(&self, call: &Piece) -> bool {
        let differs = |own: &str, other: &str| !own.is_empty() && !other.is_empty() && own != other;
        if differs(self.name, &call.name) {
            return true;
        }
        if !self.name.is_empty() && differs(self.id, &call.id) {
            return true;
        }
        let is_anonymous = self.index.is_none() && self.id.is_empty();
        let repeats = self.arguments == call.text && !is_anonymous;
        let fills_in = call.text == "{}" && (self.name.is_empty() || !is_anonymous);
        self.follows_whole(call) && !repeats && !fills_in
    }

    /// Whether this opens an object where the call's arguments have already closed theirs.
    fn follows_whole(&self, call: &Piece) -> bool {
        self.arguments.trim_start().starts_with('{')
            && call.text.trim_end().ends_with('}')
            && object_in(&call.text).is_some()
    }

    fn extend(&self, at: usize, draft: &mut Draft) {
        let call = &mut draft.pieces[at];
        // What came before was a `{}` that held the place, or these same arguments.
        if self.follows_whole(call) {
            call.text.clear();
        }
        if call.id.is_empty() {
            self.id.clone_into(&mut call.id);
        }
        if call.name.is_empty() {
            self.name.clone_into(&mut call.name);
        }
        draft.append(at, &self.arguments);
    }
}
