//! Runs what the pure `space` module decides: one task for each active space.

mod actor;
mod ask;
mod gate;
mod grounds;
mod jobs;
mod provision;
mod warden;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use reins_protocol::{Piece, Receipt, RunId, SpaceId};
use reins_sandbox::Executor;
use tokio::sync::{mpsc, oneshot};

use crate::space::{Input, Job};
use crate::{Error, Hub};

enum Mail {
    Request {
        id: Option<String>,
        input: Input,
        reply: oneshot::Sender<Result<Receipt, Error>>,
    },
    Nudge,
    /// The space is new, so it has nothing to recover from.
    Created,
    Petition(warden::Petition),
    Executor(oneshot::Sender<Arc<Executor>>),
    Report {
        job: Job,
        input: Input,
    },
    Piece {
        job: Job,
        run: RunId,
        piece: Piece,
    },
    /// The sender is dropped once the space's processes are gone.
    Close(oneshot::Sender<()>),
}

type Mailbox = mpsc::UnboundedSender<Mail>;

/// The mailboxes of the loaded spaces.
#[derive(Default)]
pub struct Actors(Mutex<Loaded>);

#[derive(Default)]
struct Loaded {
    mailboxes: HashMap<SpaceId, Mailbox>,
    closed: bool,
}

impl Actors {
    pub async fn request(
        &self,
        hub: &Hub,
        space: &SpaceId,
        id: Option<String>,
        input: Input,
    ) -> Result<Receipt, Error> {
        let (reply, replied) = oneshot::channel();
        self.post(hub, space, Mail::Request { id, input, reply });
        replied.await.map_err(|_| Error::closed())?
    }

    /// Loads the space, and lets it go on if it can.
    pub fn nudge(&self, hub: &Hub, space: &SpaceId) {
        self.post(hub, space, Mail::Nudge);
    }

    pub fn start_new(&self, hub: &Hub, space: &SpaceId) {
        self.post(hub, space, Mail::Created);
    }

    /// `None` if the space is not loaded, in which case it has no processes.
    pub async fn executor(&self, space: &SpaceId) -> Option<Arc<Executor>> {
        let (reply, replied) = oneshot::channel();
        self.lock().mailboxes.get(space)?.send(Mail::Executor(reply)).ok()?;
        replied.await.ok()
    }

    pub async fn close(&self) {
        let mailboxes = {
            let mut loaded = self.lock();
            loaded.closed = true;
            std::mem::take(&mut loaded.mailboxes)
        };
        let closing = mailboxes.into_values().map(|mailbox| {
            let (guard, closed) = oneshot::channel();
            drop(mailbox.send(Mail::Close(guard)));
            closed
        });
        futures_util::future::join_all(closing).await;
    }

    fn post(&self, hub: &Hub, space: &SpaceId, mail: Mail) {
        let mut loaded = self.lock();
        if loaded.closed {
            return;
        }
        if loaded.mailboxes.get(space).is_none_or(Mailbox::is_closed) {
            let (mailbox, inbox) = mpsc::unbounded_channel();
            let first = if matches!(mail, Mail::Created) { Input::Nudge } else { Input::Loaded };
            tokio::spawn(actor::run(hub.clone(), space.clone(), first, mailbox.clone(), inbox));
            loaded.mailboxes.insert(space.clone(), mailbox);
        }
        drop(loaded.mailboxes[space].send(mail));
    }

    /// Unloads the space unless mail has come. Posting takes the same lock, so none is lost.
    fn retire(&self, space: &SpaceId, inbox: &mpsc::UnboundedReceiver<Mail>) -> bool {
        let mut loaded = self.lock();
        inbox.is_empty() && loaded.mailboxes.remove(space).is_some()
    }

    fn lock(&self) -> MutexGuard<'_, Loaded> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
