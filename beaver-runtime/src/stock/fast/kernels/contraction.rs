//! Finds the ops that add up products, such as matrix multiplications and convolutions in any layout, and picks a tile.
//!
//! The loops of such an op fall into four groups, by the operands that move with them, and each counts as one long axis.

use super::super::generic::{Generic, Operand};
use super::super::machine::Machine;
use super::super::queries::bytes_of;
use super::kernel::Step;
use super::nest::{is_contiguous, sort_by_step};
use super::panels::Constants;
use super::vectorize;
use beaver_runtime::dialects::{arith, cf};
use beaver_runtime::ir::Value;

/// The result, among the operands.
pub(super) const SUM: usize = 2;

/// The bytes of the narrowest vector register.
const NARROWEST: i64 = 16;

/// Which of `arith`'s ops makes a number wider.
#[derive(Clone, Copy, Debug)]
pub(super) enum Widening {
    Float,
    Signed,
    Unsigned,
}

/// One of the two operands that are multiplied.
#[derive(Clone, Debug)]
pub(super) struct Factor {
    pub(super) at: usize,
    /// How its elements are widened to the result's.
    pub(super) widening: Option<Widening>,
}

#[derive(Debug)]
pub(super) struct Contraction {
    pub(super) left: Factor,
    pub(super) right: Factor,
    /// The loops that both operands and the result move with, the left and the result, the right and the result, and the rest.
    pub(super) batch: Vec<usize>,
    pub(super) rows: Vec<usize>,
    pub(super) columns: Vec<usize>,
    pub(super) depth: Vec<usize>,
    pub(super) lanes: i64,
    /// The rows of a tile, and the vectors in each.
    pub(super) height: i64,
    pub(super) vectors: i64,
    /// How much of the depth a tile adds up at once, so that its rows stay in the first cache from panel to panel.
    pub(super) block_depth: i64,
    /// How many elements of panels every tile meets before the next ones, so that they stay in the second cache.
    pub(super) block_size: i64,
}

