//! The ways to make a view that need an instance.

use super::copy::{deep_copy, fill};
use crate::base::stack::with_room_for;
use crate::base::{Internal, Result};
use crate::launch::space::ExecutionSpace;
use crate::runtime::memory::Layout;
use crate::value::number::{Element, zeroed};
use crate::view::{View, ViewRef, check_len};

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
        let mut view = unsafe { Self::uninit_on(space.queue(Internal), label, extents, layout)? };
        fill_with_zeros(space, &mut view)?;
        Ok(view)
    }

    /// Zeros with the extents of `model`, and its order in memory. See [`zeros`](Self::zeros).
    ///
    /// ```
    /// # use kokkos::prelude::*;
    /// # let space = Space::auto()?;
    /// let u = View::from_slice(&space, "u", [1, 2], &[3.0, 4.0])?;
    /// assert_eq!(View::zeros_like(&space, "next", &u)?.to_vec()?, [0.0, 0.0]);
    /// assert_eq!(View::copy_of(&space, "before", &u)?.to_vec()?, [3.0, 4.0]);
    /// # Ok::<(), kokkos::Error>(())
    /// ```
    pub fn zeros_like<E: ExecutionSpace>(
        space: &E,
        label: &str,
        model: &ViewRef<T, N>,
    ) -> Result<Self> {
        Self::zeros_with(space, label, model.extents(), model.nearest_layout())
    }

    /// A copy of `original` in the memory of `space`, with the same order in memory. It is queued as
    /// a [`deep_copy`] is.
    pub fn copy_of<E: ExecutionSpace>(
        space: &E,
        label: &str,
        original: &ViewRef<T, N>,
    ) -> Result<Self> {
        let queue = space.queue(Internal);
        let layout = original.nearest_layout();
        // SAFETY: the view is overwritten or dropped.
        let mut copy = unsafe { Self::uninit_on(queue, label, original.extents(), layout)? };
        deep_copy(space, &mut copy, original)?;
        Ok(copy)
    }

    /// Changes the extents. Elements at indices that remain keep their values, and new ones are
    /// zero. The memory and the layout stay, and the copy is queued on `instance`. After an error
    /// nothing has changed.
    pub fn resize<E: ExecutionSpace>(&mut self, instance: &E, extents: [usize; N]) -> Result<()> {
        if extents == self.extents() {
            return Ok(());
        }
        let memory = self.placement().allocation().memory;
        // SAFETY: the view is filled or dropped.
        let mut resized = unsafe { Self::uninit_in(memory, self.label(), extents, self.layout())? };
        fill_with_zeros(instance, &mut resized)?;

        // Only the indices that both views have are copied.
        let mut to = resized.window;
        let mut from = self.window;
        for (axis, &extent) in extents.iter().enumerate() {
            let common = extent.min(self.extent(axis));
            to = to.narrowed(axis, 0..common);
            from = from.narrowed(axis, 0..common);
        }
        deep_copy(instance, ViewRef::of_mut(&mut to), ViewRef::of(&from))?;
        // This drops the old view, whose memory is freed once the copy has finished.
        *self = resized;
        Ok(())
    }

    /// A copy of `data`, which is in row-major order, in the memory of `space`.
    pub fn from_slice<E: ExecutionSpace>(
        space: &E,
        label: &str,
        extents: [usize; N],
        data: &[T],
    ) -> Result<Self> {
        check_len::<T>(label, &extents, data.len())?;
        let memory = space.queue(Internal).memory();
        // SAFETY: the view is overwritten or dropped.
        let view = unsafe { Self::uninit_in(memory, label, extents, Layout::Right)? };
        let block = view.window.raw.data.cast();
        // The copy cannot be queued, since `data` is only borrowed until this returns.
        // SAFETY: the block has the slice's size, and it is new, so no work uses it.
        unsafe { memory.transfer(block, data.as_ptr().cast(), size_of_val(data))? };
        Ok(view)
    }

    /// Zeros in the host memory that `space` copies fastest. On a GPU it is page-locked: copies to
    /// and from it do not block, and kernels can reach it.
    pub fn pinned<E: ExecutionSpace>(space: &E, label: &str, extents: [usize; N]) -> Result<Self> {
        let memory = space.queue(Internal).pinned_memory();
        Self::zeros_on_host(memory, label, extents, Layout::Right)
    }
}

fn fill_with_zeros<T: Element, const N: usize>(
    space: &impl ExecutionSpace,
    view: &mut View<T, N>,
) -> Result<()> {
    // Even one element may be too large for the stack.
    with_room_for::<T, _>(|| fill(space, view, zeroed::<T>()))
}
