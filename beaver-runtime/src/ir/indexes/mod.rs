//! What Beaver remembers about some IR, so that a query in a loop does not search all of it again.
//!
//! `dominators` has the dominator trees, and `symbols` the definitions and uses of symbols. Each part is built when it
//! is first asked for. After that it must hear of every edit, from a session or from a driver. Hearing only notes which
//! ops to read again, and the next query reads them.
//!
//! All the sessions of one greedy sweep, or of one conversion, share one [`Indexes`].

mod dominators;
mod symbols;

use super::prototypes::Prototypes;
use crate::ffi::analyses::Analyses;
use crate::ffi::{Block, Listener, Op, Region};
use crate::support::Result;
use dominators::Dominators;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;
use symbols::Symbols;

#[derive(Default)]
pub(crate) struct Indexes {
    /// Whether any query has been made. Until then, edits need not be noted.
    is_in_use: Cell<bool>,
    /// Whether the IR may change unheard, so that nothing can be kept.
    is_deaf: Cell<bool>,
    dominators: RefCell<Dominators>,
    symbols: RefCell<Symbols>,
    /// MLIR's analyses of some ops, which any edit makes stale.
    analyses: RefCell<FxHashMap<Op<'static>, Rc<Analyses>>>,
    /// No edit makes these stale.
    pub(super) prototypes: RefCell<Prototypes>,
}

impl Indexes {
    /// Forgets everything, which is needed after code that reports none of its edits.
    pub(crate) fn clear(&self) {
        self.dominators.take();
        self.symbols.take();
        self.analyses.take();
        self.is_in_use.set(false);
    }

    /// From now on, each query reads the IR anew.
    pub(super) fn stop_keeping(&self) {
        self.clear();
        self.is_deaf.set(true);
    }

    fn start_query(&self) {
        if self.is_deaf.get() {
            self.clear();
        }
        self.is_in_use.set(true);
    }

    /// Hears of an edit, and returns whether it must be noted.
    fn hears(&self) -> bool {
        self.analyses.take();
        self.is_in_use.get() && !self.is_deaf.get()
    }

    pub(super) fn dominators(&self) -> RefMut<'_, Dominators> {
        self.start_query();
        self.dominators.borrow_mut()
    }

    /// Those of `root`. If it has none, `check` must first accept its IR.
    pub(crate) fn analyses(
        &self,
        root: Op<'static>,
        check: impl FnOnce() -> Result<()>,
    ) -> Result<Rc<Analyses>> {
        self.start_query();
        if let Some(known) = self.analyses.borrow().get(&root) {
            return Ok(known.clone());
        }
        check()?;
        let analyses = Rc::new(Analyses::of(root));
        self.analyses.borrow_mut().insert(root, analyses.clone());
        Ok(analyses)
    }

    pub(crate) fn sort_in_source_order(&self, ops: &mut [Op<'static>]) {
        self.dominators().sort_in_source_order(ops);
    }

    pub(super) fn symbols(&self) -> RefMut<'_, Symbols> {
        self.start_query();
        self.symbols.borrow_mut()
    }
}

impl Listener for Indexes {
    fn op_changed(&self, op: Op<'static>) {
        if self.hears() {
            self.dominators.borrow_mut().note_edit_in(op.block());
            self.symbols.borrow_mut().note_change(op);
        }
    }

    fn op_placed(&self, op: Op<'static>, origin: Option<Block<'static>>) {
        if self.hears() {
            self.dominators.borrow_mut().note_edit_in(origin);
            self.dominators.borrow_mut().note_edit_in(op.block());
            self.symbols.borrow_mut().note_placement(op);
        }
    }

    fn op_erased(&self, op: Op<'static>) {
        if self.hears() {
            let mut dominators = self.dominators.borrow_mut();
            dominators.note_edit_in(op.block());
            for region in op.regions() {
                dominators.forget(region);
            }
            self.symbols.borrow_mut().forget(op);
        }
    }

    fn block_changed(&self, block: Block<'static>, origin: Option<Region<'static>>) {
        if !self.hears() {
            return;
        }
        for region in [block.region(), origin].into_iter().flatten() {
            self.dominators.borrow_mut().forget(region);
        }
        if origin.is_some() {
            for op in block.ops() {
                self.symbols.borrow_mut().note_placement(op);
            }
        }
    }
}
