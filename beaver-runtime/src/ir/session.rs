//! One stretch of a user's code working on IR. Every public handle borrows it.
//!
//! It is what makes the handles safe. An erased op is only taken out of its block, and is destroyed when the session
//! ends, so a stale handle is an error and no dangling pointer. The session also lists the ops that edits may have left
//! malformed, which are checked before MLIR's verifier can crash on them.
//!
//! Every edit must be reported here, since the session passes it on to the indexes that answer queries.

use super::changes::Changes;
use super::indexes::Indexes;
use super::misuse::refuse;
use super::prototypes::Prototypes;
use super::soundness::{check_verifiable, is_valid};
use crate::ffi::{
    Attr, Block as RawBlock, Borrowed, Ctx, Editor, Listener, Loc, Op as RawOp, OpName, OwnedOp,
    Parts, Region as RawRegion, Rewriter, SymbolTables, Value as RawValue, sweep_listener,
};
use crate::support::{Error, Result};
use beaver_plan::__internal::closest;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

const GRAVE: &str = "beaver.grave";

pub(crate) struct Session {
    pub(crate) root: RawOp<'static>,
    pub(crate) context: Ctx<'static>,
    melior: Borrowed<'static>,
    /// The driver that must hear of each change, if there is one.
    pub(crate) rewriter: Option<Rewriter<'static>>,
    /// True outside a compile, where no other thread uses the context.
    may_load_dialects: bool,
    /// True in a folder or a verifier, which MLIR does not let change IR.
    pub(crate) is_read_only: Cell<bool>,
    /// True in an interface's method, whose caller holds on to the IR that was there before.
    pub(super) only_adds: bool,
    /// The constants that MLIR has told a folder of.
    assumed: SmallVec<[(RawValue<'static>, Attr<'static>); 2]>,
    /// Ops that are out of their blocks and wait to be destroyed, oldest first.
    detached: RefCell<Vec<RawOp<'static>>>,
    /// What followed each of those, for a builder that stood before it.
    successors: RefCell<FxHashMap<RawOp<'static>, Option<RawOp<'static>>>>,
    /// Those, and all ops inside them.
    erased: RefCell<FxHashSet<RawOp<'static>>>,
    pub(crate) has_changed: Cell<bool>,
    pub(super) changes: RefCell<Changes>,
    /// Whether the driver will verify the whole root, if a check has been left to it.
    pub(crate) may_postpone: bool,
    pub(crate) has_postponed: Cell<bool>,
    indexes: OnceCell<Rc<Indexes>>,
    /// Ops that no verifier has passed since they were made or changed, and that may be malformed.
    unchecked: RefCell<Vec<RawOp<'static>>>,
    /// Whether some op was made without a part that its view would read.
    pub(crate) may_be_malformed: Cell<bool>,
    /// The first mistake in a call that had no way to return it.
    mistake: OnceCell<Error>,
    /// The ops that have been given an operand that is defined after them.
    pub(super) forward_users: RefCell<Vec<RawOp<'static>>>,
    /// The last name that `require_own_op` has accepted, and the last of `rust_lines`, since a loop makes one op many times.
    last_op: Cell<Option<(&'static str, OpName)>>,
    last_line: Cell<Option<(usize, Loc<'static>)>>,
    /// MLIR's index of symbols, while it verifies their uses.
    pub(crate) symbol_tables: Option<SymbolTables>,
    rust_lines: RefCell<FxHashMap<usize, Loc<'static>>>,
    prototypes: RefCell<Prototypes>,
}

impl Session {
    /// The session must be dropped before `root` is.
    pub(crate) fn new(root: RawOp<'_>, rewriter: Option<Rewriter<'_>>) -> Self {
        let context = root.context().unbound();
        Self {
            root: root.unbound(),
            context,
            melior: context.borrow_melior(),
            rewriter: rewriter.map(Rewriter::unbound),
            may_load_dialects: false,
            is_read_only: Cell::new(false),
            only_adds: false,
            assumed: SmallVec::new(),
            detached: RefCell::default(),
            successors: RefCell::default(),
            erased: RefCell::default(),
            has_changed: Cell::new(false),
            changes: RefCell::default(),
            may_postpone: false,
            has_postponed: Cell::new(false),
            indexes: OnceCell::new(),
            unchecked: RefCell::default(),
            may_be_malformed: Cell::new(false),
            mistake: OnceCell::new(),
            forward_users: RefCell::default(),

            last_op: Cell::new(None),
            last_line: Cell::new(None),
            symbol_tables: None,
            rust_lines: RefCell::default(),
            prototypes: RefCell::default(),
        }
    }

    pub(crate) fn for_front_end(root: RawOp<'_>) -> Self {
        let mut session = Self::new(root, None);
        session.may_load_dialects = true;
        session
    }

    pub(crate) fn for_reading(root: RawOp<'_>) -> Self {
        let session = Self::new(root, None);
        session.is_read_only.set(true);
        session
    }

    /// Runs `read`, which only needs handles of types and attributes. Handles need a session, and a session needs an op.
    pub(crate) fn without_ops<T>(context: Ctx<'_>, read: impl FnOnce(&Self) -> T) -> T {
        let root = OwnedOp::create("builtin.module", context.unknown_location(), Parts::default());
        read(&Self::for_reading(root.op()))
    }

    /// For one attempt of a pattern, which was given `rewriter`.
    pub(crate) fn for_pattern(root: RawOp<'_>, rewriter: Rewriter<'_>) -> Self {
        let mut session = Self::new(root, Some(rewriter));
        session.indexes = sweep_listener(rewriter).map(OnceCell::from).unwrap_or_default();
        session
    }

    /// For a method of an interface that makes ops in `root`.
    pub(crate) fn for_adding(root: RawOp<'_>, rewriter: Rewriter<'_>) -> Self {
        let mut session = Self::new(root, Some(rewriter));
        session.only_adds = true;
        session
    }

    /// Whoever else changes the IR while `indexes` lives must tell it.
    pub(crate) fn sharing(mut self, indexes: &Rc<Indexes>) -> Self {
        self.indexes = OnceCell::from(indexes.clone());
        self
    }

    pub(crate) fn indexes(&self) -> &Indexes {
        self.indexes.get_or_init(|| {
            let indexes = Rc::<Indexes>::default();
            // A session that only reads does not hear of what others change.
            if self.is_read_only.get() {
                indexes.stop_keeping();
            }
            indexes
        })
    }

    /// A pattern makes few ops, so all the patterns of a sweep or a conversion have theirs in common.
    #[inline]
    pub(super) fn prototypes(&self) -> &RefCell<Prototypes> {
        match self.indexes.get() {
            Some(shared) if self.rewriter.is_some() => &shared.prototypes,
            _ => &self.prototypes,
        }
    }

    /// Readies the IR for code that changes it without this session, such as a driver or a pass manager.
    pub(crate) fn hand_over(&mut self) -> Result<()> {
        self.check_well_formed()?;
        self.flush();
        self.indexes.take();
        Ok(())
    }

    /// Whether every way to `op` passes `after` in `home`, or else the start of `home`.
    pub(super) fn dominates(
        &self,
        home: RawBlock<'static>,
        after: Option<RawOp<'static>>,
        op: RawOp<'static>,
    ) -> bool {
        home.dominates(after, op, |region, block| {
            self.indexes().dominators().dominates(region, (home, block), usize::MAX) == Some(true)
        })
    }

    pub(crate) fn value_dominates(&self, value: RawValue<'static>, op: RawOp<'static>) -> bool {
        value.block().is_some_and(|home| self.dominates(home, value.defining_op(), op))
    }

    pub(crate) fn assume<'c>(&mut self, constants: impl Iterator<Item = (RawValue<'c>, Attr<'c>)>) {
        self.assumed
            .extend(constants.map(|(value, constant)| (value.unbound(), constant.unbound())));
    }

    pub(super) fn constant(&self, value: RawValue<'static>) -> Option<Attr<'static>> {
        let assumed = self.assumed.iter().find(|(known, _)| *known == value);
        assumed.map(|(_, constant)| *constant).or_else(|| {
            let op = value.defining_op().filter(|op| op.is_constant())?;
            if op.declared().is_some() {
                return op.constant();
            }
            // Folding finds a value under any name, but reads the op's parts unchecked.
            op.attribute("value").or_else(|| if is_valid(op) { op.constant() } else { None })
        })
    }

    pub(crate) fn has_changed(&self) -> bool {
        self.has_changed.get()
    }

    #[inline]
    pub(super) fn check_writable(&self) -> Result<()> {
        if self.is_read_only.get() {
            refuse("a folder or a verifier cannot change IR", "use `canonicalize` to rewrite an op")
        } else {
            Ok(())
        }
    }

    pub(crate) fn melior(&self) -> &melior::Context {
        self.melior.get()
    }

    #[inline]
    pub(super) fn rust_line(&self, caller: &'static std::panic::Location<'static>) -> Loc<'static> {
        let make = || self.context.location(caller.file(), caller.line(), caller.column());
        let key = std::ptr::from_ref(caller).addr();
        if let Some((_, location)) = self.last_line.get().filter(|(last, _)| *last == key) {
            return location;
        }
        let location = *self.rust_lines.borrow_mut().entry(key).or_insert_with(make);
        self.last_line.set(Some((key, location)));
        location
    }

    pub(crate) fn is_erased(&self, op: RawOp<'static>) -> bool {
        self.erased.borrow().contains(&op)
    }

    #[inline]
    pub(crate) fn check_op(&self, op: RawOp<'static>) -> Result<()> {
        if self.erased.borrow().is_empty() || !self.is_erased(op) {
            return Ok(());
        }
        if op.attribute(GRAVE).is_some() {
            let message = "a block or an argument is used after it was erased";
            return refuse(message, "use what replaced it, or erase it later");
        }
        let help = "use what replaced it, or erase it later";
        refuse(format!("`{}` is used after it was erased", op.name()), help)
            .map_err(|error| error.located(op.location()))
    }

    #[inline]
    pub(crate) fn check_value(&self, value: RawValue<'static>) -> Result<()> {
        if self.erased.borrow().is_empty() {
            return Ok(());
        }
        value.owner().map_or(Ok(()), |owner| self.check_op(owner))
    }

    /// Handles of another session could outlive their ops in this one.
    #[inline]
    pub(crate) fn check_own(&self, other: &Session) -> Result<()> {
        if std::ptr::eq(self, other) {
            Ok(())
        } else {
            let message = "this op, value or type belongs to another builder's IR";
            refuse(message, "make it again with this builder")
        }
    }

    #[inline]
    pub(super) fn touch(&self, op: RawOp<'static>) {
        self.has_changed.set(true);
        self.changes.borrow_mut().ops.push(op);
        if let Some(indexes) = self.indexes.get()
            && !self.is_erased(op)
        {
            indexes.op_changed(op);
        }
    }

    /// As `touch`, for an op that is new or has moved from `origin`.
    #[inline]
    pub(super) fn note_placed(&self, op: RawOp<'static>, origin: Option<RawBlock<'static>>) {
        self.touch(op);
        if let Some(indexes) = self.indexes.get() {
            indexes.op_placed(op, origin);
        }
        if self.rewriter.is_some() {
            let mut changes = self.changes.borrow_mut();
            changes.note_placed(op);
            changes.blocks.extend(origin);
            if op.successors().len() > 0 {
                changes.ops.extend(op.parent());
            }
        }
    }

    /// For a block that is new, has moved from `origin`, has been split or is about to be erased.
    pub(super) fn note_block(&self, block: RawBlock<'static>, origin: Option<RawRegion<'static>>) {
        if let Some(indexes) = self.indexes.get() {
            indexes.block_changed(block, origin);
        }
        if self.rewriter.is_some() {
            self.changes.borrow_mut().blocks.push(block);
        }
    }

    /// The branches to `block` must fit its arguments, which have changed.
    pub(super) fn note_arguments(&self, block: RawBlock<'static>) {
        if self.rewriter.is_some() {
            self.changes.borrow_mut().ops.extend(block.branches());
        }
    }

    /// A number that each edit raises.
    pub(super) fn edit_count(&self) -> usize {
        self.changes.borrow().ops.len() + self.detached.borrow().len()
    }

    pub(super) fn editor(&self) -> Editor<'static> {
        Editor(self.rewriter)
    }

