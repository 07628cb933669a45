//! Rewrites the ops that MLIR would lower to something with another meaning, into others that it lowers rightly.
//!
//! [`all`] runs first in a stock plan. The files also have the rewrites that must wait for a later stage.

pub(super) mod affine;
mod complex;
mod linalg;
pub(super) mod loops;
pub(super) mod memref;
pub(super) mod rounding;
pub(super) mod sparse;
pub(super) mod tensor;
pub(super) mod tosa;
pub(super) mod transfers;
mod vector;

use super::shorthand::Rewrite;
use crate::base::error::Result;
use crate::extend::ir::{Builder, Op};

fn rewrite_of(name: &[u8]) -> Option<Rewrite> {
    Some(match name {
        b"scf.for" | b"scf.parallel" | b"scf.forall" => loops::count_trips,
        b"index.ceildivs" => divide_as_arith,
        b"arith.truncf" => drop_default_mode,
        b"linalg.map" => linalg::reveal_read_of_output,
        b"complex.sin" | b"complex.cos" => complex::sine_or_cosine,
        b"vector.deinterleave" => vector::deinterleave_indices,
        b"vector.mask" => vector::accumulate_under_mask,
        b"complex.log" => complex::logarithm,
        _ => return None,
    })
}

pub(super) fn all<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.rewrite_each(module, rewrite_of)
}

/// The lowering of `index` negates the dividend, which the lowest one does not survive.
fn divide_as_arith<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    b.replace(op, &[b.same("arith.ceildivsi", &op.operands())?])
}

/// Any mode makes it a constrained operation, which LLVM's optimiser gets wrong for `bf16`.
fn drop_default_mode<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    const TO_NEAREST_EVEN: i64 = 0;
    if op.raw.integer("roundingmode") == Some(TO_NEAREST_EVEN) {
        b.remove_attribute(op, "roundingmode")?;
    }
    Ok(())
}
