//! Joins a reduction with the ops just before and after it that write each element of its result, and replaces them.

use super::super::generic::{Axis, Generic, Operand};
use super::super::index::{Condition, Index, Part};
use super::super::launch::KERNEL;
use super::super::outline::{Outline, Symbols};
use super::super::queries::{Result, captured, distinct, is_any};
use super::nest;
use super::overlap;
use beaver_runtime::dialects::{arith, linalg, memref};
use beaver_runtime::ir::{Builder, IntoAttribute, Op, Position, Value, ValueMap};

/// A kernel of fewer iterations may be inlined. A larger one gains nothing in its caller, where an edit would have it
/// compiled again.
const WORTH_A_CALL: i64 = 1 << 10;

/// One op of a kernel.
pub(super) struct Step<'a> {
    pub(super) nest: Generic<'a>,
    /// What each of its loops is in those of the kernel.
    pub(super) loops: Vec<Axis>,
    /// Its operands in the loops of the kernel.
    pub(super) operands: Vec<Operand<'a>>,
}

impl<'a> Step<'a> {
    fn new(nest: Generic<'a>, loops: Vec<Axis>) -> Self {
        Self {
            operands: nest.operands.iter().map(|operand| operand.through(&loops)).collect(),
            nest,
            loops,
        }
    }

    /// The output that an operand is, also where an input is one in place.
    pub(super) fn output_at(&self, at: usize) -> Option<usize> {
        self.nest.outputs().iter().position(|output| *output == self.nest.operands[at])
    }

    /// The operands that it reads or writes.
    pub(super) fn touched(&self) -> impl Iterator<Item = &Operand<'a>> {
        self.operands
            .iter()
            .enumerate()
            .filter(|(at, _)| *at >= self.nest.input_count || self.nest.reads(*at))
            .map(|(_, operand)| operand)
    }

    pub(super) fn asks_for_indices(&self) -> bool {
        self.nest.contains(|op| op.isa::<linalg::IndexOp>())
    }
}

pub(super) struct Kernel<'a> {
    pub(super) start: Option<Step<'a>>,
    pub(super) main: Step<'a>,
    pub(super) finish: Option<Step<'a>>,
}

/// Whether it neither reads nor writes memory, and cannot fail.
fn is_inert(op: Op<'_>) -> bool {
    (nest::viewed_by(op).is_some() && !op.isa::<memref::ReshapeOp>())
        || is_any!(op, arith::ConstantOp, memref::GetGlobalOp, memref::DimOp, memref::AllocOp)
}

impl<'a> Kernel<'a> {
    /// Takes in the neighbours of `main` that it `accepts`, and moves the builder to where all their operands are there.
    pub(super) fn around(
        b: &Builder<'a>,
        main: Generic<'a>,
        (before, after): (&[Op<'a>], &[Op<'a>]),
        accepts: impl Fn(&Step<'a>) -> bool,
    ) -> Result<Self> {
        let reduces = !main.parallel_and_reducing().1.is_empty();
        let output = if reduces { main.sole_output() } else { None };
        let step = |op: &Op<'a>| {
            let output = output?;
            if op.is_erased() {
                return None;
            }
            let nest = nest::of(b, *op).ok()?;
            if nest.outputs()[0].value != output.value {
                return None;
            }
            let loops = nest.loops_for(&output.axes)?;
            Some(Step::new(nest, loops)).filter(&accepts)
        };
        let start = before.iter().rev().find(|op| op.is_erased() || !is_inert(**op)).and_then(step);
        // The kernel stands where `main` does, since the buffers that it reads may be freed just after that.
        let between = after
            .iter()
            .take_while(|op| !op.is_erased() && (is_inert(**op) || op.isa::<memref::DeallocOp>()))
            .count();
        let finish = after.get(between).and_then(step);
        b.move_to(Position::Before(*main.op))?;
        if let Some(finish) = &finish {
            let mut needed = [finish.nest.op.operands(), captured(*finish.nest.op)].concat();
            let mut hoisted = Vec::new();
            for op in after[..between].iter().rev().filter(|op| is_inert(**op)) {
                if op.results().iter().any(|result| needed.contains(result)) {
                    needed.extend(op.operands());
                    hoisted.push(*op);
                }
            }
            for op in hoisted.into_iter().rev() {
                b.move_op(op)?;
            }
        }
        Ok(Self { start, finish, main: Step::new(main.clone(), Axis::identity(main.loop_count)) })
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = &Step<'a>> {
        self.start.iter().chain([&self.main]).chain(&self.finish)
    }

