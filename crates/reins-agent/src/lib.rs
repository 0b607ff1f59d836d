//! The built-in agent's prompt and tools.

mod prompt;
mod tools;

pub use prompt::*;
pub use tools::{Prepared, ToolContext, ToolSpec, execute, is_parallel, prepare, tool_specs};
