//! Reductions that keep the largest or the least element, with whatever else goes with it, such as its position.
//!
//! Their bodies make each iteration wait for the last. So the extreme is found first, by comparing bits as integers, in a
//! loop that LLVM vectorises. A second such loop finds where it is, and the body runs at that one place. A row with a NaN
//! takes the plain loop.

use super::super::generic::Generic;
use super::super::index::Index;
use super::super::queries::{Binary, Result, bits_of, bytes_of, types};
use super::frame::{Body, Run, fold_runs};
use arith::{CmpFPredicate as F, CmpIPredicate as I};
use beaver_runtime::dialects::{arith, scf};
use beaver_runtime::ir::{Builder, FloatType, Value};

/// A shorter reduction is over before the vectors pay.
const SHORTEST: i64 = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Order {
    is_largest: bool,
    is_unsigned: bool,
}

pub(super) struct Search<'a> {
    /// What is compared, in the body.
    pub(super) key: Value<'a>,
    /// The output that holds the extreme.
    best: usize,
    order: Order,
    /// If the body selects, whether the last of equal keys wins.
    prefers_last: Option<bool>,
    /// Whether the extreme is kept by `select`, which tells zeros apart by their places and not by their signs.
    is_selected: bool,
}

/// The key, the order and whether a tie wins, if `condition` says that a key beats `best`.
fn comparison<'a>(condition: Value<'a>, best: Value<'a>) -> Option<(Value<'a>, Order, bool)> {
    let op = condition.defining_op()?;
    let (is_greater, is_unsigned, wins_ties) = match arith::Op::of(op)? {
        arith::Op::Cmpf(op) => match op.predicate() {
            F::Ogt | F::Ugt => (true, false, false),
            F::Oge | F::Uge => (true, false, true),
            F::Olt | F::Ult => (false, false, false),
            F::Ole | F::Ule => (false, false, true),
            _ => return None,
        },
        arith::Op::Cmpi(op) => {
            let test = op.predicate();
            (
                matches!(test, I::Sgt | I::Sge | I::Ugt | I::Uge),
                matches!(test, I::Ult | I::Ule | I::Ugt | I::Uge),
                (!matches!(test, I::Eq | I::Ne))
                    .then_some(matches!(test, I::Sle | I::Sge | I::Ule | I::Uge))?,
            )
        }
        _ => return None,
    };
    let side = op.operands().iter().position(|operand| *operand == best)?;
    Some((
        op.operands()[1 - side],
        Order { is_largest: is_greater == (side == 1), is_unsigned },
        wins_ties,
    ))
}

/// The same for an op that gives the larger or the lesser of a key and `best`.
fn extremum<'a>(next: Value<'a>, best: Value<'a>) -> Option<(Value<'a>, Order)> {
    let op = next.defining_op()?;
    let (is_largest, is_unsigned) = match arith::Op::of(op)? {
        arith::Op::Maximumf(_) | arith::Op::Maxsi(_) => (true, false),
        arith::Op::Minimumf(_) | arith::Op::Minsi(_) => (false, false),
        arith::Op::Maxui(_) => (true, true),
        arith::Op::Minui(_) => (false, true),
        _ => return None,
    };
    let side = op.operands().iter().position(|operand| *operand == best)?;
    Some((op.operands()[1 - side], Order { is_largest, is_unsigned }))
}

impl<'a> Search<'a> {
    pub(super) fn of(nest: &Generic<'a>) -> Option<Self> {
        let reducing = nest.parallel_and_reducing().1;
        if nest.extent(&reducing).is_some_and(|count| count < SHORTEST) {
            return None;
        }
        (0..nest.outputs().len()).find_map(|best| Self::with_best(nest, best))
    }

    fn with_best(nest: &Generic<'a>, best: usize) -> Option<Self> {
        let (held, next) = (&nest.body.arguments()[nest.input_count..], nest.yielded());
        let selection = |at: usize| {
            let select = next[at]
                .defined_by::<arith::SelectOp>()
                .filter(|select| select.false_value() == held[at])?;
            Some((select.true_value(), comparison(select.condition(), held[best])?))
        };
        let kept = extremum(next[best], held[best]);
        let selections = (0..next.len()).filter(|at| *at != best || kept.is_none()).map(selection);
        let (chosen, tests): (Vec<_>, Vec<_>) =
            selections.collect::<Option<Vec<_>>>()?.into_iter().unzip();
        let (key, order) = kept.or(tests.first().map(|(key, order, _)| (*key, *order)))?;
        let prefers_last = tests.first().map(|(.., wins_ties)| *wins_ties);
        let needed = nest.needed_for(&[&chosen[..], &[key]].concat()).0;
        let is_search =
            tests.iter().all(|test| (test.0, test.1, Some(test.2)) == (key, order, prefers_last))
                && (kept.is_some() || chosen[best] == key)
                && held.iter().all(|held| !needed.contains(held))
                && nest.needed_for(&[]).1.is_empty();
        // LLVM does as well by itself with the plain extreme of integers.
        let is_worthwhile = bytes_of(key.ty()).is_some() && (key.ty().is_float() || next.len() > 1);
        (is_search && is_worthwhile).then_some(Self {
            key,
            best,
            order,
            prefers_last,
            is_selected: kept.is_none(),
        })
    }

