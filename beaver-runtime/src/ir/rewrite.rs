//! Changing and erasing ops, and patterns for the greedy driver.

use super::op_builder::check_attribute_name;
use super::{Builder, IntoAttribute, Op, Position, Session, Value, refuse, verify};
use crate::error::{Error, Result};
use crate::native::ir::{Op as RawOp, Value as RawValue};
use crate::native::rewrite::{Pattern as RawPattern, Rewriter, Verdict, apply_greedily};
use crate::pass::{PassResult, guarded};
use std::cell::{Cell, OnceCell};

/// Rewriting. Under a pattern driver or a schedule, these keep its worklist and its handles right.
impl<'a> Builder<'a> {
    /// Erases an op, whose results must have no uses.
    pub fn erase(&self, op: Op<'a>) -> Result<()> {
        self.check_erasable(op, false)?;
        if op.raw.is_terminator() {
            op.raw.parent().into_iter().for_each(|parent| self.session.touch(parent));
        }
        self.session.retire(op.raw);
        Ok(())
    }

    /// Gives the uses of each of `op`'s results to one of `values`, and erases it.
    pub fn replace(&self, op: Op<'a>, values: &[Value<'a>]) -> Result<()> {
        let values = self.check_replacement(op, values)?;
        match self.session.rewriter {
            Some(rewriter) => rewriter.replace_uses(op.raw, &values),
            None => {
                op.raw.results().zip(values).for_each(|(result, value)| result.replace_uses(value))
            }
        }
        self.erase(op)
    }

    /// As [`replace`](Self::replace) with another op's results. A schedule's handles then follow
    /// that op, even if it has none.
    pub fn replace_with_op(&self, op: Op<'a>, replacement: Op<'a>) -> Result<()> {
        self.check_inside(replacement)?;
        let Some(rewriter) = self.session.rewriter else {
            return self.replace(op, &replacement.results());
        };
        self.check_replacement(op, &replacement.results())?;
        if replacement.raw.ancestors().any(|ancestor| ancestor == op.raw) {
            return refuse(
                format!("`{}` cannot be replaced by itself, or by an op inside it", op.name()),
                "make the replacement beside it",
            );
        }
        rewriter.replace_with_op(op.raw, replacement.raw);
        self.erase(op)
    }

    /// Makes every use of `old` a use of `new`, except in the op that defines `new`.
    pub fn replace_uses(&self, old: Value<'a>, new: Value<'a>) -> Result<()> {
        self.raw_values(&[old, new])?;
        let uses = old.raw.uses().into_iter().filter(|(user, _)| {
            !self.session.is_erased(*user) && Some(*user) != new.raw.defining_op()
        });
        uses.collect::<Vec<_>>()
            .into_iter()
            .try_for_each(|(user, index)| self.set_operand(self.session.op(user), index, new))
    }

    /// Replaces one operand.
    pub fn set_operand(&self, op: Op<'a>, index: usize, value: Value<'a>) -> Result<()> {
        self.check_inside(op)?;
        self.raw_values(&[op.operand(index)?, value])?;
        self.modify(op.raw, || op.raw.set_operand(index, value.raw));
        Ok(())
    }

    /// Adds or replaces an attribute.
    pub fn set_attribute(
        &self,
        op: Op<'a>,
        name: &str,
        value: impl IntoAttribute<'a>,
    ) -> Result<()> {
        self.check_within(op)?;
        check_attribute_name(name)?;
        let value = value.into_attribute(self)?.into_attribute(self)?;
        if op.attribute(name) != Some(value) {
            self.modify(op.raw, || op.raw.set_attribute(name, value.raw));
        }
        Ok(())
    }

    /// Removes an attribute, if the op has it.
    pub fn remove_attribute(&self, op: Op<'a>, name: &str) -> Result<()> {
        self.check_within(op)?;
        if op.attribute(name).is_some() {
            self.modify(op.raw, || _ = op.raw.remove_attribute(name));
        }
        Ok(())
    }

    fn modify(&self, op: RawOp<'static>, change: impl FnOnce()) {
        self.session.touch(op);
        match self.session.rewriter {
            Some(rewriter) => rewriter.modify(op, change),
            None => change(),
        }
    }

    fn check_replacement(
        &self,
        op: Op<'a>,
        values: &[Value<'a>],
    ) -> Result<super::builder::Few<RawValue<'static>>> {
        self.check_erasable(op, true)?;
        let (values, count) = (self.raw_values(values)?, op.raw.results().len());
        if values.len() != count {
            return refuse(
                format!(
                    "`{}` has {count} results, and cannot be replaced by {} values",
                    op.name(),
                    values.len()
                ),
                "give one value for each result",
            );
        }
        if values
            .iter()
            .filter_map(|value| value.owner())
            .any(|owner| owner.ancestors().any(|ancestor| ancestor == op.raw))
        {
            return refuse(
                format!("`{}` cannot be replaced by a value that it defines itself", op.name()),
                "make the replacement beside it",
            );
        }
        for (result, _) in
            op.raw.results().zip(&values).filter(|(result, value)| result.kind() != value.kind())
        {
            result.uses().into_iter().for_each(|(user, _)| self.session.touch(user));
        }
        Ok(values)
    }

    fn check_erasable(&self, op: Op<'a>, is_replaced: bool) -> Result<()> {
        self.check_inside(op)?;
        let is_outside = |user: &RawOp<'static>| {
            !self.session.is_erased(*user) && user.ancestors().all(|ancestor| ancestor != op.raw)
        };
        for inner in op.raw.walk() {
            if self.session.rewriter.is_some() && inner.name_bytes().starts_with(b"transform.") {
                return refuse(
                    "a schedule cannot be erased while it may be running",
                    "use the pass `erase-schedule` afterwards",
                );
            }
            let results = inner.results().filter(|_| !is_replaced || inner != op.raw);
            let defined = results.chain(inner.blocks().flat_map(|block| block.arguments()));
            if let Some(user) =
                defined.flat_map(RawValue::uses).map(|(user, _)| user).find(is_outside)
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

type Rewrite<'p> = Box<dyn for<'a> Fn(&Builder<'a>, Op<'a>) -> PassResult + 'p>;

/// A rewrite that [`PassContext::apply_patterns`](crate::PassContext::apply_patterns) tries on every op.
pub struct Pattern<'p> {
    name: String,
    rewrite: Rewrite<'p>,
}

