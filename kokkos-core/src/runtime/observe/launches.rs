//! What the profile says of each label's launches besides their time: why they are as fast as they are.

use super::profile::escape_controls;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

/// A label lists so many of its regions.
const MAX_REGIONS: usize = 4;

/// What the profile is told of one launch.
pub(crate) struct LaunchFacts<'a> {
    /// How many indices it has on each axis.
    pub(crate) sizes: Vec<usize>,
    /// How many of them run without the checks that are proved.
    pub(crate) fast_indices: usize,
    /// Why none does, if that is so.
    pub(crate) obstacle: Option<&'static str>,
    /// The file and the line of each subscript that is not proved.
    pub(crate) checked: &'a [(&'static str, u32)],
    /// The bytes that it has to move, unless that depends on data.
    pub(crate) bytes: Option<usize>,
}

/// All the launches of one label.
#[derive(Default)]
pub(super) struct Launches {
    smallest: Vec<usize>,
    largest: Vec<usize>,
    indices: u128,
    fast_indices: u128,
    bytes: u128,
    has_unknown_bytes: bool,
    /// Whether a batch has joined some of them with other work, so that their time is not known.
    pub(super) has_shared_time: bool,
    regions: BTreeSet<Arc<str>>,
    obstacles: BTreeSet<&'static str>,
    checked: BTreeSet<(&'static str, u32)>,
}

fn count(sizes: &[usize]) -> usize {
    sizes.iter().product()
}

fn as_text(sizes: &[usize]) -> String {
    let each: Vec<String> = sizes.iter().map(usize::to_string).collect();
    each.join(" x ")
}

impl Launches {
    pub(super) fn add(&mut self, launch: &LaunchFacts<'_>, region: Option<Arc<str>>) {
        let indices = count(&launch.sizes);
        let is_first = self.indices == 0;
        if is_first || indices < count(&self.smallest) {
            self.smallest.clone_from(&launch.sizes);
        }
        if is_first || indices > count(&self.largest) {
            self.largest.clone_from(&launch.sizes);
        }
        self.indices += indices as u128;
        self.fast_indices += launch.fast_indices as u128;
        match launch.bytes {
            Some(bytes) => self.bytes += bytes as u128,
            None => self.has_unknown_bytes = true,
        }
        if self.regions.len() < MAX_REGIONS {
            self.regions.extend(region);
        }
        self.obstacles.extend(launch.obstacle);
        self.checked.extend(launch.checked);
    }

    /// A paragraph about them, given the `time` that they took in all.
    pub(super) fn describe(&self, label: &str, time: Duration) -> String {
        let mut text = format!("\nkernel `{}`\n", escape_controls(label));
        let mut row = |name: &str, value: &str| {
            writeln!(text, "  {name:<9} {value}").expect("a string takes any text");
        };
        for region in &self.regions {
            row("region", &escape_controls(region));
        }
        let mut sizes = as_text(&self.smallest);
        if self.largest != self.smallest {
            sizes += &format!(" to {}", as_text(&self.largest));
        }
        row("indices", &sizes);
        if self.has_unknown_bytes {
            row(
                "memory",
                "unknown, since its subscripts have no known bounds",
            );
        } else if self.has_shared_time {
            row("memory", "unknown, since a batch ran it as one with others");
        } else if self.bytes > 0 && !time.is_zero() {
            let rate = self.bytes as f64 / time.as_secs_f64() / 1e9;
            row(
                "memory",
                &format!("{rate:.1} GB/s, {} bytes in all", self.bytes),
            );
        }
        // Rounding down keeps a launch with a checked rim from looking as if it had none.
        let percent = 100 * self.fast_indices / self.indices;
        row("fast", &format!("{percent}% of the indices"));
        for obstacle in &self.obstacles {
            row("not fast", obstacle);
        }
        for (file, line) in &self.checked {
            row("checked", &format!("{}:{line}", escape_controls(file)));
        }
        text
    }
}
