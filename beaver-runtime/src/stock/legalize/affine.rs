//! MLIR's `lower-affine`, and what its result needs in order to be right at the extremes of `index`.

use super::loops::count_trips;
use crate::dialects::{arith, scf};
use crate::ffi::PassManager;
use crate::ir::{Builder, Op};
use crate::stock::shorthand::{inner_first, walk};
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::ROOT;
use rustc_hash::FxHashSet;

fn is_of_interest(op: &Op<'_>) -> bool {
    op.isa::<arith::DivsiOp>() || op.isa::<scf::ForOp>() || op.isa::<scf::ParallelOp>()
}

stock_pass!("beaver::lower-affine", lower);

fn lower<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    // The pass leaves these ops where they are, so any others afterwards are its own.
    let earlier = FxHashSet::from_iter(walk(module).filter(is_of_interest));
    let manager = PassManager::new(module.raw.context(), ROOT);
    manager.verify_each(false);
    if manager.scope().add_text("lower-affine").is_err() || !manager.run(module.raw) {
        return Err(Error::new(ErrorKind::Pass, "the pass `lower-affine` failed"));
    }
    for op in inner_first(module).filter(|op| is_of_interest(op) && !earlier.contains(op)) {
        b.start_at(op)?;
        if let Some(divide) = arith::DivsiOp::of(op) {
            // It divides a magnitude, and that of the lowest index fits only as an unsigned number.
            b.replace(op, &[arith::divui(b, divide.lhs(), divide.rhs())?])?;
        } else {
            count_trips(b, op)?;
        }
    }
    Ok(())
}
