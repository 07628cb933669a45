//! Finds the ops that add up products, such as matrix multiplications and convolutions in any layout, and picks a tile.
//!
//! The loops of such an op fall into four groups, by the operands that move with them, and each counts as one long axis.

use super::super::generic::{Generic, Operand};
use super::super::machine::Machine;
use super::super::queries::{bits_of, bytes_of};
use super::kernel::Step;
use super::nest::{is_contiguous, last_run, sort_by_step};
use super::panels::Constants;
use super::products::Products;
use super::vectorize;

/// The result, among the operands.
pub(super) const SUM: usize = 2;

/// The bytes of the narrowest vector register.
const NARROWEST: i64 = 16;

/// So few rows of a right operand that is read in place are read at once that each is a stream which the CPU foresees.
const STREAMS: i64 = 16;

/// One of the two operands that are multiplied.
#[derive(Clone, Copy, Debug)]
pub(super) struct Factor {
    pub(super) at: usize,
    /// The width of its elements.
    pub(super) bits: u32,
    pub(super) is_unsigned: bool,
}

/// Where the tiles read the right operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Panels {
    /// It is a constant, which is laid out at compile time. If it has 16 values at most, they are stored above `nibbles`.
    Packed { nibbles: Option<i64> },
    /// Each block is copied before its tiles meet it.
    Copied,
    /// Just one tile of rows meets it, so a copy would cost more than it saves.
    InPlace,
}

#[derive(Debug)]
pub(super) struct Contraction {
    pub(super) left: Factor,
    pub(super) right: Factor,
    pub(super) products: Products,
    pub(super) panels: Panels,
    /// Whether the rows of a tile are copied first, since they are not stored as the products need them.
    pub(super) copies_rows: bool,
    /// The loops that both operands and the result move with, the left and the result, the right and the result, and the rest.
    pub(super) batch: Vec<usize>,
    pub(super) rows: Vec<usize>,
    pub(super) columns: Vec<usize>,
    pub(super) depth: Vec<usize>,
    /// Where in `depth` its last run starts.
    pub(super) last_run: usize,
    pub(super) lanes: i64,
    /// The rows of a tile, and the vectors in each.
    pub(super) height: i64,
    pub(super) vectors: i64,
    /// How many steps of the depth a tile adds up at once, so that its rows stay in the first cache from panel to panel.
    pub(super) block_depth: i64,
    /// How many lanes of panels every tile meets before the next ones, so that they stay in the second cache.
    pub(super) block_size: i64,
}

/// The factors, if the body is `sum + left * right`.
fn factors(nest: &Generic<'_>) -> Option<[Factor; 2]> {
    let found = nest
        .plain_factors()
        .filter(|_| nest.operands.iter().all(|operand| operand.value.ty().is_memref()))?;
    let sum = nest.operands[SUM].value.ty().scalar();
    let factor = |(at, is_unsigned): (usize, bool)| {
        let element = nest.operands[at].value.ty().scalar();
        // The products of narrow floats are taken in `f32`, which would skip the rounding of an integer.
        let is_exact = element.is_float() == sum.is_float() || bits_of(sum) >= Some(32);
        is_exact.then_some(Factor { at, bits: bits_of(element)?, is_unsigned })
    };
    Some([factor(found[0])?, factor(found[1])?])
}

