//! A `linalg.generic` whose indexing maps are linear, as data: to read one, to make one, and to copy its body.

use super::index::Index;
use super::queries::{Result, is_any, shape, walk, widened_by};
use beaver_runtime::dialects::linalg::{self, IteratorType};
use beaver_runtime::dialects::{arith, cf, complex};
use beaver_runtime::ir::{
    AffineExpr, AffineMap, Block, Builder, DYNAMIC, Op, Position, Value, ValueMap,
};
use rustc_hash::FxHashSet;

/// The index along one axis of an operand: a sum of loops, each with its factor, and an offset.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Axis {
    /// In the order of the loops, and with no factor of zero.
    pub(super) terms: Vec<(usize, i64)>,
    pub(super) offset: i64,
}

impl Axis {
    pub(super) fn of_loop(index: usize) -> Self {
        Self { terms: vec![(index, 1)], offset: 0 }
    }

    pub(super) fn identity(rank: usize) -> Vec<Self> {
        (0..rank).map(Self::of_loop).collect()
    }

    pub(super) fn as_loop(&self) -> Option<usize> {
        if let ([(index, 1)], 0) = (&self.terms[..], self.offset) { Some(*index) } else { None }
    }

    pub(super) fn factor(&self, index: usize) -> i64 {
        self.terms.iter().find(|(own, _)| *own == index).map_or(0, |(_, factor)| *factor)
    }

    /// The same index in other loops, given what each of its own is in those.
    pub(super) fn through(&self, loops: &[Self]) -> Self {
        let mut factors = std::collections::BTreeMap::new();
        let mut offset = self.offset;
        for (index, outer) in &self.terms {
            offset += outer * loops[*index].offset;
            for (index, inner) in &loops[*index].terms {
                *factors.entry(*index).or_insert(0) += outer * inner;
            }
        }
        Self { terms: factors.into_iter().filter(|(_, factor)| *factor != 0).collect(), offset }
    }

    /// Its value, given that of each loop.
    pub(super) fn at<'a>(
        &self,
        b: &'a Builder<'a>,
        position: impl Fn(usize) -> Result<Index<'a>>,
    ) -> Result<Index<'a>> {
        self.terms.iter().try_fold(Index::new(b, self.offset), |sum, (index, factor)| {
            Ok(sum + position(*index)? * *factor)
        })
    }

    fn expression(&self) -> AffineExpr {
        let terms =
            self.terms.iter().map(|(index, factor)| AffineExpr::Dimension(*index) * *factor);
        terms.fold(AffineExpr::Constant(0), |sum, term| sum + term) + self.offset
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Operand<'a> {
    pub(super) value: Value<'a>,
    /// A scalar has none.
    pub(super) axes: Vec<Axis>,
}

impl<'a> Operand<'a> {
    /// Each element, with one loop for each axis.
    pub(super) fn whole(value: Value<'a>) -> Self {
        Self { value, axes: Axis::identity(shape(value).len()) }
    }

    pub(super) fn uses(&self, index: usize) -> bool {
        self.axes.iter().any(|axis| axis.factor(index) != 0)
    }

    /// The axis that is just this loop.
    pub(super) fn axis_of(&self, index: usize) -> Option<usize> {
        self.axes.iter().position(|axis| axis.as_loop() == Some(index))
    }

    /// Whether two loops move along one axis, as in a convolution.
    pub(super) fn has_window(&self) -> bool {
        self.axes.iter().any(|axis| axis.terms.len() > 1)
    }

    /// Whether the loops that it uses reach each of its elements just once.
    pub(super) fn is_covered(&self) -> bool {
        let is_covered = |(at, (axis, size)): (usize, (&Axis, i64))| match axis.as_loop() {
            Some(index) => self.axis_of(index) == Some(at),
            None => size == 1 && *axis == Axis::default(),
        };
        self.axes.iter().zip(shape(self.value)).enumerate().all(is_covered)
    }

    pub(super) fn through(&self, loops: &[Axis]) -> Self {
        Self { value: self.value, axes: self.axes.iter().map(|axis| axis.through(loops)).collect() }
    }
}

/// The index of a loop, in the body that is being made.
pub(super) fn loop_index<'a>(b: &Builder<'a>, index: usize) -> Result<Value<'a>> {
    linalg::index(b, index as i64)
}

/// Whether MLIR can tell the size of each of `count` loops from these operands.
pub(super) fn has_bounds(operands: &[Operand<'_>], count: usize) -> bool {
    (0..count).all(|index| operands.iter().any(|operand| operand.axis_of(index).is_some()))
}

#[derive(Clone)]
pub(super) struct Generic<'a> {
    pub(super) op: linalg::GenericOp<'a>,
    pub(super) body: Block<'a>,
    /// The inputs, and then the outputs.
    pub(super) operands: Vec<Operand<'a>>,
    pub(super) input_count: usize,
    pub(super) loop_count: usize,
}

fn maps<'a>(
    b: &Builder<'a>,
    operands: &[Operand<'a>],
    loop_count: usize,
) -> Result<Vec<AffineMap<'a>>> {
    let map = |operand: &Operand<'a>| {
        AffineMap::new(b, loop_count, 0, &Vec::from_iter(operand.axes.iter().map(Axis::expression)))
    };
    operands.iter().map(map).collect()
}

