//! Short forms for the ops that Beaver's own passes make most.

use crate::dialects::arith::{self, CmpIPredicate};
use crate::dialects::{bufferization, builtin, memref, scf, tensor, vector};
use crate::ir::{Builder, DYNAMIC, MixedSize, Op, Position, Type, Value};
use crate::support::Result;

/// The function of an op such as `math.sqrt`.
pub(super) type Unary = for<'a> fn(&Builder<'a>, Value<'a>) -> Result<Value<'a>>;
/// The function of an op such as `arith.addi`.
pub(super) type Binary = for<'a> fn(&Builder<'a>, Value<'a>, Value<'a>) -> Result<Value<'a>>;
/// The function of an op such as `arith.extf`.
pub(super) type Cast = for<'a> fn(&Builder<'a>, Value<'a>, Type<'a>) -> Result<Value<'a>>;

/// A `builtin.unrealized_conversion_cast` of one value.
pub(super) fn unrealized_cast<'a>(
    b: &Builder<'a>,
    value: Value<'a>,
    to: Type<'a>,
) -> Result<Value<'a>> {
    builtin::unrealized_conversion_cast(b, &[value], &[to])?.result(0)
}

/// The sizes of a ranked value. Any other has none.
pub(super) fn shape(value: Value<'_>) -> Vec<i64> {
    value.ty().shape().unwrap_or_default()
}

