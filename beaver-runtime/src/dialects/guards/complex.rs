//! Where the folds of `complex` are wrong. They treat complex floats as exact numbers.

use super::site::Site;

fn parts(site: &Site<'_>, operand: usize) -> Option<[f64; 2]> {
    let [real, imaginary] = site.constant(operand)?.elements()?[..] else { return None };
    Some([real.as_float()?, imaginary.as_float()?])
}

pub(super) fn sum_is_not_exact(site: &Site<'_>) -> bool {
    let is_addition = site.op.is("complex.add");
    let undoes = |at: usize| {
        let inverse = if is_addition { "complex.sub" } else { "complex.add" };
        site.producer(at, inverse).is_some_and(|inner| inner.operand(1) == site.op.operand(1 - at))
    };
    let cancels = undoes(0) || (is_addition && undoes(1));
    // Only adding -0, or subtracting +0, leaves both zeros as they are.
    let changes_a_zero = parts(site, 1).is_some_and(|parts| {
        parts == [0.0, 0.0] && parts.iter().any(|part| part.is_sign_positive() == is_addition)
    });
    (cancels && !site.has_fastmath("reassoc")) || (changes_a_zero && !site.has_fastmath("nsz"))
}

pub(super) fn scales_by_one(site: &Site<'_>) -> bool {
    parts(site, 1) == Some([1.0, 0.0])
        && !["nsz", "nnan", "ninf"].iter().all(|flag| site.has_fastmath(flag))
}

pub(super) fn is_not_approximate(site: &Site<'_>) -> bool {
    !site.has_fastmath("afn")
}
