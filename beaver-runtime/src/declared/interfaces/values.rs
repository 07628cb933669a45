//! The answers about ranges, buffers and tiles.

use super::table::{Table, ask, ask_in, or_fail, require};
use crate::ffi::answers::{MOST_LOOPS, Place};
use crate::ffi::{Declared, Fold, Op, Type, Value, Values};
use crate::interfaces::registry::Cast as Entry;
use crate::interfaces::{BufferUse, IntegerRange, Interface, IteratorKind, Tile};
use crate::ir::{Builder, MixedSize, PassResult, Session};
use crate::support::Result;

/// Calls an implementation that makes ops at `place`, and verifies them.
fn build<'c, I: Interface + ?Sized, T>(
    entry: &Entry<I>,
    op: Op<'c>,
    place: Place<'c>,
    work: impl for<'a> FnOnce(&I::At<'a>, &Builder<'a>) -> PassResult<T>,
) -> Result<T> {
    let session = Session::for_adding(op.parent().unwrap_or(op).scope(), place.rewriter);
    let made = ask_in(&session, entry, op, |it, op| {
        let builder = Builder::in_block(op.session, place.block, place.before);
        builder.locate_like(op)?;
        work(it, &builder)
    })?;
    session.verify_rewrite().map(|()| made)
}

fn tile_of<'a>(builder: &Builder<'a>, folds: &[Fold<'_>]) -> Tile<'a> {
    let size = |fold: &Fold<'_>| match *fold {
        Fold::Constant(number) => MixedSize::Static(number.as_integer().unwrap_or_default()),
        Fold::Value(value) => MixedSize::Dynamic(builder.session.value(value)),
    };
    let (offsets, sizes) = folds.split_at(folds.len() / 2);
    Tile::new(offsets.iter().map(size).collect(), sizes.iter().map(size).collect())
}

fn folds_of<'a>(
    builder: &Builder<'a>,
    sizes: impl IntoIterator<Item = MixedSize<'a>>,
) -> PassResult<Vec<Fold<'static>>> {
    let fold = |size| -> PassResult<_> {
        Ok(match size {
            MixedSize::Static(number) => Fold::Constant(
                builder
                    .session
                    .context
                    .index_type()
                    .integer(number)
                    .ok_or("a size must fit an index")?,
            ),
            MixedSize::Dynamic(value) if value.raw.ty().is_index() => {
                Fold::Value(builder.session.check_value(value.raw).map(|()| value.raw)?)
            }
            MixedSize::Dynamic(value) => {
                return Err(
                    format!("a size must be an `index`, and this is `{}`", value.ty()).into()
                );
            }
        })
    };
    sizes.into_iter().map(fold).collect()
}

/// Whether a value of the type `made` can replace a result of the type `whole`, which may be a tensor.
fn is_buffer_for(made: Type<'_>, whole: Type<'_>) -> bool {
    if !whole.is_tensor() {
        return made == whole;
    }
    made.is_memref() && made.shape() == whole.shape() && made.element() == whole.element()
}

impl Table {
    pub(super) fn use_of(
        &self,
        declared: Declared<'_>,
        op: Op<'_>,
        operand: usize,
    ) -> Result<BufferUse> {
        let Some(entry) = self.at(declared).buffers else { return Ok(BufferUse::Read) };
        let found = ask(entry, op, |it, _| it.buffer_use(operand))?;
        let result = |position| op.result_at(position).map(Value::ty);
        let fits = match found {
            BufferUse::Update(position) | BufferUse::Overwrite(position) => {
                result(position) == op.operand_at(operand).map(Value::ty)
            }
            BufferUse::View(position) => result(position).is_some_and(Type::is_tensor),
            BufferUse::Nothing | BufferUse::Read => true,
        };
        require(
            fits,
            op,
            "Bufferizable",
            "the position of a result that can share that operand's buffer",
        )
        .map(|()| found)
    }

