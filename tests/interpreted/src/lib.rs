//! An execution space that runs each kernel through the compiler's interpreter, in place of rustc's
//! code. So a test that passes on it has checked lowering and the passes, with no GPU.
//!
//! Only the body is replaced. Threads still share out the indices, join the values and keep faults.

mod body;
mod reach;
mod special;

use body::Interpreted;
use kokkos::{ExecutionSpace, Position, Reducer, Result, Scan, Space};
use kokkos_core::backend::{Backend, Internal, Launch, Queue, ResultAddress, Sink, Ticket};
use kokkos_core::kernel::Body;
use kokkos_ir::transform::PASSES;

/// CPU threads that interpret their kernels.
#[derive(Clone)]
pub struct Interpreting {
    threads: Space,
    /// How many of the compiler's passes have run. One more than there are stands for fitting the
    /// program to each launch too.
    passes: usize,
}

impl Interpreting {
    /// Runs kernels on `threads` as all the passes leave them, fitted to each launch.
    pub fn new(threads: Space) -> Self {
        Self {
            threads,
            passes: PASSES.len() + 1,
        }
    }

    /// One that runs kernels as lowering leaves them, and one for each pass, with that step's name.
    pub fn after_each_step(threads: &Space) -> Vec<(String, Self)> {
        let mut spaces = Vec::new();
        for passes in 0..=PASSES.len() + 1 {
            let step = match passes.checked_sub(1) {
                Some(last) if last == PASSES.len() => "specialising".into(),
                Some(last) => format!("pass {passes}, `{}`", PASSES[last].name),
                None => "lowering".into(),
            };
            spaces.push((
                step,
                Self {
                    threads: threads.clone(),
                    passes,
                },
            ));
        }
        spaces
    }
}

impl ExecutionSpace for Interpreting {}

// SAFETY: each launch goes to real threads. The interpreted body touches what the real one would,
// and checks every subscript itself.
unsafe impl Backend for Interpreting {
    fn queue(&self, _: Internal) -> &dyn Queue {
        self.threads.queue(Internal)
    }

    fn split(&self, weights: &[usize], _: Internal) -> Result<Vec<Self>> {
        let parts = self.threads.split(weights, Internal)?.into_iter();
        Ok(parts
            .map(|threads| Self {
                threads,
                passes: self.passes,
            })
            .collect())
    }

    unsafe fn launch_for<J: Body<N, Output = ()>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
    ) -> Result<Ticket> {
        // SAFETY: the caller's promise.
        unsafe {
            let body = Interpreted::<(), N>::new(launch, body, self.passes)?;
            self.threads.launch_for(launch, &body)
        }
    }

    unsafe fn launch_reduce<J: Body<N>, I: Position, R: Reducer<J::Output, I>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket> {
        // SAFETY: the caller's promise.
        unsafe {
            let body = Interpreted::<J::Output, N>::new(launch, body, self.passes)?;
            self.threads.launch_reduce(launch, &body, reducer, sink)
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
        // SAFETY: the caller's promise.
        unsafe {
            let body = Interpreted::<J::Output, 1>::new(launch, body, self.passes)?;
            self.threads
                .launch_scan(launch, &body, reducer, prefixes, sink)
        }
    }
}