    /// The size of each loop, given what stands for the operands.
    pub(super) fn sizes(
        &self,
        b: &'a Builder<'a>,
        stand_in: impl Fn(Value<'a>) -> Value<'a>,
    ) -> Result<Vec<Index<'a>>> {
        let Step { nest, operands, .. } = &self.main;
        let size = |index: usize| match (
            nest.size(index),
            operands.iter().find_map(|operand| Some((operand.value, operand.axis_of(index)?))),
        ) {
            (Some(size), _) => Ok(Index::new(b, size)),
            (None, Some((value, axis))) => Ok(Index::new(b, b.dim(stand_in(value), axis)?)),
            (None, None) => Err(nest.op.error("a loop of this op has no size")),
        };
        (0..nest.loop_count).map(size).collect()
    }

    /// What it writes, and all that it touches.
    pub(super) fn memory(&self) -> [Vec<Value<'a>>; 2] {
        let written = self.steps().flat_map(|step| step.nest.outputs()).map(|output| output.value);
        let touched = self
            .steps()
            .flat_map(|step| [step.nest.op.operands(), captured(*step.nest.op)].concat());
        [distinct(written), distinct(touched)]
    }

    /// Its kind, its last function and the sizes of its loops.
    fn name(&self, kind: &str) -> String {
        let nest = &self.main.nest;
        let ops = self.steps().flat_map(|step| step.nest.arithmetic());
        let function = ops
            .filter(|op| op.dialect() == "math")
            .last()
            .map(|op| op.name().replace("math.", "_"));
        let size = |index| nest.size(index).map_or_else(|| "n".to_owned(), |size| size.to_string());
        format!(
            "{kind}{}_{}",
            function.unwrap_or_default(),
            Vec::from_iter(nest.moving().into_iter().map(size)).join("x")
        )
    }

    /// Replaces its ops by a function that `write` fills, which is worth threads from `large` iterations on. Its result
    /// has elements, but a reduction may be empty.
    pub(super) fn replace(
        &self,
        (b, symbols): (&'a Builder<'a>, &mut Symbols<'a>),
        (kind, choices): (&str, &str),
        large: Option<i64>,
        write: impl FnOnce(ValueMap<'a>, Part<'a>) -> Result,
    ) -> Result {
        let nest = &self.main.nest;
        let sizes = self.sizes(b, |value| value)?;
        let one = Index::new(b, 1);
        let count = |loops: &[usize]| loops.iter().fold(one, |count, index| count * sizes[*index]);
        let results = count(&nest.parallel_and_reducing().0);
        let iterations = count(&nest.moving());
        let is_worth_threads =
            large.map_or(one.is_below(0), |large| one.with(large - 1).is_below(iterations));
        let ops = Vec::from_iter(self.steps().map(|step| *step.nest.op));
        let is_called = iterations.known().is_none_or(|count| count >= WORTH_A_CALL);
        let attributes =
            [(KERNEL, b.unit()), ("passthrough", ["noinline"].as_slice().into_attribute(b)?)];
        let outline = Outline {
            name: &self.name(kind),
            ops: &ops,
            given: &Vec::from_iter(
                self.steps().flat_map(|step| &step.operands).map(|operand| operand.value),
            ),
            choices,
            attributes: &attributes[..=usize::from(is_called)],
            is_worth_threads,
        };
        let write = |map, part| {
            write(
                map,
                if is_worth_threads.known() == Some(false) {
                    Part { number: one.with(0), count: one }
                } else {
                    part
                },
            )
        };
        let [written, touched] = self.memory();
        let plain_loops =
            || ops.iter().try_for_each(|op| b.clone_op(*op, &mut ValueMap::new()).map(drop));
        let is_clear = match ops.iter().all(|op| op.attribute(overlap::APART).is_some()) {
            true => Condition::fixed(b, true),
            false => overlap::is_clear(b, &written, &touched)?,
        };
        is_clear.branch(
            || one.with(0).is_below(results).branch(|| symbols.launch(&outline, write), || Ok(())),
            plain_loops,
        )?;
        for op in &ops {
            b.erase(*op)?;
        }
        Ok(())
    }
}
