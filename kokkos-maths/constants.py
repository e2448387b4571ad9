#!/usr/bin/env python3
"""Derives the constants of the approximate functions, and writes them as Rust. It needs mpmath.

A polynomial is a weighted least-squares fit at Chebyshev's nodes, whose error is close to the least
possible. Its coefficients are rounded one at a time, and the rest are fitted again, so that they make up
for that rounding. It has the fewest terms that meet its tolerance.
"""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

# mpmath has no annotations.
Number = Any
Function = Callable[[Number], Number]

mp.mp.prec = 320
NODES = 96
HEADER = "//! Written by `constants.py`. Change that, and run it again.\n#![allow(clippy::approx_constant, clippy::excessive_precision)]\n"


@dataclass(frozen=True)
class Format:
    """One of IEEE 754's binary formats."""

    folder: str
    precision: int
    bias: int
    # A count of quarter turns below 2 to this power takes the quick reduction.
    turn_bits: int

    def rounded(self, value: Number, bits: int | None = None) -> Number:
        """The nearest number with so many significant bits, by default the format's."""
        with mp.workprec(bits or self.precision):
            return +mp.mpf(value)

    def literal(self, value: Number) -> str:
        """The shortest decimal that Rust reads as the nearest float."""
        exact = self.rounded(value)
        candidates = (f"{float(exact):.{digits}e}" for digits in range(17))
        shortest = next(text for text in candidates if self.rounded(mp.mpf(text)) == exact)
        return repr(float(shortest)).replace("e+", "e")

    def bits_of(self, value: Number) -> int:
        """The representation of a positive normal number."""
        fraction, exponent = mp.frexp(self.rounded(value))
        field = exponent - 2 + self.bias
        return int((field << (self.precision - 1)) + int(mp.ldexp(fraction, self.precision)))


SINGLE = Format("single", precision=24, bias=127, turn_bits=11)
DOUBLE = Format("double", precision=53, bias=1023, turn_bits=20)


@dataclass(frozen=True)
class Fit:
    """A polynomial that approximates `target` from `low` to `high`."""

    name: str
    about: str
    target: Function
    low: Number
    high: Number
    # An error of the polynomial, times this, is the relative error of the function that uses it.
    weight: Function
    # That relative error may be 2 to the minus this, times the unit roundoff.
    spare_bits: int


def coefficients_of(fit: Fit, form: Format, terms: int) -> tuple[list[Number], Number]:
    """The rounded coefficients, lowest power first, and their greatest weighted error."""
    middle = (fit.low + fit.high) / 2
    radius = (fit.high - fit.low) / 2
    nodes = [middle + radius * mp.cos(mp.pi * (k + 0.5) / NODES) for k in range(NODES)]
    weights = [fit.weight(x) for x in nodes]
    columns = [[w * x**power for x, w in zip(nodes, weights)] for power in range(terms)]
    products = mp.matrix([[mp.fdot(left, right) for right in columns] for left in columns])
    residuals = [w * fit.target(x) for x, w in zip(nodes, weights)]
    coefficients = []
    for power in range(terms):
        # These are the normal equations of the terms that are still free.
        right_side = mp.matrix([mp.fdot(column, residuals) for column in columns[power:]])
        coefficient = form.rounded(mp.lu_solve(products[power:, power:], right_side)[0])
        coefficients.append(coefficient)
        residuals = [r - coefficient * term for r, term in zip(residuals, columns[power])]
    return coefficients, max(abs(residual) for residual in residuals)


def shortest(fit: Fit, form: Format) -> list[Number]:
    """The fewest coefficients that meet the tolerance."""
    tolerance = mp.ldexp(1, -form.precision - fit.spare_bits)
    for terms in range(2, 32):
        coefficients, error = coefficients_of(fit, form, terms)
        if error <= tolerance:
            return coefficients
    raise ValueError(f"no polynomial is close enough for {fit.name} in {form.folder}")


def of_square(function: Function) -> Function:
    """`function` of x, as a function of x²."""
    return lambda square: function(mp.sqrt(square))


def scaled_erfc(x: Number) -> Number:
    return mp.exp(x * x) * mp.erfc(x)


def stirling_remainder(x: Number) -> Number:
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


def erf_limit(form: Format) -> Number:
    """From here on, erf rounds to 1."""
    return mp.ceil(16 * mp.erfinv(1 - mp.ldexp(1, -form.precision - 2))) / 16


