//! What keeps a stock plan from lowering one function at a time. In each case, the right code for a function
//! depends on more of another than its declaration.

use super::module_summary::{ModuleSummary, Precondition};
use crate::dialects::func::{ConstantOp, FuncOp};
use crate::dialects::memref::StoreOp;
use crate::ffi;
use crate::ir::{Op, Session, Type};
use crate::stock::dealloc::marks::{exposes_tensor, was_tensor};
use crate::stock::functions::functions;
use crate::stock::shorthand::walk;
use rustc_hash::FxHashSet;

/// How `piece` depends on the rest of its module, if it does. `imported` has the symbols of other pieces.
pub(crate) fn cross_function_dependency(
    piece: ffi::Op<'_>,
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
    // The rules below read `func`, which a declared function is only later.
    let may_share = |op: ffi::Op<'_>| {
        op.is(ConstantOp::NAME) || op.defined_values().any(|value| value.ty().is_memref())
    };
    if summary.meets(Precondition::DeclaredFunctions)
        && summary.meets(Precondition::Tensors)
        && piece.walk().any(may_share)
    {
        return Some("is a declared function with both tensors and memrefs");
    }
    let session = Session::for_reading(piece);
    let piece = session.root();
    let is_imported = |function: FuncOp<'_>| imported.contains(&function.sym_name());
    let takes = |function: FuncOp<'_>, test: fn(Type<'_>) -> bool| {
        function.argument_types().into_iter().any(test)
    };
    let addresses = walk(piece).filter_map(ConstantOp::of);
    let addressed = FxHashSet::from_iter(addresses.map(ConstantOp::value));
    let is_addressed_import =
        |function: &FuncOp<'_>| is_imported(*function) && addressed.contains(&function.sym_name());
    let takes_tensor = |function: FuncOp<'_>| takes(function, |ty| ty.is_tensor());
    if functions(piece).filter(is_addressed_import).any(takes_tensor) {
        return Some("takes the address of a function of tensors");
    }
    // Whoever frees such a buffer must know what every function that sees it does with it.
    let gives_away = |op: Op<'_>| {
        op.raw.frees() || StoreOp::of(op).is_some_and(|store| store.value().ty().is_memref())
    };
    let lets_cross = |function: FuncOp<'_>| {
        if function.is_declaration() {
            return is_imported(function) && takes(function, |ty| ty.is_memref());
        }
        let mut results = function.result_types().into_iter().enumerate();
        results.any(|(position, ty)| ty.is_memref() && !was_tensor(*function, position))
            || (takes_tensor(function) && walk(*function).any(gives_away))
    };
    if walk(piece).any(|op| exposes_tensor(op, piece)) && functions(piece).any(lets_cross) {
        return Some("may share a tensor's buffer with another function, as a memref");
    }
    None
}
