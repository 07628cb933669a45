//! The functions of a module, and which of them an op names.

use super::inspect::children;
use crate::dialects::func::{CallOp, ConstantOp, FuncOp};
use crate::dialects::llvm;
use crate::ir::Op;
use rustc_hash::FxHashMap;

pub(super) fn functions(module: Op<'_>) -> impl Iterator<Item = FuncOp<'_>> {
    children(module).filter_map(FuncOp::of)
}

/// The ops directly in `module` that may have tensors inside, whether or not in their type.
pub(super) fn bodies(module: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    children(module).filter(|op| op.isa::<FuncOp>() || op.isa::<llvm::FuncOp>())
}

/// A module's functions by name.
pub(super) struct Functions<'a>(FxHashMap<String, FuncOp<'a>>);

impl<'a> Functions<'a> {
    pub(super) fn of(module: Op<'a>) -> Self {
        Self(functions(module).map(|function| (function.sym_name(), function)).collect())
    }

    /// The function that a `func.call` calls, or whose address a `func.constant` takes.
    pub(super) fn named_by(&self, op: Op<'a>) -> Option<FuncOp<'a>> {
        let name = match CallOp::of(op) {
            Some(call) => call.callee(),
            None => ConstantOp::of(op)?.value(),
        };
        self.0.get(&name).copied()
    }
}
