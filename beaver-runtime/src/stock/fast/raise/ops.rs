//! Writes an op for each group of a nest. Each operand is a view with one axis for each loop that moves through it.

use super::super::generic::{Axis, Generic, Operand, has_bounds, loop_index};
use super::super::index::{Condition, Index, Term};
use super::super::kernels::{APART, is_clear};
use super::super::queries::{Result, distinct, types};
use super::factors::multiply_plainly;
use super::nest::{Access, Array, Group, Nest};
use super::sums::Sum;
use beaver_runtime::dialects::{memref, scf};
use beaver_runtime::ir::{Builder, DYNAMIC, MixedSize, Op, Value, ValueMap};

struct Writer<'a, 'w> {
    b: &'a Builder<'a>,
    nest: &'w Nest<'a>,
    values: Vec<Index<'a>>,
    /// The iterations of each loop.
    sizes: Vec<Index<'a>>,
    temporaries: Vec<(Array<'a>, Value<'a>)>,
    /// Equal accesses share a view, by which a kernel knows that they work in place.
    views: Vec<(Access<'a>, Value<'a>)>,
}

fn typed(extent: Index<'_>) -> i64 {
    extent.known().unwrap_or(DYNAMIC)
}

impl<'a> Writer<'a, '_> {
    fn compute(&self, sum: &Sum) -> Index<'a> {
        sum.compute(self.b, &self.values)
    }

    fn temporary(&self, loops: &[usize], like: Value<'a>) -> Result<Value<'a>> {
        let (numbers, values) = MixedSize::split(&Vec::from_iter(
            loops.iter().map(|index| self.sizes[*index].extent()),
        ));
        self.b.alloc(self.b.memref(&numbers, like.ty())?, &values)
    }

    fn memory(&mut self, access: &Access<'a>) -> Result<Value<'a>> {
        let (Array::Given(value) | Array::Carried(value)) = access.array;
        if access.array == Array::Given(value) {
            return Ok(value);
        }
        if let Some((_, known)) = self.temporaries.iter().find(|(array, _)| *array == access.array)
        {
            return Ok(*known);
        }
        let made = self.temporary(&access.loops(), value)?;
        self.temporaries.push((access.array, made));
        Ok(made)
    }

    fn view(&mut self, access: &Access<'a>) -> Result<Value<'a>> {
        let b = self.b;
        let memory = self.memory(access)?;
        if matches!(access.array, Array::Carried(_)) {
            return Ok(memory);
        }
        if let Some((_, view)) = self.views.iter().find(|(known, _)| known.is_same_element(access))
        {
            return Ok(*view);
        }
        let (strides, offset) = memory.ty().strides_and_offset().unwrap_or_default();
        let parts = memref::extract_strided_metadata(b, memory)?;
        let known = |number: i64, value: Value<'a>| {
            if number == DYNAMIC { Index::new(b, value) } else { Index::new(b, number) }
        };
        let strides = Vec::from_iter(
            strides.into_iter().zip(parts.strides()).map(|(number, value)| known(number, value)),
        );
        let reach = |index: Option<usize>| {
            access.indices.iter().zip(&strides).fold(Index::new(b, 0), |reach, (sum, stride)| {
                reach + *stride * self.compute(&sum.factor(index))
            })
        };
        let start = known(offset, parts.offset()) + reach(None);
        let sizes = Vec::from_iter(access.loops().into_iter().map(|index| self.sizes[index]));
        let steps = Vec::from_iter(access.loops().into_iter().map(|index| reach(Some(index))));
        let [numbers, extents] =
            [&sizes, &steps].map(|list| Vec::from_iter(list.iter().copied().map(typed)));
        let ty = b.strided_memref(&numbers, &extents, typed(start), memory.ty().scalar())?;
        let [sizes, steps] =
            [sizes, steps].map(|list| Vec::from_iter(list.into_iter().map(Term::extent)));
        let view = memref::reinterpret_cast(b, memory, &[start.extent()], &sizes, &steps, ty)?;
        self.views.push((access.clone(), view));
        Ok(view)
    }

    fn write(&mut self, group: &Group<'a>) -> Result {
        let (b, around) = (self.b, group.around());
        let axes = |loops: &[usize]| {
            loops
                .iter()
                .filter_map(|index| around.iter().position(|own| own == index))
                .map(Axis::of_loop)
                .collect()
        };
        let mut operand = |access: &Access<'a>| {
            Result::Ok(Operand { value: self.view(access)?, axes: axes(&access.loops()) })
        };
        let outputs =
            group.stores.iter().map(|(store, _)| operand(store)).collect::<Result<Vec<_>>>()?;
        let loaded =
            group.loads.iter().map(|(load, _)| operand(load)).collect::<Result<Vec<_>>>()?;
        let mut inputs = Vec::new();
        for operand in loaded.iter().filter(|operand| !outputs.contains(operand)) {
            if !inputs.contains(operand) {
                inputs.push(operand.clone());
            }
        }
        // A loop that moves through no array takes its size from a view that is not read.
        if !has_bounds(&[&inputs[..], &outputs].concat(), around.len()) {
            let sizes = Vec::from_iter(around.iter().map(|index| self.sizes[*index].extent()));
            let ty =
                b.strided_memref(&MixedSize::split(&sizes).0, &vec![1; sizes.len()], 0, b.i8())?;
            let blank = self.temporary(&[], b.integer(0, b.i8())?)?;
            self.temporaries.push((Array::Given(blank), blank));
            let value = memref::reinterpret_cast(
                b,
                blank,
                &[0.into()],
                &sizes,
                &vec![1.into(); sizes.len()],
                ty,
            )?;
            inputs.push(Operand::whole(value));
        }
        let made = Generic::build(b, (&inputs, &outputs), around.len(), |elements| {
            let element = |operand: &Operand<'a>| {
                elements[inputs.iter().chain(&outputs).position(|own| own == operand).unwrap_or(0)]
            };
            let mut map: ValueMap<'a> = group
                .loads
                .iter()
                .zip(&loaded)
                .map(|((_, value), operand)| (*value, element(operand)))
                .collect();
            let stored = || group.stores.iter().map(|(_, value)| *value);
            for counter in
                distinct(group.ops.iter().copied().flat_map(Op::operands).chain(stored()))
            {
                let Some(index) = self.nest.counters.get(&counter) else { continue };
                let own = &self.nest.loops[*index];
                let so_far = Index::new(
                    b,
                    loop_index(b, around.iter().position(|around| around == index).unwrap_or(0))?,
                );
                map.insert(counter, (so_far * own.step + self.compute(&own.index)).value());
            }
            for op in &group.ops {
                b.clone_op(*op, &mut map)?;
            }
            Ok(stored().map(|value| map.get(value).unwrap_or(value)).collect())
        })?;
        b.set_attribute(*made.op, APART, b.unit())?;
        multiply_plainly(
            b,
            &made,
            &Vec::from_iter(around.iter().map(|index| self.sizes[*index].extent())),
        )
    }

    /// Whether each iteration of a store's loops has an element to itself, where several of them share an axis.
    fn has_own_elements(&self, store: &Access<'a>) -> Result<Condition<'a>> {
        let mut holds = Condition::fixed(self.b, true);
        for sum in &store.indices {
            let mut steps = Vec::from_iter(
                sum.loops()
                    .into_iter()
                    .rev()
                    .map(|index| (index, self.compute(&sum.factor(Some(index))))),
            );
            steps.sort_by_key(|(_, step)| step.known().map_or(i64::MAX, i64::abs));
            let mut reach = Index::new(self.b, 0);
            for (index, step) in steps {
                let step = step.max(step.with(0) - step);
                holds = holds.and(reach.is_below(step))?;
                reach = reach + step * (self.sizes[index] - 1);
            }
        }
        Ok(holds)
    }

    fn may_run(&self) -> Result<Condition<'a>> {
        let given = |access: &Access<'a>| {
            if let Array::Given(memory) = access.array { Some(memory) } else { None }
        };
        let stores =
            || self.nest.groups.iter().flat_map(|group| &group.stores).map(|(store, _)| store);
        let loads = self.nest.groups.iter().flat_map(|group| &group.loads).map(|(load, _)| load);
        let touched = distinct(
            stores().chain(loads).filter_map(given).chain(self.nest.searched.iter().copied()),
        );
        let mut holds = is_clear(self.b, &distinct(stores().filter_map(given)), &touched)?;
        for size in &self.sizes {
            holds = holds.and(size.with(0).is_below(*size))?;
        }
        stores().try_fold(holds, |holds, store| holds.and(self.has_own_elements(store)?))
    }

    /// Writes all ops, and returns the results of the nest.
    fn write_all(&mut self) -> Result<Vec<Value<'a>>> {
        let nest = self.nest;
        for group in &nest.groups {
            self.write(group)?;
        }
        let load =
            |result| self.memory(&nest.loads[&result]).and_then(|memory| self.b.load(memory, &[]));
        let results = nest.op.results().into_iter().map(load).collect();
        self.temporaries
            .iter()
            .try_for_each(|(_, memory)| self.b.dealloc(*memory).map(drop))
            .and(results)
    }
}

