//! One pass over a kernel's body that tells locals from captures.

mod declarations;
mod rebinding;
mod team;

pub(crate) use team::{Scratch, TEAM};

use super::capture::{FieldPath, Site};
use super::certainty::runs_as_written;
use super::cost::call_cost;
use super::role::Role;
use super::scope::Scopes;
use super::sharing::role_of_receiver;
use super::{Analysis, BodyKind, CaptureTable, subscripts};
use crate::attributes::replace_expr;
use crate::hygiene::untagged;
use crate::inspect::{has_attribute, is_capitalised, plain_name, strip_parens};
use crate::std_macros::MessageMacro;
use proc_macro2::Span;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Error, Expr, ExprIndex, Ident, Pat, Result, UnOp, parse_quote};
use team::TeamState;

pub(super) fn walk(
    owner: BodyKind,
    team: Option<Ident>,
    indices: &[Ident],
    parameters: &mut [Pat],
    body: &mut Expr,
) -> Result<Analysis> {
    let mut walker = Walker {
        owner,
        indices,
        cost: Some(0),
        ..Walker::default()
    };
    walker.teams.name = team;
    indices.iter().for_each(|index| walker.scopes.bind(index));
    parameters
        .iter_mut()
        .for_each(|parameter| walker.visit_pat_mut(parameter));
    let is_certain = runs_as_written(body);
    walker.visit_expr_mut(body);
    if !is_certain {
        walker.captures.make_all_conditional();
    }
    let Walker {
        error,
        captures,
        scopes,
        cost,
        teams: TeamState {
            scratches, nests, ..
        },
        ..
    } = walker;
    error.map_or(
        Ok(Analysis {
            captures,
            mentions: scopes.into_mentions(),
            cost,
            scratches,
            nests,
        }),
        Err,
    )
}

#[derive(Default)]
pub(super) struct Walker<'a> {
    pub(super) owner: BodyKind,
    pub(super) indices: &'a [Ident],
    pub(super) scopes: Scopes,
    pub(super) captures: CaptureTable,
    teams: TeamState,
    /// How many closures, other than those of `for_each` and `reduce`, enclose the present expression.
    pub(super) closures: usize,
    /// How many branches and loops enclose the present expression.
    branches: usize,
    /// Whether the present pattern can fail, which makes its capitalised names constants.
    pub(super) is_refutable: bool,
    pub(super) labels: Vec<Ident>,
    /// The names in scope that a host kernel leaves for rustc to resolve, as they hide any outer variable.
    pub(super) own_names: Vec<String>,
    pub(super) cost: Option<u32>,
    pub(super) error: Option<Error>,
}

