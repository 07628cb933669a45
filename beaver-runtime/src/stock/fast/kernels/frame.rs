//! The inside of a kernel: the sizes of its loops, and its operands as addresses that are linear in them.
//!
//! Each operand is a flat buffer, a start, and a stride for each loop. Loops that move through every operand as one are
//! joined into a run, so that a kernel sees the same few loops whatever the layout.

use super::super::generic::Operand;
use super::super::index::{Index, Part, fold};
use super::super::queries::{Result, bytes_of, zero};
use super::super::reuse::SMALLEST_KEPT;
use super::kernel::{Kernel, Step};
use super::vectorize;
use beaver_runtime::dialects::{memref, vector};
use beaver_runtime::ir::{Builder, DYNAMIC, Type, Value, ValueMap};

/// The bytes of a cache line.
const ALIGNMENT: i64 = 64;

/// An operand inside a kernel.
pub(super) struct Access<'a> {
    /// All of its allocation, with one axis. For a scalar, it is that.
    pub(super) memory: Value<'a>,
    /// Where its element is when every index is zero.
    pub(super) start: Index<'a>,
    /// How far each loop moves in it.
    pub(super) steps: Vec<Index<'a>>,
}

/// Loops that count as one, because each goes on where the next inner one ends.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    /// The innermost of them, whose steps it takes.
    pub(super) index: usize,
    pub(super) size: Index<'a>,
}

/// So many iterations of one loop at once.
#[derive(Clone, Copy)]
pub(super) struct Lanes {
    pub(super) count: i64,
    pub(super) along: usize,
}

/// One iteration of a kernel, or with `lanes` a few neighbouring ones.
#[derive(Clone, Copy)]
pub(super) struct Point<'a, 'p> {
    pub(super) offset: &'p dyn Fn(&Access<'a>) -> Index<'a>,
    /// The index of each loop. It may be empty if no body asks for one.
    pub(super) indices: &'p [Index<'a>],
    pub(super) lanes: Option<Lanes>,
}

pub(super) struct Frame<'a> {
    pub(super) b: &'a Builder<'a>,
    pub(super) part: Part<'a>,
    sizes: Vec<Index<'a>>,
    accesses: Vec<(Operand<'a>, Access<'a>)>,
    stand_ins: ValueMap<'a>,
}

impl<'a> Access<'a> {
    fn of(b: &'a Builder<'a>, operand: &Operand<'a>, loop_count: usize) -> Result<Self> {
        const ANY_LENGTH: i64 = i32::MAX as i64;
        let value = operand.value;
        let zero = Index::new(b, 0);
        let Some((strides, offset)) = value.ty().strides_and_offset() else {
            return Ok(Self { memory: value, start: zero, steps: vec![zero; loop_count] });
        };
        let parts = memref::extract_strided_metadata(b, value)?;
        let flat = b.memref(&[ANY_LENGTH], value.ty().scalar())?;
        let [start, length, step] = [0, ANY_LENGTH, 1].map(|number| [number.into()]);
        let memory =
            memref::reinterpret_cast(b, parts.base_buffer(), &start, &length, &step, flat)?;
        let known = |number: i64, value: Value<'a>| {
            if number == DYNAMIC { zero.with(value) } else { zero.with(number) }
        };
        let strides = Vec::from_iter(
            strides.iter().zip(parts.strides()).map(|(number, value)| known(*number, value)),
        );
        let along = || operand.axes.iter().zip(&strides);
        Ok(Self {
            memory,
            start: along().fold(known(offset, parts.offset()), |sum, (axis, stride)| {
                sum + *stride * axis.offset
            }),
            steps: (0..loop_count)
                .map(|index| {
                    along().fold(zero, |sum, (axis, stride)| sum + *stride * axis.factor(index))
                })
                .collect(),
        })
    }

    /// How far the indices of these runs move in it.
    pub(super) fn offset(&self, runs: &[Run<'a>], indices: &[Index<'a>]) -> Index<'a> {
        runs.iter()
            .zip(indices)
            .fold(self.start.with(0), |sum, (run, index)| sum + *index * self.steps[run.index])
    }
}

