//! Patterns. Each becomes tests that jump away if they fail, followed by its bindings.
//!
//! The tests run in order, so one may follow a reference that an earlier one has vouched for.
//!
//! A pattern such as `(Some(x), _) | (_, Some(x))` can bind `x` in more than one way. Each way is
//! an *alternative*, and they are numbered in the order in which Rust tries them.

use super::body::Body;
use super::record::Members;
use super::term::{Access, Term};
use super::{Flow, Stop, unsupported};
use crate::Type;
use crate::program::{Comparison, Label, Local, Statement, Value};
use crate::syntax::{Bound, Name, Pattern};

/// Where a failed test jumps to, or `None` if the pattern is known to match.
type Miss = Option<Label>;

/// A name that a pattern will bind, once all its tests have passed.
struct Found {
    name: Name,
    term: Term,
    by_reference: bool,
    is_mutable: bool,
}

/// How to match a pattern, besides what it is matched against.
#[derive(Clone, Copy)]
struct Attempt {
    alternative: usize,
    miss: Miss,
    /// Once a pattern has looked through a reference, Rust binds by reference.
    by_reference: bool,
}

fn subpatterns(pattern: &Pattern) -> Vec<&Pattern> {
    match *pattern {
        Pattern::Bind { inner, .. } | Pattern::Deref(inner) => vec![inner],
        Pattern::Sequence { items, .. }
        | Pattern::Positional { items, .. }
        | Pattern::Either(items) => items.iter().collect(),
        Pattern::Named { fields, .. } => fields.iter().map(|(_, field)| field).collect(),
        Pattern::Ignore | Pattern::Equal(_) | Pattern::Range { .. } => Vec::new(),
    }
}

fn binds(pattern: &Pattern) -> bool {
    matches!(pattern, Pattern::Bind { .. }) || subpatterns(pattern).into_iter().any(binds)
}

pub(super) fn count_alternatives(pattern: &Pattern) -> usize {
    let counts = subpatterns(pattern).into_iter().map(count_alternatives);
    match pattern {
        Pattern::Either(_) if binds(pattern) => counts.sum(),
        _ => counts.product(),
    }
}

