//! Beaver's own passes: what the stock plans need beyond MLIR's, or in place of those that are wrong.
//!
//! `ops` rewrites single ops that MLIR cannot lower, or lowers to something else. `tensors` prepares
//! for bufferization, and `buffers` frees what it allocates. This file names each as a pass.

mod asynchrony;
pub(crate) mod buffers;
mod channels;
mod emit;
pub(crate) mod functions;
mod locations;
mod ops;
mod refusals;
mod schedules;
mod tensors;

use crate::base::error::Result;
use crate::native::handles::Op;
use crate::native::pass::Body;
use beaver_plan::__internal::ROOT;
use tensors::boundary::Arguments;

#[derive(Clone, Copy)]
pub(crate) struct BuiltIn {
    pub(crate) name: &'static str,
    pub(crate) anchor: &'static str,
    pub(crate) creates: &'static [&'static str],
    run: Run,
}

#[derive(Clone, Copy)]
enum Run {
    Always(fn(Op<'_>)),
    OrRefuse(fn(Op<'_>) -> Result<()>),
}

use Run::{Always, OrRefuse};

const COMMON: &[&str] =
    &["arith", "bufferization", "cf", "func", "llvm", "math", "memref", "scf", "tensor", "vector"];

/// The passes that any plan may name. The first is the one that mlir-opt has too, under another name.
pub(crate) const PUBLIC: &[BuiltIn] = &[
    BuiltIn { name: "erase-schedule", anchor: "any", creates: &[], run: Always(schedules::erase) },
    BuiltIn {
        name: "lower-vectors",
        anchor: "any",
        creates: &["arith", "memref", "scf", "tensor", "ub", "vector"],
        run: Always(ops::vectors::lower),
    },
    BuiltIn {
        name: "mark-own-buffers",
        anchor: ROOT,
        creates: &["bufferization"],
        run: Always(buffers::marks::mark_own),
    },
    BuiltIn {
        name: "free-tensor-buffers",
        anchor: ROOT,
        creates: &["arith", "bufferization", "cf", "memref", "scf", "ub"],
        run: Always(buffers::free_the_rest),
    },
];

const fn private(name: &'static str, run: Run) -> BuiltIn {
    BuiltIn { name, anchor: ROOT, creates: COMMON, run }
}

/// The passes of the stock plans, of which only those in the catalogue can be named. No pass of a user's can have a `:` in its name.
const PRIVATE: &[BuiltIn] = &[
    private("beaver::report-schedule", Always(schedules::report)),
    BuiltIn { creates: &[], ..private("beaver::check-ops", OrRefuse(refusals::check)) },
    private("beaver::serialise-async", OrRefuse(asynchrony::serialise_where_needed)),
    private("beaver::expand-tosa", OrRefuse(ops::tosa::expand)),
    private("beaver::expand-tensor-ops", Always(ops::tensors::expand)),
    BuiltIn {
        creates: &["arith", "bufferization", "memref", "scf"],
        ..private("beaver::mend-ops", Always(ops::mend::all))
    },
    private("beaver::mark-buffers", Always(buffers::marks::mark_own_and_borrowed)),
    private("beaver::claim-buffers", Always(buffers::marks::claim_new)),
    private("beaver::isolate-tensors", Always(|op| tensors::isolate(op, Arguments::Borrowed))),
    private(
        "beaver::isolate-inner-tensors",
        Always(|op| tensors::isolate(op, Arguments::WritableOutside)),
    ),
    private("beaver::inline-sparse-helpers", Always(ops::sparse::inline_helpers)),
    private("beaver::expand-memory-ops", OrRefuse(ops::memory::expand)),
    private("beaver::emulate-narrow-floats", Always(ops::floats::emulate)),
    private("beaver::expand-math", OrRefuse(ops::math::expand)),
    private("stock::locate_calls", Always(locations::locate_calls)),
];

impl BuiltIn {
    fn public(name: &str) -> Option<Self> {
        PUBLIC.iter().find(|pass| pass.name == name).copied()
    }

    pub(crate) fn private(name: &str) -> Option<Self> {
        PRIVATE.iter().find(|pass| pass.name == name).copied()
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::public(name).or_else(|| Self::private(name))
    }
}

impl Body for BuiltIn {
    fn duplicate(&self) -> Box<dyn Body> {
        Box::new(*self)
    }

    fn run(&mut self, op: Op<'_>, options: &str) -> bool {
        if !options.trim().is_empty() {
            op.location().emit_error(&format!("`{}` takes no options", self.name));
            return false;
        }
        match self.run {
            Always(run) => {
                run(op);
                true
            }
            OrRefuse(run) => {
                run(op).map_err(|error| crate::extend::failure::emit(op, &error)).is_ok()
            }
        }
    }
}
