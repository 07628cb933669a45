//! Holds results against expected ones, each element by itself.

use super::array::Array;
use crate::artifact::Number;

/// A float may be off by `absolute`, and by `relative` times the expected one.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    pub(crate) absolute: f64,
    pub(crate) relative: f64,
}

impl Tolerance {
    /// For data of no known scale. The lower quartile stands for that, since no mask or outlier can raise it.
    pub(crate) fn for_scale_of(expected: &Array, relative: f64) -> Self {
        let sizes = (0..expected.scalar_count())
            .filter_map(|position| expected.float(position))
            .map(f64::abs);
        let mut sizes = Vec::from_iter(sizes.filter(|size| size.is_normal()));
        let quartile = sizes.len() / 4;
        let scale = if sizes.is_empty() {
            0.0
        } else {
            *sizes.select_nth_unstable_by(quartile, f64::total_cmp).1
        };
        Self { absolute: relative * scale, relative }
    }

    fn allows(self, wanted: f64, found: f64) -> bool {
        wanted == found
            || (wanted.is_nan() && found.is_nan())
            || (wanted.is_finite()
                && (wanted - found).abs() <= self.absolute + self.relative * wanted.abs())
    }
}

/// Says how `found` differs from `expected`, whose numbers may be floats of another type.
pub(crate) fn difference(expected: &Array, found: &Array, tolerance: Tolerance) -> Option<String> {
    if expected.shape != found.shape || expected.scalar_count() != found.scalar_count() {
        return Some(format!(
            "{} has the shape {:?}, not {:?}",
            found.name, found.shape, expected.shape
        ));
    } else if found.number == Number::Pointer
        || (expected.number == found.number && expected.bytes.as_ref() == found.bytes.as_ref())
    {
        return None;
    }
    let agrees = |position: usize| match expected.float(position).zip(found.float(position)) {
        Some((wanted, got)) => tolerance.allows(wanted, got),
        None => expected.bits(position) == found.bits(position),
    };
    let mut differing = (0..found.scalar_count()).filter(|position| !agrees(*position));
    let first = differing.next()?;
    let others = match differing.count() {
        0 => String::new(),
        count => format!(", and {count} more differ"),
    };
    Some(format!(
        "{} is {}, not {}{others}",
        found.place(first),
        found.show(first),
        expected.show(first)
    ))
}
