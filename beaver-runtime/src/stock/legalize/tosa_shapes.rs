//! TOSA's shape ops, which MLIR neither folds nor lowers.

use super::unsupported::refuse;
use crate::ffi::{DYNAMIC, Op, Value};
use crate::stock::emit::Emitter;
use crate::support::Result;

pub(super) fn fold(module: Op<'_>) -> Result<()> {
    let is_shape_op = |op: &Op<'_>| {
        op.is("tosa.dim")
            || (op.dialect() == b"tosa"
                && op.name_bytes().ends_with(b"_shape")
                && !op.is("tosa.const_shape"))
    };
    for op in module.walk().filter(is_shape_op).collect::<Vec<_>>() {
        let emit = Emitter::before(op);
        let context = op.context();
        let Some(values) = evaluate(op).and_then(|sizes| context.index_type().dense(&sizes)) else {
            let message = "give its operands static shapes, and values that it is defined for";
            return refuse(op, "its result is not a constant", message);
        };
        op.replace(&[emit
            .op("tosa.const_shape", &[], &[op.result().ty()], &[("values", values)])
            .result()]);
    }
    Ok(())
}

fn constant(value: Value<'_>) -> Option<Vec<i64>> {
    value.defining_op()?.attribute("values")?.dense_elements()
}

fn evaluate(op: Op<'_>) -> Option<Vec<i64>> {
    if op.is("tosa.dim") {
        let size = *op.operand(0).ty().shape()?.get(op.integer("axis")? as usize)?;
        return (size != DYNAMIC).then(|| vec![size]);
    }
    let operands: Vec<_> = op.operands().map(constant).collect::<Option<_>>()?;
    let apply: fn(i64, i64) -> Option<i64> = match op.name_bytes() {
        b"tosa.concat_shape" => return Some(operands.concat()),
        b"tosa.slice_shape" => {
            let [start, size] =
                [1, 2].map(|operand| usize::try_from(*operands[operand].first()?).ok());
            return Some(operands[0].get(start?..)?.get(..size?)?.to_vec());
        }
        b"tosa.add_shape" => i64::checked_add,
        b"tosa.sub_shape" => i64::checked_sub,
        b"tosa.mul_shape" => i64::checked_mul,
        b"tosa.div_floor_shape" => i64::checked_div_euclid,
        b"tosa.div_ceil_shape" => |a, b| a.checked_add(b - 1)?.checked_div_euclid(b),
        b"tosa.mod_shape" => i64::checked_rem_euclid,
        b"tosa.max_shape" => |a, b| Some(a.max(b)),
        b"tosa.min_shape" => |a, b| Some(a.min(b)),
        b"tosa.exp2_shape" => |a, _| 2i64.checked_pow(a.try_into().ok()?),
        b"tosa.log2_floor_shape" => |a, _| a.checked_ilog2().map(i64::from),
        b"tosa.log2_ceil_shape" => |a, _| (a.checked_mul(2)? - 1).checked_ilog2().map(i64::from),
        _ => return None,
    };
    operands[0].iter().zip(operands.last()?).map(|(a, b)| apply(*a, *b)).collect()
}
