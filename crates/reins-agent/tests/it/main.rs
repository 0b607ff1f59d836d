//! The tools, driven as the hub drives them, on real files, processes and sockets.

mod arguments;
mod edit;
mod fetch;
mod fixture;
mod processes;
mod read;
mod search;
mod secrets;
mod shell;
mod write;
