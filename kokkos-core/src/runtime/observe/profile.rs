//! `KOKKOS_PROFILE`: time by label, and peak memory.

use super::{Activity, Category};
use crate::runtime::memory::Location;
use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

/// Labels with a counter in them would otherwise grow without bound.
const MAX_LABELS: usize = 10_000;

#[derive(Default)]
struct Times {
    calls: u64,
    total: Duration,
    longest: Duration,
}

#[derive(Default)]
struct Bytes {
    live: usize,
    peak: usize,
}

#[derive(Default)]
pub(super) struct Profile {
    times: HashMap<(Category, Arc<str>), Times>,
    memory: BTreeMap<Location, Bytes>,
}

impl Profile {
    pub(super) fn add(&mut self, activity: &Activity, time: Duration) {
        let mut key = (activity.category, activity.label.clone());
        if self.times.len() >= MAX_LABELS && !self.times.contains_key(&key) {
            key.1 = "(further labels)".into();
        }
        let times = self.times.entry(key).or_default();
        *times = Times {
            calls: times.calls + 1,
            total: times.total + time,
            longest: times.longest.max(time),
        };
    }

    pub(super) fn memory_changed(&mut self, is_new: bool, location: Location, bytes: usize) {
        let Bytes { live, peak } = self.memory.entry(location).or_default();
        // A view may be older than the first space.
        *live = if is_new {
            *live + bytes
        } else {
            live.saturating_sub(bytes)
        };
        *peak = *live.max(peak);
    }

    pub(super) fn print(&self) {
        let mut rows = Vec::from_iter(&self.times);
        rows.sort_by_key(|((category, label), times)| {
            (*category, std::cmp::Reverse(times.total), label)
        });
        let mut text = format!(
            "kokkos profile\n{:<12} {:>9} {:>12} {:>12} {:>12}  label\n",
            "kind", "calls", "total ms", "mean us", "longest us"
        );
        for (
            (category, label),
            Times {
                calls,
                total,
                longest,
            },
        ) in rows
        {
            let (total, longest) = (total.as_secs_f64() * 1e3, longest.as_secs_f64() * 1e6);
            let label = String::from_iter(label.chars().map(|c| {
                if c.is_control() {
                    c.escape_debug().to_string()
                } else {
                    c.into()
                }
            }));
            text += &format!(
                "{category:<12} {calls:>9} {total:>12.3} {:>12.1} {longest:>12.1}  {label}\n",
                total * 1e3 / *calls as f64
            );
        }
        for (location, Bytes { peak, .. }) in &self.memory {
            text += &format!(
                "peak of views in {location}: {peak} bytes ({:.1} MiB)\n",
                *peak as f64 / f64::from(1 << 20)
            );
        }
        // The process is ending, so there is nobody to tell of a failure.
        let _ = std::io::stderr().write_all(text.as_bytes());
    }
}
