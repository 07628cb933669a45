//! Writes a contraction's kernel.
//!
//! The right operand is in panels a few vectors wide, and a block of them stays in the second cache while every tile of
//! rows meets it. The left is read where it is, a lane at a time, so a convolution needs no copy of its windows. A tile
//! of the result stays in registers. One at an edge repeats the last row or column in place of needing a mask.

use super::super::generic::Operand;
use super::super::index::{Condition, Index, repeat};
use super::super::outline::Symbols;
use super::super::queries::{Binary, Result, convert};
use super::blocks::{Block, Blocks};
use super::contraction::{Contraction, Panels, SUM};
use super::frame::{Access, Frame, Lanes, Point};
use super::kernel::{Kernel, Step};
use super::panels::{Constants, Form};
use super::vectorize;
use beaver_runtime::dialects::{arith, memref, vector};
use beaver_runtime::ir::{Builder, Value};
use std::ops::Range;

/// From so many products on, threads save more than they cost.
const LARGE: i64 = 1 << 18;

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
    if let Panels::Packed { nibbles } = plan.panels {
        let (outer, last) = plan.depth.split_at(plan.last_run);
        let [width, lanes, group] =
            [plan.width(), plan.lanes, plan.products.group()].map(|count| count as usize);
        let form =
            Form { loops: [&plan.batch, &plan.columns, outer, last], width, lanes, group, nibbles };
        let value = constants.pack((b, symbols), (&nest, &nest.operands[plan.right.at]), &form)?;
        kernel.main.operands[plan.right.at] = Operand { value, axes: Vec::new() };
    }
    kernel.replace((b, symbols), (kind, &format!("{plan:?}")), Some(LARGE), |stand_ins, part| {
        let frame = &Frame::new(b, &kernel, stand_ins, part)?;
        Writer::write(&Blocks::new(plan, &kernel, frame))
    })
}

struct Writer<'a, 'w> {
    blocks: &'w Blocks<'a, 'w>,
    /// The copies of a block's panels, and of a tile's rows, if there are any.
    panels: Option<Value<'a>>,
    rows: Option<Value<'a>>,
    /// Room for a tile, on its way between registers and the result.
    spill: Value<'a>,
}

#[derive(Clone, Copy)]
struct Tile<'a, 't> {
    block: &'t Block<'a>,
    first_row: Index<'a>,
    first_column: Index<'a>,
    /// Where each of its rows starts in the left operand, or in their copy.
    sources: &'t [Index<'a>],
}

/// Reads the vectors of a panel for one step. It gets what `Blocks::along_depth` gives.
type ReadPanel<'a, 'r> = dyn Fn(Index<'a>, &[Index<'a>], Index<'a>) -> Result<Vec<Value<'a>>> + 'r;

