//! The builder copies and moves ops, reshapes blocks, handles symbols, and makes and reads any attribute.

use crate::support::*;
use beaver_runtime::ir::{Builder, Comparison, Op, Pattern, Position, ValueMap, query};
use beaver_runtime::{
    Error, ErrorKind, PassContext, PassResult, Plan, pass, stock, testing, version,
};

const EDIT: ErrorKind = ErrorKind::Edit;

/// The text of `source` after `edit`, which is given the module.
#[track_caller]
fn edited(
    source: &str,
    edit: impl for<'a> FnOnce(&Builder<'a>, Op<'a>) -> Result<(), Error>,
) -> String {
    let text = runtime().with_context(&Plan::new(), |context| {
        let module = context
            .module(|b| b.parse(source).and_then(|_| edit(b, b.block()?.parent().unwrap())))?;
        Ok(module.as_operation().to_string())
    });
    text.unwrap()
}

fn first<'a>(root: Op<'a>, name: &str) -> Op<'a> {
    root.find(query::isa(name)).next().unwrap()
}

#[track_caller]
fn main_returns(source: &str) -> i64 {
    // SAFETY: these programs only compute.
    unsafe { jit(source).function::<fn() -> i64>("main").unwrap().call(()) }
}

const SQUARES: &str = "func.func private @square(%x: i64) -> i64 {
  %y = arith.muli %x, %x : i64
  return %y : i64
}
func.func @main() -> i64 {
  %three = arith.constant 3 : i64
  %nine = call @square(%three) : (i64) -> i64
  %sum = arith.addi %nine, %three : i64
  return %sum : i64
}";

#[test]
fn a_call_is_inlined_by_cloning_or_by_moving() {
    let by_cloning = edited(SQUARES, |b, module| {
        let call = first(module, "func.call");
        let body = b.lookup_symbol("square")?.unwrap().body()?;
        let mut map = ValueMap::from_iter([(body.arguments()[0], call.operand(0)?)]);
        b.at(Position::Before(call), |b| b.clone_op(body.ops()[0], &mut map))?;
        b.replace(call, &[map.get(body.terminator().unwrap().operand(0)?).unwrap()])
    });
    let by_moving = edited(SQUARES, |b, module| {
        let (call, square) = (first(module, "func.call"), first(module, "func.func"));
        let body = square.body()?;
        let argument = square.body()?.arguments()[0];
        b.move_to(Position::Before(call))?;
        assert_error(b.inline_block(body, &[]), EDIT, &["the block takes (i64), and was given ()"]);
        b.replace(call, &b.inline_block(body, &call.operands())?)?;
        assert_error(
            b.addi(argument, argument),
            EDIT,
            &["a block or an argument is used after it was erased"],
        );
        assert_error(b.move_to(Position::Entry(body)), EDIT, &["after it was erased"]);
        b.erase(square)
    });
    for (text, squares) in [(by_cloning, 2), (by_moving, 1)] {
        assert_eq!(
            (text.contains("call"), text.matches("muli").count(), main_returns(&text)),
            (false, squares, 12)
        );
    }
}

#[test]
fn a_block_is_split_into_branches_and_merged_again() {
    let branching = edited(SQUARES, |b, module| {
        let sum = first(module, "arith.addi");
        let head = sum.block().unwrap();
        let nine = sum.operand(0)?;
        let main = sum.parent().unwrap();
        let tail = b.split_block(sum)?;
        let detour = b.add_block(main, 0, &[])?;
        let joined = b.add_argument(tail, b.i64())?;
        b.set_operand(sum, 0, joined)?;
        b.at(Position::Exit(head), |b| {
            b.cond_br(
                b.compare(Comparison::Less, nine, sum.operand(1)?)?,
                (tail, &[nine]),
                (detour, &[]),
            )
        })?;
        b.at(Position::Exit(detour), |b| b.br(tail, &[b.addi(nine, nine)?]))?;
        let branch = head.terminator().unwrap();
        assert_eq!(
            (branch.operand_group(1)?, branch.successors(), joined.uses()),
            (vec![nine], vec![tail, detour], vec![(sum, 0)])
        );
        assert_eq!(
            [
                nine.dominates(sum),
                branch.dominates(sum),
                detour.ops()[0].dominates(sum),
                sum.dominates(sum)
            ],
            [true, true, false, false]
        );
        assert_error(b.erase_block(detour), EDIT, &["`cf.cond_br` still branches"]);
        assert_error(b.erase_argument(joined), EDIT, &["`arith.addi` still uses it"]);
        Ok(())
    });
    assert_eq!(main_returns(&branching), 21);
    let straight = edited(&branching, |b, module| {
        let branch = first(module, "cf.cond_br");
        let head = branch.block().unwrap();
        let nine = branch.operand(1)?;
        let [tail, detour] = branch.successors().try_into().unwrap();
        assert_error(b.merge_blocks(tail, head, &[nine]), EDIT, &["already ends in `cf.cond_br`"]);
        b.erase(branch)?;
        b.erase_block(detour)?;
        b.erase_argument(b.add_argument(tail, b.f32())?)?;
        b.merge_blocks(tail, head, &[nine])
    });
    assert_eq!((straight.contains("^bb"), main_returns(&straight)), (false, 12));
}

