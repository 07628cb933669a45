//! Makes up arguments: tame ones to time a function on, and hostile ones to check it on.

use super::array::Array;
use super::call::Port;
use crate::artifact::{Number, Signature};
use crate::support::{FloatFormat, Random};

fn filled(
    port: &Port<'_>,
    mut dynamic_size: impl FnMut() -> usize,
    mut next: impl FnMut(Number) -> u128,
) -> Array {
    let sizes = match port.buffer {
        Some(buffer) if !buffer.is_ranked => vec![dynamic_size()],
        Some(buffer) => buffer
            .shape
            .iter()
            .map(|size| size.map_or_else(&mut dynamic_size, |size| size as usize))
            .collect(),
        None => Vec::new(),
    };
    let mut array = port.zeroed(&sizes);
    for position in 0..array.scalar_count() {
        array.set_bits(position, next(array.number));
    }
    array
}

fn tame_scalar(number: Number, random: &mut Random) -> u128 {
    match number {
        Number::Float(format) => format.encode(random.below(2048) as f64 / 1024.0 - 1.0).into(),
        Number::Integer { bits: 1, .. } => random.below(2) as u128,
        Number::Pointer => 0,
        // Small, and safe to divide by.
        _ => 1 + random.below(3) as u128,
    }
}

/// The same on every call, so that a tuner's candidates and their reference see equal data.
pub(crate) fn tame(signature: &Signature, dynamic_size: usize) -> Vec<Array> {
    let mut random = Random(0);
    let ports = signature.parameter_ports();
    ports
        .iter()
        .map(|port| filled(port, || dynamic_size, |number| tame_scalar(number, &mut random)))
        .collect()
}

pub(crate) const EDGE_COUNT: usize = 24;

fn float_edge(format: FloatFormat, which: usize) -> f64 {
    let largest = format.decode(format.largest() as u64);
    let whole = 2f64.powi(format.mantissa_bits as i32);
    let edges: [f64; EDGE_COUNT] = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        0.5,
        -0.5,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
        1.5,
        -2.5,
        2.0,
        largest,
        -largest,
        format.decode(1),
        format.decode(1 << format.mantissa_bits),
        1.0 + 1.0 / whole,
        0.5 - 0.25 / whole,
        whole + 1.0,
        -whole - 1.0,
        1e-20,
        -0.1,
        255.5,
        2147483648.0,
    ];
    edges[which % EDGE_COUNT]
}

fn integer_edge(bits: u32, which: usize) -> i128 {
    let highest = i128::MAX >> (128 - bits);
    let lowest = -highest - 1;
    let edges: [i128; EDGE_COUNT] = [
        0,
        1,
        -1,
        2,
        highest,
        lowest,
        -2,
        3,
        highest - 1,
        lowest + 1,
        (bits - 1).into(),
        bits.into(),
        127,
        -128,
        255,
        256,
        (1 << 24) + 1,
        (1 << 24) + (1 << 16) + 1,
        1 << 31,
        (1 << 32) + 5,
        100,
        -100,
        highest / 2 + 1,
        -7,
    ];
    edges[which % EDGE_COUNT]
}

#[derive(Clone, Copy)]
enum Flavour {
    /// Such as would do for an index or a size.
    Small,
    Moderate,
    Edges,
    /// The edge values in order, from this one on.
    Sweep(usize),
    Any,
}

