//! The two types of float, whose values are all held in `f64`s here.

use rug::Float;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    F32,
    F64,
}

impl Format {
    pub(crate) fn round(self, x: f64) -> f64 {
        match self {
            Self::F32 => (x as f32).into(),
            Self::F64 => x,
        }
    }

    pub(crate) fn with_bits(self, bits: u64) -> f64 {
        match self {
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
        }
    }

    pub(crate) fn precision(self) -> i32 {
        match self {
            Self::F32 => 24,
            Self::F64 => 53,
        }
    }

    /// Every finite number is below 2 to this power.
    pub(crate) fn top(self) -> i32 {
        match self {
            Self::F32 => 128,
            Self::F64 => 1024,
        }
    }

    pub(crate) fn greatest(self) -> f64 {
        match self {
            Self::F32 => f32::MAX.into(),
            Self::F64 => f64::MAX,
        }
    }

    /// The exponent of the last place, for numbers just below 2 to the power `exponent`.
    fn last_place(self, exponent: i32) -> i32 {
        exponent.clamp(3 - self.top(), self.top()) - self.precision()
    }

    /// How far `result` is from `exact`, in units of that one's last place. An infinity counts as
    /// the number after the greatest.
    pub(crate) fn error(self, result: f64, exact: &Float) -> f64 {
        if result.is_nan() || exact.is_nan() {
            let agree = result.is_nan() && exact.is_nan();
            return if agree { 0.0 } else { f64::INFINITY };
        }
        let limit = Float::with_val(exact.prec(), 1) << self.top();
        let bounded = |x: Float| x.clamp(&*limit.as_neg(), &limit);
        let distance = bounded(Float::with_val(exact.prec(), result)) - bounded(exact.clone());
        let if_none = if exact.is_zero() { i32::MIN } else { i32::MAX };
        (distance.abs() >> self.last_place(exact.get_exp().unwrap_or(if_none))).to_f64()
    }

    /// The same, quickly, from an `f64` that is far closer than this format can be.
    pub(crate) fn error_from_f64(self, result: f64, close: f64) -> f64 {
        if result.is_nan() && close.is_nan() {
            return 0.0;
        }
        let power = |exponent: i32| f64::from_bits(((1023 + exponent) as u64) << 52);
        let bounded = |x: f64| x.clamp(-power(self.top()), power(self.top()));
        let exponent = (close.abs().to_bits() >> 52) as i32 - 1022;
        let error = (bounded(result) - bounded(close)).abs() * power(-self.last_place(exponent));
        if error.is_nan() { f64::INFINITY } else { error }
    }
}
