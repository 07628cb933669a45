//! Creates any op by its name.

use super::attribute_names::check_attribute_name;
use super::builder::Builder;
use super::definition::Definition;
use super::edit_parts::put_property;
use super::handles::{Block, Op, Type, Value};
use super::make::{Named, check_kept};
use super::misuse::refuse_op;
use super::op_definition::{check_field, check_lengths, check_parts, check_region_count};
use super::op_groups::Role;
use super::types::IntoAttribute;
use super::variables::Variables;
use crate::ffi::{Attr, Loc, OwnedOp, Parts};
use crate::support::{Error, Result};
use beaver_plan::__internal::dialect::{Count, Group, Trait};

/// An op that is being described. [`Builder::op`] starts one.
#[must_use = "call `build` or `value` to create the op"]
pub struct OpBuilder<'b, 'a> {
    builder: &'b Builder<'a>,
    name: &'b str,
    location: Loc<'static>,
    operands: Vec<Value<'a>>,
    results: Option<Vec<Type<'a>>>,
    attributes: Vec<(&'b str, Attr<'static>)>,
    successors: Vec<Block<'a>>,
    regions: usize,
    mistake: Option<Error>,
}

impl<'a> Builder<'a> {
    /// Starts any op by its name, such as `math.sqrt`. The functions in [`dialects`](crate::dialects) have `cargo build`
    /// check the same.
    #[track_caller]
    pub fn op<'b>(&'b self, name: &'b str) -> OpBuilder<'b, 'a> {
        let (operands, attributes, successors) = Default::default();
        OpBuilder {
            builder: self,
            name,
            location: self.location(),
            operands,
            results: None,
            attributes,
            successors,
            regions: 0,
            mistake: None,
        }
    }
}

impl<'b, 'a> OpBuilder<'b, 'a> {
    /// Appends operands.
    pub fn operands(mut self, operands: impl IntoIterator<Item = Value<'a>>) -> Self {
        self.operands.extend(operands);
        self
    }

