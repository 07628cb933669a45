//! The structure of some IR at one moment, to tell later whether a step has changed it.
//!
//! A context has one copy of each type and attribute, so comparing them costs nothing however large they are. Values and
//! blocks count by their order, so an op that was replaced by an equal one is no change. Locations do not count.

use crate::ffi::{Attr, Op, Type};
use crate::support::Numbers;

#[derive(PartialEq)]
enum Part<'c> {
    Name(&'c [u8]),
    Number(usize),
    Attribute(Option<Attr<'c>>),
    Type(Type<'c>),
}

#[derive(PartialEq)]
pub(super) struct Snapshot<'c>(Vec<Part<'c>>);

impl<'c> Snapshot<'c> {
    pub(super) fn of(root: Op<'c>) -> Self {
        let mut values = Numbers::default();
        let mut blocks = Numbers::default();
        let mut parts = Vec::new();
        for op in root.walk() {
            parts.push(Part::Name(op.name_bytes()));
            parts.extend(op.block().map(|block| Part::Number(blocks.of(block).0)));
            parts.extend(op.properties_and_attributes().into_iter().map(Part::Attribute));
            parts.push(Part::Number(op.operands().len()));
            parts.extend(op.operands().map(|operand| Part::Number(values.of(operand).0)));
            parts.push(Part::Number(op.successors().len()));
            parts.extend(op.successors().map(|block| Part::Number(blocks.of(block).0)));
            for region in op.regions() {
                parts.push(Part::Number(region.blocks().count()));
                for block in region.blocks() {
                    parts.extend([blocks.of(block).0, block.arguments().len()].map(Part::Number));
                }
            }
            for value in op.defined_values() {
                parts.extend([Part::Type(value.ty()), Part::Number(values.of(value).0)]);
            }
        }
        Self(parts)
    }
}