fn hostile_scalar(number: Number, flavour: &mut Flavour, random: &mut Random) -> u128 {
    let any =
        |random: &mut Random| (0..4).fold(0, |bits, _| bits << 32 | random.below(1 << 32) as u128);
    let edge = match flavour {
        Flavour::Edges => Some(random.below(EDGE_COUNT)),
        Flavour::Sweep(next) => Some(std::mem::replace(next, *next + 1)),
        _ => None,
    };
    match (number, edge, *flavour) {
        (Number::Pointer, ..) => 0,
        (Number::Integer { bits: 1, .. }, ..) => random.below(2) as u128,
        (Number::Float(format), Some(edge), _) => format.encode(float_edge(format, edge)).into(),
        (Number::Float(format), _, Flavour::Small) => {
            format.encode(random.below(17) as f64 / 2.0 - 4.0).into()
        }
        (Number::Float(format), _, Flavour::Moderate) => {
            format.encode(random.below(1 << 30) as f64 / (1 << 26) as f64 - 8.0).into()
        }
        // Encoding it again makes any NaN a quiet one.
        (Number::Float(format), ..) => {
            format.encode(format.decode(any(random) as u64 >> (64 - format.bits()))).into()
        }
        (_, Some(edge), _) => integer_edge(number.bits(), edge) as u128,
        (Number::Index, _, Flavour::Small) => random.below(4) as u128,
        (_, _, Flavour::Small) => random.below(8) as u128,
        (_, _, Flavour::Moderate) => (random.below(41) as i128 - 20) as u128,
        _ => any(random),
    }
}

/// The bits of one of the edge values, which repeat after [`EDGE_COUNT`].
pub(crate) fn edge_scalar(number: Number, which: usize) -> u128 {
    hostile_scalar(number, &mut Flavour::Sweep(which), &mut Random(which as u64))
}

/// The bits of a value that may be small, at an edge, or anything.
pub(crate) fn random_scalar(number: Number, random: &mut Random) -> u128 {
    let flavours = [Flavour::Small, Flavour::Moderate, Flavour::Edges, Flavour::Any, Flavour::Any];
    let mut flavour = flavours[random.below(flavours.len())];
    hostile_scalar(number, &mut flavour, random)
}

/// The dynamic sizes that the cases have in turn.
const SIZES: [usize; 12] = [4, 3, 1, 8, 2, 0, 5, 4, 16, 7, 3, 33];

/// The most that the arguments of one case can take.
pub(crate) fn most_hostile_bytes(signature: &Signature) -> usize {
    let largest = SIZES.into_iter().max().unwrap_or(0);
    let bytes = |port: &Port<'_>| {
        let shape = port.buffer.iter().flat_map(|buffer| &buffer.shape);
        let sizes = shape
            .map(|size| size.map_or(largest, |size| size as usize))
            .chain(port.element.lanes.iter().copied());
        sizes.fold(
            port.element.number.size() << u8::from(port.element.is_complex),
            usize::saturating_mul,
        )
    };
    signature.parameter_ports().iter().map(bytes).fold(0, usize::saturating_add)
}

/// The arguments of one case. The first few are gentle, and then each edge value has a turn in every place.
pub(crate) fn hostile(signature: &Signature, seed: u64, case: usize) -> Vec<Array> {
    const GENTLE: usize = 4;
    let mut random = Random(seed.wrapping_mul(0x1_0000_0001).wrapping_add((case as u64) << 20));
    // Most ops need their dynamic sizes to agree.
    let common_size = SIZES[case % SIZES.len()];
    let sizes_differ = case >= GENTLE && random.below(4) == 0;
    let mut arrays = Vec::new();
    for (position, port) in signature.parameter_ports().iter().enumerate() {
        let is_position = port.element.number == Number::Index && port.buffer.is_none();
        let mut flavour = match (case / 2, case % 2) {
            _ if case < GENTLE => {
                if is_position || case == 0 {
                    Flavour::Small
                } else {
                    Flavour::Moderate
                }
            }
            _ if is_position && random.below(3) > 0 => Flavour::Small,
            (turn, 0) if turn < GENTLE / 2 + EDGE_COUNT => {
                Flavour::Sweep(turn - GENTLE / 2 + position * (seed as usize % EDGE_COUNT + turn))
            }
            _ => [Flavour::Small, Flavour::Moderate, Flavour::Edges, Flavour::Edges, Flavour::Any]
                [random.below(5)],
        };
        let mut sizes = Random(random.below(1 << 32) as u64);
        let size = || if sizes_differ { SIZES[sizes.below(SIZES.len())] } else { common_size };
        arrays.push(filled(port, size, |number| hostile_scalar(number, &mut flavour, &mut random)));
    }
    arrays
}
