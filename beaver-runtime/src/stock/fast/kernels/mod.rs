//! The pass that makes a function of each `linalg.generic` on memrefs.
//!
//! `nest` checks that an op's iterations may be reordered, and `kernel` joins it with its neighbours. In a `frame`, each
//! operand's address is linear in the loops. The code is the `tiles` of a `contraction`, with its constant in `panels`, or
//! else `loops`. Both `vectorize` the ops' bodies. Where memrefs may `overlap`, a kernel runs only if
//! they do not.

mod contraction;
mod frame;
mod kernel;
mod loops;
mod nest;
mod overlap;
mod panels;
mod tiles;
mod vectorize;

use super::generic::{Generic, Operand};
use super::machine::Machine;
use super::outline::Symbols;
use super::queries::{Result, distinct, functions, is_contiguous_type};
use beaver_runtime::dialects::{linalg, memref};
use beaver_runtime::ir::{Block, Builder, Op, Position};
use beaver_runtime::{PassContext, PassResult, pass, version};
use contraction::Contraction;
use kernel::Kernel;
use loops::Loops;
use panels::Constants;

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

struct Writer<'a> {
    b: &'a Builder<'a>,
    machine: Machine,
    symbols: Symbols<'a>,
    constants: Constants<'a>,
}

impl<'a> Writer<'a> {
    /// `ops` is its block as it was, in which it is at `position`.
    fn replace(&mut self, main: Generic<'a>, ops: &[Op<'a>], position: usize) -> Result {
        let b = self.b;
        let neighbours = (&ops[..position], &ops[position + 1..]);
        b.locate_like(*main.op)?;
        if let Some(plan) = Contraction::of(&main, self.machine, &self.constants) {
            let kernel =
                Kernel::around(b, main.clone(), neighbours, |step| plan.accepts(&main, step))?;
            return tiles::replace(b, &plan, kernel, &mut self.symbols, &mut self.constants);
        }
        let plan = Loops::of(&main, self.machine);
        plan.replace(
            b,
            &Kernel::around(b, main, neighbours, |step| plan.accepts(step))?,
            &mut self.symbols,
        )
    }

    fn replace_all(&mut self, block: Block<'a>) -> Result {
        let ops = block.ops();
        // Reductions come first, since they take in their neighbours.
        for wants_reduction in [true, false] {
            for (position, op) in ops
                .iter()
                .enumerate()
                .filter(|(_, op)| op.isa::<linalg::GenericOp>() && !op.is_erased())
            {
                match nest::of(self.b, *op) {
                    Ok(main)
                        if main.moving().is_empty()
                            || (0..main.loop_count).any(|index| main.size(index) == Some(0)) => {}
                    Ok(main) if main.parallel_and_reducing().1.is_empty() == wants_reduction => {}
                    Ok(main) => self.replace(main, &ops, position)?,
                    Err(reason) if wants_reduction => {
                        op.remark(&format!("this op stays as plain loops, because {reason}"))
                    }
                    Err(_) => {}
                }
            }
        }
        Ok(())
    }
}

#[pass(creates = ["arith", "func", "linalg", "llvm", "memref", "scf", "vector"])]
#[version(1)]
pub(super) fn write_kernels(cx: &mut PassContext) -> PassResult {
    let b = &cx.builder();
    let module = cx.op();
    let mut writer = Writer {
        b,
        machine: Machine::of(module),
        symbols: Symbols::of(b, module)?,
        constants: Constants::of(b, module)?,
    };
    for function in functions(module) {
        for op in function.find_all::<memref::CopyOp>() {
            generalise_copy(b, op)?;
        }
        let blocks = distinct(function.find_all::<linalg::GenericOp>().filter_map(|op| op.block()));
        for block in blocks {
            writer.replace_all(block)?;
        }
    }
    Ok(writer.constants.erase_replaced(b, module)?)
}
