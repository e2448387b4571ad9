//! A kernel's source, as constants. Names are resolved by lexical scope, as in Rust.
#![allow(missing_docs)] // The variants are named after the Rust syntax that they hold.

/// An index into [`Facts`](super::Facts).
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
    pub indices: &'static [Name],
    pub captures: &'static [Usage],
    pub body: Node,
    /// Roughly the operations per index, or `None` if a loop makes that unknowable.
    pub cost: Option<u32>,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Write {
    Never,
    Sometimes,
    /// Every index writes its element.
    Always,
    /// Every index assigns its whole element, and none reads it.
    Blind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subscript {
    /// The kernel's index number `index`, plus a literal. Its check can be hoisted.
    Near {
        index: usize,
        offset: i32,
    },
    Other,
}

#[derive(Debug)]
pub enum Expr {
    Bool(bool),
    Int {
        value: i128,
        ty: Slot,
    },
    /// Digits, so that they are rounded once, to the inferred type.
    Float {
        digits: &'static str,
        ty: Slot,
    },
    /// A path such as `f64::EPSILON`, as an index into the facts' constants.
    Constant(usize),
    Name(Name),
    Tuple(Nodes),
    Array(Nodes),
    Repeat {
        element: Node,
        ty: Slot,
    },
    Field(Node, Name),
    /// `hoisted` is the mask of the axes whose subscripts are [`Subscript::Near`].
    Index {
        base: Node,
        index: Node,
        hoisted: u8,
        line: Line,
    },
    Borrow(Node),
    Deref(Node),
    Not(Node),
    Negate(Node, Line),
    Binary(Operator, Node, Node, Line),
    Assign(Node, Node),
    Compound(Operator, Node, Node, Line),
    Cast(Node, Slot),
    /// A function or a method, whose receiver is the first argument.
    Call {
        name: Name,
        arguments: Nodes,
        callee: Slot,
        line: Line,
    },
    Block {
        label: Label,
        statements: &'static [Statement],
        tail: Option<Node>,
    },
    If {
        condition: Node,
        then: Node,
        otherwise: Option<Node>,
    },
    Loop {
        label: Label,
        body: Node,
    },
    While {
        label: Label,
        condition: Node,
        body: Node,
    },
    For {
        label: Label,
        pattern: &'static Pattern,
        start: Node,
        end: Node,
        inclusive: bool,
        body: Node,
    },
    Break(Label, Option<Node>),
    Continue(Label),
    Return(Option<Node>),
}

#[derive(Debug)]
pub enum Statement {
    Let(Pattern, Expr, Line),
    /// A `let` with no value yet.
    Declare(Name, Slot),
    Run(Expr, Line),
}

#[derive(Debug)]
pub enum Pattern {
    Ignore,
    Bind(Name),
    /// A tuple or an array. `rest` is the position of its `..`.
    Sequence {
        items: &'static [Pattern],
        rest: Option<usize>,
    },
    Deref(&'static Pattern),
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
