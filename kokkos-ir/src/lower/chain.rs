//! What an iterator is while it is lowered.
//!
//! It has no value. It is a *chain*: a *source*, which counts through some integers and makes an item
//! of each, followed by *stages*, each of which passes on some items or none for each that it gets.
//! `adaptor.rs` builds chains, and `drive.rs` turns one into loops.
//!
//! An adaptor changes the source where it can, so that the loop is the one that a person would have
//! written, and its subscripts are proved as that one's are. For example:
//!
//! | Iterator | Numbers | Item of number `k` | Stages |
//! |---|---|---|---|
//! | `a.iter().zip(b)` | `0..min(a.len(), b.len())` | `(&a[k], &b[k])` | |
//! | `(1..n).map(f).rev()` | from `n − 1` down to 1 | `f(k)` | |
//! | `(0..n).filter(p).take(3)` | `0..n` | `k` | Filter, then take |

use super::binding::Meaning;
use super::body::Body;
use super::closure::Closure;
use super::numbers::{Numbers, Progression};
use super::slice::Slice;
use super::term::{Access, Term};
use super::{Flow, unsupported};
use crate::Type;
use crate::intrinsics::Family;
use crate::program::{Arithmetic, Operation, Root, Value};
use crate::syntax::Expr;
use std::rc::Rc;

#[derive(Clone)]
pub(super) enum Chain {
    Source(Source),
    Stage(Box<Chain>, Stage),
    /// All of one, and then all of another.
    Both(Box<[Chain; 2]>),
}

#[derive(Clone)]
pub(super) struct Source {
    pub(super) numbers: Numbers,
    pub(super) rule: Rule,
    /// Whether its owner will use it again, and must find it where the present user has left it.
    pub(super) is_borrowed: bool,
    /// Whether `take` has cut off items whose closures Rust would call if it were reversed.
    pub(super) hides_calls: bool,
}

/// How a number becomes an item.
#[derive(Clone)]
pub(super) enum Rule {
    /// It is the item.
    Number,
    /// It is a position in this array. The item is a reference with this access, or else a copy.
    Array(Term, Option<Access>),
    /// It is a position in this slice, and the item is a reference.
    Slice(Slice),
    /// The item is the part of `whole` that starts at the number times `step`. It has `len` items,
    /// or all that are left if it `may_be_short`.
    Parts {
        whole: Slice,
        step: Value,
        len: Value,
        may_be_short: bool,
    },
    /// It counts the steps of this progression, whose number another rule takes.
    Nth(Progression, Box<Rule>),
    Pair(Box<[Rule; 2]>),
    Mapped(Box<Rule>, Mapping),
}

/// What makes one item of each item.
#[derive(Clone)]
pub(super) enum Mapping {
    Map(Rc<Closure>),
    Inspect(Rc<Closure>),
    Copied,
}

/// Each term is a local that holds the state of its stage.
#[derive(Clone)]
pub(super) enum Stage {
    Mapping(Mapping),
    Filter(Rc<Closure>),
    FilterMap(Rc<Closure>),
    MapWhile(Rc<Closure>),
    TakeWhile {
        test: Rc<Closure>,
        is_done: Term,
    },
    SkipWhile {
        test: Rc<Closure>,
        is_done: Term,
    },
    Scan {
        step: Rc<Closure>,
        state: Term,
    },
    Take {
        left: Term,
    },
    /// It drops `left` items, and after each that it passes on, `gap` more.
    Skip {
        left: Term,
        gap: Value,
    },
    Enumerate {
        count: Term,
    },
    /// It takes one item from this [resumable](Body::resumable) chain for each of its own.
    Zip(Box<Chain>),
    /// With no closure, the items are the inner iterators themselves.
    Flatten {
        inner: Option<Rc<Closure>>,
        is_reversed: bool,
    },
}

impl Rule {
    /// Whether making an item runs the user's code, so that Rust does so even for one that it drops.
    pub(super) fn has_calls(&self) -> bool {
        match self {
            Self::Number | Self::Array(..) | Self::Slice(_) | Self::Parts { .. } => false,
            Self::Nth(_, rule) | Self::Mapped(rule, Mapping::Copied) => rule.has_calls(),
            Self::Pair(rules) => rules.iter().any(Self::has_calls),
            Self::Mapped(..) => true,
        }
    }
}

impl Source {
    /// Whether it notes its progress where a later use will look for it.
    pub(super) fn is_resumable(&self) -> bool {
        matches!(&self.numbers, Numbers::Range { start, .. } if start.place.root.is_writable())
    }
}

impl Chain {
    pub(super) fn new(numbers: Numbers, rule: Rule) -> Self {
        Self::Source(Source {
            numbers,
            rule,
            is_borrowed: false,
            hides_calls: false,
        })
    }

    pub(super) fn then(self, stage: Stage) -> Self {
        Self::Stage(Box::new(self), stage)
    }

    /// `&mut self`.
    pub(super) fn borrowed(self) -> Self {
        match self {
            Self::Source(source) => Self::Source(Source {
                is_borrowed: source.is_resumable(),
                ..source
            }),
            Self::Stage(inner, stage) => inner.borrowed().then(stage),
            Self::Both(both) => Self::Both(Box::new(both.map(Self::borrowed))),
        }
    }
}

