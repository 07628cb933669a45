//! Prepares a lowered module for line tables.

use super::passes::stock_pass;
use crate::dialects::bodies;
use crate::ffi::Op;
use crate::support::Result;

stock_pass!("stock::locate_calls", locate_calls);

/// Puts each call that is nowhere at line 0 of its function's file. LLVM refuses it in a function with debug information.
fn locate_calls(module: Op<'_>) -> Result<()> {
    for function in bodies(module) {
        let file = function
            .location()
            .position()
            .map_or_else(|| "<unknown>".to_owned(), |(file, ..)| file);
        let calls = function.walk().filter(|op| {
            op.is_any(&["llvm.call", "llvm.invoke"]) && op.location().position().is_none()
        });
        for call in calls {
            call.set_location(module.context().location(&file, 0, 0));
        }
    }
    Ok(())
}
