//! One pass over a kernel's body that tells locals from captures.

use super::capture::{FieldPath, Site};
use super::scope::Scopes;
use super::{Analysis, CaptureTable, subscripts};
use crate::parse::is_capitalised;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{
    BinOp, Block, Error, Expr, ExprIndex, Ident, Item, Local, PatIdent, Result, Type, UnOp, parse_quote,
};

/// Roughly the operations in a call to the function or method `name`.
fn call_cost(name: &str) -> u32 {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    if starts(&[
        "abs",
        "min",
        "max",
        "clamp",
        "mul_add",
        "is_",
        "wrapping_",
        "lit",
        "from",
        "to_",
        "as_",
        "rotate_",
    ]) {
        1
    } else if starts(&["sqrt", "recip", "powi", "floor", "ceil", "round", "trunc", "saturating_"]) {
        8
    } else {
        100
    }
}

/// What is done to a place.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Value,
    /// Borrowed, or the receiver of a method.
    Lent,
    /// Asked for its extents.
    Measured,
    /// The target of `=`.
    Overwritten,
    /// Changed in any other way.
    Modified,
}

impl Role {
    fn writes(self) -> bool {
        matches!(self, Self::Overwritten | Self::Modified)
    }

    /// The role of a place, given that of its field or element.
    fn of_container(self) -> Self {
        if self.writes() { Self::Modified } else { Self::Lent }
    }
}

pub(super) fn walk(indices: &[Ident], body: &mut Expr) -> Result<Analysis> {
    let mut walker = Walker { indices, cost: Some(0), ..Walker::default() };
    indices.iter().for_each(|index| walker.scopes.bind(index));
    walker.visit_expr_mut(body);
    if walker.returns {
        walker.captures.make_all_conditional();
    }
    let Walker { error, captures, scopes, cost, .. } = walker;
    error.map_or(Ok(Analysis { captures, mentions: scopes.into_mentions(), cost }), Err)
}

#[derive(Default)]
struct Walker<'a> {
    indices: &'a [Ident],
    scopes: Scopes,
    captures: CaptureTable,
    /// How many branches and loops enclose the present expression.
    branches: usize,
    returns: bool,
    cost: Option<u32>,
    error: Option<Error>,
}

