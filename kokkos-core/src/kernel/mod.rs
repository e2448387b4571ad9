//! What `kernel!` expands to.
//!
//! The macro gathers [`Captures`], writes the body twice (a closure that the CPU runs, and a
//! [`probe`](crate::value::probe) that tells the types to a device compiler), and joins them with [`Kernel::new`].

mod body;
mod capture;
pub mod counting;
mod device_fn;
mod dispatch;
mod folded;
mod in_body;
mod kept;
mod kinds;
pub mod lockstep;
pub mod methods;
mod proof;
pub mod team;
mod written;

pub use body::{AnyBody, Body, Closure, Signature};
pub use capture::{Captured, Captures, Redirect};
pub use device_fn::{DeviceClosure, DeviceFn, DeviceSignature};
pub use dispatch::{Candidate, for_device, for_host};
pub use folded::Folded;
pub use in_body::{ByValue, StandIn, unshadowed};
pub use kept::Gathering;
pub use proof::Proof;

use crate::base::Internal;
use kept::Kept;
use kokkos_ir::Facts;
use kokkos_ir::syntax::KernelSyntax;
use smallvec::SmallVec;
use std::marker::PhantomData;

/// What `kernel!` makes: a body and its captures, which any back end can launch, once.
///
/// It borrows the views that it captures until it is launched. A function that launches its caller's
/// kernel takes `Kernel<'_, impl KernelBody<Output = T>>`.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut x = View::<usize>::zeros(&space, "x", [3])?;
/// let count = kernel!(|i| x[i] = i + 1); // borrows `x` until it is launched
/// parallel_for("count", space.range(0..3), count)?;
/// assert_eq!(x.to_vec()?, [1, 2, 3]);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[must_use = "a kernel does nothing until it is passed to a pattern such as `parallel_for`"]
pub struct Kernel<'a, J, K = ForRanges> {
    pub(crate) body: Kept<J>,
    /// The bytes of each scratch array.
    pub(crate) scratch: SmallVec<[usize; 2]>,
    borrow: PhantomData<(&'a (), K)>,
}

/// The kind of a `kernel!` or a `host_kernel!`.
pub struct ForRanges;

/// The kind of a `team_kernel!`.
pub struct ForTeams;

/// What `team_kernel!` makes.
pub type TeamKernel<'a, J> = Kernel<'a, J, ForTeams>;

impl<'a, C, F, G, T, K, const R: usize> Kernel<'a, Closure<C, F, G, T, R>, K> {
    /// # Safety
    /// `syntax` describes both forms in `run` truthfully, `run` obeys the write rule, and it skips only the checks
    /// that `syntax` lists as hoisted, and only when told that it may.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn new(
        captures: Gathering<'a, C, impl FnOnce() -> Captures<'a, C>>,
        syntax: &'static KernelSyntax,
        run: (F, G),
        facts: fn(Signature<C, T, R>) -> Facts,
        scratch: &[usize],
    ) -> Self {
        Self {
            body: Kept::new(|| Closure::new((captures.gather)().list, syntax, run, facts)),
            scratch: SmallVec::from_slice(scratch),
            borrow: PhantomData,
        }
    }
}

impl<J: AnyBody> Kernel<'_, J> {
    #[doc(hidden)]
    pub fn describe(&self, _: Internal) -> kokkos_ir::Description {
        self.body.describe()
    }
}