#[test]
fn a_region_moves_to_a_new_symbol_and_a_renamed_one_keeps_its_users() {
    snapshot!(edited(SQUARES, |b, module| {
        let (square, call) = (first(module, "func.func"), first(module, "func.call"));
        assert_eq!((b.symbol_users(square)?, b.lookup_symbol("cube")?), (vec![call], None));
        let twin =
            b.add_symbol("square", |b, name| b.declare_function(name, &[b.i64()], &[b.i64()]))?;
        assert_error(
            b.inline_region(square.regions()[0], square.regions()[0]),
            EDIT,
            &["into itself"],
        );
        b.inline_region(square.regions()[0], twin.regions()[0])?;
        assert_error(b.rename_symbol(square, "main"), EDIT, &["empty or taken"]);
        assert_error(b.rename_symbol(call, "other"), EDIT, &["is not a symbol"]);
        b.rename_symbol(square, "a \"quoted\" name")
    }));
}

#[test]
fn a_while_loop_counts_the_steps_of_collatz() {
    let text = edited("", |b, _| {
        let number = |value| b.integer(value, b.i64());
        let main = b.function("main", &[], &[b.i64()], |b, _| {
            let ended = b.scf_while(
                &[number(27)?, number(0)?],
                &[b.i64(); 2],
                |b, state| {
                    Ok((b.compare(Comparison::NotEqual, state[0], number(1)?)?, state.to_vec()))
                },
                |b, state| {
                    let is_even =
                        b.compare(Comparison::Equal, b.remsi(state[0], number(2)?)?, number(0)?)?;
                    let next = b.select(
                        is_even,
                        b.divsi(state[0], number(2)?)?,
                        b.addi(b.muli(state[0], number(3)?)?, number(1)?)?,
                    )?;
                    Ok(vec![next, b.addi(state[1], number(1)?)?])
                },
            )?;
            Ok(vec![ended[1]])
        });
        main.map(drop)
    });
    assert_eq!(main_returns(&text), 111);
}

#[test]
fn attributes_of_any_width_read_back() {
    let text = edited("", |b, _| {
        let ty = |text| b.parse_type(text).unwrap();
        assert_eq!(b.integer(-1, ty("i128"))?.constant().unwrap().as_i128(), Some(-1));
        for (value, kind) in [
            (i128::MIN, "i128"),
            (-2, "i300"),
            (200, "ui8"),
            (-128, "si8"),
            (u64::MAX.into(), "ui64"),
            (1, "i1"),
            (-5, "index"),
        ] {
            let made = b.integer_attribute(value, ty(kind))?;
            assert_eq!(
                (made.as_i128(), made.as_integer(), made.ty()),
                (Some(value), value.try_into().ok(), Some(ty(kind)))
            );
        }
        for (value, kind) in [(256, "i8"), (-129, "i8"), (128, "si8"), (-1, "ui8"), (1, "f32")] {
            assert_error(b.integer_attribute(value, ty(kind)), EDIT, &["cannot make a"]);
        }
        assert_eq!(b.float_attribute(0.1, b.f16())?.as_float(), Some(0.0999755859375));
        let dense = b.dense_integers(&[-1, 2, 3, -4], ty("tensor<2x2xi100>"))?;
        assert_eq!((dense.integers(), dense.floats()), (Some(vec![-1, 2, 3, -4]), None));
        assert_eq!(
            b.dense_integers(&[1, 0, 1], ty("vector<3xi1>"))?.integers(),
            Some(vec![1, 0, 1])
        );
        assert_eq!(b.dense_floats(&[1.5], ty("tensor<3xbf16>"))?.floats(), Some(vec![1.5; 3]));
        for kind in ["tensor<3xf32>", "tensor<?xf32>", "tensor<2xi32>", "memref<2xf32>", "f32"] {
            assert_error(b.dense_floats(&[1.0, 2.0], ty(kind)), EDIT, &["cannot make a"]);
        }
        assert_eq!(
            b.parse_attribute("array<i8: -1, 2>")?.integers(),
            b.i64_array(&[-1, 2]).integers()
        );
        assert_eq!(b.parse_attribute("array<f32: 0.5>")?.floats(), Some(vec![0.5]));
        let dictionary = b.dictionary(&[("z", b.unit()), ("a", b.i32_array(&[7]))])?;
        assert_eq!(
            (dictionary.to_string(), dictionary.entry("z"), dictionary.entries().len()),
            ("{a = array<i32: 7>, z}".to_owned(), Some(b.unit()), 2)
        );
        assert_error(b.dictionary(&[("a", b.unit()), ("a", b.unit())]), EDIT, &["`a` twice"]);
        b.constant(dense).map(drop)
    });
    assert_has(text, &["arith.constant -1 : i128", "dense<[[-1, 2], [3, -4]]> : tensor<2x2xi100>"]);
}

