//! Written by `constants.py`. Change that, and run it again.
#![allow(clippy::approx_constant, clippy::excessive_precision)]

use super::Float;

/// The `ROUNDER` of `f64`.
pub(super) const WIDE_ROUNDER: f64 = 6755399441055744.0_f64;

/// π/2, rounded.
pub(super) const WIDE_HALF_PI: f64 = 1.5707963267948966_f64;

/// Where each range but the first starts.
pub(super) const WINDOW_STARTS: [Float; 3] = [
    1125899900000000.0,
    7.5557864e22,
    5.0706024e30,
];

/// The window of each range, rounded.
pub(super) const WINDOW_HIGHS: [f64; 4] = [
    0.6366197723675814_f64,
    -4.119769120791653e-09_f64,
    -1.5037965581288064e-16_f64,
    -5.434184107743751e-25_f64,
];

/// What that leaves of it.
pub(super) const WINDOW_LOWS: [f64; 4] = [
    -3.935735335036497e-17_f64,
    2.8376220177865265e-25_f64,
    1.018166438749971e-32_f64,
    3.8858987075186823e-41_f64,
];
