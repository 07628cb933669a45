//! Makes a program's own parallel loops functions that can do a part of their iterations.

use super::index::{Condition, Index, Part, fold, to_divide};
use super::outline::{Outline, Symbols};
use super::queries::{Result, functions, is_any, types, walk};
use beaver_runtime::dialects::{arith, r#async, func, llvm, memref, scf};
use beaver_runtime::ir::{Block, Builder, DYNAMIC, MixedSize, Op, Position, Value, ValueMap};
use beaver_runtime::{PassContext, PassResult, pass, version};

/// A loop of fewer ops than this, all told, is done before another thread wakes.
const SMALL: i64 = 1 << 15;

/// A reduction has up to so many partial results however many threads there are, so that it always rounds alike.
const PARTIAL_RESULTS: i64 = 64;

/// An outermost `scf.parallel` that is worth threads.
struct Loop<'a> {
    op: scf::ParallelOp<'a>,
    /// The start, the end and the step along each axis.
    bounds: Vec<[Value<'a>; 3]>,
    divided: usize,
}

fn trips<'a>(b: &'a Builder<'a>, [start, end, step]: [Value<'a>; 3]) -> Index<'a> {
    (Index::new(b, end) - start).max(0).div_ceil(step)
}

impl<'a> Loop<'a> {
    fn of(op: scf::ParallelOp<'a>) -> Option<Self> {
        let [starts, ends, steps] = [op.lower_bound(), op.upper_bound(), op.step()];
        let bounds =
            Vec::from_iter((0..steps.len()).map(|axis| [starts[axis], ends[axis], steps[axis]]));
        let known = Vec::from_iter(bounds.iter().map(|bounds| {
            let [start, end, step] = bounds.map(|bound| MixedSize::Dynamic(bound).constant());
            Some((end?.checked_sub(start?)?.max(0) as u64).div_ceil(step?.max(1) as u64) as i64)
        }));
        let hides_work = |inner: Op<'a>| {
            !inner.isa::<scf::ReduceOp>() && !inner.regions().is_empty()
                || is_any!(inner, func::CallOp, func::CallIndirectOp, r#async::CallOp)
                || is_any!(inner, llvm::CallOp, llvm::CallIntrinsicOp, memref::CopyOp)
                || inner.dialect() == "stock_kernel"
        };
        let work = known
            .iter()
            .try_fold(walk(*op).count() as i64, |work, trips| work.checked_mul((*trips)?));
        let is_large = walk(*op).skip(1).any(hides_work) || work.is_none_or(|work| work >= SMALL);
        let divided = to_divide(known.into_iter().enumerate())?;
        is_large.then_some(Self { op, bounds, divided })
    }

    fn all_in(module: Op<'a>) -> Vec<Self> {
        let loops = functions(module)
            .into_iter()
            .flat_map(|function| function.find_all::<scf::ParallelOp>());
        loops
            .filter(|op| !op.ancestors().any(|around| around.isa::<scf::ParallelOp>()))
            .filter_map(Self::of)
            .collect()
    }

