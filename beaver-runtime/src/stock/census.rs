//! Counts what a module holds, so that a stage of a named pipeline with nothing to do can be skipped.

use crate::native::handles::{Op, Type};
use rustc_hash::FxHashSet;

/// What a module must hold for a stage to have any work. Every step costs a walk of the module and
/// may load dialects, so one that has none is skipped.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Needs {
    Nothing,
    /// An op whose name starts with one of these.
    Ops(&'static [&'static str]),
    Tensors,
    SparseTensors,
    Vectors,
    NarrowFloats,
    /// A memref whose layout no strides describe.
    AffineLayouts,
    /// A region of several blocks.
    Branches,
}

use Needs::{AffineLayouts, Branches, NarrowFloats, Nothing, Ops, SparseTensors, Tensors, Vectors};

/// What a module holds, as far as [`Needs`] asks.
#[derive(Default)]
pub(crate) struct Census<'c> {
    names: FxHashSet<&'c [u8]>,
    types: FxHashSet<Type<'c>>,
    has_branches: bool,
}

impl<'c> Census<'c> {
    pub(crate) fn of(module: Op<'c>) -> Self {
        let mut census = Self::default();
        for op in module.walk() {
            census.has_branches |= op.regions().any(|region| region.blocks().nth(1).is_some());
            census.names.insert(op.name_bytes());
            census.types.extend(op.defined_values().map(|value| value.kind()));
        }
        let globals = module.children().filter(|op| op.is("memref.global"));
        census.types.extend(globals.filter_map(|global| global.attribute("type")?.as_type()));
        let signatures = module.children().filter_map(|op| {
            op.attribute("function_type")?.as_type().filter(|kind| kind.is_function())?.signature()
        });
        census
            .types
            .extend(signatures.flat_map(|(inputs, results)| inputs.into_iter().chain(results)));
        census
    }

    pub(crate) fn meets(&self, needs: Needs) -> bool {
        let has = |start: &str| self.names.iter().any(|name| name.starts_with(start.as_bytes()));
        let any = |test: fn(Type<'c>) -> bool| self.types.iter().copied().any(test);
        match needs {
            Nothing => true,
            Ops(starts) => starts.iter().copied().any(has),
            // On memrefs too, it is expanded along with the ops on tensors.
            Tensors => has("linalg.softmax") || any(Type::is_tensor),
            SparseTensors => has("sparse_tensor.") || any(Type::is_sparse),
            Vectors => any(Type::is_vector),
            NarrowFloats => {
                has("arith.truncf")
                    || has("arith.scaling_")
                    || any(|kind| kind.scalar().is_float() && kind.scalar().bits() <= Some(16))
            }
            AffineLayouts => any(|kind| {
                kind.is_memref() && kind.shape().is_some() && kind.strides_and_offset().is_none()
            }),
            Branches => self.has_branches,
        }
    }
}
