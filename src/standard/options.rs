//! The methods of `Option` and `Result`, other than the few that the compiler has built in.

use kokkos_core::device_data::{Data, DeviceType};
use kokkos_core::probe::{Call, ErrorText};
use kokkos_macros::standard_methods;
use std::fmt::Debug;

#[standard_methods]
impl<T: DeviceType> OptionMethods<T> for Option<T> {
    fn is_some_and(self, holds: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, holds)
    }

    fn is_none_or(self, holds: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, holds)
    }

    fn as_ref(&self) -> Option<&T> {
        match self {
            Some(value) => Some(value),
            None => None,
        }
    }

    fn as_mut(&mut self) -> Option<&mut T> {
        match self {
            Some(value) => Some(value),
            None => None,
        }
    }

    fn unwrap_or_else<F: FnOnce() -> T>(self, otherwise: F) -> T {
        match self {
            Some(value) => value,
            None => otherwise(),
        }
    }

    fn unwrap_or_default(self) -> T
    where
        T: crate::Scalar,
    {
        self.unwrap_or(T::ZERO)
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, otherwise: U, function: F) -> U {
        match self {
            Some(value) => function(value),
            None => otherwise,
        }
    }

    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, otherwise: D, function: F) -> U {
        match self {
            Some(value) => function(value),
            None => otherwise(),
        }
    }

    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, function: F) -> Option<U> {
        function(self?)
    }

    fn filter<P: FnOnce(&T) -> bool>(self, holds: P) -> Option<T> {
        let value = self?;
        holds(&value).then_some(value)
    }

    fn or_else<F: FnOnce() -> Option<T>>(self, otherwise: F) -> Option<T> {
        match self {
            Some(value) => Some(value),
            None => otherwise(),
        }
    }

    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }

    fn ok_or<E>(self, error: E) -> Result<T, E> {
        match self {
            Some(value) => Ok(value),
            None => Err(error),
        }
    }

    fn take(&mut self) -> Option<T> {
        let mut old = None;
        std::mem::swap(self, &mut old);
        old
    }

    fn replace(&mut self, value: T) -> Option<T> {
        let mut old = Some(value);
        std::mem::swap(self, &mut old);
        old
    }
}

#[standard_methods]
impl<T: DeviceType + Copy> OptionOfReferenceMethods<T> for Option<&T> {
    fn copied(self) -> Option<T> {
        Some(*self?)
    }

    fn cloned(self) -> Option<T> {
        self.copied()
    }
}

#[standard_methods]
impl<T: DeviceType> NestedOptionMethods<T> for Option<Option<T>> {
    fn flatten(self) -> Option<T> {
        self?
    }
}

#[standard_methods]
impl ThenMethod for bool {
    fn then<T, F: FnOnce() -> T>(self, make: F) -> Option<T> {
        if self { Some(make()) } else { None }
    }
}

#[standard_methods]
impl<T: DeviceType, E: DeviceType> ResultMethods<T, E> for Result<T, E> {
    fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }

    fn is_err(&self) -> bool {
        matches!(self, Err(_))
    }

    fn ok(self) -> Option<T> {
        match self {
            Ok(value) => Some(value),
            Err(_) => None,
        }
    }

    fn unwrap(self) -> T
    where
        E: Data + Debug,
    {
        match self {
            Ok(value) => value,
            Err(error) => panic!("called `Result::unwrap()` on an `Err` value: {error:?}"),
        }
    }

    fn unwrap_or(self, otherwise: T) -> T {
        self.ok().unwrap_or(otherwise)
    }

    fn unwrap_or_else<F: FnOnce(E) -> T>(self, otherwise: F) -> T {
        match self {
            Ok(value) => value,
            Err(error) => otherwise(error),
        }
    }

    fn map<U, F: FnOnce(T) -> U>(self, function: F) -> Result<U, E> {
        match self {
            Ok(value) => Ok(function(value)),
            Err(error) => Err(error),
        }
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, otherwise: U, function: F) -> U {
        self.ok().map_or(otherwise, function)
    }
}

// The compiler has `expect` built in, since a kernel has no text as a value.
pub trait ExpectShadow<T>: Sized {
    fn expect_marked_kokkos_function(self, _: &'static str) -> Call<T> {
        Call::SHADOW
    }
}

impl<T> ExpectShadow<T> for Option<T> {}

pub trait ResultExpectShadow<T, E>: Sized {
    fn expect_marked_kokkos_function(self, _: &'static str) -> Call<T, ErrorText<E>> {
        Call::SHADOW
    }
}

impl<T, E> ResultExpectShadow<T, E> for Result<T, E> {}
