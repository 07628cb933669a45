//! What a set of rules costs, beside the same rewrites as patterns.

use crate::{Goal, in_turns, report};
use beaver_runtime::dialects::{arith, math};
use beaver_runtime::{
    PassContext, PassResult, Phase, Plan, Runtime, Step, defrules, pass, version,
};
use std::fmt::Write;
use std::time::Duration;

const OPS: usize = 100_000;

/// Declares both sides. Each of ten ops has a rewrite for each of ten constants.
macro_rules! rewrites {
    ($($op:ident $view:ident: $($name:ident $number:literal)*;)*) => {
        const ROOTS: &[&str] = &[$(stringify!($op)),*];

        defrules! {
            mod hundred {
                $($(rule $name: arith::$op(math::absi(x), constant($number))
                    => math::ipowi(math::ctpop(x), constant($number));)*)*
            }
        }

        #[pass(on = "any", creates = ["arith", "math"])]
        #[version(1)]
        fn by_hand(cx: &mut PassContext) -> PassResult {
            let patterns = [$($(arith::$view::pattern(stringify!($name), |b, op| {
                if let Some(size) = op.lhs().defined_by::<math::AbsiOp>()
                    && op.rhs().constant().and_then(|number| number.as_integer()) == Some($number)
                {
                    let x = size.operand();
                    let power = math::ipowi(b, math::ctpop(b, x)?, b.integer($number, x.ty())?)?;
                    b.replace(*op, &[power])?;
                }
                Ok(())
            }),)*)*];
            cx.apply_patterns(&patterns, usize::MAX)?;
            Ok(())
        }
    };
}

rewrites! {
    divsi DivsiOp: a2 2 a3 3 a4 4 a5 5 a6 6 a7 7 a8 8 a9 9 a10 10 a11 11;
    divui DivuiOp: b2 2 b3 3 b4 4 b5 5 b6 6 b7 7 b8 8 b9 9 b10 10 b11 11;
    remsi RemsiOp: c2 2 c3 3 c4 4 c5 5 c6 6 c7 7 c8 8 c9 9 c10 10 c11 11;
    remui RemuiOp: d2 2 d3 3 d4 4 d5 5 d6 6 d7 7 d8 8 d9 9 d10 10 d11 11;
    shli ShliOp: e2 2 e3 3 e4 4 e5 5 e6 6 e7 7 e8 8 e9 9 e10 10 e11 11;
    shrsi ShrsiOp: f2 2 f3 3 f4 4 f5 5 f6 6 f7 7 f8 8 f9 9 f10 10 f11 11;
    shrui ShruiOp: g2 2 g3 3 g4 4 g5 5 g6 6 g7 7 g8 8 g9 9 g10 10 g11 11;
    subi SubiOp: h2 2 h3 3 h4 4 h5 5 h6 6 h7 7 h8 8 h9 9 h10 10 h11 11;
    maxsi MaxsiOp: i2 2 i3 3 i4 4 i5 5 i6 6 i7 7 i8 8 i9 9 i10 10 i11 11;
    minsi MinsiOp: j2 2 j3 3 j4 4 j5 5 j6 6 j7 7 j8 8 j9 9 j10 10 j11 11;
}

/// Every other op is a root, and half of those have a constant that some rewrite wants.
fn source() -> String {
    let mut text = String::new();
    for function in 0..100 {
        writeln!(text, "func.func @f{function}(%r0: i32) -> i32 {{").unwrap();
        for number in 2..22 {
            writeln!(text, "%k{number} = arith.constant {number} : i32").unwrap();
        }
        let rounds = OPS / 200;
        for i in 0..rounds {
            let root = ROOTS[i % ROOTS.len()];
            let number = 2 + i / ROOTS.len() % 20;
            writeln!(text, "%a{i} = math.absi %r{i} : i32").unwrap();
            writeln!(text, "%r{} = arith.{root} %a{i}, %k{number} : i32", i + 1).unwrap();
        }
        writeln!(text, "return %r{rounds} : i32\n}}").unwrap();
    }
    text
}

fn run(step: impl Into<Step>, source: &str) -> (Duration, String) {
    let plan = Plan::new().add_pass(step).unwrap();
    let artifact = Runtime::builder().no_cache().build().unwrap().compile(&plan, source).unwrap();
    let steps = artifact.timings().iter().filter(|timing| timing.phase == Phase::Step);
    (steps.map(|timing| timing.duration).sum(), artifact.text().unwrap())
}

pub(crate) fn against_patterns() {
    let source = source();
    let (_, text) = run(hundred::rules(), &source);
    assert!(text.matches("math.ipowi").count() > OPS / 5, "the rules must have work to do");
    assert!(text == run(by_hand, &source).1, "both sides must do the same work");
    let (ours, theirs) =
        in_turns(9, || run(hundred::rules(), &source).0, || run(by_hand, &source).0);
    report(
        "100 rules, 100,000 ops: times patterns by hand",
        format!("{ours:.1?} against {theirs:.1?}"),
        ours.div_duration_f64(theirs),
        Goal::AtMost(1.2),
    );
}
