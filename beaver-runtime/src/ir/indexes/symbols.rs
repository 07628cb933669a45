//! Keeps the symbols of each table by name, and the ops that name each of them.

use crate::ffi::{Attr, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use std::collections::BTreeSet;

/// A table, and the names that lead from it to a symbol.
type Key = (Op<'static>, SmallVec<[Attr<'static>; 2]>);

/// Ops under their keys, for the tables that have been asked about.
#[derive(Default)]
struct Lists {
    tables: FxHashSet<Op<'static>>,
    ops: FxHashMap<Key, FxHashSet<Op<'static>>>,
    keys: FxHashMap<Op<'static>, Vec<Key>>,
    /// The ops whose keys may have changed.
    unread: FxHashSet<Op<'static>>,
    /// The keys that have lost their last op.
    emptied: Vec<Key>,
}

impl Lists {
    fn remove(&mut self, op: Op<'static>) {
        for key in self.keys.remove(&op).unwrap_or_default() {
            if self.ops.get_mut(&key).is_some_and(|ops| ops.remove(&op) && ops.is_empty()) {
                self.ops.remove(&key);
                self.emptied.push(key);
            }
        }
    }

    /// Gives each unread op the keys that `read` finds for it among the known tables.
    fn refresh(&mut self, read: impl Fn(Op<'static>, &FxHashSet<Op<'static>>) -> Option<Vec<Key>>) {
        for op in std::mem::take(&mut self.unread) {
            self.remove(op);
            let Some(keys) = read(op, &self.tables).filter(|keys| !keys.is_empty()) else {
                continue;
            };
            for key in &keys {
                self.ops.entry(key.clone()).or_default().insert(op);
            }
            self.keys.insert(op, keys);
        }
    }

    fn under(&self, key: &Key) -> impl Iterator<Item = Op<'static>> + use<'_> {
        self.ops.get(key).into_iter().flatten().copied()
    }
}

/// Which of `name_1`, `name_2` and so on may be free.
#[derive(Default)]
struct Numbering {
    /// Each number up to this has been taken.
    highest: usize,
    /// Those of them that have been given up since.
    released: BTreeSet<usize>,
}

#[derive(Default)]
pub(in crate::ir) struct Symbols {
    definitions: Lists,
    /// A reference is under each start of its path, and an op that may hide some is under the empty path.
    mentions: Lists,
    numberings: FxHashMap<Op<'static>, FxHashMap<String, Numbering>>,
}

fn name_of(op: Op<'static>) -> Option<Attr<'static>> {
    op.attribute("sym_name").filter(|name| name.string_bytes().is_some())
}

impl Symbols {
    pub(super) fn note_change(&mut self, op: Op<'static>) {
        for lists in [&mut self.definitions, &mut self.mentions] {
            if !lists.tables.is_empty() {
                lists.unread.insert(op);
            }
        }
    }

    /// The ops inside `op` may be new, or may now look up their symbols in another table.
    pub(super) fn note_placement(&mut self, op: Op<'static>) {
        self.note_change(op);
        if !self.mentions.tables.is_empty() {
            self.mentions.unread.extend(op.walk());
        }
    }

    pub(super) fn forget(&mut self, op: Op<'static>) {
        for lists in [&mut self.definitions, &mut self.mentions] {
            lists.tables.remove(&op);
            lists.unread.remove(&op);
            lists.remove(op);
        }
        self.numberings.remove(&op);
    }

    fn read_definitions(&mut self, table: Op<'static>) {
        if self.definitions.tables.insert(table) {
            self.definitions.unread.extend(table.children());
        }
        self.definitions.refresh(|op, tables| {
            let table = op.parent().filter(|parent| tables.contains(parent))?;
            Some(vec![(table, smallvec![name_of(op)?])])
        });
    }

    /// The first op directly in `table` that has this name.
    pub(in crate::ir) fn lookup(&mut self, table: Op<'static>, name: &str) -> Option<Op<'static>> {
        self.read_definitions(table);
        let namesakes = self.definitions.under(&(table, smallvec![table.context().string(name)]));
        namesakes.reduce(|first, other| if other.precedes(first) { other } else { first })
    }

    /// The first of `base`, `base_1`, `base_2` and so on that `table` lacks.
    pub(in crate::ir) fn free_name(&mut self, table: Op<'static>, base: &str) -> String {
        if self.lookup(table, base).is_none() {
            return base.to_owned();
        }
        self.note_released_numbers();
        let numbered = |number| format!("{base}_{number}");
        let is_taken = |number| {
            self.definitions
                .ops
                .contains_key(&(table, smallvec![table.context().string(&numbered(number))]))
        };
        let numbering =
            self.numberings.entry(table).or_default().entry(base.to_owned()).or_default();
        while let Some(&number) = numbering.released.first() {
            if !is_taken(number) {
                return numbered(number);
            }
            numbering.released.pop_first();
        }
        while is_taken(numbering.highest + 1) {
            numbering.highest += 1;
        }
        numbered(numbering.highest + 1)
    }

    fn note_released_numbers(&mut self) {
        for (table, path) in self.definitions.emptied.drain(..) {
            let name = String::from_utf8_lossy(path[0].string_bytes().unwrap_or_default());
            if let Some((base, number)) = name.rsplit_once('_')
                && let Ok(number) = number.parse()
                && let Some(numbering) =
                    self.numberings.get_mut(&table).and_then(|all| all.get_mut(base))
                && (1..=numbering.highest).contains(&number)
            {
                numbering.released.insert(number);
            }
        }
    }

    fn read_mentions(&mut self, table: Op<'static>) {
        if self.mentions.tables.insert(table) {
            let mut pending = Vec::from_iter(table.children());
            while let Some(op) = pending.pop() {
                self.mentions.unread.insert(op);
                if !op.is_symbol_table() {
                    pending.extend(op.children());
                }
            }
        }
        self.mentions.refresh(|op, tables| {
            let table = op.ancestors().skip(1).find(|around| around.is_symbol_table());
            let table = table.filter(|table| tables.contains(table))?;
            let mut keys = Vec::new();
            if op.may_hide_symbols() {
                keys.push((table, SmallVec::new()));
            }
            for path in op.references() {
                keys.extend((1..=path.len()).map(|length| (table, path[..length].into())));
            }
            Some(keys)
        });
        self.mentions.emptied.clear();
    }

    /// The ops in `root` that name `symbol`, in no order, each with the path by which it does and once for each
    /// reference. It gives nothing if an unknown op may hide some.
    pub(in crate::ir) fn users(
        &mut self,
        symbol: Op<'static>,
        root: Op<'static>,
    ) -> Option<Vec<(Op<'static>, Vec<Attr<'static>>)>> {
        let mut users = Vec::new();
        let mut path = SmallVec::new();
        let mut inner = symbol;
        while inner != root
            && let Some(name) = name_of(inner)
            && let Some(table) = inner.parent().filter(|parent| parent.is_symbol_table())
        {
            self.read_mentions(table);
            if self.mentions.ops.contains_key(&(table, SmallVec::new())) {
                return None;
            }
            path.insert(0, name);
            let key = (table, path.clone());
            for user in self.mentions.under(&key) {
                let references = self.mentions.keys[&user].iter().filter(|other| **other == key);
                users.extend(references.map(|_| (user, path.to_vec())));
            }
            inner = table;
        }
        Some(users)
    }
}
