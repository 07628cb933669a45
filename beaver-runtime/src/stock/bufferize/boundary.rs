//! Which tensor arguments a function may write, and how they are laid out.

use crate::dialects::WRITABLE;
use crate::dialects::func::{ConstantOp, FuncOp};
use crate::ir::{Attribute, Builder, FunctionType, Op, Type};
use crate::stock::functions::Functions;
use crate::stock::shorthand::walk;
use crate::stock::types::buffer_type;
use crate::support::Result;
use rustc_hash::FxHashSet;

const LAYOUT: &str = "bufferization.buffer_layout";
const ACCESS: &str = "bufferization.access";

pub(super) struct Boundaries<'a> {
    pub(super) functions: Functions<'a>,
    /// An indirect call knows only a function's type, so these must do with the plain rule.
    addressed: FxHashSet<Op<'a>>,
}

impl<'a> Boundaries<'a> {
    pub(super) fn of(module: Op<'a>) -> Self {
        let functions = Functions::of(module);
        let addresses = walk(module).filter(|op| op.isa::<ConstantOp>());
        let addressed = addresses.filter_map(|op| Some(*functions.named_by(op)?)).collect();
        Self { functions, addressed }
    }

    fn attribute(
        &self,
        function: FuncOp<'a>,
        position: usize,
        name: &str,
    ) -> Option<Attribute<'a>> {
        if self.addressed.contains(&function) {
            return None;
        }
        function.argument_attribute(position, name)
    }

    pub(super) fn is_writable(&self, function: FuncOp<'a>, position: usize) -> bool {
        let attribute = |name| self.attribute(function, position, name);
        attribute(WRITABLE).and_then(Attribute::as_bool).unwrap_or_else(|| {
            let access = attribute(ACCESS).and_then(Attribute::as_string);
            matches!(access.as_deref(), Some("write" | "read-write"))
        })
    }

    /// The type that the parameter at `position`, which is now of type `ty`, will have.
    pub(super) fn parameter_type(
        &self,
        function: FuncOp<'a>,
        position: usize,
        ty: Type<'a>,
    ) -> Type<'a> {
        let plain = buffer_type(ty);
        let layout = self.attribute(function, position, LAYOUT);
        layout
            .and_then(|layout| plain.raw.with_layout(layout.raw))
            .map_or(plain, |raw| ty.session.ty(raw))
    }

    /// Completes a function's type, once its tensors are memrefs.
    pub(super) fn apply_layouts(&self, b: &Builder<'a>, function: FuncOp<'a>) -> Result<()> {
        let mut parameters = function.argument_types();
        for (position, ty) in parameters.iter_mut().enumerate() {
            *ty = self.parameter_type(function, position, *ty);
        }
        function.set_function_type(b, *FunctionType::new(b, &parameters, &function.result_types())?)
    }
}
