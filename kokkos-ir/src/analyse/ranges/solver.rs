//! Decides whether facts imply a goal. Facts and goals are sums that are said not to be negative.
//!
//! It removes the goal's newest symbol, by subtracting a fact that bounds that symbol on the right
//! side, until what is left is plainly not negative. For the goal `n − k − 1` and the facts
//! `end − k − 1` and `n − end`, removing `k` leaves `n − end`, and removing the next leaves 0.
//! Each step leaves only older symbols, so the search ends. It may fail to prove a true goal.
//!
//! For a fast box it may also stop at a goal that the launch can test, and assume that one.

use super::conditions::{Assumptions, Purpose};
use super::linear::{Linear, Symbol};
use crate::Number;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

/// The most steps that the search for one proof takes.
const STEPS_PER_PROOF: usize = 96;
/// How many facts all the proofs about one program may look at. After that, only what is plain from
/// the ranges of symbols is proved.
const FACTS_PER_PROGRAM: usize = 10_000_000;
/// Facts beyond these are not kept. Each branch copies the list, and each step of a proof reads it.
/// With no limit, `ok = ok && ok` would double it every time.
const MAX_FACTS: usize = 1000;

/// What is known to hold at some point. They are shared, since each branch takes a copy.
#[derive(Clone, Default)]
pub(super) struct Facts(Vec<Rc<Linear>>);

impl Facts {
    pub(super) fn new() -> Self {
        Self::default()
    }

    pub(super) fn add(&mut self, fact: Linear) {
        // A fact that is plainly false is kept, as a sign that this point is never reached.
        let is_evident = fact.as_constant().is_some_and(|constant| constant >= 0);
        if is_evident || self.len() >= MAX_FACTS {
            return;
        }
        let is_known = self.0.iter().any(|known| **known == fact);
        if !is_known {
            self.0.push(Rc::new(fact));
        }
    }

    pub(super) fn extend(&mut self, more: &Self) {
        let room = MAX_FACTS - self.len();
        self.0.extend(more.0.iter().take(room).cloned());
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Linear> {
        self.0.iter().map(Rc::as_ref)
    }

    /// Takes away those that were added after the first `len`.
    pub(super) fn split_off(&mut self, len: usize) -> Self {
        Self(self.0.split_off(len))
    }
}

/// One of the values that a symbol can have, and what holds if it has that one.
#[derive(Clone)]
pub(super) struct Case {
    pub(super) value: Linear,
    pub(super) facts: Facts,
}

struct SymbolInfo {
    range: RangeInclusive<i128>,
    /// If there are any, the symbol is one of them.
    cases: Vec<Case>,
}

#[derive(Default)]
pub(super) struct Solver {
    symbols: Vec<SymbolInfo>,
    /// The symbol for what each sum wraps around to, so that facts about it are found again.
    wrapped: HashMap<(Linear, Number), Linear>,
    /// How many facts the proofs so far have looked at.
    facts_seen: Cell<usize>,
    /// Without these, it proves only what holds in every launch.
    pub(super) assumptions: Option<RefCell<Assumptions>>,
}

impl Solver {
    /// A new symbol, of which only its range is known.
    pub(super) fn symbol(&mut self, range: RangeInclusive<i128>) -> Linear {
        self.symbols.push(SymbolInfo {
            range,
            cases: Vec::new(),
        });
        Linear::symbol(Symbol(self.symbols.len() - 1))
    }

    /// A new symbol that is one of `cases`.
    pub(super) fn one_of(&mut self, number: Number, cases: Vec<Case>) -> Linear {
        // Of a table of numbers, only the least and the greatest matter.
        let constants = cases.iter().map(|case| case.value.as_constant());
        if let Some(constants) = constants.collect::<Option<Vec<i128>>>()
            && let Some(&least) = constants.iter().min()
            && let Some(&greatest) = constants.iter().max()
            && cases.iter().all(|case| case.facts.len() == 0)
        {
            return self.symbol(least..=greatest);
        }
        let range = number.range();
        self.symbols.push(SymbolInfo { range, cases });
        Linear::symbol(Symbol(self.symbols.len() - 1))
    }

