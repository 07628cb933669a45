//! Makes the attribute that a declared default stands for.

use super::format::number_of;
use crate::ffi::{Attr, Ctx, Loaded};
use crate::ir::{check_bounds, declared_attribute, integer_type, is_held};
use beaver_plan::__internal::dialect::{Field, Holds, ItemForm, Literal};

fn from_text<'c>(
    context: Ctx<'c>,
    dialect: &'c Loaded,
    holds: &Holds,
    text: &str,
) -> Option<Attr<'c>> {
    match holds {
        Holds::Text | Holds::SymbolName => Some(context.string(text)),
        Holds::Symbol => Some(context.symbol(text.trim_start_matches('@'))),
        Holds::Case(item, _) => {
            let item = &dialect.described.definition.items[*item];
            context.integer_type(item.numbering.as_ref()?.width).integer(number_of(item, text)?)
        }
        Holds::Declared(name) if !text.starts_with('#') => {
            let declared = declared_attribute(context, dialect, name);
            let parameter = match &declared.item().parameters[..] {
                [] if declared.item().form == ItemForm::Enum => {
                    number_of(declared.item(), text).map(|_| context.string(text))
                }
                [only] => from_text(context, declared.dialect, &only.holds, text),
                _ => None,
            };
            declared.make_verified(context, &[parameter?]).ok()
        }
        _ => context.capturing(|| context.parse_attribute(text)).0,
    }
}

fn made<'c>(
    context: Ctx<'c>,
    dialect: &'c Loaded,
    holds: &Holds,
    literal: &Literal,
) -> Option<Attr<'c>> {
    match (literal, holds) {
        (Literal::Bool(value), _) => Some(context.boolean(*value)),
        (Literal::Integer(value), _) => integer_type(context, holds)?.integer(*value),
        (Literal::Float(value), Holds::F32) => context.f32_type().float(*value),
        (Literal::Float(value), _) => context.f64_type().float(*value),
        (Literal::Text(text), _) => from_text(context, dialect, holds, text),
        (Literal::List(all), Holds::List(inner)) => Some(
            context.array(
                &all.iter()
                    .map(|each| made(context, dialect, inner, each))
                    .collect::<Option<Vec<_>>>()?,
            ),
        ),
        (Literal::List(all), Holds::DenseFloats(width)) => {
            let number =
                |each: &Literal| if let Literal::Float(value) = each { Some(*value) } else { None };
            Some(context.dense_floats(*width, &all.iter().map(number).collect::<Option<Vec<_>>>()?))
        }
        (Literal::List(all), Holds::DenseArray(width)) => {
            let number = |each: &Literal| match *each {
                Literal::Bool(value) => Some(value.into()),
                Literal::Integer(value) => Some(value),
                _ => None,
            };
            context.dense_array(*width, &all.iter().map(number).collect::<Option<Vec<_>>>()?)
        }
        (Literal::List(_), _) => None,
    }
}

/// It is `None` unless the field has a default, and may hold it.
pub(super) fn default_value<'c>(
    context: Ctx<'c>,
    dialect: &'c Loaded,
    field: &Field,
) -> Option<Attr<'c>> {
    let value = made(context, dialect, field.present(), field.default.as_ref()?)?;
    if is_held(dialect, field.present(), value) && check_bounds(field, value).is_ok() {
        Some(value)
    } else {
        None
    }
}
