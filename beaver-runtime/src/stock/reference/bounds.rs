//! Requires each access to lie within its memref. By this stage every tensor is one, and `linalg` has become loops.

use super::host::{Host, Violation};
use crate::dialects::arith::{self, CmpIPredicate::Ult};
use crate::dialects::{func, memref, vector};
use crate::ir::{Builder, MemRefType, Op, Value};
use crate::stock::legalize::transfers::Transfer;
use crate::stock::shorthand::{positions, shape};
use crate::stock::types::is_scalable;
use crate::support::Result;

type Conditions<'a> = Result<Vec<Value<'a>>>;

stock_pass!("beaver::require-bounds", require);

fn require<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    Host::new(b, module).visit(|host, op| {
        let conditions = match memref::Op::of(op) {
            Some(memref::Op::Load(op)) => element(b, op.memref(), &op.indices()),
            Some(memref::Op::Store(op)) => element(b, op.memref(), &op.indices()),
            Some(memref::Op::AtomicRmw(op)) => element(b, op.memref(), &op.indices()),
            Some(memref::Op::GenericAtomicRmw(op)) => element(b, op.memref(), &op.indices()),
            Some(memref::Op::ReinterpretCast(op)) => reinterpreted(b, op),
            _ => on_vectors(b, op),
        };
        host.require(op, &conditions?, Violation::OutOfBounds)
    })
}

fn on_vectors<'a>(b: &Builder<'a>, op: Op<'a>) -> Conditions<'a> {
    use vector::Op::{
        Compressstore, Expandload, Gather, Load, Maskedload, Maskedstore, Scatter, Store,
    };
    match vector::Op::of(op) {
        Some(Load(op)) => block(b, op.base(), &op.indices(), op.result(), None),
        Some(Store(op)) => block(b, op.base(), &op.indices(), op.value_to_store(), None),
        Some(Maskedload(op)) => block(b, op.base(), &op.indices(), op.result(), Some(op.mask())),
        Some(Maskedstore(op)) => {
            block(b, op.base(), &op.indices(), op.value_to_store(), Some(op.mask()))
        }
        // These two pack their lanes, so this asks for more room than they need.
        Some(Expandload(op)) => block(b, op.base(), &op.indices(), op.result(), None),
        Some(Compressstore(op)) => block(b, op.base(), &op.indices(), op.value_to_store(), None),
        Some(Gather(op)) => scattered(b, op.base(), &op.offsets(), op.indices(), op.mask()),
        Some(Scatter(op)) => scattered(b, op.base(), &op.offsets(), op.indices(), op.mask()),
        _ => transfer(b, op),
    }
}

fn element<'a>(b: &Builder<'a>, memref: Value<'a>, index: &[Value<'a>]) -> Conditions<'a> {
    let axes = index.iter().enumerate();
    axes.map(|(axis, index)| arith::cmpi(b, Ult, *index, b.size(memref, axis)?)).collect()
}

fn only_if<'a>(
    b: &Builder<'a>,
    is_accessed: Value<'a>,
    conditions: &[Value<'a>],
) -> Result<Value<'a>> {
    b.ori(b.by(arith::xori, is_accessed, 1)?, b.all(conditions)?)
}

fn transfer<'a>(b: &Builder<'a>, op: Op<'a>) -> Conditions<'a> {
    let Some(transfer) = Transfer::of(op) else { return Ok(Vec::new()) };
    let mut conditions = Vec::new();
    for position in positions(&shape(transfer.vector)) {
        let (index, is_accessed) = transfer.lane(b, &position)?;
        conditions.push(only_if(b, is_accessed, &element(b, transfer.memref, &index)?)?);
    }
    Ok(conditions)
}

/// The vector's axes are the last ones of the memref.
fn block<'a>(
    b: &Builder<'a>,
    memref: Value<'a>,
    start: &[Value<'a>],
    vector: Value<'a>,
    mask: Option<Value<'a>>,
) -> Conditions<'a> {
    if memref.ty().scalar().is_vector() || is_scalable(vector.ty()) {
        return element(b, memref, start);
    }
    let mut lanes = positions(&shape(vector));
    if mask.is_none() && lanes.len() > 2 {
        lanes.drain(1..lanes.len() - 1);
    }
    let mut conditions = Vec::new();
    for position in lanes {
        let mut index = start.to_vec();
        for (start, offset) in index.iter_mut().rev().zip(position.iter().rev()) {
            *start = b.by(arith::addi, *start, *offset)?;
        }
        let is_accessed = mask.map_or_else(|| b.constant(true), |mask| b.lane(mask, &position))?;
        conditions.push(only_if(b, is_accessed, &element(b, memref, &index)?)?);
    }
    Ok(conditions)
}

/// Only of an argument is it known how much memory lies behind it, since the check has made that.
fn reinterpreted<'a>(b: &Builder<'a>, op: memref::ReinterpretCastOp<'a>) -> Conditions<'a> {
    let source =
        op.source().defined_by().map_or(op.source(), memref::ExtractStridedMetadataOp::source);
    let function = source.owner_block().and_then(|block| func::FuncOp::of(block.parent()?));
    let is_argument = function.is_some_and(|function| function.sym_visibility().is_none());
    let is_contiguous = MemRefType::of(source.ty())
        .is_some_and(|ty| ty.shape().is_some() && ty.has_identity_layout());
    if !is_argument || !is_contiguous {
        return Ok(Vec::new());
    }
    let count = b.product(b.sizes(source)?)?;
    let mut ends = [b.value_of(op.mixed_offsets()[0])?; 2];
    let mut conditions = Vec::new();
    for (size, stride) in op.mixed_sizes().into_iter().zip(op.mixed_strides()) {
        let size = b.value_of(size)?;
        conditions.push(b.is(size, Ult, i32::MAX)?);
        let reach =
            b.muli(b.by(arith::maxsi, b.by(arith::subi, size, 1)?, 0)?, b.value_of(stride)?)?;
        ends = [
            b.addi(ends[0], b.by(arith::minsi, reach, 0)?)?,
            b.addi(ends[1], b.by(arith::maxsi, reach, 0)?)?,
        ];
    }
    for end in ends {
        conditions.push(arith::cmpi(b, Ult, end, count)?);
    }
    Ok(conditions)
}

/// The offsets count elements in row-major order.
fn scattered<'a>(
    b: &Builder<'a>,
    memref: Value<'a>,
    start: &[Value<'a>],
    offsets: Value<'a>,
    mask: Value<'a>,
) -> Conditions<'a> {
    if !memref.ty().is_memref() || is_scalable(mask.ty()) {
        return Ok(Vec::new());
    }
    let mut first = b.index_of(0)?;
    let mut count = b.index_of(1)?;
    for (index, size) in start.iter().zip(b.sizes(memref)?) {
        first = b.addi(b.muli(first, size)?, *index)?;
        count = b.muli(count, size)?;
    }
    let mut conditions = Vec::new();
    for (offset, is_accessed) in b.lanes(offsets)?.into_iter().zip(b.lanes(mask)?) {
        let place = b.addi(first, b.convert(arith::index_cast, offset, b.index())?)?;
        conditions.push(only_if(b, is_accessed, &[arith::cmpi(b, Ult, place, count)?])?);
    }
    Ok(conditions)
}
