//! Computes a part of a tensor from parts of what it is made of, inside a loop over such parts.

use super::super::generic::{Axis, Generic, Operand, has_bounds, loop_index};
use super::super::index::{Index, Term};
use super::super::queries::{Result, is_any, shape};
use super::shapes::{Slice, empty, groups, is_pure_generic, reshape, sizes};
use super::views::{is_repetitive, on_tensors, sources};
use beaver_runtime::dialects::tensor;
use beaver_runtime::ir::{Builder, MixedSize, Op, Value};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// A longer chain is cut short, which only leaves its first ops outside the loop.
const MOST_OPS: usize = 64;

/// Which of an axis, or of a loop, is in a part.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cut<'a> {
    Whole,
    One(MixedSize<'a>),
    Rows,
    Keys,
}

pub(super) struct Parts<'a> {
    b: &'a Builder<'a>,
    /// The ops that nothing else needs, which may so move into the loop.
    movable: FxHashSet<Op<'a>>,
    /// The first row and their count.
    rows: (Index<'a>, MixedSize<'a>),
    /// The reductions that need only some keys, and those keys.
    keys: Option<(Vec<Op<'a>>, Range<Index<'a>>)>,
    made: Vec<(Op<'a>, Vec<Cut<'a>>, Vec<Value<'a>>)>,
}

