//! Where the patterns and folds of `affine` are wrong.

use super::site::Site;
use crate::dialects::affine::{ApplyOp, DelinearizeIndexOp, LinearizeIndexOp};
use crate::ir::{AffineMap, Attribute, Op, Value};
use crate::support::AffineExpr::{
    self, Add, CeilDiv, Constant, Dimension, FloorDiv, Mod, Mul, Symbol,
};
use crate::support::Random;
use rustc_hash::FxHashMap;

/// The pattern multiplies sizes of the later op's basis, and uses the product where the earlier op is.
pub(super) fn basis_comes_too_late(site: &Site<'_>) -> bool {
    let Some(op) = LinearizeIndexOp::of(site.op) else { return false };
    let sizes = op.dynamic_basis();
    let mut producers =
        op.multi_index().into_iter().filter_map(Value::defined_by::<DelinearizeIndexOp>);
    producers.any(|producer| {
        sizes.iter().any(|size| size.constant().is_none() && !size.dominates(*producer))
    })
}

/// MLIR merges the `affine.apply`s that feed an op into its maps, and simplifies those. It has several faults there, such
/// as taking `d + ((d floordiv s) * s - 1)` for `d mod s`, so the guard has it do that aside and compares values.
pub(super) fn composes_wrongly(site: &Site<'_>) -> bool {
    let mut composer = Composer { known: FxHashMap::default(), is_linear: true };
    maps(site.op).iter().any(|map| {
        let Some(results) = composer.compose(map, 0) else { return true };
        if composer.is_linear {
            return false;
        }
        let context = site.op.session.context;
        let results = Vec::from_iter(results.iter().map(|result| context.simplify_affine(result)));
        results.iter().any(divides_twice) || composer.disagrees(map, &results)
    })
}

/// MLIR divides by a symbol what it has already divided by one, and then crashes or takes the wrong factor.
fn divides_twice(expression: &AffineExpr) -> bool {
    fn by_symbol(expression: &AffineExpr) -> Option<(&AffineExpr, &AffineExpr)> {
        let divides = matches!(expression, FloorDiv(..) | CeilDiv(..) | Mod(..));
        expression.operands().filter(|(_, divisor)| divides && matches!(divisor, Symbol(_)))
    }
    let may_cancel = |inner: &AffineExpr| {
        by_symbol(inner).is_some_and(|(dividend, divisor)| dividend.any(&|part| part == divisor))
    };
    expression.any(&|outer| by_symbol(outer).is_some_and(|(dividend, _)| dividend.any(&may_cancel)))
}

/// One of an op's maps, or the constraints of its set.
struct AppliedMap<'a> {
    map: AffineMap<'a>,
    operands: Vec<Value<'a>>,
}

fn maps(op: Op<'_>) -> Vec<AppliedMap<'_>> {
    const NAMES: [&str; 6] =
        ["map", "condition", "lowerBoundMap", "upperBoundMap", "lowerBoundsMap", "upperBoundsMap"];
    let operands = op.operands();
    let mut end = 0;
    let applied = |name| {
        let attribute = op.attribute(name)?.raw;
        let constraints = op.session.context.constraints_of(attribute);
        let map = AffineMap::of(op.session.attribute(constraints.unwrap_or(attribute)))?;
        // An access has its memref before its indices, and a loop has its bounds first.
        let count = map.dimensions() + map.symbols();
        end = if name == "map" { operands.len() } else { end + count };
        let operands = operands.get(end.checked_sub(count)?..end)?.to_vec();
        Some(AppliedMap { map, operands })
    };
    NAMES.into_iter().filter_map(applied).collect()
}

/// Writes values as expressions of those that no `affine.apply` makes, which are symbols.
struct Composer<'a> {
    known: FxHashMap<Value<'a>, AffineExpr>,
    /// Whether every map so far only adds, and multiplies by constants.
    is_linear: bool,
}

