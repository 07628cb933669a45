//! The pass that makes a function of each `linalg.generic` on memrefs.
//!
//! `nest` checks that an op's iterations may be reordered, and `kernel` joins it with its neighbours. In a `frame`, each
//! operand's address is linear in the loops. A `contraction` is cut into `blocks` of `tiles`, which add up `products`. Its
//! operands are read from `copies`, or from `panels` if they are constant. A transposition is done in `squares`, and any
//! other op in `loops`, which search for `extremes` in a way of their own. All of them `vectorize` the ops' bodies. Where
//! memrefs may `overlap`, a kernel runs only if they do not.

mod blocks;
mod contraction;
mod copies;
mod extremes;
mod flags;
mod frame;
mod kernel;
mod loops;
mod nest;
mod overlap;
mod panels;
mod products;
mod squares;
mod tiles;
mod vectorize;

pub(super) use nest::{have_one_root, is_strided};
pub(super) use overlap::{APART, is_clear};

use super::generic::{Generic, Operand};
use super::index::{Index, Part};
use super::machine::Machine;
use super::outline::Symbols;
use super::queries::{Result, distinct, functions, is_contiguous_type, walk};
use beaver_runtime::dialects::{linalg, memref};
use beaver_runtime::ir::{Block, Builder, Op, Position, ValueMap};
use beaver_runtime::{PassContext, PassResult, pass, version};
use contraction::Contraction;
use frame::Frame;
use kernel::Kernel;
use loops::Loops;
use panels::Constants;
use squares::Squares;

/// Makes a strided `memref.copy` an op like any other. MLIR would call a library for it, which is slow.
fn generalise_copy<'a>(b: &'a Builder<'a>, op: memref::CopyOp<'a>) -> Result {
    let source = op.source();
    let target = op.target();
    let has_gaps = [source, target].iter().any(|side| !is_contiguous_type(b, side.ty()));
    if has_gaps
        && [source, target].iter().all(|side| nest::is_strided(b, side.ty()))
        && !nest::have_one_root(source, target)
    {
        b.locate_like(*op)?;
        b.at(Position::Before(*op), |b| Generic::copy(b, Operand::whole(source), target))?;
        b.erase(*op)?;
    }
    Ok(())
}

/// The ops before and after one in its block, as they were at first.
type Neighbours<'o, 'a> = (&'o [Op<'a>], &'o [Op<'a>]);

/// Calls `replace` on each op that is a nest of loops, and `refuse` on the others.
fn each_nest<'a>(
    b: &'a Builder<'a>,
    module: Op<'a>,
    mut replace: impl FnMut(Generic<'a>, Neighbours<'_, 'a>) -> Result,
    refuse: impl Fn(Op<'a>, &str),
) -> Result {
    let mut blocks = Vec::new();
    for function in functions(module) {
        for op in function.find_all::<memref::CopyOp>() {
            generalise_copy(b, op)?;
        }
        blocks
            .extend(distinct(function.find_all::<linalg::GenericOp>().filter_map(|op| op.block())));
    }
    // Reductions come first, since they take in their neighbours.
    for ops in blocks.into_iter().map(Block::ops) {
        for wants_reduction in [true, false] {
            let is_generic =
                |(_, op): &(_, &Op<'a>)| !op.is_erased() && op.isa::<linalg::GenericOp>();
            for (position, op) in ops.iter().enumerate().filter(is_generic) {
                match nest::of(b, *op) {
                    Ok(main)
                        if main.moving().is_empty()
                            || (0..main.loop_count).any(|index| main.size(index) == Some(0)) => {}
                    Ok(main) if main.parallel_and_reducing().1.is_empty() == wants_reduction => {}
                    Ok(main) => {
                        b.locate_like(*op)?;
                        replace(main, (&ops[..position], &ops[position + 1..]))?;
                    }
                    Err(reason) if wants_reduction => refuse(*op, reason),
                    Err(_) => {}
                }
            }
        }
    }
    Ok(())
}

#[pass(creates = ["arith", "func", "linalg", "llvm", "memref", "scf", "vector"])]
#[version(1)]
pub(super) fn write_kernels(cx: &mut PassContext) -> PassResult {
    let b = &cx.builder();
    let module = cx.op();
    let machine = Machine::of(module);
    let (mut symbols, mut constants) = (Symbols::of(b, module)?, Constants::of(b, module)?);
    for nest in functions(module).into_iter().flat_map(walk).filter_map(Generic::of) {
        flags::simplify_clamps(b, &nest)?;
    }
    let replace = |main, neighbours: (&[_], &[_])| {
        if let Some(plan) = Contraction::of(&main, machine, &constants) {
            let kernel =
                Kernel::around(b, main.clone(), neighbours, |step| plan.accepts(&main, step))?;
            return tiles::replace(b, &plan, kernel, &mut symbols, &mut constants);
        }
        if let Some(reason) = contraction::obstacle(&main) {
            main.op.remark(&format!("this product is not computed in tiles, because {reason}"));
        }
        if let Some(plan) = Squares::of(&main, machine) {
            return plan.replace(b, &Kernel::around(b, main, neighbours, |_| false)?, &mut symbols);
        }
        let plan = Loops::of(&main, machine);
        plan.replace(
            b,
            &Kernel::around(b, main, neighbours, |step| plan.accepts(step))?,
            &mut symbols,
        )
    };
    each_nest(b, module, replace, |op, reason| {
        op.remark(&format!("this op stays as plain loops, because {reason}"))
    })?;
    Ok(constants.erase_replaced(b, module)?)
}

/// Writes each op as `loops` where it stands, if its memrefs are known to be apart. That changes no result, and the code
/// is the same for every target.
pub(crate) fn vectorise_in_order<'a>(b: &'a Builder<'a>, module: Op<'a>) -> Result {
    let replace = |main: Generic<'a>, neighbours: Neighbours<'_, 'a>| {
        let plan = Loops::of(&main, Machine::TYPICAL).in_order();
        let kernel = Kernel::around(b, main, neighbours, |step| plan.accepts(step))?;
        let [written, touched] = kernel.memory();
        if !overlap::is_known_clear(&written, &touched) {
            return Ok(());
        }
        let whole = Part { number: Index::new(b, 0), count: Index::new(b, 1) };
        plan.write(&kernel, &Frame::new(b, &kernel, ValueMap::new(), whole)?)?;
        kernel.steps().try_for_each(|step| b.erase(*step.nest.op))
    };
    each_nest(b, module, replace, |_, _| {})
}
