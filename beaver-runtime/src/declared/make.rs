//! What the generated builder functions of a declared dialect make its ops, types and attributes with.

use super::views::Key;
use crate::ffi::{Attr, Declared, Loaded, OwnedOp, Parts, Type as RawType};
use crate::ir::{
    Attribute, Block, Builder, Few, IntoAttribute, Op, Role, Type, Value, Variables, check_parts,
    declared_attribute, refuse, refuse_declared,
};
use crate::support::Result;
use beaver_plan::__internal::dialect::{Group, Holds};

/// A parameter or an attribute, as a builder function was given it.
#[doc(hidden)]
pub enum Given<'a> {
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    Type(Type<'a>),
    Attribute(Attribute<'a>),
    Case(&'static str),
    /// A list, or an `Option`.
    List(Vec<Given<'a>>),
}

#[doc(hidden)]
pub trait Give<'a> {
    fn give(self) -> Given<'a>;
}

macro_rules! give {
    ($($kind:ty => $variant:ident;)*) => {$(
        impl<'a> Give<'a> for $kind {
            fn give(self) -> Given<'a> {
                Given::$variant(self.into())
            }
        }
    )*};
}

give! {
    bool => Bool;
    i64 => Integer;
    f64 => Float;
    &str => Text;
    Type<'a> => Type;
    Attribute<'a> => Attribute;
}

impl<'a, T: Give<'a> + Copy> Give<'a> for &[T] {
    fn give(self) -> Given<'a> {
        Given::List(self.iter().copied().map(T::give).collect())
    }
}

impl<'a, T: Give<'a>> Give<'a> for Option<T> {
    fn give(self) -> Given<'a> {
        Given::List(self.into_iter().map(T::give).collect())
    }
}

impl<'a> Builder<'a> {
    fn declared(&self, key: Key, position: usize) -> Result<Declared<'static>> {
        match self.session.context.declared(key.name) {
            Some(dialect) if dialect.digest == key.digest => Ok(dialect.at(position)),
            Some(_) => refuse(
                format!("the plan has another dialect that is named `{}`", key.name),
                "use that one's functions, or rename one of the two",
            ),
            None => refuse(
                format!("the dialect `{}` is not in the plan", key.name),
                format!("add `dialect {};` to the plan", key.name),
            ),
        }
    }

    fn held(&self, dialect: &Loaded, holds: &Holds, given: &Given<'a>) -> Result<Attr<'static>> {
        let context = self.session.context;
        Ok(match (given, holds) {
            (Given::Bool(value), _) => context.boolean(*value),
            (Given::Integer(value), _) => context.i64(*value),
            (Given::Float(value), _) => value.into_attribute(self)?.raw,
            (Given::Text(name), Holds::Symbol) if name.is_empty() => {
                return refuse("a symbol's name is empty", "give it a name");
            }
            (Given::Text(name), Holds::Symbol) => context.symbol(name),
            (Given::Text(text), _) => context.string(text),
            (Given::Type(kind), _) => kind.into_attribute(self)?.raw,
            (Given::Attribute(attribute), _) => attribute.into_attribute(self)?.raw,
            (Given::Case(case), Holds::Declared(name)) => {
                declared_attribute(context, dialect, name).make(context, &[context.string(case)])
            }
            (Given::Case(case), _) => context.string(case),
            (Given::List(all), Holds::List(inner) | Holds::Optional(inner)) => context.array(
                &all.iter()
                    .map(|each| self.held(dialect, inner, each))
                    .collect::<Result<Vec<_>>>()?,
            ),
            (Given::List(_), _) => {
                unreachable!("a builder function takes a list only where one is declared")
            }
        })
    }
}

#[doc(hidden)]
pub fn make_attribute<'a>(
    builder: &Builder<'a>,
    key: Key,
    position: usize,
    given: &[Given<'a>],
) -> Result<Attribute<'a>> {
    let declared = builder.declared(key, position)?;
    // An enum declares no parameter for its case.
    let holds = declared.item().parameters.iter().map(|field| &field.holds).chain([&Holds::Text]);
    let parameters: Vec<_> = given
        .iter()
        .zip(holds)
        .map(|(given, holds)| builder.held(declared.dialect, holds, given))
        .collect::<Result<_>>()?;
    Ok(builder.session.attribute(declared.make_verified(builder.session.context, &parameters)?))
}

