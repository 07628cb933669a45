//! Reads an op's parts by its definition, for the getters of views.
//!
//! An op is checked against its definition when it is parsed, made or edited, so a getter finds what it expects.

use super::definition::{Definition, is_at_default, read_field};
use super::fields::Read;
use super::handles::{Attribute, Block, Op, Region, Value};
use super::misuse::refuse;
use super::op_groups::Role;
use crate::ffi::DYNAMIC;
use crate::support::Result;
use beaver_plan::__internal::Problem;
use beaver_plan::__internal::dialect::{Count, Group};
use std::ops::Range;

pub(crate) const CHECKED: &str = "an op, type or attribute has the parts that its definition lists";

/// A size, an offset, a stride or an index that is either known now or computed at run time, as MLIR's `OpFoldResult`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MixedSize<'a> {
    /// A number.
    Static(i64),
    /// A value of the type `index`.
    Dynamic(Value<'a>),
}

impl From<i64> for MixedSize<'_> {
    fn from(number: i64) -> Self {
        Self::Static(number)
    }
}

impl<'a> From<Value<'a>> for MixedSize<'a> {
    fn from(value: Value<'a>) -> Self {
        Self::Dynamic(value)
    }
}

impl<'a> MixedSize<'a> {
    /// Its number, if it is static or a constant.
    pub fn constant(self) -> Option<i64> {
        match self {
            Self::Static(number) => Some(number),
            Self::Dynamic(value) => value.constant()?.as_integer(),
        }
    }

    /// The list that `numbers` stands for, with the next of `values` for each that is [`DYNAMIC`](super::DYNAMIC).
    pub fn join(numbers: &[i64], values: &[Value<'a>]) -> Vec<Self> {
        let mut values = values.iter();
        let size = |number: &i64| match *number {
            DYNAMIC if let Some(value) = values.next() => Self::Dynamic(*value),
            known => Self::Static(known),
        };
        numbers.iter().map(size).collect()
    }

    /// The reverse of [`join`](Self::join).
    pub fn split(sizes: &[Self]) -> (Vec<i64>, Vec<Value<'a>>) {
        let mut numbers = Vec::with_capacity(sizes.len());
        let mut values = Vec::new();
        for size in sizes {
            match *size {
                Self::Static(number) => numbers.push(number),
                Self::Dynamic(value) => {
                    numbers.push(DYNAMIC);
                    values.push(value);
                }
            }
        }
        (numbers, values)
    }
}

fn run(op: Op<'_>, role: Role, groups: &[Group], total: usize, group: usize) -> Range<usize> {
    role.runs_of(op.raw, groups, total).expect(CHECKED)[group].clone()
}

impl<'d> Definition<'d> {
    pub(super) fn operand_run(self, op: Op<'_>, group: usize) -> Range<usize> {
        run(op, Role::Operand, &self.op.operands, op.raw.operands().len(), group)
    }

    pub(super) fn successor_run(self, op: Op<'_>, group: usize) -> Range<usize> {
        run(op, Role::Successor, &self.op.successors, op.raw.successors().len(), group)
    }

    pub(crate) fn operands<'a>(
        self,
        op: Op<'a>,
        group: usize,
    ) -> impl Iterator<Item = Value<'a>> + use<'a> {
        self.operand_run(op, group).map(move |index| operand_at(op, index))
    }

    pub(crate) fn results<'a>(
        self,
        op: Op<'a>,
        group: usize,
    ) -> impl Iterator<Item = Value<'a>> + use<'a> {
        let run = run(op, Role::Result, &self.op.results, op.raw.results().len(), group);
        run.map(move |index| result_at(op, index))
    }

    pub(crate) fn successors<'a>(
        self,
        op: Op<'a>,
        group: usize,
    ) -> impl Iterator<Item = Block<'a>> + use<'a> {
        let run = self.successor_run(op, group);
        let blocks = op.raw.successors().take(run.end).skip(run.start);
        blocks.map(move |raw| Block { raw, session: op.session })
    }

    /// The attribute at this position among the declared ones.
    pub(crate) fn attribute<'a>(self, op: Op<'a>, field: usize) -> Option<Attribute<'a>> {
        read_field(op.raw, &self.op.attributes[field]).map(|raw| op.session.attribute(raw))
    }
}

impl Op<'_> {
    /// The positions among all its operands of those that its definition calls `name`.
    ///
    /// # Errors
    ///
    /// If its definition has no such operands.
    pub fn operand_positions(self, name: &str) -> Result<Range<usize>> {
        let groups = Definition::of(self.raw).map_or(&[][..], |definition| &definition.op.operands);
        let runs =
            Role::Operand.runs_of(self.raw, groups, self.raw.operands().len()).unwrap_or_default();
        match groups.iter().zip(runs).find(|(group, _)| group.name == name) {
            Some((_, run)) => Ok(run),
            None => {
                let message = format!("`{}` has no operands that are named `{name}`", self.name());
                refuse(
                    message,
                    Problem::unknown("", name, groups.iter().map(|group| group.name.as_str())).help,
                )
            }
        }
    }
}

#[inline]
pub(crate) fn operand_at(op: Op<'_>, index: usize) -> Value<'_> {
    op.session.value(op.raw.operand_at(index).expect(CHECKED))
}

#[inline]
pub(crate) fn result_at(op: Op<'_>, index: usize) -> Value<'_> {
    op.session.value(op.raw.result_at(index).expect(CHECKED))
}

#[doc(hidden)]
pub fn only<T>(mut group: impl Iterator<Item = T>) -> T {
    group.next().expect(CHECKED)
}

#[doc(hidden)]
pub fn region(op: Op<'_>, index: usize) -> Region<'_> {
    Region { raw: op.raw.regions().nth(index).expect(CHECKED), session: op.session }
}

pub(crate) fn read<'a, T: Read<'a>>(attribute: Option<Attribute<'a>>) -> T {
    T::read_field(attribute).expect(CHECKED)
}

/// Whether each operand and attribute that an op's function does not take is absent or at its default, but for those whose
/// getters are named in `except`, and for flags that only give a compiler more freedom.
pub(crate) fn has_only_defaults(op: Op<'_>, except: &[&str]) -> bool {
    const FREEDOMS: [&str; 10] = [
        "fastmath",
        "fastmathFlags",
        "overflowFlags",
        "noWrapFlags",
        "isExact",
        "nonNeg",
        "isDisjoint",
        "disjoint",
        "alignment",
        "nontemporal",
    ];
    let Some(definition) = Definition::of(op.raw) else { return true };
    let letters = |name: &str| name.replace('_', "").to_lowercase();
    let is_named = |name: &str| except.iter().any(|getter| letters(getter) == letters(name));
    // A declared op's function takes all but the attributes that have a default.
    if !definition.is_upstream() {
        let mut defaulted = definition.op.attributes.iter().filter(|field| field.has_default());
        return defaulted
            .all(|field| is_at_default(definition, op.raw, field) || is_named(&field.name));
    }
    for (position, group) in definition.op.operands.iter().enumerate() {
        if group.count == Count::Optional
            && !definition.operand_run(op, position).is_empty()
            && !is_named(&group.name)
        {
            return false;
        }
    }
    definition.op.attributes.iter().all(|field| {
        field.is_required()
            || FREEDOMS.contains(&&*field.name)
            || is_at_default(definition, op.raw, field)
            || is_named(&field.name)
    })
}
