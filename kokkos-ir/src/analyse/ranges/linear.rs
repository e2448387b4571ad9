//! Sums of symbols, each with a whole factor, and a constant.

use crate::Number;

/// An unknown integer. Symbols are numbered in the order in which they are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Symbol(pub(super) usize);

/// The sums that stand for values, and so their factors, are reduced to 64 bits. That leaves the
/// unchecked methods here room for a few sums of them, or for a product with another such number.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Linear {
    pub(super) constant: i128,
    /// In the order of their symbols. No factor is zero.
    pub(super) terms: Vec<(Symbol, i128)>,
}

impl Linear {
    pub(super) fn constant(constant: i128) -> Self {
        Self {
            constant,
            terms: Vec::new(),
        }
    }

    pub(super) fn symbol(symbol: Symbol) -> Self {
        Self {
            constant: 0,
            terms: vec![(symbol, 1)],
        }
    }

    pub(super) fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The term of its newest symbol.
    pub(super) fn newest(&self) -> Option<(Symbol, i128)> {
        self.terms.last().copied()
    }

    /// `self * own_factor + other * other_factor`, or `None` if a number overflows.
    pub(super) fn combined(
        &self,
        own_factor: i128,
        other: &Self,
        other_factor: i128,
    ) -> Option<Self> {
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        for &(symbol, factor) in &self.terms {
            terms.push((symbol, factor.checked_mul(own_factor)?));
        }
        for &(symbol, factor) in &other.terms {
            let factor = factor.checked_mul(other_factor)?;
            match terms.binary_search_by_key(&symbol, |&(known, _)| known) {
                Ok(position) => terms[position].1 = terms[position].1.checked_add(factor)?,
                Err(position) => terms.insert(position, (symbol, factor)),
            }
        }
        terms.retain(|&(_, factor)| factor != 0);
        let own_constant = self.constant.checked_mul(own_factor)?;
        let constant = own_constant.checked_add(other.constant.checked_mul(other_factor)?)?;
        Some(Self { constant, terms })
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        self.combined(1, other, 1)
            .expect("a sum of reduced values fits")
    }

    pub(super) fn minus(&self, other: &Self) -> Self {
        self.combined(1, other, -1)
            .expect("a difference of reduced values fits")
    }

    pub(super) fn times(&self, factor: i128) -> Option<Self> {
        self.combined(factor, &Self::default(), 0)
    }

    pub(super) fn negated(&self) -> Self {
        Self::default().minus(self)
    }

    pub(super) fn plus_constant(&self, more: i128) -> Self {
        Self {
            constant: self.constant + more,
            terms: self.terms.clone(),
        }
    }

    /// The fact that holds just when the fact `self ≥ 0` does not.
    pub(super) fn opposite(&self) -> Self {
        self.negated().plus_constant(-1)
    }

    /// A sum with the smallest numbers that is the same modulo the size of `number`. So for a
    /// `usize`, `i + usize::MAX` becomes `i − 1`.
    pub(super) fn reduced(mut self, number: Number) -> Self {
        let signed = Number::Signed(number.bytes());
        self.constant = signed.wrap(self.constant);
        for (_, factor) in &mut self.terms {
            *factor = signed.wrap(*factor);
        }
        self.terms.retain(|&(_, factor)| factor != 0);
        self
    }
}
