//! Decides how a kernel captures a name that it only reads.
//!
//! That depends on the name's type, which the macro cannot see. Overlapping `impl`s of one trait
//! cannot decide it either, since a type may fit several kinds. So each kind has a trait of its own
//! with a method `capture`, and the macro writes `(&&&&&Candidate(&name)).capture(..)`. Method
//! lookup tries that receiver, and then removes one `&` at a time until some trait applies. The
//! number of references on each `impl` is therefore its priority:
//!
//! | References | The name's type | `kernel!`, `device_fn!` | `host_kernel!` |
//! |---|---|---|---|
//! | 5 | A view, behind any pointers | [`Read`] | [`Read`] |
//! | 4 | [`Data`] | [`Value`] | [`Value`] |
//! | 3 | A reference to a [`Capture`] | [`Whole`] | [`Watched`] |
//! | 2 | Any other [`Capture`] | [`Whole`] | [`Watched`] |
//! | 1 | Anything else | A compile error | [`Borrowed`] |
//!
//! For example, an `f64` is not a view, so lookup removes one reference and finds [`AsData`]. It is
//! also a `Capture`, but lookup never gets that far. A `Vec<f64>` fails the first four rows. Which
//! traits are in scope selects the column: the macro imports [`for_device`] or [`for_host`].
//!
//! The name's type passes through unchanged and need not be known yet, so after `let a = 2.0` the
//! body can still make `a` an `f32`.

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
    pub use crate::kernel::rows::{AsChangedRows as _, MaybeRows as _};
}

/// The choices of `host_kernel!`.
pub mod for_host {
    pub use super::{
        AsData as _, AsView as _, AsWatched as _, AsWatchedReference as _, OrElseBorrow as _,
    };
}

/// A view behind any number of references.
pub trait ViewLike {
    /// The [`Read`] of its element type and rank.
    type Captured;

    /// Captures the view for reading.
    fn captured(&self) -> Self::Captured;
}

impl<T: Element, const N: usize> ViewLike for ViewRef<T, N> {
    type Captured = Read<T, N>;

    #[inline]
    fn captured(&self) -> Read<T, N> {
        Read::new(self)
    }
}

/// Implements [`ViewLike`] for types that deref to one. Each row has the generic parameters in
/// square brackets, then the type, and then what it derefs to.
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

/// Declares one row of the table above: a trait, and its `impl` for each of the receivers.
///
/// `make` is a closure that takes a reference to the value and whether that is a constant. It gives
/// the capture, which `capture` returns as a list of one.
macro_rules! choice {
    (
        $(#[$doc:meta])*
        trait $name:ident<T: $bound:path $(| ?$sized:ident)?> {
            receivers: [$($receiver:ty),*],
            output: $output:ty,
            make: $make:expr,
        }
    ) => {
        $(#[$doc])*
        pub trait $name<'a, T: $bound $(+ ?$sized)? + 'a> {
            fn capture(self, is_constant: bool) -> $output;
        }

        choice!(@each $name [$bound $(+ ?$sized)?] $output, $make, $($receiver),*);
    };
    // The bounds travel in brackets as one token, so that they can be repeated for each receiver.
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

choice! {
    /// Captures a view for reading.
    trait AsView<T: ViewLike | ?Sized> {
        receivers: [&&&&&Candidate<'a, T>],
        output: Captures<'a, T::Captured>,
        make: |view, _| view.captured(),
    }
}

choice! {
    /// Copies plain data. The copy borrows nothing, so the variable may change before the launch.
    trait AsData<T: Data> {
        receivers: [&&&&Candidate<'a, T>],
        output: Captures<'static, Value<T>>,
        make: |value, is_constant| Value {
            value: *value,
            is_constant,
        },
    }
}

choice! {
    /// Copies the value behind a reference.
    trait AsReference<T: Capture> {
        receivers: [&&&Candidate<'a, &T>, &&&Candidate<'a, &mut T>],
        output: Captures<'a, Whole<T, true>>,
        make: |value, _| Whole::new(value),
    }
}

choice! {
    /// Copies a value that holds views.
    trait AsWhole<T: Capture> {
        receivers: [&&Candidate<'a, T>],
        output: Captures<'a, Whole<T, false>>,
        make: |value, _| Whole::new(value),
    }
}

choice! {
    /// Borrows the value behind a reference. A host kernel runs arbitrary code, which could keep a
    /// reference that it found in a detached copy. So it gets the original.
    trait AsWatchedReference<T: Capture> {
        receivers: [&&&Candidate<'a, &T>, &&&Candidate<'a, &mut T>],
        output: Captures<'a, Watched<'a, T, true>>,
        make: |value, _| Watched(value),
    }
}

choice! {
    /// Borrows a value that holds views, for the same reason as [`AsWatchedReference`].
    trait AsWatched<T: Capture> {
        receivers: [&&Candidate<'a, T>],
        output: Captures<'a, Watched<'a, T, false>>,
        make: |value, _| Watched(value),
    }
}

/// The last choice of a host kernel, which borrows anything that threads can share.
///
/// The bound is on the method and not on the `impl`. Lookup then succeeds for every type, and rustc
/// explains the bound that fails instead of saying that there is no such method.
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

/// The last choice for a device. It is reached only if `T` is not a `Capture`, so its bound always
/// fails, and rustc prints that trait's message.
///
/// Its result may be of any type, so that the one mistake causes no further errors in the body.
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
