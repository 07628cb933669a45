//! Remembers the ops that a builder has made, so that the next one like them needs no check and no inference.
//!
//! Whether an op fits its definition, and which result types it has, depends on the types of its operands and not on
//! which values they are. A front end or a pass makes few different ops in that sense, and each of them many times.

use super::definition::Definition;
use crate::ffi::{Op, OpName, OwnedOp};
use crate::support::Result;
use beaver_plan::__internal::dialect::Trait;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::hash_map::Entry;

/// Constants would otherwise fill the table, and push it out of the CPU's cache.
const MOST: usize = 512;

/// The address of an op's definition, and those of all the types and attributes that it is given, with their counts.
pub(super) type Signature = SmallVec<[usize; 12]>;

/// Whether only its signature decides what an op of this definition is.
pub(super) fn has_prototypes(definition: Definition<'_>) -> bool {
    // TOSA, for one, infers a shape from the constant that an operand is.
    const INFER_FROM_TYPES: [&str; 9] =
        ["affine", "arith", "complex", "index", "llvm", "math", "memref", "tensor", "vector"];
    let op = definition.op;
    if !definition.is_upstream() {
        return op.successors.is_empty() && op.regions.is_empty() && !op.has(Trait::Computes);
    }
    let dialect = definition.dialect.described.definition.name.as_str();
    let is_inferred = op.has(Trait::InfersTypes) && op.regions.is_empty();
    op.successors.is_empty()
        && !op.has(Trait::FillsRegion)
        && (INFER_FROM_TYPES.contains(&dialect) || (!is_inferred && dialect != "acc"))
}

#[derive(Default)]
pub(super) struct Prototypes {
    /// A signature gets its op the second time that it is met, since most constants are made only once.
    ops: FxHashMap<Signature, Option<OwnedOp<'static>>>,
    /// The names that are known to be usable, by their addresses and lengths.
    names: FxHashMap<(usize, usize), OpName>,
}

impl Prototypes {
    pub(super) fn name(
        &mut self,
        name: &'static str,
        find: impl FnOnce() -> Result<OpName>,
    ) -> Result<OpName> {
        match self.names.entry((name.as_ptr().addr(), name.len())) {
            Entry::Occupied(known) => Ok(*known.get()),
            Entry::Vacant(place) => Ok(*place.insert(find()?)),
        }
    }

    #[inline]
    pub(super) fn get(&self, signature: &[usize]) -> Option<Op<'static>> {
        self.ops.get(signature)?.as_ref().map(OwnedOp::op)
    }

    /// `made` has just passed its checks.
    pub(super) fn note(&mut self, signature: Signature, made: Op<'static>) {
        if self.ops.len() == MOST {
            self.ops.clear();
        }
        let copy = |known: &mut _| *known = Some(made.with_operands(made.location(), &[]));
        self.ops.entry(signature).and_modify(copy).or_default();
    }
}
