//! The view that owns its memory.

use super::{ViewRef, Window};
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

/// A cache line, and the widest vector.
const ALIGNMENT: usize = 64;

/// An array of rank `N`, from 0 to 8, in host, pinned or device memory.
///
/// Most of its methods are those of [`ViewRef`]. Dropping it does not block: the memory is freed after
/// the last work that uses it.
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
    allocation: ManuallyDrop<Arc<Allocation>>,
}

impl<T: Element, const N: usize> View<T, N> {
    /// The order of its elements in memory.
    pub fn layout(&self) -> Layout {
        self.layout
    }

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

    /// # Safety
    /// The view's first use is work on `queue` that initialises it.
    pub(crate) unsafe fn uninit_on(
        queue: &dyn Queue,
        label: &str,
        extents: [usize; N],
        layout: Layout,
    ) -> Result<Self> {
        // SAFETY: the queue allocates from its memory, and the caller's promise.
        unsafe {
            Self::uninit(
                queue.memory(),
                &|block| queue.allocate(block),
                label,
                extents,
                layout,
            )
        }
    }

    /// # Safety
    /// The view's first use initialises it.
    pub(crate) unsafe fn uninit_in(
        memory: &'static dyn Memory,
        label: &str,
        extents: [usize; N],
        layout: Layout,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            Self::uninit(
                memory,
                &|block| memory.allocate(block),
                label,
                extents,
                layout,
            )
        }
    }

    /// # Safety
    /// `allocate` gives blocks of `memory`, and the caller initialises the view before any other use.
    unsafe fn uninit(
        memory: &'static dyn Memory,
        allocate: &dyn Fn(alloc::Layout) -> Result<NonNull<u8>>,
        label: &str,
        extents: [usize; N],
        order: Layout,
    ) -> Result<Self> {
        // An allocation may wait for work that holds memory.
        crate::base::fault::refuse_inside_kernel()?;
        let (_, mut layout) = measure::<T>(label, &extents)?;
        // Padding lets a device update the last byte with an atomic on a whole word. Ordinary host memory
        // gets none, since it would hide a short overrun from AddressSanitizer.
        if memory.location() != Location::Host {
            layout = layout.pad_to_align();
        }
        let block = (layout.size() > 0)
            .then(|| with_pending_frees(|| allocate(layout)))
            .transpose();
        let block = block.map_err(|error| {
            let (bytes, location) = (layout.size(), memory.location());
            error.context(format!(
                "cannot allocate {bytes} bytes for view `{label}` {extents:?} in {location}"
            ))
        })?;
        // SAFETY: the caller's promise.
        Ok(unsafe { Self::owning(label, memory, block, layout, extents, order) })
    }

    /// # Safety
    /// `block` came from `memory` for `layout`, has room for `extents`, and is initialised before any other use.
    pub(super) unsafe fn owning(
        label: &str,
        memory: &'static dyn Memory,
        block: Option<NonNull<u8>>,
        layout: alloc::Layout,
        extents: [usize; N],
        order: Layout,
    ) -> Self {
        // SAFETY: the caller's promise.
        let allocation = unsafe { Allocation::new(label, memory, block, layout) };
        let data = block.map_or(NonNull::dangling(), NonNull::cast).as_ptr();
        let window = Window::whole(&allocation, data, extents, order.strides(extents));
        Self {
            window,
            layout: order,
            allocation: ManuallyDrop::new(allocation),
        }
    }
}

/// The number of elements and their layout. Zero extents excuse no overflow, so strides cannot overflow.
pub(super) fn measure<T>(label: &str, extents: &[usize]) -> Result<(usize, alloc::Layout)> {
    let layout = |len: usize| {
        alloc::Layout::array::<T>(len)
            .ok()?
            .align_to(ALIGNMENT)
            .ok()
    };
    let fits = |len: &usize| isize::try_from(*len).is_ok() && layout(*len).is_some();
    let upper_bound = extents
        .iter()
        .try_fold(1usize, |len, &extent| len.checked_mul(extent.max(1)));
    let len = upper_bound
        .filter(fits)
        .map(|len| if extents.contains(&0) { 0 } else { len });
    len.and_then(|len| Some((len, layout(len)?))).ok_or_else(|| {
        let size = size_of::<T>();
        Error::invalid(format!(
            "the size of view `{label}` overflows: {extents:?} elements of {size} bytes exceed the address \
             space; check the extents"
        ))
    })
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
    let strides = view.window.raw.strides;
    let layout = if strides.first() < strides.last() {
        Layout::Left
    } else {
        Layout::Right
    };
    View::zeros_on_host(&HostMemory, view.label(), view.extents(), layout)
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
        unsafe { ManuallyDrop::take(&mut self.allocation) }.release();
    }
}
