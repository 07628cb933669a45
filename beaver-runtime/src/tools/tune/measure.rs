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

/// One result or argument.
#[derive(Serialize, Deserialize)]
pub(crate) struct Observed {
    pub(crate) name: String,
    pub(crate) kind: ScalarKind,
    /// The scalars of a complex number or a vector have an axis of their own.
    pub(crate) shape: Vec<usize>,
    /// Each element's bits, in row-major order.
    pub(crate) slots: Vec<u64>,
}

pub(crate) struct Call<'a> {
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
pub(crate) fn slots_of(kind: &ValueType) -> Vec<ScalarKind> {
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

fn shape_of_scalars(kind: &BufferType, shape: &[usize]) -> Vec<usize> {
    shape
        .iter()
        .copied()
        .chain(Some(kind.element.size() / slot_in(kind).size()).filter(|count| *count > 1))
        .collect()
}

/// The offset in bytes of each scalar of a buffer, in row-major order.
fn places(kind: &BufferType, shape: &[usize], strides: &[isize]) -> Vec<usize> {
    let (element, scalar) = (kind.element.size(), slot_in(kind).size());
    let axes = shape
        .iter()
        .zip(strides)
        .map(|(size, stride)| (*size, *stride as usize * element))
        .chain([(element / scalar, scalar)]);
    axes.fold(vec![0], |outer, (size, step)| {
        outer.iter().flat_map(|start| (0..size).map(move |index| start + index * step)).collect()
    })
}

/// A buffer in the layout that `kind` asks for, with the scalars that `next` gives in row-major order.
fn buffer(kind: &BufferType, shape: Vec<usize>, mut next: impl FnMut() -> u64) -> Datum {
    let (mut strides, mut span) = (vec![0; shape.len()], 1);
    for axis in (0..shape.len()).rev() {
        let fixed = kind.layout.as_ref().and_then(|(strides, _)| *strides.get(axis)?);
        let stride = fixed.map_or(span, |stride| stride.unsigned_abs() as usize);
        (strides[axis], span) = (stride as isize, span + stride * shape[axis].saturating_sub(1));
    }
    let size = slot_in(kind).size();
    let mut memory = vec![CacheLine([0; 64]); (span * kind.element.size()).div_ceil(64)];
    for place in places(kind, &shape, &strides) {
        memory[place / 64].0[place % 64..][..size].copy_from_slice(&next().to_le_bytes()[..size]);
    }
    Datum::Buffer { kind: kind.clone(), shape, strides, memory }
}

impl<'a> Call<'a> {
    /// With fresh buffers, whose dynamic sizes are `dynamic_size`.
    pub(crate) fn new(entry: &'a Entry, dynamic_size: usize) -> Self {
        let mut random = Random(SEED);
        let datum = |kind: &ValueType| match kind {
            ValueType::Buffer(kind) => {
                let sizes = if kind.is_ranked { &kind.shape[..] } else { &[None] };
                let scalar = slot_in(kind);
                buffer(
                    kind,
                    sizes
                        .iter()
                        .map(|size| size.map_or(dynamic_size, |size| size as usize))
                        .collect(),
                    || invent(scalar, &mut random),
                )
            }
            other => Datum::Value(
                slots_of(other).into_iter().map(|kind| invent(kind, &mut random)).collect(),
            ),
        };
        Self { entry, data: entry.signature.parameters.iter().map(datum).collect() }
    }

    /// With one of `arguments` for each parameter, whose scalars must be of its kind.
    #[cfg(feature = "cli")]
    pub(crate) fn given(entry: &'a Entry, arguments: Vec<Observed>) -> Result<Self> {
        use crate::base::error::{Error, ErrorKind};
        let datum = |(kind, Observed { name, mut shape, slots, .. }): (&ValueType, Observed)| {
            let (given, count) = (shape.clone(), slots_of(kind).len());
            let fits = match kind {
                ValueType::Buffer(_) => count == 1 || shape.pop() == Some(count),
                _ => slots.len() == count,
            };
            let mut rest = slots.iter().copied();
            match kind {
                ValueType::Buffer(kind) if fits => Ok(buffer(kind, shape, || rest.next().unwrap_or(0))),
                _ if fits => Ok(Datum::Value(slots)),
                _ => Err(Error::new(ErrorKind::Signature, format!("{name} has the shape {given:?}, and each value of its parameter has {count} scalars"))
                    .with_help("give those as the last axis")),
            }
        };
        Ok(Self {
            entry,
            data: entry
                .signature
                .parameters
                .iter()
                .zip(arguments)
                .map(datum)
                .collect::<Result<_>>()?,
        })
    }

    /// How long one call takes.
    pub(crate) fn once(&mut self) -> Result<Duration> {
        Ok(self.run(false)?.0)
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
        // SAFETY: the frame has every argument. The code may be wrong, which is why the tuner runs
        // it in a worker process, and `beaver run` reports a crash.
        let mut returned = unsafe { self.entry.invoke(&frame) };
        let (elapsed, mut observed) = (start.elapsed(), Vec::new());
        for (position, kind) in (1..).zip(&self.entry.signature.results) {
            let name = || format!("result {position}");
            let ValueType::Buffer(buffer) = kind else {
                observed.extend(slots_of(kind).into_iter().map(|kind| Observed {
                    name: name(),
                    kind,
                    shape: Vec::new(),
                    slots: vec![returned.next_slot()],
                }));
                continue;
            };
            let scalar = slot_in(buffer);
            // SAFETY: that is the result's type, and the arguments are still alive.
            let (shape, slots) = unsafe {
                let result = returned.next_buffer(
                    buffer.is_ranked.then_some(buffer.shape.len()),
                    buffer.element.size(),
                );
                let slots = result
                    .elements()
                    .take_while(|_| observes)
                    .flat_map(|bytes| bytes.chunks(scalar.size()))
                    .map(slot)
                    .collect();
                (shape_of_scalars(buffer, &result.shape), slots)
            };
            observed.push(Observed { name: name(), kind: scalar, shape, slots });
        }
        Ok((elapsed, observed))
    }

    /// The results of a first call, and what it leaves in its memref arguments.
    pub(crate) fn observe(&mut self) -> Result<Vec<Observed>> {
        let (_, mut observed) = self.run(true)?;
        for (position, datum) in (1..).zip(&self.data) {
            if let Datum::Buffer { kind, memory, shape, strides } = datum
                && !kind.is_tensor
            {
                let (name, scalar) = (format!("argument {position}"), slot_in(kind));
                let slots = places(kind, shape, strides)
                    .into_iter()
                    .map(|place| slot(&memory[place / 64].0[place % 64..][..scalar.size()]))
                    .collect();
                observed.push(Observed {
                    name,
                    kind: scalar,
                    shape: shape_of_scalars(kind, shape),
                    slots,
                });
            }
        }
        Ok(observed)
    }

    /// The fastest of several calls, in seconds: noise only ever adds time.
    pub(crate) fn time(&mut self) -> Result<f64> {
        const BUDGET: Duration = Duration::from_millis(150);
        let (start, mut fastest) = (Instant::now(), Duration::MAX);
        for calls in 1.. {
            fastest = fastest.min(self.once()?);
            if start.elapsed() > BUDGET || calls == 100_000 {
                break;
            }
        }
        Ok(fastest.as_secs_f64())
    }
}

pub(crate) fn as_float(kind: ScalarKind, slot: u64) -> Option<f64> {
    match kind {
        ScalarKind::F16 => Some(f16::from_bits(slot as u16).to_f64()),
        ScalarKind::Bf16 => Some(bf16::from_bits(slot as u16).to_f64()),
        ScalarKind::F32 => Some(f32::from_bits(slot as u32).into()),
        ScalarKind::F64 => Some(f64::from_bits(slot)),
        _ => None,
    }
}

/// Says how `found` differs from `expected`. Floats may be off by `tolerance` times the largest one.
pub(crate) fn difference(
    expected: &[Observed],
    found: &[Observed],
    tolerance: f64,
) -> Option<String> {
    if expected.len() != found.len() {
        return Some("it has other results".to_owned());
    }
    expected.iter().zip(found).find_map(
        |(
            Observed { name, kind, slots: expected, shape },
            Observed { slots: found, shape: found_shape, .. },
        )| {
            let float = |slot: u64| as_float(*kind, slot);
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
                _ if shape != found_shape => {
                    Some(format!("{name} has the shape {found_shape:?}, not {shape:?}"))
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
