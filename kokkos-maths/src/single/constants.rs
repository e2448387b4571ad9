//! Written by `constants.py`. Change that, and run it again.
#![allow(clippy::approx_constant, clippy::excessive_precision)]

use super::{Bits, Float};

/// How many bits the fraction has.
pub(super) const FRACTION_WIDTH: Bits = 23;

/// The position of the sign's bit.
pub(super) const SIGN_POSITION: Bits = 31;

/// The bits of the fraction.
pub(super) const FRACTION_MASK: Bits = 0x7f_ffff;

/// The bits of 1.
pub(super) const ONE_BITS: Bits = 0x3f80_0000;

/// The bits of the square root of 1/2.
pub(super) const ROOT_HALF_BITS: Bits = 0x3f35_04f3;

/// How many bits lie below the upper 32.
pub(super) const LOWER_WIDTH: Bits = 0;

/// This, less a third of the upper 32 bits of x, is about those of 1 / cbrt(x).
pub(super) const CBRT_GUESS: Bits = 0x54a2_316c;

/// How many steps make that guess good to half the precision.
pub(super) const CBRT_STEPS: Bits = 1;

/// Adding this rounds a small number to a whole one, which is then in the lowest bits.
pub(super) const ROUNDER: Float = 12582912.0;

/// What the exponent's field holds for 1.
pub(super) const BIAS: Float = 127.0;

/// How many significant bits a number has.
pub(super) const PRECISION: Float = 24.0;

/// 2 to that power, which makes every subnormal number normal.
pub(super) const NORMALISER: Float = 16777216.0;

/// 1 plus a number below this is 1.
pub(super) const NEGLIGIBLE: Float = 2.9802322e-08;

/// Below this, the square of a number is negligible.
pub(super) const SMALL: Float = 0.00012207031;

/// Above this, 1 is negligible beside the square of a number.
pub(super) const LARGE: Float = 8192.0;

/// Beyond this, exp(-x) is negligible.
pub(super) const EXP_NEGLIGIBLE: Float = 19.0;

/// Dividing by this brings any large number to where its square is safe.
pub(super) const FAR: Float = 9.9035203e27;

/// The cube root of that.
pub(super) const CBRT_FAR: Float = 2147483600.0;

/// Between this and its inverse, a number's square is safe as it is.
pub(super) const NEAR: Float = 549755800000.0;

/// Angles below this take the quick reduction.
pub(super) const LARGE_ANGLE: Float = 2048.0;

/// From here on, erf rounds to 1.
pub(super) const ERF_LIMIT: Float = 4.0625;

/// From here on, erfc rounds to 0.
pub(super) const ERFC_LIMIT: Float = 11.0;

/// Beyond this, Γ(x) overflows and Γ(-x) underflows.
pub(super) const GAMMA_LIMIT: Float = 45.0;

/// 2/π.
pub(super) const QUARTERS_PER_RADIAN: Float = 0.63661975;

/// The leading bits of `HALF_PI_LOW`, so few that a count of quarter turns times them is exact.
pub(super) const HALF_PI_MIDDLE: Float = -4.3713953e-08;

/// What `HALF_PI` and `HALF_PI_MIDDLE` leave of π/2.
pub(super) const HALF_PI_LAST: Float = 2.563344e-12;

/// π/2, rounded.
pub(super) const HALF_PI: Float = 1.5707964;

/// What that leaves of π/2.
pub(super) const HALF_PI_LOW: Float = -4.371139e-08;

/// ln(2), rounded.
pub(super) const LN_2: Float = 0.6931472;

/// What that leaves of ln(2).
pub(super) const LN_2_LOW: Float = -1.9046542e-09;

/// log2(e), rounded.
pub(super) const LOG2_E: Float = 1.442695;

/// What that leaves of log2(e).
pub(super) const LOG2_E_LOW: Float = 1.925963e-08;

