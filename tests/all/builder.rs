//! Building IR, in a context that the runtime lends.

use crate::support::*;
use beaver_runtime::ir::query::{all, isa};
use beaver_runtime::ir::{Builder, Comparison, DYNAMIC, Position};
use beaver_runtime::jit::{In, InOut};
use beaver_runtime::{Error, ErrorKind, Location, Plan, melior, stock};

fn build(body: impl FnOnce(&Builder<'_>) -> Result<(), Error>) -> Result<String, Error> {
    runtime()
        .with_context(&Plan::new(), |context| Ok(context.module(body)?.as_operation().to_string()))
}

#[test]
fn built_loops_compile_and_run() {
    let runtime = runtime();
    let functions = |b: &Builder<'_>| {
        let vector = b.memref(&[DYNAMIC], b.f32())?;
        b.function("reverse_pairs", &[vector, vector], &[], |b, arguments| {
            let length = b.dim(arguments[0], 0)?;
            b.affine_for(0.into()..length / 2, 1, |b, i| {
                b.affine_for(0..2, 1, |b, j| {
                    b.affine_store(
                        b.affine_load(arguments[0], &[2 * i + j % 2])?,
                        arguments[1],
                        &[i * 2 + 1 - j],
                    )
                    .map(drop)
                })
                .map(drop)
            })?;
            Ok(vec![])
        })?;
        b.function("sum_positive", &[vector], &[b.f32()], |b, arguments| {
            let zero = b.float(0.0, b.f32())?;
            let range = b.integer(0, b.index())?..b.dim(arguments[0], 0)?;
            let scratch = b.alloc(b.memref(&[], b.f32())?, &[])?;
            let sum = b.scf_for(range, b.integer(1, b.index())?, &[zero], |b, i, sum| {
                let value = b.load(arguments[0], &[i])?;
                b.scf_if(
                    b.compare(Comparison::Greater, value, zero)?,
                    &[b.f32()],
                    |b| Ok(vec![b.addf(sum[0], value)?]),
                    |_| Ok(vec![sum[0]]),
                )
            })?;
            b.store(b.op("math.sqrt").operands(sum).value()?, scratch, &[])?;
            let root = b.load(scratch, &[])?;
            b.dealloc(scratch).map(|_| vec![root])
        })
        .map(drop)
    };
    let plan = stock::to_llvm();
    let jit = runtime
        .jit(
            &runtime
                .with_context(&plan, |context| runtime.compile(&plan, &context.module(functions)?))
                .unwrap(),
        )
        .unwrap();
    let input = [4.0, -2.0, 12.0, 0.0];
    let mut output = [0.0; 4];
    // SAFETY: both stay within buffers of equal length.
    unsafe {
        jit.function::<fn(In<f32, 1>, InOut<f32, 1>)>("reverse_pairs")
            .unwrap()
            .try_call((&input, &mut output))
            .unwrap();
        assert_eq!(
            jit.function::<fn(In<f32, 1>) -> f32>("sum_positive")
                .unwrap()
                .try_call((&input,))
                .unwrap(),
            4.0
        );
    }
    assert_eq!(output, [-2.0, 4.0, 0.0, 12.0]);
}

#[test]
fn types_print_as_mlir_writes_them() {
    let check = |b: &Builder<'_>| {
        let types = [
            b.f16(),
            b.i64(),
            b.tensor(&[2, DYNAMIC], b.f64())?,
            b.unranked_memref(b.i8())?,
            b.strided_memref(&[4], &[2], DYNAMIC, b.index())?,
            b.parse_type("!llvm.ptr")?,
        ];
        assert_eq!(
            format!("{types:?}"),
            "[f16, i64, tensor<2x?xf64>, memref<*xi8>, memref<4xindex, strided<[2], offset: ?>>, !llvm.ptr]"
        );
        b.module(|b| b.declare_function("f", &types, &[]).map(drop)).map(drop)
    };
    assert_has(build(check).unwrap(), &["  module {\n    func.func private @f(f16"]);
}

