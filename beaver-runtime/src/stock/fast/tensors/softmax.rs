//! Finds a softmax along the last axis, in whatever ops it is written.

use super::super::generic::{Axis, Generic, Operand};
use super::super::queries::{Result, bits_of, is_any};
use super::formula::{Formula, Scope, Space};
use super::quantised::is_zero;
use super::shapes::{loop_sizes, replace};
use super::views::{elementwise_source, long_axes, on_tensors};
use beaver_runtime::dialects::{arith, math};
use beaver_runtime::ir::{Builder, Op};

/// `exp(scores - maximum) / sum`. Its formulas are in the loops of `quotient`, which are the axes of its result.
pub(super) struct Softmax<'a> {
    pub(super) quotient: Generic<'a>,
    /// It is there if the sum and the maximum are known to be those of just these scores.
    pub(super) parts: Option<Parts<'a>>,
}

pub(super) struct Parts<'a> {
    pub(super) scores: Formula<'a>,
    pub(super) reductions: [Op<'a>; 2],
    powers: Formula<'a>,
    sum: Formula<'a>,
}

fn without_casts<'a>(formula: &Formula<'a>) -> Formula<'a> {
    formula
        .operands(|op| is_any!(op, arith::ExtfOp, arith::TruncfOp))
        .map_or_else(|| formula.at_origin(), |[inner]| without_casts(&inner))
}

fn are_equal<'a>(left: &Formula<'a>, right: &Formula<'a>) -> bool {
    let (Formula::Read(left), Formula::Read(right)) = (left.at_origin(), right.at_origin()) else {
        return false;
    };
    left.value == right.value
        && long_axes(left.value).into_iter().all(|axis| left.axes[axis] == right.axes[axis])
}

/// The op that gives `formula` by reducing along the loop `keys` with an op that passes `test`, its output, and the
/// elements that it takes in.
fn reduction<'a>(
    formula: &Formula<'a>,
    keys: usize,
    test: fn(Op<'a>) -> bool,
) -> Option<(Generic<'a>, Operand<'a>, Formula<'a>)> {
    let Formula::Read(result) = formula.at_origin() else { return None };
    let (generic, at) = (on_tensors(result.value.defining_op()?)?, result.value.position());
    let (output, [along]) = (generic.outputs()[at].clone(), &generic.parallel_and_reducing().1[..])
    else {
        return None;
    };
    let own = |index: usize| match output.axis_of(index) {
        Some(axis) => result.axes[axis].clone(),
        None if index == *along => Axis::of_loop(keys),
        None => Axis::default(),
    };
    let held = generic.body.arguments()[generic.input_count + at];
    let operands = generic.yielded()[at].defining_op().filter(|op| test(*op))?.operands();
    let element = operands[1 - operands.iter().position(|operand| *operand == held)?];
    let element = Scope::new(&generic, (0..generic.loop_count).map(own).collect()).formula(element);
    (output.is_covered() && !result.uses(keys)).then_some((generic, output, element))
}

impl<'a> Softmax<'a> {
    /// The one that ends in `quotient`.
    pub(super) fn of(quotient: &Generic<'a>) -> Option<Self> {
        let output = quotient
            .sole_output()
            .filter(|output| output.axes == Axis::identity(quotient.loop_count))?;
        elementwise_source(quotient.op.results()[0])?;
        let keys = output.axes.len().checked_sub(1)?;
        let division = quotient.yielded()[0]
            .defined_by::<arith::DivfOp>()
            .filter(|op| quotient.defines(op.result()))?;
        let [powers, sum] =
            [division.lhs(), division.rhs()].map(|value| Scope::of(quotient).formula(value));
        let (adding, start, added) =
            reduction(&without_casts(&sum), keys, |op| op.isa::<arith::AddfOp>())?;
        let [exponent] = without_casts(&powers).operands(|op| op.isa::<math::ExpOp>())?;
        let parts = || {
            let [scores, maximum] = exponent.operands(|op| op.isa::<arith::SubfOp>())?;
            let (comparing, least, compared) =
                reduction(&maximum, keys, |op| is_any!(op, arith::MaximumfOp, arith::MaxnumfOp))?;
            let least = Formula::Read(least).constant()?.as_float()?;
            let lowest = if bits_of(scores.ty())? == 64 { f64::MIN } else { f32::MIN.into() };
            let is_plain = are_equal(&added, &powers)
                && are_equal(&compared, &scores)
                && are_equal(&sum, &without_casts(&sum));
            let is_wide = bits_of(scores.ty()) >= Some(32)
                && scores.ty() == powers.ty()
                && powers.operands::<1>(|op| op.isa::<math::ExpOp>()).is_some();
            let reductions = [*adding.op, *comparing.op];
            (is_plain && is_wide && is_zero(start.value) && least <= lowest).then_some(Parts {
                scores,
                reductions,
                powers,
                sum,
            })
        };
        Some(Self { quotient: quotient.clone(), parts: parts() })
    }

    /// Divides once for each row. The largest power is one, so the reciprocal of the sum cannot overflow.
    pub(super) fn with_reciprocal(mut self, b: &'a Builder<'a>) -> Result<Self> {
        let Some(Parts { powers, sum, .. }) = &self.parts else { return Ok(self) };
        let space = Space { b, sizes: loop_sizes(b, &self.quotient)? };
        let rows = space.empty(&Vec::from_iter(0..space.sizes.len() - 1), sum.ty())?;
        let one = b.float(1.0, sum.ty())?;
        let reciprocal =
            space.write(std::slice::from_ref(sum), rows, |values, _| b.divf(one, values[0]))?;
        let factors = [powers.clone(), Formula::Read(reciprocal)];
        let product = space
            .write(&factors, self.quotient.outputs()[0].clone(), |values, _| {
                b.mulf(values[0], values[1])
            })?
            .value;
        replace(b, *self.quotient.op, &[product])?;
        self.quotient = elementwise_source(product)
            .ok_or_else(|| product.ty().error("a softmax has lost its last op"))?;
        Ok(self)
    }
}
