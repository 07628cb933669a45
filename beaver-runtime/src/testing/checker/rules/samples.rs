//! The types and the constants that a rule is tried with. The likeliest to show a mistake come first.

use crate::artifact::Number as Scalar;
use crate::ffi::Declared;
use crate::ir::{Attribute, Builder, Type};
use crate::jit::{EDGE_COUNT, edge_scalar, random_scalar};
use crate::pass::rules::numbers::{Nearest, Number};
use crate::pass::rules::shape::Samples;
use crate::support::{Random, Result};
use beaver_plan::__internal::dialect::{Holds, ItemForm, declared_dialects};
use rustc_hash::FxHashSet;

/// Four bits let a rule of four operands be run on every input.
const USUAL: [&str; 14] = [
    "i8",
    "i32",
    "i64",
    "i16",
    "i4",
    "i1",
    "index",
    "f32",
    "f64",
    "f16",
    "vector<2xi4>",
    "vector<2xi32>",
    "vector<2xi1>",
    "vector<2xf32>",
];

/// For the operands that take none of those.
const OTHERS: [&str; 8] = [
    "complex<f32>",
    "tensor<4xi8>",
    "tensor<4xi32>",
    "tensor<4xi1>",
    "tensor<4xf32>",
    "tensor<2x2xf64>",
    "memref<4xi32>",
    "memref<4xf32>",
];

pub(super) struct Pool<'a> {
    pub(super) usual: Vec<Type<'a>>,
    pub(super) others: Vec<Type<'a>>,
    samples: &'static Samples,
}

/// A declared type with plain values for its parameters, if its verifier takes those.
fn declared_type<'a>(b: &Builder<'a>, item: Declared<'static>) -> Option<Type<'a>> {
    let context = b.session.context;
    let mut parameters = Vec::new();
    for field in &item.item().parameters {
        parameters.push(match field.holds {
            Holds::Integer => context.i64(8),
            Holds::Bool => context.boolean(true),
            _ => return None,
        });
    }
    b.session.attribute(item.make_verified(context, &parameters).ok()?).as_type()
}

fn distinct<'a>(all: impl IntoIterator<Item = Attribute<'a>>) -> Vec<Attribute<'a>> {
    let mut seen = FxHashSet::default();
    all.into_iter().filter(|each| seen.insert(*each)).collect()
}

impl<'a> Pool<'a> {
    pub(super) fn new(b: &Builder<'a>, samples: &'static Samples) -> Result<Self> {
        let parse = |texts: &[&str]| -> Result<Vec<_>> {
            texts.iter().map(|text| b.parse_type(text)).collect()
        };
        let mut usual = parse(samples.types)?;
        let mut own = parse(&USUAL)?;
        for callback in declared_dialects() {
            let Some(dialect) = b.session.context.declared(callback.name()) else { continue };
            for (position, item) in dialect.described.definition.items.iter().enumerate() {
                if item.form == ItemForm::Type {
                    own.extend(declared_type(b, dialect.at(position)));
                }
            }
        }
        for ty in own {
            if !usual.contains(&ty) {
                usual.push(ty);
            }
        }
        Ok(Self { usual, others: parse(&OTHERS)?, samples })
    }

    /// The user's constants, and those at and beside each literal of the rule.
    fn hinted(&self, ty: Type<'a>) -> Vec<Attribute<'a>> {
        let mut all = Vec::from_iter(self.samples.constants.iter().filter_map(|typed| typed(ty)));
        for &literal in self.samples.integers {
            for value in [literal, -literal, literal - 1, literal.saturating_add(1)] {
                let unsigned = || u128::try_from(value).ok()?.write(ty);
                all.extend(value.write(ty).or_else(unsigned));
            }
        }
        for &literal in self.samples.floats {
            all.extend(
                [literal, -literal].into_iter().filter_map(|value| Nearest(value).write(ty)),
            );
        }
        all
    }

    /// A few numbers, for a place where each needs code of its own.
    pub(super) fn few_constants(&self, ty: Type<'a>) -> Vec<Attribute<'a>> {
        let mut all = self.hinted(ty);
        all.extend(
            [1i64, 0, 2, -1, 3, 4, 7, 8, -3, 100].iter().filter_map(|value| value.write(ty)),
        );
        all.extend([1.0, 0.0, -0.0, 0.5, -2.5].iter().filter_map(|value: &f64| value.write(ty)));
        all.extend([true, false].iter().filter_map(|value| value.write(ty)));
        distinct(all)
    }

    /// Every value of a scalar type of at most 8 bits, and otherwise the edge values, the powers of two and random ones.
    pub(super) fn constants(&self, ty: Type<'a>) -> Vec<Attribute<'a>> {
        let mut all = self.few_constants(ty);
        let Some(scalar) = Scalar::of(ty.raw).filter(|scalar| *scalar != Scalar::Pointer) else {
            return all;
        };
        let width = scalar.bits();
        let mut random = Random(0);
        let mut bits = Vec::from_iter((0..EDGE_COUNT).map(|which| edge_scalar(scalar, which)));
        match scalar {
            Scalar::Float(format) => {
                let powers = (-8..=8).map(|power| 2f64.powi(power));
                bits.extend(powers.map(|value| u128::from(format.encode(value))));
            }
            _ if width <= 8 => bits.extend(0..1 << width),
            _ => {
                bits.extend(0..=u128::from(width));
                for power in (0..width).map(|position| 1u128 << position) {
                    bits.extend([power, power - 1, power.wrapping_neg()]);
                }
            }
        }
        bits.extend((0..16).map(|_| random_scalar(scalar, &mut random)));
        for bits in bits {
            let bits = bits & (u128::MAX >> (128 - width));
            let words = [bits as u64, (bits >> 64) as u64];
            let made = ty.raw.number_from_words(width, &words[..width.div_ceil(64) as usize]);
            all.extend(made.map(|raw| ty.session.attribute(raw)));
        }
        distinct(all)
    }
}

/// A position in each of several lists: every combination if there are at most `most`. Otherwise each entry of each
/// list is in some, and so is every combination of the first few.
pub(super) fn combinations(lengths: &[usize], most: usize) -> Vec<Vec<usize>> {
    let product = |limit: usize| {
        let mut all = vec![Vec::new()];
        for length in lengths {
            let longer = |start: &Vec<usize>| {
                Vec::from_iter((0..limit.min(*length)).map(|next| [&start[..], &[next]].concat()))
            };
            all = all.iter().flat_map(longer).collect();
        }
        all
    };
    let count = |limit: usize| {
        lengths.iter().fold(1usize, |count, length| count.saturating_mul(limit.min(*length)))
    };
    if lengths.len() == 1 || count(usize::MAX) <= most {
        return product(usize::MAX);
    }
    let first_few = (1..).take_while(|limit| count(*limit) <= most / 2).last().unwrap_or(1);
    let mut all = product(first_few);
    let mut random = Random(0);
    for (list, length) in lengths.iter().enumerate() {
        for position in 0..*length {
            let mut mixed = Vec::from_iter(lengths.iter().map(|length| random.below(*length)));
            mixed[list] = position;
            all.push(mixed);
            if list == 0 {
                all.push(lengths.iter().map(|length| position % length).collect());
            }
        }
    }
    all
}
