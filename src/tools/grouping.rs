//! Orders of keys, and moving elements into such an order.

use super::Offsets;
use super::offsets::{NOWHERE, invalid};
use crate::{Element, Error, ErrorKind, ExecutionSpace, Integer, Min, Result, Scalar, View};
use crate::{ViewRef, kernel, parallel_for, parallel_reduce, sort_by_key};
use kokkos_core::sort_by_low_bytes;

/// The positions of `keys` in their sorted order, as a new view. It does not wait.
///
/// The order is that of [`sort`](crate::sort), and equal keys keep theirs. The keys stay as they are.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let depth = View::from_slice(&space, "depth", [3], &[2.5, -1.0, 0.0])?;
/// let order = kokkos::sort_permutation(&space, &depth)?;
/// assert_eq!(order.to_vec()?, [1, 2, 0]);
///
/// let names = View::from_slice(&space, "names", [3], &[10, 20, 30])?;
/// let mut sorted = View::zeros_like(&space, "sorted", &names)?;
/// kokkos::gather(&space, &mut sorted, &names, &order)?;
/// assert_eq!(sorted.to_vec()?, [20, 30, 10]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn sort_permutation<E: ExecutionSpace, K: Scalar>(
    instance: &E,
    keys: &ViewRef<K>,
) -> Result<View<usize>> {
    let mut sorted = View::copy_of(instance, keys.label(), keys)?;
    let mut order = View::<usize>::zeros(instance, "order", [keys.len()])?;
    let number = kernel!(|i| order[i] = i);
    parallel_for("sort_permutation", instance.range(0..keys.len()), number)?;
    sort_by_key(instance, &mut sorted, &mut order)?;
    Ok(order)
}

/// Queues `to[i] = from[positions[i]]` for every `i`. A position outside `from` is a fault.
///
/// See [`sort_permutation`] for an example.
pub fn gather<E: ExecutionSpace, T: Element, I: Integer>(
    instance: &E,
    to: &mut ViewRef<T>,
    from: &ViewRef<T>,
    positions: &ViewRef<I>,
) -> Result<()> {
    if to.len() != positions.len() {
        let message = format!(
            "cannot gather into {to:?} at {positions:?}: their lengths differ; \
             give one position for each element"
        );
        return Err(Error::new(ErrorKind::ShapeMismatch, message));
    }
    let all = instance.range(0..to.len());
    parallel_for("gather", all, kernel!(|i| to[i] = from[positions[i]]))
}

/// Puts each position of `keys` into the group that its key names, as for a cell list.
///
/// It gives the offsets of the `groups`, and their members: row `g` of those has the positions whose
/// key is `g`, in rising order. It waits until it has checked the keys. One that is not in
/// `0..groups` is an error, and so are more than 2³² groups.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let cell_of = View::from_slice(&space, "cell_of", [4], &[2u32, 0, 2, 0])?;
/// let mass = View::from_slice(&space, "mass", [4], &[1.0, 2.0, 4.0, 8.0])?;
/// let (offsets, members) = kokkos::group_by_key(&space, &cell_of, 3)?;
/// assert_eq!(members.to_vec()?, [1, 3, 0, 2]);
///
/// let cells = members.rows(&offsets)?;
/// let mut total = View::<f64>::zeros(&space, "total", [3])?;
/// parallel_for("weigh", space.range(0..3), kernel!(|c| {
///     total[c] = cells[c].iter().map(|&particle| mass[particle]).sum();
/// }))?;
/// assert_eq!(total.to_vec()?, [10.0, 0.0, 5.0]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn group_by_key<E: ExecutionSpace, I: Integer>(
    instance: &E,
    keys: &ViewRef<I>,
    groups: usize,
) -> Result<(Offsets, View<usize>)> {
    let Ok(greatest_key) = u32::try_from(groups.saturating_sub(1)) else {
        return Err(invalid(format!(
            "cannot divide {keys:?} into {groups} groups, since 2^32 is the most; \
             for sparse keys, use `sort_permutation`"
        )));
    };
    let len = keys.len();
    let mut sorted = View::<u32>::zeros(instance, keys.label(), [len])?;
    let mut members = View::<usize>::zeros(instance, "members", [len])?;
    let copy = kernel!(|i| {
        // A negative key has high bits.
        let key = keys[i].kokkos_bits();
        sorted[i] = key as u32;
        members[i] = i;
        if key < groups as u64 { NOWHERE } else { i }
    });
    let wrong = parallel_reduce("group_by_key", instance.range(0..len), Min, copy)?;
    if wrong != NOWHERE {
        let key = keys.get(wrong)?;
        return Err(invalid(format!(
            "element {wrong} of {keys:?} is {key}, but the groups are 0..{groups}"
        )));
    }
    let bits = u32::BITS - greatest_key.leading_zeros();
    sort_by_low_bytes(
        instance,
        &mut sorted,
        &mut members,
        bits.div_ceil(8) as usize,
    )?;

    // A search takes as long for each group, however unevenly the keys are spread.
    let mut starts = View::<usize>::zeros(instance, "starts", [groups + 1])?;
    let search = kernel!(|g| starts[g] = sorted[..].partition_point(|&key| (key as usize) < g));
    parallel_for("group_by_key", instance.range(0..groups + 1), search)?;
    // SAFETY: the keys are sorted, so more of them are below each group than below the one before,
    // or as many. All are below `groups`.
    let offsets = unsafe { Offsets::unchecked(starts, len) };
    Ok((offsets, members))
}
