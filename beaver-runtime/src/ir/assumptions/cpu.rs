//! What the dialects for a CPU take for granted.

use super::subject::{Checked, Fault, Subject, require, require_later};
use crate::ffi::{Attr, Type};
use crate::ir::definition::number_in;
use beaver_plan::__internal::dialect::{Holds, Trait};

pub(super) fn check(op: &Subject<'_, '_>) -> Checked {
    match op.dialect() {
        "affine" => affine(op),
        "arith" if op.name() == "select" => {
            let has_lanes = |at: usize| op.operands[at].ty().element().is_some();
            require(!has_lanes(0) || has_lanes(1), "needs an `i1` to choose between two scalars")?;
            compares_encodings(op)
        }
        "arith" | "math" | "complex" => compares_encodings(op),
        "async" if op.name() == "await" => require(
            op.results.len() == usize::from(op.operands[0].ty().async_held().is_some()),
            "has a result if, and only if, it awaits a value",
        ),
        "linalg" => linalg(op),
        "llvm" => llvm(op),
        "memref" => match op.name() {
            "load" => has_an_index_for_each_axis(op, 0),
            "store" => has_an_index_for_each_axis(op, 1),
            _ => Ok(()),
        },
        "sparse_tensor" if op.name() == "coiterate" => {
            require(!op.group("iterSpaces").is_empty(), "needs a space to iterate over")?;
            let regions = op.made.map_or(op.length("cases"), |made| made.regions().len());
            require(regions == op.length("cases"), "needs one region for each case")?;
            op.fills_its_regions()
        }
        "tensor" if op.name() == "concat" => op.has_axis("dim", op.rank("inputs")),
        "tosa" if op.name() == "concat" => {
            op.operands.iter().try_for_each(|part| op.has_axis("axis", part.ty().rank()))
        }
        "vector" => vector(op),
        _ => Ok(()),
    }
}

/// MLIR reads the encoding of each type if a result has one, and only a ranked tensor has one to read.
fn compares_encodings(op: &Subject<'_, '_>) -> Checked {
    let is_encoded = |ty: Type<'_>| ty.is_tensor() && ty.has_encoding();
    let has_no_place = |ty: Type<'_>| ty.is_vector() || (ty.is_tensor() && ty.rank().is_none());
    let first = op.results.first().copied().or_else(|| op.operands.first().map(|first| first.ty()));
    require(
        !first.is_some_and(Type::is_tensor)
            || !op.types().any(is_encoded)
            || !op.types().any(has_no_place),
        "cannot mix a tensor that has an encoding with an unranked one, or with a vector",
    )
}

/// The indices are all the operands after the memref.
fn has_an_index_for_each_axis(op: &Subject<'_, '_>, memref: usize) -> Checked {
    let ty = op.operands[memref].ty();
    let count = op.operands.len() - memref - 1;
    if ty.rank().is_none_or(|rank| rank == count) {
        return Ok(());
    }
    Err(Fault::Wrong(format!("was given {count} indices into `{ty}`, and needs one for each axis")))
}

fn inputs_of(map: Option<Attr<'_>>) -> usize {
    map.and_then(Attr::affine_inputs).map_or(0, |(dimensions, symbols)| dimensions + symbols)
}

fn affine(op: &Subject<'_, '_>) -> Checked {
    let maps: &[&str] = match op.name() {
        "dma_start" => &["src_map", "dst_map", "tag_map"],
        "dma_wait" => &["tag_map"],
        _ => return Ok(()),
    };
    let least: usize = maps.iter().map(|map| 1 + inputs_of((op.attribute)(map))).sum();
    require(op.operands.len() > least, "needs each memref, the inputs of its map, and a count")
}

/// The number of inputs of a function that works on each element, by its name.
fn arity(function: &str) -> Option<usize> {
    Some(match function {
        "abs" | "ceil" | "copy" | "erf" | "exp" | "fill" | "floor" | "log" | "negf"
        | "reciprocal" | "round" | "rsqrt" | "sqrt" | "square" | "tanh" => 1,
        "add"
        | "div"
        | "div_unsigned"
        | "max"
        | "max_signed"
        | "max_unsigned"
        | "min"
        | "min_signed"
        | "min_unsigned"
        | "mul"
        | "powf"
        | "sub"
        | "matmul"
        | "batch_matmul"
        | "batch_reduce_matmul"
        | "contract" => 2,
        "select" => 3,
        _ => return None,
    })
}

fn function_of<'s>(op: &Subject<'s, '_>) -> Option<&'s str> {
    if op.name() != "elementwise" {
        return Some(op.name());
    }
    let holds @ Holds::Case(item, _) = &op.definition.field("kind")?.holds else { return None };
    let item = &op.definition.dialect.described.definition.items[*item];
    let number = number_in(op.definition.dialect, holds, (op.attribute)("kind")?)?;
    let position =
        item.numbering.as_ref()?.values.iter().position(|value| *value == number as u64)?;
    Some(&item.cases[position])
}

