//! The ways in which operators and intrinsics panic, with Rust's own messages.

/// A test of an operation's operands. It is true if the operation would fail on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// Of two integers.
    AddOverflows,
    /// Of two integers.
    SubOverflows,
    /// Of two integers.
    MulOverflows,
    /// Of one integer.
    NegOverflows,
    /// Of two integers: the least value is divided by −1.
    DivOverflows,
    /// Of an integer and a distance, which may have another type.
    ShiftOverflows,
    /// Of an integer and an exponent.
    PowOverflows,
    /// Of an integer and a step that is not zero.
    NextMultipleOverflows,
    /// Of one unsigned integer.
    NextPowerOverflows,
    /// Of two integers.
    DivisorIsZero,
    /// Of a number and the two bounds that it is clamped to.
    BoundsAreReversed,
    /// Of one integer.
    IsNegative,
    /// Of one integer.
    IsNotPositive,
}

/// One way in which an operation panics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Panic {
    /// When it does.
    pub hazard: Hazard,
    /// What it says.
    pub message: &'static str,
    /// Whether it happens only in code that is compiled with overflow checks.
    pub needs_overflow_checks: bool,
}

const fn always(hazard: Hazard, message: &'static str) -> Panic {
    Panic {
        hazard,
        message,
        needs_overflow_checks: false,
    }
}

const fn if_checked(hazard: Hazard, message: &'static str) -> Panic {
    Panic {
        hazard,
        message,
        needs_overflow_checks: true,
    }
}

pub(crate) const ADD_OVERFLOW: Panic =
    if_checked(Hazard::AddOverflows, "attempt to add with overflow");
pub(crate) const SUBTRACT_OVERFLOW: Panic =
    if_checked(Hazard::SubOverflows, "attempt to subtract with overflow");
pub(crate) const MULTIPLY_OVERFLOW: Panic =
    if_checked(Hazard::MulOverflows, "attempt to multiply with overflow");
pub(crate) const NEGATE_OVERFLOW: Panic =
    if_checked(Hazard::NegOverflows, "attempt to negate with overflow");
pub(crate) const SHIFT_LEFT_OVERFLOW: Panic = if_checked(
    Hazard::ShiftOverflows,
    "attempt to shift left with overflow",
);
pub(crate) const SHIFT_RIGHT_OVERFLOW: Panic = if_checked(
    Hazard::ShiftOverflows,
    "attempt to shift right with overflow",
);
pub(crate) const POWER_OVERFLOW: Panic =
    if_checked(Hazard::PowOverflows, MULTIPLY_OVERFLOW.message);
pub(crate) const NEXT_MULTIPLE_OVERFLOW: Panic =
    if_checked(Hazard::NextMultipleOverflows, ADD_OVERFLOW.message);
pub(crate) const NEXT_POWER_OVERFLOW: Panic =
    if_checked(Hazard::NextPowerOverflows, ADD_OVERFLOW.message);
pub(crate) const DIVIDE_BY_ZERO: Panic = always(Hazard::DivisorIsZero, "attempt to divide by zero");
pub(crate) const DIVIDE_OVERFLOW: Panic =
    always(Hazard::DivOverflows, "attempt to divide with overflow");
pub(crate) const REMAINDER_OF_ZERO: Panic = always(
    Hazard::DivisorIsZero,
    "attempt to calculate the remainder with a divisor of zero",
);
pub(crate) const REMAINDER_OVERFLOW: Panic = always(
    Hazard::DivOverflows,
    "attempt to calculate the remainder with overflow",
);
pub(crate) const REVERSED_BOUNDS: Panic =
    always(Hazard::BoundsAreReversed, "min > max, or either was NaN");
pub(crate) const LOGARITHM_OF_NOT_POSITIVE: Panic = always(
    Hazard::IsNotPositive,
    "argument of integer logarithm must be positive",
);
pub(crate) const ROOT_OF_NEGATIVE: Panic = always(
    Hazard::IsNegative,
    "argument of integer square root cannot be negative",
);
