//! The type of Beaver's own passes, each of which is declared beside its code with [`stock_pass!`].
//!
//! A pass's name says who may run it. One that starts with `beaver::` is only a stage of the stock plans. Any plan may
//! name the others, so `tools/update-catalogue` lists them in the catalogue. Those without a `:` are in MLIR's registry
//! too, for schedules. No pass of a user's can have a `:` in its name.

use crate::ffi::{Body, Op};
use crate::ir::{self, Builder, Session, emit};
use crate::support::Result;
use beaver_plan::__private::inventory;

#[derive(Clone, Copy)]
pub(crate) struct StockPass {
    pub(crate) name: &'static str,
    pub(crate) anchor: &'static str,
    /// The dialects of the ops that it may make.
    pub(crate) creates: &'static [&'static str],
    pub(super) run: fn(Op<'_>) -> Result<()>,
}

inventory::collect!(StockPass);

pub(super) const COMMON_DIALECTS: &[&str] =
    &["arith", "bufferization", "cf", "func", "llvm", "math", "memref", "scf", "tensor", "vector"];

/// Declares a pass on a module that may make ops of the [`COMMON_DIALECTS`], unless it says otherwise. Its code
/// is a [`Rewrite`], or is given the raw op.
macro_rules! stock_pass {
    ($name:expr, raw $run:expr $(, $field:ident: $value:expr)*) => {
        beaver_plan::__private::inventory::submit!($crate::stock::passes::StockPass {
            $($field: $value,)*
            ..$crate::stock::passes::StockPass {
                name: $name,
                anchor: beaver_plan::__internal::ROOT,
                creates: $crate::stock::passes::COMMON_DIALECTS,
                run: $run,
            }
        });
    };
    ($name:expr, $rewrite:expr $(, $field:ident: $value:expr)*) => {
        stock_pass!($name, raw |op| $crate::stock::passes::with_builder(op, $rewrite) $(, $field: $value)*);
    };
}

/// Changes one op, or all of a module, with the public builder.
pub(super) type Rewrite = for<'a> fn(&Builder<'a>, ir::Op<'a>) -> Result<()>;

pub(super) fn with_builder(module: Op<'_>, rewrite: Rewrite) -> Result<()> {
    let session = Session::new(module, None);
    rewrite(&Builder::new(&session), session.root())?;
    session.check_well_formed()
}

impl StockPass {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        inventory::iter::<Self>().copied()
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::all().find(|pass| pass.name == name)
    }

    pub(crate) fn is_registered(&self) -> bool {
        !self.name.contains(':')
    }

    pub(crate) fn is_internal(&self) -> bool {
        self.name.starts_with("beaver::")
    }
}

impl Body for StockPass {
    fn duplicate(&self) -> Box<dyn Body> {
        Box::new(*self)
    }

    fn run(&mut self, op: Op<'_>, options: &str) -> bool {
        if !options.trim().is_empty() {
            op.location().emit_error(&format!("`{}` takes no options", self.name));
            return false;
        }
        (self.run)(op).inspect_err(|error| emit(op, error)).is_ok()
    }
}
