//! Brings the steps of a stored plan up to date.
//!
//! Earlier releases had two stock plans that spelt out their steps, so a file that included one holds those steps. They
//! leak and lose precision, and `stock::to_llvm` lowers all that they did.

use crate::config::catalogue::refinements::TO_LLVM;
use crate::identity::json::{Form, steps_json};
use crate::steps::node::{Action, Node, Options};
use crate::steps::validate::built_in_steps;
use std::sync::LazyLock;

const SCALARS_TO_LLVM: &str = "convert-math-to-funcs, expand-strided-metadata, lower-affine, convert-scf-to-cf,
    arith-expand, convert-math-to-llvm, convert-math-to-libm, convert-to-llvm{dynamic=true}, reconcile-unrealized-casts";

/// What `tensors_to_llvm` had before the steps of `scalars_to_llvm`.
const TENSORS_TO_SCALARS: &str = "erase-schedule,
    func.func(tosa-to-linalg-named, tosa-to-linalg, tosa-to-scf, tosa-to-tensor, tosa-to-arith{include-apply-rescale=true}),
    convert-elementwise-to-linalg, canonicalize, convert-tensor-to-linalg, lower-affine, expand-realloc, mark-own-buffers,
    one-shot-bufferize{allow-return-allocs-from-loops=true bufferize-function-boundaries=true function-boundary-type-conversion=identity-layout-map},
    func.func(lower-vector-mask), canonicalize, free-tensor-buffers, canonicalize, buffer-deallocation-simplification,
    bufferization-lower-deallocations, convert-bufferization-to-memref, cse, canonicalize,
    func.func(convert-linalg-to-loops, lower-vector-multi-reduction, convert-vector-to-scf{full-unroll=true}, lower-affine,
    lower-vectors, convert-complex-to-standard)";

/// The number of steps of each removed plan, and their declaration. The longer one ends in the shorter, so it is first.
static REMOVED: LazyLock<[(usize, String); 2]> = LazyLock::new(|| {
    [&format!("{TENSORS_TO_SCALARS}, {SCALARS_TO_LLVM}"), SCALARS_TO_LLVM].map(|text| {
        let steps = built_in_steps(text).expect("the removed plans are valid");
        (steps.len(), steps_json(&steps, Form::Declaration))
    })
});

/// How many of the first of `steps` are those of a removed plan.
fn removed_plan_at(steps: &[Node]) -> Option<usize> {
    if !matches!(steps.first()?.action, Action::Pass("erase-schedule" | "convert-math-to-funcs")) {
        return None;
    }
    let is_here = |(length, declaration): &&(usize, String)| {
        steps.get(..*length).is_some_and(|run| steps_json(run, Form::Declaration) == *declaration)
    };
    REMOVED.iter().find(is_here).map(|(length, _)| *length)
}

pub(super) fn replace_removed_plans(steps: &mut Vec<Node>) {
    let mut position = 0;
    while position < steps.len() {
        if let Some(length) = removed_plan_at(&steps[position..]) {
            let to_llvm =
                Node { action: Action::Pass(TO_LLVM), options: Options::default(), origin: None };
            steps.splice(position..position + length, [to_llvm]);
        } else if let Action::Nested { steps: inner, .. } = &mut steps[position].action {
            replace_removed_plans(inner);
        }
        position += 1;
    }
}
