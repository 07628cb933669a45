//! Short forms of the public builder's calls, for the ops that Beaver's own passes make most.

use super::emit::{CmpF, CmpI, dynamic_only, positions};
use super::passes::Rewrite;
use crate::dialects::Extent;
use crate::ir::{Builder, DYNAMIC, Op, Position, Type, Value};
use crate::support::Result;

/// The operands that make a tensor of type `ty` and of these sizes.
pub(super) fn open_sizes<'a>(ty: Type<'a>, sizes: &[Value<'a>]) -> Vec<Value<'a>> {
    dynamic_only(&ty.raw.sizes(), sizes)
}

impl<'a> Builder<'a> {
    /// Applies the rewrite for its name to each op inside `root`.
    pub(super) fn rewrite_each(
        &self,
        root: Op<'a>,
        rewrite_of: impl Fn(&[u8]) -> Option<Rewrite>,
    ) -> Result<()> {
        for op in self.inner_first(root, |name| rewrite_of(name).is_some()) {
            if let Some(rewrite) = rewrite_of(op.raw.name_bytes()) {
                self.start_at(op)?;
                rewrite(self, op)?;
            }
        }
        Ok(())
    }

    /// The ops inside `root` whose names are wanted, inner ones first, so that each may be replaced in turn.
    pub(super) fn inner_first(
        &self,
        root: Op<'a>,
        is_wanted: impl Fn(&[u8]) -> bool,
    ) -> Vec<Op<'a>> {
        let wanted = root.raw.walk().skip(1).filter(|op| is_wanted(op.name_bytes()));
        let mut ops = Vec::from_iter(wanted.map(|op| self.session.op(op)));
        ops.reverse();
        ops
    }

    /// Goes before `op`, and takes its location.
    pub(super) fn start_at(&self, op: Op<'a>) -> Result<()> {
        self.move_to(Position::Before(op))?;
        self.locate_like(op)
    }

    pub(super) fn make(
        &self,
        name: &str,
        operands: &[Value<'a>],
        ty: Type<'a>,
    ) -> Result<Value<'a>> {
        self.op(name).operands(operands.iter().copied()).results([ty]).value()
    }

    /// An op whose result has the type of its last operand.
    pub(super) fn same(&self, name: &str, operands: &[Value<'a>]) -> Result<Value<'a>> {
        self.make(name, operands, operands[operands.len() - 1].ty())
    }

    /// The type of its elements, or its own if it is a scalar.
    pub(super) fn scalar_of(&self, value: Value<'a>) -> Type<'a> {
        self.session.ty(value.raw.ty().scalar())
    }

    pub(super) fn with_element(&self, ty: Type<'a>, element: Type<'a>) -> Type<'a> {
        self.session.ty(ty.raw.with_element(element.raw))
    }

    /// Converts each element with the op `name`, unless it already has that type.
    pub(super) fn convert_to(
        &self,
        name: &str,
        value: Value<'a>,
        element: Type<'a>,
    ) -> Result<Value<'a>> {
        let ty = self.with_element(value.ty(), element);
        if ty == value.ty() { Ok(value) } else { self.make(name, &[value], ty) }
    }

    /// An integer, which is cut to fit, or a vector with it everywhere.
    pub(super) fn whole(&self, value: impl Into<i128>, ty: Type<'a>) -> Result<Value<'a>> {
        let element =
            ty.raw.scalar().integer(value).ok_or_else(|| ty.error("it is no integer type"))?;
        self.constant(self.session.attribute(ty.raw.splat(element)))
    }

    pub(super) fn real(&self, value: f64, ty: Type<'a>) -> Result<Value<'a>> {
        let element =
            ty.raw.scalar().float(value).ok_or_else(|| ty.error("it is no float type"))?;
        self.constant(self.session.attribute(ty.raw.splat(element)))
    }

    pub(super) fn index_of(&self, value: i64) -> Result<Value<'a>> {
        self.integer(value, self.index())
    }

    pub(super) fn extent(&self, extent: Extent<'_>) -> Result<Value<'a>> {
        match extent {
            Extent::Static(number) => self.index_of(number),
            Extent::Dynamic(value) => Ok(self.session.value(value)),
        }
    }

    /// The op `name` on `value` and an integer constant.
    pub(super) fn by(
        &self,
        name: &str,
        value: Value<'a>,
        constant: impl Into<i128>,
    ) -> Result<Value<'a>> {
        self.same(name, &[value, self.whole(constant, value.ty())?])
    }

    fn comparison(
        &self,
        name: &str,
        predicate: i64,
        operands: [Value<'a>; 2],
    ) -> Result<Value<'a>> {
        let ty = self.with_element(operands[0].ty(), self.integer_type(1)?);
        self.op(name).operands(operands).attribute("predicate", predicate).results([ty]).value()
    }

    pub(super) fn cmpi(&self, left: Value<'a>, test: CmpI, right: Value<'a>) -> Result<Value<'a>> {
        self.comparison("arith.cmpi", test as i64, [left, right])
    }

    pub(super) fn is(
        &self,
        left: Value<'a>,
        test: CmpI,
        constant: impl Into<i128>,
    ) -> Result<Value<'a>> {
        self.cmpi(left, test, self.whole(constant, left.ty())?)
    }

    pub(super) fn cmpf(&self, left: Value<'a>, test: CmpF, right: Value<'a>) -> Result<Value<'a>> {
        self.comparison("arith.cmpf", test as i64, [left, right])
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

    /// The size of a ranked tensor or memref along one axis.
    pub(super) fn size(&self, shaped: Value<'a>, axis: usize) -> Result<Value<'a>> {
        let name = if shaped.ty().is_tensor() { "tensor.dim" } else { "memref.dim" };
        match shaped.raw.ty().sizes().get(axis) {
            Some(size) if *size != DYNAMIC => self.index_of(*size),
            _ => self.same(name, &[shaped, self.index_of(axis as i64)?]),
        }
    }

    pub(super) fn sizes(&self, shaped: Value<'a>) -> Result<Vec<Value<'a>>> {
        (0..shaped.raw.ty().sizes().len()).map(|axis| self.size(shaped, axis)).collect()
    }

    /// An element of a tensor.
    pub(super) fn element_at(&self, tensor: Value<'a>, index: &[Value<'a>]) -> Result<Value<'a>> {
        self.make("tensor.extract", &[&[tensor], index].concat(), self.scalar_of(tensor))
    }

    /// A tensor of type `ty` and of these sizes, with `element` at each index.
    pub(super) fn generate(
        &self,
        ty: Type<'a>,
        sizes: &[Value<'a>],
        element: impl FnOnce(&[Value<'a>]) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        let op = self
            .op("tensor.generate")
            .operands(open_sizes(ty, sizes))
            .results([ty])
            .regions(1)
            .build()?;
        let indices = vec![self.index(); sizes.len()];
        self.fill((op, 0), &indices, "tensor.yield", |_, index| Ok(vec![element(index)?]))?;
        op.result(0)
    }

    /// The element of a vector at a constant position, or a scalar itself.
    pub(super) fn lane(&self, vector: Value<'a>, position: &[i64]) -> Result<Value<'a>> {
        if !vector.raw.ty().is_vector() {
            return Ok(vector);
        }
        let extract =
            self.op("vector.extract").operands([vector]).results([self.scalar_of(vector)]);
        extract.attribute("static_position", self.i64_array(position)).value()
    }

    /// Each element of a vector, or a scalar itself.
    pub(super) fn lanes(&self, vector: Value<'a>) -> Result<Vec<Value<'a>>> {
        positions(&vector.raw.ty().sizes())
            .iter()
            .map(|position| self.lane(vector, position))
            .collect()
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
