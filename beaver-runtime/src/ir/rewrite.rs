//! Changes, replaces and erases ops, after checking that no use would be left dangling.

use super::builder::{Builder, Few};
use super::handles::{Op, Type, Value};
use super::misuse::refuse;
use super::soundness::check_acyclic;
use crate::ffi::{Op as RawOp, Value as RawValue};
use crate::support::Result;

/// Rewriting. Under a pattern driver or a schedule, these keep its worklist and its handles right.
impl<'a> Builder<'a> {
    /// Erases an op, whose results must have no uses.
    ///
    /// # Errors
    ///
    /// If something still uses the op, or it is the op that the pass runs on.
    pub fn erase(&self, op: Op<'a>) -> Result<()> {
        self.check_erasable(op, false)?;
        if op.raw.is_terminator()
            && let Some(parent) = op.raw.parent()
        {
            self.session.mark_unchecked(parent);
        }
        self.session.retire(op.raw);
        Ok(())
    }

    /// Gives the uses of each of `op`'s results to one of `values`, and erases it.
    ///
    /// # Errors
    ///
    /// If there is not one value for each result, or `op` defines one of them itself.
    pub fn replace(&self, op: Op<'a>, values: &[Value<'a>]) -> Result<()> {
        let values = self.check_replacement(op, values)?;
        match self.session.rewriter {
            Some(rewriter) => rewriter.replace_uses(op.raw, &values),
            None => {
                for (result, value) in op.raw.results().zip(values) {
                    result.replace_uses(value);
                }
            }
        }
        self.erase(op)
    }

    /// As [`replace`](Self::replace) with another op's results. A schedule's handles then follow
    /// that op, even if it has none.
    ///
    /// # Errors
    ///
    /// If there is not one value for each result, or `op` defines one of them itself.
    pub fn replace_with_op(&self, op: Op<'a>, replacement: Op<'a>) -> Result<()> {
        self.check_inside(replacement)?;
        let Some(rewriter) = self.session.rewriter else {
            return self.replace(op, &replacement.results());
        };
        self.check_replacement(op, &replacement.results())?;
        if replacement.raw.ancestors().any(|ancestor| ancestor == op.raw) {
            let message =
                format!("`{}` cannot be replaced by itself, or by an op inside it", op.name());
            return refuse(message, "make the replacement beside it");
        }
        rewriter.replace_with_op(op.raw, replacement.raw);
        self.erase(op)
    }

    /// Makes every use of `old` a use of `new`, except in the op that defines `new`.
    ///
    /// # Errors
    ///
    /// If a user of `old` is outside the op that is being rewritten, or `new` is computed from one.
    pub fn replace_uses(&self, old: Value<'a>, new: Value<'a>) -> Result<()> {
        self.replace_uses_if(old, new, |_, _| true)
    }

    /// As [`replace_uses`](Self::replace_uses), for the uses that `test` accepts. It gets each user with the position
    /// of the operand, before any is changed.
    ///
    /// # Errors
    ///
    /// If an accepted user is outside the op that is being rewritten, or `new` is computed from one.
    pub fn replace_uses_if(
        &self,
        old: Value<'a>,
        new: Value<'a>,
        mut test: impl FnMut(Op<'a>, usize) -> bool,
    ) -> Result<()> {
        self.raw_values(&[old, new])?;
        let mut uses = old.uses();
        uses.retain(|(user, index)| Some(user.raw) != new.raw.defining_op() && test(*user, *index));
        // The test may have edited.
        self.raw_values(&[new])?;
        uses.retain(|(user, index)| {
            !user.is_erased() && user.raw.operand_at(*index) == Some(old.raw)
        });
        let is_in_order = self.is_in_order();
        for (user, _) in &uses {
            self.check_inside(*user)?;
            self.check_use(new.raw, user.raw, is_in_order)?;
        }
        for (user, index) in uses {
            self.modify(user.raw, || user.raw.set_operand(index, new.raw));
        }
        Ok(())
    }

    /// Replaces one operand.
    ///
    /// # Errors
    ///
    /// If `op` has no such operand, or the value is computed from its results.
    pub fn set_operand(&self, op: Op<'a>, index: usize, value: Value<'a>) -> Result<()> {
        self.check_inside(op)?;
        self.raw_values(&[op.operand(index)?, value])?;
        self.check_use(value.raw, op.raw, self.is_in_order())?;
        self.modify(op.raw, || op.raw.set_operand(index, value.raw));
        Ok(())
    }

    /// Gives a result or a block's argument another type, in place. Its users must be able to take that.
    ///
    /// # Errors
    ///
    /// As for [any edit](Self#errors).
    pub fn set_type(&self, value: Value<'a>, ty: Type<'a>) -> Result<()> {
        let raw = self.raw_values(&[value])?[0];
        let ty = self.raw_types(&[ty])?[0];
        let (true, Some(owner)) = (raw.ty() != ty, raw.owner()) else { return Ok(()) };
        if raw.defining_op().is_some() {
            self.check_inside(self.session.op(owner))
        } else {
            self.check_within(self.session.op(owner))
        }?;
        self.modify(owner, || raw.set_type(ty));
        if let Some(block) = raw.owner_block() {
            self.session.note_arguments(block);
        }
        for user in value.users() {
            self.modify(user.raw, || ());
        }
        Ok(())
    }

    /// Whether each use that was made ahead of its definition has since been erased or put right.
    pub(super) fn is_in_order(&self) -> bool {
        let mut users = self.session.forward_users.borrow_mut();
        while let Some(&user) = users.last()
            && (self.session.is_erased(user)
                || user.operands().all(|operand| self.session.value_dominates(operand, user)))
        {
            users.pop();
        }
        users.is_empty()
    }

    /// An op that is defined earlier cannot depend on `user`, as long as the IR `is_in_order`.
    pub(super) fn check_use(
        &self,
        value: RawValue<'static>,
        user: RawOp<'static>,
        is_in_order: bool,
    ) -> Result<()> {
        let is_earlier = self.session.value_dominates(value, user);
        if !is_in_order || !is_earlier {
            check_acyclic(value, user, |input| {
                is_in_order && self.session.value_dominates(input, user)
            })?;
        }
        if !is_earlier {
            self.session.forward_users.borrow_mut().push(user);
        }
        Ok(())
    }

    pub(super) fn modify(&self, op: RawOp<'static>, change: impl FnOnce()) {
        self.session.mark_unchecked(op);
        match self.session.rewriter {
            Some(rewriter) => rewriter.modify(op, change),
            None => change(),
        }
    }

    fn check_replacement(
        &self,
        op: Op<'a>,
        values: &[Value<'a>],
    ) -> Result<crate::ir::builder::Few<RawValue<'static>>> {
        self.check_erasable(op, true)?;
        let values = self.raw_values(values)?;
        let count = op.raw.results().len();
        if values.len() != count {
            let message = format!(
                "`{}` has {count} results, and cannot be replaced by {} values",
                op.name(),
                values.len()
            );
            return refuse(message, "give one value for each result");
        }
        self.check_outside(op, &values)?;
        let is_in_order = self.is_in_order();
        for (result, value) in op.raw.results().zip(&values) {
            let is_operand = || count == 1 && op.raw.operands().any(|operand| operand == *value);
            if result.ty() == value.ty()
                && is_in_order
                && (is_operand() || self.session.value_dominates(*value, op.raw))
            {
                continue;
            }
            for (user, _) in
                result.uses().into_iter().filter(|(user, _)| !self.session.is_erased(*user))
            {
                self.check_use(*value, user, is_in_order)?;
                self.session.mark_unchecked(user);
            }
        }
        Ok(values)
    }

    pub(crate) fn check_outside(&self, op: Op<'a>, values: &[RawValue<'static>]) -> Result<()> {
        if values
            .iter()
            .filter_map(|value| value.owner())
            .any(|owner| owner.ancestors().any(|ancestor| ancestor == op.raw))
        {
            let message =
                format!("`{}` cannot be replaced by a value that it defines itself", op.name());
            return refuse(message, "make the replacement beside it");
        }
        Ok(())
    }

    pub(super) fn check_not_running(&self, op: RawOp<'static>) -> Result<()> {
        if self.session.rewriter.is_some() && op.name_bytes().starts_with(b"transform.") {
            let message = "a schedule cannot be erased while it may be running";
            return refuse(message, "use the pass `erase-schedule` afterwards");
        }
        Ok(())
    }

    pub(crate) fn check_erasable(&self, op: Op<'a>, is_replaced: bool) -> Result<()> {
        self.check_inside(op)?;
        let is_outside = |user: &RawOp<'static>| {
            !self.session.is_erased(*user) && user.ancestors().all(|ancestor| ancestor != op.raw)
        };
        for inner in op.raw.walk() {
            self.check_not_running(inner)?;
            let mut defined = Few::from_iter(inner.blocks().flat_map(|block| block.arguments()));
            if !is_replaced || inner != op.raw {
                defined.extend(inner.results());
            }
            if let Some(user) =
                defined.into_iter().flat_map(RawValue::uses).map(|(user, _)| user).find(is_outside)
            {
                let message = format!(
                    "`{}` cannot be erased, because `{}` still uses it",
                    op.name(),
                    user.name()
                );
                return refuse(message, "use `replace`, or erase its users first")
                    .map_err(|error| error.located(op.raw.location()));
            }
        }
        Ok(())
    }
}
