//! Has a contraction of quantised factors multiply their stored bytes, and applies the rest to its sums.
//!
//! With `a` and `b` for the bytes and `y` and `z` for their offsets, the sum of `(a + y) * (b + z)` is that of `a * b`,
//! plus `z` times the sum of `a`, `y` times the sum of `b`, and `y * z` for each term. That also holds where integers wrap
//! around, so each factor can be moved into the range that the target's instruction takes. Loops along which a scale or a
//! zero point changes are left for a second op to add up.

use super::super::generic::{Axis, Generic, Operand};
use super::super::index::Index;
use super::super::machine::{Dots, Machine};
use super::super::queries::{Result, bits_of, convert, distinct, shape};
use super::constants::Elements;
use super::formula::{Formula, Scope, Space};
use super::quantised::{Offset, Quantised, Reader};
use super::ranges::Range;
use super::shapes::{empty, groups, loop_sizes, replace, sizes};
use super::views::{on_tensors, origin};
use beaver_runtime::dialects::{arith, tensor};
use beaver_runtime::ir::{Builder, MixedSize, Type, Value};

/// Sums of fewer terms gain nothing from being taken apart from their scales.
const SHORTEST: i64 = 8;

/// With groups, each row keeps a sum for each group. Beyond so many rows, dequantising the weights once costs less.
const MOST_ROWS: i64 = 16;

struct Product<'a> {
    space: Space<'a>,
    output: Operand<'a>,
    /// The loops of the output, and among them those of any groups.
    parallel: Vec<usize>,
    /// The loops that the bytes are added up along.
    depth: Vec<usize>,
    factors: [Formula<'a>; 2],
    quantised: [Option<Quantised<'a>>; 2],
    /// Which factor has the columns.
    weights: usize,
}

fn is_constant<'a>(operand: &Operand<'a>) -> bool {
    Elements::of(origin(operand.clone()).value).is_some()
}

/// A loop of the depth that runs along two joined axes, and the size of the inner one.
fn joined_depth(generic: &Generic<'_>) -> Option<(usize, i64)> {
    let inner_size = |input: &Operand<'_>, index: usize| {
        let input = origin(input.clone());
        let collapse = input.value.defined_by::<tensor::CollapseShapeOp>()?;
        let group = groups(collapse.reassociation()).swap_remove(input.axis_of(index)?);
        let long = Vec::from_iter(
            group.into_iter().map(|axis| shape(collapse.src())[axis]).filter(|size| *size != 1),
        );
        if let [outer, inner] = long[..] {
            (outer.min(inner) > 0).then_some((index, inner))
        } else {
            None
        }
    };
    let depth = generic.parallel_and_reducing().1;
    depth
        .into_iter()
        .find_map(|index| generic.inputs().iter().find_map(|input| inner_size(input, index)))
}

