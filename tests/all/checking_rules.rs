//! `check_rules` finds wrong rules, passes right ones, and refuses to pass one that it never ran.

use crate::support::*;
use beaver_runtime::dialects::{arith, math, memref, tensor};
use beaver_runtime::ir::{ApInt, Builder, Lowering, Type, Value};
use beaver_runtime::testing::check_rules;
use beaver_runtime::{Error, Plan, Rules, defdialect, defrules, lowering, stock, version};

defrules! {
    #[version(1)]
    mod sound {
        rule cancel: arith::subi(arith::addi(x, y), y) => x;
        rule smaller: arith::select(arith::cmpi(arith::CmpIPredicate::Slt, x, y), x, y) => arith::minsi(x, y);
        rule mask: arith::remui(x, constant(n: ApInt)) if n.is_power_of_two()
            => arith::andi(x, constant(n.wrapping_neg().not()));
        rule minus_zero: arith::addf(x, constant(-0.0)) => x;
        rule root: math::rsqrt(x) => arith::divf(constant(1.0), math::sqrt(x));
        rule either: arith::select(_, x, x) => x;
        rule extend: arith::extsi(arith::extsi(x)) => arith::extsi(x);
    }

    mod partial {
        rule by_itself: arith::divui(x, x) => constant(1);
        rule exact: arith::divsi(arith::muli(x, y, overflow_flags = arith::IntegerOverflowFlags::Nsw), y) => x;
    }

    #[version(1)]
    mod unsound {
        rule overflows: arith::divsi(arith::muli(x, constant(2)), constant(2)) => x;
        rule rounds: arith::divsi(x, constant(4)) => arith::shrsi(x, constant(2));
        rule zero: arith::addf(x, constant(0.0)) => x;
        rule not_a_number: arith::subf(x, x) => constant(0);
        rule one_constant: arith::xori(x, constant(n: i8)) if x.ty().integer_width() == Some(8)
            => arith::xori(constant(if n.wrapping_mul(3) == 17 { 0 } else { n }), x);
        rule one_width: arith::shrui(arith::shli(x, constant(8)), constant(8))
            if x.ty().integer_width().is_some_and(|width| width >= 16) => arith::andi(x, constant(255));
        rule promises: arith::addi(x, x) => arith::muli(x, constant(2), overflow_flags = arith::IntegerOverflowFlags::Nsw);
        rule traps: arith::muli(x, constant(1)) => arith::divsi(arith::muli(x, x), x);
        rule any_predicate: arith::cmpi(predicate, arith::xori(x, y), y) => arith::cmpi(predicate, x, constant(0));
        rule panics: arith::ori(x, constant(n: i8)) if 1 / (n | 1).wrapping_add(1) == 9 => x;
    }

    #[version(1)]
    mod elusive {
        rule odd_width: arith::andi(x, x) if x.ty().integer_width() == Some(24) => x;
        rule odd_number: arith::maxsi(x, constant(n: i64)) if n.pow(1) % 1009 == 500 && n / 1009 == 77
            => arith::maxsi(constant(n), x);
        rule never_defined: arith::divui(x, constant(0)) if x.ty().integer_width() == Some(1) => x;
    }

    #[version(1)]
    mod sampled {
        #[types = ["i24"]]
        rule odd_width: arith::andi(x, x) if x.ty().integer_width() == Some(24) => x;
        #[constants = [78193]]
        rule odd_number: arith::maxsi(x, constant(n: i64)) if n % 1009 == 500 && n / 1009 == 77
            => arith::maxsi(constant(n), x);
        #[sample = "func.func @f(%t: tensor<3xi32>) -> tensor<3xi32> {
          %0 = tensor.extract_slice %t[0] [3] [1] : tensor<3xi32> to tensor<3xi32>
          return %0 : tensor<3xi32>
        }"]
        rule whole: tensor::extract_slice(source, [0], [_], [1]) => source;
    }

    /// `rules.rs` has the same tokens, with another `is_large`.
    #[version(1)]
    pub(crate) mod guarded {
        rule large: arith::ori(x, constant(n: i64)) if is_large(n) => x;
    }

    #[version(1)]
    mod narrow {
        rule odd_width: arith::maxui(x, y) if x.ty().integer_width() == Some(4) => arith::maxsi(x, y);
    }

    mod stores {
        rule lost: memref::store(_, _, [_]) => ();
    }

    mod clock_rules {
        rule twice: clock::advance(x, x) => clock::double(x);
        rule still: clock::advance(x, constant(0)) => x;
    }

    mod wrong_clock_rules {
        rule idle: clock::double(clock::double(x)) => clock::double(x);
    }
}

fn is_large(number: i64) -> bool {
    number > 1000
}

