//! Ops, values and blocks, for reading. Every change goes through a [`Builder`](super::Builder).

use super::definition::{Definition, read_attribute, read_field};
use super::misuse::refuse;
use super::op_names::check_op_name;
use super::session::Session;
use super::soundness::check_verifiable;
use crate::ffi::{
    Attr, Block as RawBlock, Op as RawOp, Region as RawRegion, Style, Type as RawType,
    Value as RawValue,
};
use crate::support::{Location, Result};
use std::fmt;

macro_rules! public_handle {
    ($(#[$about:meta])* $name:ident($raw:ident)) => {
        $(#[$about])*
        #[derive(Clone, Copy)]
        pub struct $name<'a> {
            pub(crate) raw: $raw<'static>,
            pub(crate) session: &'a Session,
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.raw == other.raw
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.raw.hash(state);
            }
        }
    };
}

public_handle! {
    /// An operation.
    Op(RawOp)
}

public_handle! {
    /// An op's result or a block's argument.
    Value(RawValue)
}

public_handle! {
    /// A list of ops, with arguments.
    Block(RawBlock)
}

public_handle! {
    /// A list of blocks inside an op.
    Region(RawRegion)
}
public_handle! {
    /// A type. It displays as MLIR writes it.
    Type(RawType)
}

public_handle! {
    /// A constant that is part of an op. It displays as MLIR writes it.
    Attribute(Attr)
}

