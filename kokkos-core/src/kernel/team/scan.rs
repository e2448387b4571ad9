//! A team's scans on a CPU.
//!
//! `team.scan` takes two closures: one gives an index's value, and one stores its prefix. A scan in
//! place reads a view in the first and writes it in the second, so the two cannot exist at the same
//! time. The macro therefore makes them one after the other, within a single closure:
//!
//! ```text
//! |step| step.value(|k| x[k]).store(|k, prefix| x[k] = prefix)
//! ```

use crate::base::stack::with_room_for;
use crate::value::reducer::{Prefixes, Reducer, Scan};
use std::ops::Range;

/// One index of `team.scan`, whose value has not been computed yet.
pub struct ScanStep<'a, V, R: Reducer<V>> {
    scanning: &'a mut Scanning<V, R>,
    index: usize,
}

/// The state of a scan between two indices.
struct Scanning<V, R: Reducer<V>> {
    reducer: R,
    kind: Scan,
    /// An exact reducer does not use these, since a running total gives it the same bits.
    prefixes: Prefixes<R::Partial, { 8 << 10 }>,
    /// The prefix of all the indices so far.
    total: R::Partial,
}

impl<V, R: Reducer<V>> ScanStep<'_, V, R> {
    /// Computes the index's value with the first closure, and from that its prefix.
    #[inline(always)]
    pub fn value(self, value: impl FnOnce(usize) -> V) -> IndexedPrefix<R::Partial> {
        let index = self.index;
        let Scanning {
            reducer,
            kind,
            prefixes,
            total,
        } = self.scanning;
        let before = *total;
        let leaf = reducer.lift(value(index), index);
        let join = |left, right| reducer.join(left, right);
        *total = if R::IS_EXACT.0 {
            join(before, leaf)
        } else {
            prefixes.push(leaf, join)
        };
        IndexedPrefix {
            index,
            prefix: match kind {
                Scan::Inclusive => *total,
                Scan::Exclusive => before,
            },
        }
    }
}

/// An index and its prefix, which has not been stored yet.
pub struct IndexedPrefix<P> {
    index: usize,
    prefix: P,
}

impl<P> IndexedPrefix<P> {
    /// Hands both to the second closure.
    #[inline(always)]
    pub fn store(self, store: impl FnOnce(usize, P)) {
        store(self.index, self.prefix);
    }
}

/// Runs `team.scan`, and gives the result for the whole range.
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
