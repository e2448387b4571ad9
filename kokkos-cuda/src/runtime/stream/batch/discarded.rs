//! Graphs that are no longer wanted.
//!
//! Destroying a graph can wait for all the GPU's work, on any stream. A launch that did so would
//! stall a busy queue. So they are gathered here, and destroyed together when a queue is idle.

use crate::runtime::driver::Graph;
use parking_lot::Mutex;

/// Fewer than these are not worth a wait.
const FEWEST_TO_DESTROY: usize = 16;
/// With so many here, no new graph is made. That bounds the memory of a program that is never idle.
const MAX_DISCARDED: usize = 128;

/// Those of one device.
#[derive(Default)]
pub(crate) struct DiscardedGraphs(Mutex<Vec<Graph>>);

impl DiscardedGraphs {
    pub(super) fn add(&self, graph: Graph) {
        self.0.lock().push(graph);
    }

    pub(super) fn is_full(&self) -> bool {
        self.0.lock().len() >= MAX_DISCARDED
    }

    /// Destroys them, if there are enough.
    pub(super) fn destroy_if_many(&self) {
        let mut graphs = self.0.lock();
        if graphs.len() < FEWEST_TO_DESTROY {
            return;
        }
        let taken = std::mem::take(&mut *graphs);
        // Other queues must not wait for the lock while this one waits for the GPU.
        drop(graphs);
        drop(taken);
    }
}
