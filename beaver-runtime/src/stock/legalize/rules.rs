//! The repairs that are plain rules. A pass applies each once, with no folding, to the ops that it visits.

use crate::dialects::arith::{self, CmpIPredicate};
use crate::dialects::{index, math, vector};
use beaver_macros::{defrules, version};

defrules! {
    #[version(1)]
    pub(super) mod before_folding {
        // The lowering of `index` negates the dividend, which the lowest one does not survive.
        rule round_up: index::ceildivs(x, y) => arith::ceildivsi(x, y);
        // Its lowering forgets to convert `index`.
        rule carry: arith::addui_extended(x, y) if x.ty().scalar().is_index()
            => (arith::addi(x, y), arith::cmpi(CmpIPredicate::Ult, arith::addi(x, y), x));
    }

    pub(super) mod before_lowering {
        // MLIR's lowering rounds twice on a CPU that has no such instruction.
        rule fuse: vector::fma(x, y, z) => math::fma(x, y, z);
        rule clamp: math::clampf(x, low, high) => arith::maximumf(arith::minimumf(x, high), low);
    }
}
