//! Reads the text of an op, and collects the parts that the op is then made of.

use super::parser::Parser;
use crate::ffi::{self, Attr, Declared, Unresolved};
use crate::ir::{Attribute, IntoAttribute, Session, Type};
use crate::support::Result;
use beaver_plan::__internal::dialect::Trait;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::Deref;

/// The name of a value, such as `%x`, which may be defined later.
#[derive(Clone, Copy)]
pub struct Operand<'a>(
    pub(in crate::declared) Unresolved,
    pub(in crate::declared) PhantomData<&'a ()>,
);

/// A block that an op branches to, which may be defined later.
#[derive(Clone, Copy)]
pub struct Successor<'a>(pub(in crate::declared) ffi::Block<'static>, PhantomData<&'a ()>);

/// A region that has been read, and that must become one of the op's.
#[must_use = "an op has each region that its parser reads"]
pub struct ParsedRegion<'a>(pub(in crate::declared) Option<usize>, PhantomData<&'a ()>);

impl ParsedRegion<'_> {
    /// A region with no blocks, for one that the text leaves out.
    pub fn empty() -> Self {
        Self(None, PhantomData)
    }
}

/// What has been given to an op, apart from its operands' and its results' own lists, which MLIR holds.
#[derive(Default)]
pub(in crate::declared) struct Added {
    pub(in crate::declared) operand_sizes: Vec<usize>,
    pub(in crate::declared) result_sizes: Vec<usize>,
    pub(in crate::declared) attributes: Vec<(String, Attr<'static>)>,
    pub(in crate::declared) regions: Vec<Option<usize>>,
}

/// Reads what follows the name of an op. It has the functions of a [`Parser`] too, and the same errors.
///
/// The parser of a whole op gives it its parts with the `add_` functions, each kind in the declaration's order. That of
/// a directive returns its parts, and adding any is an error.
pub struct OpParser<'a> {
    parser: Parser<'a>,
    raw: ffi::OpParser<'static>,
    declared: Declared<'static>,
    /// A directive has none.
    added: Option<RefCell<Added>>,
}

impl<'a> Deref for OpParser<'a> {
    type Target = Parser<'a>;

    fn deref(&self) -> &Parser<'a> {
        &self.parser
    }
}

/// Reads a region of `declared`, with its implicit terminator and with the block that its text may leave out.
pub(in crate::declared) fn read_region<'c>(
    parser: &ffi::OpParser<'c>,
    declared: Declared<'c>,
    arguments: &[(Unresolved, ffi::Type<'c>)],
    needs_block: bool,
) -> ffi::Parsed<usize> {
    let op = declared.op();
    parser.region(
        arguments,
        needs_block || op.has(Trait::SymbolTable),
        op.implicit_terminator.as_deref(),
    )
}

#[allow(
    clippy::missing_errors_doc,
    reason = "the type's documentation has the one rule for them all"
)]
impl<'a> OpParser<'a> {
    pub(in crate::declared) fn new(
        raw: ffi::OpParser<'_>,
        declared: Declared<'_>,
        session: &'a Session,
        is_whole: bool,
    ) -> Self {
        let dialect = session
            .context
            .declared(declared.dialect.name())
            .expect("an op is parsed in its dialect's context");
        let added = if is_whole { Some(RefCell::default()) } else { None };
        Self {
            parser: Parser::new(*raw, session),
            raw: raw.unbound(),
            declared: dialect.at(declared.position),
            added,
        }
    }

    pub(in crate::declared) fn take_added(&self) -> Added {
        self.added.as_ref().map(RefCell::take).unwrap_or_default()
    }

    fn add<T>(&self, add: impl FnOnce(&mut Added) -> T) -> Result<T> {
        match &self.added {
            Some(added) => Ok(add(&mut added.borrow_mut())),
            None => Err(self
                .error("a directive cannot add to its op")
                .with_help("return what it has read")),
        }
    }

    /// Reads `%name`.
    pub fn operand(&self) -> Result<Operand<'a>> {
        Ok(Operand(self.read("an operand", || self.raw.operand())?, PhantomData))
    }

    /// Reads `^name`.
    pub fn successor(&self) -> Result<Successor<'a>> {
        Ok(Successor(self.read("a block", || self.raw.successor())?, PhantomData))
    }

    /// Reads a region in braces. With `arguments`, its first block has those and no label.
    pub fn region(&self, arguments: &[(Operand<'a>, Type<'a>)]) -> Result<ParsedRegion<'a>> {
        let mut typed = Vec::new();
        for (name, ty) in arguments {
            self.session().check_own(ty.session)?;
            typed.push((name.0, ty.raw));
        }
        let position =
            self.read("a region", || read_region(&self.raw, self.declared, &typed, false))?;
        Ok(ParsedRegion(Some(position), PhantomData))
    }

    /// Reads attributes in braces if there are any, and adds them. `with_keyword` wants `attributes` before them.
    pub fn dictionary(&self, with_keyword: bool) -> Result<()> {
        let entries = self.read("attributes", || self.raw.dictionary(with_keyword))?.entries();
        entries
            .into_iter()
            .try_for_each(|(name, raw)| self.add_attribute(&name, self.session().attribute(raw)))
    }

    /// Adds one declared group of operands, with a type for each.
    pub fn add_operands(&self, operands: &[Operand<'a>], types: &[Type<'a>]) -> Result<()> {
        if operands.len() != types.len() {
            return Err(self.error(format!(
                "expected {} types, but found {}",
                operands.len(),
                types.len()
            )));
        }
        self.add(|added| added.operand_sizes.push(operands.len()))?;
        for (operand, ty) in operands.iter().zip(self.builder().raw_types(types)?) {
            self.read("an operand of that type", || self.raw.add_operand(operand.0, ty))?;
        }
        Ok(())
    }

    /// Adds one declared group of results. An op with `infer` may leave them out.
    pub fn add_results(&self, types: &[Type<'a>]) -> Result<()> {
        self.add(|added| added.result_sizes.push(types.len()))?;
        for ty in self.builder().raw_types(types)? {
            self.raw.add_result(ty);
        }
        Ok(())
    }

    /// Adds an attribute by its name in MLIR. It is an error to add one twice.
    pub fn add_attribute(&self, name: &str, value: impl IntoAttribute<'a>) -> Result<()> {
        let value: Attribute<'a> =
            value.into_attribute(self.builder())?.into_attribute(self.builder())?;
        if name.is_empty()
            || self.add(|added| added.attributes.iter().any(|(earlier, _)| earlier == name))?
        {
            return Err(
                self.error(format!("the attribute `{name}` is given twice, or has no name"))
            );
        }
        self.add(|added| added.attributes.push((name.to_owned(), value.raw)))
    }

    /// Adds the next region.
    pub fn add_region(&self, region: ParsedRegion<'a>) -> Result<()> {
        self.add(|added| added.regions.push(region.0))
    }

    /// Adds the next successor.
    pub fn add_successor(&self, successor: Successor<'a>) -> Result<()> {
        self.add(|_| self.raw.add_successor(successor.0))
    }
}
