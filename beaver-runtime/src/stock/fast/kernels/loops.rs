//! The kernel of any op that is no contraction, such as an activation, pooling, a depthwise convolution or a softmax.
//!
//! Where its results are contiguous, each iteration computes a vector of them, and keeps that in registers through any
//! reduction. Otherwise its loops are scalar, in an order that LLVM can vectorise.

use super::super::generic::{Axis, Generic, Operand};
use super::super::index::{Index, repeat, repeat_rolled, to_divide};
use super::super::machine::Machine;
use super::super::outline::Symbols;
use super::super::queries::Result;
use super::extremes::Search;
use super::flags::allow_reordering;
use super::frame::{Access, Frame, Lanes, Point, Run, fold_runs};
use super::kernel::{Kernel, Step};
use super::nest::{sort_by_step, step};
use super::vectorize;
use beaver_runtime::ir::{Builder, Value};

/// From so many iterations on, threads save more than they cost.
pub(super) const LARGE: i64 = 1 << 15;

/// A reduction of up to so many iterations is a window, whose elements are near each other.
const WINDOW: i64 = 64;

/// How many neighbouring windows may be done at once, best first. Each takes two of what may be only 16 registers.
const ABREAST: [i64; 4] = [7, 6, 5, 4];

#[derive(Debug)]
pub(super) struct Loops {
    /// The loops around the reading and writing of a result, outermost first, and those between the two.
    outer: Vec<usize>,
    inner: Vec<usize>,
    /// How many iterations of the last outer loop fill a vector register, if it is to use vectors.
    lanes: Option<i64>,
    is_reduced_inside: bool,
    /// Whether the iterations of a reduction must come in their own order.
    keeps_order: bool,
}

/// Whether each operand is contiguous along a loop, or does not move with it.
fn is_along<'a, 'o>(mut operands: impl Iterator<Item = &'o Operand<'a>>, index: usize) -> bool
where
    'a: 'o,
{
    operands.all(|operand| !operand.uses(index) || step(operand, index) == Some(1))
}

impl Loops {
    pub(super) fn of(nest: &Generic<'_>, machine: Machine) -> Self {
        let (mut outer, mut inner) = nest.parallel_and_reducing();
        sort_by_step(&mut outer, &nest.outputs()[0]);
        let touched = || {
            (0..nest.operands.len())
                .filter(|at| *at >= nest.input_count || nest.reads(*at))
                .map(|at| &nest.operands[at])
        };
        let is_contiguous = |index: &usize| {
            (0..nest.input_count)
                .any(|at| nest.reads(at) && step(&nest.operands[at], *index) == Some(1))
        };
        let widest = outer.last().map_or(1, |last| vectorize::widest(nest, *last));
        // Each vector of results reads down a column, which is quick only while those rows stay in the cache.
        let is_near = nest.extent(&inner).is_some_and(|count| count <= WINDOW)
            || nest
                .extent(&[&inner[..], &outer[outer.len().saturating_sub(1)..]].concat())
                .is_some_and(|count| count * widest <= machine.second_cache_bytes / 2);
        let has_vectors = is_near
            && outer.last().is_some_and(|last| {
                vectorize::suit_along(nest, *last) && is_along(touched(), *last)
            });
        let is_reduced_inside = is_near
            || inner.last().is_some_and(is_contiguous)
            || !outer.last().is_some_and(is_contiguous);
        if !is_reduced_inside {
            let last = outer.pop();
            outer.extend(inner.drain(..).chain(last));
        }
        Self {
            outer,
            inner,
            lanes: has_vectors.then(|| machine.vector_bytes / widest),
            is_reduced_inside,
            keeps_order: false,
        }
    }

    /// Leaves out what might change a result, were it only the bits of a NaN.
    pub(super) fn in_order(self) -> Self {
        Self { keeps_order: true, ..self }
    }

    pub(super) fn accepts(&self, step: &Step<'_>) -> bool {
        let suits_vectors = || {
            vectorize::suit(&step.nest)
                && self.outer.last().is_some_and(|last| is_along(step.touched(), *last))
        };
        // A function such as `exp` is better off in vectors, in a kernel of its own.
        let is_cheap = || !self.inner.is_empty() && step.nest.arithmetic().len() <= 4;
        self.is_reduced_inside && if self.lanes.is_some() { suits_vectors() } else { is_cheap() }
    }

