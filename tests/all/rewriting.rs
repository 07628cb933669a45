//! Queries, rewrites and patterns, in passes.

use crate::support::*;
use beaver_runtime::ir::query::*;
use beaver_runtime::ir::{Pattern, Position};
use beaver_runtime::{Error, ErrorKind, PassContext, PassResult, Plan, callback, versioned};

const SOURCE: &str = "func.func @f(%from: memref<4xf32>, %to: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %two = arith.constant 2.0 : f32
  %x = memref.load %from[%c0] : memref<4xf32>
  %y = arith.mulf %x, %two {note = \"hot\"} : f32
  affine.for %i = 0 to 4 {
    affine.store %y, %to[%i] : memref<4xf32>
  }
  memref.copy %to, %from : memref<4xf32> to memref<4xf32>
  return
}";

fn run(body: fn(&mut PassContext<'_>) -> PassResult) -> Result<String, Error> {
    runtime()
        .compile(
            &Plan::new()
                .nested("func.func", [versioned(callback("edit", "func.func", body), 1)])
                .unwrap(),
            SOURCE,
        )?
        .text()
}

#[test]
fn queries_combine() {
    run(|cx| {
        let function = cx.op();
        let arguments = cx.op().body()?.arguments();
        let lines =
            |query| function.find(query).map(|op| op.location().unwrap().line).collect::<Vec<_>>();
        assert_eq!(lines(all()), [2, 3, 4, 5, 6, 7, 6, 9, 10]);
        assert_eq!((lines(reads(arguments[0])), lines(writes(arguments[0]))), (vec![4], vec![9]));
        assert_eq!(lines(reads(arguments[1]) | writes(arguments[1])), [7, 9]);
        assert_eq!(
            (lines(constant() & !constant_of(0)), lines(constant_of(2.0))),
            (vec![3], vec![3])
        );
        assert_eq!(
            (
                lines(has_attribute("note")),
                lines(attribute_is("note", "hot")),
                lines(attribute_is("note", "cold"))
            ),
            (vec![5], vec![5], vec![])
        );
        assert_eq!(lines(operand_from(0, isa("arith.mulf") & operand_from(1, constant()))), [7]);
        let inner = function.find(isa("affine.for")).next().unwrap().body()?;
        assert_eq!(
            inner.find(all()).map(|op| op.name()).collect::<Vec<_>>(),
            ["affine.store", "affine.yield"]
        );
        assert!(function.parent().is_none());
        Ok(())
    })
    .unwrap();
}

#[test]
fn matches_can_be_rewritten_while_they_are_iterated() {
    let text = run(|cx| {
        let builder = cx.builder();
        for op in cx.op().find(isa("affine.for") | isa("affine.store") | isa("arith.mulf")) {
            assert!(!op.is("affine.store"), "it went with its loop");
            builder.move_to(Position::Before(op))?;
            let sum = if op.is("arith.mulf") {
                Some(builder.addf(op.operand(0)?, op.operand(0)?)?)
            } else {
                None
            };
            builder.replace(op, &Vec::from_iter(sum))?;
            builder.integer(7, builder.i32())?;
        }
        Ok(())
    });
    let text = text.unwrap();
    assert!(
        text.contains("arith.addf %0, %0")
            && !text.contains("affine")
            && !text.contains("mulf")
            && text.matches("constant 7").count() == 2,
        "{text}"
    );
}

#[test]
fn safe_code_cannot_crash_the_process() {
    fn product<'a>(cx: &'a PassContext<'_>) -> beaver_runtime::ir::Op<'a> {
        cx.op().find(isa("arith.mulf")).next().unwrap()
    }
    fn erased<'a>(
        cx: &'a PassContext<'_>,
    ) -> PassResult<(beaver_runtime::ir::Op<'a>, beaver_runtime::ir::Value<'a>)> {
        let op = product(cx);
        let value = product(cx).result(0)?;
        cx.builder().replace(op, &[op.operand(0)?])?;
        assert!(op.is_erased() && op.to_string() == "<erased arith.mulf>");
        Ok((op, value))
    }
    type Mistake = fn(&mut PassContext<'_>) -> PassResult;
    let cases: [(Mistake, &[&str]); 12] = [
        (
            |cx| Ok(cx.builder().erase(product(cx))?),
            &["`affine.store` still uses it", "help: use `replace`", "<source>:5:8"],
        ),
        (|cx| Ok(cx.builder().erase(erased(cx)?.0)?), &["used after it was erased"]),
        (|cx| Ok(erased(cx)?.0.operand(0).map(drop)?), &["used after it was erased"]),
        (|cx| Ok(cx.builder().negf(erased(cx)?.1).map(drop)?), &["used after it was erased"]),
        (
            |cx| Ok(cx.builder().move_to(Position::After(erased(cx)?.0))?),
            &["used after it was erased"],
        ),
        (
            |cx| Ok(cx.builder().replace(product(cx), &product(cx).results())?),
            &["a value that it defines itself"],
        ),
        (|cx| Ok(cx.builder().replace(product(cx), &[])?), &["has 1 results"]),
        (|cx| Ok(cx.builder().erase(cx.op())?), &["only its inside can change"]),
        (
            |cx| {
                Ok(cx
                    .builder()
                    .op("math.sqrt")
                    .operands(product(cx).results())
                    .build()
                    .map(drop)?)
            },
            &["creates = [\"math\"]"],
        ),
        (
            |cx| Ok(cx.builder().parse_type("memref<2x!emitc.size_t>").map(drop)?),
            &["creates = [\"emitc\"]"],
        ),
        (
            |cx| Ok(cx.builder().parse("%t = tensor.empty() : tensor<2xf32>").map(drop)?),
            &["creates = [\"tensor\"]"],
        ),
        (
            |cx| Ok(cx.builder().erase(cx.op().find(isa("func.return")).next().unwrap())?),
            &["terminator"],
        ),
    ];
    for (mistake, parts) in cases {
        assert_error(run(mistake), ErrorKind::Callback, parts);
    }
    assert_error(
        run(|cx| {
            cx.op()
                .find(beaver_runtime::ir::Query::new(|_| panic!("in a walk")))
                .try_for_each(|_| Ok(()))
        }),
        ErrorKind::Panic,
        &["in a walk"],
    );
}

fn doubling() -> Pattern<'static> {
    Pattern::new("double", |builder, op| {
        if (isa("arith.mulf") & operand_from(1, constant_of(2.0))).matches(op) {
            builder.replace(op, &[builder.addf(op.operand(0)?, op.operand(0)?)?])?;
        }
        Ok(())
    })
}

