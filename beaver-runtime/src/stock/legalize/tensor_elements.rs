//! Ops on tensors that MLIR cannot bufferize, each written out as the formula of its elements.

use crate::ffi::{DYNAMIC, Op, Type, Value};
use crate::stock::emit::{CAST, CmpI, Emitter, rewrite_each};
use crate::stock::passes::stock_pass;
use crate::support::Result;

stock_pass!("beaver::expand-tensor-ops", expand);

fn expand(module: Op<'_>) -> Result<()> {
    if module.walk().any(|op| op.name_bytes().starts_with(b"linalg.winograd_")) {
        module.decompose_winograd();
    }
    rewrite_each(module, |op| {
        let is_ranked = |value: Value<'_>| value.ty().is_tensor() && value.ty().shape().is_some();
        let gives_tensor = op.results().len() == 1 && is_ranked(op.result());
        let emit = Emitter::before(op);
        let replacement = match op.name_bytes() {
            b"tensor.gather" => gather(emit, op),
            b"tensor.scatter" => scatter(emit, op),
            b"linalg.pack" => pack(emit, op),
            b"linalg.unpack" => unpack(emit, op),
            b"linalg.softmax" => softmax(emit, op),
            b"ub.poison" if gives_tensor => {
                let open = op.result().ty().sizes().into_iter().filter(|size| *size == DYNAMIC);
                let sizes: Vec<_> = open.map(|_| emit.index(0)).collect();
                emit.value("tensor.empty", &sizes, op.result().ty())
            }
            // It insists on the destination's own buffer, which may be borrowed or still needed.
            b"bufferization.materialize_in_destination" if gives_tensor => {
                overwrite(emit, op.operand(0), op.operand(1))
            }
            b"tensor.bitcast" if gives_tensor && is_ranked(op.operand(0)) => bitcast(emit, op),
            _ if op.is(CAST) && gives_tensor && changes_only_sign(op) => bitcast(emit, op),
            _ if matches!(op.dialect(), b"arith" | b"math") => return give_one_axis(op),
            _ => return,
        };
        op.replace(&[replacement][..op.results().len()]);
    });
    Ok(())
}

/// An elementwise op on unranked tensors works on their elements in a row.
fn give_one_axis<'c>(op: Op<'c>) {
    let is_unranked = |value: &Value<'c>| value.ty().is_tensor() && value.ty().shape().is_none();
    let gives_unranked = op.results().all(|result| is_unranked(&result));
    let (true, Some(first)) = (gives_unranked, op.operands().find(is_unranked)) else { return };
    let emit = Emitter::before(op);
    let index = op.context().index_type();
    let row = |element: Type<'c>, size| {
        element.tensor(&[size], op.location()).expect("a tensor's element suits any tensor")
    };
    let rank = emit.value("tensor.rank", &[first], index);
    let shape = emit.generate(row(index, DYNAMIC), &[rank], |emit, axis| {
        emit.same("tensor.dim", &[first, axis[0]])
    });
    let count = emit.fold(&[rank], emit.index(1), &|emit, axis, count| {
        emit.same("arith.muli", &[count, emit.read(shape, axis)])
    });
    let length = emit.value("tensor.from_elements", &[count], row(index, 1));
    let flat = |value: Value<'c>| row(value.ty().scalar(), DYNAMIC);
    let operands: Vec<_> = op
        .operands()
        .map(|operand| {
            if is_unranked(&operand) {
                emit.value("tensor.reshape", &[operand, length], flat(operand))
            } else {
                operand
            }
        })
        .collect();
    let ranked = emit.like(op, &operands, &op.results().map(flat).collect::<Vec<_>>());
    let results = op
        .results()
        .zip(ranked.results())
        .map(|(old, new)| emit.value("tensor.reshape", &[new, shape], old.ty()));
    op.replace(&results.collect::<Vec<_>>());
}

