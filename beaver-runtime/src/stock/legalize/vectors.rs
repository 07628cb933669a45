//! Leaves only the vector ops that `convert-to-llvm` lowers correctly.
//!
//! LLVM packs the lanes of a vector, whereas each element of a memref takes a power of two of bytes.
//! So a vector of `i1`, `i4` or `i24` must go to and from memory one lane at a time.

use super::vector_reductions::{legalize_reduction, unroll_contraction};
use crate::ffi::{Op, Type, Value};
use crate::stock::emit::{Emitter, positions, rewrite_each};
use crate::stock::passes::stock_pass;
use crate::support::Result;

stock_pass!("lower-vectors", lower, anchor: "any",
    creates: &["arith", "math", "memref", "scf", "tensor", "ub", "vector"]);

fn lower(root: Op<'_>) -> Result<()> {
    let is_vector = |op: Op<'_>| {
        op.dialect() == b"vector" || op.results().any(|result| result.ty().is_vector())
    };
    if !root.walk().any(is_vector) {
        return Ok(());
    }
    rewrite_each(root, index_by_lane);
    rewrite_each(root, flatten);
    root.lower_vectors();
    let contractions: Vec<_> = root
        .walk()
        .filter(|op| op.is("vector.contract") && !op.operand(0).ty().is_scalable())
        .collect();
    for contraction in contractions {
        unroll_contraction(contraction);
    }
    for op in root.walk().filter(|op| op.is("vector.reduction")).collect::<Vec<_>>() {
        legalize_reduction(op);
    }
    rewrite_each(root, |op| {
        if let Some(access) = Access::of(op) {
            access.split();
        } else if op.is("vector.fma") {
            // MLIR's lowering rounds twice on a CPU that has no such instruction.
            op.replace(&[Emitter::before(op).same("math.fma", &Vec::from_iter(op.operands()))]);
        } else if is_select_of_rows(op) {
            let condition = op.result().ty().with_element(op.operand(0).ty());
            op.set_operand(
                0,
                Emitter::before(op).value("vector.broadcast", &[op.operand(0)], condition),
            );
        }
    });
    rewrite_each(root, unroll_broadcast);
    Ok(())
}

fn is_select_of_rows(op: Op<'_>) -> bool {
    op.is("arith.select")
        && op.result().ty().is_vector()
        && op.result().ty().sizes().len() > 1
        && !op.operand(0).ty().is_vector()
}

/// Only a broadcast that was made above can still have several axes.
fn unroll_broadcast(op: Op<'_>) {
    if !op.is("vector.broadcast")
        || op.operand(0).ty().is_vector()
        || op.result().ty().is_scalable()
    {
        return;
    }
    let emit = Emitter::before(op);
    let ty = op.result().ty();
    let sizes = op.result().ty().sizes();
    if let [rows @ .., width] = &sizes[..]
        && !rows.is_empty()
    {
        let row = emit.value("vector.broadcast", &[op.operand(0)], ty.scalar().vector(&[*width]));
        let start = emit.value("ub.poison", &[], ty);
        op.replace(&[positions(rows)
            .iter()
            .fold(start, |so_far, at| emit.with_lane(so_far, at, row))]);
    }
}

/// These ops treat their lanes alike whatever the shape, and MLIR lowers them for one axis only.
const ONE_AXIS: [&str; 10] = [
    "math.absi",
    "math.ctlz",
    "math.cttz",
    "arith.addui_extended",
    "arith.mulsi_extended",
    "arith.mului_extended",
    "math.isfinite",
    "math.isnan",
    "math.sincos",
    "vector.scatter",
];

fn flatten<'c>(op: Op<'c>) {
    let has_rows = |value: Value<'c>| {
        value.ty().is_vector() && value.ty().sizes().len() != 1 && !value.ty().is_scalable()
    };
    let flat = |ty: Type<'c>| ty.scalar().vector(&[ty.sizes().iter().product()]);
    if op.is_any(&ONE_AXIS) && op.operands().any(has_rows) {
        let emit = Emitter::before(op);
        for (position, operand) in
            op.operands().enumerate().filter(|(_, operand)| has_rows(*operand))
        {
            op.set_operand(
                position,
                emit.value("vector.shape_cast", &[operand], flat(operand.ty())),
            );
        }
        for result in op.results().filter(|result| has_rows(*result)) {
            Emitter::after(op).interpose("vector.shape_cast", result, flat(result.ty()), &[]);
        }
    } else if op.is("vector.shuffle") && has_rows(op.result()) {
        let emit = Emitter::before(op);
        let count = op.operand(0).ty().sizes()[0];
        let picks = (0..).zip(op.integers("mask")).filter(|(_, pick)| *pick >= 0);
        let shuffled =
            picks.fold(emit.value("ub.poison", &[], op.result().ty()), |so_far, (row, pick)| {
                let (from, pick) = if pick < count { (0, pick) } else { (1, pick - count) };
                emit.with_lane(so_far, &[row], emit.lane(op.operand(from), &[pick]))
            });
        op.replace(&[shuffled]);
    }
}

