//! Views as other libraries see them.

use super::ViewRef;
use crate::base::Result;
use crate::runtime::memory::{Placement, Strided};
use crate::runtime::observe::{LaunchKind, Work};
use crate::runtime::order::{Access, Mode, Ticket, submit};
use crate::runtime::queue::{Queue, unreachable_view};
use std::fmt;

/// A view that is offered to another library's work, from [`ViewRef::lend`] or
/// [`ViewRef::lend_mut`].
pub struct Loan<'a> {
    placement: &'a Placement,
    mode: Mode,
    elements: Strided<'a>,
}

/// Where the elements of a [`Loan`] are.
#[derive(Clone, Copy, Debug)]
pub struct RawView<'a> {
    data: *mut u8,
    extents: &'a [usize],
    strides: &'a [usize],
}

impl<'a> RawView<'a> {
    /// The address of the first element. Only a view from `lend_mut` may be written.
    pub fn as_ptr<T>(&self) -> *mut T {
        self.data.cast()
    }

    /// The number of indices on each axis.
    pub fn extents(&self) -> &'a [usize] {
        self.extents
    }

    /// The step on each axis, in elements.
    pub fn strides(&self) -> &'a [usize] {
        self.strides
    }
}

impl<'a> Loan<'a> {
    fn into_raw(self) -> RawView<'a> {
        RawView {
            data: self.elements.data,
            extents: self.elements.extents,
            strides: self.elements.strides,
        }
    }
}

impl<T, const N: usize> ViewRef<T, N> {
    /// Offers it to work that reads it, for `Cuda::with_stream`.
    pub fn lend(&self) -> Loan<'_> {
        Loan {
            placement: self.placement(),
            mode: Mode::Read,
            elements: Strided::of(self),
        }
    }

    /// Offers it to work that reads and writes it, for `Cuda::with_stream`.
    pub fn lend_mut(&mut self) -> Loan<'_> {
        Loan {
            mode: Mode::Update,
            ..self.lend()
        }
    }
}

impl fmt::Debug for Loan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loan")
            .field("label", self.placement.label())
            .field("mode", &self.mode)
            .finish()
    }
}

/// Orders another library's work on `loans` as if it were a kernel.
///
/// `enqueue` gets the tickets of the work that must come first. It puts its own work on `queue`
/// behind those, and returns a ticket for it.
pub fn submit_foreign<'a, const K: usize>(
    queue: &dyn Queue,
    label: &str,
    loans: [Loan<'a>; K],
    mut enqueue: impl FnMut(&[Ticket], [RawView<'a>; K]) -> Result<Ticket>,
) -> Result<()> {
    for loan in &loans {
        if !queue.reaches(loan.placement.location()) {
            return Err(unreachable_view(label, queue, loan.placement));
        }
    }
    let accesses = loans
        .each_ref()
        .map(|loan| Access::whole(loan.placement, loan.mode));
    let views = loans.map(Loan::into_raw);
    submit(
        queue,
        Work::Kernel(LaunchKind::For, label),
        &accesses,
        &mut |after| enqueue(after, views).map(Some),
    )
}
