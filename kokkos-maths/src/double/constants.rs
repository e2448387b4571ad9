//! Written by `constants.py`. Change that, and run it again.
#![allow(clippy::approx_constant, clippy::excessive_precision)]

use super::{Bits, Float};

/// How many bits the fraction has.
pub(super) const FRACTION_WIDTH: Bits = 52;

/// The position of the sign's bit.
pub(super) const SIGN_POSITION: Bits = 63;

/// The bits of the fraction.
pub(super) const FRACTION_MASK: Bits = 0xf_ffff_ffff_ffff;

/// The bits of 1.
pub(super) const ONE_BITS: Bits = 0x3ff0_0000_0000_0000;

/// The bits of the square root of 1/2.
pub(super) const ROOT_HALF_BITS: Bits = 0x3fe6_a09e_667f_3bcd;

/// How many bits lie below the upper 32.
pub(super) const LOWER_WIDTH: Bits = 32;

/// This, less a third of the upper 32 bits of x, is about those of 1 / cbrt(x).
pub(super) const CBRT_GUESS: Bits = 0x553e_f0d8;

/// How many steps make that guess good to half the precision.
pub(super) const CBRT_STEPS: Bits = 2;

/// Adding this rounds a small number to a whole one, which is then in the lowest bits.
pub(super) const ROUNDER: Float = 6755399441055744.0;

/// What the exponent's field holds for 1.
pub(super) const BIAS: Float = 1023.0;

/// How many significant bits a number has.
pub(super) const PRECISION: Float = 53.0;

/// 2 to that power, which makes every subnormal number normal.
pub(super) const NORMALISER: Float = 9007199254740992.0;

/// 1 plus a number below this is 1.
pub(super) const NEGLIGIBLE: Float = 5.551115123125783e-17;

/// Below this, the square of a number is negligible.
pub(super) const SMALL: Float = 7.450580596923828e-09;

/// Above this, 1 is negligible beside the square of a number.
pub(super) const LARGE: Float = 134217728.0;

/// Beyond this, exp(-x) is negligible.
pub(super) const EXP_NEGLIGIBLE: Float = 39.0;

/// Dividing by this brings any large number to where its square is safe.
pub(super) const FAR: Float = 1.9406476153758862e230;

/// The cube root of that.
pub(super) const CBRT_FAR: Float = 5.78960446186581e76;

/// Between this and its inverse, a number's square is safe as it is.
pub(super) const NEAR: Float = 1.067993517960455e96;

/// Angles below this take the quick reduction.
pub(super) const LARGE_ANGLE: Float = 1048576.0;

/// From here on, erf rounds to 1.
pub(super) const ERF_LIMIT: Float = 6.0;

/// From here on, erfc rounds to 0.
pub(super) const ERFC_LIMIT: Float = 28.0;

/// Beyond this, Γ(x) overflows and Γ(-x) underflows.
pub(super) const GAMMA_LIMIT: Float = 200.0;

/// 2/π.
pub(super) const QUARTERS_PER_RADIAN: Float = 0.6366197723675814;

/// The leading bits of `HALF_PI_LOW`, so few that a count of quarter turns times them is exact.
pub(super) const HALF_PI_MIDDLE: Float = 6.12323399538461e-17;

/// What `HALF_PI` and `HALF_PI_MIDDLE` leave of π/2.
pub(super) const HALF_PI_LAST: Float = 3.5215598651832e-27;

/// π/2, rounded.
pub(super) const HALF_PI: Float = 1.5707963267948966;

/// What that leaves of π/2.
pub(super) const HALF_PI_LOW: Float = 6.123233995736766e-17;

/// ln(2), rounded.
pub(super) const LN_2: Float = 0.6931471805599453;

/// What that leaves of ln(2).
pub(super) const LN_2_LOW: Float = 2.3190468138462996e-17;

/// log2(e), rounded.
pub(super) const LOG2_E: Float = 1.4426950408889634;

/// What that leaves of log2(e).
pub(super) const LOG2_E_LOW: Float = 2.0355273740931033e-17;

/// log10(e), rounded.
pub(super) const LOG10_E: Float = 0.4342944819032518;

/// What that leaves of log10(e).
pub(super) const LOG10_E_LOW: Float = 1.098319650216765e-17;

/// 2/3, rounded.
pub(super) const TWO_THIRDS: Float = 0.6666666666666666;

/// What that leaves of 2/3.
pub(super) const TWO_THIRDS_LOW: Float = 3.700743415417188e-17;

/// (ln(2π) - 1) / 2, rounded.
pub(super) const STIRLING_OFFSET: Float = 0.4189385332046727;

/// What that leaves of (ln(2π) - 1) / 2.
pub(super) const STIRLING_OFFSET_LOW: Float = 1.6728209650585413e-17;

/// (exp(x) - 1 - x) / x², for x within ±ln(2) / 2.
pub(super) const EXP: [Float; 10] = [
    0.5000000000000013,
    0.16666666666666488,
    0.04166666666651198,
    0.008333333333447256,
    0.0013888888947724172,
    0.000198412696071822,
    2.480148932317748e-05,
    2.7557497476723263e-06,
    2.763147645239863e-07,
    2.502799064142608e-08,
];

/// (2^x - 1) / x, for x within ±1/2.
pub(super) const EXP2: [Float; 11] = [
    0.6931471805599453,
    0.24022650695910133,
    0.05550410866482226,
    0.009618129107593498,
    0.0013333558146380658,
    0.00015403530457765014,
    1.5252733805508415e-05,
    1.3215435001110848e-06,
    1.0178086773687693e-07,
    7.073826046303358e-09,
    4.449955477539561e-10,
];

