//! Decides what kind of capture a name that a kernel reads is.
//!
//! The macro writes `(&&&&&Candidate(&name)).capture(..)`. Method lookup tries the receiver with the most
//! references first, and a value's type passes through untouched, so `let a = 2.0` can still become `f32`.

use super::Captures;
use super::kinds::{Borrowed, Read, Value, Watched, Whole};
use crate::value::device_data::{Capture, Data};
use crate::value::number::Element;
use crate::view::{BorrowedView, BorrowedViewMut, SubView, SubViewMut, View, ViewRef};

/// A variable that a kernel names.
pub struct Candidate<'a, T: ?Sized>(pub &'a T);

/// The choices of `kernel!` and `device_fn!`.
pub mod for_device {
    pub use super::{AsData as _, AsReference as _, AsView as _, AsWhole as _, OrElseFail as _};
}

/// The choices of `host_kernel!`.
pub mod for_host {
    pub use super::{
        AsData as _, AsView as _, AsWatched as _, AsWatchedReference as _, OrElseBorrow as _,
    };
}

/// A view behind any number of references.
pub trait ViewLike {
    type Captured;

    fn captured(&self) -> Self::Captured;
}

impl<T: Element, const N: usize> ViewLike for ViewRef<T, N> {
    type Captured = Read<T, N>;

    #[inline]
    fn captured(&self) -> Read<T, N> {
        Read::new(self)
    }
}

macro_rules! through_deref {
    ($([$($generics:tt)*] $outer:ty => $inner:ty;)*) => {$(
        impl<$($generics)*> ViewLike for $outer {
            type Captured = <$inner as ViewLike>::Captured;

            #[inline]
            fn captured(&self) -> Self::Captured {
                <$inner as ViewLike>::captured(self)
            }
        }
    )*};
}
through_deref! {
    [T: Element, const N: usize] View<T, N> => ViewRef<T, N>;
    [T: Element, const N: usize] SubView<'_, T, N> => ViewRef<T, N>;
    [T: Element, const N: usize] SubViewMut<'_, T, N> => ViewRef<T, N>;
    [T: Element, const N: usize] BorrowedView<'_, T, N> => ViewRef<T, N>;
    [T: Element, const N: usize] BorrowedViewMut<'_, T, N> => ViewRef<T, N>;
    [V: ViewLike + ?Sized] &V => V;
    [V: ViewLike + ?Sized] &mut V => V;
    [V: ViewLike + ?Sized] Box<V> => V;
    [V: ViewLike + ?Sized] std::rc::Rc<V> => V;
    [V: ViewLike + ?Sized] std::sync::Arc<V> => V;
}

/// Declares one choice: a trait, and its implementations for receivers with one number of references.
macro_rules! choice {
    ($name:ident<T: $bound:path $(| ?$sized:ident)?> for $($receiver:ty),* => $output:ty, $make:expr) => {
        pub trait $name<'a, T: $bound $(+ ?$sized)? + 'a> {
            fn capture(self, is_constant: bool) -> $output;
        }
        choice!(@each $name [$bound $(+ ?$sized)?] $output, $make, $($receiver),*);
    };
    (@each $name:ident $bounds:tt $output:ty, $make:expr, $($receiver:ty),*) => {
        $(choice!(@one $name $bounds $output, $make, $receiver);)*
    };
    (@one $name:ident [$($bounds:tt)*] $output:ty, $make:expr, $receiver:ty) => {
        impl<'a, T: $($bounds)*> $name<'a, T> for $receiver {
            #[inline(always)]
            fn capture(self, is_constant: bool) -> $output {
                let make: fn(&'a T, bool) -> _ = $make;
                Captures::new(make(self.0, is_constant))
            }
        }
    };
}

choice!(AsView<T: ViewLike | ?Sized> for &&&&&Candidate<'a, T> => Captures<'a, T::Captured>,
        |view, _| view.captured());
choice!(AsData<T: Data> for &&&&Candidate<'a, T> => Captures<'static, Value<T>>,
        |value, is_constant| Value { value: *value, is_constant });
choice!(AsReference<T: Capture> for &&&Candidate<'a, &T>, &&&Candidate<'a, &mut T> => Captures<'a, Whole<T, true>>,
        |value, _| Whole::new(value));
choice!(AsWhole<T: Capture> for &&Candidate<'a, T> => Captures<'a, Whole<T, false>>,
        |value, _| Whole::new(value));

// A host kernel could keep a reference out of a detached copy, so it gets the original.
choice!(AsWatchedReference<T: Capture> for &&&Candidate<'a, &T>, &&&Candidate<'a, &mut T> => Captures<'a, Watched<'a, T, true>>,
        |value, _| Watched(value));
choice!(AsWatched<T: Capture> for &&Candidate<'a, T> => Captures<'a, Watched<'a, T, false>>,
        |value, _| Watched(value));

/// The last choice of a host kernel. The bound is on the method, so that rustc prints its message.
pub trait OrElseBorrow<'a, T: ?Sized> {
    fn capture(self, is_constant: bool) -> Captures<'a, Borrowed<'a, T>>
    where
        T: Sync;
}

impl<'a, T: ?Sized> OrElseBorrow<'a, T> for &Candidate<'a, T> {
    #[inline(always)]
    fn capture(self, _: bool) -> Captures<'a, Borrowed<'a, T>> {
        Captures::new(Borrowed(self.0))
    }
}

/// The last choice for a device, which exists only for its bound's message. Its result is not of type `T`,
/// so that the one mistake causes no further errors.
pub trait OrElseFail<'a, T: ?Sized> {
    fn capture<C>(self, is_constant: bool) -> Captures<'a, C>
    where
        T: Capture;
}

impl<'a, T: ?Sized> OrElseFail<'a, T> for &Candidate<'a, T> {
    fn capture<C>(self, _: bool) -> Captures<'a, C> {
        unreachable!("an earlier choice takes whatever can be captured")
    }
}
