//! An `opt` tool of your own: the whole `beaver` program, and one more pass.
//!
//! `custom_opt opt input.mlir --pass-pipeline 'func.func(multiply-to-shift)'`

use beaver_runtime::ir::Pattern;
use beaver_runtime::{PassContext, PassResult, pass, version};

/// Turns a multiplication by a power of two into a shift.
#[pass(on = "func.func", creates = ["arith"])]
#[version(1)]
fn multiply_to_shift(cx: &mut PassContext, #[default(10_000)] max_rewrites: usize) -> PassResult {
    let shift = Pattern::new("shift", |builder, op| {
        if op.is("arith.muli")
            && let Some(factor) = op.operand(1)?.constant().and_then(|value| value.as_integer())
            && factor > 1
            && factor.count_ones() == 1
        {
            let value = op.operand(0)?;
            let bits = builder.integer(factor.ilog2().into(), value.ty())?;
            builder.replace(op, &[builder.op("arith.shli").operands([value, bits]).value()?])?;
        }
        Ok(())
    });
    cx.apply_patterns(&[shift], max_rewrites)?;
    Ok(())
}

fn main() -> std::process::ExitCode {
    beaver_runtime::cli::main()
}