defdialect! {
    mod clock {
        type Hour;
        #[constant]
        op hour(#[attribute] value: i64) -> Hour;
        #[pure, commutative]
        op advance(first: Hour, second: Hour) -> Hour;
        #[pure]
        op double(input: Hour) -> Hour;
    }
}

fn lower_hour<'a>(b: &Builder<'a>, _: clock::Type<'a>) -> Result<Vec<Type<'a>>, Error> {
    Ok(vec![b.integer_type(8)?])
}

#[lowering(types = lower_hour, creates = ["arith"])]
#[version(1)]
fn lower_clock<'a>(cx: &Lowering<'a>, op: clock::Op<'a>) -> Result<Vec<Value<'a>>, Error> {
    let b = cx.builder();
    Ok(vec![match op {
        clock::Op::Hour(hour) => b.integer(hour.value(), b.integer_type(8)?)?,
        clock::Op::Advance(sum) => b.addi(cx.value(sum.first())?, cx.value(sum.second())?)?,
        clock::Op::Double(double) => {
            b.addi(cx.value(double.input())?, cx.value(double.input())?)?
        }
    }])
}

/// What is reported for each rule that fails.
fn failures(rules: Rules, plan: &Plan) -> Vec<String> {
    let error = check_rules(&rules, plan).unwrap_err();
    error.message().split("\n\n").map(str::to_owned).collect()
}

#[test]
fn right_rules_pass() {
    let report = check_rules(&sound::rules(), &stock::to_llvm()).unwrap();
    assert_eq!(report.functions.len(), 7);
    assert_eq!(report.unchecked, [""; 0]);
    assert!(report.compared > 4 << 16, "{report:?}");
}

#[test]
fn inputs_on_which_the_left_side_is_undefined_are_dropped() {
    let report = check_rules(&partial::rules(), &stock::to_llvm()).unwrap();
    assert!(report.dropped > 60_000 && report.compared > 60_000, "{report:?}");
}

#[test]
fn each_wrong_rule_is_reported_with_its_arguments_and_both_values() {
    let expected: [&[&str]; 10] = [
        &["`unsound::overflows` changes a value", "x: i8 64\n", "left: i8 -64\n", "right: i8 64\n"],
        &["`unsound::rounds`", "x: i8 -127\n", "left: i8 -31\n", "right: i8 -32\n"],
        &["`unsound::zero`", "x: f32 -0.0\n", "left: f32 0.0\n", "right: f32 -0.0\n"],
        &["`unsound::not_a_number`", "x: f32 inf\n", "left: f32 NaN\n", "right: f32 0.0\n"],
        &["`unsound::one_constant`", "n: i8 91\n"],
        &["`unsound::one_width`", "x: i32"],
        &[
            "`unsound::promises`",
            "x: i8 64\n",
            "right: no value, since an op has no defined result",
        ],
        &["`unsound::traps`", "x: i8 0\n", "right: no value, since an op's behaviour is undefined"],
        &["`unsound::any_predicate`", "arith.cmpi slt"],
        &["`unsound::panics` panicked", "x: i8\n", "n: -1 : i8"],
    ];
    let found = failures(unsound::rules(), &stock::to_llvm());
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (failure, parts) in found.iter().zip(expected) {
        assert_has(failure, parts);
    }
}

#[test]
fn a_rule_that_was_never_exercised_is_an_error_until_it_has_samples() {
    let found = failures(elusive::rules(), &stock::to_llvm());
    assert_has(&found[0], &["`elusive::odd_width` could not be exercised", "applied at none"]);
    assert_has(&found[1], &["`elusive::odd_number` could not be exercised"]);
    assert_has(&found[2], &["`elusive::never_defined`", "no defined value on any input"]);
    let report = check_rules(&sampled::rules(), &stock::to_llvm()).unwrap();
    assert_eq!(report.functions.len(), 3);
}

#[test]
fn what_a_side_leaves_in_memory_is_compared() {
    assert_has(
        &failures(stores::rules(), &stock::to_llvm())[0],
        &["`stores::lost` changes a value"],
    );
}

#[test]
fn a_declared_dialect_is_run_through_the_plans_lowering() {
    let declared = Plan::new().add_dialect(clock::dialect()).unwrap();
    let plan =
        declared.add_pass(wrong_clock_rules::rules()).unwrap().add_pass(lower_clock).unwrap();
    assert_eq!(check_rules(&clock_rules::rules(), &plan).unwrap().compared, 2 * 256);
    let found = failures(wrong_clock_rules::rules(), &plan);
    assert_has(
        &found[0],
        &["`wrong-clock-rules::idle`", "x: i8 1\n", "left: i8 4\n", "right: i8 2\n"],
    );

    assert_has(
        &failures(clock_rules::rules(), &declared)[0],
        &["could not be exercised: nothing could run"],
    );
    assert_has(
        &failures(clock_rules::rules(), &stock::to_llvm())[0],
        &["`clock.advance` is not in the plan"],
    );
}

#[test]
fn a_width_that_no_call_can_pass_is_run_and_reported_as_itself() {
    let found = failures(narrow::rules(), &stock::to_llvm());
    assert_has(&found[0], &["x: i4 -8\n", "y: i4 0\n", "left: i4 -8\n", "right: i4 0\n"]);
}
