//! Shares large kernels and a program's own parallel loops among the threads of LLVM's OpenMP runtime.
//!
//! It calls the runtime itself. MLIR's `omp` dialect would keep a module from being compiled in units.

use super::loops::to_divide;
use super::outline::{Kernels, LARGE};
use crate::extend::lowering::emit::Emitter;
use crate::extend::lowering::functions::bodies;
use crate::native::handles::{Op, Value};

/// A loop of fewer ops than this, all told, is done before another thread wakes.
const SMALL: i64 = 1 << 15;

fn outline<'c>(op: Op<'c>, kernels: &mut Kernels<'c>) {
    let (bounds, rank): (Vec<_>, _) = (op.operands().collect(), op.operands().len() / 3);
    let known = |value: Value<'c>| value.defining_op()?.constant()?.as_integer();
    let trips = |axis: usize| {
        Some(
            (known(bounds[rank + axis])?.checked_sub(known(bounds[axis])?)?.max(0) as u64)
                .div_ceil(known(bounds[2 * rank + axis])?.max(1) as u64) as i64,
        )
    };
    let is_flat = op.walk().skip(1).all(|inner| {
        inner.regions().len() == 0 && !inner.name().contains("call") && !inner.is("memref.copy")
    });
    let work =
        (0..rank).try_fold(op.walk().count() as i64, |work, axis| work.checked_mul(trips(axis)?));
    let Some(axis) = to_divide((0..rank).map(|axis| (axis, trips(axis))))
        .filter(|_| !is_flat || work.is_none_or(|work| work >= SMALL))
    else {
        return;
    };
    let anchor = Emitter::before(op).integer(op.context().integer_type(1), 1);
    let emit = Emitter::after(op);
    kernels.call(emit, (op, "parallel"), &bounds, Some(anchor), |emit, bounds, part| {
        let [start, end, step] = [0, 1, 2].map(|group| bounds[group * rank + axis]);
        let count = emit
            .divide_up(emit.same("arith.maxsi", &[emit.subtract(end, start), emit.index(0)]), step);
        let own = emit.share(count, part).map(|trip| emit.add(start, emit.multiply(trip, step)));
        let moved = emit.place(op.take());
        bounds.iter().enumerate().for_each(|(position, bound)| moved.set_operand(position, *bound));
        (0..2).for_each(|group| moved.set_operand(group * rank + axis, own[group]));
    });
}

/// Makes each outermost `scf.parallel` a function that can do a part of its iterations.
pub(crate) fn outline_loops(module: Op<'_>) {
    let mut kernels = Kernels::of(module);
    let is_outermost = |op: &Op<'_>| {
        op.is("scf.parallel") && !op.ancestors().skip(1).any(|around| around.is("scf.parallel"))
    };
    for op in Vec::from_iter(bodies(module).flat_map(Op::walk).filter(is_outermost)) {
        if op.results().len() > 0 {
            op.location().remark("this loop stays on one thread, because it has a reduction");
        } else if op.walk().any(|inner| inner.dialect() == b"async") {
            op.location().remark("this loop stays on one thread, because it has async ops");
        } else {
            outline(op, &mut kernels);
        }
    }
}

/// A function `NAME_forked` of the same type, which has each thread call `name` for its own part.
fn forking(name: &str, types: &[String]) -> String {
    let (passed, index) = (&types[..types.len() - 2], &types[types.len() - 1]);
    let each = |text: &dyn Fn(usize, &String) -> String| {
        passed.iter().enumerate().map(|(at, kind)| text(at, kind)).collect::<String>()
    };
    let (record, resize) = (
        format!("!llvm.struct<({})>", passed.join(", ")),
        if index == "i32" { "bitcast" } else { "zext" },
    );
    format!(
        include_str!("fork.mlir"),
        name = name,
        index = index,
        resize = resize,
        types = types.join(", "),
        parameters = each(&|at, kind| format!("%in{at}: {kind}, ")),
        packing = each(&|at, _| format!(
            "%record{} = llvm.insertvalue %in{at}, %record{at}[{at}] : {record}\n",
            at + 1
        )),
        unpacking =
            each(&|at, _| format!("%in{at} = llvm.extractvalue %record[{at}] : {record}\n")),
        arguments = each(&|at, _| format!("%in{at}, ")),
        count = passed.len(),
        record = record,
    )
}

/// Has each large call go through the runtime. Its arguments must be lowered by now, so that they fit in a struct.
pub(crate) fn fork_calls(module: Op<'_>) {
    let mut kernels = Kernels::of(module);
    for call in Vec::from_iter(
        module.walk().filter(|op| op.is("llvm.call") && op.attribute(LARGE).is_some()),
    ) {
        let Some(name) = call.attribute("callee").and_then(|callee| callee.as_symbol()) else {
            continue;
        };
        kernels.define(
            call,
            &forking(
                &name,
                &Vec::from_iter(call.operands().map(|operand| operand.kind().to_string())),
            ),
        );
        call.set_attribute("callee", call.context().symbol(&format!("{name}_forked")));
        call.remove_attribute(LARGE);
    }
}
