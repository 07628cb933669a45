//! An index as a sum of terms, each of which is a number times some values from outside the nest, and at most one loop.

use super::super::index::Index;
use beaver_runtime::ir::Builder;
use std::collections::BTreeMap;

/// A loop, which counts its iterations from zero, and the numbers of some values, in order.
type Term = (Option<usize>, Vec<usize>);

/// No factor in it is zero.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Sum(BTreeMap<Term, i64>);

/// More terms than this are no index of an array.
const MOST_TERMS: usize = 32;

impl Sum {
    pub(super) fn number(number: i64) -> Self {
        Self(BTreeMap::from_iter((number != 0).then_some(((None, Vec::new()), number))))
    }

    pub(super) fn of_loop(index: usize) -> Self {
        Self(BTreeMap::from([((Some(index), Vec::new()), 1)]))
    }

    pub(super) fn of_value(number: usize) -> Self {
        Self(BTreeMap::from([((None, vec![number]), 1)]))
    }

    fn add_term(&mut self, term: Term, factor: i64) -> Option<()> {
        match self
            .0
            .remove(&term)
            .unwrap_or(0)
            .checked_add(factor)
            .filter(|sum| *sum != i64::MIN)?
        {
            0 => {}
            sum => drop(self.0.insert(term, sum)),
        }
        (self.0.len() <= MOST_TERMS).then_some(())
    }

    pub(super) fn plus(mut self, other: Self) -> Option<Self> {
        other
            .0
            .into_iter()
            .try_for_each(|(term, factor)| self.add_term(term, factor))
            .map(|()| self)
    }

    /// It is none if both have loops.
    pub(super) fn times(self, other: Self) -> Option<Self> {
        let mut product = Self::default();
        for (((left, ours), first), ((right, theirs), second)) in
            self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)))
        {
            let mut values = [&ours[..], theirs].concat();
            values.sort_unstable();
            let index =
                if left.is_some() && right.is_some() { return None } else { left.or(*right) };
            product.add_term((index, values), first.checked_mul(*second)?)?;
        }
        Some(product)
    }

    pub(super) fn minus(self, other: Self) -> Option<Self> {
        self.plus(other.times(Self::number(-1))?)
    }

    /// What multiplies a loop, or with none, what is left at the first iteration.
    pub(super) fn factor(&self, index: Option<usize>) -> Self {
        let own = self.0.iter().filter(|((own, _), _)| *own == index);
        Self(own.map(|((_, values), factor)| ((None, values.clone()), *factor)).collect())
    }

    pub(super) fn loops(&self) -> Vec<usize> {
        let mut loops = Vec::from_iter(self.0.keys().filter_map(|(index, _)| *index));
        loops.dedup();
        loops
    }

    pub(super) fn known(&self) -> Option<i64> {
        self.0
            .iter()
            .map(|((index, values), factor)| {
                (index.is_none() && values.is_empty()).then_some(*factor)
            })
            .sum()
    }

    /// Its value at the first iteration.
    pub(super) fn compute<'a>(&self, b: &'a Builder<'a>, values: &[Index<'a>]) -> Index<'a> {
        let terms = self.0.iter().filter(|((index, _), _)| index.is_none());
        terms.fold(Index::new(b, 0), |sum, ((_, own), factor)| {
            sum + own.iter().fold(sum.with(*factor), |product, value| product * values[*value])
        })
    }
}