impl Body<'_> {
    /// Binds a pattern that cannot fail.
    pub(super) fn destructure(&mut self, pattern: &Pattern, term: Term) -> Flow<()> {
        self.match_pattern(pattern, term, None)
    }

    /// Binds what `pattern` binds if it matches, and else jumps to `miss`.
    pub(super) fn match_pattern(&mut self, pattern: &Pattern, term: Term, miss: Miss) -> Flow<()> {
        if count_alternatives(pattern) == 1 {
            return self.match_alternative(pattern, term, 0, miss);
        }
        self.match_or_else(pattern, term, |this| {
            this.emit(miss.map_or(Statement::Unreachable, Statement::Break));
            Err(Stop::Diverged)
        })
    }

    /// As [`match_pattern`](Self::match_pattern), for one of its alternatives alone.
    pub(super) fn match_alternative(
        &mut self,
        pattern: &Pattern,
        term: Term,
        alternative: usize,
        miss: Miss,
    ) -> Flow<()> {
        for found in self.test_alternative(pattern, term, alternative, miss)? {
            let value = self.bound_value(&found);
            self.bind(found.name, value, found.is_mutable);
        }
        Ok(())
    }

    /// Binds what `pattern` binds if it matches, and else runs `otherwise`, which must diverge.
    ///
    /// The values are found inside scopes, so they leave those through locals.
    pub(super) fn match_or_else(
        &mut self,
        pattern: &Pattern,
        term: Term,
        otherwise: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let matched = self.new_label();
        let mut carriers: Vec<(Found, Local)> = Vec::new();
        let attempts = self.block_of(|this| {
            for alternative in 0..count_alternatives(pattern) {
                this.attempt(|this, miss| {
                    let all =
                        this.test_alternative(pattern, term.clone(), alternative, Some(miss))?;
                    for found in all {
                        this.carry(found, &mut carriers);
                    }
                    this.emit(Statement::Break(matched));
                    Ok(())
                })?;
            }
            otherwise(this)
        })?;
        for (_, local) in &carriers {
            self.emit(Statement::Declare(*local));
        }
        self.emit(Statement::Scope(matched, attempts));
        for (found, local) in carriers {
            let value = self.load(self.local(local));
            self.bind(found.name, value, found.is_mutable);
        }
        Ok(())
    }

    /// Stores a binding's value in the local for its name, which every alternative shares.
    fn carry(&mut self, found: Found, carriers: &mut Vec<(Found, Local)>) {
        let value = self.bound_value(&found);
        let local = match carriers.iter().find(|(known, _)| known.name == found.name) {
            Some(&(_, local)) => local,
            None => {
                let local = self.new_local(Some(found.name), self.type_of(value));
                carriers.push((found, local));
                local
            }
        };
        self.store(self.local(local), value);
    }

    /// Lowers `inside` in a scope, whose label it gets to give up with.
    pub(super) fn attempt(
        &mut self,
        inside: impl FnOnce(&mut Self, Label) -> Flow<()>,
    ) -> Flow<()> {
        let miss = self.new_label();
        let block = self.block_of(|this| inside(this, miss))?;
        self.emit(Statement::Scope(miss, block));
        Ok(())
    }

    /// Jumps to `miss` unless `condition` holds.
    pub(super) fn require(&mut self, condition: Value, miss: Label) {
        let otherwise = vec![Statement::Break(miss)];
        self.emit(Statement::If {
            condition,
            then: Vec::new(),
            otherwise,
        });
    }

    fn bound_value(&mut self, found: &Found) -> Value {
        if found.by_reference {
            self.borrow(found.term.clone(), Access::Either)
        } else {
            self.load(found.term.clone())
        }
    }

    fn test_alternative(
        &mut self,
        pattern: &Pattern,
        term: Term,
        alternative: usize,
        miss: Miss,
    ) -> Flow<Vec<Found>> {
        let mut found = Vec::new();
        let attempt = Attempt {
            alternative,
            miss,
            by_reference: false,
        };
        self.test(pattern, term, attempt, &mut found)?;
        Ok(found)
    }

    fn test(
        &mut self,
        pattern: &Pattern,
        term: Term,
        attempt: Attempt,
        found: &mut Vec<Found>,
    ) -> Flow<()> {
        match *pattern {
            Pattern::Ignore => Ok(()),
            Pattern::Deref(inner) => {
                let target = self.pointee(term)?;
                self.test(
                    inner,
                    target,
                    Attempt {
                        by_reference: false,
                        ..attempt
                    },
                    found,
                )
            }
            Pattern::Bind {
                name,
                by_reference,
                is_mutable,
                inner,
            } => {
                self.test(inner, term.clone(), attempt, found)?;
                found.push(Found {
                    name,
                    term,
                    // Before edition 2024, a plain `mut` went back to binding by value.
                    by_reference: by_reference || (attempt.by_reference && !is_mutable),
                    // In `ref mut x`, it is not `x` that can be assigned to.
                    is_mutable: is_mutable && !by_reference,
                });
                Ok(())
            }
            Pattern::Either(choices) if binds(pattern) => {
                self.test_chosen(choices, term, attempt, found)
            }
            Pattern::Either(choices) => self.test_any(choices, term, attempt),
            Pattern::Equal(bound) => self.test_bound(Comparison::Eq, &term, bound, attempt.miss),
            Pattern::Range {
                start,
                end,
                inclusive,
            } => {
                if let Some(start) = start {
                    self.test_bound(Comparison::Ge, &term, start, attempt.miss)?;
                }
                if let Some(end) = end {
                    let below = if inclusive {
                        Comparison::Le
                    } else {
                        Comparison::Lt
                    };
                    self.test_bound(below, &term, end, attempt.miss)?;
                }
                Ok(())
            }
            Pattern::Sequence { .. } | Pattern::Positional { .. } | Pattern::Named { .. } => {
                self.test_parts(pattern, term, attempt, found)
            }
        }
    }

    /// Tests the one of `choices` that the attempt's alternative belongs to.
    fn test_chosen(
        &mut self,
        choices: &[Pattern],
        term: Term,
        mut attempt: Attempt,
        found: &mut Vec<Found>,
    ) -> Flow<()> {
        for choice in choices {
            let count = count_alternatives(choice);
            if attempt.alternative < count {
                return self.test(choice, term, attempt, found);
            }
            attempt.alternative -= count;
        }
        unreachable!("the alternatives were counted")
    }

    /// Tests whether one of `choices`, which bind nothing, matches.
    fn test_any(&mut self, choices: &[Pattern], term: Term, attempt: Attempt) -> Flow<()> {
        let Some(miss) = attempt.miss else {
            return Ok(());
        };
        self.attempt(|this, matched| {
            for choice in choices {
                this.attempt(|this, next| {
                    let attempt = Attempt {
                        miss: Some(next),
                        ..attempt
                    };
                    this.test(choice, term.clone(), attempt, &mut Vec::new())?;
                    this.emit(Statement::Break(matched));
                    Ok(())
                })?;
            }
            this.emit(Statement::Break(miss));
            Ok(())
        })
    }

    fn test_bound(
        &mut self,
        comparison: Comparison,
        term: &Term,
        bound: Bound,
        miss: Miss,
    ) -> Flow<()> {
        let Some(miss) = miss else { return Ok(()) };
        let ty = term.ty.dereferenced();
        let literal = match (bound, ty) {
            (Bound::Bool(truth), _) => self.boolean(truth),
            (Bound::Int(value), Type::Number(number)) => self.integer(value, *number),
            (Bound::Float(digits), Type::Number(_)) => self.float(digits, ty)?,
            (Bound::Constant(number), _) => {
                let constant = self.named_constant(number);
                self.load(constant)
            }
            _ => return unsupported("this literal pattern"),
        };
        let holds = self.compare(comparison, term.clone(), self.temporary(literal))?;
        self.require(holds, miss);
        Ok(())
    }

    /// Tests a pattern for a tuple, an array, a struct or a variant.
    fn test_parts(
        &mut self,
        pattern: &Pattern,
        term: Term,
        attempt: Attempt,
        found: &mut Vec<Found>,
    ) -> Flow<()> {
        let by_reference = attempt.by_reference || matches!(term.ty, Type::Ref(_));
        let is_reference_to_items = term.ty.slice_item().is_some() && !term.is_unsized;
        let by_reference = by_reference || is_reference_to_items;
        let whole = self.dereference(term);
        let (tag, parts) = self.matched_parts(pattern, &whole, attempt.miss)?;
        if let (Some(tag), Some(miss)) = (tag, attempt.miss) {
            let is_variant = self.has_tag(&whole, tag);
            self.require(is_variant, miss);
        }
        // The alternative's number has a digit for each part, the first being the most significant.
        let mut digit_value = count_alternatives(pattern);
        for (subpattern, part) in subpatterns(pattern).into_iter().zip(parts) {
            let count = count_alternatives(subpattern);
            digit_value /= count;
            let alternative = attempt.alternative / digit_value % count;
            let attempt = Attempt {
                alternative,
                by_reference,
                ..attempt
            };
            self.test(subpattern, part, attempt, found)?;
        }
        Ok(())
    }

    /// The tag that `pattern` asks of `whole`, and the part that each subpattern is for.
    fn matched_parts(
        &mut self,
        pattern: &Pattern,
        whole: &Term,
        miss: Miss,
    ) -> Flow<(Option<usize>, Vec<Term>)> {
        if let Pattern::Sequence { items, rest } = *pattern
            && whole.ty.slice_item().is_some()
        {
            return Ok((None, self.matched_items(whole, items.len(), rest, miss)));
        }
        let (tag, positions) = positions_of_subpatterns(pattern, &whole.ty)?;
        let parts = positions.into_iter().map(|position| whole.part(position));
        Ok((tag, parts.collect()))
    }
}

