//! The kernel of an elementwise op that reads some operands across the axis along which it writes, such as a transpose.
//!
//! It works in squares of as many rows as a vector has lanes. Those of such an operand are turned in registers, so that
//! every load and store is of a whole vector. A square at an edge overlaps the one before it.

use super::super::generic::Generic;
use super::super::index::{Index, repeat, repeat_rolled};
use super::super::machine::Machine;
use super::super::outline::Symbols;
use super::super::queries::Result;
use super::frame::{Access, Frame, Lanes, Point, Run, fold_runs};
use super::kernel::Kernel;
use super::loops::{LARGE, Loops};
use super::nest::{sort_by_step, step};
use super::vectorize;
use beaver_runtime::ir::{Builder, Value};

#[derive(Debug)]
pub(super) struct Squares {
    /// The loops, in the order of the result.
    loops: Vec<usize>,
    /// The loop along which the `turned` inputs are contiguous.
    across: usize,
    turned: Vec<usize>,
    lanes: i64,
    /// For an op that turns out to be smaller than a square.
    plain: Loops,
}

impl Squares {
    pub(super) fn of(nest: &Generic<'_>, machine: Machine) -> Option<Self> {
        let (mut loops, reducing) = nest.parallel_and_reducing();
        sort_by_step(&mut loops, &nest.outputs()[0]);
        let along = *loops.last()?;
        let is_across = |at: &usize| {
            nest.operands[*at].uses(along) && step(&nest.operands[*at], along) != Some(1)
        };
        let read = || (0..nest.operands.len()).filter(|at| nest.reads(*at));
        let turned = Vec::from_iter(read().filter(is_across));
        let is_turned_along =
            |index: &usize| turned.iter().all(|at| step(&nest.operands[*at], *index) == Some(1));
        // A square that overlaps another computes some results again, so it must not read them.
        let is_in_place = read()
            .any(|at| nest.outputs().iter().any(|output| output.value == nest.operands[at].value));
        let suits =
            reducing.is_empty() && !turned.is_empty() && !is_in_place && vectorize::suit(nest);
        if !suits || (nest.input_count..nest.operands.len()).any(|at| is_across(&at)) {
            return None;
        }
        let across = loops.iter().copied().find(is_turned_along)?;
        let lanes = machine.vector_bytes / vectorize::widest(nest, along).max(4);
        Some(Self { loops, across, turned, lanes, plain: Loops::of(nest, machine) })
    }

    pub(super) fn replace<'a>(
        &self,
        b: &'a Builder<'a>,
        kernel: &Kernel<'a>,
        symbols: &mut Symbols<'a>,
    ) -> Result {
        kernel.replace(
            (b, symbols),
            ("transpose", &format!("{self:?}")),
            Some(LARGE),
            |stand_ins, part| {
                let frame = &Frame::new(b, kernel, stand_ins, part)?;
                let accesses =
                    Vec::from_iter(kernel.main.touched().map(|operand| frame.access(operand)));
                let mut runs = frame.runs(&self.loops, &accesses);
                let (Some(along), Some(across)) =
                    (runs.pop(), runs.iter().position(|run| run.index == self.across))
                else {
                    return self.plain.write(kernel, frame);
                };
                let across = runs.remove(across);
                let shorter = along.size.min(across.size);
                // Narrower squares are still far quicker than scalars.
                let lanes = shorter
                    .known()
                    .map_or(self.lanes, |size| self.lanes.min(1 << size.max(4).ilog2()));
                runs.extend([across, along]);
                let spills = self.turned.iter().map(|at| {
                    frame.stack(lanes * lanes, kernel.main.operands[*at].value.ty().scalar())
                });
                let spills = spills.collect::<Result<Vec<_>>>()?;
                let squares = || self.write(kernel, frame, (&runs, lanes), &spills);
                shorter.is_below(lanes).branch(|| self.plain.write(kernel, frame), squares)
            },
        )
    }

    /// The last two of `runs` are the sides of a square.
    fn write<'a>(
        &self,
        kernel: &Kernel<'a>,
        frame: &Frame<'a>,
        (runs, lanes): (&[Run<'a>], i64),
        spills: &[Value<'a>],
    ) -> Result {
        let [outer @ .., across, along] = runs else { return Ok(()) };
        let main = &kernel.main;
        let start = |square: Index<'a>, run: &Run<'a>| {
            if (run.size % lanes).known() == Some(0) {
                square * lanes
            } else {
                (square * lanes).min(run.size - lanes)
            }
        };
        let square = |indices: &[Index<'a>], [row, column]: [Index<'a>; 2]| {
            let offset = |access: &Access<'a>, row, column| {
                access.offset(runs, &[indices, &[row, column]].concat())
            };
            for (at, spill) in self.turned.iter().zip(spills) {
                let access = frame.access(&main.operands[*at]);
                let load = |at| {
                    frame.load(
                        access.memory,
                        access.start + offset(access, row, column + at),
                        Some(lanes),
                    )
                };
                for (at, vector) in (0..).zip(vectorize::transpose(
                    frame.b,
                    (0..lanes).map(load).collect::<Result<_>>()?,
                )?) {
                    frame.store(vector, *spill, frame.index(at * lanes))?;
                }
            }
            let each_row = |number: Index<'a>| {
                let offset = |access: &Access<'a>| offset(access, row + number, column);
                let point = Point {
                    offset: &offset,
                    indices: &[],
                    lanes: Some(Lanes { count: lanes, along: along.index }),
                };
                let element = |at: usize| match self.turned.iter().position(|turned| *turned == at)
                {
                    Some(which) => frame.load(spills[which], number * lanes, Some(lanes)),
                    None => frame.read(&main.operands[at], point),
                };
                frame.write_outputs(
                    main,
                    &frame.evaluate(main, &main.nest.yielded(), &element, point)?,
                    point,
                )
            };
            let rows = frame.index(lanes).range();
            if main.nest.arithmetic().is_empty() {
                repeat(rows, each_row)
            } else {
                repeat_rolled(rows, each_row)
            }
        };
        // The last strip of squares goes with the one that it overlaps, so that no two threads write one element.
        let whole = across.size / lanes;
        let own = whole.share(frame.part);
        let strips = own.start
            ..own.end.is_below(whole).choose(
                own.end,
                own.start.is_below(whole).choose(across.size.div_ceil(lanes), own.end),
            );
        fold_runs(outer, &[], &[], &|indices, _| {
            repeat_rolled(strips.clone(), |strip| {
                repeat_rolled(along.size.div_ceil(lanes).range(), |number| {
                    square(indices, [start(strip, across), start(number, along)])
                })
            })
            .map(|()| Vec::new())
        })
        .map(drop)
    }
}
