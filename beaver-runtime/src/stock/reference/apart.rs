//! Passes each result through a function that returns its argument, so that no op can see which op made its operands.
//!
//! This is the first stage of the reference, so it also deals with the ops that later stages rewrite beyond recognition.

use super::host::{Host, JUNK, Violation};
use crate::dialects::Extent;
use crate::ir::{Builder, Op, Position, Type, Value};
use crate::stock::emit::{CAST, CmpI};
use crate::stock::legalize::loops::bounds;
use crate::stock::passes::{stock_pass, with_builder};
use crate::support::Result;

/// The location of a softmax has this label, and so has that of each op that it becomes.
pub(super) const SOFTMAX: &str = "beaver.softmax";

stock_pass!("beaver::keep-ops-apart", |module| with_builder(module, keep_apart));

fn keep_apart<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    Host::new(b, module).visit(|host, op| {
        match op.raw.name_bytes() {
            b"scf.for" | b"scf.parallel" | b"scf.forall" => require_progress(host, op)?,
            b"vector.extract" | b"vector.insert" => require_lane(host, op)?,
            b"linalg.softmax" => op.raw.set_location(op.raw.location().labelled(SOFTMAX)),
            _ => {}
        }
        if op.results().is_empty() {
            return Ok(());
        }
        limit_sizes(host, op)?;
        b.move_to(Position::After(op))?;
        for result in op.results() {
            hide(host, op, result)?;
        }
        Ok(())
    })
}

fn require_progress<'a>(host: &Host<'_, 'a>, op: Op<'a>) -> Result<()> {
    let test = if op.attribute("unsignedCmp").is_some() { CmpI::Ne } else { CmpI::Sgt };
    let steps = bounds(op)
        .into_iter()
        .map(|[_, _, step]| step)
        .filter(|step| step.constant().is_none_or(|step| step <= 0));
    let conditions: Result<Vec<_>> =
        steps.map(|step| host.b.old_is(host.b.old_extent(step)?, test, 0)).collect();
    host.require(op, &conditions?, Violation::Undefined)
}

fn require_lane<'a>(host: &Host<'_, 'a>, op: Op<'a>) -> Result<()> {
    let vector_at = usize::from(op.is("vector.insert"));
    let position =
        Extent::list(op.raw, "static_position", op.raw.operands().skip(vector_at + 1).collect());
    let mut conditions = Vec::new();
    for (index, size) in position.into_iter().zip(op.raw.operand(vector_at).ty().sizes()) {
        if index.constant().is_none_or(|index| !(0..size).contains(&index)) {
            conditions.push(host.b.old_is(host.b.old_extent(index)?, CmpI::Ult, size)?);
        }
    }
    host.require(op, &conditions, Violation::OutOfBounds)
}

fn limit_sizes<'a>(host: &Host<'_, 'a>, op: Op<'a>) -> Result<()> {
    const MOST_ELEMENTS: i64 = 1 << 24;
    const SIZED: [&str; 8] = [
        "tensor.empty",
        "tensor.generate",
        "tensor.splat",
        "tensor.pad",
        "bufferization.alloc_tensor",
        "memref.alloc",
        "memref.alloca",
        "memref.realloc",
    ];
    if !op.raw.is_any(&SIZED) {
        return Ok(());
    }
    let b = host.b;
    let skipped = usize::from(op.is("tensor.splat"));
    let mut count = b.index_of(1)?;
    let mut conditions = Vec::new();
    for size in op.operands().into_iter().skip(skipped).filter(|operand| operand.ty() == b.index())
    {
        count = b.muli(count, b.old_by("arith.maxsi", size, 1)?)?;
        conditions.extend([
            b.old_is(size, CmpI::Ult, MOST_ELEMENTS)?,
            b.old_is(count, CmpI::Ult, MOST_ELEMENTS)?,
        ]);
    }
    host.require(op, &conditions, Violation::LargeBuffer)
}

