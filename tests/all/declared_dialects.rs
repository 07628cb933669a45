//! MLIR's passes treat declared ops as their own, and Rust code reads and makes them through types.

use crate::kit::{kit, with_kit};
use crate::support::*;
use beaver_runtime::ir::{Position, query};
use beaver_runtime::{
    ErrorKind, PassContext, PassResult, Plan, Runtime, Schedule, defcompiler, defdialect, pass,
    version,
};
use std::sync::atomic::{AtomicUsize, Ordering};
use test_support::units;

#[track_caller]
fn after(pipeline: &str, source: &str) -> String {
    optimised(&with_kit().add_pass(pipeline).unwrap(), source)
}

#[test]
fn canonicalize_folds_rewrites_and_removes_only_what_has_no_effect() {
    snapshot!(after("canonicalize", "func.func @f(%n: !kit.num<2>, %t: !kit.token, %i: index) -> (i32, f32, i8, !units.metres) {
  %zero = kit.constant {value = 0} : () -> !kit.num<2>
  %some = kit.constant {value = 175} : () -> !kit.num<2>
  %same = kit.add %zero, %n : !kit.num<2>
  %idle = kit.round down %same : !kit.num<2> -> !kit.num<2>
  %twice = kit.add %some, %some : !kit.num<2>
  %whole, %rest = kit.split %twice : (!kit.num<2>) -> (i32, f32)
  %small = kit.small 200 : i8
  %wrapped = arith.addi %small, %small : i8
  %stride = kit.stride : () -> !units.metres
  kit.print %idle : !kit.num<2>
  %unread = kit.peek %t : (!kit.token) -> !kit.num<2>
  %unused = kit.open
  kit.unknown : () -> ()
  %quiet = kit.repeat %i, %n : (index, !kit.num<2>) -> !kit.num<2> { ^b(%x: !kit.num<2>): kit.next %x : (!kit.num<2>) -> () }
  %loud = kit.repeat %i, %n : (index, !kit.num<2>) -> !kit.num<2> { ^b(%x: !kit.num<2>): kit.print kit.next %x : (!kit.num<2>) -> () }
  %watched = kit.watch { kit.print }
  kit.close %t
  return %whole, %rest, %wrapped, %stride : i32, f32, i8, !units.metres
}"));
}

#[test]
fn cse_merges_what_no_write_comes_between() {
    snapshot!(after("cse", "func.func @f(%a: !kit.num<2>, %b: !kit.num<2>, %t: !kit.token) {
  %0 = kit.add %a, %b : !kit.num<2>
  %1 = kit.add %b, %a : !kit.num<2>
  %2 = kit.round down %a : !kit.num<2> -> !kit.num<2>
  %3 = kit.round nearest_even %a : !kit.num<2> -> !kit.num<2>
  %4 = kit.peek %t : (!kit.token) -> !kit.num<2>
  %5 = kit.peek %t : (!kit.token) -> !kit.num<2>
  kit.print %0, %1, %2, %3, %4, %5 : !kit.num<2>, !kit.num<2>, !kit.num<2>, !kit.num<2>, !kit.num<2>, !kit.num<2>
  %6 = kit.peek %t : (!kit.token) -> !kit.num<2>
  %7 = kit.open
  %8 = kit.open
  %9 = kit.watch { kit.print }
  %10 = kit.watch { kit.print }
  kit.unknown %6, %7, %8, %9, %10 : (!kit.num<2>, !kit.token, !kit.token, i1, i1) -> ()
  return
}"));
}

#[test]
fn sccp_folds_through_calls_and_declared_branches() {
    let text = after(
        "sccp",
        "func.func private @double(%n: !kit.num<2>, %c: i1) -> !kit.num<2> {
  kit.fork %c, [%n], [%n] ^join, ^join : (i1, !kit.num<2>, !kit.num<2>) -> ()
^join(%m: !kit.num<2>):
  %sum = kit.add %m, %m : !kit.num<2>
  return %sum : !kit.num<2>
}
func.func @f(%c: i1) -> !kit.num<2> {
  %n = kit.constant {value = 21} : () -> !kit.num<2>
  %r = call @double(%n, %c) : (!kit.num<2>, i1) -> !kit.num<2>
  return %r : !kit.num<2>
}",
    );
    assert_eq!(
        (text.matches("{value = 42").count(), text.contains("kit.add")),
        (2, false),
        "{text}"
    );
}

#[test]
fn inlining_takes_declared_ops_unless_they_must_stay() {
    snapshot!(after(
        "inline",
        "func.func private @plain(%n: !kit.num<2>) -> !kit.num<2> {
  %sum = kit.add %n, %n : !kit.num<2>
  return %sum : !kit.num<2>
}
func.func private @branchy(%c: i1, %n: !kit.num<2>) -> !kit.num<2> {
  kit.fork %c, [], [] ^yes, ^no : (i1) -> ()
^yes:
  kit.print
  return %n : !kit.num<2>
^no:
  return %n : !kit.num<2>
}
func.func private @pinned() -> index {
  %i = kit.pinned : () -> index
  return %i : index
}
func.func private @stops() { kit.stop }
func.func @f(%c: i1, %n: !kit.num<2>) -> !kit.num<2> {
  %i = call @pinned() : () -> index
  %start = call @branchy(%c, %n) : (i1, !kit.num<2>) -> !kit.num<2>
  %r = kit.repeat %i, %start : (index, !kit.num<2>) -> !kit.num<2> {
  ^b(%x: !kit.num<2>):
    %y = func.call @plain(%x) : (!kit.num<2>) -> !kit.num<2>
    %z = func.call @branchy(%c, %y) : (i1, !kit.num<2>) -> !kit.num<2>
    kit.next %z : (!kit.num<2>) -> ()
  }
  call @stops() : () -> ()
  return %r : !kit.num<2>
}"
    ));
}

