//! Leaves out the passes over memory that make no difference: a tensor that is computed twice, or only to be overwritten.

use super::super::generic::{Generic, Operand};
use super::super::queries::{Result, is_any, values_of, walk};
use super::shapes::{empty, erase_unused, is_pure_generic, replace, sizes};
use super::views::{elementwise_source, on_tensors};
use beaver_runtime::dialects::{func, linalg, tensor};
use beaver_runtime::ir::{Attribute, Block, Builder, Op, Type, Value};
use rustc_hash::FxHashMap;

/// Gives an op that writes all of an output and reads none of it an empty one, in place of a fill or the like.
pub(super) fn drop_overwritten<'a>(b: &'a Builder<'a>, mut generic: Generic<'a>) -> Result {
    for at in generic.input_count..generic.operands.len() {
        let Operand { value, axes } = generic.operands[at].clone();
        let is_overwritten = !generic.reads(at)
            && generic
                .loops_for_result(at - generic.input_count, &Operand::whole(value).axes)
                .is_some();
        if is_overwritten && value.has_one_use() && elementwise_source(value).is_some() {
            let output = Operand { value: empty(b, &sizes(b, value)?, value)?, axes };
            generic.set_operand(b, at, output)?;
            erase_unused(b, value)?;
        }
    }
    Ok(())
}

#[derive(PartialEq, Eq, Hash)]
enum Part<'a> {
    Op(String, Vec<(String, Attribute<'a>)>),
    Type(Type<'a>),
    Outer(Value<'a>),
    /// A value that the op itself defines, by its number.
    Inner(usize),
}

/// The ops so far, by all that decides their results.
#[derive(Default)]
pub(super) struct Computed<'a>(FxHashMap<(Block<'a>, Vec<Part<'a>>), Op<'a>>);

/// Sharing such a result can cost no copy, since no op wants its buffer.
fn is_only_read(value: Value<'_>) -> bool {
    value.uses().into_iter().all(|(user, at)| match linalg::GenericOp::of(user) {
        Some(generic) => at < generic.inputs().len(),
        None => is_any!(user, func::CallOp, tensor::ExtractOp, tensor::DimOp),
    })
}

/// One empty tensor is as good as another of its sizes.
fn parts_of(op: Op<'_>) -> Vec<Part<'_>> {
    let own = FxHashMap::from_iter(walk(op).flat_map(values_of).zip(0..));
    let mut parts = Vec::new();
    for inner in walk(op) {
        parts.push(Part::Op(inner.name(), inner.attributes()));
        parts.extend(values_of(inner).map(|value| Part::Type(value.ty())));
        for operand in inner.operands() {
            if let Some(number) = own.get(&operand) {
                parts.push(Part::Inner(*number));
            } else if let Some(empty) = operand.defined_by::<tensor::EmptyOp>() {
                parts.push(Part::Type(operand.ty()));
                parts.extend(empty.dynamic_sizes().into_iter().map(Part::Outer));
            } else {
                parts.push(Part::Outer(operand));
            }
        }
    }
    parts
}

impl<'a> Computed<'a> {
    /// Replaces `op` by an equal one that is before it in its block.
    pub(super) fn reuse(&mut self, b: &Builder<'a>, op: Op<'a>) -> Result {
        // The parts do not say where an inner region ends.
        let is_flat = || walk(op).skip(1).all(|inner| inner.regions().is_empty());
        let computes = op.isa::<tensor::SplatOp>()
            || on_tensors(op).is_some() && is_pure_generic(op) && is_flat();
        let (true, Some(block)) =
            (computes && op.results().into_iter().all(is_only_read), op.block())
        else {
            return Ok(());
        };
        let earlier = self.0.entry((block, parts_of(op))).or_insert(op);
        if earlier.is_erased() {
            *earlier = op;
        }
        if *earlier == op { Ok(()) } else { replace(b, op, &earlier.results()) }
    }
}
