//! Makes each of MLIR's ops through its function, and reads back and sets each of its parts.
//!
//! `test-support/calls.rs` writes the calls. They take long to compile, so they are not among the other tests.

use beaver_plan::__internal::dialect::upstream::table;
use beaver_plan::__internal::dialect::{Count, Holds};
use beaver_runtime::ir::{
    AffineMap, Attribute, Block, Builder, DenseElements, MixedSize, Op, Position, Type, Value,
};
use beaver_runtime::{Error, Plan, Runtime, dialects};
use std::cell::Cell;
use test_support::samples;

type Call = for<'s, 'a> fn(&Samples<'s, 'a>) -> Result<(), Error>;

#[allow(unused_parens, clippy::all, reason = "it is generated")]
const CALLS: &[(usize, Call)] = include!(concat!(env!("OUT_DIR"), "/calls.rs"));

/// The arguments of one try.
struct Samples<'s, 'a> {
    b: &'s Builder<'a>,
    name: &'static str,
    operands: Vec<Vec<Value<'a>>>,
    /// Other values of the same types, for the setters.
    others: Vec<Vec<Value<'a>>>,
    results: Vec<Type<'a>>,
    attributes: Vec<(&'static str, Attribute<'a>)>,
    blocks: &'s [Block<'a>],
    number: i64,
    /// That of each list in an attribute.
    length: usize,
    ty: Type<'a>,
    attribute: Attribute<'a>,
    elements: DenseElements<'a>,
    map: AffineMap<'a>,
    checked: &'s Cell<usize>,
}

impl<'a> Samples<'_, 'a> {
    fn made(&self) -> Op<'a> {
        self.b.block().unwrap().ops()[0]
    }

    fn mixed(&self, values: &[Value<'a>]) -> Vec<MixedSize<'a>> {
        vec![values[0].into(), 1.into()]
    }

    fn attribute_for(&self, name: &str) -> Attribute<'a> {
        self.attributes.iter().find(|(own, _)| *own == name).unwrap().1
    }

    fn check(&self, part: &str, is_right: bool) {
        assert!(is_right, "`{}` reads back another `{part}`", self.name);
        self.checked.set(self.checked.get() + 1);
    }

    fn check_results(&self, op: Op<'a>, groups: &[Vec<Value<'a>>]) {
        self.check("list of results", groups.concat() == op.results());
    }
}

/// Tries arguments that fit the op's definition, until they also suit its type inference.
fn make<'a>(
    b: &Builder<'a>,
    function: Op<'a>,
    (position, call): (usize, Call),
    checked: &Cell<usize>,
) -> Result<(), Error> {
    let entry = &table().ops[position];
    let definition = entry.op();
    let blocks = function.blocks();
    let values = blocks[0].arguments();
    let types = Vec::from_iter(values.iter().take(values.len() / 4).map(|value| value.ty()));
    let groups = Vec::from_iter(definition.operands.iter().chain(&definition.results));
    let fitting = Vec::from_iter(
        groups.iter().map(|group| samples::fitting(&types, position, &group.constraint)),
    );
    for (group, fitting) in groups.iter().zip(&fitting) {
        assert!(!fitting.is_empty(), "no sample suits `{}` of `{}`", group.name, entry.line.name);
    }
    let attributes = function.attribute("samples.attributes").unwrap().elements().unwrap();
    let mut random = fastrand::Rng::with_seed(position as u64);
    let mut outcome = Ok(());
    for attempt in 0..3000 {
        let mut chosen: Vec<usize> = Vec::new();
        for (at, (group, fitting)) in groups.iter().zip(&fitting).enumerate() {
            let alike = (0..at).find(|earlier| groups[*earlier].constraint == group.constraint);
            chosen.push(match alike {
                Some(earlier) if attempt % 4 != 3 => chosen[earlier],
                _ => fitting[random.usize(..fitting.len().min(1 + attempt))],
            });
        }
        // Neighbouring operands differ, so that a getter cannot pass by giving the wrong one.
        let operands = |set: usize| {
            let group = |(at, ty): (usize, &usize)| {
                // No other op's inputs must differ in type: these are two bounds and a seed.
                if entry.line.name == "linalg.fill_rng_2d" && at == 0 {
                    let of = |wanted| {
                        values[types.iter().position(|ty| *ty == wanted).unwrap()
                            + 2 * set * types.len()]
                    };
                    return [b.f64(), b.f64(), b.i32()].map(of).to_vec();
                }
                // These must be the results of other ops, and the samples are arguments.
                if definition.operands[at].name == "dataClauseOperands" {
                    return Vec::new();
                }
                let is_input = ["inputs", "operands"].contains(&&*definition.operands[at].name)
                    && definition.operands[at].count == Count::Variadic;
                vec![
                    values[ty + (2 * set + at % 2) * types.len()];
                    if is_input { 1 + attempt % 7 } else { 1 }
                ]
            };
            chosen[..definition.operands.len()].iter().enumerate().map(group).collect()
        };
        let opaque = definition.attributes.iter().filter(|field| field.holds == Holds::Attribute);
        let samples = Samples {
            b,
            name: entry.line.name,
            operands: operands(0),
            others: operands(1),
            results: chosen[definition.operands.len()..].iter().map(|ty| types[*ty]).collect(),
            attributes: opaque
                .map(|field| (field.name.as_str(), attributes[random.usize(..attributes.len())]))
                .collect(),
            blocks: &blocks[1..],
            number: random.i64(0..=attempt.min(1) as i64) ^ 1,
            length: 1 + random.usize(..=attempt.min(2)),
            ty: types[random.usize(..types.len().min(1 + attempt))],
            attribute: AffineMap::identity(b, 1)?.into(),
            elements: DenseElements::of(b.dense_integers(
                &[1],
                b.tensor(&[1 + attempt as i64 % 3], [b.i64(), b.index()][attempt / 3 % 2])?,
            )?)
            .unwrap(),
            map: AffineMap::identity(b, 1 + attempt % 2)?,
            checked,
        };
        let before = blocks[0].ops().len();
        outcome = b.at(Position::Entry(blocks[0]), |_| call(&samples));
        if blocks[0].ops().len() > before {
            b.erase(blocks[0].ops()[0])?;
        }

        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

#[test]
fn every_op_is_made_by_its_function_and_read_back() {
    let runtime = Runtime::builder().no_cache().build().unwrap();
    let checked = Cell::new(0);
    let mut refused = Vec::new();
    let all = |b: &Builder<'_>| {
        let types = [samples::types(b), vec![b.parse_type("memref<4x4xf32, 3>")?]].concat();
        let function = b.function("samples", &types.repeat(4), &[], |_, _| Ok(Vec::new()))?;
        b.set_attribute(function, "samples.attributes", &samples::attributes(b)[..])?;
        for _ in 0..3 {
            b.at(Position::Entry(b.add_block(function, 0, &[])?), |b| {
                dialects::func::r#return(b, &[])
            })?;
        }
        for call in CALLS {
            if let Err(error) = make(b, function, *call, &checked) {
                refused.push(format!("{}: {}", table().ops[call.0].line.name, error.message()));
            }
        }
        Ok(())
    };
    runtime.with_context(&Plan::new(), |context| context.module(all).map(drop)).unwrap();
    assert!(refused.is_empty(), "{}", refused.join("\n"));
    let wanted = if cfg!(feature = "all-dialects") { table().ops.len() } else { 800 };
    assert!(CALLS.len() >= wanted && checked.get() > 5 * wanted);
}
