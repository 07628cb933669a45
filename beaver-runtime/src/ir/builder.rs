//! The builder: its position, its location, and inserting ops.
//!
//! The other files of this folder add its methods for each kind of op or edit. A position before an op follows that op
//! when it is moved or erased, so no edit can leave a builder pointing at nothing.

use super::handles::{Block, Op, Region, Type, Value};
use super::matching::Query;
use super::misuse::{refuse, refuse_op};
use super::op_definition::check_parts;
use super::session::Session;
use crate::ffi::{
    Block as RawBlock, Loc, Op as RawOp, OwnedOp, Type as RawType, Value as RawValue,
};
use crate::support::{Location, Result};
use std::cell::Cell;

/// Where a [`Builder`] puts the next op.
#[non_exhaustive]
pub enum Position<'a> {
    /// At the start of a block.
    Entry(Block<'a>),
    /// At the end of a block, but before its terminator.
    Exit(Block<'a>),
    /// Just before an op.
    Before(Op<'a>),
    /// Just after an op.
    After(Op<'a>),
    /// Just before the first match in the builder's block, or inside its ops.
    BeforeFirst(Query<'a>),
    /// Just after that match.
    AfterFirst(Query<'a>),
}

/// Most ops have so few operands and results that these need no allocation.
pub(crate) type Few<T> = smallvec::SmallVec<[T; 4]>;

/// A block, and the op in it to insert before.
pub(super) type Cursor = Option<(RawBlock<'static>, Option<RawOp<'static>>)>;

/// Makes and changes IR. Its functions take `&self`, so calls can nest.
///
/// [`defdialect!`](crate::defdialect) gives each op of your own dialect a function, and [`dialects`](crate::dialects) has
/// one for each of MLIR's. [`op`](Self::op) makes any op by its name.
///
/// ```
/// use beaver_runtime::dialects::math;
/// use beaver_runtime::{Plan, Runtime};
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// let text = runtime.with_context(&Plan::new(), |context| {
///     let module = context.module(|b| {
///         b.function("hypotenuse", &[b.f32(), b.f32()], &[b.f32()], |b, sides| {
///             let sum = b.addf(b.mulf(sides[0], sides[0])?, b.mulf(sides[1], sides[1])?)?;
///             Ok(vec![math::sqrt(b, sum)?])
///         })?;
///         Ok(())
///     })?;
///     Ok(module.as_operation().to_string())
/// })?;
/// assert!(text.contains("math.sqrt"));
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
///
/// # Errors
///
/// Besides what each function lists, any edit is refused if it uses an erased op or a handle of another builder,
/// reaches outside the op that is being rewritten, or makes an op of a dialect that is not loaded.
pub struct Builder<'a> {
    pub(crate) session: &'a Session,
    cursor: Cell<Cursor>,
    given_location: Cell<Option<Loc<'static>>>,
}

/// Puts a builder's position and location back, also after an error.
struct Restore<'b, T: Copy>(&'b Cell<T>, T);

impl<T: Copy> Drop for Restore<'_, T> {
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

impl<'a> Builder<'a> {
    pub(crate) fn new(session: &'a Session) -> Self {
        let cursor = session.root.blocks().next().map(|block| (block, block.ops().next()));
        Self { session, cursor: Cell::new(cursor), given_location: Cell::new(None) }
    }

    pub(crate) fn in_block(
        session: &'a Session,
        block: RawBlock<'_>,
        before: Option<RawOp<'_>>,
    ) -> Self {
        Self {
            cursor: Cell::new(Some((block.unbound(), before.map(RawOp::unbound)))),
            ..Self::new(session)
        }
    }

    /// The melior context.
    pub fn context(&self) -> &'a melior::Context {
        self.session.melior()
    }

    /// The block that it is in.
    ///
    /// # Errors
    ///
    /// If the builder is in no block, or the op around it was erased.
    pub fn block(&self) -> Result<Block<'a>> {
        self.position().map(|(raw, _)| Block { raw, session: self.session })
    }

    #[inline]
    fn position(&self) -> Result<(RawBlock<'static>, Option<RawOp<'static>>)> {
        let Some((block, before)) = self.resolved() else {
            let message = "add one with `add_block`, and move there";
            return refuse("the builder is in no block", message);
        };
        if !self.session.erased().is_empty()
            && let Some(parent) = block.parent()
        {
            self.session.check_op(parent)?;
        }
        Ok((block, before))
    }

    /// A builder that stands before an op follows that op when it is moved, or its block is split or merged.
    #[inline]
    pub(super) fn resolved(&self) -> Cursor {
        let (block, before) = self.cursor.get()?;
        let before = self.session.skip_erased(before);
        Some((before.and_then(RawOp::block).unwrap_or(block), before))
    }

    /// Steps past `op` if the builder stands before it, so that the op can be moved to or from there.
    pub(super) fn step_past(&self, op: RawOp<'static>) {
        self.cursor.set(
            self.resolved().map(|(block, before)| {
                (block, if before == Some(op) { op.next() } else { before })
            }),
        );
    }

    /// Moves it for good.
    ///
    /// # Errors
    ///
    /// If the position is erased or outside the op that is being rewritten, or no op matches the query.
    pub fn move_to(&self, position: Position<'a>) -> Result<()> {
        let first = |query| {
            self.block()?.find_first(query).map_or_else(
                || refuse("no op matches the query", "check for one with `find` first"),
                Ok,
            )
        };
        let beside = |op: Op<'a>, before| {
            self.check_inside(op).map(|()| op.raw.block().map(|block| (block, before)))
        };
        self.cursor.set(match position {
            Position::Entry(block) => Some((self.own_block(block)?, block.raw.ops().next())),
            Position::Exit(block) => Some((self.own_block(block)?, block.raw.terminator())),
            Position::Before(op) => beside(op, Some(op.raw))?,
            Position::After(op) => beside(op, op.raw.next())?,
            Position::BeforeFirst(query) => return self.move_to(Position::Before(first(query)?)),
            Position::AfterFirst(query) => return self.move_to(Position::After(first(query)?)),
        });
        Ok(())
    }

    /// Moves it for the length of `build`, and then back.
    ///
    /// # Errors
    ///
    /// As for [`move_to`](Self::move_to), or if `build` fails.
    pub fn at<T>(
        &self,
        position: Position<'a>,
        build: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let _restore = Restore(&self.cursor, self.cursor.get());
        self.move_to(position)?;
        build(self)
    }

    /// Gives the ops that follow this location in a source. With `None`, which is the default, each
    /// has the Rust line that made it.
    pub fn locate(&self, location: Option<&Location>) {
        self.given_location
            .set(location.map(|at| self.session.context.location(&at.file, at.line, at.column)));
    }

    /// Gives the ops that follow the location of `op`.
    ///
    /// # Errors
    ///
    /// If `op` belongs to another builder.
    pub fn locate_like(&self, op: Op<'a>) -> Result<()> {
        self.session.check_own(op.session)?;
        self.given_location.set(Some(op.raw.location()));
        Ok(())
    }

    /// Puts a label around the location of each op that `build` makes.
    pub(crate) fn labelled<T>(&self, label: &str, build: impl FnOnce(&Self) -> T) -> T {
        let labelled = self.location().labelled(label);
        let _restore = Restore(&self.given_location, self.given_location.replace(Some(labelled)));
        build(self)
    }

    /// Gives the ops that follow one location that stands for all of `ops`, as when they are merged into one.
    ///
    /// # Errors
    ///
    /// If there is none, or one belongs to another builder.
    pub fn locate_fused(&self, ops: &[Op<'a>]) -> Result<()> {
        let location = |op: &Op<'a>| self.session.check_own(op.session).map(|()| op.raw.location());
        let locations: Few<_> = ops.iter().map(location).collect::<Result<_>>()?;
        let Some((first, others)) = locations.split_first() else {
            return refuse("there is no location to fuse", "give at least one op");
        };
        self.given_location.set(Some(first.fused_with(others)));
        Ok(())
    }

    /// Appends a block to one of `op`'s regions.
    ///
    /// # Errors
    ///
    /// If `op` has no such region.
    #[track_caller]
    pub fn add_block(
        &self,
        op: Op<'a>,
        region: usize,
        arguments: &[Type<'a>],
    ) -> Result<Block<'a>> {
        self.check_within(op)?;
        let Some(region) = op.raw.regions().nth(region) else {
            let message = format!("`{}` has no region {region}", op.name());
            return refuse(message, "make the op with `regions`");
        };
        self.session.mark_unchecked(op.raw);
        let arguments = self.raw_types(arguments)?;
        let raw = self.session.editor().add_block(region, &arguments, self.location());
        self.session.note_block(raw, None);
        Ok(Block { raw, session: self.session })
    }

    /// Inserts an op that was made with melior, in [this context](Self::context).
    ///
    /// # Errors
    ///
    /// If the op belongs to another context, or uses an erased value.
    pub fn insert(&self, op: melior::ir::Operation<'_>) -> Result<Op<'a>> {
        let op = OwnedOp::of(op).unbound();
        if op.op().context() != self.session.context {
            return refuse("this op belongs to another context", "make it in `builder.context()`");
        }
        for operand in op.op().walk().flat_map(RawOp::operands) {
            self.session.check_value(operand)?;
        }
        for op in op.op().walk() {
            check_declared(op)?;
        }
        self.session.may_be_malformed.set(true);
        self.insert_owned(op, true).inspect(|placed| {
            for inner in placed.raw.walk() {
                self.session.mark_unchecked(inner);
            }
        })
    }

    /// Inserts the top-level ops of MLIR text, such as the functions of a language's support library.
    ///
    /// # Errors
    ///
    /// If the text does not parse or verify, or names a dialect that is not loaded.
    #[track_caller]
    pub fn parse(&self, text: &str) -> Result<Vec<Op<'a>>> {
        // An op's dialect is named before its first dot, and the parser would load it.
        let known = self.session.context.dialects(false);
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_.@%".contains(c));
        let named = words
            .filter_map(|word| Some((word.split_once('.')?.0, word)))
            .filter(|(dialect, _)| known.iter().any(|name| name == dialect));
        for (dialect, word) in named {
            self.session.require_dialect(dialect, word)?;
        }
        self.require_dialects_in(text)?;
        let name = format!("<text at {}>", std::panic::Location::caller());
        let module = self.checked("parse this text", || {
            self.session
                .context
                .parse_unverified(text.as_bytes(), &name)
                .filter(|module| module.op().verify())
        })?;
        // Once one op has moved, the rest must follow, since they may use its results.
        self.block()?;
        let ops = Vec::from_iter(module.op().children());
        ops.into_iter().map(|op| self.insert_owned(op.take(), true)).collect()
    }

    #[inline]
    #[track_caller]
    pub(crate) fn location(&self) -> Loc<'static> {
        match self.given_location.get() {
            Some(location) => location,
            None => self.session.rust_line(std::panic::Location::caller()),
        }
    }

    /// Gives `region` a block with what `body` makes. Unless that ends it, `end` makes a terminator of what it returns.
    #[track_caller]
    pub(crate) fn fill<T>(
        &self,
        region: Region<'a>,
        arguments: &[Type<'a>],
        body: impl FnOnce(&Self, &[Value<'a>]) -> Result<Vec<Value<'a>>>,
        end: impl FnOnce(&Self, &[Value<'a>]) -> Result<T>,
    ) -> Result<()> {
        let made = region
            .raw
            .parent()
            .map_or_else(|| self.session.context.unknown_location(), RawOp::location);
        let raw = self.session.editor().add_block(region.raw, &self.raw_types(arguments)?, made);
        self.session.note_block(raw, None);
        let _restore = (
            Restore(&self.cursor, self.cursor.get()),
            Restore(&self.given_location, self.given_location.get()),
        );
        self.cursor.set(Some((raw, None)));
        let yielded = body(self, &Block { raw, session: self.session }.arguments())?;
        if raw.terminator().is_none() {
            self.cursor.set(Some((raw, None)));
            self.given_location.set(Some(made));
            end(self, &yielded)?;
        }
        Ok(())
    }

    /// Unless it `is_final`, the driver is not told, and the op must be taken out again.
    #[inline]
    pub(crate) fn insert_owned(&self, op: OwnedOp<'static>, is_final: bool) -> Result<Op<'a>> {
        self.session.check_writable()?;
        let (block, before) = self.position()?;
        let raw = match self.session.rewriter {
            Some(rewriter) if is_final => rewriter.insert(block, before, op),
            _ => block.insert(before, op),
        };
        if is_final {
            self.session.note_placed(raw, None);
        }
        Ok(self.session.op(raw))
    }

    pub(crate) fn raw_values(&self, values: &[Value<'a>]) -> Result<Few<RawValue<'static>>> {
        let raw = |value: &Value<'a>| {
            self.session.check_own(value.session)?;
            self.session.check_value(value.raw).map(|()| value.raw)
        };
        values.iter().map(raw).collect()
    }

    pub(crate) fn raw_types(&self, types: &[Type<'a>]) -> Result<Few<RawType<'static>>> {
        types.iter().map(|ty| self.session.check_own(ty.session).map(|()| ty.raw)).collect()
    }

    pub(crate) fn raw_successors(
        &self,
        name: &str,
        blocks: &[Block<'a>],
    ) -> Result<Few<RawBlock<'static>>> {
        let region = self.block()?.raw.region();
        let successors: Few<_> =
            blocks.iter().map(|block| self.own_block(*block)).collect::<Result<_>>()?;
        if successors.iter().any(|block| block.region() != region) {
            let message = format!("`{name}` cannot branch to a block of another region");
            return refuse(message, "add the block to the builder's own region");
        }
        Ok(successors)
    }

    pub(super) fn own_block(&self, block: Block<'a>) -> Result<RawBlock<'static>> {
        block.parent().map_or(Ok(()), |parent| self.check_within(parent)).map(|()| block.raw)
    }

    /// That the builder may change `op`.
    pub(crate) fn check_within(&self, op: Op<'a>) -> Result<()> {
        self.check_reachable(op)?;
        let is_new = |around| self.session.changes.borrow().ops.contains(&around);
        if self.session.only_adds && !op.raw.ancestors().any(is_new) {
            let message = format!(
                "a method of an interface cannot change `{}`, which it has not made",
                op.name()
            );
            return refuse(message, "only make new ops, where the builder stands");
        }
        Ok(())
    }

    /// That `op` is live, and is the root or inside it. Other threads may be changing the rest.
    pub(super) fn check_reachable(&self, op: Op<'a>) -> Result<()> {
        self.session.check_writable()?;
        self.session.check_own(op.session)?;
        self.session.check_op(op.raw)?;
        if op.raw.ancestors().any(|ancestor| ancestor == self.session.root) {
            return Ok(());
        }
        let message = format!("`{}` is outside the op that is being rewritten", op.name());
        refuse(message, "run the pass on an op that holds it")
    }

    /// As `check_within`, but not the root itself.
    pub(super) fn check_inside(&self, op: Op<'a>) -> Result<()> {
        self.check_within(op)?;
        if op.raw != self.session.root {
            return Ok(());
        }
        let message = format!(
            "this is the `{}` that is being rewritten, so only its inside can change",
            op.name()
        );
        refuse(message, "run the pass on the op around it")
    }

    /// Turns MLIR's diagnostic into the error, so that a caller who handles it leaves no trace.
    pub(super) fn checked<T>(&self, action: &str, make: impl FnOnce() -> Option<T>) -> Result<T> {
        let (made, diagnostics) = self.session.context.capturing(make);
        let reason = diagnostics
            .first()
            .map_or_else(String::new, |diagnostic| format!(": {}", diagnostic.message));
        made.map_or_else(
            || refuse(format!("cannot {action}{reason}"), "check it against MLIR's definition"),
            Ok,
        )
    }

    /// The parser would load them itself.
    pub(super) fn require_dialects_in(&self, text: &str) -> Result<()> {
        crate::input::screen::check_text_nesting(text)?;
        let unescaped = text.replace("\\\\", "").replace("\\\"", "");
        let code = unescaped.split('"').step_by(2);
        let prefixed = code.flat_map(|code| code.split(['!', '#']).skip(1));
        for rest in prefixed {
            let after = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            // A name with nothing after it is an alias.
            if after.starts_with(['.', '<']) {
                self.session.require_dialect(&rest[..rest.len() - after.len()], text)?;
            }
        }
        Ok(())
    }
}

/// The getters of a declared op's view rely on its parts, so no edit may break them.
fn check_declared(op: RawOp<'_>) -> Result<()> {
    let Some(declared) = op.declared() else { return Ok(()) };
    let checked = check_parts(declared, op);
    checked.map(drop).map_err(|fault| refuse_op(declared.into(), op.location(), &fault))
}
