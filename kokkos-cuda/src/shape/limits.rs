//! What the host needs to know of NVIDIA's GPUs. `platform.cu` has the same for the device.

use kokkos_ir::Refusal;
use kokkos_ir::program::Reducer;

/// The threads that run in step.
pub(super) const WARP_SIZE: usize = 32;
/// The most threads that we put in a block.
pub(super) const MAX_THREADS: usize = 256;
/// The most threads that a processor holds at once.
pub(super) const RESIDENT_THREADS: usize = 2048;
/// The most blocks on each axis of a grid.
pub(super) const MAX_BLOCKS: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];
/// Of a block's 48 KiB of shared memory, the rest is for the library's own arrays.
pub(super) const SHARED_BYTES: usize = 40 << 10;
pub(super) const SHARED_ALIGNMENT: usize = 16;
/// The widest load or store of one thread.
pub(super) const ACCESS_BYTES: usize = 16;
/// Kernel parameters are limited to 4 KiB, of which the launch itself takes a little.
pub(super) const MAX_INLINE_CAPTURE_BYTES: usize = 3 << 10;

/// What differs from one GPU to another.
#[derive(Clone, Copy)]
pub(crate) struct Capacity {
    /// How many multiprocessors it has.
    pub(crate) processors: usize,
    /// The shared memory that a block can have, if its function asks for more than 48 KiB.
    pub(crate) most_shared_bytes: usize,
}

impl Capacity {
    pub(crate) const H100: Self = Self {
        processors: 132,
        most_shared_bytes: 227 << 10,
    };

    /// What [`SHARED_BYTES`] is for such a function.
    pub(crate) fn large_shared_bytes(self) -> usize {
        self.most_shared_bytes
            .saturating_sub(8 << 10)
            .max(SHARED_BYTES)
    }
}

/// A block keeps a few dozen partial results in shared memory at most.
const MAX_PARTIAL_BYTES: usize = 2 << 10;
/// In a team or a scan, every thread keeps dozens.
const MAX_SMALL_PARTIAL_BYTES: usize = 256;
/// A reducer's own value travels among the launch's parameters.
const MAX_STATE_BYTES: usize = 512;

/// The widest access into which an element of `size` bytes divides: 8 for three `f64`s, and 16 for
/// four.
pub(crate) fn widest_access(size: usize) -> usize {
    1 << (size | ACCESS_BYTES).trailing_zeros()
}

/// Refuses a reducer whose values are too large. Those of a team or a scan must be small.
pub(super) fn check_reducer(reducer: &Reducer, must_be_small: bool) -> Result<(), Refusal> {
    let most_partial = if must_be_small {
        MAX_SMALL_PARTIAL_BYTES
    } else {
        MAX_PARTIAL_BYTES
    };
    let limits = [
        ("result", &reducer.partial, most_partial),
        ("reducer", &reducer.state, MAX_STATE_BYTES),
    ];
    for (what, ty, limit) in limits {
        let size = ty.layout().size;
        if size > limit {
            return Err(Refusal(format!(
                "its {what} has {size} bytes, but a GPU takes at most {limit} here; split the \
                 reduction"
            )));
        }
    }
    Ok(())
}
