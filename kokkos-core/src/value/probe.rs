//! Learns a body's types from rustc.
//!
//! The body is written a second time, behind an endless loop in a closure that never runs. rustc infers
//! types there but checks no borrows. Literals, casts and operands pass through a [`Slot`], and each call
//! goes to a shadow with the same signature. The slots are inferred exactly as the real body is, and
//! afterwards they are read as values.

use crate::value::device_data::{Data, Decoder, DeviceType, constant_of};
use kokkos_ir::{Callee, Constant, Fact, Facts, FunctionDescription};
use std::any::{TypeId, type_name};
use std::marker::PhantomData;

/// Records the type `T` of an expression, and if it is a call or an operator, its target `L`.
pub struct Slot<T, L>(PhantomData<fn() -> (T, L)>);

impl<T, L> Clone for Slot<T, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, L> Copy for Slot<T, L> {}

/// What a shadow returns: the real result type, and a type that describes the callee.
pub struct Call<R, L = Builtin>(PhantomData<(R, L)>);

/// What a slot can say about a callee.
pub trait CalleeType {
    /// The callee, if there is one.
    fn callee() -> Option<Callee>;

    /// The type of the free function whose shadow this is.
    fn original() -> Option<TypeId> {
        None
    }
}

impl CalleeType for () {
    fn callee() -> Option<Callee> {
        None
    }
}

/// The target of a method that back ends implement by name.
pub struct Builtin;

impl CalleeType for Builtin {
    fn callee() -> Option<Callee> {
        Some(Callee::Builtin)
    }
}

/// Makes a closure from its type alone, since the code that would make it never runs.
fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: the macros pass closures that hold at most slots, and a closure of no size has one value.
    unsafe { std::mem::zeroed() }
}

/// The target of a marked function, which the closure `F` describes.
pub struct Described<F>(PhantomData<F>);

impl<F: Fn() -> FunctionDescription + Copy> CalleeType for Described<F> {
    fn callee() -> Option<Callee> {
        Some(Callee::Function(typeid::of::<F>(), || conjure::<F>()()))
    }
}

/// The target `L`, as the shadow of the free function `G`.
pub struct ShadowOf<G, L>(PhantomData<(G, L)>);

impl<G, L: CalleeType> CalleeType for ShadowOf<G, L> {
    fn callee() -> Option<Callee> {
        L::callee()
    }

    fn original() -> Option<TypeId> {
        Some(typeid::of::<G>())
    }
}

/// The target `L`, of a call that the CPU makes to the function `G`.
///
/// A shadow is found among types and the function among values. So a function that is not marked can hide a marked
/// one of its name, as when that came from a glob import, and still leave its shadow in sight.
pub struct InPlaceOf<G, L>(PhantomData<(G, L)>);

impl<G, L: CalleeType> CalleeType for InPlaceOf<G, L> {
    fn callee() -> Option<Callee> {
        if L::original() == Some(typeid::of::<G>()) {
            L::callee()
        } else {
            Some(Callee::Unmarked(type_name::<G>()))
        }
    }
}

/// The target of `println!` or `panic!`, whose arguments `A` the closure `F` formats.
pub struct Formatted<A, F>(PhantomData<(A, F)>);

impl<A: Data, F: Fn(A) -> String + Copy> CalleeType for Formatted<A, F> {
    fn callee() -> Option<Callee> {
        Some(Callee::Format(|bytes| {
            conjure::<F>()(A::decode(&mut Decoder::new(bytes)))
        }))
    }
}

/// The target of an operator. The macro chooses a number for each.
pub struct Operation<const OPERATOR: u8, A, B>(PhantomData<(A, B)>);

impl<const OPERATOR: u8, A: Operator<OPERATOR, B>, B> CalleeType for Operation<OPERATOR, A, B> {
    fn callee() -> Option<Callee> {
        Some(A::callee())
    }
}

/// An operator that devices have.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot apply this operator to `{Self}`",
    note = "mark the operator's `impl` with `#[kokkos::function]`; a derived comparison works only on an enum \
            with no fields, so compare the fields or use `matches!`"
)]
pub trait Operator<const OPERATOR: u8, Right> {
    /// What it calls.
    fn callee() -> Callee;
}

/// A type whose operators back ends implement.
pub trait BuiltinOperand {}

#[diagnostic::do_not_recommend]
impl<const OPERATOR: u8, A: BuiltinOperand, B: BuiltinOperand> Operator<OPERATOR, B> for A {
    fn callee() -> Callee {
        Callee::Builtin
    }
}

macro_rules! primitives {
    ($($primitive:ty)*) => { $(impl BuiltinOperand for $primitive {})* };
}
primitives!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64 bool);
impl BuiltinOperand for () {}
impl<T: BuiltinOperand> BuiltinOperand for &T {}
impl<T: BuiltinOperand> BuiltinOperand for &mut T {}
impl<T: BuiltinOperand> BuiltinOperand for Option<T> {}
impl<T: BuiltinOperand, const N: usize> BuiltinOperand for [T; N] {}

macro_rules! tuples {
    ($($($item:ident)*;)*) => { $(impl<$($item: BuiltinOperand),*> BuiltinOperand for ($($item,)*) {})* };
}
tuples! {
    A;
    A B;
    A B C;
    A B C D;
    A B C D E;
    A B C D E F;
    A B C D E F G;
    A B C D E F G H;
    A B C D E F G H I;
    A B C D E F G H I J;
    A B C D E F G H I J K;
    A B C D E F G H I J K L;
}

