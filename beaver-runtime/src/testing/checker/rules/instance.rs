//! Builds ops in the shape of a rule's left side, with a block argument for each value that it leaves open.
//!
//! Types and attributes are chosen from the ops' definitions. Those do not say everything, so many choices give an op
//! that is not valid, and are dropped. The rule's own code then decides whether it matches.

use super::choices::Choices;
use super::samples::Pool;
use crate::ffi::{Type as RawType, verify};
use crate::ir::{
    Attribute, Block, Builder, Definition, Given, Op, Request, Type, Value, Variables,
    check_verifiable, declared_attribute,
};
use crate::pass::rules::building::splat_constant;
use crate::pass::rules::shape::{OpShape, Shape, is_getter_of};
use crate::support::Error;
use beaver_plan::__internal::dialect::{Constraint, Count, Group, Holds, ItemForm, Trait};

/// A constant whose number the rule leaves open.
pub(super) struct OpenConstant<'a> {
    pub(super) name: &'static str,
    pub(super) value: Value<'a>,
    /// The dialect of the op that uses it.
    pub(super) dialect: &'static str,
}

pub(super) struct Instance<'a> {
    pub(super) root: Op<'a>,
    /// The name of each of the block's arguments.
    pub(super) inputs: Vec<String>,
    pub(super) constants: Vec<OpenConstant<'a>>,
}

/// One try at building a left side. Each function gives `None` if the choices so far lead nowhere.
pub(super) struct Draft<'d, 'a> {
    b: &'d Builder<'a>,
    block: Block<'a>,
    pool: &'d Pool<'a>,
    choices: &'d mut Choices,
    named: Vec<(&'static str, Vec<Value<'a>>)>,
    inputs: Vec<String>,
    constants: Vec<OpenConstant<'a>>,
    /// Why MLIR or the builder refused an op.
    refusal: Option<Error>,
}

/// An operand's place in its op.
#[derive(Clone, Copy)]
struct Place {
    definition: Definition<'static>,
    constraint: &'static Constraint,
    /// Its type, if that is already settled.
    ty: Option<RawType<'static>>,
}

impl OpShape {
    /// What the rule says of an operand or an attribute.
    fn part(&self, name: &str) -> Option<&Shape> {
        let position = self.names.iter().position(|own| *own == name);
        let argument = position.and_then(|position| self.arguments.get(position));
        let named = self.parts.iter().find(|(getter, _)| is_getter_of(getter, name));
        named.map(|(_, shape)| shape).or(argument)
    }
}

