//! Ops on memrefs and on the stack that MLIR's lowering refuses or gets wrong.

use super::atomics::{compare_bits, retry};
use super::memref_views::expand_views;
use super::unsupported::refuse;
use crate::dialects::{llvm, memref, scf, vector};
use crate::ir::{Builder, DYNAMIC, MemRefType, MixedSize, Op, Position, Value};
use crate::stock::dealloc::copy::{Place, allocate_with_layout};
use crate::stock::inspect::results;
use crate::stock::shorthand::{shape, walk};
use crate::stock::types::has_layout;
use crate::support::Result;

stock_pass!("beaver::expand-memory-ops", expand);

fn expand<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.rewrite_each(module, |op| match memref::Op::of(op) {
        Some(memref::Op::AllocaScope(scope)) => inline_scope(b, scope),
        Some(memref::Op::AtomicRmw(atomic)) => retry(b, atomic),
        Some(memref::Op::GenericAtomicRmw(atomic)) => compare_bits(b, atomic),
        Some(memref::Op::Alloc(alloc)) => allocate_flat(b, op, Place::Heap, &alloc.dynamic_sizes()),
        Some(memref::Op::Alloca(alloca)) => {
            allocate_flat(b, op, Place::Stack, &alloca.dynamic_sizes())
        }
        Some(memref::Op::Dealloc(dealloc)) => free_in_default_space(b, dealloc),
        None if is_loop(op) => release_stack_each_trip(b, op),
        None if let Some(cast) = vector::TypeCastOp::of(op) => access_elements(b, cast),
        _ => Ok(()),
    })?;
    expand_views(b, module)
}

fn is_loop(op: Op<'_>) -> bool {
    matches!(scf::Op::of(op), Some(scf::Op::For(_) | scf::Op::Parallel(_) | scf::Op::Forall(_)))
}

fn save_stack<'a>(b: &Builder<'a>) -> Result<Value<'a>> {
    llvm::intr_stacksave(b, *llvm::PointerType::new(b, 0)?)
}

/// The op allows only one block, so nothing inside it could become branches.
fn inline_scope<'a>(b: &Builder<'a>, scope: memref::AllocaScopeOp<'a>) -> Result<()> {
    let saved = save_stack(b)?;
    let yielded = b.inline_block(scope.body_region().entry()?, &[])?;
    llvm::intr_stackrestore(b, saved)?;
    b.replace(*scope, &yielded)
}

/// An allocation on the stack lasts for one trip of these loops, but lowering lets them pile up.
fn release_stack_each_trip<'a>(b: &Builder<'a>, repeated: Op<'a>) -> Result<()> {
    let allocates = |op: Op<'a>| {
        let mut types = results(op).map(|result| result.ty());
        op.isa::<memref::AllocaOp>() || types.any(|ty| ty.is_memref() && ty.shape().is_none())
    };
    let is_own = |op: Op<'a>| op.ancestors().find(|around| is_loop(*around)) == Some(repeated);
    // What the loop carries may be one of them, and must then outlive its trip.
    let carries_memref = results(repeated).any(|result| result.ty().is_memref());
    if carries_memref || !walk(repeated).skip(1).any(|op| allocates(op) && is_own(op)) {
        return Ok(());
    }
    let body = repeated.body()?;
    let Some(end) = body.terminator() else { return Ok(()) };
    let saved = b.at(Position::Entry(body), save_stack)?;
    b.start_at(end)?;
    llvm::intr_stackrestore(b, saved).map(drop)
}

/// Lowering allocates only contiguous memrefs.
fn allocate_flat<'a>(b: &Builder<'a>, op: Op<'a>, place: Place, given: &[Value<'a>]) -> Result<()> {
    let buffer = op.result(0)?;
    if has_layout(buffer.ty())
        && let Some((strides, offset)) = buffer.ty().strides_and_offset()
        && offset != DYNAMIC
        && strides.iter().all(|stride| *stride >= 0)
    {
        let sizes = MixedSize::join(&shape(buffer), given).into_iter().map(|size| b.value_of(size));
        let sizes = sizes.collect::<Result<Vec<_>>>()?;
        b.replace(op, &[allocate_with_layout(b, place, buffer.ty(), &sizes, (strides, offset))?])?;
    }
    Ok(())
}

/// Lowering takes every memory space from `malloc`, but gives only the default one to `free`.
fn free_in_default_space<'a>(b: &Builder<'a>, op: memref::DeallocOp<'a>) -> Result<()> {
    if let Some(ty) = MemRefType::of(op.memref().ty())
        && ty.memory_space().is_some()
        && ty.has_identity_layout()
    {
        op.set_memref(b, memref::memory_space_cast(b, op.memref(), *ty.in_memory_space(None)?)?)?;
    }
    Ok(())
}

/// As one vector, the buffer would need a vector's alignment and padding, which it does not have.
fn access_elements<'a>(b: &Builder<'a>, cast: vector::TypeCastOp<'a>) -> Result<()> {
    let source = cast.memref();
    if source.ty().scalar().is_vector() {
        return Ok(());
    }
    for user in cast.result().users() {
        b.start_at(user)?;
        let start = vec![b.index_of(0)?; shape(source).len()];
        match memref::Op::of(user) {
            Some(memref::Op::Load(load)) => {
                b.replace(user, &[vector::load(b, source, &start, load.result().ty())?])?;
            }
            Some(memref::Op::Store(store)) if store.memref() == cast.result() => {
                vector::store(b, store.value(), source, &start)?;
                b.erase(user)?;
            }
            _ => {
                let help = "use its result only in `memref.load` and `memref.store`";
                return refuse(*cast, "a vector is not laid out as a memref is", help);
            }
        }
    }
    b.erase(*cast)
}
