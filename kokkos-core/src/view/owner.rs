//! The view that owns its memory.

use super::{ViewRef, Window};
use crate::base::fault::refuse_inside_kernel;
use crate::base::{Error, Result};
use crate::runtime::memory::{
    Allocation, HostMemory, Layout, Location, Memory, with_pending_frees,
};
use crate::runtime::queue::Queue;
use crate::value::number::Element;
use std::alloc;
use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

/// The alignment of a view's memory, which is that of a cache line and of the widest vector.
const ALIGNMENT: usize = 64;

/// An array of rank `N`, from 0 to 8, in host, pinned or device memory.
///
/// Most of its methods are those of [`ViewRef`]. Dropping it does not block: the memory is freed
/// after the last work that uses it.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut a = View::from_slice(&space, "a", [2, 2], &[1, 2, 3, 4])?;
/// a.resize(&space, [1, 3])?;
/// assert_eq!((a.label(), a.extents(), a.to_vec()?), ("a", [1, 3], vec![1, 2, 0]));
/// # Ok::<(), kokkos::Error>(())
/// ```
pub struct View<T, const N: usize = 1> {
    pub(crate) window: Window<T, N>,
    layout: Layout,
    /// `drop` takes this out to release it, which frees the memory after the last work on it.
    allocation: ManuallyDrop<Arc<Allocation>>,
}

impl<T: Element, const N: usize> View<T, N> {
    /// The order of its elements in memory.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// A view in host or pinned memory, zeroed by the calling thread.
    pub(crate) fn zeros_on_host(
        memory: &'static dyn Memory,
        label: &str,
        extents: [usize; N],
        layout: Layout,
    ) -> Result<Self> {
        assert!(memory.location().is_on_host());
        // SAFETY: the block is new, the host can address it, and zeroed elements are valid.
        unsafe {
            let view = Self::uninit_in(memory, label, extents, layout)?;
            view.window.raw.data.write_bytes(0, view.len());
            Ok(view)
        }
    }

    /// Allocates a view in the order of `queue`'s work, and leaves it uninitialised.
    ///
    /// # Safety
    /// The view's first use is work on `queue` that initialises it.
    pub(crate) unsafe fn uninit_on(
        queue: &dyn Queue,
        label: &str,
        extents: [usize; N],
        layout: Layout,
    ) -> Result<Self> {
        let allocate = |block_layout| queue.allocate(block_layout);
        // SAFETY: the queue allocates from its memory, and the caller's promise.
        unsafe { Self::uninit(queue.memory(), &allocate, label, extents, layout) }
    }

    /// Allocates a view in `memory`, and leaves it uninitialised.
    ///
    /// # Safety
    /// The view's first use initialises it.
    pub(crate) unsafe fn uninit_in(
        memory: &'static dyn Memory,
        label: &str,
        extents: [usize; N],
        layout: Layout,
    ) -> Result<Self> {
        let allocate = |block_layout| memory.allocate(block_layout);
        // SAFETY: the caller's promise.
        unsafe { Self::uninit(memory, &allocate, label, extents, layout) }
    }

    /// # Safety
    /// `allocate` gives blocks of `memory`, and the caller initialises the view before any other
    /// use.
    unsafe fn uninit(
        memory: &'static dyn Memory,
        allocate: &dyn Fn(alloc::Layout) -> Result<NonNull<u8>>,
        label: &str,
        extents: [usize; N],
        layout: Layout,
    ) -> Result<Self> {
        // An allocation may wait for work that holds memory, and a kernel must not wait for work.
        refuse_inside_kernel()?;
        let (_, mut block_layout) = measure::<T>(label, &extents)?;
        // Padding lets a device update the last byte with an atomic on a whole word. Ordinary host
        // memory gets none, since it would hide a short overrun from AddressSanitizer.
        if memory.location() != Location::Host {
            block_layout = block_layout.pad_to_align();
        }
        let bytes = block_layout.size();
        let mut block = None;
        if bytes > 0 {
            let allocated = with_pending_frees(|| allocate(block_layout)).map_err(|error| {
                let location = memory.location();
                error.context(format!(
                    "cannot allocate {bytes} bytes for view `{label}` {extents:?} in {location}"
                ))
            })?;
            block = Some(allocated);
        }
        // SAFETY: the caller's promise.
        Ok(unsafe { Self::owning(label, memory, block, block_layout, extents, layout) })
    }

