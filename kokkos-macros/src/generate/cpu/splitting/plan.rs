//! Divides a pass into its head, its filter and its tail, and decides whether splitting pays.
//!
//! Splitting costs about ten instructions a pass. It pays only in a loop that the optimiser cannot
//! vectorise as it is, and whose head has enough arithmetic.

use super::changing::Changing;
use super::loads::{Extractor, Load};
use crate::analyse::{CaptureTable, call_cost};
use crate::emit::generated_name;
use crate::generate::cpu::lockstep::{bindings, literal_passes};
use crate::generate::cpu::lockstep::{borrowers, has_let, has_obstacle, jumps};
use crate::inspect::{is_compound_assignment, last_name, plain_name, strip_parens};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprForLoop, Ident, Local, Pat, RangeLimits, Stmt, parse_quote};

/// The fewest operations of a head and a filter that repay the split.
const MIN_COST: u32 = 8;
/// Without a filter, there is no mispredicted branch to save.
const MIN_COST_WITHOUT_FILTER: u32 = 16;
/// A guess at the operations of a user's function.
const FUNCTION_COST: u32 = 8;
/// A built-in function that costs this much is a call, and keeps a loop from being vectorised.
const LIBRARY_CALL_COST: u32 = 40;

pub(super) struct Plan {
    pub(super) head: Vec<Definition>,
    pub(super) filter: Option<Filter>,
    pub(super) tail: Vec<Stmt>,
    /// The variables of the head that may be references, and so cannot move into buffers.
    pub(super) borrowers: Vec<Ident>,
}

/// A `let` of the head, without the `loads` that were in it.
pub(super) struct Definition {
    pub(super) loads: Vec<Load>,
    pub(super) statement: Local,
    pub(super) names: Vec<Ident>,
}

impl Definition {
    pub(super) fn may_borrow(&self, borrowers: &[Ident]) -> bool {
        self.names.iter().any(|name| borrowers.contains(name))
    }
}

pub(super) struct Filter {
    pub(super) loads: Vec<Load>,
    pub(super) condition: Expr,
}

pub(super) fn of(
    captures: &CaptureTable,
    changing: &Changing<'_>,
    for_loop: &ExprForLoop,
) -> Option<Plan> {
    if !has_plain_form(for_loop) || changing.is_in(&for_loop.pat) {
        return None;
    }
    let mut divider = Divider {
        changing,
        extractor: Extractor::new(captures, names_in(&for_loop.pat)),
        tail: for_loop.body.stmts.clone(),
    };
    let mut head = Vec::new();
    while let Some(definition) = divider.take_definition() {
        head.push(definition);
    }
    let filter = divider.take_filter();
    if filter.is_none() {
        head.extend(divider.take_term());
    }

    let statements = head
        .iter()
        .map(|definition| Stmt::Local(definition.statement.clone()));
    let borrowers = borrowers(captures, &Vec::from_iter(statements));
    let mut price = Price::default();
    for definition in &head {
        // What the tail must compute again is no gain, unless it helps to filter.
        if filter.is_some() || !definition.may_borrow(&borrowers) {
            price.visit_local_mut(&mut definition.statement.clone());
        }
    }
    let extractor = &divider.extractor;
    let pays = if let Some(filter) = &filter {
        price.visit_expr_mut(&mut filter.condition.clone());
        extractor.has_unpredicted && price.operations >= MIN_COST
    } else {
        extractor.has_gather && price.operations >= MIN_COST_WITHOUT_FILTER && !price.calls_library
    };
    pays.then(|| Plan {
        head,
        filter,
        tail: divider.tail,
        borrowers,
    })
}

/// Whether it is a `for k in a..b` that runs all its passes, and has no long loop inside it.
fn has_plain_form(for_loop: &ExprForLoop) -> bool {
    let Expr::Range(range) = strip_parens(&for_loop.expr) else {
        return false;
    };
    let is_half_open = matches!(range.limits, RangeLimits::HalfOpen(_)) && range.end.is_some();
    let jumps = jumps(&for_loop.body, for_loop.label.as_ref());
    let breaks = jumps.iter().any(|jump| matches!(jump, Expr::Break(_)));
    let mut inner = LongLoops::default();
    inner.visit_block_mut(&mut for_loop.body.clone());
    is_half_open && !breaks && !inner.is_found && !has_obstacle(&for_loop.body.stmts)
}

