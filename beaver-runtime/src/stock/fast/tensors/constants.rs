//! Computes, at compile time, an op whose inputs are all constants. Importers unpack, shift and flip weights with such ops.
//!
//! A number is kept as its bits. The body runs one op at a time, on a few thousand iterations at once.

use super::super::generic::{Generic, Operand};
use super::super::queries::{Result, bits_of, bytes_of, shape, widened_by};
use super::super::rearrange::offsets;
use super::formula::Formula;
use super::shapes::replace;
use super::views::{before_reshapes, course, origin};
use beaver_runtime::dialects::{arith, linalg, tensor};
use beaver_runtime::ir::{Attribute, Builder, FloatKind, FloatType, Op, Type, Value};
use rustc_hash::FxHashMap;

/// So many iterations fit the first cache.
const AT_ONCE: i64 = 2048;

/// A result of up to so many bytes is stored even if its inputs are smaller.
const SMALL: i64 = 1 << 18;

/// The elements of a constant.
#[derive(Clone)]
pub(super) enum Elements<'a> {
    Equal(u64),
    Stored { bytes: &'a [u8], size: usize, width: u32 },
    Truths(Vec<i64>),
}

fn width_of(ty: Type<'_>) -> Option<u32> {
    if ty.is_index() { Some(64) } else { bits_of(ty).filter(|bits| *bits <= 64) }
}

fn truncated(bits: u64, width: u32) -> u64 {
    bits & (u64::MAX >> (64 - width))
}

pub(super) fn signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// How to read the bits of a float of this type.
pub(super) fn decoder(ty: Type<'_>) -> Option<fn(u64) -> f64> {
    Some(match FloatType::of(ty)?.kind() {
        FloatKind::F64 => f64::from_bits,
        FloatKind::F32 => |bits| f32::from_bits(bits as u32).into(),
        FloatKind::F16 => |bits| half::f16::from_bits(bits as u16).into(),
        FloatKind::BF16 => |bits| half::bf16::from_bits(bits as u16).into(),
        _ => return None,
    })
}

fn encoder(ty: Type<'_>) -> Option<fn(f64) -> u64> {
    Some(match FloatType::of(ty)?.kind() {
        FloatKind::F64 => f64::to_bits,
        FloatKind::F32 => |number| (number as f32).to_bits().into(),
        _ => return None,
    })
}

fn bits_in<'a>(number: Attribute<'a>, ty: Type<'a>) -> Option<u64> {
    if ty.is_float() {
        return Some(encoder(ty)?(number.as_float()?));
    }
    Some(truncated(number.as_bool().map(i64::from).or(number.as_integer())? as u64, width_of(ty)?))
}

impl<'a> Elements<'a> {
    pub(super) fn of(value: Value<'a>) -> Option<Self> {
        let element = value.ty().scalar();
        if let Some(number) = Formula::Read(Operand::whole(value)).constant() {
            return bits_in(number, element).map(Self::Equal);
        }
        let constant = before_reshapes(value).constant()?;
        let width = width_of(element)?;
        if width == 1 {
            return constant.integers().map(Self::Truths);
        }
        let (bytes, size) = (constant.bytes()?, width.div_ceil(8) as usize);
        let count = shape(value).into_iter().try_fold(size as i64, i64::checked_mul)?;
        (size.is_power_of_two() && count == bytes.len() as i64).then_some(Self::Stored {
            bytes,
            size,
            width,
        })
    }

    #[inline]
    pub(super) fn at(&self, position: i64) -> Option<u64> {
        fn read<const SIZE: usize>(bytes: &[u8], position: usize) -> Option<u64> {
            let mut word = [0; 8];
            word[..SIZE].copy_from_slice(bytes.as_chunks::<SIZE>().0.get(position)?);
            Some(u64::from_le_bytes(word))
        }
        let position = usize::try_from(position).ok()?;
        match *self {
            Self::Equal(bits) => Some(bits),
            Self::Truths(ref all) => Some(u64::from(*all.get(position)? != 0)),
            Self::Stored { bytes, size: 1, width } => {
                Some(truncated(read::<1>(bytes, position)?, width))
            }
            Self::Stored { bytes, size: 2, width } => {
                Some(truncated(read::<2>(bytes, position)?, width))
            }
            Self::Stored { bytes, size: 4, width } => {
                Some(truncated(read::<4>(bytes, position)?, width))
            }
            Self::Stored { bytes, width, .. } => {
                Some(truncated(read::<8>(bytes, position)?, width))
            }
        }
    }

    /// Each that is stored, in order.
    pub(super) fn all(&self) -> impl Iterator<Item = u64> {
        let count = if matches!(self, Self::Equal(_)) { 1 } else { i64::MAX };
        (0..count).map_while(|position| self.at(position))
    }
}

