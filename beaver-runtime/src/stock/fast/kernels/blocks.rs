//! How a contraction's loops are cut into blocks, and which of those fall to a thread.
//!
//! The depth is counted in steps. A step is one element, or one group of them along the depth's last run.

use super::super::index::{Condition, Index, fold, fold_rolled, repeat};
use super::super::queries::Result;
use super::contraction::{Contraction, Panels};
use super::frame::{Access, Frame, Run, fold_runs};
use super::kernel::Kernel;
use beaver_runtime::ir::Value;
use std::ops::Range;

pub(super) struct Blocks<'a, 'w> {
    pub(super) plan: &'w Contraction,
    pub(super) kernel: &'w Kernel<'a>,
    pub(super) frame: &'w Frame<'a>,
    pub(super) rows: Index<'a>,
    pub(super) columns: Index<'a>,
    /// The depth, in steps. Its first run is cut into `count` blocks of `length`, and each of that is `stride` steps.
    pub(super) depth: Vec<Run<'a>>,
    pub(super) count: Index<'a>,
    pub(super) length: Index<'a>,
    pub(super) stride: Index<'a>,
    /// The elements of the depth's last run.
    pub(super) run_length: Index<'a>,
    /// How many panels a block has.
    pub(super) panels: Index<'a>,
}

/// Some panels of one matrix of the batch, along a part of the depth.
pub(super) struct Block<'a> {
    pub(super) matrix: Index<'a>,
    pub(super) panels: Range<Index<'a>>,
    pub(super) number: Index<'a>,
    /// Its part of the first run of the depth.
    pub(super) steps: Range<Index<'a>>,
}

impl<'a, 'w> Blocks<'a, 'w> {
    pub(super) fn new(plan: &'w Contraction, kernel: &'w Kernel<'a>, frame: &'w Frame<'a>) -> Self {
        let operands =
            [plan.left.at, plan.right.at].map(|at| frame.access(&kernel.main.operands[at]));
        let (outer, last) = plan.depth.split_at(plan.last_run);
        let run_length = frame.extent(last);
        let mut depth = frame.runs(outer, &operands);
        depth.push(Run {
            index: last[last.len() - 1],
            size: run_length.div_ceil(plan.products.group()),
        });
        let stride = depth[1..].iter().fold(frame.index(1), |count, run| count * run.size);
        let count =
            depth[0].size.div_ceil((frame.index(plan.block_depth) / stride.max(1)).max(1)).max(1);
        let length = depth[0].size.div_ceil(count);
        let columns = frame.extent(&plan.columns);
        let all = columns.div_ceil(plan.width());
        let most = (frame.index(plan.block_size) / (length * stride * plan.width()).max(1)).max(1);
        let panels =
            if plan.panels == Panels::InPlace { all } else { all.div_ceil(all.div_ceil(most)) };
        let rows = frame.extent(&plan.rows);
        Self {
            plan,
            kernel,
            frame,
            rows,
            columns,
            depth,
            count,
            length,
            stride,
            run_length,
            panels,
        }
    }

