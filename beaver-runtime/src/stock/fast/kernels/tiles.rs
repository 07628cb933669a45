//! Writes a contraction's kernel.
//!
//! The right operand is in panels a few vectors wide, and a block of them stays in the second cache while every tile of
//! rows meets it. The left is read where it is, a scalar at a time, so a convolution needs no copy of its windows. A tile
//! of the result stays in registers. One at an edge repeats the last row or column in place of needing a mask.

use super::super::generic::Operand;
use super::super::index::{Condition, Index, fold, repeat};
use super::super::outline::Symbols;
use super::super::queries::{Result, bytes_of};
use super::contraction::{Contraction, Factor, SUM, Widening};
use super::frame::{Access, Frame, Lanes, Point, Run, fold_runs};
use super::kernel::{Kernel, Step};
use super::panels::Constants;
use super::vectorize;
use beaver_runtime::dialects::{arith, llvm, memref};
use beaver_runtime::ir::{Builder, DYNAMIC, Type, Value};
use std::ops::Range;

/// From so many products on, threads save more than they cost.
const LARGE: i64 = 1 << 18;

/// The bytes of a cache line, at which panels and tiles start.
const ALIGNMENT: i64 = 64;

/// A body of up to so many ops is written out for each vector of a tile.
const SHORT: usize = 8;

pub(super) fn replace<'a>(
    b: &'a Builder<'a>,
    plan: &Contraction,
    mut kernel: Kernel<'a>,
    symbols: &mut Symbols<'a>,
    constants: &mut Constants<'a>,
) -> Result {
    let nest = kernel.main.nest.clone();
    let kind = if nest.operands.iter().any(Operand::has_window) { "convolve" } else { "multiply" };
    let packed = constants.pack(
        (b, symbols),
        (&nest, &nest.operands[plan.right.at]),
        [&plan.batch, &plan.columns, &plan.depth],
        plan.width(),
    )?;
    if let Some(value) = packed {
        kernel.main.operands[plan.right.at] = Operand { value, axes: Vec::new() };
    }
    kernel.replace(
        (b, symbols),
        (kind, &format!("{plan:?} {}", packed.is_some())),
        Some(LARGE),
        |stand_ins, part| {
            let frame = &Frame::new(b, &kernel, stand_ins, part)?;
            Writer::new(plan, &kernel, frame, packed.is_some())?.write()
        },
    )
}

struct Writer<'a, 'w> {
    plan: &'w Contraction,
    kernel: &'w Kernel<'a>,
    frame: &'w Frame<'a>,
    is_packed: bool,
    element: Type<'a>,
    rows: Index<'a>,
    columns: Index<'a>,
    /// The depth. Its first run is cut into `blocks` of `block_length`, and each step of that is `stride` rows of a panel.
    depth: Vec<Run<'a>>,
    blocks: Index<'a>,
    block_length: Index<'a>,
    stride: Index<'a>,
    /// How many panels a block has.
    block_panels: Index<'a>,
    panels: Value<'a>,
    /// Room for a tile, on its way between registers and the result.
    spill: Value<'a>,
}

/// Some panels of one matrix of the batch, along a part of the depth.
struct Block<'a> {
    matrix: Index<'a>,
    panels: Range<Index<'a>>,
    number: Index<'a>,
    /// Its part of the first run of the depth.
    steps: Range<Index<'a>>,
}

#[derive(Clone, Copy)]
struct Tile<'a, 't> {
    block: &'t Block<'a>,
    first_row: Index<'a>,
    first_column: Index<'a>,
}