/// What `op` gives for each of `count` iterations. It is none for an op that is not known, or that would fail.
fn apply<'a>(op: Op<'a>, operands: &[&[u64]], count: usize) -> Option<Vec<u64>> {
    let [result] = op.results()[..] else { return None };
    let width = width_of(result.ty())?;
    if let Some(extract) = tensor::ExtractOp::of(op) {
        let (elements, sizes) = (Elements::of(extract.tensor())?, shape(extract.tensor()));
        let element = |at: usize| {
            let inside = |outer: i64, (indices, size): (&&[u64], &i64)| {
                (indices[at] < *size as u64).then(|| outer * size + indices[at] as i64)
            };
            elements.at(operands[1..].iter().zip(&sizes).try_fold(0, inside)?)
        };
        return (0..count).map(element).collect();
    }
    let from = op.operand(0).ok()?.ty();
    let from_width = width_of(from)?;
    fn each(
        operands: &[&[u64]],
        width: u32,
        compute: impl Fn(u64, u64) -> u64,
    ) -> Option<Vec<u64>> {
        let pairs = operands.first()?.iter().zip(*operands.last()?);
        Some(pairs.map(|(left, right)| truncated(compute(*left, *right), width)).collect())
    }
    let on_floats = |compute: fn(f64, f64) -> f64| {
        let (decode, encode) = (decoder(from)?, encoder(result.ty())?);
        each(operands, width, |left, right| encode(compute(decode(left), decode(right))))
    };
    let extend = |bits| signed(bits, from_width);
    match arith::Op::of(op)? {
        arith::Op::Addi(_) => each(operands, width, u64::wrapping_add),
        arith::Op::Subi(_) => each(operands, width, u64::wrapping_sub),
        arith::Op::Muli(_) => each(operands, width, u64::wrapping_mul),
        arith::Op::Andi(_) => each(operands, width, |left, right| left & right),
        arith::Op::Ori(_) => each(operands, width, |left, right| left | right),
        arith::Op::Xori(_) => each(operands, width, |left, right| left ^ right),
        arith::Op::Shli(_) => each(operands, width, |left, right| left.wrapping_shl(right as u32)),
        arith::Op::Shrui(_) => each(operands, width, |left, right| left.wrapping_shr(right as u32)),
        arith::Op::Shrsi(_) => {
            each(operands, width, |left, right| extend(left).wrapping_shr(right as u32) as u64)
        }
        arith::Op::Extui(_) | arith::Op::Trunci(_) | arith::Op::Bitcast(_) => {
            each(operands, width, |bits, _| bits)
        }
        arith::Op::Extsi(_) => each(operands, width, |bits, _| extend(bits) as u64),
        arith::Op::Sitofp(_) | arith::Op::Uitofp(_) => {
            let is_unsigned = widened_by(op)?.1;
            let whole =
                |bits: u64| if is_unsigned { i128::from(bits) } else { extend(bits).into() };
            encoder(result.ty())?;
            // By way of `f64`, a wide integer would be rounded twice.
            let convert = |bits, _| {
                if width == 32 {
                    (whole(bits) as f32).to_bits().into()
                } else {
                    (whole(bits) as f64).to_bits()
                }
            };
            each(operands, width, convert)
        }
        // An `f64` has so many digits that rounding one of these again to `f32` changes nothing.
        arith::Op::Addf(_) => on_floats(|left, right| left + right),
        arith::Op::Subf(_) => on_floats(|left, right| left - right),
        arith::Op::Mulf(_) => on_floats(|left, right| left * right),
        arith::Op::Divf(_) => on_floats(|left, right| left / right),
        arith::Op::Extf(_) => on_floats(|number, _| number),
        _ => None,
    }
}

