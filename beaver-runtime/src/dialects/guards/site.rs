//! The place where a rewrite is about to be tried, as a guard's condition sees it.

use crate::dialects::arith::FastMathFlags;
use crate::dialects::flags::fastmath;
use crate::ffi::{Action, Op as RawOp};
use crate::ir::{Attribute, Op, Session, Type, Value};

pub(super) struct Site<'a> {
    pub(super) op: Op<'a>,
    action: &'a Action,
}

impl<'a> Site<'a> {
    /// What `test` says of the site at `op`.
    pub(super) fn ask(op: RawOp<'_>, action: &Action, test: impl Fn(&Site<'_>) -> bool) -> bool {
        // A session hides what is around its root, and a guard may ask for the parent. An op that is folded as it is
        // made has none.
        let session = Session::for_reading(op.parent().unwrap_or(op));
        test(&Site { op: session.op(op), action })
    }

    /// The type of the first result, for an op that always has one.
    pub(super) fn result_type(&self) -> Type<'a> {
        self.op.session.ty(self.op.raw.result().ty())
    }

    /// What the rewrite takes `value` for. A fold sees its operands as it is told to, and not as they are defined.
    pub(super) fn constant(&self, value: Value<'a>) -> Option<Attribute<'a>> {
        let constant = match self.op.raw.operands().position(|operand| operand == value.raw) {
            Some(position) => self.action.constant(position),
            None => value.raw.constant(),
        };
        Some(self.op.session.attribute(constant?))
    }

    /// The element of a splat, and any other constant as it is.
    pub(super) fn splat(&self, value: Value<'a>) -> Option<Attribute<'a>> {
        self.constant(value).map(|constant| constant.splat().unwrap_or(constant))
    }

    pub(super) fn has_fastmath(&self, flags: FastMathFlags) -> bool {
        fastmath(self.op).contains(flags)
    }
}

/// The sizes of a ranked value. Any other has none.
pub(super) fn shape(value: Value<'_>) -> Vec<i64> {
    value.ty().shape().unwrap_or_default()
}
