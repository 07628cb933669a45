//! Rewrite rules: what they match and build, and how plans, dialects and actions hold them.

use crate::support::*;
use beaver_runtime::actions::{Action, Actions};
use beaver_runtime::dialects::{arith, index, math, memref, tensor, vector};
use beaver_runtime::ir::ApInt;
use beaver_runtime::testing::{PlanCheck, check};
use beaver_runtime::{
    CompileOptions, ErrorKind, PassContext, PassResult, Plan, defcompiler, defdialect, defrules,
    pass, stock, version,
};
use std::sync::mpsc;

defdialect! {
    #[canonicalize = bead_laws]
    mod bead {
        type Count;
        enum Turn { Left, Right }

        #[constant]
        op count(#[attribute] value: i64) -> Count;
        #[pure, commutative]
        op join<T>(first: T, second: T) -> T;
        #[pure]
        op cut<T>(whole: T, part: T) -> T;
        #[pure]
        op turn<T>(#[attribute] way: Turn, input: T) -> T;
        #[pure]
        op scale<T>(input: T, #[attribute] factor: f64, #[attribute] label: String) -> T;
        #[pure]
        op string(beads: [Count], clasp: Option<Count>) -> Count;
        #[pure]
        op split<T>(input: T) -> (low: T, high: T);
        #[pure]
        op recast(input: any) -> any;
        op show(input: any);
        #[pure]
        op flip<T>(input: T) -> T;
        #[pure]
        op flop<T>(input: T) -> T;
    }
}

fn is_large(number: i64) -> bool {
    number > 100
}

defrules! {
    mod bead_laws {
        rule turn_back: bead::turn(bead::Turn::Left, bead::turn(bead::Turn::Right, x)) => x;
        rule join_itself: bead::join(x, bead::turn(bead::Turn::Left, x)) => arith::addi(x, x);
        rule there: bead::flip(x) => bead::flop(x);
        rule back: bead::flop(x) => bead::flip(x);
    }

    #[version(1)]
    mod bead_rules {
        rule cancel: bead::cut(bead::join(x, y), y) => x;
        rule nothing: bead::cut(x, x) => constant(0);
        rule larger: bead::join(constant(a: i64), constant(b: i64)) if a > b => constant(a * 10 + b);
        rule same_way: bead::turn(way, bead::turn(way, x)) => bead::turn(way, x);
        rule unscaled: bead::scale(x, 0.0, "plain") => x;
        rule rescaled: bead::scale(bead::scale(x, a, label), b, label) => bead::scale(x, a * b, label);
        rule pair: bead::string([x, y], None) => bead::join(x, y);
        rule clasped: bead::string(all, Some(constant(0))) => bead::string(all, None);
        rule padded: bead::string([], Some(x)) => bead::string([x, constant(1), x], None);
        rule halves: bead::split(inner @ bead::turn(_, x)) => (x, inner);
        rule high: bead::show(bead::split(x).high) => ();
        rule round_trip: bead::recast(bead::recast(x)) => x;
    }

    #[version(1)]
    mod upstream_rules {
        use arith::CmpIPredicate::{Eq, Ne, Slt};

        rule smaller: arith::select(arith::cmpi(Slt, x, y), x, y) => arith::minsi(x, y);
        rule shift: arith::muli(x, constant(n: i64), overflow_flags = flags) if n > 1 && n.count_ones() == 1
            => arith::shli(x, constant(n.trailing_zeros()), overflow_flags = flags);
        rule square: math::powf(x, constant(2.0)) => arith::mulf(x, x);
        rule mask: arith::remui(x, constant(n: ApInt)) if n.is_power_of_two()
            => arith::andi(x, constant(n.wrapping_neg().not()));
        rule large: arith::divui(x, constant(n: u8)) if is_large(n.into())
            => arith::extui(arith::cmpi(arith::CmpIPredicate::Uge, x, constant(n)));
        rule widen: arith::cmpi(Eq, arith::extsi(x), arith::extui(y))
            => arith::cmpi(Ne, arith::extsi(x), arith::xori(arith::extui(y, "i64"), constant(-1)));
        rule too_wide: arith::maxsi(x, y) => arith::minsi(arith::xori(x, y), constant(300));
        rule sum: arith::subi(arith::addui_extended(x, _).sum, constant(7)) => x;
        rule first: math::absi(memref::load(buffer, [_])) => memref::load(buffer, [constant(0)]);
        rule lanes: vector::from_elements([x, x, _]) => vector::broadcast(x);
        rule literal: math::ctlz(x) if x.ty().integer_width() == Some(64) => arith::constant(9i64);
        rule sized: index::ceildivs(x, _) => index::add(x, constant(1));
    }

    mod defaults {
        rule rounded: arith::truncf(math::absf(x)) => math::absf(arith::truncf(x));
        rule named: arith::truncf(math::sqrt(x), roundingmode = Some(mode))
            => math::sqrt(arith::truncf(x, roundingmode = mode));
        rule window: tensor::extract_slice(source, [1], [size], [1])
            => tensor::extract_slice(source, [0], [size], [2]);
    }

    #[version(1)]
    mod broken {
        rule narrow: arith::addi(x, _) => arith::trunci(x, "i8");
        rule two: arith::subi(x, y) => (x, y);
        rule untyped: arith::muli(x, _) => arith::trunci(arith::extsi(x));
        rule invalid: arith::xori(x, _) => arith::extsi(x);
        rule panics: arith::ori(x, constant(n: i64)) if 100 / (n - 5) > 0 => x;
    }

    mod endless {
        rule forth: arith::maxsi(x, y) => arith::maxui(x, y);
        rule back: arith::maxui(x, y) => arith::maxsi(x, y);
        rule grow: math::sin(x) => math::cos(math::sin(x));
        rule innocent: math::tan(x) => math::tanh(x);
    }

    mod sinking {
        rule sink: math::absi(math::ctpop(x)) => math::ctpop(math::absi(x));
        rule wrong: arith::divsi(x, constant(4)) => arith::shrsi(x, constant(2));
    }
}

#[test]
fn names_match_equal_values_in_either_order_of_a_commutative_op() {
    check(
        bead_rules::rules(),
        r#"
        // CHECK-LABEL: @f
        // CHECK: %[[KEPT:.*]] = bead.cut %{{.*}}, %arg2
        // CHECK: return %arg0, %arg1, %[[KEPT]]
        func.func @f(%x: i32, %y: i32, %z: i32) -> (i32, i32, i32) {
          %sum = "bead.join"(%x, %y) : (i32, i32) -> i32
          %a = "bead.cut"(%sum, %y) : (i32, i32) -> i32
          %b = "bead.cut"(%sum, %x) : (i32, i32) -> i32
          %c = "bead.cut"(%sum, %z) : (i32, i32) -> i32
          return %a, %b, %c : i32, i32, i32
        }
        // CHECK-LABEL: @guard_backtracks
        // CHECK: %[[FIRST:.*]] = arith.constant 73
        // CHECK: return %[[FIRST]], %[[FIRST]]
        func.func @guard_backtracks() -> (i32, i32) {
          %three = arith.constant 3 : i32
          %seven = arith.constant 7 : i32
          %a = "bead.join"(%three, %seven) : (i32, i32) -> i32
          %b = "bead.join"(%seven, %three) : (i32, i32) -> i32
          return %a, %b : i32, i32
        }"#,
    );
}

#[test]
fn a_constant_takes_the_type_of_its_place() {
    check(
        bead_rules::rules(),
        r#"
        // CHECK-DAG: arith.constant 0 : index
        // CHECK-DAG: arith.constant dense<0> : vector<4xi8>
        // CHECK-DAG: arith.constant dense<0.0{{.*}}> : tensor<2xf32>
        // CHECK-DAG: bead.count {{.*}}0
        // CHECK: bead.cut %arg4, %arg4
        // CHECK-NOT: bead.cut
        func.func @f(%a: index, %b: vector<4xi8>, %c: tensor<2xf32>, %d: !bead.count, %e: tensor<?xf32>)
            -> (index, vector<4xi8>, tensor<2xf32>, !bead.count, tensor<?xf32>) {
          %0 = "bead.cut"(%a, %a) : (index, index) -> index
          %1 = "bead.cut"(%b, %b) : (vector<4xi8>, vector<4xi8>) -> vector<4xi8>
          %2 = "bead.cut"(%c, %c) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
          %3 = "bead.cut"(%d, %d) : (!bead.count, !bead.count) -> !bead.count
          %4 = "bead.cut"(%e, %e) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
          return %0, %1, %2, %3, %4 : index, vector<4xi8>, tensor<2xf32>, !bead.count, tensor<?xf32>
        }"#,
    );
}

#[test]
fn attributes_lists_and_optional_parts_match() {
    check(
        bead_rules::rules(),
        r#"
        // CHECK-LABEL: @attributes
        // CHECK-NEXT: %[[TURN:.*]] = bead.turn %arg0 {way = #bead.turn<left>}
        // CHECK-NEXT: %[[SIX:.*]] = bead.scale %[[TURN]]{{.*}}6.0
        // CHECK-NEXT: %[[KEPT:.*]] = bead.scale %[[SIX]]{{.*}}-0.0
        // CHECK-NEXT: return %[[KEPT]]
        func.func @attributes(%x: f32) -> f32 {
          %0 = "bead.turn"(%x) {way = #bead.turn<left>} : (f32) -> f32
          %1 = "bead.turn"(%0) {way = #bead.turn<left>} : (f32) -> f32
          %2 = "bead.scale"(%1) {factor = 2.0, label = "a"} : (f32) -> f32
          %3 = "bead.scale"(%2) {factor = 3.0, label = "a"} : (f32) -> f32
          %4 = "bead.scale"(%3) {factor = 0.0, label = "plain"} : (f32) -> f32
          %5 = "bead.scale"(%4) {factor = -0.0, label = "plain"} : (f32) -> f32
          return %5 : f32
        }
        // CHECK-LABEL: @lists
        // CHECK: %[[ONE:.*]] = bead.count {{.*}}1
        // CHECK: bead.join %arg0, %arg1
        // CHECK: bead.string {{.*}}%arg0, %[[ONE]], %arg0
        func.func @lists(%x: !bead.count, %y: !bead.count) -> (!bead.count, !bead.count) {
          %zero = "bead.count"() {value = 0} : () -> !bead.count
          %0 = "bead.string"(%x, %y, %zero) {operandSegmentSizes = array<i32: 2, 1>}
            : (!bead.count, !bead.count, !bead.count) -> !bead.count
          %1 = "bead.string"(%x) {operandSegmentSizes = array<i32: 0, 1>} : (!bead.count) -> !bead.count
          return %0, %1 : !bead.count, !bead.count
        }"#,
    );
}

#[test]
fn a_root_may_have_several_results_or_none() {
    check(
        bead_rules::rules(),
        r#"
        // CHECK: %[[TURN:.*]] = bead.turn
        // CHECK: %[[SPLIT:.*]]:2 = bead.split %arg0
        // CHECK-NEXT: bead.show %[[SPLIT]]#0
        // CHECK-NEXT: return %arg0, %[[TURN]]
        func.func @f(%x: i8) -> (i8, i8) {
          %turn = "bead.turn"(%x) {way = #bead.turn<right>} : (i8) -> i8
          %a, %b = "bead.split"(%turn) : (i8) -> (i8, i8)
          %low, %high = "bead.split"(%x) : (i8) -> (i8, i8)
          "bead.show"(%low) : (i8) -> ()
          "bead.show"(%high) : (i8) -> ()
          return %a, %b : i8, i8
        }"#,
    );
}

#[test]
fn a_rule_that_does_not_fit_leaves_nothing_behind() {
    check(
        bead_rules::rules(),
        r#"
        // CHECK: bead.recast %arg0
        // CHECK-NEXT: %[[OTHER:.*]] = bead.recast
        // CHECK-NEXT: return %arg0, %[[OTHER]]
        func.func @f(%x: i8) -> (i8, i16) {
          %wide = "bead.recast"(%x) : (i8) -> i32
          %a = "bead.recast"(%wide) : (i32) -> i8
          %b = "bead.recast"(%wide) : (i32) -> i16
          return %a, %b : i8, i16
        }"#,
    );
    check(
        upstream_rules::rules(),
        "
        // CHECK-LABEL: @narrow
        // CHECK-NEXT: arith.maxsi
        // CHECK-NEXT: return
        func.func @narrow(%x: i8, %y: i8) -> i8 {
          %0 = arith.maxsi %x, %y : i8
          return %0 : i8
        }
        // CHECK-LABEL: @wide
        // CHECK: arith.minsi %{{.*}}, %c300_i16
        func.func @wide(%x: i16, %y: i16) -> i16 {
          %0 = arith.maxsi %x, %y : i16
          return %0 : i16
        }",
    );
}

#[test]
fn upstream_ops_match_and_are_built_in_any_scope() {
    let source = "
        // CHECK-LABEL: @integers
        // CHECK: arith.minsi %arg0, %arg1
        // CHECK: arith.shli %{{.*}}, %c3_i32 overflow<nsw>
        // CHECK: arith.andi %{{.*}}, %c15_i32
        func.func @integers(%x: i32, %y: i32) -> i32 {
          %eight = arith.constant 8 : i32
          %sixteen = arith.constant 16 : i32
          %less = arith.cmpi slt, %x, %y : i32
          %0 = arith.select %less, %x, %y : i32
          %1 = arith.muli %eight, %0 overflow<nsw> : i32
          %2 = arith.remui %1, %sixteen : i32
          return %2 : i32
        }
        // CHECK-LABEL: @flags_are_dropped
        // CHECK-NEXT: arith.mulf %arg0, %arg0 : vector<2xf32>
        func.func @flags_are_dropped(%x: vector<2xf32>) -> vector<2xf32> {
          %two = arith.constant dense<2.0> : vector<2xf32>
          %0 = math.powf %x, %two fastmath<fast> : vector<2xf32>
          return %0 : vector<2xf32>
        }
        // CHECK-LABEL: @unsigned
        // CHECK: arith.cmpi uge, %arg0, %c-56_i8
        // CHECK: arith.extui %{{.*}} : i1 to i8
        func.func @unsigned(%x: i8) -> i8 {
          %large = arith.constant 200 : i8
          %0 = arith.divui %x, %large : i8
          return %0 : i8
        }
        // CHECK-LABEL: @typed_by_a_later_sibling
        // CHECK: arith.extsi %arg0 : i8 to i64
        // CHECK: arith.cmpi ne
        func.func @typed_by_a_later_sibling(%x: i8, %y: i16) -> i1 {
          %a = arith.extsi %x : i8 to i32
          %b = arith.extui %y : i16 to i32
          %0 = arith.cmpi eq, %a, %b : i32
          return %0 : i1
        }
        // CHECK-LABEL: @any_attribute
        // CHECK: return %c9_i64
        func.func @any_attribute(%x: i64) -> i64 {
          %0 = math.ctlz %x : i64
          return %0 : i64
        }
        // CHECK-LABEL: @others
        // CHECK-DAG: %[[ONE:.*]] = index.constant 1
        // CHECK-DAG: memref.load %arg2[%c0]
        // CHECK-DAG: vector.broadcast %arg0 : i32 to vector<3xi32>
        // CHECK-DAG: index.add %arg3, %[[ONE]]
        // CHECK: return %arg0
        func.func @others(%x: i32, %y: i32, %m: memref<?xi32>, %i: index, %j: index) -> (i32, i32, vector<3xi32>, index) {
          %seven = arith.constant 7 : i32
          %sum, %carry = arith.addui_extended %x, %y : i32, i1
          %0 = arith.subi %sum, %seven : i32
          %loaded = memref.load %m[%i] : memref<?xi32>
          %1 = math.absi %loaded : i32
          %2 = vector.from_elements %x, %x, %y : vector<3xi32>
          %3 = index.ceildivs %i, %j
          return %0, %1, %2, %3 : i32, i32, vector<3xi32>, index
        }";
    check(upstream_rules::rules(), source);
    check(Plan::new().nested("func.func", [upstream_rules::rules()]), source);
}

#[test]
fn an_optional_part_must_be_named_unless_it_is_absent() {
    check(
        defaults::rules(),
        "
        // CHECK: arith.truncf %arg0 : f64 to f32
        // CHECK-NEXT: math.absf %{{.*}} : f32
        // CHECK-NEXT: arith.truncf %{{[0-9]+}} upward
        // CHECK-NEXT: arith.truncf %arg0 downward
        // CHECK-NEXT: math.sqrt %{{.*}} : f32
        // CHECK-NEXT: tensor.extract_slice %arg1[0] [%arg2] [2]
        func.func @f(%x: f64, %t: tensor<?xf32>, %n: index) -> (f32, f32, f32, tensor<?xf32>) {
          %size = math.absf %x : f64
          %root = math.sqrt %x : f64
          %0 = arith.truncf %size : f64 to f32
          %1 = arith.truncf %size upward : f64 to f32
          %2 = arith.truncf %root downward : f64 to f32
          %3 = tensor.extract_slice %t[1] [%n] [1] : tensor<?xf32> to tensor<?xf32>
          return %0, %1, %2, %3 : f32, f32, f32, tensor<?xf32>
        }",
    );
}

fn binary(op: &str) -> String {
    format!(
        "func.func @f(%x: i32) -> i32 {{
           %five = arith.constant 5 : i32
           %0 = {op} %x, %five : i32
           return %0 : i32
         }}"
    )
}

#[test]
fn a_rule_that_goes_wrong_is_named_at_its_op() {
    let cases = [
        ("arith.addi", "`broken::narrow` replaces a `i32` by a `i8`"),
        ("arith.subi", "`broken::two` gives 2 value(s) for the 1 result(s)"),
        ("arith.muli", "`broken::untyped` makes `arith.extsi` where nothing says which type"),
        ("arith.xori", "`broken::invalid` makes IR that is not valid"),
        ("arith.ori", "`broken::panics` panicked: attempt to divide by zero"),
    ];
    for (op, message) in cases {
        let error = runtime().compile(&plan(broken::rules()), binary(op)).unwrap_err();
        assert_has(error, &[message, ":3:"]);
    }
}

#[test]
fn rules_that_never_settle_are_named() {
    let rules = plan(endless::rules());
    let error = runtime().compile(&rules, binary("arith.maxsi")).unwrap_err();
    assert_has(error, &["the rules `endless::back`, `endless::forth` never settle"]);
    let growing = "func.func @f(%x: f32) -> (f32, f32) {
      %0 = math.sin %x : f32
      %1 = math.tan %x : f32
      return %0, %1 : f32, f32
    }";
    let error = runtime().compile(&rules, growing).unwrap_err();
    assert_has(error, &["the rule `endless::grow` never settles"]);
}

#[test]
fn one_rewrite_may_travel_through_a_long_function() {
    let mut source = "func.func @f(%v0: i32) -> i32 {\n".to_owned();
    for count in 1..=6000 {
        source += &format!("%v{count} = math.ctpop %v{} : i32\n", count - 1);
    }
    source += "%last = math.absi %v6000 : i32\n return %last : i32\n}";
    assert_has(optimised(&plan(sinking::rules()), &source), &["math.absi %arg0"]);
}

fn canonicalising() -> Plan {
    Plan::new().add_dialect(bead::dialect()).unwrap().add_pass("canonicalize").unwrap()
}

const TURNS: &str = r#"
    // CHECK: %[[SUM:.*]] = arith.addi %arg0, %arg0
    // CHECK: return %[[SUM]]
    func.func @f(%x: i8) -> i8 {
      %0 = "bead.turn"(%x) {way = #bead.turn<right>} : (i8) -> i8
      %1 = "bead.turn"(%0) {way = #bead.turn<left>} : (i8) -> i8
      %2 = "bead.turn"(%1) {way = #bead.turn<left>} : (i8) -> i8
      %3 = "bead.join"(%2, %x) : (i8, i8) -> i8
      return %3 : i8
    }"#;

#[test]
fn a_dialect_takes_rules_as_its_canonicalisations() {
    check(canonicalising(), TURNS);
    let cycle = r#"func.func @f(%x: i8) -> i8 {
      %0 = "bead.flip"(%x) : (i8) -> i8
      return %0 : i8
    }"#;
    let error = runtime().compile(&canonicalising(), cycle).unwrap_err();
    assert_has(error, &["the rules `bead-laws::back`, `bead-laws::there` never settle"]);
    let rules_version = bead_laws::RULE_SET.version().to_string();
    assert_has(canonicalising().to_json(), &[&rules_version]);
}

/// The name and the description of each pattern that a compile tries.
fn patterns_tried(plan: &Plan, source: &str, actions: Actions) -> (Vec<(String, String)>, String) {
    let (sender, receiver) = mpsc::channel();
    let actions = actions.tag(Action::PATTERN).observe(move |action| {
        sender.send((action.name.clone(), action.description.clone())).unwrap()
    });
    let artifact = runtime().compile_with(plan, source, &CompileOptions::new().actions(actions));
    (receiver.try_iter().collect(), artifact.unwrap().text().unwrap())
}

const QUARTER: &str = "func.func @f(%x: i32, %y: i32) -> i32 {
  %four = arith.constant 4 : i32
  %0 = arith.divsi %x, %y : i32
  %1 = arith.divsi %0, %four : i32
  %2 = math.ctpop %1 : i32
  %3 = math.absi %2 : i32
  return %3 : i32
}";

#[test]
fn each_match_is_an_action_of_the_rules_own_name() {
    let rules = plan(sinking::rules());
    let (tried, _) = patterns_tried(&rules, QUARTER, Actions::new());
    let names = Vec::from_iter(tried.iter().map(|(name, _)| name));
    assert_eq!(names, ["sink", "wrong"]);
    assert_has(&tried[0].1, &["sinking::sink"]);

    let (_, text) =
        patterns_tried(&rules, QUARTER, Actions::new().skip(|action| action.name == "wrong"));
    assert!(!text.contains("shrsi") && text.find("absi") < text.find("ctpop"), "{text}");

    let (tried, _) = patterns_tried(&canonicalising(), TURNS, Actions::new().effective());
    assert_eq!(Vec::from_iter(tried.iter().map(|(name, _)| name)), ["turn_back", "join_itself"]);
}

#[test]
fn a_plan_check_blames_the_rule() {
    let plan = plan(sinking::rules()).include(&stock::to_llvm()).unwrap();
    let report = PlanCheck::new(&plan).unwrap().run(QUARTER).unwrap();
    assert_eq!(report.differences[0].step, "sinking");
    assert_has(report.differences[0].rewrite.as_ref().unwrap(), &["`wrong`", "arith.divsi"]);
}

#[pass(on = "func.func", creates = ["arith"])]
#[version(1)]
fn count_rule_rewrites(cx: &mut PassContext) -> PassResult {
    let count = cx.apply_rules(&sinking::rules())?;
    Ok(cx.builder().set_attribute(cx.op(), "test.rewrites", count as i64)?)
}

#[test]
fn a_rust_pass_applies_rules() {
    check(count_rule_rewrites, &format!("// CHECK: test.rewrites = 2\n{QUARTER}"));
}

defrules! {
    #[name = "first-spelling"]
    mod spelt_once {
        rule tangent: math::tan(x) => arith::divf(math::sin(x), math::cos(x));
    }

    mod spelt_again {
        /// A comment, a sample and a comma change nothing.
        #[types = ["f32"]]
        rule tangent:
            math::tan(x,) => arith::divf(math::sin(x), math::cos(x)); // Nor does this.
    }

    mod spelt_otherwise {
        rule tangent: math::tan(x) => arith::divf(math::cos(x), math::sin(x));
    }

    #[version(2)]
    mod spelt_with_a_version {
        rule tangent: math::tan(x) => arith::divf(math::sin(x), math::cos(x));
    }
}

defcompiler! {
    fn with_rules() {
        nested "func.func" { rules spelt_once; }
    }
}

#[test]
fn the_rules_are_in_the_identity_and_in_plan_files() {
    let version = spelt_once::RULE_SET.version();
    assert_eq!(version, spelt_again::RULE_SET.version());
    assert_ne!(version, spelt_otherwise::RULE_SET.version());
    assert_eq!(spelt_with_a_version::RULE_SET.version().to_string(), format!("2+{version}"));

    let built = Plan::new().nested("func.func", [spelt_once::rules()]).unwrap();
    assert_eq!(with_rules::IDENTITY, built.identity());
    assert_has(built.to_json(), &["first-spelling", &version.to_string()]);
    let loaded = Plan::from_json(built.to_json()).unwrap();
    check(
        loaded,
        "
        // CHECK: arith.divf
        func.func @f(%x: f32) -> f32 {
          %0 = math.tan %x : f32
          return %0 : f32
        }",
    );
    let stale = built.to_json().replace(&version.to_string(), "0123");
    assert_has(
        Plan::from_json(stale).unwrap_err(),
        &["needs version \"0123\" of `first-spelling`"],
    );
}

#[test]
fn a_right_side_of_a_dialect_that_the_plan_lacks_is_refused() {
    let outcome = runtime().compile(&plan(bead_rules::rules()), binary("arith.addi"));
    assert_error(outcome, ErrorKind::Plan, &["`bead-rules` names the unknown dialect `bead`"]);
}

defrules! {
    #[version(1)]
    #[name = "guarded-here"]
    mod guarded {
        rule large: arith::ori(x, constant(n: i64)) if is_large(n) => x;
    }
}

#[test]
fn the_fingerprint_covers_a_function_that_a_guard_calls() {
    let namesake = crate::checking_rules::guarded::RULE_SET;
    assert_eq!(guarded::RULE_SET.version(), namesake.version());
    assert_ne!(guarded::RULE_SET.fingerprint(), namesake.fingerprint());
}