/// TOSA's lowering leaves such casts around unsigned tensors.
fn changes_only_sign(cast: Op<'_>) -> bool {
    let to = cast.result().ty();
    cast.operands().len() == 1
        && cast.operand(0).ty().with_element(to.scalar()) == to
        && to
            .scalar()
            .integer_width()
            .is_some_and(|width| cast.operand(0).ty().scalar().integer_width() == Some(width))
}

/// The same bits as another scalar type. `arith` takes only signless integers.
pub(super) fn reinterpret<'c>(emit: Emitter<'c>, value: Value<'c>, to: Type<'c>) -> Value<'c> {
    let bits = emit.convert(CAST, value, value.ty().signless());
    emit.convert(CAST, emit.convert("arith.bitcast", bits, to.signless()), to)
}

fn bitcast<'c>(emit: Emitter<'c>, op: Op<'c>) -> Value<'c> {
    let source = op.operand(0);
    let ty = op.result().ty();
    emit.generate(ty, &emit.sizes(source), |emit, index| {
        reinterpret(emit, emit.read(source, index), ty.scalar())
    })
}

fn overwrite<'c>(emit: Emitter<'c>, source: Value<'c>, destination: Value<'c>) -> Value<'c> {
    emit.fold(&emit.sizes(destination), destination, &|emit, index, so_far| {
        emit.write(emit.read(source, index), so_far, index)
    })
}

/// The index into the large tensor of a gather or a scatter, from one into the small tensor. That
/// has the leading axes of `coordinates`, and then the large one's, perhaps without `axes`.
fn coordinates<'c>(
    emit: Emitter<'c>,
    coordinates: Value<'c>,
    axes: &[i64],
    rank: usize,
    small: &[Value<'c>],
) -> Vec<Value<'c>> {
    let (batch, rest) = small.split_at(coordinates.ty().sizes().len() - 1);
    let keeps_axes = rest.len() == rank;
    let coordinate = |axis: usize| match axes.iter().position(|chosen| *chosen == axis as i64) {
        Some(column) => {
            let given = emit.read(coordinates, &[batch, &[emit.index(column as i64)]].concat());
            emit.convert("arith.index_cast", given, emit.context().index_type())
        }
        None if keeps_axes => rest[axis],
        None => rest[axis - axes.iter().filter(|chosen| **chosen < axis as i64).count()],
    };
    (0..rank).map(coordinate).collect()
}

fn gather<'c>(emit: Emitter<'c>, op: Op<'c>) -> Value<'c> {
    let source = op.operand(0);
    let at = op.operand(1);
    let axes = op.integers("gather_dims");
    let ty = op.result().ty();
    let (mut sizes, inner) = (emit.sizes(at), emit.sizes(source));
    sizes.pop();
    let keeps_axes = sizes.len() + inner.len() == ty.sizes().len();
    sizes.extend((0..).zip(&inner).filter_map(|(axis, size)| match axes.contains(&axis) {
        true => keeps_axes.then(|| emit.index(1)),
        false => Some(*size),
    }));
    emit.generate(ty, &sizes, |emit, index| {
        emit.read(source, &coordinates(emit, at, &axes, inner.len(), index))
    })
}

fn scatter<'c>(emit: Emitter<'c>, op: Op<'c>) -> Value<'c> {
    let source = op.operand(0);
    let destination = op.operand(1);
    let axes = op.integers("scatter_dims");
    emit.fold(&emit.sizes(source), destination, &|emit, index, so_far| {
        let target = coordinates(emit, op.operand(2), &axes, destination.ty().sizes().len(), index);
        emit.write(emit.read(source, index), so_far, &target)
    })
}

/// How the axes of a packed tensor stand to those of the plain one.
struct Packing<'c> {
    /// The plain axis of each outer one.
    outer: Vec<usize>,
    /// The plain axis and the size of each inner one.
    tiles: Vec<(usize, Value<'c>)>,
}

