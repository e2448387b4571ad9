//! Which loops the lanes go through together.
//!
//! | The loop | What is done |
//! |---|---|
//! | A `for` that the optimiser will unroll, or whose range differs between lanes | Nothing |
//! | Any other `for` with no `break` or `continue` | The lanes share its counter |
//! | A `while`, a `loop`, or a `for` with those | Also a mask, of the lanes that are still in it |
//!
//! A loop or an `if` around one of these is shared too. The innermost one decides whether it pays:
//!
//! - If neighbouring lanes use neighbouring elements, it is vectorised, and many lanes are best.
//! - With a mask, all lanes take as long as the slowest, so there are fewer.
//! - Otherwise the only gain is that chains of arithmetic overlap, as in the sum of a matrix's row.
//!   That takes a long loop, and only a few lanes, since each reads its own part of memory.

use super::contents::{self, Pass, UNROLLED_SIZE, has_let, is_constant, jumps, literal_passes};
use super::variation::{Variation, Variations};
use crate::analyse::{CaptureTable, Write};
use crate::inspect::{identifiers, strip_parens};
use quote::ToTokens;
use syn::{BinOp, Block, Expr, ExprForLoop, ExprIf, Ident, Label, Stmt, parse_quote};

const CONTIGUOUS_LANES: usize = 128;
const MASKED_LANES: usize = 32;
const STRIDED_LANES: usize = 16;
/// The fewest passes of a strided loop that repay moving the variables into lanes.
const MIN_STRIDED_PASSES: usize = 32;

pub(super) struct Plan {
    pub(super) steps: Vec<Step>,
    /// The most lanes.
    pub(super) width: usize,
    /// The form is worth running if any of these holds.
    pub(super) gains: Vec<Gain>,
    /// The body's statements.
    pub(super) statements: Vec<Stmt>,
}

/// When one shared loop repays lockstep.
pub(super) enum Gain {
    Always,
    /// If this range has at least so many passes. It names no variable of the body.
    IfLong(Box<Expr>, usize),
}

/// One statement of a block.
pub(super) struct Step {
    pub(super) statement: Stmt,
    pub(super) sharing: Sharing,
}

pub(super) enum Sharing {
    /// Each lane runs the statement by itself.
    None,
    /// It is a `for`, and these are the steps of its body.
    Loop(Vec<Step>),
    /// It is an `if` with no `else`, and these are the steps of its body.
    Branch(Vec<Step>),
    /// It is a loop that the lanes may leave at different times. Nothing in it is shared.
    MaskedLoop,
}

/// The plan for the analysed `body` of a closure with these `indices`, if it has a loop to share.
pub(super) fn of(captures: &CaptureTable, indices: &[Ident], body: &Expr) -> Option<Plan> {
    let statements = match strip_parens(body) {
        Expr::Block(block) if block.label.is_none() => block.block.stmts.clone(),
        other => vec![Stmt::Expr(other.clone(), None)],
    };
    if captures.may_change_rows() || contents::has_obstacle(&statements) {
        return None;
    }
    let mut planner = Planner {
        width: CONTIGUOUS_LANES,
        gains: Vec::new(),
        depth: 0,
        locals: contents::declared_names(&statements),
    };
    planner.locals.extend_from_slice(indices);
    let steps = planner.steps(&statements, Variations::new(captures, indices.last()?));
    let last_shared = steps.iter().rposition(Step::is_shared)?;

    // An index may wait for another through an atomic, as for a lock. It would wait for ever if that
    // one were held up at a shared loop.
    for statement in &statements[..=last_shared] {
        for name in identifiers(statement.to_token_stream()) {
            let write = captures.lookup(&name).map(|capture| capture.write());
            if matches!(write, Some(Write::Shared | Write::Adds)) {
                return None;
            }
        }
    }
    Some(Plan {
        steps,
        width: planner.width,
        gains: planner.gains,
        statements,
    })
}

/// Whether a `for` over `sequence` has items that each lane can copy, and runs no code of the user's
/// to make them.
fn has_plain_items(sequence: &Expr) -> bool {
    match strip_parens(sequence) {
        Expr::Range(range) => range.end.is_some(),
        Expr::MethodCall(call) if call.method == "rev" || call.method == "step_by" => {
            has_plain_items(&call.receiver)
        }
        Expr::MethodCall(call) => call.method == "extents",
        _ => false,
    }
}

impl Step {
    pub(super) fn is_shared(&self) -> bool {
        !matches!(self.sharing, Sharing::None)
    }
}

struct Planner {
    width: usize,
    gains: Vec<Gain>,
    /// How many blocks are around the present statement, with the body's own.
    depth: usize,
    /// The indices, and all the variables that the body declares.
    locals: Vec<Ident>,
}

impl Planner {
    fn steps(&mut self, statements: &[Stmt], mut variations: Variations<'_>) -> Vec<Step> {
        self.depth += 1;
        let mut steps = Vec::new();
        for statement in statements {
            let sharing = match statement {
                Stmt::Expr(expr, _) => self.sharing(expr, &variations),
                Stmt::Local(local) => {
                    variations.declare(local);
                    Sharing::None
                }
                _ => Sharing::None,
            };
            steps.push(Step {
                statement: statement.clone(),
                sharing,
            });
        }
        self.depth -= 1;
        steps
    }

