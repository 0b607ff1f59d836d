//! The executor: processes and files.
