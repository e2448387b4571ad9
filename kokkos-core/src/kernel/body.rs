//! A kernel as back ends see it.

use super::capture::Inside;
use super::lockstep::Lockstep;
use super::{Addresses, Captured, MAX_ADDRESSES, Proof, Redirect};
use crate::value::device_data::{Data, Encoder, ViewInfo};
use kokkos_ir::syntax::KernelSyntax;
use kokkos_ir::{Description, Facts};
use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// The part of a kernel that needs no generic code.
pub trait AnyBody: Send + Sync {
    /// A key for its [`Description`], under which a back end can cache what it has compiled.
    fn id(&self) -> TypeId;

    /// The syntax of the body, as the macro recorded it.
    fn syntax(&self) -> &'static KernelSyntax;

    /// Calls `visit` for each captured view, in the order in which [`encode`](Self::encode) numbers
    /// them.
    ///
    /// # Safety
    /// The [`Kernel`](super::Kernel)'s borrow has not ended.
    unsafe fn visit_views<'a>(&'a self, visit: &mut dyn FnMut(ViewInfo<'a>));

    /// Appends the captures, as a device reads them.
    fn encode(&self, out: &mut Encoder);

    /// Everything that a device compiler needs.
    fn describe(&self) -> Description;
}

/// The body of a [`Kernel`](super::Kernel) with `R` indices. Only the macros implement it.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// fn mean(
///     space: &Space,
///     n: usize,
///     value: Kernel<'_, impl KernelBody<1, Output = f64>>,
/// ) -> kokkos::Result<f64> {
///     Ok(parallel_reduce("mean", space.range(0..n), Sum, value)? / n as f64)
/// }
///
/// assert_eq!(mean(&space, 5, kernel!(|i| i as f64))?, 2.0);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "this policy needs a kernel with {R} index parameter(s)")]
pub trait Body<const R: usize = 1>: AnyBody + Clone {
    /// The value of each index.
    type Output: Data;

    /// The addresses of its written views, for [`run`](Self::run).
    #[doc(hidden)]
    #[inline(always)]
    fn written_addresses(&self) -> Addresses {
        [std::ptr::null_mut(); MAX_ADDRESSES]
    }

    /// Runs one index on the CPU. It reaches its written views through `addresses`, about which the
    /// caller's optimiser may know more than about the body's own.
    ///
    /// # Safety
    /// - The views are in host memory, alive, and ordered for this launch.
    /// - No other call has this index.
    /// - `proof` holds, and unless it is `None`, the index is in the launch's fast box.
    /// - `addresses` is empty, or derived from the [`written_addresses`](Self::written_addresses).
    #[doc(hidden)]
    unsafe fn run(&self, proof: Proof, addresses: &[*mut u8], index: [usize; R]) -> Self::Output;

    /// Whether each index is a team, whose own loops go through the elements of its views.
    #[doc(hidden)]
    const IS_TEAM: bool = false;

    /// Whether [`run_together`](Self::run_together) can run anything.
    #[doc(hidden)]
    const HAS_LOCKSTEP: bool;

    /// Runs indices from `first` along the last axis in [lockstep](super::lockstep), at most one for
    /// each of `values`. It returns how many it has run and set the values of, which may be 0.
    ///
    /// # Safety
    /// As for [`run`](Self::run), for each of those indices. `proof` is not `None`.
    #[doc(hidden)]
    unsafe fn run_together(
        &self,
        proof: Proof,
        addresses: &[*mut u8],
        first: [usize; R],
        values: &mut [MaybeUninit<Self::Output>],
    ) -> usize;

    /// Lets the fast loop [split](super::splitting) the loops of the body. That is for a launch whose
    /// derivation allows it.
    #[doc(hidden)]
    fn allow_splitting(&mut self) {}

    /// Lets `visit` point each written view, given with its capture's number, at other memory.
    #[doc(hidden)]
    fn redirect(&mut self, visit: &mut dyn FnMut(usize, &mut Redirect));
}

/// The one implementation of [`Body`], for a kernel with `R` indices and values of type `T`.
#[derive(Clone)]
pub struct Closure<C, F, G, T, const R: usize> {
    captures: C,
    syntax: &'static KernelSyntax,
    /// Runs one index. It takes the bound captures, whether it may skip hoisted checks and whether
    /// it may split its loops, and the index.
    run: F,
    /// The [`Lockstep`] form of `run`.
    lockstep: G,
    may_split: bool,
    /// Reads the slots of the probe.
    facts: fn(Signature<C, T, R>) -> Facts,
}

impl<C, F, G, T, const R: usize> Closure<C, F, G, T, R> {
    #[inline]
    pub(super) fn new(
        captures: C,
        syntax: &'static KernelSyntax,
        (run, lockstep): (F, G),
        facts: fn(Signature<C, T, R>) -> Facts,
    ) -> Self {
        Self {
            captures,
            syntax,
            run,
            lockstep,
            may_split: false,
            facts,
        }
    }
}

/// As [`Captured::bind`], with `addresses` in place of those of the written views.
///
/// # Safety
/// As for [`Body::run`].
#[inline(always)]
unsafe fn bind_at<'k, C: Captured>(
    captures: &'k C,
    proof: Proof,
    addresses: &[*mut u8],
) -> Inside<'k, C> {
    // SAFETY: the caller's promise.
    unsafe {
        let mut inside = captures.bind(proof);
        if const { C::ADDRESSES > 0 && !cfg!(debug_assertions) } {
            C::use_addresses(&mut inside, addresses);
        }
        inside
    }
}

