//! The types and values of a random program, and the state of its evaluation.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Class {
    Integer,
    Index,
    Tensor,
    Buffer,
    Vector,
}

/// A size that the type leaves open.
pub(super) const OPEN: usize = 0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ValueType {
    pub(super) class: Class,
    pub(super) bits: u32,
    rank: usize,
    sizes: [usize; 3],
}

pub(super) const I32: ValueType = ValueType::integer(32);
pub(super) const BOOL: ValueType = ValueType::integer(1);
pub(super) const INDEX: ValueType = ValueType { class: Class::Index, ..ValueType::integer(64) };

impl ValueType {
    pub(super) const fn integer(bits: u32) -> Self {
        Self { class: Class::Integer, bits, rank: 0, sizes: [OPEN; 3] }
    }

    pub(super) fn shaped(class: Class, bits: u32, shape: &[usize]) -> Self {
        let sizes = std::array::from_fn(|axis| shape.get(axis).copied().unwrap_or(OPEN));
        Self { class, bits, rank: shape.len(), sizes }
    }

    pub(super) fn shape(&self) -> &[usize] {
        &self.sizes[..self.rank]
    }

    pub(super) fn with_shape(self, shape: &[usize]) -> Self {
        Self::shaped(self.class, self.bits, shape)
    }

    pub(super) fn element(self) -> Self {
        Self::integer(self.bits)
    }

    /// The dialect whose ops take it.
    pub(super) fn dialect(self) -> &'static str {
        match self.class {
            Class::Tensor => "tensor",
            Class::Buffer => "memref",
            _ => "vector",
        }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = |size: &usize| if *size == OPEN { "?x".to_owned() } else { format!("{size}x") };
        match self.class {
            Class::Integer => write!(formatter, "i{}", self.bits),
            Class::Index => formatter.write_str("index"),
            _ => write!(
                formatter,
                "{}<{}i{}>",
                self.dialect(),
                self.shape().iter().map(size).collect::<String>(),
                self.bits
            ),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub(super) number: usize,
    /// Stays the same when other statements are left out.
    pub(super) tag: u64,
    pub(super) kind: ValueType,
    /// The number that an index is written as, where it is a constant.
    pub(super) known: Option<usize>,
}

impl fmt::Display for Variable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "%v{}", self.number)
    }
}

pub(super) fn join<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub(super) fn types(variables: &[Variable]) -> String {
    join(variables.iter().map(|variable| variable.kind))
}

/// As a terminator or a branch lists its operands.
pub(super) fn typed(variables: &[Variable]) -> String {
    format!("{} : {}", join(variables), types(variables))
}

/// As a block or a function lists its arguments.
pub(super) fn declared(variables: &[Variable]) -> String {
    join(variables.iter().map(|variable| format!("{variable}: {}", variable.kind)))
}

/// Unsigned elements in row-major order. A scalar has one, and no sizes.
#[derive(Clone)]
pub(super) struct Data {
    pub(super) sizes: Vec<usize>,
    pub(super) elements: Vec<u64>,
}

impl Data {
    pub(super) fn from_fn(sizes: Vec<usize>, element: impl Fn(&[usize]) -> u64) -> Self {
        let index = |flat: usize| -> Vec<_> {
            (0..sizes.len())
                .map(|axis| flat / sizes[axis + 1..].iter().product::<usize>() % sizes[axis])
                .collect()
        };
        let elements = (0..sizes.iter().product()).map(|flat| element(&index(flat))).collect();
        Self { sizes, elements }
    }

    /// `None` outside the sizes.
    pub(super) fn get(&self, index: &[usize]) -> Option<u64> {
        let flat = index
            .iter()
            .zip(&self.sizes)
            .try_fold(0, |flat, (at, size)| (at < size).then(|| flat * size + at));
        flat.map(|flat| self.elements[flat])
    }

    pub(super) fn at(&self, index: &[usize]) -> u64 {
        self.get(index).expect("the generator keeps every index within its sizes")
    }

    /// A copy in which `change` may give an element anew.
    pub(super) fn changed(&self, change: impl Fn(&[usize]) -> Option<u64>) -> Self {
        Self::from_fn(self.sizes.clone(), |index| change(index).unwrap_or_else(|| self.at(index)))
    }
}

impl From<u64> for Data {
    fn from(scalar: u64) -> Self {
        Self { sizes: Vec::new(), elements: vec![scalar] }
    }
}

/// Two variables share their data if one was bound to the other, which shows only in a memref.
#[derive(Default)]
pub(super) struct Machine {
    values: HashMap<usize, Rc<RefCell<Data>>>,
    pub(super) seen: u32,
}

fn truncated(mut data: Data, bits: u32) -> Data {
    for element in &mut data.elements {
        *element &= u64::MAX >> (64 - bits);
    }
    data
}

impl Machine {
    pub(super) fn data(&self, variable: Variable) -> Data {
        self.values[&variable.number].borrow().clone()
    }

    pub(super) fn scalar(&self, variable: Variable) -> u64 {
        self.values[&variable.number].borrow().elements[0]
    }

    pub(super) fn indices(&self, variables: &[Variable]) -> Vec<usize> {
        variables.iter().map(|variable| self.scalar(*variable) as usize).collect()
    }

    pub(super) fn define(&mut self, variable: Variable, data: impl Into<Data>) {
        self.values.insert(
            variable.number,
            Rc::new(RefCell::new(truncated(data.into(), variable.kind.bits))),
        );
    }

    pub(super) fn overwrite(&mut self, buffer: Variable, data: Data) {
        self.values[&buffer.number].replace(truncated(data, buffer.kind.bits));
    }

    /// All at once, as a branch passes its operands.
    pub(super) fn bind(&mut self, targets: &[Variable], sources: &[Variable]) {
        let values: Vec<_> =
            sources.iter().map(|source| self.values[&source.number].clone()).collect();
        self.values.extend(targets.iter().map(|target| target.number).zip(values));
    }

    pub(super) fn observe(&mut self, value: u64) {
        self.seen = self.seen.wrapping_mul(31).wrapping_add(value as u32);
    }
}
