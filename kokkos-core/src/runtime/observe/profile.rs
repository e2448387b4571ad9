//! `KOKKOS_PROFILE`: time by label, peak memory, and what is known of each kernel's launches.

use super::launches::{LaunchFacts, Launches};
use super::region::innermost_region;
use super::{Activity, Category};
use crate::runtime::memory::Location;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

/// Beyond this many labels, new ones share a row. Labels with a counter in them would otherwise
/// make the profile grow without bound.
const MAX_LABELS: usize = 10_000;

/// The time of all activities with one label.
#[derive(Default)]
struct Times {
    calls: u64,
    total: Duration,
    longest: Duration,
}

/// The size of the views in one memory.
#[derive(Default)]
struct Bytes {
    live: usize,
    peak: usize,
}

#[derive(Default)]
pub(super) struct Profile {
    times: HashMap<(Category, Arc<str>), Times>,
    memory: BTreeMap<Location, Bytes>,
    launches: HashMap<Arc<str>, Launches>,
}

impl Profile {
    pub(super) fn add(&mut self, activity: &Activity, time: Duration) {
        let mut key = (activity.category, activity.label.clone());
        if self.times.len() >= MAX_LABELS && !self.times.contains_key(&key) {
            key.1 = "(further labels)".into();
        }
        let times = self.times.entry(key).or_default();
        times.calls += 1;
        times.total += time;
        times.longest = times.longest.max(time);
        for part in activity.parts.iter().flat_map(|parts| parts.iter()) {
            if let Some(launches) = self.launches.get_mut(part) {
                launches.has_shared_time = true;
            }
        }
    }

    /// Notes a launch that this thread is about to queue.
    pub(super) fn add_launch(&mut self, label: &str, launch: &LaunchFacts<'_>) {
        if self.launches.len() < MAX_LABELS || self.launches.contains_key(label) {
            let launches = self.launches.entry(label.into()).or_default();
            launches.add(launch, innermost_region());
        }
    }

    pub(super) fn memory_changed(&mut self, is_new: bool, location: Location, bytes: usize) {
        let memory = self.memory.entry(location).or_default();
        if is_new {
            memory.live += bytes;
        } else {
            // A view may be older than the first space, and then it was never counted.
            memory.live = memory.live.saturating_sub(bytes);
        }
        memory.peak = memory.peak.max(memory.live);
    }

    /// Prints the table to standard error: by category, and within each the longest total first.
    pub(super) fn print(&self) {
        let mut rows = Vec::from_iter(&self.times);
        rows.sort_by_key(|((category, label), times)| (*category, Reverse(times.total), label));
        let mut text = format!(
            "kokkos profile\n{:<12} {:>9} {:>12} {:>12} {:>12}  label\n",
            "kind", "calls", "total ms", "mean us", "longest us"
        );
        for ((category, label), times) in &rows {
            text += &format_row(*category, label, times);
        }
        for (location, Bytes { peak, .. }) in &self.memory {
            let mebibytes = *peak as f64 / f64::from(1 << 20);
            text += &format!("peak of views in {location}: {peak} bytes ({mebibytes:.1} MiB)\n");
        }
        for ((category, label), times) in rows {
            if *category == Category::Kernel
                && let Some(launches) = self.launches.get(label)
            {
                text += &launches.describe(label, times.total);
            }
        }
        // A kernel that has always run as one with others has no row of its own.
        let has_row =
            |label: &Arc<str>| self.times.contains_key(&(Category::Kernel, label.clone()));
        let mut joined = Vec::from_iter(&self.launches);
        joined.retain(|(label, launches)| launches.has_shared_time && !has_row(label));
        joined.sort_by_key(|(label, _)| *label);
        for (label, launches) in joined {
            text += &launches.describe(label, Duration::ZERO);
        }
        // The process is ending, so there is nobody to tell of a failure.
        let _ = std::io::stderr().write_all(text.as_bytes());
    }
}

fn format_row(category: Category, label: &str, times: &Times) -> String {
    let calls = times.calls;
    let total_ms = times.total.as_secs_f64() * 1e3;
    let mean_us = total_ms * 1e3 / calls as f64;
    let longest_us = times.longest.as_secs_f64() * 1e6;
    let label = escape_controls(label);
    format!(
        "{category:<12} {calls:>9} {total_ms:>12.3} {mean_us:>12.1} {longest_us:>12.1}  {label}\n"
    )
}

/// Escapes the characters that would break a row or steer the terminal.
pub(super) fn escape_controls(label: &str) -> String {
    let mut escaped = String::new();
    for letter in label.chars() {
        if letter.is_control() {
            escaped.extend(letter.escape_debug());
        } else {
            escaped.push(letter);
        }
    }
    escaped
}