/// The memory of the result of an elementwise op, or of a sum of integers.
fn evaluate<'a>(generic: &Generic<'a>) -> Option<Vec<u8>> {
    let output = generic.sole_output()?;
    let size = bytes_of(output.value.ty().scalar())? as usize;
    let sizes = (0..generic.loop_count)
        .map(|index| generic.size(index).filter(|size| *size > 0))
        .collect::<Option<Vec<_>>>()?;
    let held = generic.body.arguments()[generic.input_count];
    let mut results = vec![
        0;
        shape(output.value).into_iter().try_fold(size, |count, size| count
            .checked_mul(size.try_into().ok()?))?
    ];
    let is_sum = !generic.parallel_and_reducing().1.is_empty();
    let mut wanted = generic.yielded()[0];
    if is_sum {
        let sum = wanted.defined_by::<arith::AddiOp>().filter(|sum| sum.lhs() == held)?;
        matches!(Elements::of(output.value)?, Elements::Equal(0)).then_some(())?;
        wanted = sum.rhs();
    }
    let (needed, ops) = generic.needed_for(&[wanted]);
    let cut = (1..sizes.len())
        .find(|cut| sizes[*cut..].iter().product::<i64>() <= AT_ONCE)
        .unwrap_or(sizes.len())
        .min(sizes.len().saturating_sub(1));
    // Each has where each stretch of iterations starts, and how far from that each of its iterations is.
    let places = |(start, steps): (i64, Vec<i64>)| {
        let loops = Vec::from_iter(sizes.iter().zip(steps).map(|(size, step)| [*size, step]));
        (start, offsets(loops[..cut].iter().copied()), offsets(loops[cut..].iter().copied()))
    };
    let mut sources = Vec::new();
    for at in generic.operands_for(&[wanted]) {
        let (argument, operand) =
            (generic.body.arguments()[at], origin(generic.operands[at].clone()));
        let elements = Elements::of(operand.value).filter(|_| argument != held || !is_sum)?;
        sources.push((argument, Some(elements), places(course(&operand, sizes.len()))));
    }
    for index in ops.iter().copied().filter_map(linalg::IndexOp::of) {
        let steps = (0..sizes.len()).map(|own| i64::from(own == index.dim() as usize)).collect();
        sources.push((index.result(), None, places((0, steps))));
    }
    let (first, stretches, inside) = places(course(output, sizes.len()));
    let mut known = FxHashMap::default();
    for value in needed.iter().filter(|value| value.ty().element().is_none()) {
        known.extend(
            value
                .constant()
                .and_then(|number| bits_in(number, value.ty()))
                .map(|bits| (*value, vec![bits; inside.len()])),
        );
    }
    let ops = Vec::from_iter(ops.into_iter().filter(|op| !op.operands().is_empty()));
    for (stretch, start) in stretches.iter().enumerate() {
        for (value, elements, (first, stretches, inside)) in &sources {
            let read = |offset: &i64| {
                let position = first + stretches[stretch] + offset;
                elements.as_ref().map_or(Some(position as u64), |elements| elements.at(position))
            };
            known.insert(*value, inside.iter().map(read).collect::<Option<_>>()?);
        }
        for op in &ops {
            let operand = |value: Value<'a>| {
                if value.ty().is_tensor() {
                    Some(&[][..])
                } else {
                    known.get(&value).map(Vec::as_slice)
                }
            };
            let result = apply(
                *op,
                &op.operands().into_iter().map(operand).collect::<Option<Vec<_>>>()?,
                inside.len(),
            )?;
            known.insert(op.result(0).ok()?, result);
        }
        for (offset, bits) in inside.iter().zip(known.get(&wanted)?) {
            let place = &mut results[(first + start + offset) as usize * size..][..size];
            let so_far = place.iter().rev().fold(0, |word: u64, byte| word << 8 | u64::from(*byte));
            for (byte, new) in place.iter_mut().zip(so_far.wrapping_add(*bits).to_le_bytes()) {
                *byte = new;
            }
        }
    }
    Some(results)
}

/// Replaces an op by its result. Large weights stay as narrow as they are, and small ones too unless it `may_widen`.
pub(super) fn fold<'a>(b: &Builder<'a>, generic: &Generic<'a>, may_widen: bool) -> Result {
    let count = |value: Value<'a>| {
        shape(value)
            .into_iter()
            .try_fold(1, |count: i64, size| count.checked_mul(size).filter(|_| size > 0))
    };
    let read = generic.inputs().iter().map(|input| origin(input.clone()).value);
    let read = read.chain(generic.op.find_all::<tensor::ExtractOp>().map(|op| op.tensor()));
    let stored = read.filter(|value| matches!(Elements::of(*value), Some(Elements::Stored { .. })));
    let (Some(largest), [result]) =
        (stored.max_by_key(|value| count(*value)), &generic.op.results()[..])
    else {
        return Ok(());
    };
    let bytes =
        |value: Value<'a>| i64::from(width_of(value.ty().scalar()).unwrap_or(64).div_ceil(8));
    let [old, new] = [largest, *result].map(|value| count(value).unwrap_or(i64::MAX));
    let [old_size, new_size] = [largest, *result].map(bytes);
    // Twice as many elements are what unpacking nibbles gives.
    let is_compact =
        new / 2 <= old && (new_size <= old_size || new.saturating_mul(new_size) <= old * old_size);
    let is_small = may_widen && new / 2 <= old && new.saturating_mul(new_size) <= SMALL;
    if !generic.arithmetic().is_empty()
        && (is_compact || is_small)
        && let Some(memory) = evaluate(generic)
    {
        replace(b, *generic.op, &[b.constant(b.dense_bytes(&memory, result.ty())?)?])?;
    }
    Ok(())
}