    /// Appends operands in the groups of the op's definition, empty ones too, and works out `operandSegmentSizes`.
    pub fn operand_groups(mut self, groups: &[&[Value<'a>]]) -> Self {
        let session = self.builder.session;
        let sizes: Vec<_> = groups.iter().map(|group| group.len() as i32).collect();
        self.operands.extend(groups.concat());
        self.attribute("operandSegmentSizes", session.attribute(session.context.dense_i32(&sizes)))
    }

    /// Appends result types. Without any, an op with no regions infers them if MLIR knows how.
    pub fn results(mut self, results: impl IntoIterator<Item = Type<'a>>) -> Self {
        self.results.get_or_insert_default().extend(results);
        self
    }

    /// Sets an attribute.
    pub fn attribute(mut self, name: &'b str, value: impl IntoAttribute<'a>) -> Self {
        self.attributes.retain(|(earlier, _)| *earlier != name);
        match value
            .into_attribute(self.builder)
            .and_then(|value| value.into_attribute(self.builder))
        {
            Ok(value) => self.attributes.push((name, value.raw)),
            Err(error) => self.mistake = self.mistake.or(Some(error)),
        }
        self
    }

    /// Appends the blocks that a branch may go to.
    pub fn successors(mut self, blocks: impl IntoIterator<Item = Block<'a>>) -> Self {
        self.successors.extend(blocks);
        self
    }

    /// Gives it `count` empty regions, for [`Builder::add_block`] to fill.
    pub fn regions(self, count: usize) -> Self {
        Self { regions: count, ..self }
    }

    /// Creates the op at the builder's position.
    ///
    /// # Errors
    ///
    /// If there is no such op, its operands or attributes do not fit its definition, or its result types cannot be
    /// inferred.
    pub fn build(self) -> Result<Op<'a>> {
        let Self { builder, name, location, .. } = self;
        self.mistake.clone().map_or(Ok(()), Err)?;
        builder.session.require_op(name)?;
        let successors = builder.raw_successors(name, &self.successors)?;
        let operands = builder.raw_values(&self.operands)?;
        let results = builder.raw_types(self.results.as_deref().unwrap_or_default())?;
        let context = builder.session.context;
        let definition = Definition::named(context, name);
        for (attribute, _) in &self.attributes {
            check_attribute_name(definition, attribute).map_err(|error| error.located(location))?;
        }
        let is_property = |name: &str| {
            definition.and_then(|known| known.field(name)).is_some_and(|field| field.is_property)
        };
        let attributes = Named::from_iter(
            self.attributes.iter().copied().filter(|(name, _)| !is_property(name)),
        );
        let parts = Parts {
            operands: &operands,
            results: &results,
            attributes: &attributes,
            successors: &successors,
            regions: self.regions,
        };
        let is_inferred = self.results.is_none() && self.regions == 0;
        let op = match definition {
            Some(definition) if definition.is_upstream() => {
                let asks_mlir = is_inferred && definition.op.has(Trait::InfersTypes);
                self.check_upstream(definition, parts, asks_mlir)
                    .map_err(|fault| refuse_op(definition, location, &fault))?;
                let (op, _) = builder.create_checked(
                    definition,
                    context.op_name(name),
                    location,
                    parts,
                    asks_mlir,
                )?;
                for field in definition.op.attributes.iter().filter(|field| field.is_property) {
                    if let Some(value) = self.given(&field.name) {
                        put_property(op.op(), field, Some(value));
                    }
                }
                op
            }
            Some(definition) => {
                let op = OwnedOp::create(name, location, parts);
                check_parts(definition, op.op())
                    .map_err(|fault| refuse_op(definition, location, &fault))?;
                op
            }
            None if is_inferred && context.is_registered(name) && context.infers_types(name) => {
                builder.infer((name, context.op_name(name)), location, parts)?
            }
            None => OwnedOp::create(name, location, parts),
        };
        for (name, value) in &attributes {
            check_kept(op.op(), name, *value)?;
        }
        let op = builder.insert_owned(op, true)?;
        builder.session.mark_unchecked(op.raw);
        Ok(op)
    }

    /// Creates the op, and returns its first result.
    ///
    /// # Errors
    ///
    /// As for [`build`](Self::build), or if the op has no result.
    pub fn value(self) -> Result<Value<'a>> {
        self.build()?
            .result(0)
            .map_err(|error| error.with_help("give its type with `results`, or use `build`"))
    }

    fn given(&self, name: &str) -> Option<Attr<'static>> {
        self.attributes.iter().find(|(own, _)| *own == name).map(|(_, value)| *value)
    }

    /// An op with regions is made in several steps, so its types and its missing attributes are checked only at the end.
    fn check_upstream(
        &self,
        definition: Definition<'static>,
        parts: Parts<'_, 'static>,
        asks_mlir: bool,
    ) -> Result<(), String> {
        let wanted = definition.op;
        let runs = |role: Role, groups: &[Group], total: usize| {
            // MLIR starts each size at zero.
            let zeros = || self.builder.session.context.dense_i32(&vec![0; groups.len()]);
            let may_be_empty = total == 0 && groups.iter().all(|group| group.count != Count::One);
            role.runs(groups, total, || {
                self.given(role.segments()).or_else(|| may_be_empty.then(zeros))
            })
        };
        let operands = runs(Role::Operand, &wanted.operands, parts.operands.len())?;
        for field in &wanted.attributes {
            match self.given(&field.name) {
                None if parts.regions > 0 && field.is_required() => {
                    self.builder.session.may_be_malformed.set(true)
                }
                value => check_field(definition, field, value)?,
            }
        }
        check_lengths(definition, &operands, |name| self.given(name))?;
        runs(Role::Successor, &wanted.successors, parts.successors.len())?;
        check_region_count(definition, parts.regions)?;
        if parts.regions == 0 {
            let types = parts.operands.iter().map(|operand| operand.ty());
            Variables::new(definition).require_all(
                Role::Operand,
                &wanted.operands,
                operands,
                types,
            )?;
        }
        if !asks_mlir {
            runs(Role::Result, &wanted.results, parts.results.len())
                .map_err(|fault| fault + "; give their types with `results`")?;
        }
        Ok(())
    }
}
