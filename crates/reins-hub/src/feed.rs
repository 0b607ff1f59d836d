//! Tells clients what happens. Nobody waits for a slow client: it falls back on the store.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use reins_protocol::{ServerFrame, SpaceId};
use tokio::sync::broadcast::{self, error::RecvError};

use crate::store::log;
use crate::{Error, Hub};

const BACKLOG: usize = 256;

/// `position` is the space's last stored event before this frame, and how many deltas have
/// followed that event.
#[derive(Clone)]
struct Update {
    position: Position,
    frame: ServerFrame,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    pub seq: u64,
    pub deltas: u64,
}

pub struct Feeds {
    spaces: Mutex<HashMap<SpaceId, broadcast::Sender<Update>>>,
    workspace: broadcast::Sender<ServerFrame>,
}

impl Feeds {
    pub fn new() -> Self {
        Self { spaces: Mutex::default(), workspace: broadcast::Sender::new(BACKLOG) }
    }

    pub fn to_space(&self, space: &SpaceId, position: Position, frame: ServerFrame) {
        let mut spaces = self.spaces.lock().unwrap_or_else(PoisonError::into_inner);
        if spaces.get(space).is_some_and(|feed| feed.send(Update { position, frame }).is_err()) {
            spaces.remove(space);
        }
    }

    pub fn to_workspace(&self, frame: ServerFrame) {
        // An error means that nobody listens.
        drop(self.workspace.send(frame));
    }
}

/// Each event of one space, once and in order, with the deltas between them.
pub struct Subscription {
    hub: Hub,
    space: SpaceId,
    updates: broadcast::Receiver<Update>,
    position: Position,
    behind: bool,
    announced: bool,
}

impl Subscription {
    pub async fn next(&mut self) -> Result<ServerFrame, Error> {
        loop {
            if self.behind {
                let (space, after) = (self.space.clone(), self.position.seq);
                let entries =
                    self.hub.store.read(move |store| log::page(store, &space, after)).await?;
                if !entries.is_empty() {
                    return Ok(
                        self.pass(ServerFrame::Events { space: self.space.clone(), entries })
                    );
                }
                self.behind = false;
                if !std::mem::replace(&mut self.announced, true) {
                    return Ok(ServerFrame::CaughtUp { space: self.space.clone() });
                }
            }
            let Update { position, frame } = match self.updates.recv().await {
                Ok(update) => update,
                Err(RecvError::Lagged(_)) => {
                    self.behind = true;
                    continue;
                }
                Err(RecvError::Closed) => return Err(Error::closed()),
            };
            match frame {
                ServerFrame::Events { .. } if position.seq != self.position.seq => {
                    self.behind = position.seq > self.position.seq;
                }
                // After a gap, the text comes with the next stored event.
                ServerFrame::Delta { .. } if position != self.position => {}
                frame => return Ok(self.pass(frame)),
            }
        }
    }

    fn pass(&mut self, frame: ServerFrame) -> ServerFrame {
        match &frame {
            ServerFrame::Events { entries, .. } => {
                let seq = entries.last().map_or(self.position.seq, |entry| entry.seq);
                self.position = Position { seq, deltas: 0 };
            }
            ServerFrame::Delta { .. } => self.position.deltas += 1,
            _ => {}
        }
        frame
    }
}

/// What changes in the workspace's lists.
pub struct WorkspaceFeed(broadcast::Receiver<ServerFrame>);

impl WorkspaceFeed {
    pub async fn next(&mut self) -> ServerFrame {
        match self.0.recv().await {
            Ok(frame) => frame,
            Err(RecvError::Lagged(_)) => {
                self.0 = self.0.resubscribe();
                ServerFrame::Refresh
            }
            Err(RecvError::Closed) => std::future::pending().await,
        }
    }
}

impl Hub {
    pub async fn subscribe(&self, space: SpaceId, after: u64) -> Result<Subscription, Error> {
        self.space(&space).await?;
        let mut spaces = self.feeds.spaces.lock().unwrap_or_else(PoisonError::into_inner);
        spaces.retain(|_, feed| feed.receiver_count() > 0);
        let feed = spaces.entry(space.clone()).or_insert_with(|| broadcast::Sender::new(BACKLOG));
        Ok(Subscription {
            hub: self.clone(),
            space,
            updates: feed.subscribe(),
            position: Position { seq: after, deltas: 0 },
            behind: true,
            announced: false,
        })
    }

    pub fn workspace_feed(&self) -> WorkspaceFeed {
        WorkspaceFeed(self.feeds.workspace.subscribe())
    }
}
