//! The dialect in which a kernel is started, and its lowering for each of the two plans.

use super::queries::Result;
use beaver_runtime::dialects::func;
use beaver_runtime::ir::{Builder, Lowering, Op, Value};
use beaver_runtime::{defdialect, lowering, version};

/// Marks the function of a `linalg` op.
pub(super) const KERNEL: &str = "beaver.kernel";
/// Marks a call that `forks` is to share among threads.
pub(super) const LARGE: &str = "beaver.large";

defdialect! {
    pub(super) mod stock_kernel {
        /// Does all the work of a kernel, which after `arguments` takes the number of a part and the count of parts.
        op launch(#[attribute] kernel: Symbol, is_worth_threads: i1, arguments: [any]);
    }
}

fn call_for_all<'a>(b: &Builder<'a>, launch: stock_kernel::LaunchOp<'a>) -> Result<Op<'a>> {
    let whole = [b.integer(0, b.index())?, b.integer(1, b.index())?];
    Ok(*func::call(b, &launch.kernel(), &[&launch.arguments(), &whole[..]].concat(), &[])?)
}

#[lowering(creates = ["arith", "func"])]
#[version(1)]
pub(super) fn launch_on_one_thread<'a>(
    cx: &Lowering<'a>,
    op: stock_kernel::Op<'a>,
) -> Result<Vec<Value<'a>>> {
    let stock_kernel::Op::Launch(launch) = op;
    call_for_all(cx.builder(), launch).map(Op::results)
}

#[lowering(creates = ["arith", "func", "scf"])]
#[version(1)]
pub(super) fn launch_on_all_threads<'a>(
    cx: &Lowering<'a>,
    op: stock_kernel::Op<'a>,
) -> Result<Vec<Value<'a>>> {
    let stock_kernel::Op::Launch(launch) = op;
    let shared = |b: &Builder<'a>| {
        b.set_attribute(call_for_all(b, launch)?, LARGE, b.unit()).map(|()| Vec::new())
    };
    let alone = |b: &Builder<'a>| call_for_all(b, launch).map(Op::results);
    match launch.is_worth_threads().constant().and_then(|known| known.as_bool()) {
        Some(true) => shared(cx.builder()),
        Some(false) => alone(cx.builder()),
        None => cx.builder().scf_if(launch.is_worth_threads(), &[], shared, alone),
    }
}
