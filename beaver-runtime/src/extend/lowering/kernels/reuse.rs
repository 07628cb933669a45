//! Keeps large temporary buffers from one call to the next, so that a call faults in no new pages.
//!
//! Buffers whose lives do not overlap share a slot. A call takes a slot's memory out with one atomic exchange, so
//! another thread, or a recursive call, finds it empty and allocates its own.

use super::machine::Machine;
use super::outline::Kernels;
use crate::extend::lowering::emit::{CAST, Emitter};
use crate::extend::lowering::functions::bodies;
use crate::native::handles::Op;
use crate::native::types::DYNAMIC;

const SLOTS: usize = 32;
/// The allocator itself keeps smaller blocks.
const SMALLEST: i64 = 1 << 14;

/// The op that frees the buffer, if it is plain and lives within one block.
fn release_of(allocation: Op<'_>) -> Option<Op<'_>> {
    let buffer = allocation.results().next().filter(|_| allocation.is("memref.alloc"))?;
    let (kind, mut releases) = (
        buffer.kind(),
        buffer.uses().into_iter().map(|(user, _)| user).filter(|user| user.frees()),
    );
    let bits = kind.scalar().bits().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?;
    let may_be_large = kind.sizes().contains(&DYNAMIC)
        || kind
            .sizes()
            .iter()
            .try_fold(i64::from(bits / 8), |bytes, size| bytes.checked_mul(*size))?
            >= SMALLEST;
    let is_plain = kind.has_identity_layout()
        && !kind.has_memory_space()
        && allocation.integer("alignment") <= Some(64);
    releases.next().filter(|release| {
        may_be_large
            && is_plain
            && release.is("memref.dealloc")
            && release.block() == allocation.block()
            && releases.next().is_none()
    })
}

fn borrow<'c>(allocation: Op<'c>, release: Op<'c>, slot: usize) -> Option<()> {
    let (emit, context, kind) =
        (Emitter::before(allocation), allocation.context(), allocation.result().kind());
    let (long, raw) = (
        context.integer_type(64),
        context.parse_type("!llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>")?,
    );
    let known: i64 = kind.sizes().into_iter().filter(|size| *size != DYNAMIC).product();
    let bytes = emit.product(
        allocation.operands().chain([emit.index(known * i64::from(kind.scalar().bits()? / 8))]),
    );
    let slot = emit.integer(long, slot as i64);
    let taken = emit
        .op(
            "func.call",
            &[slot, emit.convert("arith.index_cast", bytes, long)],
            &[raw],
            &[("callee", context.symbol("beaver_take_buffer"))],
        )
        .result();
    let memory = emit.value(CAST, &[taken], context.integer_type(8).buffer(Some(&[DYNAMIC]), kind));
    let view = emit.value(
        "memref.view",
        &Vec::from_iter([memory, emit.index(0)].into_iter().chain(allocation.operands())),
        kind,
    );
    Emitter::before(release).op(
        "func.call",
        &[slot, taken],
        &[],
        &[("callee", context.symbol("beaver_give_buffer"))],
    );
    release.erase();
    allocation.replace(&[view]);
    Some(())
}

pub(crate) fn all(module: Op<'_>) {
    let is_own = |op: Op<'_>| {
        op.symbol_name().is_some_and(|name| {
            matches!(&*name, "malloc" | "free")
                && (!op.is("llvm.func") || op.blocks().next().is_some())
                || name.starts_with("beaver_")
        })
    };
    if Machine::of(module).pointer_bits != 64 || module.children().any(is_own) {
        return;
    }
    let (mut plan, mut user) = (Vec::new(), None);
    for function in bodies(module) {
        // Each slot that is in use has the op that ends that.
        let mut slots = [None; SLOTS];
        for op in function.walk() {
            slots.iter_mut().for_each(|slot| _ = slot.take_if(|release| *release == op));
            if let Some((release, slot)) =
                release_of(op).zip(slots.iter().position(Option::is_none))
            {
                (slots[slot], user) = (Some(release), user.or(Some(function)));
                plan.push((op, release, slot));
            }
        }
    }
    let Some(user) = user else { return };
    Kernels::of(module)
        .define(user, &format!(include_str!("pool.mlir"), slots = SLOTS, smallest = SMALLEST));
    plan.into_iter().for_each(|(allocation, release, slot)| _ = borrow(allocation, release, slot));
}
