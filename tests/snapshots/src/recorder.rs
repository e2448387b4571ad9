//! An execution space that notes what a GPU would run for each launch, and runs it on the CPU.

use kokkos::__private::backend::{AnyBody, Backend, Body, Combining, Internal, Launch, Listing};
use kokkos::__private::backend::{Queue, ResultAddress, Sink, Ticket};
use kokkos::{Element, ExecutionSpace, Position, Reducer, Result, Scan, Threads, View};
use std::sync::{Arc, Mutex};

/// The length of most views.
pub(crate) const N: usize = 64;

#[derive(Clone)]
pub(crate) struct Recorder {
    threads: Threads,
    listings: Arc<Mutex<Vec<Listing>>>,
}

impl Recorder {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self {
            threads: Threads::with_threads(1)?,
            listings: Arc::default(),
        })
    }

    /// A view of zeros with [`N`] elements along each axis.
    pub(crate) fn view<T: Element, const RANK: usize>(&self) -> Result<View<T, RANK>> {
        View::zeros(self, "view", [N; RANK])
    }

    /// The listing of the only launch. If that has faulted, the fault is the error.
    pub(crate) fn finish(self) -> Result<Listing> {
        self.fence()?;
        let mut listings = self.listings.lock().unwrap();
        assert_eq!(listings.len(), 1, "a snapshot shows one launch");
        Ok(listings.remove(0))
    }

    /// # Safety
    /// The body's views are borrowed.
    unsafe fn note(
        &self,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        combining: Option<&Combining>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        let listing = unsafe { Listing::of(launch, body, combining)? };
        self.listings.lock().unwrap().push(listing);
        Ok(())
    }
}

impl ExecutionSpace for Recorder {}

// SAFETY: each call goes to real threads.
unsafe impl Backend for Recorder {
    fn queue(&self, _: Internal) -> &dyn Queue {
        self.threads.queue(Internal)
    }

    fn split(&self, weights: &[usize], _: Internal) -> Result<Vec<Self>> {
        let mut parts = Vec::new();
        for threads in self.threads.split(weights, Internal)? {
            let listings = self.listings.clone();
            parts.push(Self { threads, listings });
        }
        Ok(parts)
    }

    unsafe fn launch_for<J: Body<RANK, Output = ()>, const RANK: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
    ) -> Result<Ticket> {
        // SAFETY: the caller's promise.
        unsafe {
            self.note(launch, body, None)?;
            self.threads.launch_for(launch, body)
        }
    }

    unsafe fn launch_reduce<
        J: Body<RANK>,
        I: Position,
        R: Reducer<J::Output, I>,
        const RANK: usize,
    >(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket> {
        let combining = Combining::of_reduction::<J::Output, I, R>();
        // SAFETY: the caller's promise.
        unsafe {
            self.note(launch, body, Some(combining))?;
            self.threads.launch_reduce(launch, body, reducer, sink)
        }
    }

    unsafe fn launch_scan<J: Body<1>, R: Reducer<J::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        prefixes: (Scan, &[ResultAddress]),
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket> {
        let combining = Combining::of_scan::<J::Output, R>();
        // SAFETY: the caller's promise.
        unsafe {
            self.note(launch, body, Some(combining))?;
            self.threads
                .launch_scan(launch, body, reducer, prefixes, sink)
        }
    }
}
