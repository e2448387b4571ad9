//! What `kernel!` expands to.
//!
//! A kernel has four parts, which the macro writes and [`Kernel::new`] joins:
//!
//! - its [`Captures`], which are copies of the variables that the body names;
//! - a closure that runs one index on the CPU, and takes those copies as a parameter;
//! - the body's syntax, for a device compiler;
//! - a [`probe`](crate::value::probe), which tells that compiler the types in the syntax.
//!
//! For `kernel!(|i| y[i] = a * x[i])`, the captures are a `Written` for `y`, a `Value` for `a` and
//! a `Read` for `x`. The macro can see that `y` is written. What `a` and `x` are depends on their
//! types, so `dispatch` has rustc decide. For each index, the captures are *bound*: they become
//! what the body works with, here an `OwnSpan`, a reference to a number and a `Span`.
//!
//! The *write rule* keeps indices from racing. An index may write a view only at its own elements,
//! as in `y[i]`, unless every use of that view is a load, a store or an atomic. The macro checks
//! this rule, and the unsafe code here relies on it.

mod body;
mod capture;
pub mod counting;
pub(crate) mod device_check;
mod device_fn;
mod dispatch;
mod folded;
mod in_body;
pub mod inlined;
mod kept;
mod kinds;
pub mod lending;
pub mod lockstep;
pub mod methods;
mod proof;
pub mod refusals;
pub mod remainder;
mod rows;
mod scattered;
pub mod splitting;
pub mod team;
mod written;

pub use body::{AnyBody, Body, Closure, Signature};
pub use capture::{Addresses, Captured, Captures, MAX_ADDRESSES, Redirect};
pub use device_fn::{DeviceClosure, DeviceFn, DeviceSignature};
pub use dispatch::{Candidate, for_device, for_host};
pub use folded::Folded;
pub use in_body::{ByValue, StandIn, unshadowed};
pub use kept::Gathering;
pub use proof::Proof;
pub use rows::MaybeRows;
pub use scattered::Scattered;

use crate::base::Internal;
use device_check::DeviceCheck;
use kept::Kept;
use kokkos_ir::Facts;
use kokkos_ir::syntax::KernelSyntax;
use smallvec::SmallVec;
use std::marker::PhantomData;

/// What `kernel!` makes: a body and its captures, which any back end can launch, once.
///
/// It borrows the views that it captures until it is launched. A function that launches its
/// caller's kernel takes `Kernel<'_, impl KernelBody<Output = T>>`.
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
    /// The size in bytes of each of a team's scratch arrays.
    pub(crate) scratch: SmallVec<[usize; 2]>,
    pub(crate) device_check: &'static DeviceCheck,
    borrow: PhantomData<(&'a (), K)>,
}

/// The kind of a `kernel!` or a `host_kernel!`.
pub struct ForRanges;

/// The kind of a `team_kernel!`.
pub struct ForTeams;

/// What `team_kernel!` makes.
pub type TeamKernel<'a, J> = Kernel<'a, J, ForTeams>;

impl<'a, C, F, G, T, K, const R: usize> Kernel<'a, Closure<C, F, G, T, R>, K> {
    /// Joins the parts that the macro has written. `run` is the closure for one index, and the
    /// [lockstep] form of that or `()`.
    ///
    /// # Safety
    /// - `syntax` describes both forms in `run` truthfully.
    /// - `run` obeys the write rule.
    /// - `run` skips only the checks that `syntax` has as predicted, and only when told that it
    ///   may.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn new(
        captures: Gathering<'a, C, impl FnOnce() -> Captures<'a, C>>,
        syntax: &'static KernelSyntax,
        run: (F, G),
        facts: fn(Signature<C, T, R>) -> Facts,
        scratch: &[usize],
        device_check: &'static DeviceCheck,
    ) -> Self {
        Self {
            body: Kept::new(|| Closure::new((captures.gather)().list, syntax, run, facts)),
            scratch: SmallVec::from_slice(scratch),
            device_check,
            borrow: PhantomData,
        }
    }
}

impl<J: AnyBody> Kernel<'_, J> {
    /// Everything that a device compiler needs to know about the kernel.
    #[doc(hidden)]
    pub fn body(&self, _: Internal) -> &dyn AnyBody {
        &*self.body
    }
}
