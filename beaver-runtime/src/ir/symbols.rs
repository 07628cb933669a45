//! Finds, adds and renames symbols.

use super::builder::{Builder, Position};
use super::handles::Op;
use super::misuse::refuse;
use crate::ffi::Op as RawOp;
use crate::support::Result;
use std::collections::BTreeSet;

fn find_in(table: RawOp<'static>, name: &str) -> Option<RawOp<'static>> {
    table.children().find(|op| op.symbol_name_bytes() == Some(name.as_bytes()))
}

/// Symbols. Their table is the innermost module, or other op with symbols, around the builder.
impl<'a> Builder<'a> {
    /// Other threads may be changing a table that is outside the op that is being rewritten.
    fn table_around(&self, inner: Option<Op<'a>>) -> Result<Op<'a>> {
        match std::iter::successors(inner, |op| op.parent()).find(|op| op.raw.is_symbol_table()) {
            Some(table) => Ok(table),
            None => refuse(
                "the symbol table is outside the op that is being rewritten",
                "run the pass on the module",
            ),
        }
    }

    /// The symbol `name`, if the table has one.
    ///
    /// # Errors
    ///
    /// If the table is outside the op that is being rewritten.
    pub fn lookup_symbol(&self, name: &str) -> Result<Option<Op<'a>>> {
        Ok(find_in(self.table_around(self.block()?.parent())?.raw, name)
            .map(|raw| self.session.op(raw)))
    }

    /// Runs `build` at the end of the table, with `name`, or with `name_1`, `name_2` and so on if that is taken.
    ///
    /// # Errors
    ///
    /// If the table is outside the op that is being rewritten, or `build` fails.
    pub fn add_symbol<T>(
        &self,
        name: &str,
        build: impl FnOnce(&Self, &str) -> Result<T>,
    ) -> Result<T> {
        let table = self.table_around(self.block()?.parent())?;
        let taken: BTreeSet<_> = table
            .raw
            .children()
            .filter_map(RawOp::symbol_name_bytes)
            .filter(|other| other.starts_with(name.as_bytes()))
            .collect();
        let numbered =
            |number| if number == 0 { name.to_owned() } else { format!("{name}_{number}") };
        let free = (0..=taken.len())
            .map(numbered)
            .find(|name| !taken.contains(name.as_bytes()))
            .unwrap_or_default();
        self.at(Position::Exit(table.body()?), |builder| build(builder, &free))
    }

    /// The ops that name `symbol`, once for each time, in source order.
    ///
    /// # Errors
    ///
    /// If it is not a symbol, its table is outside the op that is being rewritten, or an unknown op may hide a use.
    pub fn symbol_users(&self, symbol: Op<'a>) -> Result<Vec<Op<'a>>> {
        self.session.check_own(symbol.session).and_then(|()| self.session.check_op(symbol.raw))?;
        let table = self.table_around(symbol.parent())?;
        if symbol.raw.symbol_name_bytes().is_none() || symbol.parent() != Some(table) {
            let message = format!("`{}` is not a symbol", symbol.name());
            return refuse(message, "give an op with a `sym_name`, directly in a module");
        }
        match symbol.raw.symbol_users(self.session.root) {
            Some(users) => Ok(users.into_iter().map(|raw| self.session.op(raw)).collect()),
            None => refuse(
                "an unregistered op with a region may hide a use of this symbol",
                "add that op's dialect to the plan",
            ),
        }
    }

    /// Renames a symbol, and each use of it.
    ///
    /// # Errors
    ///
    /// As for [`symbol_users`](Self::symbol_users), or if the name is empty or taken.
    pub fn rename_symbol(&self, symbol: Op<'a>, name: &str) -> Result<()> {
        self.check_inside(symbol)?;
        let users = self.symbol_users(symbol)?;
        if name.is_empty()
            || find_in(self.table_around(symbol.parent())?.raw, name)
                .is_some_and(|other| other != symbol.raw)
        {
            let message = format!("a symbol cannot be named `{name}`, which is empty or taken");
            return refuse(message, "choose another name");
        }
        self.modify(symbol.raw, || symbol.raw.rename_within(name, self.session.root));
        for user in users {
            self.modify(user.raw, || ());
        }
        Ok(())
    }
}
