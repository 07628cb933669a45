//! The kernel of any op that is no contraction: its loops, in an order that LLVM can vectorise.

use super::approximate;
use super::nest::Nest;
use super::outline::{Frame, Kernels};
use crate::extend::lowering::emit::Emitter;
use crate::native::handles::{Op, Value};

/// From so many iterations on, threads save more than they cost.
const LARGE: i64 = 1 << 15;

/// LLVM unrolls a reduction of up to so many iterations, and then vectorises the loop around it.
const WINDOW: i64 = 64;

/// The loop to share among threads: the outermost that is long, or else the longest.
pub(super) fn to_divide(
    sizes: impl DoubleEndedIterator<Item = (usize, Option<i64>)>,
) -> Option<usize> {
    const LONG: i64 = 16;
    sizes.rev().max_by_key(|(_, size)| size.unwrap_or(LONG).min(LONG)).map(|(index, _)| index)
}

/// The loops, outermost first.
fn order(nest: &Nest<'_>) -> Vec<usize> {
    let (reductions, mut parallel): (Vec<_>, Vec<_>) =
        nest.moving().partition(|index| nest.loops[*index].is_reduction);
    let output = &nest.operands[nest.operands.len() - 1];
    parallel.sort_by_key(|index| std::cmp::Reverse(output.step(*index).map_or(i64::MAX, i64::abs)));
    let is_contiguous = |index: &usize| {
        nest.operands.iter().any(|operand| !operand.is_output && operand.step(*index) == Some(1))
    };
    let is_window = nest.extent(&reductions).is_some_and(|count| count <= WINDOW);
    let stays_inside = is_window || reductions.last().is_some_and(is_contiguous);
    let innermost = parallel.pop_if(|last| !stays_inside && is_contiguous(last));
    parallel.into_iter().chain(reductions).chain(innermost).collect()
}

/// Lets LLVM keep several partial results of a sum or a product of floats.
fn reassociate(nest: &Nest<'_>) {
    let Some((body, ending)) = nest.body.and_then(|body| Some((body, body.terminator()?))) else {
        return;
    };
    let so_far = body.arguments().skip(body.arguments().len() - ending.operands().len());
    for (next, so_far) in ending.operands().zip(so_far) {
        let step = next.defining_op().filter(|op| {
            op.is_any(&["arith.addf", "arith.mulf"])
                && op.operands().any(|operand| operand == so_far)
        });
        step.zip(nest.op.context().parse_attribute("#arith.fastmath<reassoc>"))
            .into_iter()
            .for_each(|(step, flag)| step.set_attribute("fastmath", flag));
    }
}

struct Writer<'a, 'c> {
    nest: &'a Nest<'c>,
    frame: &'a Frame<'c>,
    divided: Option<usize>,
}

/// What is known at one depth of the loops.
#[derive(Clone)]
struct Depth<'c> {
    indices: Vec<Option<Value<'c>>>,
    addresses: Vec<Value<'c>>,
    /// The operands' elements, once no further loop moves in them.
    elements: Vec<Option<Value<'c>>>,
}

impl<'c> Writer<'_, 'c> {
    fn outputs(&self) -> impl Iterator<Item = usize> {
        (0..self.nest.operands.len()).filter(|at| self.nest.operands[*at].is_output)
    }

    /// Returns the outputs' elements if an outer depth has read them, and else writes them itself.
    fn write(&self, emit: Emitter<'c>, loops: &[usize], mut depth: Depth<'c>) -> Vec<Value<'c>> {
        let (Nest { operands, body, .. }, accesses) = (self.nest, &self.frame.accesses);
        let were_read = self.outputs().all(|at| depth.elements[at].is_some());
        for (at, operand) in operands
            .iter()
            .enumerate()
            .filter(|(_, operand)| !loops.iter().any(|index| operand.uses(*index)))
        {
            depth.elements[at].get_or_insert_with(|| {
                if operand.is_memref {
                    emit.read(accesses[at].memory, &[depth.addresses[at]])
                } else {
                    accesses[at].memory
                }
            });
        }
        let held: Vec<_> = self.outputs().filter_map(|at| depth.elements[at]).collect();
        let results = match loops.split_first() {
            None => {
                let elements: Vec<_> = depth.elements.iter().flatten().copied().collect();
                let own_indices = self.nest.op.walk().filter(|op| op.is("linalg.index"));
                for op in Vec::from_iter(own_indices) {
                    op.replace(&[depth.indices[op.integer("dim").unwrap_or(0) as usize]
                        .unwrap_or_else(|| emit.index(0))]);
                }
                body.map_or_else(|| vec![elements[0]], |body| emit.inline(body, &elements))
            }
            Some((&index, inner)) => {
                let size = self.frame.sizes[index];
                let range = if self.divided == Some(index) {
                    emit.share(size, self.frame.part)
                } else {
                    [emit.index(0), size]
                };
                emit.carry(range, &held, |emit, position, carried| {
                    let mut depth = depth.clone();
                    depth.indices[index] = Some(position);
                    self.outputs()
                        .zip(carried)
                        .for_each(|(at, value)| depth.elements[at] = Some(*value));
                    for at in (0..operands.len()).filter(|at| operands[*at].uses(index)) {
                        depth.addresses[at] = emit.add(
                            depth.addresses[at],
                            emit.multiply(position, accesses[at].steps[index]),
                        );
                    }
                    self.write(emit, inner, depth)
                })
            }
        };
        if were_read {
            return results;
        }
        self.outputs().zip(results).for_each(|(at, result)| {
            _ = emit.write(result, accesses[at].memory, &[depth.addresses[at]])
        });
        Vec::new()
    }
}

pub(super) fn replace<'c>(nest: Nest<'c>, kernels: &mut Kernels<'c>) {
    let (order, reduces) =
        (order(&nest), nest.moving().any(|index| nest.loops[index].is_reduction));
    let function = nest
        .op
        .walk()
        .filter(|op| op.dialect() == b"math")
        .last()
        .map(|op: Op<'_>| op.name().replace("math.", "_"));
    let kind = if reduces {
        "reduce"
    } else if nest.op.children().count() > 1 {
        "map"
    } else {
        "copy"
    };
    let name = nest.name(&format!("{kind}{}", function.unwrap_or_default()));
    approximate::all_in(nest.op);
    if reduces {
        reassociate(&nest);
    }
    let divided = to_divide(
        order
            .iter()
            .filter(|index| !nest.loops[**index].is_reduction)
            .map(|index| (*index, nest.loops[*index].size)),
    );
    kernels.replace(&nest, &name, divided.map(|_| LARGE), |emit, frame| {
        let addresses = frame.accesses.iter().map(|access| access.start).collect();
        let depth = Depth {
            indices: vec![None; nest.loops.len()],
            addresses,
            elements: vec![None; nest.operands.len()],
        };
        Writer { nest: &nest, frame, divided }.write(emit, &order, depth);
    });
}