    /// A sum that is equal to the integer of type `number` for which `value` stands.
    ///
    /// `value` itself need only be equal modulo the type's size. That way an addition that wraps
    /// around loses nothing, and the question of whether it does is put only here, where the most
    /// facts are known.
    pub(super) fn exact(&mut self, value: &Linear, number: Number, facts: &Facts) -> Linear {
        if let Some(constant) = value.as_constant() {
            return Linear::constant(number.wrap(constant));
        }
        let assumed = self.assumed();
        self.set_purpose(Purpose::NoWrapping, true);
        let fits = fitting(value, number)
            .iter()
            .all(|goal| self.proves(goal, facts));
        self.set_purpose(Purpose::NoWrapping, false);
        if fits {
            return value.clone();
        }
        self.take_back(assumed);
        let key = (value.clone(), number);
        if let Some(symbol) = self.wrapped.get(&key) {
            return symbol.clone();
        }
        let symbol = self.symbol(number.range());
        self.wrapped.insert(key, symbol.clone());
        symbol
    }

    pub(super) fn proves(&self, goal: &Linear, facts: &Facts) -> bool {
        let mut steps = STEPS_PER_PROOF;
        self.search(goal, facts, &mut steps)
    }

    pub(super) fn cases_of(&self, symbol: Symbol) -> &[Case] {
        &self.symbols[symbol.0].cases
    }

    pub(super) fn range_of(&self, symbol: Symbol) -> &RangeInclusive<i128> {
        &self.symbols[symbol.0].range
    }

    /// How many conditions have been assumed so far.
    pub(super) fn assumed(&self) -> usize {
        let assumptions = self.assumptions.as_ref();
        assumptions.map_or(0, |assumptions| assumptions.borrow().conditions.len())
    }

    /// Takes back all but the first `assumed` conditions. Nothing may rest on the others.
    pub(super) fn take_back(&self, assumed: usize) {
        if let Some(assumptions) = &self.assumptions {
            assumptions.borrow_mut().keep_first(assumed);
        }
    }

    /// Says whether the proofs from now on serve `purpose`.
    pub(super) fn set_purpose(&mut self, purpose: Purpose, is_served: bool) {
        if let Some(assumptions) = &mut self.assumptions {
            assumptions.get_mut().set_purpose(purpose, is_served);
        }
    }

    /// Whether `sum` is known to be the same for all the indices of a launch.
    pub(super) fn is_uniform(&self, sum: &Linear) -> bool {
        match &self.assumptions {
            Some(assumptions) => assumptions.borrow().is_uniform(sum),
            None => sum.terms.is_empty(),
        }
    }

    /// The value of the integer for which `sum` stands, if that is a constant or can be pinned.
    pub(super) fn pinned(&self, sum: &Linear, number: Number) -> Option<i128> {
        let value = match sum.as_constant() {
            Some(constant) => constant,
            None => self.assumptions.as_ref()?.borrow_mut().pin(sum)?,
        };
        Some(number.wrap(value))
    }

    fn is_evident_or_assumed(&self, goal: &Linear) -> bool {
        if self.least_value(goal).is_some_and(|least| least >= 0) {
            return true;
        }
        match &self.assumptions {
            Some(assumptions) if !goal.terms.is_empty() => assumptions.borrow_mut().assume(goal),
            _ => false,
        }
    }

    fn search(&self, goal: &Linear, facts: &Facts, steps: &mut usize) -> bool {
        if self.is_evident_or_assumed(goal) {
            return true;
        }
        let Some((symbol, factor)) = goal.newest() else {
            return false;
        };
        if *steps == 0 || self.facts_seen.get() > FACTS_PER_PROGRAM {
            return false;
        }
        *steps -= 1;
        self.facts_seen.set(self.facts_seen.get() + facts.len());

        // Most goals follow from a single fact, which a long search should not keep us from.
        let remainders: Vec<Linear> = facts
            .0
            .iter()
            .rev()
            .filter_map(|fact| remainder(goal, fact))
            .collect();
        let is_evident = |rest: &Linear| self.least_value(rest).is_some_and(|least| least >= 0);
        if remainders.iter().any(is_evident) {
            return true;
        }
        if remainders
            .iter()
            .any(|rest| self.search(rest, facts, steps))
        {
            return true;
        }

        let info = &self.symbols[symbol.0];
        let holds_in = |case: &Case| {
            let mut facts = facts.clone();
            facts.extend(&case.facts);
            replaced(goal, &case.value).is_some_and(|goal| self.search(&goal, &facts, steps))
        };
        let assumed = self.assumed();
        if !info.cases.is_empty() && info.cases.iter().all(holds_in) {
            return true;
        }
        self.take_back(assumed);
        let worst = if factor > 0 {
            info.range.start()
        } else {
            info.range.end()
        };
        replaced(goal, &Linear::constant(*worst))
            .is_some_and(|goal| self.search(&goal, facts, steps))
    }

