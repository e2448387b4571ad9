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
    core_affinity::get_core_ids().into_iter().flatten().map(|core| core.id).collect()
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

pub(crate) fn pin_to(cpu: usize) {
    // An unpinned worker is only slower.
    core_affinity::set_for_current(core_affinity::CoreId { id: cpu });
}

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
        let allowed: Vec<usize> = core_affinity::get_core_ids().unwrap().iter().map(|core| core.id).collect();
        let mut placed = placement(allowed.len()).unwrap();
        placed.sort_unstable();
        assert_eq!(placed, allowed);
        assert_eq!(placement(allowed.len() + 1), None);
    }
}
