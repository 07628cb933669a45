//! Structured ops, on tensors and on memrefs.

use super::buffers::{dialect, is_tensor, loosened};
use super::function::{Function, Link, require};
use super::types::{BOOL, Element, Kind, Size, Type, Value, list, map};

pub(super) const STRUCTURED: &[Link] =
    &[fill, copy, transpose, broadcast, reduce, generic, generic, named, matmul];
pub(super) const PACKING: &[Link] = &[pack, unpack, fill, transpose];

fn operands(keyword: &str, values: &[&Value]) -> String {
    format!("{keyword}({} : {})", list(values), list(values.iter().map(|value| &value.ty)))
}

/// The op's result, or its output if that is a memref. Some ops spell the result's type, and some do not.
fn structured(
    f: &mut Function,
    [name, rest]: [&str; 2],
    inputs: &[&Value],
    output: Value,
    spells_type: bool,
) -> Value {
    let text = format!(
        "linalg.{name} {} {} {rest}",
        operands("ins", inputs),
        operands("outs", &[&output])
    );
    match output.ty.kind {
        Kind::Tensor if spells_type => f.op(&output.ty, format!("{text} -> {}", output.ty)),
        Kind::Tensor => f.op(&output.ty, text),
        _ => {
            f.line(text);
            output
        }
    }
}

fn with_axes(value: &Value, axes: &[usize]) -> Type {
    value.ty.shaped(axes.iter().map(|axis| value.ty.shape[*axis]).collect())
}

fn fill(f: &mut Function, value: &Value) -> Option<Value> {
    dialect(value)?;
    let element = f.operand(&value.ty.element.scalar());
    Some(structured(f, ["fill", ""], &[&element], value.clone(), true))
}

fn copy(f: &mut Function, value: &Value) -> Option<Value> {
    dialect(value)?;
    let element = if f.one_in(3) && value.ty.element.is_integer() {
        f.pick(&[Element::Integer(8), Element::Integer(64)])
    } else {
        value.ty.element
    };
    let ty = loosened(f, &value.ty.of(element));
    let name = f.pick(&["copy", "copy {cast = #linalg.type_fn<cast_unsigned>}"]);
    let other = f.operand(&ty);
    let [input, output] = f.either_order(value.clone(), other);
    Some(structured(f, [name, ""], &[&input], output, true))
}

fn transpose(f: &mut Function, value: &Value) -> Option<Value> {
    // MLIR's verifier runs out of memory on a transposition of no axes.
    if value.ty.rank() == 0 {
        return None;
    }
    dialect(value)?;
    let order = f.permutation(value.ty.rank());
    let output = f.output(&with_axes(value, &order));
    Some(structured(
        f,
        ["transpose", &format!("permutation = [{}]", list(order))],
        &[value],
        output,
        false,
    ))
}

fn broadcast(f: &mut Function, value: &Value) -> Option<Value> {
    dialect(value)?;
    let mut shape = value.ty.shape.clone();
    let mut added = Vec::new();
    for _ in 0..f.below(3) {
        let first = added.last().map_or(0, |last| last + 1);
        added.push(first + f.below(shape.len() + 1 - first));
        shape.insert(added[added.len() - 1], f.size(Kind::Tensor).into());
    }
    let output = f.output(&value.ty.shaped(shape));
    Some(structured(
        f,
        ["broadcast", &format!("dimensions = [{}]", list(added))],
        &[value],
        output,
        false,
    ))
}

fn combiner(f: &mut Function, element: Element) -> &'static str {
    f.word(if element.is_float() {
        "addf addf mulf maximumf minimumf"
    } else {
        "addi addi muli maxsi minui xori"
    })
}

fn reduce(f: &mut Function, value: &Value) -> Option<Value> {
    dialect(value)?;
    let kept = f.some_axes(value.ty.rank());
    let reduced = list((0..value.ty.rank()).filter(|axis| !kept.contains(axis)));
    require(!reduced.is_empty())?;
    let name = format!("reduce {{ arith.{} }}", combiner(f, value.ty.element));
    let output = f.operand(&with_axes(value, &kept));
    Some(structured(f, [&name, &format!("dimensions = [{reduced}]")], &[value], output, false))
}

fn generic(f: &mut Function, value: &Value) -> Option<Value> {
    dialect(value)?;
    let rank = value.ty.rank();
    let scalar = value.ty.element.scalar();
    let some_order =
        |f: &mut Function| if f.one_in(3) { f.permutation(rank) } else { (0..rank).collect() };
    let [second, written] =
        [(); 2].map(|()| Vec::from_iter(some_order(f).into_iter().filter(|_| !f.one_in(5))));
    let [other, output] = [&second, &written].map(|axes| {
        let ty = loosened(f, &with_axes(value, axes));
        f.operand(&ty)
    });
    let maps = list([map(rank, 0..rank), map(rank, second), map(rank, written.iter().copied())]);
    let iterators = list(
        (0..rank)
            .map(|axis| if written.contains(&axis) { "\"parallel\"" } else { "\"reduction\"" }),
    );
    let [x, y, old] = [(); 3].map(|()| f.fresh(&scalar));
    let body = f.region(&[&x, &y], |f| {
        let mut result = match f.below(5) {
            0 if rank > 0 && scalar.element.is_integer() => {
                let axis = f.below(rank);
                let index = f.op(&Element::Index.scalar(), format!("linalg.index {axis} : index"));
                f.cast("arith.index_cast", &index, &scalar)
            }
            0 | 1 => x.clone(),
            _ => {
                let op = combiner(f, scalar.element);
                f.op(&scalar, format!("arith.{op} {x}, {y} : {scalar}"))
            }
        };
        if written.len() < rank || f.one_in(4) {
            let op = combiner(f, scalar.element);
            result = f.op(&scalar, format!("arith.{op} {old}, {result} : {scalar}"));
        }
        format!("linalg.yield {}", result.typed())
    });
    let name = format!("generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}");
    let block = format!("{{\n  ^bb0({}):\n{body}  }}", list([x, y, old].iter().map(Value::typed)));
    Some(structured(f, [&name, &block], &[value, &other], output, true))
}

