//! Beaver's own passes: what the stock plans need beyond MLIR's, or in place of those that are wrong.
//!
//! `ops` and `legalize` rewrite single ops that MLIR cannot lower, or lowers to something else. `tensors` prepares
//! for bufferization, and `buffers` frees what it allocates. `reference` makes the literal lowering that `beaver check`
//! compares with. This file names each as a pass.

mod asynchrony;
pub(crate) mod buffers;
mod channels;
mod emit;
pub(crate) mod functions;
mod legalize;
mod locations;
mod ops;
pub(crate) mod reference;
mod refusals;
mod schedules;
mod shorthand;
mod tensors;

use crate::base::error::Result;
use crate::extend::ir::Builder;
use crate::extend::ir::session::Session;
use crate::native::handles::Op;
use crate::native::pass::Body;
use beaver_plan::__internal::ROOT;
use shorthand::Rewrite;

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
    /// It is written on the public builder.
    Built(Rewrite),
}

use Run::{Always, Built, OrRefuse};

const COMMON: &[&str] =
    &["arith", "bufferization", "cf", "func", "llvm", "math", "memref", "scf", "tensor", "vector"];

/// The passes that any plan may name. The first is the one that mlir-opt has too, under another name.
pub(crate) const PUBLIC: &[BuiltIn] = &[
    BuiltIn { name: "erase-schedule", anchor: "any", creates: &[], run: Always(schedules::erase) },
    BuiltIn {
        name: "lower-vectors",
        anchor: "any",
        creates: &["arith", "math", "memref", "scf", "tensor", "ub", "vector"],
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
    private("beaver::expand-tosa", OrRefuse(expand_tosa)),
    private("beaver::expand-tensor-ops", Always(ops::tensors::expand)),
    BuiltIn {
        creates: &["arith", "bufferization", "math", "memref", "scf"],
        ..private("beaver::mend-ops", OrRefuse(mend_ops))
    },
    private("beaver::mark-buffers", Always(buffers::marks::mark_own_and_borrowed)),
    private("beaver::claim-buffers", Always(buffers::marks::claim_new)),
    private("beaver::isolate-tensors", OrRefuse(isolate_tensors)),
    private("beaver::inline-sparse-helpers", Always(ops::sparse::inline_helpers)),
    private("beaver::expand-memory-ops", OrRefuse(expand_memory_ops)),
    private("beaver::emulate-narrow-floats", OrRefuse(emulate_narrow_floats)),
    private("beaver::expand-math", OrRefuse(ops::math::expand)),
    private("beaver::lower-affine", Built(legalize::affine::lower)),
    private("beaver::pad-nothing", Built(legalize::tensor::pad_nothing)),
    private("beaver::densify", Built(legalize::sparse::densify_where_needed)),
    private("beaver::unroll-transfers", Built(legalize::transfers::unroll)),
    private("beaver::shield-dense-tensors", Built(legalize::sparse::shield_dense_tensors)),
    private("beaver::densify-integers", Built(legalize::sparse::densify_integers)),
    private("beaver::keep-ops-apart", Built(reference::apart::keep_apart)),
    private("beaver::require-indices", Built(reference::indices::require)),
    private("beaver::require-sizes", Built(reference::sizes::require)),
    private("beaver::require-values", Built(reference::values::require)),
    private("beaver::require-bounds", Built(reference::bounds::require)),
    private("beaver::vary-rounding", Built(reference::rounding::vary)),
    private("stock::locate_calls", Always(locations::locate_calls)),
];

fn mend_ops(module: Op<'_>) -> Result<()> {
    ops::mend::all(module);
    build(module, legalize::all)
}

fn expand_tosa(module: Op<'_>) -> Result<()> {
    ops::tosa::expand(module)?;
    build(module, legalize::tosa::expand)
}

fn expand_memory_ops(module: Op<'_>) -> Result<()> {
    ops::memory::expand(module)?;
    build(module, legalize::memref::expand_views)
}

fn isolate_tensors(module: Op<'_>) -> Result<()> {
    build(module, legalize::tensor::prepare)?;
    tensors::isolate(module);
    Ok(())
}

fn emulate_narrow_floats(module: Op<'_>) -> Result<()> {
    build(module, legalize::rounding::round_once)?;
    ops::floats::emulate(module);
    Ok(())
}

fn build(module: Op<'_>, rewrite: Rewrite) -> Result<()> {
    let session = Session::new(module, None);
    rewrite(&Builder::new(&session), session.root())?;
    session.check_doubted()
}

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
        let outcome = match self.run {
            Always(run) => {
                run(op);
                Ok(())
            }
            OrRefuse(run) => run(op),
            Built(rewrite) => build(op, rewrite),
        };
        outcome.map_err(|error| crate::extend::failure::emit(op, &error)).is_ok()
    }
}
