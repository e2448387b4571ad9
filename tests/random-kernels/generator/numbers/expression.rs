//! Expressions. Each can be the receiver of a method. In a template, `#` is a further operand of the same type.

use super::{Generator, INTEGERS, Kind, Type};

#[rustfmt::skip]
const INTEGER_FORMS: &[&str] = &[
    "(# & #)", "(# | #)", "(# ^ #)", "(!#)", "(# / (# | 1))", "(# % (# | 1))", "(# / 7)", "(# % 10)", "(# << 3)", "(# >> (@ % 8))",
    "#.wrapping_add(#)", "#.wrapping_sub(#)", "#.wrapping_mul(#)", "#.wrapping_neg()", "#.wrapping_div(# | 1)",
    "#.wrapping_rem(# | 1)", "#.wrapping_shl(@)", "#.wrapping_shr(@)", "#.wrapping_pow(@ % 70)", "#.rotate_left(@)",
    "#.rotate_right(@)", "#.saturating_add(#)", "#.saturating_sub(#)", "#.saturating_mul(#)", "#.min(#)", "#.max(#)",
    "#.rem_euclid(# | 1)", "#.div_euclid(# | 1)", "#.swap_bytes()", "#.reverse_bits()", "#.max(0).isqrt()",
    "#.checked_add(#).unwrap_or(#)", "#.checked_mul(#).unwrap_or(1)", "#.checked_div(#).unwrap_or(2)",
    "#.checked_pow(@ % 9).unwrap_or(3)", "#.checked_shl(@).or(#.checked_neg()).unwrap_or(4)", "#.overflowing_mul(#).0",
    "(#.abs_diff(#) as $)", "(#.leading_zeros() as $)", "(#.trailing_ones() as $)", "(#.count_ones() as $)", "(#, #).1",
];
/// These fail often when overflow is checked.
const OVERFLOWING_FORMS: &[&str] = &[
    "(# + #)",
    "(# - #)",
    "(# * #)",
    "(# << #)",
    "(# >> @)",
    "#.pow(@ % 5)",
    "(# + 100)",
];
const FAILING_FORMS: &[&str] = &[
    "(# / #)",
    "(# % #)",
    "#.clamp(#, 99)",
    "(#.ilog2() as $)",
    "#.checked_sub(#).unwrap()",
];
/// Adding zero hides the sign of a zero from `min` or `max`, which may differ.
#[rustfmt::skip]
const FLOAT_FORMS: &[&str] = &[
    "(# + #)", "(# - #)", "(# * #)", "(# / #)", "(# % #)", "(# * # + #)", "(-#)", "(0.1 * #)", "#.mul_add(#, #)", "#.sqrt()",
    "#.abs()", "#.floor()", "#.ceil()", "#.round()", "#.round_ties_even()", "#.trunc()", "#.fract()", "#.recip()",
    "#.signum()", "#.rem_euclid(#)", "(#.min(#) + 0.0)", "(#.max(#) + 0.0)",
];
const BOOL_FORMS: &[&str] = &["(# && #)", "(# || #)", "(!#)", "(# ^ #)", "(# & #)"];
const COMPARISONS: &[&str] = &[
    "(# < #)",
    "(# <= #)",
    "(# > #)",
    "(# == #)",
    "(# != #)",
    "((#, #) >= (#, #))",
];

impl Generator {
    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return if self.random.u8(..4) == 0 {
                self.literal(ty)
            } else {
                self.scalar(ty)
            };
        };
        match self.random.u8(..20) {
            0 => self.expression(ty, 0),
            1 | 2 => self.scoped(|this| {
                format!(
                    "({{ {} {} }})",
                    this.statement(depth),
                    this.expression(ty, depth)
                )
            }),
            3 => format!(
                "(if {} {})",
                self.expression("bool", depth),
                self.fill("{ # } else { # }", ty, depth)
            ),
            4 => self.selection(ty, depth),
            5 | 6 => self
                .find(ty, Kind::Array)
                .map(|array| self.element(array, depth))
                .unwrap_or_else(|| self.scalar(ty)),
            7 | 8 => {
                let Some(closure) = self.find(ty, Kind::Closure) else {
                    return self.expression(ty, depth + 1);
                };
                let (name, argument) = self.without(closure, |this| this.expression(ty, depth));
                format!("{name}({argument})")
            }
            9..=12 if ty == "bool" => {
                let (form, operands) = (self.pick(COMPARISONS), self.any_type());
                self.fill(form, operands, depth)
            }
            9..=12 => self.cast(ty, depth),
            _ => {
                let form = self.form(ty);
                self.fill(form, ty, depth)
            }
        }
    }

    pub(super) fn risks_overflow(&mut self) -> bool {
        self.random.u8(..if self.checks_overflow { 16 } else { 3 }) == 0
    }

    fn form(&mut self, ty: Type) -> &'static str {
        let forms = match ty {
            "bool" => BOOL_FORMS,
            "f32" | "f64" => FLOAT_FORMS,
            _ if self.random.u8(..40) == 0 => FAILING_FORMS,
            _ if !self.risks_overflow() => INTEGER_FORMS,
            _ if ty.starts_with('i') && self.random.u8(..4) == 0 => {
                &["(-#)", "#.abs()", "#.signum()"]
            }
            _ => OVERFLOWING_FORMS,
        };
        self.pick(forms)
    }

    /// `$` is the type, and `@` an operand of type `u32`.
    pub(super) fn fill(&mut self, template: &str, ty: Type, depth: u32) -> String {
        let replace = |symbol: char| match symbol {
            '#' => self.expression(ty, depth),
            '@' => self.cast("u32", depth),
            '$' => ty.into(),
            other => other.into(),
        };
        template.chars().map(replace).collect()
    }

    pub(super) fn cast(&mut self, to: Type, depth: u32) -> String {
        let (from, through) = (self.any_type(), self.pick(&INTEGERS));
        let operand = self.expression(from, depth);
        if from == "bool" || self.random.bool() {
            format!("({operand} as {through} as {to})")
        } else {
            format!("({operand} as {to})")
        }
    }

    pub(super) fn element(&mut self, array: usize, depth: u32) -> String {
        let limit = if self.random.u8(..30) == 0 { 4 } else { 3 };
        let (name, index) = self.without(array, |this| this.cast("usize", depth));
        format!("{name}[{index} % {limit}]")
    }

    fn selection(&mut self, ty: Type, depth: u32) -> String {
        let matched = self.integer_type();
        let (scrutinee, first) = (self.expression(matched, depth), self.expression(ty, depth));
        let guarded = self.scoped(|this| {
            let name = this.fresh();
            format!(
                "{name} @ 4..100 if {name} % 2 == 0 && {} => {}",
                this.expression("bool", depth),
                this.expression(ty, depth)
            )
        });
        // The braces make a value, which a guard cannot change.
        format!(
            "(match {{ {scrutinee} }} {{ 0 | 1 | {matched}::MAX => {first}, {guarded}, _ => {} }})",
            self.expression(ty, depth)
        )
    }

    fn literal(&mut self, ty: Type) -> String {
        let choices: &[&str] = match ty {
            "bool" => &["true", "false"],
            "f32" | "f64" => &[
                "0.1$",
                "(-0.0$)",
                "2.5$",
                "1e10$",
                "3$",
                "$::MAX",
                "$::INFINITY",
                "$::MIN_POSITIVE",
                "$::NAN",
            ],
            _ => &[
                "0$", "1$", "2$", "7$", "63$", "127$", "$::MAX", "$::MIN", "(!0$)",
            ],
        };
        self.pick(choices).replace('$', ty)
    }
}
