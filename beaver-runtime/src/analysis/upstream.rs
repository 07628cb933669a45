//! MLIR's own analyses.

use super::solver::check_analysable;
use crate::ffi::analyses::Analyses as Raw;
use crate::ffi::{Op as RawOp, Value as RawValue};
use crate::interfaces::{IntegerRange, Layouts, TypeLayout};
use crate::ir::{Attribute, Op, Type, Value};
use crate::support::{Error, ErrorKind, Result};
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// What MLIR can work out about the contents of one op. Each analysis runs when it is first asked, and again only after
/// the IR has changed. So ask all your questions first, and then make the edits.
///
/// # Errors
///
/// Each method fails if the IR is not valid, or if it is given something that is erased or is outside that op.
#[derive(Clone, Copy, Debug)]
pub struct Analyses<'a>(Op<'a>);

impl<'a> Op<'a> {
    /// MLIR's analyses of what is inside it. They follow calls only if it holds the functions, as a module does.
    pub fn analyses(self) -> Analyses<'a> {
        Analyses(self)
    }
}

impl<'a> Analyses<'a> {
    fn raw(self) -> Result<Rc<Raw>> {
        self.0.session.indexes().analyses(self.0.raw, || check_analysable(self.0))
    }

    fn holds(self, op: RawOp<'static>) -> bool {
        op.ancestors().any(|around| around == self.0.raw)
    }

    fn require(self, is_inside: bool) -> Result<()> {
        if is_inside {
            return Ok(());
        }
        let message =
            format!("this op or value is not inside the `{}` that is analysed", self.0.name());
        Err(Error::new(ErrorKind::Callback, message)
            .with_help("ask the analyses of an op around it"))
    }

    fn op(self, op: Op<'a>) -> Result<RawOp<'static>> {
        self.0.session.check_own(op.session)?;
        self.0.session.check_op(op.raw)?;
        self.require(op != self.0 && self.holds(op.raw)).map(|()| op.raw)
    }

    fn value(self, value: Value<'a>) -> Result<RawValue<'static>> {
        self.0.session.check_own(value.session)?;
        self.0.session.check_value(value.raw)?;
        let holder = value.raw.block().and_then(|block| block.parent());
        self.require(holder.is_some_and(|holder| self.holds(holder))).map(|()| value.raw)
    }

    fn handles(self, ops: Vec<RawOp<'static>>) -> Vec<Op<'a>> {
        ops.into_iter().map(|op| self.0.session.op(op)).collect()
    }

    /// The constant that `value` has on every path that can run, as `sccp` finds it.
    pub fn constant(self, value: Value<'a>) -> Result<Option<Attribute<'a>>> {
        Ok(self
            .raw()?
            .constant(self.value(value)?)
            .map(|constant| self.0.session.attribute(constant)))
    }

    /// The values that an integer may have.
    pub fn integer_range(self, value: Value<'a>) -> Result<IntegerRange> {
        Ok(self.raw()?.range(self.value(value)?))
    }

    /// Whether an effect, or a result of a public function, may depend on `value`.
    pub fn is_needed(self, value: Value<'a>) -> Result<bool> {
        let raw = self.value(value)?;
        Ok(self.raw()?.is_needed(raw) && raw.newest_user().is_some())
    }

    /// Whether nothing that runs after `op` uses `value`.
    pub fn is_dead_after(self, value: Value<'a>, op: Op<'a>) -> Result<bool> {
        let (all, value, op) = (self.raw()?, self.value(value)?, self.op(op)?);
        // MLIR looks only at the blocks of one region, and knows nothing of an op that runs a region again.
        let home = value.block().and_then(|block| block.region());
        let Some(beside) =
            op.ancestors().find(|around| around.block().and_then(|block| block.region()) == home)
        else {
            return Ok(false);
        };
        let is_used_within =
            || value.users().any(|user| user.ancestors().skip(1).any(|around| around == beside));
        Ok(all.is_dead_after(value, beside) && (beside == op || !is_used_within()))
    }

    /// Whether two values may stand for the same memory.
    pub fn may_alias(self, first: Value<'a>, second: Value<'a>) -> Result<bool> {
        Ok(self.raw()?.may_alias(self.value(first)?, self.value(second)?))
    }

    /// Whether every way on from `earlier` passes `later`.
    pub fn post_dominates(self, later: Op<'a>, earlier: Op<'a>) -> Result<bool> {
        Ok(self.raw()?.post_dominates(self.op(later)?, self.op(earlier)?))
    }

    /// The functions that `function` calls. It is `None` if that one has no body, or calls something that has none here.
    pub fn callees(self, function: Op<'a>) -> Result<Option<Vec<Op<'a>>>> {
        Ok(self.raw()?.callees(self.op(function)?).map(|all| self.handles(all)))
    }

    /// The functions, each after those that it calls. Those that call each other are in one group.
    pub fn call_order(self) -> Result<Vec<Vec<Op<'a>>>> {
        Ok(self.raw()?.call_order().into_iter().map(|group| self.handles(group)).collect())
    }

    /// The size and the alignment of `ty`, under the data layout that holds here.
    pub fn layout(self, ty: Type<'a>) -> Result<TypeLayout> {
        Layouts(self.raw()?.data_layout()).of(ty)
    }

    /// The ops that `op` is computed from, through operands and what its regions use, in the order of the source.
    pub fn backward_slice(self, op: Op<'a>) -> Result<Vec<Op<'a>>> {
        self.slice(op, |op| {
            op.walk().flat_map(RawOp::operands).filter_map(RawValue::owner).collect()
        })
    }

    /// The ops that are computed from `op`, with those that hold a use in their regions, in the order of the source.
    pub fn forward_slice(self, op: Op<'a>) -> Result<Vec<Op<'a>>> {
        self.slice(op, |op| {
            let users = op.defined_values().chain(op.results()).flat_map(RawValue::users);
            users.chain(op.parent().filter(|_| op.is_terminator())).collect()
        })
    }

    fn slice(
        self,
        start: Op<'a>,
        next: impl Fn(RawOp<'static>) -> Vec<RawOp<'static>>,
    ) -> Result<Vec<Op<'a>>> {
        let start = self.op(start)?;
        let mut seen = FxHashSet::from_iter([start]);
        let (mut found, mut waiting) = (Vec::new(), vec![start]);
        while let Some(op) = waiting.pop() {
            for other in
                next(op).into_iter().filter(|other| !other.is_isolated() && self.holds(*other))
            {
                if other != self.0.raw && seen.insert(other) {
                    found.push(other);
                    waiting.push(other);
                }
            }
        }
        self.0.session.indexes().sort_in_source_order(&mut found);
        Ok(self.handles(found))
    }
}
