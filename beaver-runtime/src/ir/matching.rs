//! Finds the ops that pass a test. The ready-made tests are in `query`.

use super::handles::{Block, Op};
use super::session::Session;
use crate::ffi::Op as RawOp;
use std::ops::{BitAnd, BitOr, Not};
use std::rc::Rc;

/// A test on an op.
///
/// ```
/// use beaver_runtime::ir::query::{constant, constant_of};
/// use beaver_runtime::{Plan, Runtime};
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// runtime.with_context(&Plan::new(), |context| {
///     context.module(|b| {
///         b.parse("%zero = arith.constant 0 : i32  %one = arith.constant 1 : i32")?;
///         assert_eq!(b.block()?.find(constant() & !constant_of(0)).count(), 1);
///         Ok(())
///     })?;
///     Ok(())
/// })?;
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
#[derive(Clone)]
#[must_use = "a query does nothing until it is given to `find`"]
pub struct Query<'a>(Rc<dyn Fn(Op<'a>) -> bool + 'a>);

impl<'a> Query<'a> {
    /// The ops for which `test` is true.
    pub fn new(test: impl Fn(Op<'a>) -> bool + 'a) -> Self {
        Self(Rc::new(test))
    }

    /// Whether `op` passes.
    pub fn matches(&self, op: Op<'a>) -> bool {
        (self.0)(op)
    }
}

impl BitAnd for Query<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self::new(move |op| self.matches(op) && other.matches(op))
    }
}

impl BitOr for Query<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self::new(move |op| self.matches(op) || other.matches(op))
    }
}

impl Not for Query<'_> {
    type Output = Self;

    fn not(self) -> Self {
        Self::new(move |op| !self.matches(op))
    }
}

impl<'a> Op<'a> {
    /// The ops inside it, at any depth, that match `query`, in source order.
    ///
    /// You may rewrite while you iterate: ops that are erased meanwhile are left out, and so are new ones.
    pub fn find(self, query: Query<'a>) -> impl Iterator<Item = Op<'a>> + use<'a> {
        matching(self.session, self.raw.walk().skip(1).collect(), query)
    }
}

impl<'a> Block<'a> {
    /// As [`Op::find`], for the ops in this block and inside those.
    pub fn find(self, query: Query<'a>) -> impl Iterator<Item = Op<'a>> + use<'a> {
        matching(self.session, self.raw.ops().flat_map(RawOp::walk).collect(), query)
    }

    /// As the first of `find`, without listing the ops after it.
    pub(super) fn find_first(self, query: Query<'a>) -> Option<Op<'a>> {
        let edits = self.session.edit_count();
        for raw in self.raw.ops().flat_map(RawOp::walk) {
            let op = self.session.op(raw);
            let is_match = query.matches(op);
            // A query can hold a builder, and this walk does not survive an edit.
            if self.session.edit_count() != edits {
                return self.find(query).next();
            }
            if is_match {
                return Some(op);
            }
        }
        None
    }
}

fn matching<'a>(
    session: &'a Session,
    ops: Vec<RawOp<'static>>,
    query: Query<'a>,
) -> impl Iterator<Item = Op<'a>> {
    ops.into_iter()
        .map(|raw| session.op(raw))
        .filter(move |op| !op.is_erased() && query.matches(*op))
}
