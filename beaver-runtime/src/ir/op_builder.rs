//! Creates any op by its name.

use super::builder::{Builder, check_declared};
use super::handles::{Block, Op, Type, Value};
use super::misuse::refuse;
use super::soundness::{check_attribute, malformed};
use super::types::IntoAttribute;
use crate::ffi::{Attr, Guarded, Loc, Op as RawOp, OwnedOp, Parts, VerifierFault, verifier_fault};
use crate::support::{Error, Result};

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
        let operands = builder.raw_values(&self.operands)?;
        let results = builder.raw_types(self.results.as_deref().unwrap_or_default())?;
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
        let is_checked_later = self.regions > 0 || is_declared || !context.is_registered(name);
        let op = if is_checked_later || self.results.is_some() || !context.infers_types(name) {
            OwnedOp::create(name, location, parts)
        } else {
            // Verifying stops at a wrong number of results, before it looks at the operands.
            let unknown = [context.none_type(); 4];
            for count in 1..=unknown.len() {
                let trial =
                    OwnedOp::create(name, location, Parts { results: &unknown[..count], ..parts });
                self.check_attributes(trial.op())?;
                if self.try_out(trial, false)?.1 != Some(VerifierFault::ResultCount) {
                    break;
                }
            }
            let inferred = builder.checked(&format!("infer the result types of `{name}`"), || {
                OwnedOp::infer(name, location, parts)
            });
            inferred.map_err(|error| {
                error
                    .with_help("check its operands, or give the types with `results`")
                    .located(location)
            })?
        };
        check_declared(op.op())?;
        self.check_attributes(op.op())?;
        let (op, fault) = if is_checked_later {
            (op, Some(VerifierFault::Other))
        } else {
            self.try_out(op, true)?
        };
        builder.insert_owned(op, true).inspect(|placed| {
            if fault.is_some() {
                builder.session.mark_unchecked(placed.raw);
            }
        })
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

    fn check_attributes(&self, op: RawOp<'static>) -> Result<()> {
        for (name, value) in &self.attributes {
            check_attribute(op, name, *value)?;
        }
        Ok(())
    }

    /// Inference, folding and effects all read operands and attributes unchecked, so the op is verified in its place
    /// first. A fault that may yet be repaired is returned, and left to the verifier.
    fn try_out(
        &self,
        op: OwnedOp<'static>,
        has_results: bool,
    ) -> Result<(OwnedOp<'static>, Option<VerifierFault>)> {
        let trial = self.builder.insert_owned(op, false)?.raw;
        let (verdict, diagnostics) =
            self.builder.session.context.capturing(|| trial.verify_alone());
        let op = trial.take();
        let error = diagnostics.iter().find(|diagnostic| diagnostic.is_error());
        match (verdict, error.map(|error| (error, verifier_fault(error)))) {
            (Guarded::Yes, _) => Ok((op, None)),
            (Guarded::Crashed, _) if has_results => malformed(op.op()),
            (_, Some((error, VerifierFault::Structure))) => refuse(
                &error.message,
                "check its operands and attributes against the op's definition",
            )
            .map_err(|error| error.located(self.location)),
            (_, fault) => Ok((op, Some(fault.map_or(VerifierFault::Other, |(_, fault)| fault)))),
        }
    }
}

pub(super) fn check_attribute_name(name: &str) -> Result<()> {
    if name.is_empty() { refuse("an attribute's name is empty", "give it a name") } else { Ok(()) }
}
