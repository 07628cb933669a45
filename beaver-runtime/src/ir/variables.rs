//! Checks types against an op's constraints, and works out those that the constraints leave no choice in.

use super::definition::{Definition, Scope};
use super::op_groups::{Role, Runs, are_single};
use crate::ffi::{Attr, Ctx, Declared, Op, Type, Value};
use beaver_plan::__internal::dialect::{Constraint, Field, Group, Holds, ItemName, Sign};
use smallvec::SmallVec;

pub(super) fn is_item(
    dialect: Scope<'_>,
    name: &ItemName,
    found: Option<(Declared<'_>, Attr<'_>)>,
) -> bool {
    found.is_some_and(|(found, _)| {
        found.item().name == name.name && found.dialect.name() == dialect.described.dialect_of(name)
    })
}

/// The types that one op's variables have turned out to be.
pub(crate) struct Variables<'c> {
    definition: Definition<'c>,
    bound: SmallVec<[Option<Type<'c>>; 2]>,
    /// Whether a type was let through because it depends on a variable that was not bound yet.
    pub(super) has_guessed: bool,
}

impl<'c> Variables<'c> {
    #[inline]
    pub(crate) fn new(definition: impl Into<Definition<'c>>) -> Self {
        let definition = definition.into();
        let count = definition.op.variables.len();
        let bound = if count <= 2 {
            SmallVec::from_buf_and_len([None; 2], count)
        } else {
            SmallVec::from_elem(None, count)
        };
        Self { definition, bound, has_guessed: false }
    }

    /// Whether `ty` meets `constraint`. The first type that meets a variable binds it.
    pub(crate) fn accept(&mut self, constraint: &Constraint, ty: Type<'c>) -> bool {
        let Definition { op, dialect, .. } = self.definition;
        match constraint {
            Constraint::Any => true,
            Constraint::Integer => ty.integer_width().is_some(),
            Constraint::Float => ty.is_float(),
            Constraint::Tensor => ty.is_tensor(),
            Constraint::MemRef => ty.is_memref(),
            Constraint::Vector => ty.is_vector(),
            Constraint::Exact(_) => self.infer(ty.context(), constraint) == Some(ty),
            Constraint::Declared(name) => is_item(dialect, name, ty.declared()),
            &Constraint::Variable(variable) => match self.bound[variable] {
                Some(bound) if bound == ty => true,
                // Most of MLIR's ops let one type know a size that another leaves open. Their verifiers compare those.
                Some(bound) => {
                    self.definition.is_upstream()
                        && !ty.is_vector()
                        && ty.is_tensor() == bound.is_tensor()
                        && ty.element().is_some_and(|element| bound.element() == Some(element))
                        && self.accept(&op.variables[variable].1, ty)
                }
                None => {
                    let is_met = self.accept(&op.variables[variable].1, ty);
                    self.bound[variable] = is_met.then_some(ty);
                    is_met
                }
            },
            Constraint::Shared(shared) => {
                self.accept(&dialect.described.definition.constraints[*shared], ty)
            }
            Constraint::AnyOf(all) if self.definition.is_upstream() || self.bound.is_empty() => {
                all.iter().any(|each| self.accept(each, ty))
            }
            Constraint::AnyOf(all) => {
                let before = SmallVec::<[_; 2]>::from_slice(&self.bound);
                all.iter().any(|each| {
                    let is_met = self.accept(each, ty);
                    if !is_met {
                        self.bound.copy_from_slice(&before);
                    }
                    is_met
                })
            }
            Constraint::AllOf(all) => all.iter().all(|each| self.accept(each, ty)),
            Constraint::Element(inner) => ty
                .element()
                .or_else(|| ty.complex_part())
                .is_some_and(|own| self.accept(inner, own)),
            Constraint::Kind(name) if name.ends_with('.') => ty.kind().starts_with(name.as_bytes()),
            Constraint::Kind(name) => ty.kind() == name.as_bytes(),
            Constraint::Width(width) => ty.bits() == Some(*width),
            Constraint::Sign(Sign::Signless) => ty.is_signless(),
            Constraint::Sign(Sign::Unsigned) => ty.is_unsigned(),
            Constraint::Sign(Sign::Signed) => {
                ty.integer_width().is_some() && !ty.is_signless() && !ty.is_unsigned()
            }
            Constraint::Rank(least, most) => {
                ty.rank().is_some_and(|rank| (*least..=most.unwrap_or(rank)).contains(&rank))
            }
            Constraint::Sparse => ty.is_sparse(),
            Constraint::Predicate(position, _) => {
                dialect.loaded.is_some_and(|loaded| loaded.behaviour.satisfies(*position, ty))
            }
            Constraint::Inside(all) => all.iter().enumerate().all(|(position, each)| {
                ty.inside(position).is_some_and(|inner| self.accept(each, inner))
            }),
            Constraint::Like(variable, element) => {
                let model = self.infer(ty.context(), &Constraint::Variable(*variable));
                self.has_guessed |= model.is_none();
                model.is_none_or(|model| model.with_element(ty.scalar()) == ty)
                    && self.accept(element, ty.scalar())
            }
        }
    }