#[test]
fn symbol_dce_follows_references_in_declared_ops_and_attributes() {
    let private = |name: &str| {
        format!("kit.routine @{name} attributes {{sym_visibility = \"private\"}} {{ kit.stop }}\n")
    };
    let symbols = ["called", "noted", "dead"].map(private).concat();
    let main = "kit.routine @main {
  kit.invoke {callee = @called}
  kit.stop {span = #kit.span<start = 0, weight = 0.0, owner = @noted>}
}";
    let text = after(
        "symbol-dce",
        &format!("{symbols}{main}\nkit.library @inner {{ {} }}", private("hidden")),
    );
    let kept = ["called", "noted", "main", "dead", "hidden"]
        .map(|name| text.contains(&format!("kit.routine @{name}")));
    assert_eq!(kept, [true, true, true, false, false], "{text}");
}

#[test]
fn only_pure_ops_leave_a_loop() {
    snapshot!(after("loop-invariant-code-motion", "func.func @f(%n: !kit.num<2>, %t: !kit.token, %i: index) {
  scf.for %j = %i to %i step %i {
    %sum = kit.add %n, %n : !kit.num<2>
    %read = kit.peek %t : (!kit.token) -> !kit.num<2>
    %quiet = kit.repeat %i, %n : (index, !kit.num<2>) -> !kit.num<2> { ^b(%x: !kit.num<2>): kit.next %x : (!kit.num<2>) -> () }
    %loud = kit.repeat %i, %n : (index, !kit.num<2>) -> !kit.num<2> { ^b(%x: !kit.num<2>): kit.print kit.next %x : (!kit.num<2>) -> () }
    kit.print %sum, %read, %quiet, %loud : !kit.num<2>, !kit.num<2>, !kit.num<2>, !kit.num<2>
  }
  return
}"));
}

#[test]
fn dead_values_go_and_those_of_a_region_stay() {
    snapshot!(after("remove-dead-values", "func.func private @callee(%dead: !kit.num<2>, %n: !kit.num<2>, %i: index) -> (!kit.num<2>, !kit.num<2>) {
  %unused = kit.add %dead, %dead : !kit.num<2>
  %step = kit.add %n, %n : !kit.num<2>
  %r = kit.repeat %i, %n : (index, !kit.num<2>) -> !kit.num<2> {
  ^b(%x: !kit.num<2>):
    %y = kit.add %x, %step : !kit.num<2>
    kit.next %y : (!kit.num<2>) -> ()
  }
  return %unused, %r : !kit.num<2>, !kit.num<2>
}
func.func @f(%n: !kit.num<2>, %i: index) {
  %r:2 = call @callee(%n, %n, %i) : (!kit.num<2>, !kit.num<2>, index) -> (!kit.num<2>, !kit.num<2>)
  kit.print %r#1 : !kit.num<2>
  return
}"));
}

/// Prints each lone number with its double, through views and builder functions.
#[pass(on = "kit.routine")]
#[version(1)]
fn print_doubled(cx: &mut PassContext) -> PassResult {
    let double = kit::PrintOp::pattern("double", |b, print| {
        let &[only] = &print.values()[..] else { return Ok(()) };
        kit::print(b, &[only, kit::add(b, only, only)?])?;
        Ok(b.erase(*print)?)
    });
    Ok(cx.apply_patterns(&[double], 10).map(drop)?)
}

defcompiler! {
    fn routines() {
        dialect kit;
        nested "kit.routine" { pass "canonicalize"; pass print_doubled; }
    }
}

#[test]
fn an_isolated_op_anchors_a_scope_that_runs_on_many_threads() {
    let routine = |number| {
        format!(
            "kit.routine @r{number} {{
  %n = kit.constant {{value = {number}}} : () -> !kit.num<0>
  kit.print %n : !kit.num<0>
  kit.stop
}}\n"
        )
    };
    let source: String = (0..400).map(routine).collect();
    let [one, many] = [1, 8].map(|threads| {
        let runtime = Runtime::builder().no_cache().threads(threads).build().unwrap();
        runtime.compile(&routines(), source.as_str()).unwrap().text().unwrap()
    });
    assert_eq!(one, many);
    assert_has(&one, &["{value = 798 : i64}", "kit.print %0, %1"]);
}

