//! Ops on memrefs and on the stack that MLIR's lowering refuses or gets wrong.

use super::memref_views::expand_views;
use super::unsupported::refuse;
use crate::ffi::{DYNAMIC, Op, Parts, Value};
use crate::stock::dealloc::copy::allocate_strided;
use crate::stock::emit::{CAST, Emitter, rewrite_each};
use crate::stock::passes::{stock_pass, with_builder};
use crate::support::Result;

stock_pass!("beaver::expand-memory-ops", |module| {
    expand(module)?;
    with_builder(module, expand_views)
});

fn expand(module: Op<'_>) -> Result<()> {
    let mut outcome = Ok(());
    rewrite_each(module, |op| match op.name_bytes() {
        b"memref.alloca_scope" => inline_scope(op),
        b"memref.atomic_rmw" => retry(op),
        b"memref.alloc" | b"memref.alloca" => allocate_flat(op),
        b"memref.dealloc" => free_in_default_space(op),
        b"memref.generic_atomic_rmw"
            if op.result().ty().is_float() || op.result().ty().has_padding() =>
        {
            let body = op.blocks().next().expect("the op has a body");
            update_bits(op, 0, |emit, old| emit.inline(body, &[old])[0]);
        }
        b"scf.for" | b"scf.parallel" | b"scf.forall" => release_stack_each_trip(op),
        b"vector.type_cast" if outcome.is_ok() => outcome = access_elements(op),
        _ => {}
    });
    outcome
}

fn save_stack(emit: Emitter<'_>) -> Value<'_> {
    let pointer = emit.context().parse_type("!llvm.ptr").expect("the LLVM dialect is loaded");
    emit.value("llvm.intr.stacksave", &[], pointer)
}

/// The op allows only one block, so nothing inside it could become branches.
fn inline_scope(scope: Op<'_>) {
    let emit = Emitter::before(scope);
    let saved = save_stack(emit);
    let results: Vec<_> = scope.blocks().flat_map(|body| emit.inline(body, &[])).collect();
    emit.effect("llvm.intr.stackrestore", &[saved]);
    scope.replace(&results);
}

/// An allocation on the stack lasts for one trip of these loops, but lowering lets them pile up.
fn release_stack_each_trip(repeated: Op<'_>) {
    let allocates = |op: Op<'_>| {
        op.is("memref.alloca")
            || op.results().any(|result| result.ty().is_memref() && result.ty().shape().is_none())
    };
    let is_own = |op: &Op<'_>| {
        op.ancestors()
            .skip(1)
            .find(|around| around.is_any(&["scf.for", "scf.parallel", "scf.forall"]))
            == Some(repeated)
    };
    // What the loop carries may be one of them, and must then outlive its trip.
    let carries_memref = repeated.results().any(|result| result.ty().is_memref());
    if carries_memref || !repeated.walk().skip(1).filter(|op| allocates(*op)).any(|op| is_own(&op))
    {
        return;
    }
    for (body, end) in repeated.blocks().filter_map(|body| Some((body, body.terminator()?))) {
        let saved = save_stack(Emitter::at_start(body));
        Emitter::before(end).effect("llvm.intr.stackrestore", &[saved]);
    }
}

/// Lowering allocates only contiguous memrefs.
fn allocate_flat(op: Op<'_>) {
    let emit = Emitter::before(op);
    let ty = op.result().ty();
    let mut given = op.operands();
    let is_known = |(strides, offset): &(Vec<i64>, i64)| {
        *offset != DYNAMIC && strides.iter().all(|stride| *stride >= 0)
    };
    if let Some(layout) =
        ty.strides_and_offset().filter(|layout| !ty.has_identity_layout() && is_known(layout))
    {
        let size = |size| if size == DYNAMIC { given.next() } else { Some(emit.index(size)) };
        let sizes: Vec<_> = ty.sizes().into_iter().filter_map(size).collect();
        op.replace(&[allocate_strided(emit, &op.name(), ty, &sizes, layout)]);
    }
}

