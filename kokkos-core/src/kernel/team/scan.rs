//! A team's scans on a CPU.

use crate::base::stack::with_room_for;
use crate::value::reducer::{Prefixes, Reducer, Scan};
use std::ops::Range;

/// One index of `team.scan`. The macro gives it both closures in turn, so they can use the same view.
pub struct ScanStep<'a, V, R: Reducer<V>> {
    scanning: &'a mut Scanning<V, R>,
    index: usize,
}

struct Scanning<V, R: Reducer<V>> {
    reducer: R,
    kind: Scan,
    prefixes: Prefixes<R::Partial, { 8 << 10 }>,
    total: R::Partial,
}

impl<V, R: Reducer<V>> ScanStep<'_, V, R> {
    /// Evaluates the index.
    #[inline(always)]
    pub fn value(self, value: impl FnOnce(usize) -> V) -> IndexedPrefix<R::Partial> {
        let (
            Scanning {
                reducer,
                kind,
                prefixes,
                total,
            },
            index,
        ) = (self.scanning, self.index);
        let (before, leaf, join) = (*total, reducer.lift(value(index), index), |left, right| {
            reducer.join(left, right)
        });
        *total = if R::IS_EXACT.0 {
            join(before, leaf)
        } else {
            prefixes.push(leaf, join)
        };
        IndexedPrefix(
            index,
            if *kind == Scan::Inclusive {
                *total
            } else {
                before
            },
        )
    }
}

/// An index and its prefix.
pub struct IndexedPrefix<P>(usize, P);

impl<P> IndexedPrefix<P> {
    /// Hands them to the second closure.
    #[inline(always)]
    pub fn store(self, store: impl FnOnce(usize, P)) {
        store(self.0, self.1);
    }
}

/// `team.scan`.
#[inline(always)]
pub fn scan<Frozen, V, R: Reducer<V>>(
    _: Frozen,
    range: Range<usize>,
    reducer: R,
    kind: Scan,
    mut step: impl FnMut(ScanStep<'_, V, R>),
) -> R::Output {
    with_room_for::<(V, R, R::Partial), _>(
        #[inline(always)]
        || {
            let mut scanning = Scanning {
                reducer,
                kind,
                prefixes: Prefixes::default(),
                total: reducer.identity(),
            };
            for index in range {
                step(ScanStep {
                    scanning: &mut scanning,
                    index,
                });
            }
            reducer.finish(scanning.total)
        },
    )
}
