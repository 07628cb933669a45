//! What passes use besides plain edits: walks, roots and benefits, notes, reasons, folds, effects and MLIR's own passes.

use crate::support::*;
use beaver_runtime::actions::{Action, Actions};
use beaver_runtime::dialects::arith;
use beaver_runtime::ir::query::isa;
use beaver_runtime::ir::{
    Builder, Conversion, EffectKind, Folded, Op, OpTrait, Order, Pattern, Position, Walk,
};
use beaver_runtime::{
    CompileOptions, Diagnostic, Error, ErrorKind, Location, Note, PassContext, PassResult, Plan,
    Severity, Source, defdialect, pass, version,
};

const LOOP: &str = "func.func @f(%x: i32, %m: memref<i32>, %n: index) -> i32 {
  %a = arith.muli %x, %x : i32
  scf.for %i = %n to %n step %n {
    memref.store %a, %m[] : memref<i32>
  }
  %b = arith.divsi %a, %x : i32
  return %b : i32
}";

defdialect! {
    #[version(1)]
    mod pair {
        /// Its operand, and 7.
        #[pure, fold = |op| Some(Folded::several([Folded::value(op.input()), Folded::constant(7)])), verify = asks_itself]
        op with_seven(input: i32) -> (same: i32, seven: i32);
    }
}

fn asks_itself(op: pair::WithSevenOp<'_>) -> Result<(), Error> {
    if op.is_pure()? { Ok(()) } else { Err(op.error("is not pure")) }
}

/// The text of `source` after `edit`, which is given the module.
#[track_caller]
fn edited(
    source: &str,
    edit: impl for<'a> FnOnce(&Builder<'a>, Op<'a>) -> Result<(), Error>,
) -> String {
    let plan = Plan::new().add_dialect(pair::dialect()).unwrap();
    let text = runtime().with_context(&plan, |context| {
        let module = context
            .module(|b| b.parse(source).and_then(|_| edit(b, b.block()?.parent().unwrap())))?;
        Ok(module.as_operation().to_string())
    });
    text.unwrap()
}

fn first<'a>(root: Op<'a>, name: &str) -> Op<'a> {
    root.find(isa(name)).next().unwrap()
}

