//! Keeps forced inlining from growing a program without bound.
//!
//! If each of thirty functions calls the next one twice, inlining them all makes a billion copies of
//! the last. No single function shows that, so the macro keeps a [`CallGraph`] of those that it has
//! marked in this crate. A function is forced inline unless its size, times the number of copies
//! that its callers would make of it, is above [`MAX_GROWTH`]. The functions may come in any order,
//! because the last of a chain to be marked sees both what is above it and what is below.
//!
//! The graph knows functions only by name, and nothing of operators or other crates. It decides no
//! more than an attribute, so a wrong guess costs time and never changes a result.

use crate::inspect::{last_name, plain_name};
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprClosure, Ident, Local, Pat};

/// The most expressions that forcing one function or closure inline may add to a program. A Riemann
/// solver with its slope limiters has about a third of this.
pub(super) const MAX_GROWTH: usize = 25_000;
/// How many expressions each copy of a function or closure counts for, beyond its own. The
/// optimiser takes minutes over thousands of tiny copies that each have a branch.
const COPY_OVERHEAD: usize = 100;

/// Records the marked function `name`, and says whether it may be forced inline.
pub(crate) fn may_force_inline(name: &Ident, body: &Expr) -> bool {
    static GRAPH: Mutex<CallGraph> = Mutex::new(CallGraph::EMPTY);
    let weight = Weigher::default().weigh(body);
    let mut graph = GRAPH.lock().unwrap_or_else(PoisonError::into_inner);
    graph.admit(&name.to_string(), weight)
}

/// What a piece of code holds once its closures are inlined.
#[derive(Clone, Default)]
struct Weight {
    expressions: usize,
    /// How many calls it has of each name.
    calls: BTreeMap<String, usize>,
}

impl Weight {
    fn add_calls(&mut self, name: String, count: usize) {
        let total = self.calls.entry(name).or_default();
        *total = total.saturating_add(count);
    }
}

/// Finds the [`Weight`] of expressions.
#[derive(Default)]
pub(super) struct Weigher {
    /// The closures that `let` has bound so far.
    closures: BTreeMap<String, Weight>,
    total: Weight,
}

impl Weigher {
    fn weigh(&mut self, expr: &Expr) -> Weight {
        let outer = std::mem::take(&mut self.total);
        self.total.expressions = COPY_OVERHEAD;
        self.visit_expr_mut(&mut expr.clone());
        std::mem::replace(&mut self.total, outer)
    }

    /// Notes that `name` is `closure`, and returns the number of its expressions.
    pub(super) fn bind_closure(&mut self, name: &Ident, closure: &ExprClosure) -> usize {
        let weight = self.weigh(&closure.body);
        let expressions = weight.expressions;
        self.closures.insert(name.to_string(), weight);
        expressions
    }

    /// The number of the expressions of a closure that is an argument.
    pub(super) fn expressions_of(&mut self, closure: &ExprClosure) -> usize {
        self.weigh(&closure.body).expressions
    }

    pub(super) fn is_closure(&self, name: &Ident) -> bool {
        self.closures.contains_key(&name.to_string())
    }
}

impl VisitMut for Weigher {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let total = &mut self.total;
        total.expressions = total.expressions.saturating_add(1);
        let callee = match &*expr {
            Expr::Call(call) => last_name(&call.func),
            Expr::MethodCall(call) => Some(&call.method),
            _ => None,
        };
        if let Some(callee) = callee {
            total.add_calls(callee.to_string(), 1);
        }
        // Each mention of a closure becomes a copy of it.
        if let Some(name) = plain_name(expr)
            && let Some(closure) = self.closures.get(&name.to_string())
        {
            total.expressions = total.expressions.saturating_add(closure.expressions);
            for (callee, &count) in &closure.calls {
                total.add_calls(callee.clone(), count);
            }
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        if let Pat::Ident(binding) = &local.pat
            && let Some(init) = &local.init
            && let Expr::Closure(closure) = &*init.expr
        {
            self.bind_closure(&binding.ident, closure);
        } else {
            visit_mut::visit_local_mut(self, local);
        }
    }
}

/// All the marked functions of one name, which count as the largest of them.
#[derive(Default)]
struct Function {
    expressions: usize,
    is_forced: bool,
    /// How many calls it has of each name.
    callees: BTreeMap<String, usize>,
    /// How many calls of it each name has.
    callers: BTreeMap<String, usize>,
}

