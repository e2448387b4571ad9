//! Decides whether a name that a kernel reads is a view, a reference or a value.
//!
//! The macro writes `(&&&Candidate(&name)).capture(..)`. Method lookup tries the receiver with the most
//! references first, and a value's type passes through untouched, so `let a = 2.0` can still become `f32`.

use super::Captures;
use super::capture::{Read, Referent, Value};
use crate::ir::Data;
use crate::{Element, SubView, SubViewMut, View, ViewRef};

/// A variable that a kernel names.
pub struct Candidate<'a, T: ?Sized>(pub &'a T);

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
    [V: ViewLike + ?Sized] &V => V;
    [V: ViewLike + ?Sized] &mut V => V;
    [V: ViewLike + ?Sized] Box<V> => V;
    [V: ViewLike + ?Sized] std::rc::Rc<V> => V;
    [V: ViewLike + ?Sized] std::sync::Arc<V> => V;
}

/// First choice: a view.
pub trait CaptureView<'a, V: ViewLike + ?Sized> {
    /// Borrows it for reading.
    fn capture(self, is_constant: bool) -> Captures<'a, V::Captured>;
}

impl<'a, V: ViewLike + ?Sized> CaptureView<'a, V> for &&&Candidate<'a, V> {
    #[inline(always)]
    fn capture(self, _: bool) -> Captures<'a, V::Captured> {
        Captures::new(self.0.captured())
    }
}

/// Second choice: a reference to data.
pub trait CaptureReference<T> {
    /// Copies the data.
    fn capture(self, is_constant: bool) -> Captures<'static, Referent<T>>
    where
        T: Data;
}

macro_rules! references {
    ($($reference:ty),*) => {$(
        impl<T> CaptureReference<T> for &&Candidate<'_, $reference> {
            #[inline(always)]
            fn capture(self, _: bool) -> Captures<'static, Referent<T>>
            where
                T: Data,
            {
                Captures::new(Referent(**self.0))
            }
        }
    )*};
}
references!(&T, &mut T);

/// Last choice: data. The bound is on the method, so that rustc prints its message.
pub trait CaptureValue<T> {
    /// Copies it.
    fn capture(self, is_constant: bool) -> Captures<'static, Value<T>>
    where
        T: Data;
}

impl<T> CaptureValue<T> for &Candidate<'_, T> {
    #[inline(always)]
    fn capture(self, is_constant: bool) -> Captures<'static, Value<T>>
    where
        T: Data,
    {
        Captures::new(Value { value: *self.0, is_constant })
    }
}