#[doc(hidden)]
pub fn make_type<'a>(
    builder: &Builder<'a>,
    key: Key,
    position: usize,
    given: &[Given<'a>],
) -> Result<Type<'a>> {
    Ok(make_attribute(builder, key, position, given)?
        .as_type()
        .expect("a type's view names a type"))
}

/// The types of each group of results, and then of each group of each region's arguments.
fn defined_types<'a>(
    builder: &Builder<'a>,
    declared: Declared<'static>,
    operands: &[&[Value<'a>]],
    given: &[&[Type<'a>]],
) -> Result<Vec<Few<RawType<'static>>>> {
    let op = declared.op();
    let context = builder.session.context;
    let mut variables = Variables::new(declared);
    let mut given = given.iter();
    for (group, values) in op.operands.iter().zip(operands) {
        for value in *values {
            variables.accept(&group.constraint, value.raw.ty());
        }
    }
    let resolve = |(group, needs_type): (&Group, bool)| {
        let types = match needs_type {
            true => builder.raw_types(given.next().copied().unwrap_or_default())?,
            // The operand that should have given the type is wrong, and checking the op will say how.
            false => Few::from_elem(
                variables.infer(context, &group.constraint).unwrap_or(context.none_type()),
                1,
            ),
        };
        for kind in &types {
            variables.accept(&group.constraint, *kind);
        }
        Ok(types)
    };
    op.defined().zip(declared.dialect.described.definition.needs_types(op)).map(resolve).collect()
}

/// Each region gets its first block.
#[doc(hidden)]
#[track_caller]
pub fn make_op<'a>(
    builder: &Builder<'a>,
    key: Key,
    position: usize,
    operands: &[&[Value<'a>]],
    attributes: &[Given<'a>],
    successors: &[&[Block<'a>]],
    types: &[&[Type<'a>]],
) -> Result<Op<'a>> {
    let declared = builder.declared(key, position)?;
    let location = builder.location();
    let wanted = declared.op();
    let context = builder.session.context;
    let name = declared.op_name();
    let values = builder.raw_values(&operands.concat())?;
    let types = defined_types(builder, declared, operands, types)?;
    let (results, mut arguments) = types.split_at(wanted.results.len());
    let mut named = Vec::new();
    for (field, given) in wanted.attributes.iter().zip(attributes) {
        let value = builder.held(declared.dialect, &field.holds, given)?;
        let value =
            if matches!(field.holds, Holds::Optional(_)) { value.element(0) } else { Some(value) };
        named.extend(value.map(|value| (field.name.as_str(), value)));
    }
    named.extend(Role::Operand.counted(
        context,
        &wanted.operands,
        operands.iter().map(|group| group.len()),
    ));
    named.extend(Role::Result.counted(
        context,
        &wanted.results,
        results.iter().map(|group| group.len()),
    ));
    let parts = Parts {
        operands: &values,
        results: &results.iter().flatten().copied().collect::<Few<_>>(),
        attributes: &named,
        successors: &builder.raw_successors(name, &successors.concat())?,
        regions: wanted.regions.len(),
    };
    let op = OwnedOp::create(name, location, parts);
    let mut variables =
        check_parts(declared, op.op()).or_else(|fault| refuse_declared(op.op(), &fault))?;
    for (region, made) in wanted.regions.iter().zip(op.op().regions()) {
        let own = arguments.split_off(..region.arguments.len()).unwrap_or_default();
        let typed: Vec<_> = region
            .arguments
            .iter()
            .zip(own)
            .flat_map(|(group, types)| types.iter().map(move |kind| (group, *kind)))
            .collect();
        for (index, (group, kind)) in typed.iter().enumerate() {
            variables
                .require(Role::Argument, group, index, *kind)
                .or_else(|fault| refuse_declared(op.op(), &fault))?;
        }
        made.add_block(&typed.iter().map(|(_, kind)| *kind).collect::<Vec<_>>(), location);
    }
    builder.insert_owned(op, true)
}
