//! The arguments that a case is called with, where all are numbers of at most 64 bits.
//!
//! A row has one word for each scalar: first those of the inputs, and then those of one set of constants. Any row can be
//! computed from its position, so a worker process only has to report that.

use super::carriers::narrow;
use super::cases::Case;
use crate::artifact::{Number, Signature};
use crate::jit::{Array, EDGE_COUNT, edge_scalar, random_scalar};
use crate::support::Random;

/// Inputs of at most so many bits are all tried.
const MOST_BITS: u32 = 16;
/// How many rows of a case may go to trying every input, and how many to the sets of constants that are then left.
const EXHAUSTIVE_ROWS: usize = 1 << 18;
const SAMPLED_ROWS: usize = 1 << 15;
const SAMPLES: usize = 2048;

pub(super) struct Rows {
    /// An array of the right type for each parameter.
    parameters: Vec<Array>,
    inputs: Vec<Number>,
    /// Each set of constants, with a splat's number once for each lane.
    sets: Vec<Vec<u64>>,
    bits: u32,
    /// So many sets, from the first, meet every input.
    exhaustive_sets: usize,
    /// Edge values and random ones for the inputs, of which each other set meets `samples_per_set`.
    samples: Vec<Vec<u64>>,
    samples_per_set: usize,
}

pub(super) fn mask(number: Number) -> u64 {
    u64::MAX >> (64 - number.bits())
}

/// The number of each scalar of `arrays`, unless one does not fit a word.
pub(super) fn scalars(arrays: &[Array]) -> Option<Vec<Number>> {
    let all =
        Vec::from_iter(arrays.iter().flat_map(|array| vec![array.number; array.scalar_count()]));
    all.iter().all(|number| number.bits() <= 64 && *number != Number::Pointer).then_some(all)
}

/// Every pair of edge values for the first two scalars, and as many rows again and more of any values.
fn samples(inputs: &[Number]) -> Vec<Vec<u64>> {
    let mut random = Random(0);
    let mut all = Vec::new();
    for position in 0..SAMPLES {
        let pair = position / 2;
        let has_edges = position % 2 == 0 && pair < EDGE_COUNT * EDGE_COUNT;
        let mut row = Vec::<u64>::new();
        for (scalar, &number) in inputs.iter().enumerate() {
            let bits = match scalar {
                0 if has_edges => edge_scalar(number, pair),
                1 if has_edges => edge_scalar(number, pair + pair / EDGE_COUNT),
                _ if has_edges => edge_scalar(number, random.below(EDGE_COUNT)),
                1.. if inputs[scalar - 1] == number && random.below(8) == 0 => {
                    row[scalar - 1].into()
                }
                _ => random_scalar(number, &mut random),
            };
            row.push(bits as u64 & mask(number));
        }
        all.push(row);
    }
    all
}

impl Rows {
    pub(super) fn new(case: &Case, signature: &Signature) -> Option<Self> {
        let ports = signature.parameter_ports();
        if ports.iter().any(|port| port.buffer.is_some()) {
            return None;
        }
        let mut parameters = Vec::from_iter(ports.iter().map(|port| port.zeroed(&[])));
        narrow(&mut parameters, &case.widths[0]);
        let (inputs, constants) =
            parameters.split_at(parameters.len().checked_sub(case.constants.len())?);
        let inputs = scalars(inputs)?;
        let spread = |set: &Vec<u64>| {
            let lanes =
                set.iter().zip(constants).map(|(bits, array)| vec![*bits; array.scalar_count()]);
            lanes.flatten().collect()
        };
        let sets = Vec::from_iter(case.sets.iter().map(spread));
        let bits = inputs.iter().map(|number| number.bits()).sum();
        let exhaustive_sets =
            if bits <= MOST_BITS { sets.len().min(EXHAUSTIVE_ROWS >> bits) } else { 0 };
        let others = sets.len() - exhaustive_sets;
        let samples = if others > 0 { samples(&inputs) } else { Vec::new() };
        let samples_per_set = (SAMPLED_ROWS / others.max(1)).clamp(2 * EDGE_COUNT, SAMPLES);
        Some(Self { parameters, inputs, sets, bits, exhaustive_sets, samples, samples_per_set })
    }

    fn exhaustive_rows(&self) -> usize {
        self.exhaustive_sets << self.bits.min(MOST_BITS)
    }

    pub(super) fn count(&self) -> usize {
        self.exhaustive_rows() + (self.sets.len() - self.exhaustive_sets) * self.samples_per_set
    }

    pub(super) fn width(&self) -> usize {
        self.inputs.len() + self.sets[0].len()
    }

    pub(super) fn fill(&self, position: usize, row: &mut [u64]) {
        let (inputs, constants) = row.split_at_mut(self.inputs.len());
        let Some(position) = position.checked_sub(self.exhaustive_rows()) else {
            constants.copy_from_slice(&self.sets[position >> self.bits]);
            let mut rest = position as u64;
            for (word, &number) in inputs.iter_mut().zip(&self.inputs) {
                *word = rest & mask(number);
                rest >>= number.bits();
                // MLIR does not say what a signalling NaN gives, and encoding one again makes it quiet.
                if let Number::Float(format) = number
                    && format.decode(*word).is_nan()
                {
                    *word = format.encode(f64::NAN);
                }
            }
            return;
        };
        constants
            .copy_from_slice(&self.sets[self.exhaustive_sets + position / self.samples_per_set]);
        inputs.copy_from_slice(&self.samples[position % SAMPLES]);
        // A comparison with a constant goes wrong only at it, or next to it.
        let turn = position / 8;
        if position % 8 == 7 && !inputs.is_empty() && !constants.is_empty() {
            let scalar = turn / 3 % inputs.len();
            let near = constants[turn / 3 / inputs.len() % constants.len()]
                .wrapping_add(turn as u64 % 3)
                .wrapping_sub(1);
            if !matches!(self.inputs[scalar], Number::Float(format) if format.decode(near).is_nan())
            {
                inputs[scalar] = near & mask(self.inputs[scalar]);
            }
        }
    }

    pub(super) fn arrays(&self, position: usize) -> Vec<Array> {
        let mut row = vec![0; self.width()];
        self.fill(position, &mut row);
        let mut words = row.into_iter();
        let mut arrays = self.parameters.clone();
        for array in &mut arrays {
            for (scalar, word) in (0..array.scalar_count()).zip(&mut words) {
                array.set_bits(scalar, word.into());
            }
        }
        arrays
    }
}
