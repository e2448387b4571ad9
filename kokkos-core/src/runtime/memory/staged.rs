//! Blocking copies between any two memories, for the host's reads and for what a queue declines.
//!
//! A memory can do two things: *rearrange* elements within itself, whatever their strides, and
//! *transfer* one contiguous block to or from the host. So only packed bytes cross between
//! memories, and each side packs or unpacks within its own. A copy that is neither of the two is
//! split into two simpler copies, through a buffer.
//!
//! For example, column 0 of a matrix on a GPU is copied into a strided view on the host:
//!
//! | Step | From | To | How |
//! |---|---|---|---|
//! | 1 | the column | a buffer on the GPU | The GPU rearranges. |
//! | 2 | that buffer | a buffer on the host | One transfer. |
//! | 3 | that buffer | the view | The host rearranges. |
//!
//! The first call of [`copy_now`] finds that its source is not packed, and splits the copy into
//! step 1 and the rest. The call for the rest finds that its destination is not packed, and splits
//! that into steps 2 and 3. A copy between two GPUs likewise stops in host memory.
//!
//! A large copy is first cut into parts, so that no buffer is larger than [`STAGING_BYTES`].

use super::{Buffer, Step, Walk};
use crate::base::Result;
use crate::runtime::memory::{Address, Memory};
use smallvec::SmallVec;

/// The most that is packed at once.
const STAGING_BYTES: usize = 16 << 20;

/// A number for each axis of a view.
type PerAxis = SmallVec<[usize; 8]>;

/// Elements in some memory, whatever their type and rank.
#[derive(Clone, Copy)]
pub(crate) struct Strided<'a> {
    pub(crate) data: *mut u8,
    pub(crate) memory: &'static dyn Memory,
    pub(crate) element_size: usize,
    pub(crate) extents: &'a [usize],
    /// They count elements, not bytes.
    pub(crate) strides: &'a [usize],
}

impl Strided<'_> {
    pub(crate) fn address(&self) -> Address {
        Address {
            data: self.data,
            location: self.memory.location(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.extents.contains(&0)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.extents.iter().product::<usize>() * self.element_size
    }

    /// The walk that copies `from` into this, which is not empty.
    pub(crate) fn walk_from(&self, from: &Strided<'_>) -> Walk {
        let size = self.element_size;
        let step = |axis: usize| Step {
            extent: self.extents[axis],
            to: self.strides[axis] * size,
            from: from.strides[axis] * size,
        };
        Walk::new(size, (0..self.extents.len()).map(step))
    }

    /// The part with these `extents` that begins at index `start` of `axis`.
    fn part<'a>(&'a self, axis: usize, start: usize, extents: &'a [usize]) -> Strided<'a> {
        let offset = start * self.strides[axis] * self.element_size;
        Strided {
            data: self.data.wrapping_add(offset),
            extents,
            ..*self
        }
    }

    /// Whether its elements lie as those of a block with `strides` and no gaps do.
    fn is_packed_as(&self, strides: &[usize]) -> bool {
        let packed = Strided { strides, ..*self };
        // A walk with no axes is one contiguous run.
        packed.walk_from(self).axes.is_empty()
    }
}

/// Copies `from` into `to` before it returns.
///
/// # Safety
/// The two are disjoint and alike in shape, and no unfinished work conflicts with the copy.
pub(crate) unsafe fn copy_now(to: &Strided<'_>, from: &Strided<'_>) -> Result<()> {
    if to.is_empty() {
        return Ok(());
    }
    let walk = to.walk_from(from);
    let to_location = to.memory.location();
    let from_location = from.memory.location();
    // Only a device's memory knows how to reach the other side, so it does the work if there is
    // one.
    let worker = if from_location.is_on_host() {
        to.memory
    } else {
        from.memory
    };

    let are_both_on_host = to_location.is_on_host() && from_location.is_on_host();
    if are_both_on_host || to_location == from_location {
        // SAFETY: the caller's promise, and this memory reaches both sides.
        return unsafe { worker.rearrange(to.data, from.data, &walk) };
    }
    let has_host_side = to_location.is_on_host() || from_location.is_on_host();
    if has_host_side && walk.axes.is_empty() {
        // SAFETY: the caller's promise, and both sides are one contiguous run.
        return unsafe { worker.transfer(to.data, from.data, walk.run) };
    }
    // SAFETY: the caller's promise.
    unsafe { copy_through_buffer(to, from) }
}

/// Splits a copy between two memories into two simpler ones.
///
/// # Safety
/// As for [`copy_now`].
unsafe fn copy_through_buffer(to: &Strided<'_>, from: &Strided<'_>) -> Result<()> {
    // Packing follows the host's order, which leaves any transposition to the device.
    let leader = if from.memory.location().is_on_host() {
        from
    } else {
        to
    };
    let mut fastest_first: PerAxis = (0..to.extents.len()).collect();
    fastest_first.sort_by_key(|&axis| leader.strides[axis]);

    if to.bytes() > STAGING_BYTES
        && let Some(&slowest) = fastest_first.iter().rfind(|&&axis| to.extents[axis] > 1)
    {
        // SAFETY: the caller's promise.
        return unsafe { copy_in_parts(to, from, slowest) };
    }

    let strides = packed_strides(to.extents, &fastest_first);
    let memory = if !from.is_packed_as(&strides) {
        from.memory
    } else if !to.is_packed_as(&strides) {
        to.memory
    } else {
        // Both sides are packed and still cannot be transferred, so they are on two devices.
        from.memory.staging()?
    };
    let buffer = Buffer::new(memory, to.bytes())?;
    let packed = Strided {
        data: buffer.data(),
        memory,
        strides: &strides,
        ..*to
    };
    // SAFETY: the caller's promise. The buffer is new, and has room for all the elements.
    unsafe {
        copy_now(&packed, from)?;
        copy_now(to, &packed)
    }
}

/// The strides of a block with no gaps, whose axes lie in the order `fastest_first`.
fn packed_strides(extents: &[usize], fastest_first: &[usize]) -> PerAxis {
    let mut strides = PerAxis::from_elem(0, extents.len());
    let mut stride = 1;
    for &axis in fastest_first {
        strides[axis] = stride;
        stride *= extents[axis];
    }
    strides
}

/// Cuts a copy across `axis` into parts of about [`STAGING_BYTES`], and copies each. A part that is
/// still too large has extent 1 on this axis, and is cut again across the next.
///
/// # Safety
/// As for [`copy_now`].
unsafe fn copy_in_parts(to: &Strided<'_>, from: &Strided<'_>, axis: usize) -> Result<()> {
    let extent = to.extents[axis];
    let bytes_per_index = to.bytes() / extent;
    let part_len = (STAGING_BYTES / bytes_per_index).max(1);
    let mut extents = PerAxis::from(to.extents);
    for start in (0..extent).step_by(part_len) {
        extents[axis] = part_len.min(extent - start);
        let to_part = to.part(axis, start, &extents);
        let from_part = from.part(axis, start, &extents);
        // SAFETY: the caller's promise covers each part.
        unsafe { copy_now(&to_part, &from_part) }?;
    }
    Ok(())
}
