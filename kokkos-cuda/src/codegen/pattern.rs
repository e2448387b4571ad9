//! Patterns, as tests with no side effects and a place for each binding.

use super::function::{Flow, Function, Value, unsupported};
use super::literal;
use super::operator::compare;
use super::place::Variant;
use kokkos_ir::Type;
use kokkos_ir::syntax::{Bound, Name, Operator, Pattern};

/// One way in which a pattern can match.
#[derive(Clone, Default)]
pub(super) struct Case {
    /// In order: a later one may follow a reference that an earlier one vouches for.
    tests: Vec<String>,
    /// Each name, its place, and whether it is bound by reference.
    bindings: Vec<(Name, Value, bool)>,
}

impl Case {
    fn testing(tests: impl IntoIterator<Item = String>) -> Self {
        Self {
            tests: tests.into_iter().collect(),
            bindings: Vec::new(),
        }
    }

    pub(super) fn test(&self) -> String {
        if self.tests.is_empty() {
            "true".into()
        } else {
            self.tests.join(" && ")
        }
    }

    fn and(&self, other: &Self) -> Self {
        Self {
            tests: [&self.tests[..], &other.tests].concat(),
            bindings: [&self.bindings[..], &other.bindings].concat(),
        }
    }

    /// One case for all of `cases`, which binds what the first to match binds.
    pub(super) fn merged(cases: Vec<Self>) -> Self {
        let merge = |later: Self, mut first: Self| {
            let test = first.test();
            for (name, place, _) in &mut first.bindings {
                if let Some((_, other, _)) = later.bindings.iter().find(|(other, ..)| other == name)
                {
                    place.code = format!("({test} ? {} : {})", place.code, other.code);
                }
            }
            Self {
                tests: vec![format!("(({test}) || ({}))", later.test())],
                ..first
            }
        };
        cases.into_iter().rev().reduce(merge).unwrap_or_default()
    }
}