impl<'a> Product<'a> {
    fn of(b: &'a Builder<'a>, generic: &Generic<'a>) -> Result<Option<Self>> {
        let (Some(factors), Some(output)) = (generic.factors(), generic.sole_output()) else {
            return Ok(None);
        };
        let mut space = Space { b, sizes: loop_sizes(b, generic)? };
        let mut loops = Axis::identity(generic.loop_count);
        if let Some((index, inner)) = joined_depth(generic)
            && let Some(size) = generic.size(index).filter(|size| size % inner == 0)
        {
            loops[index] = Axis { terms: vec![(index, inner), (space.sizes.len(), 1)], offset: 0 };
            space.sizes[index] = MixedSize::Static(size / inner);
            space.sizes.push(MixedSize::Static(inner));
        }
        let scope = Scope::new(generic, loops);
        let factors = factors.map(|factor| scope.formula(factor).at_origin());
        let reducing = space.moving(|index| !output.uses(index));
        let has_columns = |at: &usize| {
            let columns = space.moving(|index| {
                output.uses(index) && factors[*at].uses(index) && !factors[1 - at].uses(index)
            });
            // Neighbouring windows of an image are no columns, and a depthwise convolution has nothing else.
            let is_window = |axis: &Axis| {
                axis.terms.len() > 1 && axis.terms.iter().any(|(index, _)| output.uses(*index))
            };
            let has_window = factors[*at].reads().iter().flat_map(|read| &read.axes).any(is_window);
            !has_window && space.extent(&columns).is_none_or(|count| count >= SHORTEST)
        };
        let is_fixed =
            |at: usize| factors[at].resolved().reads().iter().all(|read| is_constant(read));
        let order = if is_fixed(0) && !is_fixed(1) { [0, 1] } else { [1, 0] };
        let is_product =
            reducing.iter().all(|index| factors.iter().all(|factor| factor.uses(*index)));
        let (true, Some(weights)) =
            (is_product && !reducing.is_empty(), order.into_iter().find(has_columns))
        else {
            return Ok(None);
        };
        let reader = Reader { space: &space, depth: &reducing };
        let quantised = [reader.read(&factors[0])?, reader.read(&factors[1])?];
        let (grouped, depth): (Vec<_>, Vec<_>) = reducing.iter().partition(|index| {
            quantised.iter().flatten().any(|factor| factor.varies_with(**index))
        });
        let rows = space.moving(|index| output.uses(index) && !factors[weights].uses(index));
        let has_few_rows = space.extent(&rows).is_some_and(|count| count <= MOST_ROWS);
        if space.extent(&depth).is_some_and(|count| count < SHORTEST)
            || !grouped.is_empty() && !has_few_rows
        {
            return Ok(None);
        }
        let mut parallel = Vec::from_iter(output.axes.iter().filter_map(Axis::as_loop));
        let last = parallel.pop();
        parallel.extend(grouped.into_iter().chain(last));
        Ok(Some(Self {
            space,
            output: output.clone(),
            parallel,
            depth,
            factors,
            quantised,
            weights,
        }))
    }

