//! The methods that make an iterator of a slice, an `Option` or a view, under the names by which the
//! CPU's copy calls them, and their shadows.

use crate::{Element, Span, ViewRef};
use kokkos_core::Hoisted;
use kokkos_core::probe::{Adaptor, Call, Changes, Reads};
use std::{option, slice};

/// What has `iter`.
pub trait Iter {
    type Items<'a>: Iterator
    where
        Self: 'a;

    fn kokkos_iter(&self) -> Self::Items<'_>;
}

pub trait IterShadow: Iter {
    fn iter_marked_kokkos_function(&self) -> Call<Self::Items<'_>, Adaptor> {
        Call::SHADOW
    }
}

impl<T: Iter + ?Sized> IterShadow for T {}

/// Each row gives a container, the module of its iterator, and the way to what has that.
macro_rules! containers {
    ($(impl[$($generics:tt)*] for $container:ty: $module:ident, |$this:ident| $whole:expr;)*) => {$(
        impl<$($generics)*> Iter for $container {
            type Items<'a>
                = $module::Iter<'a, T>
            where
                Self: 'a;

            #[inline(always)]
            #[track_caller]
            fn kokkos_iter(&self) -> Self::Items<'_> {
                let $this = self;
                $whole.iter()
            }
        }
    )*};
}
containers! {
    impl[T] for [T]: slice, |items| items;
    impl[T] for Option<T>: option, |item| item;
    impl[T] for Span<'_, T>: slice, |view| view[Hoisted::checked(..).or_range()];
    impl[T: Element] for ViewRef<T>: slice, |view| view[Hoisted::checked(..).or_range()];
}

/// Each row has a method of slices, what it does to them, its parameter and its iterator.
macro_rules! slice_sources {
    ($($name:ident($effect:ident $(, $mutable:tt)?)($($size:ident)?) -> $items:ident;)*) => {
        pastey::paste! {
            pub trait SliceSources<T> {$(
                fn [<kokkos_ $name>](&$($mutable)? self $(, $size: usize)?) -> slice::$items<'_, T>;
            )*}

            impl<T> SliceSources<T> for [T] {$(
                #[inline(always)]
                #[track_caller]
                fn [<kokkos_ $name>](&$($mutable)? self $(, $size: usize)?) -> slice::$items<'_, T> {
                    self.$name($($size)?)
                }
            )*}

            pub trait SliceSourceShadows<T> {$(
                fn [<$name _marked_kokkos_function>](
                    &$($mutable)? self $(, [<_ $size>]: usize)?
                ) -> Call<slice::$items<'_, T>, Adaptor, $effect> {
                    Call::SHADOW
                }
            )*}
        }
    };
}
slice_sources! {
    iter_mut(Changes, mut)() -> IterMut;
    windows(Reads)(size) -> Windows;
    chunks(Reads)(size) -> Chunks;
    chunks_mut(Changes, mut)(size) -> ChunksMut;
    chunks_exact(Reads)(size) -> ChunksExact;
    chunks_exact_mut(Changes, mut)(size) -> ChunksExactMut;
}

impl<T> SliceSourceShadows<T> for [T] {}

pub trait ByRef: Iterator {
    #[inline(always)]
    fn kokkos_by_ref(&mut self) -> &mut Self {
        self
    }
}

impl<I: Iterator> ByRef for I {}