impl Body<'_> {
    /// The iterator that `expr` is, or that `into_iter` makes of it.
    pub(super) fn chain(&mut self, expr: &Expr) -> Flow<Chain> {
        if let Expr::Range {
            start,
            end,
            inclusive,
        } = *expr
        {
            let bounds = self.written_bounds(start, end, inclusive)?;
            return Ok(Chain::new(self.numbers_of(bounds)?, Rule::Number));
        }
        let meaning = self.meaning(expr)?;
        self.chain_from(meaning)
    }

    pub(super) fn chain_from(&mut self, meaning: Meaning) -> Flow<Chain> {
        match meaning {
            Meaning::Iterator(chain) => Ok(chain),
            other => self.chain_of(other.into_term()?, false),
        }
    }

    /// The same for a range, an array, a slice or an `Option`, behind any references. If it
    /// `is_borrowed`, a range stays in its place, and else it is moved.
    pub(super) fn chain_of(&mut self, mut term: Term, is_borrowed: bool) -> Flow<Chain> {
        if !(is_borrowed && term.ty.is_range()) {
            let moved = self.load(term);
            term = self.temporary(moved);
        }
        let access = matches!(term.ty, Type::Ref(_)).then_some(Access::Either);
        let whole = self.dereference(term);
        if !whole.ty.is_range() {
            return self.items_of(whole, access);
        }
        let numbers = self
            .bounds_of(&whole)
            .and_then(|bounds| self.numbers_of(bounds))?;
        let is_in_variable = matches!(whole.place.root, Root::Local(_) | Root::Pointee(_));
        if is_in_variable && matches!(numbers, Numbers::Progression(_)) {
            return unsupported(
                "a variable's `a..=b` or `a..` that is consumed in part; \
                 use `a..b`, or call `clone()` on it",
            );
        }
        Ok(Chain::new(numbers, Rule::Number).borrowed())
    }

    /// Does what a standard range does when it is asked to skip items: if its start is beyond its
    /// end, it moves that back to the end. Only a variable that is borrowed shows the difference.
    pub(super) fn close_if_inverted(&mut self, chain: &Chain) {
        if let Chain::Source(source) = chain
            && let (Numbers::Range { start, end }, Rule::Number) = (&source.numbers, &source.rule)
            && source.is_borrowed
        {
            let bounds = [self.load(start.clone()), self.load(end.clone())];
            let least = self.arithmetic(Arithmetic::Min, bounds[0], bounds[1]);
            self.store(start.clone(), least);
        }
    }

    /// The items of an array, a slice or an `Option`, as references if there is an `access`.
    pub(super) fn items_of(&mut self, whole: Term, access: Option<Access>) -> Flow<Chain> {
        if let Type::Array(_, len) = whole.ty {
            let len = self.usize(len);
            return Ok(Chain::new(self.positions(len), Rule::Array(whole, access)));
        }
        if whole.ty.slice_item().is_some() {
            let slice = self.open_slice(&whole);
            return Ok(Chain::new(self.positions(slice.len), Rule::Slice(slice)));
        }
        if !Family::Option.contains(&whole.ty) {
            return unsupported("a type's own `Iterator`; loop over a range, or pass it a closure");
        }
        let (is_some, payload) = self.open_option(&whole);
        let item = match access {
            Some(access) => self.borrow(payload, access),
            None => self.load(payload),
        };
        let ty = Type::Array(Box::new(self.type_of(item)), 1);
        let array = self.define(ty, Operation::Repeat(item));
        let len = self.cast(is_some, &Type::USIZE)?;
        Ok(Chain::new(
            self.positions(len),
            Rule::Array(self.temporary(array), None),
        ))
    }

    /// The same chain in a form that can be driven again, and then goes on where it stopped.
    pub(super) fn resumable(&mut self, chain: Chain) -> Flow<Chain> {
        match chain {
            Chain::Source(source) if source.is_resumable() => Ok(Chain::Source(source)),
            Chain::Source(source) => {
                let (len, rule) = self.by_position(&source)?;
                let zero = self.usize(0);
                let numbers = Numbers::Range {
                    start: self.mutable_copy("position", zero),
                    end: self.temporary(len),
                };
                Ok(Chain::Source(Source {
                    numbers,
                    rule,
                    ..source
                }))
            }
            Chain::Stage(_, Stage::Flatten { .. }) => unsupported(
                "a `flat_map` or `flatten` in a `let mut`, or as the argument of `zip`; \
                 consume it in one expression, and put it before `zip`",
            ),
            Chain::Stage(inner, stage) => Ok(self.resumable(*inner)?.then(stage)),
            Chain::Both(both) => {
                let [first, second] = *both;
                Ok(Chain::Both(Box::new([
                    self.resumable(first)?,
                    self.resumable(second)?,
                ])))
            }
        }
    }

    /// How many items `source` has left, and the rule that finds each from its position among those.
    pub(super) fn by_position(&mut self, source: &Source) -> Flow<(Value, Rule)> {
        if let Some(len) = self.end_of_positions(&source.numbers) {
            return Ok((len, source.rule.clone()));
        }
        let len = self.count_of(&source.numbers)?;
        let progression = self.progression(&source.numbers)?;
        Ok((len, Rule::Nth(progression, Box::new(source.rule.clone()))))
    }
}
