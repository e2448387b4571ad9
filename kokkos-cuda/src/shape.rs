//! Launch arithmetic, as pure functions.

use kokkos_core::ir::syntax::{Subscript, Usage, Write};
use kokkos_core::ir::{CaptureInfo, Description, Type};

/// The widest load or store of one thread.
const ACCESS_BYTES: usize = 16;
/// A costlier body hides its own memory latency, and is not worth unrolling.
const MAX_LIGHT_COST: u32 = 80;
/// A thread holds one of these for each of its indices.
const MAX_LIGHT_PARTIAL_BYTES: usize = 48;
/// Kernel parameters are limited to 4 KiB, of which the launch itself takes a little.
const MAX_INLINE_CAPTURE_BYTES: usize = 3 << 10;
/// From this length, a reduction has blocks to spare and takes longer tiles.
const LARGE_LEN: usize = 1 << 22;
const MAX_THREADS: usize = 256;
const MAX_REDUCE_BLOCKS: usize = 1 << 16;
/// As in `reduce.cu`: how many blocks' results one block joins.
const GROUP: usize = 1024;
/// The counters that the largest reduction needs.
pub(crate) const ARRIVAL_COUNTERS: usize = MAX_REDUCE_BLOCKS / GROUP + 1;

/// A view of rank 1 whose element at the kernel's own index is kept in a register.
pub(crate) struct Staged {
    pub(crate) capture: usize,
    pub(crate) element: Type,
    size: usize,
}

/// What decides a kernel's shape and is the same for every launch.
pub(crate) struct Profile {
    pub(crate) staged: Vec<Staged>,
    /// Whether the captures are too large to be parameters, and are read from device memory.
    pub(crate) captures_spill: bool,
    is_light: bool,
    reduces: bool,
}

/// One compilation of a kernel: each thread takes `runs` runs of `width` consecutive indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Variant {
    pub(crate) width: usize,
    pub(crate) runs: usize,
}

fn stages(usage: &Usage) -> bool {
    let at_own_index = usage.sites.iter().any(|site| matches!(site, [Subscript::Near { offset: 0, .. }]));
    // Storing an element that the kernel may leave alone would waste bandwidth.
    at_own_index && usage.write != Write::Sometimes
}

impl Profile {
    pub(crate) fn of(kernel: &Description, capture_bytes: usize, partial: Option<&Type>) -> Self {
        let staged = kernel.captures.iter().enumerate().filter_map(|(capture, info)| {
            let CaptureInfo::Argument(Type::Span(element, 1)) = info else { return None };
            let size = match **element {
                Type::Bool => 1,
                Type::Number(number) => number.bytes(),
                _ => return None,
            };
            stages(&kernel.syntax.captures[capture]).then(|| Staged {
                capture,
                element: (**element).clone(),
                size,
            })
        });
        Self {
            staged: staged.collect(),
            captures_spill: capture_bytes > MAX_INLINE_CAPTURE_BYTES,
            is_light: kernel.syntax.cost.is_some_and(|cost| cost <= MAX_LIGHT_COST)
                && partial.is_none_or(|partial| partial.layout().size <= MAX_LIGHT_PARTIAL_BYTES),
            reduces: partial.is_some(),
        }
    }

    fn full_width(&self) -> usize {
        let widest = self.staged.iter().map(|staged| staged.size).max();
        widest.filter(|_| self.is_light).map_or(1, |size| (ACCESS_BYTES / size).min(8))
    }

    /// Whether a capture whose first index is at `address` allows wide accesses.
    pub(crate) fn is_aligned(&self, capture: usize, address: usize) -> bool {
        let staged = self.staged.iter().find(|staged| staged.capture == capture);
        staged.is_none_or(|staged| address.is_multiple_of(staged.size * self.full_width()))
    }

    pub(crate) fn variant(&self, is_aligned: bool, len: usize) -> Variant {
        let width = if is_aligned { self.full_width() } else { 1 };
        let runs = match (self.is_light, self.reduces) {
            (false, _) => 1,
            (true, false) if width > 1 => 1,
            (true, false) => 4,
            (true, true) if len < LARGE_LEN => 2,
            (true, true) => {
                // As many loads in flight as about 64 registers hold.
                let run_bytes = width * self.staged.iter().map(|staged| staged.size).sum::<usize>();
                1 << (256 / run_bytes.max(1)).clamp(1, 8.min(32 / width)).ilog2()
            }
        };
        Variant { width, runs }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Grid {
    pub(crate) blocks: u32,
    pub(crate) threads: u32,
    /// For `parallel_for`, all tiles. For a reduction, those of each block.
    pub(crate) tiles: usize,
}

impl Variant {
    /// The grid of a `parallel_for`. Few indices get small blocks, which spread over more processors.
    pub(crate) fn for_grid(self, len: usize, processors: usize) -> Grid {
        let busy_threads = len.div_ceil(self.width * self.runs);
        let threads = (busy_threads / processors).clamp(64, MAX_THREADS).next_power_of_two();
        let tiles = busy_threads.div_ceil(threads);
        Grid { blocks: tiles.min(i32::MAX as usize) as u32, threads: threads as u32, tiles }
    }

    pub(crate) fn reduce_grid(self, len: usize) -> Grid {
        let all_tiles = len.div_ceil(MAX_THREADS * self.width * self.runs);
        let tiles = all_tiles.div_ceil(MAX_REDUCE_BLOCKS).next_power_of_two();
        Grid { blocks: all_tiles.div_ceil(tiles) as u32, threads: MAX_THREADS as u32, tiles }
    }
}

/// How many partial results a block of `tiles` tiles keeps in shared memory.
pub(crate) fn shared_partials(tiles: usize) -> usize {
    MAX_THREADS / 32 + tiles.ilog2() as usize
}

/// How many partial results a reduction over `blocks` blocks stores.
pub(crate) fn partials(blocks: u32) -> usize {
    let levels = std::iter::successors(Some(blocks as usize), |count| Some(count.div_ceil(GROUP)));
    levels.take_while(|&count| count > 1).map(|count| count.next_multiple_of(GROUP)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grids_cover_every_length_without_an_idle_block() {
        let lens = [1, 63, 257, 4096, 4097, (1 << 28) + 1, (1 << 32) + 5, 1 << 45, usize::MAX];
        for (len, (width, runs)) in
            lens.into_iter().flat_map(|len| [(1, 1), (2, 8), (8, 1)].map(|v| (len, v)))
        {
            let (variant, wanted) = (Variant { width, runs }, len as u128);
            let grid = variant.for_grid(len, 132);
            let tile = grid.threads as u128 * (width * runs) as u128;
            assert!((wanted..wanted + tile).contains(&(tile * grid.tiles as u128)), "{len} {grid:?}");
            assert!((1..=i32::MAX as u32).contains(&grid.blocks) && grid.threads <= 256);

            let grid = variant.reduce_grid(len);
            let block = 256 * (width * runs) as u128 * grid.tiles as u128;
            assert!((wanted..wanted + block).contains(&(block * grid.blocks as u128)), "{len} {grid:?}");
            assert!(block.is_power_of_two() && grid.blocks as usize <= MAX_REDUCE_BLOCKS);
        }
    }

    #[test]
    fn each_level_of_partials_is_whole_groups() {
        assert_eq!([1, 2, 1024, 1025, 1 << 16].map(partials), [0, 1024, 1024, 3072, 65 << 10]);
    }
}
