//! Finds, adds and renames symbols.

use super::builder::{Builder, Position};
use super::handles::Op;
use super::misuse::refuse;
use crate::ffi::{Attr, Op as RawOp};
use crate::support::Result;
use rustc_hash::FxHashMap;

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
        let table = self.table_around(self.block()?.parent())?;
        let found = self.session.indexes().symbols().lookup(table.raw, name);
        Ok(found.map(|raw| self.session.op(raw)))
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
        let free = self.session.indexes().symbols().free_name(table.raw, name);
        self.at(Position::Exit(table.body()?), |builder| build(builder, &free))
    }

    /// The ops that name `symbol`, once for each time, in source order.
    ///
    /// # Errors
    ///
    /// If it is not a symbol, its table is outside the op that is being rewritten, or an unknown op may hide a use.
    pub fn symbol_users(&self, symbol: Op<'a>) -> Result<Vec<Op<'a>>> {
        let mut users = Vec::from_iter(self.mentions(symbol)?.into_iter().map(|(user, _)| user));
        self.session.indexes().sort_in_source_order(&mut users);
        Ok(users.into_iter().map(|raw| self.session.op(raw)).collect())
    }

    /// The users of `symbol` in no order, each with the names by which it reaches the symbol.
    fn mentions(&self, symbol: Op<'a>) -> Result<Vec<(RawOp<'static>, Vec<Attr<'static>>)>> {
        self.session.check_own(symbol.session).and_then(|()| self.session.check_op(symbol.raw))?;
        let table = self.table_around(symbol.parent())?;
        if symbol.raw.symbol_name_bytes().is_none() || symbol.parent() != Some(table) {
            let message = format!("`{}` is not a symbol", symbol.name());
            return refuse(message, "give an op with a `sym_name`, directly in a module");
        }
        match self.session.indexes().symbols().users(symbol.raw, self.session.root) {
            Some(users) => Ok(users),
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
        let mentions = self.mentions(symbol)?;
        let table = self.table_around(symbol.parent())?;
        let namesake = self.session.indexes().symbols().lookup(table.raw, name);
        if name.is_empty() || namesake.is_some_and(|other| other != symbol.raw) {
            let message = format!("a symbol cannot be named `{name}`, which is empty or taken");
            return refuse(message, "choose another name");
        }
        // A driver hears of the users in this order, which must not depend on their addresses.
        let mut users = Vec::from_iter(mentions.iter().map(|(user, _)| *user));
        self.session.indexes().sort_in_source_order(&mut users);
        users.dedup();
        let paths = FxHashMap::from_iter(mentions);
        let new_name = self.session.context.string(name);
        self.modify(symbol.raw, || symbol.raw.set_attribute("sym_name", new_name));
        for user in users {
            self.modify(user, || user.rename_references(&paths[&user], name));
        }
        Ok(())
    }
}

impl<'a> Op<'a> {
    /// The symbol `name` in the innermost table around this op, if that has one.
    ///
    /// # Errors
    ///
    /// If that table is outside the op that is being worked on. A verifier reaches it if its op has a `Symbol` attribute.
    pub fn lookup_symbol(self, name: &str) -> Result<Option<Op<'a>>> {
        let table = Builder::new(self.session).table_around(self.parent())?;
        let found = match self.session.symbol_tables {
            Some(tables) => tables.look_up(table.raw, self.session.context.symbol(name)),
            None => self.session.indexes().symbols().lookup(table.raw, name),
        };
        Ok(found.map(|raw| self.session.op(raw)))
    }
}
