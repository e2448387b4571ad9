//! The methods that give an iterator.

use super::binding::Meaning;
use super::body::Body;
use super::chain::{Chain, Mapping, Rule, Source, Stage};
use super::term::Access;
use super::{Flow, unsupported};
use crate::Type;
use crate::program::{Arithmetic, Comparison, Report, Requirement, Value};
use crate::syntax::{Expr, Line, Name};

impl Body<'_> {
    /// The chain that a call of `name` gives. The first of its `arguments` is the receiver.
    pub(super) fn adaptor(&mut self, name: Name, arguments: &[Expr], line: Line) -> Flow<Chain> {
        let receiver = &arguments[0];
        match name {
            "iter" | "iter_mut" => {
                let access = if name == "iter" {
                    Access::Shared
                } else {
                    Access::Mutable
                };
                let whole = self.place(receiver, access)?;
                let mut whole = self.dereference(whole);
                if matches!(whole.ty, Type::Span(..)) {
                    let view = self.load(whole);
                    let all = self.range_value(None, None, false)?;
                    whole = self.slice_of_view(view, all, line)?;
                }
                if access == Access::Mutable && whole.is_shared_by_team {
                    return unsupported(
                        "`iter_mut` on an element where a team's threads act as one",
                    );
                }
                self.items_of(whole, Some(access))
            }
            "windows" | "chunks" | "chunks_mut" | "chunks_exact" | "chunks_exact_mut" => {
                self.parts_of_slice(name, arguments, line)
            }
            "by_ref" => match self.meaning(receiver)? {
                Meaning::Variable(range) => self.chain_of(range, true),
                other => Ok(self.chain_from(other)?.borrowed()),
            },
            _ => {
                let chain = self.chain(receiver)?;
                self.adapted(chain, name, &arguments[1..], line)
            }
        }
    }

    fn adapted(&mut self, chain: Chain, name: Name, arguments: &[Expr], line: Line) -> Flow<Chain> {
        let stage = match name {
            "into_iter" => return Ok(chain),
            "rev" => return self.reversed(chain),
            "enumerate" => return self.enumerated(chain),
            "zip" => {
                let second = self.chain(&arguments[0])?;
                return self.zipped(chain, second);
            }
            "chain" => return Ok(Chain::Both(Box::new([chain, self.chain(&arguments[0])?]))),
            "take" | "skip" | "step_by" => {
                let count = self.value(&arguments[0])?;
                return self.thinned(chain, name, count, line);
            }
            "copied" | "cloned" => Stage::Mapping(Mapping::Copied),
            "map" => Stage::Mapping(Mapping::Map(self.closure(&arguments[0])?)),
            "inspect" => Stage::Mapping(Mapping::Inspect(self.closure(&arguments[0])?)),
            "filter" => Stage::Filter(self.closure(&arguments[0])?),
            "filter_map" => Stage::FilterMap(self.closure(&arguments[0])?),
            "map_while" => Stage::MapWhile(self.closure(&arguments[0])?),
            "take_while" | "skip_while" => {
                let test = self.closure(&arguments[0])?;
                let no = self.boolean(false);
                let is_done = self.mutable_copy("is_done", no);
                if name == "take_while" {
                    Stage::TakeWhile { test, is_done }
                } else {
                    Stage::SkipWhile { test, is_done }
                }
            }
            "scan" => {
                let initial = self.value(&arguments[0])?;
                Stage::Scan {
                    state: self.mutable_copy("state", initial),
                    step: self.closure(&arguments[1])?,
                }
            }
            "flat_map" | "flatten" => Stage::Flatten {
                inner: arguments
                    .first()
                    .map(|inner| self.closure(inner))
                    .transpose()?,
                is_reversed: false,
            },
            _ => return unsupported(format!("the adaptor `{name}`")),
        };
        Ok(match (chain, stage) {
            (Chain::Source(mut source), Stage::Mapping(mapping)) => {
                source.rule = Rule::Mapped(Box::new(source.rule), mapping);
                Chain::Source(source)
            }
            (chain, stage) => chain.then(stage),
        })
    }

    /// `windows`, `chunks` and their kin.
    fn parts_of_slice(&mut self, name: Name, arguments: &[Expr], line: Line) -> Flow<Chain> {
        let access = if name.ends_with("_mut") {
            Access::Mutable
        } else {
            Access::Shared
        };
        let receiver = self.place(&arguments[0], access)?;
        if access == Access::Mutable && receiver.is_shared_by_team {
            return unsupported(format!(
                "`{name}` on an element where a team's threads act as one"
            ));
        }
        let whole = self.as_slice(receiver, access)?;
        let len = self.value(&arguments[1])?;
        let one = self.usize(1);
        let may_be_short = matches!(name, "chunks" | "chunks_mut");
        let mut step = len;
        let count = if name == "windows" {
            self.check_not_zero(len, "window size must be non-zero", line);
            step = one;
            let unused = self.folded(Arithmetic::Sub, len, one);
            let at_least_unused = self.folded(Arithmetic::Max, whole.len, unused);
            self.folded(Arithmetic::Sub, at_least_unused, unused)
        } else {
            self.check_not_zero(len, "chunk size must be non-zero", line);
            let full = self.folded(Arithmetic::Div, whole.len, len);
            let covered = self.folded(Arithmetic::Mul, full, len);
            let mut short = self.usize(0);
            if may_be_short {
                let rest = self.folded(Arithmetic::Sub, whole.len, covered);
                short = self.folded(Arithmetic::Min, rest, one);
            }
            self.folded(Arithmetic::Add, full, short)
        };
        let rule = Rule::Parts {
            whole,
            step,
            len,
            may_be_short,
        };
        Ok(Chain::new(self.positions(count), rule))
    }

    fn check_not_zero(&mut self, value: Value, message: &'static str, line: Line) {
        let zero = self.usize(0);
        let is_zero = self.compare_primitives(Comparison::Eq, value, zero);
        self.check(Requirement::Not(is_zero), line, Report::Message(message));
    }

    /// `take`, `skip` or `step_by`.
    fn thinned(&mut self, chain: Chain, name: Name, count: Value, line: Line) -> Flow<Chain> {
        if name == "step_by" {
            self.check_not_zero(count, "assertion failed: step != 0", line);
        }
        if let Chain::Source(source) = &chain
            && !source.is_borrowed
            && (name == "take" || !source.rule.has_calls())
        {
            let numbers = match name {
                "take" => self.first_numbers(&source.numbers, count)?,
                "skip" => self.later_numbers(&source.numbers, count)?,
                _ => self.stepped_numbers(&source.numbers, count)?,
            };
            return Ok(Chain::Source(Source {
                numbers,
                hides_calls: source.rule.has_calls(),
                ..source.clone()
            }));
        }
        let zero = self.usize(0);
        let one = self.usize(1);
        if name != "take" {
            let skips = self.compare_primitives(Comparison::Gt, count, zero);
            self.only_if(skips, |this| {
                this.close_if_inverted(&chain);
                Ok(())
            })?;
        }
        Ok(chain.then(match name {
            "take" => Stage::Take {
                left: self.mutable_copy("left", count),
            },
            "skip" => Stage::Skip {
                left: self.mutable_copy("left", count),
                gap: zero,
            },
            _ => Stage::Skip {
                left: self.mutable_copy("left", zero),
                gap: self.folded(Arithmetic::Sub, count, one),
            },
        }))
    }

    fn enumerated(&mut self, chain: Chain) -> Flow<Chain> {
        match chain {
            Chain::Source(source) if !source.is_borrowed => {
                let (len, rule) = self.by_position(&source)?;
                Ok(Chain::Source(Source {
                    numbers: self.positions(len),
                    rule: Rule::Pair(Box::new([Rule::Number, rule])),
                    ..source
                }))
            }
            _ => {
                let zero = self.usize(0);
                let count = self.mutable_copy("count", zero);
                Ok(chain.then(Stage::Enumerate { count }))
            }
        }
    }

    fn zipped(&mut self, first: Chain, second: Chain) -> Flow<Chain> {
        if let (Chain::Source(first), Chain::Source(second)) = (&first, &second)
            && !first.is_borrowed
            && !second.is_borrowed
        {
            let (first_len, first_rule) = self.by_position(first)?;
            let (second_len, second_rule) = self.by_position(second)?;
            let len = self.folded(Arithmetic::Min, first_len, second_len);
            return Ok(Chain::Source(Source {
                numbers: self.positions(len),
                rule: Rule::Pair(Box::new([first_rule, second_rule])),
                is_borrowed: false,
                hides_calls: first.hides_calls || second.hides_calls,
            }));
        }
        let second = self.resumable(second)?;
        Ok(first.then(Stage::Zip(Box::new(second))))
    }

    pub(super) fn reversed(&mut self, chain: Chain) -> Flow<Chain> {
        match chain {
            Chain::Source(source) if !source.is_borrowed && !source.hides_calls => {
                let numbers = self.reversed_numbers(&source.numbers)?;
                Ok(Chain::Source(Source { numbers, ..source }))
            }
            Chain::Stage(
                inner,
                stage @ (Stage::Mapping(_) | Stage::Filter(_) | Stage::FilterMap(_)),
            ) => Ok(self.reversed(*inner)?.then(stage)),
            Chain::Stage(outer, Stage::Flatten { inner, is_reversed }) => {
                let is_reversed = !is_reversed;
                Ok(self
                    .reversed(*outer)?
                    .then(Stage::Flatten { inner, is_reversed }))
            }
            Chain::Both(both) => {
                let [first, second] = *both;
                Ok(Chain::Both(Box::new([
                    self.reversed(second)?,
                    self.reversed(first)?,
                ])))
            }
            _ => unsupported(
                "`rev` of a borrowed iterator, or after `take`, `skip` or `step_by` of a `map`; \
                 put `map` last",
            ),
        }
    }
}
