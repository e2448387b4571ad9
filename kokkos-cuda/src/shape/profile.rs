//! What decides a kernel's shape and is the same for every launch.

use super::Variant;
use super::limits::{self, ACCESS_BYTES, MAX_INLINE_CAPTURE_BYTES, MAX_THREADS, WARP_SIZE};
use super::tiling::{Block, Tiler};
use kokkos_core::backend::Launch;
use kokkos_ir::analyse::cost_per_index;
use kokkos_ir::program::{Program, ReducerId};
use kokkos_ir::syntax::{TeamSyntax, Usage};
use kokkos_ir::{Refusal, Type};

/// A costlier body hides its own memory latency, and is not worth unrolling. A stencil of seven
/// points gains from that, and costs 54.
const MAX_LIGHT_COST: u32 = 56;
/// A thread holds one of these for each of its indices.
const MAX_LIGHT_PARTIAL_BYTES: usize = 48;
/// From this length, a reduction has blocks to spare and takes longer tiles.
const LARGE_LEN: usize = 1 << 22;
/// A GPU has a resident thread for each of so many indices.
const SHORT_LEN: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LaunchKind {
    For,
    Reduce,
    Scan,
}

/// A view of rank 1 whose element at the kernel's own index is kept in a register.
struct Staged {
    capture: usize,
    element_size: usize,
    /// Whether the kernel uses no other element of it.
    is_all: bool,
}

pub(crate) struct Profile {
    pub(crate) kind: LaunchKind,
    pub(crate) team: Option<TeamSyntax>,
    /// Whether the kernel has more than one index.
    pub(crate) is_box: bool,
    /// Whether the captures are too large to be parameters, and are read from device memory.
    pub(crate) captures_spill: bool,
    /// The size of what the device joins. Over a box, that has a flag for padding.
    pub(crate) partial_size: usize,
    /// How many views receive a result.
    pub(crate) targets: usize,
    pub(crate) tiler: Tiler,
    /// Whether nothing could show in which order its tiles are taken.
    pub(super) is_reversible: bool,
    staged: Vec<Staged>,
    /// Whether an index is so cheap that a thread should take several.
    is_light: bool,
    /// The indices of a run whose widest staged view moves in one access: a power of two.
    full_width: usize,
}

impl Profile {
    /// That of `program`, whose captures take `capture_bytes`, unless a GPU cannot run it.
    pub(crate) fn of(
        program: &Program,
        kind: LaunchKind,
        capture_bytes: usize,
    ) -> Result<Self, Refusal> {
        let team = program.syntax.team;
        let is_box = program.syntax.indices.len() > 1;
        for (number, reducer) in program.reducers.iter().enumerate() {
            let is_launch = program.launch_reducer == Some(ReducerId(number));
            let may_be_large = is_launch && kind == LaunchKind::Reduce && team.is_none();
            limits::check_reducer(reducer, !may_be_large)?;
        }

        let mut partial_size = 0;
        let mut targets = 0;
        if let Some(id) = program.launch_reducer {
            let reducer = &program.reducers[id.0];
            let partial = reducer.partial.clone();
            let joined = if is_box {
                Type::Tuple(vec![partial, Type::Bool])
            } else {
                partial
            };
            partial_size = joined.layout().size;
            targets = reducer.targets;
        }

        let is_cheap = cost_per_index(program).is_some_and(|cost| cost <= MAX_LIGHT_COST);
        let is_light = is_cheap && partial_size <= MAX_LIGHT_PARTIAL_BYTES && team.is_none();
        let staged = staged_views(program);
        let mut widest = staged.iter().map(|staged| staged.element_size).max();
        if kind == LaunchKind::Scan {
            // A scan stores its prefixes in runs too.
            widest = widest.max(Some(partial_size.next_power_of_two()));
        }
        let full_width = match widest {
            Some(size) if is_light => (ACCESS_BYTES / size).clamp(1, 8),
            _ => 1,
        };
        let captures_spill = capture_bytes > MAX_INLINE_CAPTURE_BYTES;
        Ok(Self {
            kind,
            team,
            is_box,
            captures_spill,
            partial_size,
            targets,
            tiler: Tiler::of(program),
            is_reversible: kind == LaunchKind::For && !program.has_atomics() && !program.prints(),
            staged,
            is_light,
            full_width,
        })
    }

    /// Whether it runs in `for_grid.cu`, whose blocks are tiles of a box.
    pub(crate) fn walks_box(&self, variant: Variant) -> bool {
        self.has_lone_threads() && (self.is_box || variant.is_jammed())
    }

