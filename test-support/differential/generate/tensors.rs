//! Statements on tensors.

use super::builder::Builder;
use super::scalars::{MINIMUM, OPERATORS, SUBTRACT};
use super::tensor_parts::{Window, mixed};
use super::values::{Class, Data, INDEX, OPEN, ValueType, Variable, join};

pub(super) fn insert(b: &mut Builder<'_>) {
    let tensor = b.tensor();
    let position = b.position(tensor);
    let value = b.integer(tensor.kind.element());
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
        let old = b.slice(tensor, to.clone());
        let accumulates = b.one_in(2);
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
    let [left, right, into] = tensors;
    let operator = b.one_of(&OPERATORS);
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
    let shape = tensor.kind.shape().to_vec();
    let value = b.integer(tensor.kind.element());
    let low = b.below(2);
    let longer = |by: usize| {
        tensor.kind.with_shape(
            &[&[if shape[0] == OPEN { OPEN } else { shape[0] + by }], &shape[1..]].concat(),
        )
    };
    if shape.len() == 1 && b.one_in(2) {
        let kind = longer(2);
        let two = b.constant(INDEX, 2);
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
    let kind = longer(1);
    let rest = ", 0".repeat(shape.len() - 1);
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
    let from = tensor.kind;
    let sizes = b.sizes(tensor);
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
    let mut window = b.window(whole);
    let value = b.integer(whole.kind.element());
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
    let whole = matrix(b);
    let most = b.constant(INDEX, 3);
    let mut window = b.window(whole);
    window.sizes[0] = b.minimum(window.sizes[0], most);
    let rows = window.sizes[0];
    let left = b.slice(whole, window);
    let right = transposed(b, left);
    let into = b.tensor_of(whole.kind.bits, vec![rows, rows]);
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
    let changed = b.convert(tensor, ValueType::shaped(Class::Tensor, bits, tensor.kind.shape()));
    b.scope.push(changed);
}

/// What tiling makes: a loop that updates its tensor two rows at a time.
pub(super) fn update_tiles(b: &mut Builder<'_>) {
    let tensor = b.tensor();
    let kind = tensor.kind;
    let sizes = b.sizes(tensor);
    let is_parallel = b.one_in(2);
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
