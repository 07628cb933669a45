//! Short forms of the public builder's calls, for the ops that Beaver's own passes make most.

use super::emit::{CmpF, CmpI};
use super::passes::Rewrite;
use super::shorthand::open_sizes;
use crate::ir::{Builder, Op, Type, Value};
use crate::support::Result;

impl<'a> Builder<'a> {
    /// Applies the rewrite for its name to each op inside `root`.
    pub(super) fn old_rewrite_each(
        &self,
        root: Op<'a>,
        rewrite_of: impl Fn(&[u8]) -> Option<Rewrite>,
    ) -> Result<()> {
        for op in self.old_inner_first(root, |name| rewrite_of(name).is_some()) {
            if let Some(rewrite) = rewrite_of(op.raw.name_bytes()) {
                self.start_at(op)?;
                rewrite(self, op)?;
            }
        }
        Ok(())
    }

    /// The ops inside `root` whose names are wanted, inner ones first, so that each may be replaced in turn.
    pub(super) fn old_inner_first(
        &self,
        root: Op<'a>,
        is_wanted: impl Fn(&[u8]) -> bool,
    ) -> Vec<Op<'a>> {
        let wanted = root.raw.walk().skip(1).filter(|op| is_wanted(op.name_bytes()));
        let mut ops = Vec::from_iter(wanted.map(|op| self.session.op(op)));
        ops.reverse();
        ops
    }

    pub(super) fn old_make(
        &self,
        name: &str,
        operands: &[Value<'a>],
        ty: Type<'a>,
    ) -> Result<Value<'a>> {
        self.op(name).operands(operands.iter().copied()).results([ty]).value()
    }

    /// An op whose result has the type of its last operand.
    pub(super) fn old_same(&self, name: &str, operands: &[Value<'a>]) -> Result<Value<'a>> {
        self.old_make(name, operands, operands[operands.len() - 1].ty())
    }

    /// Converts each element with the op `name`, unless it already has that type.
    pub(super) fn old_convert_to(
        &self,
        name: &str,
        value: Value<'a>,
        element: Type<'a>,
    ) -> Result<Value<'a>> {
        let ty = value.ty().with_element(element)?;
        if ty == value.ty() { Ok(value) } else { self.old_make(name, &[value], ty) }
    }

    /// The op `name` on `value` and an integer constant.
    pub(super) fn old_by(
        &self,
        name: &str,
        value: Value<'a>,
        constant: impl Into<i128>,
    ) -> Result<Value<'a>> {
        self.old_same(name, &[value, self.whole(constant, value.ty())?])
    }

    fn comparison(
        &self,
        name: &str,
        predicate: i64,
        operands: [Value<'a>; 2],
    ) -> Result<Value<'a>> {
        let ty = operands[0].ty().with_element(self.i1())?;
        self.op(name).operands(operands).attribute("predicate", predicate).results([ty]).value()
    }

    pub(super) fn old_cmpi(
        &self,
        left: Value<'a>,
        test: CmpI,
        right: Value<'a>,
    ) -> Result<Value<'a>> {
        self.comparison("arith.cmpi", test as i64, [left, right])
    }

    pub(super) fn old_is(
        &self,
        left: Value<'a>,
        test: CmpI,
        constant: impl Into<i128>,
    ) -> Result<Value<'a>> {
        self.old_cmpi(left, test, self.whole(constant, left.ty())?)
    }

    pub(super) fn old_cmpf(
        &self,
        left: Value<'a>,
        test: CmpF,
        right: Value<'a>,
    ) -> Result<Value<'a>> {
        self.comparison("arith.cmpf", test as i64, [left, right])
    }

    /// A tensor of type `ty` and of these sizes, with `element` at each index.
    pub(super) fn old_generate(
        &self,
        ty: Type<'a>,
        sizes: &[Value<'a>],
        element: impl FnOnce(&[Value<'a>]) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        crate::dialects::tensor::generate(self, &open_sizes(ty, sizes), ty, |_, index| {
            element(index)
        })
    }
}
