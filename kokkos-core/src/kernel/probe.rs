//! Learns a kernel's types from rustc.
//!
//! The body is written a second time in a closure that never runs. Literals and casts pass through a
//! [`Slot`], and each call goes to a shadow with the same signature. rustc infers the slots exactly as
//! it infers the real body, and afterwards they are read as values.

use crate::ir::{Callee, Constant, Data, DeviceType, Fact, Facts};
use std::marker::PhantomData;

/// Records the type `T` of an expression, and if it is a call, its target `L`.
pub struct Slot<T, L>(PhantomData<(T, L)>);

/// What a shadow returns: the real result type, and a type that describes the callee.
pub struct Call<R, L = Builtin>(PhantomData<(R, L)>);

/// What a slot can say about a callee.
pub trait Target {
    /// The callee, if there is one.
    fn callee() -> Option<Callee>;
}

/// The target of a method of a number or a view.
pub struct Builtin;

impl Target for Builtin {
    fn callee() -> Option<Callee> {
        Some(Callee::Builtin)
    }
}

impl Target for () {
    fn callee() -> Option<Callee> {
        None
    }
}

impl<R, L> Call<R, L> {
    /// The only value.
    pub const SHADOW: Self = Self(PhantomData);
}

impl<T, L> Slot<T, L> {
    /// A slot whose types are yet to be inferred.
    pub const EMPTY: Self = Self(PhantomData);

    /// Records a call.
    pub fn calls<R: DeviceType<Erased = T>>(&self, _: Call<R, L>) -> R {
        unreachable!("a probe never runs")
    }

    /// What it recorded.
    #[inline(always)]
    pub fn fact(&self) -> fn() -> Fact
    where
        T: DeviceType,
        L: Target,
    {
        fact::<T, L>
    }
}

impl<T> Slot<T, ()> {
    /// Records the type of `value`.
    pub fn sees<V: DeviceType<Erased = T>>(&self, value: V) -> V {
        value
    }

    /// Records the type of the variable that the result is assigned to.
    pub fn makes<V: DeviceType<Erased = T>>(&self) -> V {
        unreachable!("a probe never runs")
    }
}

fn fact<T: DeviceType, L: Target>() -> Fact {
    Fact { ty: T::describe(), callee: L::callee() }
}

/// A constant of any type.
pub trait AnyConstant {
    /// Its type and bytes.
    fn constant(&self) -> Constant;
}

impl<T: Data> AnyConstant for T {
    fn constant(&self) -> Constant {
        Constant::of(self)
    }
}

/// Reads a probe's slots and constants.
pub fn facts(slots: &[fn() -> Fact], constants: &[&dyn AnyConstant]) -> Facts {
    Facts {
        slots: slots.iter().map(|fact| fact()).collect(),
        constants: constants.iter().map(|constant| constant.constant()).collect(),
    }
}

/// Whether a capitalised name is a `const` or a `static`, given a closure that borrows its mentions.
#[inline(always)]
#[track_caller]
pub fn is_constant<F: Fn()>(_: F) -> bool {
    assert!(size_of::<F>() <= size_of::<usize>(), "two variables in this kernel share a name; rename one");
    size_of::<F>() == 0
}

/// The macro compares names as text, but `macro_rules!` hygiene can make equal names differ. It binds
/// each name to this type and checks every use, so that rustc reports a difference.
pub struct TwoVariablesInThisKernelShareANameSoRenameOne;
