//! Requires each access to lie within its memref. By this stage every tensor is one, and `linalg` has become loops.

use super::host::{Host, Violation};
use crate::dialects::Extent;
use crate::ir::{Builder, Op, Value};
use crate::stock::emit::{CmpI, positions};
use crate::stock::legalize::transfers::Transfer;
use crate::stock::passes::{stock_pass, with_builder};
use crate::support::Result;

stock_pass!("beaver::require-bounds", |module| with_builder(module, require));

fn require<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    Host::new(b, module).visit(|host, op| {
        let conditions = match op.raw.name_bytes() {
            b"memref.load" | b"memref.generic_atomic_rmw" => element(b, &op.operands())?,
            b"memref.store" | b"memref.atomic_rmw" => element(b, &op.operands()[1..])?,
            b"vector.transfer_read" | b"vector.transfer_write" => transfer(b, op)?,
            b"vector.load" => block(b, &op.operands(), op.result(0)?, None)?,
            b"vector.store" => block(b, &op.operands()[1..], op.operand(0)?, None)?,
            b"vector.maskedload"
            | b"vector.maskedstore"
            | b"vector.expandload"
            | b"vector.compressstore" => {
                let [ref place @ .., mask, data] = op.operands()[..] else { return Ok(()) };
                // The last two pack their lanes, so this asks for more room than they need.
                block(
                    b,
                    place,
                    data,
                    op.raw.name_bytes().starts_with(b"vector.masked").then_some(mask),
                )?
            }
            b"vector.gather" | b"vector.scatter" => scattered(b, op)?,
            b"memref.reinterpret_cast" => reinterpreted(b, op)?,
            _ => return Ok(()),
        };
        host.require(op, &conditions, Violation::OutOfBounds)
    })
}

/// `place` is a memref and an index.
fn element<'a>(b: &Builder<'a>, place: &[Value<'a>]) -> Result<Vec<Value<'a>>> {
    let axes = place[1..].iter().enumerate();
    axes.map(|(axis, index)| b.old_cmpi(*index, CmpI::Ult, b.size(place[0], axis)?)).collect()
}

fn only_if<'a>(
    b: &Builder<'a>,
    is_accessed: Value<'a>,
    conditions: &[Value<'a>],
) -> Result<Value<'a>> {
    b.ori(b.old_by("arith.xori", is_accessed, 1)?, b.all(conditions)?)
}

fn transfer<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<Vec<Value<'a>>> {
    let Some(transfer) = Transfer::of(op) else { return Ok(Vec::new()) };
    let mut conditions = Vec::new();
    for position in positions(&transfer.vector.raw.ty().sizes()) {
        let (index, is_accessed) = transfer.lane(b, &position)?;
        conditions.push(only_if(
            b,
            is_accessed,
            &element(b, &[&[transfer.memref], &index[..]].concat())?,
        )?);
    }
    Ok(conditions)
}

/// The vector's axes are the last ones of the memref.
fn block<'a>(
    b: &Builder<'a>,
    place: &[Value<'a>],
    vector: Value<'a>,
    mask: Option<Value<'a>>,
) -> Result<Vec<Value<'a>>> {
    if place[0].raw.ty().scalar().is_vector() || vector.raw.ty().is_scalable() {
        return element(b, place);
    }
    let mut lanes = positions(&vector.raw.ty().sizes());
    if mask.is_none() && lanes.len() > 2 {
        lanes.drain(1..lanes.len() - 1);
    }
    let mut conditions = Vec::new();
    for position in lanes {
        let mut place = place.to_vec();
        for (start, offset) in place[1..].iter_mut().rev().zip(position.iter().rev()) {
            *start = b.old_by("arith.addi", *start, *offset)?;
        }
        let is_accessed = mask.map_or_else(|| b.constant(true), |mask| b.lane(mask, &position))?;
        conditions.push(only_if(b, is_accessed, &element(b, &place)?)?);
    }
    Ok(conditions)
}

/// Only of an argument is it known how much memory lies behind it, since the check has made that.
fn reinterpreted<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<Vec<Value<'a>>> {
    let metadata =
        op.operand(0)?.defining_op().filter(|op| op.is("memref.extract_strided_metadata"));
    let source = metadata.unwrap_or(op).operand(0)?;
    let is_argument = source
        .raw
        .owner()
        .is_some_and(|owner| owner.is("func.func") && owner.attribute("sym_visibility").is_none());
    if !is_argument || source.ty().shape().is_none() || !source.raw.ty().has_identity_layout() {
        return Ok(Vec::new());
    }
    let [offsets, sizes, strides] =
        [("static_offsets", 1), ("static_sizes", 2), ("static_strides", 3)]
            .map(|(name, group)| Extent::list(op.raw, name, op.raw.operand_group(group)));
    let count = b.product(b.sizes(source)?)?;
    let mut ends = [b.old_extent(offsets[0])?; 2];
    let mut conditions = Vec::new();
    for (size, stride) in sizes.into_iter().zip(strides) {
        let size = b.old_extent(size)?;
        conditions.push(b.old_is(size, CmpI::Ult, i32::MAX)?);
        let reach = b.muli(
            b.old_by("arith.maxsi", b.old_by("arith.subi", size, 1)?, 0)?,
            b.old_extent(stride)?,
        )?;
        ends = [
            b.addi(ends[0], b.old_by("arith.minsi", reach, 0)?)?,
            b.addi(ends[1], b.old_by("arith.maxsi", reach, 0)?)?,
        ];
    }
    for end in ends {
        conditions.push(b.old_cmpi(end, CmpI::Ult, count)?);
    }
    Ok(conditions)
}

/// The offsets count elements in row-major order.
fn scattered<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<Vec<Value<'a>>> {
    let [memref, ref start @ .., offsets, mask, _] = op.operands()[..] else {
        return Ok(Vec::new());
    };
    if !memref.ty().is_memref() || mask.raw.ty().is_scalable() {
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
        let place = b.addi(first, b.old_convert_to("arith.index_cast", offset, b.index())?)?;
        conditions.push(only_if(b, is_accessed, &[b.old_cmpi(place, CmpI::Ult, count)?])?);
    }
    Ok(conditions)
}
