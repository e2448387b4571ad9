//! Blocking reads on the host. Each waits for exactly the work that it conflicts with.

use super::{Span, SpanMut, ViewIndex, ViewRef};
use crate::fault::OutOfBounds;
use crate::memory::HostMemory;
use crate::order::{Access, Mode, await_host_access};
use crate::{Element, Error, ErrorKind, Result};

impl<T: Element, const N: usize> ViewRef<T, N> {
    /// All elements in row-major order, from any memory.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = Vec::<T>::new();
        let attempt = || format!("cannot read {self:?} into a vector");
        HostMemory::check_fits(self.len() * size_of::<T>()).map_err(|error| error.context(attempt()))?;
        values.try_reserve_exact(self.len()).map_err(|error| {
            Error::new(ErrorKind::OutOfMemory, format!("{}: {error}; read it in chunks", attempt()))
        })?;
        // SAFETY: the vector has room for every element, and `read_into` initialises them.
        unsafe {
            self.read_into(values.as_mut_ptr())?;
            values.set_len(self.len());
        }
        Ok(values)
    }

    /// One element, from any memory.
    pub fn get(&self, index: impl ViewIndex<N>) -> Result<T> {
        let mut element = self.window;
        for (axis, extent) in self.extents().into_iter().enumerate() {
            let index = index.on_axis(axis);
            let Some(at) = usize::try_from(index).ok().filter(|&at| at < extent) else {
                return Err(Error::invalid(
                    OutOfBounds { view: self.label(), axis, index, extent }.to_string(),
                ));
            };
            element = element.narrowed(axis, at..at + 1);
        }
        let mut value = crate::number::zeroed::<T>();
        // SAFETY: the narrowed window has one element.
        unsafe { ViewRef::of(&element).read_into(&mut value)? };
        Ok(value)
    }

    /// Lends the elements of a view in host or pinned memory.
    pub fn host(&self) -> Result<Span<'_, T, N>> {
        self.await_host(Mode::Read)?;
        // SAFETY: earlier writes have finished, and the borrow keeps new ones from being queued.
        Ok(unsafe { Span::new(self.window.raw) })
    }

    /// Lends the elements of a view in host or pinned memory, for writing.
    pub fn host_mut(&mut self) -> Result<SpanMut<'_, T, N>> {
        self.await_host(Mode::Update)?;
        // SAFETY: all earlier work has finished, and the borrow keeps more from being queued.
        Ok(unsafe { SpanMut::new(self.window.raw) })
    }

    fn await_host(&self, mode: Mode) -> Result<()> {
        if !self.placement().location().is_on_host() {
            let cure = "use `to_vec`, or `deep_copy` it into `create_mirror(&view)?`";
            return Err(Error::new(
                ErrorKind::WrongMemory,
                format!("the host cannot reach {self:?}; {cure}"),
            ));
        }
        await_host_access(&Access::whole(self.placement(), mode))
    }

    /// # Safety
    /// `to` has room for every element.
    unsafe fn read_into(&self, to: *mut T) -> Result<()> {
        await_host_access(&Access::whole(self.placement(), Mode::Read))?;
        let (from, bytes) = (self.window.raw.data, self.len() * size_of::<T>());
        // SAFETY: the view is contiguous (invariant 2), and its writers have finished.
        unsafe { self.placement().allocation().memory.transfer(to.cast(), from.cast(), bytes) }
    }
}
