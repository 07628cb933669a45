//! Reads a nest of loops as groups of stores. A value that a loop carries counts as an element of a temporary array.

use super::super::kernels::is_strided;
use super::super::queries::{is_any, walk};
use super::sums::Sum;
use beaver_runtime::dialects::{arith, memref, scf};
use beaver_runtime::ir::{Block, Builder, MixedSize, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// An error says why the nest stays as it is.
pub(super) type Outcome<T = ()> = Result<T, &'static str>;

/// Each loop that is given up is tried again without the one around it, so these keep that from taking long.
const DEEPEST: usize = 10;
const MOST_OPS: usize = 2000;

pub(super) struct Loop {
    /// Its index, given its number of iterations so far.
    pub(super) index: Sum,
    /// How far its end is from its start, and its step.
    pub(super) span: Sum,
    pub(super) step: i64,
    /// When it ends.
    pub(super) end: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Array<'a> {
    Given(Value<'a>),
    /// It holds what a loop carries, from this first value on.
    Carried(Value<'a>),
}

#[derive(Clone)]
pub(super) struct Access<'a> {
    pub(super) array: Array<'a>,
    pub(super) indices: Vec<Sum>,
    /// Its place in the order of the text, and the loops around it.
    pub(super) time: usize,
    pub(super) around: Vec<usize>,
}

/// Stores that follow each other, all of whose loads may come first.
pub(super) struct Group<'a> {
    pub(super) stores: Vec<(Access<'a>, Value<'a>)>,
    pub(super) loads: Vec<(Access<'a>, Value<'a>)>,
    /// What computes the stored values from the loaded ones, in order.
    pub(super) ops: Vec<Op<'a>>,
}

pub(super) struct Nest<'a> {
    pub(super) op: scf::ForOp<'a>,
    pub(super) loops: Vec<Loop>,
    /// The values that sums name. Any that is inside the nest can be computed before it.
    pub(super) values: Vec<Value<'a>>,
    pub(super) groups: Vec<Group<'a>>,
    /// The loop of each index.
    pub(super) counters: FxHashMap<Value<'a>, usize>,
    pub(super) loads: FxHashMap<Value<'a>, Access<'a>>,
    /// The memrefs that are read at indices which are no sums.
    pub(super) searched: Vec<Value<'a>>,
    sums: FxHashMap<Value<'a>, Sum>,
    times: FxHashMap<Op<'a>, usize>,
    inside: FxHashSet<Value<'a>>,
}

impl Access<'_> {
    pub(super) fn loops(&self) -> Vec<usize> {
        self.around
            .iter()
            .copied()
            .filter(|index| self.indices.iter().any(|sum| sum.loops().contains(index)))
            .collect()
    }

    pub(super) fn is_same_element(&self, other: &Self) -> bool {
        (self.array, &self.indices) == (other.array, &other.indices)
    }
}

impl Group<'_> {
    pub(super) fn around(&self) -> &[usize] {
        &self.stores[0].0.around
    }
}

