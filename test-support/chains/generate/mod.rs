//! Makes a function from a seed, in which two to four ops feed each other.
//!
//! A rewrite needs ops of related kinds side by side, so each function draws from one theme. It also gets whatever ops
//! make its other operands. It need not be defined for all arguments, since the reference finds those for which it is.

mod buffers;
mod control;
mod function;
mod linalg;
mod numbers;
mod sparse;
mod tosa;
mod types;
mod vectors;

use fastrand::Rng;
use function::{Function, Link};
use types::Kind::{Memref, Scalar, Tensor, Vector};
use types::{BOOL, Element, F32, FLOATS, I32, INTEGERS, Kind, Type, Value};

struct Theme {
    /// What the first value may be.
    start: (&'static [Kind], &'static [Element]),
    links: &'static [&'static [Link]],
}

const NUMBERS: &[Kind] = &[Scalar, Scalar, Scalar, Scalar, Vector, Tensor];
const USUAL: &[Element] =
    &[I32, I32, F32, F32, Element::Integer(8), Element::Float("f16"), Element::Index, BOOL];
const COMPLEX: &[Element] = &[Element::Complex("f32"), Element::Complex("f64")];

const THEMES: &[Theme] = &[
    Theme { start: (NUMBERS, &INTEGERS), links: &[numbers::SUMS] },
    Theme { start: (NUMBERS, &INTEGERS), links: &[numbers::INTEGER] },
    Theme { start: (NUMBERS, &INTEGERS), links: &[numbers::LOGIC] },
    Theme { start: (NUMBERS, USUAL), links: &[numbers::CASTS] },
    Theme { start: (NUMBERS, &FLOATS), links: &[numbers::FLOAT] },
    Theme { start: (&[Scalar], COMPLEX), links: &[numbers::COMPLEX] },
    Theme { start: (&[Scalar], &[Element::Index]), links: &[numbers::INDEX, numbers::INTEGER] },
    Theme { start: (&[], &[]), links: &[numbers::AFFINE] },
    Theme { start: (&[Vector, Vector, Scalar], USUAL), links: &[vectors::MOVES] },
    Theme { start: (&[Vector], &[BOOL, BOOL, I32]), links: &[vectors::MOVES] },
    Theme { start: (&[Vector], USUAL), links: &[vectors::REDUCTIONS, numbers::SUMS] },
    Theme {
        start: (&[Vector, Tensor, Tensor], USUAL),
        links: &[vectors::TRANSFERS, vectors::TRANSFERS, buffers::SLICES],
    },
    Theme {
        start: (&[Memref], USUAL),
        links: &[vectors::TRANSFERS, vectors::MEMORY, vectors::MEMORY, buffers::VIEWS],
    },
    Theme { start: (&[Tensor], USUAL), links: &[buffers::SLICES] },
    Theme { start: (&[Tensor, Tensor, Memref], USUAL), links: &[buffers::SHAPES] },
    Theme {
        start: (&[Tensor, Scalar], USUAL),
        links: &[buffers::ELEMENTS, buffers::SHAPES, buffers::SLICES],
    },
    Theme { start: (&[Memref], USUAL), links: &[buffers::VIEWS] },
    Theme {
        start: (&[Tensor], USUAL),
        links: &[linalg::STRUCTURED, linalg::STRUCTURED, buffers::SLICES, buffers::ELEMENTS],
    },
    Theme { start: (&[Memref], USUAL), links: &[linalg::STRUCTURED, buffers::VIEWS] },
    Theme {
        start: (&[Tensor], USUAL),
        links: &[linalg::PACKING, linalg::PACKING, buffers::SLICES],
    },
    Theme { start: (&[Tensor], &tosa::ELEMENTS), links: &[tosa::ARITHMETIC] },
    Theme { start: (&[Tensor], &tosa::ELEMENTS), links: &[tosa::SHAPES] },
    Theme {
        start: (&[Scalar, Scalar, Vector], USUAL),
        links: &[control::BRANCHES, control::LOOPS, numbers::LOGIC, numbers::PLAIN],
    },
    Theme {
        start: (&[Tensor], USUAL),
        links: &[control::BRANCHES, control::LOOPS, buffers::SLICES, buffers::ELEMENTS],
    },
    Theme {
        start: (&[Scalar, Vector, Tensor], USUAL),
        links: &[control::CALLS, control::CALLS, control::BRANCHES, numbers::PLAIN],
    },
    Theme {
        start: (&[Tensor], &[I32, Element::Integer(8)]),
        links: &[sparse::OPS, numbers::SUMS, numbers::SUMS, buffers::SHAPES, buffers::SHAPES],
    },
];

/// Neighbouring seeds share a theme. A batch of them then needs few of a plan's stages.
pub(crate) const SEEDS_OF_A_THEME: u64 = 50;

fn first_value(f: &mut Function, (kinds, elements): (&[Kind], &[Element])) -> Value {
    if kinds.is_empty() {
        return numbers::small_index(f);
    }
    let (kind, element) = (f.pick(kinds), f.pick(elements));
    let rank = if kind == Scalar { 0 } else { f.pick(&[0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4]) };
    // TOSA has no empty tensors.
    let sizes = f.sizes(if elements == tosa::ELEMENTS { Vector } else { kind }, rank);
    let plain =
        Type::new(kind, element, &Vec::from_iter(sizes.iter().map(|size| (*size).min(6 - rank))));
    let ty = if matches!(kind, Tensor | Memref) && f.one_in(2) {
        buffers::loosened(f, &plain)
    } else {
        plain
    };
    if ty.is_plain() && f.one_in(2) { f.argument(&ty) } else { f.operand(&ty) }
}

/// The function `chain_SEED`, and the private ones that it calls.
pub(crate) fn generate(seed: u64) -> String {
    let theme = &THEMES[(seed / SEEDS_OF_A_THEME) as usize % THEMES.len()];
    let mut f = Function::new(format!("chain_{seed}"), Rng::with_seed(seed), theme.links.concat());
    let mut value = first_value(&mut f, theme.start);
    let mut results = Vec::new();
    for _ in 0..2 + f.below(3) {
        // A value with two users stops some rewrites, and must outlive the ops that could overwrite it.
        if f.one_in(5) {
            results.push(value.clone());
        }
        value = f.extend(&value, |_| true);
    }
    results.push(value);
    // A memref is copied to an argument, since it may be on the stack.
    for memref in Vec::from_iter(results.extract_if(.., |result| result.ty.kind == Memref)) {
        let target = f.argument(&memref.ty.plain());
        buffers::copy_into(&mut f, &memref, target);
    }
    f.finish(&results)
}
