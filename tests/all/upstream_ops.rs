//! The functions and the views of MLIR's own ops, and what is refused by name.

use crate::support::*;
use beaver_runtime::dialects::{
    affine, arith, r#async, cf, func, linalg, llvm, math, memref, scf, tensor, tosa, vector,
};
use beaver_runtime::ir::query::isa;
use beaver_runtime::ir::{AffineMap, Builder, DYNAMIC, MixedSize, Position, Value};
use beaver_runtime::{Error, PassContext, PassResult, Plan, Runtime, pass, stock, version};

/// The verified text of a module with one function of these arguments.
fn built(
    arguments: &[&str],
    body: impl for<'a> FnOnce(&Builder<'a>, &[Value<'a>]) -> Result<(), Error>,
) -> Result<String, Error> {
    runtime().with_context(&Plan::new(), |context| {
        let module = context.module(|b| {
            let types =
                arguments.iter().map(|ty| b.parse_type(ty)).collect::<Result<Vec<_>, _>>()?;
            b.function("f", &types, &[], |b, given| body(b, given).map(|()| Vec::new())).map(drop)
        })?;
        Ok(module.as_operation().to_string())
    })
}

#[test]
fn enums_flags_and_properties_are_set_and_read_by_their_types() {
    let text = built(&["i32", "f32"], |b, x| {
        let sum = arith::addi(b, x[0], x[0])?.op_as::<arith::AddiOp>()?;
        assert_eq!(sum.overflow_flags(), arith::IntegerOverflowFlags::None);
        sum.set_overflow_flags(
            b,
            arith::IntegerOverflowFlags::Nsw | arith::IntegerOverflowFlags::Nuw,
        )?;
        let root = math::sqrt(b, x[1])?.op_as::<math::SqrtOp>()?;
        root.set_fastmath(b, arith::FastMathFlags::Fast)?;
        assert!(root.fastmath().contains(arith::FastMathFlags::Nnan));
        let native = llvm::add(b, x[0], x[0])?.op_as::<llvm::AddOp>()?;
        native.set_overflow_flags(b, llvm::IntegerOverflowFlags::Nuw)?;
        assert_eq!(native.attribute("overflowFlags").and_then(|flags| flags.as_integer()), Some(2));
        assert_eq!(native.attributes().len(), 1);
        arith::cmpf(b, arith::CmpFPredicate::Uno, x[1], x[1])?;
        b.op("llvm.mul")
            .operands([x[0]; 2])
            .attribute("overflowFlags", llvm::IntegerOverflowFlags::Nsw)
            .build()?;
        Ok(())
    });
    let text = text.unwrap();
    assert_has(
        &text,
        &[
            "%arg0 overflow<nsw, nuw>",
            "fastmath<fast>",
            "llvm.add %arg0, %arg0 overflow<nuw>",
            "cmpf uno",
            "llvm.mul %arg0, %arg0 overflow<nsw>",
        ],
    );
    assert!(!text.contains("overflowFlags"), "{text}");
}

#[test]
fn mixed_lists_optional_operands_and_lists_of_lists_keep_their_sizes() {
    let text = built(&["tensor<8x8xf32>", "index", "f32", "vector<4xi1>"], |b, x| {
        let ty = b.tensor(&[DYNAMIC, 2], b.f32())?;
        let slice = tensor::extract_slice(
            b,
            x[0],
            &[0.into(), x[1].into()],
            &[x[1].into(), 2.into()],
            &[1.into(); 2],
            ty,
        )?;
        let slice = slice.op_as::<tensor::ExtractSliceOp>()?;
        assert_eq!(slice.mixed_offsets(), [MixedSize::Static(0), MixedSize::Dynamic(x[1])]);
        slice.set_mixed_offsets(b, &[x[1].into(), x[1].into()])?;
        let lanes = b.parse_type("vector<4xf32>")?;
        let read = vector::transfer_read(
            b,
            x[0],
            &[x[1]; 2],
            AffineMap::projection(b, 2, &[1])?,
            x[2],
            &[true],
            lanes,
        )?;
        read.op_as::<vector::TransferReadOp>()?.set_mask(b, Some(x[3]))?;
        let region = scf::execute_region(b, &[], |_| Ok(Vec::new()))?;
        let end = b.add_block(*region, 0, &[b.f32()])?;
        b.at(Position::Entry(end), |b| scf::r#yield(b, &[]))?;
        let entry = region.region().entry()?;
        b.erase(entry.ops()[0])?;
        b.at(Position::Entry(entry), |b| {
            let switch = cf::switch(b, b.integer(1, b.i32())?, &[x[2]], &[&[x[2]]], end, &[end])?;
            let cases = b.dense_integers(&[7], b.parse_type("vector<1xi32>")?)?;
            switch.set_case_values(b, beaver_runtime::ir::DenseElements::of(cases))
        })
    });
    assert_has(
        text.unwrap(),
        &[
            "[%arg1, %arg1] [%arg1, 2] [1, 1]",
            "%arg2, %arg3 {in_bounds = [true]}",
            "7: ^bb1(%arg2 : f32)",
        ],
    );
}

#[test]
fn structured_ops_take_closures() {
    let arguments = [
        "index",
        "f32",
        "i1",
        "tensor<4xf32>",
        "memref<4xf32>",
        "vector<4xi1>",
        "vector<4xf32>",
        "tensor<i1>",
    ];
    let text = built(&arguments, |b, x| {
        let [n, float, flag, tensor, memref, mask, lanes, condition] = x[..] else {
            unreachable!()
        };
        let identity = AffineMap::identity(b, 1)?;
        scf::r#while(
            b,
            &[n],
            &[n.ty()],
            |_, given| Ok((flag, given.to_vec())),
            |_, given| Ok(given.to_vec()),
        )?;
        scf::if_then(b, flag, |b| memref::store(b, float, memref, &[n]).map(drop))?;
        scf::index_switch(b, n, &[3, 5], &[n.ty()], |b, case| {
            Ok(vec![b.integer(case.unwrap_or(-1), b.index())?])
        })?;
        scf::parallel(
            b,
            &[n],
            &[n],
            &[n],
            &[float],
            |_, _| Ok(vec![float]),
            |b, _, left, right| arith::addf(b, left, right),
        )?;
        scf::forall(b, &[0.into()], &[n.into()], &[1.into()], &[tensor], |b, _, shared| {
            scf::forall_in_parallel(b, |b| {
                tensor::parallel_insert_slice(
                    b,
                    tensor,
                    shared[0],
                    &[0.into()],
                    &[4.into()],
                    &[1.into()],
                )
                .map(drop)
            })
            .map(drop)
        })?;
        scf::forall(b, &[0.into()], &[2.into()], &[1.into()], &[], |_, _, _| Ok(()))?;
        affine::r#for(b, (identity, &[n]), (identity, &[n]), 2, &[float], |_, _, carried| {
            Ok(carried.to_vec())
        })?;
        affine::r#if(
            b,
            &[n],
            b.parse_attribute("affine_set<(i) : (i >= 0)>")?,
            &[float.ty()],
            |_| Ok(vec![float]),
            |_| Ok(vec![float]),
        )?;
        affine::parallel(b, (identity, &[n]), (identity, &[n]), &[1], |_, _| Ok(()))?;
        tensor::pad(b, tensor, &[1.into()], &[0.into()], b.tensor(&[5], b.f32())?, |_, _| {
            Ok(float)
        })?;
        tensor::generate(b, &[], b.tensor(&[2], b.index())?, |_, index| Ok(index[0]))?;
        linalg::generic(
            b,
            &[tensor],
            &[tensor],
            &[identity; 2],
            &[linalg::IteratorType::Parallel],
            |b, old| Ok(vec![math::exp(b, old[0])?]),
        )?;
        linalg::map(b, &[tensor], tensor, |b, old| arith::negf(b, old[0]))?;
        let total = tensor::empty(b, &[], b.tensor(&[], b.f32())?)?;
        linalg::reduce(b, &[tensor], &[total], &[0], |b, pair| {
            Ok(vec![arith::maximumf(b, pair[0], pair[1])?])
        })?;
        memref::generic_atomic_rmw(b, memref, &[n], |b, old| arith::mulf(b, old, old))?;
        memref::alloca_scope(b, &[], |_| Ok(Vec::new()))?;
        vector::mask(b, mask, &[b.f32()], |b| {
            Ok(vec![vector::reduction(b, vector::CombiningKind::Add, lanes, b.f32())?])
        })?;
        r#async::execute(b, &[], &[], &[b.f32()], |_, _| Ok(vec![float]))?;
        tosa::cond_if(
            b,
            condition,
            &[tensor],
            &[tensor.ty()],
            |_, given| Ok(given.to_vec()),
            |_, given| Ok(given.to_vec()),
        )?;
        tosa::while_loop(b, &[condition], |_, given| Ok(given[0]), |_, given| Ok(given.to_vec()))?;
        Ok(())
    });
    assert_has(
        text.unwrap(),
        &[
            "case 5 {",
            "scf.reduce.return",
            "tensor.parallel_insert_slice",
            "affine.parallel",
            "math.exp",
            "linalg.reduce",
            "vector.mask",
            "!async.value<f32>",
            "tosa.while_loop",
        ],
    );
}

