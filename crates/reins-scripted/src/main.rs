//! The scripted server as a program, for browser tests and benchmarks.
//!
//! It prints its URL and serves until stdin closes, so it cannot outlive what started it.

use std::io;

use reins_scripted::Scripted;

fn main() -> io::Result<()> {
    let server = Scripted::start(Vec::new());
    println!("{}", server.url());
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(())
}
