//! MLIR's `lower-affine`, and what its result needs in order to be right at the extremes of `index`.

use super::loops::count_trips;
use crate::ffi::PassManager;
use crate::ir::{Builder, Op};
use crate::stock::passes::{stock_pass, with_builder};
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::ROOT;
use rustc_hash::FxHashSet;

fn is_of_interest(name: &[u8]) -> bool {
    matches!(name, b"arith.divsi" | b"scf.for" | b"scf.parallel")
}

stock_pass!("beaver::lower-affine", |module| with_builder(module, lower));

fn lower<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    // The pass leaves these ops where they are, so any others afterwards are its own.
    let earlier =
        FxHashSet::from_iter(module.raw.walk().filter(|op| is_of_interest(op.name_bytes())));
    let manager = PassManager::new(module.raw.context(), ROOT);
    manager.verify_each(false);
    if manager.scope().add_text("lower-affine").is_err() || !manager.run(module.raw) {
        return Err(Error::new(ErrorKind::Pass, "the pass `lower-affine` failed"));
    }
    for op in b.old_inner_first(module, is_of_interest) {
        if earlier.contains(&op.raw) {
            continue;
        }
        b.start_at(op)?;
        if op.is("arith.divsi") {
            // It divides a magnitude, and that of the lowest index fits only as an unsigned number.
            b.replace(op, &[b.old_same("arith.divui", &op.operands())?])?;
        } else {
            count_trips(b, op)?;
        }
    }
    Ok(())
}
