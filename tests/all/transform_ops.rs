//! Transform ops and extensions written in Rust.

use crate::schedules::on_matmul;
use crate::support::*;
use beaver_runtime::ir::{Op, Position};
use beaver_runtime::transform::{
    ExtensionSetup, TransformContext, TransformError, TransformResult,
};
use beaver_runtime::{
    ErrorKind, PassResult, Plan, Schedule, defcompiler, transform_extension, transform_op, version,
};

/// Replaces each addition by a multiplication, and counts them.
#[transform_op(consumes = [sums], modifies_payload, creates = ["arith"])]
#[version(1)]
fn add_to_multiply<'a>(
    cx: &mut TransformContext<'a>,
    sums: Vec<Op<'a>>,
) -> TransformResult<(Vec<Op<'a>>, i64)> {
    let builder = cx.builder()?;
    let mut products = Vec::new();
    for &sum in &sums {
        let product = builder.at(Position::Before(sum), |builder| {
            builder.op("arith.muli").operands(sum.operands()).build()
        })?;
        builder.replace_with_op(sum, product)?;
        products.push(product);
    }
    Ok((products, sums.len() as i64))
}

/// Replaces every constant under a handle that it only reads.
#[transform_op(modifies_payload)]
#[version(1)]
fn set_constants<'a>(
    cx: &mut TransformContext<'a>,
    scopes: Vec<Op<'a>>,
    value: i64,
) -> TransformResult {
    let builder = cx.builder()?;
    for constant in
        scopes.iter().flat_map(|scope| scope.find(beaver_runtime::ir::query::constant()))
    {
        builder.move_to(Position::Before(constant))?;
        builder.replace(constant, &[builder.integer(value, builder.i32())?])?;
    }
    Ok(())
}

#[transform_op]
#[version(1)]
fn misbehave<'a>(cx: &mut TransformContext<'a>, _ops: Vec<Op<'a>>, how: i64) -> TransformResult {
    match how {
        0 => Err(TransformError::silenceable("not this one")),
        1 => Err(TransformError::definite("beyond repair")),
        2 => cx.builder().map(drop),
        _ => panic!("lost the plot"),
    }
}

struct CacheLine(i64);

#[transform_op]
#[version(1)]
fn cache_line<'a>(cx: &mut TransformContext<'a>) -> TransformResult<i64> {
    cx.data::<CacheLine>().map(|line| line.0).ok_or_else(|| TransformError::definite("no data"))
}

fn has_three_operands(op: Op<'_>) -> bool {
    op.operands().len() == 3
}