impl<'c> Packing<'c> {
    fn of(emit: Emitter<'c>, op: Op<'c>, packed: Value<'c>) -> Self {
        let axes =
            |name| op.integers(name).into_iter().map(|axis| axis as usize).collect::<Vec<_>>();
        let inner = axes("inner_dims_pos");
        let mut outer = axes("outer_dims_perm");
        let mut sizes = emit.sizes(packed);
        let tiles = sizes.split_off(sizes.len() - inner.len());
        outer.extend(outer.len()..sizes.len());
        Self { outer, tiles: inner.into_iter().zip(tiles).collect() }
    }
}

fn pack<'c>(emit: Emitter<'c>, op: Op<'c>) -> Value<'c> {
    let (source, destination) = (op.operand(0), op.operand(1));
    let Packing { outer, tiles } = Packing::of(emit, op, destination);
    let bounds = emit.sizes(source);
    let padding = (op.integers("operandSegmentSizes")[2] > 0).then(|| op.operand(2));
    emit.generate(destination.ty(), &emit.sizes(destination), |emit, index| {
        let mut plain = index[..outer.len()].to_vec();
        for (axis, value) in outer.iter().zip(index) {
            plain[*axis] = *value;
        }
        let mut is_inside = emit.integer(emit.context().integer_type(1), 1);
        for ((axis, size), offset) in tiles.iter().zip(&index[outer.len()..]) {
            plain[*axis] = emit
                .same("arith.addi", &[emit.same("arith.muli", &[plain[*axis], *size]), *offset]);
            is_inside = emit.same(
                "arith.andi",
                &[is_inside, emit.compare(plain[*axis], CmpI::Slt, bounds[*axis])],
            );
        }
        match padding {
            Some(padding) => {
                emit.choose(is_inside, padding.ty(), |emit| emit.read(source, &plain), |_| padding)
            }
            None => emit.read(source, &plain),
        }
    })
}

fn unpack<'c>(emit: Emitter<'c>, op: Op<'c>) -> Value<'c> {
    let (source, destination) = (op.operand(0), op.operand(1));
    let Packing { outer, tiles } = Packing::of(emit, op, source);
    emit.generate(destination.ty(), &emit.sizes(destination), |emit, index| {
        let mut whole = index.to_vec();
        for (axis, size) in &tiles {
            whole[*axis] = emit.same("arith.divui", &[index[*axis], *size]);
        }
        let inner =
            tiles.iter().map(|(axis, size)| emit.same("arith.remui", &[index[*axis], *size]));
        emit.read(source, &outer.iter().map(|axis| whole[*axis]).chain(inner).collect::<Vec<_>>())
    })
}

/// It serves for memrefs too, also if the output is the input.
fn softmax<'c>(emit: Emitter<'c>, op: Op<'c>) -> Value<'c> {
    let input = op.operand(0);
    let axis = op.integer("dimension").unwrap_or(0) as usize;
    let mut rows = emit.sizes(input);
    let element = input.ty().scalar();
    let length = [rows.remove(axis)];
    // A sum of smaller floats stops growing after a few hundred terms.
    let wide = if element.bits() < Some(32) { emit.context().f32_type() } else { element };
    emit.fold(&rows, op.operand(1), &|emit, row, output| {
        let at = |column: &[Value<'c>]| [&row[..axis], column, &row[axis..]].concat();
        let read = |emit: Emitter<'c>, column: &[Value<'c>]| {
            emit.convert("arith.extf", emit.read(input, &at(column)), wide)
        };
        let first = emit.float(wide, f64::NEG_INFINITY);
        let largest = emit.fold(&length, first, &|emit, column, largest| {
            emit.same("arith.maxnumf", &[largest, read(emit, column)])
        });
        let weight = |emit: Emitter<'c>, column: &[Value<'c>]| {
            emit.same("math.exp", &[emit.same("arith.subf", &[read(emit, column), largest])])
        };
        let total = emit.fold(&length, emit.float(wide, 0.0), &|emit, column, total| {
            emit.same("arith.addf", &[total, weight(emit, column)])
        });
        emit.fold(&length, output, &|emit, column, output| {
            let share = emit.same("arith.divf", &[weight(emit, column), total]);
            emit.write(emit.convert("arith.truncf", share, element), output, &at(column))
        })
    })
}
