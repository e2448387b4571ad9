//! Goes through a body in order, with the [`Dependence`] of each variable in scope.

use super::dependence::{Dependence, mentions};
use super::mark;
use super::scope::{Kind, Scope, assigned_names, bindings_in, root_of};
use crate::analyse::{CaptureTable, MAX_AXES};
use crate::inspect::{is_capitalised, is_compound_assignment, strip_parens};
use crate::item::ValuelessTypes;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprCast, ExprIndex, FnArg, Ident, Item, Lit};
use syn::{Signature, Stmt};

pub(super) struct Predictor<'a> {
    pub(super) captures: &'a CaptureTable,
    pub(super) is_kernel: bool,
    pub(super) scope: Scope,
    /// The local closures to which some call passes data.
    pub(super) given_data: Vec<Ident>,
    /// The local closures that are passed to a method which may not be the one that a device runs.
    pub(super) in_doubt: Vec<Ident>,
    /// Whether the present expression runs inside such a method, where nothing can be proved.
    is_in_doubt: bool,
    /// The captures that are passed to a free function along with predictable arguments.
    pub(super) passed: Vec<usize>,
    /// The captures that are used as a whole in any other way.
    pub(super) withheld: Vec<usize>,
}

impl<'a> Predictor<'a> {
    fn new(captures: &'a CaptureTable, is_kernel: bool) -> Self {
        Self {
            captures,
            is_kernel,
            scope: Scope::default(),
            given_data: Vec::new(),
            in_doubt: Vec::new(),
            is_in_doubt: false,
            passed: Vec::new(),
            withheld: Vec::new(),
        }
    }

    pub(super) fn of_kernel(captures: &'a CaptureTable, indices: &[Ident]) -> Self {
        let mut predictor = Self::new(captures, true);
        for index in indices {
            let scope = &mut predictor.scope;
            scope.bind_name(index, Dependence::Indices, Kind::Plain);
        }
        predictor
    }

    /// A function hopes that its arguments are predictable. Where they are not, the kernel does not
    /// lend it its views.
    pub(super) fn of_function(captures: &'a CaptureTable, signature: &Signature) -> Self {
        let mut predictor = Self::new(captures, false);
        let valueless = ValuelessTypes::of(&signature.generics);
        for parameter in &signature.inputs {
            if let FnArg::Typed(typed) = parameter {
                let mut dependence = Dependence::Uniform.as_type(&typed.ty);
                let kind = Kind::of_type(&typed.ty);
                if kind == Kind::Slice || valueless.passing(&typed.ty).is_some() {
                    dependence = dependence.max(Dependence::Data);
                }
                predictor.scope.bind(&typed.pat, dependence, kind);
            }
        }
        predictor
    }

    /// Takes over what a `trial` on the same body has learnt about closures.
    pub(super) fn after(mut self, trial: Self) -> Self {
        self.given_data = trial.given_data;
        self.in_doubt = trial.in_doubt;
        self
    }

    pub(super) fn into_lent(mut self) -> Vec<usize> {
        self.passed
            .retain(|capture| !self.withheld.contains(capture));
        self.passed
    }

    pub(super) fn block(&mut self, block: &mut Block) -> Dependence {
        let depth = self.scope.depth();
        let mut last = Dependence::Uniform;
        for statement in &mut block.stmts {
            last = Dependence::Uniform;
            match statement {
                Stmt::Local(local) => self.declaration(local),
                Stmt::Expr(expr, None) => last = self.expr(expr),
                Stmt::Expr(expr, Some(_)) => {
                    self.expr(expr);
                }
                Stmt::Item(_) | Stmt::Macro(_) => {}
            }
        }
        self.scope.leave(depth);
        last
    }

    fn declaration(&mut self, local: &mut syn::Local) {
        let Some(init) = &mut local.init else {
            return self.scope.bind(&local.pat, Dependence::Data, Kind::Plain);
        };
        let kind = self.scope.kind_of(&init.expr);
        let bindings = bindings_in(&local.pat);
        let is_among = |names: &[Ident]| {
            bindings
                .iter()
                .any(|binding| names.contains(&binding.ident))
        };
        let dependence = if is_among(&self.in_doubt) {
            self.doubting(|this| this.closure(&mut init.expr, Dependence::Data))
        } else if is_among(&self.given_data) {
            self.closure(&mut init.expr, Dependence::Data)
        } else {
            self.expr(&mut init.expr)
        };
        if let Some((_, otherwise)) = &mut init.diverge {
            self.expr(otherwise);
        }
        self.scope.bind(&local.pat, dependence, kind);
    }

