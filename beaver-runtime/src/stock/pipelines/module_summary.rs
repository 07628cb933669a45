//! Counts what a module holds, so that a stage of a named pipeline with nothing to do can be skipped.

use crate::dialects::{arith, linalg, memref};
use crate::ffi::{Op, Type};
use crate::ir::Session;
use crate::stock::inspect::children;
use rustc_hash::FxHashSet;

/// What a module must hold for a stage to have any work. Every step costs a walk of the module and
/// may load dialects, so one that has none is skipped.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Precondition {
    Always,
    /// An op whose name starts with one of these.
    Ops(&'static [&'static str]),
    Tensors,
    SparseTensors,
    Vectors,
    NarrowFloats,
    /// A memref whose layout no strides describe.
    AffineLayouts,
    /// A function, a call or a return of a declared dialect.
    DeclaredFunctions,
    /// A region of several blocks.
    Branches,
    /// So many ops with regions that one block may have too many.
    LongBlocks,
}

use Precondition::{
    AffineLayouts, Always, Branches, DeclaredFunctions, LongBlocks, NarrowFloats, Ops,
    SparseTensors, Tensors, Vectors,
};

/// What a module holds, as far as [`Precondition`] asks.
#[derive(Default)]
pub(crate) struct ModuleSummary<'c> {
    names: FxHashSet<&'c [u8]>,
    types: FxHashSet<Type<'c>>,
    has_branches: bool,
    regions: usize,
    has_declared_functions: bool,
}

impl<'c> ModuleSummary<'c> {
    pub(crate) fn of(module: Op<'c>) -> Self {
        let mut summary = Self::default();
        for op in module.walk() {
            summary.has_branches |= op.regions().any(|region| region.blocks().nth(1).is_some());
            summary.regions += op.regions().len();
            if summary.names.insert(op.name_bytes()) {
                let has = op.interfaces();
                summary.has_declared_functions |= has.function || has.call || has.return_like;
            }
            summary.types.extend(op.defined_values().map(|value| value.ty()));
        }
        let session = Session::for_reading(module);
        let globals = children(session.root()).filter_map(memref::GlobalOp::of);
        summary.types.extend(globals.map(|global| -> Type<'c> { global.r#type().raw }));
        // Every dialect's functions have their type under this name.
        let signatures = module.children().filter_map(|op| {
            op.attribute("function_type")?.as_type().filter(|ty| ty.is_function())?.signature()
        });
        summary
            .types
            .extend(signatures.flat_map(|(inputs, results)| inputs.into_iter().chain(results)));
        summary
    }

    pub(crate) fn meets(&self, precondition: Precondition) -> bool {
        let has = |start: &str| self.names.iter().any(|name| name.starts_with(start.as_bytes()));
        let any = |test: fn(Type<'c>) -> bool| self.types.iter().copied().any(test);
        match precondition {
            Always => true,
            Ops(starts) => starts.iter().copied().any(has),
            // On memrefs too, it is expanded along with the ops on tensors.
            Tensors => has(linalg::SoftmaxOp::NAME) || any(Type::is_tensor),
            SparseTensors => has("sparse_tensor.") || any(Type::is_sparse),
            Vectors => any(Type::is_vector),
            NarrowFloats => {
                has(arith::TruncfOp::NAME)
                    || has(arith::ScalingExtfOp::NAME)
                    || has(arith::ScalingTruncfOp::NAME)
                    || any(|ty| ty.scalar().is_float() && ty.scalar().bits() <= Some(16))
            }
            AffineLayouts => any(|ty| {
                ty.is_memref() && ty.shape().is_some() && ty.strides_and_offset().is_none()
            }),
            Branches => self.has_branches,
            LongBlocks => self.regions > 256,
            DeclaredFunctions => self.has_declared_functions,
        }
    }
}
