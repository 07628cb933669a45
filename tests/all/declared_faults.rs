//! A pass leaves alone what a declaration does not say enough about, and a callback that fails leaves nothing behind.

use crate::support::*;
use beaver_runtime::dialects::scf;
use beaver_runtime::ir::{Builder, Folded, Lowering, Value};
use beaver_runtime::{Error, ErrorKind, Plan, defdialect, lowering, stock, version};

defdialect! {
    #[version(1)]
    mod vague {
        op ring(#[attribute] callee: Symbol, arguments: [any]) -> (answers: [any]);
        #[terminator]
        op exit(values: [any]);
    }

    #[version(1)]
    mod paper {
        type Sheet;
        #[constant, verify = |op| op.value().as_integer().map(drop).ok_or_else(|| op.error("needs a number"))]
        op numbered(#[attribute] value: Attribute) -> Sheet;
        #[constant]
        op titled(#[attribute] value: Attribute) -> Sheet;
        #[pure, fold = |op| op.sheet().constant().map(Folded::constant)]
        op reprint(sheet: Sheet) -> Sheet;
        #[canonicalize = gives_up]
        op tear();
    }
}

fn gives_up<'a>(b: &Builder<'a>, op: paper::TearOp<'a>) -> Result<(), Error> {
    paper::tear(b)?;
    Err(op.error("gave up"))
}

#[lowering(creates = ["scf"])]
#[version(1)]
fn lower_vague<'a>(cx: &Lowering<'a>, op: vague::Op<'a>) -> Result<Vec<Value<'a>>, Error> {
    scf::r#yield(cx.builder(), &op.operands())?;
    Ok(Vec::new())
}

fn with(dialect: beaver_runtime::Dialect, pass: &str) -> Plan {
    Plan::new().add_dialect(dialect).unwrap().add_pass(pass).unwrap()
}

#[test]
fn constants_do_not_pass_over_a_declared_terminator() {
    let source = "func.func @pick(%first: i1) -> i64 {
      %picked = scf.execute_region -> i64 {
        %ten = arith.constant 10 : i64
        %twenty = arith.constant 20 : i64
        cf.cond_br %first, ^declared, ^upstream
      ^declared:
        vague.exit %ten : (i64) -> ()
      ^upstream:
        scf.yield %twenty : i64
      }
      return %picked : i64
    }";
    let runtime = runtime();
    let compile = |pass| {
        let plan = with(vague::dialect(), pass).add_pass(lower_vague).unwrap();
        runtime.compile(&plan.include(&stock::to_llvm()).unwrap(), source)
    };
    for pass in ["sccp", "int-range-optimizations", "remove-dead-values"] {
        assert_error(
            compile(pass),
            ErrorKind::Pass,
            &[pass, "`vague.exit`", "mark that op with `returns`"],
        );
    }
    let artifact = compile("canonicalize").unwrap();
    let pick = runtime.jit(&artifact).unwrap().function::<fn(bool) -> i64>("pick").unwrap();
    // SAFETY: the function touches no memory.
    assert_eq!(unsafe { [pick.call((true,)), pick.call((false,))] }, [10, 20]);
}

#[test]
fn a_function_that_a_declared_op_names_keeps_its_signature() {
    let source = "func.func private @last(%unused: i8, %kept: i8) -> i8 { return %kept : i8 }
    func.func @f(%x: i8) -> i8 {
      %y = vague.ring %x, %x {callee = @last} : (i8, i8) -> i8
      return %y : i8
    }";
    let pruned = optimised(&with(vague::dialect(), "remove-dead-values"), source);
    assert_has(
        pruned,
        &["@last(%arg0: i8, %arg1: i8) -> i8", "return %arg1", "vague.ring %arg0, %arg0"],
    );
}

#[test]
fn a_folded_constant_goes_to_an_op_that_accepts_it() {
    let source = r#"func.func @f() -> !paper.sheet {
      %a = paper.titled {value = "a"} : () -> !paper.sheet
      %b = paper.reprint %a : (!paper.sheet) -> !paper.sheet
      return %b : !paper.sheet
    }"#;
    let folded = optimised(&with(paper::dialect(), "canonicalize"), source);
    assert!(folded.contains("paper.titled") && !folded.contains("paper.reprint"), "{folded}");
}

#[test]
fn a_canonicalisation_that_fails_stops_the_compile() {
    let outcome = runtime().compile(&with(paper::dialect(), "canonicalize"), "paper.tear");
    let error = outcome.unwrap_err();
    assert_eq!(error.to_string().matches("gave up").count(), 1, "{error}");
}