/// A value of the host's choice, unless `ty` is no number.
fn junk<'a>(host: &Host<'_, 'a>, ty: Type<'a>) -> Result<Option<Value<'a>>> {
    let b = host.b;
    if let Some(part) = ty.raw.complex_part() {
        let part = junk(host, b.session.ty(part))?;
        return part.map(|part| b.old_make("complex.create", &[part, part], ty)).transpose();
    } else if ty.raw.is_vector() {
        let lane = junk(host, b.session.ty(ty.raw.scalar()))?;
        return lane.map(|lane| b.old_make("vector.broadcast", &[lane], ty)).transpose();
    } else if !ty.is_float() && !ty.raw.is_integer_like() {
        return Ok(None);
    }
    let bits = host.call(JUNK, &[], &[b.integer_type(64)?])?[0];
    if ty.raw.is_index() {
        return b.index_cast(bits, ty).map(Some);
    }
    let width = ty.raw.bits().unwrap_or(64);
    let sized = b.old_convert_to(
        if width > 64 { "arith.extsi" } else { "arith.trunci" },
        bits,
        b.integer_type(width)?,
    )?;
    b.old_convert_to(if ty.is_float() { "arith.bitcast" } else { CAST }, sized, ty).map(Some)
}

fn fill<'a>(
    b: &Builder<'a>,
    memref: Value<'a>,
    value: Value<'a>,
    index: &[Value<'a>],
) -> Result<()> {
    if index.len() == memref.raw.ty().sizes().len() {
        return b.store(value, memref, index).map(drop);
    }
    let all = b.index_of(0)?..b.size(memref, index.len())?;
    b.scf_for(all, b.index_of(1)?, &[], |b, next, _| {
        fill(b, memref, value, &[index, &[next]].concat()).map(|()| Vec::new())
    })
    .map(drop)
}

/// What stands for a result that has no defined contents.
fn initialised<'a>(host: &Host<'_, 'a>, op: Op<'a>, result: Value<'a>) -> Result<Value<'a>> {
    let b = host.b;
    let ty = result.ty();
    let is_fresh = op.raw.is_any(&[
        "tensor.empty",
        "memref.alloc",
        "memref.alloca",
        "ub.poison",
        "llvm.mlir.undef",
        "llvm.mlir.poison",
    ]) || (op.is("bufferization.alloc_tensor") && op.operand_group(1)?.is_empty());
    let is_buffer = ty.is_tensor() || ty.is_memref();
    if !is_fresh || (is_buffer && ty.shape().is_none()) || (op.is("ub.poison") && ty.is_memref()) {
        return Ok(result);
    }
    let Some(junk) = junk(host, if is_buffer { b.scalar_of(result) } else { ty })? else {
        return Ok(result);
    };
    if ty.is_tensor() {
        return b.old_generate(ty, &b.sizes(result)?, |_| Ok(junk));
    } else if ty.is_memref() {
        return fill(b, result, junk, &[]).map(|()| result);
    }
    Ok(junk)
}

fn hide<'a>(host: &Host<'_, 'a>, op: Op<'a>, result: Value<'a>) -> Result<()> {
    let b = host.b;
    let ty = result.ty();
    let scalar = ty.raw.scalar();
    let is_plain =
        (scalar.is_float() || scalar.is_integer_like() || scalar.complex_part().is_some())
            && !ty.raw.has_encoding()
            && (!ty.is_memref() || ty.strides_and_offset().is_some());
    // Some ops are lowered only with constants, and some must know where their memref comes from.
    let needs_to_see = |user: Op<'a>| {
        let is_constant =
            op.raw.is_constant() && matches!(user.raw.dialect(), b"tosa" | b"sparse_tensor");
        is_constant
            || op.is("vector.type_cast")
            || (op.is("memref.extract_strided_metadata") && ty.is_memref())
            || user.is("memref.dealloc")
            || user.is("memref.realloc")
    };
    let mut uses = result.uses();
    uses.retain(|(user, _)| !needs_to_see(*user));
    if !is_plain || uses.is_empty() || op.raw.is_any(&["func.call", CAST]) {
        return Ok(());
    }
    let value = initialised(host, op, result)?;
    let name = format!("beaver_opaque_{:.16}", blake3::hash(ty.to_string().as_bytes()).to_hex());
    host.provide(&name, |b| {
        b.function(&name, &[ty], &[ty], |_, arguments| Ok(arguments.to_vec()))
    })?;
    let hidden = b.call(&name, &[value], &[ty])?[0];
    for (user, operand) in uses {
        b.set_operand(user, operand, hidden)?;
    }
    Ok(())
}