impl<'p> Pattern<'p> {
    /// `rewrite` gets a builder just before the op, with the op's location. It has matched if it
    /// changed anything, and must leave the IR valid.
    pub fn new(
        name: impl Into<String>,
        rewrite: impl for<'a> Fn(&Builder<'a>, Op<'a>) -> PassResult + 'p,
    ) -> Self {
        Self { name: name.into(), rewrite: Box::new(rewrite) }
    }

    fn try_on(&self, session: &Session, op: Op<'_>) -> Result<()> {
        let (builder, op) = (Builder::new(session), session.op(op.raw));
        builder.move_to(Position::Before(op))?;
        builder.locate_like(op)?;
        guarded(&format!("the pattern `{}`", self.name), || (self.rewrite)(&builder, op))?;
        let invalid = |error: Error| {
            error.with_help(format!(
                "the pattern `{}` must leave the IR valid; to change types, iterate over `find`",
                self.name
            ))
        };
        session.verify_touched().map_err(invalid)
    }
}

pub(crate) fn apply_patterns(
    outer: &mut Session,
    patterns: &[Pattern<'_>],
    max_rewrites: usize,
) -> Result<usize> {
    outer.flush();
    let root = outer.root;
    // The driver folds, and folding trusts the IR.
    verify(root)?;
    let (rewrites, failure) = (Cell::new(0), OnceCell::<Error>::new());
    let attempt = |pattern: &Pattern<'_>, op: RawOp<'_>, rewriter: Rewriter<'_>| {
        let (session, location) = (Session::new(root, Some(rewriter)), op.location());
        let mut outcome = pattern.try_on(&session, session.op(op));
        rewrites.set(rewrites.get() + usize::from(session.has_changed.get()));
        if outcome.is_ok() && rewrites.get() > max_rewrites {
            let message = format!(
                "the patterns made more than {max_rewrites} rewrites, the last by `{}`",
                pattern.name
            );
            outcome =
                refuse(message, "check that no pattern matches its own output, or raise the bound");
        }
        if let Err(error) = outcome {
            failure.get_or_init(|| {
                if error.cause().is_some() { error } else { error.located(location) }
            });
            return Verdict::Stop;
        }
        if session.has_changed.get() { Verdict::Changed } else { Verdict::Unchanged }
    };
    let bound: Vec<_> = patterns
        .iter()
        .map(|pattern| move |op: RawOp<'_>, rewriter: Rewriter<'_>| attempt(pattern, op, rewriter))
        .collect();
    let named: Vec<_> = patterns
        .iter()
        .zip(&bound)
        .map(|(pattern, bound)| (pattern.name.as_str(), bound as RawPattern<'_>))
        .collect();
    // The driver gives up after ten sweeps. Go on for as long as the patterns make progress.
    let mut before = None;
    while before.replace(rewrites.get()) != Some(rewrites.get())
        && !apply_greedily(root, &named)
        && failure.get().is_none()
    {}
    failure.get().cloned().map_or(Ok(rewrites.get()), Err)
}