    /// As `touch`, for an op that may now be malformed. The op around a terminator reads it too.
    pub(crate) fn mark_unchecked(&self, op: RawOp<'static>) {
        self.touch(op);
        let mut unchecked = self.unchecked.borrow_mut();
        unchecked.push(op);
        if op.is_terminator() && op != self.root {
            unchecked.extend(op.parent());
        }
    }

    /// `ops` without repeats, and without those that have been erased.
    pub(super) fn live(&self, mut ops: Vec<RawOp<'static>>) -> Vec<RawOp<'static>> {
        let mut seen = FxHashSet::default();
        ops.retain(|op| !self.is_erased(*op) && seen.insert(*op));
        ops
    }

    pub(crate) fn take_touched(&self) -> Vec<RawOp<'static>> {
        self.live(self.changes.take().ops)
    }

    pub(crate) fn take_unchecked(&self) -> Vec<RawOp<'static>> {
        self.live(self.unchecked.take())
    }

    pub(crate) fn erased(&self) -> std::cell::Ref<'_, FxHashSet<RawOp<'static>>> {
        self.erased.borrow()
    }

    /// Keeps `error` until the user's code has returned, and then fails that.
    pub(crate) fn note_mistake(&self, error: Error) {
        self.mistake.get_or_init(|| error);
    }

    pub(crate) fn check_mistakes(&self) -> Result<()> {
        self.mistake.get().cloned().map_or(Ok(()), Err)
    }

    /// Refuses IR on which MLIR's verifier would crash. It must come before that verifier sees the IR.
    pub(crate) fn check_well_formed(&self) -> Result<()> {
        self.check_mistakes()?;
        for op in self.take_unchecked() {
            check_verifiable(op)?;
        }
        Ok(())
    }

    /// The op that now stands where `before` did.
    #[inline]
    pub(super) fn skip_erased(&self, mut before: Option<RawOp<'static>>) -> Option<RawOp<'static>> {
        before?;
        let mut successors = self.successors.borrow_mut();
        let mut found = before;
        while let Some(next) = found.and_then(|op| successors.get(&op)) {
            found = *next;
        }
        // Each op on the way now leads straight there, so a builder does not walk the same chain after each erasure.
        while let Some(next) = before.and_then(|op| successors.get_mut(&op)) {
            before = std::mem::replace(next, found);
        }
        found
    }

    /// `op` must be live, and nothing live may use a value inside it.
    pub(super) fn retire(&self, op: RawOp<'static>) {
        self.has_changed.set(true);
        let ops = SmallVec::<[_; 4]>::from_iter(op.walk());
        self.erased.borrow_mut().extend(ops.iter().copied());
        for inner in ops {
            // Otherwise the erased users of a value would pile up, and be gone through at each later edit of it.
            inner.unlist_uses(|owner| !self.is_erased(owner));
            if let Some(indexes) = self.indexes.get() {
                indexes.op_erased(inner);
            }
        }
        if self.rewriter.is_some() {
            self.changes.borrow_mut().note_erased(op);
        }
        self.successors.borrow_mut().insert(op, op.block().and_then(|_| op.next()));
        self.detached.borrow_mut().push(op);
        op.detach();
    }

    /// An erased op with an empty region, to keep an erased block or argument in until handles are gone.
    pub(super) fn bury(&self, fill: impl FnOnce(RawRegion<'static>)) {
        let parts =
            Parts { regions: 1, attributes: &[(GRAVE, self.context.unit())], ..Parts::default() };
        let grave =
            OwnedOp::create("builtin.module", self.context.unknown_location(), parts).release();
        for (region, fill) in grave.regions().take(1).zip([fill]) {
            fill(region);
        }
        self.retire(grave);
    }

    /// Destroys the erased ops. An op's users were erased before it, so they go first.
    pub(crate) fn flush(&mut self) {
        for op in self.detached.get_mut().drain(..) {
            match self.rewriter {
                Some(rewriter) => rewriter.erase(op),
                None => op.erase(),
            }
        }
        self.unchecked.get_mut().clear();
        self.changes.take();
        self.forward_users.get_mut().clear();
        self.erased.get_mut().clear();
        self.successors.get_mut().clear();
    }

    /// Returns whether the dialect is a known one. Loading it in a pass would race with other threads.
    pub(super) fn require_dialect(&self, dialect: &str, wanted: &str) -> Result<bool> {
        if self.context.has_loaded(dialect)
            || (self.may_load_dialects && self.context.load_dialect(dialect))
        {
            return Ok(true);
        }
        let known = self.context.dialects(false);
        if known.iter().any(|name| name == dialect) {
            let help =
                format!("add `creates = [\"{dialect}\"]` to the pass, dialect or Transform op");
            let message =
                format!("cannot create `{wanted}`, because the dialect `{dialect}` is not loaded");
            return refuse(message, help);
        }
        if self.context.allows_unregistered() {
            return Ok(false);
        }
        let help = closest(dialect, known.iter().map(String::as_str)).map_or_else(
            || "add it to the plan, with `dialect` or a dialect hook".to_owned(),
            |nearest| format!("did you mean `{nearest}`?"),
        );
        refuse(format!("cannot create `{wanted}`, because there is no dialect `{dialect}`"), help)
    }

    /// As `require_op`, but asks MLIR only once for each name.
    #[inline]
    pub(crate) fn require_own_op(&self, name: &'static str) -> Result<OpName> {
        if let Some((_, known)) = self.last_op.get().filter(|(last, _)| std::ptr::eq(*last, name)) {
            return Ok(known);
        }
        let known = self
            .prototypes()
            .borrow_mut()
            .name(name, || self.require_op(name).map(|()| self.context.op_name(name)))?;
        self.last_op.set(Some((name, known)));
        Ok(known)
    }

    pub(super) fn require_op(&self, name: &str) -> Result<()> {
        if self.context.is_registered(name)
            || !self.require_dialect(name.split('.').next().unwrap_or(name), name)?
            || self.context.is_registered(name)
        {
            return Ok(());
        }
        let known = self.context.operations(false);
        let help = closest(name, known.iter().map(String::as_str)).map_or_else(
            || "`Context::operations` lists the ops".to_owned(),
            |nearest| format!("did you mean `{nearest}`?"),
        );
        refuse(format!("there is no op `{name}`"), help)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.flush();
    }
}
