//! Prepares a lowered module for line tables.

use super::functions::bodies;
use crate::native::handles::Op;

/// Puts each call that is nowhere at line 0 of its function's file. LLVM refuses it in a function with debug information.
pub(super) fn locate_calls(module: Op<'_>) {
    for function in bodies(module) {
        let file = function
            .location()
            .position()
            .map_or_else(|| "<unknown>".to_owned(), |(file, ..)| file);
        let calls = function.walk().filter(|op| {
            op.is_any(&["llvm.call", "llvm.invoke"]) && op.location().position().is_none()
        });
        calls.for_each(|call| call.set_location(module.context().location(&file, 0, 0)));
    }
}