    /// One of the dialect's own types, if `inner` settles each of its parameters.
    fn declared_type(
        &self,
        context: Ctx<'c>,
        name: &ItemName,
        inner: &[Constraint],
    ) -> Option<Type<'c>> {
        let loaded = self.definition.dialect.loaded.filter(|_| name.dialect.is_none())?;
        let item = loaded.at(loaded.described.definition.item(&name.name, true)?);
        let fields = &item.item().parameters;
        if fields.len() != inner.len()
            || !fields.iter().all(|field| matches!(field.holds, Holds::Type | Holds::TypeOf(_)))
        {
            return None;
        }
        if inner.is_empty() {
            return item.make(context, &[]).as_type();
        }
        let types = inner.iter().map(|each| self.infer(context, each).map(Type::to_attribute));
        item.make_verified(context, &types.collect::<Option<Vec<_>>>()?).ok()?.as_type()
    }

    /// Binds the variables that the type in an attribute, or of it, stands for.
    pub(crate) fn require_attribute(
        &mut self,
        field: &Field,
        value: Attr<'c>,
    ) -> Result<(), String> {
        let Some(constraint) = field.constraint() else { return Ok(()) };
        let ty = if matches!(field.present(), Holds::Typed(_)) {
            value.own_type()
        } else {
            value.as_type()
        };
        if ty.is_some_and(|ty| self.accept(constraint, ty)) {
            return Ok(());
        }
        Err(format!(
            "the type of attribute '{}' must be {}, but got `{value}`",
            field.name,
            self.wanted(constraint)
        ))
    }

    /// The one type that can meet `constraint`, if there is just one.
    pub(crate) fn infer(&self, context: Ctx<'c>, constraint: &Constraint) -> Option<Type<'c>> {
        let loaded = self.definition.dialect.loaded;
        match constraint {
            Constraint::Exact(text) => loaded?.exact_types.get()?.get(text).copied(),
            Constraint::Declared(name) => self.declared_type(context, name, &[]),
            Constraint::Shared(shared) => {
                self.infer(context, &loaded?.described.definition.constraints[*shared])
            }
            Constraint::Like(variable, element) => {
                let model = self.infer(context, &Constraint::Variable(*variable))?;
                // MLIR would crash on a shaped type whose elements cannot be its own.
                let element = self
                    .infer(context, element)
                    .filter(|element| model.element().is_none() || element.element().is_none());
                Some(model.with_element(element?))
            }
            Constraint::AllOf(all) => match &all[..] {
                [Constraint::Declared(name), Constraint::Inside(inner)] => {
                    self.declared_type(context, name, inner)
                }
                _ => all.iter().find_map(|each| self.infer(context, each)),
            },
            &Constraint::Variable(variable) => self.bound[variable]
                .or_else(|| self.infer(context, &self.definition.op.variables[variable].1)),
            _ => None,
        }
    }

    /// Binds the op's only variable if `group` is just that, and returns whether it did. The verifier checks the bound.
    #[inline]
    pub(crate) fn assume(&mut self, group: &Group, ty: Type<'c>) -> bool {
        let ([slot @ None], Constraint::Variable(_)) = (&mut self.bound[..], &group.constraint)
        else {
            return false;
        };
        *slot = Some(ty);
        true
    }

    /// As `infer` for the constraint of `group`, and quick where that is a variable which is bound.
    #[inline]
    pub(crate) fn infer_group(&self, context: Ctx<'c>, group: &Group) -> Option<Type<'c>> {
        if let Constraint::Variable(variable) = group.constraint
            && let Some(ty) = self.bound[variable]
        {
            return Some(ty);
        }
        self.infer(context, &group.constraint)
    }

    /// As [`accept`](Self::accept), for the value at `index`, with the reason for a refusal.
    #[inline]
    pub(crate) fn require(
        &mut self,
        role: Role,
        group: &Group,
        index: usize,
        ty: Type<'c>,
    ) -> Result<(), String> {
        // Most values are of any type, or of one that an earlier value has bound.
        let is_known = match group.constraint {
            Constraint::Any => true,
            Constraint::Variable(variable) => self.bound[variable] == Some(ty),
            _ => false,
        };
        if is_known || self.accept(&group.constraint, ty) {
            Ok(())
        } else {
            Err(self.refusal(role, group, index, ty))
        }
    }

    #[cold]
    fn refusal(&self, role: Role, group: &Group, index: usize, ty: Type<'c>) -> String {
        format!(
            "{} #{index} (`{}`) must be {}, but got `{ty}`",
            role.noun(),
            group.name,
            self.wanted(&group.constraint)
        )
    }

    fn wanted(&self, constraint: &Constraint) -> String {
        let Definition { op, dialect, .. } = self.definition;
        let described = dialect.described.constraint(op, constraint);
        match constraint
            .variables()
            .find_map(|variable| Some((&op.variables[variable].0, self.bound[variable]?)))
        {
            Some((name, bound)) if matches!(constraint, Constraint::Variable(_)) => {
                format!("`{bound}`, like the other uses of `{name}`")
            }
            Some((name, bound)) => format!("{described}, where `{name}` is `{bound}`"),
            None => described,
        }
    }

    pub(super) fn require_all(
        &mut self,
        role: Role,
        groups: &[Group],
        runs: Runs,
        mut types: impl Iterator<Item = Type<'c>>,
    ) -> Result<(), String> {
        for (group, run) in groups.iter().zip(runs) {
            for (index, ty) in run.zip(types.by_ref()) {
                self.require(role, group, index, ty)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn require_values(
        &mut self,
        op: Op<'c>,
        role: Role,
        groups: &[Group],
        values: impl ExactSizeIterator<Item = Value<'c>>,
    ) -> Result<(), String> {
        if !are_single(groups, values.len()) {
            let runs = role.runs_of(op, groups, values.len())?;
            return self.require_all(role, groups, runs, values.map(Value::ty));
        }
        for (index, (group, value)) in groups.iter().zip(values).enumerate() {
            self.require(role, group, index, value.ty())?;
        }
        Ok(())
    }
}
