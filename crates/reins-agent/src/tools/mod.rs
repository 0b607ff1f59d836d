//! The tools' interface. No tool is behind it yet.

use std::path::PathBuf;

use reins_policy::Permit;
use reins_protocol::{FileVersion, Operation, ToolCall, ToolResult, ToolStatus};
use reins_sandbox::Executor;

pub struct ToolSpec {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: serde_json::Value,
}

#[derive(Debug, Clone)]
pub struct ToolContext {
    pub root: PathBuf,
    pub cwd: PathBuf,
    pub seen: Option<FileVersion>,
}

#[derive(Debug, Clone)]
pub struct Prepared {
    pub operation: Operation,
    pub diff: Option<String>,
}

pub fn tool_specs() -> Vec<ToolSpec> {
    Vec::new()
}

pub fn is_parallel(call: &ToolCall) -> bool {
    matches!(call.name.as_str(), "read" | "grep" | "glob")
}

pub async fn prepare(_: &Executor, call: &ToolCall, _: &ToolContext) -> Result<Prepared, String> {
    Err(format!("There is no tool named `{}`.", call.name))
}

pub async fn execute(
    _: &Executor,
    _: Permit,
    call: &ToolCall,
    _: &ToolContext,
    _: impl FnMut(String) + Send,
) -> ToolResult {
    let text = format!("There is no tool named `{}`.", call.name);
    ToolResult { status: ToolStatus::Error, text, ..ToolResult::default() }
}
