//! Makes ops for Beaver's own passes.
//!
//! The public builder checks each op, because it must survive any mistake. These passes start from
//! verified IR, are verified afterwards, and run on every compile, so they use this one instead.

pub(super) use super::shorthand::{dynamic_only, positions};
use crate::ffi::{Attr, Block, Ctx, DYNAMIC, Loc, Op, OwnedOp, Parts, Type, Value};

pub(super) const CAST: &str = "builtin.unrealized_conversion_cast";

type Attributes<'a, 'c> = &'a [(&'a str, Attr<'c>)];

/// The predicates of `arith.cmpi`, by MLIR's numbers.
#[derive(Clone, Copy)]
pub(super) enum CmpI {
    Eq = 0,
    Ne = 1,
    Slt = 2,
    Sle = 3,
    Sgt = 4,
    Sge = 5,
    Ult = 6,
}

/// The predicates of `arith.cmpf`, by MLIR's numbers.
#[derive(Clone, Copy)]
pub(super) enum CmpF {
    Oeq = 1,
    Ogt = 2,
    Oge = 3,
    Olt = 4,
    Ole = 5,
    Ord = 7,
    Une = 13,
    Uno = 14,
}

/// A place in a block. Ops appear there in the order in which they are made.
#[derive(Clone, Copy)]
pub(super) struct Emitter<'c> {
    block: Block<'c>,
    before: Option<Op<'c>>,
    location: Loc<'c>,
}

impl<'c> Emitter<'c> {
    pub(super) fn before(op: Op<'c>) -> Self {
        let block = op.block().expect("a pass edits only ops inside its root");
        Self { block, before: Some(op), location: op.location() }
    }

    pub(super) fn after(op: Op<'c>) -> Self {
        Self { before: op.next(), ..Self::before(op) }
    }

    pub(super) fn at_start(block: Block<'c>) -> Self {
        let parent = block.parent().expect("a pass edits only blocks inside its root");
        Self { block, before: block.ops().next(), location: parent.location() }
    }

    /// The first place where `value` can be used.
    pub(super) fn after_definition(value: Value<'c>) -> Self {
        match value.owner_block() {
            Some(block) => Self::at_start(block),
            None => Self::after(value.defining_op().expect("a value is an argument or a result")),
        }
    }

    pub(super) fn labelled(self, label: &str) -> Self {
        Self { location: self.location.labelled(label), ..self }
    }