/// The ops that only `last` needs, back to the first contraction.
fn only_for(last: Op<'_>) -> FxHashSet<Op<'_>> {
    let mut found = FxHashSet::from_iter([last]);
    let mut open = found.clone();
    for op in std::iter::successors(last.previous(), |op| op.previous()).take(16 * MOST_OPS) {
        let generic = on_tensors(op).filter(|_| is_pure_generic(op));
        let users = Vec::from_iter(op.results().into_iter().flat_map(Value::users));
        let is_known =
            generic.is_some() || is_any!(op, tensor::ExpandShapeOp, tensor::CollapseShapeOp);
        if is_known
            && found.len() < MOST_OPS
            && !users.is_empty()
            && users.iter().all(|user| open.contains(user))
        {
            found.insert(op);
            open.extend(generic.is_none_or(|generic| generic.factors().is_none()).then_some(op));
        }
    }
    found
}

/// The cut of each axis of an operand, given those of the loops. It is none if a loop that is cut shares an axis.
pub(super) fn cuts_of<'a>(operand: &Operand<'a>, loops: &[Cut<'a>]) -> Option<Vec<Cut<'a>>> {
    let cut = |(axis, size): (&Axis, i64)| match axis.as_loop() {
        Some(index) => Some(if size == 1 { Cut::Whole } else { loops[index] }),
        None => {
            axis.terms.iter().all(|(index, _)| loops[*index] == Cut::Whole).then_some(Cut::Whole)
        }
    };
    operand.axes.iter().zip(shape(operand.value)).map(cut).collect()
}

impl<'a> Parts<'a> {
    pub(super) fn new(
        b: &'a Builder<'a>,
        last: Op<'a>,
        rows: (Index<'a>, MixedSize<'a>),
        keys: Option<(Vec<Op<'a>>, Range<Index<'a>>)>,
    ) -> Self {
        Self { b, movable: only_for(last), rows, keys, made: Vec::new() }
    }

    /// The start of a cut, and its size unless that is the whole.
    fn bounds(&self, cut: Cut<'a>) -> (Index<'a>, Option<MixedSize<'a>>) {
        match (cut, &self.keys) {
            (Cut::One(index), _) => (Index::new(self.b, index), Some(MixedSize::Static(1))),
            (Cut::Rows, _) => (self.rows.0, Some(self.rows.1)),
            (Cut::Keys, Some((_, keys))) => (keys.start, Some((keys.end - keys.start).extent())),
            _ => (Index::new(self.b, 0), None),
        }
    }

    pub(super) fn slice(&self, value: Value<'a>, cuts: &[Cut<'a>]) -> Result<Slice<'a>> {
        let mut slice = Slice::whole(sizes(self.b, value)?);
        for (axis, (start, size)) in cuts.iter().map(|cut| self.bounds(*cut)).enumerate() {
            slice.0[0][axis] = start.extent();
            slice.0[1][axis] = size.unwrap_or(slice.0[1][axis]);
        }
        Ok(slice)
    }

    fn part(&mut self, value: Value<'a>, cuts: &[Cut<'a>]) -> Result<Value<'a>> {
        if cuts.iter().all(|cut| *cut == Cut::Whole) {
            return Ok(value);
        }
        if value.defined_by::<tensor::EmptyOp>().is_some() {
            return empty(self.b, self.slice(value, cuts)?.sizes(), value);
        }
        // What has no rows is the same for many parts, and so is computed once.
        let moves = |op: &Op<'a>| {
            self.movable.contains(op) && cuts.contains(&Cut::Rows) || is_repetitive(value)
        };
        let made = match value.defining_op().filter(moves) {
            Some(op) if let Some(generic) = on_tensors(op) => {
                self.of_result(&generic, value.position(), cuts)?
            }
            Some(op) => self.of_reshape(op, cuts)?,
            None => None,
        };
        made.map_or_else(|| self.slice(value, cuts)?.extract(self.b, value), Ok)
    }

    fn of_result(
        &mut self,
        generic: &Generic<'a>,
        result: usize,
        cuts: &[Cut<'a>],
    ) -> Result<Option<Value<'a>>> {
        let output = &generic.outputs()[result];
        let loops = Vec::from_iter(
            (0..generic.loop_count)
                .map(|index| output.axis_of(index).map_or(Cut::Whole, |axis| cuts[axis])),
        );
        let made = if output.is_covered() { self.of_generic(generic, loops, None)? } else { None };
        Ok(made.map(|results| results[result]))
    }

    /// The parts of an op's results, given the cut of each loop. They are written into `target`, if there is one.
    pub(super) fn of_generic(
        &mut self,
        generic: &Generic<'a>,
        mut loops: Vec<Cut<'a>>,
        target: Option<Value<'a>>,
    ) -> Result<Option<Vec<Value<'a>>>> {
        let b = self.b;
        if self.keys.as_ref().is_some_and(|(reductions, _)| reductions.contains(&generic.op)) {
            for index in generic.parallel_and_reducing().1 {
                loops[index] = Cut::Keys;
            }
        }
        if let Some((.., results)) =
            self.made.iter().find(|(op, cuts, _)| (op, cuts) == (&generic.op, &loops))
        {
            return Ok(Some(results.clone()));
        }
        let mut operands = generic.operands.clone();
        for at in 0..generic.input_count {
            let suits = |source: &Operand<'a>| {
                let all =
                    [&operands[..at], std::slice::from_ref(source), &operands[at + 1..]].concat();
                cuts_of(source, &loops).is_some() && has_bounds(&all, generic.loop_count)
            };
            operands[at] =
                sources(operands[at].clone()).filter(suits).last().unwrap_or(operands[at].clone());
        }
        let Some(cuts) =
            operands.iter().map(|operand| cuts_of(operand, &loops)).collect::<Option<Vec<_>>>()
        else {
            return Ok(None);
        };
        for (at, (operand, cuts)) in operands.iter_mut().zip(cuts).enumerate() {
            operand.value = target
                .filter(|_| at == generic.input_count)
                .map_or_else(|| self.part(operand.value, &cuts), Ok)?;
        }
        b.locate_like(*generic.op)?;
        let made = Generic::build(
            b,
            operands.split_at(generic.input_count),
            generic.loop_count,
            |elements| {
                let map =
                    generic.body.arguments().into_iter().zip(elements.iter().copied()).collect();
                generic.compute(b, &generic.yielded(), map, &|index| {
                    Ok((self.bounds(loops[index]).0 + loop_index(b, index)?).value())
                })
            },
        )?;
        self.made.push((*generic.op, loops, made.op.results()));
        Ok(Some(made.op.results()))
    }

    fn of_reshape(&mut self, op: Op<'a>, cuts: &[Cut<'a>]) -> Result<Option<Value<'a>>> {
        let b = self.b;
        let (source, result) = (op.operand(0)?, op.result(0)?);
        let (groups, apart) = match tensor::Op::of(op) {
            Some(tensor::Op::CollapseShape(op)) => (groups(op.reassociation()), source),
            Some(tensor::Op::ExpandShape(op)) => (groups(op.reassociation()), result),
            _ => return Ok(None),
        };
        let lengths = sizes(b, apart)?;
        let mut theirs = vec![Cut::Whole; shape(source).len()];
        for (joined, group) in groups.iter().enumerate() {
            let long =
                Vec::from_iter(group.iter().copied().filter(|axis| shape(apart)[*axis] != 1));
            let place = |place: Option<Index<'a>>, axis: &usize| match cuts[*axis] {
                Cut::One(index) => Some(place? * lengths[*axis] + index),
                _ => None,
            };
            match (&long[..], apart == source) {
                ([only], true) => theirs[*only] = cuts[joined],
                ([only], false) => theirs[joined] = cuts[*only],
                (_, true) if cuts[joined] == Cut::Whole => {}
                (_, true) if let Cut::One(index) = cuts[joined] => {
                    let places = Index::new(b, index).digits(&Vec::from_iter(
                        long.iter().map(|axis| Index::new(b, lengths[*axis])),
                    ));
                    for (axis, place) in long.iter().zip(places) {
                        theirs[*axis] = Cut::One(place.extent());
                    }
                }
                (_, false) if long.iter().all(|axis| cuts[*axis] == Cut::Whole) => {}
                (_, false) if let Some(place) = long.iter().fold(Some(Index::new(b, 0)), place) => {
                    theirs[joined] = Cut::One(place.extent())
                }
                _ => return Ok(None),
            }
        }
        let part = self.part(source, &theirs)?;
        reshape(
            b,
            part,
            &Vec::from_iter(groups.iter().map(Vec::len)),
            self.slice(result, cuts)?.sizes(),
        )
        .map(Some)
    }
}
