//! Calls a function of any type on made-up data, to compare its results and to time it.

use crate::base::error::Result;
use crate::base::random::Random;
use crate::lowered::signature::data::ScalarKind;
use crate::lowered::signature::types::{BufferType, ValueType};
use crate::tools::jit::entry::Entry;
use crate::tools::jit::frame::{Frame, RawView};
use half::{bf16, f16};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// The same on every call, so that candidates and the reference see equal data.
const SEED: u64 = 0;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine([u8; 64]);

enum Datum {
    Value(Vec<u64>),
    Buffer { kind: BufferType, shape: Vec<usize>, strides: Vec<isize>, memory: Vec<CacheLine> },
}

/// One result or written argument: what it is called, its type, and each element's bits.
#[derive(Serialize, Deserialize)]
pub(super) struct Observed(String, ScalarKind, Vec<u64>);

pub(super) struct Call<'a> {
    entry: &'a Entry,
    data: Vec<Datum>,
}

fn invent(kind: ScalarKind, random: &mut Random) -> u64 {
    let fraction = |random: &mut Random| random.below(2048) as f32 / 1024.0 - 1.0;
    match kind {
        ScalarKind::F32 => fraction(random).to_bits().into(),
        ScalarKind::F64 => f64::from(fraction(random)).to_bits(),
        ScalarKind::F16 => f16::from_f32(fraction(random)).to_bits().into(),
        ScalarKind::Bf16 => bf16::from_f32(fraction(random)).to_bits().into(),
        ScalarKind::I1 => random.below(2) as u64,
        ScalarKind::Pointer => 0,
        // Small, and safe to divide by.
        _ => 1 + random.below(3) as u64,
    }
}

/// The kinds of the slots that a value takes.
fn slots_of(kind: &ValueType) -> Vec<ScalarKind> {
    let leaves = match kind {
        ValueType::Scalar(scalar) => vec![*scalar],
        ValueType::Composite(composite) => composite.leaves(),
        ValueType::Buffer(buffer) => buffer.element.leaves(),
        ValueType::Other(_) => Vec::new(),
    };
    leaves
        .into_iter()
        .flat_map(
            |leaf| if leaf == ScalarKind::I128 { vec![ScalarKind::I64; 2] } else { vec![leaf] },
        )
        .collect()
}

/// The one kind of slot in a buffer.
fn slot_in(kind: &BufferType) -> ScalarKind {
    slots_of(&ValueType::Buffer(kind.clone()))[0]
}

fn slot(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |slot, byte| slot << 8 | u64::from(*byte))
}

fn buffer(kind: &BufferType, dynamic_size: usize, random: &mut Random) -> Datum {
    let shape: Vec<_> = if kind.is_ranked { &kind.shape[..] } else { &[None] }
        .iter()
        .map(|size| size.map_or(dynamic_size, |size| size as usize))
        .collect();
    let (mut strides, mut span) = (vec![0; shape.len()], 1);
    for axis in (0..shape.len()).rev() {
        let fixed = kind.layout.as_ref().and_then(|(strides, _)| *strides.get(axis)?);
        let stride = fixed.map_or(span, |stride| stride.unsigned_abs() as usize);
        (strides[axis], span) = (stride as isize, span + stride * shape[axis].saturating_sub(1));
    }
    let (scalar, size) = (slot_in(kind), slot_in(kind).size());
    let mut memory = vec![CacheLine([0; 64]); (span * kind.element.size()).div_ceil(64)];
    memory
        .iter_mut()
        .flat_map(|line| line.0.chunks_mut(size))
        .for_each(|element| element.copy_from_slice(&invent(scalar, random).to_le_bytes()[..size]));
    Datum::Buffer { kind: kind.clone(), shape, strides, memory }
}

impl<'a> Call<'a> {
    /// With fresh buffers, whose dynamic sizes are `dynamic_size`.
    pub(super) fn new(entry: &'a Entry, dynamic_size: usize) -> Self {
        let mut random = Random(SEED);
        let datum = |kind: &ValueType| match kind {
            ValueType::Buffer(kind) => buffer(kind, dynamic_size, &mut random),
            other => Datum::Value(
                slots_of(other).into_iter().map(|kind| invent(kind, &mut random)).collect(),
            ),
        };
        Self { entry, data: entry.signature.parameters.iter().map(datum).collect() }
    }

