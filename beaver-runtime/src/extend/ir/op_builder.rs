//! Creates any op by its name.

use super::builder::Builder;
use super::handles::{Block, Op, Type, Value};
use super::refusal::refuse;
use super::types::IntoAttribute;
use crate::base::error::{Error, Result};
use crate::native::handles::{Attr, Loc};
use crate::native::ir::{OwnedOp, Parts};
use crate::native::wording::{VerifierFault, verifier_fault};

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
    /// Starts any op, such as `math.sqrt`.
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

    /// Appends result types. Without any, an op with no regions infers them if MLIR knows how.
    pub fn results(mut self, results: impl IntoIterator<Item = Type<'a>>) -> Self {
        self.results.get_or_insert_default().extend(results);
        self
    }

    /// Sets an attribute.
    pub fn attribute(mut self, name: &'b str, value: impl IntoAttribute<'a>) -> Self {
        self.attributes.retain(|(earlier, _)| *earlier != name);
        match check_attribute_name(name)
            .and_then(|()| value.into_attribute(self.builder)?.into_attribute(self.builder))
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
        let (operands, results) = (
            builder.raw_values(&self.operands)?,
            builder.raw_types(self.results.as_deref().unwrap_or_default())?,
        );
        let parts = Parts {
            operands: &operands,
            results: &results,
            attributes: &self.attributes,
            successors: &successors,
            regions: self.regions,
        };
        let context = builder.session.context;
        let is_declared =
            name.split_once('.').is_some_and(|(dialect, _)| context.declared(dialect).is_some());
        if self.regions > 0 || is_declared || !context.is_registered(name) {
            return builder.place_checked(OwnedOp::create(name, location, parts));
        }
        if self.results.is_some() || !context.infers_types(name) {
            self.check_structure(parts)?;
            return builder.place(OwnedOp::create(name, location, parts), true);
        }
        // Verifying stops at a wrong number of results, before it looks at the operands.
        let unknown = [context.none_type(); 4];
        for count in 1..=unknown.len() {
            if self.check_structure(Parts { results: &unknown[..count], ..parts })? {
                break;
            }
        }
        let inferred = builder.checked(&format!("infer the result types of `{name}`"), || {
            OwnedOp::infer(name, location, parts)
        });
        builder.place(
            inferred.map_err(|error| {
                error
                    .with_help("check its operands, or give the types with `results`")
                    .located(location)
            })?,
            true,
        )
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

    /// Inference, folding and effects all read operands and attributes unchecked, so a trial op is
    /// verified first. Other faults may yet be mended, and are left to the verifier. Returns
    /// whether the number of results was right.
    fn check_structure(&self, parts: Parts<'_, 'static>) -> Result<bool> {
        let trial =
            self.builder.place(OwnedOp::create(self.name, self.location, parts), false)?.raw;
        let (_, diagnostics) = self.builder.session.context.capturing(|| trial.verify());
        trial.erase();
        let Some(error) = diagnostics.iter().find(|diagnostic| diagnostic.is_error()) else {
            return Ok(true);
        };
        match verifier_fault(error) {
            VerifierFault::Structure => refuse(
                &error.message,
                "check its operands and attributes against the op's definition",
            )
            .map_err(|error| error.located(self.location)),
            VerifierFault::ResultCount => Ok(false),
            VerifierFault::Other => Ok(true),
        }
    }
}

pub(super) fn check_attribute_name(name: &str) -> Result<()> {
    if name.is_empty() { refuse("an attribute's name is empty", "give it a name") } else { Ok(()) }
}
