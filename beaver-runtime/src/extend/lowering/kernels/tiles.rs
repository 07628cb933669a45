//! Writes a contraction's kernel.
//!
//! The right operand is copied into panels a few vectors wide. The left is read where it is, a scalar at a time, so a
//! convolution needs no copy of its windows. A tile of the result stays in registers. A tile at an edge repeats the last
//! row or column, and so writes the same value twice in place of needing a mask.

use super::contraction::{Contraction, Factor, SUM, is_contiguous};
use super::nest::{Nest, Operand};
use super::outline::{Access, Frame, Kernels, flatten};
use super::panels;
use crate::extend::lowering::emit::{Emitter, Order};
use crate::native::handles::{Op, Type, Value};
use crate::native::types::DYNAMIC;

/// From so many products on, threads save more than they cost.
const LARGE: i64 = 1 << 18;

/// Returns the global that it has made a packed copy of, if any.
pub(super) fn replace<'c>(
    plan: &Contraction<'c>,
    mut nest: Nest<'c>,
    kernels: &mut Kernels<'c>,
) -> Option<Op<'c>> {
    let has_windows = nest
        .operands
        .iter()
        .flat_map(|operand| &operand.axes)
        .any(|axis| axis.iter().filter(|factor| **factor != 0).count() > 1);
    let name = nest.name(if has_windows { "convolve" } else { "multiply" });
    let groups = [&plan.batch[..], &plan.columns, &plan.depth];
    let packed = plan
        .right
        .widening
        .is_none()
        .then(|| {
            panels::pack(
                &nest,
                &nest.operands[plan.right.at],
                groups,
                plan.width() as usize,
                kernels,
            )
        })
        .flatten();
    let is_direct =
        [plan.right.at, SUM].map(|at| is_contiguous(&nest, &nest.operands[at], &plan.columns));
    if let Some((value, _)) = packed {
        nest.operands[plan.right.at] =
            Operand { value, axes: Vec::new(), is_memref: true, is_output: false };
    }
    kernels.replace(&nest, &name, Some(LARGE), |emit, frame| {
        Writer { plan, frame, is_packed: packed.is_some(), is_direct }.write(emit)
    });
    packed.map(|(_, original)| original)
}

struct Writer<'a, 'c> {
    plan: &'a Contraction<'c>,
    frame: &'a Frame<'c>,
    is_packed: bool,
    /// Whether the columns are neighbours in the right operand, and in the result.
    is_direct: [bool; 2],
}

/// One panel, and where its columns are.
#[derive(Clone, Copy)]
struct Panel<'c> {
    memory: Value<'c>,
    start: Value<'c>,
    /// Which of the batch it belongs to.
    matrix: Value<'c>,
    first_column: Value<'c>,
    is_whole: Value<'c>,
    /// The offset of each column in the result.
    offsets: Value<'c>,
}