/// log10(e), rounded.
pub(super) const LOG10_E: Float = 0.4342945;

/// What that leaves of log10(e).
pub(super) const LOG10_E_LOW: Float = -1.010305e-08;

/// 2/3, rounded.
pub(super) const TWO_THIRDS: Float = 0.6666667;

/// What that leaves of 2/3.
pub(super) const TWO_THIRDS_LOW: Float = -1.9868216e-08;

/// (ln(2π) - 1) / 2, rounded.
pub(super) const STIRLING_OFFSET: Float = 0.41893855;

/// What that leaves of (ln(2π) - 1) / 2.
pub(super) const STIRLING_OFFSET_LOW: Float = -1.4168145e-08;

/// (exp(x) - 1 - x) / x², for x within ±ln(2) / 2.
pub(super) const EXP: [Float; 5] = [
    0.49999988,
    0.16666518,
    0.041669656,
    0.008368961,
    0.0013744801,
];

/// (2^x - 1) / x, for x within ±1/2.
pub(super) const EXP2: [Float; 6] = [
    0.6931472,
    0.24022645,
    0.055503592,
    0.009618841,
    0.0013391137,
    0.00015238006,
];

/// (2 atanh(x) - 2x) / x³ in powers of x², for x within ±0.172.
pub(super) const LN: [Float; 3] = [
    0.6666678,
    0.39976984,
    0.29884863,
];

/// (2 atanh(x) - 2x - 2x³/3) / x⁵ in powers of x², for x within ±0.172.
pub(super) const PRECISE_LN: [Float; 3] = [
    0.4000016,
    0.28546566,
    0.23430805,
];

/// (sin(x) - x) / x³ in powers of x², for x within ±π/4.
pub(super) const SIN: [Float; 3] = [
    -0.16666654,
    0.00833212,
    -0.00019510803,
];

/// (cos(x) - 1 + x²/2) / x⁴ in powers of x², for x within ±π/4.
pub(super) const COS: [Float; 3] = [
    0.041666646,
    -0.001388731,
    2.4432338e-05,
];

/// (asin(x) - x) / x³ in powers of x², for x within ±1/2.
pub(super) const ASIN: [Float; 5] = [
    0.16666752,
    0.07495334,
    0.04546455,
    0.024211599,
    0.042108715,
];

/// (atan(x) - x) / x³ in powers of x², for x within ±1.
pub(super) const ATAN: [Float; 9] = [
    -0.33333293,
    0.1999836,
    -0.1426229,
    0.1094222,
    -0.08374951,
    0.057478942,
    -0.030709004,
    0.01066674,
    -0.0017389732,
];

/// erf(x) / x - 1 in powers of x², for x within ±1.
pub(super) const ERF_NEAR_ZERO: [Float; 7] = [
    0.12837917,
    -0.37612626,
    0.112835824,
    -0.026853643,
    0.0051879627,
    -0.0008006793,
    7.842288e-05,
];

/// log2(erfc(x)) + 3 in powers of x - 1, from 1 on. It is only as close as `erf` needs.
pub(super) const ERF_TAIL: [Float; 7] = [
    0.3315833,
    -3.8072233,
    -1.2163783,
    -0.05979825,
    0.014124689,
    -0.0025148436,
    0.00023303839,
];

/// (1 + 2x) exp(x²) erfc(x) - 1 in powers of (x - 3) / (x + 3), from 0 on.
pub(super) const ERFC: [Float; 11] = [
    0.25300807,
    -0.13562115,
    -0.04756273,
    0.12964648,
    -0.11926737,
    0.06829726,
    -0.023812432,
    0.002552804,
    0.0020195807,
    -0.0007466517,
    -0.00025637145,
];

/// What Stirling's formula leaves of ln Γ(x), times x, in powers of 1 / x², from 8 on.
pub(super) const STIRLING: [Float; 2] = [
    0.083333276,
    -0.0027626525,
];
