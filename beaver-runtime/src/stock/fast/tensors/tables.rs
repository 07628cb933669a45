//! Computes once what a body works out from the index of its last loop alone, such as the positions and the weights of a
//! resizing. LLVM hoists what depends only on outer loops.

use super::super::generic::{Axis, Generic, Operand, loop_index};
use super::super::queries::Result;
use super::shapes::{empty_of, loop_sizes};
use beaver_runtime::dialects::linalg;
use beaver_runtime::ir::{Builder, Op, Value, ValueMap};
use rustc_hash::FxHashSet;

/// Fewer ops than this for each table cost no more than its load, and fewer rows do not pay for filling it.
const WORTH_A_LOAD: usize = 3;
const FEWEST_ROWS: i64 = 8;

pub(super) fn tabulate<'a>(b: &'a Builder<'a>, generic: &Generic<'a>) -> Result {
    let Some(output) = generic.sole_output() else { return Ok(()) };
    let Some(last) = output.axes.last().and_then(Axis::as_loop) else { return Ok(()) };
    let others = Vec::from_iter((0..generic.loop_count).filter(|index| *index != last));
    if generic.extent(&others) < Some(FEWEST_ROWS)
        || others.iter().any(|index| !output.uses(*index) && generic.size(*index) != Some(1))
    {
        return Ok(());
    }
    let mut along = FxHashSet::default();
    let mut ops = Vec::new();
    for op in generic.arithmetic() {
        let operands = op.operands();
        let follows = matches!(op.dialect(), "arith" | "math")
            && operands.iter().any(|operand| along.contains(operand))
            && operands.iter().all(|operand| along.contains(operand) || !generic.defines(*operand));
        if follows || linalg::IndexOp::of(op).is_some_and(|index| index.dim() as usize == last) {
            along.extend(op.results());
            ops.push(op);
        }
    }
    let is_needed_later = |value: &Value<'a>| value.users().iter().any(|user| !ops.contains(user));
    let computed =
        ops.iter().filter(|op| !op.isa::<linalg::IndexOp>()).copied().flat_map(Op::results);
    let wanted = Vec::from_iter(computed.filter(is_needed_later));
    if wanted.is_empty() || ops.len() < WORTH_A_LOAD * wanted.len() + 2 {
        return Ok(());
    }
    let size = [loop_sizes(b, generic)?[last]];
    let blanks = wanted
        .iter()
        .map(|value| empty_of(b, &size, value.ty()).map(Operand::whole))
        .collect::<Result<Vec<_>>>()?;
    let tables = Generic::build(b, (&[], &blanks), 1, |_| {
        let mut map = ValueMap::new();
        for op in &ops {
            match linalg::IndexOp::of(*op) {
                Some(index) => map.insert(index.result(), loop_index(b, 0)?),
                None => drop(b.clone_op(*op, &mut map)?),
            }
        }
        Ok(wanted.iter().filter_map(|value| map.get(*value)).collect())
    })?;
    let tables = tables
        .op
        .results()
        .into_iter()
        .map(|value| Operand { value, axes: vec![Axis::of_loop(last)] });
    let inputs = Vec::from_iter(tables.chain(generic.inputs().iter().cloned()));
    let new = Generic::build(b, (&inputs, generic.outputs()), generic.loop_count, |elements| {
        let old = wanted.iter().copied().chain(generic.body.arguments());
        let mut map: ValueMap<'a> = old.zip(elements.iter().copied()).collect();
        // Of the ops in the tables, only an index may still have a use.
        for op in generic
            .arithmetic()
            .into_iter()
            .filter(|op| !ops.contains(op) || op.isa::<linalg::IndexOp>())
        {
            b.clone_op(op, &mut map)?;
        }
        Ok(generic.yielded().into_iter().map(|value| map.get(value).unwrap_or(value)).collect())
    })?;
    b.replace(*generic.op, &new.op.results())
}