impl<'d, 'a> Draft<'d, 'a> {
    /// Builds `left` in `block`, where `b` must stand. The error is the reason why these choices fail, if there is one.
    pub(super) fn build(
        b: &'d Builder<'a>,
        block: Block<'a>,
        pool: &'d Pool<'a>,
        choices: &'d mut Choices,
        left: &'static OpShape,
    ) -> Result<Instance<'a>, Option<Error>> {
        let mut draft = Self {
            b,
            block,
            pool,
            choices,
            named: Vec::new(),
            inputs: Vec::new(),
            constants: Vec::new(),
            refusal: None,
        };
        let root = draft.op(left, None).ok_or(draft.refusal)?;
        Ok(Instance { root, inputs: draft.inputs, constants: draft.constants })
    }

    fn keep<T>(&mut self, outcome: Result<T, Error>) -> Option<T> {
        outcome.map_err(|error| self.refusal = Some(error)).ok()
    }

    fn ty(&mut self, place: Place) -> Option<Type<'a>> {
        if let Some(settled) = place.ty {
            return Some(self.b.session.ty(settled));
        }
        let allowed = |types: &[Type<'a>]| {
            let is_allowed =
                |ty: &Type<'a>| Variables::new(place.definition).accept(place.constraint, ty.raw);
            Vec::from_iter(types.iter().copied().filter(is_allowed))
        };
        let mut types = allowed(&self.pool.usual);
        if types.is_empty() {
            types = allowed(&self.pool.others);
        }
        self.choices.pick(&types)
    }

    fn input(&mut self, name: &str, place: Place) -> Option<Value<'a>> {
        let ty = self.ty(place)?;
        self.inputs.push(name.to_owned());
        self.keep(self.b.add_argument(self.block, ty))
    }

    fn known(&self, name: &str) -> Option<Vec<Value<'a>>> {
        self.named.iter().find(|(known, _)| *known == name).map(|(_, values)| values.clone())
    }

    fn value(&mut self, shape: &'static Shape, place: Place) -> Option<Value<'a>> {
        let dialect = place.definition.name.split('.').next().unwrap_or_default();
        let constant = |b, scalar, ty| splat_constant(b, dialect, scalar, ty).ok().flatten();
        match shape {
            Shape::Any => self.input("_", place),
            Shape::Named(name, inner) => {
                let value = match (self.known(name), inner) {
                    (Some(values), _) => return values.first().copied(),
                    (None, Shape::Any) => self.input(name, place)?,
                    (None, inner) => self.value(inner, place)?,
                };
                self.named.push((name, vec![value]));
                Some(value)
            }
            Shape::Op(inner) => {
                let op = self.op(inner, place.ty)?;
                let results = &Definition::of(op.raw)?.op.results;
                let position =
                    results.iter().position(|group| is_getter_of(inner.result, &group.name));
                op.result(position.unwrap_or(0)).ok()
            }
            Shape::Number(typed) => {
                let ty = self.ty(place)?;
                constant(self.b, typed(ty.element().unwrap_or(ty))?, ty)
            }
            Shape::Constant(name) => {
                let ty = self.ty(place)?;
                let mut numbers = self.pool.few_constants(ty.element().unwrap_or(ty)).into_iter();
                let value = numbers.find_map(|number| constant(self.b, number, ty))?;
                self.constants.push(OpenConstant { name, value, dialect });
                Some(value)
            }
            Shape::Present(inner) => self.value(inner, place),
            Shape::Equal(_) | Shape::List(_) | Shape::Absent => None,
        }
    }

    fn operands(
        &mut self,
        shape: Option<&'static Shape>,
        group: &'static Group,
        definition: Definition<'static>,
        variables: &mut Variables<'static>,
    ) -> Option<Vec<Value<'a>>> {
        let mut name = None;
        let mut shape = shape.unwrap_or(&Shape::Absent);
        if let (Shape::Named(own, inner), false) = (shape, group.count == Count::One) {
            if let Some(values) = self.known(own) {
                return Some(values);
            }
            name = Some(*own);
            shape = inner;
        }
        let shapes = match (shape, group.count) {
            (Shape::Absent, _) => Vec::new(),
            (Shape::List(items), _) => items.iter().collect(),
            (Shape::Any, Count::Optional) => vec![shape; self.choices.pick(&[1, 0])?],
            (Shape::Any, Count::Variadic) => vec![shape; self.choices.pick(&[1, 2, 0])?],
            _ => vec![shape],
        };
        let mut values = Vec::new();
        for shape in shapes {
            let constraint = &group.constraint;
            let ty = variables.infer(self.b.session.context, constraint);
            let place = Place { definition, constraint, ty };
            let value = match (name, shape) {
                (Some(name), Shape::Any) => self.input(name, place)?,
                _ => self.value(shape, place)?,
            };
            if !variables.accept(constraint, value.raw.ty()) {
                return None;
            }
            values.push(value);
        }
        self.named.extend(name.map(|name| (name, values.clone())));
        Some(values)
    }

    fn number(&mut self, ty: RawType<'static>) -> Option<Attribute<'a>> {
        self.choices.pick(&self.pool.few_constants(self.b.session.ty(ty)))
    }

    fn any_attribute(
        &mut self,
        definition: Definition<'static>,
        holds: &'static Holds,
    ) -> Option<Given<'a>> {
        let context = self.b.session.context;
        let anywhere = Place { definition, constraint: &Constraint::Any, ty: None };
        let list = |draft: &mut Self, lengths, inner| {
            let length = draft.choices.pick(lengths)?;
            (0..length).map(|_| draft.any_attribute(definition, inner)).collect::<Option<_>>()
        };
        Some(match holds {
            Holds::Bool | Holds::Unit => Given::Bool(self.choices.pick(&[false, true])?),
            Holds::Integer | Holds::Index | Holds::SizedInteger(..) => {
                Given::Integer(self.number(context.integer_type(64))?.as_integer()?)
            }
            Holds::Float | Holds::F32 => Given::Float(self.number(context.f64_type())?.as_float()?),
            Holds::Text => Given::Text("text".to_owned()),
            Holds::Type => Given::Type(self.ty(anywhere)?),
            Holds::Attribute => {
                let ty = self.ty(anywhere)?;
                Given::Attribute(self.number(ty.raw)?)
            }
            Holds::Case(item, _) => {
                let numbering =
                    definition.dialect.described.definition.items[*item].numbering.as_ref()?;
                Given::Integer(self.choices.pick(&numbering.values)? as i64)
            }
            Holds::Declared(name) => {
                let item = declared_attribute(context, definition.dialect, name).item();
                if item.form != ItemForm::Enum {
                    return None;
                }
                Given::Case(self.choices.pick(&Vec::from_iter(&item.cases))?)
            }
            Holds::Optional(inner) => Given::List(list(self, &[1, 0][..], inner)?),
            Holds::List(inner) => Given::List(list(self, &[1, 0, 2], inner)?),
            Holds::DenseArray(_) => Given::List(list(self, &[1, 0, 2], &Holds::Integer)?),
            _ => return None,
        })
    }

    fn attribute(
        &mut self,
        shape: &Shape,
        definition: Definition<'static>,
        holds: &'static Holds,
    ) -> Option<Given<'a>> {
        let inside = match holds {
            Holds::List(inner) | Holds::Optional(inner) => inner,
            _ => &Holds::Integer,
        };
        match shape {
            Shape::Any => self.any_attribute(definition, holds),
            Shape::Named(_, inner) => self.attribute(inner, definition, holds),
            Shape::Equal(given) => given(),
            Shape::List(items) => {
                let items = items.iter().map(|item| self.attribute(item, definition, inside));
                items.collect::<Option<_>>().map(Given::List)
            }
            Shape::Present(inner) => {
                Some(Given::List(vec![self.attribute(inner, definition, inside)?]))
            }
            Shape::Absent => Some(Given::List(Vec::new())),
            Shape::Op(_) | Shape::Constant(_) | Shape::Number(_) => None,
        }
    }

    fn result_types(
        &mut self,
        definition: Definition<'static>,
        variables: &mut Variables<'static>,
        wanted: Option<RawType<'static>>,
    ) -> Option<Vec<Option<Type<'a>>>> {
        let op = definition.op;
        let mut types = Vec::new();
        for (group, needs_type) in
            op.defined().zip(definition.dialect.described.definition.needs_types(op))
        {
            if needs_type && !op.has(Trait::InfersTypes) {
                let constraint = &group.constraint;
                let ty = variables.infer(self.b.session.context, constraint).or(wanted);
                let ty = self.ty(Place { definition, constraint, ty })?;
                variables.accept(constraint, ty.raw);
                types.push(Some(ty));
            } else {
                types.push(None);
            }
        }
        Some(types)
    }

    fn op(&mut self, shape: &'static OpShape, wanted: Option<RawType<'static>>) -> Option<Op<'a>> {
        let Some(definition) = Definition::named(self.b.session.context, shape.name) else {
            let message = format!("the dialect of `{}` is not in the plan", shape.name);
            return self.keep(crate::ir::refuse(message, "add it with `dialect`"));
        };
        self.keep(self.b.session.require_own_op(shape.name))?;
        let mut variables = Variables::new(definition);
        let wanted = if definition.op.results.len() == 1 { wanted } else { None };
        if wanted.is_some_and(|ty| !variables.accept(&definition.op.results[0].constraint, ty)) {
            return None;
        }
        let mut operands = Vec::new();
        for group in &definition.op.operands {
            operands.push(self.operands(
                shape.part(&group.name),
                group,
                definition,
                &mut variables,
            )?);
        }
        let mut required = Vec::new();
        let mut optional = Vec::new();
        for (position, field) in definition.op.attributes.iter().enumerate() {
            let part = shape.part(&field.name);
            if field.is_required() || !(definition.is_upstream() || field.has_default()) {
                required.push(self.attribute(part?, definition, &field.holds)?);
            } else if let Some(part) = part {
                optional.push((position, self.attribute(part, definition, &field.holds)?));
            }
        }
        let types = self.result_types(definition, &mut variables, wanted)?;
        let request = Request {
            operands: &Vec::from_iter(operands.iter().map(Vec::as_slice)),
            attributes: &required,
            successors: &[],
            types: &Vec::from_iter(types.iter().map(Option::as_slice)),
            more_regions: 0,
        };
        let op = self.keep(self.b.make_op(definition, request))?;
        for (field, given) in &optional {
            self.keep(self.b.set_field(definition, op, *field, given))?;
        }
        self.keep(check_verifiable(op.raw).and_then(|()| verify(op.raw)))?;
        Some(op)
    }
}
