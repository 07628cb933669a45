//! Makes, slices and observes tensors of one or two axes, none of which is ever empty.

use super::builder::Builder;
use super::scalars::{ADD, DIVIDE_UP, MINIMUM, OPERATORS, SUBTRACT};
use super::values::{Class, Data, INDEX, OPEN, ValueType, Variable, declared, join};

/// A part of a tensor.
#[derive(Clone)]
pub(super) struct Window {
    pub(super) offsets: Vec<Variable>,
    pub(super) sizes: Vec<Variable>,
    pub(super) strides: Vec<usize>,
}

fn known_sizes(sizes: &[Variable]) -> Vec<usize> {
    sizes.iter().map(|size| size.known.unwrap_or(OPEN)).collect()
}

pub(super) fn mixed(indices: &[Variable]) -> String {
    join(
        indices
            .iter()
            .map(|index| index.known.map_or_else(|| index.to_string(), |known| known.to_string())),
    )
}

impl std::fmt::Display for Window {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "[{}] [{}] [{}]",
            mixed(&self.offsets),
            mixed(&self.sizes),
            join(&self.strides)
        )
    }
}

/// The sizes that the type of a tensor with these sizes leaves open.
fn open(sizes: &[Variable]) -> String {
    join(sizes.iter().filter(|size| size.known.is_none()))
}

