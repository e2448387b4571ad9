//! Learns the types in a body from rustc.
//!
//! A macro sees only tokens, but a device compiler must know the type of each literal and the
//! function behind each call. So the macro writes the body a second time, as the *probe*, and lets
//! rustc work them out.
//!
//! # Slots
//!
//! The probe stands behind an endless loop, in a closure that is never called. rustc infers types
//! in unreachable code, but checks no borrows there. Each expression whose type is needed passes
//! through a [`Slot`], a value of no size that is declared outside the closure. Inference fills in
//! the slot's type parameters exactly as it does for the real body. Afterwards, code that does run
//! turns each slot into a [`Fact`].
//!
//! For `kernel!(|i| x[i].sqrt() * 2.0)`, the probe is roughly this:
//!
//! ```text
//! let root = Slot::EMPTY;
//! let two = Slot::EMPTY;
//! let times = Slot::<(), Operation<MUL, _, _>>::EMPTY;
//! let _never_called = |x, i| {
//!     loop {}
//!     times.left(root.calls(x[i].sqrt_marked_kokkos_function())) * times.right(two.sees(2.0))
//! };
//! facts(&[root.fact(), two.fact(), times.fact()], &[])
//! ```
//!
//! If `x` holds `f32`, then `two` becomes a `Slot<f32, ()>`, so the device's literal is an `f32`
//! too. `root` becomes a `Slot<f32, Builtin>`, and `times` records two `f32` operands.
//!
//! # Shadows
//!
//! A slot can record only types, so a callee must be turned into one. Each function that a kernel
//! may call has a *shadow*, which has the same parameters and never runs. Where the function
//! returns `R`, its shadow returns [`Call<R, L>`], and `L` is a [`CalleeType`] that identifies the
//! function. For example, `#[kokkos::function]` adds roughly this to a method
//! `fn norm(self) -> f64`:
//!
//! ```text
//! fn norm_marked_kokkos_function(self) -> Call<f64, impl CalleeType> {
//!     Call::to(|| /* the syntax of `norm`, and the facts from its own probe */)
//! }
//! ```
//!
//! In a probe, `v.norm()` becomes `slot.calls(v.norm_marked_kokkos_function())`. rustc resolves
//! that call as it does the real one, through generics, traits and `Deref`. The slot's `L` is then
//! [`Described`], which holds the closure's type and so can run it. A method that is not marked has
//! no shadow, which makes calling it a compile error at its name.

mod receivers;
mod standard;
mod sums;

pub use receivers::*;
pub use standard::*;
pub use sums::*;

use crate::value::device_data::{Data, Decoder, DeviceType, constant_of};
use kokkos_ir::{Callee, Constant, Fact, Facts, FunctionDescription};
use std::any::{TypeId, type_name};
use std::marker::PhantomData;

/// Records the type `T` of an expression. For a call or an operator, `L` records the callee, and
/// for anything else it is `()`.
pub struct Slot<T, L>(PhantomData<fn() -> (T, L)>);

impl<T, L> Clone for Slot<T, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, L> Copy for Slot<T, L> {}

/// What a shadow returns: the real result type, and a type that describes the callee. `K` says
/// what a method does to its receiver.
pub struct Call<R, L = Builtin, K = Reads>(PhantomData<(R, L, K)>);

/// A type that stands for a callee, so that a [`Slot`] can record it.
pub trait CalleeType {
    /// The callee, if there is one.
    fn callee() -> Option<Callee>;

    /// If this came from the shadow of a free function, the type of that function.
    fn original() -> Option<TypeId> {
        None
    }
}

impl CalleeType for () {
    fn callee() -> Option<Callee> {
        None
    }
}

/// Stands for a method that back ends implement themselves, such as `sqrt`.
pub struct Builtin;

impl CalleeType for Builtin {
    fn callee() -> Option<Callee> {
        Some(Callee::Builtin)
    }
}

/// Makes a closure from its type alone. The usual way to get one is to run the shadow that holds
/// it, but shadows never run.
fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: the macros pass closures that hold at most slots, and a closure of no size has one
    // value.
    unsafe { std::mem::zeroed() }
}