fn named(f: &mut Function, value: &Value) -> Option<Value> {
    if value.ty.element == BOOL || value.ty.element == Element::Index {
        return None;
    }
    dialect(value)?;
    let ty = loosened(f, &value.ty);
    let (other, output) = (f.operand(&ty), f.output(&ty));
    if ty.element.is_float() && f.one_in(3) {
        let name = f.word("exp tanh abs negf square sqrt ceil floor");
        return Some(structured(f, [name, ""], &[value], output, true));
    }
    let name = f.word("add sub mul max min");
    Some(structured(f, [name, ""], &[value, &other], output, true))
}

fn matmul(f: &mut Function, value: &Value) -> Option<Value> {
    if value.ty.element == BOOL || value.ty.element == Element::Index {
        return None;
    }
    dialect(value)?;
    let n = f.size(Kind::Tensor);
    let (name, right, result) = match value.ty.sizes()[..] {
        [k] => ("dot", vec![k], vec![]),
        [m, k] if f.one_in(3) => ("matvec", vec![k], vec![m]),
        [m, k] => ("matmul", vec![k, n], vec![m, n]),
        [batch, m, k] => ("batch_matmul", vec![batch, k, n], vec![batch, m, n]),
        _ => return None,
    };
    let [right, output] = [right, result].map(|sizes| {
        let ty = loosened(f, &value.ty.sized(&sizes));
        f.operand(&ty)
    });
    Some(structured(f, [name, ""], &[value, &right], output, true))
}

fn tiling(order: &[usize], axes: &[usize], tiles: &[usize]) -> String {
    format!(
        "outer_dims_perm = [{}] inner_dims_pos = [{}] inner_tiles = [{}]",
        list(order),
        list(axes),
        list(tiles)
    )
}

fn pack(f: &mut Function, value: &Value) -> Option<Value> {
    is_tensor(value).filter(|()| (1..=2).contains(&value.ty.rank()))?;
    let order = f.permutation(value.ty.rank());
    let mut axes = f.permutation(value.ty.rank());
    axes.truncate(1 + f.below(2));
    let tiles = f.sizes(Kind::Vector, axes.len());
    let mut outer = value.ty.shape.clone();
    let mut is_padded = f.one_in(4);
    for (axis, tile) in axes.iter().zip(&tiles) {
        is_padded |= !outer[*axis].value.is_multiple_of(*tile);
        outer[*axis].value = outer[*axis].value.div_ceil(*tile);
    }
    let ty = value.ty.shaped(
        order
            .iter()
            .map(|axis| outer[*axis])
            .chain(tiles.iter().copied().map(Size::from))
            .collect(),
    );
    let padding = if is_padded {
        format!("padding_value({})", f.operand(&ty.element.scalar()).typed())
    } else {
        String::new()
    };
    let output = f.output(&ty);
    let tiling = tiling(&order, &axes, &tiles);
    let packed = f.op(
        &ty,
        format!("linalg.pack {value} {padding} {tiling} into {output} : {} -> {ty}", value.ty),
    );
    if !f.one_in(3) {
        return Some(packed);
    }
    let output = f.output(&value.ty);
    Some(f.op(
        &value.ty,
        format!("linalg.unpack {packed} {tiling} into {output} : {ty} -> {}", value.ty),
    ))
}

fn unpack(f: &mut Function, value: &Value) -> Option<Value> {
    is_tensor(value).filter(|()| value.ty.rank() >= 2 && value.ty.count() > 0)?;
    let (outer, tiles) =
        value.ty.shape.split_at(value.ty.rank() - 1 - f.below(value.ty.rank() / 2));
    require(tiles.iter().all(|tile| !tile.is_dynamic))?;
    let order = f.permutation(outer.len());
    let mut axes = f.permutation(outer.len());
    axes.truncate(tiles.len());
    let mut shape = outer.to_vec();
    for (axis, size) in order.iter().zip(outer) {
        shape[*axis] = *size;
    }
    for (axis, tile) in axes.iter().zip(tiles) {
        shape[*axis].value =
            shape[*axis].value * tile.value - if f.one_in(2) { f.below(tile.value) } else { 0 };
    }
    let ty = value.ty.shaped(shape);
    let output = f.output(&ty);
    let tiling = tiling(&order, &axes, &Vec::from_iter(tiles.iter().map(|tile| tile.value)));
    Some(f.op(&ty, format!("linalg.unpack {value} {tiling} into {output} : {} -> {ty}", value.ty)))
}