impl Builder<'_> {
    pub(super) fn width(&mut self) -> u32 {
        self.one_of(&[32, 32, 32, 32, 8, 4, 1, 24])
    }

    pub(super) fn sizes(&mut self, shaped: Variable) -> Vec<Variable> {
        let mut size = |(axis, known): (usize, &usize)| {
            self.apart(|b| {
                if *known != OPEN {
                    return b.constant(INDEX, *known);
                }
                let text = format!(
                    "{}.dim {shaped}, {} : {}",
                    shaped.kind.dialect(),
                    b.constant(INDEX, axis),
                    shaped.kind
                );
                b.op(INDEX, text, move |m| m.data(shaped).sizes[axis] as u64)
            })
        };
        shaped.kind.shape().iter().enumerate().map(&mut size).collect()
    }

    pub(super) fn position(&mut self, shaped: Variable) -> Vec<Variable> {
        self.apart(|b| b.sizes(shaped).into_iter().map(|size| b.index_below(size)).collect())
    }

    /// Its elements mean nothing, so it must be overwritten.
    pub(super) fn empty(&mut self, bits: u32, sizes: Vec<Variable>) -> Variable {
        let kind = ValueType::shaped(Class::Tensor, bits, &known_sizes(&sizes));
        self.op(kind, format!("tensor.empty({}) : {kind}", open(&sizes)), move |m| {
            Data::from_fn(m.indices(&sizes), |_| 0)
        })
    }

    pub(super) fn filled(&mut self, into: Variable) -> Variable {
        let kind = into.kind;
        let value = self.integer(into.kind.element());
        let text =
            format!("linalg.fill ins({value} : {}) outs({into} : {kind}) -> {kind}", value.kind);
        self.shared(kind, text, move |m| m.data(into).changed(|_| Some(m.scalar(value))))
    }

    pub(super) fn new_tensor(&mut self) -> Variable {
        let bits = self.width();
        let rank = self.one_of(&[1, 1, 2]);
        let length = self.one_of(&[3, 4]);
        let sizes = (0..rank)
            .map(|_| {
                if self.one_in(2) {
                    self.constant(INDEX, if rank == 1 { length } else { 2 })
                } else {
                    self.small(1, 5)
                }
            })
            .collect();
        self.tensor_of(bits, sizes)
    }

    pub(super) fn tensor_of(&mut self, bits: u32, sizes: Vec<Variable>) -> Variable {
        let shape = known_sizes(&sizes);
        let first = self.integer(ValueType::integer(bits));
        let kind = ValueType::shaped(Class::Tensor, bits, &shape);
        match (self.below(5), &shape[..]) {
            (0, &[count]) if count != OPEN => {
                let elements: Vec<_> =
                    (0..count).map(|_| self.below(1 << bits.min(7)) as u64).collect();
                let text = format!("arith.constant dense<[{}]> : {kind}", join(&elements));
                self.shared(kind, text, move |_| Data {
                    sizes: vec![count],
                    elements: elements.clone(),
                })
            }
            (1, _) if !shape.contains(&OPEN) => {
                let elements: Vec<_> =
                    (0..shape.iter().product()).map(|_| self.integer(first.kind)).collect();
                self.shared(
                    kind,
                    format!("tensor.from_elements {} : {kind}", join(&elements)),
                    move |m| Data {
                        sizes: shape.clone(),
                        elements: elements.iter().map(|element| m.scalar(*element)).collect(),
                    },
                )
            }
            (2, _) => {
                let dynamic = if shape.contains(&OPEN) {
                    format!("[{}]", open(&sizes))
                } else {
                    String::new()
                };
                self.shared(kind, format!("tensor.splat {first}{dynamic} : {kind}"), move |m| {
                    Data::from_fn(m.indices(&sizes), |_| m.scalar(first))
                })
            }
            (3, _) => {
                let empty = self.empty(bits, sizes);
                self.filled(empty)
            }
            _ => {
                let index = self.like(&sizes);
                let (body, element) = self.region(false, |b| {
                    let sum = b.binary(ADD, index[0], index[index.len() - 1]);
                    let sum = b.binary(ADD, sum, index[0]);
                    let sum = b.convert(sum, first.kind);
                    b.binary(ADD, sum, first)
                });
                let text = format!(
                    "tensor.generate {} {{\n^bb0({}):\n{}tensor.yield {element} : {}\n}} : {kind}",
                    open(&sizes),
                    declared(&index),
                    body.text,
                    first.kind
                );
                self.shared(kind, text, move |m| {
                    Data::from_fn(m.indices(&sizes), |at| {
                        m.scalar(first) + (2 * at[0] + at[at.len() - 1]) as u64
                    })
                })
            }
        }
    }

    /// Another tensor with the same element and rank, or the same one.
    pub(super) fn relative(&mut self, tensor: Variable) -> Variable {
        let ValueType { class, bits, .. } = tensor.kind;
        self.find(|kind| {
            (kind.class, kind.bits, kind.shape().len()) == (class, bits, tensor.kind.shape().len())
        })
        .unwrap_or(tensor)
    }

    pub(super) fn window(&mut self, tensor: Variable) -> Window {
        let mut window = Window { offsets: Vec::new(), sizes: Vec::new(), strides: Vec::new() };
        for size in self.sizes(tensor) {
            self.apart(|b| {
                let offset = b.index_below(size);
                let stride = b.one_of(&[1, 1, 2]);
                let room = match size.known.zip(offset.known) {
                    Some((size, offset)) => b.constant(INDEX, (size - offset).div_ceil(stride)),
                    None => {
                        let rest = b.binary(SUBTRACT, size, offset);
                        let stride = b.constant(INDEX, stride);
                        b.binary(DIVIDE_UP, rest, stride)
                    }
                };
                let less = b.index_below(room);
                window.sizes.push(if b.one_in(2) { room } else { b.plus(less, 1) });
                window.offsets.push(offset);
                window.strides.push(stride);
            });
        }
        window
    }

    pub(super) fn minimum(&mut self, left: Variable, right: Variable) -> Variable {
        match left.known.zip(right.known) {
            Some((left, right)) => self.constant(INDEX, left.min(right)),
            None => self.binary(MINIMUM, left, right),
        }
    }

    /// Windows of one size into each tensor.
    pub(super) fn matching<const N: usize>(&mut self, tensors: [Variable; N]) -> [Window; N] {
        let mut windows = tensors.map(|tensor| self.apart(|b| b.window(tensor)));
        for axis in 0..windows[0].sizes.len() {
            let least = windows[1..].iter().fold(windows[0].sizes[axis], |least, other| {
                self.minimum(least, other.sizes[axis])
            });
            for window in &mut windows {
                window.sizes[axis] = least;
            }
        }
        windows
    }

    pub(super) fn slice(&mut self, tensor: Variable, window: Window) -> Variable {
        let kind = tensor.kind.with_shape(&known_sizes(&window.sizes));
        self.shared(
            kind,
            format!("tensor.extract_slice {tensor}{window} : {} to {kind}", tensor.kind),
            move |m| {
                let source = m.data(tensor);
                let offsets = m.indices(&window.offsets);
                Data::from_fn(m.indices(&window.sizes), |at| {
                    source.at(&(0..at.len())
                        .map(|axis| offsets[axis] + at[axis] * window.strides[axis])
                        .collect::<Vec<_>>())
                })
            },
        )
    }

    pub(super) fn with_slice(
        &mut self,
        tensor: Variable,
        window: Window,
        part: Variable,
    ) -> Variable {
        let text = format!(
            "tensor.insert_slice {part} into {tensor}{window} : {} into {}",
            part.kind, tensor.kind
        );
        self.shared(tensor.kind, text, move |m| {
            let part = m.data(part);
            let offsets = m.indices(&window.offsets);
            m.data(tensor).changed(|at| {
                let inner = |axis: usize| {
                    let from_start = at[axis].checked_sub(offsets[axis])?;
                    let stride = window.strides[axis];
                    from_start.is_multiple_of(stride).then_some(from_start / stride)
                };
                part.get(&(0..at.len()).map(inner).collect::<Option<Vec<_>>>()?)
            })
        })
    }

    /// Combines two tensors into a third of the same sizes, whose old elements it may use as well.
    pub(super) fn combine(
        &mut self,
        left: Variable,
        right: Variable,
        into: Variable,
        accumulates: bool,
    ) -> Variable {
        let (name, apply) = self.one_of(&OPERATORS);
        let element = into.kind.element();
        let rank = into.kind.shape().len();
        let axes = join((0..rank).map(|axis| format!("d{axis}")));
        let text = format!(
            "linalg.generic {{indexing_maps = [{}], iterator_types = [{}]}} ins({left}, {right} : {}, {}) outs({into} : {}) {{\n\
            ^bb0(%a: {element}, %b: {element}, %old: {element}):\n%new = {name} %a, %b : {element}\n%sum = arith.addi %new, %old : {element}\n\
            linalg.yield {} : {element}\n}} -> {}",
            join(vec![format!("affine_map<({axes}) -> ({axes})>"); 3]),
            join(vec!["\"parallel\""; rank]),
            left.kind,
            right.kind,
            into.kind,
            if accumulates { "%sum" } else { "%new" },
            into.kind
        );
        self.shared(into.kind, text, move |m| {
            let [left, right, old] = [left, right, into].map(|tensor| m.data(tensor));
            old.changed(|at| {
                Some(apply(left.at(at), right.at(at)).wrapping_add(if accumulates {
                    old.at(at)
                } else {
                    0
                }))
            })
        })
    }

    pub(super) fn recast(&mut self, tensor: Variable, shape: &[usize]) -> Variable {
        let kind = tensor.kind.with_shape(shape);
        self.shared(kind, format!("tensor.cast {tensor} : {} to {kind}", tensor.kind), move |m| {
            m.data(tensor)
        })
    }

    pub(super) fn observe_a_tensor(&mut self) {
        let tensor = self.tensor();
        let kind = tensor.kind;
        let rank = tensor.kind.shape().len();
        if !self.observers.contains_key(&kind) {
            let number = self.number();
            let mut body = String::new();
            for axis in 0..rank {
                body += &format!(
                    "%n{axis} = tensor.dim %t, %c{axis} : {kind}\nscf.for %i{axis} = %c0 to %n{axis} step %c1 {{\n"
                );
            }
            let widen = if kind.bits == 32 { "bitcast" } else { "extui" };
            self.declarations += &format!(
                "func.func private @observe{number}(%t: {kind}) {{\n%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n{body}\
                %x = tensor.extract %t[{}] : {kind}\n%y = arith.{widen} %x : {} to i32\nfunc.call @observe(%y) : (i32) -> ()\n{}return\n}}\n",
                join((0..rank).map(|axis| format!("%i{axis}"))),
                kind.element(),
                "}\n".repeat(rank)
            );
            self.observers.insert(kind, number);
        }
        self.emit(
            format!("func.call @observe{}({tensor}) : ({kind}) -> ()", self.observers[&kind]),
            move |m| {
                for element in m.data(tensor).elements {
                    m.observe(element);
                }
            },
        );
    }
}