#[test]
fn a_schedule_matches_declared_ops() {
    let schedule = Schedule::text(
        r#"module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %found = transform.structured.match ops{["kit.open"]} in %root : (!transform.any_op) -> !transform.op<"kit.open">
    transform.annotate %found "found" : !transform.op<"kit.open">
    transform.yield
  }
}"#,
    );
    let text = optimised(&with_kit().add_pass(schedule).unwrap(), "%t = kit.open\nkit.close %t");
    assert_has(text, &["kit.open {found}", "kit.close %0\n"]);
}

#[test]
fn a_callback_that_misbehaves_is_an_error_at_its_op() {
    let cases = [
        ("fold panics", ErrorKind::Panic, "the folder of `kit.trap` panicked: in the folder"),
        ("pattern panics", ErrorKind::Panic, "in the pattern"),
        ("verifier panics", ErrorKind::Verify, "panicked: in the verifier"),
        (
            "folds to another type",
            ErrorKind::Callback,
            "it gave a `i64` for a result of the type `i8`",
        ),
        ("folds to itself", ErrorKind::Callback, "a value that the op defines itself"),
        ("folds too wide", ErrorKind::Callback, "is not a value of `i8`"),
        ("folds twice", ErrorKind::Callback, "it gave 2 results"),
        ("folder edits", ErrorKind::Callback, "a folder or a verifier cannot change IR"),
        ("pattern fails", ErrorKind::Callback, "no way on"),
    ];
    let compile = |how: &str| {
        let source = format!(
            "func.func @f() -> i8 {{
  %wide = arith.constant 1 : i64
  %r = kit.trap %wide {{how = \"{how}\"}} : (i64) -> i8
  %s = arith.constant 1 : i8
  %sum = arith.addi %r, %s : i8
  return %sum : i8
}}"
        );
        runtime().compile(&with_kit().add_pass("canonicalize").unwrap(), source.as_str())
    };
    for (how, kind, words) in cases {
        let error = assert_error(compile(how), kind, &[words]);
        assert_eq!(
            error.diagnostics().last().and_then(|cause| Some(cause.location.as_ref()?.line)),
            Some(3),
            "{error}"
        );
    }
    assert_has(
        compile("pattern spoils").unwrap_err(),
        &["the pattern `kit.trap` must leave the IR valid"],
    );
}

#[test]
fn views_give_back_what_builder_functions_were_given() {
    let check = |b: &beaver_runtime::ir::Builder<'_>| {
        let span = kit::SpanAttr::new(b, -3, 0.5, Some("owner"))?;
        let record = kit::RecordType::new(
            b,
            "point",
            &[b.f32(), b.i8()],
            Some(span),
            units::System::Imperial,
        )?;
        assert_eq!(
            (record.name(), record.fields(), record.system()),
            ("point".to_owned(), vec![b.f32(), b.i8()], units::System::Imperial)
        );
        assert_eq!(
            record.layout().map(|span| (span.start(), span.weight(), span.owner())),
            Some((-3, 0.5, Some("owner".to_owned())))
        );
        assert_eq!(
            (kit::Type::of(record.into()), kit::Type::of(b.f32()), kit::NumType::of(*record)),
            (Some(kit::Type::Record(record)), None, None)
        );

        let half = b.float(0.5, b.f32())?;
        let seven = kit::small(b, 7, b.i8())?;
        let gather = kit::gather(b, &[], Some(half), &[seven, seven], &[*record], None)?;
        assert_eq!(
            (gather.first(), gather.maybe(), gather.last(), gather.spare()),
            (vec![], Some(half), vec![seven, seven], None)
        );
        assert_eq!(
            (gather.kept()[0].ty(), kit::Op::of(*gather), units::Op::of(*gather)),
            (*record, Some(kit::Op::Gather(gather)), None)
        );
        assert_eq!(gather.location().unwrap().file, file!());
        assert_eq!(seven.constant().unwrap().to_string(), "7 : i8");
        assert_eq!(b.block()?.find(query::constant_of(7)).count(), 1);

        let repeat = kit::repeat(b, kit::pinned(b)?, half)?;
        assert_eq!([repeat.result().ty(), repeat.body().arguments()[0].ty()], [b.f32(); 2]);
        b.at(Position::Exit(repeat.body().entry()?), |b| kit::next(b, half)).map(drop)
    };
    runtime().with_context(&with_kit(), |context| context.module(check).map(drop)).unwrap();
}