impl<'a> Frame<'a> {
    pub(super) fn new(
        b: &'a Builder<'a>,
        kernel: &Kernel<'a>,
        stand_ins: ValueMap<'a>,
        part: Part<'a>,
    ) -> Result<Self> {
        let stand_in = |value| stand_ins.get(value).unwrap_or(value);
        let sizes = kernel.sizes(b, stand_in)?;
        let mut accesses = Vec::<(Operand<'a>, _)>::new();
        for operand in kernel.steps().flat_map(|step| &step.operands) {
            if accesses.iter().all(|(known, _)| known != operand) {
                let inner = Operand { value: stand_in(operand.value), axes: operand.axes.clone() };
                accesses.push((operand.clone(), Access::of(b, &inner, sizes.len())?));
            }
        }
        Ok(Self { b, part, sizes, accesses, stand_ins })
    }

    pub(super) fn index(&self, number: i64) -> Index<'a> {
        Index::new(self.b, number)
    }

    pub(super) fn access(&self, operand: &Operand<'a>) -> &Access<'a> {
        &self
            .accesses
            .iter()
            .find(|(known, _)| known == operand)
            .expect("it is an operand of the kernel")
            .1
    }

    pub(super) fn extent(&self, loops: &[usize]) -> Index<'a> {
        loops.iter().fold(self.index(1), |count, index| count * self.sizes[*index])
    }

