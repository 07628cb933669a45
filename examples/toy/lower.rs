//! The `toy` dialect to tensors and loops, from where a stock plan takes over.

use crate::dialect::{ToyBuilder, literal};
use beaver_runtime::ir::{Builder, Op, Position, Query, Value};
use beaver_runtime::{Error, PassContext, PassResult, pass, version};

#[pass(creates = ["arith", "llvm", "scf", "tensor"])]
#[version(1)]
pub(crate) fn lower_toy(cx: &mut PassContext) -> PassResult {
    let b = cx.builder();
    b.parse(PRINTING)?;
    for op in cx.op().find(Query::new(|op| op.name().starts_with("toy."))) {
        b.move_to(Position::Before(op))?;
        b.locate_like(op)?;
        b.replace(op, &Vec::from_iter(lower(&b, op)?))?;
    }
    Ok(())
}

const PRINTING: &str = r#"
llvm.mlir.global private constant @format("%g%c\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
func.func private @print(%value: f64, %ending: i32) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %value, %ending) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64, i32) -> i32
  return
}"#;

fn lower<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<Option<Value<'a>>, Error> {
    let (zero, one) = (b.integer(0, b.index())?, b.integer(1, b.index())?);
    let length = |array| b.op("tensor.dim").operands([array, zero]).value();
    let element = |array, index| b.op("tensor.extract").operands([array, index]).value();
    let array_of = |elements: Vec<Value<'a>>| {
        let sized = b
            .op("tensor.from_elements")
            .results([b.tensor(&[elements.len() as i64], b.f64())?])
            .operands(elements)
            .value()?;
        b.op("tensor.cast").operands([sized]).results([b.array_type()?]).value()
    };
    Ok(Some(match (op.name().as_str(), &op.operands()[..]) {
        ("toy.constant", []) => array_of(
            literal(op.result(0)?)
                .unwrap_or_default()
                .iter()
                .map(|value| b.float(*value, b.f64()))
                .collect::<Result<_, _>>()?,
        )?,
        ("toy.from_index", &[index]) => {
            array_of(vec![b.sitofp(b.index_cast(index, b.i64())?, b.f64())?])?
        }
        ("toy.to_index", &[array]) => {
            b.index_cast(b.fptosi(element(array, zero)?, b.i64())?, b.index())?
        }
        ("toy.sum", &[array]) => {
            let start = [b.float(0.0, b.f64())?];
            array_of(b.scf_for(zero..length(array)?, one, &start, |b, index, sum| {
                Ok(vec![b.addf(sum[0], element(array, index)?)?])
            })?)?
        }
        ("toy.binary", &[left, right]) => {
            let apply =
                match op.attribute("operator").and_then(|operator| operator.as_string()).as_deref()
                {
                    Some("+") => Builder::addf,
                    Some("-") => Builder::subf,
                    Some("*") => Builder::mulf,
                    _ => Builder::divf,
                };
            let longer = b.maxsi(length(left)?, length(right)?)?;
            let empty =
                b.op("tensor.empty").operands([longer]).results([b.array_type()?]).value()?;
            b.scf_for(zero..longer, one, &[empty], |b, index, so_far| {
                let repeating = |array| element(array, b.remsi(index, length(array)?)?);
                let value = apply(b, repeating(left)?, repeating(right)?)?;
                Ok(vec![b.op("tensor.insert").operands([value, so_far[0], index]).value()?])
            })?[0]
        }
        ("toy.print", &[array]) => {
            let (space, newline) =
                (b.integer(b' '.into(), b.i32())?, b.integer(b'\n'.into(), b.i32())?);
            let last = b.subi(length(array)?, one)?;
            b.scf_for(zero..last, one, &[], |b, index, _| {
                b.call("print", &[element(array, index)?, space], &[])
            })?;
            b.call("print", &[element(array, last)?, newline], &[])?;
            return Ok(None);
        }
        _ => return Err(op.error("this op has no lowering")),
    }))
}
