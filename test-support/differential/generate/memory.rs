//! The program's own memrefs, and vectors.

use super::builder::Builder;
use super::scalars::OPERATORS;
use super::values::{Class, Data, INDEX, Machine, OPEN, ValueType, Variable, join};

/// Every buffer has at least this many elements, so that a vector of as many can be loaded whole.
const SHORTEST: usize = 3;

impl Builder<'_> {
    fn fill_buffer(&mut self, buffer: Variable, from: usize) {
        let value = self.integer(buffer.kind.element());
        let kind = buffer.kind;
        let n = self.number();
        let start = self.constant(INDEX, from);
        let end = self.sizes(buffer)[0];
        let step = self.constant(INDEX, 1);
        let text = format!(
            "scf.for %i{n} = {start} to {end} step {step} {{\nmemref.store {value}, {buffer}[%i{n}] : {kind}\n}}"
        );
        self.emit(text, move |m| {
            m.overwrite(
                buffer,
                m.data(buffer).changed(|at| (at[0] >= from).then(|| m.scalar(value))),
            )
        });
    }

    pub(super) fn new_buffer(&mut self) -> Variable {
        let kind = ValueType::shaped(Class::Buffer, self.width(), &[OPEN]);
        let size = self.small(SHORTEST, 4);
        let place = self.one_of(&["alloc", "alloc", "alloca"]);
        let mut buffer = self.op(kind, format!("memref.{place}({size}) : {kind}"), move |m| {
            Data::from_fn(m.indices(&[size]), |_| 0)
        });
        self.fill_buffer(buffer, 0);
        if place == "alloc" && self.one_in(3) {
            let old = buffer;
            let size = self.small(SHORTEST, 8);
            buffer = self.op(
                kind,
                format!("memref.realloc {old}({size}) : {kind} to {kind}"),
                move |m| Data::from_fn(m.indices(&[size]), |at| m.data(old).get(at).unwrap_or(0)),
            );
            self.fill_buffer(buffer, SHORTEST);
        }
        self.scope.push(buffer);
        self.allocated.extend((place == "alloc").then_some(buffer));
        buffer
    }

    /// Frees the buffers that the current region allocated.
    pub(super) fn free_buffers(&mut self) {
        for buffer in std::mem::take(&mut self.allocated) {
            self.emit(format!("memref.dealloc {buffer} : {}", buffer.kind), |_| {});
        }
    }

    fn buffer(&mut self) -> Variable {
        self.find_or(|kind| kind.class == Class::Buffer, Self::new_buffer)
    }

    fn tensor_or_buffer(&mut self) -> Variable {
        if self.one_in(3) { self.buffer() } else { self.tensor() }
    }

    pub(super) fn read_vector(&mut self) -> Variable {
        let source = self.tensor_or_buffer();
        self.vector_from(source)
    }

    fn vector_from(&mut self, source: Variable) -> Variable {
        let shape: &[usize] = if source.kind.shape().len() == 2 && self.one_in(2) {
            &[2, SHORTEST]
        } else {
            &[SHORTEST]
        };
        let kind = ValueType::shaped(Class::Vector, source.kind.bits, shape);
        let padding = self.integer(source.kind.element());
        let is_whole = source.kind.class == Class::Buffer && self.one_in(2);
        let start = if is_whole { vec![self.constant(INDEX, 0)] } else { self.position(source) };
        let op = if is_whole {
            format!("vector.load {source}[{}]", start[0])
        } else {
            format!("vector.transfer_read {source}[{}], {padding}", join(&start))
        };
        self.shared(kind, format!("{op} : {}, {kind}", source.kind), move |m| {
            Data::from_fn(shape.to_vec(), |lane| {
                let mut at = m.indices(&start);
                for (at, lane) in at.iter_mut().rev().zip(lane.iter().rev()) {
                    *at += lane;
                }
                m.data(source).get(&at).unwrap_or(m.scalar(padding))
            })
        })
    }
}

pub(super) fn access(b: &mut Builder<'_>) {
    let buffer = b.buffer();
    let kind = buffer.kind;
    let to = b.position(buffer)[0];
    let from = b.position(buffer)[0];
    let value = b.integer(buffer.kind.element());
    b.emit(format!("memref.store {value}, {buffer}[{to}] : {kind}"), move |m| {
        m.overwrite(
            buffer,
            m.data(buffer).changed(|at| (at == m.indices(&[to])).then(|| m.scalar(value))),
        );
    });
    let loaded = b.op(value.kind, format!("memref.load {buffer}[{from}] : {kind}"), move |m| {
        m.data(buffer).at(&m.indices(&[from]))
    });
    b.observe(loaded);
}

