//! Visits nested ops in either order, and lets the visitor skip, stop and edit.

use super::handles::Op;
use crate::support::Result;

/// When [`Op::walk`] visits an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Before the ops inside it.
    Pre,
    /// After the ops inside it.
    Post,
}

/// How [`Op::walk`] goes on after a visit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Walk {
    /// To the next op.
    Advance,
    /// Past the ops inside this one. In post-order they have been visited, so this is as `Advance`.
    Skip,
    /// Not at all.
    Stop,
}

enum Step<'a> {
    Enter(Op<'a>),
    Leave(Op<'a>),
}

impl<'a> Op<'a> {
    /// Visits this op and all inside it, and returns [`Walk::Stop`] if a visit did, or else [`Walk::Advance`].
    ///
    /// `visit` may edit. The ops directly inside an op are listed when the walk enters it, which in pre-order is
    /// after its visit. So ops that are added beside the visited one are left out, and so are erased ones.
    ///
    /// # Errors
    ///
    /// The first error of `visit`, or if this op has been erased.
    pub fn walk(self, order: Order, mut visit: impl FnMut(Op<'a>) -> Result<Walk>) -> Result<Walk> {
        self.session.check_op(self.raw)?;
        let mut pending = vec![Step::Enter(self)];
        while let Some(step) = pending.pop() {
            let (Step::Enter(op) | Step::Leave(op)) = step;
            if op.is_erased() {
                continue;
            }
            let is_entering = matches!(step, Step::Enter(_));
            let next = if is_entering && order == Order::Post {
                pending.push(Step::Leave(op));
                Walk::Advance
            } else {
                visit(op)?
            };
            if next == Walk::Stop {
                return Ok(Walk::Stop);
            }
            if is_entering && next == Walk::Advance {
                let first = pending.len();
                pending.extend(op.raw.children().map(|inner| Step::Enter(self.session.op(inner))));
                pending[first..].reverse();
            }
        }
        Ok(Walk::Advance)
    }
}
