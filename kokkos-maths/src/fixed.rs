//! Sums in fixed point, whose additions are exact, and so can come in any order.
//!
//! A term is a whole number of *units*, and the largest has at most 2⁸⁰ of them. One 128-bit integer
//! could hold the sum, but adding to that would take two atomics. So a term is cut in two: its lowest 18
//! bits, and the *main* part, which fits a 64-bit word.
//!
//! | Word | Holds | An addition changes it |
//! |---|---|---|
//! | `fine` | The sum of the lowest 18 bits, which 2⁴⁶ terms cannot overflow | If the term has digits there. An `f64` within a thousandth of the largest has none |
//! | `main` | The low word of the sum of the main parts | Nearly always |
//! | `carries` | The high word of that sum | If `main` wraps around |
//!
//! `fixed_sum.cu` in `kokkos-cuda` does the same on a GPU.

/// A term, or a sum of terms. All zeros are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
#[allow(missing_docs)] // The module's table has them.
pub struct FixedSum {
    pub fine: u64,
    pub main: u64,
    pub carries: u64,
}

/// How the terms of one array of sums become units.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Scale {
    largest: f64,
    factors: [f64; 2],
}

impl Scale {
    /// That for terms of at most `largest`, unless that is not a finite, positive number.
    pub fn new(largest: f64) -> Option<Self> {
        if !(largest.is_finite() && largest > 0.0) {
            return None;
        }
        let power_of_two = |exponent: i32| f64::from_bits(((1023 + exponent) as u64) << 52);
        let exponent = 62 - ceiling_of_log2(largest);
        let half = exponent / 2;
        Some(Self {
            largest,
            factors: [power_of_two(half), power_of_two(exponent - half)],
        })
    }

    /// `term`, rounded to units with ties to even, unless it is too large or NaN.
    #[inline(always)]
    pub fn term(&self, term: f64) -> Option<FixedSum> {
        /// Adding this rounds a small number to units, whose count is then in the lowest bits.
        const ROUNDER: f64 = (3u64 << (51 - FixedSum::FINE_BITS)) as f64;

        let is_admitted = term.abs() <= self.largest;
        if !is_admitted {
            return None;
        }
        let scaled = term * self.factors[0] * self.factors[1];
        // SAFETY: `new` has chosen the factors so that this is at most 2 to the 62 in size.
        let whole = unsafe { scaled.to_int_unchecked::<i64>() };
        let units = (scaled - whole as f64 + ROUNDER).to_bits() as i32;
        // Those units have the term's sign, but `fine` is never negative. So it may borrow.
        let main = whole + i64::from(units >> FixedSum::FINE_BITS);
        Some(FixedSum {
            fine: units as u64 & ((1 << FixedSum::FINE_BITS) - 1),
            main: main as u64,
            carries: (main >> 63) as u64,
        })
    }

    /// No term may exceed this in size.
    pub fn largest(&self) -> f64 {
        self.largest
    }

    /// A term times both of these is in the unit of the main part. One power of two could be out of
    /// range.
    pub fn factors(&self) -> [f64; 2] {
        self.factors
    }
}

/// The least whole `k` for which `x` is at most 2 to the `k`.
fn ceiling_of_log2(x: f64) -> i32 {
    // That is one more than the exponent of the float just below.
    let below = x.to_bits() - 1;
    match below >> 52 {
        0 => (u64::BITS - below.leading_zeros()) as i32 - 1074,
        field => field as i32 - 1022,
    }
}

impl FixedSum {
    /// How many of a term's bits go to `fine`.
    pub const FINE_BITS: u32 = 18;

    /// The sum of both.
    #[inline(always)]
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        let (main, carry) = self.main.overflowing_add(other.main);
        Self {
            fine: self.fine.wrapping_add(other.fine),
            main,
            carries: self
                .carries
                .wrapping_add(other.carries)
                .wrapping_add(carry.into()),
        }
    }
}