impl Session {
    pub(crate) fn root(&self) -> Op<'_> {
        self.op(self.root)
    }

    pub(crate) fn attribute(&self, raw: Attr<'_>) -> Attribute<'_> {
        Attribute { raw: raw.unbound(), session: self }
    }

    pub(crate) fn value(&self, raw: RawValue<'_>) -> Value<'_> {
        Value { raw: raw.unbound(), session: self }
    }

    pub(crate) fn ty(&self, raw: RawType<'_>) -> Type<'_> {
        Type { raw: raw.unbound(), session: self }
    }

    pub(crate) fn op(&self, raw: RawOp<'_>) -> Op<'_> {
        Op { raw: raw.unbound(), session: self }
    }
}

impl<'a> Op<'a> {
    /// Its name, such as `arith.addf`.
    pub fn name(self) -> String {
        self.raw.name().into_owned()
    }

    /// Its name up to the first dot, such as `arith`.
    pub fn dialect(self) -> &'a str {
        // Only an unregistered op can have a name that is not UTF-8.
        str::from_utf8(self.raw.dialect()).unwrap_or("\u{FFFD}")
    }

    /// Whether that is its name. A name that one of MLIR's dialects lacks fails the pass afterwards.
    pub fn is(self, name: &str) -> bool {
        let is_it = self.raw.is(name);
        if !is_it && let Err(error) = check_op_name(self.session.context, name, false) {
            self.session.note_mistake(error);
        }
        is_it
    }

    /// Whether it, or an op around it, has been erased.
    pub fn is_erased(self) -> bool {
        self.session.is_erased(self.raw)
    }

    /// Its place in a source, if it has one.
    pub fn location(self) -> Option<Location> {
        self.raw.context().note_location_read();
        Location::of(self.raw.location())
    }

    /// Its operands.
    pub fn operands(self) -> Vec<Value<'a>> {
        self.raw.operands().map(|raw| Value { raw, session: self.session }).collect()
    }

    /// Its results.
    pub fn results(self) -> Vec<Value<'a>> {
        self.raw.results().map(|raw| Value { raw, session: self.session }).collect()
    }

    fn part<T>(self, what: &str, index: usize, found: Option<T>) -> Result<T> {
        self.session.check_op(self.raw)?;
        let missing = || {
            refuse(format!("`{}` has no {what} {index}", self.name()), "count from 0")
                .map_err(|error| error.located(self.raw.location()))
        };
        found.map_or_else(missing, Ok)
    }

    /// One operand, counted from 0.
    ///
    /// # Errors
    ///
    /// If it has no such part, or has been erased.
    pub fn operand(self, index: usize) -> Result<Value<'a>> {
        self.part("operand", index, self.raw.operand_at(index))
            .map(|raw| Value { raw, session: self.session })
    }

    /// One result, counted from 0.
    ///
    /// # Errors
    ///
    /// If it has no such part, or has been erased.
    pub fn result(self, index: usize) -> Result<Value<'a>> {
        self.part("result", index, self.raw.result_at(index))
            .map(|raw| Value { raw, session: self.session })
    }

    /// One group of operands, counted from 0, of an op that has `operandSegmentSizes`.
    ///
    /// # Errors
    ///
    /// If it has no such part, or has been erased.
    pub fn operand_group(self, index: usize) -> Result<Vec<Value<'a>>> {
        let sizes = self.raw.integers("operandSegmentSizes");
        let mut rest = self.operands().into_iter();
        self.part(
            "operand group",
            index,
            sizes.into_iter().map(|size| rest.by_ref().take(size as usize).collect()).nth(index),
        )
    }

    /// The blocks that it may branch to.
    pub fn successors(self) -> Vec<Block<'a>> {
        self.raw.successors().map(|raw| Block { raw, session: self.session }).collect()
    }

    /// Whether every way to `other` passes this op first. An op does not dominate itself, or those inside it.
    pub fn dominates(self, other: Op<'a>) -> bool {
        self.raw != self.session.root
            && self
                .raw
                .block()
                .is_some_and(|home| self.session.dominates(home, Some(self.raw), other.raw))
    }

    /// The attribute `name`, inherent or not, or the native property of that name.
    pub fn attribute(self, name: &str) -> Option<Attribute<'a>> {
        read_attribute(self.raw, name).map(|raw| Attribute { raw, session: self.session })
    }

    /// All its attributes and native properties, in the order of their names.
    pub fn attributes(self) -> Vec<(String, Attribute<'a>)> {
        let mut entries = self.raw.attributes().entries();
        let fields = Definition::of(self.raw).into_iter().flat_map(|found| &found.op.attributes);
        for field in fields.filter(|field| field.is_property) {
            entries.extend(
                read_field(self.raw, field).map(|value| (field.name.as_str().into(), value)),
            );
        }
        entries.sort_by(|left, right| left.0.cmp(&right.0));
        entries
            .into_iter()
            .map(|(name, raw)| (name.into_owned(), self.session.attribute(raw)))
            .collect()
    }

    /// The op around it, except outside the op that the pass runs on.
    pub fn parent(self) -> Option<Op<'a>> {
        self.block()?.parent()
    }

    /// The block that it is in, with the same exception.
    pub fn block(self) -> Option<Block<'a>> {
        let raw = if self.raw == self.session.root { None } else { self.raw.block() }?;
        Some(Block { raw, session: self.session })
    }

    /// The ops around it, from its parent out to the op that the pass runs on.
    pub fn ancestors(self) -> impl Iterator<Item = Op<'a>> + use<'a> {
        std::iter::successors(self.parent(), |op| op.parent())
    }

    /// The op after it in its [block](Self::block).
    pub fn next(self) -> Option<Op<'a>> {
        self.block()?;
        self.raw.next().map(|raw| self.session.op(raw))
    }

    /// The op before it in its [block](Self::block).
    pub fn previous(self) -> Option<Op<'a>> {
        self.block()?;
        self.raw.previous().map(|raw| self.session.op(raw))
    }

    /// The blocks of all its regions.
    pub fn blocks(self) -> Vec<Block<'a>> {
        self.raw.blocks().map(|raw| Block { raw, session: self.session }).collect()
    }

    /// Its regions.
    pub fn regions(self) -> Vec<Region<'a>> {
        self.raw.regions().map(|raw| Region { raw, session: self.session }).collect()
    }

    /// Its first block.
    ///
    /// # Errors
    ///
    /// If it has no such part, or has been erased.
    pub fn body(self) -> Result<Block<'a>> {
        self.part("block", 0, self.raw.blocks().next())
            .map(|raw| Block { raw, session: self.session })
    }

    /// melior's handle to it.
    pub fn to_melior(self) -> melior::ir::OperationRef<'a, 'a> {
        self.raw.context().note_location_read();
        self.session.indexes().stop_keeping();
        self.raw.to_melior()
    }
}