/// The operands that make a tensor or a memref of type `ty` and of these sizes.
pub(super) fn open_sizes<'a>(ty: Type<'a>, sizes: &[Value<'a>]) -> Vec<Value<'a>> {
    dynamic_only(&ty.raw.sizes(), sizes)
}

/// Of one value for each of `known`, those for which that says `DYNAMIC`.
pub(super) fn dynamic_only<T: Copy>(known: &[i64], values: &[T]) -> Vec<T> {
    let pairs = known.iter().zip(values);
    pairs.filter(|(known, _)| **known == DYNAMIC).map(|(_, value)| *value).collect()
}

/// Every position in a static shape, in row-major order.
pub(super) fn positions(shape: &[i64]) -> Vec<Vec<i64>> {
    shape.iter().fold(vec![Vec::new()], |outer, size| {
        let longer = |start: &Vec<i64>| -> Vec<_> {
            (0..*size).map(|index| [start, &[index][..]].concat()).collect()
        };
        outer.iter().flat_map(longer).collect()
    })
}

/// `op` and the ops inside it, in source order. Nothing may be erased until the walk is over.
pub(super) fn walk(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    op.raw.walk().map(move |raw| op.session.op(raw))
}

/// The ops inside `root`, inner ones first, so that each may be replaced in turn.
pub(super) fn inner_first(root: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    Vec::from_iter(walk(root).skip(1)).into_iter().rev().filter(|op| !op.is_erased())
}

impl<'a> Builder<'a> {
    /// Calls `rewrite` on each op inside `root`, inner ones first, with the builder before it and at its location.
    pub(super) fn rewrite_each(
        &self,
        root: Op<'a>,
        mut rewrite: impl FnMut(Op<'a>) -> Result<()>,
    ) -> Result<()> {
        for op in inner_first(root) {
            self.start_at(op)?;
            rewrite(op)?;
        }
        Ok(())
    }

    /// Goes before `op`, and takes its location.
    pub(super) fn start_at(&self, op: Op<'a>) -> Result<()> {
        self.move_to(Position::Before(op))?;
        self.locate_like(op)
    }

    /// Goes to the first place where `value` can be used, and takes the location of the op there.
    pub(super) fn start_after(&self, value: Value<'a>) -> Result<()> {
        match (value.owner_block(), value.defining_op()) {
            (_, Some(op)) => self.move_to(Position::After(op)).and_then(|()| self.locate_like(op)),
            (Some(block), None) => {
                self.move_to(Position::Entry(block))?;
                block.parent().map_or(Ok(()), |parent| self.locate_like(parent))
            }
            (None, None) => Ok(()),
        }
    }

    /// Converts each element, unless it already has that type.
    pub(super) fn convert(
        &self,
        cast: Cast,
        value: Value<'a>,
        element: Type<'a>,
    ) -> Result<Value<'a>> {
        if value.ty().scalar() == element {
            return Ok(value);
        }
        cast(self, value, value.ty().with_element(element)?)
    }

    /// An integer, which is cut to fit, or a vector with it everywhere.
    pub(super) fn whole(&self, value: impl Into<i128>, ty: Type<'a>) -> Result<Value<'a>> {
        let element =
            ty.raw.scalar().integer(value).ok_or_else(|| ty.error("it is no integer type"))?;
        arith::constant(self, self.session.attribute(ty.raw.splat(element)))
    }

    pub(super) fn real(&self, value: f64, ty: Type<'a>) -> Result<Value<'a>> {
        let element =
            ty.raw.scalar().float(value).ok_or_else(|| ty.error("it is no float type"))?;
        arith::constant(self, self.session.attribute(ty.raw.splat(element)))
    }

    pub(super) fn index_of(&self, value: i64) -> Result<Value<'a>> {
        self.integer(value, self.index())
    }

    pub(super) fn value_of(&self, size: MixedSize<'a>) -> Result<Value<'a>> {
        match size {
            MixedSize::Static(number) => self.index_of(number),
            MixedSize::Dynamic(value) => Ok(value),
        }
    }

    pub(super) fn values_of(&self, sizes: &[MixedSize<'a>]) -> Result<Vec<Value<'a>>> {
        sizes.iter().map(|size| self.value_of(*size)).collect()
    }

    /// `op` on `value` and an integer constant.
    pub(super) fn by(
        &self,
        op: Binary,
        value: Value<'a>,
        constant: impl Into<i128>,
    ) -> Result<Value<'a>> {
        op(self, value, self.whole(constant, value.ty())?)
    }

    pub(super) fn is(
        &self,
        left: Value<'a>,
        test: CmpIPredicate,
        constant: impl Into<i128>,
    ) -> Result<Value<'a>> {
        arith::cmpi(self, test, left, self.whole(constant, left.ty())?)
    }

    /// Whether all of the conditions hold.
    pub(super) fn all(&self, conditions: &[Value<'a>]) -> Result<Value<'a>> {
        match conditions {
            [] => self.constant(true),
            [first, rest @ ..] => rest.iter().try_fold(*first, |all, next| self.andi(all, *next)),
        }
    }

    /// The product of some `index` values, which is 1 for none.
    pub(super) fn product(
        &self,
        factors: impl IntoIterator<Item = Value<'a>>,
    ) -> Result<Value<'a>> {
        factors
            .into_iter()
            .try_fold(self.index_of(1)?, |product, factor| self.muli(product, factor))
    }

    /// The size of a tensor or a memref along an axis that may be known only at run time.
    pub(super) fn size_along(&self, shaped: Value<'a>, axis: Value<'a>) -> Result<Value<'a>> {
        if shaped.ty().is_tensor() {
            tensor::dim(self, shaped, axis)
        } else {
            memref::dim(self, shaped, axis)
        }
    }

    /// The size of a tensor or a memref along one axis.
    pub(super) fn size(&self, shaped: Value<'a>, axis: usize) -> Result<Value<'a>> {
        match shape(shaped).get(axis) {
            Some(size) if *size != DYNAMIC => self.index_of(*size),
            _ => self.size_along(shaped, self.index_of(axis as i64)?),
        }
    }

    pub(super) fn sizes(&self, shaped: Value<'a>) -> Result<Vec<Value<'a>>> {
        (0..shape(shaped).len()).map(|axis| self.size(shaped, axis)).collect()
    }

    /// An element of a tensor or a memref.
    pub(super) fn read(&self, shaped: Value<'a>, index: &[Value<'a>]) -> Result<Value<'a>> {
        if shaped.ty().is_tensor() {
            tensor::extract(self, shaped, index)
        } else {
            memref::load(self, shaped, index)
        }
    }

    /// Sets an element. It returns the new tensor, or the same memref.
    pub(super) fn write(
        &self,
        value: Value<'a>,
        into: Value<'a>,
        index: &[Value<'a>],
    ) -> Result<Value<'a>> {
        if into.ty().is_tensor() {
            return tensor::insert(self, value, into, index);
        }
        memref::store(self, value, into, index).map(|_| into)
    }

    /// One value, of which only the chosen side is computed.
    pub(super) fn choose(
        &self,
        condition: Value<'a>,
        ty: Type<'a>,
        yes: impl FnOnce() -> Result<Value<'a>>,
        no: impl FnOnce() -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        scf::r#if(self, condition, &[ty], |_| Ok(vec![yes()?]), |_| Ok(vec![no()?]))?.result(0)
    }

    /// Loops over every index below `bounds`. `body` gets the index and the value so far.
    pub(super) fn accumulate(
        &self,
        bounds: &[Value<'a>],
        start: Value<'a>,
        body: &dyn Fn(&[Value<'a>], Value<'a>) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        let Some((bound, inner_bounds)) = bounds.split_first() else { return body(&[], start) };
        let trip = |_: &Self, counter, so_far: &[Value<'a>]| {
            let innermost =
                |index: &[Value<'a>], so_far| body(&[&[counter], index].concat(), so_far);
            Ok(vec![self.accumulate(inner_bounds, so_far[0], &innermost)?])
        };
        scf::r#for(self, self.index_of(0)?, *bound, self.index_of(1)?, &[start], trip)?.result(0)
    }

    /// A tensor of type `ty` and of these sizes, with `element` at each index.
    pub(super) fn generate(
        &self,
        ty: Type<'a>,
        sizes: &[Value<'a>],
        element: impl FnOnce(&[Value<'a>]) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        tensor::generate(self, &open_sizes(ty, sizes), ty, |_, index| element(index))
    }

    /// A ranked tensor with the same elements, whose buffer no other has.
    pub(super) fn copy_tensor(&self, tensor: Value<'a>) -> Result<Value<'a>> {
        let copy = bufferization::alloc_tensor(self, &[], tensor.ty())?;
        copy.op_as::<bufferization::AllocTensorOp>()?.set_copy(self, Some(tensor))?;
        Ok(copy)
    }

    /// The element or the row of a vector at a constant position, or a scalar itself.
    pub(super) fn lane(&self, vector: Value<'a>, position: &[i64]) -> Result<Value<'a>> {
        if !vector.ty().is_vector() {
            return Ok(vector);
        }
        vector::extract(self, vector, &MixedSize::join(position, &[]))
    }

    pub(super) fn with_lane(
        &self,
        into: Value<'a>,
        position: &[i64],
        part: Value<'a>,
    ) -> Result<Value<'a>> {
        vector::insert(self, part, into, &MixedSize::join(position, &[]))
    }

    /// Each element of a vector, or a scalar itself.
    pub(super) fn lanes(&self, vector: Value<'a>) -> Result<Vec<Value<'a>>> {
        positions(&shape(vector)).iter().map(|position| self.lane(vector, position)).collect()
    }

    /// Gives the uses of `value` to what `change` makes of it, at the builder's place.
    pub(super) fn redefine(
        &self,
        value: Value<'a>,
        change: impl FnOnce() -> Result<Value<'a>>,
    ) -> Result<()> {
        let uses = value.uses();
        let changed = change()?;
        for (user, operand) in uses {
            self.set_operand(user, operand, changed)?;
        }
        Ok(())
    }
}
