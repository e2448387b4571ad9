//! What `kokkos-io` needs of `kokkos-mpi`, so that neither depends on the other.

use crate::Result;

/// Processes that can save one checkpoint together.
#[diagnostic::on_unimplemented(note = "give a `kokkos_mpi::Communicator`")]
pub trait Ranks {
    /// Begins a meeting, and does not block. All ranks begin theirs in the same order, and one takes
    /// place only when those before it have ended. So each must be used before it is dropped.
    fn meeting(&self) -> Result<Box<dyn Meeting>>;
}

/// Blocking calls that all ranks make in the same order, from any thread.
pub trait Meeting: Send {
    /// This process's rank, from 0.
    fn rank(&self) -> usize;

    /// The bytes that each rank gives as `own`, in the order of the ranks.
    fn all_gather(&self, own: &[u8]) -> Result<Vec<Vec<u8>>>;

    /// Sends `outgoing[r]` to each rank `r`, and fills `incoming[r]` from it. The two sides agree on
    /// each length, and nothing is sent where that is zero.
    fn exchange(&self, outgoing: &[Vec<u8>], incoming: &mut [Vec<u8>]) -> Result<()>;
}
