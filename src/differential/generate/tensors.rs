//! Statements on tensors of one or two axes, none of which is ever empty.

use super::builder::Builder;
use super::scalars::{ADD, DIVIDE_UP, MINIMUM, OPERATORS, SUBTRACT};
use super::values::{Class, Data, INDEX, Kind, OPEN, Variable, declared, join};

/// A part of a tensor.
#[derive(Clone)]
struct Window {
    offsets: Vec<Variable>,
    sizes: Vec<Variable>,
    strides: Vec<usize>,
}

fn known_sizes(sizes: &[Variable]) -> Vec<usize> {
    sizes.iter().map(|size| size.known.unwrap_or(OPEN)).collect()
}

fn mixed(indices: &[Variable]) -> String {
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
    fn empty(&mut self, bits: u32, sizes: Vec<Variable>) -> Variable {
        let kind = Kind::shaped(Class::Tensor, bits, &known_sizes(&sizes));
        self.op(kind, format!("tensor.empty({}) : {kind}", open(&sizes)), move |m| {
            Data::from_fn(m.indices(&sizes), |_| 0)
        })
    }

    fn filled(&mut self, into: Variable) -> Variable {
        let (kind, value) = (into.kind, self.integer(into.kind.element()));
        let text =
            format!("linalg.fill ins({value} : {}) outs({into} : {kind}) -> {kind}", value.kind);
        self.shared(kind, text, move |m| m.data(into).changed(|_| Some(m.scalar(value))))
    }

    pub(super) fn new_tensor(&mut self) -> Variable {
        let (bits, rank, length) = (self.width(), self.one_of(&[1, 1, 2]), self.one_of(&[3, 4]));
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
        let (shape, first) = (known_sizes(&sizes), self.integer(Kind::integer(bits)));
        let kind = Kind::shaped(Class::Tensor, bits, &shape);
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
    fn relative(&mut self, tensor: Variable) -> Variable {
        let Kind { class, bits, .. } = tensor.kind;
        self.find(|kind| {
            (kind.class, kind.bits, kind.shape().len()) == (class, bits, tensor.kind.shape().len())
        })
        .unwrap_or(tensor)
    }

    fn window(&mut self, tensor: Variable) -> Window {
        let mut window = Window { offsets: Vec::new(), sizes: Vec::new(), strides: Vec::new() };
        for size in self.sizes(tensor) {
            self.apart(|b| {
                let (offset, stride) = (b.index_below(size), b.one_of(&[1, 1, 2]));
                let room = match size.known.zip(offset.known) {
                    Some((size, offset)) => b.constant(INDEX, (size - offset).div_ceil(stride)),
                    None => {
                        let (rest, stride) =
                            (b.binary(SUBTRACT, size, offset), b.constant(INDEX, stride));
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

    fn minimum(&mut self, left: Variable, right: Variable) -> Variable {
        match left.known.zip(right.known) {
            Some((left, right)) => self.constant(INDEX, left.min(right)),
            None => self.binary(MINIMUM, left, right),
        }
    }

    /// Windows of one size into each tensor.
    fn matching<const N: usize>(&mut self, tensors: [Variable; N]) -> [Window; N] {
        let mut windows = tensors.map(|tensor| self.apart(|b| b.window(tensor)));
        for axis in 0..windows[0].sizes.len() {
            let least = windows[1..].iter().fold(windows[0].sizes[axis], |least, other| {
                self.minimum(least, other.sizes[axis])
            });
            windows.iter_mut().for_each(|window| window.sizes[axis] = least);
        }
        windows
    }

    fn slice(&mut self, tensor: Variable, window: Window) -> Variable {
        let kind = tensor.kind.with_shape(&known_sizes(&window.sizes));
        self.shared(
            kind,
            format!("tensor.extract_slice {tensor}{window} : {} to {kind}", tensor.kind),
            move |m| {
                let (source, offsets) = (m.data(tensor), m.indices(&window.offsets));
                Data::from_fn(m.indices(&window.sizes), |at| {
                    source.at(&(0..at.len())
                        .map(|axis| offsets[axis] + at[axis] * window.strides[axis])
                        .collect::<Vec<_>>())
                })
            },
        )
    }

    fn with_slice(&mut self, tensor: Variable, window: Window, part: Variable) -> Variable {
        let text = format!(
            "tensor.insert_slice {part} into {tensor}{window} : {} into {}",
            part.kind, tensor.kind
        );
        self.shared(tensor.kind, text, move |m| {
            let (part, offsets) = (m.data(part), m.indices(&window.offsets));
            m.data(tensor).changed(|at| {
                let inner = |axis: usize| {
                    let (from_start, stride) =
                        (at[axis].checked_sub(offsets[axis])?, window.strides[axis]);
                    from_start.is_multiple_of(stride).then_some(from_start / stride)
                };
                part.get(&(0..at.len()).map(inner).collect::<Option<Vec<_>>>()?)
            })
        })
    }

    /// Combines two tensors into a third of the same sizes, whose old elements it may use as well.
    fn combine(
        &mut self,
        left: Variable,
        right: Variable,
        into: Variable,
        accumulates: bool,
    ) -> Variable {
        let ((name, apply), element, rank) =
            (self.one_of(&OPERATORS), into.kind.element(), into.kind.shape().len());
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
        let (kind, rank) = (tensor.kind, tensor.kind.shape().len());
        if !self.observers.contains_key(&kind) {
            let (number, mut body) = (self.number(), String::new());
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
                m.data(tensor).elements.into_iter().for_each(|element| m.observe(element));
            },
        );
    }
}

pub(super) fn insert(b: &mut Builder<'_>) {
    let tensor = b.tensor();
    let (position, value) = (b.position(tensor), b.integer(tensor.kind.element()));
    b.shared(
        tensor.kind,
        format!("tensor.insert {value} into {tensor}[{}] : {}", join(&position), tensor.kind),
        move |m| m.data(tensor).changed(|at| (at == m.indices(&position)).then(|| m.scalar(value))),
    );
}

pub(super) fn extract(b: &mut Builder<'_>) {
    let tensor = b.tensor();
    let position = b.position(tensor);
    let text = format!("tensor.extract {tensor}[{}] : {}", join(&position), tensor.kind);
    let element =
        b.op(tensor.kind.element(), text, move |m| m.data(tensor).at(&m.indices(&position)));
    b.observe(element);
}

pub(super) fn fill(b: &mut Builder<'_>) {
    let tensor = b.tensor();
    b.filled(tensor);
}

pub(super) fn slice(b: &mut Builder<'_>) {
    let tensor = b.tensor();
    let window = b.window(tensor);
    b.slice(tensor, window);
}

/// Moves a part of one tensor into another, or updates a part where it is.
pub(super) fn insert_slice(b: &mut Builder<'_>) {
    let tensor = b.tensor();
    let other = b.relative(tensor);
    let [to, from] = b.matching([tensor, other]);
    let mut part = b.slice(other, from);
    if b.one_in(2) {
        let (old, accumulates) = (b.slice(tensor, to.clone()), b.one_in(2));
        part = if b.one_in(3) { b.filled(old) } else { b.combine(part, part, old, accumulates) };
    }
    b.with_slice(tensor, to, part);
}

pub(super) fn elementwise(b: &mut Builder<'_>) {
    let first = b.tensor();
    let mut tensors = [first, b.relative(first), b.relative(first)];
    if b.one_in(2) {
        tensors = tensors.map(|other| {
            if other.kind == first.kind && !other.kind.shape().contains(&OPEN) {
                other
            } else {
                first
            }
        });
    } else {
        let mut windows = b.matching(tensors).into_iter();
        tensors = tensors.map(|tensor| b.slice(tensor, windows.next().unwrap()));
    }
    let ([left, right, into], operator) = (tensors, b.one_of(&OPERATORS));
    match b.below(4) {
        0 => {
            let result = b.binary(operator, left, right);
            b.scope.push(result);
        }
        1 => {
            let sizes = b.sizes(left);
            let empty = b.empty(left.kind.bits, sizes);
            b.combine(left, right, empty, false);
        }
        way => _ = b.combine(left, right, into, way == 2),
    }
}

pub(super) fn cast(b: &mut Builder<'_>) {
    let tensor = b.tensor();
    let dynamic = b.recast(tensor, &vec![OPEN; tensor.kind.shape().len()]);
    if b.one_in(4) {
        b.recast(dynamic, tensor.kind.shape());
    }
}

/// Makes a tensor a little longer, so that no loop makes one huge.
pub(super) fn grow(b: &mut Builder<'_>) {
    let tensor = b.tensor();
    let (shape, value, low) =
        (tensor.kind.shape().to_vec(), b.integer(tensor.kind.element()), b.below(2));
    let longer = |by: usize| {
        tensor.kind.with_shape(
            &[&[if shape[0] == OPEN { OPEN } else { shape[0] + by }], &shape[1..]].concat(),
        )
    };
    if shape.len() == 1 && b.one_in(2) {
        let (kind, two) = (longer(2), b.constant(INDEX, 2));
        let end = b.tensor_of(tensor.kind.bits, vec![two]);
        b.shared(
            kind,
            format!(
                "tensor.concat dim(0) {tensor}, {end} : ({}, {}) -> {kind}",
                tensor.kind, end.kind
            ),
            move |m| {
                let elements = [m.data(tensor).elements, m.data(end).elements].concat();
                Data { sizes: vec![elements.len()], elements }
            },
        );
        return;
    }
    let (kind, rest) = (longer(1), ", 0".repeat(shape.len() - 1));
    let index = join((0..shape.len()).map(|axis| format!("%i{axis}: index")));
    let text = format!(
        "tensor.pad {tensor} low[{low}{rest}] high[{}{rest}] {{\n^bb0({index}):\ntensor.yield {value} : {}\n}} : {} to {kind}",
        1 - low,
        value.kind,
        tensor.kind
    );
    b.shared(kind, text, move |m| {
        let source = m.data(tensor);
        Data::from_fn([&[source.sizes[0] + 1], &source.sizes[1..]].concat(), |at| {
            source.get(&[&[at[0].wrapping_sub(low)], &at[1..]].concat()).unwrap_or(m.scalar(value))
        })
    });
}

pub(super) fn reshape(b: &mut Builder<'_>) {
    let tensor = b.tensor();
    let (from, sizes) = (tensor.kind, b.sizes(tensor));
    match *from.shape() {
        [rows, columns] => {
            let kind = from.with_shape(&[rows * columns]);
            b.shared(
                kind,
                format!("tensor.collapse_shape {tensor} [[0, 1]] : {from} into {kind}"),
                move |m| {
                    let Data { elements, .. } = m.data(tensor);
                    Data { sizes: vec![elements.len()], elements }
                },
            )
        }
        _ => {
            let rows = if sizes[0].known.is_some_and(|count| count % 2 == 0) { 2 } else { 1 };
            let kind = from.with_shape(&[rows, from.shape()[0] / rows]);
            let columns = if rows == 1 { mixed(&sizes) } else { kind.shape()[1].to_string() };
            b.shared(kind, format!("tensor.expand_shape {tensor} [[0, 1]] output_shape [{rows}, {columns}] : {from} into {kind}"), move |m| {
                let Data { elements, .. } = m.data(tensor);
                Data { sizes: vec![rows, elements.len() / rows], elements }
            })
        }
    };
}

fn matrix(b: &mut Builder<'_>) -> Variable {
    b.find_or(
        |kind| kind.class == Class::Tensor && kind.shape().len() == 2,
        |b| {
            let sizes = vec![b.small(1, 3), b.small(1, 3)];
            b.tensor_of(32, sizes)
        },
    )
}

fn transposed(b: &mut Builder<'_>, tensor: Variable) -> Variable {
    let sizes = b.sizes(tensor).into_iter().rev().collect();
    // A square tensor can be its own destination, which then must not share its buffer.
    let is_square =
        matches!(*tensor.kind.shape(), [rows, columns] if rows == columns && rows != OPEN);
    let into = if is_square { tensor } else { b.empty(tensor.kind.bits, sizes) };
    let text = format!(
        "linalg.transpose ins({tensor} : {}) outs({into} : {}) permutation = [1, 0]",
        tensor.kind, into.kind
    );
    b.shared(into.kind, text, move |m| {
        m.data(into).changed(|at| m.data(tensor).get(&[at[1], at[0]]))
    })
}

/// Overwrites the diagonal of a square part, without looking at what was there.
pub(super) fn set_diagonal(b: &mut Builder<'_>) {
    let whole = matrix(b);
    let (mut window, value) = (b.window(whole), b.integer(whole.kind.element()));
    window.sizes = vec![b.minimum(window.sizes[0], window.sizes[1]); 2];
    let square = b.slice(whole, window);
    let text = format!(
        "linalg.generic {{indexing_maps = [affine_map<(i) -> (i, i)>], iterator_types = [\"parallel\"]}} outs({square} : {0}) {{\n\
        ^bb0(%old: {1}):\nlinalg.yield {value} : {1}\n}} -> {0}",
        square.kind, value.kind
    );
    b.shared(square.kind, text, move |m| {
        m.data(square).changed(|at| (at[0] == at[1]).then(|| m.scalar(value)))
    });
}

pub(super) fn transpose(b: &mut Builder<'_>) {
    let tensor = matrix(b);
    transposed(b, tensor);
}

/// Multiplies a corner of a matrix by its own transpose.
pub(super) fn multiply(b: &mut Builder<'_>) {
    let (whole, most) = (matrix(b), b.constant(INDEX, 3));
    let mut window = b.window(whole);
    window.sizes[0] = b.minimum(window.sizes[0], most);
    let rows = window.sizes[0];
    let left = b.slice(whole, window);
    let (right, into) = (transposed(b, left), b.tensor_of(whole.kind.bits, vec![rows, rows]));
    let text = format!(
        "linalg.matmul ins({left}, {right} : {}, {}) outs({into} : {2}) -> {2}",
        left.kind, right.kind, into.kind
    );
    b.shared(into.kind, text, move |m| {
        let [left, right, old] = [left, right, into].map(|tensor| m.data(tensor));
        old.changed(|at| {
            let products = (0..left.sizes[1])
                .map(|inner| left.at(&[at[0], inner]) * right.at(&[inner, at[1]]));
            // On `i1`, linalg adds with `or`.
            Some(
                products.fold(
                    old.at(at),
                    if whole.kind.bits == 1 { u64::max } else { u64::wrapping_add },
                ),
            )
        })
    });
}

pub(super) fn change_width(b: &mut Builder<'_>) {
    let (tensor, bits) = (b.tensor(), b.width());
    let changed = b.convert(tensor, Kind::shaped(Class::Tensor, bits, tensor.kind.shape()));
    b.scope.push(changed);
}

/// What tiling makes: a loop that updates its tensor two rows at a time.
pub(super) fn update_tiles(b: &mut Builder<'_>) {
    let tensor = b.tensor();
    let (kind, sizes, is_parallel) = (tensor.kind, b.sizes(tensor), b.one_in(2));
    let [zero, two] = [0, 2].map(|value| b.constant(INDEX, value));
    let (row, carried, result) = (b.variable(INDEX), b.variable(kind), b.variable(kind));
    let mut window = Window {
        offsets: vec![zero; sizes.len()],
        sizes: sizes.clone(),
        strides: vec![1; sizes.len()],
    };
    let (body, new) = b.region(false, |b| {
        let rest = b.binary(SUBTRACT, sizes[0], row);
        (window.offsets[0], window.sizes[0]) = (row, b.binary(MINIMUM, rest, two));
        let source = b.one_of(&[tensor, carried]);
        let (read, old) = (b.slice(source, window.clone()), b.slice(carried, window.clone()));
        b.combine(read, read, old, true)
    });
    let (insertion, updated) = b.region(false, |b| b.with_slice(carried, window.clone(), new));
    let text = if is_parallel {
        format!(
            "scf.forall ({row}) = (0) to ({}) step (2) shared_outs({carried} = {tensor}) -> {kind} {{\n{}\
            scf.forall.in_parallel {{\ntensor.parallel_insert_slice {new} into {carried}{window} : {} into {kind}\n}}\n}}",
            sizes[0], body.text, new.kind
        )
    } else {
        format!(
            "scf.for {row} = {zero} to {} step {two} iter_args({carried} = {tensor}) -> {kind} {{\n{}{}scf.yield {updated} : {kind}\n}}",
            sizes[0], body.text, insertion.text
        )
    };
    b.emit(format!("{result} = {text}"), move |m| {
        m.bind(&[carried], &[tensor]);
        for start in (0..m.scalar(sizes[0])).step_by(2) {
            m.define(row, start);
            body.run(m);
            insertion.run(m);
            m.bind(&[carried], &[updated]);
        }
        m.bind(&[result], &[carried]);
    });
    b.scope.push(result);
}