    pub(super) fn access(&self, at: usize) -> &Access<'a> {
        self.frame.access(&self.kernel.main.operands[at])
    }

    pub(super) fn panel_count(&self) -> Index<'a> {
        self.columns.div_ceil(self.plan.width())
    }

    /// The most steps that a block has.
    pub(super) fn steps(&self) -> Index<'a> {
        self.length * self.stride
    }

    /// Whether a panel that starts at this column has all of its own.
    pub(super) fn is_whole(&self, first: Index<'a>) -> Condition<'a> {
        match (self.columns % self.plan.width()).known() {
            Some(0) => Condition::fixed(self.frame.b, true),
            _ => (first + (self.plan.width() - 1)).is_below(self.columns),
        }
    }

    /// A row of the tile that starts at `first`. Past the end, it is the last row again.
    pub(super) fn row(&self, first: Index<'a>, number: Index<'a>) -> Index<'a> {
        let is_there = |number: i64| {
            (self.rows % self.plan.height).known().is_some_and(|rest| rest == 0 || number < rest)
        };
        if number.known().is_some_and(is_there) {
            first + number
        } else {
            (first + number).min(self.rows - 1)
        }
    }

    /// How far an element of the depth is from the first. `indices` has the runs before the last.
    pub(super) fn offset(
        &self,
        access: &Access<'a>,
        indices: &[Index<'a>],
        element: Index<'a>,
    ) -> Index<'a> {
        access.offset(&self.depth, &[indices, &[element]].concat())
    }

    /// Runs `body` for each stretch of the last run in the block. It gets the indices of the runs before that, the steps
    /// of the stretch, and how many steps of the block come before it.
    pub(super) fn along_runs(
        &self,
        block: &Block<'a>,
        first: &[Value<'a>],
        body: impl Fn(&[Index<'a>], Range<Index<'a>>, Index<'a>, &[Value<'a>]) -> Result<Vec<Value<'a>>>,
    ) -> Result<Vec<Value<'a>>> {
        let [_, between @ .., last] = &self.depth[..] else {
            return body(&[], block.steps.clone(), self.frame.index(0), first);
        };
        fold((block.steps.end - block.steps.start).range(), first, |step, so_far| {
            fold_runs(between, &[block.steps.start + step], so_far, &|indices, so_far| {
                let before = between
                    .iter()
                    .zip(&indices[1..])
                    .fold(step, |count, (run, index)| count * run.size + *index);
                body(indices, last.size.range(), before * last.size, so_far)
            })
        })
    }

    /// Runs `body` for each step of the block, with its number there, the indices of the runs before the last, and its
    /// first element in that.
    pub(super) fn along_depth(
        &self,
        block: &Block<'a>,
        first: &[Value<'a>],
        body: impl Fn(Index<'a>, &[Index<'a>], Index<'a>, &[Value<'a>]) -> Result<Vec<Value<'a>>>,
    ) -> Result<Vec<Value<'a>>> {
        self.along_runs(block, first, |indices, steps, before, so_far| {
            let count = steps.end - steps.start;
            // The loop over the few taps of a filter's row costs more than its body would, written out.
            let each =
                if count.known().is_some_and(|count| count <= 4) { fold } else { fold_rolled };
            each(count.range(), so_far, |step, so_far: &[Value<'a>]| {
                body(
                    before + step,
                    indices,
                    (steps.start + step) * self.plan.products.group(),
                    so_far,
                )
            })
        })
    }

    /// The tiles of the whole batch, and the panels, that fall to this part. Threads divide the rows, which the last kernel
    /// has left in their own caches, unless the panels come out more even by a sixteenth.
    fn share(&self, tiles: Index<'a>) -> [Range<Index<'a>>; 2] {
        let part = self.frame.part;
        let panels = self.panel_count();
        let is_by_panels = (panels.div_ceil(part.count) * tiles * 17)
            .is_below(tiles.div_ceil(part.count) * panels * 16);
        let divided = |count: Index<'a>, choose: &dyn Fn(Index<'a>, Index<'a>) -> Index<'a>| {
            let own = count.share(part);
            if part.count.known() == Some(1) {
                own
            } else {
                choose(own.start, count.with(0))..choose(own.end, count)
            }
        };
        [
            divided(tiles, &|own, all| is_by_panels.choose(all, own)),
            divided(panels, &|own, all| is_by_panels.choose(own, all)),
        ]
    }

    /// Runs `body` for each block of this part, with the tiles of rows that meet it.
    pub(super) fn each(&self, body: impl FnOnce(&Block<'a>, Range<Index<'a>>) -> Result) -> Result {
        let count = self.rows.div_ceil(self.plan.height);
        let [tiles, panels] = self.share(count * self.frame.extent(&self.plan.batch));
        let matrices = if self.plan.batch.is_empty() {
            count.with(1).range()
        } else {
            tiles.start / count..tiles.end.div_ceil(count)
        };
        repeat(matrices, |matrix| {
            let own =
                (tiles.start - matrix * count).max(0)..(tiles.end - matrix * count).min(count);
            repeat((panels.end - panels.start).div_ceil(self.panels).range(), |group| {
                let first = panels.start + group * self.panels;
                let panels = first..(first + self.panels).min(panels.end);
                repeat(self.count.range(), |number| {
                    let end = ((number + 1) * self.length).min(self.depth[0].size);
                    body(
                        &Block {
                            matrix,
                            panels,
                            number,
                            steps: (number * self.length).min(end)..end,
                        },
                        own,
                    )
                })
            })
        })
    }
}