/// The tag that `pattern` asks of a value of type `ty`, and the part that each subpattern is for.
fn positions_of_subpatterns(pattern: &Pattern, ty: &Type) -> Flow<(Option<usize>, Vec<usize>)> {
    match *pattern {
        Pattern::Sequence { items, rest } => {
            let Some(count) = ty.part_count() else {
                return unsupported("this pattern");
            };
            Ok((None, without_rest((0..count).collect(), items.len(), rest)))
        }
        Pattern::Positional { name, items, rest } => {
            let Members { tag, mut fields } = Members::of(ty, name)?;
            // rustc may have laid them out in another order.
            fields.sort_by_key(|(name, _)| name.parse::<usize>().ok());
            let positions = fields.into_iter().map(|(_, position)| position).collect();
            Ok((tag, without_rest(positions, items.len(), rest)))
        }
        Pattern::Named { name, fields } => {
            let members = Members::of(ty, name)?;
            let mut positions = Vec::new();
            for (field, _) in fields {
                positions.push(members.position(field)?);
            }
            Ok((members.tag, positions))
        }
        _ => unreachable!("no other pattern has parts"),
    }
}

/// Leaves out the positions that the `..` at `rest` stands for, so that `wanted` remain.
fn without_rest(mut positions: Vec<usize>, wanted: usize, rest: Option<usize>) -> Vec<usize> {
    if let Some(rest) = rest {
        let skipped = positions.len() - wanted;
        positions.drain(rest..rest + skipped);
    }
    positions
}