impl Walker<'_> {
    fn fail(&mut self, at: impl ToTokens, message: String) {
        self.error.get_or_insert_with(|| Error::new_spanned(at, message));
    }

    fn charge(&mut self, operations: u32) {
        self.cost = self.cost.map(|cost| cost.saturating_add(operations));
    }

    fn captured_path(&mut self, expr: &Expr) -> Option<FieldPath> {
        let path = FieldPath::of(expr).filter(|path| !self.scopes.is_local(&path.root))?;
        // `self` and constants cannot be bound, which the hygiene check needs.
        if path.root != "self" && !is_capitalised(&path.root) {
            self.scopes.mention(&path.root);
        }
        Some(path)
    }

    fn place(&mut self, expr: &mut Expr, role: Role) {
        if let Some(path) = self.captured_path(expr) {
            return self.whole_capture(expr, path, role);
        }
        match expr {
            Expr::Path(path) => path.path.get_ident().into_iter().for_each(|name| self.scopes.mention(name)),
            Expr::Index(index) => self.element(index, role),
            Expr::Field(field) => self.place(&mut field.base, role.of_container()),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.place(&mut unary.expr, role.of_container());
            }
            Expr::Paren(inner) => self.place(&mut inner.expr, role),
            Expr::Group(inner) => self.place(&mut inner.expr, role),
            Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. })
                if role == Role::Overwritten =>
            {
                elems.iter_mut().for_each(|target| self.place(target, role));
            }
            _ => self.value(expr),
        }
    }

    fn whole_capture(&mut self, expr: &mut Expr, path: FieldPath, role: Role) {
        let (span, keeps_name) = (path.root.span(), role == Role::Value && path.looks_constant());
        let capture = self.captures.entry(path);
        if role != Role::Measured {
            capture.escape.get_or_insert_with(|| expr.to_token_stream());
        }
        let name = if keeps_name { capture.constant_marker(span) } else { capture.binding(span) };
        if role.writes() {
            let message = format!(
                "a kernel cannot change `{0}` as a whole, since all indices would do so at once\n\
                 to combine values, use `parallel_reduce`; if `{0}` is a view, write one element of it",
                capture.name
            );
            self.fail(&*expr, message);
        }
        *expr = parse_quote!(#name);
    }

    fn element(&mut self, index: &mut ExprIndex, role: Role) {
        self.charge(2);
        if let Some(path) = self.captured_path(&index.expr) {
            let span = path.root.span();
            let capture = self.captures.entry(path);
            capture.sites.push(Site {
                subscripts: subscripts(&index.index, self.indices),
                source: index.to_token_stream(),
                writes: role.writes(),
                overwrites: role == Role::Overwritten,
                is_unconditional: self.branches == 0,
            });
            let name = capture.binding(span);
            index.expr = parse_quote!(#name);
        } else {
            self.place(&mut index.expr, role.of_container());
        }
        self.visit_expr_mut(&mut index.index);
    }

    /// Visits something that may be skipped or repeated, in a scope of its own.
    fn branch(&mut self, visit: impl FnOnce(&mut Self)) {
        let depth = self.scopes.depth();
        self.branches += 1;
        visit(self);
        self.branches -= 1;
        self.scopes.leave_to(depth);
    }

    fn value(&mut self, expr: &mut Expr) {
        self.charge(1);
        match expr {
            Expr::Assign(assign) => {
                self.place(&mut assign.left, Role::Overwritten);
                self.visit_expr_mut(&mut assign.right);
            }
            Expr::Binary(binary) if crate::generate::is_compound_assignment(&binary.op) => {
                self.place(&mut binary.left, Role::Modified);
                self.visit_expr_mut(&mut binary.right);
            }
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.visit_expr_mut(&mut binary.left);
                self.branch(|this| this.visit_expr_mut(&mut binary.right));
            }
            Expr::Reference(borrow) => {
                self.place(
                    &mut borrow.expr,
                    if borrow.mutability.is_some() { Role::Modified } else { Role::Lent },
                );
            }
            Expr::MethodCall(call) => {
                let measures =
                    ["len", "is_empty", "extent", "extents"].iter().any(|name| call.method == name);
                self.charge(if measures { 0 } else { call_cost(&call.method.to_string()) });
                self.place(&mut call.receiver, if measures { Role::Measured } else { Role::Lent });
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            }
            Expr::Call(call) => {
                let name = crate::generate::associated_function(&mut call.func).map(|name| name.to_string());
                self.charge(call_cost(&name.unwrap_or_default()));
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            }
            // The length is a constant, which only rustc reads.
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            Expr::Block(block) if block.label.is_some() => {
                self.branch(|this| this.visit_block_mut(&mut block.block))
            }
            Expr::If(_) => self.branch(|this| visit_mut::visit_expr_mut(this, expr)),
            Expr::Loop(_) | Expr::While(_) => {
                self.cost = None;
                self.branch(|this| visit_mut::visit_expr_mut(this, expr));
            }
            Expr::ForLoop(each) => {
                self.cost = None;
                self.visit_expr_mut(&mut each.expr);
                self.branch(|this| {
                    this.visit_pat_mut(&mut each.pat);
                    this.visit_block_mut(&mut each.body);
                });
            }
            // These are refused later, with a better message than their insides would get here.
            Expr::Closure(_) | Expr::Match(_) | Expr::Unsafe(_) | Expr::Async(_) => {}
            _ => {
                self.returns |= matches!(expr, Expr::Return(_));
                visit_mut::visit_expr_mut(self, expr);
            }
        }
    }
}

impl VisitMut for Walker<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.place(expr, Role::Value);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let depth = self.scopes.depth();
        visit_mut::visit_block_mut(self, block);
        self.scopes.leave_to(depth);
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        if let Some(init) = &mut local.init {
            self.visit_local_init_mut(init);
        }
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        let name = &binding.ident;
        if self.indices.contains(name) {
            self.fail(
                name,
                format!("`{name}` is this kernel's index and cannot be shadowed; choose another name"),
            );
        }
        if name.to_string().starts_with("__kokkos") {
            self.fail(name, "names that start with `__kokkos` are reserved".into());
        }
        self.scopes.bind(name);
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_type_mut(&mut self, _: &mut Type) {}

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
