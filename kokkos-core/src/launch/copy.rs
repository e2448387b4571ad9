//! Copies and fills.
//!
//! The public functions only strip their views of type and rank, so that the rest is compiled once.
//! The instance's queue is offered the work first. It may decline, as a CPU's does for a view on a
//! GPU. Then this thread waits for the earlier work, and does a staged copy.

use crate::base::{Error, ErrorKind, Internal, Result};
use crate::launch::space::ExecutionSpace;
use crate::runtime::memory::{HostMemory, Layout, Placement, Strided, copy_now};
use crate::runtime::observe::{ViewStart, Work};
use crate::runtime::order::{Access, Accesses, MAX_RANK, Mode, submit, wait_for_all};
use crate::runtime::queue::Queue;
use crate::value::device_data::Encoder;
use crate::value::number::Element;
use crate::view::{Rank, SliceArg, View, ViewRef};

/// Queues a copy of `from` into `to`, between any two memories, layouts and strides. The extents
/// must be equal.
///
/// On a GPU instance, a copy that involves ordinary host memory blocks; one between the GPU and a
/// [`pinned`](crate::View::pinned) view does not.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let rows = View::from_slice(&space, "rows", [2, 2], &[1, 2, 3, 4])?;
/// let mut column = View::<i32>::zeros(&space, "column", [2])?;
/// deep_copy(&space, &mut column, &rows.slice((.., 1))?)?;
/// assert_eq!(column.to_vec()?, [2, 4]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn deep_copy<E: ExecutionSpace, T: Element, const N: usize>(
    instance: &E,
    to: &mut ViewRef<T, N>,
    from: &ViewRef<T, N>,
) -> Result<()> {
    check_extents(to, from)?;
    copy_strided(
        instance.queue(Internal),
        [to.placement(), from.placement()],
        &Strided::of(to),
        &Strided::of(from),
    )
}

/// Queues a copy of the part `from` of `view` onto its part `to`. As with a slice, they may
/// overlap.
///
/// The parts are as for [`slice`](ViewRef::slice):
/// `copy_within(&space, &mut u, (n - 2, ..), (0, ..))`.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut u = View::from_slice(&space, "u", [4], &[0, 1, 2, 0])?;
/// copy_within(&space, &mut u, 2..3, 0..1)?;
/// assert_eq!(u.to_vec()?, [2, 1, 2, 0]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn copy_within<E: ExecutionSpace, T: Element, const N: usize, const M: usize>(
    instance: &E,
    view: &mut ViewRef<T, N>,
    from: impl SliceArg<N, Out = Rank<M>>,
    to: impl SliceArg<N, Out = Rank<M>>,
) -> Result<()> {
    let overlaps = view.parts_overlap(&from, &to)?;
    // Both parts are borrowed for reading, though one is written. That is sound because `view` is
    // this call's alone.
    let from = view.slice(from)?;
    let to = view.slice(to)?;
    check_extents(&to, &from)?;
    let copy_from = |from: &ViewRef<T, M>| {
        copy_strided(
            instance.queue(Internal),
            [to.placement(), from.placement()],
            &Strided::of(&to),
            &Strided::of(from),
        )
    };
    if !overlaps {
        return copy_from(&from);
    }
    // A parallel copy has no order that would be safe for overlapping parts, so the elements go
    // through a spare view.
    let memory = view.placement().allocation().memory;
    // SAFETY: the copy initialises it, or it is dropped.
    let mut spare =
        unsafe { View::uninit_in(memory, view.label(), from.extents(), Layout::Right)? };
    deep_copy(instance, &mut spare, &from)?;
    copy_from(&spare)
}

/// Queues the writing of `value` to every element of `view`, in any memory.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut x = View::<f32>::zeros(&space, "x", [3])?;
/// fill(&space, &mut x.slice_mut(1..)?, 0.5)?;
/// assert_eq!(x.to_vec()?, [0.0, 0.5, 0.5]);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn fill<E: ExecutionSpace, T: Element, const N: usize>(
    instance: &E,
    view: &mut ViewRef<T, N>,
    value: T,
) -> Result<()> {
    fill_strided(
        instance.queue(Internal),
        view.placement(),
        &Strided::of(view),
        Encoder::of(&value).bytes(),
    )
}

fn check_extents<T, const N: usize>(to: &ViewRef<T, N>, from: &ViewRef<T, N>) -> Result<()> {
    if to.extents() == from.extents() {
        return Ok(());
    }
    let message = format!(
        "cannot copy {from:?} into {to:?}: the extents differ; slice one to match the other"
    );
    Err(Error::new(ErrorKind::ShapeMismatch, message))
}

/// Puts a copy in program order. `to` is this call's alone, and has the shape of `from`. `written`
/// and `read` are their placements.
fn copy_strided<'a>(
    queue: &dyn Queue,
    [written, read]: [&'a Placement; 2],
    to: &Strided<'_>,
    from: &Strided<'_>,
) -> Result<()> {
    if to.is_empty() {
        return Ok(());
    }
    let start = |view: &'a Placement, side: &Strided<'_>| ViewStart {
        label: view.label(),
        location: view.location(),
        data: side.data,
    };
    let work = Work::Copy {
        to: start(written, to),
        from: start(read, from),
        bytes: to.bytes(),
    };
    let accesses = [
        Access::whole(written, Mode::Replace),
        Access::whole(read, Mode::Read),
    ];
    submit(queue, work, &accesses, &mut |after| {
        let walk = to.walk_from(from);
        // SAFETY: the views are disjoint, and `submit` orders the copy.
        let queued = unsafe {
            queue.copy(
                after,
                Accesses::of(&accesses),
                to.address(),
                from.address(),
                &walk,
            )?
        };
        if queued.is_some() {
            return Ok(queued);
        }
        wait_for_all(after)?;
        // SAFETY: as above, and the conflicting work has now finished.
        unsafe { copy_now(to, from)? };
        Ok(None)
    })
}

/// Puts a fill in program order. `to` is this call's alone, `written` is its placement, and
/// `element` has the bytes of one of its elements.
fn fill_strided(
    queue: &dyn Queue,
    written: &Placement,
    to: &Strided<'_>,
    element: &[u8],
) -> Result<()> {
    if to.is_empty() {
        return Ok(());
    }
    // A fill is a copy from a source whose strides are all zero.
    let from = &Strided {
        data: element.as_ptr().cast_mut(),
        memory: &HostMemory,
        strides: &[0; MAX_RANK],
        ..*to
    };
    let work = Work::OnView("fill", written.label());
    let accesses = [Access::whole(written, Mode::Replace)];
    submit(queue, work, &accesses, &mut |after| {
        let walk = to.walk_from(from);
        // SAFETY: the walk covers the view, and `submit` orders the fill.
        let queued =
            unsafe { queue.fill(after, Accesses::of(&accesses), to.address(), element, &walk)? };
        if queued.is_some() {
            return Ok(queued);
        }
        wait_for_all(after)?;
        // SAFETY: as above, and the conflicting work has now finished. The element is only read.
        unsafe { copy_now(to, from)? };
        Ok(None)
    })
}
