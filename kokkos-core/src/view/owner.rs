//! The view that owns its memory, and the ways to make one.

use super::{Layout, ViewRef, Window};
use crate::backend::Queue;
use crate::memory::{Allocation, HostMemory, Location, Memory, with_pending_frees};
use crate::stack::with_room_for;
use crate::{Element, Error, ExecutionSpace, Result};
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
    pub(super) window: Window<T, N>,
    layout: Layout,
    allocation: ManuallyDrop<Arc<Allocation>>,
}

impl<T: Element, const N: usize> View<T, N> {
    /// Zeros in the memory of `space`. The allocation and the zeroing are queued on that instance.
    pub fn zeros<E: ExecutionSpace>(space: &E, label: &str, extents: [usize; N]) -> Result<Self> {
        Self::zeros_with(space, label, extents, Layout::Right)
    }

    /// As [`zeros`](Self::zeros), in `layout`.
    pub fn zeros_with<E: ExecutionSpace>(
        space: &E,
        label: &str,
        extents: [usize; N],
        layout: Layout,
    ) -> Result<Self> {
        // SAFETY: the view is filled or dropped.
        let mut view = unsafe { Self::uninit_on(space.queue(), label, extents, layout)? };
        fill_with_zeros(space, &mut view)?;
        Ok(view)
    }

    /// Changes the extents. Elements at indices that remain keep their values, and new ones are zero. The
    /// memory and the layout stay, and the copy is queued on `instance`. After an error nothing has changed.
    pub fn resize<E: ExecutionSpace>(&mut self, instance: &E, extents: [usize; N]) -> Result<()> {
        if extents == self.extents() {
            return Ok(());
        }
        // SAFETY: the view is filled or dropped.
        let mut resized =
            unsafe { Self::uninit_in(self.allocation.memory, self.label(), extents, self.layout)? };
        fill_with_zeros(instance, &mut resized)?;
        let common = |window: Window<T, N>| {
            (0..N).fold(window, |window, axis| {
                window.narrowed(axis, 0..extents[axis].min(self.extent(axis)))
            })
        };
        crate::deep_copy(
            instance,
            ViewRef::of_mut(&mut common(resized.window)),
            ViewRef::of(&common(self.window)),
        )?;
        *self = resized;
        Ok(())
    }

    /// The order of its elements in memory.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// A copy of `data`, which is in row-major order, in the memory of `space`.
    pub fn from_slice<E: ExecutionSpace>(
        space: &E,
        label: &str,
        extents: [usize; N],
        data: &[T],
    ) -> Result<Self> {
        super::borrowed::check_len::<T>(label, &extents, data.len())?;
        let memory = space.queue().memory();
        // SAFETY: the block is new, has the slice's size, and is overwritten or dropped.
        unsafe {
            let view = Self::uninit_in(memory, label, extents, Layout::Right)?;
            memory.transfer(
                view.window.raw.data.cast(),
                data.as_ptr().cast(),
                size_of_val(data),
            )?;
            Ok(view)
        }
    }

    /// Zeros in the host memory that `space` copies fastest. On a GPU it is page-locked: copies to and
    /// from it do not block, and kernels can reach it.
    pub fn pinned<E: ExecutionSpace>(space: &E, label: &str, extents: [usize; N]) -> Result<Self> {
        Self::zeros_on_host(space.queue().pinned_memory(), label, extents, Layout::Right)
    }

    #[cfg(test)]
    pub(crate) fn on_host(label: &str, extents: [usize; N]) -> Result<Self> {
        Self::zeros_on_host(&HostMemory, label, extents, Layout::Right)
    }

    fn zeros_on_host(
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
        crate::fault::refuse_inside_kernel()?;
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

fn fill_with_zeros<T: Element, const N: usize>(
    space: &impl ExecutionSpace,
    view: &mut View<T, N>,
) -> Result<()> {
    with_room_for::<T, _>(|| crate::fill(space, view, crate::number::zeroed::<T>()))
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
