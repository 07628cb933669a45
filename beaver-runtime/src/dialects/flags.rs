//! Reads the flags that many ops of `arith` and its neighbours share, whichever op has them.

use super::generated::arith::{self, FastMathFlags, IntegerOverflowFlags};
use crate::ir::Op;

/// The ops of `arith`, `math`, `complex` and `vector` all keep these under one name. Any other op has none.
pub(crate) fn fastmath(op: Op<'_>) -> FastMathFlags {
    op.attribute("fastmath").and_then(FastMathFlags::of).unwrap_or_default()
}

pub(crate) fn overflow_flags(op: Op<'_>) -> IntegerOverflowFlags {
    match arith::Op::of(op) {
        Some(arith::Op::Addi(op)) => op.overflow_flags(),
        Some(arith::Op::Subi(op)) => op.overflow_flags(),
        Some(arith::Op::Muli(op)) => op.overflow_flags(),
        Some(arith::Op::Shli(op)) => op.overflow_flags(),
        Some(arith::Op::Trunci(op)) => op.overflow_flags(),
        _ => IntegerOverflowFlags::None,
    }
}