    /// The least that `sum` can be by the ranges of its symbols alone, or `None` if that overflows.
    fn least_value(&self, sum: &Linear) -> Option<i128> {
        let mut least = sum.constant;
        for &(symbol, factor) in &sum.terms {
            let range = &self.symbols[symbol.0].range;
            let worst = if factor > 0 {
                range.start()
            } else {
                range.end()
            };
            least = least.checked_add(factor.checked_mul(*worst)?)?;
        }
        Some(least)
    }
}

/// The two goals which say that `value` is in the range of `number`.
pub(super) fn fitting(value: &Linear, number: Number) -> [Linear; 2] {
    let range = number.range();
    [
        value.plus_constant(-range.start()),
        value.negated().plus_constant(*range.end()),
    ]
}

/// What is left to prove of `goal`, if `fact` bounds its newest symbol on the side that matters.
fn remainder(goal: &Linear, fact: &Linear) -> Option<Linear> {
    let (symbol, goal_factor) = goal.newest()?;
    let (fact_symbol, fact_factor) = fact.newest()?;
    if fact_symbol != symbol || (fact_factor > 0) != (goal_factor > 0) {
        return None;
    }
    let scale = fact_factor.checked_abs()?;
    let mut rest = goal.combined(scale, fact, -goal_factor.checked_abs()?)?;
    // The goal is a whole number, so it is enough that `scale` times it is more than `−scale`.
    rest.constant = rest.constant.checked_add(scale - 1)?;
    Some(rest)
}

/// `goal` with `value` in place of its newest symbol.
pub(super) fn replaced(goal: &Linear, value: &Linear) -> Option<Linear> {
    let mut rest = goal.clone();
    let (_, factor) = rest.terms.pop()?;
    rest.combined(1, value, factor)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BYTE: Number = Number::Unsigned(1);

    #[test]
    fn a_chain_of_facts_proves_no_more_than_it_should() {
        let mut solver = Solver::default();
        let [n, end, k] = [(); 3].map(|()| solver.symbol(BYTE.range()));
        let mut facts = Facts::new();
        facts.add(n.minus(&end));
        facts.add(end.minus(&k).plus_constant(-1));
        assert!(solver.proves(&n.minus(&k).plus_constant(-1), &facts));
        assert!(!solver.proves(&n.minus(&k).plus_constant(-2), &facts));
    }

    #[test]
    fn a_sum_is_exact_only_where_it_cannot_wrap() {
        let mut solver = Solver::default();
        let i = solver.symbol(BYTE.range());
        let before = i.plus_constant(-1);
        let mut facts = Facts::new();
        assert_ne!(solver.exact(&before, BYTE, &facts), before);
        facts.add(before.clone());
        assert_eq!(solver.exact(&before, BYTE, &facts), before);
    }

    /// Tries every value of three small symbols.
    #[test]
    fn whatever_is_proved_is_true() {
        let mut random = fastrand::Rng::with_seed(0);
        let mut proofs = 0;
        for _ in 0..4000 {
            let mut solver = Solver::default();
            let symbols = [(); 3].map(|()| solver.symbol(-3..=4));
            let mut sum = || {
                let start = Linear::constant(random.i128(-4..9));
                let add =
                    |sum: Linear, symbol| sum.combined(1, symbol, random.i128(-3..4)).unwrap();
                symbols.iter().fold(start, add)
            };
            let goal = sum();
            let given = [sum(), sum(), sum()];
            let mut facts = Facts::new();
            given.iter().for_each(|fact| facts.add(fact.clone()));
            if !solver.proves(&goal, &facts) {
                continue;
            }
            proofs += 1;
            for point in 0..512 {
                let holds = |sum: &Linear| {
                    let term = |&(symbol, factor): &(Symbol, i128)| {
                        factor * ((point >> (3 * symbol.0) & 7) - 3)
                    };
                    sum.constant + sum.terms.iter().map(term).sum::<i128>() >= 0
                };
                assert!(
                    holds(&goal) || !given.iter().all(holds),
                    "{goal:?} from {given:?}"
                );
            }
        }
        assert!(proofs > 200, "only {proofs} goals were proved");
    }
}