impl<'c> Writer<'_, 'c> {
    fn extent(&self, emit: Emitter<'c>, loops: &[usize]) -> Value<'c> {
        emit.product(loops.iter().map(|index| self.frame.sizes[*index]))
    }

    /// The offset in `access` of an iteration of `loops`, which count as one axis.
    fn offset(
        &self,
        emit: Emitter<'c>,
        access: &Access<'c>,
        loops: &[usize],
        mut position: Value<'c>,
    ) -> Value<'c> {
        loops.iter().enumerate().rev().fold(emit.index(0), |sum, (at, index)| {
            let size = self.frame.sizes[*index];
            let own = if at == 0 { position } else { emit.same("arith.remui", &[position, size]) };
            position = emit.divide(position, size);
            emit.add(sum, emit.multiply(own, access.steps[*index]))
        })
    }

    fn scratch(&self, emit: Emitter<'c>, element: Type<'c>, count: i64) -> Value<'c> {
        let kind = element.buffer(Some(&[count]), element);
        emit.op(
            "memref.alloca",
            &[],
            &[kind],
            &[emit.segments(&[0, 0]), ("alignment", emit.context().i64(64))],
        )
        .result()
    }

    fn load(&self, emit: Emitter<'c>, memory: Value<'c>, start: Value<'c>) -> Vec<Value<'c>> {
        let Contraction { lanes, vectors, element, .. } = *self.plan;
        (0..vectors)
            .map(|at| {
                emit.value(
                    "vector.load",
                    &[memory, emit.by("arith.addi", start, at * lanes)],
                    element.vector(&[lanes]),
                )
            })
            .collect()
    }

    fn store(&self, emit: Emitter<'c>, row: &[Value<'c>], memory: Value<'c>, start: Value<'c>) {
        (0..).zip(row).for_each(|(at, vector)| {
            emit.effect(
                "vector.store",
                &[*vector, memory, emit.by("arith.addi", start, at * self.plan.lanes)],
            )
        });
    }

    fn read(&self, emit: Emitter<'c>, factor: &Factor, address: Value<'c>) -> Value<'c> {
        let value = emit.read(self.frame.accesses[factor.at].memory, &[address]);
        factor.widening.as_ref().map_or(value, |name| emit.convert(name, value, self.plan.element))
    }

    /// Runs `body` for each iteration of the depth. It gets the number of that, its offset in `access`, and the values so far.
    fn along_depth(
        &self,
        emit: Emitter<'c>,
        (loops, access): (&[usize], &Access<'c>),
        [count, offset]: [Value<'c>; 2],
        first: &[Value<'c>],
        body: &Step<'_, 'c>,
    ) -> Vec<Value<'c>> {
        let Some((index, inner)) = loops.split_first() else {
            return body(emit, [count, offset], first);
        };
        let size = self.frame.sizes[*index];
        emit.carry([emit.index(0), size], first, |emit, position, so_far| {
            let place = [
                emit.add(emit.multiply(count, size), position),
                emit.add(offset, emit.multiply(position, access.steps[*index])),
            ];
            self.along_depth(emit, (inner, access), place, so_far, body)
        })
    }

    /// Fills `table` with the offset in `access` of each of the panel's columns.
    fn locate_columns(
        &self,
        emit: Emitter<'c>,
        access: &Access<'c>,
        first: Value<'c>,
        table: Value<'c>,
    ) {
        let last = emit.by("arith.subi", self.extent(emit, &self.plan.columns), 1);
        emit.repeat([emit.index(0), emit.index(self.plan.width())], |emit, column| {
            emit.write(
                self.offset(
                    emit,
                    access,
                    &self.plan.columns,
                    emit.least(emit.add(first, column), last),
                ),
                table,
                &[column],
            );
        });
    }

    fn copy_panel(&self, emit: Emitter<'c>, panel: Panel<'c>, table: Value<'c>) {
        let (plan, right) = (self.plan, &self.frame.accesses[self.plan.right.at]);
        let start = emit.add(right.start, self.offset(emit, right, &plan.batch, panel.matrix));
        let copy = |emit: Emitter<'c>, place: &dyn Fn(Emitter<'c>, Value<'c>) -> Value<'c>| {
            self.along_depth(
                emit,
                (&plan.depth, right),
                [emit.index(0), start],
                &[],
                &|emit, [row, offset], _| {
                    emit.repeat([emit.index(0), emit.index(plan.width())], |emit, column| {
                        let value =
                            self.read(emit, &plan.right, emit.add(offset, place(emit, column)));
                        emit.write(
                            value,
                            panel.memory,
                            &[emit.add(emit.by("arith.muli", row, plan.width()), column)],
                        );
                    });
                    Vec::new()
                },
            )
        };
        let gather = |emit: Emitter<'c>| {
            self.locate_columns(emit, right, panel.first_column, table);
            copy(emit, &|emit, column| emit.read(table, &[column]))
        };
        if !self.is_direct[0] || plan.right.widening.is_some() {
            return drop(gather(emit));
        }
        let whole = |emit: Emitter<'c>| {
            self.along_depth(
                emit,
                (&plan.depth, right),
                [emit.index(0), emit.add(start, panel.first_column)],
                &[],
                &|emit, [row, offset], _| {
                    self.store(
                        emit,
                        &self.load(emit, right.memory, offset),
                        panel.memory,
                        emit.by("arith.muli", row, plan.width()),
                    );
                    Vec::new()
                },
            )
        };
        emit.if_else(panel.is_whole, &[], whole, gather);
    }

    /// `spill` has room for a tile.
    fn tile(&self, emit: Emitter<'c>, panel: Panel<'c>, number: Value<'c>, spill: Value<'c>) {
        let (plan, left, sum) =
            (self.plan, &self.frame.accesses[self.plan.left.at], &self.frame.accesses[SUM]);
        let (count, first) =
            (self.extent(emit, &plan.rows), emit.by("arith.muli", number, plan.height));
        let rows: Vec<_> = (0..plan.height)
            .map(|row| {
                emit.least(emit.by("arith.addi", first, row), emit.by("arith.subi", count, 1))
            })
            .collect();
        let [sources, targets] = [left, sum].map(|access| {
            let start =
                emit.add(access.start, self.offset(emit, access, &plan.batch, panel.matrix));
            Vec::from_iter(
                rows.iter().map(|row| emit.add(start, self.offset(emit, access, &plan.rows, *row))),
            )
        });
        let in_spill = |emit: Emitter<'c>| {
            Vec::from_iter((0..plan.height).map(|row| emit.index(row * plan.width())))
        };
        let in_place = |emit: Emitter<'c>| {
            Vec::from_iter(targets.iter().map(|start| emit.add(*start, panel.first_column)))
        };
        // Gets the place of each element in the result and in `spill`.
        let for_each_element =
            |emit: Emitter<'c>, visit: &dyn Fn(Emitter<'c>, Value<'c>, Value<'c>)| {
                emit.repeat([emit.index(0), emit.index(plan.width())], |emit, column| {
                    let offset = emit.read(panel.offsets, &[column]);
                    targets.iter().zip(in_spill(emit)).for_each(|(target, row)| {
                        visit(emit, emit.add(*target, offset), emit.add(row, column))
                    });
                });
            };
        let either = |kinds: &[Type<'c>],
                      direct: &dyn Fn(Emitter<'c>) -> Vec<Value<'c>>,
                      scattered: &dyn Fn(Emitter<'c>) -> Vec<Value<'c>>| {
            if self.is_direct[1] {
                emit.if_else(panel.is_whole, kinds, direct, scattered).results().collect()
            } else {
                scattered(emit)
            }
        };
        let load = |emit, memory, rows: Vec<_>| {
            rows.into_iter().flat_map(|row| self.load(emit, memory, row)).collect()
        };
        let vector = plan.element.vector(&[plan.lanes]);
        let before = either(
            &vec![vector; (plan.height * plan.vectors) as usize],
            &|emit| load(emit, sum.memory, in_place(emit)),
            &|emit| {
                for_each_element(emit, &|emit, there, here| {
                    _ = emit.write(emit.read(sum.memory, &[there]), spill, &[here])
                });
                load(emit, spill, in_spill(emit))
            },
        );

        // The tiles of a panel share the work of fetching the next from memory.
        let (depth, tiles) =
            (self.extent(emit, &plan.depth), emit.divide_up(count, emit.index(plan.height)));
        let pace = emit.divide_up(emit.index(plan.width()), tiles);
        let ahead = emit.add(
            panel.start,
            emit.multiply(
                depth,
                emit.add(
                    emit.index(plan.width()),
                    emit.least(emit.multiply(number, pace), emit.index(plan.width())),
                ),
            ),
        );
        let after = self.along_depth(
            emit,
            (&plan.depth, left),
            [emit.index(0); 2],
            &before,
            &|emit, [step, offset], so_far| {
                let across = self.load(
                    emit,
                    panel.memory,
                    emit.add(panel.start, emit.by("arith.muli", step, plan.width())),
                );
                if self.is_packed {
                    let (context, next) =
                        (emit.context(), emit.add(ahead, emit.multiply(step, pace)));
                    let second_level =
                        context.integer_type(32).integer(2).unwrap_or(context.unit());
                    emit.op(
                        "memref.prefetch",
                        &[panel.memory, next],
                        &[],
                        &[
                            ("isWrite", context.boolean(false)),
                            ("localityHint", second_level),
                            ("isDataCache", context.boolean(true)),
                        ],
                    );
                }
                let row = |(source, so_far): (&Value<'c>, &[Value<'c>])| {
                    let spread = emit.value(
                        "vector.broadcast",
                        &[self.read(emit, &plan.left, emit.add(*source, offset))],
                        vector,
                    );
                    Vec::from_iter(
                        across
                            .iter()
                            .zip(so_far)
                            .map(|(right, so_far)| emit.multiply_add(spread, *right, *so_far)),
                    )
                };
                sources.iter().zip(so_far.chunks(across.len())).flat_map(row).collect()
            },
        );

        let store = |emit, memory, rows: Vec<_>| {
            after
                .chunks(plan.vectors as usize)
                .zip(rows)
                .for_each(|(row, start)| self.store(emit, row, memory, start));
            Vec::new()
        };
        either(&[], &|emit| store(emit, sum.memory, in_place(emit)), &|emit| {
            store(emit, spill, in_spill(emit));
            for_each_element(emit, &|emit, there, here| {
                _ = emit.write(emit.read(spill, &[here]), sum.memory, &[there])
            });
            Vec::new()
        });
    }

    fn write(&self, emit: Emitter<'c>) {
        let (plan, index, width) =
            (self.plan, emit.context().index_type(), emit.index(self.plan.width()));
        let [batch, rows, columns, depth] = [&plan.batch, &plan.rows, &plan.columns, &plan.depth]
            .map(|loops| self.extent(emit, loops));
        let (panels, tiles, length) = (
            emit.divide_up(columns, width),
            emit.divide_up(rows, emit.index(plan.height)),
            emit.multiply(depth, width),
        );
        let ([offsets, table], spill) = (
            [(); 2].map(|()| self.scratch(emit, index, plan.width())),
            self.scratch(emit, plan.element, plan.height * plan.width()),
        );
        let own = (!self.is_packed).then(|| {
            let attributes = [emit.segments(&[1, 0]), ("alignment", emit.context().i64(64))];
            emit.op(
                "memref.alloc",
                &[length],
                &[plan.element.buffer(Some(&[DYNAMIC]), index)],
                &attributes,
            )
            .result()
        });
        let memory =
            own.map_or(self.frame.accesses[plan.right.at].memory, |own| flatten(emit, own).0);
        // Threads share all the tiles evenly, so two may each have a part of one panel.
        let [first, end] = emit.share(emit.product([batch, panels, tiles]), self.frame.part);
        emit.repeat([emit.divide(first, tiles), emit.divide_up(end, tiles)], |emit, number| {
            let first_column = emit.multiply(emit.same("arith.remui", &[number, panels]), width);
            let is_whole = emit.compare(
                emit.add(first_column, width),
                Order::Less,
                emit.by("arith.addi", columns, 1),
            );
            let start = if self.is_packed { emit.multiply(number, length) } else { emit.index(0) };
            let panel = Panel {
                memory,
                start,
                matrix: emit.divide(number, panels),
                first_column,
                is_whole,
                offsets,
            };
            if !self.is_packed {
                self.copy_panel(emit, panel, table);
            }
            self.locate_columns(emit, &self.frame.accesses[SUM], first_column, offsets);
            let earlier = emit.multiply(number, tiles);
            let range = [
                emit.same("arith.maxsi", &[emit.subtract(first, earlier), emit.index(0)]),
                emit.least(emit.subtract(end, earlier), tiles),
            ];
            emit.repeat(range, |emit, tile| self.tile(emit, panel, tile, spill));
        });
        own.into_iter().for_each(|own| emit.effect("memref.dealloc", &[own]));
    }
}

type Step<'a, 'c> = dyn Fn(Emitter<'c>, [Value<'c>; 2], &[Value<'c>]) -> Vec<Value<'c>> + 'a;