    fn frame(&mut self) -> Result<Frame<'a>> {
        let mut frame = self.entry.frame();
        for datum in &mut self.data {
            match datum {
                Datum::Value(slots) => frame.push_slots(slots),
                Datum::Buffer { shape, strides, memory, .. } => frame.push_buffer(RawView {
                    first: memory.as_mut_ptr().expose_provenance(),
                    shape,
                    strides: Some(strides),
                })?,
            }
        }
        Ok(frame)
    }

    /// Calls once, and returns how long that took and, if `observes`, the results.
    fn run(&mut self, observes: bool) -> Result<(Duration, Vec<Observed>)> {
        let (frame, start) = (self.frame()?, Instant::now());
        // SAFETY: the frame has every argument. The code may be wrong, which is why this only ever
        // runs in a worker process that is thrown away.
        let mut returned = unsafe { self.entry.invoke(&frame) };
        let (elapsed, mut observed) = (start.elapsed(), Vec::new());
        for (position, kind) in (1..).zip(&self.entry.signature.results) {
            let name = || format!("result {position}");
            let ValueType::Buffer(buffer) = kind else {
                observed.extend(
                    slots_of(kind)
                        .into_iter()
                        .map(|kind| Observed(name(), kind, vec![returned.next_slot()])),
                );
                continue;
            };
            let scalar = slot_in(buffer);
            // SAFETY: that is the result's type, and the arguments are still alive.
            let slots = unsafe {
                let result = returned.next_buffer(
                    buffer.is_ranked.then_some(buffer.shape.len()),
                    buffer.element.size(),
                );
                result
                    .elements()
                    .take_while(|_| observes)
                    .flat_map(|bytes| bytes.chunks(scalar.size()))
                    .map(slot)
                    .collect()
            };
            observed.push(Observed(name(), scalar, slots));
        }
        Ok((elapsed, observed))
    }

    /// The results of a first call, and what it leaves in its memref arguments.
    pub(super) fn observe(&mut self) -> Result<Vec<Observed>> {
        let (_, mut observed) = self.run(true)?;
        for (position, datum) in (1..).zip(&self.data) {
            if let Datum::Buffer { kind, memory, .. } = datum
                && !kind.is_tensor
            {
                let slots =
                    memory.iter().flat_map(|line| line.0.chunks(slot_in(kind).size())).map(slot);
                observed.push(Observed(
                    format!("argument {position}"),
                    slot_in(kind),
                    slots.collect(),
                ));
            }
        }
        Ok(observed)
    }

    /// The fastest of several calls, in seconds: noise only ever adds time.
    pub(super) fn time(&mut self) -> Result<f64> {
        const BUDGET: Duration = Duration::from_millis(150);
        let (start, mut fastest) = (Instant::now(), Duration::MAX);
        for calls in 1.. {
            fastest = fastest.min(self.run(false)?.0);
            if start.elapsed() > BUDGET || calls == 100_000 {
                break;
            }
        }
        Ok(fastest.as_secs_f64())
    }
}

/// Says how `found` differs from `expected`. Floats may be off by `tolerance` times the largest one.
pub(super) fn difference(
    expected: &[Observed],
    found: &[Observed],
    tolerance: f64,
) -> Option<String> {
    if expected.len() != found.len() {
        return Some("it has other results".to_owned());
    }
    expected.iter().zip(found).find_map(
        |(Observed(name, kind, expected), Observed(_, _, found))| {
            let float = |slot: u64| match kind {
                ScalarKind::F32 => Some(f64::from(f32::from_bits(slot as u32))),
                ScalarKind::F64 => Some(f64::from_bits(slot)),
                ScalarKind::F16 => Some(f16::from_bits(slot as u16).to_f64()),
                ScalarKind::Bf16 => Some(bf16::from_bits(slot as u16).to_f64()),
                _ => None,
            };
            let largest = expected
                .iter()
                .filter_map(|slot| float(*slot))
                .filter(|value| value.is_finite())
                .fold(0.0, |largest, value| value.abs().max(largest));
            let mask = if *kind == ScalarKind::I1 { 1 } else { u64::MAX };
            let agree = |(wanted, got): (&u64, &u64)| match float(*wanted).zip(float(*got)) {
                Some((wanted, got)) => {
                    wanted == got
                        || (wanted - got).abs() <= tolerance * largest
                        || (wanted.is_nan() && got.is_nan())
                }
                None => wanted & mask == got & mask || *kind == ScalarKind::Pointer,
            };
            let show =
                |slot: u64| float(slot).map_or_else(|| slot.to_string(), |value| value.to_string());
            match expected.iter().zip(found).position(|pair| !agree(pair)) {
                _ if expected.len() != found.len() => {
                    Some(format!("{name} has {} elements, not {}", found.len(), expected.len()))
                }
                Some(index) => Some(format!(
                    "element {index} of {name} is {}, not {}",
                    show(found[index]),
                    show(expected[index])
                )),
                None => None,
            }
        },
    )
}
