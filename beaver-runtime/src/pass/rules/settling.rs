//! Notices rules that would never stop, because they go in a circle or make the IR grow.
//!
//! A bound on all rewrites would have to be so high for a large module that the error took minutes. But the driver
//! takes new ops first, so such rules soon do nothing but rewrite their own output. The bound is on such a streak.

use crate::ffi::Op;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::quoted_list;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// So many rewrites are made before any ops are listed, since most runs need no more.
const UNWATCHED: usize = 1000;
/// The longest streak, besides two rewrites for each op. One rewrite may have to travel through all of them.
const LONGEST_STREAK: usize = 4000;

/// The rewrites of one run of a driver.
#[derive(Default)]
pub(crate) struct Progress {
    pub(super) has_failed: bool,
    rewrites: usize,
    /// The ops that were there when the watch began, and that no rule has rewritten since. None is ever read.
    old_ops: FxHashSet<Op<'static>>,
    bound: usize,
    /// How many rewrites in a row were of other ops.
    streak: usize,
    /// The rules of the streak's second half.
    suspects: BTreeSet<&'static str>,
}

impl Progress {
    /// Notes that `rule` has rewritten `op`, which was inside `root`.
    pub(crate) fn note(
        &mut self,
        rule: &'static str,
        op: Op<'static>,
        root: Op<'static>,
    ) -> Result<()> {
        self.rewrites += 1;
        if self.rewrites == UNWATCHED {
            self.old_ops = root.walk().collect();
            self.bound = LONGEST_STREAK + 2 * self.old_ops.len();
        }
        if self.rewrites <= UNWATCHED || self.old_ops.remove(&op) {
            self.streak = 0;
            self.suspects.clear();
            return Ok(());
        }
        self.streak += 1;
        if self.streak > self.bound / 2 {
            self.suspects.insert(rule);
        }
        if self.streak <= self.bound {
            return Ok(());
        }
        let names = quoted_list(self.suspects.iter().copied());
        let subject = match self.suspects.len() {
            1 => format!("the rule {names} never settles: it has rewritten its"),
            _ => format!("the rules {names} never settle: they have rewritten their"),
        };
        let message = format!("{subject} own output {} times in a row", self.bound);
        Err(Error::new(ErrorKind::Edit, message)
            .with_help(
                "add a guard, so that no rule matches what it makes or undoes another rewrite",
            )
            .located(op.location()))
    }
}
