//! Drives the built binary against the scripted model, with real git, SQLite and processes.

mod api;
mod bad_input;
mod cards;
mod job;
mod restart;
mod spaces;
mod stop;
mod world;
