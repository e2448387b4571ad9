//! Counts what the launches exercised. A generator that stopped reaching some path would otherwise pass unnoticed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// So few launches come from too few kernels for their shares to mean anything.
const MIN_LAUNCHES: usize = 3000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Feature {
    Launch,
    Success,
    Fault,
    /// Just one fault is possible, so a dropped check would turn it into a success.
    SingleFault,
    Reduction,
    /// Some indices skip their checks.
    FastBox,
    /// Some indices skip their checks, and some do not.
    CheckedRim,
    FirstIndexInner,
    Lockstep,
    Strided,
    /// Only the emulator counts these.
    WideAccesses,
    /// A thread runs several indices together.
    Jammed,
}

/// A clone shares the counts.
#[derive(Clone, Default)]
pub(crate) struct Tally(Arc<Mutex<BTreeMap<Feature, usize>>>);

impl Tally {
    pub(crate) fn add(&self, feature: Feature, is_present: bool) {
        *self.0.lock().unwrap().entry(feature).or_default() += usize::from(is_present);
    }

    pub(crate) fn count(&self, feature: Feature) -> usize {
        self.0.lock().unwrap().get(&feature).copied().unwrap_or(0)
    }

    /// Asserts that each feature was in at least its percentage of the launches.
    pub(crate) fn assert_shares(&self, least_percentages: &[(Feature, usize)]) {
        let counts = self.0.lock().unwrap();
        println!("{counts:?}");
        let launches = counts[&Feature::Launch];
        if launches < MIN_LAUNCHES {
            return;
        }
        for &(feature, least) in least_percentages {
            let count = counts.get(&feature).copied().unwrap_or(0);
            assert!(
                100 * count >= least * launches,
                "under {least}% of the launches had {feature:?}: {counts:?}"
            );
        }
    }
}