    /// Marks the subscripts in `expr`, and tells what its value depends on.
    pub(super) fn expr(&mut self, expr: &mut Expr) -> Dependence {
        match expr {
            Expr::Lit(literal) if matches!(literal.lit, Lit::Float(_)) => Dependence::Float,
            Expr::Lit(_) | Expr::Verbatim(_) => Dependence::Uniform,
            Expr::Path(_) => {
                if let Some(capture) = self.captures.named_by(expr) {
                    self.withheld.push(capture.number);
                }
                self.scope.dependence_of(expr)
            }
            Expr::Paren(inner) => self.expr(&mut inner.expr),
            Expr::Group(inner) => self.expr(&mut inner.expr),
            Expr::Unary(unary) => self.expr(&mut unary.expr),
            Expr::Field(field) => self.expr(&mut field.base),
            Expr::Cast(cast) => self.cast(cast),
            Expr::Reference(borrow) => {
                if borrow.mutability.is_some() {
                    self.scope.assign(&borrow.expr, Dependence::Data);
                }
                self.expr(&mut borrow.expr)
            }
            Expr::Array(array) => self.all(&mut array.elems),
            Expr::Tuple(tuple) => self.all(&mut tuple.elems),
            Expr::Range(range) => {
                let bounds = [&mut range.start, &mut range.end].into_iter().flatten();
                self.all(bounds.map(Box::as_mut))
            }
            Expr::Binary(binary) => {
                let left = self.expr(&mut binary.left);
                let right = self.expr(&mut binary.right);
                let result = Dependence::of_binary(&binary.op, left, right);
                if is_compound_assignment(&binary.op) {
                    self.scope.assign(&binary.left, result);
                }
                result
            }
            Expr::Assign(assign) => {
                let value = self.expr(&mut assign.right);
                self.expr(&mut assign.left);
                self.scope.assign(&assign.left, value);
                Dependence::Uniform
            }
            Expr::Index(site) => self.element(site),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Call(call) => self.call(call),
            Expr::Closure(_) => self.closure(expr, Dependence::Indices),
            _ => self.control(expr),
        }
    }

    fn cast(&mut self, cast: &mut ExprCast) -> Dependence {
        // An array of sizes needs no cast to `usize`, so `count[0] as usize` is taken for a load.
        let container = match strip_parens(&cast.expr) {
            Expr::Index(site) => self.captures.named_by(&site.expr),
            _ => None,
        };
        let is_load = container.is_some_and(|capture| !capture.path.looks_constant());
        let mut value = self.expr(&mut cast.expr);
        if is_load && mentions(&cast.ty, &["usize"]) {
            value = value.max(Dependence::Data);
        }
        value.as_type(&cast.ty)
    }

