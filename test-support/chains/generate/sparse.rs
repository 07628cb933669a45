//! Ops on sparse tensors. Each link starts and ends with a dense one.

use super::buffers::is_tensor;
use super::function::{Function, Link, require};
use super::types::{Value, list, map};

pub(super) const OPS: &[Link] = &[round_trip, combine, combine];

/// The value as a sparse tensor, with its type.
fn compress(f: &mut Function, value: &Value) -> Option<(Value, String)> {
    is_tensor(value)?;
    require(value.ty.count() > 0)?;
    let levels = match value.ty.rank() {
        1 => "(i) -> (i : compressed)",
        2 => f.pick(&[
            "(i, j) -> (i : dense, j : compressed)",
            "(i, j) -> (i : compressed, j : compressed)",
            "(i, j) -> (j : dense, i : compressed)",
        ]),
        _ => return None,
    };
    let sparse = f.fresh(&value.ty);
    let dense = value.ty.to_string();
    let ty = format!("{}, #sparse_tensor.encoding<{{map = {levels}}}>>", dense.strip_suffix('>')?);
    f.line(format!("{sparse} = sparse_tensor.convert {} to {ty}", value.typed()));
    Some((sparse, ty))
}

fn round_trip(f: &mut Function, value: &Value) -> Option<Value> {
    let (sparse, ty) = compress(f, value)?;
    Some(f.op(&value.ty, format!("sparse_tensor.convert {sparse} : {ty} to {}", value.ty)))
}

fn combine(f: &mut Function, value: &Value) -> Option<Value> {
    let (sparse, ty) = compress(f, value)?;
    let rank = value.ty.rank();
    let scalar = value.ty.element.scalar();
    let kept = rank - f.below(2);
    let dense = f.operand(&value.ty);
    let output = f.operand(&value.ty.shaped(value.ty.shape[..kept].to_vec()));
    let [x, y, old] = [(); 3].map(|()| f.fresh(&scalar));
    let body = f.region(&[], |f| {
        let inner = f.word("muli muli addi subi andi ori minsi");
        let operands = list(f.either_order(&x, &y));
        let mut result = f.op(&scalar, format!("arith.{inner} {operands} : {scalar}"));
        if kept < rank || f.one_in(2) {
            let outer = f.word("addi addi subi muli maxsi xori");
            result = f.op(&scalar, format!("arith.{outer} {old}, {result} : {scalar}"));
        }
        format!("linalg.yield {}", result.typed())
    });
    let maps = list([rank, rank, kept].map(|count| map(rank, 0..count)));
    let iterators =
        list((0..rank).map(|axis| if axis < kept { "\"parallel\"" } else { "\"reduction\"" }));
    let operands = format!("ins({sparse}, {dense} : {ty}, {}) outs({})", dense.ty, output.typed());
    let block = format!("{{\n  ^bb0({}):\n{body}  }}", list([x, y, old].iter().map(Value::typed)));
    Some(f.op(&output.ty, format!("linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}} {operands} {block} -> {}", output.ty)))
}