/// The tags of each two of `variants` that are equal. An enum with no fields has so few values that this says
/// all that its `PartialEq` does, whether or not that is derived.
pub fn equal_pairs<T: PartialEq>(variants: &[T]) -> Vec<[usize; 2]> {
    let mut pairs = Vec::new();
    for left in 0..variants.len() {
        let equals = (0..variants.len()).filter(|&right| variants[left] == variants[right]);
        pairs.extend(equals.map(|right| [left, right]));
    }
    pairs
}

impl<R, L> Call<R, L> {
    /// The only value.
    pub const SHADOW: Self = Self(PhantomData);

    /// Notes the function whose shadow returns this.
    pub fn shadow_of<G>(self, _function: G) -> Call<R, ShadowOf<G, L>> {
        Call::SHADOW
    }

    /// Notes the function that the CPU calls here.
    pub fn in_place_of<G>(self, _function: G) -> Call<R, InPlaceOf<G, L>> {
        Call::SHADOW
    }
}

impl<R, F: Fn() -> FunctionDescription + Copy> Call<R, Described<F>> {
    /// A call of the function that `describe` describes.
    pub fn to(_describe: F) -> Self {
        Self::SHADOW
    }

    /// That function.
    pub fn callee(self) -> Callee {
        Described::<F>::callee().expect("a function is a callee")
    }
}

/// A value of any type.
pub fn never<T>() -> T {
    unreachable!("a probe never runs")
}

impl<T, L> Slot<T, L> {
    /// A slot whose types are yet to be inferred.
    pub const EMPTY: Self = Self(PhantomData);

    /// Records a call.
    pub fn calls(self, _: Call<T, L>) -> T {
        never()
    }

    /// What it recorded. All bounds are here, so that each mistake is one error.
    #[inline(always)]
    pub fn fact(self) -> fn() -> Fact
    where
        T: DeviceType,
        L: CalleeType,
    {
        fact::<T, L>
    }
}

impl<T> Slot<T, ()> {
    /// A slot that has recorded the type of `value`.
    pub fn of(_value: &T) -> Self {
        Self::EMPTY
    }

    /// Records the type of `value`.
    pub fn sees(self, value: T) -> T {
        value
    }

    /// Records the type of what the result is assigned to.
    pub fn makes(self) -> T {
        never()
    }
}

impl<const OPERATOR: u8, A, B> Slot<(), Operation<OPERATOR, A, B>> {
    /// Records the only operand. The tuple keeps rustc from expecting the result's type of it.
    pub fn only(self, operand: A) -> (A,) {
        (operand,)
    }

    /// Records the left operand.
    pub fn left(self, operand: A) -> A {
        operand
    }

    /// Records the left operand of a compound assignment.
    pub fn target(self, place: &mut A) -> &mut A {
        place
    }

    /// Records the right operand.
    pub fn right(self, operand: B) -> B {
        operand
    }
}

fn fact<T: DeviceType, L: CalleeType>() -> Fact {
    const {
        assert!(
            !std::mem::needs_drop::<T>(),
            "a kernel cannot make a value with a destructor"
        )
    };
    Fact {
        ty: T::describe(),
        callee: L::callee(),
    }
}

/// The shadow of formatting `arguments`.
pub fn formats<A, F: Fn(A) -> String>(_arguments: A, _format: F) -> Call<(), Formatted<A, F>> {
    Call::SHADOW
}

/// The value behind any references.
pub fn owned<T: DeviceType<Owned: Sized>>(_: T) -> T::Owned {
    never()
}

/// The only type that `?` works on.
pub fn option<T>(value: Option<T>) -> Option<T> {
    value
}

/// What a `for` can loop over, besides ranges.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot loop over a `{Self}`",
    note = "loop over an array, or over a range written in place, as in `for k in 0..n`"
)]
pub trait Iterable {}

impl<T, const N: usize> Iterable for [T; N] {}
impl<T, const N: usize> Iterable for &[T; N] {}
impl<T, const N: usize> Iterable for &mut [T; N] {}

/// Checks what a `for` loops over.
pub fn iterable<T: Iterable>(sequence: T) -> T {
    sequence
}

/// Compiles only if both paths are one function, so that the CPU and a device cannot call different ones.
pub fn must_be_the_same_function_so_rename_one<F>(_: F, _: F) {}

/// A constant of any type.
pub trait AnyConstant {
    /// Its type and bytes.
    fn constant(&self) -> Constant;
}

#[diagnostic::do_not_recommend]
impl<T: Data> AnyConstant for T {
    fn constant(&self) -> Constant {
        constant_of(self)
    }
}

/// Checks that a constant is data, and forgets its type.
#[inline(always)]
pub fn constant<T: Data>(value: &T) -> &dyn AnyConstant {
    value
}

/// Reads a probe's slots and constants.
pub fn facts(slots: &[fn() -> Fact], constants: &[&dyn AnyConstant]) -> Facts {
    Facts {
        slots: slots.iter().map(|fact| fact()).collect(),
        constants: constants
            .iter()
            .map(|constant| constant.constant())
            .collect(),
    }
}

/// Whether a capitalised name is a `const` or a `static`, given a closure that borrows its mentions.
#[inline(always)]
#[track_caller]
pub fn is_constant<F: Fn()>(_: F) -> bool {
    assert!(
        size_of::<F>() <= size_of::<usize>(),
        "two variables in this kernel share a name; rename one"
    );
    size_of::<F>() == 0
}

/// The macro compares names as text, but `macro_rules!` hygiene can make equal names differ. It binds
/// each name to this type and checks every use, so that rustc reports a difference.
pub struct TwoVariablesInThisKernelShareANameSoRenameOne;
