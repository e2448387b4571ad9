//! Loops. Each ends after a few passes, apart from the long one of a lockstep kernel.

use super::expression::mixed;
use super::plan::{Role, View};
use super::{Generator, Position, Total, Type, block};

/// Ranges whose checks the launch does once. With no suffix, the variable's type depends on its uses.
const LITERAL_RANGES: [&str; 5] = ["0..3", "0..4", "1..=3", "0..=1", "2usize..5"];
/// Ranges whose checks the loop does once, before it starts.
const COUNTING_RANGES: [&str; 5] = [
    "0..count",
    "0..count",
    "shift..count + 2",
    "0..i % 4",
    "(1..count + 1)",
];
const OTHER_RANGES: [&str; 5] = [
    "0..=count",
    "(0..count).rev()",
    "(0..count + 2).step_by(2)",
    "(0..3).rev()",
    "[2usize, 0, 3]",
];
/// Each reaches beyond every literal subscript, whose check would otherwise hide that the loop's is too weak.
const PLAIN_RANGES: [&str; 5] = [
    "1..=6",
    "0..=5",
    "0..7",
    "0..count + 6",
    "low..count as i32 + 6",
];
/// The last is not the same for every index, so it rules lockstep out.
const LOCKSTEP_RANGES: [&str; 5] = [
    "0..passes",
    "0..passes",
    "shift..passes + 3",
    "0..=passes",
    "0..passes + i % 2",
];

impl Generator {
    /// A loop. `depth` limits the loops and branches inside it.
    pub(super) fn repetition(&mut self, depth: u32) -> String {
        let label = self.fresh("'pass");
        let name = self.fresh("step");
        let mut variable = Position {
            name: name.clone(),
            is_signed: false,
        };
        let mut opening = Vec::new();
        let head = match self.random.u8(..20) {
            0..=4 => format!("{label}: for {name} in {}", self.pick(&LITERAL_RANGES)),
            5 => format!("{label}: for {name} in {}", self.chain()),
            6..=8 => format!("{label}: for {name} in {}", self.pick(&COUNTING_RANGES)),
            9..=11 => {
                variable.is_signed = true;
                format!("{label}: for {name} in low..count as i32")
            }
            12 | 13 => format!("{label}: for {name} in {}", self.range_from_a_view()),
            14 => format!("{label}: for {name} in {}", self.pick(&OTHER_RANGES)),
            15 => {
                opening.push(format!("{name} += 1;"));
                format!(
                    "{label}: for mut {name} in {}",
                    self.pick(&["0..count", "0usize..3"])
                )
            }
            16 => {
                // An inner loop may take the name of an outer one's variable.
                if let Some(outer) = self.scope.positions.last() {
                    variable.name = outer.name.clone();
                }
                format!("{label}: for {} in 0..count + 3", variable.name)
            }
            17 | 18 => {
                opening.push(format!("{name} += 1;"));
                format!("let mut {name} = 0usize;\n{label}: while {name} < count")
            }
            _ => {
                opening.push(format!("{name} += 1; if {name} > count {{ break; }}"));
                format!("let mut {name} = 0usize;\n{label}: loop")
            }
        };
        let Some([first, second]) = self.twins().filter(|_| self.one_in(2)) else {
            return self.loop_with(&head, label, variable, opening, depth);
        };
        // The view behind a name changes inside the loop, so a check before the loop would not hold.
        opening.push(format!("{first} = {second};"));
        block(&[
            format!("let mut {first} = {first};"),
            self.loop_with(&head, label, variable, opening, depth),
        ])
    }

    /// A loop that only reads the first input at its variable.
    pub(super) fn plain_loop(&mut self) -> String {
        let range = self.pick(&PLAIN_RANGES);
        let variable = self.fresh("step");
        let Total { name: total, ty } = self.scope.totals[0].clone();
        let read = self.scoped(|this| {
            this.scope.positions.push(Position {
                name: variable.clone(),
                is_signed: range.contains("i32"),
            });
            this.counted_read(ty)
        });
        let statement = format!("{total} = {};", mixed(&total, &read, ty));
        format!("for {variable} in {range} {}", block(&[statement]))
    }

