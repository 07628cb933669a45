//! An `opt` tool of your own: the whole `beaver` program, and one more pass.
//!
//! `custom_opt opt input.mlir --pass-pipeline 'func.func(multiply-to-shift)'`

use beaver_runtime::dialects::arith;
use beaver_runtime::{PassContext, PassResult, pass, version};

/// Turns a multiplication by a power of two into a shift.
#[pass(on = "func.func", creates = ["arith"])]
#[version(1)]
fn multiply_to_shift(cx: &mut PassContext, #[default(10_000)] max_rewrites: usize) -> PassResult {
    let shift = arith::MuliOp::pattern("shift", |builder, product| {
        if let Some(factor) = product.rhs().constant().and_then(|value| value.as_integer())
            && factor > 1
            && factor.count_ones() == 1
        {
            let value = product.lhs();
            let bits = builder.integer(factor.ilog2().into(), value.ty())?;
            builder.replace(*product, &[arith::shli(builder, value, bits)?])?;
        }
        Ok(())
    });
    cx.apply_patterns(&[shift], max_rewrites)?;
    Ok(())
}

fn main() -> std::process::ExitCode {
    beaver_runtime::cli::main()
}