impl<'a> Value<'a> {
    /// Its type.
    pub fn ty(self) -> Type<'a> {
        Type { raw: self.raw.ty(), session: self.session }
    }

    /// The op whose result it is.
    pub fn defining_op(self) -> Option<Op<'a>> {
        self.raw.defining_op().map(|raw| self.session.op(raw))
    }

    /// The block whose argument it is.
    pub fn owner_block(self) -> Option<Block<'a>> {
        self.raw.owner_block().map(|raw| Block { raw, session: self.session })
    }

    /// Its number among its op's results or its block's arguments, counted from 0.
    pub fn position(self) -> usize {
        self.raw.position()
    }

    /// The ops that use it, once for each use.
    pub fn users(self) -> Vec<Op<'a>> {
        self.uses().into_iter().map(|(user, _)| user).collect()
    }

    /// The ops that use it, each with the position of that operand.
    pub fn uses(self) -> Vec<(Op<'a>, usize)> {
        self.raw
            .uses()
            .into_iter()
            .map(|(raw, index)| (self.session.op(raw), index))
            .filter(|(user, _)| !user.is_erased())
            .collect()
    }

    /// Whether any op uses it. Unlike [`uses`](Self::uses), this takes the same time for any number.
    pub fn is_used(self) -> bool {
        self.raw.users().any(|user| !self.session.is_erased(user))
    }

    /// Whether it has exactly one use, which is as quick to tell.
    pub fn has_one_use(self) -> bool {
        self.raw.users().filter(|user| !self.session.is_erased(*user)).take(2).count() == 1
    }

    /// Whether it is defined on every way to `op`, so that `op` may use it.
    pub fn dominates(self, op: Op<'a>) -> bool {
        self.session.value_dominates(self.raw, op.raw)
    }

    /// Its value, if it is a constant. In a folder, that includes an operand that MLIR has found to be one.
    pub fn constant(self) -> Option<Attribute<'a>> {
        self.session.constant(self.raw).map(|raw| self.session.attribute(raw))
    }

    /// melior's handle to it.
    pub fn to_melior(self) -> melior::ir::Value<'a, 'a> {
        self.raw.ty().context().note_location_read();
        self.session.indexes().stop_keeping();
        self.raw.to_melior()
    }
}

impl<'a> Block<'a> {
    /// Its arguments.
    pub fn arguments(self) -> Vec<Value<'a>> {
        self.raw.arguments().map(|raw| Value { raw, session: self.session }).collect()
    }

    /// The ops directly in it.
    pub fn ops(self) -> Vec<Op<'a>> {
        self.raw.ops().map(|raw| self.session.op(raw)).collect()
    }

    /// Its last op, if that is a terminator.
    pub fn terminator(self) -> Option<Op<'a>> {
        self.raw.terminator().map(|raw| self.session.op(raw))
    }

    /// The region that holds it.
    pub fn region(self) -> Option<Region<'a>> {
        self.raw.region().map(|raw| Region { raw, session: self.session })
    }

    /// The op that holds it.
    pub fn parent(self) -> Option<Op<'a>> {
        self.raw.parent().map(|raw| self.session.op(raw))
    }

    /// melior's handle to it.
    pub fn to_melior(self) -> melior::ir::BlockRef<'a, 'a> {
        if let Some(op) = self.raw.parent() {
            op.context().note_location_read();
        }
        self.session.indexes().stop_keeping();
        self.raw.to_melior()
    }
}

impl<'a> Region<'a> {
    /// Its blocks.
    pub fn blocks(self) -> Vec<Block<'a>> {
        self.raw.blocks().map(|raw| Block { raw, session: self.session }).collect()
    }

    /// Its first block.
    ///
    /// # Errors
    ///
    /// If it has none.
    pub fn entry(self) -> Result<Block<'a>> {
        let first = self.raw.blocks().next().map(|raw| Block { raw, session: self.session });
        first.map_or_else(|| refuse("this region has no block", "add one with `add_block`"), Ok)
    }

    /// The arguments of its first block.
    pub fn arguments(self) -> Vec<Value<'a>> {
        self.entry().map(Block::arguments).unwrap_or_default()
    }
}

impl fmt::Debug for Region<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Region").field(&self.blocks()).finish()
    }
}

impl fmt::Display for Op<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_erased() {
            write!(formatter, "<erased {}>", self.name())
        } else if self.raw.walk().any(|op| check_verifiable(op).is_err()) {
            write!(formatter, "<malformed {}>", self.name())
        } else {
            formatter.write_str(self.raw.print(Style::Local).trim_end())
        }
    }
}

impl fmt::Debug for Op<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Op({})", self.name())
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Value({})", self.ty())
    }
}

impl fmt::Debug for Block<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Block").field(&self.ops()).finish()
    }
}
