//! Random kernels over views, each as the text of one `case!`.
//!
//! A kernel's result must not depend on the order of its indices. So a plain write obeys the write rule, and a
//! view with stores or atomics gets only operations that commute, or only at an element of the index's own.
//!
//! Each statement has a line of its own, so that a fault's line identifies it. The generator chooses no
//! extents and no ranges: the test fits those to the kernel, and then spoils the fit in many small ways.

mod chains;
mod edge_forms;
mod edges;
mod expression;
mod lockstep;
mod loops;
mod plan;
mod statement;
mod subscript;

use plan::{Family, Role, View};

type Type = &'static str;

const INDICES: [&str; 3] = ["i", "j", "k"];
/// The numbers that every kernel may capture. `Scalars` in the test describes them.
const SCALARS: [(&str, Type); 7] = [
    ("arm", "usize"),
    ("count", "usize"),
    ("passes", "usize"),
    ("shift", "usize"),
    ("trap", "usize"),
    ("low", "i32"),
    ("table", "[u32; 4]"),
];

/// A mutable variable that collects values.
#[derive(Clone)]
struct Total {
    name: String,
    ty: Type,
}

/// A variable with a small value, which suits a subscript.
#[derive(Clone)]
struct Position {
    name: String,
    /// Whether it is an `i32`, and not a `usize`.
    is_signed: bool,
}

/// What a statement can name, and where it can jump.
#[derive(Clone, Default)]
struct Scope {
    totals: Vec<Total>,
    positions: Vec<Position>,
    /// The labels of the enclosing loops, outermost first.
    loops: Vec<String>,
    /// The type that `return` takes, unless that is `()`.
    returned: Option<Type>,
    is_in_helper: bool,
}

struct Generator {
    random: fastrand::Rng,
    family: Family,
    /// How many indices the kernel has.
    rank: usize,
    views: Vec<View>,
    scope: Scope,
    /// Whether `return`, `break` and `continue` may appear.
    allows_exits: bool,
    /// The marked functions that the kernel calls.
    helpers: Vec<String>,
    /// For each index, the most that a subscript subtracts from it with no guard.
    least_starts: Vec<usize>,
    names: usize,
}

pub(crate) fn case(seed: u64) -> String {
    let mut generator = Generator::new(seed);
    let reduction = generator.reduction();
    let body = generator.kernel_body(seed);
    let Generator {
        family,
        rank,
        views,
        helpers,
        least_starts,
        ..
    } = generator;

    let mut text = format!("case! {{\n    seed: {seed},\n    family: {family:?},\n");
    text += &format!("    least_starts: {least_starts:?},\n    views: [\n");
    for view in &views {
        text += &format!("        {},\n", view.declaration());
    }
    let scalars = SCALARS.map(|(name, _)| name).join(", ");
    text += &format!("    ],\n    scalars: [{scalars}],\n    helpers: [\n");
    for helper in &helpers {
        text += &indented(&indented(&format!("{{ {helper} }}")));
    }
    text += &format!("    ],\n    reduction: [{reduction}],\n");
    let team = if family == Family::TeamEdges {
        "team"
    } else {
        ""
    };
    text += &format!("    team: [{team}],\n");
    text += &indented(&format!("kernel: |{}| {body}", INDICES[..rank].join(", ")));
    text + "}\n"
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}

fn block(statements: &[String]) -> String {
    format!("{{\n{}}}", indented(&statements.join("\n")))
}

fn is_float(ty: Type) -> bool {
    ty.starts_with('f')
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut generator = Self {
            random: fastrand::Rng::with_seed(seed),
            family: Family::of(seed),
            rank: 1,
            views: Vec::new(),
            scope: Scope::default(),
            allows_exits: true,
            helpers: Vec::new(),
            least_starts: Vec::new(),
            names: 0,
        };
        generator.plan();
        generator
    }

    /// The reducer, and a closure that joins two values in the same way. A `parallel_for` has neither.
    fn reduction(&mut self) -> &'static str {
        match self.scope.returned {
            None => "",
            Some(ty) if is_float(ty) => "Sum, |a, b| a + b",
            Some(_) => self.pick(&[
                "Sum, |a, b| a.wrapping_add(b)",
                "BitXor, |a, b| a ^ b",
                "Sum, |a, b| a.wrapping_add(b)",
                "Max, |a, b| a.max(b)",
            ]),
        }
    }

    fn kernel_body(&mut self, seed: u64) -> String {
        if self.family.has_arms() {
            return self.edges_body(seed);
        }
        let mut statements = vec![self.new_total()];
        match self.family {
            Family::Light | Family::Sweep => {
                if self.one_in(3) {
                    statements.push(self.statement(0));
                }
            }
            Family::Lockstep => statements.extend(self.long_loop()),
            Family::Nests => statements.extend(self.nest(2)),
            Family::Loops => {
                statements.push(self.repetition(1));
                statements.push(self.statement(1));
            }
            Family::Gathers => statements.push(self.gathering_loop()),
            Family::PlainLoop if seed % 20 == 15 => statements.push(self.consumption()),
            Family::PlainLoop => statements.push(self.plain_loop()),
            Family::Edges | Family::TeamEdges => unreachable!("their bodies are arms"),
            Family::General => {
                for _ in 0..self.random.usize(2..=4) {
                    statements.push(self.statement(2));
                }
                statements.push(self.consumption());
            }
        }
        // Everything that the kernel has computed must show in its outcome.
        for view in 0..self.views.len() {
            match self.views[view].role {
                Role::Written => statements.push(self.final_write(view)),
                Role::Shared(_) => statements.push(self.shared_update(view)),
                Role::Read | Role::Positions => {}
            }
        }
        if let Some(ty) = self.scope.returned {
            statements.push(self.all_totals(ty));
        }
        block(&statements)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.random.u32(..odds) == 0
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn any_index(&mut self) -> &'static str {
        INDICES[self.random.usize(..self.rank)]
    }

    /// The number of a random view that `fits`.
    fn find_view(&mut self, fits: impl Fn(&View) -> bool) -> Option<usize> {
        let numbers: Vec<usize> = (0..self.views.len())
            .filter(|&view| fits(&self.views[view]))
            .collect();
        self.random.choice(numbers)
    }

    /// Generates something whose declarations end with it.
    fn scoped<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let generated = generate(self);
        self.scope = outer;
        generated
    }
}
