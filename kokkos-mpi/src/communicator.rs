//! The user's communicator, made ready for views.

use crate::engine::Engine;
use crate::invalid;
use crate::raw::is_cuda_aware;
use crate::sequence::{Sequence, Sequences, Turn};
use kokkos::__private::companion::env;
use kokkos::{Error, ErrorKind, Result};
use mpi::Threading;
use mpi::environment::{is_finalized, is_initialized, threading_support};
use std::fmt;
use std::sync::Arc;

/// Ranks that exchange views. A clone is the same communicator.
///
/// It has its own thread, and its own duplicates of the communicator that it was made from, so its
/// messages never meet the program's.
///
/// Dropping the last handle waits for its transfers. Do that, or wait for them, before MPI is
/// finalised. Finalising waits for them too, but the standard does not allow for that, and MPICH
/// has turned its locks off by then.
///
/// ```
/// # use kokkos::prelude::*;
/// # let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Multiple).unwrap();
/// # let world = kokkos_mpi::Communicator::new(&universe.world())?;
/// # let space = world.local_space()?;
/// let rank = world.rank();
/// let size = world.size();
/// let own = View::from_slice(&space, "own", [1], &[rank])?;
/// let mut left = View::<usize>::zeros(&space, "left", [1])?;
/// world.receive(&space, &mut left, (rank + size - 1) % size, 0)?;
/// world.send(&space, &own, (rank + 1) % size, 0)?;
/// assert_eq!(world.all_gather(left.get(0)?)?[0], size - 1);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone)]
pub struct Communicator(pub(crate) Arc<Shared>);

/// What the clones of a communicator share.
pub(crate) struct Shared {
    pub(crate) engine: Arc<Engine>,
    is_cuda_aware: bool,
    rank: usize,
    size: usize,
    sequences: Sequences,
}

impl Communicator {
    /// Takes the ranks of `original`, all of which call this. MPI must be initialised with
    /// `Threading::Multiple`.
    pub fn new(original: &impl mpi::traits::Communicator) -> Result<Self> {
        if !is_initialized() || is_finalized() || threading_support() != Threading::Multiple {
            return Err(Error::new(
                ErrorKind::Unavailable,
                "MPI is not running with support for many threads; call \
                 `mpi::initialize_with_threading(Threading::Multiple)`, and keep its `Universe`",
            ));
        }
        if original.test_inter() {
            return Err(invalid(
                "this is an intercommunicator; merge it first".into(),
            ));
        }
        // SAFETY: MPI is running for many threads, and all ranks of `original` call this.
        let engine = unsafe { Engine::start(original.as_raw()) }?;
        // SAFETY: MPI is running for many threads.
        let can_read_gpus = unsafe { is_cuda_aware() };
        let mut shared = Shared {
            engine,
            is_cuda_aware: false,
            rank: original.rank() as usize,
            size: original.size() as usize,
            sequences: Sequences::default(),
        };
        // The setting is read last. A rank that fails here has made its collective calls, so the
        // others are not left waiting, and dropping `shared` stops its engine.
        // A GPU's views come from a pool without handles for other processes, which many a
        // CUDA-aware MPI fails on. So they are staged unless the user knows better.
        let is_staged = env::switch("KOKKOS_MPI_STAGE")?.unwrap_or(true);
        shared.is_cuda_aware = can_read_gpus && !is_staged;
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

    /// Whether contiguous views in a GPU's memory go to MPI as they are, and not through pinned
    /// memory. That takes a CUDA-aware MPI, and `KOKKOS_MPI_STAGE=0`.
    pub fn is_cuda_aware(&self) -> bool {
        self.0.is_cuda_aware
    }

    /// Takes a turn after all that have been taken in `sequence` so far.
    pub(crate) fn next_turn(&self, sequence: Sequence) -> Turn {
        self.0.sequences.next_turn(sequence)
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
