//! Changes types throughout a module, in place.

use super::functions::functions;
use super::inspect::defined_values;
use super::shorthand::walk;

use crate::ir::{Builder, FunctionType, Op, Type};
use crate::support::Result;

/// Changes the type of every value inside `module`, and of each of its functions. `change` is given a function's type
/// whole, and [`map_signature`] takes that apart.
pub(super) fn retype<'a>(
    b: &Builder<'a>,
    module: Op<'a>,
    change: impl Fn(Type<'a>) -> Result<Type<'a>>,
) -> Result<()> {
    for value in walk(module).flat_map(defined_values) {
        b.set_type(value, change(value.ty())?)?;
    }
    for function in functions(module) {
        function.set_function_type(b, change(function.function_type())?)?;
    }
    Ok(())
}

/// A function type with each input and result changed, and any other type as it is.
pub(super) fn map_signature<'a>(
    b: &Builder<'a>,
    ty: Type<'a>,
    change: &dyn Fn(Type<'a>) -> Result<Type<'a>>,
) -> Result<Type<'a>> {
    let Some(signature) = FunctionType::of(ty) else { return Ok(ty) };
    let all = |types: Vec<Type<'a>>| -> Result<Vec<_>> {
        types.into_iter().map(|ty| change(map_signature(b, ty, change)?)).collect()
    };
    Ok(*FunctionType::new(b, &all(signature.inputs())?, &all(signature.results())?)?)
}
