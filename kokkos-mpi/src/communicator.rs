//! The user's communicator, made ready for views.

use crate::engine::{Engine, until};
use crate::invalid;
use crate::raw::is_cuda_aware;
use kokkos::__private::companion::env;
use kokkos::{Error, ErrorKind, Result};
use mpi::Threading;
use mpi::environment::{is_finalized, is_initialized, threading_support};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Weak};

/// Ranks that exchange views. A clone is the same communicator.
///
/// It has its own thread, and its own duplicates of the communicator that it was made from, so its messages never
/// meet the program's. Dropping the last handle waits for its transfers. Do that, or wait for them, before MPI is
/// finalised. That waits too, but the standard does not allow for it, and MPICH has turned its locks off by then.
///
/// ```
/// # use kokkos::prelude::*;
/// # let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Multiple).unwrap();
/// # let world = kokkos_mpi::Communicator::new(&universe.world())?;
/// # let space = world.local_space()?;
/// let (rank, size) = (world.rank(), world.size());
/// let (own, mut left) = (View::from_slice(&space, "own", [1], &[rank])?, View::<usize>::zeros(&space, "left", [1])?);
/// world.receive(&space, &mut left, (rank + size - 1) % size, 0)?;
/// world.send(&space, &own, (rank + 1) % size, 0)?;
/// assert_eq!(world.all_gather(left.get(0)?)?[0], size - 1);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone)]
pub struct Communicator(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) engine: Arc<Engine>,
    pub(crate) is_cuda_aware: bool,
    rank: usize,
    size: usize,
    /// The last transfer to join each line.
    lines: Mutex<HashMap<Sequence, Weak<()>>>,
}

/// Transfers that MPI must see in the order of their calls, though their views may be ready in another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sequence {
    To(usize, u16),
    From(usize, u16),
    Halos,
}

/// A place in a line. Dropping it lets the next go on.
pub(crate) struct Turn {
    ahead: Weak<()>,
    _own: Arc<()>,
}

impl Turn {
    pub(crate) async fn wait(&self) {
        // The condition cannot fail.
        let _ = until(|| Ok(self.ahead.strong_count() == 0)).await;
    }
}

impl Communicator {
    /// Takes the ranks of `original`, all of which call this. MPI must be initialised with `Threading::Multiple`.
    pub fn new(original: &impl mpi::traits::Communicator) -> Result<Self> {
        if !is_initialized() || is_finalized() || threading_support() != Threading::Multiple {
            let cure = "call `mpi::initialize_with_threading(Threading::Multiple)`, and keep its `Universe`";
            return Err(Error::new(
                ErrorKind::Unavailable,
                format!("MPI is not running with support for many threads; {cure}"),
            ));
        } else if original.test_inter() {
            return Err(invalid(
                "this is an intercommunicator; merge it first".into(),
            ));
        }
        // SAFETY: MPI is running for many threads.
        let (engine, says_it_is_aware) =
            unsafe { (Engine::start(original.as_raw())?, is_cuda_aware()) };
        let (rank, size) = (original.rank() as usize, original.size() as usize);
        let mut shared = Shared {
            engine,
            is_cuda_aware: false,
            rank,
            size,
            lines: Mutex::default(),
        };
        let stages = env::setting("KOKKOS_MPI_STAGE", "1 or 0", |text| {
            ["0", "1"].iter().position(|&known| known == text)
        })?;
        shared.is_cuda_aware = says_it_is_aware && stages != Some(1);
        Ok(Self(Arc::new(shared)))
    }

    /// This process's rank, from 0.
    pub fn rank(&self) -> usize {
        self.0.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.0.size
    }

    /// Whether contiguous views in a GPU's memory go to MPI as they are, and not through pinned memory.
    pub fn is_cuda_aware(&self) -> bool {
        self.0.is_cuda_aware
    }

    pub(crate) fn next_turn(&self, line: Sequence) -> Turn {
        let (mut lines, own) = (self.0.lines.lock(), Arc::new(()));
        lines.retain(|_, last| last.strong_count() > 0);
        Turn {
            ahead: lines.insert(line, Arc::downgrade(&own)).unwrap_or_default(),
            _own: own,
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.engine.stop();
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Communicator")
            .field("rank", &self.rank())
            .field("size", &self.size())
            .finish_non_exhaustive()
    }
}