impl<'a, 'w> Writer<'a, 'w> {
    fn new(
        plan: &'w Contraction,
        kernel: &'w Kernel<'a>,
        frame: &'w Frame<'a>,
        is_packed: bool,
    ) -> Result<Self> {
        let b = frame.b;
        let [left, right, sum] =
            [plan.left.at, plan.right.at, SUM].map(|at| frame.access(&kernel.main.operands[at]));
        let element = sum.memory.ty().scalar();
        let depth = frame.runs(&plan.depth, &[left, right]);
        let stride = depth[1..].iter().fold(frame.index(1), |count, run| count * run.size);
        let blocks =
            depth[0].size.div_ceil((frame.index(plan.block_depth) / stride.max(1)).max(1)).max(1);
        let block_length = depth[0].size.div_ceil(blocks);
        let columns = frame.extent(&plan.columns);
        let length = block_length * stride * plan.width();
        let count = columns.div_ceil(plan.width());
        let most = (frame.index(plan.block_size) / length.max(1)).max(1);
        let block_panels = count.div_ceil(count.div_ceil(most));
        let panels = if is_packed {
            right.memory
        } else {
            let panels =
                b.alloc(b.memref(&[DYNAMIC], element)?, &[(block_panels * length).value()])?;
            panels.op_as::<memref::AllocOp>()?.set_alignment(b, Some(ALIGNMENT))?;
            panels
        };
        let spill = b.alloca(b.memref(&[plan.height * plan.width()], element)?, &[])?;
        spill.op_as::<memref::AllocaOp>()?.set_alignment(b, Some(ALIGNMENT))?;
        let rows = frame.extent(&plan.rows);
        Ok(Self {
            plan,
            kernel,
            frame,
            is_packed,
            element,
            rows,
            columns,
            depth,
            blocks,
            block_length,
            stride,
            block_panels,
            panels,
            spill,
        })
    }

