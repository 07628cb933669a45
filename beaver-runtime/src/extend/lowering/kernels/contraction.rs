//! Finds the ops that add up products, such as matrix multiplications and convolutions in any layout, and picks a tile.
//!
//! The loops of such an op fall into four groups, by the operands that move with them, and each counts as one long axis.

use super::machine::Machine;
use super::nest::{Nest, Operand};
use super::panels;
use crate::native::handles::{Type, Value};

/// The result, among the operands.
pub(super) const SUM: usize = 2;

/// One of the two operands that are multiplied.
#[derive(Clone)]
pub(super) struct Factor {
    pub(super) at: usize,
    /// The op that widens its elements to the result's.
    pub(super) widening: Option<String>,
}

pub(super) struct Contraction<'c> {
    pub(super) left: Factor,
    pub(super) right: Factor,
    pub(super) element: Type<'c>,
    /// The loops that both operands and the result move with, the left and the result, the right and the result, and the rest.
    pub(super) batch: Vec<usize>,
    pub(super) rows: Vec<usize>,
    pub(super) columns: Vec<usize>,
    pub(super) depth: Vec<usize>,
    pub(super) lanes: i64,
    /// The rows of a tile, and the vectors in each.
    pub(super) height: i64,
    pub(super) vectors: i64,
}

/// The factors, if the body is `sum + left * right`.
fn factors(nest: &Nest<'_>) -> Option<[Factor; 2]> {
    let body = nest.body.filter(|_| {
        nest.operands.len() == 3
            && nest.operands.iter().all(|operand| operand.is_memref)
            && !nest.operands[1].is_output
    })?;
    let arguments: Vec<_> = body.arguments().collect();
    let sum = body
        .terminator()?
        .operand(0)
        .defining_op()
        .filter(|op| op.is_any(&["arith.addf", "arith.addi"]))?;
    let term = sum.operand(1 - sum.operands().position(|operand| operand == arguments[SUM])?);
    let product = term.defining_op().filter(|op| op.is_any(&["arith.mulf", "arith.muli"]))?;
    let factor = |value: Value<'_>| {
        let widening = value
            .defining_op()
            .filter(|op| op.is_any(&["arith.extf", "arith.extsi", "arith.extui"]));
        let at = arguments[..SUM]
            .iter()
            .position(|argument| *argument == widening.map_or(value, |op| op.operand(0)))?;
        Some(Factor { at, widening: widening.map(|op| op.name().into_owned()) })
    };
    let [left, right] = [factor(product.operand(0))?, factor(product.operand(1))?];
    (left.at != right.at && !nest.op.walk().any(|op| op.is("cf.assert"))).then_some([left, right])
}

/// Whether the iterations of `loops` are neighbours in `operand`.
pub(super) fn is_contiguous(nest: &Nest<'_>, operand: &Operand<'_>, loops: &[usize]) -> bool {
    (0..loops.len()).all(|at| {
        operand.step(loops[at]).is_some_and(|step| Some(step) == nest.extent(&loops[at + 1..]))
    })
}

impl<'c> Contraction<'c> {
    pub(super) fn of(nest: &Nest<'c>, machine: Machine) -> Option<Self> {
        let ([first, second], element) = (factors(nest)?, nest.operands[SUM].value.kind().scalar());
        let lanes = machine.vector_bytes * 8
            / i64::from(element.bits().filter(|bits| matches!(bits, 32 | 64))?);
        let arranged = |left: &Factor, right: &Factor| {
            let group = |wanted: &dyn Fn([bool; 3]) -> bool, by: usize| {
                let mut loops: Vec<_> = nest
                    .moving()
                    .filter(|index| {
                        wanted([left.at, right.at, SUM].map(|at| nest.operands[at].uses(*index)))
                    })
                    .collect();
                loops.sort_by_key(|index| {
                    std::cmp::Reverse(nest.operands[by].step(*index).map_or(i64::MAX, i64::abs))
                });
                loops
            };
            let (rows, columns) = (
                group(&|[_, right, sum]| sum && !right, SUM),
                group(&|uses| uses == [false, true, true], SUM),
            );
            let (depth, batch) =
                (group(&|[.., sum]| !sum, left.at), group(&|uses| uses == [true; 3], SUM));
            let (count, across) =
                (nest.extent(&rows).unwrap_or(i64::MAX), nest.extent(&columns).unwrap_or(i64::MAX));
            let is_constant = panels::constant_behind(nest.operands[right.at].value).is_some();
            // Copying a panel for a single row costs more than it saves.
            if depth.is_empty() || across <= lanes / 2 || (count == 1 && !is_constant) {
                return None;
            }
            // The tile must hide the latency of its additions, which takes ten of them, and waste few rows.
            let height = if count <= 6 {
                count
            } else {
                [6, 5]
                    .into_iter()
                    .min_by_key(|height| (height - count.min(60 << 20) % height) % height)?
            };
            let widest = if machine.vector_registers > 16 || height <= 2 { 4 } else { 2 };
            let vectors = (1..=widest).rev().min_by_key(|vectors: &i64| {
                (across.min(1 << 20) as u64).div_ceil((vectors * lanes) as u64) as i64
                    * (2 * vectors + 1)
            })?;
            let merit = (is_constant, is_contiguous(nest, &nest.operands[SUM], &columns));
            Some((
                merit,
                Self {
                    left: left.clone(),
                    right: right.clone(),
                    element,
                    batch,
                    rows,
                    columns,
                    depth,
                    lanes,
                    height,
                    vectors,
                },
            ))
        };
        [arranged(&second, &first), arranged(&first, &second)]
            .into_iter()
            .flatten()
            .max_by_key(|(merit, _)| *merit)
            .map(|(_, found)| found)
    }

    pub(super) fn width(&self) -> i64 {
        self.vectors * self.lanes
    }
}