/// The height and the vectors of the tile that covers a result soonest. An unknown size counts as a long one.
fn tile([rows, columns]: [Option<i64>; 2], lanes: i64, registers: i64) -> (i64, i64) {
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
        (height + 1) * vectors < registers && (*height <= 6 || registers > 16 || *vectors == 1)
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
        let merit = |plan: &Self| {
            let is_constant = matches!(plan.panels, Panels::Packed { .. });
            let [copies_quickly, stores_quickly] = [plan.right.at, SUM]
                .map(|at| is_contiguous(nest, &nest.operands[at], &plan.columns));
            (stores_quickly && (is_constant || copies_quickly), is_constant, stores_quickly)
        };
        let both = [[second, first], [first, second]].into_iter();
        both.filter_map(|factors| Self::arranged(nest, factors, machine, constants))
            .max_by_key(merit)
    }

    fn arranged<'a>(
        nest: &Generic<'a>,
        [left, right]: [Factor; 2],
        machine: Machine,
        constants: &Constants<'a>,
    ) -> Option<Self> {
        let [first, second, sum] = [left.at, right.at, SUM].map(|at| &nest.operands[at]);
        let numbers = [left, right].map(|factor| (factor.bits, factor.is_unsigned));
        let products = Products::of(sum.value.ty().scalar(), numbers, machine.dots)?;
        let bytes = products.bytes();
        let group = |wanted: &dyn Fn([bool; 3]) -> bool, by: &Operand<'a>| {
            let is_wanted =
                |index: &usize| wanted([first, second, sum].map(|operand| operand.uses(*index)));
            let mut loops = Vec::from_iter(nest.moving().into_iter().filter(is_wanted));
            sort_by_step(&mut loops, by);
            loops
        };
        let rows = group(&|[_, right, sum]| sum && !right, sum);
        let columns = group(&|uses| uses == [false, true, true], sum);
        let depth = group(&|[.., sum]| !sum, first);
        let batch = group(&|uses| uses == [true; 3], sum);
        // A few columns, such as those of a group in a convolution, get a narrower vector.
        let narrower = |lanes: &i64| {
            (lanes * bytes > NARROWEST && nest.extent(&columns)? <= lanes / 2).then_some(lanes / 2)
        };
        let lanes = std::iter::successors(Some(machine.vector_bytes / bytes), narrower).last()?;
        if depth.is_empty() || nest.extent(&columns).is_some_and(|count| count <= lanes / 2) {
            return None;
        }
        let registers = machine.vector_registers - products.spare_registers();
        let (height, vectors) = tile([nest.extent(&rows), nest.extent(&columns)], lanes, registers);
        let is_direct =
            is_contiguous(nest, second, &columns) && bytes_of(second.value.ty().scalar()).is_some();
        let is_one_tile = nest.extent(&rows).is_some_and(|count| count <= height);
        let panels = match () {
            () if constants.can_pack(nest, second, &depth) => Panels::Packed {
                nibbles: constants
                    .least_of_nibbles(second, right.is_unsigned)
                    .filter(|_| vectors % 2 == 0),
            },
            () if is_direct && is_one_tile && products.group() == 1 => Panels::InPlace,
            // Each result is then a sum along neighbours, which needs no tile.
            () if rows.is_empty() && !is_direct => return None,
            () => Panels::Copied,
        };
        let read: &[_] =
            if matches!(panels, Panels::Packed { .. }) { &[first] } else { &[first, second] };
        let run = last_run(nest, read, &depth);
        let is_in_groups = is_contiguous(nest, first, run)
            && nest.extent(run).is_some_and(|count| count % products.group() == 0);
        let is_as_needed =
            products.takes(first.value.ty().scalar()) && (products.group() == 1 || is_in_groups);
        // Only a tile's rows must stay in the first cache. A panel passes through it, and so may overfill it a little.
        let block_depth = machine.first_cache_bytes * 3 / 2 / bytes / (height + vectors * lanes);
        // The rest of the second cache is for the next block, the rows and the result.
        let block_size = machine.second_cache_bytes / 4 / bytes;
        let is_streamed = panels == Panels::InPlace
            && nest.extent(&columns).is_none_or(|count| count > vectors * lanes);
        Some(Self {
            left,
            right,
            products,
            panels,
            copies_rows: !is_as_needed,
            last_run: depth.len() - run.len(),
            batch,
            rows,
            columns,
            depth,
            lanes,
            height,
            vectors,
            block_depth: if is_streamed { STREAMS } else { block_depth },
            block_size,
        })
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

/// Why a large product of matrices is no contraction, if it is one at heart.
pub(super) fn obstacle(nest: &Generic<'_>) -> Option<&'static str> {
    const LARGE: i64 = 1 << 18;
    let uses = nest.factors()?.map(|factor| {
        let read = nest.operands_for(&[factor]);
        let is_used = |index: &usize| read.iter().any(|at| nest.operands[*at].uses(*index));
        Vec::from_iter(nest.moving().into_iter().filter(is_used))
    });
    let (parallel, _) = nest.parallel_and_reducing();
    let has_own = |at: usize| {
        parallel.iter().any(|index| uses[at].contains(index) && !uses[1 - at].contains(index))
    };
    let is_large = nest.extent(&nest.moving()).is_none_or(|count| count >= LARGE);
    let reason = match () {
        () if bytes_of(nest.outputs()[0].value.ty().scalar()).is_none() => {
            "its sums are no integers or floats of 8 to 64 bits"
        }
        () if factors(nest).is_none() => "a factor is more than an element that is made wider",
        () => return None,
    };
    (is_large && has_own(0) && has_own(1)).then_some(reason)
}
