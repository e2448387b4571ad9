//! The shadows of the methods that make one iterator of another.

use kokkos_core::probe::{Adaptor, Call};
use std::iter::{Chain, Cloned, Copied, Enumerate, Filter, FilterMap, FlatMap, Flatten, Inspect};
use std::iter::{Map, MapWhile, Rev, Scan, Skip, SkipWhile, StepBy, Take, TakeWhile, Zip};

/// Each row is the signature of a method of `Iterator`, without `self`.
macro_rules! shadows {
    ($(fn $name:ident[$($generics:tt)*]($($parameter:ty),*) -> $output:ty $(where [$($bounds:tt)*])?;)*) => {
        pastey::paste! {$(
            fn [<$name _marked_kokkos_function>]<$($generics)*>(self, $(_: $parameter),*) -> Call<$output, Adaptor>
            $(where $($bounds)*)?
            {
                Call::SHADOW
            }
        )*}
    };
}

pub trait AdaptorShadows: Iterator + Sized {
    shadows! {
        fn rev[]() -> Rev<Self> where [Self: DoubleEndedIterator];
        fn enumerate[]() -> Enumerate<Self>;
        fn zip[U: IntoIterator](U) -> Zip<Self, U::IntoIter>;
        fn chain[U: IntoIterator<Item = Self::Item>](U) -> Chain<Self, U::IntoIter>;
        fn take[](usize) -> Take<Self>;
        fn skip[](usize) -> Skip<Self>;
        fn step_by[](usize) -> StepBy<Self>;
        fn copied['a, T: Copy + 'a]() -> Copied<Self> where [Self: Iterator<Item = &'a T>];
        fn cloned['a, T: Copy + 'a]() -> Cloned<Self> where [Self: Iterator<Item = &'a T>];
        fn map[B, F: FnMut(Self::Item) -> B](F) -> Map<Self, F>;
        fn inspect[F: FnMut(&Self::Item)](F) -> Inspect<Self, F>;
        fn filter[P: FnMut(&Self::Item) -> bool](P) -> Filter<Self, P>;
        fn filter_map[B, F: FnMut(Self::Item) -> Option<B>](F) -> FilterMap<Self, F>;
        fn map_while[B, P: FnMut(Self::Item) -> Option<B>](P) -> MapWhile<Self, P>;
        fn take_while[P: FnMut(&Self::Item) -> bool](P) -> TakeWhile<Self, P>;
        fn skip_while[P: FnMut(&Self::Item) -> bool](P) -> SkipWhile<Self, P>;
        fn scan[S, B, F: FnMut(&mut S, Self::Item) -> Option<B>](S, F) -> Scan<Self, S, F>;
        fn flat_map[U: IntoIterator, F: FnMut(Self::Item) -> U](F) -> FlatMap<Self, U, F>;
        fn flatten[]() -> Flatten<Self> where [Self::Item: IntoIterator];
    }

    fn by_ref_marked_kokkos_function(&mut self) -> Call<&mut Self, Adaptor> {
        Call::SHADOW
    }
}

impl<I: Iterator> AdaptorShadows for I {}

pub trait IntoIteratorShadow: IntoIterator + Sized {
    shadows! {
        fn into_iter[]() -> Self::IntoIter;
    }
}

impl<I: IntoIterator> IntoIteratorShadow for I {}