    fn access(&self, at: usize) -> &Access<'a> {
        self.frame.access(&self.kernel.main.operands[at])
    }

    fn widened(&self, factor: &Factor, value: Value<'a>) -> Result<Value<'a>> {
        let widen = match factor.widening {
            _ if value.ty().scalar() == self.element => return Ok(value),
            Some(Widening::Float) => arith::extf,
            Some(Widening::Signed) => arith::extsi,
            Some(Widening::Unsigned) => arith::extui,
            None => return Ok(value),
        };
        widen(self.frame.b, value, value.ty().with_element(self.element)?)
    }

    fn panel_count(&self) -> Index<'a> {
        self.columns.div_ceil(self.plan.width())
    }

    fn is_whole(&self, first_column: Index<'a>) -> Condition<'a> {
        match (self.columns % self.plan.width()).known() {
            Some(0) => Condition::fixed(self.frame.b, true),
            _ => (first_column + (self.plan.width() - 1)).is_below(self.columns),
        }
    }

    /// Where a panel's first row in the block is.
    fn panel_start(&self, block: &Block<'a>, panel: Index<'a>) -> Index<'a> {
        let steps = match self.is_packed {
            true => {
                (block.matrix * self.panel_count() + panel) * self.depth[0].size + block.steps.start
            }
            false => (panel - block.panels.start) * self.block_length,
        };
        steps * (self.stride * self.plan.width())
    }

    /// Runs `body` for each row that a panel has in the block, with the number of that and the indices of the depth.
    fn along_depth(
        &self,
        block: &Block<'a>,
        first: &[Value<'a>],
        body: impl Fn(Index<'a>, &[Index<'a>], &[Value<'a>]) -> Result<Vec<Value<'a>>>,
    ) -> Result<Vec<Value<'a>>> {
        fold((block.steps.end - block.steps.start).range(), first, |step, so_far| {
            fold_runs(&self.depth[1..], &[block.steps.start + step], so_far, &|indices, so_far| {
                let row = self
                    .depth
                    .iter()
                    .zip(indices)
                    .skip(1)
                    .fold(step, |row, (run, index)| row * run.size + *index);
                body(row, indices, so_far)
            })
        })
    }

    fn copy_panel(&self, block: &Block<'a>, panel: Index<'a>) -> Result {
        let plan = self.plan;
        let frame = self.frame;
        let right = self.access(self.plan.right.at);
        let start = right.start + frame.offset(right, &plan.batch, block.matrix);
        let target = self.panel_start(block, panel);
        let copy = |column: Index<'a>, lanes: Option<i64>| {
            let source = start
                + frame.offset(
                    right,
                    &plan.columns,
                    (panel * plan.width() + column).min(self.columns - 1),
                );
            self.along_depth(block, &[], |row, indices, _| {
                let value = self.widened(
                    &plan.right,
                    frame.load(right.memory, source + right.offset(&self.depth, indices), lanes)?,
                )?;
                frame
                    .store(value, self.panels, target + row * plan.width() + column)
                    .map(|()| Vec::new())
            })
            .map(drop)
        };
        let by_columns = || repeat(frame.index(plan.width()).range(), |column| copy(column, None));
        let is_direct = plan
            .is_direct(&self.kernel.main.nest, &self.kernel.main.operands[plan.right.at])
            && bytes_of(right.memory.ty().scalar()).is_some();
        if !is_direct {
            return by_columns();
        }
        self.is_whole(panel * plan.width())
            .branch(|| copy(frame.index(0), Some(plan.width())), by_columns)
    }

    /// Runs `visit` on all of a tile, in vectors where it can, with the place of each in `spill`.
    fn visit_vectors(
        &self,
        tile: Tile<'a, '_>,
        step: Option<&Step<'a>>,
        visit: &dyn Fn(Point<'a, '_>, Index<'a>) -> Result,
    ) -> Result {
        let plan = self.plan;
        let frame = self.frame;
        let main = &self.kernel.main;
        let at = |row: Index<'a>, column: Index<'a>, lanes: Option<Lanes>| {
            let places = [
                (&plan.batch, tile.block.matrix),
                (&plan.rows, self.row(tile.first_row, row)),
                (&plan.columns, tile.first_column + column),
            ];
            let offset = |access: &Access<'a>| {
                places.iter().fold(frame.index(0), |sum, (loops, position)| {
                    sum + frame.offset(access, loops, *position)
                })
            };
            visit(Point { offset: &offset, indices: &[], lanes }, row * plan.width() + column)
        };
        let in_scalars = || {
            let columns = (self.columns - tile.first_column).min(plan.width());
            repeat(frame.index(plan.height).range(), |row| {
                repeat(columns.range(), |column| at(row, column, None))
            })
        };
        let in_vectors = || {
            let lanes = plan.columns.last().map(|along| Lanes { count: plan.lanes, along: *along });
            let row = |row: Index<'a>| {
                for vector in 0..plan.vectors {
                    at(row, frame.index(vector * plan.lanes), lanes)?;
                }
                Ok(())
            };
            let is_short = step.is_none_or(|step| {
                step.nest.arithmetic().len() <= SHORT
                    && !step.nest.contains(|op| op.dialect() == "math")
            });
            if is_short {
                for number in 0..plan.height {
                    row(frame.index(number))?;
                }
                Ok(())
            } else {
                repeat(frame.index(plan.height).range(), row)
            }
        };
        if !plan.is_direct(&main.nest, &main.operands[SUM]) {
            return in_scalars();
        }
        self.is_whole(tile.first_column).branch(in_vectors, in_scalars)
    }

    fn row(&self, first: Index<'a>, number: Index<'a>) -> Index<'a> {
        let is_there = |number: i64| {
            (self.rows % self.plan.height).known().is_some_and(|rest| rest == 0 || number < rest)
        };
        if number.known().is_some_and(is_there) {
            first + number
        } else {
            (first + number).min(self.rows - 1)
        }
    }

    /// Runs `exchange` with `step` where `applies` holds, and else without.
    fn either(
        &self,
        step: &Option<Step<'a>>,
        applies: impl Fn() -> Condition<'a>,
        exchange: impl Fn(Option<&Step<'a>>) -> Result,
    ) -> Result {
        match step {
            Some(step) => applies().branch(|| exchange(Some(step)), || exchange(None)),
            None => exchange(None),
        }
    }

    fn multiply_add(
        &self,
        left: Value<'a>,
        right: Value<'a>,
        addend: Value<'a>,
    ) -> Result<Value<'a>> {
        let b = self.frame.b;
        if self.element.is_float() {
            llvm::intr_fmuladd(b, left, right, addend)
        } else {
            b.addi(b.muli(left, right)?, addend)
        }
    }

    /// Fetches data for reading, into the second cache.
    fn prefetch(&self, address: Index<'a>) -> Result {
        memref::prefetch(self.frame.b, self.panels, &[address.value()], false, 2, true).map(drop)
    }

    /// `sources` has where each row is in the left operand. `ahead` says where to fetch from, relative to the panel, and
    /// how fast.
    fn tile(
        &self,
        tile: Tile<'a, '_>,
        panel: Index<'a>,
        sources: &[Index<'a>],
        ahead: Option<[Index<'a>; 2]>,
    ) -> Result {
        let plan = self.plan;
        let frame = self.frame;
        let Kernel { start, main, finish } = self.kernel;
        let block = tile.block;
        self.either(
            start,
            || block.number.is_below(1),
            |start| {
                self.visit_vectors(tile, start, &|at, place| {
                    let values = start.map_or_else(
                        || frame.read_outputs(main, at),
                        |start| frame.compute(start, None, at),
                    )?;
                    frame.store(values[0], self.spill, place)
                })
            },
        )?;
        let places =
            Vec::from_iter((0..plan.height * plan.vectors).map(|at| frame.index(at * plan.lanes)));
        let before = places
            .iter()
            .map(|place| frame.load(self.spill, *place, Some(plan.lanes)))
            .collect::<Result<Vec<_>>>()?;
        let left = self.access(plan.left.at);
        let panel_start = self.panel_start(block, panel);
        let ahead = ahead.map(|[distance, pace]| [panel_start + distance, pace]);
        let after = self.along_depth(block, &before, |row, indices, so_far| {
            let row_start = panel_start + row * plan.width();
            let offset = left.offset(&self.depth, indices);
            let load = |place: &Index<'a>| {
                let loaded = frame.load(self.panels, row_start + *place, Some(plan.lanes))?;
                self.widened(&plan.right, loaded)
            };
            let across =
                places[..plan.vectors as usize].iter().map(load).collect::<Result<Vec<_>>>()?;
            if let Some([first, pace]) = ahead {
                self.prefetch(first + row * pace)?;
            }
            let mut next = Vec::new();
            for (source, sums) in sources.iter().zip(so_far.chunks(across.len())) {
                let loaded = frame.load(left.memory, *source + offset, None)?;
                let widened = self.widened(&plan.left, loaded)?;
                let spread = vectorize::spread(frame.b, plan.lanes, widened)?;
                for (right, sum) in across.iter().zip(sums) {
                    self.multiply_add(spread, *right, *sum).map(|sum| next.push(sum))?;
                }
            }
            Ok(next)
        })?;
        for (vector, place) in after.iter().zip(&places) {
            frame.store(*vector, self.spill, *place)?;
        }
        self.either(
            finish,
            || self.blocks.is_below(block.number + 2),
            |finish| {
                self.visit_vectors(tile, finish, &|at, place| {
                    let sum =
                        vec![frame.load(self.spill, place, at.lanes.map(|lanes| lanes.count))?];
                    frame.write_outputs(
                        main,
                        &finish.map_or(Ok(sum.clone()), |finish| {
                            frame.compute(finish, Some(&sum), at)
                        })?,
                        at,
                    )
                })
            },
        )
    }

    /// The tiles of a block share the work of fetching the next block of a constant from memory.
    fn ahead(
        &self,
        block: &Block<'a>,
        tiles: &Range<Index<'a>>,
        tile: Index<'a>,
    ) -> Option<[Index<'a>; 2]> {
        let is_one_block = self.blocks.known() == Some(1)
            && self.block_panels.known() == self.panel_count().known();
        if !self.is_packed || is_one_block || self.plan.rows.is_empty() {
            return None;
        }
        let width = self.plan.width();
        let length = self.block_length * self.stride;
        let beside =
            (self.block_panels * self.depth[0].size - block.steps.start) * (self.stride * width);
        let next = self.blocks.is_below(block.number + 2).choose(beside, length * width);
        let pace = tile.with(width).div_ceil(tiles.end - tiles.start);
        Some([next + ((tile - tiles.start) * pace).min(width - 1) * length, pace])
    }

    fn block(&self, block: &Block<'a>, tiles: Range<Index<'a>>) -> Result {
        let plan = self.plan;
        let frame = self.frame;
        let left = self.access(self.plan.left.at);
        if !self.is_packed {
            repeat(block.panels.clone(), |panel| self.copy_panel(block, panel))?;
        }
        let start = left.start + frame.offset(left, &plan.batch, block.matrix);
        repeat(tiles.clone(), |tile| {
            let first_row = tile * plan.height;
            let ahead = self.ahead(block, &tiles, tile);
            let sources = Vec::from_iter((0..plan.height).map(|row| {
                start + frame.offset(left, &plan.rows, self.row(first_row, frame.index(row)))
            }));
            repeat(block.panels.clone(), |panel| {
                let tile = Tile { block, first_row, first_column: panel * plan.width() };
                self.tile(tile, panel, &sources, ahead)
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

    fn write(&self) -> Result {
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
            repeat((panels.end - panels.start).div_ceil(self.block_panels).range(), |group| {
                let first = panels.start + group * self.block_panels;
                let panels = first..(first + self.block_panels).min(panels.end);
                repeat(self.blocks.range(), |number| {
                    let steps = number * self.block_length
                        ..((number + 1) * self.block_length).min(self.depth[0].size);
                    self.block(
                        &Block { matrix, panels: panels.clone(), number, steps },
                        own.clone(),
                    )
                })
            })
        })?;
        if self.is_packed { Ok(()) } else { self.frame.b.dealloc(self.panels).map(drop) }
    }
}