    fn element(&self) -> Type<'a> {
        self.output.value.ty().scalar()
    }

    fn has_groups(&self) -> bool {
        self.parallel.iter().any(|index| !self.output.uses(*index))
    }

    /// Whether its offset can be added to a factor's bytes at compile time.
    fn can_fold(&self, factor: &Quantised<'a>) -> bool {
        let loops = self.space.moving(|index| factor.stored.uses(index));
        let reads = Vec::from_iter(factor.offset.formulas().iter().flat_map(Formula::reads));
        let is_inside = |read: &Operand<'a>| {
            self.space.moving(|index| read.uses(index)).iter().all(|index| loops.contains(index))
        };
        let count = shape(factor.stored.value).into_iter().fold(1, i64::saturating_mul);
        factor.offset.terms.is_empty()
            || is_constant(&factor.stored)
                && self.space.extent(&loops).is_some_and(|extent| extent <= count)
                && reads.iter().all(|read| is_constant(read) && is_inside(read))
    }

    /// A factor's bytes plus `offset`, as integers of this type.
    fn shifted(
        &self,
        factor: &Quantised<'a>,
        offset: &Offset<'a>,
        element: Type<'a>,
    ) -> Result<Operand<'a>> {
        let (b, stored) = (self.space.b, &factor.stored);
        if offset.terms.is_empty()
            && offset.constant as i8 == 0
            && [stored.value.ty().scalar(), element] == [b.i8(); 2]
        {
            return Ok(stored.clone());
        }
        let add = |values: &[Value<'a>], _| {
            let sum = b.addi(
                convert(b, values[0], b.i32(), factor.is_unsigned)?,
                offset.compute(b, &mut values[1..].iter().copied())?,
            )?;
            convert(b, sum, element, false)
        };
        if offset.terms.is_empty() {
            let own = Space { b, sizes: sizes(b, stored.value)? };
            let output = own.empty(&Vec::from_iter(0..own.sizes.len()), element)?;
            let value =
                own.write(&[Formula::Read(Operand::whole(stored.value))], output, add)?.value;
            return Ok(Operand { value, axes: stored.axes.clone() });
        }
        let loops =
            distinct(stored.axes.iter().flat_map(|axis| &axis.terms).map(|(index, _)| *index));
        self.space.write(
            &[vec![Formula::Read(stored.clone())], offset.formulas()].concat(),
            self.space.empty(&loops, element)?,
            add,
        )
    }

    /// The same factor in bytes of one sign, with as much of its offset in them as fits.
    fn in_bytes(&self, factor: &Quantised<'a>, is_unsigned: bool) -> Result<Quantised<'a>> {
        let bytes = Range::of_type(8, is_unsigned);
        // What has 16 values at most is packed in half the memory, and stays so.
        let most = if factor.stored_range.span() < 16 { 15 } else { bytes.span() };
        let (range, mut added, mut offset) =
            match self.can_fold(factor) && factor.range.span() <= most {
                true => (factor.range, factor.offset.clone(), Offset::default()),
                false => (factor.stored_range, Offset::default(), factor.offset.clone()),
            };
        let moved = if bytes.contains(range) { 0 } else { (range.least - bytes.least) as i64 };
        added.constant = added.constant.wrapping_sub(moved);
        offset.constant = offset.constant.wrapping_add(moved);
        let stored = self.shifted(factor, &added, self.space.b.i8())?;
        Ok(Quantised { stored, is_unsigned, offset, ..factor.clone() })
    }

    /// The output, with what `term` makes of the values of `formulas` added to it.
    fn finish(
        &self,
        formulas: Vec<Formula<'a>>,
        term: impl FnOnce(&[Value<'a>]) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        let b = self.space.b;
        let add = if self.element().is_float() { arith::addf } else { arith::addi };
        if self.has_groups() {
            return Ok(self
                .space
                .write(&formulas, self.output.clone(), |values, sum| add(b, sum, term(values)?))?
                .value);
        }
        let blank = empty(b, &sizes(b, self.output.value)?, self.output.value)?;
        let count = formulas.len();
        let formulas = [formulas, vec![Formula::Read(self.output.clone())]].concat();
        let output = Operand { value: blank, ..self.output.clone() };
        Ok(self
            .space
            .write(&formulas, output, |values, _| add(b, values[count], term(&values[..count])?))?
            .value)
    }

    /// Whether 32 bits are enough for the sums of the bytes.
    fn fits(&self, generic: &Generic<'a>, [left, right]: [&Quantised<'a>; 2]) -> bool {
        let is_narrow = |ty: Type<'a>| ty.integer_width().is_some_and(|width| width <= 32);
        let cuts = |user| {
            let is_cut =
                |user| arith::TrunciOp::of(user).is_some_and(|op| is_narrow(op.out().ty()));
            on_tensors(user).is_some_and(|user| {
                let arguments = user.body.arguments().into_iter().zip(&user.operands).enumerate();
                let mut own =
                    arguments.filter(|(_, (_, operand))| generic.op.results() == [operand.value]);
                own.all(|(at, (argument, _))| {
                    at < user.input_count && argument.users().into_iter().all(is_cut)
                })
            })
        };
        let largest = self.space.extent(&self.depth).and_then(|count| {
            left.range.magnitude().checked_mul(right.range.magnitude())?.checked_mul(count.into())
        });
        largest.is_some_and(|largest| largest <= i32::MAX.into())
            || is_narrow(self.element())
            || !self.element().is_float()
                && generic.op.results().iter().flat_map(|result| result.users()).all(cuts)
    }

    fn in_integers(&self, factors: [&Quantised<'a>; 2], dots: Dots) -> Result<Value<'a>> {
        let (b, space) = (self.space.b, &self.space);
        let is_unsigned = |at: usize| match dots {
            // The sums of a group of weights would take a quarter as much memory again, so those are made not to matter.
            Dots::Vnni => (at == self.weights) == self.has_groups(),
            Dots::Neon => false,
            Dots::Pairs | Dots::None => {
                factors[at].is_unsigned && !is_constant(&factors[at].stored)
            }
        };
        let factors = [
            self.in_bytes(factors[0], is_unsigned(0))?,
            self.in_bytes(factors[1], is_unsigned(1))?,
        ];
        let bytes = factors.each_ref().map(|factor| Formula::Read(factor.stored.clone()));
        let widen = |at: usize, byte| convert(b, byte, b.i32(), factors[at].is_unsigned);
        let multiply = |output| {
            space.write(&bytes, output, |values, sum| {
                b.addi(sum, b.muli(widen(0, values[0])?, widen(1, values[1])?)?)
            })
        };
        if self.element() == b.i32() && factors.iter().all(|factor| factor.offset.is_zero()) {
            return Ok(multiply(self.output.clone())?.value);
        }
        let zero = b.integer(0, b.i32())?;
        let mut formulas = vec![Formula::Read(multiply(space.filled(&self.parallel, zero)?)?)];
        let offset_factors = Vec::from_iter((0..2).filter(|at| !factors[*at].offset.is_zero()));
        for at in &offset_factors {
            let other = 1 - at;
            let loops = Vec::from_iter(
                self.parallel.iter().copied().filter(|index| bytes[other].uses(*index)),
            );
            let sums = space.write(
                &bytes[other..=other],
                space.filled(&loops, zero)?,
                |values, sum| b.addi(sum, widen(other, values[0])?),
            )?;
            formulas
                .extend(factors[*at].offset.formulas().into_iter().chain([Formula::Read(sums)]));
        }
        formulas.extend(factors.iter().flat_map(|factor| factor.scales.clone()));
        let count =
            self.depth.iter().fold(Index::new(b, 1), |count, index| count * space.sizes[*index]);
        let count = b.index_cast(count.value(), b.i32())?;
        self.finish(formulas, |values| {
            let (mut sum, mut values) = (values[0], values[1..].iter().copied());
            let mut offsets = Vec::new();
            for at in offset_factors {
                let offset = factors[at].offset.compute(b, &mut values)?;
                sum = b.addi(sum, b.muli(offset, values.next().unwrap_or(zero))?)?;
                offsets.push(offset);
            }
            if let [left, right] = offsets[..] {
                sum = b.addi(sum, b.muli(b.muli(left, right)?, count)?)?;
            }
            values.try_fold(convert(b, sum, self.element(), false)?, |product, scale| {
                b.mulf(product, scale)
            })
        })
    }

    /// Multiplies floats by the weights' integers, if those are at hand.
    fn in_floats(&self, weights: &Quantised<'a>) -> Result<Option<Value<'a>>> {
        let (b, space) = (self.space.b, &self.space);
        let is_at_hand =
            weights.offset.is_zero() || self.can_fold(weights) && is_constant(&weights.stored);
        if !is_at_hand || bits_of(self.element()) < Some(32) {
            return Ok(None);
        }
        let holds = |(width, is_unsigned): &(u32, bool)| {
            Range::of_type(*width, *is_unsigned).contains(weights.range)
        };
        let (width, is_unsigned) =
            [(8, false), (8, true)].into_iter().find(holds).unwrap_or((16, false));
        let mut factors = self.factors.clone();
        factors[self.weights] =
            Formula::Read(self.shifted(weights, &weights.offset, b.integer_type(width)?)?);
        let sums = space.write(
            &factors,
            space.filled(&self.parallel, b.float(0.0, self.element())?)?,
            |values, sum| {
                let float = |at: usize| convert(b, values[at], self.element(), is_unsigned);
                b.addf(sum, b.mulf(float(0)?, float(1)?)?)
            },
        )?;
        let formulas = [vec![Formula::Read(sums)], weights.scales.clone()].concat();
        self.finish(formulas, |values| {
            values[1..].iter().try_fold(values[0], |product, scale| b.mulf(product, *scale))
        })
        .map(Some)
    }
}

pub(super) fn multiply_bytes<'a>(
    b: &'a Builder<'a>,
    generic: &Generic<'a>,
    machine: Machine,
) -> Result {
    let Some(product) = Product::of(b, generic)? else { return Ok(()) };
    let result = match (&product.quantised, &product.quantised[product.weights]) {
        ([Some(left), Some(right)], _) if product.fits(generic, [left, right]) => {
            Some(product.in_integers([left, right], machine.dots)?)
        }
        (_, Some(weights)) if product.element().is_float() => product.in_floats(weights)?,
        _ => None,
    };
    result.map_or(Ok(()), |result| replace(b, *generic.op, &[result]))
}
