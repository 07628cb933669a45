//! What a declared dialect costs, beside MLIR's own `arith`.

use crate::{Goal, in_turns, report};
use beaver_runtime::ir::{Folded, Lowering, Value};
use beaver_runtime::{Error, Phase, Plan, Runtime, defdialect, lowering, version};
use std::fmt::Write;
use std::time::Duration;

const OPS: usize = 100_000;

defdialect! {
    #[version(1)]
    mod whole {
        type Number;

        #[constant]
        #[syntax = "$value attr-dict `:` type($result)"]
        op constant(#[attribute] value: i64) -> Number;

        #[pure, commutative, fold = |op| fold(op.left(), op.right(), i64::wrapping_add, 0)]
        #[syntax = "$left `,` $right attr-dict `:` type($result)"]
        op addi(left: Number, right: Number) -> Number;

        #[pure, commutative, fold = |op| fold(op.left(), op.right(), i64::wrapping_mul, 1)]
        #[syntax = "$left `,` $right attr-dict `:` type($result)"]
        op muli(left: Number, right: Number) -> Number;
    }
}

fn fold<'a>(
    left: Value<'a>,
    right: Value<'a>,
    combine: fn(i64, i64) -> i64,
    neutral: i64,
) -> Option<Folded<'a>> {
    let right = right.constant()?.as_integer()?;
    match left.constant().and_then(|left| left.as_integer()) {
        Some(left) => Some(Folded::constant(combine(left, right))),
        None => (right == neutral).then(|| Folded::value(left)),
    }
}

/// Each ten ops have two that fold, one that repeats another, one that is dead, and four that stay.
fn source(dialect: &str, kind: &str) -> String {
    let mut text = String::new();
    for function in 0..100 {
        writeln!(text, "func.func @f{function}(%x: {kind}, %r0: {kind}) -> {kind} {{").unwrap();
        let rounds = OPS / 1000;
        for i in 0..rounds {
            let ops = [
                format!("%zero{i} = {dialect}.constant 0"),
                format!("%k{i} = {dialect}.constant {}", i + 2),
                format!("%square{i} = {dialect}.muli %k{i}, %k{i}"),
                format!("%same{i} = {dialect}.addi %zero{i}, %r{i}"),
                format!("%a{i} = {dialect}.addi %same{i}, %x"),
                format!("%b{i} = {dialect}.addi %x, %same{i}"),
                format!("%dead{i} = {dialect}.muli %a{i}, %x"),
                format!("%c{i} = {dialect}.muli %a{i}, %b{i}"),
                format!("%d{i} = {dialect}.addi %c{i}, %square{i}"),
                format!("%r{} = {dialect}.muli %d{i}, %x", i + 1),
            ];
            for op in &ops {
                writeln!(text, "{op} : {kind}").unwrap();
            }
        }
        writeln!(text, "return %r{rounds} : {kind}\n}}").unwrap();
    }
    text
}

/// The time of the plan's steps, and how many lines they leave.
fn steps(plan: &Plan, source: &str) -> (Duration, usize) {
    let artifact = Runtime::builder().no_cache().build().unwrap().compile(plan, source).unwrap();
    let steps = artifact.timings().iter().filter(|timing| timing.phase == Phase::Step);
    (steps.map(|timing| timing.duration).sum(), artifact.text().unwrap().lines().count())
}

pub(crate) fn passes() {
    let plan =
        Plan::new().add_dialect(whole::dialect()).unwrap().add_pass("canonicalize,cse").unwrap();
    let ours = source("whole", "!whole.number");
    let theirs = source("arith", "i64");
    assert_eq!(steps(&plan, &ours).1, steps(&plan, &theirs).1, "both sides must do the same work");
    let (ours, theirs) = in_turns(9, || steps(&plan, &ours).0, || steps(&plan, &theirs).0);
    report(
        "canonicalize and cse, 100,000 ops: times arith's",
        format!("{ours:.1?} against {theirs:.1?}"),
        ours.div_duration_f64(theirs),
        Goal::AtMost(1.5),
    );
}

#[lowering(types = |b, _| Ok::<_, Error>(vec![b.i64()]), creates = ["arith"])]
#[version(1)]
fn lower_whole<'a>(cx: &Lowering<'a>, op: whole::Op<'a>) -> Result<Vec<Value<'a>>, Error> {
    let b = cx.builder();
    Ok(vec![match op {
        whole::Op::Constant(constant) => b.integer(constant.value(), b.i64())?,
        whole::Op::Addi(add) => b.addi(cx.value(add.left())?, cx.value(add.right())?)?,
        whole::Op::Muli(multiply) => {
            b.muli(cx.value(multiply.left())?, cx.value(multiply.right())?)?
        }
    }])
}

pub(crate) fn lowering_time() {
    let lower = Plan::new().add_dialect(whole::dialect()).unwrap().add_pass(lower_whole).unwrap();
    let convert = Plan::new().add_pass("convert-arith-to-llvm").unwrap();
    let ours = source("whole", "!whole.number");
    let theirs = source("arith", "i64");
    assert!(steps(&lower, &ours).1 > OPS, "each op must have been replaced by one");
    let (ours, theirs) = in_turns(9, || steps(&lower, &ours).0, || steps(&convert, &theirs).0);
    report(
        "lowering 100,000 ops: times convert-arith-to-llvm",
        format!("{ours:.1?} against {theirs:.1?}"),
        ours.div_duration_f64(theirs),
        Goal::AtMost(1.5),
    );
}
