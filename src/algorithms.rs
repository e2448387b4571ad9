//! Algorithms that are built from ordinary kernels, and so need nothing from a back end.

use crate::{
    DeviceFn, Element, Error, ErrorKind, ExecutionSpace, Reducer, Result, Scan, Sum, View, ViewRef,
};
use crate::{ResultViews, kernel, parallel_for, parallel_scan, parallel_scan_into};

/// Replaces each element of `values` with its prefix, as [`parallel_scan`] defines it, and waits
/// for the total.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut x = View::from_slice(&space, "x", [3], &[2, 5, 3])?;
/// assert_eq!(parallel_scan_in_place("records", &space, Max, Scan::Inclusive, &mut x)?, 5);
/// assert_eq!(x.to_vec()?, [2, 5, 5]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn parallel_scan_in_place<E: ExecutionSpace, T: Element, R: Reducer<T, Partial = T>>(
    label: &str,
    instance: &E,
    reducer: R,
    kind: Scan,
    values: &mut ViewRef<T>,
) -> Result<R::Output> {
    // SAFETY: only this scan uses the alias. Each index reads just the element that gets its own
    // prefix, and a scan evaluates an index before it stores that index's prefix.
    let old = unsafe { values.alias() };
    let indices = instance.range(0..old.len());
    parallel_scan(label, indices, reducer, kernel!(|i| old[i]), kind, values)
}

/// As [`parallel_scan_in_place`], but without waiting: the total goes into a view of rank 0.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut x = View::from_slice(&space, "x", [3], &[2, 5, 3])?;
/// let mut total = View::<i32, 0>::zeros(&space, "total", [])?;
/// parallel_scan_in_place_into("offsets", &space, Sum, Scan::Exclusive, &mut x, &mut total)?;
/// assert_eq!((x.to_vec()?, total.get([])?), (vec![0, 2, 7], 10));
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn parallel_scan_in_place_into<E: ExecutionSpace, T: Element, R: Reducer<T, Partial = T>>(
    label: &str,
    instance: &E,
    reducer: R,
    kind: Scan,
    values: &mut ViewRef<T>,
    total: impl ResultViews<T>,
) -> Result<()> {
    // SAFETY: as in `parallel_scan_in_place`.
    let old = unsafe { values.alias() };
    let indices = instance.range(0..old.len());
    let read = kernel!(|i| old[i]);
    parallel_scan_into(label, indices, reducer, read, kind, values, total)
}

/// Copies the elements of `from` that `keeps` accepts to the start of `to`, in order, and waits for
/// their count.
///
/// If `to` is too short for them, that is an error and nothing is written.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let x = View::from_slice(&space, "x", [4], &[1, -2, 3, -4])?;
/// let mut kept = View::<i32>::zeros(&space, "kept", [4])?;
/// let count = copy_if(&space, &mut kept, &x, device_fn!(|value: i32| value > 0))?;
/// assert_eq!(kept.slice(..count)?.to_vec()?, [1, 3]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn copy_if<E: ExecutionSpace, T: Element>(
    instance: &E,
    to: &mut ViewRef<T>,
    from: &ViewRef<T>,
    keeps: impl DeviceFn<(T,), Output = bool>,
) -> Result<usize> {
    let all = || instance.range(0..from.len());

    // `slots[i]` becomes the number of kept elements before element `i`, which is where that one
    // goes. If `keeps` accepts the first and the last of three elements, it is `[0, 1, 1, 2]`.
    let mut slots = View::<usize>::zeros(instance, "copy_if", [from.len() + 1])?;
    let kept = kernel!(|i| keeps.call((from[i],)) as usize);
    let count = parallel_scan(
        "copy_if",
        all(),
        Sum,
        kept,
        Scan::Inclusive,
        &mut slots.slice_mut(1..)?,
    )?;
    if count > to.len() {
        let message =
            format!("`copy_if` keeps {count} elements of {from:?}, which do not fit into {to:?}");
        return Err(Error::new(ErrorKind::ShapeMismatch, message));
    }

    // An element was kept if the count rises after it, so `keeps` is not called a second time.
    let scatter = kernel!(|i| if slots[i] != slots[i + 1] {
        to.store(slots[i], from[i]);
    });
    parallel_for("copy_if", all(), scatter)?;
    Ok(count)
}
