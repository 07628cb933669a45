//! `#[lowering]` and `Conversion` replace ops and change types, and name what they cannot.

use crate::support::*;
use beaver_runtime::ir::{Builder, Conversion, Lowering, Position, Type, Value};
use beaver_runtime::{
    Error, ErrorKind, PassContext, PassResult, Plan, defcompiler, defdialect, lowering, pass,
    stock, testing, version,
};

defdialect! {
    mod cells {
        type Cell;
        type Both { first: Type, second: Type }
        type Nothing;
        type Endless;

        #[pure]
        #[syntax = "$value attr-dict"]
        op make(#[attribute] value: i64) -> Cell;
        #[pure]
        #[syntax = "$left `,` $right attr-dict"]
        op add(left: Cell, right: Cell) -> Cell;
        #[syntax = "$cell attr-dict"]
        op open(cell: Cell) -> i64;
        op both(first: any, second: any) -> Both;
        op split(both: Both) -> (first: any, second: any);
        op nothing() -> Nothing;
        op times<T>(count: index, start: T) -> T { body(so_far: T) }
        #[terminator, parent = times]
        op next(value: any);
        #[terminator]
        op jump(values: [any], #[successor(values)] to);
        op routine(#[attribute] name: String) { body(arguments: [any]) }
        #[syntax = "$how `,` $cell attr-dict"]
        op wrong(#[attribute] how: String, cell: Cell) -> Cell;
    }

    mod sums {
        type Sum;

        op twice(cell: cells::Cell) -> Sum;
        op total(sum: Sum) -> cells::Cell;
    }
}

fn cell_types<'a>(b: &Builder<'a>, ty: cells::Type<'a>) -> Result<Vec<Type<'a>>, Error> {
    Ok(match ty {
        cells::Type::Cell(_) => vec![b.i64()],
        cells::Type::Both(both) => vec![both.first(), both.second()],
        cells::Type::Nothing(_) => vec![],
        cells::Type::Endless(endless) => vec![*cells::BothType::new(b, *endless, *endless)?],
    })
}

#[lowering(types = cell_types, creates = ["arith", "cf", "scf"])]
#[version(1)]
fn lower_cells<'a>(
    cx: &Lowering<'a>,
    op: cells::Op<'a>,
    #[default(1)] unit: i64,
) -> Result<Vec<Value<'a>>, Error> {
    let b = cx.builder();
    let all = |values: Vec<Value<'a>>| {
        Ok::<_, Error>(
            values
                .into_iter()
                .map(|value| cx.values(value))
                .collect::<Result<Vec<_>, _>>()?
                .concat(),
        )
    };
    Ok(match op {
        cells::Op::Make(make) => vec![b.integer(make.value() * unit, b.i64())?],
        cells::Op::Add(add) => vec![b.addi(cx.value(add.left())?, cx.value(add.right())?)?],
        cells::Op::Open(_) | cells::Op::Both(_) | cells::Op::Split(_) | cells::Op::Nothing(_) => {
            all(op.operands())?
        }
        cells::Op::Times(times) => {
            let range = b.integer(0, b.index())?..times.count();
            let step = b.integer(1, b.index())?;
            b.scf_for(range, step, &cx.values(times.start())?, |_, _, so_far| {
                cx.inline(times.body(), so_far)
            })?
        }
        cells::Op::Next(next) => return Err(next.error("`cells.times` lowers its own terminator")),
        cells::Op::Jump(jump) => b.br(jump.to(), &all(jump.values())?).map(|_| vec![])?,
        cells::Op::Routine(routine) => {
            let inputs: Vec<_> =
                routine.body().arguments().iter().map(|argument| argument.ty()).collect();
            let function = b.declare_function(&routine.name(), &inputs, &[])?;
            b.inline_region(routine.body(), function.regions()[0])?;
            let last = *function.blocks().last().unwrap();
            b.erase(last.terminator().unwrap())?;
            b.at(Position::Exit(last), |b| b.op("func.return").build()).map(|_| vec![])?
        }
        cells::Op::Wrong(wrong) => match wrong.how().as_str() {
            "too few" => vec![],
            "wrong type" => vec![b.integer(1, b.i32())?],
            "not lowered" => vec![wrong.cell()],
            "its own" => cx.values(wrong.result())?,
            "itself again" => cx.values(cells::wrong(b, "itself again", wrong.cell())?)?,
            "by its own dialect" => cx.values(cells::add(b, wrong.cell(), wrong.cell())?)?,
            "fails" => return Err(wrong.error("not today")),
            _ => panic!("in the lowering"),
        },
    })
}

#[lowering(types = |b, _| cells::CellType::new(b).map(|cell| vec![*cell]))]
#[version(1)]
fn lower_sums<'a>(cx: &Lowering<'a>, op: sums::Op<'a>) -> PassResult<Vec<Value<'a>>> {
    Ok(match op {
        sums::Op::Twice(twice) => vec![cells::add(cx.builder(), twice.cell(), twice.cell())?],
        sums::Op::Total(total) => cx.values(total.sum())?,
    })
}

defcompiler! {
    fn cells_to_llvm() {
        dialect sums;
        pass lower_sums;
        pass lower_cells;
        include stock::to_llvm;
    }

    fn cells_to_llvm_in_pieces() {
        dialect sums;
        separately { pass lower_sums; pass lower_cells; include stock::to_llvm; }
    }
}

const ALIASES: &str = "!c = !cells.cell\n!b = !cells.both<!c, !cells.both<!cells.nothing, !c>>\n!inner = !cells.both<!cells.nothing, !c>\n";

#[test]
fn calls_and_control_flow_follow_nested_types_that_become_several_or_none() {
    let source = "
func.func private @pack(%x: !c {other.note}, %y: !c) -> !b {
  %none = cells.nothing : () -> !cells.nothing
  %inner = cells.both %none, %y : (!cells.nothing, !c) -> !inner
  %both = cells.both %x, %inner : (!c, !inner) -> !b
  return %both : !b
}
func.func private @step(%both: !b {other.note}, %unused: !cells.nothing) -> !b {
  %x, %inner = cells.split %both : (!b) -> (!c, !inner)
  %none, %y = cells.split %inner : (!inner) -> (!cells.nothing, !c)
  %sum = cells.add %x, %y
  %f = constant @pack : (!c, !c) -> !b
  %next = call_indirect %f(%y, %sum) : (!c, !c) -> !b
  return %next : !b
}
func.func @main() -> i64 {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %3 = arith.constant 3 : index
  %yes = arith.constant true
  %key = arith.constant 1 : i32
  %none = cells.nothing : () -> !cells.nothing
  %one = cells.make 1
  %start = call @pack(%one, %one) : (!c, !c) -> !b
  %a = scf.for %i = %0 to %3 step %1 iter_args(%so_far = %start) -> !b {
    %next = func.call @step(%so_far, %none) : (!b, !cells.nothing) -> !b
    scf.yield %next : !b
  }
  %b = cells.times %3, %a : (index, !b) -> !b {
  ^body(%so_far: !b):
    %next = scf.if %yes -> !b {
      %next = func.call @step(%so_far, %none) : (!b, !cells.nothing) -> !b
      scf.yield %next : !b
    } else {
      scf.yield %start : !b
    }
    cells.next %next : (!b) -> ()
  }
  %c:2 = scf.while (%goes = %yes, %state = %b) : (i1, !b) -> (!b, i1) {
    scf.condition(%goes) %state, %goes : !b, i1
  } do {
  ^body(%state: !b, %went: i1):
    %next = func.call @step(%state, %none) : (!b, !cells.nothing) -> !b
    %stop = arith.xori %went, %went : i1
    scf.yield %stop, %next : i1, !b
  }
  %d = arith.select %yes, %c#0, %start : !b
  cf.switch %key : i32, [default: ^fork(%start : !b), 0: ^fork(%start : !b), 1: ^fork(%d : !b)]
^fork(%e: !b):
  cf.cond_br %yes, ^jump(%none, %e : !cells.nothing, !b), ^end(%start : !b)
^unreachable:
  %two = cells.make 2
  cells.jump %start ^end : (!b) -> ()
^jump(%ignored: !cells.nothing, %f: !b):
  cells.jump %f ^end : (!b) -> ()
^end(%g: !b):
  %x, %inner = cells.split %g : (!b) -> (!c, !inner)
  %buffer = memref.alloca() : memref<!c>
  memref.store %x, %buffer[] : memref<!c>
  %loaded = memref.load %buffer[] : memref<!c>
  %sum = sums.twice %loaded : (!c) -> !sums.sum
  %total = sums.total %sum : (!sums.sum) -> !c
  %result = cells.open %total
  return %result : i64
}";
    let runtime = runtime();
    for plan in [cells_to_llvm(), cells_to_llvm_in_pieces()] {
        let artifact = runtime.compile(&plan, format!("{ALIASES}{source}")).unwrap();
        let main = runtime.jit(&artifact).unwrap().function::<fn() -> i64>("main").unwrap();
        // SAFETY: it only adds.
        let twice_the_eighth_fibonacci_number = unsafe { main.call(()) };
        assert_eq!(twice_the_eighth_fibonacci_number, 42);
    }
    let edited = format!("{ALIASES}{}", source.replace("cells.make 2", "cells.make 3"));
    let artifact = runtime.compile(&cells_to_llvm_in_pieces(), edited).unwrap();
    assert_eq!(artifact.pieces().compiled, ["main"]);
}

#[test]
fn a_lowering_takes_options_moves_regions_and_may_make_its_own_ops() {
    testing::check(
        lower_cells.option("unit", 10),
        &format!(
            r#"{ALIASES}
// CHECK-LABEL: func.func private @moved(%arg0: i64, %arg1: i64) {{
// CHECK-NEXT: arith.constant 70
// CHECK-NEXT: cf.br ^bb1(%arg0, %arg1 : i64, i64)
cells.routine attributes {{name = "moved"}} {{
^entry(%both: !b):
  %seven = cells.make 7
  cells.jump %both ^end : (!b) -> ()
^end(%same: !b):
  llvm.unreachable
}}
// CHECK: @declared(i64 {{other.note}}, i64 {{other.note}}, (i64) -> (), tensor<2xi64>)
func.func private @declared(!b {{other.note}}, (!c) -> !cells.nothing, tensor<2x!c>)
// CHECK: arith.addi %arg0, %arg0
func.func @doubled(%x: !c) {{
  %y = cells.wrong "by its own dialect", %x
  return
}}
// CHECK: @same(%arg0: i64) -> i64
// CHECK-NEXT: return %arg0
func.func @same(%x: !c) -> !c {{
  %y = cells.wrong "not lowered", %x
  return %y : !c
}}"#
        ),
    );
}

fn lowered(body: &str) -> Result<beaver_runtime::Artifact, Error> {
    let plan = Plan::new().add_dialect(sums::dialect())?.add_pass(lower_cells)?;
    runtime().compile(&plan, format!("{ALIASES}func.func @f(%x: !c) {{\n  {body}\n  return\n}}"))
}

#[test]
fn new_ops_have_the_place_of_the_old() {
    let bytecode = lowered("%y = cells.add %x, %x").unwrap().bytecode().to_vec();
    let sandbox = Sandbox::new();
    sandbox.write("lowered.mlirbc", bytecode);
    let text = sandbox
        .run(&[
            &mlir_tool("mlir-opt"),
            "lowered.mlirbc",
            "--mlir-print-debuginfo",
            "--mlir-print-local-scope",
        ])
        .ok();
    assert_has(text, &["arith.addi %arg0, %arg0 : i64 loc(\"<source>\":5:8)"]);
}

#[test]
fn each_mistake_points_at_the_op_and_at_the_rust_line() {
    let wrong = ["too few", "wrong type", "its own", "itself again", "fails", "panics"]
        .map(|how| format!("%y = cells.wrong \"{how}\", %x"));
    let others = [
        "%s = sums.twice %x : (!c) -> !sums.sum",
        "%m = memref.alloca() : memref<!b>",
        "%e = ub.poison : !cells.endless",
        "%i = builtin.unrealized_conversion_cast %x : !c to f32 vector.print %i : f32",
    ];
    let report = wrong.iter().map(String::as_str).chain(others).map(|body| {
        let error = lowered(body).err().unwrap_or_else(|| panic!("{body} was lowered"));
        let cause = error.diagnostics().last().unwrap();
        assert_eq!(cause.location.as_ref().map(|at| at.line), Some(5), "{error}");
        let line = include_str!("lowerings.rs")
            .lines()
            .position(|line| line.starts_with("fn lower_cells"))
            .unwrap()
            + 1;
        assert_has(&error, &[&format!("lowerings.rs:{line}:")]);
        format!("{body}\n  {}\n  {}\n", cause.message, error.help().unwrap())
    });
    snapshot!(report.collect::<String>());
}

/// Adds in `f32`, and varies the rest of the conversion by `manner`.
#[pass(on = "any", creates = ["arith"])]
#[version(1)]
fn widen_sums(cx: &mut PassContext, manner: String) -> PassResult {
    let conversion = Conversion::new()
        .types(|b, ty| Ok((ty == b.f16()).then(|| vec![b.f32()])))
        .legal_if("arith.addf", |op| op.results()[0].ty().to_string() != "f16")
        .pattern("arith.addf", |_, _| Ok(None))
        .pattern("arith", |cx, op| {
            if !op.is("arith.addf") {
                return Ok(None);
            }
            Ok(Some(vec![cx.builder().addf(cx.value(op.operand(0)?)?, cx.value(op.operand(1)?)?)?]))
        });
    let with_casts = |conversion: Conversion<'static>| {
        conversion.materialise(|b, from, to| {
            Ok(Some(vec![if to == [b.f32()] {
                b.extf(from[0], to[0])?
            } else {
                b.truncf(from[0], to[0])?
            }]))
        })
    };
    Ok(cx.convert(&match manner.as_str() {
        "casts" => with_casts(conversion),
        "keeps signatures" => with_casts(conversion).follow_types(false),
        "wrong casts" => conversion.materialise(|_, from, _| Ok(Some(from.to_vec()))),
        "full" => with_casts(conversion).full().legal("func"),
        "illegal" => with_casts(conversion).legal("arith").illegal("arith.negf"),
        "misspelt" => conversion.illegal("arith.adf"),
        _ => conversion,
    })?)
}

