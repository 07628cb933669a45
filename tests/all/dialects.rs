//! Dialects that a plan defines in IRDL.

use crate::support::*;
use beaver_runtime::{Dialect, ErrorKind, Plan, defcompiler, stock};

fn definition(operand: &str) -> String {
    format!(
        "irdl.dialect @meter {{\n irdl.type @unit\n irdl.operation @read {{\n  %t = irdl.is {operand}\n  irdl.operands(channel: %t)\n }}\n}}"
    )
}

fn with(irdl: &str) -> Plan {
    Plan::new().add_dialect(Dialect::text(irdl).unwrap()).unwrap()
}

fn using(operand: &str) -> String {
    format!(
        "func.func @f(%x: {operand}, %u: !meter.unit) {{\n \"meter.read\"(%x) : ({operand}) -> ()\n return\n}}"
    )
}

defcompiler! {
    fn metered() {
        dialect text("irdl.dialect @meter { irdl.operation @tick }");
        nested "func.func" {
            #[version(1)]
            pass "erase-ticks" = |cx| cx.op().find(beaver_runtime::ir::query::isa("meter.tick")).try_for_each(|tick| Ok(cx.builder().erase(tick)?));
        }
        include stock::to_llvm;
    }
}

#[test]
fn two_definitions_of_one_dialect_work_in_one_process() {
    let sandbox = Sandbox::new();
    let plans = ["i32", "f32"].map(|operand| with(&definition(operand)));
    assert_ne!(plans[0], plans[1]);
    for is_hit in [false, true] {
        let runtime = sandbox.runtime();
        for (plan, [right, wrong]) in plans.iter().zip([["i32", "f32"], ["f32", "i32"]]) {
            let artifact = runtime.compile(plan, using(right)).unwrap();
            assert_eq!(artifact.cache_status().is_hit(), is_hit);
            assert_has(artifact.text().unwrap(), &["\"meter.read\"(%arg0)", "!meter.unit"]);
            assert_error(runtime.compile(plan, using(wrong)), ErrorKind::Verify, &["<source>:2:2"]);
        }
    }
    snapshot!(plans[0].include(&plans[1]).unwrap_err());
    assert_eq!(Plan::from_json(plans[0].to_json()).unwrap(), plans[0]);
}

#[test]
fn a_rust_pass_lowers_them() {
    assert_eq!(metered::IDENTITY, metered().identity());
    let runtime = runtime();
    let artifact = runtime
        .compile(&metered(), LOOP.replace("return", "\"meter.tick\"() : () -> ()\nreturn"))
        .unwrap();
    assert_eq!(
        // SAFETY: it only adds.
        unsafe {
            runtime.jit(&artifact).unwrap().function::<fn() -> i32>("main").unwrap().call(())
        },
        45
    );
}

#[test]
fn bad_irdl_is_an_error_at_its_line() {
    assert_error(
        runtime().compile(&with(&definition("%%")), ADD),
        ErrorKind::Plan,
        &["<dialect meter>:4:", "irdl.is %%"],
    );
    assert_error(
        runtime().compile(&with(&definition("i32").repeat(2)), ADD),
        ErrorKind::Plan,
        &["redefinition"],
    );
    let scoped = with(&definition("i32")).nested("meter.read", ["cse"]).unwrap();
    assert_error(runtime().compile(&scoped, ADD), ErrorKind::Plan, &["isolated from above"]);
}
