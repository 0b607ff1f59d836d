//! What a careless script cannot do, and what ordinary work still can. Every file, socket and
//! server that a script aims at is one that the test made.

mod files;
#[cfg(target_os = "linux")]
mod loopback;
mod proxy;
mod queries;
mod tools;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

/// A service of the user's, which answers any HTTP request with its name.
struct Service {
    port: u16,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Service {
    /// It also takes a CONNECT, and then plays the server behind it.
    fn start(name: &'static str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a port");
        let (port, heard) =
            (listener.local_addr().expect("a port").port(), Arc::<Mutex<Vec<_>>>::default());
        let record = heard.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
                loop {
                    let head: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
                    let is_tunnel = head.first().is_some_and(|line| line.starts_with("CONNECT"));
                    record.lock().expect("lock").push(head.join("\n"));
                    let body = if is_tunnel { "" } else { name };
                    let _ = write!(&stream, "HTTP/1.0 200 OK\r\n\r\n{body}");
                    if !is_tunnel {
                        break;
                    }
                }
            }
        });
        Self { port, heard }
    }

    fn heard(&self) -> Vec<String> {
        std::mem::take(&mut self.heard.lock().expect("lock"))
    }
}