pub(super) fn replace<'a>(b: &'a Builder<'a>, nest: &Nest<'a>) -> Result {
    let before = |value: &Value<'a>| {
        let Some(op) = value.defining_op().filter(|_| nest.is_inside(*value)) else {
            return Ok(Index::new(b, *value));
        };
        let mut map = ValueMap::new();
        for constant in op
            .operands()
            .into_iter()
            .filter(|operand| nest.is_inside(*operand))
            .filter_map(Value::defining_op)
        {
            b.clone_op(constant, &mut map)?;
        }
        Ok(Index::new(b, b.clone_op(op, &mut map)?.result(0)?))
    };
    let values = nest.values.iter().map(before).collect::<Result<Vec<_>>>()?;
    let sizes = nest
        .loops
        .iter()
        .map(|each| each.span.compute(b, &values).max(0).div_ceil(each.step))
        .collect();
    let mut writer = Writer { b, nest, values, sizes, temporaries: Vec::new(), views: Vec::new() };
    let may_run = writer.may_run()?;
    let results = match may_run.known() {
        Some(false) => return Ok(()),
        Some(true) => writer.write_all()?,
        None => {
            let plain_loops =
                |b: &Builder<'a>| Ok(b.clone_op(*nest.op, &mut ValueMap::new())?.results());
            scf::r#if(
                b,
                may_run.value()?,
                &types(&nest.op.results()),
                |_| writer.write_all(),
                plain_loops,
            )?
            .results()
        }
    };
    b.replace(*nest.op, &results)
}
