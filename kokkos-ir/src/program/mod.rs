//! The lowered form of a kernel: what analyses read, passes rewrite and back ends print.
//!
//! It is typed and structured. Names are resolved, and patterns, closures and hidden conversions
//! are gone. Each operation is a [`Statement`] of its own, whose operands are earlier [`Value`]s,
//! so the order of evaluation is the order of the statements. Every way to fail is written out too:
//! `y[i] = 2.0 * x[i]` is
//!
//! ```text
//! check i_0 < extent(x_2, 0)
//! v4: f64 = load x_2[i_0]
//! v5: f64 = 2.0 * v4
//! check i_0 < extent(y_1, 0)
//! store y_1[i_0] = v5
//! ```
//!
//! [`validate`](crate::validate) states the rules that a program obeys.

mod assumptions;
mod operation;
mod place;
mod reducer;
mod rename;
mod site;
mod statement;
mod team;
mod walk;

pub use assumptions::{Assumptions, Coverage, Indices, Input, Property};
pub use assumptions::{SHORT_INDEX_LIMIT, WIDE_ALIGNMENT};
pub use operation::{Arithmetic, Atomic, Comparison, Operation};
pub use place::{Place, Root, Step};
pub use reducer::{Combiner, Reducer};
pub use site::{Format, MAX_PANIC_BYTES, Report, Site};
pub use statement::{Block, CountedLoop, Requirement, Statement};
pub use team::{Lambda, TeamAction, TeamLoop};
pub use walk::{rewrite_blocks, walk, walk_mut};

use crate::intrinsics::Lowering;
use crate::syntax::{KernelSyntax, Line, Name};
use crate::{Constant, Type};
use std::collections::HashSet;

/// Declares positions in the lists of a program or a function.
macro_rules! positions {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub usize);
    )*};
}

positions! {
    /// The result of an operation, or a parameter. It never changes, and is visible from its
    /// definition to the end of that block.
    Value;
    /// A variable that can be assigned to. It is visible from its declaration to the end of that
    /// block.
    Local;
    /// The name of a loop or a scope, which a jump inside it gives.
    Label;
    /// One of [`Program::functions`].
    FunctionId;
    /// One of [`Program::tables`].
    TableId;
    /// One of [`Program::sites`].
    SiteId;
    /// One of [`Program::reducers`].
    ReducerId;
}

/// A kernel and all that it calls.
#[derive(Clone, Debug)]
pub struct Program {
    /// The kernel's source. After lowering, only what it says of the whole kernel matters.
    pub syntax: &'static KernelSyntax,
    /// What it captures, in the order of the syntax.
    pub captures: Vec<Capture>,
    /// Each function comes after those that it calls.
    pub functions: Vec<Function>,
    /// Runs any index. Its parameters are the index on each axis.
    pub body: FunctionId,
    /// Does the same as `body`, but may be called only for the indices of the launch's fast box.
    pub fast_body: Option<FunctionId>,
    /// The checks that cannot fail in that box, as a [`Derivation`](crate::analyse::Derivation) has them.
    pub proven_in_fast_box: Vec<SiteId>,
    /// What it takes for granted about its launches.
    pub assumptions: Assumptions,
    /// If it has one, `body` runs all the indices of such a tile, and not just one.
    pub tile: Option<Tile>,
    /// The captures whose elements the fast body takes from [`Root::Staged`].
    pub staged: Vec<usize>,
    /// The reducers of the launch and of its team loops.
    pub reducers: Vec<Reducer>,
    /// What joins the values of the indices, unless the launch is a `parallel_for`.
    pub launch_reducer: Option<ReducerId>,
    /// The constants that are more than one number.
    pub tables: Vec<Constant>,
    /// The places where it can fail or print.
    pub sites: Vec<Site>,
}

/// A small box of indices that one call of a body runs together.
///
/// That body's parameters are the tile's first index on each axis, and then for each axis how many
/// of its first places are idle. An idle place must be an index of the launch too, but it has no
/// effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tile {
    /// How many places it has on each axis.
    pub counts: Vec<usize>,
    /// How far apart they are on each axis.
    pub steps: Vec<usize>,
}

/// One variable that a kernel takes from around it.
#[derive(Clone, Debug)]
pub struct Capture {
    /// Its name in the source.
    pub name: Name,
    /// Its type.
    pub ty: Type,
    /// Whether each launch passes it. If not, it is a constant, and lowering has put it in the code.
    pub is_argument: bool,
    /// Whether it is a view that the fast box lies within, where it is used at the kernel's own index.
    pub narrows_fast_box: bool,
}

