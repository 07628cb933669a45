//! The ops that `stock::to_llvm` cannot lower. `docs/stock-plans.md` has the same list.

use crate::dialects::{affine, memref, sparse_tensor, tosa, vector};
use crate::ir::{Builder, FloatKind, Op};
use crate::stock::inspect::is_any;
use crate::stock::shorthand::{shape, walk};
use crate::stock::types::{float_kind, is_scalable, types_of};
use crate::support::{Error, ErrorKind, Result};

/// Each group of ops, with why it is refused and what to do instead.
const REFUSED: [(&[&str], &str, &str); 4] = [
    (
        &[
            affine::DmaStartOp::NAME,
            affine::DmaWaitOp::NAME,
            memref::DmaStartOp::NAME,
            memref::DmaWaitOp::NAME,
        ],
        "a CPU has no engine for it",
        "use `memref.copy`",
    ),
    (
        &[tosa::CustomOp::NAME],
        "its meaning is not defined",
        "replace it in a pass of your own first",
    ),
    (
        &[
            tosa::CastFromBlockScaledOp::NAME,
            tosa::CastToBlockScaledOp::NAME,
            tosa::MatmulTBlockScaledOp::NAME,
        ],
        "MLIR has no lowering of block-scaled formats",
        "use `arith.scaling_extf` and `arith.scaling_truncf`",
    ),
    (
        &[sparse_tensor::CoiterateOp::NAME],
        "MLIR's lowering of it is experimental, and gives wrong results",
        "use `linalg.generic` with `sparse_tensor.binary`",
    ),
];

pub(super) fn refuse<T>(op: Op<'_>, reason: &str, help: &str) -> Result<T> {
    let message = format!("`{}` cannot be lowered: {reason}", op.name());
    Err(Error::new(ErrorKind::Pass, message).with_help(help).located(op.raw.location()))
}

fn has_scalable_vectors(module: Op<'_>) -> bool {
    let triple = module.attribute("llvm.target_triple").and_then(|triple| triple.as_string());
    let triple = triple.as_deref().unwrap_or(std::env::consts::ARCH);
    triple.starts_with("aarch64") || triple.starts_with("riscv")
}

stock_pass!("beaver::check-ops", check, creates: &[]);

fn check<'a>(_: &Builder<'a>, module: Op<'a>) -> Result<()> {
    let allows_scalable = has_scalable_vectors(module);
    for op in walk(module) {
        if let Some((_, reason, help)) = REFUSED.iter().find(|(names, ..)| is_any(op, names)) {
            return refuse(op, reason, help);
        }
        if sparse_tensor::NewOp::of(op).is_some_and(|new| shape(new.result()).len() == 1) {
            let message = "MLIR never finishes lowering it for one axis";
            return refuse(op, message, "read a matrix of one column");
        }
        if types_of(op).any(|ty| float_kind(ty) == Some(FloatKind::TF32)) {
            return refuse(op, "`tf32` has no form in a CPU's memory", "use `f32`");
        }
        if !allows_scalable && (op.isa::<vector::VscaleOp>() || types_of(op).any(is_scalable)) {
            let message = "use vectors of a fixed size, or a target with SVE or RVV";
            return refuse(op, "the target has no scalable vectors", message);
        }
    }
    Ok(())
}
