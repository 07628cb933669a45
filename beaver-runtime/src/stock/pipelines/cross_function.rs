//! What keeps a stock plan from lowering one function at a time. In each case, the right code for a function
//! depends on more of another than its declaration.

use super::module_summary::{ModuleSummary, Precondition};
use crate::dialects::Side;
use crate::ffi::{Op, Type};
use crate::stock::dealloc::marks::{exposes_tensor, was_tensor};
use rustc_hash::FxHashSet;

/// How `piece` depends on the rest of its module, if it does. `imported` has the symbols of other pieces.
pub(crate) fn cross_function_dependency(
    piece: Op<'_>,
    summary: &ModuleSummary<'_>,
    imported: &FxHashSet<String>,
) -> Option<&'static str> {
    let lowered_together = [
        (Precondition::Ops(&["async."]), "has async ops"),
        (Precondition::SparseTensors, "has sparse tensors"),
        (Precondition::AffineLayouts, "has a memref whose layout is not strided"),
    ];
    if let Some((_, reason)) =
        lowered_together.iter().find(|(precondition, _)| summary.meets(*precondition))
    {
        return Some(reason);
    }
    let functions = || piece.children().filter(|op| op.is("func.func"));
    let is_imported =
        |function: &Op<'_>| function.symbol_name().is_some_and(|name| imported.contains(&*name));
    let takes = |function: Op<'_>, test: fn(Type<'_>) -> bool| {
        Side::Arguments.types(function).into_iter().any(test)
    };
    let addressed: FxHashSet<_> = piece
        .walk()
        .filter(|op| op.is("func.constant"))
        .filter_map(|op| op.attribute("value")?.symbol_bytes())
        .collect();
    let is_addressed = |function: &Op<'_>| {
        function.symbol_name_bytes().is_some_and(|name| addressed.contains(name))
    };
    if functions()
        .filter(is_imported)
        .filter(is_addressed)
        .any(|function| takes(function, |ty| ty.is_tensor()))
    {
        return Some("takes the address of a function of tensors");
    }
    // Whoever frees such a buffer must know what every function that sees it does with it.
    let gives_away =
        |op: Op<'_>| op.frees() || (op.is("memref.store") && op.operand(0).ty().is_memref());
    let lets_cross = |function: Op<'_>| {
        if function.blocks().next().is_none() {
            return is_imported(&function) && takes(function, |ty| ty.is_memref());
        }
        let mut results = Side::Results.types(function).into_iter().enumerate();
        results.any(|(position, ty)| ty.is_memref() && !was_tensor(function, position))
            || (takes(function, |ty| ty.is_tensor()) && function.walk().any(gives_away))
    };
    (piece.walk().any(|op| exposes_tensor(op, piece)) && functions().any(lets_cross))
        .then_some("may share a tensor's buffer with another function, as a memref")
}