/// The code that writes the bodies of these ops has no way to report elements that it cannot compute with.
fn can_compute(op: &Subject<'_, '_>) -> Checked {
    let elements = Vec::from_iter(op.operands.iter().map(|value| value.ty().stored()));
    let [inputs @ .., output] = &elements[..] else {
        return Ok(());
    };
    let is_float = |ty: &Type<'_>| ty.is_float();
    let is_complex = |ty: &Type<'_>| ty.complex_part().is_some();
    let is_integer = |ty: &Type<'_>| ty.integer_width().is_some();
    let is_bit = |ty: &Type<'_>| ty.integer_width() == Some(1);
    let are_real = |types: &[Type<'_>]| types.iter().all(is_float) || types.iter().all(is_integer);
    let is_possible = match (op.name(), function_of(op).unwrap_or_default()) {
        ("elementwise", "select") => is_bit(&inputs[0]) && are_real(&inputs[1..]),
        ("elementwise", "powf") => inputs.iter().all(is_float),
        ("elementwise", "sub" | "div" | "div_unsigned") if inputs.iter().all(is_bit) => false,
        ("elementwise", "div_unsigned") => inputs.iter().all(is_integer),
        ("elementwise", "add" | "sub" | "mul" | "div") => {
            are_real(inputs) || inputs.iter().all(is_complex)
        }
        ("elementwise", _) if inputs.len() == 1 => is_float(&inputs[0]),
        ("elementwise", _) => are_real(inputs),
        ("batch_matmul" | "batch_reduce_matmul" | "contract", _) => {
            let is_real = |ty: &Type<'_>| is_float(ty) || is_integer(ty);
            let converts = |ty: &Type<'_>| {
                is_real(ty)
                    || (is_complex(ty) && is_complex(output))
                    || (ty.is_index() && is_integer(output))
            };
            (is_real(output) || is_complex(output)) && inputs.iter().all(converts)
        }
        _ => true,
    };
    require(is_possible, "cannot compute with elements of these types")
}

fn linalg(op: &Subject<'_, '_>) -> Checked {
    match op.name() {
        "generic" | "reduce" => {
            require(
                op.name() == "generic" || !op.operands.is_empty(),
                "needs an input and an output",
            )?;
            let outputs = op.group(if op.name() == "generic" { "outputs" } else { "inits" });
            let is_in_order = outputs.is_sorted_by_key(|output| !output.ty().is_tensor());
            require(is_in_order, "cannot have both tensors and memrefs as its outputs")?;
        }
        "transpose" => {
            let mut order = op.integers("permutation");
            order.sort_unstable();
            require(!order.is_empty(), "needs at least one axis")?;
            require(
                order.into_iter().eq(0..op.rank("init").unwrap_or(0) as i64),
                "needs each axis once in its `permutation`",
            )?;
        }
        "broadcast" => {
            let mut added = op.integers("dimensions");
            added.sort_unstable();
            let axes = 0..op.rank("init").unwrap_or(0) as i64;
            let is_valid = added.is_sorted_by(|low, high| low < high)
                && added.iter().all(|axis| axes.contains(axis));
            require(is_valid, "needs different axes of its output as its `dimensions`")?;
        }
        "pack" | "unpack" => op.pairs("static_inner_tiles", "inner_dims_pos")?,
        _ => {}
    }
    if !op.definition.op.has(Trait::FillsRegion) {
        return Ok(());
    }
    let output = op.definition.op.operands.last().map_or("", |last| &last.name);
    require(op.length(output) == 1 && op.rank(output).is_some(), "needs one output, with a rank")?;
    let given = op.operands.len() - 1;
    if let Some(wanted) = function_of(op).and_then(arity).filter(|wanted| *wanted != given) {
        let plural = if wanted == 1 { "" } else { "s" };
        return Err(Fault::Wrong(format!("takes {wanted} input{plural}, and was given {given}")));
    }
    can_compute(op)?;
    let maps = op.elements("indexing_maps");
    if !op.has("indexing_maps") || op.name() == "elementwise" && maps.is_empty() {
        return Ok(());
    }
    require(maps.len() == op.operands.len(), "needs one indexing map for each operand")?;
    let has_results = |map: &Attr<'_>| map.affine_results().is_some_and(|all| !all.is_empty());
    require(
        !op.name().ends_with("matmul") || maps.iter().all(has_results),
        "needs a result in each indexing map",
    )
}

fn llvm(op: &Subject<'_, '_>) -> Checked {
    match op.name() {
        "call" | "invoke" => require_later(
            op.has("callee") || !op.group("callee_operands").is_empty(),
            "needs a `callee`, or a pointer to call as its first operand",
        ),
        "atomicrmw" => require(
            op.types().all(|ty| {
                ty.is_vector()
                    || ty.bits().is_some() && ty.element().is_none()
                    || ty.is_llvm_pointer()
            }),
            "works on a number, a pointer or a vector",
        ),
        "intr.vector.extract" | "intr.vector.insert" => require(
            op.types().all(|ty| ty.is_vector() && ty.scalar().bits().is_some()),
            "works on vectors of integers or floats",
        ),
        "intr.vector.interleave2" => require(op.types().all(Type::is_vector), "works on vectors"),
        _ => Ok(()),
    }
}

fn vector(op: &Subject<'_, '_>) -> Checked {
    match op.name() {
        "contract" => require(
            op.elements("indexing_maps").iter().all(|map| map.affine_inputs().is_some()),
            "needs affine maps as its `indexing_maps`",
        ),
        "transfer_read" | "transfer_write" => {
            let vector = if op.name() == "transfer_read" {
                op.results.first().copied()
            } else {
                op.ty("valueToStore")
            };
            let map = (op.attribute)("permutation_map");
            require(
                map.and_then(Attr::affine_inputs).is_none_or(|(_, symbols)| symbols == 0),
                "needs a `permutation_map` without symbols",
            )?;
            let map = map.and_then(Attr::affine_results);
            require(
                map.is_none_or(|results| {
                    vector.and_then(Type::rank).is_none_or(|rank| rank >= results.len())
                }),
                "has more results in its `permutation_map` than its vector has axes",
            )
        }
        _ => Ok(()),
    }
}
