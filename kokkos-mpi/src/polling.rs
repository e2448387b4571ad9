//! Futures that are polled in a loop, and never woken.
//!
//! MPI has no way to call back when a request has finished, so nothing here uses a waker. The
//! [engine](crate::engine) polls every future again and again.

use kokkos::__private::companion::HostTask;
use kokkos::Result;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

const SHORTEST_PAUSE: Duration = Duration::from_micros(30);
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

pub(crate) type BoxedFuture<'a> = Pin<Box<dyn Future<Output = Result<()>> + 'a>>;

/// Sleeps between two polls. A pause of a thousandth of the wait so far delays the end by no more than
/// that.
pub(crate) fn pause_after(waited: Duration) {
    std::thread::sleep((waited / 1000).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
}

/// Polls `future` to its end on this thread.
pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = std::pin::pin!(future);
    let mut context = Context::from_waker(Waker::noop());
    let start = Instant::now();
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut context) {
            return output;
        }
        pause_after(start.elapsed());
    }
}

/// A future that ends when `condition` returns true or an error.
pub(crate) fn until(
    mut condition: impl FnMut() -> Result<bool>,
) -> impl Future<Output = Result<()>> {
    std::future::poll_fn(move |_| match condition() {
        Ok(false) => Poll::Pending,
        Ok(true) => Poll::Ready(Ok(())),
        Err(error) => Poll::Ready(Err(error)),
    })
}

/// Polls `futures` together, and gives the first error.
///
/// Each is polled to its end, even after another has failed. Dropping one early would free a buffer
/// that MPI or a GPU is still using.
pub(crate) async fn all(mut futures: Vec<BoxedFuture<'_>>) -> Result<()> {
    let mut context = Context::from_waker(Waker::noop());
    let mut first_error = None;
    until(|| {
        futures.retain_mut(|future| match future.as_mut().poll(&mut context) {
            Poll::Pending => true,
            Poll::Ready(Ok(())) => false,
            Poll::Ready(Err(error)) => {
                first_error.get_or_insert(error);
                false
            }
        });
        Ok(futures.is_empty())
    })
    .await?;
    match first_error {
        Some(error) => Err(error),
        None => Ok(()),
    }
}

/// Starts `host_task` once the work before it has finished, without blocking the thread meanwhile.
pub(crate) async fn start(host_task: &mut HostTask) -> Result<()> {
    until(|| Ok(host_task.is_ready())).await?;
    host_task.start()
}