impl Function<'_> {
    pub(super) fn case(&mut self, pattern: &Pattern, value: Value) -> Flow<Case> {
        let is_used_once = matches!(
            pattern,
            Pattern::Ignore
                | Pattern::Bind {
                    inner: Pattern::Ignore,
                    ..
                }
        );
        let value = if is_used_once || value.is_place {
            value
        } else {
            self.repeatable(value)
        };
        self.cases(pattern, value, false).map(Case::merged)
    }

    /// Binds a pattern that cannot fail.
    pub(super) fn destructure(&mut self, pattern: &Pattern, value: Value) -> Flow<()> {
        self.case(pattern, value).map(|case| self.bind_all(case))?;
        self.note_if_fixed(pattern);
        Ok(())
    }

    /// Notes that the latest binding never changes, if it is all of `pattern` and not `mut`.
    pub(super) fn note_if_fixed(&mut self, pattern: &Pattern) {
        if let (
            Pattern::Bind {
                is_mutable: false,
                inner: Pattern::Ignore,
                ..
            },
            Some(latest),
        ) = (pattern, self.variables.last_mut())
        {
            latest.is_fixed = true;
        }
    }

    pub(super) fn bind_all(&mut self, case: Case) {
        for (name, place, by_reference) in case.bindings {
            let value = if by_reference {
                self.borrow(place)
            } else {
                place
            };
            let variable = self.copy(name, &value);
            self.bind(name, variable);
        }
    }

    /// Once a pattern has looked through a reference, Rust binds `by_reference`.
    pub(super) fn cases(
        &mut self,
        pattern: &Pattern,
        value: Value,
        by_reference: bool,
    ) -> Flow<Vec<Case>> {
        let looks_through = by_reference || matches!(value.ty, Type::Ref(_));
        let tagged = |tag: Option<(Value, usize)>| {
            Case::testing(tag.map(|(tag, number)| format!("{} == {number}", tag.code)))
        };
        let (case, parts): (Case, Vec<(&Pattern, Value)>) = match *pattern {
            Pattern::Ignore => return Ok(vec![Case::default()]),
            Pattern::Deref(inner) => return self.cases(inner, value.pointee()?, false),
            Pattern::Bind {
                name,
                by_reference: explicitly,
                inner,
                ..
            } => {
                let binding = Case {
                    tests: Vec::new(),
                    bindings: vec![(name, value.clone(), by_reference || explicitly)],
                };
                return Ok(self
                    .cases(inner, value, by_reference)?
                    .iter()
                    .map(|case| case.and(&binding))
                    .collect());
            }
            Pattern::Either(patterns) => {
                let each = patterns
                    .iter()
                    .map(|pattern| self.cases(pattern, value.clone(), by_reference));
                let cases = each.collect::<Flow<Vec<_>>>()?.concat();
                return Ok(if cases[0].bindings.is_empty() {
                    vec![Case::merged(cases)]
                } else {
                    cases
                });
            }
            Pattern::Equal(bound) => (
                Case::testing([self.bound_test(Operator::Eq, &value, bound)?]),
                Vec::new(),
            ),
            Pattern::Range {
                start,
                end,
                inclusive,
            } => {
                let below = if inclusive {
                    Operator::Le
                } else {
                    Operator::Lt
                };
                let bounds = start
                    .map(|start| (Operator::Ge, start))
                    .into_iter()
                    .chain(end.map(|end| (below, end)));
                let tests = bounds
                    .map(|(op, bound)| self.bound_test(op, &value, bound))
                    .collect::<Flow<Vec<_>>>()?;
                (Case::testing(tests), Vec::new())
            }
            Pattern::Sequence {
                items: patterns,
                rest,
            } => {
                let Some(items) = value.dereferenced().items() else {
                    return unsupported("this pattern");
                };
                (Case::default(), paired(patterns, rest, items))
            }
            Pattern::Positional {
                name,
                items: patterns,
                rest,
            } => {
                let Variant { tag, mut members } = value.dereferenced().variant(name)?;
                // rustc may have reordered them.
                members.sort_by_key(|(name, _)| name.parse::<usize>().ok());
                (
                    tagged(tag),
                    paired(
                        patterns,
                        rest,
                        members.into_iter().map(|(_, member)| member).collect(),
                    ),
                )
            }
            Pattern::Named { name, fields } => {
                let Variant { tag, members } = value.dereferenced().variant(name)?;
                let member = |name: Name| {
                    members
                        .iter()
                        .find(|(known, _)| *known == name)
                        .map(|(_, member)| member.clone())
                };
                (
                    tagged(tag),
                    fields
                        .iter()
                        .filter_map(|(name, pattern)| Some((pattern, member(name)?)))
                        .collect(),
                )
            }
        };
        parts
            .into_iter()
            .try_fold(vec![case], |cases, (pattern, part)| {
                let more = self.cases(pattern, part, looks_through)?;
                Ok(cases
                    .iter()
                    .flat_map(|case| more.iter().map(|next| case.and(next)))
                    .collect())
            })
    }

    fn bound_test(&mut self, op: Operator, value: &Value, bound: Bound) -> Flow<String> {
        let value = value.clone().dereferenced();
        let bound = match (bound, value.number()) {
            (Bound::Bool(truth), _) => Value::new(truth.to_string(), Type::Bool),
            (Bound::Int(bound), Some(number)) => {
                Value::new(literal::integer(bound, number), value.ty.clone())
            }
            (Bound::Float(digits), Some(number)) => literal::parsed_float(digits, number.bytes())?,
            (Bound::Constant(number), _) => self
                .module
                .constant("constant", &self.facts.constants[number]),
            _ => return unsupported("this literal pattern"),
        };
        Ok(compare(op, value, bound))
    }
}

/// Pairs patterns with items, leaving out those that the `..` at `rest` stands for.
fn paired(
    patterns: &[Pattern],
    rest: Option<usize>,
    mut items: Vec<Value>,
) -> Vec<(&Pattern, Value)> {
    if let Some(rest) = rest {
        items.drain(rest..rest + items.len() - patterns.len());
    }
    patterns.iter().zip(items).collect()
}