#[test]
fn the_builder_moves_for_good_or_for_a_closure() {
    let text = build(|b| {
        let mark = |b: &Builder<'_>, value| b.integer(value, b.i32()).map(drop);
        let body = b.function("f", &[], &[], |b, _| mark(b, 3).map(|()| vec![]))?.body()?;
        b.move_to(Position::Exit(body))?;
        mark(b, 5)?;
        b.at(Position::Entry(body), |b| mark(b, 1))?;
        b.at(Position::AfterFirst(isa("arith.constant")), |b| mark(b, 2))?;
        b.at(Position::After(body.ops()[2]), |b| mark(b, 4))?;
        b.at(Position::BeforeFirst(all()), |b| mark(b, 0))?;
        assert_error(
            b.at(Position::BeforeFirst(isa("scf.for")), |_| Ok(())),
            ErrorKind::Edit,
            &["no op matches"],
        );
        assert!(b.at(Position::Before(body.ops()[0]), |b| b.float(1.0, b.i32())).is_err());
        mark(b, 6)
    });
    let order: Vec<_> = text
        .as_ref()
        .unwrap()
        .lines()
        .filter_map(|line| line.split("arith.constant ").nth(1)?.chars().next())
        .collect();
    assert_eq!(String::from_iter(order), "0123456");
}

#[test]
fn an_op_has_a_given_location_or_else_its_rust_line() {
    let check = |b: &Builder<'_>| {
        let place =
            |value: beaver_runtime::ir::Value<'_>| value.defining_op().unwrap().location().unwrap();
        let one = b.integer(1, b.i32())?;
        let line = line!() - 1;
        assert_eq!((&place(one).file[..], place(one).line), (file!(), line));
        assert_eq!(place(b.op("arith.addi").operands([one, one]).value()?).line, line!());
        let given = Location::new("program.toy", 7, 3);
        b.locate(Some(&given));
        assert_eq!(place(b.addi(one, one)?), given);
        b.locate(None);
        assert_eq!(place(b.addi(one, one)?).line, line!());
        Ok(())
    };
    build(check).unwrap();
}

#[test]
fn blocks_branches_and_melior_ops_can_be_mixed() {
    let text = build(|b| {
        let function = b.declare_function("f", &[b.i32()], &[b.i32()])?;
        let entry = b.add_block(function, 0, &[b.i32()])?;
        let exit = b.add_block(function, 0, &[b.i32()])?;
        b.move_to(Position::Entry(entry))?;
        let x = entry.arguments()[0].to_melior();
        let sum = b.insert(melior::dialect::arith::addi(
            x,
            x,
            melior::ir::Location::unknown(b.context()),
        ));
        b.op("cf.br").operands([sum?.result(0)?]).successors([exit]).build()?;
        b.at(Position::Exit(exit), |b| b.op("func.return").operands(exit.arguments()).build())
            .map(drop)
    });
    assert_has(text.unwrap(), &["arith.addi %arg0, %arg0", "cf.br ^bb1(%0 : i32)"]);
}

#[test]
fn misuse_is_an_error_that_says_what_to_do() {
    type Mistake = for<'a> fn(&Builder<'a>) -> Result<(), Error>;
    let cases: [(Mistake, &str); 14] = [
        (|b| b.op("arith.addj").build().map(drop), "did you mean `arith.add"),
        (|b| b.op("arit.addi").build().map(drop), "did you mean `arith`?"),
        (|b| b.op("arith.addi").build().map(drop), "expected 2 operands"),
        (|b| b.op("arith.constant").build().map(drop), "requires attribute 'value'"),
        (
            |b| b.op("vector.extract").operands([b.integer(0, b.i32())?]).build().map(drop),
            "vector.extract",
        ),
        (
            |b| b.op("memref.load").operands([b.integer(0, b.i32())?]).build().map(drop),
            "operand #0 (`memref`) must be a ranked memref",
        ),
        (|b| b.op("memref.store").build().map(drop), "operands"),
        (
            |b| b.addi(b.integer(0, b.i32())?, b.integer(0, b.i64())?).map(drop),
            "must be `i32`, like",
        ),
        (|b| b.integer(256, b.i8()).map(drop), "256 is not a value of `i8`"),
        (|b| b.tensor(&[-3], b.f32()).map(drop), "invalid tensor dimension"),
        (|b| b.parse_type("tensor<").map(drop), "cannot parse the type"),
        (|b| b.load(b.alloca(b.memref(&[2], b.f32())?, &[])?, &[]).map(drop), "0 indices"),
        (
            |b| b.affine_for(0.into()..b.integer(4, b.index())? / 0, 1, |_, _| Ok(())).map(drop),
            "cannot divide by 0",
        ),
        (|b| b.op("arith.constant").attribute("", 1).build().map(drop), "name is empty"),
    ];
    for (mistake, message) in cases {
        assert_error(build(mistake), ErrorKind::Edit, &[message]);
    }
    assert_error(
        build(|b| b.function("f", &[], &[b.i32()], |_, _| Ok(vec![])).map(drop)),
        ErrorKind::Verify,
        &[file!(), "has 0 operands"],
    );
    let nested =
        build(|outer| build(|inner| inner.adopt_type(outer.i32().to_melior()).map(drop)).map(drop));
    assert_error(nested, ErrorKind::Edit, &["another context"]);
}

