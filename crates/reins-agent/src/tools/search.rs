//! The `grep` and `glob` tools.

use reins_protocol::{Problem, ToolResult};
use reins_sandbox::{Found, SHOWN_LIMIT, Search};

use super::{Call, done, name_of};

const MATCH_LIMIT: usize = 200;
const PATH_LIMIT: usize = 500;

/// Parts a glob into the folder that it starts in, which is what is judged, and the rest.
pub(super) fn split_glob(glob: &str) -> Result<(&str, &str), Problem> {
    let literal = match glob.find(['*', '?', '[', '{', '\\']) {
        Some(wildcard) => &glob[..wildcard],
        None if [".", "..", "~"].contains(&glob.rsplit('/').next().unwrap_or(glob)) => {
            return Ok((glob, "*"));
        }
        None => glob,
    };
    let (prefix, rest) = glob.split_at(literal.rfind('/').map_or(0, |slash| slash + 1));
    if rest.split(['/', '{', ',', '}']).any(|part| part == "..") {
        return Err(Problem::new("In a glob, `..` can only come before the first wildcard."));
    }
    Ok((prefix, if rest.is_empty() { "*" } else { rest }))
}

pub(super) async fn glob(call: Call<'_>, pattern: String) -> Result<ToolResult, Problem> {
    let root = &call.context.root;
    let none = if pattern.contains("**") {
        "Nothing matches."
    } else {
        "Nothing matches. To look at every depth, use `**/`."
    };
    let search = Search { root: root.clone(), glob: Some(pattern), limit: PATH_LIMIT };
    let found = call.executor.glob(call.permit, search).await?;
    Ok(done(listing(&found, none, |path| name_of(path, root))))
}

pub(super) async fn grep(
    call: Call<'_>,
    pattern: String,
    glob: Option<String>,
) -> Result<ToolResult, Problem> {
    let root = &call.context.root;
    // Models give it from the root and from `path` alike, so it may start at any depth.
    let searched = format!("{}/", call.name());
    let glob = glob.map(|glob| {
        let glob = glob.trim_start_matches("./");
        let (negation, glob) = glob.split_at(usize::from(glob.starts_with('!')));
        format!("{negation}**/{}", glob.strip_prefix(&searched).unwrap_or(glob))
    });
    let search = Search { root: root.clone(), glob, limit: MATCH_LIMIT };
    let found = call.executor.grep(call.permit, pattern, search).await?;
    Ok(done(listing(&found, "No matches.", |found| {
        format!("{}:{}:{}", name_of(&found.path, root), found.line, found.text)
    })))
}

fn listing<T>(found: &Found<T>, none: &str, line: impl Fn(&T) -> String) -> String {
    let mut size = 0;
    let fits = |line: &String| {
        size += line.chars().count() + 1;
        size <= SHOWN_LIMIT
    };
    let mut lines: Vec<String> = found.results.iter().map(line).take_while(fits).collect();
    let shown = lines.len();
    if found.has_more || shown < found.results.len() {
        lines.push(format!("[Cut after {shown} results. Narrow the search to see the rest]"));
    } else if found.ran_out_of_time {
        lines.push("[The search ran out of time before its end. Narrow it]".to_owned());
    } else if shown == 0 {
        lines.push(none.to_owned());
    }
    if found.secret > 0 {
        lines.push(format!("[Files skipped as secret: {}]", found.secret));
    }
    if found.unreadable > 0 {
        lines.push(format!("[Files or folders that could not be read: {}]", found.unreadable));
    }
    lines.join("\n")
}