    /// Why it must stay on one thread, if it must.
    fn obstacle(&self, b: &Builder<'a>) -> Option<&'static str> {
        let can_be_stored =
            |result: &Value<'a>| !result.ty().is_memref() && b.memref(&[], result.ty()).is_ok();
        if walk(*self.op).any(|inner| inner.dialect() == "async") {
            return Some("it has async ops");
        }
        // Of the reductions of floats, only a sum may be done in another order.
        let mut reduction =
            self.op.blocks().into_iter().filter_map(|body| body.terminator()).flat_map(walk);
        if reduction.any(|inner| inner.isa::<arith::MulfOp>()) {
            return Some("it multiplies floats, which depends on their order");
        }
        (!self.op.results().iter().all(can_be_stored))
            .then_some("what it reduces is neither a number nor a vector")
    }
}

/// Copies the ops of `block` to the builder's place, and returns what its terminator is given.
fn copy_block<'a>(
    b: &Builder<'a>,
    block: Block<'a>,
    arguments: &[Value<'a>],
) -> Result<Vec<Value<'a>>> {
    let (mut map, mut ops): (ValueMap<'a>, _) =
        (block.arguments().into_iter().zip(arguments.iter().copied()).collect(), block.ops());
    let given = ops.pop().map(Op::operands).unwrap_or_default();
    for op in ops {
        b.clone_op(op, &mut map)?;
    }
    Ok(given.into_iter().map(|value| map.get(value).unwrap_or(value)).collect())
}

/// Makes a loop with results a parallel loop over shares of it, and a sequential one over their results.
struct Split<'a, 's> {
    b: &'a Builder<'a>,
    whole: &'s Loop<'a>,
    trips: Vec<Index<'a>>,
}

impl<'a> Split<'a, '_> {
    fn combine(&self, left: &[Value<'a>], right: &[Value<'a>]) -> Result<Vec<Value<'a>>> {
        let reductions = self.whole.op.body()?.terminator().map(Op::blocks).unwrap_or_default();
        reductions
            .into_iter()
            .enumerate()
            .map(|(at, block)| Ok(copy_block(self.b, block, &[left[at], right[at]])?[0]))
            .collect()
    }

    /// A reduction has no known identity, so the first of `so_far` says whether the others hold anything yet.
    fn reduce(
        &self,
        share: &std::ops::Range<Index<'a>>,
        outer: &[Value<'a>],
        so_far: &[Value<'a>],
    ) -> Result<Vec<Value<'a>>> {
        let b = self.b;
        let axis = outer.len();
        let Some([start, _, step]) = self.whole.bounds.get(axis).copied() else {
            let own = copy_block(b, self.whole.op.body()?, outer)?;
            let next = b.scf_if(
                so_far[0],
                &types(&own),
                |_| self.combine(&so_far[1..], &own),
                |_| Ok(own.clone()),
            )?;
            return Ok([vec![b.constant(true)?], next].concat());
        };
        let range =
            if axis == self.whole.divided { share.clone() } else { self.trips[axis].range() };
        fold(range, so_far, |trip, so_far| {
            self.reduce(share, &[outer, &[(trip * step + start).value()]].concat(), so_far)
        })
    }

    fn replace(&self) -> Result {
        let b = self.b;
        let op = self.whole.op;
        let zero = Index::new(self.b, 0);
        let firsts = op.init_vals();
        let along = self.trips[self.whole.divided];
        let count =
            self.trips.iter().fold(along.min(PARTIAL_RESULTS), |count, trips| count * trips.min(1));
        let allocate =
            |first: &Value<'a>| b.alloc(b.memref(&[DYNAMIC], first.ty())?, &[count.value()]);
        let partials = firsts.iter().map(allocate).collect::<Result<Vec<_>>>()?;
        let [start, end, step] = [zero, count, zero + 1].map(|bound| [bound.value()]);
        let write_share = |b: &Builder<'a>, counters: &[Value<'a>]| {
            let number = zero.with(counters[0]);
            let results = self.reduce(
                &along.share(Part { number, count }),
                &[],
                &[vec![b.constant(false)?], firsts.clone()].concat(),
            )?;
            for (result, partial) in results[1..].iter().zip(&partials) {
                b.store(*result, *partial, &[number.value()])?;
            }
            Ok(Vec::new())
        };
        scf::parallel(b, &start, &end, &step, &[], write_share, |_, _, only, _| Ok(only))?;
        let results = fold(count.range(), &firsts, |number, so_far| {
            let loaded = partials.iter().map(|partial| b.load(*partial, &[number.value()]));
            self.combine(so_far, &loaded.collect::<Result<Vec<_>>>()?)
        })?;
        for partial in partials {
            b.dealloc(partial)?;
        }
        b.replace(*op, &results)
    }
}

#[pass(creates = ["arith", "memref", "scf"])]
#[version(1)]
pub(super) fn split_parallel_reductions(cx: &mut PassContext) -> PassResult {
    let b = &cx.builder();
    for whole in Loop::all_in(cx.op())
        .iter()
        .filter(|each| !each.op.results().is_empty() && each.obstacle(b).is_none())
    {
        b.move_to(Position::Before(*whole.op))?;
        b.locate_like(*whole.op)?;
        Split { b, whole, trips: whole.bounds.iter().map(|bounds| trips(b, *bounds)).collect() }
            .replace()?;
    }
    Ok(())
}

#[pass(creates = ["arith", "func"])]
#[version(1)]
pub(super) fn outline_parallel_loops(cx: &mut PassContext) -> PassResult {
    let b = &cx.builder();
    let mut symbols = Symbols::of(b, cx.op())?;
    for each in Loop::all_in(cx.op()) {
        if let Some(reason) = each.obstacle(b) {
            each.op.remark(&format!("this loop stays on one thread, because {reason}"));
            continue;
        }
        b.move_to(Position::Before(*each.op))?;
        b.locate_like(*each.op)?;
        let ops = [*each.op];
        let given = each.op.operands();
        let outline = Outline {
            name: "parallel",
            ops: &ops,
            given: &given,
            choices: "",
            attributes: &[],
            is_worth_threads: Condition::fixed(b, true),
        };
        symbols.launch(&outline, |mut stand_ins, part| {
            let bounds @ [start, _, step] =
                each.bounds[each.divided].map(|bound| stand_ins.get(bound).unwrap_or(bound));
            let share = trips(b, bounds).share(part);
            let [first, last] = [share.start, share.end].map(|trip| (trip * step + start).value());
            let copy = b.clone_op(*each.op, &mut stand_ins)?;
            let copy = scf::ParallelOp::of(copy).expect("a copy is of its original's kind");
            let mut starts = copy.lower_bound();
            let mut ends = copy.upper_bound();
            starts[each.divided] = first;
            ends[each.divided] = last;
            copy.set_lower_bound(b, &starts)?;
            copy.set_upper_bound(b, &ends)
        })?;
        b.erase(*each.op)?;
    }
    Ok(())
}