impl<'a> Composer<'a> {
    /// It is `None` at the end of a long chain. The start of that is composed first, and the driver then comes back.
    fn compose(&mut self, applied: &AppliedMap<'a>, depth: usize) -> Option<Vec<AffineExpr>> {
        let is_not_linear = |part: &AffineExpr| match part {
            Mul(_, factor) => !matches!(**factor, Constant(_)),
            _ => matches!(part, Mod(..) | FloorDiv(..) | CeilDiv(..)),
        };
        let results = applied.map.results();
        self.is_linear &= !results.iter().any(|result| result.any(&is_not_linear));
        let inputs = applied.operands.iter().map(|operand| self.value(*operand, depth));
        Some(apply(&results, applied.map.dimensions(), &inputs.collect::<Option<Vec<_>>>()?))
    }

    fn value(&mut self, value: Value<'a>, depth: usize) -> Option<AffineExpr> {
        const DEEPEST: usize = 32;
        if let Some(known) = self.known.get(&value) {
            return Some(known.clone());
        }
        let expression = match value.defined_by::<ApplyOp>() {
            Some(_) if depth == DEEPEST => return None,
            Some(producer) => {
                let result = self.compose(maps(*producer).first()?, depth + 1)?.pop()?;
                value.session.context.simplify_affine(&result)
            }
            None => {
                let constant = value.constant().and_then(Attribute::as_integer);
                constant.map_or(Symbol(self.known.len()), Constant)
            }
        };
        self.known.insert(value, expression.clone());
        Some(expression)
    }

    /// Whether what MLIR makes of `map` differs from `expected` at one of a few points.
    fn disagrees(&self, map: &AppliedMap<'a>, expected: &[AffineExpr]) -> bool {
        let Some(found) = self.as_mlir_composes(map) else { return false };
        let mut random = Random(0);
        (0..32).any(|_| {
            // The numbers differ in length, since a quotient of two alike is mostly 0 or 1.
            let mut number = |_| {
                let bound = 4 << random.below(10);
                random.below(bound) as i64 - bound as i64 / 8
            };
            let point = Vec::from_iter((0..self.known.len()).map(&mut number));
            expected.iter().zip(&found).any(|(expected, found)| {
                let values = expected.evaluate(&[], &point).zip(found.evaluate(&[], &point));
                values.is_some_and(|(expected, found)| expected != found)
            })
        })
    }

    /// It is `None` if MLIR changes nothing, or has looked through some other op, such as `affine.delinearize_index`.
    fn as_mlir_composes(&self, applied: &AppliedMap<'a>) -> Option<Vec<AffineExpr>> {
        let Attribute { raw: given, session } = *applied.map;
        let before = Vec::from_iter(applied.operands.iter().map(|operand| operand.raw));
        let (made, operands) = given.composed(&before)?;
        if made == given && operands == before {
            return None;
        }
        let made = AffineMap::of(session.attribute(made))?;
        let inputs =
            operands.into_iter().map(|operand| self.known.get(&session.value(operand)).cloned());
        Some(apply(&made.results(), made.dimensions(), &inputs.collect::<Option<Vec<_>>>()?))
    }
}

/// The results of a map, with `inputs` in place of its dimensions and then its symbols.
fn apply(results: &[AffineExpr], dimensions: usize, inputs: &[AffineExpr]) -> Vec<AffineExpr> {
    let (dimensions, symbols) = inputs.split_at(dimensions);
    results.iter().map(|result| substitute(result, dimensions, symbols)).collect()
}

fn substitute(
    expression: &AffineExpr,
    dimensions: &[AffineExpr],
    symbols: &[AffineExpr],
) -> AffineExpr {
    let inner = |operand| Box::new(substitute(operand, dimensions, symbols));
    match expression {
        Dimension(position) => dimensions[*position].clone(),
        Symbol(position) => symbols[*position].clone(),
        Constant(value) => Constant(*value),
        Add(left, right) => Add(inner(left), inner(right)),
        Mul(left, right) => Mul(inner(left), inner(right)),
        Mod(left, right) => Mod(inner(left), inner(right)),
        FloorDiv(left, right) => FloorDiv(inner(left), inner(right)),
        CeilDiv(left, right) => CeilDiv(inner(left), inner(right)),
    }
}