    fn sharing(&mut self, expr: &Expr, variations: &Variations<'_>) -> Sharing {
        match expr {
            Expr::ForLoop(for_loop) => self.for_loop(for_loop, variations),
            Expr::If(branch) => self.branch(branch, variations),
            Expr::While(while_loop) => {
                let condition = &while_loop.cond;
                let body = &while_loop.body;
                self.masked(&parse_quote!({ if #condition #body }), variations.clone())
            }
            // One with no `break`, or with a value, has a type that the form would not have.
            Expr::Loop(endless) if ends_with_no_value(&endless.body, endless.label.as_ref()) => {
                self.masked(&endless.body, variations.clone())
            }
            _ => Sharing::None,
        }
    }

    fn branch(&mut self, branch: &ExprIf, variations: &Variations<'_>) -> Sharing {
        // The variables of an `if let` would need lanes of their own.
        if has_let(&branch.cond) || branch.else_branch.is_some() {
            return Sharing::None;
        }
        let steps = self.steps(&branch.then_branch.stmts, variations.clone());
        if steps.iter().any(Step::is_shared) {
            Sharing::Branch(steps)
        } else {
            Sharing::None
        }
    }

    fn for_loop(&mut self, for_loop: &ExprForLoop, outer: &Variations<'_>) -> Sharing {
        let range = strip_parens(&for_loop.expr);
        if !has_plain_items(range) || outer.of(range) != Variation::Uniform {
            return Sharing::None;
        }
        let mut variations = outer.clone();
        if !variations.bind(&for_loop.pat, Variation::Uniform) {
            return Sharing::None;
        }
        let pass = Pass::of(&for_loop.body, variations.clone());
        let most_unrolled = UNROLLED_SIZE / pass.size.max(1);
        let passes = literal_passes(for_loop);
        if !pass.has_loop && passes.is_some_and(|passes| passes <= most_unrolled) {
            return Sharing::None;
        }
        if !jumps(&for_loop.body, for_loop.label.as_ref()).is_empty() {
            return self.masked(&for_loop.body, variations);
        }

        let steps = self.steps(&for_loop.body.stmts, variations);
        if steps.iter().any(Step::is_shared) {
            return Sharing::Loop(steps);
        }
        if pass.has_loop {
            return Sharing::None;
        }
        let if_long = |least| Gain::IfLong(Box::new(range.clone()), least);
        if pass.is_strided() {
            let is_short = passes.is_some_and(|passes| passes < MIN_STRIDED_PASSES);
            if !pass.is_chained || is_short || !self.is_known_ahead(range) {
                return Sharing::None;
            }
            self.width = self.width.min(STRIDED_LANES);
            self.gains.push(if_long(MIN_STRIDED_PASSES));
        } else if is_constant(outer, range) && self.is_known_ahead(range) {
            self.gains.push(if_long(most_unrolled + 1));
        } else {
            self.gains.push(Gain::Always);
        }
        Sharing::Loop(steps)
    }

    /// A mask costs more than it gains unless the loop over the lanes is vectorised.
    fn masked(&mut self, body: &Block, variations: Variations<'_>) -> Sharing {
        let pass = Pass::of(body, variations);
        if pass.has_loop || pass.is_strided() {
            return Sharing::None;
        }
        self.width = self.width.min(MASKED_LANES);
        self.gains.push(Gain::Always);
        Sharing::MaskedLoop
    }

    /// Whether the uniform `range` can be evaluated before any statement of the body.
    fn is_known_ahead(&self, range: &Expr) -> bool {
        let names = identifiers(range.to_token_stream());
        let is_always_reached = self.depth == 1;
        !names.iter().any(|name| self.locals.contains(name))
            && cannot_fault(range, is_always_reached)
    }
}

fn ends_with_no_value(body: &Block, label: Option<&Label>) -> bool {
    let mut ends = false;
    for jump in jumps(body, label) {
        match jump {
            Expr::Break(end) if end.expr.is_some() => return false,
            Expr::Break(_) => ends = true,
            _ => {}
        }
    }
    ends
}

/// Whether the uniform `expr` is safe to evaluate early. A division by zero in it must not be
/// reported in place of a fault that comes before it.
///
/// Other arithmetic faults only in a build that checks for overflow. It counts as safe if the body
/// `is_always_reached` there, and not as in `if n > 0 { for k in 0..n - 1 { … } }`.
fn cannot_fault(expr: &Expr, is_always_reached: bool) -> bool {
    let is_literal = |expr: &Expr| matches!(strip_parens(expr), Expr::Lit(_));
    let is_safe = |part: &Expr| cannot_fault(part, is_always_reached);
    match strip_parens(expr) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Binary(binary) => {
            let divides = matches!(binary.op, BinOp::Div(_) | BinOp::Rem(_));
            let may_fault = divides && !is_literal(&binary.right);
            is_always_reached && !may_fault && is_safe(&binary.left) && is_safe(&binary.right)
        }
        Expr::Range(range) => {
            range.start.as_deref().is_none_or(is_safe) && range.end.as_deref().is_none_or(is_safe)
        }
        Expr::Cast(cast) => is_safe(&cast.expr),
        Expr::Field(field) => is_safe(&field.base),
        Expr::Unary(unary) => is_always_reached && is_safe(&unary.expr),
        Expr::MethodCall(call) => is_safe(&call.receiver) && call.args.iter().all(is_literal),
        _ => false,
    }
}
