//! What decides a kernel's shape and is the same for every launch.

use super::Variant;
use super::grid::MAX_THREADS;
use kokkos_ir::syntax::{Subscript, TeamSyntax, Usage, Write};
use kokkos_ir::{CaptureInfo, Description, Reducing, Type};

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
/// A GPU has a resident thread for each of so many indices.
const SHORT_LEN: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pattern {
    For,
    Reduce,
    Scan,
}

/// A view of rank 1 whose element at the kernel's own index is kept in a register.
pub(crate) struct Staged {
    pub(crate) capture: usize,
    pub(crate) element: Type,
    size: usize,
    /// Whether the kernel uses no other element of it.
    is_all: bool,
}

pub(crate) struct Profile {
    pub(crate) pattern: Pattern,
    pub(crate) team: Option<TeamSyntax>,
    pub(crate) staged: Vec<Staged>,
    /// Whether the captures are too large to be parameters, and are read from device memory.
    pub(crate) captures_spill: bool,
    /// The size of what the device joins. Over a box, that has a flag for padding.
    pub(crate) partial_size: usize,
    /// How many views receive a result.
    pub(crate) targets: usize,
    is_light: bool,
    /// The indices of a run whose widest staged view moves in one access: a power of two.
    full_width: usize,
}

fn is_own_index(site: &[Subscript]) -> bool {
    matches!(site, [Subscript::Near { offset: 0, .. }])
}

fn stages(usage: &Usage) -> bool {
    let at_own_index = usage.sites.iter().any(|site| is_own_index(site));
    // Storing an element that the kernel may leave alone would waste bandwidth.
    at_own_index && usage.write != Write::Sometimes
}

impl Profile {
    pub(crate) fn of(
        kernel: &Description,
        capture_bytes: usize,
        pattern: Pattern,
        reducing: Option<&Reducing>,
    ) -> Self {
        let (syntax, is_box) = (kernel.syntax, kernel.syntax.indices.len() > 1);
        let staged = kernel
            .captures
            .iter()
            .enumerate()
            .filter_map(|(capture, info)| {
                let CaptureInfo::Argument(Type::Span(element, 1)) = info else {
                    return None;
                };
                let is_staged = matches!(**element, Type::Bool | Type::Number(_))
                    && stages(&syntax.captures[capture]);
                let is_all = !syntax.captures[capture].escapes
                    && syntax.captures[capture]
                        .sites
                        .iter()
                        .all(|site| is_own_index(site));
                is_staged.then(|| Staged {
                    capture,
                    element: (**element).clone(),
                    size: element.layout().size,
                    is_all,
                })
            });
        let joined = |partial: &Type| {
            if is_box {
                Type::Tuple(vec![partial.clone(), Type::Bool])
            } else {
                partial.clone()
            }
        };
        let partial_size = reducing.map_or(0, |reducing| joined(&reducing.partial).layout().size);
        let staged = Vec::from_iter(staged.filter(|_| !is_box && syntax.team.is_none()));
        let is_light = syntax.cost.is_some_and(|cost| cost <= MAX_LIGHT_COST)
            && partial_size <= MAX_LIGHT_PARTIAL_BYTES
            && syntax.team.is_none();
        let stored = (pattern == Pattern::Scan).then_some(partial_size.next_power_of_two());
        let widest = staged.iter().map(|staged| staged.size).chain(stored).max();
        Self {
            pattern,
            team: syntax.team,
            staged,
            captures_spill: capture_bytes > MAX_INLINE_CAPTURE_BYTES,
            partial_size,
            targets: reducing.map_or(0, |reducing| reducing.targets),
            is_light,
            full_width: widest
                .filter(|_| is_light)
                .map_or(1, |size| (ACCESS_BYTES / size).clamp(1, 8)),
        }
    }

    pub(super) fn only_stages(&self, capture: usize) -> bool {
        self.staged
            .iter()
            .any(|staged| staged.capture == capture && staged.is_all)
    }

    /// Whether a capture whose first index is at `address` allows wide accesses.
    pub(super) fn is_aligned(&self, capture: usize, address: usize) -> bool {
        let staged = self.staged.iter().find(|staged| staged.capture == capture);
        staged.is_none_or(|staged| address & (staged.size * self.full_width - 1) == 0)
    }

    /// The width of a thread's runs, and how many it takes.
    pub(super) fn per_thread(&self, is_aligned: bool, len: usize) -> (usize, usize) {
        // Long runs save shuffles, which is worth narrow accesses with gaps between them.
        let saves_shuffles = self.pattern == Pattern::Scan
            || self.pattern == Pattern::Reduce && self.full_width >= 4;
        let width = if is_aligned || saves_shuffles {
            self.full_width
        } else {
            1
        };
        let runs = match (self.is_light, self.pattern) {
            (false, _) => 1,
            (true, Pattern::For) if width > 1 => 1,
            // A thread whose runs pass the end takes them in turn, which a short launch would wait for.
            (true, Pattern::For) if !is_aligned && len <= SHORT_LEN => 1,
            (true, Pattern::For) => 4,
            (true, _) if len < LARGE_LEN => 2,
            (true, _) => {
                // As many loads in flight as about 64 registers hold. A scan keeps its leaves there too.
                let leaf = if self.pattern == Pattern::Scan {
                    self.partial_size
                } else {
                    0
                };
                let run_bytes =
                    width * (leaf + self.staged.iter().map(|staged| staged.size).sum::<usize>());
                1 << (256 / run_bytes.max(1)).clamp(1, 8.min(32 / width)).ilog2()
            }
        };
        (width, runs)
    }

    /// How far ahead a scan prefetches. With the outputs, that fills a third of the cache; at twice that, tiles leave it before their turn.
    pub(crate) fn tiles_ahead(&self, variant: Variant, cache_bytes: usize) -> usize {
        let index_bytes =
            self.partial_size + self.staged.iter().map(|staged| staged.size).sum::<usize>();
        let tile_bytes = MAX_THREADS * variant.width * variant.runs * index_bytes.max(1);
        cache_bytes / 3 / tile_bytes
    }

    /// The shared memory of a reduction whose blocks have `tiles` tiles each.
    pub(super) fn shared_partial_bytes(&self, tiles: usize) -> usize {
        let heights = if self.team.is_some() {
            0
        } else {
            tiles.ilog2() as usize
        };
        if self.pattern == Pattern::Reduce {
            (MAX_THREADS / 32 + heights) * self.partial_size
        } else {
            0
        }
    }
}
