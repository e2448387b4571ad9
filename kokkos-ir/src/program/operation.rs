//! What defines a value.

use super::{FunctionId, Place, SiteId, TeamLoop, Value};
use crate::intrinsics::{Hazard, Intrinsic};

/// What defines a value. The type of the result is that of the value which it defines.
#[derive(Clone, Debug)]
pub enum Operation {
    /// The `bool` or the number that has these bits. Those beyond its size are zero.
    Literal(u64),
    /// The value whose bytes are all zero, which for an `Option` is `None`.
    Zero,
    /// A tuple, an array, a complex number or a record, from all its parts in order.
    Aggregate(Vec<Value>),
    /// An array whose items are all this value.
    Repeat(Value),
    /// A copy of what is in a place.
    Load(Place),
    /// Only in a draft: as `Load` of an element, but unchecked. If a subscript is out of bounds,
    /// the result is zero and the draft has failed, though it runs on.
    LoadOrFlag(Place),
    /// A reference to a place.
    Address {
        /// What it refers to.
        place: Place,
        /// If not, nothing changes the place while the reference is in use.
        is_mutable: bool,
    },
    /// `-`. Integers wrap around.
    Negate(Value),
    /// `!`.
    Not(Value),
    /// An operator on two values of one type. But a shift takes any integer on its right, and a
    /// complex number combines with a float.
    Binary(Arithmetic, Value, Value),
    /// A comparison of two numbers or `bool`s of one type.
    Compare(Comparison, Value, Value),
    /// `as`, from a number or a `bool` to a number.
    Cast(Value),
    /// One of two values.
    Select {
        /// Chooses between them.
        condition: Value,
        /// The result if it holds.
        then: Value,
        /// The result if not.
        otherwise: Value,
    },
    /// Whether an operation would fail on these operands.
    Test(Hazard, Vec<Value>),
    /// A function that the back end supplies, whose checks have passed.
    Intrinsic(&'static Intrinsic, Vec<Value>),
    /// The extent of a view on this axis.
    Extent(Value, usize),
    /// The stride of a view on this axis, in elements.
    Stride(Value, usize),
    /// A part of a view, whose bounds have been checked.
    Subview {
        /// The whole.
        view: Value,
        /// Where the part starts on each of its axes.
        starts: Vec<Value>,
        /// The axes that the part keeps, each with its new extent.
        kept: Vec<(usize, Value)>,
    },
    /// A reference to where the first element of a view is, or would be if it had one. Through
    /// [`Offset`](Self::Offset), it leads to any of its elements.
    Data(Value),
    /// A reference to the item that lies so many items after the address of another reference. The
    /// two need not have one type, so this also finds an item of an array. It checks nothing.
    Offset(Value, Value),
    /// A call. If the callee fails, so does the caller.
    Call(FunctionId, Vec<Value>),
    /// An atomic access to a whole element, with its operands. It gives the element's old value,
    /// except that a store gives `()`. An addition or a subtraction may give `()` too, and a back
    /// end may then sum it with others before it changes the element.
    Atomic(Atomic, Place, Vec<Value>),
    /// A view of one of the team's scratch arrays.
    Scratch {
        /// Which of the kernel's arrays it is.
        number: usize,
        /// Its extent on each axis.
        extents: Vec<Value>,
        /// What it is filled with.
        initial: Value,
        /// Where it fails, if the launch has set less room aside than the extents need.
        site: SiteId,
    },
    /// A loop that a team shares out. It gives its reducer's partial result, or else `()`.
    Team(Box<TeamLoop>),
}

/// An operator that gives a number, or for `&`, `|` and `^` also a `bool`. Integers wrap around,
/// and a shift takes its distance modulo the width. An integer division follows its checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // The variants are named after std's traits and methods.
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    /// Of integers.
    Min,
    /// Of integers.
    Max,
}

/// An operator that gives a `bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // The variants are named after std's methods.
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// An access to an element that other indices may be using too. It treats each number or `bool`
/// in the element by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // The variants are named after the methods of `SharedSpan`.
pub enum Atomic {
    Load,
    Store,
    Exchange,
    CompareExchange,
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl Operation {
    /// Whether it is cheap, reads no memory, and is defined for all operands.
    pub(crate) fn is_plain_arithmetic(&self) -> bool {
        match self {
            Self::Binary(operator, ..) => !matches!(operator, Arithmetic::Div | Arithmetic::Rem),
            Self::Literal(_) | Self::Cast(_) | Self::Extent(..) => true,
            _ => false,
        }
    }
}

impl Arithmetic {
    /// How Rust and C++ both write it between its operands, if they do.
    pub fn symbol(self) -> Option<&'static str> {
        Some(match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Rem => "%",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::Min | Self::Max => return None,
        })
    }
}

impl Comparison {
    /// How Rust and C++ both write it.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
        }
    }
}
