//! Says whether a call's results are ones that the program may have.
//!
//! Most must equal the reference's. Where they do not, the reference is run again with other choices. A scalar that changes
//! with the contents of uninitialised memory may be anything. A float that changes with rounding may be off by a few times
//! as much as it changed.

use super::host::Choices;
use super::program::{Job, Observation, Program};
use crate::artifact::Number;
use crate::jit::Array;
use crate::support::Result;

const JUNK: [u64; 4] =
    [u64::MAX, 0x7e7e_7e7e_7e7e_7e7e, 0xc1c1_c1c1_c1c1_c1c1, 0x0101_0101_0101_0101];
const ROUNDINGS: u64 = 48;

/// The moves bound the error of each op in the order that the reference has. Another order has other partial sums.
const MARGIN: f64 = 4.0;

fn is_same(left: &Array, right: &Array, position: usize) -> bool {
    let is_nan = |array: &Array| array.float(position).is_some_and(f64::is_nan);
    left.bits(position) == right.bits(position)
        || (is_nan(left) && is_nan(right))
        || left.number == Number::Pointer
}

fn is_alike(left: &Array, right: &Array) -> bool {
    left.shape == right.shape
        && left.scalar_count() == right.scalar_count()
        && left.number.size() == right.number.size()
}

/// The array and the position of each scalar that differs.
fn differing(expected: &Observation, found: &Observation) -> Vec<(usize, usize)> {
    let mut places = Vec::new();
    for (array, (expected, found)) in expected.arrays.iter().zip(&found.arrays).enumerate() {
        if expected.bytes.as_ref() != found.bytes.as_ref() {
            let positions = (0..expected.scalar_count())
                .filter(|position| !is_same(expected, found, *position));
            places.extend(positions.map(|position| (array, position)));
        }
    }
    places
}

pub(super) fn are_equal(expected: &Observation, found: &Observation) -> bool {
    misfit(expected, found).is_none()
        && expected.printed == found.printed
        && differing(expected, found).is_empty()
}

/// What differs, what it should be and what it is.
pub(super) type Mismatch = [String; 3];

fn misfit(expected: &Observation, found: &Observation) -> Option<Mismatch> {
    if expected.arrays.len() != found.arrays.len() {
        return Some([
            "the number of results".to_owned(),
            expected.arrays.len().to_string(),
            found.arrays.len().to_string(),
        ]);
    }
    let (expected, found) = expected
        .arrays
        .iter()
        .zip(&found.arrays)
        .find(|(expected, found)| !is_alike(expected, found))?;
    Some([expected.name.clone(), format!("{expected:.8}"), format!("{found:.8}")])
}

/// Whether a run with other choices, which gave `varied`, shows that `found` is as good as `expected`.
fn excuses([expected, varied, found]: [&Array; 3], position: usize, choices: Choices) -> bool {
    if !is_alike(expected, varied) {
        return true;
    } else if is_same(expected, varied, position) {
        return false;
    }
    match [expected, varied, found].map(|array| array.float(position)) {
        [Some(expected), Some(varied), Some(found)]
            if choices.rounding.is_some() && (expected - varied).is_finite() =>
        {
            (expected - found).abs() <= MARGIN * (expected - varied).abs()
        }
        _ => true,
    }
}

/// `job` is the call for which `reference` gave `expected`.
pub(super) fn mismatch(
    reference: &Program,
    job: &Job<'_>,
    expected: &Observation,
    found: &Observation,
) -> Result<Option<Mismatch>> {
    if let Some(misfit) = misfit(expected, found) {
        return Ok(Some(misfit));
    }
    let mut places = differing(expected, found);
    let mut prints_otherwise = expected.printed != found.printed;
    let moved = |seed| Choices { rounding: Some(seed), ..job.choices };
    let filled = JUNK.map(|junk| Choices { junk, ..job.choices });
    let all = (0..2).map(moved).chain(filled).chain((2..ROUNDINGS).map(moved));
    let jobs = Vec::from_iter(all.map(|choices| Job { choices, ..*job }));
    reference.run(&jobs, |index, outcome| {
        match outcome {
            Ok(varied) if varied.breach.is_none() => {
                prints_otherwise &= varied.printed == expected.printed;
                places.retain(|(array, position)| {
                    let arrays =
                        [expected, &varied, found].map(|observation| &observation.arrays[*array]);
                    !excuses(arrays, *position, jobs[index].choices)
                });
            }
            // With choices that are just as good, the program has no meaning on these arguments.
            _ => {
                places.clear();
                prints_otherwise = false;
            }
        }
        prints_otherwise || !places.is_empty()
    })?;
    Ok(match places.first() {
        Some(&(array, position)) => {
            let [expected, found] = [expected, found].map(|observation| &observation.arrays[array]);
            Some([expected.place(position), expected.show(position), found.show(position)])
        }
        None if prints_otherwise => Some([
            "what it prints".to_owned(),
            format!("{:?}", expected.printed),
            format!("{:?}", found.printed),
        ]),
        None => None,
    })
}
