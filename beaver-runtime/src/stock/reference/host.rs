//! The functions of its host that the reference calls, and where such a call may stand.

use crate::dialects::func::FuncOp;
use crate::dialects::{memref, scf, vector};
use crate::ir::{Builder, FunctionType, Op, Position, Type, Value};
use crate::stock::shorthand::inner_first;
use crate::support::Result;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;

/// It takes a condition, the number of a [`Violation`] and a line.
pub(crate) const REQUIRE: &str = "beaver_require";
/// It returns 64 bits for a value that is not initialised.
pub(crate) const JUNK: &str = "beaver_junk";
/// It takes a result, how far any plan may be off, and how far a fast plan may, and returns a number that is at most so far off.
pub(crate) const PERTURB: &str = "beaver_perturb";

/// What it means if a required condition does not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Violation {
    /// The op may give any value. The program can go on.
    Poison,
    /// A sum is so large that it may overflow in another order. The program can go on.
    LargeSum,
    /// A buffer is larger than made-up arguments should ask for.
    LargeBuffer,
    Undefined,
    OutOfBounds,
    Sizes,
}

impl Violation {
    pub(crate) const ALL: [Self; 6] = [
        Self::Poison,
        Self::LargeSum,
        Self::LargeBuffer,
        Self::Undefined,
        Self::OutOfBounds,
        Self::Sizes,
    ];
}

/// A module, with the functions that have been added to it.
pub(super) struct Host<'b, 'a> {
    pub(super) b: &'b Builder<'a>,
    module: Op<'a>,
    symbols: RefCell<FxHashSet<String>>,
}

/// Whether a call may stand beside `op`. Some regions take only certain ops, and the sparsifier reads bodies as formulas.
fn allows_calls(op: Op<'_>) -> bool {
    for around in op.ancestors() {
        if around.isa::<FuncOp>() {
            return around.parent().is_some_and(|module| module.parent().is_none());
        }
        let is_sparse = around.dialect() == "sparse_tensor"
            || (around.dialect() == "linalg"
                && around.raw.operands().any(|operand| operand.ty().is_sparse()));
        let is_closed = around.isa::<vector::MaskOp>()
            || around.isa::<scf::ForallInParallelOp>()
            || around.isa::<memref::GenericAtomicRmwOp>();
        if is_sparse || is_closed || around.raw.is_isolated() {
            return false;
        }
    }
    false
}

impl<'b, 'a> Host<'b, 'a> {
    pub(super) fn new(b: &'b Builder<'a>, module: Op<'a>) -> Self {
        let names = module.raw.children().filter_map(|op| Some(op.symbol_name()?.into_owned()));
        Self { b, module, symbols: RefCell::new(names.collect()) }
    }

    /// Calls `visit` with the builder before each op beside which a call may stand, or else before the region that is closed.
    pub(super) fn visit(&self, visit: impl Fn(&Self, Op<'a>) -> Result<()>) -> Result<()> {
        for op in inner_first(self.module) {
            let place =
                op.parent().filter(|around| around.isa::<scf::ForallInParallelOp>()).unwrap_or(op);
            if allows_calls(place) {
                self.b.start_at(place)?;
                self.b.locate_like(op)?;
                visit(self, op)?;
            }
        }
        Ok(())
    }

    /// Runs `add` at the start of the module, unless that has a symbol of this name.
    pub(super) fn provide(
        &self,
        name: &str,
        add: impl FnOnce(&Builder<'a>) -> Result<FuncOp<'a>>,
    ) -> Result<()> {
        if self.symbols.borrow_mut().insert(name.to_owned()) {
            let function = self.b.at(Position::Entry(self.module.body()?), add)?;
            function.set_sym_visibility(self.b, Some("private"))?;
        }
        Ok(())
    }

    pub(super) fn call(
        &self,
        name: &str,
        arguments: &[Value<'a>],
        results: &[Type<'a>],
    ) -> Result<Vec<Value<'a>>> {
        let inputs = Vec::from_iter(arguments.iter().map(|argument| argument.ty()));
        self.provide(name, |b| {
            FuncOp::with_empty_regions(b, name, *FunctionType::new(b, &inputs, results)?)
        })?;
        self.b.call(name, arguments, results)
    }

    pub(super) fn require(
        &self,
        op: Op<'a>,
        conditions: &[Value<'a>],
        violation: Violation,
    ) -> Result<()> {
        if conditions.is_empty() {
            return Ok(());
        }
        let word = self.b.integer_type(32)?;
        let line = op.raw.location().position().map_or(0, |(_, line, _)| line);
        let arguments = [
            self.b.all(conditions)?,
            self.b.whole(violation as u8, word)?,
            self.b.whole(line, word)?,
        ];
        self.call(REQUIRE, &arguments, &[]).map(drop)
    }
}
