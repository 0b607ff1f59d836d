//! Blocking work that is kept off the async threads, and that learns when nobody waits for it.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use reins_protocol::Problem;

/// Tells blocking work that the future which started it is gone.
#[derive(Clone, Default)]
pub(crate) struct Abandoned(Arc<AtomicBool>);

impl Abandoned {
    pub(crate) fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// A reader that fails once the work is abandoned.
    pub(crate) fn watch<R: Read>(&self, inner: R) -> impl Read + use<R> {
        Watched { inner, abandoned: self.clone() }
    }
}

struct Watched<R> {
    inner: R,
    abandoned: Abandoned,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.abandoned.is_set() {
            return Err(io::Error::other("the call was stopped"));
        }
        self.inner.read(buffer)
    }
}

struct SetOnDrop(Abandoned);

impl Drop for SetOnDrop {
    fn drop(&mut self) {
        self.0.0.store(true, Ordering::Relaxed);
    }
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce(&Abandoned) -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let abandoned = Abandoned::default();
    let _guard = SetOnDrop(abandoned.clone());
    tokio::task::spawn_blocking(move || work(&abandoned))
        .await
        .map_err(|error| Problem::new(format!("The work broke off: {error}.")))?
}

/// Nothing here is left half-changed by a panic, so a poisoned lock is still good.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;

    use super::*;

    #[tokio::test]
    async fn endless_reading_ends_when_its_future_is_dropped() {
        let (started, has_started) = oneshot::channel();
        let (ended, has_ended) = oneshot::channel();
        let work = blocking(move |abandoned| {
            started.send(()).unwrap();
            ended.send(io::copy(&mut abandoned.watch(io::repeat(0)), &mut io::sink())).unwrap();
            Ok(())
        });
        tokio::select! {
            _ = work => panic!("the reader has no end"),
            _ = has_started => {}
        }
        assert!(has_ended.await.unwrap().is_err());
    }
}
