//! `reins hook claude`: Claude Code's PreToolUse hook, answered with Reins's policy.
//!
//! No sandbox or checkpoint stands behind it. So it stays silent on what it would run, which leaves
//! Claude Code's own prompts in place, and any failure of its own blocks the call: Claude Code
//! takes an exit status of 1 as no objection.

use std::io::Read;
use std::path::{Path, PathBuf};

use reins_hub::Scene;
use reins_policy::{Sandbox, Standing};
use reins_protocol::{Mode, ModeVerdict, Operation, Problem, Ruling};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::machine;
use crate::terminal::{say_json, words};

/// Room for the content of a large write.
const INPUT_LIMIT: u64 = 64 * 1024 * 1024;

#[derive(Deserialize)]
struct Event {
    hook_event_name: Option<String>,
    cwd: Option<PathBuf>,
    tool_name: String,
    tool_input: Value,
}

pub fn claude(mode: Mode, allow: bool) {
    let (decision, reason) = match rule(mode) {
        Err(problem) => ("deny", words::problem(&problem)),
        Ok(None) => return,
        Ok(Some(Ruling { refusal: Some(reason), .. })) => ("deny", reason),
        Ok(Some(Ruling { verdict, findings, .. })) => {
            let reasons = findings
                .iter()
                .map(|it| format!("{} ({}).", words::one_line(&it.reason), it.action));
            let reason = reasons.collect::<Vec<_>>().join(" ");
            match verdict {
                ModeVerdict::Run if allow => ("allow", reason),
                ModeVerdict::Run => return,
                ModeVerdict::Ask | ModeVerdict::Deny => ("ask", reason),
            }
        }
    };
    say_json(&json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": format!("Reins: {reason}"),
    }}));
}

/// `None` for an event or a tool on which Reins has no opinion.
fn rule(mode: Mode) -> Result<Option<Ruling>, Problem> {
    let unreadable = |error: &dyn std::fmt::Display| {
        Problem::new(format!("The hook's input is not a PreToolUse event: {error}."))
            .hint("List `reins hook claude` under `PreToolUse` in Claude Code's settings.")
    };
    let mut input = Vec::new();
    std::io::stdin()
        .take(INPUT_LIMIT)
        .read_to_end(&mut input)
        .map_err(|error| unreadable(&error))?;
    let event: Event = serde_json::from_slice(&input).map_err(|error| unreadable(&error))?;
    if event.hook_event_name.as_deref().is_some_and(|name| name != "PreToolUse") {
        return Ok(None);
    }
    let cwd = machine::absolute(event.cwd.as_deref().unwrap_or(Path::new(".")))?;
    let project = std::env::var_os("CLAUDE_PROJECT_DIR").filter(|path| !path.is_empty());
    // The project stays the same when Claude changes folder, even into another repo.
    let mut scene = machine::guard()?.scene_at(project.as_deref().map_or(&cwd, Path::new))?;
    (scene.cwd, scene.is_copy) = (cwd.canonicalize().unwrap_or(cwd), false);
    let Some(operation) = operation(&event, &scene)? else { return Ok(None) };
    let standing = Standing { mode, sandbox: Sandbox::Off, grants: &[] };
    Ok(Some(reins_policy::rule(&operation, &scene.context(), standing)))
}

fn operation(event: &Event, scene: &Scene) -> Result<Option<Operation>, Problem> {
    let field = |name: &str| {
        event.tool_input[name].as_str().ok_or_else(|| {
            Problem::new(format!("The call to {} has no `{name}`.", event.tool_name))
        })
    };
    let path = |typed: &str| {
        let home = scene.context().home;
        let path = Path::new(typed)
            .strip_prefix("~")
            .map_or_else(|_| scene.cwd.join(typed), |rest| home.join(rest));
        reins_sandbox::resolve(&path)
    };
    Ok(Some(match event.tool_name.as_str() {
        "Bash" | "Monitor" if event.tool_name == "Bash" || field("command").is_ok() => {
            let command = field("command")?.to_owned();
            Operation::Shell { command, cwd: scene.cwd.clone(), unsandboxed: false }
        }
        "Read" => Operation::Read { path: path(field("file_path")?)? },
        "Grep" | "Glob" => Operation::Read { path: path(field("path").unwrap_or("."))? },
        "Write" | "Edit" | "MultiEdit" => Operation::Write { path: path(field("file_path")?)? },
        "NotebookEdit" => Operation::Write { path: path(field("notebook_path")?)? },
        _ => return Ok(None),
    }))
}
