//! Copies and moves ops, and splits, merges and inlines blocks.

use super::builder::{Builder, Position};
use super::handles::{Block, Op, Region, Type, Value};
use super::misuse::refuse;
use super::value_map::ValueMap;
use crate::ffi::{Block as RawBlock, Editor, Op as RawOp, Value as RawValue};
use crate::support::Result;

fn is_inside(op: Option<RawOp<'_>>, block: RawBlock<'_>) -> bool {
    op.into_iter()
        .flat_map(RawOp::ancestors)
        .any(|around| around.unbound().block() == Some(block.unbound()))
}

/// Copying, moving and blocks.
impl<'a> Builder<'a> {
    /// Inserts a copy of `op`, which uses what `map` gives for each value. The copy's own values are added to `map`.
    ///
    /// # Errors
    ///
    /// If `op` branches to a block of another region than the builder's.
    pub fn clone_op(&self, op: Op<'a>, map: &mut ValueMap<'a>) -> Result<Op<'a>> {
        self.check_reachable(op)?;
        self.raw_successors(&op.name(), &op.successors())?;
        let copy = op.raw.duplicate();
        let wrap = |raw| Value { raw, session: self.session };
        let mut changed = Vec::new();
        for inner in copy.op().walk() {
            for (index, operand) in inner.operands().enumerate() {
                let Some(mapped) = map.get(wrap(operand)) else { continue };
                inner.set_operand(index, self.raw_values(&[mapped])?[0]);
                changed.extend((mapped.raw.ty() != operand.ty()).then_some(inner));
            }
        }
        let values = |op: RawOp<'static>| op.walk().flat_map(RawOp::defined_values).map(wrap);
        let pairs: Vec<_> = values(op.raw).zip(values(copy.op())).collect();
        let copy = self.insert_owned(copy, true)?;
        self.session.mark_unchecked(copy.raw);
        for inner in changed {
            self.session.mark_unchecked(inner);
        }
        for (original, copied) in pairs {
            map.insert(original, copied);
        }
        Ok(copy)
    }

    /// Moves `op` to the builder's position. Another builder that stood just before it goes with it.
    ///
    /// # Errors
    ///
    /// If the builder is inside `op`, or `op` branches to a block of another region.
    pub fn move_op(&self, op: Op<'a>) -> Result<()> {
        self.check_inside(op)?;
        self.raw_successors(&op.name(), &op.successors())?;
        if self
            .block()?
            .raw
            .parent()
            .into_iter()
            .flat_map(RawOp::ancestors)
            .any(|around| around == op.raw)
        {
            let message = format!("`{}` cannot be moved into itself", op.name());
            return refuse(message, "move the builder out of it first");
        }
        if op.raw.is_terminator()
            && let Some(left) = op.raw.parent()
        {
            self.session.mark_unchecked(left);
        }
        self.step_past(op.raw);
        let origin = op.raw.block();
        if let Some((block, before)) = self.resolved() {
            self.session.editor().move_op(op.raw, block, before);
        }
        self.session.note_placed(op.raw, origin);
        self.session.mark_unchecked(op.raw);
        // Only a driver checks that the users still come after it.
        if self.session.rewriter.is_some() {
            for user in op.raw.results().flat_map(RawValue::users) {
                self.session.touch(user);
            }
        }
        Ok(())
    }

    /// Moves the ops of `block` to the builder's position, with `arguments` in place of its own. It erases the block
    /// and its terminator, and returns what that terminator was given.
    ///
    /// # Errors
    ///
    /// If the arguments do not match the block's, the builder is inside it, or it branches or is branched to.
    pub fn inline_block(
        &self,
        block: Block<'a>,
        arguments: &[Value<'a>],
    ) -> Result<Vec<Value<'a>>> {
        let terminator = block.terminator();
        if terminator.is_some_and(|last| {
            last.raw.successors().len() > 0
                || last.raw.results().any(|result| result.newest_user().is_some())
        }) {
            let message = "a block that ends in a branch cannot be inlined";
            return refuse(message, "use `inline_region` or `merge_blocks`");
        }
        self.move_contents(block, arguments, terminator)?;
        let given = terminator.map(Op::operands).unwrap_or_default();
        self.bury_block(block.raw);
        Ok(given)
    }

    /// Appends the ops of `source`, its terminator too, to `target`, with `arguments` in place of its own, and erases it.
    ///
    /// # Errors
    ///
    /// If `target` has a terminator, the arguments do not match, or something branches to `source`.
    pub fn merge_blocks(
        &self,
        source: Block<'a>,
        target: Block<'a>,
        arguments: &[Value<'a>],
    ) -> Result<()> {
        if let Some(last) = target.terminator() {
            let message = format!("the block to merge into already ends in `{}`", last.name());
            return refuse(message, "erase that first");
        }
        self.at(Position::Exit(target), |builder| {
            builder.raw_successors(
                "a merged block",
                &source.terminator().map(Op::successors).unwrap_or_default(),
            )?;
            builder.move_contents(source, arguments, None)
        })?;
        self.bury_block(source.raw);
        Ok(())
    }

    fn move_contents(
        &self,
        block: Block<'a>,
        arguments: &[Value<'a>],
        kept: Option<Op<'a>>,
    ) -> Result<()> {
        let raw = self.own_block(block)?;
        let values = self.raw_values(arguments)?;
        let here = self.block()?.raw;
        if here == raw
            || is_inside(here.parent(), raw)
            || values
                .iter()
                .any(|value| value.block() == Some(raw) || is_inside(value.owner(), raw))
        {
            let message = "a block cannot be moved into itself, or be given its own values";
            return refuse(message, "move the builder out of it first");
        }
        if !raw.arguments().map(RawValue::ty).eq(values.iter().map(|value| value.ty())) {
            let [wanted, given] = [block.arguments(), arguments.to_vec()].map(|all| {
                all.iter().map(|value| value.ty().to_string()).collect::<Vec<_>>().join(", ")
            });
            let message = format!("the block takes ({wanted}), and was given ({given})");
            return refuse(message, "give one value of the same type for each argument");
        }
        self.check_unreached(raw)?;
        for (argument, value) in raw.arguments().zip(values) {
            let uses = argument.uses().into_iter();
            for (user, index) in uses {
                if self.session.is_erased(user) {
                    user.set_operand(index, value)
                } else {
                    self.modify(user, || user.set_operand(index, value))
                }
            }
        }
        let before = self.resolved().and_then(|(_, before)| before);
        for op in block.ops().into_iter().filter(|op| Some(*op) != kept) {
            self.session.editor().move_op(op.raw, here, before);
            self.session.note_placed(op.raw, Some(raw));
        }
        Ok(())
    }

    fn check_unreached(&self, block: RawBlock<'static>) -> Result<()> {
        match block
            .branches()
            .into_iter()
            .find(|branch| !self.session.is_erased(*branch) && branch.block() != Some(block))
        {
            Some(branch) => refuse(
                format!("`{}` still branches to this block", branch.name()),
                "erase or replace the branch first",
            )
            .map_err(|error| error.located(branch.location())),
            None => Ok(()),
        }
    }

    fn bury_block(&self, block: RawBlock<'static>) {
        let parent = block.parent();
        if block.region().and_then(|region| region.blocks().next()) == Some(block) {
            self.session.changes.borrow_mut().beheaded.extend(parent);
        }
        self.session.note_block(block, None);
        self.session.bury(|grave| Editor(None).move_block(block, grave));
        if let Some(parent) = parent {
            self.modify(parent, || ());
        }
    }

    /// Erases a block with its ops.
    ///
    /// # Errors
    ///
    /// If something outside it branches to it, or uses one of its values.
    pub fn erase_block(&self, block: Block<'a>) -> Result<()> {
        let raw = self.own_block(block)?;
        self.check_unreached(raw)?;
        for inner in raw.ops().flat_map(RawOp::walk) {
            self.check_not_running(inner)?;
        }
        let values =
            raw.arguments().chain(raw.ops().flat_map(RawOp::walk).flat_map(RawOp::defined_values));
        if let Some((user, _)) = values
            .flat_map(RawValue::uses)
            .find(|(user, _)| !self.session.is_erased(*user) && !is_inside(Some(*user), raw))
        {
            let message = format!(
                "the block cannot be erased, because `{}` still uses one of its values",
                user.name()
            );
            return refuse(message, "erase its users first");
        }
        self.bury_block(raw);
        Ok(())
    }

    /// Moves all blocks of `source` to the end of `target`.
    ///
    /// # Errors
    ///
    /// If `target` is `source`, or is inside it.
    pub fn inline_region(&self, source: Region<'a>, target: Region<'a>) -> Result<()> {
        let owners =
            [source, target].map(|region| region.raw.parent().map(|raw| region.session.op(raw)));
        for owner in owners.iter().flatten() {
            self.check_within(*owner)?;
        }
        if source == target
            || source.raw.blocks().any(|block| is_inside(target.raw.parent(), block))
        {
            return refuse("a region cannot be moved into itself", "choose a region outside it");
        }
        for block in source.blocks() {
            self.session.editor().move_block(block.raw, target.raw);
            self.session.note_block(block.raw, Some(source.raw));
            for op in block.raw.ops() {
                self.session.note_placed(op, None);
            }
        }
        for owner in owners.iter().flatten() {
            self.modify(owner.raw, || ());
        }
        Ok(())
    }

    /// Moves `op` and all after it to a new block, which it returns. The old block then needs a terminator.
    ///
    /// # Errors
    ///
    /// As for [any edit](Self#errors).
    pub fn split_block(&self, op: Op<'a>) -> Result<Block<'a>> {
        self.check_inside(op)?;
        if let Some(parent) = op.raw.parent() {
            self.session.mark_unchecked(parent);
        }
        let head = op.raw.block();
        let raw = self.session.editor().split_block(op.raw);
        for block in head.into_iter().chain([raw]) {
            self.session.note_block(block, None);
        }
        Ok(Block { raw, session: self.session })
    }

    /// Appends an argument to a block. Branches to it, and its op's signature, are yours to update.
    ///
    /// # Errors
    ///
    /// As for [any edit](Self#errors).
    #[track_caller]
    pub fn add_argument(&self, block: Block<'a>, ty: Type<'a>) -> Result<Value<'a>> {
        self.insert_argument(block, usize::MAX, ty)
    }

    #[track_caller]
    pub(crate) fn insert_argument(
        &self,
        block: Block<'a>,
        position: usize,
        ty: Type<'a>,
    ) -> Result<Value<'a>> {
        let raw = self.own_block(block)?;
        let ty = self.raw_types(&[ty])?[0];
        let argument = raw.insert_argument(position, ty, self.location());
        self.session.note_arguments(raw);
        if let Some(parent) = raw.parent() {
            self.modify(parent, || ());
        }
        Ok(Value { raw: argument, session: self.session })
    }

    /// Erases a block's argument. Branches to the block, and its op's signature, are yours to update.
    ///
    /// # Errors
    ///
    /// If the value is not a block's argument, or is still used.
    pub fn erase_argument(&self, argument: Value<'a>) -> Result<()> {
        let raw = self.raw_values(&[argument])?[0];
        let Some(block) = raw.owner_block() else {
            let message = "this value is an op's result, and not an argument";
            return refuse(message, "use `erase` on its op");
        };
        self.own_block(Block { raw: block, session: self.session })?;
        if let Some(user) = argument.users().first() {
            let message =
                format!("the argument cannot be erased, because `{}` still uses it", user.name());
            return refuse(message, "use `replace_uses` first");
        }
        self.session
            .bury(|grave| grave.add_block(&[], self.session.context.unknown_location()).adopt(raw));
        self.session.note_arguments(block);
        if let Some(parent) = block.parent() {
            self.modify(parent, || ());
        }
        Ok(())
    }
}
