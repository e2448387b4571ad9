//! The limits that Slurm, Docker and systemd put on a job's memory, through Linux's control groups.
//!
//! An allocation beyond such a limit succeeds, and the kernel kills the job when the pages are
//! touched. A process is in one group, and the limit of every group around that counts too.

use std::fs;
use std::path::{Path, PathBuf};

/// A group without a limit has `max`, or in the first version a number of about 2⁶³.
const NO_LIMIT: usize = usize::MAX / 4;

/// A control group that limits memory.
pub(super) struct Cgroup {
    folder: PathBuf,
    /// The most that its processes may have in RAM and swap space together.
    pub(super) limit: usize,
}

fn read_number(file: &Path) -> Option<usize> {
    fs::read_to_string(file).ok()?.trim().parse().ok()
}

impl Cgroup {
    /// The groups that limit this process, on a machine with `swap` bytes of swap space. `root` is
    /// `/`, except in tests.
    pub(super) fn all(root: &Path, swap: usize) -> Vec<Self> {
        let memberships = fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
        let mut groups = Vec::new();
        // A line is `0::/job/step`, or in the first version `4:memory:/job/step`.
        for line in memberships.lines() {
            let (mount, path) = match Vec::from_iter(line.splitn(3, ':'))[..] {
                [_, "", path] => ("sys/fs/cgroup", path),
                [_, "memory", path] => ("sys/fs/cgroup/memory", path),
                _ => continue,
            };
            // A container may have its own group at the mount point, whatever the path says. That
            // is the last of these.
            for group in Path::new(path.trim_start_matches('/')).ancestors() {
                groups.extend(Self::in_folder(root.join(mount).join(group), swap));
            }
        }
        groups
    }

    fn in_folder(folder: PathBuf, swap: usize) -> Option<Self> {
        let read = |name: &str| read_number(&folder.join(name));
        let ram = read("memory.max").or(read("memory.limit_in_bytes"))?;
        if ram >= NO_LIMIT {
            return None;
        }
        let allowed_swap = match read("memory.memsw.limit_in_bytes") {
            Some(both) => both.saturating_sub(ram),
            None => read("memory.swap.max").unwrap_or(swap),
        };
        let limit = ram.saturating_add(allowed_swap.min(swap));
        Some(Self { folder, limit })
    }

    /// What its processes have now. Cached files do not count, since the kernel can drop those.
    pub(super) fn used(&self) -> usize {
        let statistics = fs::read_to_string(self.folder.join("memory.stat")).unwrap_or_default();
        let count_in = |line: &str| match line.split_once(' ')? {
            ("anon" | "total_rss", count) => count.parse().ok(),
            _ => None,
        };
        statistics.lines().find_map(count_in).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits_and_uses(files: &[(&str, &str)], swap: usize) -> Vec<(usize, usize)> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let file = root.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        let groups = Cgroup::all(root.path(), swap);
        Vec::from_iter(groups.iter().map(|group| (group.limit, group.used())))
    }

    #[test]
    fn the_limit_of_a_slurm_job_holds_for_its_tasks() {
        let files = [
            ("proc/self/cgroup", "0::/slurm/job_7/task_0\n"),
            ("sys/fs/cgroup/slurm/job_7/task_0/memory.max", "max\n"),
            ("sys/fs/cgroup/slurm/job_7/memory.max", "4000\n"),
            ("sys/fs/cgroup/slurm/job_7/memory.swap.max", "100\n"),
            (
                "sys/fs/cgroup/slurm/job_7/memory.stat",
                "anon_thp 5\nanon 1500\nfile 2000\n",
            ),
        ];
        assert_eq!(limits_and_uses(&files, 0), [(4000, 1500)]);
        assert_eq!(limits_and_uses(&files, 999), [(4100, 1500)]);
        assert_eq!(limits_and_uses(&files[..2], 0), []);
    }

    #[test]
    fn an_old_container_has_its_group_at_the_mount_point() {
        let mut files = [
            (
                "proc/self/cgroup",
                "5:cpu,cpuacct:/docker/ab\n4:memory:/docker/ab\n0::/\n",
            ),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n"),
            ("sys/fs/cgroup/memory/memory.memsw.limit_in_bytes", "4500\n"),
            ("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 20\n"),
        ];
        assert_eq!(limits_and_uses(&files, 999), [(4500, 20)]);
        files[1].1 = "9223372036854771712\n";
        assert_eq!(limits_and_uses(&files, 0), []);
    }
}
