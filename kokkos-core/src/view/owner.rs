//! The view that owns its memory, and the ways to make one.

use super::{Placement, RawSpan, ViewRef, Window};
use crate::memory::{Allocation, HostMemory, Memory, with_pending_frees};
use crate::order::MAX_RANK;
use crate::{Element, Error, ErrorKind, ExecutionSpace, Result};
use std::alloc::Layout;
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
pub struct View<T, const N: usize = 1> {
    pub(super) window: Window<T, N>,
    allocation: ManuallyDrop<Arc<Allocation>>,
}

impl<T: Element, const N: usize> View<T, N> {
    /// Zeros in the memory of `space`. The allocation and the zeroing are queued on that instance.
    pub fn zeros<E: ExecutionSpace>(space: &E, label: &str, extents: [usize; N]) -> Result<Self> {
        let queue = space.queue();
        // SAFETY: the queue allocates from its memory, and the view is filled or dropped.
        let mut view =
            unsafe { Self::uninit(queue.memory(), &|layout| queue.allocate(layout), label, extents)? };
        crate::fill(space, &mut view, crate::number::zeroed::<T>())?;
        Ok(view)
    }

    /// A copy of `data`, which is in row-major order, in the memory of `space`.
    pub fn from_slice<E: ExecutionSpace>(
        space: &E,
        label: &str,
        extents: [usize; N],
        data: &[T],
    ) -> Result<Self> {
        let (len, _) = measure::<T>(label, &extents)?;
        if len != data.len() {
            let given = data.len();
            let message =
                format!("view `{label}` {extents:?} needs {len} elements, but the slice has {given}");
            return Err(Error::new(ErrorKind::ShapeMismatch, message));
        }
        let memory = space.queue().memory();
        // SAFETY: the block is new, has the slice's size, and is overwritten or dropped.
        unsafe {
            let view = Self::uninit(memory, &|layout| memory.allocate(layout), label, extents)?;
            memory.transfer(view.window.raw.data.cast(), data.as_ptr().cast(), size_of_val(data))?;
            Ok(view)
        }
    }

    /// Zeros in the host memory that `space` copies fastest. On a GPU it is page-locked: copies to and
    /// from it do not block, and kernels can reach it.
    pub fn pinned<E: ExecutionSpace>(space: &E, label: &str, extents: [usize; N]) -> Result<Self> {
        Self::zeros_on_host(space.queue().pinned_memory(), label, extents)
    }

    pub(crate) fn on_host(label: &str, extents: [usize; N]) -> Result<Self> {
        Self::zeros_on_host(&HostMemory, label, extents)
    }

    fn zeros_on_host(memory: &'static dyn Memory, label: &str, extents: [usize; N]) -> Result<Self> {
        assert!(memory.location().is_on_host());
        // SAFETY: the block is new, the host can address it, and zeroed elements are valid.
        unsafe {
            let view = Self::uninit(memory, &|layout| memory.allocate(layout), label, extents)?;
            view.window.raw.data.write_bytes(0, view.len());
            Ok(view)
        }
    }

    /// # Safety
    /// `allocate` gives blocks of `memory`, and the caller initialises the view before any other use.
    unsafe fn uninit(
        memory: &'static dyn Memory,
        allocate: &dyn Fn(Layout) -> Result<NonNull<u8>>,
        label: &str,
        extents: [usize; N],
    ) -> Result<Self> {
        const { assert!(N <= MAX_RANK, "the rank of a view is at most 8") };
        const { assert!(size_of::<T>() > 0, "a view cannot hold a type of size zero") };
        // An allocation may wait for work that holds memory.
        crate::fault::refuse_inside_kernel()?;
        let (_, layout) = measure::<T>(label, &extents)?;
        let block = (layout.size() > 0).then(|| with_pending_frees(|| allocate(layout))).transpose();
        let block = block.map_err(|error| {
            let (bytes, location) = (layout.size(), memory.location());
            error.context(format!(
                "cannot allocate {bytes} bytes for view `{label}` {extents:?} in {location}"
            ))
        })?;
        // SAFETY: the caller's promise about `allocate`.
        let allocation = unsafe { Allocation::new(label, memory, block, layout) };
        let data = block.map_or(NonNull::dangling(), NonNull::cast).as_ptr();
        let strides = std::array::from_fn(|axis| extents[axis + 1..].iter().product());
        let raw = RawSpan { data, extents, strides, label: &allocation.label };
        let window = Window { raw, placement: Placement::whole(&allocation, &extents), is_lent: false };
        Ok(Self { window, allocation: ManuallyDrop::new(allocation) })
    }
}

/// The number of elements and their layout. Zero extents excuse no overflow, so strides cannot overflow.
fn measure<T>(label: &str, extents: &[usize]) -> Result<(usize, Layout)> {
    let layout = |len: usize| Layout::array::<T>(len).ok()?.align_to(ALIGNMENT).ok();
    let fits = |len: &usize| isize::try_from(*len).is_ok() && layout(*len).is_some();
    let upper_bound = extents.iter().try_fold(1usize, |len, &extent| len.checked_mul(extent.max(1)));
    let len = upper_bound.filter(fits).map(|len| if extents.contains(&0) { 0 } else { len });
    len.and_then(|len| Some((len, layout(len)?))).ok_or_else(|| {
        let size = size_of::<T>();
        Error::invalid(format!(
            "the size of view `{label}` overflows: {extents:?} elements of {size} bytes exceed the address \
             space; check the extents"
        ))
    })
}

/// Zeros in host memory, with the label and shape of `view`.
pub fn create_mirror<T: Element, const N: usize>(view: &ViewRef<T, N>) -> Result<View<T, N>> {
    View::on_host(view.label(), view.extents())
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