impl Walker<'_> {
    pub(super) fn fail(&mut self, at: impl ToTokens, message: String) {
        self.error
            .get_or_insert_with(|| Error::new_spanned(at, message));
    }

    fn charge(&mut self, operations: Option<u32>) {
        self.cost = self
            .cost
            .zip(operations)
            .map(|(cost, more)| cost.saturating_add(more));
    }

    /// The entry of the capture or the scratch array that `expr` is.
    fn entry(&mut self, expr: &Expr, role: Role) -> Option<usize> {
        if let Some(scratch) = plain_name(expr).and_then(|name| self.scopes.scratch(name)) {
            return Some(scratch);
        }
        // It may be a unit struct or a variant, which the host can simply name.
        let is_named = |path: &FieldPath| role == Role::Value && path.looks_constant();
        let path = self
            .captured_path(expr)
            .filter(|path| !(self.owner == BodyKind::HostKernel && is_named(path)))?;
        if self.teams.name.as_ref() == Some(&path.root) {
            self.fail(
                expr,
                format!(
                    "`{}` can only be the receiver of `for_each`, `reduce`, `scan` or `scratch`",
                    path.root
                ),
            );
        }
        Some(self.captures.entry(path))
    }

    fn captured_path(&mut self, expr: &Expr) -> Option<FieldPath> {
        let path = FieldPath::of(expr)
            .filter(|path| !self.scopes.is_local(&path.root) && path.root != "None")?;
        if self.owner == BodyKind::Function
            || self.own_names.contains(&untagged(&path.root.to_string()))
        {
            return None;
        }
        // `self` and constants cannot be bound, which the hygiene check needs.
        if path.root != "self" && !is_capitalised(&path.root) {
            self.scopes.mention(&path.root);
        }
        Some(path)
    }

    pub(super) fn place(&mut self, expr: &mut Expr, role: Role) {
        if let Some(entry) = self.entry(expr, role) {
            return self.whole_capture(expr, entry, role);
        }
        match expr {
            Expr::Path(_) => self.name(expr, role),
            Expr::Index(index) => self.element(index, role),
            Expr::Field(field) => self.place(&mut field.base, role.of_container()),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.place(&mut unary.expr, role.of_container());
            }
            Expr::Paren(inner) => self.place(&mut inner.expr, role),
            Expr::Group(inner) => self.place(&mut inner.expr, role),
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. })
                if role == Role::Overwritten =>
            {
                elems.iter_mut().for_each(|target| self.place(target, role));
            }
            _ => self.value(expr),
        }
    }

    /// A path that is no capture.
    fn name(&mut self, expr: &mut Expr, role: Role) {
        let start = self
            .teams
            .loops
            .last()
            .map(|around| around.start)
            .filter(|_| role.writes());
        match plain_name(expr).cloned() {
            Some(name) if start.is_some_and(|start| self.scopes.is_bound_before(&name, start)) => {
                self.fail(&name, format!("a team loop cannot change `{name}`, since its indices run at once; use `team.reduce`, or scratch"));
            }
            Some(name) if self.scopes.is_closure(&name) => {
                self.fail(
                    &name,
                    format!(
                        "closure `{name}` can only be called, or given to `map` or `array::from_fn`"
                    ),
                );
            }
            Some(name) if self.scopes.is_local(&name) => self.scopes.mention(&name),
            Some(name) if name != "None" && self.owner == BodyKind::Function => {
                *expr = Expr::Verbatim(name.into_token_stream())
            }
            _ => {}
        }
    }

    /// The callee of a call: a local closure, or else an item, which a device's copy marks as verbatim.
    fn callee(&mut self, callee: &mut Expr) {
        match plain_name(callee).cloned() {
            Some(name) if self.scopes.is_local(&name) => {
                if !self.scopes.is_closure(&name) && self.owner != BodyKind::HostKernel {
                    self.fail(&name, format!("`{name}` is not a closure bound here; take an `impl DeviceFn` and write `{name}.call((…,))`"));
                }
                self.scopes.mention(&name);
            }
            Some(name) if MessageMacro::named(&name).is_none() => {
                *callee = Expr::Verbatim(name.into_token_stream())
            }
            Some(_) => {}
            None => self.visit_expr_mut(callee),
        }
    }

    /// An argument of `map` or `from_fn`, where a closure may stand.
    fn function_argument(&mut self, argument: &mut Expr) {
        match plain_name(argument).cloned() {
            Some(name) if self.scopes.is_closure(&name) => self.scopes.mention(&name),
            _ if matches!(strip_parens(argument), Expr::Closure(_)) => self.closure(argument),
            _ => self.visit_expr_mut(argument),
        }
    }

    pub(super) fn closure(&mut self, closure: &mut Expr) {
        match closure {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.closure(expr)
            }
            _ => {
                self.closures += 1;
                self.branch(|this| visit_mut::visit_expr_mut(this, closure));
                self.closures -= 1;
            }
        }
    }

    pub(super) fn refutable_pattern(&mut self, pattern: &mut Pat) {
        self.is_refutable = true;
        self.visit_pat_mut(pattern);
        self.is_refutable = false;
    }

    fn whole_capture(&mut self, expr: &mut Expr, entry: usize, role: Role) {
        let (capture, span) = (self.captures.numbered(entry), root_span(expr));
        let may_fold = role == Role::Value && capture.path.looks_constant();
        capture.may_fold |= may_fold;
        match role {
            Role::ShapeQueried => {}
            Role::Shared { only_adds } => {
                capture.shared.get_or_insert_with(|| expr.to_token_stream());
                capture.only_adds &= only_adds;
            }
            _ => _ = capture.escape.get_or_insert_with(|| expr.to_token_stream()),
        }
        let name = if may_fold {
            capture.constant_marker(span)
        } else {
            capture.binding(span)
        };
        if role.writes() {
            let message = format!(
                "a kernel cannot change `{0}` as a whole, since all indices would do so at once\n\
                 to combine values, use `parallel_reduce`; if `{0}` is a view, write one element of it",
                capture.name
            );
            self.fail(&*expr, message);
        }
        replace_expr(expr, parse_quote!(#name));
    }

    fn element(&mut self, index: &mut ExprIndex, role: Role) {
        self.charge(Some(2));
        if let Some(entry) = self.entry(&index.expr, Role::Borrowed) {
            let (capture, span) = (self.captures.numbered(entry), root_span(&index.expr));
            capture.sites.push(Site {
                subscripts: subscripts(&index.index, self.indices),
                source: index.to_token_stream(),
                writes: role.writes(),
                overwrites: role == Role::Overwritten,
                is_unconditional: self.branches == 0,
                loops: self.teams.around(&index.index),
            });
            let name = capture.binding(span);
            index.expr = parse_quote!(#name);
            if has_attribute(index.index.to_token_stream()) {
                self.fail(
                    &index.index,
                    "an attribute could change which axis a subscript is for; move it out of the brackets"
                        .into(),
                );
            }
        } else {
            self.place(&mut index.expr, role.of_container());
        }
        self.visit_expr_mut(&mut index.index);
    }

    /// Visits something that may be skipped or repeated, in a scope of its own.
    pub(super) fn branch(&mut self, visit: impl FnOnce(&mut Self)) {
        let (depth, labels) = (self.scopes.depth(), self.labels.len());
        let own_names = self.own_names.len();
        self.branches += 1;
        visit(self);
        self.own_names.truncate(own_names);
        self.branches -= 1;
        self.labels.truncate(labels);
        self.scopes.leave_to(depth);
    }

    fn argument(&mut self, argument: &mut Expr) {
        match argument {
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                self.place(&mut borrow.expr, Role::Modified)
            }
            _ => self.visit_expr_mut(argument),
        }
    }

    pub(super) fn method_call(&mut self, call: &mut syn::ExprMethodCall, is_result_unused: bool) {
        if self.teams.is_receiver_of(call) {
            return self.team_call(call);
        }
        let method = call.method.to_string();
        let role = role_of_receiver(call, is_result_unused);
        self.charge(if role == Role::Borrowed {
            call_cost(&method)
        } else {
            Some(2)
        });
        self.place(&mut call.receiver, role);
        let visit = if method == "map" {
            Self::function_argument
        } else {
            Self::argument
        };
        call.args
            .iter_mut()
            .for_each(|argument| visit(self, argument));
    }

    fn value(&mut self, expr: &mut Expr) {
        self.charge(Some(1));
        match expr {
            Expr::Assign(assign) => {
                self.place(&mut assign.left, Role::Overwritten);
                self.visit_expr_mut(&mut assign.right);
            }
            Expr::Binary(binary) if crate::inspect::is_compound_assignment(&binary.op) => {
                self.place(&mut binary.left, Role::Modified);
                self.visit_expr_mut(&mut binary.right);
            }
            // A `let` on the right binds for the enclosing `if`, so this is no scope.
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.visit_expr_mut(&mut binary.left);
                self.branches += 1;
                self.visit_expr_mut(&mut binary.right);
                self.branches -= 1;
            }
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                self.loose_borrow(&borrow.expr);
                self.place(&mut borrow.expr, Role::Modified);
            }
            Expr::Reference(borrow) => self.place(&mut borrow.expr, Role::Borrowed),
            Expr::MethodCall(call) => self.method_call(call, false),
            Expr::Call(call) => {
                let name = crate::inspect::last_name(&call.func)
                    .map(Ident::to_string)
                    .unwrap_or_default();
                self.charge(call_cost(&name));
                self.callee(&mut call.func);
                let visit = if name == "from_fn" {
                    Self::function_argument
                } else {
                    Self::argument
                };
                // An assertion may skip its arguments.
                let is_conditional = usize::from(name.starts_with("__kokkos"));
                self.branches += is_conditional;
                call.args
                    .iter_mut()
                    .for_each(|argument| visit(self, argument));
                self.branches -= is_conditional;
            }
            // The length is a constant, which only rustc reads.
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            Expr::Block(block) if block.label.is_some() => {
                self.branch(|this| visit_mut::visit_expr_block_mut(this, block))
            }
            Expr::If(choice) => {
                self.branch(|this| {
                    this.visit_expr_mut(&mut choice.cond);
                    this.visit_block_mut(&mut choice.then_branch);
                });
                self.branch(|this| {
                    choice
                        .else_branch
                        .iter_mut()
                        .for_each(|(_, branch)| this.visit_expr_mut(branch))
                });
            }
            Expr::Let(binding) => {
                self.visit_expr_mut(&mut binding.expr);
                self.refutable_pattern(&mut binding.pat);
            }
            Expr::Match(choice) => {
                self.visit_expr_mut(&mut choice.expr);
                for arm in &mut choice.arms {
                    self.branch(|this| {
                        this.refutable_pattern(&mut arm.pat);
                        arm.guard
                            .iter_mut()
                            .for_each(|(_, guard)| this.visit_expr_mut(guard));
                        this.visit_expr_mut(&mut arm.body);
                    });
                }
            }
            Expr::Loop(_) | Expr::While(_) => {
                self.cost = None;
                self.branch(|this| visit_mut::visit_expr_mut(this, expr));
            }
            Expr::ForLoop(each) => {
                self.cost = None;
                self.visit_expr_mut(&mut each.expr);
                self.branch(|this| {
                    each.label
                        .iter_mut()
                        .for_each(|label| this.visit_label_mut(label));
                    this.visit_pat_mut(&mut each.pat);
                    this.visit_block_mut(&mut each.body);
                });
            }
            Expr::Closure(_) | Expr::Async(_) if self.owner == BodyKind::HostKernel => {
                self.closure(expr)
            }
            Expr::Closure(closure) => {
                let message = "a closure in a kernel must be bound with `let`, or given to `map` or `array::from_fn`";
                self.fail(closure.or1_token, message.into());
            }
            Expr::Const(_) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}

fn root_span(path: &Expr) -> Span {
    FieldPath::of(path).map_or_else(Span::call_site, |path| path.root.span())
}
