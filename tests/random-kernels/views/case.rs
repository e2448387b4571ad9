//! One random kernel, compiled twice from the same tokens: by `kernel!`, and as plain Rust over the model's arrays.

use crate::guarded::Contents;
use crate::model::Reference;
use crate::target::Target;
use crate::trial::Trial;

/// The shape of kernel that the generator aimed at. Its `Family` describes them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Family {
    General,
    Loops,
    PlainLoop,
    Light,
    Lockstep,
    Nests,
    Gathers,
    Sweep,
    Edges,
    TeamEdges,
}

impl Family {
    /// Whether the kernel is a `match` on the captured `arm`.
    pub(crate) fn has_arms(self) -> bool {
        matches!(self, Self::Edges | Self::TeamEdges)
    }
}

/// A record through which a kernel may pass an extent.
#[derive(Clone, Copy, kokkos::Element)]
pub(crate) struct Window {
    pub(crate) last: usize,
    pub(crate) end: usize,
}

/// What a view holds before the launch.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Filling {
    Noise,
    /// Small numbers, which serve as subscripts.
    Positions,
}

pub(crate) struct ViewPlan {
    pub(crate) name: &'static str,
    pub(crate) is_written: bool,
    pub(crate) filling: Filling,
    /// For each axis, the kernel's index that mostly runs along it.
    pub(crate) axes: &'static [Option<usize>],
}

/// What the library made of a trial.
pub(crate) struct Observed {
    /// The launch's value as text, or its fault.
    pub(crate) result: Result<String, String>,
    pub(crate) views: Vec<Contents>,
}

pub(crate) struct Case {
    pub(crate) seed: u64,
    pub(crate) source: &'static str,
    pub(crate) family: Family,
    /// For each index, the least start at which no unguarded `i - literal` is negative.
    pub(crate) least_starts: &'static [usize],
    pub(crate) views: &'static [ViewPlan],
    /// Runs it as plain Rust. If the flag is set, it only measures the extents that the subscripts need.
    pub(crate) reference: fn(&Trial, bool) -> Reference,
    pub(crate) launch: fn(&Target, &Trial) -> kokkos::Result<Observed>,
}

/// Waits for a launch, and separates its faults from other errors.
pub(crate) fn conclude(
    target: &Target,
    launched: kokkos::Result<String>,
) -> kokkos::Result<Result<String, String>> {
    let fenced = kokkos::ExecutionSpace::fence(target);
    match launched.and_then(|value| fenced.map(|()| value)) {
        Ok(value) => Ok(Ok(value)),
        Err(error) if error.kind() == kokkos::ErrorKind::Fault => Ok(Err(error.to_string())),
        Err(error) => Err(error),
    }
}

macro_rules! policy {
    ([$team:ident] $target:ident, $trial:ident, $index:ident) => {
        $target.teams($trial.ranges[0].end)
    };
    ([] $target:ident, $trial:ident, $index:ident) => {
        $target.range($trial.ranges[0].clone())
    };
    ([] $target:ident, $trial:ident, $($index:ident),*) => {{
        const RANK: usize = [$(stringify!($index)),*].len();
        $target.md_range::<RANK>(std::array::from_fn(|axis| $trial.ranges[axis].clone())).tile([$trial.tile; RANK])
    }};
}

macro_rules! marked_kernel {
    ([] |$($index:ident),*| $body:tt) => {
        kernel!(|$($index),*| $body)
    };
    ([$team:ident] |$index:ident| $body:tt) => {
        team_kernel!(|$team, $index| $body)
    };
}

macro_rules! pattern {
    ([] $policy:expr, $kernel:expr) => {
        parallel_for("random", $policy, $kernel)
    };
    ([$reducer:ident, $join:expr] $policy:expr, $kernel:expr) => {
        parallel_reduce("random", $policy, $reducer, $kernel)
    };
}

macro_rules! join {
    ([]) => {
        |(), ()| ()
    };
    ([$reducer:ident, $join:expr]) => {
        $join
    };
}

macro_rules! case {
    (
        seed: $seed:literal,
        family: $family:ident,
        least_starts: $least_starts:expr,
        views: [$($view:ident: [$($mutable:tt)?] $element:ty, $rank:literal, $filling:ident, $axes:expr,)*],
        scalars: [$($scalar:ident),*],
        helpers: [$({ $($helper:tt)* })*],
        reduction: $reduction:tt,
        team: [$($team:ident)?],
        kernel: |$($index:ident),*| $body:tt
    ) => {
        pub(super) const CASE: crate::case::Case = crate::case::Case {
            seed: $seed,
            source: SOURCE,
            family: crate::case::Family::$family,
            least_starts: &$least_starts,
            views: &[$(crate::case::ViewPlan {
                name: stringify!($view),
                is_written: !stringify!($($mutable)?).is_empty(),
                filling: crate::case::Filling::$filling,
                axes: &$axes,
            }),*],
            reference: plain::run,
            launch: marked::run,
        };

        mod plain {
            use crate::case::Window;
            use crate::model::{self, Array, BitXorReducer as BitXor, Reference, SharedSpan, Span};
            use crate::trial::{Scalars, Trial};

            $($($helper)*)*

            pub(super) fn run(trial: &Trial, is_measuring: bool) -> Reference {
                let Scalars { $($scalar),* } = trial.scalars;
                $(let mut $view = Array::<$element, $rank>::new(trial.view(stringify!($view)), is_measuring);)*
                let result = {
                    $(let $team = model::Team;)?
                    $(let $view = &$($mutable)? $view;)*
                    model::run(&trial.ranges, &mut |[$($index,)* ..]| $body, join!($reduction))
                };
                Reference { result, views: vec![$($view.summary()),*] }
            }
        }

        mod marked {
            use crate::case::{Observed, Window, conclude};
            use crate::guarded::{Guarded, Sliced};
            use crate::target::Target;
            use crate::trial::{Scalars, Trial};
            use kokkos::prelude::*;

            $(#[kokkos::function] $($helper)*)*

            pub(super) fn run(target: &Target, trial: &Trial) -> kokkos::Result<Observed> {
                let Scalars { $($scalar),* } = trial.scalars;
                $(let mut $view = Guarded::<$element, { $rank + 1 }>::new(target, trial, stringify!($view))?;)*
                let launched = {
                    $(let mut $view = $view.slice()?;)*
                    $(let $view = &$($mutable)? *$view;)*
                    pattern!(
                        $reduction policy!([$($team)?] target, trial, $($index),*),
                        marked_kernel!([$($team)?] |$($index),*| $body)
                    )
                };
                let result = conclude(target, launched.map(|value| format!("{value:?}")))?;
                Ok(Observed { result, views: vec![$($view.contents()?),*] })
            }
        }
    };
}