#[test]
fn a_named_op_of_linalg_fills_its_body_and_follows_its_attributes() {
    let product = |cast: linalg::TypeFn| {
        let runtime = runtime();
        let plan = stock::to_llvm();
        let artifact = runtime.with_context(&plan, |context| {
            let module = context.module(|b| {
                let function = b.function("f", &[b.i8()], &[b.i32()], |b, x| {
                    let factor = tensor::splat(b, x[0], &[], b.tensor(&[1, 1], b.i8())?)?;
                    let empty = tensor::empty(b, &[], b.tensor(&[1, 1], b.i32())?)?;
                    let zeros = linalg::fill(b, &[b.integer(0, b.i32())?], &[empty])?.result(0)?;
                    let matmul = linalg::matmul(b, &[factor, factor], &[zeros])?;
                    matmul.set_cast(b, cast)?;
                    Ok(vec![tensor::extract(b, matmul.result(0)?, &[b.integer(0, b.index())?; 2])?])
                });
                function.map(drop)
            })?;
            runtime.compile(&plan, &module)
        });
        let function =
            runtime.jit(&artifact.unwrap()).unwrap().function::<fn(i8) -> i32>("f").unwrap();
        // SAFETY: the function only multiplies.
        unsafe { function.call((-2,)) }
    };
    assert_eq!(product(linalg::TypeFn::CastSigned), 4);
    assert_eq!(product(linalg::TypeFn::CastUnsigned), 254 * 254);
}

