//! What a kernel can hold, capture and return.
//!
//! Each of the three traits here allows more than the one before it. A kernel's variables may be of
//! any [`DeviceType`], which includes references. A [`Capture`] can also be sent to a device, and
//! may hold views. [`Data`] holds no views, so it can also come back.

use super::{Decoder, Encoder};
use crate::value::device_data::ViewInfo;
use kokkos_ir::{DeviceLayout, Type};

/// A type that a kernel can hold.
///
/// # Safety
/// The description must be true, because device code reads and writes values as it says.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a `{Self}`",
    note = "kernels work with integers up to 64 bits, floats, `bool`, `Complex`, tuples, arrays, \
            slices, ranges, `Option`, `Result`, and your own types",
    note = "give a struct of numbers `#[derive(Clone, Copy, Element)]`; give an enum, or a struct \
            that holds views, `#[derive(Capture)]`",
    note = "in place of a type of glam or nalgebra, use `kokkos::Vector` or `kokkos::Matrix`"
)]
pub unsafe trait DeviceType {
    /// `Self` without its outer references.
    type Owned: ?Sized;

    /// Whether it is `[T]`, which is described as a reference to it is.
    #[doc(hidden)]
    const IS_SLICE: bool = false;

    /// Describes the type to a device compiler.
    fn describe() -> Type;
}

/// What a kernel can capture: data, and views to read. Use `#[derive(Capture)]` for your own types.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// #[derive(Clone, Copy, Capture)]
/// struct Line {
///     slope: f64,
///     offset: f64,
/// }
///
/// #[kokkos::function]
/// fn height(line: Line, x: f64) -> f64 {
///     line.slope * x + line.offset
/// }
///
/// let line = Line { slope: 2.0, offset: 1.0 };
/// let heights = kernel!(|i| height(line, i as f64));
/// assert_eq!(parallel_reduce("top", space.range(0..4), Max, heights)?, 7.0);
/// # Ok::<(), kokkos::Error>(())
/// ```
///
/// # Safety
/// The value is only data and views, which its description, layout and methods give truthfully.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot capture a `{Self}`",
    label = "neither a view nor plain data",
    note = "copy a `Vec` or a slice into a view with `View::from_slice`; give your own types \
            `#[derive(Capture)]`, or name only their fields, as in `params.dt`",
    note = "convert a type of glam or nalgebra to `kokkos::Vector` or `kokkos::Matrix`; pass a \
            function inside a closure, as in `map(|x| f(x))`"
)]
pub unsafe trait Capture: DeviceType + Sized {
    /// Its size and alignment on a device.
    #[doc(hidden)]
    const LAYOUT: DeviceLayout;

    /// Describes the type as a field of a captured struct.
    #[doc(hidden)]
    fn describe_field() -> Type {
        Self::describe()
    }

    /// Appends the value in the device's layout.
    #[doc(hidden)]
    fn encode(&self, out: &mut Encoder);

    /// Calls `_visit` for each view in the value, in the order in which `encode` writes them.
    #[doc(hidden)]
    fn visit_views<'a>(&'a self, _visit: &mut dyn FnMut(ViewInfo<'a>)) {}

    /// Makes a copy for a queued kernel, which may run after the caller's variables are gone. The
    /// copy points at nothing of the caller's except the views' allocations.
    ///
    /// # Safety
    /// The copy is never dropped, and does not outlive those allocations. Its views are indexed
    /// only by a kernel that is ordered to read them.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn detach(&self) -> Self {
        // SAFETY: types that hold views override this, and data can be copied.
        unsafe { std::ptr::read(self) }
    }
}

/// Data free of views and references, which a kernel can also return or take as a constant.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not plain data, which a kernel needs here",
    note = "plain data is `Copy`, and made of numbers, `bool`, tuples, arrays, `Option`, and your \
            own types with `#[derive(Element)]` or `#[derive(Capture)]`"
)]
pub trait Data: Capture + DeviceType<Owned = Self> + Copy + Send + Sync + 'static {
    /// Whether its `Default`, if it has one, is the standard library's, and so is the same each time.
    #[doc(hidden)]
    const HAS_STANDARD_DEFAULT: bool = false;

    /// Reads the next value from bytes in the device's layout.
    fn decode(input: &mut Decoder<'_>) -> Self;
}