impl<C: Captured, F: Send + Sync, G: Send + Sync, T: Data, const R: usize> AnyBody
    for Closure<C, F, G, T, R>
{
    fn id(&self) -> TypeId {
        typeid::of::<Self>()
    }

    fn syntax(&self) -> &'static KernelSyntax {
        self.syntax
    }

    unsafe fn visit_views<'a>(&'a self, visit: &mut dyn FnMut(ViewInfo<'a>)) {
        // SAFETY: the caller's promise.
        unsafe { self.captures.visit_views(0, visit) }
    }

    fn encode(&self, out: &mut Encoder) {
        self.captures.encode(out);
    }

    fn describe(&self) -> Description {
        let mut captures = Vec::new();
        C::describe(Some(&self.captures), &mut captures);
        Description {
            syntax: self.syntax,
            captures,
            output: T::describe(),
            facts: (self.facts)(Signature(PhantomData)),
        }
    }
}

impl<C: Captured, F, G: Lockstep<C, T, R>, T: Data, const R: usize> Body<R>
    for Closure<C, F, G, T, R>
where
    F: for<'k> Fn(Inside<'k, C>, (bool, bool), [usize; R]) -> T + Copy + Send + Sync,
{
    type Output = T;

    #[inline(always)]
    fn written_addresses(&self) -> Addresses {
        let mut addresses = [std::ptr::null_mut(); MAX_ADDRESSES];
        self.captures.list_addresses(&mut addresses);
        addresses
    }

    #[inline(always)]
    unsafe fn run(&self, proof: Proof, addresses: &[*mut u8], index: [usize; R]) -> T {
        // SAFETY: the caller's promise, and the write rule keeps other indices off this one's
        // elements.
        let captures = unsafe { bind_at(&self.captures, proof, addresses) };
        let skips_hoisted_checks = proof != Proof::None;
        let may_split = skips_hoisted_checks && self.may_split;
        (self.run)(captures, (skips_hoisted_checks, may_split), index)
    }

    const IS_TEAM: bool = G::IS_TEAM;
    const HAS_LOCKSTEP: bool = G::EXISTS;

    #[inline(always)]
    unsafe fn run_together(
        &self,
        proof: Proof,
        addresses: &[*mut u8],
        first: [usize; R],
        values: &mut [MaybeUninit<T>],
    ) -> usize {
        // SAFETY: as in `run`.
        let captures = unsafe { bind_at(&self.captures, proof, addresses) };
        self.lockstep.run(captures, first, values)
    }

    fn allow_splitting(&mut self) {
        self.may_split = true;
    }

    fn redirect(&mut self, visit: &mut dyn FnMut(usize, &mut Redirect)) {
        self.captures.redirect(0, visit);
    }
}

/// Gives the CPU's closure and the probe the same parameter and result types.
///
/// The macro cannot name the types of the captures. It passes each closure through a method of this
/// type, from whose bound rustc takes the closure's signature.
pub struct Signature<C, T, const R: usize>(pub(super) PhantomData<(C, T)>);

impl<C: Captured, T, const R: usize> Signature<C, T, R> {
    /// Gives the closure that the CPU runs its types.
    #[inline(always)]
    pub fn body<F>(&self, run: F) -> F
    where
        F: for<'k> Fn(Inside<'k, C>, (bool, bool), [usize; R]) -> T,
    {
        run
    }

    /// Gives the function that holds the probe its types.
    ///
    /// A probe that calls a variable from outside the kernel is no function pointer. rustc's error
    /// then shows this method, so its name gives the cure.
    #[inline(always)]
    pub fn move_the_closure_into_the_kernel_or_use_device_fn_and_call(
        &self,
        facts: fn(Self) -> Facts,
    ) -> fn(Self) -> Facts {
        facts
    }

    /// Gives the probe its types, and drops it without running it.
    #[inline(always)]
    pub fn probe(&self, _: impl for<'k> FnOnce(Inside<'k, C>, [usize; R]) -> T) {}
}