#[test]
fn the_builder_refuses_to_break_a_declaration() {
    let check = |b: &beaver_runtime::ir::Builder<'_>| {
        let number = |scale| kit::constant(b, 1, *kit::NumType::new(b, scale)?);
        let op = number(1)?.defining_op().unwrap();
        let edit = ErrorKind::Edit;
        assert_error(
            kit::add(b, number(1)?, number(2)?),
            edit,
            &["operand #1 (`right`) must be `!kit.num<1>`", file!()],
        );
        assert_error(
            kit::constant(b, 1, b.i64()),
            edit,
            &["result #0 (`result`) must be `!kit.num`"],
        );
        assert_error(number(-1), ErrorKind::Callback, &["a scale cannot be negative"]);
        assert_error(kit::invoke(b, ""), edit, &["a symbol's name is empty"]);
        assert_error(
            b.op("kit.repeat").regions(1).build(),
            edit,
            &["expected 2 operands, but found 0"],
        );
        assert_error(b.set_attribute(op, "value", "one"), edit, &["expected an `i64`"]);
        assert_error(b.remove_attribute(op, "value"), edit, &["requires attribute 'value'"]);
        b.set_attribute(op, "value", 2)?;
        assert_eq!(kit::ConstantOp::of(op).map(kit::ConstantOp::value), Some(2));
        Ok(())
    };
    runtime().with_context(&with_kit(), |context| context.module(check).map(drop)).unwrap();
    let without = runtime()
        .with_context(&Plan::new(), |context| context.module(|b| kit::open(b).map(drop)).map(drop));
    assert_error(
        without,
        ErrorKind::Edit,
        &["the dialect `kit` is not in the plan", "dialect kit;"],
    );
}

static FOLDS: AtomicUsize = AtomicUsize::new(0);

defdialect! {
    #[version(1)]
    mod counted {
        #[pure, fold = |_| Some(beaver_runtime::ir::Folded::constant(FOLDS.fetch_add(1, Ordering::Relaxed) as i64))]
        op next() -> i64;
    }

    mod mistyped {
        op make() -> "tensor<4x!nowhere.cell>";
    }
}

#[test]
fn a_hit_runs_no_folder_and_a_plan_file_keeps_the_dialect() {
    let sandbox = Sandbox::new();
    let source = "func.func @f() -> i64 {\n%n = counted.next : () -> i64\nreturn %n : i64\n}";
    let plan =
        Plan::new().add_dialect(counted::dialect()).unwrap().add_pass("canonicalize").unwrap();
    plan.save(sandbox.path("plan.json")).unwrap();
    let loaded = Plan::load(sandbox.path("plan.json")).unwrap();
    assert_eq!(
        (loaded.identity(), &sandbox.json("plan.json")["format"]),
        (plan.identity(), &2.into())
    );
    for plan in [plan, loaded] {
        assert_has(
            sandbox.runtime().compile(&plan, source).unwrap().text().unwrap(),
            &["arith.constant 0 : i64"],
        );
        assert_eq!(FOLDS.load(Ordering::Relaxed), 1);
    }
}

#[test]
fn a_type_in_quotes_that_does_not_parse_is_named_before_any_step() {
    let plan = Plan::new().add_dialect(mistyped::dialect()).unwrap();
    assert_error(
        runtime().compile(&plan, "module {}"),
        ErrorKind::Plan,
        &["`mistyped.make` is declared with \"tensor<4x!nowhere.cell>\""],
    );
}

#[test]
fn the_declaration_has_the_digest_and_the_version() {
    snapshot!(Plan::new().add_dialect(counted::dialect()).unwrap().declaration());
}
