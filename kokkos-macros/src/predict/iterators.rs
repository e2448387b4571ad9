//! The part of the [`Predictor`] that follows the items of an iterator.
//!
//! ```text
//! (1..n).map(|k| x[k - 1]).sum()                   `k` follows from indices, as in a `for`.
//! for (k, w) in WEIGHTS.iter().enumerate() { … }   So does `k`, but `w` is data.
//! (0..n).filter(|&k| x[k] > 0.0)                   This `k` is behind a reference, so it is data.
//! ```

use super::dependence::Dependence;
use super::predictor::Predictor;
use super::scope::{Kind, assigned_names};
use crate::inspect::{plain_name, strip_parens};
use crate::standard::{gives_iterator, takes_iterator};
use syn::{Expr, ExprMethodCall, Pat};

/// What is known of an iterator.
pub(super) struct Items {
    item: Item,
    /// That of the number of its items.
    count: Dependence,
}

enum Item {
    Single(Dependence),
    Pair(Box<[Item; 2]>),
}

impl Item {
    const DATA: Self = Self::Single(Dependence::Data);

    fn whole(&self) -> Dependence {
        match self {
            Self::Single(dependence) => *dependence,
            Self::Pair(pair) => pair[0].whole().max(pair[1].whole()),
        }
    }
}

/// Whether `expr` is evidently an iterator.
pub(super) fn is_iterator(expr: &Expr) -> bool {
    match strip_parens(expr) {
        Expr::Range(_) => true,
        Expr::MethodCall(call) if call.method == "map" => is_iterator(&call.receiver),
        Expr::MethodCall(call) => gives_iterator(&call.method),
        _ => false,
    }
}

impl Predictor<'_> {
    /// Marks the subscripts in `sequence`, which something iterates over.
    pub(super) fn items(&mut self, sequence: &mut Expr) -> Items {
        if is_iterator(sequence) {
            match sequence {
                Expr::Paren(inner) => return self.items(&mut inner.expr),
                Expr::MethodCall(call) => return self.adapted(call),
                _ => {}
            }
        }
        let dependence = self.expr(sequence).max(Dependence::Indices);
        Items {
            item: Item::Single(dependence),
            count: dependence,
        }
    }

    fn adapted(&mut self, call: &mut ExprMethodCall) -> Items {
        if !takes_iterator(&call.method) {
            let count = self.length_of(&call.receiver);
            self.expr(&mut call.receiver);
            self.all(&mut call.args);
            return Items {
                item: Item::DATA,
                count,
            };
        }
        let mut items = self.items(&mut call.receiver);
        let name = call.method.to_string();
        match (name.as_str(), call.args.first_mut()) {
            ("into_iter" | "rev" | "copied" | "cloned", None) => {}
            ("enumerate", None) => {
                items.item = Item::Pair(Box::new([Item::Single(items.count), items.item]));
            }
            ("zip", Some(other)) => {
                let other = self.items(other);
                items.item = Item::Pair(Box::new([items.item, other.item]));
                items.count = items.count.max(other.count);
            }
            ("take" | "skip" | "step_by", Some(count)) => {
                if !self.expr(count).is_predictable() {
                    items = Items {
                        item: Item::DATA,
                        count: Dependence::Data,
                    };
                }
            }
            ("map", Some(function)) => {
                items.item = Item::Single(self.call_with(function, &[&items.item]));
            }
            ("filter", Some(test)) => {
                self.call_with(test, &[]);
                items.count = Dependence::Data;
            }
            _ => {
                for argument in &mut call.args {
                    self.call_with(argument, &[]);
                }
                items = Items {
                    item: Item::DATA,
                    count: Dependence::Data,
                };
            }
        }
        items
    }

    /// That of the length of an array, a slice or a view.
    fn length_of(&self, whole: &Expr) -> Dependence {
        let is_known = self.captures.named_by(whole).is_some()
            || matches!(self.scope.kind_of(whole), Kind::Array | Kind::Span)
            || matches!(whole, Expr::Verbatim(_))
            || plain_name(whole).is_some_and(|name| self.is_constant(name));
        if is_known {
            Dependence::Indices
        } else {
            Dependence::Data
        }
    }

    /// If `call` takes an iterator by value, this marks its subscripts and gives its dependence.
    pub(super) fn consumer(&mut self, call: &mut ExprMethodCall) -> Option<Dependence> {
        if !takes_iterator(&call.method) || !is_iterator(&call.receiver) {
            return None;
        }
        if gives_iterator(&call.method) {
            return Some(self.adapted(call).item.whole());
        }
        let items = self.items(&mut call.receiver);
        let parameters: &[&Item] = match call.method.to_string().as_str() {
            "for_each" => &[&items.item],
            "fold" => &[&Item::DATA, &items.item],
            _ => &[],
        };
        for argument in &mut call.args {
            self.call_with(argument, parameters);
        }
        Some(Dependence::Data)
    }

    /// The result of `function`, if that is a closure whose first parameters are `given`. Any others
    /// are data.
    fn call_with(&mut self, function: &mut Expr, given: &[&Item]) -> Dependence {
        let changed = assigned_names(function);
        let Expr::Closure(closure) = function else {
            self.given_data.extend(plain_name(function).cloned());
            return self.expr(function).max(Dependence::Data);
        };
        self.scope.forget(&changed);
        let depth = self.scope.depth();
        for (position, parameter) in closure.inputs.iter().enumerate() {
            self.bind_item(parameter, given.get(position).unwrap_or(&&Item::DATA));
        }
        let result = self.expr(&mut closure.body);
        self.scope.leave(depth);
        result.max(Dependence::Indices)
    }

    pub(super) fn bind_items(&mut self, pattern: &Pat, items: &Items) {
        self.bind_item(pattern, &items.item);
    }

    fn bind_item(&mut self, pattern: &Pat, item: &Item) {
        match (pattern, item) {
            (Pat::Tuple(tuple), Item::Pair(pair)) if tuple.elems.len() == 2 => {
                self.bind_item(&tuple.elems[0], &pair[0]);
                self.bind_item(&tuple.elems[1], &pair[1]);
            }
            _ => self.scope.bind(pattern, item.whole(), Kind::Plain),
        }
    }
}
