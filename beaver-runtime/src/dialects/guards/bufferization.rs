//! Keeps `one-shot-bufferize` from a call in a function that it has been told not to analyse.
//!
//! It reads the results of its analysis there all the same, and so crashes or hangs.

use crate::dialects::func::CallOp;
use crate::ffi::{Action, Op, PASS};
use crate::ir::raise_refusal;
use crate::support::{Error, ErrorKind};

/// Whether the action is that pass, and would meet such a call inside `root`. That fails the step.
pub(super) fn meets_an_unanalysed_call(action: &Action, root: Op<'_>) -> bool {
    if !action.is(PASS) || action.name() != b"one-shot-bufferize" {
        return false;
    }
    let dialects = action.option("dialect-filter");
    if action.option("bufferize-function-boundaries") != ["true"]
        || !(dialects.is_empty() || dialects.iter().any(|dialect| dialect == "func"))
    {
        return false;
    }
    let (option, unanalysed) = if action.option("copy-before-write") == ["true"] {
        ("copy-before-write", vec![root])
    } else {
        let option = "no-analysis-func-filter";
        let names = action.option(option);
        let is_named = |op: &Op<'_>| {
            op.symbol_name_bytes()
                .is_some_and(|own| names.iter().any(|name| name.as_bytes() == own))
        };
        (option, root.blocks().flat_map(|block| block.ops()).filter(is_named).collect())
    };
    let passes_a_tensor =
        |op: &Op<'_>| op.is(CallOp::NAME) && op.operands().any(|value| value.ty().is_tensor());
    let Some(call) = unanalysed.into_iter().flat_map(Op::walk).find(passes_a_tensor) else {
        return false;
    };
    let message =
        format!("with `{option}`, `one-shot-bufferize` crashes on a call that passes a tensor");
    let error = Error::new(ErrorKind::Pass, message)
        .with_help(format!("leave out `{option}`, or run `inline` first"))
        .located(call.location());
    raise_refusal(root.location(), &error);
    true
}
