//! Functions, their calls, and the attributes of their arguments and results.

use crate::ffi::{Attr, Op, Type};
use rustc_hash::FxHashMap;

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

    pub(crate) fn types(self, function: Op<'_>) -> Vec<Type<'_>> {
        let ty = function.attribute("function_type").and_then(Attr::as_type);
        let (arguments, results) = ty.and_then(Type::signature).unwrap_or_default();
        match self {
            Self::Arguments => arguments,
            Self::Results => results,
        }
    }

    pub(crate) fn get<'c>(self, function: Op<'c>, position: usize, name: &str) -> Option<Attr<'c>> {
        function.attribute(self.attribute())?.elements()?.get(position)?.entry(name)
    }
}

pub(crate) fn functions(module: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    module.children().filter(|op| op.is("func.func"))
}

/// A module's functions by name.
pub(crate) struct Functions<'c>(FxHashMap<&'c [u8], Op<'c>>);

impl<'c> Functions<'c> {
    pub(crate) fn of(module: Op<'c>) -> Self {
        Self(functions(module).filter_map(|op| Some((op.symbol_name_bytes()?, op))).collect())
    }

    /// The function that a `func.call` calls, or whose address a `func.constant` takes.
    pub(crate) fn named_by(&self, op: Op<'c>) -> Option<Op<'c>> {
        let name = match op.name_bytes() {
            b"func.call" => op.attribute("callee"),
            b"func.constant" => op.attribute("value"),
            _ => None,
        };
        self.0.get(name?.symbol_bytes()?).copied()
    }
}

/// Changes the type of every value and function inside `module`.
pub(crate) fn retype<'c>(module: Op<'c>, change: impl Fn(Type<'c>) -> Type<'c>) {
    for op in module.walk() {
        for value in op.defined_values() {
            value.set_type(change(value.ty()));
        }
    }
    for function in functions(module) {
        if let Some(ty) = function.attribute("function_type").and_then(Attr::as_type) {
            function.set_attribute("function_type", change(ty).to_attribute());
        }
    }
}