/// A gather or a scatter counts elements in row-major order, and lowering takes that count for an
/// address. So it is right only on a contiguous memref.
fn index_by_lane(op: Op<'_>) {
    if !op.is_any(&["vector.gather", "vector.scatter"]) {
        return;
    }
    let [base, ref start @ .., offsets, mask, data] = op.operands().collect::<Vec<_>>()[..] else {
        return;
    };
    if !base.ty().is_memref() || base.ty().has_identity_layout() || data.ty().is_scalable() {
        return;
    }
    let emit = Emitter::before(op);
    let sizes = emit.sizes(base);
    let access = Access { op, base, start: Vec::new(), mask: None, data: None };
    let gathered = positions(&data.ty().sizes()).iter().fold(data, |so_far, at| {
        let mut carry =
            emit.convert("arith.index_cast", emit.lane(offsets, at), op.context().index_type());
        let mut index = start.to_vec();
        for axis in (0..index.len()).rev() {
            index[axis] = emit.same("arith.addi", &[index[axis], carry]);
            if axis > 0 {
                let size = emit.by("arith.maxsi", sizes[axis], 1);
                carry = emit.same("arith.floordivsi", &[index[axis], size]);
                index[axis] = emit
                    .same("arith.subi", &[index[axis], emit.same("arith.muli", &[carry, size])]);
            }
        }
        let lane = access.lane(emit, &index, Some(emit.lane(mask, at)), Some(emit.lane(data, at)));
        lane.map_or(so_far, |lane| emit.with_lane(so_far, at, lane))
    });
    op.replace(&[gathered][..op.results().len()]);
}

/// A load or a store of a vector, with or without a mask.
struct Access<'c> {
    op: Op<'c>,
    base: Value<'c>,
    start: Vec<Value<'c>>,
    mask: Option<Value<'c>>,
    /// What is stored, or what a masked load gives for the other lanes.
    data: Option<Value<'c>>,
}

impl<'c> Access<'c> {
    fn of(op: Op<'c>) -> Option<Self> {
        const MASKED: [&str; 4] = [
            "vector.maskedload",
            "vector.maskedstore",
            "vector.expandload",
            "vector.compressstore",
        ];
        let operands = || op.operands().collect::<Vec<_>>();
        let (base, start, mask, data) = match op.name_bytes() {
            b"vector.load" => (op.operand(0), operands().split_off(1), None, None),
            b"vector.store" => (op.operand(1), operands().split_off(2), None, Some(op.operand(0))),
            _ if op.is_any(&MASKED) => match operands()[..] {
                [base, ref start @ .., mask, data] => {
                    (base, start.to_vec(), Some(mask), Some(data))
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(Self { op, base, start, mask, data })
    }

    fn split(&self) {
        let op = self.op;
        let emit = Emitter::before(self.op);
        let ty = self.data.unwrap_or_else(|| op.result()).ty();
        let sizes = ty.sizes();
        let is_load = op.results().len() > 0;
        let is_packed = ty.scalar().has_padding();
        let is_dense = op.is_any(&["vector.expandload", "vector.compressstore"]);
        let is_strided = self
            .base
            .ty()
            .strides_and_offset()
            .is_some_and(|(strides, _)| strides.last().is_some_and(|last| *last != 1));
        let by_lane = is_packed || is_strided || (is_dense && sizes.len() > 1);
        if self.base.ty().scalar().is_vector() || ty.is_scalable() || !(by_lane || sizes.len() > 1)
        {
            return;
        }
        let mut loaded = is_load.then(|| emit.value("ub.poison", &[], ty));
        let mut taken = emit.index(0);
        for position in positions(&sizes[..sizes.len() - usize::from(!by_lane)]) {
            let mut index = self.start.clone();
            let [mask, data] = [self.mask, self.data]
                .map(|vector| vector.map(|vector| emit.lane(vector, &position)));
            if is_dense && let (Some(last), Some(mask)) = (index.last_mut(), mask) {
                *last = emit.same("arith.addi", &[*last, taken]);
                taken = emit.select(mask, emit.by("arith.addi", taken, 1), taken);
            } else {
                // The vector's axes are the memref's last ones. Any more than those have one lane.
                let offsets = position.iter().copied().chain((!by_lane).then_some(0));
                for (start, offset) in index.iter_mut().rev().zip(offsets.rev()) {
                    *start = emit.by("arith.addi", *start, offset);
                }
            }
            let part = if by_lane {
                self.lane(emit, &index, mask, data)
            } else {
                self.row(emit, &index, mask, data)
            };
            loaded = loaded.zip(part).map(|(so_far, part)| emit.with_lane(so_far, &position, part));
        }
        op.replace(loaded.as_slice());
    }

    fn row(
        &self,
        emit: Emitter<'c>,
        index: &[Value<'c>],
        mask: Option<Value<'c>>,
        data: Option<Value<'c>>,
    ) -> Option<Value<'c>> {
        let mut operands = [&[self.base], index, mask.as_slice(), data.as_slice()].concat();
        operands.rotate_right(usize::from(self.op.is("vector.store")));
        let row = |whole: Value<'c>| {
            whole.ty().scalar().vector(whole.ty().sizes().rchunks(1).next().unwrap_or_default())
        };
        let results: Vec<_> = self.op.results().map(row).collect();
        emit.op(&self.op.name(), &operands, &results, &[]).results().next()
    }

    fn lane(
        &self,
        emit: Emitter<'c>,
        index: &[Value<'c>],
        mask: Option<Value<'c>>,
        data: Option<Value<'c>>,
    ) -> Option<Value<'c>> {
        let read = |emit: Emitter<'c>| emit.read(self.base, index);
        match (self.op.results().len() > 0, mask, data) {
            (true, Some(mask), Some(other)) => {
                return Some(emit.choose(mask, other.ty(), read, |_| other));
            }
            (false, Some(mask), Some(value)) => {
                emit.if_then(mask, |emit| _ = emit.write(value, self.base, index))
            }
            (false, None, Some(value)) => _ = emit.write(value, self.base, index),
            _ => return Some(read(emit)),
        }
        None
    }
}
