//! Blocking copies between any two memories, for the host's reads and for what a queue declines.
//!
//! Only packed bytes cross between memories. Each side packs or unpacks within its own.

use super::{Buffer, Step, Walk};
use crate::base::Result;
use crate::runtime::memory::{Address, Memory};
use smallvec::SmallVec;

/// The most that is packed at once.
const STAGING_BYTES: usize = 16 << 20;

/// Elements in some memory, whatever their type and rank.
#[derive(Clone, Copy)]
pub(crate) struct Strided<'a> {
    pub(crate) data: *mut u8,
    pub(crate) memory: &'static dyn Memory,
    pub(crate) element_size: usize,
    pub(crate) extents: &'a [usize],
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
}

/// # Safety
/// The two are disjoint and alike in shape, and no unfinished work conflicts with the copy.
pub(crate) unsafe fn copy_now(to: &Strided<'_>, from: &Strided<'_>) -> Result<()> {
    if to.is_empty() {
        return Ok(());
    }
    let walk = to.walk_from(from);
    let (near, far) = if from.memory.location().is_on_host() {
        (from, to)
    } else {
        (to, from)
    };
    let has_host_side = near.memory.location().is_on_host();
    // SAFETY: the caller's promise. Each part of a copy is a copy, and each buffer has room for its part.
    unsafe {
        if far.memory.location().is_on_host() || far.memory.location() == near.memory.location() {
            return far.memory.rearrange(to.data, from.data, &walk);
        }
        if walk.axes.is_empty() && has_host_side {
            return far.memory.transfer(to.data, from.data, walk.run);
        }
        // Packing follows the host's order, which leaves any transposition to the device.
        let mut axes: SmallVec<[usize; 8]> = (0..to.extents.len()).collect();
        axes.sort_by_key(|&axis| near.strides[axis]);
        if to.bytes() > STAGING_BYTES
            && let Some(&slowest) = axes.iter().rfind(|&&axis| to.extents[axis] > 1)
        {
            return copy_in_parts(to, from, slowest);
        }
        let mut strides = SmallVec::<[usize; 8]>::from_elem(0, axes.len());
        axes.iter().fold(1, |stride, &axis| {
            strides[axis] = stride;
            stride * to.extents[axis]
        });
        let is_packed = |side: &Strided<'_>| {
            Strided {
                strides: &strides,
                ..*side
            }
            .walk_from(side)
            .axes
            .is_empty()
        };
        let stop = match (is_packed(from), is_packed(to)) {
            (false, _) => from.memory,
            (_, false) => to.memory,
            _ => from.memory.staging()?,
        };
        let buffer = Buffer::new(stop, to.bytes())?;
        let packed = Strided {
            data: buffer.data(),
            memory: stop,
            strides: &strides,
            ..*to
        };
        copy_now(&packed, from)?;
        copy_now(to, &packed)
    }
}

/// # Safety
/// As for [`copy_now`].
unsafe fn copy_in_parts(to: &Strided<'_>, from: &Strided<'_>, axis: usize) -> Result<()> {
    let (extent, mut extents) = (to.extents[axis], SmallVec::<[usize; 8]>::from(to.extents));
    let len = (STAGING_BYTES / (to.bytes() / extent)).max(1);
    (0..extent).step_by(len).try_for_each(|start| {
        extents[axis] = len.min(extent - start);
        let [to, from] = [to, from].map(|side| Strided {
            data: side
                .data
                .wrapping_add(start * side.strides[axis] * side.element_size),
            extents: &extents,
            ..*side
        });
        // SAFETY: the caller's promise covers each part.
        unsafe { copy_now(&to, &from) }
    })
}
