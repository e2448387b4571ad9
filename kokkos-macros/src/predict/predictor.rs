//! Goes through a body in order, with the [`Dependence`] of each variable in scope.

use super::dependence::{Dependence, is_followed, mentions};
use super::mark;
use super::scope::{Kind, Scope, assigned_names, bindings_in, root_of};
use crate::analyse::{CaptureTable, MAX_AXES, TEAM, Write, is_shape_query, is_shared_access};
use crate::generate::associated_function;
use crate::inspect::{is_capitalised, is_compound_assignment, plain_name, strip_parens};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprCall, ExprCast, ExprIndex, ExprMethodCall, FnArg, Ident, Item, Lit};
use syn::{Signature, Stmt};

pub(super) struct Predictor<'a> {
    captures: &'a CaptureTable,
    is_kernel: bool,
    scope: Scope,
    /// The local closures to which some call passes data.
    given_data: Vec<Ident>,
    /// The captures that are passed to a free function along with predictable arguments.
    passed: Vec<usize>,
    /// The captures that are used as a whole in any other way.
    withheld: Vec<usize>,
}

impl<'a> Predictor<'a> {
    fn new(captures: &'a CaptureTable, is_kernel: bool) -> Self {
        Self {
            captures,
            is_kernel,
            scope: Scope::default(),
            given_data: Vec::new(),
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
        for parameter in &signature.inputs {
            if let FnArg::Typed(typed) = parameter {
                let dependence = Dependence::Uniform.as_type(&typed.ty);
                let kind = Kind::of_type(&typed.ty);
                predictor.scope.bind(&typed.pat, dependence, kind);
            }
        }
        predictor
    }

    /// Takes over what a `trial` on the same body has learnt about closures.
    pub(super) fn after(mut self, trial: Self) -> Self {
        self.given_data = trial.given_data;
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
        let mut bindings = bindings_in(&local.pat).into_iter();
        let is_given_data = bindings.any(|binding| self.given_data.contains(&binding.ident));
        let dependence = if is_given_data {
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

    fn all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e mut Expr>) -> Dependence {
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
                let item = result.max(self.expr(&mut for_loop.expr));
                self.scope.bind(&for_loop.pat, item, Kind::Plain);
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
    fn closure(&mut self, expr: &mut Expr, arguments: Dependence) -> Dependence {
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

    /// Marks the axes of `index` that are predictable, if it `is_marked`, and returns the dependence
    /// of all together.
    fn subscripts(&mut self, index: &mut Expr, is_marked: bool) -> Dependence {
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
        if is_marked {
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
            kind != Kind::Array && !is_constant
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

    fn is_constant(&self, name: &Ident) -> bool {
        match self.captures.lookup(name) {
            Some(capture) => capture.path.looks_constant(),
            None => is_capitalised(name),
        }
    }

    fn method_call(&mut self, call: &mut ExprMethodCall) -> Dependence {
        if plain_name(&call.receiver).is_some_and(|name| name == TEAM) {
            return self.team_call(call);
        }
        let capture = self.captures.named_by(&call.receiver);
        let kind = self.scope.kind_of(&call.receiver);
        if is_shape_query(&call.method) {
            let is_view = capture.is_some_and(|capture| !capture.path.looks_constant());
            self.all(&mut call.args);
            if is_view || kind.is_view() {
                return Dependence::Uniform;
            }
        }
        let is_shared = match capture {
            Some(capture) => matches!(capture.write(), Write::Shared | Write::Adds),
            None => kind == Kind::SharedSpan && !self.is_kernel,
        };
        if is_shared
            && is_shared_access(&call.method)
            && let Some(index) = call.args.first_mut()
        {
            self.subscripts(index, true);
            self.all(call.args.iter_mut().skip(1));
            return Dependence::Data;
        }

        let is_cast = matches!(strip_parens(&call.receiver), Expr::Cast(_));
        let receiver = self.expr(&mut call.receiver);
        if is_shape_query(&call.method) {
            return Dependence::Data;
        }
        if call.method == "map"
            && let Some(function) = call.args.first_mut()
        {
            return self.closure(function, receiver.max(Dependence::Indices));
        }
        let arguments = self.all(&mut call.args);
        // These bound any value. `min` does so only if that is unsigned, as most that are cast are.
        let bounds = call.method == "clamp" || (call.method == "min" && is_cast);
        if bounds && receiver != Dependence::Float {
            arguments.max(receiver.min(Dependence::Indices))
        } else if is_followed(&call.method) {
            arguments.max(receiver)
        } else {
            self.scope.assign(&call.receiver, Dependence::Data);
            receiver.max(Dependence::Data)
        }
    }

    /// The closures of a team loop are called with the indices of its ranges.
    fn team_call(&mut self, call: &mut ExprMethodCall) -> Dependence {
        let mut indices = Dependence::Indices;
        // The first argument of a loop only lists variables.
        for argument in call.args.iter_mut().skip(1) {
            match argument {
                Expr::Array(_) => indices = indices.max(self.expr(argument)),
                _ => {
                    self.closure(argument, indices);
                }
            }
        }
        Dependence::Data
    }

    fn call(&mut self, call: &mut ExprCall) -> Dependence {
        if let Some(name) = plain_name(&call.func).cloned()
            && self.scope.has(&name)
        {
            let arguments = self.all(&mut call.args);
            if arguments == Dependence::Data {
                self.given_data.push(name);
            }
            return arguments.max(self.scope.dependence_of(&call.func));
        }
        let mut callee = match &*call.func {
            Expr::Verbatim(path) => syn::parse2(path.clone()).unwrap_or(Expr::PLACEHOLDER),
            callee => callee.clone(),
        };
        let is_free = associated_function(&mut callee).is_none();

        let mut whole = Vec::new();
        let mut has_data = false;
        let mut result = Dependence::Indices;
        for argument in &mut call.args {
            // A function that is given a view usually loads its result from that.
            if matches!(argument, Expr::Reference(_)) || self.scope.kind_of(argument).is_view() {
                result = result.max(Dependence::Data);
            }
            if let Some(capture) = self.captures.named_by(view_in(argument)) {
                whole.push(capture.number);
                continue;
            }
            let dependence = self.expr(argument);
            has_data |= dependence == Dependence::Data;
            result = result.max(dependence.min(Dependence::Data));
        }
        if is_free && !has_data {
            self.passed.extend(whole);
        } else {
            self.withheld.extend(whole);
        }
        if is_free { result } else { Dependence::Data }
    }
}

/// The `x` of `x`, `&x` or `x.shared()`.
fn view_in(argument: &Expr) -> &Expr {
    match strip_parens(argument) {
        Expr::Reference(borrow) => view_in(&borrow.expr),
        Expr::MethodCall(call) if call.method == "shared" => view_in(&call.receiver),
        other => other,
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