fn is_matmul(ops: &[Op<'_>]) -> bool {
    ops[0].is("linalg.matmul")
}

#[transform_extension(ops = [cache_line], types = [has_three_operands], constraints = [is_matmul], depends = ["pdl"], generates = ["amx"])]
#[version(5)]
fn hardware(setup: &mut ExtensionSetup) -> PassResult {
    setup.share(CacheLine(8));
    Ok(())
}

defcompiler! {
    fn with_rust_ops() {
        transform |root| {
            let constants = match_ops(root, ["arith.constant"]);
            set_constants(root, 6);
            annotate(constants, "followed");
            let (products, count) = add_to_multiply(match_ops(root, ["arith.addi"]));
            annotate(products, "made", 1);
            annotate(root, "test.count", count);
            alternatives(match_ops(root, ["func.func"]), |function| { misbehave(function, 0); }, |function| { annotate(function, "recovered"); });
        };
    }

    fn with_extension() {
        uses hardware;
        transform |root| { tile_using_for(match_ops(root, ["linalg.matmul"]), tile_sizes: [cache_line()]); };
    }
}

#[test]
fn rust_ops_return_results_and_keep_other_handles_valid() {
    assert_eq!(with_rust_ops::IDENTITY, with_rust_ops().identity());
    assert_eq!(Plan::from_json(with_rust_ops().to_json()).unwrap(), with_rust_ops());
    let source = "func.func @f(%a: i32) -> i32 {\n %k = arith.constant 1 : i32\n %s = arith.addi %a, %k : i32\n return %s : i32\n}";
    snapshot!(optimised(&with_rust_ops(), source));
}

#[test]
fn a_text_schedule_calls_them_and_has_their_versions_in_its_identity() {
    let calling = |how| {
        plan(on_matmul(&format!(
            "%how = transform.param.constant {how} -> !size\ntransform.rust.misbehave %mm, %how : (!op, !size) -> ()"
        )))
    };
    snapshot!(calling(0).declaration());
    assert_error(
        runtime().compile(&calling(0), MATMUL),
        ErrorKind::SilenceableFailure,
        &["not this one"],
    );
    assert_error(
        runtime().compile(&calling(1), MATMUL),
        ErrorKind::DefiniteFailure,
        &["beyond repair"],
    );
    assert_error(
        runtime().compile(&calling(2), MATMUL),
        ErrorKind::DefiniteFailure,
        &["help: declare it with `modifies_payload`"],
    );
    assert_error(runtime().compile(&calling(3), MATMUL), ErrorKind::Panic, &["lost the plot"]);
    let misused = plan(on_matmul("transform.rust.misbehave %mm : (!op) -> ()"));
    assert_error(
        runtime().compile(&misused, MATMUL),
        ErrorKind::InvalidSchedule,
        &["declared as (handle, parameter) -> ()"],
    );
    let reused = plan(on_matmul("%r = transform.structured.match ops{[\"func.return\"]} in %root : (!op) -> !op
        %s = transform.structured.match ops{[\"arith.addi\"]} in %root : (!op) -> !op
        %p, %n = transform.rust.add_to_multiply %s : (!op) -> (!op, !size)\ntransform.annotate %s \"x\" : !op"));
    assert_error(runtime().compile(&reused, ADD), ErrorKind::DefiniteFailure, &["invalidated"]);
}

#[test]
fn a_schedule_in_the_source_reaches_only_declared_ops() {
    let source = format!(
        "{MATMUL}{}",
        on_matmul("%n = transform.rust.cache_line : () -> !size").to_text().unwrap()
    );
    let interpreting = plan("transform-interpreter");
    assert_error(
        runtime().compile(&interpreting, &source),
        ErrorKind::Parse,
        &["transform.rust.cache_line"],
    );
    runtime().compile(&interpreting.uses(hardware).unwrap(), &source).unwrap();
}

#[test]
fn an_extension_has_data_types_and_constraints() {
    assert_eq!(with_extension::IDENTITY, with_extension().identity());
    snapshot!(with_extension().declaration());
    assert_has(optimised(&with_extension(), MATMUL), &["step %c8"]);
    assert_eq!(
        beaver_runtime::extensions().iter().map(|extension| extension.name()).collect::<Vec<_>>(),
        ["hardware"]
    );

    let cast = |handle| {
        plan(on_matmul(&format!(
            "%c = transform.cast {handle} : !op to !transform.rust<\"has_three_operands\">"
        )))
    };
    runtime().compile(&cast("%mm"), MATMUL).unwrap();
    assert_error(
        runtime().compile(&cast("%root"), MATMUL),
        ErrorKind::DefiniteFailure,
        &["`builtin.module` is not a"],
    );

    let patterns = Schedule::text(
        "transform.with_pdl_patterns {
        ^bb0(%root: !transform.any_op):
          pdl.pattern @matmul : benefit(1) {
            %operands = pdl.operands
            %types = pdl.types
            %op = pdl.operation (%operands : !pdl.range<value>) -> (%types : !pdl.range<type>)
            pdl.apply_native_constraint \"is_matmul\"(%op : !pdl.operation)
            pdl.rewrite %op with \"transform.dialect\"
          }
          transform.sequence %root : !transform.any_op failures(propagate) {
          ^bb1(%scope: !transform.any_op):
            %found = transform.pdl_match @matmul in %scope : (!transform.any_op) -> !transform.any_op
            transform.annotate %found \"found\" : !transform.any_op
          }
        }",
    );
    let text = optimised(&plan(patterns), MATMUL);
    assert!(text.contains("linalg.matmul {found}") && text.matches("found").count() == 1, "{text}");
}

#[test]
fn a_build_only_context_skips_generated_dialects() {
    let runtime = runtime();
    let loaded = |context: &beaver_runtime::ir::Context| {
        Ok(["pdl", "amx"].map(|name| context.loaded_dialects().iter().any(|loaded| loaded == name)))
    };
    assert_eq!(runtime.with_context(&with_extension(), loaded).unwrap(), [true, true]);
    assert_eq!(runtime.with_build_only_context(&with_extension(), loaded).unwrap(), [true, false]);
}
