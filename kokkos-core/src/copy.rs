//! Copies and fills. When a queue declines one, it is done here, on the host.

use crate::backend::{Address, Memory, Queue, Ticket};
use crate::ir::Encoder;
use crate::order::{Access, Mode, submit};
use crate::view::Placement;
use crate::{Element, Error, ErrorKind, ExecutionSpace, Result, ViewRef};

/// The size of the host buffer through which declined work goes.
const STAGING_BYTES: usize = 4 << 20;

/// Queues a copy of `from` into `to`, between any two memories. The extents must be equal.
///
/// On a GPU instance, a copy that involves ordinary host memory blocks; one from or to a
/// [`pinned`](crate::View::pinned) view does not.
pub fn deep_copy<E: ExecutionSpace, T: Element, const N: usize>(
    instance: &E,
    to: &mut ViewRef<T, N>,
    from: &ViewRef<T, N>,
) -> Result<()> {
    if to.extents() != from.extents() {
        let message =
            format!("cannot copy {from:?} into {to:?}: the extents differ; slice one to match the other");
        return Err(Error::new(ErrorKind::ShapeMismatch, message));
    }
    copy_bytes(instance.queue(), &Bytes::of(to), &Bytes::of(from))
}

/// Queues the writing of `value` to every element of `view`, in any memory.
pub fn fill<E: ExecutionSpace, T: Element, const N: usize>(
    instance: &E,
    view: &mut ViewRef<T, N>,
    value: T,
) -> Result<()> {
    fill_bytes(instance.queue(), &Bytes::of(view), Encoder::of(&value).bytes())
}

/// The memory of a borrowed view.
struct Bytes<'a> {
    view: &'a Placement,
    address: Address,
    len: usize,
}

impl<'a> Bytes<'a> {
    fn of<T, const N: usize>(view: &'a ViewRef<T, N>) -> Self {
        let address = Address { data: view.window.raw.data.cast(), location: view.placement().location() };
        Self { view: view.placement(), address, len: view.len() * size_of::<T>() }
    }

    fn memory(&self) -> &'static dyn Memory {
        self.view.allocation().memory
    }
}

/// `to` is borrowed exclusively, and has the length of `from`.
fn copy_bytes(queue: &dyn Queue, to: &Bytes<'_>, from: &Bytes<'_>) -> Result<()> {
    if to.len == 0 {
        return Ok(());
    }
    submit(&[Access::whole(to.view, Mode::Replace), Access::whole(from.view, Mode::Read)], &mut |after| {
        // SAFETY: the borrows make the views disjoint, and `submit` orders the copy.
        if let Some(ticket) = unsafe { queue.copy(after, to.address, from.address, to.len)? } {
            return Ok(Some(ticket));
        }
        after.iter().try_for_each(Ticket::wait)?;
        // SAFETY: as above, and the conflicting work has now finished.
        unsafe { copy_now(to, from) }.map(|()| None)
    })
}

/// # Safety
/// The two are disjoint and equally long, and no unfinished work conflicts with the copy.
unsafe fn copy_now(to: &Bytes<'_>, from: &Bytes<'_>) -> Result<()> {
    let (target, source) = (to.address.data, from.address.data);
    // SAFETY: the caller's promise. Each transfer has one end on the host, and stays within `len`.
    unsafe {
        if from.address.location.is_on_host() {
            return to.memory().transfer(target, source, to.len);
        }
        if to.address.location.is_on_host() {
            return from.memory().transfer(target, source, to.len);
        }
        let mut staging = Vec::<u8>::with_capacity(STAGING_BYTES.min(to.len));
        for start in (0..to.len).step_by(STAGING_BYTES) {
            let len = STAGING_BYTES.min(to.len - start);
            from.memory().transfer(staging.as_mut_ptr(), source.wrapping_add(start), len)?;
            to.memory().transfer(target.wrapping_add(start), staging.as_ptr(), len)?;
        }
    }
    Ok(())
}

/// `to` is borrowed exclusively, and `pattern` is one of its elements.
fn fill_bytes(queue: &dyn Queue, to: &Bytes<'_>, pattern: &[u8]) -> Result<()> {
    if to.len == 0 {
        return Ok(());
    }
    let count = to.len / pattern.len();
    submit(&[Access::whole(to.view, Mode::Replace)], &mut |after| {
        // SAFETY: the view has `count` elements, and `submit` orders the fill.
        if let Some(ticket) = unsafe { queue.fill(after, to.address, pattern, count)? } {
            return Ok(Some(ticket));
        }
        after.iter().try_for_each(Ticket::wait)?;
        let staging = pattern.repeat(STAGING_BYTES.div_ceil(pattern.len()).min(count));
        for start in (0..to.len).step_by(staging.len()) {
            let (target, len) = (to.address.data.wrapping_add(start), staging.len().min(to.len - start));
            // SAFETY: the piece lies within the view, and the conflicting work has finished.
            unsafe { to.memory().transfer(target, staging.as_ptr(), len)? };
        }
        Ok(None)
    })
}
