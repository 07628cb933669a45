//! The attributes of a function's arguments and results.

use crate::ffi;
use crate::ffi::{Attr, Op};
use beaver_plan::__internal::dialect::Trait;

pub(crate) const WRITABLE: &str = "bufferization.writable";

#[derive(Clone, Copy)]
pub(crate) enum Side {
    Arguments,
    Results,
}

impl Side {
    fn attribute(self) -> &'static str {
        match self {
            Self::Arguments => "arg_attrs",
            Self::Results => "res_attrs",
        }
    }

    pub(crate) fn get<'c>(self, function: Op<'c>, position: usize, name: &str) -> Option<Attr<'c>> {
        function.attribute(self.attribute())?.elements()?.get(position)?.entry(name)
    }
}

/// The op of `func` that does what a declared op's mark says.
pub(crate) struct Twin<'c> {
    pub(crate) name: &'static str,
    callee: Option<&'c str>,
}

impl Twin<'_> {
    /// Its name for one of the declared op's attributes.
    pub(crate) fn attribute<'n>(&self, name: &'n str) -> &'n str {
        if self.callee == Some(name) { "callee" } else { name }
    }
}

pub(crate) fn twin_in_func(op: ffi::Op<'_>) -> Option<Twin<'_>> {
    let own = op.declared()?.op();
    let is_function = |op: ffi::Op<'_>| {
        op.is("func.func") || op.declared().is_some_and(|own| own.op().has(Trait::Function))
    };
    let callee = own.callee().filter(|_| own.has(Trait::Call)).map(|field| field.name.as_str());
    let name = match callee {
        Some(_) => "func.call",
        None if own.has(Trait::Call) && op.operand_at(0)?.ty().is_function() => {
            "func.call_indirect"
        }
        None if own.has(Trait::Returns) && is_function(op.parent()?) => "func.return",
        None if is_function(op) => "func.func",
        None => return None,
    };
    Some(Twin { name, callee })
}
