//! The ops that `stock::to_llvm` cannot lower. `docs/stock-plans.md` has the same list.

use crate::ffi::{Op, Value};
use crate::stock::passes::stock_pass;
use crate::support::{Error, ErrorKind, Result};

/// Each group of ops, with why it is refused and what to do instead.
const REFUSED: [(&[&str], &str, &str); 4] = [
    (
        &["affine.dma_start", "affine.dma_wait", "memref.dma_start", "memref.dma_wait"],
        "a CPU has no engine for it",
        "use `memref.copy`",
    ),
    (&["tosa.custom"], "its meaning is not defined", "replace it in a pass of your own first"),
    (
        &["tosa.cast_from_block_scaled", "tosa.cast_to_block_scaled", "tosa.matmul_t_block_scaled"],
        "MLIR has no lowering of block-scaled formats",
        "use `arith.scaling_extf` and `arith.scaling_truncf`",
    ),
    (
        &["sparse_tensor.coiterate"],
        "MLIR's lowering of it is experimental, and gives wrong results",
        "use `linalg.generic` with `sparse_tensor.binary`",
    ),
];

pub(super) fn refuse<T>(op: Op<'_>, reason: &str, help: &str) -> Result<T> {
    let message = format!("`{}` cannot be lowered: {reason}", op.name());
    Err(Error::new(ErrorKind::Pass, message).with_help(help).located(op.location()))
}

fn has_scalable_vectors(module: Op<'_>) -> bool {
    let triple = module.attribute("llvm.target_triple").and_then(|triple| triple.as_string());
    let triple = triple.as_deref().unwrap_or(std::env::consts::ARCH);
    triple.starts_with("aarch64") || triple.starts_with("riscv")
}

stock_pass!("beaver::check-ops", check, creates: &[]);

fn check(module: Op<'_>) -> Result<()> {
    let allows_scalable = has_scalable_vectors(module);
    for op in module.walk() {
        if let Some((_, reason, help)) = REFUSED.iter().find(|(names, ..)| op.is_any(names)) {
            return refuse(op, reason, help);
        }
        if op.is("sparse_tensor.new") && op.result().ty().sizes().len() == 1 {
            let message = "MLIR never finishes lowering it for one axis";
            return refuse(op, message, "read a matrix of one column");
        }
        let is_tf32 = |value: Value<'_>| {
            value.ty().scalar().is_float() && value.ty().scalar().bits() == Some(19)
        };
        if op.operands().chain(op.results()).any(is_tf32) {
            return refuse(op, "`tf32` has no form in a CPU's memory", "use `f32`");
        }
        let is_scalable =
            || op.operands().chain(op.results()).any(|value| value.ty().is_scalable());
        if !allows_scalable && (op.is("vector.vscale") || is_scalable()) {
            let message = "use vectors of a fixed size, or a target with SVE or RVV";
            return refuse(op, "the target has no scalable vectors", message);
        }
    }
    Ok(())
}
