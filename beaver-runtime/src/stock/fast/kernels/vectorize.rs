//! Computes the body of an op on vectors, with one iteration in each lane.

use super::super::generic::Generic;
use super::super::queries::{Result, bytes_of};
use beaver_runtime::dialects::vector;
use beaver_runtime::ir::{Builder, Op, Type, Value, ValueMap, VectorType};

pub(super) fn vector<'a>(b: &Builder<'a>, lanes: i64, element: Type<'a>) -> Result<Type<'a>> {
    Ok(*VectorType::new(b, &[lanes], element)?)
}

pub(super) fn spread<'a>(b: &Builder<'a>, lanes: i64, scalar: Value<'a>) -> Result<Value<'a>> {
    vector::broadcast(b, scalar, vector(b, lanes, scalar.ty())?)
}

/// Whether its operands hold plain numbers, and its body is arithmetic on such.
pub(super) fn suit(nest: &Generic<'_>) -> bool {
    let is_number =
        |value: &Value<'_>| value.ty().is_float() || value.ty().integer_width().is_some();
    let is_arithmetic = |op: &Op<'_>| {
        matches!(op.dialect(), "arith" | "math")
            && op.operands().iter().chain(&op.results()).all(is_number)
    };
    let is_plain = |argument: &Value<'_>| bytes_of(argument.ty()).is_some();
    nest.body.arguments().iter().all(is_plain) && nest.arithmetic().iter().all(is_arithmetic)
}

/// The size of its widest operand's elements.
pub(super) fn widest(nest: &Generic<'_>) -> i64 {
    nest.operands
        .iter()
        .filter_map(|operand| bytes_of(operand.value.ty().scalar()))
        .max()
        .unwrap_or(1)
}

/// `vectors` has what stands for the body's arguments, and `scalars` for what it uses from outside.
pub(super) fn compute<'a>(
    b: &Builder<'a>,
    nest: &Generic<'a>,
    lanes: i64,
    mut vectors: ValueMap<'a>,
    mut scalars: ValueMap<'a>,
) -> Result<Vec<Value<'a>>> {
    let widened = |value: Value<'a>, vectors: &mut ValueMap<'a>, scalars: &ValueMap<'a>| {
        let vector = vectors
            .get(value)
            .map_or_else(|| spread(b, lanes, scalars.get(value).unwrap_or(value)), Ok)?;
        vectors.insert(value, vector);
        Ok(vector)
    };
    for op in nest.arithmetic() {
        if op.operands().is_empty() {
            b.clone_op(op, &mut scalars)?;
            continue;
        }
        for operand in op.operands() {
            widened(operand, &mut vectors, &scalars).map(drop)?;
        }
        for result in b.clone_op(op, &mut vectors)?.results() {
            b.set_type(result, vector(b, lanes, result.ty())?)?;
        }
    }
    nest.yielded().into_iter().map(|value| widened(value, &mut vectors, &scalars)).collect()
}