impl<'a> Generic<'a> {
    pub(super) fn of(op: Op<'a>) -> Option<Self> {
        let op = linalg::GenericOp::of(op).filter(|op| !op.is_erased())?;
        let maps = op.indexing_maps();
        let axis = |mut factors: Vec<i64>| {
            let offset = factors.pop().unwrap_or(0);
            Axis {
                terms: factors.into_iter().enumerate().filter(|(_, factor)| *factor != 0).collect(),
                offset,
            }
        };
        let operand = |(value, map): (Value<'a>, AffineMap<'a>)| {
            Some(Operand { value, axes: map.linear_terms()?.into_iter().map(axis).collect() })
        };
        Some(Self {
            op,
            body: op.body().ok()?,
            operands: op.operands().into_iter().zip(maps).map(operand).collect::<Option<_>>()?,
            input_count: op.inputs().len(),
            loop_count: op.iterator_types().len(),
        })
    }

    /// Makes one. A loop that the first output does not use is a reduction. `body` gets an element of each operand.
    pub(super) fn build(
        b: &Builder<'a>,
        (inputs, outputs): (&[Operand<'a>], &[Operand<'a>]),
        loop_count: usize,
        body: impl FnOnce(&[Value<'a>]) -> Result<Vec<Value<'a>>>,
    ) -> Result<Self> {
        let operands = [inputs, outputs].concat();
        let values = Vec::from_iter(operands.iter().map(|operand| operand.value));
        let (read, written) = values.split_at(inputs.len());
        let kinds = Vec::from_iter((0..loop_count).map(|index| {
            if outputs[0].uses(index) { IteratorType::Parallel } else { IteratorType::Reduction }
        }));
        let maps = maps(b, &operands, loop_count)?;
        let op = linalg::generic(b, read, written, &maps, &kinds, |_, elements| body(elements))?;
        Ok(Self { op, body: op.body()?, operands, input_count: inputs.len(), loop_count })
    }

    /// Makes one that gives each element of `target` what `source` has for its indices.
    pub(super) fn copy(b: &Builder<'a>, source: Operand<'a>, target: Value<'a>) -> Result<Self> {
        Self::build(b, (&[source], &[Operand::whole(target)]), shape(target).len(), |elements| {
            Ok(vec![elements[0]])
        })
    }

    /// Puts another operand with the same elements in the place of one. An output's result takes its type.
    pub(super) fn set_operand(
        &mut self,
        b: &Builder<'a>,
        at: usize,
        operand: Operand<'a>,
    ) -> Result {
        b.set_operand(*self.op, at, operand.value)?;
        if let Some(output) = at.checked_sub(self.input_count) {
            b.set_type(self.op.result(output)?, operand.value.ty())?;
        }
        self.operands[at] = operand;
        self.op.set_indexing_maps(b, &maps(b, &self.operands, self.loop_count)?)
    }

    /// Whether it would still be valid after that.
    pub(super) fn can_take(&self, at: usize, operand: &Operand<'a>) -> bool {
        has_bounds(
            &[&self.operands[..at], std::slice::from_ref(operand), &self.operands[at + 1..]]
                .concat(),
            self.loop_count,
        )
    }

    pub(super) fn inputs(&self) -> &[Operand<'a>] {
        &self.operands[..self.input_count]
    }

    pub(super) fn outputs(&self) -> &[Operand<'a>] {
        &self.operands[self.input_count..]
    }

    /// Its output, if it has one only, and reaches all of it.
    pub(super) fn sole_output(&self) -> Option<&Operand<'a>> {
        if let [output] = self.outputs() {
            Some(output).filter(|output| output.is_covered())
        } else {
            None
        }
    }

    /// Whether `value` is an argument of the body, or a result of one of its ops.
    pub(super) fn defines(&self, value: Value<'a>) -> bool {
        value.defining_op().map_or(value.owner_block(), Op::block) == Some(self.body)
    }

    /// Whether the body uses the element of an operand.
    pub(super) fn reads(&self, at: usize) -> bool {
        !self.body.arguments()[at].uses().is_empty()
    }

    pub(super) fn contains(&self, test: impl Fn(Op<'a>) -> bool) -> bool {
        walk(*self.op).skip(1).any(test)
    }

    /// The ops of the body, without its terminator.
    pub(super) fn arithmetic(&self) -> Vec<Op<'a>> {
        self.body.ops().into_iter().filter(|op| !op.isa::<linalg::YieldOp>()).collect()
    }

    pub(super) fn yielded(&self) -> Vec<Value<'a>> {
        self.body.terminator().map(Op::operands).unwrap_or_default()
    }

    pub(super) fn size(&self, index: usize) -> Option<i64> {
        self.operands.iter().find_map(|operand| {
            Some(shape(operand.value)[operand.axis_of(index)?]).filter(|size| *size != DYNAMIC)
        })
    }

