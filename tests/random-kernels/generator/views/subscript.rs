//! Subscripts: those that the library proves in bounds, and those that only look as if it could.

use super::plan::{Family, Role, Sharing};
use super::{Generator, INDICES, Position};

/// The index of one element of a view.
pub(super) struct Site {
    /// What stands between the brackets.
    pub(super) index: String,
    /// A condition that the access should stand under. It may cover only some axes, and may be off by one.
    pub(super) guard: Option<String>,
}

struct Subscript {
    text: String,
    /// An array takes one type, so a subscript that may not be a `usize` needs a tuple.
    is_usize: bool,
    /// The kernel's index and the literal that it subtracts from that.
    subtracts: Option<(usize, usize)>,
}

impl Subscript {
    fn new(text: String) -> Self {
        Self {
            text,
            is_usize: true,
            subtracts: None,
        }
    }

    fn of_other_type(text: String) -> Self {
        Self {
            is_usize: false,
            ..Self::new(text)
        }
    }
}

impl Generator {
    /// An element of view number `view`, with a guard only if it `may_guard`.
    pub(super) fn site(&mut self, view: usize, may_guard: bool) -> Site {
        self.site_along(view, None, may_guard)
    }

    /// As [`site`](Self::site), but the subscript on `counted_axis` is the variable that was declared last.
    pub(super) fn site_along(
        &mut self,
        view: usize,
        counted_axis: Option<usize>,
        may_guard: bool,
    ) -> Site {
        let role = self.views[view].role;
        let is_guarded = may_guard && self.one_in(5);
        let mut subscripts = Vec::new();
        let mut guards = Vec::new();
        for (axis, follows) in self.views[view].axes.clone().into_iter().enumerate() {
            let extent = format!("{}.extent({axis})", self.views[view].name);
            let subscript = match (follows, role) {
                _ if counted_axis == Some(axis) => {
                    let variable = self
                        .scope
                        .positions
                        .last()
                        .expect("the caller is in a loop")
                        .clone();
                    self.near_variable(variable)
                }
                (Some(index), Role::Written) => Subscript::new(INDICES[index].into()),
                (Some(index), Role::Shared(Sharing::Own(offset))) => {
                    Subscript::new(format!("{} + {offset}", INDICES[index]))
                }
                (Some(index), _) => self.along_index(index, &extent, role),
                (None, _) => self.short(&extent, role),
            };
            if is_guarded {
                guards.push(self.guard(&subscript, &extent));
            } else if let Some((index, offset)) = subscript.subtracts {
                self.least_starts[index] = self.least_starts[index].max(offset);
            }
            subscripts.push(subscript);
        }

        let texts: Vec<&str> = subscripts
            .iter()
            .map(|subscript| subscript.text.as_str())
            .collect();
        let is_uniform = subscripts.iter().all(|subscript| subscript.is_usize);
        let index = if texts.len() == 1 && !self.one_in(10) {
            texts[0].into()
        } else if is_uniform && !self.one_in(4) {
            format!("[{}]", texts.join(", "))
        } else {
            format!("({},)", texts.join(", "))
        };
        Site {
            index,
            guard: is_guarded.then(|| guards.join(" && ")),
        }
    }

    fn guard(&mut self, subscript: &Subscript, extent: &str) -> String {
        let Subscript {
            text,
            is_usize,
            subtracts,
        } = subscript;
        // A guard that is wrong must not be taken as proof.
        let comparison = if self.one_in(6) { "<=" } else { "<" };
        match *subtracts {
            Some((index, offset)) => {
                format!(
                    "{} >= {offset} && {text} {comparison} {extent}",
                    INDICES[index]
                )
            }
            None if *is_usize => format!("({text}) {comparison} {extent}"),
            None => format!("(({text}) as i64) {comparison} {extent} as i64"),
        }
    }

