//! Tidies up after the sparsifier.

use crate::dialects::func::{self, CallOp, FuncOp};
use crate::ir::{Builder, Op, ValueMap};
use crate::stock::inspect::children;
use crate::stock::shorthand::{inner_first, walk};
use crate::support::Result;
use rustc_hash::{FxHashMap, FxHashSet};

stock_pass!("beaver::inline-sparse-helpers", inline_helpers);

fn is_helper(function: &FuncOp<'_>) -> bool {
    function.sym_name().starts_with("_insert_")
        && function.sym_visibility().is_some()
        && function.blocks().len() == 1
}

/// The sparsifier's functions that insert an element return their arguments, grown or not. As a
/// function's result, each would be copied on every call.
fn inline_helpers<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    let helpers = children(module).filter_map(FuncOp::of).filter(is_helper);
    let helpers = FxHashMap::from_iter(helpers.map(|helper| (helper.sym_name(), helper)));
    let mut unused = FxHashSet::default();
    for call in inner_first(module).filter_map(CallOp::of) {
        if let Some(helper) = helpers.get(&call.callee())
            && !call.ancestors().filter_map(FuncOp::of).any(|around| is_helper(&around))
        {
            inline(b, call, *helper)?;
            unused.insert(helper.sym_name());
        }
    }
    for op in walk(module).filter_map(func::Op::of) {
        match op {
            func::Op::Call(call) => unused.remove(&call.callee()),
            func::Op::Constant(address) => unused.remove(&address.value()),
            _ => continue,
        };
    }
    unused.iter().try_for_each(|name| b.erase(*helpers[name]))
}

fn inline<'a>(b: &Builder<'a>, call: CallOp<'a>, helper: FuncOp<'a>) -> Result<()> {
    b.start_at(*call)?;
    let body = helper.body().entry()?;
    let mut copies = ValueMap::from_iter(body.arguments().into_iter().zip(call.operands()));
    let mut results = Vec::new();
    for op in body.ops() {
        match func::ReturnOp::of(op) {
            Some(end) => {
                results.extend(end.operands().into_iter().filter_map(|old| copies.get(old)))
            }
            None => _ = b.clone_op(op, &mut copies)?,
        }
    }
    b.replace(*call, &results)
}
