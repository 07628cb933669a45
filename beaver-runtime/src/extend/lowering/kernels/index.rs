//! Arithmetic on indices, and loops, in few words.

use crate::extend::lowering::emit::Emitter;
use crate::native::handles::{Type, Value};
use crate::native::ir::Parts;

impl<'c> Emitter<'c> {
    pub(super) fn add(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.same("arith.addi", &[left, right])
    }

    pub(super) fn subtract(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.same("arith.subi", &[left, right])
    }

    pub(super) fn multiply(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.same("arith.muli", &[left, right])
    }

    pub(super) fn divide(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.same("arith.divui", &[left, right])
    }

    pub(super) fn divide_up(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.divide(self.by("arith.subi", self.add(left, right), 1), right)
    }

    pub(super) fn least(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.same("arith.minsi", &[left, right])
    }

    pub(super) fn product(self, factors: impl IntoIterator<Item = Value<'c>>) -> Value<'c> {
        factors.into_iter().fold(self.index(1), |product, factor| self.multiply(product, factor))
    }

    /// `left * right + addend`, in one rounding where the CPU can.
    pub(super) fn multiply_add(
        self,
        left: Value<'c>,
        right: Value<'c>,
        addend: Value<'c>,
    ) -> Value<'c> {
        if left.kind().scalar().is_float() {
            self.same("llvm.intr.fmuladd", &[left, right, addend])
        } else {
            self.add(self.multiply(left, right), addend)
        }
    }

    /// A loop in steps of one. `body` gets the index and the values so far, and returns the next.
    pub(super) fn carry(
        self,
        [start, end]: [Value<'c>; 2],
        first: &[Value<'c>],
        body: impl FnOnce(Self, Value<'c>, &[Value<'c>]) -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let (operands, results) = (
            [&[start, end, self.index(1)], first].concat(),
            Vec::from_iter(first.iter().map(|value| value.kind())),
        );
        let op = self.build(
            "scf.for",
            Parts { operands: &operands, results: &results, regions: 1, ..Parts::default() },
        );
        let arguments: Vec<Type<'c>> = [&[start.kind()], &results[..]].concat();
        self.fill((op, 0), &arguments, "scf.yield", |inside, arguments| {
            body(inside, arguments[0], &arguments[1..])
        });
        op.results().collect()
    }

    pub(super) fn repeat(self, range: [Value<'c>; 2], body: impl FnOnce(Self, Value<'c>)) {
        self.carry(range, &[], |inside, index, _| {
            body(inside, index);
            Vec::new()
        });
    }

    /// The range of `count` things that falls to one of several parts.
    pub(super) fn share(self, count: Value<'c>, [part, parts]: [Value<'c>; 2]) -> [Value<'c>; 2] {
        [part, self.by("arith.addi", part, 1)]
            .map(|part| self.divide(self.multiply(count, part), parts))
    }
}
