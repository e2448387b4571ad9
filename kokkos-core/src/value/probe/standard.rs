//! The callees of the standard traits, and of iterators.

use super::{BuiltinOperand, CalleeType, Operator, Slot, fact};
use crate::value::device_data::{Data, Decoder, DeviceType, constant_of};
use kokkos_ir::{Callee, Fact, Type};
use std::any::{Any, TypeId};
use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::OnceLock;

/// The number that the macro gives `PartialEq`, as the first parameter of [`Operator`].
pub const EQUALS: u8 = 22;
/// That of `IndexMut`.
pub const INDEX_MUT: u8 = 25;
/// That of `From`.
pub const FROM: u8 = 26;
/// That of `TryFrom`.
pub const TRY_FROM: u8 = 27;

/// Stands for the type of a parameter that is a closure or an iterator.
pub struct Valueless;

// SAFETY: no device holds a value of the type that it describes.
unsafe impl DeviceType for Valueless {
    type Owned = Self;

    fn describe() -> Type {
        Type::valueless()
    }
}

/// The fact of such a parameter.
pub const VALUELESS: fn() -> Fact = fact::<Valueless, ()>;
/// The fact of a reference to one.
pub const BORROWED_VALUELESS: fn() -> Fact = fact::<&mut Valueless, ()>;

/// Stands for `expect` on a `Result`, and puts its error `E` into words.
pub struct ErrorText<E>(PhantomData<E>);

impl<E: Data + Debug> CalleeType for ErrorText<E> {
    fn callee() -> Option<Callee> {
        Some(Callee::Format(|bytes| {
            format!(": {:?}", E::decode(&mut Decoder::new(bytes)))
        }))
    }
}

/// Stands for a method that gives an iterator, whose type a device need not know.
pub struct Adaptor;

/// Stands for a conversion of a `Source` to a `Target`, by the trait of this number.
pub struct Conversion<const TRAIT: u8, Target, Source>(PhantomData<(Target, Source)>);

/// What a conversion may give even if it is not known to be marked or built in.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot use this conversion to `{Self}`",
    note = "mark its `impl From` or `impl TryFrom` with `#[kokkos::function]`"
)]
pub trait StandardTarget {}

#[diagnostic::do_not_recommend]
impl<T: BuiltinOperand> StandardTarget for T {}

impl<const TRAIT: u8, Target: StandardTarget, Source> CalleeType
    for Conversion<TRAIT, Target, Source>
{
    fn callee() -> Option<Callee> {
        Some(Callee::Builtin)
    }
}

/// The first choice for `(&&slot).special_fact()`, which the macro writes in place of `slot.fact()`
/// for the names of adaptors and conversions. Method lookup takes it if it applies, and else
/// removes a reference and finds [`OrdinaryFact`].
pub trait SpecialFact {
    /// As [`Slot::fact`].
    fn special_fact(&self) -> fn() -> Fact;
}

impl<T> SpecialFact for &Slot<T, Adaptor> {
    fn special_fact(&self) -> fn() -> Fact {
        fact::<Valueless, ()>
    }
}

impl<const TRAIT: u8, T, Target, Source> SpecialFact for &Slot<T, Conversion<TRAIT, Target, Source>>
where
    T: DeviceType,
    Target: Operator<TRAIT, Source>,
{
    fn special_fact(&self) -> fn() -> Fact {
        fact::<T, super::Operation<TRAIT, Target, Source>>
    }
}

/// See [`SpecialFact`].
pub trait OrdinaryFact<T, L> {
    /// As [`Slot::fact`].
    fn special_fact(&self) -> fn() -> Fact
    where
        T: DeviceType,
        L: CalleeType,
    {
        fact::<T, L>
    }
}

impl<T, L> OrdinaryFact<T, L> for Slot<T, L> {}

/// What a marked `impl Index<I> for T` calls to look for a marked `IndexMut`, in the same way.
pub struct IndexMutFinder<T: ?Sized, I>(pub PhantomData<(I, T)>);

/// The first choice for `(&&finder).index_mut_callee()`.
pub trait HasIndexMut {
    /// The callee of `index_mut`, if that is marked.
    fn index_mut_callee(&self) -> Option<Callee>;
}

impl<T: Operator<INDEX_MUT, I>, I> HasIndexMut for &IndexMutFinder<T, I> {
    fn index_mut_callee(&self) -> Option<Callee> {
        Some(T::callee())
    }
}

/// The second choice.
pub trait LacksIndexMut {
    /// See [`HasIndexMut`].
    fn index_mut_callee(&self) -> Option<Callee> {
        None
    }
}

impl<T, I> LacksIndexMut for IndexMutFinder<T, I> {}

/// Stands for `T::default`.
pub struct Evaluated<T>(PhantomData<T>);

impl<T: Data + Default> CalleeType for Evaluated<T> {
    fn callee() -> Option<Callee> {
        Some(Callee::Constant(|| constant_of(&T::kokkos_default())))
    }
}

/// What `default` means in marked code. A device cannot run the user's own, so every back end takes
/// the one value that the host got from it.
pub trait DefaultOnce: Data + Default {
    /// That value.
    #[inline(always)]
    fn kokkos_default() -> Self {
        if Self::HAS_STANDARD_DEFAULT {
            Self::default()
        } else {
            *first_default()
        }
    }
}

impl<T: Data + Default> DefaultOnce for T {}

/// One of a list that only grows, so that a kernel can search it with no lock.
struct KnownDefault {
    ty: TypeId,
    value: OnceLock<Box<dyn Any + Send + Sync>>,
    next: OnceLock<Box<KnownDefault>>,
}

fn first_default<T: Data + Default>() -> &'static T {
    static FIRST: OnceLock<Box<KnownDefault>> = OnceLock::new();
    let mut link = &FIRST;
    loop {
        let known = link.get_or_init(|| {
            Box::new(KnownDefault {
                ty: TypeId::of::<T>(),
                value: OnceLock::new(),
                next: OnceLock::new(),
            })
        });
        if known.ty == TypeId::of::<T>() {
            let value = known.value.get_or_init(|| Box::new(T::default()));
            return value.downcast_ref().expect("it is of this type");
        }
        link = &known.next;
    }
}