    pub(super) fn context(self) -> Ctx<'c> {
        self.block.parent().expect("the block is in an op").context()
    }

    pub(super) fn build(self, name: &str, parts: Parts<'_, 'c>) -> Op<'c> {
        self.block.insert(self.before, OwnedOp::create(name, self.location, parts))
    }

    pub(super) fn op(
        self,
        name: &str,
        operands: &[Value<'c>],
        results: &[Type<'c>],
        attributes: Attributes<'_, 'c>,
    ) -> Op<'c> {
        self.build(name, Parts { operands, results, attributes, ..Parts::default() })
    }

    pub(super) fn effect(self, name: &str, operands: &[Value<'c>]) {
        self.op(name, operands, &[], &[]);
    }

    pub(super) fn value(self, name: &str, operands: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
        self.op(name, operands, &[ty], &[]).result()
    }

    /// An op whose result has the type of its last operand.
    pub(super) fn same(self, name: &str, operands: &[Value<'c>]) -> Value<'c> {
        self.value(name, operands, operands[operands.len() - 1].ty())
    }

    /// Converts each element with the op `name`, unless it already has that type.
    pub(super) fn convert(self, name: &str, value: Value<'c>, element: Type<'c>) -> Value<'c> {
        let ty = value.ty().with_element(element);
        if ty == value.ty() { value } else { self.value(name, &[value], ty) }
    }

    /// A copy of `op` without its regions, with other operands and result types.
    pub(super) fn like(self, op: Op<'c>, operands: &[Value<'c>], results: &[Type<'c>]) -> Op<'c> {
        let entries = op.attributes().entries();
        let attributes: Vec<_> = entries.iter().map(|(name, value)| (&**name, *value)).collect();
        self.op(&op.name(), operands, results, &attributes)
    }

    /// Changes the type of `value` to `ty`, and gives its users the op `name` that converts it back.
    pub(super) fn interpose(
        self,
        name: &str,
        value: Value<'c>,
        ty: Type<'c>,
        attributes: Attributes<'_, 'c>,
    ) {
        let op = self.op(name, &[value], &[value.ty()], attributes);
        value.replace_uses(op.result());
        op.set_operand(0, value);
        value.set_type(ty);
    }

    /// Moves the ops of `body` here, and returns the operands of its terminator, which stays.
    pub(super) fn inline(self, body: Block<'c>, arguments: &[Value<'c>]) -> Vec<Value<'c>> {
        for (inner, outer) in body.arguments().zip(arguments) {
            inner.replace_uses(*outer);
        }
        let terminator = body.terminator();
        let moved: Vec<_> = body.ops().filter(|op| Some(*op) != terminator).collect();
        for op in moved {
            self.block.insert(self.before, op.take());
        }
        terminator.into_iter().flat_map(Op::operands).collect()
    }

    /// The attribute that says how many operands each group of an op has.
    pub(super) fn segments(self, sizes: &[usize]) -> (&'static str, Attr<'c>) {
        let sizes: Vec<_> = sizes.iter().map(|size| *size as i32).collect();
        ("operandSegmentSizes", self.context().dense_i32(&sizes))
    }

    fn constant(self, ty: Type<'c>, element: Option<Attr<'c>>) -> Value<'c> {
        let value = ty.splat(element.expect("the number suits the type"));
        self.op("arith.constant", &[], &[ty], &[("value", value)]).result()
    }

    /// An integer, or a vector with it everywhere.
    pub(super) fn integer(self, ty: Type<'c>, value: i64) -> Value<'c> {
        self.constant(ty, ty.scalar().integer(value))
    }

    pub(super) fn float(self, ty: Type<'c>, value: f64) -> Value<'c> {
        self.constant(ty, ty.scalar().float(value))
    }

    pub(super) fn index(self, value: i64) -> Value<'c> {
        self.integer(self.context().index_type(), value)
    }

    /// The op `name` on `value` and an integer constant.
    pub(super) fn by(self, name: &str, value: Value<'c>, constant: i64) -> Value<'c> {
        self.same(name, &[value, self.integer(value.ty(), constant)])
    }

    fn comparison(self, name: &str, predicate: i64, operands: [Value<'c>; 2]) -> Value<'c> {
        let ty = operands[0].ty().with_element(self.context().integer_type(1));
        self.op(name, &operands, &[ty], &[("predicate", self.context().i64(predicate))]).result()
    }

    pub(super) fn compare(self, left: Value<'c>, order: CmpI, right: Value<'c>) -> Value<'c> {
        self.comparison("arith.cmpi", order as i64, [left, right])
    }

    pub(super) fn is(self, left: Value<'c>, order: CmpI, constant: i64) -> Value<'c> {
        self.compare(left, order, self.integer(left.ty(), constant))
    }

    pub(super) fn compare_floats(
        self,
        left: Value<'c>,
        order: CmpF,
        right: Value<'c>,
    ) -> Value<'c> {
        self.comparison("arith.cmpf", order as i64, [left, right])
    }

    pub(super) fn select(self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        self.same("arith.select", &[condition, yes, no])
    }

    /// Gives one of `op`'s regions a block, which ends by passing what `fill` returns to `ending`.
    pub(super) fn fill(
        self,
        (op, region): (Op<'c>, usize),
        arguments: &[Type<'c>],
        ending: &str,
        fill: impl FnOnce(Self, &[Value<'c>]) -> Vec<Value<'c>>,
    ) {
        let region = op.regions().nth(region).expect("the op was made with this region");
        let block = region.add_block(arguments, self.location);
        let inside = Self { block, before: None, ..self };
        inside.effect(ending, &fill(inside, &block.arguments().collect::<Vec<_>>()));
    }

    pub(super) fn if_else(
        self,
        condition: Value<'c>,
        results: &[Type<'c>],
        yes: impl FnOnce(Self) -> Vec<Value<'c>>,
        no: impl FnOnce(Self) -> Vec<Value<'c>>,
    ) -> Op<'c> {
        let parts = Parts { operands: &[condition], results, regions: 2, ..Parts::default() };
        let op = self.build("scf.if", parts);
        self.fill((op, 0), &[], "scf.yield", |inside, _| yes(inside));
        self.fill((op, 1), &[], "scf.yield", |inside, _| no(inside));
        op
    }

    pub(super) fn if_then(self, condition: Value<'c>, then: impl FnOnce(Self)) {
        let yes = |inside| {
            then(inside);
            Vec::new()
        };
        self.if_else(condition, &[], yes, |_| Vec::new());
    }

    /// One value, of which only the chosen side is computed.
    pub(super) fn choose(
        self,
        condition: Value<'c>,
        ty: Type<'c>,
        yes: impl FnOnce(Self) -> Value<'c>,
        no: impl FnOnce(Self) -> Value<'c>,
    ) -> Value<'c> {
        self.if_else(condition, &[ty], |inside| vec![yes(inside)], |inside| vec![no(inside)])
            .result()
    }

    /// Loops over every index below `bounds`. `body` gets the index and the value so far.
    pub(super) fn fold(
        self,
        bounds: &[Value<'c>],
        start: Value<'c>,
        body: &dyn Fn(Self, &[Value<'c>], Value<'c>) -> Value<'c>,
    ) -> Value<'c> {
        let Some((bound, inner_bounds)) = bounds.split_first() else {
            return body(self, &[], start);
        };
        let operands = [self.index(0), *bound, self.index(1), start];
        let results = [start.ty()];
        let parts =
            Parts { operands: &operands, results: &results, regions: 1, ..Parts::default() };
        let op = self.build("scf.for", parts);
        self.fill((op, 0), &[bound.ty(), start.ty()], "scf.yield", |inside, arguments| {
            vec![inside.fold(inner_bounds, arguments[1], &|innermost, index, so_far| {
                body(innermost, &[&arguments[..1], index].concat(), so_far)
            })]
        });
        op.result()
    }

    /// The size of a tensor or a memref along each axis.
    pub(super) fn sizes(self, shaped: Value<'c>) -> Vec<Value<'c>> {
        let name = if shaped.ty().is_tensor() { "tensor.dim" } else { "memref.dim" };
        let size = |(axis, size)| match size {
            DYNAMIC => self.same(name, &[shaped, self.index(axis)]),
            known => self.index(known),
        };
        (0..).zip(shaped.ty().sizes()).map(size).collect()
    }

    /// An element of a tensor or a memref.
    pub(super) fn read(self, shaped: Value<'c>, index: &[Value<'c>]) -> Value<'c> {
        let name = if shaped.ty().is_tensor() { "tensor.extract" } else { "memref.load" };
        self.value(name, &[&[shaped], index].concat(), shaped.ty().scalar())
    }

    /// Sets an element. It returns the new tensor, or the same memref.
    pub(super) fn write(self, value: Value<'c>, into: Value<'c>, index: &[Value<'c>]) -> Value<'c> {
        let operands = [&[value, into], index].concat();
        if into.ty().is_tensor() {
            return self.value("tensor.insert", &operands, into.ty());
        }
        self.effect("memref.store", &operands);
        into
    }

    /// A tensor of type `ty` and of these sizes, with `element` at each index.
    pub(super) fn generate(
        self,
        ty: Type<'c>,
        sizes: &[Value<'c>],
        element: impl FnOnce(Self, &[Value<'c>]) -> Value<'c>,
    ) -> Value<'c> {
        let operands = dynamic_only(&ty.sizes(), sizes);
        let parts = Parts { operands: &operands, results: &[ty], regions: 1, ..Parts::default() };
        let op = self.build("tensor.generate", parts);
        let arguments = vec![self.context().index_type(); sizes.len()];
        self.fill((op, 0), &arguments, "tensor.yield", |inside, index| {
            vec![element(inside, index)]
        });
        op.result()
    }

    /// A ranked tensor with the same elements, whose buffer no other has.
    pub(super) fn copy_tensor(self, tensor: Value<'c>) -> Value<'c> {
        let segments = self.segments(&[0, 1, 0]);
        self.op("bufferization.alloc_tensor", &[tensor], &[tensor.ty()], &[segments]).result()
    }

    /// A `memref.alloc` or `memref.alloca` of type `ty` and of these sizes.
    pub(super) fn allocate(self, name: &str, ty: Type<'c>, sizes: &[Value<'c>]) -> Value<'c> {
        let operands = dynamic_only(&ty.sizes(), sizes);
        self.op(name, &operands, &[ty], &[self.segments(&[operands.len(), 0])]).result()
    }

    /// The element or the row of a vector at a constant position.
    pub(super) fn lane(self, vector: Value<'c>, position: &[i64]) -> Value<'c> {
        let element = vector.ty().scalar();
        let rest = &vector.ty().sizes()[position.len()..];
        let ty = if rest.is_empty() { element } else { element.vector(rest) };
        let position = ("static_position", self.context().dense_i64(position));
        self.op("vector.extract", &[vector], &[ty], &[position]).result()
    }

    pub(super) fn with_lane(self, into: Value<'c>, position: &[i64], part: Value<'c>) -> Value<'c> {
        let position = ("static_position", self.context().dense_i64(position));
        self.op("vector.insert", &[part, into], &[into.ty()], &[position]).result()
    }

    /// Applies `scalar` to the operands, or if they are vectors, to each of their lanes in turn.
    pub(super) fn lanewise(
        self,
        operands: &[Value<'c>],
        ty: Type<'c>,
        scalar: impl Fn(&[Value<'c>]) -> Value<'c>,
    ) -> Value<'c> {
        if !ty.is_vector() {
            return scalar(operands);
        }
        let lane = |position: &Vec<i64>| {
            scalar(&operands.iter().map(|vector| self.lane(*vector, position)).collect::<Vec<_>>())
        };
        let lanes: Vec<_> = positions(&ty.sizes()).iter().map(lane).collect();
        self.value("vector.from_elements", &lanes, ty)
    }
}

/// Calls `rewrite` on each op inside `root`, inner ones first, so that it may erase the op.
pub(super) fn rewrite_each<'c>(root: Op<'c>, mut rewrite: impl FnMut(Op<'c>)) {
    for op in root.walk().skip(1).collect::<Vec<_>>().into_iter().rev() {
        rewrite(op);
    }
}