#[test]
fn an_edit_that_makes_a_cycle_is_refused_and_changes_nothing() {
    let text = edited(SQUARES, |b, module| {
        let (three, call, sum) = (
            first(module, "arith.constant"),
            first(module, "func.call"),
            first(module, "arith.addi"),
        );
        let words = ["`func.call` cannot use a value that is computed from its own result"];
        assert_error(b.replace_uses(three.result(0)?, sum.result(0)?), EDIT, &words);
        assert_error(b.set_operand(call, 0, call.result(0)?), EDIT, &words);
        assert_error(b.replace(three, &sum.results()), EDIT, &["from its own result"]);
        b.at(Position::Before(call), |b| {
            Ok(assert_error(b.move_op(call.parent().unwrap()), EDIT, &["into itself"]))
        })
        .map(drop)
    });
    assert_eq!(text, edited(SQUARES, |_, _| Ok(())));
}

/// Replaces `math.absi` by text with a loop in it, or moves it to the start.
#[pass(creates = ["arith", "scf"])]
#[version(1)]
fn rewrite_absolute(cx: &mut PassContext, hoists: bool) -> PassResult {
    let rewrite = Pattern::new("absolute", |b, op| {
        if op.is("math.absi") && hoists {
            b.at(Position::Entry(op.block().unwrap()), |b| b.move_op(op))?;
        } else if op.is("math.absi") {
            let text = "%r = scf.execute_region -> i32 no_inline {\n%a = arith.constant 2 : i32\n%b = arith.addi %a, %a : i32\nscf.yield %b : i32\n}";
            b.replace_with_op(op, b.parse(text)?[0])?;
        }
        Ok(())
    });
    Ok(cx.apply_patterns(&[rewrite], 10).map(drop)?)
}

#[test]
fn a_driver_hears_of_nested_ops_and_never_sees_a_use_before_its_definition() {
    let source = "// CHECK: arith.constant 4
// CHECK-NOT: arith.addi
func.func @f(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  %z = math.absi %y : i32
  return %z : i32
}";
    testing::check(rewrite_absolute.option("hoists", false), source);
    let hoisted = testing::try_check(rewrite_absolute.option("hoists", true), source);
    assert_error(
        hoisted,
        ErrorKind::Callback,
        &["operand 0 of `math.absi` is not defined before it"],
    );
}

#[test]
fn the_cause_of_a_failed_translation_is_in_the_error() {
    let source = "llvm.func @f(%x: i32 {llvm.signext, llvm.zeroext}) {\n  llvm.return\n}";
    let runtime = runtime();
    let sandbox = Sandbox::new();
    let artifact = runtime.compile(&stock::to_llvm(), source).unwrap();
    assert_error(
        runtime.emit_object(&artifact, sandbox.path("f.o")),
        ErrorKind::Codegen,
        &["its LLVM IR is not valid", "incompatible"],
    );
    sandbox.write("f.mlir", source);
    let ran = sandbox.beaver(&["build", "f.mlir", "-o", "f.o", "--message-format", "json"]);
    assert_has(&ran.stderr, &["incompatible"]);
    assert!(
        ran.stderr.lines().all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok()),
        "{}",
        ran.stderr
    );
}
