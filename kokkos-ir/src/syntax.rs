//! A kernel's source, as constants. Names are resolved by lexical scope, as in Rust.
#![allow(missing_docs)] // The variants are named after the Rust syntax that they hold.

pub use crate::analyse::Derivations;

/// An index into [`Facts`](crate::Facts).
pub type Slot = usize;
pub type Line = u32;
pub type Name = &'static str;
pub type Label = Option<Name>;
pub type Node = &'static Expr;
pub type Nodes = &'static [Expr];

/// One `kernel!`.
#[derive(Debug)]
pub struct KernelSyntax {
    pub file: &'static str,
    pub line: Line,
    /// Whether integer overflow is a fault, as in a debug build.
    pub checks_overflow: bool,
    pub math: Math,
    /// Whether it is a `host_kernel!`, which has no body here.
    pub is_host_only: bool,
    /// For a `team_kernel!`, what its loops are like.
    pub team: Option<TeamSyntax>,
    pub indices: &'static [Name],
    pub captures: &'static [Usage],
    pub body: Node,
    /// Roughly the operations per index, or `None` if a loop makes that unknowable.
    pub cost: Option<u32>,
    /// What has been found out about its launches so far.
    pub derivations: &'static Derivations,
}

#[derive(Clone, Copy, Debug)]
pub struct TeamSyntax {
    /// Whether some team loop has another inside it.
    pub nests: bool,
    /// How many scratch arrays it declares.
    pub scratches: usize,
}

/// How far a device may depart from IEEE 754.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Math {
    Exact,
    Contract,
    Fast,
}

/// A marked function, or a `device_fn!`.
#[derive(Debug)]
pub struct FunctionSyntax {
    pub name: Name,
    pub file: &'static str,
    pub line: Line,
    pub checks_overflow: bool,
    /// For a `device_fn!`, the names of the items of a first parameter, which `parameters` leaves out.
    pub captures: Option<&'static [Name]>,
    pub parameters: &'static [(Pattern, Slot)],
    /// Whether it has a receiver other than `&self`. If that is a reference, it may be a mutable one.
    pub mutates_receiver: bool,
    /// Whether it has `#[track_caller]`, so that its faults name the line that calls it.
    pub tracks_caller: bool,
    pub output: Slot,
    pub body: Node,
}

/// How a kernel uses one capture.
#[derive(Debug)]
pub struct Usage {
    pub name: Name,
    pub write: Write,
    /// Whether it is used other than by indexing it or asking its extents.
    pub escapes: bool,
    /// The subscripts of each place that indexes it.
    pub sites: &'static [&'static [Subscript]],
    /// Whether the CPU's fast loop also skips its predicted checks in the marked functions that it
    /// is passed to.
    pub is_lent: bool,
}

impl Usage {
    /// Whether one of the [`sites`](Self::sites) is the kernel's own index, as in `x[i]`.
    pub fn is_own_index(site: &[Subscript]) -> bool {
        matches!(site, [Subscript::Near { offset: 0, .. }])
    }

