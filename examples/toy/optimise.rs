//! Does at compile time the arithmetic that it can.

use crate::dialect::{ToyBuilder, literal};
use beaver_runtime::ir::{Builder, Op, Pattern};
use beaver_runtime::{PassContext, PassResult, pass, version};

#[pass(on = "func.func")]
#[version(1)]
pub(crate) fn fold_arrays(cx: &mut PassContext) -> PassResult {
    cx.apply_patterns(
        &[Pattern::new("fold", fold), Pattern::new("erase-unused", erase_unused)],
        1_000_000,
    )?;
    Ok(())
}

fn fold<'a>(builder: &Builder<'a>, op: Op<'a>) -> PassResult {
    let operator = op.attribute("operator").and_then(|operator| operator.as_string());
    let operands: Vec<_> = op.operands().into_iter().map(literal).collect();
    let values: Vec<_> = match (operator.as_deref(), &operands[..]) {
        (Some("/"), [_, Some(divisors)]) if divisors.contains(&0.0) => {
            return Err(op.error("this divides by zero").into());
        }
        (Some(operator), [Some(left), Some(right)]) => {
            let apply = |(left, right): (&f64, &f64)| match operator {
                "+" => left + right,
                "-" => left - right,
                "*" => left * right,
                _ => left / right,
            };
            left.iter()
                .cycle()
                .zip(right.iter().cycle())
                .take(left.len().max(right.len()))
                .map(apply)
                .collect()
        }
        (_, [Some(input)]) if op.is("toy.sum") => vec![input.iter().sum()],
        _ => return Ok(()),
    };
    Ok(builder.replace(op, &[builder.array(&values)?])?)
}

/// IRDL cannot say that an op is pure, so MLIR would keep it.
fn erase_unused<'a>(builder: &Builder<'a>, op: Op<'a>) -> PassResult {
    if op.name().starts_with("toy.") && op.result(0).is_ok_and(|result| result.users().is_empty()) {
        builder.erase(op)?;
    }
    Ok(())
}