    /// Each of `loops` by itself.
    pub(super) fn apart(&self, loops: &[usize]) -> Vec<Run<'a>> {
        loops.iter().map(|index| Run { index: *index, size: self.sizes[*index] }).collect()
    }

    /// The fewest runs that move through each of `accesses` as `loops` do.
    pub(super) fn runs(&self, loops: &[usize], accesses: &[&Access<'a>]) -> Vec<Run<'a>> {
        let goes_on = |outer: &usize, inner: &usize| {
            accesses.iter().all(|access| {
                match [*outer, *inner].map(|index| access.steps[index].known()) {
                    [Some(0), Some(0)] => true,
                    [Some(long), Some(short)] => {
                        self.sizes[*inner].known().and_then(|size| size.checked_mul(short))
                            == Some(long)
                    }
                    _ => false,
                }
            })
        };
        loops
            .chunk_by(goes_on)
            .map(|run| Run { index: run[run.len() - 1], size: self.extent(run) })
            .collect()
    }

    /// The offset in `access` of an iteration of `loops`, which count as one axis.
    pub(super) fn offset(
        &self,
        access: &Access<'a>,
        loops: &[usize],
        position: Index<'a>,
    ) -> Index<'a> {
        let runs = self.runs(loops, &[access]);
        access.offset(&runs, &position.digits(&Vec::from_iter(runs.iter().map(|run| run.size))))
    }

    /// Room for a few elements, which starts at a cache line. It must be asked for outside any loop.
    pub(super) fn stack(&self, count: i64, element: Type<'a>) -> Result<Value<'a>> {
        let memory = self.b.alloca(self.b.memref(&[count], element)?, &[])?;
        memory.op_as::<memref::AllocaOp>()?.set_alignment(self.b, Some(ALIGNMENT))?;
        Ok(memory)
    }

    /// The same for any count. It is on the stack, or else large enough to be kept for the next call.
    pub(super) fn scratch(&self, count: Index<'a>, element: Type<'a>) -> Result<Value<'a>> {
        let least = SMALLEST_KEPT / bytes_of(element).unwrap_or(1);
        if let Some(count) = count.known().filter(|count| *count < least) {
            return self.stack(count, element);
        }
        let memory =
            self.b.alloc(self.b.memref(&[DYNAMIC], element)?, &[count.max(least).value()])?;
        memory.op_as::<memref::AllocOp>()?.set_alignment(self.b, Some(ALIGNMENT))?;
        Ok(memory)
    }

    pub(super) fn release(&self, scratch: Value<'a>) -> Result {
        if scratch.defined_by::<memref::AllocOp>().is_some() {
            self.b.dealloc(scratch)?;
        }
        Ok(())
    }

    pub(super) fn load(
        &self,
        memory: Value<'a>,
        address: Index<'a>,
        lanes: Option<i64>,
    ) -> Result<Value<'a>> {
        let at = [address.value()];
        match lanes {
            Some(count) => vector::load(
                self.b,
                memory,
                &at,
                vectorize::vector(self.b, count, memory.ty().scalar())?,
            ),
            None => memref::load(self.b, memory, &at),
        }
    }

    /// A vector of which only the first `count` lanes are read. The others are zero.
    pub(super) fn load_some(
        &self,
        memory: Value<'a>,
        address: Index<'a>,
        lanes: i64,
        count: Index<'a>,
    ) -> Result<Value<'a>> {
        let (b, element) = (self.b, memory.ty().scalar());
        let mask = vector::create_mask(b, &[count.value()], vectorize::vector(b, lanes, b.i1())?)?;
        let zero = vectorize::spread(b, lanes, zero(b, element)?)?;
        vector::maskedload(b, memory, &[address.value()], mask, zero, zero.ty())
    }

    pub(super) fn store(&self, value: Value<'a>, memory: Value<'a>, address: Index<'a>) -> Result {
        if value.ty() == memory.ty().scalar() {
            memref::store(self.b, value, memory, &[address.value()]).map(drop)
        } else {
            vector::store(self.b, value, memory, &[address.value()]).map(drop)
        }
    }

    /// With lanes, the operand must be contiguous along them, or else not move with them, and then this is a scalar.
    pub(super) fn read(&self, operand: &Operand<'a>, at: Point<'a, '_>) -> Result<Value<'a>> {
        let access = self.access(operand);
        let moving = at.lanes.filter(|lanes| operand.uses(lanes.along)).map(|lanes| lanes.count);
        match access.memory.ty().is_memref() {
            true => self.load(access.memory, access.start + (at.offset)(access), moving),
            false => Ok(access.memory),
        }
    }

    /// What the outputs of `step` hold.
    pub(super) fn read_outputs(
        &self,
        step: &Step<'a>,
        at: Point<'a, '_>,
    ) -> Result<Vec<Value<'a>>> {
        step.operands[step.nest.input_count..].iter().map(|output| self.read(output, at)).collect()
    }

    pub(super) fn write_outputs(
        &self,
        step: &Step<'a>,
        values: &[Value<'a>],
        at: Point<'a, '_>,
    ) -> Result {
        let accesses =
            step.operands[step.nest.input_count..].iter().map(|output| self.access(output));
        for (access, value) in accesses.zip(values) {
            self.store(*value, access.memory, access.start + (at.offset)(access))?;
        }
        Ok(())
    }

    /// The next value of each output of `step`. Without `so_far`, it reads those that it needs from memory.
    pub(super) fn compute(
        &self,
        step: &Step<'a>,
        so_far: Option<&[Value<'a>]>,
        at: Point<'a, '_>,
    ) -> Result<Vec<Value<'a>>> {
        let element = |position: usize| {
            let held = so_far.zip(step.output_at(position)).map(|(values, output)| values[output]);
            held.map_or_else(|| self.read(&step.operands[position], at), Ok)
        };
        self.evaluate(step, &step.nest.yielded(), &element, at)
    }

    /// Values of the body of `step`, given the `element` of each operand that they need.
    pub(super) fn evaluate(
        &self,
        step: &Step<'a>,
        wanted: &[Value<'a>],
        element: &dyn Fn(usize) -> Result<Value<'a>>,
        at: Point<'a, '_>,
    ) -> Result<Vec<Value<'a>>> {
        let nest = &step.nest;
        let arguments = nest.body.arguments();
        let mut elements = self.stand_ins.clone();
        for position in nest.operands_for(wanted) {
            elements.insert(arguments[position], element(position)?);
        }
        let position =
            |index: usize| Ok(step.loops[index].at(self.b, |own| Ok(at.indices[own]))?.value());
        match at.lanes {
            Some(Lanes { count, along }) => {
                vectorize::compute(self.b, (nest, wanted), (count, along), elements, &position)
            }
            None => nest.compute(self.b, wanted, elements, &position),
        }
    }
}

pub(super) type Body<'a, 'b> = dyn Fn(&[Index<'a>], &[Value<'a>]) -> Result<Vec<Value<'a>>> + 'b;

/// Nests a loop for each of `runs`. `body` gets `outer` and their indices, and the values so far, and returns the next.
pub(super) fn fold_runs<'a>(
    runs: &[Run<'a>],
    outer: &[Index<'a>],
    first: &[Value<'a>],
    body: &Body<'a, '_>,
) -> Result<Vec<Value<'a>>> {
    let Some((run, inner)) = runs.split_first() else { return body(outer, first) };
    fold(run.size.range(), first, |index, so_far| {
        fold_runs(inner, &[outer, &[index]].concat(), so_far, body)
    })
}