/// Lowering takes every memory space from `malloc`, but gives only the default one to `free`.
fn free_in_default_space(op: Op<'_>) {
    let ty = op.operand(0).ty();
    let element = op.operand(0).ty().scalar();
    let plain = element.buffer(ty.shape().as_deref(), op.context().index_type());
    if ty.has_identity_layout() && plain != ty {
        op.set_operand(
            0,
            Emitter::before(op).value("memref.memory_space_cast", &[op.operand(0)], plain),
        );
    }
}

/// The op of each case of `arith::AtomicRMWKind`, in order.
const UPDATES: [&str; 16] = [
    "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxsi", "maxui", "minimumf",
    "minnumf", "minsi", "minui", "mulf", "muli", "ori", "xori",
];

/// LLVM has no atomic multiplication and no narrow atomics, so those are tried until no other thread
/// came between.
fn retry(op: Op<'_>) {
    let given = op.operand(0);
    let ty = op.result().ty();
    let is_narrow = ty.has_padding() || (ty.is_float() && ty.bits() == Some(8));
    match op.integer("kind").and_then(|case| UPDATES.get(case as usize)) {
        Some(&"assign") if is_narrow => update_bits(op, 1, |_, _| given),
        Some(name) if is_narrow || name.starts_with("mul") => {
            update_bits(op, 1, |emit, old| emit.same(&format!("arith.{name}"), &[old, given]))
        }
        _ => {}
    }
}

/// Replaces an atomic op by a `memref.generic_atomic_rmw` on integers, the only numbers that LLVM can
/// compare and exchange. The operand at `memref` is followed by its indices.
fn update_bits<'c>(
    op: Op<'c>,
    memref: usize,
    update: impl FnOnce(Emitter<'c>, Value<'c>) -> Value<'c>,
) {
    let emit = Emitter::before(op);
    let ty = op.result().ty();
    let integer = |width: fn(u32) -> u32| {
        ty.bits().map_or(ty, |bits| emit.context().integer_type(width(bits)))
    };
    let (bits, stored) = (integer(|bits| bits), integer(|bits| bits.next_power_of_two().max(8)));
    let decode = |emit: Emitter<'c>, value| {
        emit.convert("arith.bitcast", emit.convert("arith.trunci", value, bits), ty)
    };
    let mut operands: Vec<_> = op.operands().skip(memref).collect();
    operands[0] = emit.convert(CAST, operands[0], stored);
    let parts = Parts { operands: &operands, results: &[stored], regions: 1, ..Parts::default() };
    let atomic = emit.build("memref.generic_atomic_rmw", parts);
    emit.fill((atomic, 0), &[stored], "memref.atomic_yield", |emit, old| {
        let new = emit.convert("arith.bitcast", update(emit, decode(emit, old[0])), bits);
        vec![emit.convert("arith.extui", new, stored)]
    });
    op.replace(&[decode(emit, atomic.result())]);
}

/// As one vector, the buffer would need a vector's alignment and padding, which it does not have.
fn access_elements(cast: Op<'_>) -> Result<()> {
    let source = cast.operand(0);
    for (user, operand) in cast.result().uses() {
        let emit = Emitter::before(user);
        let start = vec![emit.index(0); source.ty().sizes().len()];
        match (user.name_bytes(), operand) {
            _ if source.ty().scalar().is_vector() => return Ok(()),
            (b"memref.load", 0) => user.replace(&[emit.value(
                "vector.load",
                &[&[source], &start[..]].concat(),
                user.result().ty(),
            )]),
            (b"memref.store", 1) => {
                emit.effect("vector.store", &[&[user.operand(0), source], &start[..]].concat());
                user.erase();
            }
            _ => {
                let message = "a vector is not laid out as a memref is";
                return refuse(
                    cast,
                    message,
                    "use its result only in `memref.load` and `memref.store`",
                );
            }
        }
    }
    cast.erase();
    Ok(())
}