#[test]
fn an_op_knows_its_neighbours_and_a_value_its_place() {
    edited(LOOP, |b, module| {
        let [function, product, store] =
            ["func.func", "arith.muli", "memref.store"].map(|name| first(module, name));
        let r#loop = product.next().unwrap();
        assert_eq!(Vec::from_iter(store.ancestors()), [r#loop, function, module]);
        assert_eq!(
            (r#loop.previous(), product.previous(), module.next()),
            (Some(product), None, None)
        );
        assert_eq!((r#loop.dialect(), module.dialect()), ("scf", "builtin"));
        let memory = store.operand(1)?;
        assert_eq!((memory.owner_block(), memory.position()), (Some(function.body()?), 1));
        assert_eq!((product.result(0)?.owner_block(), product.result(0)?.position()), (None, 0));
        let names = Vec::from_iter(function.attributes().into_iter().map(|(name, _)| name));
        assert_eq!(names, ["function_type", "sym_name"]);
        assert!(
            memory.has_one_use()
                && product.result(0)?.is_used()
                && !product.result(0)?.has_one_use()
        );
        b.erase(r#loop)?;
        assert!(!memory.is_used() && product.result(0)?.has_one_use());
        assert_eq!((r#loop.next(), r#loop.previous()), (None, None));
        Ok(())
    });
}

#[test]
fn a_walk_goes_in_either_order_and_skips_stops_and_erases() {
    let text = edited(LOOP, |b, module| {
        let function = first(module, "func.func");
        let visited = |order, at_loop| {
            let mut names = Vec::new();
            let end = function.walk(order, |op| {
                names.push(op.name().split_once('.').unwrap().1.to_owned());
                Ok(if op.is("scf.for") { at_loop } else { Walk::Advance })
            });
            (names.join(" "), end.unwrap())
        };
        assert_eq!(visited(Order::Pre, Walk::Advance).0, "func muli for store yield divsi return");
        assert_eq!(visited(Order::Post, Walk::Skip).0, "muli store yield for divsi return func");
        assert_eq!(
            visited(Order::Pre, Walk::Skip),
            ("func muli for divsi return".to_owned(), Walk::Advance)
        );
        assert_eq!(
            visited(Order::Post, Walk::Stop),
            ("muli store yield for".to_owned(), Walk::Stop)
        );
        assert_error(
            function.walk(Order::Pre, |op| Err(op.error("no"))),
            ErrorKind::Callback,
            &["no"],
        );

        let r#loop = first(module, "scf.for");
        let mut count = 0;
        function.walk(Order::Pre, |op| {
            count += 1;
            if op == r#loop {
                b.replace(op.next().unwrap(), &[op.previous().unwrap().result(0)?])?;
                b.erase(op)?;
            }
            Ok(Walk::Advance)
        })?;
        assert_eq!(count, 4);
        assert_error(r#loop.walk(Order::Pre, |_| Ok(Walk::Advance)), ErrorKind::Edit, &["erased"]);
        Ok(())
    });
    assert!(!text.contains("scf.for") && !text.contains("divsi"), "{text}");
}

#[test]
fn only_the_accepted_uses_are_replaced() {
    let text = edited(LOOP, |b, module| {
        let product = first(module, "arith.muli");
        let (x, square) = (product.operand(0)?, product.result(0)?);
        b.replace_uses_if(x, square, |user, index| user.is("arith.divsi") && index == 1)?;
        let quotient = first(module, "arith.divsi").result(0)?;
        assert_error(
            b.replace_uses_if(x, quotient, |_, _| true),
            ErrorKind::Edit,
            &["its own result"],
        );
        // A user that the test erases is passed over.
        b.replace_uses_if(square, x, |user, _| user.is("memref.store") && b.erase(user).is_ok())
    });
    assert_has(&text, &["arith.muli %arg0, %arg0", "arith.divsi %0, %0"]);
    assert!(!text.contains("store"));
}

#[test]
fn an_op_is_folded_as_it_is_made() {
    let text = edited(LOOP, |b, module| {
        let end = first(module, "func.return");
        let x = first(module, "arith.muli").operand(0)?;
        b.move_to(Position::Before(end))?;
        let [zero, six] = [b.integer(0, b.i32())?, b.integer(6, b.i32())?];
        assert_eq!((b.fold(x)?, b.fold(six)?), (x, six));
        let sum = arith::addi(b, zero, x)?;
        assert_eq!(b.fold(sum)?, x);
        assert_error(b.fold(sum), ErrorKind::Edit, &["erased"]);
        let kept = arith::subi(b, x, six)?;
        assert_eq!(b.fold(kept)?, kept);

        let both = pair::with_seven(b, x)?;
        let results = b.fold_op(*both)?;
        assert!(both.is_erased() && results[0] == x);
        let seven = b.fold(pair::with_seven(b, x)?.seven())?;
        b.set_operand(end, 0, b.fold(arith::muli(b, six, seven)?)?)
    });
    assert_has(&text, &["return %c42_i32"]);
    assert!(!text.contains("with_seven") && !text.contains("addi"), "{text}");
}

#[test]
fn an_invalid_op_is_neither_folded_nor_asked() {
    edited(LOOP, |b, module| {
        b.move_to(Position::Before(first(module, "func.return")))?;
        let one = b.integer(1, b.i32())?;
        let inner = arith::addi(b, one, one)?;
        let outer = arith::addi(b, inner, one)?;
        let sum = inner.defining_op().unwrap();
        b.set_operand(sum, 1, b.integer(1, b.i64())?)?;
        assert_error(b.fold(inner), ErrorKind::Verify, &["`arith.addi` is not valid", "same type"]);
        assert_error(b.fold(outer), ErrorKind::Verify, &["same type"]);
        assert_error(sum.is_pure(), ErrorKind::Verify, &["same type"]);
        assert_error(sum.effects(), ErrorKind::Verify, &["same type"]);
        assert!(first(module, "arith.muli").is_pure()?);
        b.set_operand(sum, 1, one)?;
        let two = b.fold(inner)?;
        assert_eq!(two.constant().and_then(|value| value.as_integer()), Some(2));
        assert_eq!(b.fold(outer)?.constant().and_then(|value| value.as_integer()), Some(3));
        Ok(())
    });
}

#[test]
fn an_op_tells_its_traits_and_effects() {
    edited(LOOP, |b, module| {
        let [product, quotient, r#loop, end] =
            ["arith.muli", "arith.divsi", "scf.for", "func.return"].map(|name| first(module, name));
        assert!(
            product.has_trait(OpTrait::Commutative) && !quotient.has_trait(OpTrait::Commutative)
        );
        assert!(end.has_trait(OpTrait::Terminator) && end.has_trait(OpTrait::ReturnLike));
        assert!(
            module.has_trait(OpTrait::SymbolTable)
                && r#loop.has_trait(OpTrait::RecursiveMemoryEffects)
        );
        // A division touches no memory, and may yet trap.
        assert!(product.is_pure()? && !quotient.is_pure()? && !r#loop.is_pure()?);
        assert_eq!(quotient.effects()?, Some(vec![]));
        let memory = first(module, "memref.store").operand(1)?;
        let effects = r#loop.effects()?.unwrap();
        assert!(
            effects
                .iter()
                .map(|effect| (effect.kind, effect.value))
                .eq([(EffectKind::Write, Some(memory))])
        );
        b.move_to(Position::Before(end))?;
        let call = b.op("func.call").attribute("callee", b.parse_attribute("@f")?);
        let call = call.operands(end.block().unwrap().arguments()).results([b.i32()]).build()?;
        assert_eq!(call.effects()?, None);
        b.erase(call)?;
        assert_error(call.is_pure(), ErrorKind::Edit, &["erased"]);
        Ok(())
    });
}

fn marking<'p>(pattern: fn(&'static str, Mark) -> Pattern<'p>, name: &'static str) -> Pattern<'p> {
    pattern(
        name,
        Box::new(move |b, op| {
            if op.is("arith.muli") && op.attribute("mine.first").is_none() {
                b.set_attribute(op, "mine.first", name)?;
            }
            Ok(())
        }),
    )
}

type Mark = Box<dyn for<'a> Fn(&Builder<'a>, Op<'a>) -> PassResult>;

#[pass(on = "func.func")]
#[version(1)]
fn mark_products(cx: &mut PassContext, root: String, benefit: u16) -> PassResult {
    let only_its_own = Pattern::on(root.as_str(), "only-its-own", |_, op| {
        assert_eq!(op.name(), root);
        Ok(())
    });
    let any = marking(Pattern::new, "any").benefit(benefit);
    let rooted = marking(|name, mark| Pattern::on("arith.muli", name, mark), "rooted");
    cx.apply_patterns(&[only_its_own, any, rooted], 10)?;
    Ok(())
}

fn in_function(step: impl Into<beaver_runtime::Step>) -> Plan {
    Plan::new().nested("func.func", [step.into()]).unwrap()
}

#[test]
fn patterns_are_tried_by_root_and_by_benefit() {
    let run = |root: &str, benefit: u16| {
        let plan = in_function(mark_products.option("root", root).option("benefit", benefit));
        runtime().compile(&plan, LOOP).map(|artifact| artifact.text().unwrap())
    };
    assert_has(run("arith.divsi", 1).unwrap(), &["mine.first = \"rooted\""]);
    assert_has(run("gpu.launch", u16::MAX).unwrap(), &["mine.first = \"any\""]);
    assert_error(
        run("arith.mull", 1),
        ErrorKind::Callback,
        &["`only-its-own` names the unknown op", "did you mean"],
    );
    assert_error(run("", 1), ErrorKind::Callback, &["is not an op"]);
}

#[pass]
#[version(1)]
fn complain(cx: &mut PassContext, #[default(false)] fail: bool) -> PassResult {
    let [product, quotient] = ["arith.muli", "arith.divsi"].map(|name| first(cx.op(), name));
    quotient.warn_with("a slow division", [product.note("of this"), Note::new("and nothing else")]);
    quotient.remark_with("by an argument", [quotient.operand(1)?.note("this one")]);
    if !fail {
        return Ok(());
    }
    let elsewhere = Note::at(Location::new("mine.lang", 7, 3), "from here");
    Err(quotient
        .error("too slow")
        .with_note(product.note("after this"))
        .with_note(elsewhere)
        .into())
}

fn notes_of(diagnostic: &Diagnostic) -> Vec<(&str, u32)> {
    assert!(diagnostic.notes.iter().all(|note| note.severity == Severity::Note));
    let line = |note: &Diagnostic| note.location.as_ref().unwrap().line;
    diagnostic.notes.iter().map(|note| (note.message.as_str(), line(note))).collect()
}

#[test]
fn notes_keep_their_own_locations() {
    let source = || Source::from(LOOP).with_name("in.mlir");
    let error = runtime().compile(&plan(complain.option("fail", true)), source()).unwrap_err();
    let [warning, remark, cause] = error.diagnostics() else { panic!("{error}") };
    assert_eq!(notes_of(warning), [("of this", 2), ("and nothing else", 6)]);
    assert_eq!((remark.severity, notes_of(remark)), (Severity::Remark, vec![("this one", 1)]));
    assert_eq!(notes_of(cause), [("after this", 2), ("from here", 7)]);
    assert_has(&error, &["note: after this", "%a = arith.muli", "mine.lang:7:3"]);
}

#[test]
fn a_test_can_expect_notes() {
    beaver_runtime::testing::check(
        complain,
        "// CHECK: @f
        // expected-note @+1 {{this one}}
        func.func @f(%x: i32) -> i32 {
          %a = arith.muli %x, %x : i32 // expected-note {{of this}}
          // expected-warning @+3 {{a slow division}}
          // expected-note @+2 {{and nothing else}}
          // expected-remark @+1 {{by an argument}}
          %b = arith.divsi %a, %x : i32
          return %b : i32
        }",
    );
}

#[pass(on = "func.func", creates = ["arith"])]
#[version(1)]
fn decline(cx: &mut PassContext) -> PassResult {
    struct Counted<'c>(&'c std::cell::Cell<i64>);
    impl std::fmt::Display for Counted<'_> {
        fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            self.0.set(self.0.get() + 1);
            formatter.write_str("the divisor is not a constant")
        }
    }
    let printed = std::cell::Cell::new(0);
    cx.apply_patterns(
        &[Pattern::on("arith.divsi", "by-constant", |b, _| b.no_match(Counted(&printed)))],
        1,
    )?;
    cx.convert(
        &Conversion::new().pattern("arith.muli", |cx, _| cx.builder().no_match("it is a square")),
    )?;
    Ok(cx.builder().set_attribute(cx.op(), "mine.printed", printed.get())?)
}

#[test]
fn a_reason_reaches_only_an_observer_that_asks() {
    for is_isolated in [false, true] {
        let runtime = beaver_runtime::Runtime::builder()
            .no_disk_cache()
            .isolated(is_isolated)
            .build()
            .unwrap();
        let run = |actions: Actions| {
            let (sender, receiver) = std::sync::mpsc::channel();
            let send =
                move |action: &Action| sender.send((action.index, action.reason.clone())).unwrap();
            let options = CompileOptions::new().actions(actions.tag(Action::PATTERN).observe(send));
            let text = runtime
                .compile_with(&in_function(decline), LOOP, &options)
                .unwrap()
                .text()
                .unwrap();
            (Vec::from_iter(receiver.try_iter()), text)
        };
        let (seen, text) = run(Actions::new().reasons());
        let reasons = ["the divisor is not a constant", "it is a square"]
            .map(|reason| Some(reason.to_owned()));
        assert_eq!(seen, [(0, None), (0, reasons[0].clone()), (1, None), (1, reasons[1].clone())]);
        assert_has(text, &["mine.printed = 1"]);
        let (seen, text) = run(Actions::new());
        assert_eq!(seen, [(0, None), (1, None)]);
        assert_has(text, &["mine.printed = 0"]);
    }
}

#[pass(creates = ["arith"])]
#[version(1)]
fn merge_two(cx: &mut PassContext) -> PassResult {
    let b = cx.builder();
    let [product, quotient] = ["arith.muli", "arith.divsi"].map(|name| first(cx.op(), name));
    assert_error(b.locate_fused(&[]), ErrorKind::Edit, &["no location to fuse"]);
    b.move_to(Position::Before(quotient))?;
    b.locate_fused(&[product, quotient])?;
    let made = b.integer(1, b.i32())?.defining_op().unwrap();
    let location =
        beaver_runtime::melior::ir::operation::OperationLike::location(&*made.to_melior())
            .to_string();
    assert!(
        location.starts_with("loc(fused[") && location.matches(", ").count() == 1,
        "{location}"
    );
    made.warn("merged");
    Ok(())
}

#[test]
fn a_fused_location_reports_at_its_first_part() {
    let artifact = runtime().compile(&plan(merge_two), LOOP).unwrap();
    assert_eq!(artifact.diagnostics()[0].location.as_ref().unwrap().line, 2);
}

fn apply_set(cx: &mut PassContext, name: &str, bound: usize) -> PassResult {
    let set = if name.is_empty() { Pattern::canonicalisations() } else { Pattern::upstream(name) };
    let count = cx.apply_patterns(&[set], bound)? as i64;
    Ok(cx.builder().set_attribute(cx.op(), "mine.count", count)?)
}

#[pass(on = "func.func", creates = ["transform"])]
#[version(1)]
fn upstream_set(cx: &mut PassContext, name: String, #[default(100)] bound: usize) -> PassResult {
    apply_set(cx, &name, bound)
}

#[pass(on = "func.func")]
#[version(1)]
fn set_without_transform(cx: &mut PassContext, name: String) -> PassResult {
    apply_set(cx, &name, 100)
}

#[test]
fn a_pass_applies_the_sets_of_patterns_that_mlir_has() {
    const EMPTY: &str = "func.func @f() -> tensor<6xf32> {
      %e = tensor.empty() : tensor<2x3xf32>
      %c = tensor.collapse_shape %e [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
      return %c : tensor<6xf32>
    }";
    let named = |name: &str| upstream_set.option("name", name);
    let text = optimised(&in_function(named("tensor.fold_tensor_empty")), EMPTY);
    assert_has(text, &["tensor.empty() : tensor<6xf32>", "mine.count = 1"]);
    let text = optimised(&in_function(set_without_transform.option("name", "")), LOOP);
    assert!(!text.contains("scf.for"), "{text}");

    for (step, parts) in [
        (
            named("tensor.fold_tensor_emtpy"),
            &["no set of patterns", "`tensor.fold_tensor_empty`?"][..],
        ),
        (named("memref.alloc_to_alloca"), &["apply them in a schedule"]),
        (
            named("tensor.fold_tensor_empty").option("bound", 0),
            &["more than 0 rewrites", "FoldEmptyTensor"],
        ),
        (
            set_without_transform.option("name", "tensor.fold_tensor_empty"),
            &["creates = [\"transform\"]"],
        ),
    ] {
        assert_error(runtime().compile(&in_function(step), EMPTY), ErrorKind::Callback, parts);
    }
}

#[pass(on = "func.func", creates = ["transform"])]
#[version(1)]
fn every_set(cx: &mut PassContext) -> PassResult {
    let names = &beaver_plan::__internal::catalogue().patterns;
    let mut applied = 0;
    for name in names {
        match cx.apply_patterns(&[Pattern::upstream(*name)], 100) {
            Ok(_) => applied += 1,
            Err(error) => assert_has(error, &["apply them in a schedule"]),
        }
    }
    assert!(applied + 5 > names.len(), "{applied} of {}", names.len());
    Ok(())
}

#[test]
fn every_set_of_patterns_runs_or_is_refused() {
    assert_has(optimised(&in_function(every_set), LOOP), &["arith.divsi"]);
}

#[pass(on = "any", creates = ["cf"])]
#[version(1)]
fn inner_pipeline(cx: &mut PassContext, text: String, #[default(false)] spoil: bool) -> PassResult {
    let product = first(cx.op(), "arith.muli");
    let b = cx.builder();
    b.move_to(Position::Before(product))?;
    let unused = b.integer(1, b.i64())?;
    if spoil {
        b.set_operand(product, 0, unused)?;
    }
    cx.run_pipeline(&text)?;
    let count = cx.op().find(isa("arith.constant")).count() as i64;
    Ok(cx.builder().set_attribute(cx.op(), "mine.constants", count)?)
}

#[test]
fn a_pass_runs_a_pipeline() {
    let running = |text: &str| inner_pipeline.option("text", text);
    let source =
        String::from_iter((0..20).map(|number| LOOP.replace("@f", &format!("@f{number}"))));
    let text = optimised(&in_function(running("convert-scf-to-cf, cse")), &source);
    assert_eq!(text.matches("mine.constants = 0").count(), 20, "{text}");
    assert_eq!(text.matches("cf.cond_br").count(), 20);
    let text =
        optimised(&plan(running("func.func(canonicalize{top-down=false}), symbol-dce")), LOOP);
    assert!(text.contains("mine.constants = 0") && !text.contains("scf.for"), "{text}");
}

#[test]
fn a_pipeline_that_cannot_run_inside_a_pass_is_refused() {
    for (text, parts) in [
        ("canonicalise", &["unknown pass", "`canonicalize`"][..]),
        ("cse{fast=true}", &["has no option `fast`"]),
        ("", &["names no pass"]),
        ("convert-func-to-llvm", &["builtin.module"]),
        ("convert-arith-to-llvm", &["add `creates = [\"llvm\"]` to the pass"]),
        ("print-ir", &["outside the IR", "a step of the plan"]),
        ("composite-fixed-point-pass{pipeline=print-ir}", &["outside the IR"]),
        ("transform-interpreter", &["any other pass"]),
        ("lower-vectors", &["is not one of MLIR's passes"]),
        ("mine.op(cse)", &["mine.op"]),
    ] {
        let plan = in_function(inner_pipeline.option("text", text));
        assert_error(runtime().compile(&plan, LOOP), ErrorKind::Callback, parts);
    }
    let on_module = |text: &str, spoil: bool| {
        runtime().compile(&plan(inner_pipeline.option("text", text).option("spoil", spoil)), LOOP)
    };
    assert_error(
        on_module("count-runs{key=inner}", false),
        ErrorKind::Callback,
        &["is not one of MLIR's passes"],
    );
    assert_error(
        on_module("cse", true),
        ErrorKind::Callback,
        &["the IR is not valid", "same type"],
    );
}