/// (2 atanh(x) - 2x) / x³ in powers of x², for x within ±0.172.
pub(super) const LN: [Float; 7] = [
    0.6666666666666737,
    0.39999999999397634,
    0.28571428745925936,
    0.2222219822268027,
    0.18183582253033492,
    0.15313593833306927,
    0.14800534374051538,
];

/// (2 atanh(x) - 2x - 2x³/3) / x⁵ in powers of x², for x within ±0.172.
pub(super) const PRECISE_LN: [Float; 8] = [
    0.39999999999999974,
    0.28571428571446716,
    0.22222222217202123,
    0.18181818906423072,
    0.15384554659594882,
    0.13336394950610064,
    0.11673367236696171,
    0.12000264878580638,
];

/// (sin(x) - x) / x³ in powers of x², for x within ±π/4.
pub(super) const SIN: [Float; 6] = [
    -0.1666666666666663,
    0.008333333333321888,
    -0.0001984126982941909,
    2.755731356518626e-06,
    -2.5050739246967722e-08,
    1.589574692627352e-10,
];

/// (cos(x) - 1 + x²/2) / x⁴ in powers of x², for x within ±π/4.
pub(super) const COS: [Float; 6] = [
    0.04166666666666659,
    -0.0013888888888872318,
    2.4801587288437217e-05,
    -2.75573140691795e-07,
    2.08756868560086e-09,
    -1.1357851821716586e-11,
];

/// (asin(x) - x) / x³ in powers of x², for x within ±1/2.
pub(super) const ASIN: [Float; 13] = [
    0.16666666666666757,
    0.07499999999971792,
    0.04464285717359249,
    0.0303819427587141,
    0.022372213519528936,
    0.017351638714397925,
    0.013980498610070365,
    0.011401549996406437,
    0.010765491205053643,
    0.0037619687896042024,
    0.02157292878367737,
    -0.02080981246775407,
    0.032511041925434414,
];

/// (atan(x) - x) / x³ in powers of x², for x within ±1.
pub(super) const ATAN: [Float; 20] = [
    -0.3333333333333302,
    0.19999999999944268,
    -0.14285714282181675,
    0.11111110995908832,
    -0.09090906812665642,
    0.07692277677819165,
    -0.06666386806559987,
    0.058804272191223445,
    -0.052530783065543436,
    0.047208494315127504,
    -0.04215367849911121,
    0.03656514353516968,
    -0.02978335206593911,
    0.021838074673802617,
    -0.013763346705652345,
    0.007099985521128468,
    -0.0028355190990207095,
    0.000813964717957847,
    -0.00014841831625624026,
    1.2851805242397334e-05,
];

/// erf(x) / x - 1 in powers of x², for x within ±1.
pub(super) const ERF_NEAR_ZERO: [Float; 12] = [
    0.12837916709551256,
    -0.37612638903183454,
    0.11283791670942442,
    -0.02686617064289931,
    0.005223977604689966,
    -0.0008548325870703971,
    0.00012055292035174393,
    -1.4924685750072198e-05,
    1.6446833684025832e-06,
    -1.6204216644959769e-07,
    1.370256913134439e-08,
    -7.764805895007783e-10,
];

/// log2(erfc(x)) + 3 in powers of x - 1, from 1 on. It is only as close as `erf` needs.
pub(super) const ERF_TAIL: [Float; 18] = [
    0.33158330321840035,
    -3.8072253458535825,
    -1.2163466576874706,
    -0.0599599900089891,
    0.014475749762702262,
    -0.00285350785396379,
    0.0003423734876139541,
    3.794251405809732e-05,
    -3.924952786297549e-05,
    1.396653794186702e-05,
    -3.0897825792799995e-06,
    3.060114969994157e-07,
    7.794161121966426e-08,
    -4.591705075022177e-08,
    1.1672248234104835e-08,
    -1.7912760363455925e-09,
    1.6015999833159205e-10,
    -6.442512123707679e-12,
];

/// (1 + 2x) exp(x²) erfc(x) - 1 in powers of (x - 3) / (x + 3), from 0 on.
pub(super) const ERFC: [Float; 24] = [
    0.25300805826972966,
    -0.13562110612458106,
    -0.04756229435345338,
    0.1296451587027461,
    -0.1192736634151652,
    0.06830802734453643,
    -0.023770514921864307,
    0.002529391806042429,
    0.0018886903962774448,
    -0.0007798321711301816,
    -0.00010516004442975484,
    0.00012509872694349753,
    4.950458166769267e-06,
    -2.0098069729182534e-05,
    -7.338627720752235e-07,
    3.465854773287713e-06,
    3.6007034378150213e-07,
    -6.053979728967705e-07,
    -1.4337627842970487e-07,
    8.973689697287307e-08,
    4.0640904442962863e-08,
    -5.862477480104578e-09,
    -6.324221642104236e-09,
    -1.00881059758765e-09,
];

/// What Stirling's formula leaves of ln Γ(x), times x, in powers of 1 / x², from 8 on.
pub(super) const STIRLING: [Float; 6] = [
    0.08333333333333309,
    -0.002777777777349336,
    0.0007936505735051146,
    -0.0005951892774798045,
    0.0008364338008728182,
    -0.0016328737007392574,
];
