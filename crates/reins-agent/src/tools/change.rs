//! The `write` and `edit` tools.
//!
//! An edit names the text that it replaces, so it is safe on whatever the file holds now. A write
//! replaces everything, so it is allowed only over the very version that the agent has seen.

use std::sync::Arc;

use reins_protocol::{Problem, ToolResult};
use reins_sandbox::{Convention, FILE_LIMIT, Loaded, MASK, Stored};

use super::arguments::{Change, Edit, holds_mask};
use super::splice::Text;
use super::{Call, compute, diff, done};

/// How often a change starts over because another writer came between its read and its write.
const ATTEMPTS: usize = 20;

struct Draft {
    bytes: Vec<u8>,
    summary: String,
    /// The text before and after. `None` if there was a file that is not text, or is too large.
    texts: Option<(Option<String>, String)>,
}

pub(super) async fn apply(call: Call<'_>, change: Change) -> Result<ToolResult, Problem> {
    let Call { executor, permit, context } = call;
    let seen = context.seen.as_ref().filter(|seen| seen.path == call.path());
    let change = Arc::new(change);
    for _ in 0..ATTEMPTS {
        let file = executor.load(permit).await?;
        let stamp = file.as_ref().map(|file| file.stamp.clone());
        let is_known = stamp.is_none() || stamp.as_ref() == seen.map(|seen| &seen.stamp);
        if !is_known && matches!(*change, Change::Write { .. }) {
            return Err(unknown_version(&call.name(), seen.is_some()));
        }

        let (name, change) = (call.name(), change.clone());
        let Draft { bytes, mut summary, texts } = compute(move || match &*change {
            Change::Write { content } => write(&name, file.as_ref(), content),
            Change::Edit(wanted) => edit(&name, file.as_ref(), wanted),
        })
        .await?;
        let Stored::Done { stamp } = executor.store(permit, bytes, stamp).await? else { continue };

        if !is_known && seen.is_some() {
            summary += " The file also has other changes since you read it.";
        }
        let name = call.name();
        let diff = compute(move || Ok(diff::made(&name, texts))).await?;
        let diff = Some(diff::bounded(&executor.mask(&diff)));
        return Ok(ToolResult {
            diff,
            seen: is_known.then(|| call.version(stamp)),
            ..done(summary)
        });
    }
    let message = format!("{} keeps being changed by something else.", call.name());
    Err(Problem::new(message).hint("Stop what writes it, then try again."))
}

fn unknown_version(name: &str, was_read: bool) -> Problem {
    let cause =
        if was_read { "has changed since you read it" } else { "exists, and you have not read it" };
    Problem::new(format!("{name} {cause}, so it was not overwritten."))
        .hint("Read it, and then write or edit it, keeping what should stay.")
}

fn write(name: &str, file: Option<&Loaded>, content: &str) -> Result<Draft, Problem> {
    let convention = file.and_then(Loaded::convention);
    let text = file.zip(convention).map(|(file, convention)| Text::new(&file.bytes, convention));
    let before = text.as_ref().map(Text::decoded);
    if content.matches(MASK).count() > before.as_ref().map_or(0, |old| old.matches(MASK).count()) {
        return Err(holds_mask("content"));
    }
    let bytes = match &text {
        Some(text) => text.rewritten(content)?,
        None => content.as_bytes().to_vec(),
    };
    let convention = convention.unwrap_or(Convention::UTF_8);
    let after = convention.decode(&bytes[convention.bom..]);
    let can_compare = file.is_none_or(|file| file.is_whole() && before.is_some());
    let verb = if file.is_some() { "Replaced" } else { "Created" };
    let summary = format!("{verb} {name} ({}).", counted(content.lines().count(), "line"));
    Ok(Draft { bytes, summary, texts: can_compare.then_some((before, after)) })
}

fn edit(name: &str, file: Option<&Loaded>, edit: &Edit) -> Result<Draft, Problem> {
    let refuse = |cause: &str, hint| Problem::new(format!("{name} {cause}.")).hint(hint);
    let file = file.ok_or_else(|| refuse("does not exist", "To create it, use `write`."))?;
    if !file.is_whole() {
        let cause = format!("is over {} MB, the limit for `edit`", FILE_LIMIT >> 20);
        return Err(refuse(&cause, "Change it with bash."));
    }
    let convention =
        file.convention().ok_or_else(|| refuse("is binary", "Change it with bash."))?;
    if edit.new.matches(MASK).count() > edit.old.matches(MASK).count() {
        return Err(holds_mask("new_string"));
    }
    let text = Text::new(&file.bytes, convention);
    let (bytes, places) = text.edited(edit)?;
    let after = convention.decode(&bytes[convention.bom..]);
    let summary = format!("Edited {name} in {}.", counted(places, "place"));
    Ok(Draft { bytes, summary, texts: Some((Some(text.decoded()), after)) })
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
