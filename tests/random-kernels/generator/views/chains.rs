//! Iterators of small positions, and the ways of using one up.

use super::expression::mixed;
use super::{Generator, Position, Total};

/// All of these can be reversed. Their slices are in bounds, since the model would word a fault as
/// std does.
const SOURCES: [&str; 10] = [
    "(0..count + 2)",
    "(0..count + 6)",
    "(0..=6usize)",
    "(shift..count + 3)",
    "(0..i % 4)",
    "[2usize, 0, 6].into_iter()",
    "table.iter().map(|&n| n as usize % 4)",
    "table.iter().enumerate().map(|(n, _)| n + 3)",
    "table[shift % 3..].windows(2).enumerate().map(|(n, pair)| n + pair.len())",
    "table[..=count % 4].chunks(3).map(|chunk| chunk.len())",
];

/// What can still be reversed after these could before.
const REVERSIBLE: [&str; 7] = [
    ".rev()",
    ".map(|n| n + 1)",
    ".map(|n| 2 * n)",
    ".filter(|&n| n != shift)",
    ".filter_map(|n| n.checked_sub(1))",
    ".chain(1..3)",
    ".flat_map(|n| 0..n % 3)",
];

const OTHERS: [&str; 11] = [
    ".take(count)",
    ".take(3)",
    ".skip(1)",
    ".skip(shift)",
    ".step_by(2)",
    ".step_by(count + 1)",
    ".enumerate().map(|(n, _)| n)",
    ".zip(shift..).map(|(_, n)| n)",
    ".zip((0..9).filter(|n| n % 3 != 0)).map(|(n, m)| n + m)",
    ".take_while(|&n| n < 5)",
    ".skip_while(|&n| n < 2)",
];

/// Ways to mix a read into the total `@`, for each item `#` of the chain `?`. `$` is the new total, and
/// `~` its type.
const CONSUMERS: [&str; 8] = [
    "@ = ?.fold(1~, |@, #| $);",
    "for # in ? { @ = $; }",
    "for (#, _) in ?.enumerate() { @ = $; }",
    "@ = ?.fold(@, |@, #| $);",
    "?.for_each(|#| @ = $);",
    "let _ = ?.map(|#| @ = $).count();",
    "let _ = ?.any(|#| { @ = $; # == count });",
    "let _ = ?.position(|#| { @ = $; # > 3 });",
];

impl Generator {
    /// An iterator of a few small `usize`s.
    pub(super) fn chain(&mut self) -> String {
        let mut chain = String::from(self.pick(&SOURCES));
        for _ in 0..self.random.u8(..3) {
            chain += self.pick(&REVERSIBLE);
        }
        for _ in 0..self.random.u8(..3) {
            chain += self.pick(&OTHERS);
        }
        chain
    }

    /// A statement that reads the first input at each item of a chain.
    pub(super) fn consumption(&mut self) -> String {
        let chain = self.chain();
        let variable = self.fresh("step");
        let Total { name: total, ty } = self.scope.totals[0].clone();
        let read = self.scoped(|this| {
            this.scope.positions.push(Position {
                name: variable.clone(),
                is_signed: false,
            });
            this.counted_read(ty)
        });
        self.pick(&CONSUMERS)
            .replace('?', &chain)
            .replace('#', &variable)
            .replace('@', &total)
            .replace('~', ty)
            .replace('$', &mixed(&total, &read, ty))
    }
}
