//! Statements. Every loop ends after a few passes.

use super::{Generator, Kind};

impl Generator {
    pub(super) fn statement(&mut self, depth: u32) -> String {
        let (ty, inner) = (self.any_type(), depth.saturating_sub(1));
        let text = match self.random.u8(..if depth == 0 { 8 } else { 16 }) {
            0..=2 => format!(
                "{} = {};",
                self.place(ty, inner),
                self.expression(ty, depth)
            ),
            3..=5 => {
                let operators: &[&str] = match ty {
                    "f32" | "f64" => &["+", "-", "*", "/"],
                    _ if ty != "bool" && self.risks_overflow() => &["+", "-", "*", "<<", ">>"],
                    _ => &["^", "^", "|", "&"],
                };
                format!(
                    "{} {}= {};",
                    self.place(ty, inner),
                    self.pick(operators),
                    self.expression(ty, depth)
                )
            }
            6 => format!(
                "({}, {}) = {};",
                self.scalar(ty),
                self.scalar(ty),
                self.fill("(#, #)", ty, inner)
            ),
            7 => match self.random.choice(&self.loops).cloned() {
                Some(label) => format!(
                    "if {} {{ {} '{label}; }}",
                    self.expression("bool", inner),
                    self.pick(&["break", "continue"])
                ),
                None => format!(
                    "{} = crate::numbers::exchange({}, &mut {});",
                    self.scalar(ty),
                    self.expression(ty, inner),
                    self.scalar(ty)
                ),
            },
            8 => self.binding(ty, Kind::Scalar, |this| this.expression(ty, depth)),
            9 | 10 => self.binding(ty, Kind::Array, |this| this.fill("[#, #, #]", ty, inner)),
            11 => self.binding(ty, Kind::Closure, |this| {
                let loops = std::mem::take(&mut this.loops);
                let closure = this.scoped(|this| {
                    format!(
                        "move |mut {}: {ty}| {}",
                        this.declare(ty, Kind::Scalar),
                        this.expression(ty, depth)
                    )
                });
                this.loops = loops;
                closure
            }),
            12 => format!(
                "if {} {} else {}",
                self.expression("bool", inner),
                self.block(inner),
                self.block(inner)
            ),
            _ => self.repetition(inner),
        };
        text + "\n"
    }

    fn binding(
        &mut self,
        ty: super::Type,
        kind: Kind,
        value: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let value = value(self);
        format!("let mut {} = {value};", self.declare(ty, kind))
    }

    fn place(&mut self, ty: super::Type, depth: u32) -> String {
        match self.find(ty, Kind::Array).filter(|_| self.random.bool()) {
            Some(array) => self.element(array, depth),
            None => self.scalar(ty),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        self.scoped(|this| format!("{{\n{}{}}}", this.statement(depth), this.statement(depth)))
    }

    fn repetition(&mut self, depth: u32) -> String {
        let (ty, label) = (self.integer_type(), self.fresh());
        let ranges = [
            "0..# % 5",
            "# % 4..=3",
            "($::MAX - 2..=$::MAX).rev()",
            "(# % 9..9).step_by(2)",
            "($::MIN..$::MIN + 7).rev().step_by(3)",
        ];
        let (range, is_while) = (self.pick(&ranges), self.random.u8(..3) == 0);
        let range = self.fill(range, ty, depth);
        self.scoped(|this| {
            let head = match is_while {
                true => format!(
                    "let mut {label} = 0; '{label}: while {{ {label} += 1; {label} < 4 }} && {}",
                    this.expression("bool", depth)
                ),
                false => format!(
                    "'{label}: for mut {} in {range}",
                    this.declare(ty, Kind::Scalar)
                ),
            };
            this.loops.push(label);
            let body = this.block(depth);
            this.loops.pop();
            format!("{head} {body}")
        })
    }
}