impl<'a, 'w> Writer<'a, 'w> {
    fn write(blocks: &'w Blocks<'a, 'w>) -> Result {
        let Blocks { plan, frame, .. } = *blocks;
        let b = frame.b;
        let spill = frame.stack(plan.height * plan.width(), plan.products.sum(b)?)?;
        let scratch = |count: Index<'a>| {
            frame.scratch(count * blocks.steps() * plan.products.group(), plan.products.factor(b)?)
        };
        let panels = (plan.panels == Panels::Copied)
            .then(|| scratch(blocks.panels * plan.width()))
            .transpose()?;
        let rows = plan.copies_rows.then(|| scratch(frame.index(plan.height))).transpose()?;
        let writer = Self { blocks, panels, rows, spill };
        blocks.each(|block, tiles| writer.block(block, tiles))?;
        rows.into_iter().chain(panels).try_for_each(|memory| frame.release(memory))
    }

    /// Runs `visit` on all of a tile, in vectors where it can, with the place of each in `spill`.
    fn visit_vectors(
        &self,
        tile: Tile<'a, '_>,
        step: Option<&Step<'a>>,
        visit: &dyn Fn(Point<'a, '_>, Index<'a>) -> Result,
    ) -> Result {
        let Blocks { plan, frame, kernel: Kernel { main, .. }, .. } = *self.blocks;
        let at = |row: Index<'a>, column: Index<'a>, lanes: Option<Lanes>| {
            let places = [
                (&plan.batch, tile.block.matrix),
                (&plan.rows, self.blocks.row(tile.first_row, row)),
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
            let columns = (self.blocks.columns - tile.first_column).min(plan.width());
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
        self.blocks.is_whole(tile.first_column).branch(in_vectors, in_scalars)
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

    /// One lane of a row, in each lane of a vector.
    fn spread(&self, source: Index<'a>, step: Index<'a>, offset: Index<'a>) -> Result<Value<'a>> {
        let Blocks { plan, frame, .. } = *self.blocks;
        let (b, group) = (frame.b, plan.products.group());
        let (memory, address) = match self.rows {
            Some(copy) => (copy, source + step * group),
            None => (self.blocks.access(plan.left.at).memory, source + offset),
        };
        if group == 1 {
            return vectorize::spread(b, plan.lanes, frame.load(memory, address, None)?);
        }
        let lane = vectorize::reinterpret(b, frame.load(memory, address, Some(group))?, b.i32())?;
        let lanes = vectorize::spread(b, plan.lanes, vector::extract(b, lane, &[0.into()])?)?;
        vectorize::reinterpret(b, lanes, memory.ty().scalar())
    }

    fn tile(&self, tile: Tile<'a, '_>, read_panel: &ReadPanel<'a, '_>) -> Result {
        let blocks = self.blocks;
        let Blocks { plan, frame, kernel: Kernel { start, main, finish }, .. } = *blocks;
        let (b, block) = (frame.b, tile.block);
        self.either(
            start,
            || block.number.is_below(1),
            |start| {
                self.visit_vectors(tile, start, &|at, place| {
                    let values = start.map_or_else(
                        || frame.read_outputs(main, at),
                        |start| frame.compute(start, None, at),
                    )?;
                    frame.store(
                        convert(b, values[0], self.spill.ty().scalar(), false)?,
                        self.spill,
                        place,
                    )
                })
            },
        )?;
        let places =
            Vec::from_iter((0..plan.height * plan.vectors).map(|at| frame.index(at * plan.lanes)));
        let before = places
            .iter()
            .map(|place| frame.load(self.spill, *place, Some(plan.lanes)))
            .collect::<Result<Vec<_>>>()?;
        let after = blocks.along_depth(block, &before, |step, indices, element, so_far| {
            let offset = blocks.offset(blocks.access(plan.left.at), indices, element);
            let across = read_panel(step, indices, element)?;
            let mut next = Vec::new();
            for (source, sums) in tile.sources.iter().zip(so_far.chunks(across.len())) {
                let spread = self.spread(*source, step, offset)?;
                for (right, sum) in across.iter().zip(sums) {
                    next.push(plan.products.add(b, [spread, *right], *sum)?);
                }
            }
            Ok(next)
        })?;
        for (vector, place) in after.iter().zip(&places) {
            frame.store(*vector, self.spill, *place)?;
        }
        self.either(
            finish,
            || blocks.count.is_below(block.number + 2),
            |finish| {
                self.visit_vectors(tile, finish, &|at, place| {
                    let sum = frame.load(self.spill, place, at.lanes.map(|lanes| lanes.count))?;
                    let sum = vec![convert(b, sum, main.operands[SUM].value.ty().scalar(), false)?];
                    let last = finish
                        .map_or(Ok(sum.clone()), |finish| frame.compute(finish, Some(&sum), at))?;
                    frame.write_outputs(main, &last, at)
                })
            },
        )
    }

    /// The tiles of a block share the work of fetching the next block of a constant from memory. This gives the lanes from
    /// a tile's panel to what it fetches, and those from each step to the next.
    fn ahead(
        &self,
        block: &Block<'a>,
        tiles: &Range<Index<'a>>,
        tile: Index<'a>,
    ) -> Option<[Index<'a>; 2]> {
        let blocks = self.blocks;
        let is_one_block = blocks.count.known() == Some(1)
            && blocks.panels.known() == blocks.panel_count().known();
        if is_one_block || blocks.plan.rows.is_empty() {
            return None;
        }
        let width = blocks.plan.width();
        let beside =
            (blocks.panels * blocks.depth[0].size - block.steps.start) * (blocks.stride * width);
        let next = blocks.count.is_below(block.number + 2).choose(beside, blocks.steps() * width);
        let pace = tile.with(width).div_ceil(tiles.end - tiles.start);
        Some([next + ((tile - tiles.start) * pace).min(width - 1) * blocks.steps(), pace])
    }

    fn with_packed_panel(
        &self,
        tile: Tile<'a, '_>,
        panel: Index<'a>,
        nibbles: Option<i64>,
        ahead: Option<[Index<'a>; 2]>,
    ) -> Result {
        let blocks = self.blocks;
        let Blocks { plan, frame, .. } = *blocks;
        let (b, group) = (frame.b, plan.products.group());
        let memory = blocks.access(plan.right.at).memory;
        let earlier = (tile.block.matrix * blocks.panel_count() + panel) * blocks.depth[0].size
            + tile.block.steps.start;
        let start = earlier * (blocks.stride * plan.width());
        let per_byte = if nibbles.is_some() { 2 } else { 1 };
        let (length, row) = (plan.lanes * group, plan.width() * group / per_byte);
        let first = start * group / per_byte;
        let with = |make: Binary<'a>, bytes: Value<'a>, number: i64| {
            make(b, bytes, vectorize::spread(b, length, b.integer(number, b.i8())?)?)
        };
        self.tile(tile, &|step, _, _| {
            let mut vectors = Vec::new();
            for at in 0..plan.vectors / per_byte {
                let stored = frame.load(memory, first + step * row + at * length, Some(length))?;
                let Some(least) = nibbles else {
                    vectors.push(stored);
                    continue;
                };
                for nibble in [with(arith::andi, stored, 15)?, with(arith::shrui, stored, 4)?] {
                    vectors.push(with(arith::addi, nibble, least)?);
                }
            }
            if let Some([distance, pace]) = ahead {
                // This is for reading, into the second cache.
                let address = (start + distance + step * pace) * group / per_byte;
                memref::prefetch(b, memory, &[address.value()], false, 2, true)?;
            }
            vectors
                .into_iter()
                .map(|vector| convert(b, vector, plan.products.factor(b)?, plan.right.is_unsigned))
                .collect()
        })
    }

    /// The panel is in `panels`, from its lane `start` on.
    fn with_copied_panel(
        &self,
        tile: Tile<'a, '_>,
        (panels, start): (Value<'a>, Index<'a>),
    ) -> Result {
        let Blocks { plan, frame, .. } = *self.blocks;
        let group = plan.products.group();
        self.tile(tile, &|step, _, _| {
            let load = |at| {
                frame.load(
                    panels,
                    (start + step * plan.width() + at * plan.lanes) * group,
                    Some(plan.lanes * group),
                )
            };
            (0..plan.vectors).map(load).collect()
        })
    }

    fn with_panel_in_place(&self, tile: Tile<'a, '_>) -> Result {
        let blocks = self.blocks;
        let Blocks { plan, frame, .. } = *blocks;
        let right = blocks.access(plan.right.at);
        let start =
            right.start + frame.offset(right, &plan.batch, tile.block.matrix) + tile.first_column;
        blocks.across_panel(tile.first_column, plan.lanes, |amount| {
            self.tile(tile, &|_, indices, element| {
                let row = start + blocks.offset(right, indices, element);
                (0..plan.vectors)
                    .map(|at| {
                        blocks.read(plan.right, row + at * plan.lanes, amount(at * plan.lanes))
                    })
                    .collect()
            })
        })
    }

    fn block(&self, block: &Block<'a>, tiles: Range<Index<'a>>) -> Result {
        let blocks = self.blocks;
        let Blocks { plan, frame, .. } = *blocks;
        let left = blocks.access(plan.left.at);

        let place = |panel: Index<'a>| (panel - block.panels.start) * blocks.steps() * plan.width();
        if let Some(copies) = self.panels {
            repeat(block.panels.clone(), |panel| {
                blocks.copy_panel(block, panel, (copies, place(panel)))
            })?;
        }
        let start = left.start + frame.offset(left, &plan.batch, block.matrix);
        repeat(tiles.clone(), |number| {
            let first_row = number * plan.height;
            let stored = |row| start + frame.offset(left, &plan.rows, blocks.row(first_row, row));
            if let Some(rows) = self.rows {
                blocks.copy_rows(block, stored, rows)?;
            }
            let source = |row| match self.rows {
                Some(_) => blocks.steps() * (row * plan.products.group()),
                None => stored(frame.index(row)),
            };
            let sources = &Vec::from_iter((0..plan.height).map(source));
            let ahead = matches!(plan.panels, Panels::Packed { .. })
                .then(|| self.ahead(block, &tiles, number))
                .flatten();
            repeat(block.panels.clone(), |panel| {
                let tile = Tile { block, first_row, first_column: panel * plan.width(), sources };
                match (plan.panels, self.panels) {
                    (Panels::Packed { nibbles }, _) => {
                        self.with_packed_panel(tile, panel, nibbles, ahead)
                    }
                    (_, Some(copies)) => self.with_copied_panel(tile, (copies, place(panel))),
                    (_, None) => self.with_panel_in_place(tile),
                }
            })
        })
    }
}