    pub(super) fn all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e mut Expr>) -> Dependence {
        let mut greatest = Dependence::Uniform;
        for expr in exprs {
            greatest = greatest.max(self.expr(expr));
        }
        greatest
    }

    /// Branches and loops, and whatever else is left.
    fn control(&mut self, expr: &mut Expr) -> Dependence {
        let depth = self.scope.depth();
        if matches!(expr, Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_)) {
            self.scope.forget(&assigned_names(expr));
        }
        // The analysis tries each side of a branch, so its condition does not matter.
        let mut result = Dependence::Indices;
        match expr {
            Expr::Block(block) if block.label.is_none() => result = self.block(&mut block.block),
            Expr::If(branch) => {
                self.expr(&mut branch.cond);
                result = result.max(self.block(&mut branch.then_branch));
                if let Some((_, otherwise)) = &mut branch.else_branch {
                    result = result.max(self.expr(otherwise));
                }
            }
            Expr::Let(test) => {
                let value = self.expr(&mut test.expr).max(Dependence::Data);
                // Its names stay in scope until the end of the `if` or the `while`.
                self.scope.bind(&test.pat, value, Kind::Plain);
                return Dependence::Data;
            }
            Expr::Match(choice) => {
                let subject = self.expr(&mut choice.expr);
                for arm in &mut choice.arms {
                    self.scope.bind(&arm.pat, subject, Kind::Plain);
                    if let Some((_, guard)) = &mut arm.guard {
                        self.expr(guard);
                    }
                    result = result.max(self.expr(&mut arm.body));
                    self.scope.leave(depth);
                }
            }
            Expr::ForLoop(for_loop) => {
                let items = self.items(&mut for_loop.expr);
                self.bind_items(&for_loop.pat, &items);
                self.block(&mut for_loop.body);
            }
            _ => {
                visit_mut::visit_expr_mut(self, expr);
                result = Dependence::Data;
            }
        }
        self.scope.leave(depth);
        result
    }

    /// The result of `expr`, which is usually a closure, if it is called with such `arguments`.
    pub(super) fn closure(&mut self, expr: &mut Expr, arguments: Dependence) -> Dependence {
        let changed = assigned_names(expr);
        let Expr::Closure(closure) = expr else {
            return self.expr(expr).max(arguments);
        };
        self.scope.forget(&changed);
        let depth = self.scope.depth();
        for parameter in &closure.inputs {
            self.scope.bind(parameter, arguments, Kind::Plain);
        }
        let result = self.expr(&mut closure.body);
        self.scope.leave(depth);
        result
    }

    /// Calls `visit` for code in which the range analysis believes nothing. It gets no marks.
    pub(super) fn doubting<T>(&mut self, visit: impl FnOnce(&mut Self) -> T) -> T {
        let was_in_doubt = std::mem::replace(&mut self.is_in_doubt, true);
        let passed = self.passed.len();
        let result = visit(self);
        self.withheld.extend(self.passed.drain(passed..));
        self.is_in_doubt = was_in_doubt;
        result
    }

    /// Marks the axes of `index` that are predictable, if it `is_marked`, and returns the dependence
    /// of all together.
    pub(super) fn subscripts(&mut self, index: &mut Expr, is_marked: bool) -> Dependence {
        let each: Vec<Dependence> = match index {
            Expr::Array(array) => array.elems.iter_mut().map(|at| self.expr(at)).collect(),
            Expr::Tuple(tuple) => tuple.elems.iter_mut().map(|at| self.expr(at)).collect(),
            // It may be an array with a subscript for each axis.
            _ => vec![self.expr(index); MAX_AXES],
        };
        let mut axes = 0;
        for (axis, dependence) in each.iter().enumerate().take(MAX_AXES) {
            axes |= u8::from(dependence.is_predictable()) << axis;
        }
        if is_marked && !self.is_in_doubt {
            mark(index, axes);
        }
        each.into_iter().max().unwrap_or(Dependence::Uniform)
    }

    fn element(&mut self, site: &mut ExprIndex) -> Dependence {
        let capture = self.captures.named_by(&site.expr);
        let kind = self.scope.kind_of(&site.expr);
        let is_constant = match capture {
            Some(capture) => capture.path.looks_constant(),
            None => root_of(&site.expr).is_some_and(|name| self.is_constant(name)),
        };
        let container = match capture {
            Some(_) => Dependence::Uniform,
            None => self.expr(&mut site.expr),
        };
        let is_literal = matches!(strip_parens(&site.index), Expr::Lit(_));
        // Only a kernel's own views, and those that it lends, can go without a check.
        let may_skip = if self.is_kernel {
            capture.is_some()
        } else {
            !matches!(kind, Kind::Array | Kind::Slice) && !is_constant
        };
        self.subscripts(&mut site.index, may_skip);

        if is_literal && !kind.is_view() {
            // This is far more often an array of sizes than a view of them.
            container
        } else if is_constant || kind == Kind::Array {
            container.max(Dependence::Indices)
        } else {
            Dependence::Data
        }
    }

    pub(super) fn is_constant(&self, name: &Ident) -> bool {
        match self.captures.lookup(name) {
            Some(capture) => capture.path.looks_constant(),
            None => is_capitalised(name),
        }
    }
}

/// This serves for the syntax that has no rule of its own, whose parts must still be marked.
impl VisitMut for Predictor<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.expr(expr);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.block(block);
    }

    // The rest are not run by the kernel, although they may have expressions in them.
    fn visit_item_mut(&mut self, _: &mut Item) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_expr_const_mut(&mut self, _: &mut syn::ExprConst) {}

    fn visit_expr_repeat_mut(&mut self, repeat: &mut syn::ExprRepeat) {
        self.expr(&mut repeat.expr);
    }
}