/// Stands for a marked function. Calling the closure `F` gives the function's description.
pub struct Described<F>(PhantomData<F>);

impl<F: Fn() -> FunctionDescription + Copy> CalleeType for Described<F> {
    fn callee() -> Option<Callee> {
        // Each instance of a generic function has a closure type of its own, so that type serves as
        // the identity. The description is built only when a compiler asks for it.
        let id = typeid::of::<F>();
        Some(Callee::Function(id, || conjure::<F>()()))
    }
}

/// Stands for the callee `L`, and notes that it came from the shadow of the free function `G`.
pub struct ShadowOf<G, L>(PhantomData<(G, L)>);

impl<G, L: CalleeType> CalleeType for ShadowOf<G, L> {
    fn callee() -> Option<Callee> {
        L::callee()
    }

    fn original() -> Option<TypeId> {
        Some(typeid::of::<G>())
    }
}

/// Stands for the callee `L`, at a call where the CPU runs the free function `G`.
///
/// The two can disagree, because rustc looks for a free function's shadow among types and for the
/// function itself among values. Suppose that `use physics::*` brings in a marked `weight`, and the
/// module also defines an unmarked `fn weight`. The local function hides the imported one, but not
/// its shadow. The CPU and a device would then run different code, so this type reports the call as
/// unmarked.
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

/// Stands for `println!` or `panic!`. A device sends the bytes of the arguments `A` to the host,
/// where the closure `F` formats them.
pub struct Formatted<A, F>(PhantomData<(A, F)>);

impl<A: Data, F: Fn(A) -> String + Copy> CalleeType for Formatted<A, F> {
    fn callee() -> Option<Callee> {
        Some(Callee::Format(|bytes| {
            let arguments = A::decode(&mut Decoder::new(bytes));
            conjure::<F>()(arguments)
        }))
    }
}

/// Stands for an operator with operands of types `A` and `B`. The macro gives each operator trait
/// a number. For a unary operator, `B` is `()`.
pub struct Operation<const OPERATOR: u8, A, B>(PhantomData<(A, B)>);

impl<const OPERATOR: u8, A: Operator<OPERATOR, B>, B> CalleeType for Operation<OPERATOR, A, B> {
    fn callee() -> Option<Callee> {
        Some(A::callee())
    }
}

/// An operator that devices have.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot apply this operator to `{Self}`",
    note = "mark the operator's `impl` with `#[kokkos::function]`; a derived comparison works only \
            on an enum with no fields, so compare the fields, use `matches!`, or write and mark \
            the `PartialEq`",
    note = "bound a generic number by `kokkos::Real`, `kokkos::Integer` or `kokkos::Scalar`"
)]
pub trait Operator<const OPERATOR: u8, Right> {
    /// The function that applying the operator calls.
    fn callee() -> Callee;
}

/// A type whose operators back ends implement themselves, so that they need no marked `impl`.
pub trait BuiltinOperand {}

#[diagnostic::do_not_recommend]
impl<const OPERATOR: u8, A: BuiltinOperand, B: BuiltinOperand> Operator<OPERATOR, B> for A {
    fn callee() -> Callee {
        Callee::Builtin
    }
}

macro_rules! builtin_operands {
    ($($operand:ty)*) => {
        $(impl BuiltinOperand for $operand {})*
    };
}
builtin_operands!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64 bool);

impl BuiltinOperand for () {}
impl<T: BuiltinOperand> BuiltinOperand for &T {}
impl<T: BuiltinOperand> BuiltinOperand for &mut T {}
impl<T: BuiltinOperand> BuiltinOperand for Option<T> {}
impl<T: BuiltinOperand, const N: usize> BuiltinOperand for [T; N] {}

