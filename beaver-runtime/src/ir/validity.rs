//! Verifies what a session has changed, in a time that depends on the change and not on the function around it.
//!
//! MLIR's verifier looks at all that is inside an op, and builds a dominator tree for the region around it. So this
//! runs its parts one by one, on the ops and blocks that an edit touched, and asks the session about dominance. If they
//! find a fault, the whole verifier runs, to say what is wrong in its own words.
//!
//! A small op that was touched is checked with all its contents. In a large one, only the touched contents are, unless
//! it has a new path of control flow. Under Beaver's own greedy driver, even that waits for the end of the sweep.

use super::changes::Changes;
use super::session::Session;
use super::soundness::{check_order, check_verifiable};
use crate::ffi::{Block, Op, Value, verify};
use crate::support::{Error, ErrorKind, Result};
use rustc_hash::FxHashSet;

/// The most ops in one that counts as small.
const SMALL: usize = 64;

/// How many dominator trees one sweep builds for a region, before it leaves dominance there to the end.
const TREES_PER_SWEEP: usize = 4;

/// `op` and all inside it, unless that is many.
fn contents_if_small(op: Op<'static>) -> Option<Vec<Op<'static>>> {
    let mut ops = vec![op];
    let mut next = 0;
    while let Some(outer) = ops.get(next).copied() {
        ops.extend(outer.children().take(SMALL));
        if ops.len() > SMALL {
            return None;
        }
        next += 1;
    }
    Some(ops)
}

/// Whether the verifier that runs after the op's regions reads all of them.
fn reads_all_contents(op: Op<'static>) -> bool {
    op.is_isolated()
        || op.is_symbol_table()
        || op.regions().any(|region| region.blocks().nth(1).is_some())
}

fn is_well_placed(op: Op<'static>) -> bool {
    let region = op.block().and_then(Block::region);
    !op.previous()
        .is_some_and(|previous| previous.is_terminator() || previous.successors().len() > 0)
        && op.successors().all(|successor| op.next().is_none() && successor.region() == region)
}

/// What to check after some changes.
struct Scope {
    /// Each op comes after those around it.
    ops: Vec<Op<'static>>,
    /// Those of them whose contents are not all among them.
    large: Vec<Op<'static>>,
}

impl Scope {
    fn of(touched: &[Op<'static>], placed: &[Op<'static>]) -> Self {
        let mut seen = FxHashSet::default();
        let mut scope = Self { ops: Vec::new(), large: Vec::new() };
        for op in placed {
            if !seen.contains(op) {
                scope.ops.extend(op.walk().filter(|inner| seen.insert(*inner)));
            }
        }
        for op in touched {
            if !seen.insert(*op) {
                continue;
            }
            scope.ops.push(*op);
            if op.regions().len() > 0 {
                match contents_if_small(*op) {
                    Some(contents) => {
                        scope.ops.extend(contents.into_iter().filter(|inner| seen.insert(*inner)))
                    }
                    None => scope.large.push(*op),
                }
            }
        }
        scope.ops.sort_by_cached_key(|op| op.ancestors().count());
        scope
    }

    /// Runs the ops' own verifiers, in the order in which MLIR does.
    fn verifies(&self) -> bool {
        let is_large = |op: &Op<'static>| op.regions().len() > 0 && self.large.contains(op);
        self.ops.iter().all(|op| {
            op.verify_before_regions() && (is_large(op) || op.blocks().all(Block::is_whole))
        }) && self
            .ops
            .iter()
            .rev()
            .all(|op| (is_large(op) && reads_all_contents(*op)) || op.verify_after_regions())
    }
}

impl Session {
    /// Refuses what the session has done, if that has left the IR invalid.
    pub(crate) fn verify_touched(&self) -> Result<()> {
        self.verify_changes(|_, _| true)
    }

    /// Refuses `op` unless it is valid, with all inside it. The changes stay listed for whoever checks them next.
    pub(crate) fn verify_whole(&self, op: Op<'static>) -> Result<()> {
        self.check_well_formed().and_then(|()| verify(op))
    }

    /// The same after one of many rewrites. What it leaves out of a large op cannot mislead a driver, and the verifier
    /// sees it after the pass.
    pub(crate) fn verify_rewrite(&self) -> Result<()> {
        self.verify_changes(Changes::has_new_paths)
    }

    /// `needs_whole` says which large ops to verify in full.
    fn verify_changes(&self, needs_whole: impl Fn(&Changes, Op<'static>) -> bool) -> Result<()> {
        self.check_well_formed()?;
        if !self.has_changed() {
            return Ok(());
        }
        let mut changes = self.changes.take();
        let touched = self.live(std::mem::take(&mut changes.ops));
        let scope = Scope::of(&touched, &self.live(std::mem::take(&mut changes.placed)));
        if !self.context.capturing(|| self.passes(&scope, &changes)).0 {
            for op in touched {
                check_order(op)?;
                verify(op)?;
            }
            return verify(self.root);
        }
        if self.may_postpone {
            self.has_postponed.set(self.has_postponed.get() || !scope.large.is_empty());
            return Ok(());
        }
        scope.large.into_iter().filter(|op| needs_whole(&changes, *op)).try_for_each(verify)
    }

    fn passes(&self, scope: &Scope, changes: &Changes) -> bool {
        let is_gone =
            |block: &Block<'static>| block.parent().is_none_or(|parent| self.is_erased(parent));
        let fits = |op: Op<'static>| {
            is_well_placed(op) && op.operands().all(|operand| self.is_ready(operand, op))
        };
        changes.blocks.iter().all(|block| is_gone(block) || block.is_whole())
            && scope.ops.iter().all(|op| *op == self.root || fits(*op))
            && scope.verifies()
    }

    /// Whether `user` may use `value`, or that will be checked at the end of the sweep.
    fn is_ready(&self, value: Value<'static>, user: Op<'static>) -> bool {
        let Some(home) = value.block() else { return false };
        let most_builds = if self.may_postpone { TREES_PER_SWEEP } else { usize::MAX };
        let distant = |region, block| {
            self.indexes()
                .dominators()
                .dominates(region, (home, block), most_builds)
                .unwrap_or_else(|| {
                    self.has_postponed.set(true);
                    true
                })
        };
        home.is_graph() || home.dominates(value.defining_op(), user, distant)
    }

    /// Refuses an op that MLIR cannot be asked about, since it or an op that it is computed from is not valid.
    pub(crate) fn check_askable(&self, op: Op<'static>) -> Result<()> {
        self.check_op(op)?;
        self.check_alone(op)?;
        if !self.has_invalid_op_beside(op) {
            return Ok(());
        }
        let mut pending = vec![op];
        let mut seen = FxHashSet::default();
        while let Some(user) = pending.pop() {
            for input in user.walk().flat_map(Op::operands).filter_map(Value::defining_op) {
                if seen.insert(input) {
                    self.check_alone(input)?;
                    pending.push(input);
                }
            }
        }
        Ok(())
    }

    /// Verifies `op` and its contents, but not where their operands come from.
    pub(super) fn check_alone(&self, op: Op<'static>) -> Result<()> {
        // A declared op is safe to ask, and its verifier may be the very code that is asking.
        let ops = Vec::from_iter(
            op.walk().filter(|inner| !self.is_read_only.get() || inner.declared().is_none()),
        );
        for inner in &ops {
            check_verifiable(*inner)?;
        }
        let (is_valid, diagnostics) =
            self.context.capturing(|| Scope { ops, large: Vec::new() }.verifies());
        if is_valid {
            return Ok(());
        }
        let error = Error::new(ErrorKind::Verify, format!("`{}` is not valid", op.name()))
            .with_help("finish the op first, and end each of its blocks with a terminator");
        Err(error.with_diagnostics(diagnostics).or_located(op.location()))
    }

    /// Whether the session has left some op with results invalid. Those around `op` may still be under construction.
    fn has_invalid_op_beside(&self, op: Op<'static>) -> bool {
        let mut suspects = {
            let changes = &mut *self.changes.borrow_mut();
            let suspect =
                |op: &Op<'static>| if op.is_terminator() { op.parent() } else { Some(*op) };
            let fresh = changes.ops[changes.suspected..].iter().filter_map(suspect);
            changes.suspects.extend(self.live(fresh.filter(|op| op.results().len() > 0).collect()));
            changes.suspected = changes.ops.len();
            std::mem::take(&mut changes.suspects)
        };
        let mut enclosing = Vec::new();
        while let Some(&suspect) = suspects.last() {
            if op.ancestors().skip(1).any(|around| around == suspect) {
                enclosing.push(suspect);
            } else if suspect != op
                && !self.is_erased(suspect)
                && self.check_alone(suspect).is_err()
            {
                break;
            }
            suspects.pop();
        }
        let has_invalid = !suspects.is_empty();
        suspects.extend(self.live(enclosing));
        self.changes.borrow_mut().suspects = suspects;
        has_invalid
    }
}