    /// How many iterations these loops have together, if that is known.
    pub(super) fn extent(&self, loops: &[usize]) -> Option<i64> {
        loops.iter().try_fold(1i64, |count, index| count.checked_mul(self.size(*index)?))
    }

    /// The loops that may run more than once.
    pub(super) fn moving(&self) -> Vec<usize> {
        (0..self.loop_count).filter(|index| self.size(*index) != Some(1)).collect()
    }

    /// Those of them that move through the outputs, and those whose iterations all go to one element.
    pub(super) fn parallel_and_reducing(&self) -> (Vec<usize>, Vec<usize>) {
        self.moving()
            .into_iter()
            .partition(|index| self.outputs().iter().any(|output| output.uses(*index)))
    }

    /// What each of its loops is for an op that indexes its output by `axes`, if it has one iteration for each element.
    pub(super) fn loops_for(&self, axes: &[Axis]) -> Option<Vec<Axis>> {
        self.sole_output().and_then(|_| self.loops_for_result(0, axes))
    }

    /// The same for one of several outputs.
    pub(super) fn loops_for_result(&self, result: usize, axes: &[Axis]) -> Option<Vec<Axis>> {
        let output = self.outputs().get(result).filter(|output| output.is_covered())?;
        let express = |index| match output.axis_of(index) {
            Some(axis) => Some(axes[axis].clone()),
            None => (self.size(index) == Some(1)).then(Axis::default),
        };
        (0..self.loop_count).map(express).collect()
    }

    /// The two factors, if it has one result and its body adds their product to that.
    pub(super) fn factors(&self) -> Option<[Value<'a>; 2]> {
        let [next] = self.yielded()[..] else { return None };
        let so_far = self.body.arguments()[self.input_count];
        let operands = |value: Value<'a>, test: fn(Op<'a>) -> bool| {
            let op = value.defining_op().filter(|op| test(*op) && op.block() == Some(self.body))?;
            <[_; 2]>::try_from(op.operands()).ok()
        };
        let terms = operands(next, |op| is_any!(op, arith::AddfOp, arith::AddiOp, complex::AddOp))?;
        let product = terms[1 - terms.iter().position(|term| *term == so_far)?];
        let factors =
            operands(product, |op| is_any!(op, arith::MulfOp, arith::MuliOp, complex::MulOp))?;
        let is_plain = !self.needed_for(&factors).0.contains(&so_far)
            && !self.contains(|op| op.isa::<cf::AssertOp>());
        is_plain.then_some(factors)
    }

    /// The input that each factor is an element of, and whether that is made wider as unsigned, if that is all it does.
    pub(super) fn plain_factors(&self) -> Option<[(usize, bool); 2]> {
        let input = |factor: Value<'a>| {
            let (narrow, is_unsigned) =
                factor.defining_op().and_then(widened_by).unwrap_or((factor, false));
            Some((
                self.body.arguments()[..self.input_count]
                    .iter()
                    .position(|input| *input == narrow)?,
                is_unsigned,
            ))
        };
        let [left, right] = self.factors()?.map(input);
        Some([left?, right?]).filter(|[left, right]| self.input_count == 2 && left.0 != right.0)
    }

    /// The values of the body that `wanted` are computed from, and the ops to keep for that or for their checks.
    pub(super) fn needed_for(&self, wanted: &[Value<'a>]) -> (FxHashSet<Value<'a>>, Vec<Op<'a>>) {
        let (mut values, mut ops): (FxHashSet<_>, _) =
            (wanted.iter().copied().collect(), Vec::new());
        for op in self.arithmetic().into_iter().rev() {
            if op.results().iter().any(|result| values.contains(result))
                || walk(op).any(|inner| inner.isa::<cf::AssertOp>())
            {
                values.extend(walk(op).flat_map(Op::operands));
                ops.push(op);
            }
        }
        ops.reverse();
        (values, ops)
    }

    /// The positions of the operands whose elements `wanted` are computed from.
    pub(super) fn operands_for(&self, wanted: &[Value<'a>]) -> Vec<usize> {
        let (needed, arguments) = (self.needed_for(wanted).0, self.body.arguments());
        (0..arguments.len()).filter(|at| needed.contains(&arguments[*at])).collect()
    }

    /// Copies as much of the body as `wanted` needs to the builder's place, and returns those. `map` has what stands for
    /// its arguments, and `position` gives the index of a loop.
    pub(super) fn compute(
        &self,
        b: &Builder<'a>,
        wanted: &[Value<'a>],
        mut map: ValueMap<'a>,
        position: &dyn Fn(usize) -> Result<Value<'a>>,
    ) -> Result<Vec<Value<'a>>> {
        for op in self.needed_for(wanted).1 {
            if let Some(index) = linalg::IndexOp::of(op) {
                map.insert(index.result(), position(index.dim() as usize)?);
                continue;
            }
            for index in b.clone_op(op, &mut map)?.find_all::<linalg::IndexOp>() {
                let value = b.at(Position::Before(*index), |_| position(index.dim() as usize))?;
                b.replace(*index, &[value])?;
            }
        }
        Ok(wanted.iter().map(|value| map.get(*value).unwrap_or(*value)).collect())
    }
}
