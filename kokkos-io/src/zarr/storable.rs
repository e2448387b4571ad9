//! The element types that Zarr has names for.

use kokkos::{Complex, Element};

mod sealed {
    pub trait Sealed {}
}

/// An element that Zarr has a name for: an integer, a float, a `Complex` or a `bool`.
///
/// Saving and loading do not need this. They take any `Element`.
pub trait Storable: Element + sealed::Sealed {
    /// Zarr's name for it, such as `"float64"`.
    const DTYPE: &'static str;
}

macro_rules! storable {
    ($($element:ty: $name:expr,)*) => {
        $(
            impl sealed::Sealed for $element {}

            impl Storable for $element {
                const DTYPE: &'static str = $name;
            }
        )*
    };
}

storable! {
    bool: "bool",
    i8: "int8",
    i16: "int16",
    i32: "int32",
    i64: "int64",
    isize: if size_of::<isize>() == 8 { "int64" } else { "int32" },
    u8: "uint8",
    u16: "uint16",
    u32: "uint32",
    u64: "uint64",
    usize: if size_of::<usize>() == 8 { "uint64" } else { "uint32" },
    f32: "float32",
    f64: "float64",
    Complex<f32>: "complex64",
    Complex<f64>: "complex128",
}
