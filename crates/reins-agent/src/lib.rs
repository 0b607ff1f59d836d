//! The built-in agent's prompt and tools.
