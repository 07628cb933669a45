//! What a declared dialect's text costs, beside the same text in MLIR's own `arith`.

use crate::{Goal, in_turns, report, time};
use beaver_runtime::{Phase, Plan, Runtime, defdialect};
use std::fmt::Write;
use std::time::Duration;

const OPS: usize = 100_000;

defdialect! {
    #[properties]
    mod twins {
        enum Predicate: i64 { Eq = 0, Ne = 1, Slt = 2 }
        constraint Bits = signless | index | (tensor | vector) & shaped<signless | index>;

        #[pure, elementwise]
        #[assembly_format = "$lhs `,` $rhs attr-dict `:` type($result)"]
        op xori<T: Bits>(lhs: T, rhs: T) -> T;

        #[pure, elementwise]
        #[assembly_format = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"]
        op cmpi<T: Bits>(#[attribute] predicate: Predicate, lhs: T, rhs: T) -> like(T, i1);

        #[pure, elementwise]
        #[assembly_format = "$input attr-dict `:` type($input) `to` type($result)"]
        op extui(input: Bits) -> Bits;
    }
}

fn source(dialect: &str) -> String {
    let mut text = String::new();
    for function in 0..100 {
        writeln!(text, "func.func @f{function}(%x: i64, %r0: i64) {{").unwrap();
        for i in 0..OPS / 300 {
            writeln!(text, "%c{i} = {dialect}.cmpi slt, %r{i}, %x : i64").unwrap();
            writeln!(text, "%w{i} = {dialect}.extui %c{i} : i1 to i64").unwrap();
            writeln!(text, "%r{} = {dialect}.xori %w{i}, %r{i} : i64", i + 1).unwrap();
        }
        text += "return\n}\n";
    }
    text
}

/// The time to parse and verify, the time to print, and what is printed.
fn read_and_print(plan: &Plan, source: &str) -> ([Duration; 2], String) {
    let artifact = Runtime::builder().no_cache().build().unwrap().compile(plan, source).unwrap();
    let parsing = artifact.timings().iter().filter(|timing| timing.phase == Phase::Parse);
    let printing = time(|| assert!(artifact.text().is_ok()));
    ([parsing.map(|timing| timing.duration).sum(), printing], artifact.text().unwrap().to_string())
}

pub(crate) fn against_arith() {
    let plan = Plan::new().add_dialect(twins::dialect()).unwrap();
    let [ours, theirs] = ["twins", "arith"].map(source);
    let printed = read_and_print(&plan, &ours).1.replace("twins", "arith");
    assert!(printed == read_and_print(&plan, &theirs).1, "both sides must have the same text");
    for (phase, name) in ["parsing", "printing"].into_iter().enumerate() {
        let measure = |source| read_and_print(&plan, source).0[phase];
        let (ours, theirs) = in_turns(21, || measure(&ours), || measure(&theirs));
        report(
            &format!("{name} 100,000 ops: times arith's"),
            format!("{ours:.1?} against {theirs:.1?}"),
            ours.div_duration_f64(theirs),
            Goal::AtMost(1.2),
        );
    }
}