/// Whether it is a nest that multiplies floats and stores, so that its author would want to hear why it is slow.
pub(super) fn is_numerical(outermost: scf::ForOp<'_>) -> bool {
    let has = |test: fn(Op<'_>) -> bool| walk(*outermost).skip(1).any(test);
    has(|op| op.isa::<scf::ForOp>())
        && has(|op| op.isa::<arith::MulfOp>())
        && has(|op| op.isa::<memref::StoreOp>())
        && !has(|op| op.dialect() == "linalg")
}

impl<'a> Nest<'a> {
    pub(super) fn of(b: &Builder<'a>, op: scf::ForOp<'a>) -> Outcome<Self> {
        let (loops, values, groups, counters, loads, searched, sums, times, inside) =
            Default::default();
        let mut nest =
            Self { op, loops, values, groups, counters, loads, searched, sums, times, inside };
        nest.read_loop(b, op, &[])?;
        if nest.groups.is_empty() { Err("it stores nothing") } else { Ok(nest) }
    }

    /// Those of its largest group, if that is known.
    pub(super) fn iterations(&self) -> Option<i64> {
        let count =
            |index: &usize| Some(self.loops[*index].span.known()?.max(0) / self.loops[*index].step);
        let all = |group: &Group<'a>| {
            group
                .around()
                .iter()
                .try_fold(1i64, |all, index| Some(all.saturating_mul(count(index)?)))
        };
        self.groups.iter().try_fold(0, |most: i64, group| Some(most.max(all(group)?)))
    }

    pub(super) fn is_inside(&self, value: Value<'a>) -> bool {
        self.inside.contains(&value)
    }

    fn sum(&mut self, value: Value<'a>) -> Option<Sum> {
        if !value.ty().is_index() {
            return None;
        }
        if let Some(number) = MixedSize::Dynamic(value).constant() {
            return Some(Sum::number(number));
        }
        if !self.is_inside(value) && !self.sums.contains_key(&value) {
            self.name(value);
        }
        self.sums.get(&value).cloned()
    }

    fn name(&mut self, value: Value<'a>) {
        self.sums.insert(value, Sum::of_value(self.values.len()));
        self.values.push(value);
    }

    fn note_index(&mut self, op: Op<'a>) -> Option<()> {
        let [result] = op.results()[..] else { return None };
        let is_outside = |value: &Value<'a>| !self.is_inside(*value) || value.constant().is_some();
        if is_any!(op, memref::DimOp, arith::IndexCastOp)
            && result.ty().is_index()
            && op.operands().iter().all(is_outside)
        {
            self.name(result);
            return Some(());
        }
        let combine = match arith::Op::of(op)? {
            arith::Op::Addi(_) => Sum::plus,
            arith::Op::Subi(_) => Sum::minus,
            arith::Op::Muli(_) => Sum::times,
            _ => return None,
        };
        let sum = combine(self.sum(op.operand(0).ok()?)?, self.sum(op.operand(1).ok()?)?)?;
        self.sums.insert(result, sum).map(drop)
    }

    fn access(
        &mut self,
        memory: Value<'a>,
        indices: Vec<Value<'a>>,
        around: &[usize],
    ) -> Option<Access<'a>> {
        let indices = indices.into_iter().map(|index| self.sum(index)).collect::<Option<_>>()?;
        Some(Access {
            array: Array::Given(memory),
            indices,
            time: self.now(),
            around: around.to_vec(),
        })
    }

    /// Each op takes four turns, so that what a loop loads and stores for its carried values has turns of its own.
    fn now(&self) -> usize {
        4 * self.times.len()
    }

    fn read_loop(&mut self, b: &Builder<'a>, op: scf::ForOp<'a>, outer: &[usize]) -> Outcome {
        let body = op.region().entry().map_err(|_| "a loop has no body")?;
        let [start, end, step] = [op.lower_bound(), op.upper_bound(), op.step()]
            .map(|bound| self.sum(bound).filter(|sum| sum.loops().is_empty()));
        let (Some(start), Some(end), Some(step @ 1..)) =
            (start, end, step.and_then(|step| step.known()))
        else {
            return Err("the bounds of a loop are not the same in each iteration of the others");
        };
        if outer.len() == DEEPEST || op.unsigned_cmp() {
            return Err("it is too deep, or compares without a sign");
        }
        let number = self.loops.len();
        let index = Sum::of_loop(number)
            .times(Sum::number(step))
            .and_then(|steps| steps.plus(start.clone()));
        let (index, span) =
            index.zip(end.minus(start)).ok_or("the bounds of a loop are too large")?;
        let arguments = body.arguments();
        self.inside.extend(&arguments);
        self.sums.insert(arguments[0], index.clone());
        self.counters.insert(arguments[0], number);
        self.loops.push(Loop { index, span, step, end: 0 });
        let around = [outer, &[number]].concat();
        let mut carried = Vec::new();
        for (position, (first, held)) in op.init_args().into_iter().zip(&arguments[1..]).enumerate()
        {
            if !held.ty().is_float() && held.ty().integer_width().is_none() {
                return Err("a loop carries what is no number");
            }
            // A value that an outer loop only hands through this one stays in that loop's array.
            let is_handed_back = |_: &&Access<'a>| {
                let own = op.results()[position].uses();
                let is_next = |(user, at): &(Op<'a>, usize)| {
                    user.isa::<scf::YieldOp>()
                        && user.block() == first.owner_block()
                        && at + 1 == first.position()
                };
                first.has_one_use() && matches!(&own[..], [only] if is_next(only))
            };
            let shared = self.loads.get(&first).filter(is_handed_back).cloned();
            let indices = outer.iter().copied().map(Sum::of_loop).collect();
            let own = Access {
                array: Array::Carried(*held),
                indices,
                time: self.now() + 1,
                around: outer.to_vec(),
            };
            if shared.is_none() {
                self.add_store(own.clone(), first);
            }
            let place = shared.unwrap_or(own);
            self.loads.insert(
                *held,
                Access { time: self.now() + 2, around: around.clone(), ..place.clone() },
            );
            carried.push(place);
        }
        self.read_body(b, body, &around)?;
        let yielded = body.terminator().map(Op::operands).unwrap_or_default();
        self.loops[number].end = self.now() + 2;
        for ((place, next), result) in carried.into_iter().zip(yielded).zip(op.results()) {
            let is_there = self.loads.get(&next).is_some_and(|load| load.is_same_element(&place));
            if !is_there {
                self.add_store(
                    Access { time: self.now() + 1, around: around.clone(), ..place.clone() },
                    next,
                );
            }
            self.loads
                .insert(result, Access { time: self.now() + 3, around: outer.to_vec(), ..place });
        }
        Ok(())
    }

    fn read_body(&mut self, b: &Builder<'a>, body: Block<'a>, around: &[usize]) -> Outcome {
        for op in body.ops() {
            self.times.insert(op, self.times.len());
            self.inside.extend(op.results());
            let is_odd = |memory: &Value<'a>| {
                self.is_inside(*memory)
                    || !is_strided(b, memory.ty())
                    || memory.ty().scalar().element().is_some()
            };
            if self.times.len() > MOST_OPS {
                return Err("it is too long");
            } else if op.operands().iter().filter(|operand| operand.ty().is_memref()).any(is_odd) {
                return Err("a memref is made inside it, or is not a strided one of numbers");
            }
            if let Some(inner) = scf::ForOp::of(op) {
                self.read_loop(b, inner, around)?;
            } else if let Some(store) = memref::StoreOp::of(op) {
                let access = self.access(store.memref(), store.indices(), around);
                self.add_store(
                    access.ok_or("the index of a store is not linear in the loops")?,
                    store.value(),
                );
            } else if let Some(load) = memref::LoadOp::of(op) {
                match self.access(load.memref(), load.indices(), around) {
                    Some(access) => drop(self.loads.insert(load.result(), access)),
                    None => self.searched.push(load.memref()),
                }
            } else if matches!(op.dialect(), "arith" | "math" | "complex")
                || is_any!(op, memref::DimOp, scf::YieldOp)
            {
                self.note_index(op);
            } else {
                return Err("it does more than load, compute and store");
            }
        }
        Ok(())
    }

    fn add_store(&mut self, access: Access<'a>, stored: Value<'a>) {
        let mut group = Group { stores: Vec::new(), loads: Vec::new(), ops: Vec::new() };
        let (mut pending, mut seen) = (vec![stored], FxHashSet::default());
        while let Some(value) = pending.pop() {
            match (self.loads.get(&value), value.defining_op()) {
                _ if !self.is_inside(value) || !seen.insert(value) => {}
                (Some(load), _) => group.loads.push((load.clone(), value)),
                (None, Some(op)) => {
                    pending.extend(op.operands());
                    group.ops.push(op);
                }
                (None, None) => {}
            }
        }
        let joins = |last: &mut Group<'a>| {
            let is_apart = |(earlier, _): &(Access<'a>, _)| {
                let is_seen = group
                    .loads
                    .iter()
                    .any(|(load, _)| load.array == earlier.array && load.time > earlier.time);
                earlier.array != access.array && earlier.loops() == access.loops() && !is_seen
            };
            last.around() == access.around && last.stores.iter().all(is_apart)
        };
        if let Some(last) = self.groups.pop_if(joins) {
            group.stores = last.stores;
            group.loads.extend(last.loads.into_iter().filter(|(_, value)| !seen.contains(value)));
            group.ops.extend(last.ops);
        }
        group.stores.push((access, stored));
        group.loads.sort_by_key(|(load, _)| load.time);
        group.ops.sort_by_key(|op| self.times[op]);
        group.ops.dedup();
        self.groups.push(group);
    }
}
