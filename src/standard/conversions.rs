//! The shadows of `Default`, `From` and their kin. Each applies to the same types as its trait, so
//! a method of the user's hides it exactly where that hides the standard one.

use kokkos_core::device_data::Data;
use kokkos_core::probe::{Call, Conversion, Evaluated, FROM, TRY_FROM};

pub trait DefaultShadow: Sized {
    fn default_marked_kokkos_function() -> Call<Self, Evaluated<Self>> {
        Call::SHADOW
    }
}

impl<T: Data + Default> DefaultShadow for T {}

pub trait FromShadow<S>: Sized {
    fn from_marked_kokkos_function(_: S) -> Call<Self, Conversion<FROM, Self, S>> {
        Call::SHADOW
    }
}

impl<S, T: From<S>> FromShadow<S> for T {}

#[allow(clippy::wrong_self_convention)]
pub trait IntoShadow<T>: Sized {
    fn into_marked_kokkos_function(self) -> Call<T, Conversion<FROM, T, Self>> {
        Call::SHADOW
    }
}

impl<S: Into<T>, T> IntoShadow<T> for S {}

/// The result of a shadow that tries to make a `T` of an `S`.
type Attempt<T, S, E> = Call<Result<T, E>, Conversion<TRY_FROM, T, S>>;

pub trait TryFromShadow<S>: TryFrom<S> {
    fn try_from_marked_kokkos_function(_: S) -> Attempt<Self, S, Self::Error> {
        Call::SHADOW
    }
}

impl<S, T: TryFrom<S>> TryFromShadow<S> for T {}

pub trait TryIntoShadow<T>: TryInto<T> {
    fn try_into_marked_kokkos_function(self) -> Attempt<T, Self, Self::Error> {
        Call::SHADOW
    }
}

impl<S: TryInto<T>, T> TryIntoShadow<T> for S {}
