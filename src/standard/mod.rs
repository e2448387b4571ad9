//! The standard library, as far as kernels have it.
//!
//! The CPU calls the standard methods themselves. A device cannot, so each has a *shadow* here, of
//! one of two kinds:
//!
//! - The compiler itself knows the methods that give an iterator, and the conversions.
//! - All others are written again in the language of kernels, under `#[standard_methods]`, and must
//!   mean exactly what the standard ones do. A device has their bodies in place of their calls.
//!
//! Where the standard library leaves a result open, as among equal keys of an unstable sort, the CPU
//! runs the body here too.
#![allow(missing_docs)] // Each item mirrors the method that it is named after.

mod adaptors;
mod consumers;
mod conversions;
mod extremes;
#[cfg(feature = "half")]
mod halves;
mod lacking;
mod options;
mod ordering;
mod ranges;
mod searching;
mod slices;
mod sorting;
mod sources;

/// Brings every shadow into the scope of a probe, and no name.
pub mod shadows {
    pub use super::adaptors::{AdaptorShadows as _, IntoIteratorShadow as _};
    pub use super::consumers::ConsumerMethods as _;
    pub use super::conversions::{DefaultShadow as _, FromShadow as _, IntoShadow as _};
    pub use super::conversions::{TryFromShadow as _, TryIntoShadow as _};
    #[cfg(feature = "half")]
    pub use super::halves::{BitsShadows as _, BrainFloatMethods as _, HalfMethods as _};
    pub use super::lacking::{LackingIteratorMethods as _, LackingSliceMethods as _};
    pub use super::lacking::{OtherFloatMethods as _, OtherIntegerMethods as _};
    pub use super::lacking::{
        OtherIteratorMethods as _, OtherOptionMethods as _, OtherSliceMethods as _,
    };
    pub use super::options::{ExpectShadow as _, OptionMethods as _, ResultMethods as _};
    pub use super::options::{NestedOptionMethods as _, OptionOfReferenceMethods as _};
    pub use super::options::{ResultExpectShadow as _, ThenMethod as _};
    pub use super::ordering::TotalCmpMethod as _;
    pub use super::ordering::{CmpMethod as _, OrderingMethods as _, PartialCmpMethod as _};
    pub use super::ranges::{InclusiveRangeMethods as _, RangeMethods as _};
    pub use super::searching::SearchMethods as _;
    pub use super::slices::{ArrayMethods as _, SliceMethods as _};
    pub use super::sorting::SortMethods as _;
    pub use super::sources::{IterShadow as _, SliceSourceShadows as _};
    pub use kokkos_core::kernel::methods::shadows::*;
    pub use kokkos_core::kernel::refusals::shadows::*;
    pub use kokkos_core::probe::{OrdinaryFact as _, SpecialFact as _};
}

/// The same for the CPU's copy of a body.
///
/// Most of these traits have the methods that it calls with the prefix `kokkos_`. With the others in
/// scope, a trait of the user's cannot take a call that the range analysis believes to be of a
/// built-in method.
pub mod for_cpu {
    pub use super::extremes::{IteratorExtremes as _, OrdExtremes as _};
    pub use super::ordering::TotalCmp as _;
    pub use super::searching::SearchMethods as _;
    pub use super::slices::SliceMethods as _;
    pub use super::sorting::SortMethods as _;
    pub use super::sources::{ByRef as _, Iter as _, SliceSources as _};
    pub use kokkos_core::Powi as _;
    pub use kokkos_core::kernel::inlined::{Map as _, MapItems as _};
    pub use kokkos_core::kernel::lending::{From as _, Into as _, Ord as _};
    pub use kokkos_core::kernel::lending::{IntoIterator as _, Iterator as _};
    pub use kokkos_core::kernel::lending::{SharedSpanByValue as _, SpanByValue as _};
    pub use kokkos_core::kernel::refusals::RefusedUpdates as _;
    pub use kokkos_core::probe::DefaultOnce as _;
    pub use kokkos_maths::{Approximate as _, ApproximateComplex as _};
}
