//! An execution space that notes what a GPU would run for each launch, and runs it on the CPU.

use kokkos::__private::backend::{AnyBody, Backend, Body, Combining, Internal, Launch, Listing};
use kokkos::__private::backend::{Executor, Queue, ResultAddress, Sink, Ticket};
use kokkos::{Element, ExecutionSpace, Position, Reducer, Result, Scan, Threads, View};
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// The length of most views.
pub(crate) const N: usize = 64;

#[derive(Clone)]
pub(crate) struct Recorder {
    threads: Threads,
    listings: Arc<Mutex<Vec<Listing>>>,
    /// Those of the latest launch, for the CPU and for a device.
    fast_boxes: Arc<Mutex<Vec<FastBox>>>,
}

/// What the range analysis has made of a launch.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FastBox {
    pub(crate) ranges: Vec<Range<usize>>,
    /// How many lines have a subscript that is checked within it.
    pub(crate) checked_lines: usize,
    /// The address of its derivation, or 0 if it has none.
    pub(crate) derivation: usize,
}

impl FastBox {
    fn of(launch: &Launch<'_>) -> Self {
        let derivation = launch.derivation;
        Self {
            ranges: launch.fast.to_vec(),
            checked_lines: derivation.map_or(usize::MAX, |found| found.kept.len()),
            derivation: derivation.map_or(0, |found| std::ptr::from_ref(found).addr()),
        }
    }
}

impl Recorder {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self {
            threads: Threads::with_threads(1)?,
            listings: Arc::default(),
            fast_boxes: Arc::default(),
        })
    }

    /// A view of zeros with [`N`] elements along each axis.
    pub(crate) fn view<T: Element, const RANK: usize>(&self) -> Result<View<T, RANK>> {
        View::zeros(self, "view", [N; RANK])
    }

    /// Those of the latest launch, for the CPU and for a device.
    pub(crate) fn fast_boxes(&self) -> [FastBox; 2] {
        self.fast_boxes.lock().unwrap().clone().try_into().unwrap()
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
        let listing = unsafe {
            launch.as_on(Executor::Device, body, |launch| {
                Listing::of(launch, body, combining)
            })?
        };
        self.listings.lock().unwrap().push(listing);
        // SAFETY: as above.
        let fast_box = |executor| unsafe { launch.as_on(executor, body, FastBox::of) };
        *self.fast_boxes.lock().unwrap() = [Executor::Cpu, Executor::Device].map(fast_box).into();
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
            parts.push(Self {
                threads,
                ..self.clone()
            });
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