struct CallGraph(BTreeMap<String, Function>);

/// The answers that a walk through the graph has found so far, by name.
type Answers<'a> = BTreeMap<&'a str, usize>;

impl CallGraph {
    const EMPTY: Self = Self(BTreeMap::new());

    fn entry(&mut self, name: &str) -> &mut Function {
        self.0.entry(name.to_owned()).or_default()
    }

    fn admit(&mut self, name: &str, weight: Weight) -> bool {
        for (callee, count) in weight.calls {
            let known = self.entry(name).callees.entry(callee.clone()).or_default();
            *known = count.max(*known);
            let count = *known;
            self.entry(&callee).callers.insert(name.to_owned(), count);
        }
        let function = self.entry(name);
        function.expressions = function.expressions.max(weight.expressions);

        let size = self.size(name, &mut Answers::new());
        let copies = self.copies(name, &mut Answers::new());
        let is_forced = size.saturating_mul(copies) <= MAX_GROWTH;
        self.entry(name).is_forced |= is_forced;
        is_forced
    }

    /// The expressions of `name`, with those of the functions that are forced into it.
    fn size<'a>(&'a self, name: &'a str, answers: &mut Answers<'a>) -> usize {
        if let Some(&answer) = answers.get(name) {
            return answer;
        }
        // A call that leads back here adds nothing, since the optimiser does not inline a function
        // into itself.
        answers.insert(name, 0);
        let function = &self.0[name];
        let mut size = function.expressions;
        for (callee, &count) in &function.callees {
            if self.0[callee].is_forced {
                size = size.saturating_add(self.size(callee, answers).saturating_mul(count));
            }
        }
        answers.insert(name, size);
        size
    }

    /// How many copies of `name` its callers would hold, or 1 if it has none.
    fn copies<'a>(&'a self, name: &'a str, answers: &mut Answers<'a>) -> usize {
        if let Some(&answer) = answers.get(name) {
            return answer;
        }
        answers.insert(name, 0);
        let mut copies: usize = 0;
        for (caller, &count) in &self.0[name].callers {
            let mut copies_of_caller = 1;
            if self.0[caller].is_forced {
                copies_of_caller = self.copies(caller, answers);
            }
            copies = copies.saturating_add(copies_of_caller.saturating_mul(count));
        }
        answers.insert(name, copies.max(1));
        copies.max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quote::format_ident;
    use syn::parse_quote;

    const DEPTH: usize = 60;

    /// Marks the functions of a chain in this order. Each calls the next one twice.
    fn chain(order: impl Iterator<Item = usize>) -> CallGraph {
        let mut graph = CallGraph::EMPTY;
        for level in order {
            let next = format_ident!("f{}", level + 1);
            let body: Expr = parse_quote!(#next(x) + x.#next());
            graph.admit(&format!("f{level}"), Weigher::default().weigh(&body));
        }
        graph
    }

    #[test]
    fn a_deep_tree_of_calls_stays_small_in_any_order() {
        let downwards = chain(0..DEPTH);
        let upwards = chain((0..DEPTH).rev());
        let scattered = chain((0..DEPTH).map(|k| k * 37 % DEPTH));
        for graph in [downwards, upwards, scattered] {
            for name in graph.0.keys() {
                assert!(graph.size(name, &mut Answers::new()) < 4 * MAX_GROWTH);
            }
            let forced = graph.0.values().filter(|function| function.is_forced);
            assert!(forced.count() > DEPTH * 3 / 4);
        }
    }

    #[test]
    fn a_method_that_calls_another_of_its_name_is_forced() {
        let mut graph = CallGraph::EMPTY;
        let body: Expr = parse_quote!(self.0.norm() + self.1.norm());
        for _ in 0..100 {
            assert!(graph.admit("norm", Weigher::default().weigh(&body)));
        }
    }

    #[test]
    fn a_closure_counts_once_for_each_mention() {
        let body: Expr = parse_quote!({
            let twice = |x| leaf(x) + leaf(x);
            twice(1) + twice(2) + twice(3)
        });
        assert_eq!(Weigher::default().weigh(&body).calls["leaf"], 6);
    }
}