fn arith_op(value: Value<'_>) -> Option<arith::Op<'_>> {
    arith::Op::of(value.defining_op()?)
}

/// The factors, if the body is `sum + left * right`.
fn factors(nest: &Generic<'_>) -> Option<[Factor; 2]> {
    let is_plain = nest.input_count == SUM
        && nest.operands.len() == SUM + 1
        && nest.operands.iter().all(|operand| operand.value.ty().is_memref());
    if !is_plain || nest.contains(|op| op.isa::<cf::AssertOp>()) {
        return None;
    }
    let arguments = nest.body.arguments();
    let sum = match arith_op(nest.yielded()[0])? {
        arith::Op::Addf(add) => [add.lhs(), add.rhs()],
        arith::Op::Addi(add) => [add.lhs(), add.rhs()],
        _ => return None,
    };
    let term = sum[1 - sum.iter().position(|operand| *operand == arguments[SUM])?];
    let product = match arith_op(term)? {
        arith::Op::Mulf(multiply) => [multiply.lhs(), multiply.rhs()],
        arith::Op::Muli(multiply) => [multiply.lhs(), multiply.rhs()],
        _ => return None,
    };
    let factor = |value| {
        let (narrow, widening) = match arith_op(value) {
            Some(arith::Op::Extf(op)) => (op.r#in(), Some(Widening::Float)),
            Some(arith::Op::Extsi(op)) => (op.r#in(), Some(Widening::Signed)),
            Some(arith::Op::Extui(op)) => (op.r#in(), Some(Widening::Unsigned)),
            _ => (value, None),
        };
        let at = arguments[..SUM].iter().position(|argument| *argument == narrow)?;
        Some(Factor { at, widening })
    };
    let [left, right] = [factor(product[0])?, factor(product[1])?];
    (left.at != right.at).then_some([left, right])
}

/// The height and the vectors of the tile that covers a result soonest. An unknown size counts as a long one.
fn tile([rows, columns]: [Option<i64>; 2], lanes: i64, machine: Machine) -> (i64, i64) {
    /// Each row needs a register for its address.
    const TALLEST: i64 = 8;
    /// So many additions are under way at once, and a smaller tile takes no less time.
    const IN_FLIGHT: i64 = 9;
    const LONG: i64 = 6720;
    let cost = |&(height, vectors): &(i64, i64)| {
        let count =
            |size: Option<i64>, step: i64| (size.unwrap_or(LONG).min(1 << 20) + step - 1) / step;
        // Loads overlap with arithmetic, but not for nothing, and those of panels come from further away.
        let each = 16 * (height * vectors).max(IN_FLIGHT) + height + 3 * vectors;
        count(rows, height) * count(columns, vectors * lanes) * each
    };
    let all = (1..=TALLEST).flat_map(|height| (1..=8).map(move |vectors| (height, vectors)));
    all.filter(|(height, vectors)| {
        (height + 1) * vectors < machine.vector_registers
            && (*height <= 6 || machine.vector_registers > 16 || *vectors == 1)
    })
    .min_by_key(cost)
    .unwrap_or((1, 1))
}

impl Contraction {
    pub(super) fn of<'a>(
        nest: &Generic<'a>,
        machine: Machine,
        constants: &Constants<'a>,
    ) -> Option<Self> {
        let [first, second] = factors(nest)?;
        let bytes = bytes_of(nest.operands[SUM].value.ty().scalar()).filter(|bytes| *bytes >= 4)?;

        let arranged = |left: &Factor, right: &Factor| {
            let group = |wanted: &dyn Fn([bool; 3]) -> bool, by: usize| {
                let is_wanted = |index: &usize| {
                    wanted([left.at, right.at, SUM].map(|at| nest.operands[at].uses(*index)))
                };
                let mut loops = Vec::from_iter(nest.moving().into_iter().filter(is_wanted));
                sort_by_step(&mut loops, &nest.operands[by]);
                loops
            };
            let rows = group(&|[_, right, sum]| sum && !right, SUM);
            let columns = group(&|uses| uses == [false, true, true], SUM);
            let depth = group(&|[.., sum]| !sum, left.at);
            let batch = group(&|uses| uses == [true; 3], SUM);
            let is_constant = constants.behind(nest.operands[right.at].value).is_some();
            // A few columns, such as those of a group in a convolution, get a narrower vector.
            let narrower = |lanes: &i64| {
                (lanes * bytes > NARROWEST && nest.extent(&columns)? <= lanes / 2)
                    .then_some(lanes / 2)
            };
            let lanes =
                std::iter::successors(Some(machine.vector_bytes / bytes), narrower).last()?;
            // Copying a panel for a single row costs more than it saves.
            if depth.is_empty()
                || nest.extent(&columns).is_some_and(|count| count <= lanes / 2)
                || (rows.is_empty() && !is_constant)
            {
                return None;
            }
            let (height, vectors) =
                tile([nest.extent(&rows), nest.extent(&columns)], lanes, machine);
            let [copies_quickly, stores_quickly] =
                [right.at, SUM].map(|at| is_contiguous(nest, &nest.operands[at], &columns));
            let merit =
                (stores_quickly && (is_constant || copies_quickly), is_constant, stores_quickly);
            // Only a tile's rows must stay in the first cache. A panel passes through it, and so may overfill it a little.
            let block_depth =
                machine.first_cache_bytes * 3 / 2 / bytes / (height + vectors * lanes);
            // The rest of the second cache is for the next block, the rows and the result.
            let block_size = machine.second_cache_bytes / 4 / bytes;
            let (left, right) = (left.clone(), right.clone());
            Some((
                merit,
                Self {
                    left,
                    right,
                    batch,
                    rows,
                    columns,
                    depth,
                    lanes,
                    height,
                    vectors,
                    block_depth,
                    block_size,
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

    /// Whether the columns of a tile are neighbours in `operand`, or all one element of it.
    pub(super) fn is_direct(&self, main: &Generic<'_>, operand: &Operand<'_>) -> bool {
        self.columns.iter().all(|index| !operand.uses(*index))
            || is_contiguous(main, operand, &self.columns)
    }

    /// A step joins if it can work on the vectors of a tile, or if it is cheap and results go to memory one by one anyway.
    pub(super) fn accepts(&self, main: &Generic<'_>, step: &Step<'_>) -> bool {
        vectorize::suit(&step.nest)
            && match self.is_direct(main, &main.operands[SUM]) {
                true => step.touched().all(|operand| self.is_direct(main, operand)),
                false => !step.nest.contains(|op| op.dialect() == "math"),
            }
    }
}
