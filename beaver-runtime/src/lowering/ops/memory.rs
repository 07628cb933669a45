//! Ops on memrefs and on the stack that MLIR's lowering refuses or gets wrong.

use crate::error::Result;
use crate::lowering::emit::{CAST, Emitter, rewrite_each};
use crate::lowering::refusals::refuse;
use crate::native::ir::{Op, Parts, Value};

pub(crate) fn expand(module: Op<'_>) -> Result<()> {
    let mut outcome = Ok(());
    rewrite_each(module, |op| match op.name_bytes() {
        b"memref.alloca_scope" => inline_scope(op),
        b"memref.atomic_rmw" => retry_product(op),
        b"memref.generic_atomic_rmw" if op.result().kind().is_float() => {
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
            || op
                .results()
                .any(|result| result.kind().is_memref() && result.kind().shape().is_none())
    };
    let is_own = |op: &Op<'_>| {
        op.ancestors()
            .skip(1)
            .find(|around| around.is_any(&["scf.for", "scf.parallel", "scf.forall"]))
            == Some(repeated)
    };
    // What the loop carries may be one of them, which has always worked.
    let carries_memref = repeated.results().any(|result| result.kind().is_memref());
    if carries_memref || !repeated.walk().skip(1).filter(|op| allocates(*op)).any(|op| is_own(&op))
    {
        return;
    }
    for (body, end) in repeated.blocks().filter_map(|body| Some((body, body.terminator()?))) {
        let saved = save_stack(Emitter::at_start(body));
        Emitter::before(end).effect("llvm.intr.stackrestore", &[saved]);
    }
}

/// LLVM has no atomic multiplication, so it is tried until no other thread came between.
fn retry_product(op: Op<'_>) {
    let kind = op.attribute("kind").and_then(|kind| kind.as_integer());
    let name = match kind {
        Some(MULF) => "arith.mulf",
        Some(MULI) => "arith.muli",
        _ => return,
    };
    update_bits(op, 1, |emit, old| emit.same(name, &[old, op.operand(0)]));
}

/// Replaces an atomic op by a `memref.generic_atomic_rmw` on integers, the only numbers that LLVM can
/// compare and exchange. The operand at `memref` is followed by its indices.
fn update_bits<'c>(
    op: Op<'c>,
    memref: usize,
    update: impl FnOnce(Emitter<'c>, Value<'c>) -> Value<'c>,
) {
    let (emit, kind) = (Emitter::before(op), op.result().kind());
    let bits = kind.bits().map_or(kind, |width| emit.context().integer_type(width));
    let mut operands: Vec<_> = op.operands().skip(memref).collect();
    operands[0] = emit.convert(CAST, operands[0], bits);
    let parts = Parts { operands: &operands, results: &[bits], regions: 1, ..Parts::default() };
    let atomic = emit.build("memref.generic_atomic_rmw", parts);
    emit.fill((atomic, 0), &[bits], "memref.atomic_yield", |emit, old| {
        let new = update(emit, emit.convert("arith.bitcast", old[0], kind));
        vec![emit.convert("arith.bitcast", new, bits)]
    });
    op.replace(&[emit.convert("arith.bitcast", atomic.result(), kind)]);
}

/// The cases of `arith::AtomicRMWKind`.
const MULF: i64 = 12;
const MULI: i64 = 13;

/// As one vector, the buffer would need a vector's alignment and padding, which it does not have.
fn access_elements(cast: Op<'_>) -> Result<()> {
    let source = cast.operand(0);
    for (user, operand) in cast.result().uses() {
        let emit = Emitter::before(user);
        let start = vec![emit.index(0); source.kind().sizes().len()];
        match (user.name_bytes(), operand) {
            _ if source.kind().scalar().is_vector() => return Ok(()),
            (b"memref.load", 0) => user.replace(&[emit.value(
                "vector.load",
                &[&[source], &start[..]].concat(),
                user.result().kind(),
            )]),
            (b"memref.store", 1) => {
                emit.effect("vector.store", &[&[user.operand(0), source], &start[..]].concat());
                user.erase();
            }
            _ => {
                return refuse(
                    cast,
                    "a vector is not laid out as a memref is",
                    "use its result only in `memref.load` and `memref.store`",
                );
            }
        }
    }
    cast.erase();
    Ok(())
}
