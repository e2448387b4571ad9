//! Which CPU each worker stays on.

/// A CPU for each of `workers`, neighbours sharing caches, or none.
///
/// Only a pool that fills the allowed CPUs is pinned. Smaller pools, in this process or in others, would
/// all pick the same ones.
pub(crate) fn placement(workers: usize) -> Option<Vec<usize>> {
    let allowed = allowed_cpus();
    (allowed.len() == workers).then(|| in_topological_order(allowed))
}

/// The allowed CPUs of process `index` among `sharers` that have the same ones, unless they are too few.
pub(crate) fn share_of_cpus(index: usize, sharers: usize) -> Option<Vec<usize>> {
    let allowed = in_topological_order(allowed_cpus());
    let each = Some(allowed.len() / sharers).filter(|&each| each > 0)?;
    allowed.chunks(each).nth(index).map(Vec::from)
}

/// The CPUs that this thread may run on.
pub fn allowed_cpus() -> Vec<usize> {
    core_affinity::get_core_ids()
        .into_iter()
        .flatten()
        .map(|core| core.id)
        .collect()
}

#[cfg(feature = "hwloc")]
fn in_topological_order(mut cpus: Vec<usize>) -> Vec<usize> {
    if let Ok(topology) = hwlocality::Topology::new() {
        let units = topology.objects_with_type(hwlocality::object::types::ObjectType::PU);
        let order: Vec<Option<usize>> = units.map(|unit| unit.os_index()).collect();
        cpus.sort_by_cached_key(|&cpu| order.iter().position(|&unit| unit == Some(cpu)));
    }
    cpus
}

#[cfg(not(feature = "hwloc"))]
fn in_topological_order(cpus: Vec<usize>) -> Vec<usize> {
    cpus
}

/// Keeps this thread on one CPU, or lets it run wherever it could at first. Only a change costs a system call.
pub(crate) struct Pinning {
    cpu: Option<usize>,
    allowed: Vec<usize>,
    is_pinned: bool,
}

impl Pinning {
    /// With no `cpu`, it does nothing.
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

    pub(crate) fn release(&mut self) {
        if self.is_pinned {
            allow(&self.allowed);
            self.is_pinned = false;
        }
    }
}

/// Lets this thread run on any of `cpus`, which came from [`allowed_cpus`].
#[cfg(target_os = "linux")]
fn allow(cpus: &[usize]) {
    // SAFETY: a set of all zeros is empty, the CPUs came from such a set, and the call gets its true size.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        for &cpu in cpus {
            libc::CPU_SET(cpu, &mut set);
        }
        libc::sched_setaffinity(0, size_of_val(&set), &set);
    }
}

/// On macOS and Windows, nothing inherits a thread's pinning or counts CPUs by it.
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