    /// A view that owns `block`. A view with no elements needs no block.
    ///
    /// # Safety
    /// `block` came from `memory` for `block_layout`, has room for `extents`, and is initialised
    /// before any other use.
    pub(super) unsafe fn owning(
        label: &str,
        memory: &'static dyn Memory,
        block: Option<NonNull<u8>>,
        block_layout: alloc::Layout,
        extents: [usize; N],
        layout: Layout,
    ) -> Self {
        // SAFETY: the caller's promise.
        let allocation = unsafe { Allocation::new(label, memory, block, block_layout) };
        let data = block.map_or(NonNull::dangling(), NonNull::cast).as_ptr();
        let window = Window::whole(&allocation, data, extents, layout.strides(extents));
        Self {
            window,
            layout,
            allocation: ManuallyDrop::new(allocation),
        }
    }
}

/// The number of elements in a view of these extents, and the block that they need. Fails if the
/// extents break invariant 5 of the [parent module](super).
pub(super) fn measure<T>(label: &str, extents: &[usize]) -> Result<(usize, alloc::Layout)> {
    checked_measure::<T>(extents).ok_or_else(|| {
        let size = size_of::<T>();
        Error::invalid(format!(
            "the size of view `{label}` overflows: {extents:?} elements of {size} bytes exceed the \
             address space; check the extents"
        ))
    })
}

/// As [`measure`], with `None` for an overflow.
fn checked_measure<T>(extents: &[usize]) -> Option<(usize, alloc::Layout)> {
    let block_for = |len: usize| {
        let array = alloc::Layout::array::<T>(len).ok()?;
        array.align_to(ALIGNMENT).ok()
    };
    // An extent of 0 counts as 1 here. A view of `[0, huge, huge]` has no elements, but its first
    // stride is the product of the other two extents, and that must not overflow either.
    let mut upper_bound: usize = 1;
    for &extent in extents {
        upper_bound = upper_bound.checked_mul(extent.max(1))?;
    }
    if upper_bound > isize::MAX as usize || block_for(upper_bound).is_none() {
        return None;
    }
    let len = if extents.contains(&0) { 0 } else { upper_bound };
    Some((len, block_for(len)?))
}

/// Zeros in host memory, with the label and shape of `view`, and its order in memory.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut x = View::<f64>::zeros(&space, "x", [3])?;
/// let mut mirror = create_mirror(&x)?;
/// mirror.host_mut()?[1] = 5.0;
/// deep_copy(&space, &mut x, &mirror)?;
/// assert_eq!(x.get(1)?, 5.0);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn create_mirror<T: Element, const N: usize>(view: &ViewRef<T, N>) -> Result<View<T, N>> {
    View::zeros_on_host(
        &HostMemory,
        view.label(),
        view.extents(),
        view.nearest_layout(),
    )
}

impl<T, const N: usize> ViewRef<T, N> {
    /// Its order in memory. A subview has no `Layout` of its own, so this is read from the strides.
    pub(crate) fn nearest_layout(&self) -> Layout {
        let strides = self.window.raw.strides;
        if strides.first() < strides.last() {
            Layout::Left
        } else {
            Layout::Right
        }
    }
}

impl<T, const N: usize> Deref for View<T, N> {
    type Target = ViewRef<T, N>;

    fn deref(&self) -> &ViewRef<T, N> {
        ViewRef::of(&self.window)
    }
}

impl<T, const N: usize> DerefMut for View<T, N> {
    fn deref_mut(&mut self) -> &mut ViewRef<T, N> {
        ViewRef::of_mut(&mut self.window)
    }
}

impl<T, const N: usize> fmt::Debug for View<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T, const N: usize> Drop for View<T, N> {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let allocation = unsafe { ManuallyDrop::take(&mut self.allocation) };
        allocation.release();
    }
}
