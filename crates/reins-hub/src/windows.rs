//! Counts the app's open windows, since Unrestricted ends some time after the last one closes.

use std::sync::{Mutex, MutexGuard, PoisonError};

use reins_protocol::Timestamp;

use crate::Hub;
use crate::hub::now;

/// How many are open, and when one last closed.
#[derive(Default)]
pub struct Windows(Mutex<(usize, Timestamp)>);

/// Counts as an open window until it is dropped.
pub struct Window(Hub);

impl Windows {
    pub fn closed_since(&self) -> Option<Timestamp> {
        let (open, closed_at) = *self.lock();
        (open == 0).then_some(closed_at)
    }

    fn lock(&self) -> MutexGuard<'_, (usize, Timestamp)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Hub {
    pub fn open_window(&self) -> Window {
        self.windows.lock().0 += 1;
        Window(self.clone())
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        let mut windows = self.0.windows.lock();
        *windows = (windows.0 - 1, now());
    }
}
