//! Blocking reads on the host.
//!
//! Each waits for the work that it conflicts with. It also waits for any work whose fault would
//! poison the view, since it would have to return that fault.

use super::{Span, SpanMut, View, ViewIndex, ViewRef};
use crate::base::fault::OutOfBounds;
use crate::base::stack::with_room_for;
use crate::base::{Error, ErrorKind, Result};
use crate::runtime::memory::{HostMemory, Layout, Strided, copy_now};
use crate::runtime::order::{Access, Mode, await_host_access};
use crate::value::number::{Element, zeroed};
use std::ops::Index;

impl<T: Element, const N: usize> ViewRef<T, N> {
    /// All elements in row-major order, from any memory.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = Vec::<T>::new();
        let attempt = || format!("cannot read {self:?} into a vector");
        // The system may grant a reservation that it cannot back, so the size is checked first.
        HostMemory::check_fits(self.len() * size_of::<T>())
            .map_err(|error| error.context(attempt()))?;
        values.try_reserve_exact(self.len()).map_err(|error| {
            Error::new(
                ErrorKind::OutOfMemory,
                format!("{}: {error}; read it in chunks", attempt()),
            )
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
        with_room_for::<T, _>(|| self.read_element(index))
    }

    fn read_element(&self, index: impl ViewIndex<N>) -> Result<T> {
        // Narrowing to the one element first means that only the work on that element is awaited.
        let mut element = self.window;
        for (axis, extent) in self.extents().into_iter().enumerate() {
            let index = index.on_axis(axis);
            if index < 0 || index >= extent as i128 {
                let fault = OutOfBounds {
                    view: self.label(),
                    axis,
                    index,
                    extent,
                };
                return Err(Error::invalid(fault.to_string()));
            }
            let at = index as usize;
            element = element.narrowed(axis, at..at + 1);
        }
        let mut value = zeroed::<T>();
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

    /// The elements of a view in any memory. They are copied only if the host cannot reach them.
    pub fn to_host(&self) -> Result<HostView<'_, T, N>> {
        if self.placement().location().is_on_host() {
            return Ok(HostView {
                span: self.host()?,
                _copy: None,
            });
        }
        // SAFETY: the copy is row-major, and is initialised or dropped. Its block does not move
        // with it.
        unsafe {
            let copy = View::uninit_in(&HostMemory, self.label(), self.extents(), Layout::Right)?;
            self.read_into(copy.window.raw.data)?;
            Ok(HostView {
                span: Span::new(copy.window.raw),
                _copy: Some(copy),
            })
        }
    }

    /// Lends the elements of a view in host or pinned memory, for writing.
    pub fn host_mut(&mut self) -> Result<SpanMut<'_, T, N>> {
        self.await_host(Mode::Update)?;
        // SAFETY: all earlier work has finished, and the borrow keeps more from being queued.
        Ok(unsafe { SpanMut::new(self.window.raw) })
    }

    /// Waits until the host may use the elements in place, in the way that `mode` says.
    fn await_host(&self, mode: Mode) -> Result<()> {
        if !self.placement().location().is_on_host() {
            let advice =
                "use `to_host` or `to_vec`, or `deep_copy` it into `create_mirror(&view)?`";
            return Err(Error::new(
                ErrorKind::WrongMemory,
                format!("the host cannot reach {self:?}; {advice}"),
            ));
        }
        await_host_access(&Access::whole(self.placement(), mode))
    }

    /// Waits for the view's writers, and copies its elements to `to` in row-major order.
    ///
    /// # Safety
    /// `to` has room for every element.
    unsafe fn read_into(&self, to: *mut T) -> Result<()> {
        await_host_access(&Access::whole(self.placement(), Mode::Read))?;
        let extents = self.extents();
        let strides = Layout::Right.strides(extents);
        let to = Strided {
            data: to.cast(),
            memory: &HostMemory,
            element_size: size_of::<T>(),
            extents: &extents,
            strides: &strides,
        };
        // SAFETY: the caller's promise, and the view's writers have finished.
        unsafe { copy_now(&to, &Strided::of(self)) }
    }
}

/// A view's elements on the host, from [`ViewRef::to_host`]. Index it as a [`Span`].
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let a = View::from_slice(&space, "a", [2, 2], &[1, 2, 3, 4])?;
/// let on_host = a.to_host()?;
/// assert_eq!(on_host[[1, 0]] + on_host.span()[[0, 1]], 5);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Debug)]
pub struct HostView<'a, T, const N: usize = 1> {
    span: Span<'a, T, N>,
    /// What `span` points into, unless that is the view itself.
    _copy: Option<View<T, N>>,
}

impl<T, const N: usize> HostView<'_, T, N> {
    /// The elements, with their extents.
    pub fn span(&self) -> Span<'_, T, N> {
        self.span
    }
}

impl<T, I: ViewIndex<N>, const N: usize> Index<I> for HostView<'_, T, N> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        &self.span[index]
    }
}
