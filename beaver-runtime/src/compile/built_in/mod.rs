//! Beaver's own passes. Their behaviour is part of the stock plans.

mod buffers;

use crate::native::ir::Op;
use crate::native::pass::Body;
use beaver_plan::__private::ROOT;

#[derive(Clone, Copy)]
pub(super) struct BuiltIn {
    pub(super) name: &'static str,
    pub(super) anchor: &'static str,
    pub(super) creates: &'static [&'static str],
    run: fn(Op<'_>) -> bool,
}

/// The first is the one that mlir-opt has too, under another name.
pub(super) const BUILT_IN: &[BuiltIn] = &[
    BuiltIn { name: "erase-schedule", anchor: "any", creates: &[], run: erase_schedule },
    BuiltIn {
        name: "lower-vectors",
        anchor: "any",
        creates: &["arith", "memref", "scf", "tensor", "ub", "vector"],
        run: lower_vectors,
    },
    BuiltIn {
        name: "mark-own-buffers",
        anchor: ROOT,
        creates: &["bufferization"],
        run: buffers::mark_own,
    },
    BuiltIn {
        name: "free-tensor-buffers",
        anchor: ROOT,
        creates: &["arith", "bufferization", "cf", "memref", "scf", "ub"],
        run: buffers::free_the_rest,
    },
];

impl Body for BuiltIn {
    fn duplicate(&self) -> Box<dyn Body> {
        Box::new(*self)
    }

    fn run(&mut self, op: Op<'_>, options: &str) -> bool {
        if !options.trim().is_empty() {
            op.location().emit_error(&format!("`{}` takes no options", self.name));
            return false;
        }
        (self.run)(op)
    }
}

fn erase_schedule(root: Op<'_>) -> bool {
    let is_schedule = |op: &Op<'_>| op.name_bytes().starts_with(b"transform.");
    let is_outermost = |op: &Op<'_>| {
        *op != root && is_schedule(op) && !op.parent().is_some_and(|parent| is_schedule(&parent))
    };
    let schedules: Vec<_> = root.walk().filter(is_outermost).collect();
    // One may use an earlier one's results, and one may lie deep inside an earlier one.
    let unused = |op: &&Op<'_>| op.results().all(|result| result.uses().is_empty());
    schedules.iter().rev().filter(unused).for_each(|op| op.erase());
    true
}

fn lower_vectors(root: Op<'_>) -> bool {
    if root.walk().any(|op| op.name_bytes().starts_with(b"vector.")) {
        root.lower_vectors();
    }
    true
}
