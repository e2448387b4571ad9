//! Dropping elements, and combining runs of equal keys.

use crate::{DeviceFn, Element, Error, ErrorKind, ExecutionSpace, Reducer, Result, Scan, Sum};
use crate::{View, ViewRef, copy_if, deep_copy, gather, kernel, team_kernel};
use crate::{parallel_for, parallel_scan};
use kokkos_core::probe::BuiltinOperand;

/// Keeps the elements that `keeps` accepts, in order, and shortens the view to those. It waits for
/// their count. If `keeps` faults, the view stays as it was.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut x = View::from_slice(&space, "x", [4], &[1, -2, 3, -4])?;
/// kokkos::retain(&space, &mut x, device_fn!(|value: i32| value > 0))?;
/// assert_eq!(x.to_vec()?, [1, 3]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn retain<E: ExecutionSpace, T: Element>(
    instance: &E,
    view: &mut View<T>,
    keeps: impl DeviceFn<(T,), Output = bool>,
) -> Result<()> {
    let mut kept = View::zeros_like(instance, view.label(), view)?;
    let count = copy_if(instance, &mut kept, view, keeps)?;
    shorten_to(instance, view, &kept.slice(..count)?)
}

/// Keeps the first of each run of equal elements, and shortens the view to those. It waits for their
/// count. After a [`sort`](crate::sort), that leaves each value once.
///
/// The elements are numbers or `bool`, or arrays or tuples of those. A NaN equals nothing.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut x = View::from_slice(&space, "x", [5], &[4, 4, 7, 7, 4])?;
/// kokkos::unique(&space, &mut x)?;
/// assert_eq!(x.to_vec()?, [4, 7, 4]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn unique<E: ExecutionSpace, T: Element + PartialEq + BuiltinOperand>(
    instance: &E,
    view: &mut View<T>,
) -> Result<()> {
    let (_, firsts) = find_runs(instance, view)?;
    shorten_to(instance, view, &firsts)
}

/// Combines the `values` of each run of equal `keys`, and gives each run's key and result as new
/// views. It waits for their count.
///
/// To have each key once, [`sort_by_key`](crate::sort_by_key) first. Keys are compared as by
/// [`unique`]. A run is combined as by a team's `reduce`, so its bits are the same everywhere.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let keys = View::from_slice(&space, "keys", [4], &[3, 3, 3, 8])?;
/// let values = View::from_slice(&space, "values", [4], &[0.5, 1.0, 2.0, 4.0])?;
/// let (keys, sums) = kokkos::reduce_by_key(&space, &keys, Sum, &values)?;
/// assert_eq!((keys.to_vec()?, sums.to_vec()?), (vec![3, 8], vec![3.5, 4.0]));
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn reduce_by_key<E, K, V, R>(
    instance: &E,
    keys: &ViewRef<K>,
    reducer: R,
    values: &ViewRef<V>,
) -> Result<(View<K>, View<R::Output>)>
where
    E: ExecutionSpace,
    K: Element + PartialEq + BuiltinOperand,
    V: Element,
    R: Reducer<V, Output: Element>,
{
    if keys.len() != values.len() {
        let message = format!(
            "cannot reduce {values:?} by {keys:?}: their lengths differ; give one key for each value"
        );
        return Err(Error::new(ErrorKind::ShapeMismatch, message));
    }
    let (starts, firsts) = find_runs(instance, keys)?;
    let mut results = View::<R::Output>::zeros(instance, values.label(), [firsts.len()])?;
    let combine = team_kernel!(|team, run| {
        results[run] = team.reduce(starts[run]..starts[run + 1], reducer, |k| values[k]);
    });
    parallel_for("reduce_by_key", instance.teams(firsts.len()), combine)?;
    Ok((firsts, results))
}

/// Where each run of equal `keys` starts, followed by their length; and the key of each run.
fn find_runs<K: Element + PartialEq + BuiltinOperand>(
    instance: &impl ExecutionSpace,
    keys: &ViewRef<K>,
) -> Result<(View<usize>, View<K>)> {
    let len = keys.len();
    // `runs_before[i]` is how many runs start before element `i`. The end counts as one more run.
    let all = || instance.range(0..len + 1);
    let mut runs_before = View::<usize>::zeros(instance, "runs", [len + 2])?;
    let begins = kernel!(|i| usize::from(i == 0 || i == len || keys[i - 1] != keys[i]));
    let mut runs_through = runs_before.slice_mut(1..)?;
    let count = parallel_scan(
        "runs",
        all(),
        Sum,
        begins,
        Scan::Inclusive,
        &mut runs_through,
    )?;

    let mut starts = View::<usize>::zeros(instance, "starts", [count])?;
    let note = kernel!(|i| if runs_before[i] != runs_before[i + 1] {
        starts.store(runs_before[i], i);
    });
    parallel_for("runs", all(), note)?;
    let mut firsts = View::zeros(instance, keys.label(), [count - 1])?;
    gather(instance, &mut firsts, keys, &starts.slice(..count - 1)?)?;
    Ok((starts, firsts))
}

/// Makes `view` a copy of `kept`, in the memory that it was in.
fn shorten_to<T: Element>(
    instance: &impl ExecutionSpace,
    view: &mut View<T>,
    kept: &ViewRef<T>,
) -> Result<()> {
    view.resize(instance, kept.extents())?;
    deep_copy(instance, view, kept)
}
