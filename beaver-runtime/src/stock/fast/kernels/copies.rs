//! Copies a block's share of a contraction's operands to scratch memory, in the type and the order that its tiles read.

use super::super::index::{Index, repeat, repeat_rolled};
use super::super::queries::{Result, bytes_of, convert, shape};
use super::blocks::{Block, Blocks};
use super::contraction::Factor;
use super::vectorize;
use beaver_runtime::ir::Value;

/// How many neighbours are read at once.
#[derive(Clone, Copy)]
pub(super) enum Amount<'a> {
    One,
    Vector(i64),
    /// A vector that may reach past the end, with how many of its lanes do not.
    Part(i64, Index<'a>),
}

impl<'a> Blocks<'a, '_> {
    /// Runs `body` with what a vector of `lanes` reads, given how far it is from the first column of a panel.
    pub(super) fn across_panel(
        &self,
        first: Index<'a>,
        lanes: i64,
        body: impl Fn(&dyn Fn(i64) -> Amount<'a>) -> Result,
    ) -> Result {
        let rest = self
            .columns
            .known()
            .map_or(self.columns - first, |all| first.with(all % self.plan.width()));
        let part = |skipped: i64| match (rest - skipped).known() {
            Some(count) if count >= lanes => Amount::Vector(lanes),
            _ => Amount::Part(lanes, rest - skipped),
        };
        self.is_whole(first).branch(|| body(&|_| Amount::Vector(lanes)), || body(&part))
    }

    /// Some elements of a factor, as the products need them.
    pub(super) fn read(
        &self,
        factor: Factor,
        address: Index<'a>,
        amount: Amount<'a>,
    ) -> Result<Value<'a>> {
        let (b, memory) = (self.frame.b, self.access(factor.at).memory);
        let loaded = match amount {
            Amount::One => self.frame.load(memory, address, None),
            Amount::Vector(lanes) => self.frame.load(memory, address, Some(lanes)),
            Amount::Part(lanes, count) => self.frame.load_some(memory, address, lanes, count),
        }?;
        convert(b, loaded, self.plan.products.factor(b)?, factor.is_unsigned)
    }

    /// The same for an `element` of the depth's last run, which is zero in the part of a group that is past the end.
    fn read_or_zero(
        &self,
        factor: Factor,
        (start, indices): (Index<'a>, &[Index<'a>]),
        element: Index<'a>,
        amount: Amount<'a>,
    ) -> Result<Value<'a>> {
        let b = self.frame.b;
        let read = |element| {
            self.read(factor, start + self.offset(self.access(factor.at), indices, element), amount)
        };
        if (self.run_length % self.plan.products.group()).known() == Some(0) {
            return read(element);
        }
        let value = read(element.min(self.run_length - 1))?;
        let zero = b.integer(0, value.ty().scalar())?;
        let zero =
            shape(value).first().map_or(Ok(zero), |lanes| vectorize::spread(b, *lanes, zero))?;
        b.select(element.is_below(self.run_length).value()?, value, zero)
    }

    /// Whether the elements of the last run are neighbours in a factor, and can be read as a vector.
    fn is_along_depth(&self, factor: Factor) -> bool {
        let access = self.access(factor.at);
        access.steps[self.depth[self.depth.len() - 1].index].known() == Some(1)
            && bytes_of(access.memory.ty().scalar()).is_some()
    }

    /// How many of `steps` come in whole vectors, where they are neighbours.
    fn in_vectors(&self, steps: &std::ops::Range<Index<'a>>) -> Index<'a> {
        (steps.end.min(self.run_length / self.plan.products.group()) - steps.start).max(0)
            / self.plan.lanes
    }

    /// Copies the rows of a tile from `source`, which has where each starts. Each takes `steps()` lanes of `target`.
    pub(super) fn copy_rows(
        &self,
        block: &Block<'a>,
        source: impl FnOnce(Index<'a>) -> Index<'a>,
        target: Value<'a>,
    ) -> Result {
        let (plan, frame) = (self.plan, self.frame);
        let group = plan.products.group();
        let length = plan.lanes * group;
        repeat_rolled(frame.index(plan.height).range(), |row| {
            let start = source(row);
            self.along_runs(block, &[], |indices, steps, before, _| {
                let (first, place) = (steps.start * group, (row * self.steps() + before) * group);
                let vectors = if self.is_along_depth(plan.left) {
                    self.in_vectors(&steps)
                } else {
                    frame.index(0)
                };
                repeat(vectors.range(), |vector| {
                    let address = start
                        + self.offset(self.access(plan.left.at), indices, first + vector * length);
                    frame.store(
                        self.read(plan.left, address, Amount::Vector(length))?,
                        target,
                        place + vector * length,
                    )
                })?;
                repeat_rolled(vectors * length..(steps.end - steps.start) * group, |at| {
                    frame.store(
                        self.read_or_zero(plan.left, (start, indices), first + at, Amount::One)?,
                        target,
                        place + at,
                    )
                })
                .map(|()| Vec::new())
            })
            .map(drop)
        })
    }

    /// Copies one panel of a block to `target`, from its lane `place` on.  What fills the last panel is never used.
    pub(super) fn copy_panel(
        &self,
        block: &Block<'a>,
        panel: Index<'a>,
        (target, place): (Value<'a>, Index<'a>),
    ) -> Result {
        let (plan, frame) = (self.plan, self.frame);
        let (b, group, width) = (frame.b, plan.products.group(), plan.width());
        let right = self.access(plan.right.at);
        let start = right.start + frame.offset(right, &plan.batch, block.matrix);
        let source = |column: Index<'a>| {
            start
                + frame.offset(right, &plan.columns, (panel * width + column).min(self.columns - 1))
        };
        let lane = |step: Index<'a>, column: Index<'a>| (place + step * width + column) * group;
        let by_rows = |amount: &dyn Fn(i64) -> Amount<'a>| {
            let source = source(frame.index(0));
            self.along_depth(block, &[], |step, indices, element, _| {
                let rows = (0..group).map(|at| {
                    self.read_or_zero(plan.right, (source, indices), element + at, amount(0))
                });
                let joined = vectorize::interleave(b, &rows.collect::<Result<Vec<_>>>()?)?;
                frame.store(joined, target, lane(step, frame.index(0))).map(|()| Vec::new())
            })
            .map(drop)
        };
        // A square of columns that lie along the depth is turned in registers.
        let turn =
            |indices: &[Index<'a>], element: Index<'a>, step: Index<'a>, first: Index<'a>| {
                let offset = self.offset(right, indices, element);
                let column = |at| {
                    let read = self.read(
                        plan.right,
                        source(first + at) + offset,
                        Amount::Vector(plan.lanes * group),
                    )?;
                    vectorize::reinterpret(b, read, plan.products.sum(b)?)
                };
                let rows =
                    vectorize::transpose(b, (0..plan.lanes).map(column).collect::<Result<_>>()?)?;
                for (at, row) in (0..).zip(rows) {
                    frame.store(
                        vectorize::reinterpret(b, row, target.ty().scalar())?,
                        target,
                        lane(step + at, first),
                    )?;
                }
                Ok(())
            };
        let by_columns = || {
            self.along_runs(block, &[], |indices, steps, before, _| {
                let squares = if self.is_along_depth(plan.right) {
                    self.in_vectors(&steps)
                } else {
                    frame.index(0)
                };
                repeat_rolled(frame.index(plan.vectors).range(), |vector| {
                    repeat_rolled(squares.range(), |square| {
                        let step = square * plan.lanes;
                        turn(
                            indices,
                            (steps.start + step) * group,
                            before + step,
                            vector * plan.lanes,
                        )
                    })
                })?;
                repeat_rolled(frame.index(width).range(), |column| {
                    let source = source(column);
                    repeat(squares * plan.lanes..steps.end - steps.start, |step| {
                        for at in 0..group {
                            let element = (steps.start + step) * group + at;
                            let value = self.read_or_zero(
                                plan.right,
                                (source, indices),
                                element,
                                Amount::One,
                            )?;
                            frame.store(value, target, lane(before + step, column) + at)?;
                        }
                        Ok(())
                    })
                })
                .map(|()| Vec::new())
            })
            .map(drop)
        };
        let main = &self.kernel.main;
        let is_direct = plan.is_direct(&main.nest, &main.operands[plan.right.at])
            && bytes_of(right.memory.ty().scalar()).is_some();
        if is_direct { self.across_panel(panel * width, width, by_rows) } else { by_columns() }
    }
}
