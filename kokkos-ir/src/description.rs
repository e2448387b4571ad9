//! The types and values that complete a kernel's syntax.

use crate::Type;
use crate::syntax::{FunctionSyntax, KernelSyntax};
use std::any::TypeId;

/// Everything about a kernel that stays the same from launch to launch.
#[derive(Debug)]
pub struct Description {
    /// Its source.
    pub syntax: &'static KernelSyntax,
    /// Its captures, in the order of the syntax.
    pub captures: Vec<CaptureInfo>,
    /// The type of its value.
    pub output: Type,
    /// What rustc inferred for its body.
    pub facts: Facts,
}

/// How a capture reaches a device.
#[derive(Debug)]
pub enum CaptureInfo {
    /// Among the launch's arguments.
    Argument(Type),
    /// Among the arguments, as a view whose subscripts narrow the launch's fast box. A view of a
    /// generic type is captured as any other value is, and does not.
    View(Type),
    /// Among the arguments; the kernel sees a reference to it.
    Referent(Type),
    /// In the code, since it is a `const` or a `static`.
    Constant(Constant),
}

impl CaptureInfo {
    /// The type of the value that is captured.
    pub fn ty(&self) -> &Type {
        let (Self::Argument(ty)
        | Self::View(ty)
        | Self::Referent(ty)
        | Self::Constant(Constant { ty, .. })) = self;
        ty
    }
}

/// The contents of a body's slots.
#[derive(Clone, Debug)]
pub struct Facts {
    /// One per slot.
    pub slots: Vec<Fact>,
    /// One per constant path.
    pub constants: Vec<Constant>,
}

/// What rustc inferred at one slot.
#[derive(Clone, Debug)]
pub struct Fact {
    /// The type of the expression.
    pub ty: Type,
    /// What it calls, if it is a call.
    pub callee: Option<Callee>,
}

/// The target of a call or an operator.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// A method or an operator that each back end implements by name.
    Builtin,
    /// The user's own: what identifies it, and what describes it. It may turn out to call itself.
    Function(TypeId, fn() -> FunctionDescription),
    /// A type's own `Index`: its `index`, and its `index_mut` if that is marked.
    Indexing(fn() -> [Option<Callee>; 2]),
    /// A function that the host evaluates once, such as `default`.
    Constant(fn() -> Constant),
    /// Turns the bytes of a tuple of arguments into text, on the host.
    Format(fn(&[u8]) -> String),
    /// A team's reduction or scan.
    Reducer(fn() -> Reducing),
    /// `==` on an enum with no fields: the pairs of tags for which it holds.
    Equality(fn() -> Vec<[usize; 2]>),
    /// A function of this path, which is not marked, but hides one that is.
    Unmarked(&'static str),
}

/// A function, for one choice of its generic parameters.
#[derive(Debug)]
pub struct FunctionDescription {
    /// Its source.
    pub syntax: &'static FunctionSyntax,
    /// The captures of a `device_fn!`.
    pub captures: Vec<CaptureInfo>,
    /// What rustc inferred for its body.
    pub facts: Facts,
}

/// A value known at compile time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant {
    /// Its type.
    pub ty: Type,
    /// Its bytes, in the device's layout.
    pub bytes: Vec<u8>,
}

impl Constant {
    /// Its bits, if it is a `bool` or a number.
    pub fn bits(&self) -> Option<u64> {
        if !self.ty.is_primitive() {
            return None;
        }
        let mut bytes = [0; size_of::<u64>()];
        bytes[..self.bytes.len()].copy_from_slice(&self.bytes);
        Some(u64::from_le_bytes(bytes))
    }
}

/// A reducer, as a device needs it.
#[derive(Debug)]
pub enum Reduction {
    /// One of the library's, and its identity.
    Builtin(BuiltinReducer, Constant),
    /// One reducer for each item of a tuple.
    Tuple(Vec<Reduction>),
    /// One reducer for every element of an array.
    Each(Box<Reduction>),
    /// The user's own.
    Custom {
        /// Its `identity`.
        identity: Callee,
        /// Its `lift`.
        lift: Callee,
        /// Its `join`.
        join: Callee,
        /// Its `finish`.
        finish: Callee,
    },
}

/// The library's reducers, by the names of their types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum BuiltinReducer {
    Sum,
    Prod,
    All,
    Any,
    BitAnd,
    BitOr,
    BitXor,
    Min,
    Max,
    MinLoc,
    MaxLoc,
}

/// A reducer, and the types that it is used with.
#[derive(Debug)]
pub struct Reducing {
    /// The reducer.
    pub reducer: Reduction,
    /// The type of the reducer's own value.
    pub state: Type,
    /// The type of what it lifts.
    pub value: Type,
    /// The type of an index.
    pub index: Type,
    /// The type of what it joins.
    pub partial: Type,
    /// How many views receive its result.
    pub targets: usize,
}