    pub(super) fn reductions(&self, declared: Declared<'_>, op: Op<'_>) -> Result<Vec<bool>> {
        let Some(entry) = self.at(declared).tiling else { return Ok(Vec::new()) };
        let loops = ask(entry, op, |it, _| it.iterators())?;
        require(loops.len() <= MOST_LOOPS, op, "Tiling", &format!("at most {MOST_LOOPS} loops"))?;
        Ok(loops.into_iter().map(|kind| kind == IteratorKind::Reduction).collect())
    }
}

impl Values for Table {
    fn range<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        value: Value<'c>,
        operands: &[IntegerRange],
    ) -> IntegerRange {
        let found = self
            .at(declared)
            .ranges
            .map(|entry| ask(entry, op, |it, op| it.range_of(op.session.value(value), operands)));
        found.and_then(|found| or_fail(op, found)).unwrap_or(IntegerRange::ANY)
    }

    fn buffer_use(&self, declared: Declared<'_>, op: Op<'_>, operand: usize) -> BufferUse {
        or_fail(op, self.use_of(declared, op, operand)).unwrap_or(BufferUse::Read)
    }

    fn bufferize<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        place: Place<'c>,
        operands: &[Value<'c>],
    ) -> Option<Vec<Value<'c>>> {
        let made = build(self.at(declared).buffers?, op, place, |it, b| {
            let made = it.bufferize(
                b,
                &Vec::from_iter(operands.iter().map(|value| b.session.value(*value))),
            )?;
            let is_usable = |value: Value<'static>| {
                b.session.check_value(value).is_ok()
                    && b.session.value_dominates(value, op.unbound())
            };
            let made = Vec::from_iter(made.into_iter().map(|value| value.raw));
            let fits = made.len() == op.results().len()
                && made.iter().zip(op.results()).all(|(value, result)| {
                    is_usable(*value) && is_buffer_for(value.ty(), result.ty())
                });
            require(
                fits,
                op,
                "Bufferizable",
                "a value for each result, which is a memref of the same shape for a tensor",
            )?;
            Ok(made)
        });
        or_fail(op, made)
    }

    fn loops(&self, declared: Declared<'_>, op: Op<'_>) -> Vec<bool> {
        or_fail(op, self.reductions(declared, op)).unwrap_or_default()
    }

    fn domain<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        place: Place<'c>,
    ) -> Option<Vec<Fold<'c>>> {
        let trips = build(self.at(declared).tiling?, op, place, |it, b| {
            let trips = folds_of(b, it.trips(b)?)?;
            require(
                trips.len() == it.iterators()?.len(),
                op,
                "Tiling",
                "a number of trips for each loop",
            )?;
            Ok(trips)
        });
        or_fail(op, trips)
    }

    fn tile<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        place: Place<'c>,
        tile: &[Fold<'c>],
    ) -> Option<Op<'c>> {
        let made = build(self.at(declared).tiling?, op, place, |it, b| {
            let made = it.tiled(b, &tile_of(b, tile))?.raw;
            b.session.check_op(made)?;
            let is_alike = |(part, whole): (Value<'_>, Value<'_>)| {
                (part.ty().rank(), part.ty().element()) == (whole.ty().rank(), whole.ty().element())
            };
            let fits = made != op
                && made.results().len() == op.results().len()
                && made.results().zip(op.results()).all(is_alike);
            require(fits, op, "Tiling", "a new op, with a part of each result")?;
            Ok(made)
        });
        or_fail(op, made)
    }

    fn result_tile<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        place: Place<'c>,
        tile: &[Fold<'c>],
        result: usize,
    ) -> Option<Vec<Fold<'c>>> {
        let found = build(self.at(declared).tiling?, op, place, |it, b| {
            let Tile { offsets, sizes } = it.result_tile(b, result, &tile_of(b, tile))?;
            let rank = op.result_at(result).and_then(|whole| whole.ty().rank());
            require(
                rank == Some(offsets.len()) && rank == Some(sizes.len()),
                op,
                "Tiling",
                "an offset and a size for each axis of a result",
            )?;
            folds_of(b, offsets.into_iter().chain(sizes))
        });
        or_fail(op, found)
    }
}