    pub(super) fn replace<'a>(
        &self,
        b: &'a Builder<'a>,
        kernel: &Kernel<'a>,
        symbols: &mut Symbols<'a>,
    ) -> Result {
        let nest = &kernel.main.nest;
        let (parallel, reducing) = nest.parallel_and_reducing();
        let kind = match () {
            () if !reducing.is_empty() => "reduce",
            () if nest.arithmetic().is_empty() => "copy",
            () => "map",
        };
        if !reducing.is_empty() {
            allow_reordering(b, nest)?;
        }
        kernel.replace(
            (b, symbols),
            (kind, &format!("{self:?}")),
            (!parallel.is_empty()).then_some(LARGE),
            |stand_ins, part| self.write(kernel, &Frame::new(b, kernel, stand_ins, part)?),
        )
    }

    /// Writes the loops at the builder's place.
    pub(super) fn write<'a>(&self, kernel: &Kernel<'a>, frame: &Frame<'a>) -> Result {
        let nest = &kernel.main.nest;
        let parallel = nest.parallel_and_reducing().0;
        let accesses = Vec::from_iter(
            kernel.steps().flat_map(Step::touched).map(|operand| frame.access(operand)),
        );
        let is_joinable = self.is_reduced_inside && !kernel.steps().any(Step::asks_for_indices);
        let runs = |loops: &[usize]| {
            if is_joinable { frame.runs(loops, &accesses) } else { frame.apart(loops) }
        };
        let (outer, mut inner) = (runs(&self.outer), runs(&self.inner));
        // Several vectors at once hide the latency of a reduction, or of a long body. Those of neighbouring windows
        // also share their loads.
        let has_window = self.lanes.is_some()
            && !inner.is_empty()
            && nest.inputs().iter().any(Operand::has_window);
        let length = match &outer[..] {
            [.., run, _] if has_window => run.size.known(),
            _ => None,
        };
        let abreast = length
            .and_then(|length| ABREAST.into_iter().find(|count| length % count == 0))
            .unwrap_or(1);
        // They do so where the loop that slides them over each other is written out, which a sum may put last.
        let slides = |run: &Run<'a>| {
            let is_shared = |axis: &Axis| {
                axis.factor(run.index) != 0 && axis.factor(outer[outer.len() - 2].index) != 0
            };
            run.size.known().is_some_and(|size| size <= 8)
                && nest.inputs().iter().flat_map(|input| &input.axes).any(is_shared)
        };
        let is_free = abreast > 1 && !self.keeps_order && nest.factors().is_some();
        let sliding = inner.iter().position(|run| is_free && slides(run));
        if let Some(at) = sliding {
            inner[at..].rotate_left(1);
        }
        let written_out = sliding.and_then(|_| inner.last()?.size.known());
        let is_long =
            !inner.is_empty() && outer.last().is_some_and(|last| last.size.known().is_some());
        let width = self.lanes.map(|lanes| {
            lanes
                * if abreast > 1 {
                    1
                } else if is_long {
                    4
                } else {
                    2
                }
        });
        let trips = |at: usize| {
            let at_once = [width.unwrap_or(1), abreast].get(outer.len() - 1 - at).copied();
            outer[at].size.known().map(|size| size / at_once.unwrap_or(1))
        };
        let divided = to_divide(
            (0..outer.len())
                .filter(|at| parallel.contains(&outer[*at].index))
                .map(|at| (at, trips(at))),
        );
        let search = if self.keeps_order || self.lanes.is_some() { None } else { Search::of(nest) };
        Writer { kernel, frame, outer, inner, width, abreast, divided, search, written_out }
            .loops(&[])
    }
}

struct Writer<'a, 'w> {
    kernel: &'w Kernel<'a>,
    frame: &'w Frame<'a>,
    outer: Vec<Run<'a>>,
    inner: Vec<Run<'a>>,
    /// How many iterations of the last outer run are done at once.
    width: Option<i64>,
    /// The same for the run before that, whose size it divides.
    abreast: i64,
    /// The outer run that threads share.
    divided: Option<usize>,
    search: Option<Search<'a>>,
    /// The size of the last inner run, if it is to have no loop.
    written_out: Option<i64>,
}

