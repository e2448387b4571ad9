//! Which CPU each worker stays on.

/// The size of Linux's set of CPUs.
const MAX_CPUS: usize = 1024;

/// A CPU for each of `workers`, or `None` if they should not be pinned.
///
/// Only a pool that fills the allowed CPUs is pinned. Smaller pools, in this process or in others,
/// would all pick the same ones.
pub(crate) fn placement(workers: usize) -> Option<Vec<usize>> {
    let allowed = allowed_cpus();
    if allowed.len() != workers {
        return None;
    }
    Some(in_topological_order(allowed))
}

/// The CPUs for process number `index`, when `sharers` processes are allowed the same ones.
///
/// Returns `None` if there are fewer CPUs than processes.
pub(crate) fn share_of_cpus(index: usize, sharers: usize) -> Option<Vec<usize>> {
    let allowed = in_topological_order(allowed_cpus());
    let cpus_each = allowed.len() / sharers;
    if cpus_each == 0 {
        return None;
    }
    allowed.chunks(cpus_each).nth(index).map(Vec::from)
}

/// The CPUs that this thread may run on.
pub fn allowed_cpus() -> Vec<usize> {
    let cores = core_affinity::get_core_ids().unwrap_or_default();
    cores.into_iter().map(|core| core.id).collect()
}

/// How many CPUs this process could run on, if its launcher had not bound it to some.
pub fn reachable_cpu_count() -> usize {
    // A thread that asks for all CPUs gets those of its cgroup. It then ends, so nothing changes.
    let ask_for_all = || {
        allow(&Vec::from_iter(0..MAX_CPUS));
        allowed_cpus().len()
    };
    let thread = std::thread::Builder::new().spawn(ask_for_all);
    thread
        .ok()
        .and_then(|thread| thread.join().ok())
        .unwrap_or(0)
}

/// Sorts `cpus` so that neighbours share caches. Neighbouring workers get neighbouring indices.
#[cfg(feature = "hwloc")]
fn in_topological_order(mut cpus: Vec<usize>) -> Vec<usize> {
    if let Ok(topology) = hwlocality::Topology::new() {
        let units = topology.objects_with_type(hwlocality::object::types::ObjectType::PU);
        let order: Vec<Option<usize>> = units.map(|unit| unit.os_index()).collect();
        cpus.sort_by_cached_key(|&cpu| order.iter().position(|&unit| unit == Some(cpu)));
    }
    cpus
}

/// Without hwloc, the operating system's numbering is the best guess.
#[cfg(not(feature = "hwloc"))]
fn in_topological_order(cpus: Vec<usize>) -> Vec<usize> {
    cpus
}

/// Keeps this thread on one CPU, or lets it run wherever it could at first.
///
/// It remembers which of the two is in force, so only a change costs a system call.
pub(crate) struct Pinning {
    cpu: Option<usize>,
    /// The CPUs that the thread could run on before it was first pinned.
    allowed: Vec<usize>,
    is_pinned: bool,
}

impl Pinning {
    /// Starts unpinned. With no `cpu`, pinning and releasing do nothing.
    pub(crate) fn new(cpu: Option<usize>) -> Self {
        let allowed = if cpu.is_some() {
            allowed_cpus()
        } else {
            Vec::new()
        };
        Self {
            cpu,
            allowed,
            is_pinned: false,
        }
    }

    /// Keeps this thread on its CPU.
    #[inline]
    pub(crate) fn pin(&mut self) {
        if !self.is_pinned
            && let Some(id) = self.cpu
        {
            // If this fails, the worker is only slower.
            core_affinity::set_for_current(core_affinity::CoreId { id });
            self.is_pinned = true;
        }
    }

    /// Lets this thread run wherever it could at first.
    pub(crate) fn release(&mut self) {
        if self.is_pinned {
            allow(&self.allowed);
            self.is_pinned = false;
        }
    }
}

/// Lets this thread run on any of `cpus`, which are below [`MAX_CPUS`].
#[cfg(target_os = "linux")]
fn allow(cpus: &[usize]) {
    // SAFETY: all zeros are a valid, empty set. The CPUs fit into it, and the call gets its true size.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        for &cpu in cpus {
            libc::CPU_SET(cpu, &mut set);
        }
        libc::sched_setaffinity(0, size_of_val(&set), &set);
    }
}

/// On macOS and Windows there is nothing to undo: new threads do not inherit a thread's pinning,
/// and nothing counts CPUs by it.
#[cfg(not(target_os = "linux"))]
fn allow(_: &[usize]) {}

/// The CPU that this thread is on at the moment.
#[cfg(target_os = "linux")]
pub(crate) fn current_cpu() -> Option<usize> {
    // SAFETY: the call has no arguments and no preconditions.
    usize::try_from(unsafe { libc::sched_getcpu() }).ok()
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn current_cpu() -> Option<usize> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_full_pool_is_pinned_and_to_every_allowed_cpu() {
        let allowed: Vec<usize> = core_affinity::get_core_ids()
            .unwrap()
            .iter()
            .map(|core| core.id)
            .collect();
        let mut placed = placement(allowed.len()).unwrap();
        placed.sort_unstable();
        assert_eq!(placed, allowed);
        assert_eq!(placement(allowed.len() + 1), None);
    }
}