macro_rules! tuples {
    ($($($item:ident)*;)*) => {$(
        impl<$($item: BuiltinOperand),*> BuiltinOperand for ($($item,)*) {}
    )*};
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

/// The positions of each pair of `variants` that compare equal.
///
/// An enum with no fields has so few values that this table says all that its `PartialEq` does,
/// whether or not that is derived. For a derived one with two variants, it is `[[0, 0], [1, 1]]`.
pub fn equal_pairs<T: PartialEq>(variants: &[T]) -> Vec<[usize; 2]> {
    let mut pairs = Vec::new();
    for left in 0..variants.len() {
        for right in 0..variants.len() {
            if variants[left] == variants[right] {
                pairs.push([left, right]);
            }
        }
    }
    pairs
}

impl<R, L, K> Call<R, L, K> {
    /// The only value of this type, which every shadow returns.
    pub const SHADOW: Self = Self(PhantomData);

    /// Notes that this is the result of the shadow of `_function`. See [`InPlaceOf`] for why.
    pub fn shadow_of<G>(self, _function: G) -> Call<R, ShadowOf<G, L>> {
        Call::SHADOW
    }

    /// Notes the function that the CPU calls here.
    pub fn in_place_of<G>(self, _function: G) -> Call<R, InPlaceOf<G, L>> {
        Call::SHADOW
    }
}

impl<R, F: Fn() -> FunctionDescription + Copy, K> Call<R, Described<F>, K> {
    /// A call of the function that `describe` describes.
    pub fn to(_describe: F) -> Self {
        Self::SHADOW
    }

    /// The function that this is a call of.
    pub fn callee(self) -> Callee {
        Described::<F>::callee().expect("a function is a callee")
    }
}

/// Stands for a value of any type, in code that never runs.
pub fn never<T>() -> T {
    unreachable!("a probe never runs")
}

impl<T, L> Slot<T, L> {
    /// A slot whose types are yet to be inferred.
    pub const EMPTY: Self = Self(PhantomData);

    /// Records the result type and the callee of a shadow, and stands for the real call's result.
    pub fn calls<K>(self, _: Call<T, L, K>) -> T {
        never()
    }

    /// Gives a function that returns what the slot has recorded.
    ///
    /// The methods that record have no bounds. All bounds are here, so that each mistake in a body
    /// is reported once.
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

    /// Records the type of the variable or pattern that the result is assigned to.
    pub fn makes(self) -> T {
        never()
    }
}

impl<const OPERATOR: u8, A, B> Slot<(), Operation<OPERATOR, A, B>> {
    /// Records the operand of a unary operator. It is returned in a tuple, or else rustc would
    /// expect the operand to have the type of the operator's result.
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

/// The fact of a `Slot<T, L>`. It is generic over nothing else, so kernels share its instances.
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

/// Stands for the value behind any number of references.
pub fn owned<T: DeviceType<Owned: Sized>>(_: T) -> T::Owned {
    never()
}

/// Checks the operand of `?`, which in a kernel works only on an `Option`.
pub fn option<T>(value: Option<T>) -> Option<T> {
    value
}

/// Gives the `second` of two values, and has rustc infer that they are of one type.
pub fn second<T>(_first: T, second: T) -> T {
    second
}

/// Compiles only if both paths are one function, so that the CPU and a device cannot call different
/// ones.
pub fn must_be_the_same_function_so_rename_one<F>(_: F, _: F) {}

/// A constant whose type has been erased, so that a probe can list all of its constants together.
pub trait AnyConstant {
    /// Describes the constant's type and gives its bytes.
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

/// Whether a capitalised name is a `const` or a `static`, and not a variable.
///
/// The macro cannot tell, so it passes a closure that borrows each mention of the name. A closure
/// captures only variables. It therefore has no size for a constant, and the size of one reference
/// for a variable. If it is larger, the mentions are of different variables with the same spelling.
#[inline(always)]
#[track_caller]
pub fn is_constant<F: Fn()>(_: F) -> bool {
    assert!(
        size_of::<F>() <= size_of::<usize>(),
        "two variables in this kernel share a name; rename one"
    );
    size_of::<F>() == 0
}

/// The macro compares names as text, but the hygiene of `macro_rules!` can make two equal names
/// mean different variables. So the macro binds each name to this type and checks the type of every
/// use. rustc reports a use that means another variable, and quotes this name as the explanation.
pub struct TwoVariablesInThisKernelShareANameSoRenameOne;