    /// The extreme of `first` and of all keys.
    fn extreme(
        &self,
        b: &'a Builder<'a>,
        runs: &[Run<'a>],
        first: Value<'a>,
        key: &Key<'a, '_>,
    ) -> Result<Value<'a>> {
        let reduce = |first: Value<'a>, ops: &[Binary<'a>]| {
            fold_runs(runs, &[], &vec![first; ops.len()], &|indices, so_far| {
                let key = key(indices)?;
                let bits =
                    if key.ty().is_float() { arith::bitcast(b, key, first.ty())? } else { key };
                ops.iter().zip(so_far).map(|(op, so_far)| op(b, *so_far, bits)).collect()
            })
        };
        let Some(float) = FloatType::of(first.ty()) else {
            let op = match (self.order.is_largest, self.order.is_unsigned) {
                (true, true) => arith::maxui as Binary<'a>,
                (true, false) => arith::maxsi as Binary<'a>,
                (false, true) => arith::minui as Binary<'a>,
                (false, false) => arith::minsi as Binary<'a>,
            };
            return Ok(reduce(first, &[op])?[0]);
        };
        let integer = b.integer_type(bits_of(*float).unwrap_or(32))?;
        let bits = |value| arith::bitcast(b, value, integer);
        // Floats of one sign are in the order of their bits, with the NaNs last, and negative ones are the larger bits.
        let [signed, least, most] = reduce(
            bits(first)?,
            &[arith::maxsi as Binary<'a>, arith::minui as _, arith::maxui as _],
        )?[..] else {
            return Ok(first);
        };
        let side = if self.order.is_largest { signed } else { most };
        let is_there = arith::cmpi(
            b,
            if self.order.is_largest { I::Sge } else { I::Slt },
            side,
            b.integer(0, integer)?,
        )?;
        let is_above =
            |test, value, bound| arith::cmpi(b, test, value, bits(b.float(bound, *float)?)?);
        let has_nan = b.ori(
            is_above(I::Sgt, signed, f64::INFINITY)?,
            is_above(I::Ugt, most, f64::NEG_INFINITY)?,
        )?;
        b.select(
            has_nan,
            b.float(f64::NAN, *float)?,
            arith::bitcast(b, b.select(is_there, side, least)?, *float)?,
        )
    }

    /// The outputs after all iterations of `runs`. `step` gives the next outputs for some indices.
    pub(super) fn write(
        &self,
        b: &'a Builder<'a>,
        runs: &[Run<'a>],
        first: &[Value<'a>],
        key: &Key<'a, '_>,
        step: &Body<'a, '_>,
    ) -> Result<Vec<Value<'a>>> {
        let extreme = self.extreme(b, runs, first[self.best], key)?;
        let Some(prefers_last) = self.prefers_last else { return Ok(vec![extreme]) };
        let types = types(first);
        let is_float = extreme.ty().is_float();
        let is_extreme = |key| {
            if is_float {
                arith::cmpf(b, F::Oeq, key, extreme)
            } else {
                arith::cmpi(b, I::Eq, key, extreme)
            }
        };
        let at_winner = |_: &Builder<'a>| {
            let nowhere = Index::new(b, -1).value();
            let better: Binary<'a> = if prefers_last { arith::maxsi } else { arith::minui };
            let found = fold_runs(runs, &[], &[nowhere], &|indices, so_far| {
                let place = runs
                    .iter()
                    .zip(indices)
                    .fold(Index::new(b, 0), |place, (run, index)| place * run.size + *index);
                Ok(vec![better(
                    b,
                    so_far[0],
                    b.select(is_extreme(key(indices)?)?, place.value(), nowhere)?,
                )?])
            })?[0];
            let once = |_: &Builder<'a>| {
                step(
                    &Index::new(b, found).digits(&Vec::from_iter(runs.iter().map(|run| run.size))),
                    first,
                )
            };
            let mut last =
                scf::r#if(b, arith::cmpi(b, I::Ne, found, nowhere)?, &types, once, |_| {
                    Ok(first.to_vec())
                })?
                .results();
            if !self.is_selected {
                last[self.best] = extreme;
            }
            Ok(last)
        };
        Ok(scf::r#if(b, is_extreme(extreme)?, &types, at_winner, |_| {
            fold_runs(runs, &[], first, step)
        })?
        .results())
    }
}

/// Gives the key for some indices.
type Key<'a, 'k> = dyn Fn(&[Index<'a>]) -> Result<Value<'a>> + 'k;
