//! Finds the types that a rule's right side leaves out, and makes its constants.
//!
//! An operand's type comes from the op's definition: from a type variable that a sibling or the result has bound, or
//! from a constraint that only one scalar type meets. Failing that, it is a sibling's, if that is allowed.

use super::attempt::{Attempt, Step, Stop};
use super::numbers::Number;
use super::shape::is_getter_of;
use crate::dialects::arith;
use crate::ffi::{Ctx, Type as RawType};
use crate::ir::view::Arguments;
use crate::ir::{Attribute, Builder, Definition, Few, Type, Value, Variables, refuse};
use crate::support::Result;
use beaver_plan::__internal::dialect::Constraint;

/// Which of an op's arguments something is, or is in.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Place {
    At(usize),
    /// An optional part, by its getter.
    Named(&'static str),
}

/// An operand that is still to be built, given the type that its place needs.
#[doc(hidden)]
pub struct Unbuilt<'r, 'a>(pub Place, pub &'r dyn Fn(Option<Type<'a>>) -> Step<Value<'a>>);

/// The one scalar type that meets `constraint`, if just one of the usual ones does.
fn only_scalar(
    context: Ctx<'static>,
    definition: Definition<'static>,
    constraint: &Constraint,
) -> Option<RawType<'static>> {
    let integers = [1, 8, 16, 32, 64].map(|width| context.integer_type(width));
    let others = [context.index_type(), context.f16_type(), context.f32_type(), context.f64_type()];
    let mut allowed = integers
        .into_iter()
        .chain(others)
        .filter(|ty| Variables::new(definition).accept(constraint, *ty));
    let only = allowed.next()?;
    allowed.next().is_none().then_some(only)
}

/// A constant of `ty` whose every element is `scalar`, as `dialect` makes them. It is `None` if `ty` has no such constant.
pub(crate) fn splat_constant<'a>(
    builder: &Builder<'a>,
    dialect: &str,
    scalar: Attribute<'a>,
    ty: Type<'a>,
) -> Result<Option<Value<'a>>> {
    let mut value = scalar;
    if ty.element().is_some() {
        let Some(splat) = ty.raw.dense_of(&[scalar.raw]) else { return Ok(None) };
        value = builder.session.attribute(splat);
    }
    // Asking a dialect costs more than the rest of a rewrite, and these would answer with `arith`'s constant.
    let scalar = ty.raw.scalar();
    if matches!(dialect, "arith" | "math")
        && (scalar.is_signless() || scalar.is_index() || scalar.is_float())
    {
        return arith::constant(builder, value).map(Some);
    }
    let dialect = ty.raw.declared().map_or(dialect, |(item, _)| item.dialect.name());
    builder.materialise_constant(dialect, value, ty)
}

impl<'a> Attempt<'_, 'a> {
    pub fn constant(&self, number: &impl Number, ty: Option<Type<'a>>) -> Step<Value<'a>> {
        let ty = ty.ok_or(Stop::Untyped("constant(..)"))?;
        let scalar = number.write(ty.element().unwrap_or(ty)).ok_or(Stop::Unfit)?;
        let dialect = String::from_utf8_lossy(self.root.raw.dialect());
        let value = splat_constant(self.builder, &dialect, scalar, ty)?.ok_or(Stop::Unfit)?;
        if let Some(op) = value.defining_op() {
            self.note_made(op);
        }
        Ok(value)
    }

    /// Builds the operands of a `V` whose result is `wanted` to have a type, and of whose other arguments these are `known`.
    #[inline]
    pub fn operands<V: Arguments<'a>, const N: usize>(
        &self,
        wanted: Option<Type<'a>>,
        known: &[(Place, Option<Type<'a>>)],
        unbuilt: [Unbuilt<'_, 'a>; N],
    ) -> Step<[Value<'a>; N]> {
        let mut built = Few::new();
        if N > 0 {
            built = self.build_operands((V::NAME, V::NAMES), wanted, known, &unbuilt)?;
        }
        Ok(std::array::from_fn(|position| built[position]))
    }

    fn build_operands(
        &self,
        (op, names): (&str, &[&str]),
        wanted: Option<Type<'a>>,
        known: &[(Place, Option<Type<'a>>)],
        unbuilt: &[Unbuilt<'_, 'a>],
    ) -> Step<Few<Value<'a>>> {
        let session = self.builder.session;
        let Some(definition) = Definition::named(session.context, op) else {
            let message = format!("the dialect of `{op}` is not in the plan");
            return Ok(refuse(message, "add it to the plan with `dialect`")?);
        };
        let constraint_at = |place: Place| {
            let group = definition.op.operands.iter().find(|group| match place {
                Place::At(position) => names.get(position) == Some(&&*group.name),
                Place::Named(getter) => is_getter_of(getter, &group.name),
            });
            group.map_or(&Constraint::Any, |group| &group.constraint)
        };
        let mut variables = Variables::new(definition);
        let mut neighbours = Few::new();
        for (place, ty) in known {
            if let Some(ty) = ty {
                variables.accept(constraint_at(*place), ty.raw);
                neighbours.push(ty.raw);
            }
        }
        if let (Some(ty), [result]) = (wanted, &definition.op.results[..]) {
            variables.accept(&result.constraint, ty.raw);
        }

        let mut built = Few::from_elem(None, unbuilt.len());
        let mut may_guess = false;
        loop {
            let mut untyped = None;
            let mut has_progressed = false;
            for (slot, Unbuilt(place, build)) in built.iter_mut().zip(unbuilt) {
                if slot.is_some() {
                    continue;
                }
                let constraint = constraint_at(*place);
                let mut ty = variables.infer(session.context, constraint);
                if ty.is_none() && may_guess {
                    let is_allowed = |ty: &_| Variables::new(definition).accept(constraint, *ty);
                    ty = only_scalar(session.context, definition, constraint)
                        .or_else(|| neighbours.iter().copied().find(is_allowed));
                }
                match self.tentatively(|| build(ty.map(|raw| session.ty(raw)))) {
                    Ok(value) => {
                        variables.accept(constraint, value.raw.ty());
                        neighbours.push(value.raw.ty());
                        *slot = Some(value);
                        has_progressed = true;
                    }
                    Err(Stop::Untyped(what)) => untyped = Some(what),
                    Err(other) => return Err(other),
                }
            }
            match untyped {
                None => return Ok(built.into_iter().flatten().collect()),
                Some(what) if may_guess && !has_progressed => return Err(Stop::Untyped(what)),
                Some(_) => may_guess = !has_progressed,
            }
        }
    }
}