#[test]
fn a_context_lists_its_dialects_and_loads_them_on_demand() {
    let check = |context: &beaver_runtime::ir::Context| {
        assert_eq!(context.loaded_dialects(), ["builtin"]);
        assert!(
            context.dialects().contains(&"linalg".to_owned())
                && context.operations("scf")?.contains(&"scf.for".to_owned())
        );
        assert_error(context.operations("scg"), ErrorKind::Plan, &["did you mean `scf`?"]);
        Ok(())
    };
    runtime().with_context(&Plan::new(), check).unwrap();
    let preloading = Plan::new()
        .set_context_options(beaver_runtime::ContextOptions::new().with_preload(["math"]))
        .unwrap();
    assert!(
        runtime()
            .with_context(&preloading, |context| Ok(context.loaded_dialects()))
            .unwrap()
            .contains(&"math".to_owned())
    );
}

#[test]
fn layouts_maps_and_the_memory_of_constants_are_read() {
    build(|b| {
        let widths = ["bf16", "f64", "i32", "vector<2xf32>"]
            .map(|text| b.parse_type(text).unwrap().float_width());
        assert_eq!(widths, [Some(16), Some(64), None, None]);
        let layout = |text| b.parse_type(text).unwrap().strides_and_offset();
        assert_eq!(layout("memref<2x?x3xf32>"), Some((vec![DYNAMIC, 3, 1], 0)));
        assert_eq!(layout("memref<2xf32, strided<[-4], offset: ?>>"), Some((vec![-4], DYNAMIC)));
        for other in
            ["memref<8xf32, affine_map<(i) -> (i mod 3)>>", "memref<*xf32>", "tensor<2xf32>", "f32"]
        {
            assert_eq!(layout(other), None, "{other}");
        }

        let terms = |text| b.parse_attribute(text).unwrap().linear_terms();
        assert_eq!(
            terms("affine_map<(i, j) -> (i * 2 - j + 1, 5)>"),
            Some(vec![vec![2, -1, 1], vec![0, 0, 5]])
        );
        for other in ["affine_map<(i) -> (i floordiv 2)>", "affine_map<(i)[s] -> (i + s)>", "7"] {
            assert_eq!(terms(other), None, "{other}");
        }

        let splat = |text| Some(b.parse_attribute(text).unwrap().splat()?.to_string());
        assert_eq!(splat("dense<[7, 7]> : tensor<2xi16>").as_deref(), Some("7 : i16"));
        assert_eq!(splat("dense<true> : vector<9xi1>").as_deref(), Some("true"));
        for other in [
            "dense<[1, 2]> : tensor<2xi16>",
            "dense<1> : tensor<0xi16>",
            "sparse<[[0]], [1]> : tensor<2xi16>",
            "7",
        ] {
            assert_eq!(splat(other), None, "{other}");
        }

        let memory = [1i16, -2].map(i16::to_ne_bytes).concat();
        let pair = b.dense_bytes(&memory, b.parse_type("tensor<2xi16>")?)?;
        assert_eq!(
            (pair.to_string().as_str(), pair.bytes()),
            ("dense<[1, -2]> : tensor<2xi16>", Some(&memory[..]))
        );
        for other in ["dense<1> : tensor<2xi16>", "dense<[true, false]> : tensor<2xi1>", "\"text\""]
        {
            assert_eq!(b.parse_attribute(other)?.bytes(), None, "{other}");
        }
        for kind in [
            "tensor<3xi16>",
            "tensor<2xi32>",
            "tensor<?xi16>",
            "tensor<32xi1>",
            "memref<2xi16>",
            "i32",
        ] {
            assert_has(
                b.dense_bytes(&memory, b.parse_type(kind)?).unwrap_err(),
                &["4 bytes", kind],
            );
        }
        Ok(())
    })
    .unwrap();
}