def erfc_limit(form: Format) -> Number:
    """From here on, erfc rounds to 0."""
    return mp.ceil(mp.sqrt((form.bias + form.precision) * mp.ln2))


def fits(form: Format) -> list[Fit]:
    # The reductions round their quotients, so an argument can lie a little beyond the ideal interval.
    slack = 1 + mp.ldexp(1, -10)
    exp_reach = slack * mp.ln2 / 2
    ln_reach = (slack * (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)) ** 2
    angle_reach = (slack * mp.pi / 4) ** 2
    two_thirds = mp.mpf(2) / 3

    def erfc_factor(t: Number) -> Number:
        x = 3 * (1 + t) / (1 - t)
        return (1 + 2 * x) * scaled_erfc(x) - 1

    return [
        Fit(
            "EXP",
            "(exp(x) - 1 - x) / x², for x within ±ln(2) / 2.",
            lambda x: (mp.expm1(x) - x) / x**2,
            -exp_reach,
            exp_reach,
            lambda x: x**2 / mp.exp(x),
            spare_bits=3,
        ),
        Fit(
            "EXP2",
            "(2^x - 1) / x, for x within ±1/2.",
            lambda x: mp.expm1(mp.ln2 * x) / x,
            mp.mpf(-0.5),
            mp.mpf(0.5),
            lambda x: abs(x) / 2**x,
            spare_bits=2,
        ),
        Fit(
            "LN",
            "(2 atanh(x) - 2x) / x³ in powers of x², for x within ±0.172.",
            of_square(lambda x: 2 * (mp.atanh(x) - x) / x**3),
            mp.mpf(0),
            ln_reach,
            lambda square: square / 2,
            spare_bits=4,
        ),
        Fit(
            "PRECISE_LN",
            "(2 atanh(x) - 2x - 2x³/3) / x⁵ in powers of x², for x within ±0.172.",
            of_square(lambda x: (2 * (mp.atanh(x) - x) - two_thirds * x**3) / x**5),
            mp.mpf(0),
            ln_reach,
            lambda square: square**2 / 2,
            # `powf` multiplies the logarithm's error by as much as the greatest exponent.
            spare_bits=form.bias.bit_length() + 4,
        ),
        Fit(
            "SIN",
            "(sin(x) - x) / x³ in powers of x², for x within ±π/4.",
            of_square(lambda x: (mp.sin(x) - x) / x**3),
            mp.mpf(0),
            angle_reach,
            of_square(lambda x: x**3 / mp.sin(x)),
            spare_bits=3,
        ),
        Fit(
            "COS",
            "(cos(x) - 1 + x²/2) / x⁴ in powers of x², for x within ±π/4.",
            of_square(lambda x: (mp.cos(x) - 1 + x**2 / 2) / x**4),
            mp.mpf(0),
            angle_reach,
            of_square(lambda x: x**4 / mp.cos(x)),
            spare_bits=3,
        ),
        Fit(
            "ASIN",
            "(asin(x) - x) / x³ in powers of x², for x within ±1/2.",
            of_square(lambda x: (mp.asin(x) - x) / x**3),
            mp.mpf(0),
            mp.mpf(0.25),
            of_square(lambda x: x**3 / mp.asin(x)),
            spare_bits=3,
        ),
        Fit(
            "ATAN",
            "(atan(x) - x) / x³ in powers of x², for x within ±1.",
            of_square(lambda x: (mp.atan(x) - x) / x**3),
            mp.mpf(0),
            mp.mpf(1),
            of_square(lambda x: x**3 / mp.atan(x)),
            spare_bits=2,
        ),
        Fit(
            "ERF_NEAR_ZERO",
            "erf(x) / x - 1 in powers of x², for x within ±1.",
            of_square(lambda x: mp.erf(x) / x - 1),
            mp.mpf(0),
            mp.mpf(1),
            of_square(lambda x: x / mp.erf(x)),
            spare_bits=3,
        ),
        Fit(
            "ERF_TAIL",
            "log2(erfc(x)) + 3 in powers of x - 1, from 1 on. It is only as close as `erf` needs.",
            lambda offset: mp.log(mp.erfc(1 + offset), 2) + 3,
            mp.mpf(0),
            erf_limit(form) - 1,
            # The small constant keeps the fit from straying where erfc hardly counts.
            lambda offset: mp.ln2 * mp.erfc(1 + offset) + mp.ldexp(1, 4 - form.precision),
            spare_bits=2,
        ),
        Fit(
            "ERFC",
            "(1 + 2x) exp(x²) erfc(x) - 1 in powers of (x - 3) / (x + 3), from 0 on.",
            erfc_factor,
            mp.mpf(-1),
            (erfc_limit(form) - 3) / (erfc_limit(form) + 3),
            lambda t: 1 / (1 + erfc_factor(t)),
            spare_bits=2,
        ),
        Fit(
            "STIRLING",
            "What Stirling's formula leaves of ln Γ(x), times x, in powers of 1 / x², from 8 on.",
            of_square(lambda inverse: stirling_remainder(1 / inverse) / inverse),
            mp.mpf(0),
            mp.mpf(1) / 64,
            mp.sqrt,
            spare_bits=5,
        ),
    ]