impl<'a> Writer<'a, '_> {
    /// Writes the outer loops inside those that have these indices.
    fn loops(&self, indices: &[Index<'a>]) -> Result {
        let depth = indices.len();
        let part = self.frame.part;
        let Some(run) = self.outer.get(depth) else { return self.results(indices, None) };
        let is_divided = self.divided == Some(depth);
        let with = |index| [indices, &[index]].concat();
        let own = |count: Index<'a>| if is_divided { count.share(part) } else { count.range() };
        let is_innermost = depth + 1 == self.outer.len();
        let (true, Some(width)) = (is_innermost, self.width) else {
            let step = if depth + 2 == self.outer.len() { self.abreast } else { 1 };
            let range = own(run.size / step);
            let body = |index| self.loops(&with(index * step));
            return if is_innermost { repeat(range, body) } else { repeat_rolled(range, body) };
        };
        let whole = run.size / width;
        let lanes = |count| Some(Lanes { count, along: run.index });
        if whole.known() != Some(0) {
            repeat_rolled(own(whole), |index| self.results(&with(index * width), lanes(width)))?;
        }
        let rest = || match (run.size % width).known() {
            Some(count) => self.results(&with(whole * width), lanes(count)),
            None => repeat(whole * width..run.size, |index| self.results(&with(index), None)),
        };
        match (run.size % width).known() {
            Some(0) => Ok(()),
            _ if is_divided => part.number.is_below(1).branch(rest, || Ok(())),
            _ => rest(),
        }
    }

    fn results(&self, outer: &[Index<'a>], lanes: Option<Lanes>) -> Result {
        let Kernel { start, main, finish } = self.kernel;
        let frame = self.frame;
        let runs = [&self.outer[..], &self.inner].concat();
        let at = |indices: &[Index<'a>],
                  visit: &dyn Fn(Point<'a, '_>) -> Result<Vec<Value<'a>>>| {
            let mut of_loops = vec![frame.index(0); main.nest.loop_count];
            for (run, index) in runs.iter().zip(indices) {
                of_loops[run.index] = *index;
            }
            visit(Point {
                offset: &|access: &Access<'a>| access.offset(&runs, indices),
                indices: &of_loops,
                lanes,
            })
        };
        let neighbour = |distance: i64| {
            let moved = |(depth, index): (usize, &Index<'a>)| {
                *index + if depth + 2 == outer.len() { distance } else { 0 }
            };
            Vec::from_iter(outer.iter().enumerate().map(moved))
        };
        let places = Vec::from_iter((0..self.abreast).map(neighbour));
        let count = main.nest.outputs().len();
        let mut values = Vec::new();
        for place in &places {
            values.extend(at(place, &|point| match start {
                Some(start) => frame.compute(start, None, point),
                None if self.inner.is_empty() => frame.compute(main, None, point),
                None => frame.read_outputs(main, point),
            })?);
        }
        if !self.inner.is_empty() {
            let step = |inner: &[Index<'a>], so_far: &[Value<'a>]| {
                let next = places.iter().zip(so_far.chunks(count)).map(|(place, so_far)| {
                    at(&[place, inner].concat(), &|point| frame.compute(main, Some(so_far), point))
                });
                Ok(next.collect::<Result<Vec<_>>>()?.concat())
            };
            values = match (&self.search, self.written_out) {
                (Some(search), _) => {
                    let key = |inner: &[Index<'a>]| {
                        let evaluate = |point: Point<'a, '_>| {
                            frame.evaluate(
                                main,
                                &[search.key],
                                &|at| frame.read(&main.operands[at], point),
                                point,
                            )
                        };
                        Ok(at(&[outer, inner].concat(), &evaluate)?[0])
                    };
                    search.write(frame.b, &self.inner, &values, &key, &step)?
                }
                (_, Some(count)) => fold_runs(
                    &self.inner[..self.inner.len() - 1],
                    &[],
                    &values,
                    &|inner, so_far| {
                        (0..count).try_fold(so_far.to_vec(), |so_far, last| {
                            step(&[inner, &[frame.index(last)]].concat(), &so_far)
                        })
                    },
                )?,
                _ => fold_runs(&self.inner, &[], &values, &step)?,
            };
        }
        for (place, values) in places.iter().zip(values.chunks(count)) {
            let write = |point: Point<'a, '_>| {
                let last = finish.as_ref().map_or(Ok(values.to_vec()), |finish| {
                    frame.compute(finish, Some(values), point)
                })?;
                frame.write_outputs(main, &last, point).map(|()| last)
            };
            at(place, &write)?;
        }
        Ok(())
    }
}
