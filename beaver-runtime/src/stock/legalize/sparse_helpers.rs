//! Tidies up after the sparsifier.

use crate::dialects::{Functions, functions};
use crate::ffi::Op;
use crate::stock::emit::{Emitter, rewrite_each};
use crate::stock::passes::stock_pass;
use crate::support::Result;

stock_pass!("beaver::inline-sparse-helpers", inline_helpers);

/// The sparsifier's functions that insert an element return their arguments, grown or not. As a
/// function's result, each would be copied on every call.
fn inline_helpers(module: Op<'_>) -> Result<()> {
    let is_helper = |function: &Op<'_>| {
        function.symbol_name_bytes().is_some_and(|name| name.starts_with(b"_insert_"))
            && function.attribute("sym_visibility").is_some()
            && function.blocks().count() == 1
    };
    let known = Functions::of(module);
    let mut inlined = Vec::new();
    let calls_helper = |call: Op<'_>| {
        call.is("func.call") && !call.ancestors().skip(1).any(|around| is_helper(&around))
    };
    rewrite_each(module, |call| {
        if let Some(helper) =
            known.named_by(call).filter(|helper| is_helper(helper) && calls_helper(call))
        {
            let copy = helper.duplicate();
            let arguments = call.operands().collect::<Vec<_>>();
            let results: Vec<_> = copy
                .op()
                .blocks()
                .flat_map(|body| Emitter::before(call).inline(body, &arguments))
                .collect();
            call.replace(&results);
            inlined.push(helper);
        }
    });
    let still_named: Vec<_> = module.walk().filter_map(|op| known.named_by(op)).collect();
    let unused: Vec<_> = functions(module)
        .filter(|helper| inlined.contains(helper) && !still_named.contains(helper))
        .collect();
    for helper in unused {
        helper.erase();
    }
    Ok(())
}
