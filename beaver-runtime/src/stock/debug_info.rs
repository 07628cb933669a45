//! Prepares a lowered module for line tables.

use super::functions::bodies;
use super::shorthand::walk;
use crate::dialects::llvm::{CallOp, InvokeOp};
use crate::ir::{Builder, Op};
use crate::support::Result;

stock_pass!("stock::locate_calls", locate_calls);

/// Puts each call that is nowhere at line 0 of its function's file. LLVM refuses it in a function with debug information.
fn locate_calls<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    let file_of = |op: Op<'a>| op.raw.location().position().map(|(file, ..)| file);
    for function in bodies(module) {
        let file = file_of(function).unwrap_or_else(|| "<unknown>".to_owned());
        for call in walk(function).filter(|op| op.isa::<CallOp>() || op.isa::<InvokeOp>()) {
            if file_of(call).is_none() {
                b.set_location(call, b.session.context.location(&file, 0, 0))?;
            }
        }
    }
    Ok(())
}
