//! Which tensor arguments a function may write, and how they are laid out.

use super::types::buffer_type;
use crate::dialects::{Functions, Side, WRITABLE};
use crate::ffi::{Attr, Op, Type};
use rustc_hash::FxHashSet;

const LAYOUT: &str = "bufferization.buffer_layout";

pub(super) struct Boundaries<'c> {
    pub(super) functions: Functions<'c>,
    /// An indirect call knows only a function's type, so these must do with the plain rule.
    addressed: FxHashSet<Op<'c>>,
}

impl<'c> Boundaries<'c> {
    pub(super) fn of(module: Op<'c>) -> Self {
        let functions = Functions::of(module);
        let addresses = module.walk().filter(|op| op.is("func.constant"));
        let addressed = addresses.filter_map(|op| functions.named_by(op)).collect();
        Self { functions, addressed }
    }

    fn attribute(&self, function: Op<'c>, position: usize, name: &str) -> Option<Attr<'c>> {
        if !self.addressed.contains(&function) {
            Side::Arguments.get(function, position, name)
        } else {
            None
        }
    }

    pub(super) fn is_writable(&self, function: Op<'c>, position: usize) -> bool {
        let attribute = |name| self.attribute(function, position, name);
        let access = || {
            attribute("bufferization.access")?
                .string_bytes()
                .map(|access| access.ends_with(b"write"))
        };
        attribute(WRITABLE).and_then(Attr::as_bool).or_else(access).unwrap_or(false)
    }

    pub(super) fn parameter_type(&self, function: Op<'c>, position: usize) -> Type<'c> {
        let plain = buffer_type(Side::Arguments.types(function)[position]);
        self.attribute(function, position, LAYOUT)
            .and_then(|layout| plain.with_layout(layout))
            .unwrap_or(plain)
    }

    /// Completes a function's type, once its tensors are memrefs.
    pub(super) fn apply_layouts(&self, function: Op<'c>) {
        let count = Side::Arguments.types(function).len();
        let parameters: Vec<_> =
            (0..count).map(|position| self.parameter_type(function, position)).collect();
        let ty = function.context().function_type(&parameters, &Side::Results.types(function));
        function.set_attribute("function_type", ty.to_attribute());
    }
}
