//! Reads an op on memrefs as a nest of loops, in which each operand's address is linear.

use crate::native::handles::{Block, Op, Value};
use crate::native::types::DYNAMIC;

pub(super) struct Loop {
    pub(super) size: Option<i64>,
    /// An operand and its axis, whose size is the loop's.
    pub(super) bound: (usize, usize),
    /// Whether all its iterations go to one element of the result.
    pub(super) is_reduction: bool,
}

#[derive(Clone)]
pub(super) struct Operand<'c> {
    pub(super) value: Value<'c>,
    /// For each axis, the factor of each loop and then a constant. A scalar has none.
    pub(super) axes: Vec<Vec<i64>>,
    pub(super) is_memref: bool,
    pub(super) is_output: bool,
}

pub(super) struct Nest<'c> {
    pub(super) op: Op<'c>,
    pub(super) loops: Vec<Loop>,
    /// The inputs, and then the outputs.
    pub(super) operands: Vec<Operand<'c>>,
    /// A copy has none.
    pub(super) body: Option<Block<'c>>,
}

/// The memref that `view` is a view of.
pub(super) fn root(view: Value<'_>) -> Value<'_> {
    const VIEWS: [&str; 7] = [
        "memref.subview",
        "memref.cast",
        "memref.expand_shape",
        "memref.collapse_shape",
        "memref.reinterpret_cast",
        "memref.transpose",
        "memref.view",
    ];
    std::iter::successors(Some(view), |view| {
        view.defining_op().filter(|op| op.is_any(&VIEWS)).map(|op| op.operand(0))
    })
    .last()
    .unwrap_or(view)
}

fn have_one_root(left: Value<'_>, right: Value<'_>) -> bool {
    let global = |view| {
        root(view)
            .defining_op()
            .filter(|op| op.is("memref.get_global"))?
            .attribute("name")?
            .symbol_bytes()
            .map(<[u8]>::to_vec)
    };
    root(left) == root(right) || global(left).is_some() && global(left) == global(right)
}

/// Whether the iterations of `op` may run in any order, as far as its body goes.
pub(super) fn only_computes(op: Op<'_>) -> bool {
    const HARMLESS: [&str; 11] = [
        "linalg.yield",
        "linalg.index",
        "affine.apply",
        "memref.load",
        "memref.dim",
        "tensor.extract",
        "tensor.dim",
        "cf.assert",
        "scf.if",
        "scf.yield",
        "ub.poison",
    ];
    op.walk().skip(1).all(|inner| {
        matches!(inner.dialect(), b"arith" | b"math" | b"complex" | b"index")
            || inner.is_any(&HARMLESS)
    })
}

/// The values from outside that the regions of `op` use, each once.
pub(super) fn captured(op: Op<'_>) -> Vec<Value<'_>> {
    let mut found = Vec::new();
    for value in op.walk().skip(1).flat_map(Op::operands) {
        let is_inside = value
            .block()
            .and_then(Block::parent)
            .is_some_and(|home| home.ancestors().any(|around| around == op));
        found.extend((!is_inside && !found.contains(&value)).then_some(value));
    }
    found
}

impl Operand<'_> {
    pub(super) fn uses(&self, index: usize) -> bool {
        self.axes.iter().any(|axis| axis[index] != 0)
    }

    /// The elements between one iteration of a loop and the next, if its type says. After the last loop comes the offset.
    pub(super) fn step(&self, index: usize) -> Option<i64> {
        let (strides, _) = self.value.kind().strides_and_offset().unwrap_or_default();
        let terms = self.axes.iter().zip(strides).filter(|(axis, _)| axis[index] != 0);
        terms.map(|(axis, stride)| (stride != DYNAMIC).then(|| axis[index] * stride)).sum()
    }
}

impl<'c> Nest<'c> {
    /// An error says why it is none.
    pub(super) fn of(op: Op<'c>) -> Result<Self, &'static str> {
        let (body, count) = (op.blocks().next(), op.operands().len());
        let maps = match op.attribute("indexing_maps").and_then(|maps| maps.elements()) {
            Some(maps) => maps
                .into_iter()
                .map(|map| map.linear_terms())
                .collect::<Option<Vec<_>>>()
                .ok_or("an indexing map divides or takes a remainder")?,
            None => {
                let rank = op.operand(0).kind().sizes().len();
                vec![
                    (0..rank)
                        .map(|axis| (0..=rank).map(|index| i64::from(index == axis)).collect())
                        .collect();
                    2
                ]
            }
        };
        let inputs =
            if body.is_some() { (0..count).filter(|at| op.is_input(*at)).count() } else { 1 };
        let operand = |(at, (value, axes)): (usize, (Value<'c>, _))| Operand {
            value,
            axes,
            is_memref: value.kind().is_memref(),
            is_output: at >= inputs,
        };
        let operands: Vec<_> = op.operands().zip(maps).enumerate().map(operand).collect();
        let is_plain = |operand: &Operand<'_>| {
            let kind = operand.value.kind();
            kind.shape().is_none() && !operand.is_memref
                || kind.strides_and_offset().is_some() && !kind.has_memory_space()
        };
        if !operands.iter().all(is_plain) {
            return Err("an operand is not a strided memref in the default memory");
        }
        if !only_computes(op) {
            return Err("its body does more than compute");
        }
        let loops = Self::loops_of(&operands)?;
        let is_clear = |at: usize, output: &Operand<'c>| {
            let is_in_place = |other: &Operand<'c>| {
                other.value == output.value
                    && other.axes == output.axes
                    && !other.is_output
                    && loops.iter().all(|each| !each.is_reduction)
            };
            let others = operands
                .iter()
                .enumerate()
                .filter(|(other, operand)| *other != at && !is_in_place(operand));
            others
                .map(|(_, operand)| operand.value)
                .chain(captured(op))
                .all(|other| !have_one_root(other, output.value))
        };
        if !operands
            .iter()
            .enumerate()
            .all(|(at, operand)| !operand.is_output || is_clear(at, operand))
        {
            return Err("it may read what it writes elsewhere");
        }
        Ok(Self { op, loops, operands, body })
    }

    fn loops_of(operands: &[Operand<'c>]) -> Result<Vec<Loop>, &'static str> {
        let count = operands
            .iter()
            .find_map(|operand| operand.axes.first())
            .map_or(0, |axis| axis.len() - 1);
        let outputs = || operands.iter().filter(|operand| operand.is_output);
        let has_own_axes = |output: &Operand<'_>| {
            output
                .axes
                .iter()
                .all(|axis| axis[..count].iter().filter(|factor| **factor != 0).count() <= 1)
        };
        let describe = |index: usize| {
            let is_it = |axis: &Vec<i64>| {
                axis.iter().enumerate().all(|(other, factor)| *factor == i64::from(other == index))
            };
            let axes = operands.iter().enumerate().flat_map(|(at, operand)| {
                operand
                    .axes
                    .iter()
                    .enumerate()
                    .filter(|(_, axis)| is_it(axis))
                    .map(move |(axis, _)| (at, axis))
            });
            let size = |(at, axis): (usize, usize)| {
                Some(operands[at].value.kind().sizes()[axis]).filter(|size| *size != DYNAMIC)
            };
            let (bound, is_reduction) =
                (axes.min_by_key(|bound| size(*bound).is_none())?, !outputs().next()?.uses(index));
            outputs()
                .all(|output| output.uses(index) != is_reduction && has_own_axes(output))
                .then(|| Loop { size: size(bound), bound, is_reduction })
        };
        (0..count)
            .map(describe)
            .collect::<Option<_>>()
            .ok_or("its iterations do not each have their own element of every result")
    }

    /// The loops that may run more than once.
    pub(super) fn moving(&self) -> impl Iterator<Item = usize> {
        (0..self.loops.len()).filter(|index| self.loops[*index].size != Some(1))
    }

    /// How many iterations these loops have together, if that is known.
    pub(super) fn extent(&self, loops: &[usize]) -> Option<i64> {
        loops.iter().try_fold(1i64, |count, index| count.checked_mul(self.loops[*index].size?))
    }

    /// A name that says what it does, for a profile.
    pub(super) fn name(&self, kind: &str) -> String {
        let sizes: Vec<_> = self
            .moving()
            .map(|index| {
                self.loops[index].size.map_or_else(|| "n".to_owned(), |size| size.to_string())
            })
            .collect();
        format!("{kind}_{}", sizes.join("x"))
    }
}