pub(super) fn names_in(pattern: &Pat) -> Vec<Ident> {
    let bindings = bindings(pattern).into_iter();
    bindings.map(|binding| binding.ident).collect()
}

/// Takes what can run ahead from the start of `tail`.
struct Divider<'a> {
    changing: &'a Changing<'a>,
    extractor: Extractor<'a>,
    tail: Vec<Stmt>,
}

impl Divider<'_> {
    fn extract(&mut self, expr: &mut Expr, declared: &[Ident]) -> Option<Vec<Load>> {
        if self.changing.is_in(&*expr) {
            return None;
        }
        self.extractor.extract(expr, declared)
    }

    fn definition(&mut self, mut statement: Local) -> Option<Definition> {
        let names = names_in(&statement.pat);
        let init = statement.init.as_mut()?;
        if init.diverge.is_some() || self.changing.is_in(&statement.pat) {
            return None;
        }
        let loads = self.extract(&mut init.expr, &names)?;
        Some(Definition {
            loads,
            statement,
            names,
        })
    }

    fn take_definition(&mut self) -> Option<Definition> {
        let Stmt::Local(statement) = self.tail.first()? else {
            return None;
        };
        let definition = self.definition(statement.clone())?;
        self.tail.remove(0);
        Some(definition)
    }

    /// Takes the condition of an `if` around all the rest, or of an `if … { continue; }`.
    fn take_filter(&mut self) -> Option<Filter> {
        let [Stmt::Expr(Expr::If(branch), _), rest @ ..] = &self.tail[..] else {
            return None;
        };
        let test = &branch.cond;
        if has_let(test) || branch.else_branch.is_some() {
            return None;
        }
        let (mut condition, tail) = match (&branch.then_branch.stmts[..], rest) {
            ([Stmt::Expr(Expr::Continue(jump), _)], _) if jump.label.is_none() => {
                (parse_quote!(!(#test)), rest.to_vec())
            }
            (inside, []) => (Expr::clone(test), inside.to_vec()),
            _ => return None,
        };
        let loads = self.extract(&mut condition, &[])?;
        self.tail = tail;
        Some(Filter { loads, condition })
    }

    /// Takes the right side of a `sum += …`, as the definition of a new variable.
    fn take_term(&mut self) -> Option<Definition> {
        let Stmt::Expr(Expr::Binary(update), semicolon) = self.tail.first()? else {
            return None;
        };
        if !is_compound_assignment(&update.op) || plain_name(&update.left).is_none() {
            return None;
        }
        let mut update = update.clone();
        let semicolon = *semicolon;
        let term = generated_name("term");
        let value = std::mem::replace(&mut *update.right, parse_quote!(#term));
        let Stmt::Local(statement) = parse_quote!(let #term = #value;) else {
            unreachable!("that is a `let`")
        };
        let definition = self.definition(statement)?;
        self.tail[0] = Stmt::Expr(Expr::Binary(update), semicolon);
        Some(definition)
    }
}

/// Looks for a loop that the optimiser will not unroll.
#[derive(Default)]
struct LongLoops {
    is_found: bool,
}

impl VisitMut for LongLoops {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.is_found |= match &*expr {
            Expr::ForLoop(inner) => literal_passes(inner).is_none(),
            Expr::While(_) | Expr::Loop(_) => true,
            _ => false,
        };
        visit_mut::visit_expr_mut(self, expr);
    }
}

/// Roughly what some code costs.
#[derive(Default)]
struct Price {
    operations: u32,
    calls_library: bool,
}

impl Price {
    fn call(&mut self, name: Option<&Ident>) -> u32 {
        let cost = name.and_then(|name| call_cost(&name.to_string()));
        self.calls_library |= cost >= Some(LIBRARY_CALL_COST);
        cost.unwrap_or(FUNCTION_COST)
    }
}

impl VisitMut for Price {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.operations += match &*expr {
            Expr::Binary(binary) if matches!(binary.op, BinOp::Div(_)) => 4,
            Expr::Binary(_) => 1,
            Expr::Call(call) => self.call(last_name(&call.func)),
            Expr::MethodCall(call) => self.call(Some(&call.method)),
            _ => 0,
        };
        visit_mut::visit_expr_mut(self, expr);
    }
}