    /// The axis on which every element that the kernel uses lies near the kernel's index number
    /// `index`, and the greatest distance from that. For `a[[k, i]] + a[[0, i - 2]]` in `|i|`, those
    /// are 1 and 2.
    #[inline]
    pub fn axis_near(&self, index: usize) -> Option<(usize, u32)> {
        if self.escapes || matches!(self.write, Write::Shared | Write::Adds) {
            return None;
        }
        let distance = |subscript: &Subscript| match *subscript {
            Subscript::Near {
                index: near,
                offset,
            } if near == index => Some(offset.unsigned_abs()),
            _ => None,
        };
        let first = self.sites.first()?;
        let axis = first
            .iter()
            .position(|subscript| distance(subscript).is_some())?;
        let mut radius = 0;
        for site in self.sites {
            radius = radius.max(distance(site.get(axis)?)?);
        }
        Some((axis, radius))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Write {
    Never,
    Sometimes,
    /// Every index writes its element.
    Always,
    /// Every index assigns its whole element, and none reads it.
    Blind,
    /// With stores or atomics, at any element.
    Shared,
    /// Only with atomic additions whose old values are unused, so they may go into private copies.
    Adds,
}

impl Write {
    /// Whether the kernel assigns to elements, which the write rule then keeps apart.
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Sometimes | Self::Always | Self::Blind)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subscript {
    /// The kernel's index number `index`, plus a literal.
    Near {
        index: usize,
        offset: i32,
    },
    Other,
}

/// An operator's slot says whether it is built in or the user's.
#[derive(Debug)]
#[rustfmt::skip]
pub enum Expr {
    Bool(bool),
    Int { value: i128, ty: Slot },
    /// Digits, so that they are rounded once, to the inferred type.
    Float { digits: &'static str, ty: Slot },
    /// A path such as `f64::EPSILON`, as an index into the facts' constants.
    Constant(usize),
    Name(Name),
    Tuple(Nodes),
    /// It has at least one element.
    Array(Nodes),
    /// `[]`, whose type no element shows. As the subscript of a view of rank 0, it is the empty tuple instead.
    EmptyArray(Slot),
    Repeat { element: Node, ty: Slot },
    /// A struct, or the variant `name` of an enum.
    Construct { name: Name, fields: &'static [(Name, Expr)], rest: Option<Node>, ty: Slot },
    Field(Node, Name),
    /// The slot says whether it is built in or the user's `Index`.
    Index { base: Node, index: Node, callee: Slot, line: Line },
    Range { start: Option<Node>, end: Option<Node>, inclusive: bool },
    /// A string literal, which only `expect` takes.
    Text(&'static str),
    /// The subscripts of an access. On the axes of the mask they do not seem to depend on data, so
    /// the CPU's fast loop does not check them.
    Predicted { axes: u8, index: Node },
    Borrow { place: Node, mutable: bool },
    Deref(Node),
    Not(Node, Slot),
    Negate(Node, Slot, Line),
    Binary(Operator, Node, Node, Slot, Line),
    /// `&&` or `||`.
    Logical(Operator, Node, Node),
    Assign(Node, Node),
    Compound(Operator, Node, Node, Slot, Line),
    Cast(Node, Slot),
    /// A function or a method, whose receiver is the first argument. A free function has no type
    /// before its name.
    Call { name: Name, is_free: bool, arguments: Nodes, callee: Slot, line: Line },
    /// `moved` lists the names that a `move` closure may copy.
    Closure { parameters: &'static [Pattern], moved: &'static [Name], body: Node },
    /// A call of a closure that a variable or a parameter names.
    Invoke(Name, Nodes),
    /// `print!` and its kin, and `panic!`. The slot formats the arguments.
    Print { arguments: Nodes, format: Slot, to_stderr: bool },
    Panic { arguments: Nodes, format: Slot, template: &'static str, line: Line },
    Block { label: Label, statements: &'static [Statement], tail: Option<Node> },
    If { condition: Node, then: Node, otherwise: Option<Node> },
    /// A `let` in a condition.
    Let(&'static Pattern, Node),
    Match(Node, &'static [Arm]),
    Loop { label: Label, body: Node },
    While { label: Label, condition: Node, body: Node },
    For { label: Label, pattern: &'static Pattern, over: Node, body: Node },
    Break(Label, Option<Node>),
    Continue(Label),
    Return(Option<Node>),
    /// `?` on an `Option`.
    Try(Node),
    /// `number` counts the kernel's scratch arrays.
    Scratch { number: usize, extents: Node, init: Node, ty: Slot, line: Line },
    /// Each range is its start and end. `body` is a closure, and `nests` says whether it has team loops.
    TeamLoop { ranges: &'static [[Expr; 2]], body: Node, nests: bool, action: &'static TeamAction, line: Line },
}

/// What a team loop does with its closure's values. A slot has the loop's result and its reducer.
#[derive(Debug)]
#[rustfmt::skip]
pub enum TeamAction {
    ForEach,
    Reduce { reducer: Expr, slot: Slot },
    Scan { reducer: Expr, slot: Slot, kind: Expr, store: Expr },
}

#[derive(Debug)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Node>,
    pub body: Node,
}

#[derive(Debug)]
#[rustfmt::skip]
pub enum Statement {
    Let { pattern: Pattern, value: Expr, otherwise: Option<Node>, line: Line },
    /// A `let` with no value yet.
    Declare(Name, Slot),
    Run(Expr, Line),
}

#[derive(Debug)]
#[rustfmt::skip]
pub enum Pattern {
    Ignore,
    Bind { name: Name, by_reference: bool, is_mutable: bool, inner: &'static Pattern },
    /// A tuple, an array or a slice. `rest` is the position of its `..`.
    Sequence { items: &'static [Pattern], rest: Option<usize> },
    /// A tuple struct, or such a variant of an enum.
    Positional { name: Name, items: &'static [Pattern], rest: Option<usize> },
    /// A struct, or a variant of an enum.
    Named { name: Name, fields: &'static [(Name, Pattern)] },
    Deref(&'static Pattern),
    Equal(Bound),
    Range { start: Option<Bound>, end: Option<Bound>, inclusive: bool },
    Either(&'static [Pattern]),
}

/// A value in a pattern. It has the type of what it is matched against.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    Bool(bool),
    Int(i128),
    Float(&'static str),
    Constant(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
}
