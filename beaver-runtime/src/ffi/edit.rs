//! The queries and edits that Beaver's own passes need, on the handles of `ir.rs`.

use super::boundary::{Sink, bytes, collect_pointers, string_ref};
use super::handles::{Attr, Block, Loc, Op, Region, Value, methods};
use super::shim;
use mlir_sys::*;

impl<'c> Op<'c> {
    methods! {
        /// Whether neither it nor any op inside it reads or writes memory.
        fn has_no_effects(self) -> bool { shim::beaverOperationHasNoEffects(self.0) }
        /// The map of each operand, if it is one of `linalg`'s structured ops.
        fn indexing_maps(self) -> Option<Vec<Attr<'c>>> { Attr::optional(shim::beaverOperationIndexingMaps(self.0))?.elements() }
        /// The bits of `index`, by the data layout around it.
        fn index_width(self) -> u32 { shim::beaverOperationIndexWidth(self.0) }
        fn set_location(self, location: Loc<'c>) { mlirOperationSetLocation(self.0, location.0) }
        /// Sends an edge through a new block that ends in `cf.br`, unless the branch does not say
        /// what it passes along that edge. The `cf` dialect must be loaded.
        fn split_edge(self, index: usize) -> Option<Block<'c>> {
            if index < self.successors().len() { Block::optional(shim::beaverSplitEdge(self.0, index)) } else { None }
        }
        /// Whether the op is in destination-passing style, and only reads this operand.
        fn is_input(self, operand: usize) -> bool { operand < self.operands().len() && !shim::beaverOperationUpdates(self.0, operand) }
        /// Whether any location inside it carries metadata, as debug information does.
        fn has_debug_information(self) -> bool { shim::beaverOperationHasDebugInformation(self.0) }
        fn drop_locations(self) { shim::beaverOperationDropLocations(self.0) }
        /// Replaces each symbol that it names by the position of that name in the result.
        fn number_symbols(self) -> Vec<Vec<u8>> {
            let mut names = Vec::new();
            shim::beaverOperationNumberSymbols(self.0, Sink::new(&mut |name: &[u8]| names.push(name.to_vec())));
            names
        }
        /// The address of each distinct attribute inside it, in an order that depends only on its contents.
        fn distinct_attributes(self) -> Vec<usize> {
            collect_pointers(|report, data| shim::beaverOperationDistincts(self.0, report, data)).iter().map(|pointer| pointer.addr()).collect()
        }
        fn decompose_winograd(self) { shim::beaverDecomposeWinograd(self.0) }
    }

    /// # Panics
    ///
    /// If there is no such operand, which verified IR rules out for the op that the caller matched.
    pub(crate) fn operand(self, index: usize) -> Value<'c> {
        self.operands().nth(index).expect("a verified op has its operands")
    }

    /// The first result. It panics as [`operand`](Self::operand) does.
    pub(crate) fn result(self) -> Value<'c> {
        self.results().next().expect("a verified op has its results")
    }

    /// The part of the name before the first dot.
    pub(crate) fn dialect(self) -> &'c [u8] {
        self.name_bytes().split(|byte| *byte == b'.').next().unwrap_or_default()
    }

    pub(crate) fn is_any(self, names: &[&str]) -> bool {
        names.iter().any(|name| self.is(name))
    }

    /// Its results, and the arguments of its blocks.
    pub(crate) fn defined_values(self) -> impl Iterator<Item = Value<'c>> + use<'c> {
        self.results().chain(self.blocks().flat_map(Block::arguments))
    }

    /// A dense array of integers, or nothing if the op lacks the attribute.
    pub(crate) fn integers(self, name: &str) -> Vec<i64> {
        self.attribute(name).and_then(|list| list.dense_integers()).unwrap_or_default()
    }

    pub(crate) fn integer(self, name: &str) -> Option<i64> {
        self.attribute(name)?.as_integer()
    }
}

impl<'c> Region<'c> {
    methods! {
        /// Moves the blocks of `other` here, in place of any that this region had.
        fn take_body(self, other: Region<'c>) { mlirRegionTakeBody(self.0, other.0) }
    }
}

impl<'c> Value<'c> {
    methods! {
        /// For a result in destination-passing style, the position of the operand that it updates.
        fn destination(self) -> Option<usize> { shim::beaverResultDestination(self.0).try_into().ok() }
    }

    /// Its value, if a constant op defines it.
    pub(crate) fn constant(self) -> Option<Attr<'c>> {
        self.defining_op()?.constant()
    }

    /// The block that defines it.
    pub(crate) fn block(self) -> Option<Block<'c>> {
        self.owner_block().or_else(|| self.defining_op()?.block())
    }
}

impl Loc<'_> {
    methods! {
        /// The same location under a label, which rewrites carry over to the ops that they make.
        fn labelled(self, label: &str) -> Self { Self::new(mlirLocationNameGet(mlirLocationGetContext(self.0), string_ref(label), self.0)) }
        /// The location without `label`, if it has that one. It looks through the calls of inlining.
        fn without_label(self, label: &str) -> Option<Self> {
            if mlirLocationIsACallSite(self.0) {
                let callee = Self::new(mlirLocationCallSiteGetCallee(self.0)).without_label(label)?;
                return Some(Self::new(mlirLocationCallSiteGet(callee.0, mlirLocationCallSiteGetCaller(self.0))));
            }
            (mlirLocationIsAName(self.0) && bytes(mlirIdentifierStr(mlirLocationNameGetName(self.0))) == label.as_bytes())
                .then(|| Self::new(mlirLocationNameGetChildLoc(self.0)))
        }
    }
}