def declaration(about: str, name: str, kind: str, value: str) -> str:
    comment = textwrap.fill(about, 100, initial_indent="/// ", subsequent_indent="/// ")
    return f"\n{comment}\npub(super) const {name}: {kind} = {value};\n"


def array(items: list[str]) -> str:
    return "[\n" + "".join(f"    {item},\n" for item in items) + "]"


def bit_patterns(form: Format) -> str:
    fraction_bits = form.precision - 1
    upper_shift = 32 if form is DOUBLE else 0
    # The guess's exponent is minus a third of the argument's. The offset centres its error on zero.
    guess = (mp.mpf(4) / 3 * form.bias - 0.0662) * 2 ** (fraction_bits - upper_shift)
    rows = [
        ("How many bits the fraction has.", "FRACTION_WIDTH", fraction_bits),
        ("The position of the sign's bit.", "SIGN_POSITION", fraction_bits + form.bias.bit_length() + 1),
        ("The bits of the fraction.", "FRACTION_MASK", (1 << fraction_bits) - 1),
        ("The bits of 1.", "ONE_BITS", form.bits_of(1)),
        ("The bits of the square root of 1/2.", "ROOT_HALF_BITS", form.bits_of(mp.sqrt(0.5))),
        ("How many bits lie below the upper 32.", "LOWER_WIDTH", upper_shift),
        ("This, less a third of the upper 32 bits of x, is about those of 1 / cbrt(x).", "CBRT_GUESS", int(guess)),
        ("How many steps make that guess good to half the precision.", "CBRT_STEPS", 2 if form is DOUBLE else 1),
    ]
    text = ""
    for about, name, value in rows:
        text += declaration(about, name, "Bits", str(value) if value < 64 else f"{value:#_x}")
    return text