#[test]
fn patterns_run_to_a_fixed_point() {
    let text = run(|cx| {
        assert_eq!(
            (cx.apply_patterns(&[doubling()], 1)?, cx.apply_patterns(&[doubling()], 0)?),
            (1, 0)
        );
        Ok(())
    });
    assert!(
        text.as_ref().is_ok_and(|text| text.contains("arith.addf") && !text.contains("2.0")),
        "{text:?}"
    );
}

#[test]
fn a_pattern_that_loops_fails_panics_or_breaks_the_ir_is_an_error() {
    fn apply(
        cx: &mut PassContext<'_>,
        rewrite: impl for<'a> Fn(
            &beaver_runtime::ir::Builder<'a>,
            beaver_runtime::ir::Op<'a>,
        ) -> PassResult,
    ) -> PassResult {
        let only_products =
            Pattern::new(
                "mine",
                |builder, op| if op.is("arith.mulf") { rewrite(builder, op) } else { Ok(()) },
            );
        Ok(cx.apply_patterns(&[only_products], 50).map(drop)?)
    }
    let endless = run(|cx| {
        apply(cx, |builder, op| {
            Ok(builder.replace(op, &[builder.mulf(op.operand(0)?, op.operand(1)?)?])?)
        })
    });
    assert_error(
        endless,
        ErrorKind::Callback,
        &["more than 50 rewrites", "`mine`", "<source>:5:8"],
    );
    assert_error(
        run(|cx| apply(cx, |_, _| Err("no good".into()))),
        ErrorKind::Callback,
        &["no good", "<source>:5:8"],
    );
    assert_error(
        run(|cx| apply(cx, |_, _| panic!("in a pattern"))),
        ErrorKind::Panic,
        &["the pattern `mine` panicked: in a pattern"],
    );
    let invalid = run(|cx| {
        apply(cx, |builder, op| Ok(builder.replace(op, &[builder.integer(1, builder.i32())?])?))
    });
    let unfoldable = run(|cx| {
        apply(cx, |builder, op| {
            let constant = op.operand(1)?;
            let comparison =
                builder.compare(beaver_runtime::ir::Comparison::Less, constant, constant)?;
            builder.replace(op, &[builder.select(comparison, constant, op.operand(0)?)?])?;
            Ok(builder.remove_attribute(comparison.defining_op().unwrap(), "predicate")?)
        })
    });
    assert_error(unfoldable, ErrorKind::Callback, &["requires attribute 'predicate'"]);
    assert_error(invalid, ErrorKind::Callback, &["must leave the IR valid"]);
}
