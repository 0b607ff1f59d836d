//! The `read` tool.

use reins_protocol::{Problem, ToolResult};
use reins_sandbox::{Contents, Page, Window};

use super::{Call, done, picture};

pub(super) async fn read(call: Call<'_>, window: Window) -> Result<ToolResult, Problem> {
    match call.executor.read(call.permit, window).await? {
        Contents::Folder(page) => {
            let names = page.lines.iter().map(|line| format!("{}\n", line.text)).collect();
            Ok(done(with_note(names, &page, ("folder", "entries"))?))
        }
        Contents::Text { page, stamp } => {
            let mut text = String::new();
            for (number, line) in (page.skipped + 1..).zip(&page.lines) {
                let cut = if line.is_cut { "… [line cut; grep finds text in it]" } else { "" };
                text += &format!("{number}\t{}{cut}\n", line.text);
            }
            let text = with_note(text, &page, ("file", "lines"))?;
            Ok(ToolResult { seen: Some(call.version(stamp)), ..done(text) })
        }
        Contents::Binary(file) => {
            let seen = Some(call.version(file.stamp.clone()));
            let result = match picture::format_of(&file.bytes) {
                Some(format) => picture::show(call, file, format).await?,
                None => done(format!(
                    "{} is a binary file of {} bytes. To look into it, use bash.",
                    call.name(),
                    file.size
                )),
            };
            Ok(ToolResult { seen, ..result })
        }
    }
}

fn with_note(text: String, page: &Page, (whole, parts): (&str, &str)) -> Result<String, Problem> {
    let last = page.skipped + page.lines.len() as u64;
    if last == 0 {
        Ok(format!("[The {whole} is empty]"))
    } else if page.lines.is_empty() {
        Err(Problem::new(format!("`offset` is past the end: the {whole} has {last} {parts}.")))
    } else if page.has_more {
        Ok(format!("{text}[There is more. To go on, read with offset {}]", last + 1))
    } else {
        Ok(text)
    }
}