/// Takes a buffer's elements into a tensor, or a tensor's into a buffer that it then writes.
pub(super) fn exchange(b: &mut Builder<'_>) {
    let buffer = if b.one_in(2) {
        b.buffer()
    } else {
        let tensor = b.tensor();
        let kind = ValueType::shaped(Class::Buffer, tensor.kind.bits, tensor.kind.shape());
        let buffer = b.op(
            kind,
            format!("bufferization.to_buffer {tensor} : {} to {kind}", tensor.kind),
            move |m| m.data(tensor),
        );
        let position = b.position(buffer);
        let value = b.integer(kind.element());
        b.emit(format!("memref.store {value}, {buffer}[{}] : {kind}", join(&position)), move |m| {
            m.overwrite(
                buffer,
                m.data(buffer).changed(|at| (at == m.indices(&position)).then(|| m.scalar(value))),
            );
        });
        buffer
    };
    let kind = ValueType::shaped(Class::Tensor, buffer.kind.bits, buffer.kind.shape());
    b.shared(
        kind,
        format!("bufferization.to_tensor {buffer} : {} to {kind}", buffer.kind),
        move |m| m.data(buffer),
    );
}

pub(super) fn write_vector(b: &mut Builder<'_>) {
    let target = b.tensor_or_buffer();
    let fits = |kind: ValueType| {
        kind.class == Class::Vector
            && kind.bits == target.kind.bits
            && kind.shape().len() <= target.kind.shape().len()
    };
    let mut vector = b.find_or(fits, |b| b.vector_from(target));
    let operator = b.one_of(&OPERATORS);
    if b.one_in(2) {
        vector = b.binary(operator, vector, vector);
    }
    let is_whole = target.kind.class == Class::Buffer && b.one_in(2);
    let zero = vec![b.constant(INDEX, 0); target.kind.shape().len()];
    let start = if is_whole || b.one_in(2) { zero } else { b.position(target) };
    let mask = (!is_whole && b.one_in(3))
        .then(|| b.convert(vector, ValueType::shaped(Class::Vector, 1, vector.kind.shape())));
    let masked: String = mask.iter().map(|mask| format!(", {mask}")).collect();
    let text = match is_whole {
        true => format!(
            "vector.store {vector}, {target}[{}] : {}, {}",
            start[0], target.kind, vector.kind
        ),
        false => format!(
            "vector.transfer_write {vector}, {target}[{}]{masked} : {}, {}",
            join(&start),
            vector.kind,
            target.kind
        ),
    };
    let written = move |m: &Machine| {
        m.data(target).changed(|at| {
            let lane: Vec<_> = at
                .iter()
                .zip(m.indices(&start))
                .map(|(at, start)| at.wrapping_sub(start))
                .collect();
            let (outer, inner) = lane.split_at(lane.len() - vector.kind.shape().len());
            let is_on = mask.is_none_or(|mask| m.data(mask).get(inner) == Some(1));
            if is_on && outer.iter().all(|offset| *offset == 0) {
                m.data(vector).get(inner)
            } else {
                None
            }
        })
    };
    if target.kind.class == Class::Tensor {
        b.shared(target.kind, text, written);
    } else {
        b.emit(text, move |m| m.overwrite(target, written(m)));
    }
}

/// Sets and reads lanes at computed positions, in up to three axes.
pub(super) fn index_vector(b: &mut Builder<'_>) {
    let mut vector = b.find_or(|kind| kind.class == Class::Vector, Builder::read_vector);
    if vector.kind.shape().len() < 3 && b.one_in(2) {
        let row = vector;
        let kind = vector.kind.with_shape(&[&[2], vector.kind.shape()].concat());
        vector = b.op(kind, format!("vector.broadcast {row} : {} to {kind}", row.kind), move |m| {
            Data::from_fn(kind.shape().to_vec(), |at| m.data(row).at(&at[1..]))
        });
    }
    let kind = vector.kind;
    let to = b.position(vector);
    let from = b.position(vector);
    let value = b.integer(vector.kind.element());
    let changed = b.shared(
        kind,
        format!("vector.insert {value}, {vector}[{}] : {} into {kind}", join(&to), value.kind),
        move |m| m.data(vector).changed(|at| (at == m.indices(&to)).then(|| m.scalar(value))),
    );
    let lane = b.op(
        value.kind,
        format!("vector.extract {changed}[{}] : {} from {kind}", join(&from), value.kind),
        move |m| m.data(changed).at(&m.indices(&from)),
    );
    let text = format!(
        "vector.multi_reduction <add>, {changed}, {lane} [{}] : {kind} to {}",
        join(0..kind.shape().len()),
        value.kind
    );
    let sum = b.op(value.kind, text, move |m| {
        m.scalar(lane) + m.data(changed).elements.iter().sum::<u64>()
    });
    b.observe(sum);
}
