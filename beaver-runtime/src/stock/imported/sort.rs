//! Sorts each row by merging, so that equal elements keep their order if the comparison accepts them.
//!
//! Where a program takes only the first few of each row, as a top-k does, the rest are never sorted.

use super::loops::{apply, each_index, size};
use super::ops::tm_tensor::SortOp;
use crate::dialects::arith::{self, CmpIPredicate};
use crate::dialects::{math, scf, tensor};
use crate::ir::{Builder, DYNAMIC, Value};
use crate::stock::shorthand::shape;
use crate::support::Result;

/// Each element may have to pass all that are kept.
const MOST_KEPT: i64 = 256;

/// One row of each tensor, in memory.
struct Rows<'a, 'r> {
    b: &'r Builder<'a>,
    op: SortOp<'a>,
    buffers: Vec<Value<'a>>,
    zero: Value<'a>,
    one: Value<'a>,
}

type Read<'a, 'r> = dyn Fn(Value<'a>) -> Result<Vec<Value<'a>>> + 'r;

impl<'a> Rows<'a, '_> {
    fn load(&self, index: Value<'a>) -> Result<Vec<Value<'a>>> {
        self.buffers.iter().map(|buffer| self.b.load(*buffer, &[index])).collect()
    }

    fn store(&self, elements: &[Value<'a>], index: Value<'a>) -> Result<()> {
        elements
            .iter()
            .zip(&self.buffers)
            .try_for_each(|(element, buffer)| self.b.store(*element, *buffer, &[index]).map(drop))
    }

    fn are_in_order(&self, first: &[Value<'a>], second: &[Value<'a>]) -> Result<Value<'a>> {
        apply(
            self.b,
            *self.op,
            &Vec::from_iter(first.iter().zip(second).flat_map(|(first, second)| [*first, *second])),
        )
    }

    fn is_below(&self, left: Value<'a>, right: Value<'a>) -> Result<Value<'a>> {
        arith::cmpi(self.b, CmpIPredicate::Ult, left, right)
    }

    fn repeat(
        &self,
        range: std::ops::Range<Value<'a>>,
        body: impl FnOnce(Value<'a>) -> Result<()>,
    ) -> Result<()> {
        self.b
            .scf_for(range, self.one, &[], |_, index, _| body(index).map(|()| Vec::new()))
            .map(drop)
    }

    /// Merges two runs that start at `from` and at `middle`, to the half of the buffers that starts at `target`.
    fn merge(
        &self,
        [from, middle, end]: [Value<'a>; 3],
        [source, target]: [Value<'a>; 2],
    ) -> Result<()> {
        let b = self.b;
        let head = |index, end| {
            self.load(b.addi(source, arith::minui(b, index, b.subi(end, self.one)?)?)?)
        };
        let step = |b: &Builder<'a>, index, heads: &[Value<'a>]| {
            let [left, right] = [head(heads[0], middle)?, head(heads[1], end)?];
            let is_first =
                b.andi(self.is_below(heads[0], middle)?, self.are_in_order(&left, &right)?)?;
            let takes_left =
                b.select(self.is_below(heads[1], end)?, is_first, b.constant(true)?)?;
            let taken =
                left.iter().zip(&right).map(|(left, right)| b.select(takes_left, *left, *right));
            self.store(&taken.collect::<Result<Vec<_>>>()?, b.addi(target, index)?)?;
            let moved = b.select(takes_left, self.one, self.zero)?;
            Ok(vec![b.addi(heads[0], moved)?, b.subi(b.addi(heads[1], self.one)?, moved)?])
        };
        b.scf_for(from..end, self.one, &[from, middle], step).map(drop)
    }

    /// The buffers have room for two rows. It returns where the sorted one starts.
    fn sort(&self, length: Value<'a>, read: &Read<'a, '_>) -> Result<Value<'a>> {
        let b = self.b;
        self.repeat(self.zero..length, |index| self.store(&read(index)?, index))?;
        let last = b.index_cast(b.subi(arith::maxui(b, length, self.one)?, self.one)?, b.i64())?;
        let rounds =
            b.index_cast(b.subi(b.integer(64, b.i64())?, math::ctlz(b, last)?)?, b.index())?;
        let round = |b: &Builder<'a>, number, halves: &[Value<'a>]| {
            let width = arith::shli(b, self.one, number)?;
            b.scf_for(self.zero..length, b.addi(width, width)?, &[], |b, from, _| {
                let middle = arith::minui(b, b.addi(from, width)?, length)?;
                let end = arith::minui(b, b.addi(middle, width)?, length)?;
                self.merge([from, middle, end], [halves[0], halves[1]]).map(|()| Vec::new())
            })?;
            Ok(vec![halves[1], halves[0]])
        };
        Ok(b.scf_for(self.zero..rounds, self.one, &[self.zero, length], round)?[0])
    }

    /// Puts `elements` among those before `place`, which are sorted.
    fn insert(&self, elements: &[Value<'a>], place: Value<'a>) -> Result<()> {
        let b = self.b;
        let before = |place| self.load(b.subi(place, self.one)?);
        let moves_on = |b: &Builder<'a>, place: &[Value<'a>]| {
            let passes = |b: &Builder<'a>| {
                Ok(vec![arith::xori(
                    b,
                    self.are_in_order(&before(place[0])?, elements)?,
                    b.constant(true)?,
                )?])
            };
            let goes_on =
                b.scf_if(self.is_below(self.zero, place[0])?, &[b.i1()], passes, |b| {
                    Ok(vec![b.constant(false)?])
                })?;
            Ok((goes_on[0], place.to_vec()))
        };
        let shift = |b: &Builder<'a>, place: &[Value<'a>]| {
            self.store(&before(place[0])?, place[0])?;
            Ok(vec![b.subi(place[0], self.one)?])
        };
        self.store(elements, scf::r#while(b, &[place], &[b.index()], moves_on, shift)?.results()[0])
    }

    /// Keeps just the first `count` of a row that has at least so many.
    fn select(&self, length: Value<'a>, count: Value<'a>, read: &Read<'a, '_>) -> Result<()> {
        let b = self.b;
        let last = b.subi(count, self.one)?;
        self.repeat(self.zero..count, |index| self.insert(&read(index)?, index))?;
        self.repeat(count..length, |index| {
            let elements = read(index)?;
            let insert = |_: &Builder<'a>| self.insert(&elements, last).map(|()| Vec::new());
            b.scf_if(
                self.are_in_order(&self.load(last)?, &elements)?,
                &[],
                |_| Ok(Vec::new()),
                insert,
            )
            .map(drop)
        })
    }
}

/// How many of each row have a use, if those are few and come first.
fn kept(op: SortOp<'_>) -> Option<i64> {
    let axis = op.dimension() as usize;
    let taken = |user| {
        let slice = tensor::ExtractSliceOp::of(user)?;
        let [start, count, stride] =
            [slice.mixed_offsets(), slice.mixed_sizes(), slice.mixed_strides()]
                .map(|list| list[axis].constant());
        count.filter(|_| (start, stride) == (Some(0), Some(1)))
    };
    let counts =
        op.sorted().into_iter().flat_map(Value::users).map(taken).collect::<Option<Vec<_>>>()?;
    let length = shape(op.outputs()[0])[axis];
    counts.into_iter().max().filter(|count| {
        (1..=MOST_KEPT).contains(count) && (length == DYNAMIC || length >= 4 * count)
    })
}

pub(super) fn lower<'a>(b: &Builder<'a>, op: SortOp<'a>) -> Result<()> {
    let (tensors, axis, kept) = (op.outputs(), op.dimension() as usize, kept(op));
    let mut sizes = (0..shape(tensors[0]).len())
        .map(|axis| size(b, tensors[0], axis))
        .collect::<Result<Vec<_>>>()?;
    let length = sizes.remove(axis);
    let count = kept.map_or(Ok(length), |count| b.integer(count, b.index()))?;
    let room = b.addi(count, count)?;
    let buffers = tensors
        .iter()
        .map(|tensor| b.alloc(b.memref(&[DYNAMIC], tensor.ty().scalar())?, &[room]))
        .collect::<Result<_>>()?;
    let rows =
        Rows { b, op, buffers, zero: b.integer(0, b.index())?, one: b.integer(1, b.index())? };
    let blank = |tensor: &Value<'a>| {
        let mut numbers = shape(*tensor);
        numbers[axis] = kept.unwrap_or(numbers[axis]);
        let open = (0..numbers.len())
            .filter(|axis| numbers[*axis] == DYNAMIC)
            .map(|axis| size(b, *tensor, axis));
        tensor::empty(
            b,
            &open.collect::<Result<Vec<_>>>()?,
            b.tensor(&numbers, tensor.ty().scalar())?,
        )
    };
    let sorted = each_index(
        b,
        &sizes,
        &tensors.iter().map(blank).collect::<Result<Vec<_>>>()?,
        &|outer, so_far| {
            let at = |index| [&outer[..axis], &[index], &outer[axis..]].concat();
            let read = |index| {
                tensors.iter().map(|tensor| tensor::extract(b, *tensor, &at(index))).collect()
            };
            let start = if kept.is_some() {
                rows.select(length, count, &read).map(|()| rows.zero)
            } else {
                rows.sort(length, &read)
            }?;
            b.scf_for(rows.zero..count, rows.one, so_far, |b, index, so_far| {
                let elements = rows.load(b.addi(start, index)?)?;
                elements
                    .into_iter()
                    .zip(so_far)
                    .map(|(element, tensor)| tensor::insert(b, element, *tensor, &at(index)))
                    .collect()
            })
        },
    )?;
    rows.buffers.iter().try_for_each(|buffer| b.dealloc(*buffer).map(drop))?;
    for (old, new) in op.sorted().into_iter().zip(sorted) {
        old.uses().into_iter().try_for_each(|(user, at)| b.set_operand(user, at, new))?;
    }
    b.erase(*op)
}
