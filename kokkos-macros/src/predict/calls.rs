//! The part of the [`Predictor`] that goes through calls, and decides which views to lend.

use super::dependence::{Dependence, is_followed};
use super::iterators::is_iterator;
use super::predictor::Predictor;
use super::scope::Kind;
use crate::analyse::{TEAM, Write, is_shape_query, is_shared_access};
use crate::generate::associated_function;
use crate::inspect::{last_name, plain_name, strip_parens};
use crate::standard::gives_iterator;
use syn::{Expr, ExprCall, ExprMethodCall};

impl Predictor<'_> {
    pub(super) fn method_call(&mut self, call: &mut ExprMethodCall) -> Dependence {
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

        if let Some(result) = self.consumer(call) {
            return result;
        }
        if call.method != "map" && self.gives_closures_away(call) {
            return self.doubting(|this| {
                this.expr(&mut call.receiver);
                for argument in &mut call.args {
                    this.closure(closure_in(argument), Dependence::Data);
                }
                Dependence::Data
            });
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

    /// Whether `call` has a closure among its arguments, or takes an iterator by reference. If so,
    /// this notes the local closures that it names.
    fn gives_closures_away(&mut self, call: &mut ExprMethodCall) -> bool {
        let mut has_closure = is_iterator(&call.receiver) && !gives_iterator(&call.method);
        for argument in &mut call.args {
            let argument = closure_in(argument);
            if self.scope.kind_of(argument) == Kind::Closure {
                has_closure = true;
                self.in_doubt.extend(plain_name(argument).cloned());
            }
        }
        has_closure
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

    pub(super) fn call(&mut self, call: &mut ExprCall) -> Dependence {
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

        let is_from_fn = last_name(&callee).is_some_and(|name| name == "from_fn");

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
            let dependence =
                if self.scope.kind_of(closure_in(argument)) == Kind::Closure && !is_from_fn {
                    let closure = closure_in(argument);
                    self.given_data.extend(plain_name(closure).cloned());
                    self.closure(closure, Dependence::Data)
                        .max(Dependence::Data)
                } else {
                    self.expr(argument)
                };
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

/// The `f` of `f`, `&f` or `&mut f`.
fn closure_in(argument: &mut Expr) -> &mut Expr {
    match argument {
        Expr::Reference(borrow) => &mut borrow.expr,
        other => other,
    }
}
