//! Writes the text of a type, an attribute or an op.

use crate::ffi::{self, Attributes, Loc};
use crate::ir::{Attribute, Block, DYNAMIC, Op, Region, Role, Type, Value, guarded, raise_fatal};
use beaver_plan::__internal::dialect as model;
use std::fmt::Display;
use std::marker::PhantomData;
use std::ops::Deref;

/// Runs a user's printer. Its panic is an error at `at`, which fails whatever is printing.
pub(in crate::declared) fn run_printer(name: impl Display, at: Loc<'_>, print: impl FnOnce()) {
    let printed = guarded(format_args!("the printer of `{name}`"), || {
        print();
        Ok(())
    });
    if let Err(error) = printed {
        raise_fatal(at, &error);
    }
}

/// Writes what follows the name of a type or an attribute. It adds no spaces. See the page on [text](crate::manual::text).
///
/// MLIR runs a printer twice, first to find the aliases that it needs.
pub struct Printer<'a>(ffi::Printer, PhantomData<Type<'a>>);

impl<'a> Printer<'a> {
    pub(in crate::declared) fn new(raw: ffi::Printer) -> Self {
        Self(raw, PhantomData)
    }

    /// Writes keywords, punctuation, spaces or an integer as they are. A type or an attribute in it gets no alias.
    pub fn text(&self, text: impl Display) {
        self.0.text(&text.to_string());
    }

    /// Writes a string in quotes, with escapes.
    pub fn string(&self, text: &str) {
        self.0.string(text.as_bytes());
    }

    /// Writes `@name`, in quotes where it needs them.
    pub fn symbol_name(&self, name: &str) {
        self.0.symbol_name(name.as_bytes());
    }

    /// Writes a float so that it reads back exactly.
    pub fn float(&self, value: f64) {
        self.0.float(value);
    }

    /// Writes sizes such as `4x?x`.
    pub fn sizes(&self, sizes: &[i64]) {
        for size in sizes {
            if *size == DYNAMIC { self.0.text("?x") } else { self.text(format_args!("{size}x")) }
        }
    }

    /// Writes a type.
    pub fn ty(&self, ty: Type<'a>) {
        self.0.ty(ty.raw);
    }

    /// Writes an attribute, with its type if it has one.
    pub fn attribute(&self, attribute: Attribute<'a>) {
        self.0.attribute(attribute.raw, false);
    }

    /// Writes an attribute without its type.
    pub fn attribute_without_type(&self, attribute: Attribute<'a>) {
        self.0.without_type(attribute.raw);
    }

    /// Calls `each` for each item, and writes `, ` between them.
    pub fn list<T>(&self, items: impl IntoIterator<Item = T>, mut each: impl FnMut(T)) {
        for (position, item) in items.into_iter().enumerate() {
            self.0.text(if position == 0 { "" } else { ", " });
            each(item);
        }
    }
}

/// Writes what follows the name of an op. It has the functions of a [`Printer`] too.
pub struct OpPrinter<'a> {
    printer: Printer<'a>,
    raw: ffi::OpPrinter,
    op: Op<'a>,
    declared: &'a model::Op,
}

impl<'a> Deref for OpPrinter<'a> {
    type Target = Printer<'a>;

    fn deref(&self) -> &Printer<'a> {
        &self.printer
    }
}

/// Whether the text must show the terminator of a region, since reading it back would not make the same.
pub(in crate::declared) fn shows_terminator(op: &model::Op, region: ffi::Region<'_>) -> bool {
    let is_implied = |last: ffi::Op<'_>| {
        op.implicit_terminator.as_ref().is_some_and(|name| last.is(name))
            && last.operands().len() + last.results().len() == 0
            && last.attributes().entries().is_empty()
    };
    !region.blocks().next().and_then(|block| block.terminator()).is_some_and(is_implied)
}

impl<'a> OpPrinter<'a> {
    pub(in crate::declared) fn new(
        raw: ffi::OpPrinter,
        op: Op<'a>,
        declared: &'a model::Op,
    ) -> Self {
        Self { printer: Printer::new(*raw), raw, op, declared }
    }

    /// Starts a new line, at the op's indentation.
    pub fn newline(&self) {
        self.raw.newline();
    }

    /// Writes the name of a value.
    pub fn operand(&self, value: Value<'a>) {
        self.raw.operand(value.raw);
    }

    /// Writes a block's argument as `%name: type`.
    ///
    /// # Panics
    ///
    /// If it is an op's result.
    pub fn argument(&self, argument: Value<'a>) {
        assert!(argument.owner_block().is_some(), "`argument` was given an op's result");
        self.raw.argument(argument.raw);
    }

    /// Writes the name of a block.
    pub fn successor(&self, block: Block<'a>) {
        self.raw.successor(block.raw);
    }

    /// Writes a region in braces. Unless it `shows_arguments`, its first block has no label.
    ///
    /// # Panics
    ///
    /// If it is another op's region.
    pub fn region(&self, region: Region<'a>, shows_arguments: bool) {
        assert!(
            region.raw.parent() == Some(self.op.raw),
            "`region` was given a region of another op"
        );
        self.raw.region(
            region.raw,
            shows_arguments,
            shows_terminator(self.declared, region.raw),
            false,
        );
    }

    /// Writes a space and the attributes in braces, if there are any besides those `shown` and the segment sizes.
    pub fn dictionary(&self, with_keyword: bool, shown: &[&str]) {
        let implied = [Role::Operand, Role::Result].map(Role::segments);
        self.raw.dictionary(
            self.op.raw,
            Attributes::All,
            with_keyword,
            &[shown, &implied].concat(),
        );
    }
}