#[test]
fn a_mistake_is_refused_at_its_line_with_its_cause() {
    type Mistake = for<'a> fn(&Builder<'a>, &[Value<'a>]) -> Result<(), Error>;
    let cases: [(Mistake, &str); 14] = [
        (
            |b, x| arith::addi(b, x[1], x[1]).map(drop),
            "(`lhs`) must be `T`, which is a signless integer",
        ),
        (
            |b, x| arith::addi(b, x[0], x[3]).map(drop),
            "must be `i32`, like the other uses of `T`, but got `index`",
        ),
        (|b, x| arith::extsi(b, x[0], b.f32()).map(drop), "result #0 (`out`)"),
        (|b, x| memref::load(b, x[0], &[]).map(drop), "must be a ranked memref"),
        (|b, x| memref::load(b, x[2], &[]).map(drop), "0 indices into `memref<4xi32>`"),
        (|b, x| linalg::exp(b, &[x[2]], &[x[2]]).map(drop), "cannot make this op"),
        (|b, x| linalg::add(b, &[x[2]], &[x[2]]).map(drop), "takes 2 inputs, and was given 1"),
        (|b, x| linalg::add(b, &[x[2]; 2], &[]).map(drop), "needs one output"),
        (|b, _| arith::constant(b, "text").map(drop), "arith.constant"),
        (
            |b, x| {
                b.op("arith.addi")
                    .operands([x[0]; 2])
                    .attribute("overflowFlag", 1)
                    .build()
                    .map(drop)
            },
            "did you mean `overflowFlags`?",
        ),
        (
            |b, x| {
                b.op("arith.cmpi").operands([x[0]; 2]).attribute("predicate", 10).build().map(drop)
            },
            "a case of `CmpIPredicate`",
        ),
        (
            |b, x| b.op("arith.addi").operands([x[0]; 3]).build().map(drop),
            "expected 2 operands, but found 3",
        ),
        (
            |b, x| b.set_attribute(*b.addi(x[0], x[0])?.op_as::<arith::AddiOp>()?, "visited", true),
            "`mine.visited`",
        ),
        (
            |b, x| {
                b.remove_attribute(*b.integer(1, x[0].ty())?.op_as::<arith::ConstantOp>()?, "value")
            },
            "requires attribute 'value'",
        ),
    ];
    for (mistake, cause) in cases {
        assert_has(
            built(&["i32", "f32", "memref<4xi32>", "index"], mistake).unwrap_err(),
            &[cause, "upstream_ops.rs"],
        );
    }
}

#[pass]
#[version(1)]
fn look_for(cx: &mut PassContext, name: String, by_query: bool) -> PassResult {
    let is_found =
        if by_query { cx.op().find(isa(&name)).next().is_some() } else { cx.op().is(&name) };
    assert!(!is_found);
    Ok(())
}

#[test]
fn a_query_for_an_op_that_cannot_exist_fails_the_pass() {
    let look = |name: &str, by_query: bool| {
        let step = look_for.option("name", name).option("by-query", by_query);
        runtime().compile(&plan(step), "func.func private @f()").map(drop)
    };
    for by_query in [true, false] {
        assert_has(
            look("arith.mull", by_query).unwrap_err(),
            &["unknown op `arith.mull`", "did you mean `arith.mul"],
        );
        look("arith.muli", by_query).unwrap();
        look("absent.constant", by_query).unwrap();
    }
    assert_has(look("arth.muli", true).unwrap_err(), &["did you mean `arith.muli`?"]);
    assert_has(look("muli", true).unwrap_err(), &["unknown op `muli`"]);
}

#[test]
fn an_op_that_lacks_a_part_has_no_view_until_it_is_whole() {
    let text = built(&[], |b, _| {
        let module = b.block()?.parent().unwrap().parent().unwrap();
        let function = b.at(Position::Exit(module.body()?), |b| {
            b.op("func.func").attribute("sym_name", "g").regions(1).build()
        })?;
        assert!(func::FuncOp::of(function).is_none());
        b.set_attribute(function, "function_type", b.parse_type("() -> ()")?)?;
        func::FuncOp::of(function).unwrap().set_sym_visibility(b, Some("private"))
    });
    assert_has(text.unwrap(), &["func.func private @g()"]);
}

#[test]
fn a_signature_is_edited_together_with_its_block_and_its_attributes() {
    let text = built(&["i32", "f32"], |b, _| {
        let function = func::FuncOp::of(b.block()?.parent().unwrap()).unwrap();
        function.set_argument_attribute(b, 1, "mine.mark", Some(b.unit()))?;
        let added = function.insert_argument(b, 0, b.index())?.unwrap();
        arith::addi(b, added, added)?;
        function.erase_argument(b, 1)?;
        function.set_argument_type(b, 1, b.f64())?;
        function.insert_result(b, 0, b.i1())?;
        function.erase_result(b, 0)?;
        assert_eq!(function.argument_attribute(1, "mine.mark"), Some(b.unit()));
        assert_has(function.erase_argument(b, 0).unwrap_err(), &["still uses it"]);
        assert_has(function.erase_argument(b, 2).unwrap_err(), &["has 2 arguments"]);
        Ok(())
    });
    assert_has(text.unwrap(), &["@f(%arg0: index, %arg1: f64 {mine.mark}) {"]);
}

#[test]
fn a_compile_leaves_the_handlers_of_signals_alone() {
    let handlers = || {
        [libc::SIGSEGV, libc::SIGABRT, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP].map(
            |signal| {
                // SAFETY: a zeroed action is valid, and the call only reads the handler.
                unsafe {
                    let mut action: libc::sigaction = std::mem::zeroed();
                    libc::sigaction(signal, std::ptr::null(), &mut action);
                    action.sa_sigaction
                }
            },
        )
    };
    let source = "func.func @f(%x: tensor<64xf32>) -> tensor<64xf32> {
      %y = arith.mulf %x, %x : tensor<64xf32>
      return %y : tensor<64xf32>
    }";
    Runtime::builder().no_cache().build().unwrap().compile(&stock::fast_cpu(), source).unwrap();
    // Rust itself handles the first and the third, to report a stack that overflows.
    let [segmentation, abort, bus, illegal, arithmetic, trap] = handlers();
    assert_eq!([abort, illegal, arithmetic, trap], [libc::SIG_DFL; 4]);
    assert_eq!(segmentation, bus);
}