    /// Whether no thread has anything to do with another.
    pub(crate) fn has_lone_threads(&self) -> bool {
        self.kind == LaunchKind::For && self.team.is_none()
    }

    /// Gives `variant` its tiling. If it then [walks a box](Self::walks_box), this returns the block
    /// for that.
    #[inline]
    pub(super) fn tile(
        &self,
        launch: &Launch<'_>,
        variant: &mut Variant,
        processors: usize,
    ) -> Option<Block> {
        if !self.has_lone_threads() {
            return None;
        }
        let (tiling, block) = self.tiler.choose(launch, variant.runs, processors);
        variant.tiling = tiling;
        if !self.walks_box(*variant) {
            return None;
        }
        variant.width = 1;
        variant.runs = tiling.len();
        variant.is_aligned = true;
        Some(block)
    }

    fn staged(&self, capture: usize) -> Option<&Staged> {
        self.staged.iter().find(|staged| staged.capture == capture)
    }

    pub(super) fn only_stages(&self, capture: usize) -> bool {
        self.staged(capture).is_some_and(|staged| staged.is_all)
    }

    /// The bytes that one index has in the staged views.
    fn staged_bytes(&self) -> usize {
        self.staged.iter().map(|staged| staged.element_size).sum()
    }

    /// Whether a capture whose first index is at `address` allows wide accesses.
    pub(super) fn is_aligned(&self, capture: usize, address: usize) -> bool {
        let Some(staged) = self.staged(capture) else {
            return true;
        };
        address & (staged.element_size * self.full_width - 1) == 0
    }

    /// How many consecutive indices a thread takes.
    pub(super) fn width(&self, is_aligned: bool) -> usize {
        // Long runs save shuffles, which is worth narrow accesses with gaps between them.
        let saves_shuffles = match self.kind {
            LaunchKind::For => false,
            LaunchKind::Reduce => self.full_width >= 4,
            LaunchKind::Scan => true,
        };
        if is_aligned || saves_shuffles {
            self.full_width
        } else {
            1
        }
    }

    /// How many runs of `width` indices a thread takes, of a launch's `len`.
    pub(super) fn runs(&self, width: usize, is_aligned: bool, len: usize) -> usize {
        if !self.is_light {
            return 1;
        }
        if self.kind == LaunchKind::For {
            // A thread whose runs pass the end takes them in turn, which a short launch would wait
            // for.
            let is_short = !is_aligned && len <= SHORT_LEN;
            return if width > 1 || is_short { 1 } else { 4 };
        }
        if len < LARGE_LEN {
            return 2;
        }
        // As many loads in flight as about 64 registers hold. A scan keeps its leaves there too.
        let leaf_bytes = if self.kind == LaunchKind::Scan {
            self.partial_size
        } else {
            0
        };
        let run_bytes = width * (leaf_bytes + self.staged_bytes());
        let runs = (256 / run_bytes.max(1)).clamp(1, 8.min(32 / width));
        1 << runs.ilog2()
    }

    /// How far ahead a scan prefetches. With the outputs, that fills a third of the cache; at twice
    /// that, tiles leave it before their turn.
    pub(crate) fn tiles_ahead(&self, variant: Variant, cache_bytes: usize) -> usize {
        let index_bytes = self.partial_size + self.staged_bytes();
        let tile_bytes = MAX_THREADS * variant.width * variant.runs * index_bytes.max(1);
        cache_bytes / 3 / tile_bytes
    }

    /// The shared memory of a reduction whose blocks have `tiles` tiles each: a partial result for
    /// each warp, and one for each height of the tree over those tiles.
    pub(super) fn shared_partial_bytes(&self, tiles: usize) -> usize {
        if self.kind != LaunchKind::Reduce {
            return 0;
        }
        let heights = if self.team.is_some() {
            0
        } else {
            tiles.ilog2() as usize
        };
        (MAX_THREADS / WARP_SIZE + heights) * self.partial_size
    }
}

fn staged_views(program: &Program) -> Vec<Staged> {
    let mut views = Vec::new();
    for &capture in &program.staged {
        let usage = &program.syntax.captures[capture];
        views.push(Staged {
            capture,
            element_size: program.staged_element(capture).layout().size,
            is_all: !usage.escapes && usage.sites.iter().all(|site| Usage::is_own_index(site)),
        });
    }
    views
}