def limits(form: Format) -> list[tuple[str, str, Number]]:
    far = (form.bias * 3 // 4) // 3
    return [
        ("Adding this rounds a small number to a whole one, which is then in the lowest bits.", "ROUNDER", 3 << (form.precision - 2)),
        ("What the exponent's field holds for 1.", "BIAS", form.bias),
        ("How many significant bits a number has.", "PRECISION", form.precision),
        ("2 to that power, which makes every subnormal number normal.", "NORMALISER", 1 << form.precision),
        ("1 plus a number below this is 1.", "NEGLIGIBLE", mp.ldexp(1, -form.precision - 1)),
        ("Below this, the square of a number is negligible.", "SMALL", mp.ldexp(1, -(form.precision // 2) - 1)),
        ("Above this, 1 is negligible beside the square of a number.", "LARGE", mp.ldexp(1, form.precision // 2 + 1)),
        ("Beyond this, exp(-x) is negligible.", "EXP_NEGLIGIBLE", mp.ceil((form.precision + 2) * mp.ln2)),
        ("Dividing by this brings any large number to where its square is safe.", "FAR", mp.ldexp(1, 3 * far)),
        ("The cube root of that.", "CBRT_FAR", mp.ldexp(1, far)),
        ("Between this and its inverse, a number's square is safe as it is.", "NEAR", mp.ldexp(1, form.bias * 5 // 16)),
        ("Angles below this take the quick reduction.", "LARGE_ANGLE", mp.ldexp(1, form.turn_bits)),
        ("From here on, erf rounds to 1.", "ERF_LIMIT", erf_limit(form)),
        ("From here on, erfc rounds to 0.", "ERFC_LIMIT", erfc_limit(form)),
        ("Beyond this, Γ(x) overflows and Γ(-x) underflows.", "GAMMA_LIMIT", 200 if form is DOUBLE else 45),
    ]


def irrationals(form: Format) -> list[tuple[str, str, Number]]:
    first = form.rounded(mp.pi / 2)
    second = form.rounded(mp.pi / 2 - first, form.precision - form.turn_bits)
    rows = [
        ("2/π.", "QUARTERS_PER_RADIAN", 2 / mp.pi),
        ("The leading bits of `HALF_PI_LOW`, so few that a count of quarter turns times them is exact.", "HALF_PI_MIDDLE", second),
        ("What `HALF_PI` and `HALF_PI_MIDDLE` leave of π/2.", "HALF_PI_LAST", mp.pi / 2 - first - second),
    ]
    pairs = [
        ("π/2", "HALF_PI", mp.pi / 2),
        ("ln(2)", "LN_2", mp.ln2),
        ("log2(e)", "LOG2_E", 1 / mp.ln2),
        ("log10(e)", "LOG10_E", 1 / mp.ln10),
        ("2/3", "TWO_THIRDS", mp.mpf(2) / 3),
        ("(ln(2π) - 1) / 2", "STIRLING_OFFSET", (mp.log(2 * mp.pi) - 1) / 2),
    ]
    for about, name, value in pairs:
        rows.append((f"{about}, rounded.", name, value))
        rows.append((f"What that leaves of {about}.", f"{name}_LOW", value - form.rounded(value)))
    return rows


def constants(form: Format) -> str:
    text = HEADER + "\nuse super::{Bits, Float};\n"
    text += bit_patterns(form)
    for about, name, value in limits(form) + irrationals(form):
        text += declaration(about, name, "Float", form.literal(value))
    for fit in fits(form):
        literals = [form.literal(coefficient) for coefficient in shortest(fit, form)]
        text += declaration(fit.about, fit.name, f"[Float; {len(literals)}]", array(literals))
    return text


def bits_of_two_over_pi() -> str:
    count = 19
    with mp.workprec(64 * count + 64):
        bits = int(mp.ldexp(2 / mp.pi, 64 * count - 54))
    words = [f"{(bits >> (64 * k)) % 2**64:#021_x}" for k in reversed(range(count))]
    about = "The binary digits of 2/π, the highest first. The point comes after 54 zeros."
    return HEADER + "\nuse super::Bits;\n" + declaration(about, "TWO_OVER_PI", f"[Bits; {count}]", array(words))


def windows_on_two_over_pi() -> str:
    starts = [50, 76, 102]
    windows = [2 / mp.pi]
    for start in starts:
        # Every f32 from 2^start on, times this, is a multiple of 4.
        unit = mp.ldexp(4, SINGLE.precision - 1 - start)
        windows.append(2 / mp.pi - unit * mp.nint(2 / mp.pi / unit))

    def wide(value: Number) -> str:
        return DOUBLE.literal(value) + "_f64"

    rows = [
        ("The `ROUNDER` of `f64`.", "WIDE_ROUNDER", "f64", wide(3 << (DOUBLE.precision - 2))),
        ("π/2, rounded.", "WIDE_HALF_PI", "f64", wide(mp.pi / 2)),
        ("Where each range but the first starts.", "WINDOW_STARTS", "[Float; 3]", array([SINGLE.literal(2**start) for start in starts])),
        ("The window of each range, rounded.", "WINDOW_HIGHS", "[f64; 4]", array([wide(window) for window in windows])),
        ("What that leaves of it.", "WINDOW_LOWS", "[f64; 4]", array([wide(window - DOUBLE.rounded(window)) for window in windows])),
    ]
    return HEADER + "\nuse super::Float;\n" + "".join(declaration(*row) for row in rows)


def main() -> None:
    sources = Path(__file__).parent / "src"
    for form in [SINGLE, DOUBLE]:
        (sources / form.folder / "constants.rs").write_text(constants(form), encoding="utf-8")
    (sources / "double" / "two_over_pi.rs").write_text(bits_of_two_over_pi(), encoding="utf-8")
    (sources / "single" / "two_over_pi.rs").write_text(windows_on_two_over_pi(), encoding="utf-8")


if __name__ == "__main__":
    main()
