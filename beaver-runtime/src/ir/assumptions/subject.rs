//! An op as a rule reads it, and the checks that several dialects share.

use crate::ffi::{Attr, Op, Type, Value};
use crate::ir::definition::Definition;
use crate::ir::op_groups::Role;
use beaver_plan::__internal::dialect::Count;

pub(in crate::ir) enum Fault {
    Wrong(String),
    /// A setter may still mend it, so it is an error only once the op is to be verified.
    Unfinished(String),
}

pub(super) type Checked = Result<(), Fault>;

pub(super) fn require(holds: bool, fault: &str) -> Checked {
    if holds { Ok(()) } else { Err(Fault::Wrong(fault.to_owned())) }
}

pub(super) fn require_later(holds: bool, fault: &str) -> Checked {
    if holds { Ok(()) } else { Err(Fault::Unfinished(fault.to_owned())) }
}

/// An op that fits its definition, or the parts that one is about to be made of.
pub(super) struct Subject<'s, 'c> {
    pub(super) definition: Definition<'s>,
    pub(super) operands: &'s [Value<'c>],
    /// There are none yet if MLIR is to infer them.
    pub(super) results: &'s [Type<'c>],
    pub(super) successors: usize,
    pub(super) attribute: &'s dyn Fn(&str) -> Option<Attr<'c>>,
    pub(super) made: Option<Op<'c>>,
}

impl<'s, 'c> Subject<'s, 'c> {
    pub(super) fn dialect(&self) -> &'s str {
        &self.definition.dialect.described.definition.name
    }

    /// Its name without its dialect's.
    pub(super) fn name(&self) -> &'s str {
        &self.definition.op.name
    }

    pub(super) fn group(&self, name: &str) -> &'s [Value<'c>] {
        let groups = &self.definition.op.operands;
        let segments = || (self.attribute)(Role::Operand.segments());
        let position = groups.iter().position(|group| group.name == name);
        match (position, Role::Operand.runs(groups, self.operands.len(), segments)) {
            (Some(position), Ok(runs)) => &self.operands[runs[position].clone()],
            _ => &[],
        }
    }

    pub(super) fn ty(&self, group: &str) -> Option<Type<'c>> {
        self.group(group).first().map(|value| value.ty())
    }

    pub(super) fn rank(&self, group: &str) -> Option<usize> {
        self.ty(group)?.rank()
    }

    /// The types of its operands and its results.
    pub(super) fn types(&self) -> impl Iterator<Item = Type<'c>> {
        self.operands.iter().map(|value| value.ty()).chain(self.results.iter().copied())
    }

    pub(super) fn has(&self, attribute: &str) -> bool {
        (self.attribute)(attribute).is_some()
    }

    pub(super) fn integer(&self, name: &str) -> Option<i64> {
        (self.attribute)(name)?.as_integer()
    }

    pub(super) fn integers(&self, name: &str) -> Vec<i64> {
        (self.attribute)(name).and_then(Attr::integers).unwrap_or_default()
    }

    pub(super) fn elements(&self, name: &str) -> Vec<Attr<'c>> {
        (self.attribute)(name).and_then(Attr::elements).unwrap_or_default()
    }

    /// The length of a group of operands or of a list in an attribute, which is 0 if the op has neither.
    pub(super) fn length(&self, name: &str) -> usize {
        match (self.attribute)(name) {
            Some(list) => {
                list.elements().map_or_else(|| self.integers(name).len(), |all| all.len())
            }
            None => self.group(name).len(),
        }
    }

    /// Requires an entry of `list` for each of `other`.
    pub(super) fn pairs(&self, list: &str, other: &str) -> Checked {
        if self.length(list) == self.length(other) {
            return Ok(());
        }
        Err(Fault::Unfinished(format!("needs as many `{list}` as `{other}`")))
    }

    pub(super) fn has_axis(&self, attribute: &str, rank: Option<usize>) -> Checked {
        match (self.integer(attribute), rank) {
            (Some(axis), _) if axis < 0 || rank.is_some_and(|rank| axis >= rank as i64) => {
                Err(Fault::Wrong(format!("has no axis {axis} to be its `{attribute}`")))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn has_a_list_for_each_successor(&self) -> Checked {
        let op = self.definition.op;
        let fixed = op.successors.iter().filter(|group| group.count == Count::One).count();
        match op.operands.iter().find_map(|group| group.lengths.as_ref()) {
            Some(lengths) if fixed < op.successors.len() => require_later(
                self.length(lengths) + fixed == self.successors,
                "needs one list of operands for each successor",
            ),
            _ => Ok(()),
        }
    }

    /// The number of arguments of the entry block of each region that has one.
    pub(super) fn argument_counts(&self) -> impl Iterator<Item = usize> + use<'c> {
        let regions = self.made.into_iter().flat_map(Op::regions);
        regions.filter_map(|region| Some(region.blocks().next()?.arguments().len()))
    }

    pub(super) fn fills_its_regions(&self) -> Checked {
        let regions = self.made.map_or(0, |op| op.regions().len());
        require(self.argument_counts().count() == regions, "needs a block in each of its regions")
    }
}
