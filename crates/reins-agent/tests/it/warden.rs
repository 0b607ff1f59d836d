//! A warden that goes by a list, and remembers what it was asked.

use std::path::Path;
use std::sync::{Arc, Mutex};

use futures_util::future::{BoxFuture, FutureExt, ready};
use reins_sandbox::{Duplex, Warden};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::watch;

#[derive(Default)]
pub struct ListWarden {
    /// As `host:port`.
    allowed: Mutex<Vec<String>>,
    asked: Mutex<Vec<String>>,
    /// While this is set, a question about a connection waits, as on a card.
    pub holds: watch::Sender<bool>,
    /// Each waiting question has a copy.
    waiting: Arc<()>,
}

impl ListWarden {
    pub fn allow(&self, target: String) {
        self.allowed.lock().expect("lock").push(target);
    }

    /// The questions since the last time.
    pub fn asked(&self) -> Vec<String> {
        std::mem::take(&mut self.asked.lock().expect("lock"))
    }
}

impl Warden for ListWarden {
    fn connect(
        &self,
        origin: &str,
        host: &str,
        port: u16,
        is_local: bool,
    ) -> BoxFuture<'static, Result<(), String>> {
        let (target, local) = (format!("{host}:{port}"), if is_local { " local" } else { "" });
        self.asked.lock().expect("lock").push(format!("{origin} {target}{local}"));
        let is_allowed = self.allowed.lock().expect("lock").contains(&target);
        let (mut holds, waiting) = (self.holds.subscribe(), self.waiting.clone());
        async move {
            holds.wait_for(|holds| !holds).await.expect("the warden");
            drop(waiting);
            if is_allowed { Ok(()) } else { Err("The user said no.".to_owned()) }
        }
        .boxed()
    }

    fn query(&self, origin: &str, arguments: &[String], _: &Path) -> BoxFuture<'static, bool> {
        self.asked.lock().expect("lock").push(format!("{origin} {}", arguments.join("|")));
        ready(arguments.get(1).is_some_and(|verb| verb == "view")).boxed()
    }

    /// Answers with the origin and the request, once that has come up to the word `end`.
    fn gateway(&self, origin: &str, mut stream: Box<dyn Duplex>) -> BoxFuture<'static, ()> {
        let mut reply = format!("HTTP/1.0 200 OK\r\n\r\n{origin} ").into_bytes();
        async move {
            while !reply.ends_with(b"end") {
                reply.push(stream.read_u8().await.expect("the request"));
            }
            stream.write_all(&reply).await.expect("the reply to be taken");
        }
        .boxed()
    }

    fn is_waiting(&self, _: &str) -> bool {
        Arc::strong_count(&self.waiting) > 1
    }
}