const HALVES: &str = "func.func @f(%x: f16) -> f16 {
  %twice = arith.addf %x, %x : f16
  %negated = arith.negf %twice : f16
  cf.br ^end(%negated : f16)
^end(%y: f16):
  return %y : f16
}";

#[test]
fn a_partial_conversion_materialises_where_an_op_stays() {
    let step = |manner| widen_sums.option("manner", manner);
    let in_a_function = Plan::new().nested("func.func", [step("casts")]).unwrap();
    snapshot!(
        [plan(step("casts")), plan(step("keeps signatures")), in_a_function]
            .map(|plan| optimised(&plan, HALVES))
            .concat()
    );
}

#[test]
fn a_conversion_names_what_is_left_over() {
    let cases = [
        ("plain", "`arith.negf` is left over, and nothing makes (f16) from (f32) for it"),
        ("wrong casts", "a materialisation must give (f16), and gave (f32)"),
        ("full", "`arith.negf` is left over, and is not legal"),
        ("illegal", "`arith.negf` is left over, and is illegal"),
        ("misspelt", "names the unknown op `arith.adf`"),
    ];
    for (manner, words) in cases {
        assert_error(
            runtime().compile(&plan(widen_sums.option("manner", manner)), HALVES),
            ErrorKind::Callback,
            &[words, "lowerings.rs:"],
        );
    }
}
