//! Closures that a library calls inside its own kernels.

use super::capture::Inside;
use super::{Captured, Captures, Proof};
use crate::runtime::order::await_for_marked_code;
use crate::value::device_data::{Capture, DeviceType, Encoder, ViewInfo};
use crate::value::probe::{Call, CalleeType, Described, Slot};
use kokkos_ir::{CaptureInfo, DeviceLayout, FunctionDescription, Type};
use sealed::Sealed;
use std::marker::PhantomData;

mod sealed {
    /// A device runs what `call_marked_kokkos_function` describes in place of `call`, and only the
    /// macro makes the two agree.
    pub trait Sealed<Arguments> {}
}

/// What `device_fn!` makes: a closure that kernels can capture and call, with a tuple of arguments.
///
/// The host can call it too. That waits for the views that it captures, and panics if it cannot
/// read them.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// fn total(
///     space: &Space,
///     term: impl DeviceFn<(usize,), Output = usize>,
/// ) -> kokkos::Result<usize> {
///     parallel_reduce("total", space.range(0..4), Sum, kernel!(|i| term.call((i,))))
/// }
///
/// assert_eq!(total(&space, device_fn!(|i: usize| i * i))?, 14);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a function of `{Arguments}` that kernels can call",
    note = "make one with `device_fn!(|x: f64| …)`"
)]
pub trait DeviceFn<Arguments>: Capture + Sealed<Arguments> {
    /// Its result.
    type Output: DeviceType;

    /// Calls it.
    fn call(&self, arguments: Arguments) -> Self::Output;

    /// The [shadow](crate::value::probe) of `call`.
    #[doc(hidden)]
    fn call_marked_kokkos_function(
        &self,
        arguments: Arguments,
    ) -> Call<Self::Output, impl CalleeType>;
}

/// The one implementation of [`DeviceFn`], from arguments `A` to a result `T`.
///
/// `G` is the type of a closure that describes `run` to a device compiler. It has no size, so the
/// type is all that needs keeping.
pub struct DeviceClosure<'a, C, F, G, A, T> {
    captures: C,
    run: F,
    /// Whether this is a launch's own copy. The launch is ordered after the writers of the captured
    /// views, so a call on this copy need not wait for them.
    is_lent: bool,
    types: PhantomData<(&'a (), G, DeviceSignature<C, A, T>)>,
}

/// What [`Signature`](super::Signature) is to a kernel, for a `device_fn!`.
pub struct DeviceSignature<C, A, T>(PhantomData<fn(C, A) -> T>);

impl<C, A, T> Clone for DeviceSignature<C, A, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C, A, T> Copy for DeviceSignature<C, A, T> {}

impl<C> Captures<'_, C> {
    /// The signature of a `device_fn!` over these captures.
    #[inline(always)]
    pub fn device_signature<A, T>(&self) -> DeviceSignature<C, A, T> {
        DeviceSignature(PhantomData)
    }
}

impl<C: Captured, A, T> DeviceSignature<C, A, T> {
    /// Gives a closure its types. Both the one that the CPU runs and the probe pass through here.
    #[inline(always)]
    pub fn body<F: for<'k> Fn(Inside<'k, C>, A) -> T>(self, run: F) -> F {
        run
    }

    /// Records the result's type.
    pub fn returns(self, _: Slot<T, ()>) {}

    /// Describes the captures, which a device passes as the function's first parameter.
    pub fn captures(self) -> Vec<CaptureInfo> {
        let mut captures = Vec::new();
        C::describe(None, &mut captures);
        captures
    }

    /// Joins the parts that the macro has written.
    ///
    /// # Safety
    /// `describe` describes `run` truthfully, and `run` writes no capture.
    #[inline(always)]
    pub unsafe fn join<'a, F, G>(
        self,
        captures: Captures<'a, C>,
        run: F,
        _describe: G,
    ) -> DeviceClosure<'a, C, F, G, A, T> {
        DeviceClosure {
            captures: captures.list,
            run,
            is_lent: false,
            types: PhantomData,
        }
    }
}

impl<C: Clone, F: Clone, G, A, T> Clone for DeviceClosure<'_, C, F, G, A, T> {
    fn clone(&self) -> Self {
        Self {
            captures: self.captures.clone(),
            run: self.run.clone(),
            ..*self
        }
    }
}

impl<C: Copy, F: Copy, G, A, T> Copy for DeviceClosure<'_, C, F, G, A, T> {}

// SAFETY: it is its captures, laid out as a tuple.
unsafe impl<C: Captured, F, G, A, T> DeviceType for DeviceClosure<'_, C, F, G, A, T> {
    type Owned = Self;

    fn describe() -> Type {
        let captures = DeviceSignature::<C, A, T>(PhantomData).captures();
        let types = captures.iter().map(|capture| capture.ty().clone());
        Type::Tuple(types.collect())
    }
}

// SAFETY: it is its captures, laid out as a tuple. `run` holds no data.
unsafe impl<C: Captured, F: Copy + Send + Sync, G, A, T> Capture
    for DeviceClosure<'_, C, F, G, A, T>
{
    const LAYOUT: DeviceLayout = DeviceLayout::of_fields(&[C::LAYOUT]);

    fn encode(&self, out: &mut Encoder) {
        out.record(Self::LAYOUT, |out, _| self.captures.encode(out));
    }

    fn visit_views<'v>(&'v self, visit: &mut dyn FnMut(ViewInfo<'v>)) {
        // The views' numbers are positions among this closure's captures. To a kernel the whole
        // closure is one capture, and its views are only parts of that.
        let mut visit_part = |view| {
            visit(ViewInfo {
                capture: None,
                ..view
            })
        };
        // SAFETY: this value borrows its views, and a detached copy is visited only while it lives.
        unsafe { self.captures.visit_views(0, &mut visit_part) }
    }

    unsafe fn detach(&self) -> Self {
        Self {
            captures: self.captures.clone(),
            run: self.run,
            is_lent: true,
            types: PhantomData,
        }
    }
}

impl<C, F, G, A, T> Sealed<A> for DeviceClosure<'_, C, F, G, A, T> {}

impl<C: Captured, F, G, A, T: DeviceType> DeviceFn<A> for DeviceClosure<'_, C, F, G, A, T>
where
    F: for<'k> Fn(Inside<'k, C>, A) -> T + Copy + Send + Sync,
    G: Fn() -> FunctionDescription + Copy,
{
    type Output = T;

    #[inline(always)]
    fn call(&self, arguments: A) -> T {
        if !self.is_lent {
            self.visit_views(&mut |view| {
                let label = view.label();
                assert!(
                    !view.is_written_part,
                    "only a kernel can write view `{label}`"
                );
                await_for_marked_code(view.placement);
            });
        }
        // SAFETY: the views are on the host and nothing writes them: a launch lent them, or the
        // wait is over and they are borrowed. There is no written view.
        let captures = unsafe { self.captures.bind(Proof::None) };
        (self.run)(captures, arguments)
    }

    fn call_marked_kokkos_function(&self, _: A) -> Call<T, impl CalleeType> {
        Call::<T, Described<G>>::SHADOW
    }
}
