//! What Linux says about the CPUs and the memory. Elsewhere, only the count of usable CPUs is
//! known.

use crate::size;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The facts that `kokkos info` shows. A count that the system does not give is 0.
pub(crate) struct Cpu {
    pub(crate) model: Option<String>,
    pub(crate) packages: usize,
    pub(crate) numa_nodes: usize,
    pub(crate) cores: usize,
    pub(crate) threads: usize,
    /// The threads that this process may use, given its affinity and its container's quota.
    pub(crate) usable_threads: usize,
    /// The caches that hold the first CPU's data.
    pub(crate) caches: Vec<Cache>,
    pub(crate) memory_bytes: Option<usize>,
}

pub(crate) struct Cache {
    pub(crate) level: u32,
    pub(crate) bytes: usize,
}

impl Cpu {
    pub(crate) fn detect() -> Self {
        let cpus = numbered_entries("/sys/devices/system/cpu", "cpu");
        let caches = numbered_entries("/sys/devices/system/cpu/cpu0/cache", "index");
        let memory = read_field("/proc/meminfo", "MemTotal");
        Self {
            model: read_field("/proc/cpuinfo", "model name"),
            packages: count_distinct(&cpus, "physical_package_id"),
            numa_nodes: numbered_entries("/sys/devices/system/node", "node").len(),
            // The threads of one core all have the same list of siblings.
            cores: count_distinct(&cpus, "thread_siblings_list"),
            threads: cpus.len(),
            usable_threads: std::thread::available_parallelism().map_or(1, |count| count.get()),
            caches: caches
                .iter()
                .filter_map(|folder| data_cache(folder))
                .collect(),
            memory_bytes: memory.and_then(|text| size::parse(&text).ok()),
        }
    }
}

/// The text of a file, without the blanks around it.
fn read(path: impl AsRef<Path>) -> Option<String> {
    let text = std::fs::read_to_string(path).ok()?;
    Some(text.trim().into())
}

/// The value in the first line of `file` that reads `key: value`.
fn read_field(file: &str, key: &str) -> Option<String> {
    for line in read(file)?.lines() {
        if let Some(rest) = line.strip_prefix(key)
            && let Some((_, value)) = rest.split_once(':')
        {
            return Some(value.trim().into());
        }
    }
    None
}

/// The entries of `folder` whose names are `prefix` and a number, such as `cpu3` but not `cpufreq`.
fn numbered_entries(folder: &str, prefix: &str) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut paths = Vec::new();
    for entry in entries.flatten() {
        if let Some(number) = entry.file_name().to_string_lossy().strip_prefix(prefix)
            && number.parse::<u32>().is_ok()
        {
            paths.push(entry.path());
        }
    }
    paths.sort();
    paths
}

/// How many different values the file `topology/NAME` has in the folders of `cpus`.
fn count_distinct(cpus: &[PathBuf], name: &str) -> usize {
    let values = cpus
        .iter()
        .filter_map(|cpu| read(cpu.join("topology").join(name)));
    BTreeSet::from_iter(values).len()
}

/// The cache that `folder` describes, unless it holds only instructions.
fn data_cache(folder: &Path) -> Option<Cache> {
    if read(folder.join("type"))? == "Instruction" {
        return None;
    }
    let level = read(folder.join("level"))?.parse().ok()?;
    let bytes = size::parse(&read(folder.join("size"))?).ok()?;
    Some(Cache { level, bytes })
}
