//! MLIR's passes on a language's own functions, control flow and variables, from their marks alone.

use crate::support::*;
use beaver_runtime::ir::{Builder, Lowering, Type, Value};
use beaver_runtime::jit::{In, InOut};
use beaver_runtime::testing::check;
use beaver_runtime::{Error, Plan, Step, defdialect, lowering, stock, version};

defdialect! {
    pub(crate) mod lang {
        type Cell { element: Type }

        #[function]
        op func() { body(arguments: [any]) }
        #[call]
        op call(#[attribute] callee: Symbol, arguments: [any]) -> (outputs: [any]);
        #[call]
        op apply(callee: function, arguments: [any]) -> (outputs: [any]);
        #[pure, returns, parent = func]
        op ret(values: [any]);

        #[pure, branches]
        op when(condition: i1) -> (outputs: [any]) { then(), otherwise() }
        #[pure, loops(start -> carried)]
        op repeat(count: index, start: [any]) -> (outputs: [any]) { body(counter: index, carried: [any]) }
        #[pure, returns, parent = [when, repeat]]
        op give(values: [any]);

        #[variable(element)]
        op var() -> (#[allocate] cell: Cell);
        #[loads(cell)]
        op get(#[read] cell: Cell) -> any;
        #[stores(value -> cell)]
        op set(value: any, #[write] cell: Cell);

        #[pure, views(whole)]
        op window(whole: memref) -> memref;
        #[effects(write), resource = "console"]
        op show(value: any);
        #[pure, destinations(into)]
        op fill(value: f32, into: tensor) -> tensor;
        #[allocation_scope, affine_scope, no_terminator]
        op scope() { body(size: index) }
        #[no_terminator]
        op plain() { body(size: index) }
        #[graph, no_terminator]
        op circuit() { body() }
    }

    mod money {
        type Amount;
        #[pure]
        op sum(left: Amount, right: Amount) -> Amount;
    }
}

fn in_cents<'a>(b: &Builder<'a>, _: money::Type<'a>) -> Result<Vec<Type<'a>>, Error> {
    Ok(vec![b.i64()])
}

#[lowering(types = in_cents, creates = ["arith"])]
#[version(1)]
fn lower_money<'a>(cx: &Lowering<'a>, op: money::Op<'a>) -> Result<Vec<Value<'a>>, Error> {
    let money::Op::Sum(sum) = op;
    Ok(vec![beaver_runtime::dialects::arith::addi(
        cx.builder(),
        cx.value(sum.left())?,
        cx.value(sum.right())?,
    )?])
}

pub(crate) fn with_lang(passes: &str) -> Plan {
    Plan::new().add_dialect(lang::dialect()).unwrap().add_pipeline(passes).unwrap()
}

#[test]
fn calls_are_inlined_with_one_block_or_several() {
    check(
        with_lang("inline,symbol-dce"),
        "
        // CHECK-NOT: @pick
        // CHECK-LABEL: lang.func @main
        // CHECK-NOT: lang.call
        // CHECK: memref.alloca
        lang.func private @same(%x: i64) -> i64 { lang.ret %x : (i64) -> () }
        lang.func private @pick(%c: i1, %x: i64) -> i64 {
          cf.cond_br %c, ^yes, ^no
        ^yes:
          %slot = memref.alloca() : memref<i64>
          lang.show %slot : (memref<i64>) -> ()
          lang.ret %x : (i64) -> ()
        ^no:
          %y = lang.call %x {callee = @same} : (i64) -> i64
          lang.ret %y : (i64) -> ()
        }
        lang.func @main(%c: i1, %x: i64) -> i64 {
          %y = lang.call %c, %x {callee = @pick} : (i1, i64) -> i64
          lang.ret %y : (i64) -> ()
        }",
    );
}

#[test]
fn constants_pass_through_calls_branches_and_loops() {
    check(with_lang("sccp"), "
        lang.func private @same(%x: i64) -> i64 { lang.ret %x : (i64) -> () }
        // CHECK-LABEL: @main
        // CHECK: lang.ret %c7_i64
        lang.func @main(%c: i1, %n: index) -> i64 {
          %seven = arith.constant 7 : i64
          %a = lang.call %seven {callee = @same} : (i64) -> i64
          %b = lang.when %c : (i1) -> i64 { lang.give %a : (i64) -> () }, { lang.give %seven : (i64) -> () }
          %r = lang.repeat %n, %b : (index, i64) -> i64 { ^bb0(%i: index, %x: i64): lang.give %x : (i64) -> () }
          lang.ret %r : (i64) -> ()
        }");
}

#[test]
fn variables_become_values_and_pure_ops_leave_loops() {
    check(
        with_lang("mem2reg,loop-invariant-code-motion,remove-dead-values,canonicalize"),
        "
        // CHECK-LABEL: @main
        // CHECK-NEXT: %[[SQUARE:.*]] = arith.muli %arg0, %arg0
        // CHECK-NEXT: lang.repeat %arg1 :
        // CHECK-NEXT: ^bb0(%{{.*}}: index):
        // CHECK-NEXT: lang.show %[[SQUARE]]
        lang.func @main(%x: i64, %n: index) {
          %cell = lang.var : () -> !lang.cell<i64>
          lang.set %x, %cell : (i64, !lang.cell<i64>) -> ()
          %y = lang.get %cell : (!lang.cell<i64>) -> i64
          %unused = lang.repeat %n, %y : (index, i64) -> i64 {
          ^bb0(%i: index, %carried: i64):
            %square = arith.muli %y, %y : i64
            lang.show %square : (i64) -> ()
            lang.give %carried : (i64) -> ()
          }
          lang.ret : () -> ()
        }",
    );
}

#[test]
fn a_graph_region_may_use_a_value_before_it_is_defined() {
    let source = "lang.circuit { %a = arith.addi %b, %b : i8\n %b = arith.addi %a, %a : i8 }";
    assert_has(optimised(&with_lang(""), source), &["arith.addi %1, %1"]);
}

#[test]
fn an_op_that_breaks_an_interfaces_rules_does_not_verify() {
    let cases = [
        ("lang.ret : () -> ()", "gives (), but @f returns ('i64')"),
        ("%y = lang.call %x {callee = @g} : (i64) -> i64", "`@g`, which is not defined"),
        (
            "%y = lang.call %c {callee = @f} : (i1) -> i64",
            "passes (i1), but its callee takes (i64, i1, index)",
        ),
        (
            "%y = lang.call %x, %c, %n {callee = @f} : (i64, i1, index) -> i32",
            "has the results (i32), but its callee returns (i64)",
        ),
        (
            "%g = ub.poison : (i1) -> ()\n lang.apply %g, %x : ((i1) -> (), i64) -> ()",
            "passes (i64), but its callee takes (i1)",
        ),
        (
            "%y = lang.when %c : (i1) -> i64 { lang.give %x : (i64) -> () }, { lang.give %c : (i1) -> () }",
            "along control flow edge",
        ),
        (
            "%y = lang.repeat %n, %x : (index, i64) -> i64 { ^bb0(%i: index): lang.give %x : (i64) -> () }",
            "along control flow edge",
        ),
        (
            "%v = lang.var : () -> !lang.cell<i1>\n lang.set %x, %v : (i64, !lang.cell<i1>) -> ()",
            "its cell holds `i1`",
        ),
    ];
    for (ops, message) in cases {
        let end = if ops.starts_with("lang.ret") { "" } else { "lang.ret %x : (i64) -> ()" };
        let source = format!("lang.func @f(%x: i64, %c: i1, %n: index) -> i64 {{\n{ops}\n{end} }}");
        assert_has(runtime().compile(&with_lang(""), source).unwrap_err(), &[message]);
    }
}

#[test]
fn another_dialects_lowering_converts_signatures_calls_and_regions() {
    let plan = with_lang("").add_dialect(money::dialect()).unwrap().add_pass(lower_money).unwrap();
    check(
        plan,
        "
        // CHECK-NOT: money
        // CHECK: lang.func @twice(%arg0: i64, %arg1: i1) -> i64
        // CHECK-NOT: money
        // CHECK-NOT: unrealized
        lang.func @twice(%x: !money.amount, %c: i1) -> !money.amount {
          %y = lang.when %c : (i1) -> !money.amount {
            %sum = money.sum %x, %x : (!money.amount, !money.amount) -> !money.amount
            lang.give %sum : (!money.amount) -> ()
          }, {
            %again = lang.call %x, %c {callee = @twice} : (!money.amount, i1) -> !money.amount
            lang.give %again : (!money.amount) -> ()
          }
          lang.ret %y : (!money.amount) -> ()
        }",
    );
}

#[test]
fn tensors_cross_a_declared_function_as_they_do_one_of_func() {
    let source = "lang.func private @poke(%t: tensor<2xf32>) -> tensor<2xf32> {
      %zero = arith.constant 0 : index
      %nine = arith.constant 9.0 : f32
      %poked = tensor.insert %nine into %t[%zero] : tensor<2xf32>
      lang.ret %poked : (tensor<2xf32>) -> ()
    }
    lang.func @main(%t: tensor<2xf32>, %out: memref<2xf32>) {
      %poked = lang.call %t {callee = @poke} : (tensor<2xf32>) -> tensor<2xf32>
      %sum = arith.addf %poked, %t : tensor<2xf32>
      bufferization.materialize_in_destination %sum in writable %out : (tensor<2xf32>, memref<2xf32>) -> ()
      lang.ret : () -> ()
    }";
    let runtime = runtime();
    let artifact =
        runtime.compile(&with_lang("").include(&stock::to_llvm()).unwrap(), source).unwrap();
    let main =
        runtime.jit(&artifact).unwrap().function::<fn(In<f32, 1>, InOut<f32, 1>)>("main").unwrap();
    let (given, mut out) = ([1f32, 2.0], [0f32; 2]);
    // SAFETY: the function stays within its buffers.
    unsafe { main.try_call((&given, &mut out)).unwrap() };
    assert_eq!((given, out), ([1.0, 2.0], [10.0, 4.0]));
}

#[test]
fn an_edit_of_one_declared_function_recompiles_that_one() {
    let source = |edited: i64| {
        let function = |index: i64| {
            let number = if index == 7 { edited } else { index };
            let before = if index == 0 {
                "arith.constant 0 : i64".to_owned()
            } else {
                format!("lang.call {{callee = @f{}}} : () -> i64", index - 1)
            };
            format!(
                "lang.func @f{index}() -> i64 {{\n%a = {before}\n%b = arith.constant {number} : i64\n%c = arith.addi %a, %b : i64\nlang.ret %c : (i64) -> ()\n}}\n"
            )
        };
        String::from_iter((0..200).map(function))
    };
    let sandbox = Sandbox::new();
    let plan = with_lang("")
        .add_pass(Step::separately(["canonicalize"]))
        .unwrap()
        .include(&stock::to_llvm())
        .unwrap();
    sandbox.runtime().compile(&plan, source(7)).unwrap();
    let runtime = sandbox.runtime();
    let artifact = runtime.compile(&plan, source(1007)).unwrap();
    assert_eq!(artifact.pieces().compiled, ["f7"; 2], "once for each of the two scopes");
    let last = runtime.jit(&artifact).unwrap().function::<fn() -> i64>("f199").unwrap();
    // SAFETY: the functions touch no memory.
    assert_eq!(unsafe { last.call(()) }, 19_900 + 1000);
}

#[test]
fn only_an_op_with_the_marks_is_a_scope() {
    let cases = [
        ("%m = memref.alloca() : memref<i8>", "AutomaticAllocationScope"),
        (
            "%m = ub.poison : memref<?xi8>\n %x = affine.load %m[symbol(%n)] : memref<?xi8>",
            "symbol",
        ),
    ];
    for (ops, refusal) in cases {
        let inside = |op| {
            runtime().compile(
                &with_lang(""),
                format!("\"lang.{op}\"() ({{ ^bb0(%n: index):\n{ops} }}) : () -> ()"),
            )
        };
        inside("scope").unwrap();
        assert_has(inside("plain").unwrap_err(), &[refusal]);
    }
}

#[test]
fn a_result_has_the_type_of_its_destination() {
    let fill = |result| {
        let source = format!(
            "func.func @f(%x: f32, %t: tensor<2xf32>) {{\n%r = lang.fill %x, %t : (f32, tensor<2xf32>) -> {result}\n return }}"
        );
        runtime().compile(&with_lang(""), source)
    };
    fill("tensor<2xf32>").unwrap();
    assert_has(fill("tensor<3xf32>").unwrap_err(), &["to match type of corresponding result"]);
}
