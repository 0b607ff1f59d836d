//! The adapters against the scripted server, over real HTTP. Every address is the test's own.

mod concessions;
mod conversation;
mod errors;
mod odd_streams;
mod repair;
mod requests;
mod retries;
mod setup;
mod support;
