//! What is decided before any statement: a kernel's family, its rank, and its views.

use super::{Generator, Type};

pub(super) const ELEMENTS: [Type; 6] = ["u8", "i16", "u32", "i64", "f32", "f64"];
const INTEGERS: [Type; 4] = ["u8", "i16", "u32", "i64"];

/// The library's special loops each need a certain shape of kernel, which chance alone would rarely give.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Family {
    /// Any statements.
    General,
    /// It starts with a loop whose variable is a subscript, so that checks move out of the loop.
    Loops,
    /// One such loop, with nothing in it that would stop the proof or hide a wrong one.
    PlainLoop,
    /// It is short, with no loop or call, so that a GPU takes several indices a thread in wide accesses.
    Light,
    /// Some `let`s and a long loop, which a CPU may run for many indices together.
    Lockstep,
    /// Nested loops and branches, some of which the indices go through together under a mask.
    Nests,
    /// A long loop over gathered elements, which a CPU may split into stages.
    Gathers,
    /// As `Light`, and each view has just the kernel's axes. At a large size, a CPU may stream its stores.
    Sweep,
    /// Many separate reads, each only just in bounds or only just out.
    Edges,
    /// As `Edges`, with each read in a reduction of a team.
    TeamEdges,
}

impl Family {
    /// The families take turns, so that any ten seeds in a row cover all but the teams and the gathers.
    pub(super) fn of(seed: u64) -> Self {
        match seed % 10 {
            4 if seed % 50 == 4 => Self::TeamEdges,
            0 | 4 => Self::General,
            6 if seed % 20 == 6 => Self::Gathers,
            8 => Self::Edges,
            1 => Self::Loops,
            9 => Self::Nests,
            5 => Self::PlainLoop,
            2 | 6 => Self::Light,
            3 => Self::Lockstep,
            _ => Self::Sweep,
        }
    }

    pub(super) fn has_arms(self) -> bool {
        matches!(self, Self::Edges | Self::TeamEdges)
    }

    pub(super) fn is_light(self) -> bool {
        matches!(self, Self::Light | Self::Sweep)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Read,
    /// It is read, and holds small numbers that serve as subscripts.
    Positions,
    /// It takes plain writes.
    Written,
    Shared(Sharing),
}

/// How a view takes stores or atomics with one outcome in any order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sharing {
    /// Additions and subtractions that are exact, whose old values are unused.
    Sums,
    /// This one atomic method, whose old values are unused.
    Only(&'static str),
    /// Stores of one constant.
    Marks,
    /// Anything, but each index plus this offset stands on its own axis, so no two indices meet.
    Own(usize),
}

#[derive(Clone)]
pub(super) struct View {
    pub(super) name: String,
    pub(super) element: Type,
    /// For each axis, the kernel's index that runs along it. The other axes are short.
    pub(super) axes: Vec<Option<usize>>,
    pub(super) role: Role,
}

impl View {
    pub(super) fn is_read_only(&self) -> bool {
        matches!(self.role, Role::Read | Role::Positions)
    }

    /// Its entry in a `case!`.
    pub(super) fn declaration(&self) -> String {
        let Self {
            name,
            element,
            axes,
            role,
        } = self;
        let access = if self.is_read_only() { "" } else { "mut" };
        let contents = if *role == Role::Positions {
            "Positions"
        } else {
            "Noise"
        };
        format!(
            "{name}: [{access}] {element}, {}, {contents}, {axes:?}",
            axes.len()
        )
    }
}

impl Generator {
    pub(super) fn plan(&mut self) {
        if self.family.has_arms() {
            return self.plan_edges();
        }
        self.rank = match self.family {
            Family::Lockstep | Family::Gathers => 1,
            Family::Sweep | Family::Nests => self.pick(&[1, 1, 2]),
            Family::Light => self.pick(&[1, 1, 1, 1, 1, 1, 2, 3]),
            _ => self.pick(&[1, 1, 1, 1, 2, 2, 3]),
        };
        self.least_starts = vec![0; self.rank];
        // An exit should rule lockstep out, so most of that family have none.
        self.allows_exits = match self.family {
            Family::Lockstep => self.one_in(3),
            Family::Nests => false,
            _ => true,
        };
        if self.family != Family::Sweep && self.one_in(4) {
            self.scope.returned = Some(self.pick(&["u32", "i64", "f32", "f64"]));
        }

        for _ in 0..self.random.usize(1..=2) {
            self.add_view(Role::Read);
        }
        if matches!(self.family, Family::Loops | Family::PlainLoop)
            && !self.views[0].axes.contains(&None)
        {
            // The loop's variable needs an axis of its own.
            let axes = &mut self.views[0].axes;
            axes.truncate(2);
            axes.insert(self.random.usize(..=axes.len()), None);
        }
        if !self.family.is_light() && self.one_in(3) {
            // A twin has the same type, so either name can stand for the other.
            let name = self.fresh("input");
            self.views.push(View {
                name,
                ..self.views[0].clone()
            });
        }
        if self.family == Family::Gathers || self.family != Family::Sweep && self.one_in(3) {
            self.add_view(Role::Positions);
        }
        let has_shared = self.family != Family::Sweep && self.one_in(3);
        if has_shared {
            let method = self.pick(&["min", "max", "and", "or", "xor"]);
            let own = Sharing::Own(self.random.usize(..3));
            let sharing = self.pick(&[
                Sharing::Sums,
                Sharing::Sums,
                Sharing::Only(method),
                Sharing::Marks,
                own,
            ]);
            self.add_view(Role::Shared(sharing));
        }
        let has_outcome = has_shared || self.scope.returned.is_some();
        if !has_outcome || self.one_in(2) {
            self.add_view(Role::Written);
        }
        if self.one_in(4) {
            self.add_view(Role::Written);
        }
    }

    fn add_view(&mut self, role: Role) {
        let (stem, elements): (&str, &[Type]) = match role {
            Role::Read => ("input", &ELEMENTS),
            Role::Positions => ("map", &["u8", "i32"]),
            // Streaming needs a number of bytes, which wide elements reach with the fewest indices.
            Role::Written if self.family == Family::Sweep => ("output", &["i64", "f64"]),
            Role::Written => ("output", &ELEMENTS),
            Role::Shared(Sharing::Only(_) | Sharing::Own(_)) => ("shared", &INTEGERS),
            Role::Shared(_) => ("shared", &ELEMENTS),
        };
        let view = View {
            name: self.fresh(stem),
            element: self.pick(elements),
            axes: self.axes(role),
            role,
        };
        self.views.push(view);
    }

    fn axes(&mut self, role: Role) -> Vec<Option<usize>> {
        let mut axes: Vec<Option<usize>> = (0..self.rank).map(Some).collect();
        // The long loop of a gather walks each axis of its map, so that has only one.
        let is_list = self.family == Family::Gathers && role == Role::Positions;
        if self.family == Family::Sweep || is_list {
            return axes;
        }
        let needs_every_index = matches!(role, Role::Written | Role::Shared(Sharing::Own(_)));
        if !needs_every_index {
            axes.retain(|_| !self.one_in(4));
        }
        let odds_of_short_axis = match self.family {
            Family::Light => 6,
            _ if role == Role::Read => 2,
            _ => 4,
        };
        while axes.is_empty() || axes.len() < 3 && self.one_in(odds_of_short_axis) {
            axes.insert(self.random.usize(..=axes.len()), None);
        }
        if self.one_in(5) {
            self.random.shuffle(&mut axes);
        }
        axes
    }
}
