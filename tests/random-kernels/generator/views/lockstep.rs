//! Nests of loops and branches that a CPU runs for several indices together.
//!
//! That happens only if neighbouring indices use neighbouring elements in the innermost loops, so
//! most reads there are of that kind.

use super::expression::mixed;
use super::{Generator, INDICES, Position, Total, block};

/// Ranges that are the same for all indices.
const SHARED_RANGES: [&str; 5] = [
    "0..count",
    "shift..count + 2",
    "(0..count + 1).rev()",
    "(0..count + 3).step_by(2)",
    "0..=shift",
];

impl Generator {
    /// Some statements with loops among them. `depth` limits the loops and branches around those.
    pub(super) fn nest(&mut self, depth: u32) -> Vec<String> {
        let mut statements = Vec::new();
        for _ in 0..self.random.usize(1..=2) {
            statements.extend(self.declaration_for_lanes());
            statements.push(match self.random.u8(..if depth == 0 { 3 } else { 6 }) {
                0 => self.shared_loop(None),
                1 | 2 => self.masked_loop(),
                3 => self.shared_loop(Some(depth - 1)),
                _ => self.branch_around(depth - 1),
            });
            if self.one_in(2) {
                statements.push(self.accumulation());
            }
        }
        statements
    }

    /// A variable that must be kept for each index, or computed again, or one that hides another.
    fn declaration_for_lanes(&mut self) -> Option<String> {
        match self.random.u8(..6) {
            0 | 1 => Some(self.new_total()),
            2 => {
                let name = self.fresh("near");
                self.scope.positions.push(Position {
                    name: name.clone(),
                    is_signed: false,
                });
                Some(format!("let {name} = shift + 1;"))
            }
            3 => {
                let Total { name, ty } = self.pick(&self.scope.totals.clone());
                let value = mixed(&name, &self.read(ty), ty);
                Some(format!("let mut {name}: {ty} = {value};"))
            }
            _ => None,
        }
    }

    /// The statements of a nest, and one that lets the variables declared there show outside.
    fn inner_nest(&mut self, depth: u32) -> String {
        self.scoped(|this| {
            let Total { name, ty } = this.scope.totals[0].clone();
            let mut statements = this.nest(depth);
            statements.push(format!("{name} = {};", this.all_totals(ty)));
            block(&statements)
        })
    }

    fn branch_around(&mut self, depth: u32) -> String {
        format!("if {} {}", self.condition(), self.inner_nest(depth))
    }

    /// A loop that no index leaves early. With a `depth`, it has others inside it.
    fn shared_loop(&mut self, depth: Option<u32>) -> String {
        let name = self.fresh("step");
        let range = self.pick(&SHARED_RANGES);
        let body = self.scoped(|this| {
            this.scope.positions.push(Position {
                name: name.clone(),
                is_signed: false,
            });
            match depth {
                Some(depth) => this.inner_nest(depth),
                None => block(&[this.neighbourly_accumulation(&name)]),
            }
        });
        format!("for {name} in {range} {body}")
    }

    /// A loop that the indices leave at different times.
    fn masked_loop(&mut self) -> String {
        let name = self.fresh("step");
        let label = self.fresh("'pass");
        let index = INDICES[self.rank - 1];
        let total = self.pick(&self.scope.totals.clone()).name;
        let jump = self.pick(&["break", "continue", "break $", "continue $"]);
        let jump = jump.replace('$', &label);
        let exit = format!("if {total} as i64 % 3 == 1 {{ {jump}; }}");
        let counter = format!("let mut {name} = {index} % 4;");
        let (head, opening, offset) = match self.random.u8(..3) {
            0 => {
                let range = self.pick(&SHARED_RANGES);
                let head = format!("{label}: for {name} in {range}");
                (head, String::new(), name.as_str())
            }
            1 => {
                let head = format!("{counter}\n{label}: while {name} < count");
                (head, format!("{name} += 1;"), "shift")
            }
            _ => {
                let opening = format!("{name} += 1; if {name} > count {{ break; }}");
                (format!("{counter}\n{label}: loop"), opening, "shift")
            }
        };
        let before = self.neighbourly_accumulation(offset);
        let after = self.neighbourly_accumulation(offset);
        format!("{head} {}", block(&[opening, before, exit, after]))
    }

    /// Adds an element of the first input to a total. Only its last subscript may follow the last
    /// index, and the others depend on `offset`, which is the same for all indices.
    fn neighbourly_accumulation(&mut self, offset: &str) -> String {
        let view = self.views[0].clone();
        let mut subscripts = Vec::new();
        for (axis, follows) in view.axes.iter().enumerate() {
            let is_last = axis + 1 == view.axes.len();
            subscripts.push(match *follows {
                Some(index) if is_last || index + 1 < self.rank => {
                    format!("{} + {offset}", INDICES[index])
                }
                _ => offset.into(),
            });
        }
        let Total { name, ty } = self.pick(&self.scope.totals.clone());
        let read = format!("({}[[{}]] as {ty})", view.name, subscripts.join(", "));
        format!("{name} = {};", mixed(&name, &read, ty))
    }
}
