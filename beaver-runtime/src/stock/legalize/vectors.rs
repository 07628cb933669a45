//! Leaves only the vector ops that `convert-to-llvm` lowers correctly.

use super::casts::cast_around;
use super::rules::before_lowering;
use super::vector_accesses::{index_by_lane, split_access};
use super::vector_reductions::{legalize_reduction, unroll_contraction};
use crate::dialects::{arith, math, ub, vector};
use crate::ffi;
use crate::ir::{Builder, Op, Type, VectorType};
use crate::stock::inspect::is_any;
use crate::stock::passes::with_builder;
use crate::stock::shorthand::{positions, shape};
use crate::stock::types::{is_scalable, types_of};
use crate::support::Result;

stock_pass!("lower-vectors", raw lower, anchor: "any",
    creates: &["arith", "math", "memref", "scf", "tensor", "ub", "vector"]);

fn lower(root: ffi::Op<'_>) -> Result<()> {
    let is_vector = |op: ffi::Op<'_>| {
        op.dialect() == b"vector" || op.results().any(|result| result.ty().is_vector())
    };
    if !root.walk().any(is_vector) {
        return Ok(());
    }
    // MLIR's patterns run between two builders, because a builder holds on to the ops that it has erased.
    with_builder(root, prepare)?;
    root.lower_vectors();
    with_builder(root, finish)
}

fn prepare<'a>(b: &Builder<'a>, root: Op<'a>) -> Result<()> {
    b.rewrite_each(root, |op| index_by_lane(b, op))?;
    b.rewrite_each(root, |op| match vector::ShuffleOp::of(op) {
        Some(shuffle) => shuffle_rows(b, shuffle),
        None => flatten(b, op),
    })
}

fn finish<'a>(b: &Builder<'a>, root: Op<'a>) -> Result<()> {
    for op in root.find_all::<vector::ContractOp>().filter(|op| !is_scalable(op.lhs().ty())) {
        unroll_contraction(b, op)?;
    }
    for op in root.find_all::<vector::ReductionOp>() {
        legalize_reduction(b, op)?;
    }
    b.rewrite_each(root, |op| {
        if before_lowering::rules().apply_to(op)? {
            Ok(())
        } else if let Some(select) = arith::SelectOp::of(op) {
            broadcast_condition(b, select)
        } else {
            split_access(b, op)
        }
    })?;
    for op in root.find_all::<vector::BroadcastOp>() {
        unroll_broadcast(b, op)?;
    }
    Ok(())
}

/// A select of vectors with several axes gets a condition for each lane.
fn broadcast_condition<'a>(b: &Builder<'a>, op: arith::SelectOp<'a>) -> Result<()> {
    let ty = op.result().ty();
    if ty.is_vector() && shape(op.result()).len() > 1 && !op.condition().ty().is_vector() {
        op.set_condition(b, vector::broadcast(b, op.condition(), ty.with_element(b.i1())?)?)?;
    }
    Ok(())
}

/// Only a broadcast that was made above can still have several axes.
fn unroll_broadcast<'a>(b: &Builder<'a>, op: vector::BroadcastOp<'a>) -> Result<()> {
    let ty = op.vector().ty();
    let sizes = shape(op.vector());
    if sizes.len() < 2 || op.source().ty().is_vector() || is_scalable(ty) {
        return Ok(());
    }
    b.start_at(*op)?;
    let (rows, width) = sizes.split_at(sizes.len() - 1);
    let row = vector::broadcast(b, op.source(), *VectorType::new(b, width, ty.scalar())?)?;
    let mut whole = ub::poison(b, ty)?;
    for at in positions(rows) {
        whole = b.with_lane(whole, &at, row)?;
    }
    b.replace(*op, &[whole])
}

/// These ops treat their lanes alike whatever the shape, and MLIR lowers them for one axis only.
const ONE_AXIS: [&str; 10] = [
    math::AbsiOp::NAME,
    math::CtlzOp::NAME,
    math::CttzOp::NAME,
    arith::AdduiExtendedOp::NAME,
    arith::MulsiExtendedOp::NAME,
    arith::MuluiExtendedOp::NAME,
    math::IsfiniteOp::NAME,
    math::IsnanOp::NAME,
    math::SincosOp::NAME,
    vector::ScatterOp::NAME,
];

/// The type, if it is a vector of fixed sizes that is not a single row.
fn with_rows(ty: Type<'_>) -> Option<VectorType<'_>> {
    VectorType::of(ty).filter(|ty| ty.shape().len() != 1 && !ty.is_scalable())
}

fn flatten<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    if !is_any(op, &ONE_AXIS) || types_of(op).all(|ty| with_rows(ty).is_none()) {
        return Ok(());
    }
    let flat = |ty: VectorType<'a>| {
        VectorType::new(b, &[ty.shape().iter().product()], ty.element()).map(Type::from)
    };
    cast_around(b, op, |ty| with_rows(ty).map(flat), |value, ty| vector::shape_cast(b, value, ty))
}

fn shuffle_rows<'a>(b: &Builder<'a>, op: vector::ShuffleOp<'a>) -> Result<()> {
    let Some(ty) = with_rows(op.vector().ty()) else { return Ok(()) };
    let count = shape(op.v1())[0];
    let mut shuffled = ub::poison(b, *ty)?;
    for (row, pick) in (0..).zip(op.mask()).filter(|(_, pick)| *pick >= 0) {
        let (from, pick) = if pick < count { (op.v1(), pick) } else { (op.v2(), pick - count) };
        shuffled = b.with_lane(shuffled, &[row], b.lane(from, &[pick])?)?;
    }
    b.replace(*op, &[shuffled])
}
