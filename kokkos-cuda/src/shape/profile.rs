//! What decides a kernel's shape and is the same for every launch.

use super::Variant;
use super::exchange::Exchange;
use super::limits::{self, ACCESS_BYTES, MAX_INLINE_CAPTURE_BYTES, MAX_THREADS, WARP_SIZE};
use super::tiling::{Block, Tiler};
use kokkos_core::backend::Launch;
use kokkos_ir::analyse::{cost_per_index, effects_of_functions};
use kokkos_ir::program::{Coverage, Program, ReducerId};
use kokkos_ir::syntax::{Math, TeamSyntax, Usage};
use kokkos_ir::{Refusal, Type};

/// A costlier body hides its own memory latency, and is not worth unrolling. A stencil of seven
/// points gains from that, and costs 54.
const MAX_LIGHT_COST: u32 = 56;
/// A thread holds one of these for each of its indices.
const MAX_LIGHT_PARTIAL_BYTES: usize = 48;
/// Up to this cost, a thread of a large launch still takes a few indices.
const MAX_MODERATE_COST: u32 = 600;
/// So many blocks give each processor several in turn.
const MODERATE_REDUCING_BLOCKS: usize = 1 << 12;
/// A partial result for each thread of a block then takes 16 KiB of shared memory.
const MAX_SWEPT_PARTIAL_BYTES: usize = 64;
/// The cost of one index of a brief launch, and that of all its indices.
const MAX_BRIEF_COST: u32 = 4096;
const MAX_BRIEF_TOTAL_COST: usize = 1 << 25;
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
    /// Whether a launch may have a fault.
    pub(crate) can_fail: bool,
    /// Whether nothing could show in which order its tiles are taken.
    pub(super) is_reversible: bool,
    /// Whether it can share a launch with other kernels.
    pub(super) is_fusible: bool,
    staged: Vec<Staged>,
    exchange: Exchange,
    /// The price of one index, unless a loop makes that unknowable.
    cost: Option<u32>,
    /// Whether an index is so cheap that a thread should take several.
    pub(super) is_light: bool,
    /// Whether finding an index and joining its value take a good part of its time.
    pub(super) is_moderate: bool,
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

        let cost = cost_per_index(program);
        let is_cheap = cost.is_some_and(|cost| cost <= MAX_LIGHT_COST);
        let exchange = Exchange::of(program);
        let holds_little = partial_size <= MAX_LIGHT_PARTIAL_BYTES && team.is_none();
        // One large element gives a thread enough loads in flight, and no load passes an exchange.
        let is_light = is_cheap && holds_little && !exchange.has_stores;
        let is_moderate = holds_little
            && kind != LaunchKind::Scan
            && cost.is_some_and(|cost| cost <= MAX_MODERATE_COST);
        let staged = staged_views(program);
        let mut widest = staged.iter().map(|staged| staged.element_size).max();
        if kind == LaunchKind::Scan {
            // A scan stores its prefixes in runs too.
            widest = widest.max(Some(partial_size.next_power_of_two()));
        }
        let full_width = match widest {
            Some(size) if is_light => (ACCESS_BYTES / size).clamp(1, 8),
            Some(size) if is_moderate && !exchange.has_stores => (ACCESS_BYTES / size).clamp(1, 2),
            _ => 1,
        };
        let captures_spill = capture_bytes > MAX_INLINE_CAPTURE_BYTES;
        let is_self_contained = !program.has_atomics() && !program.prints();
        let is_bulky_box = is_box && partial_size > MAX_SWEPT_PARTIAL_BYTES;
        let has_fusible_kind =
            kind == LaunchKind::For || (kind == LaunchKind::Reduce && !is_bulky_box);
        // A whole program is compiled with one kind of arithmetic.
        let is_fusible = is_self_contained
            && has_fusible_kind
            && team.is_none()
            && !captures_spill
            && program.syntax.math == Math::Exact;
        Ok(Self {
            kind,
            team,
            is_box,
            captures_spill,
            partial_size,
            targets,
            tiler: Tiler::of(program),
            can_fail: can_fail(program),
            is_reversible: kind == LaunchKind::For && is_self_contained,
            is_fusible,
            staged,
            exchange,
            cost,
            is_light,
            is_moderate,
            full_width,
        })
    }

    /// Whether it runs in `for_grid.cu`, whose blocks are tiles of a box.
    pub(crate) fn walks_box(&self, variant: Variant) -> bool {
        self.has_independent_threads() && (self.is_box || variant.is_jammed())
    }

    /// Whether no thread has anything to do with another.
    pub(crate) fn has_independent_threads(&self) -> bool {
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
        if !self.has_independent_threads() {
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

    /// Whether it runs in `reduce_box.cu`, where each thread has a partial result in shared memory.
    pub(crate) fn sweeps_box(&self) -> bool {
        let is_small = self.partial_size <= MAX_SWEPT_PARTIAL_BYTES;
        self.kind == LaunchKind::Reduce && self.is_box && self.team.is_none() && is_small
    }

    /// The most indices that a lane takes in one step of `reduce_box.cu`, of a launch's `count`.
    pub(super) fn most_runs_in_sweep(&self, count: usize) -> usize {
        if self.is_light && self.partial_size <= 16 && count >= 16 * SHORT_LEN {
            16
        } else if self.is_moderate && count > SHORT_LEN {
            4
        } else {
            1
        }
    }

    /// The most blocks of a reduction over a range. Each ends by waiting for memory twice, which
    /// only a light kernel's many loads in flight hide. Where indices may differ much in cost, more
    /// blocks share them out better.
    pub(super) fn most_reducing_blocks(&self) -> usize {
        if self.is_moderate && !self.is_light {
            MODERATE_REDUCING_BLOCKS
        } else {
            usize::MAX
        }
    }

    /// Whether the kernel adds to views with no private copies. Those additions then set its pace,
    /// and are quickest if neighbouring lanes have neighbouring indices.
    pub(super) fn scatters(&self, variant: Variant) -> bool {
        self.kind == LaunchKind::For && self.exchange.has_additions && variant.privates.is_empty()
    }

    /// How many indices each thread then takes, of a launch's `len`.
    pub(super) fn scattering_runs(&self, len: usize) -> usize {
        if self.is_light && len > SHORT_LEN {
            2
        } else {
            1
        }
    }

    /// The `runs` of a launch of `len` indices that adds to a `ScatterSum`. Each addition waits to
    /// learn its carry, and a thread with more of them under way waits less.
    pub(super) fn runs_with_scatter_sum(&self, runs: usize, len: usize) -> usize {
        if self.kind == LaunchKind::For && self.is_light && len > SHORT_LEN {
            runs.max(4)
        } else {
            runs
        }
    }

    /// The shared memory that each thread would use for exchanging elements.
    pub(super) fn exchange_bytes(&self) -> usize {
        self.exchange.bytes
    }

    /// Whether no atomic of `variant` can be on an element in shared memory.
    pub(crate) fn atomics_are_global(&self, variant: Variant) -> bool {
        variant.privates.is_empty() && self.team.is_none_or(|team| team.scratches == 0)
    }

    /// Whether a launch of `count` indices is sure to end within some tens of microseconds.
    pub(crate) fn is_brief(&self, count: usize) -> bool {
        let Some(cost) = self.cost else { return false };
        let total = count.saturating_mul(cost as usize + self.partial_size + 1);
        cost <= MAX_BRIEF_COST && total <= MAX_BRIEF_TOTAL_COST
    }

    /// Whether `count` indices are sure to cost no more than `limit` together.
    pub(super) fn costs_at_most(&self, count: usize, limit: usize) -> bool {
        self.cost
            .is_some_and(|cost| count.saturating_mul(cost as usize) <= limit)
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
    pub(super) fn width(&self, is_aligned: bool, len: usize) -> usize {
        if !self.is_light && len < LARGE_LEN {
            return 1;
        }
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
            let shares_joins = self.kind == LaunchKind::Reduce && self.is_moderate;
            return if shares_joins && len >= LARGE_LEN {
                4
            } else {
                1
            };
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
        if self.sweeps_box() {
            return MAX_THREADS * self.partial_size;
        }
        let heights = if self.team.is_some() {
            0
        } else {
            tiles.ilog2() as usize
        };
        (MAX_THREADS / WARP_SIZE + heights) * self.partial_size
    }
}

/// If the fast box is the whole launch, the checks that the fast body lacks pass wherever they run.
fn can_fail(program: &Program) -> bool {
    if program.assumptions.coverage == Coverage::Partial || program.syntax.team.is_some() {
        return true;
    }
    let mut functions = vec![program.fast_body.unwrap_or(program.body)];
    for reducer in &program.reducers {
        functions.extend(reducer.combiner.functions());
    }
    let effects = effects_of_functions(program);
    functions.iter().any(|function| effects[function.0].fails)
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
