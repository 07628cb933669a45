//! The place where a rewrite is about to be tried, as a guard's condition sees it.

use crate::ffi::{Action, Attr, Op};
use crate::ir::has_case;

pub(super) struct Site<'a> {
    pub(super) op: Op<'a>,
    pub(super) action: &'a Action,
}

impl<'a> Site<'a> {
    pub(super) fn constant(&self, operand: usize) -> Option<Attr<'a>> {
        self.action.constant(operand)
    }

    /// The operand's one number, if it is a constant scalar or splat.
    pub(super) fn splat(&self, operand: usize) -> Option<Attr<'a>> {
        self.constant(operand).map(number)
    }

    /// The op that defines an operand, if it has this name.
    pub(super) fn producer(&self, operand: usize, name: &str) -> Option<Op<'a>> {
        self.op.operand(operand).made_by(name)
    }

    pub(super) fn has_fastmath(&self, flag: &str) -> bool {
        has_case(self.op, "fastmath", flag)
    }
}

/// The element of a splat, and any other constant as it is.
pub(super) fn number(constant: Attr<'_>) -> Attr<'_> {
    constant.splat_element().unwrap_or(constant)
}