/// A kernel's body, or a marked function for one choice of its generic parameters.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name in the source.
    pub name: Name,
    /// The file of its source.
    pub file: &'static str,
    /// The line on which it starts.
    pub line: Line,
    /// The values that a call defines.
    pub parameters: Vec<Value>,
    /// The type of its result.
    pub output: Type,
    /// Its statements. Control never reaches their end.
    pub body: Block,
    /// What each [`Value`] is.
    pub values: Vec<Variable>,
    /// What each [`Local`] is.
    pub locals: Vec<Variable>,
    /// Where the code that rustc has compiled may do something else. Passes do not keep it up.
    pub doubts: Doubts,
}

/// The calls for which rustc may have found another method than the program has.
///
/// The program has the *marked* method of a name. An unmarked one can come before it in Rust's
/// lookup, as a trait's `fn max(self)` does before an inherent `fn max(&self)`.
#[derive(Clone, Debug, Default)]
pub struct Doubts {
    /// Their results.
    pub results: Vec<Value>,
    /// The variables that they are called on, which another method might change.
    pub receivers: Vec<Local>,
    /// The scopes that hold the body of such a call, each with the call's arguments.
    pub scopes: Vec<(Label, Vec<Value>)>,
    /// Whether one is given a closure or a view, so that more than those could differ.
    pub are_unbounded: bool,
}

/// What is fixed about a value or a local.
#[derive(Clone, Debug)]
pub struct Variable {
    /// The user's name for it, which only serves to make dumps readable.
    pub name: Option<Name>,
    /// Its type.
    pub ty: Type,
}

impl Program {
    /// The function `id`.
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0]
    }

    /// The body, and the fast body if there is one.
    pub fn bodies(&self) -> Vec<FunctionId> {
        let mut bodies = vec![self.body];
        bodies.extend(self.fast_body);
        bodies
    }

    /// The type of the elements of a capture that is [staged](Self::staged).
    pub fn staged_element(&self, capture: usize) -> &Type {
        match &self.captures[capture].ty {
            Type::Span(element, _) => element,
            _ => unreachable!("only views are staged"),
        }
    }

    /// Whether any of its functions has an atomic access.
    pub fn has_atomics(&self) -> bool {
        self.has_operation(|operation| matches!(operation, Operation::Atomic(..)))
    }

    /// Whether any of its functions calls `exp` or one of its kin.
    pub fn has_approximations(&self) -> bool {
        self.has_operation(|operation| match operation {
            Operation::Intrinsic(intrinsic, _) => intrinsic.lowering == Lowering::Approximate,
            _ => false,
        })
    }

    fn has_operation(&self, is_wanted: fn(&Operation) -> bool) -> bool {
        let mut found = false;
        for function in &self.functions {
            walk(&function.body, &mut |statement| {
                found |= matches!(statement, Statement::Let(_, operation) if is_wanted(operation));
            });
        }
        found
    }

    /// Whether it may write a view that lies inside a captured value.
    pub fn writes_inner_views(&self) -> bool {
        let mut captures = self.captures.iter();
        captures.any(|capture| capture.ty.holds_written())
    }

    /// Whether a launch may print.
    pub fn prints(&self) -> bool {
        self.sites
            .iter()
            .any(|site| matches!(site.report, Report::Print { .. }))
    }
}

impl Function {
    /// The type of `value`.
    pub fn type_of(&self, value: Value) -> &Type {
        &self.values[value.0].ty
    }

    /// A value that nothing defines yet.
    pub fn new_value(&mut self, ty: Type) -> Value {
        self.values.push(Variable { name: None, ty });
        Value(self.values.len() - 1)
    }

    /// Appends to `block` the definition of a new value.
    pub fn define(&mut self, block: &mut Block, ty: Type, operation: Operation) -> Value {
        let value = self.new_value(ty);
        block.push(Statement::Let(value, operation));
        value
    }

    /// The values to which it takes a reference.
    pub(crate) fn borrowed_values(&self) -> HashSet<Value> {
        let mut borrowed = HashSet::new();
        walk(&self.body, &mut |statement| {
            if let Statement::Let(_, Operation::Address { place, .. }) = statement
                && let Root::Value(value) = place.root
            {
                borrowed.insert(value);
            }
        });
        borrowed
    }

    /// Its result and the statements before that, if it returns only at its very end.
    pub(crate) fn only_return(&self) -> Option<(Value, &[Statement])> {
        let (&Statement::Return(result), before) = self.body.split_last()? else {
            return None;
        };
        let mut returns_early = false;
        walk(before, &mut |statement| {
            returns_early |= matches!(statement, Statement::Return(_));
        });
        (!returns_early).then_some((result, before))
    }

    /// Each value that is a whole captured view, with the number of its capture.
    pub fn captured_views(&self) -> Vec<(Value, usize)> {
        let mut views = Vec::new();
        for statement in &self.body {
            if let Statement::Let(value, Operation::Load(place)) = statement
                && let Root::Capture(capture) = place.root
                && place.path.is_empty()
                && matches!(self.type_of(*value), Type::Span(..))
            {
                views.push((*value, capture));
            }
        }
        views
    }
}
