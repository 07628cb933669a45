//! What MLIR's C++ takes for granted about an op, beyond what its definition says.
//!
//! Each rule here keeps an op's verifier or its type inference from reading what is not there. `tests/all/any_op.rs`
//! finds the ops that need one. A rule may run on operands of any type, and must refuse nothing that is valid.

use super::definition::Definition;
use super::op_groups::Role;
use crate::ffi::{Attr, Op, Parts, Type, Value};
use beaver_plan::__internal::dialect::Trait;

type Checked = Result<(), String>;

/// An op that fits its definition, or the parts that one is about to be made of.
struct Subject<'s, 'c> {
    definition: Definition<'s>,
    operands: &'s [Value<'c>],
    attribute: &'s dyn Fn(&str) -> Option<Attr<'c>>,
}

impl<'c> Subject<'_, 'c> {
    fn group(&self, name: &str) -> &[Value<'c>] {
        let groups = &self.definition.op.operands;
        let runs = Role::Operand
            .runs(groups, self.operands.len(), || (self.attribute)(Role::Operand.segments()));
        let position = groups.iter().position(|group| group.name == name);
        position
            .zip(runs.ok())
            .map_or(&[], |(position, runs)| &self.operands[runs[position].clone()])
    }

    fn ty(&self, group: &str) -> Option<Type<'c>> {
        self.group(group).first().map(|value| value.ty())
    }

    fn rank(&self, group: &str) -> Option<usize> {
        self.ty(group)?.rank()
    }

    fn integers(&self, name: &str) -> Vec<i64> {
        (self.attribute)(name).and_then(Attr::integers).unwrap_or_default()
    }
}

fn require(holds: bool, fault: &str) -> Checked {
    if holds { Ok(()) } else { Err(fault.to_owned()) }
}

fn one_index_for_each_axis(op: &Subject<'_, '_>, count: usize) -> Checked {
    match op.ty("memref") {
        Some(ty) if ty.rank().is_some_and(|rank| rank != count) => {
            Err(format!("was given {count} indices into `{ty}`, and needs one for each axis"))
        }
        _ => Ok(()),
    }
}

fn check(op: &Subject<'_, '_>) -> Checked {
    match op.definition.name {
        "memref.load" | "memref.store" => one_index_for_each_axis(op, op.group("indices").len()),
        "arith.select" => {
            let has_lanes = |group| op.ty(group).is_some_and(|ty| ty.element().is_some());
            require(
                !has_lanes("condition") || has_lanes("true_value"),
                "needs an `i1` to choose between two scalars",
            )
        }
        _ if op.definition.op.has(Trait::FillsRegion) => {
            let output = op.definition.op.operands.last().map_or("", |last| &last.name);
            require(
                op.group(output).len() == 1 && op.rank(output).is_some(),
                "needs one output, with a rank",
            )
        }
        _ => Ok(()),
    }
}

#[inline]
pub(super) fn check_given(definition: Definition<'_>, parts: Parts<'_, '_>) -> Checked {
    let attribute = |wanted: &str| {
        parts.attributes.iter().find(|(name, _)| *name == wanted).map(|(_, value)| *value)
    };
    check(&Subject { definition, operands: parts.operands, attribute: &attribute })
}

pub(super) fn check_op(definition: Definition<'_>, op: Op<'_>, _has_its_blocks: bool) -> Checked {
    let operands = Vec::from_iter(op.operands());
    check(&Subject { definition, operands: &operands, attribute: &|name| op.attribute(name) })
}