    /// A loop whose body starts with the statements of `opening`.
    fn loop_with(
        &mut self,
        head: &str,
        label: String,
        variable: Position,
        opening: Vec<String>,
        depth: u32,
    ) -> String {
        self.scoped(|this| {
            this.scope
                .positions
                .retain(|position| position.name != variable.name);
            this.scope.positions.push(variable);
            this.scope.loops.push(label);
            let mut statements = opening;
            match this.random.u8(..8) {
                0 | 1 => statements.extend(this.shadowing()),
                2 | 3 => statements.extend(this.exit()),
                4 => statements.push(this.statement(depth)),
                _ => {}
            }
            statements.push(this.accumulation());
            if this.one_in(2) {
                statements.push(this.statement(depth));
            }
            format!("{head} {}", block(&statements))
        })
    }

    /// A long loop that gathers elements and computes with them, which a CPU may split into stages.
    pub(super) fn gathering_loop(&mut self) -> String {
        let map = self.find_view(|view| view.role == Role::Positions);
        let map = map.expect("its family has a map");
        let variable = self.fresh("step");
        let body = self.scoped(|this| {
            let add_position = |this: &mut Self, name: &str| {
                this.scope.positions.push(Position {
                    name: name.into(),
                    is_signed: false,
                });
            };
            add_position(this, &variable);
            let entry = this.site_along(map, Some(0), false).index;
            let at = this.fresh("at");
            let mut statements = vec![format!(
                "let {at} = {}[{entry}] as usize;",
                this.views[map].name
            )];
            add_position(this, &at);

            let Total { name: total, ty } = this.scope.totals[0].clone();
            let value = this.fresh("value");
            let mut sum = this.gathered_read(ty);
            for _ in 0..8 {
                let term = if this.one_in(4) {
                    this.gathered_read(ty)
                } else {
                    format!("({variable} as {ty})")
                };
                sum = mixed(&sum, &term, ty);
            }
            statements.push(format!("let {value}: {ty} = {sum};"));

            let mut tail = vec![format!("{total} = {};", mixed(&total, &value, ty))];
            tail.push(this.accumulation());
            let test = format!("{value} as i64 % 3 == 1");
            match this.random.u8(..4) {
                0 => statements.extend(tail),
                1 => {
                    statements.push(format!("if {test} {{ continue; }}"));
                    statements.extend(tail);
                }
                2 => statements.push(format!("if {test} {}", block(&tail))),
                _ => statements.push(format!(
                    "if {test} || {} {}",
                    this.condition(),
                    block(&tail)
                )),
            }
            block(&statements)
        });
        format!("for {variable} in shift..passes - i % 3 {body}")
    }

    /// A read at the variable that was declared last. A guard with arithmetic behind it rules a split
    /// out, so few have one.
    fn gathered_read(&mut self, ty: Type) -> String {
        if self.one_in(12) {
            return self.counted_read(ty);
        }
        let index = self.site_along(0, Some(0), false).index;
        format!("({}[{index}] as {ty})", self.views[0].name)
    }

    /// A range over a short axis, or one that starts at a gathered position, as a sparse matrix's row does.
    fn range_from_a_view(&mut self) -> String {
        if let Some(map) = self.find_view(|view| view.role == Role::Positions) {
            let start = self.element(map);
            return format!("{start} as usize..{start} as usize + 2");
        }
        let Some(view) = self.find_view(|view| view.is_read_only() && view.axes.contains(&None))
        else {
            return "0..count".into();
        };
        let View { name, axes, .. } = &self.views[view];
        let axis = axes
            .iter()
            .position(Option::is_none)
            .expect("it has a short axis");
        format!("0..{name}.extent({axis})")
    }

    /// The further `let`s and a long loop, which may or may not suit lockstep.
    pub(super) fn long_loop(&mut self) -> Vec<String> {
        let mut statements = Vec::new();
        match self.random.u8(..6) {
            0 | 1 => statements.push(self.new_total()),
            2 => statements.push(self.new_position()),
            // The bounds then look the same for every index, and are not.
            3 => statements.push("let passes = passes + i % 2;".into()),
            _ => {}
        }
        let label = self.fresh("'pass");
        let variable = Position {
            name: self.fresh("step"),
            is_signed: false,
        };
        let head = format!(
            "{label}: for {} in {}",
            variable.name,
            self.pick(&LOCKSTEP_RANGES)
        );
        let exit = self.scoped(|this| {
            this.scope.positions.push(variable.clone());
            this.scope.loops.push(label.clone());
            this.exit()
        });
        statements.push(self.loop_with(&head, label, variable, Vec::from_iter(exit), 1));
        statements
    }
}