    /// A subscript for an axis that the kernel's index number `number` runs along.
    fn along_index(&mut self, number: usize, extent: &str, role: Role) -> Subscript {
        let index = INDICES[number];
        let offset = self.random.usize(1..=3);
        // The first twelve forms are those that the launch proves in bounds.
        let is_plain =
            self.family == Family::Sweep || self.family == Family::Light && !self.one_in(4);
        let forms = if is_plain { 12 } else { 30 };
        let text = match self.random.u8(..forms) {
            0..=5 => index.into(),
            6 | 7 => format!("{index} + {offset}"),
            8 => format!("{offset} + {index}"),
            9 | 10 => {
                return Subscript {
                    subtracts: Some((number, offset)),
                    ..Subscript::new(format!("{index} - {offset}"))
                };
            }
            11 => format!("(({index}) + {offset}usize)"),
            12 => format!("{index} + shift"),
            13 => return Subscript::of_other_type(format!("{index} as i32 + low")),
            14 => format!("({index} + {offset}) % {extent}"),
            15 => format!(
                "({index} + {offset}).min({extent}{})",
                self.pick(&[" - 1", " - 1", ""])
            ),
            16 => {
                let last = format!("({extent} as i64 - 1).max(0)");
                return Subscript::of_other_type(format!(
                    "({index} as i64 - {offset}).clamp(0, {last})"
                ));
            }
            17 => format!("{index}.saturating_sub({offset})"),
            18 => self
                .pick(&["$ / 2", "2 * $", "$ ^ 1", "$ + 2 - 1", "$ + 1 + 1"])
                .replace('$', index),
            19 => {
                return Subscript::of_other_type(format!(
                    "{index} as {}",
                    self.pick(&["u8", "u32", "i64"])
                ));
            }
            20..=22 => match self.innermost_position() {
                Some(Position {
                    name,
                    is_signed: false,
                }) => format!("{index} + {name}"),
                _ => index.into(),
            },
            _ => return self.short(extent, role),
        };
        Subscript::new(text)
    }

    /// A subscript that stays small, however long the kernel's ranges are.
    fn short(&mut self, extent: &str, role: Role) -> Subscript {
        if !self.one_in(4)
            && let Some(variable) = self.innermost_position()
        {
            return self.near_variable(variable);
        }
        // A map's own subscripts gather nothing, so that this ends.
        let map = self
            .find_view(|view| view.role == Role::Positions)
            .filter(|_| role != Role::Positions);
        if let Some(map) = map
            && self.one_in(2)
        {
            return Subscript::of_other_type(self.element(map));
        }
        // The borrow of an element to write starts before its subscripts, which then cannot ask for an extent.
        let forms = if role == Role::Written { 8 } else { 10 };
        let text = match self.random.u8(..forms) {
            0..=4 => self.random.u8(..5).to_string(),
            5 => return Subscript::of_other_type(self.pick(&["2u8", "3i64", "low + 1"]).into()),
            6 => "shift".into(),
            7 => format!("{} % {}", self.any_index(), self.random.u8(2..6)),
            8 => format!("{extent} - 1"),
            _ => format!("{} % {extent}", self.any_index()),
        };
        Subscript::new(text)
    }

    /// Mostly the variable itself, which a loop may have checked.
    fn near_variable(&mut self, variable: Position) -> Subscript {
        let form = self.pick(&["$", "$", "$", "$", "$", "$", "($)", "$ + 1", "$ % 3"]);
        Subscript {
            is_usize: !variable.is_signed,
            ..Subscript::new(form.replace('$', &variable.name))
        }
    }

    /// Mostly the variable that was declared last, which is often that of the innermost loop.
    pub(super) fn innermost_position(&mut self) -> Option<Position> {
        if self.one_in(4) {
            self.random.choice(&self.scope.positions).cloned()
        } else {
            self.scope.positions.last().cloned()
        }
    }

    /// An element of view number `view`, with no guard.
    pub(super) fn element(&mut self, view: usize) -> String {
        let index = self.site(view, false).index;
        format!("{}[{index}]", self.views[view].name)
    }
}
