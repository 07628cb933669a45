//! Accounts for each op of the dialects that `stock::to_llvm` takes: it runs, or the manual says why not.

use crate::op_cases::programs;
use crate::support::*;
use beaver_runtime::jit::Buffer;
use beaver_runtime::{ErrorKind, stock};
use std::collections::BTreeSet;

const DIALECTS: [&str; 17] = [
    "affine",
    "arith",
    "async",
    "bufferization",
    "cf",
    "complex",
    "func",
    "index",
    "linalg",
    "math",
    "memref",
    "scf",
    "sparse_tensor",
    "tensor",
    "tosa",
    "ub",
    "vector",
];

/// Each case's program, under a name that says where it is.
fn cases() -> Vec<(String, String)> {
    let of_file = |path: String| {
        let name = path.rsplit('/').next().unwrap().to_owned();
        let cases = programs(&std::fs::read_to_string(path).unwrap());
        cases.into_iter().map(move |(line, program)| (format!("{name}-{line}.mlir"), program))
    };
    programs_in("ops").into_iter().flat_map(of_file).collect()
}

#[test]
fn every_case_gives_its_value() {
    let sandbox = Sandbox::new();
    let cases = cases();
    for (name, program) in &cases {
        sandbox.write(name, program);
    }
    let names: Vec<_> = cases.iter().map(|(name, _)| name.as_str()).collect();
    assert_has(sandbox.differential(&names), &[&format!("{} right, 0 wrong", names.len())]);
    let is_affected = |name: &&str| {
        ["linalg", "tosa", "tensor", "scf", "affine"]
            .iter()
            .any(|dialect| name.starts_with(dialect))
    };
    let affected: Vec<_> = names.into_iter().filter(is_affected).collect();
    assert!(affected.len() > 100);
    assert_has(
        sandbox.differential(&[&["--plan", "parallel_cpu"], &affected[..]].concat()),
        &[&format!("{} right, 0 wrong", affected.len())],
    );
}

/// A function's arguments, and a use of each op that is refused.
const REFUSED: [(&str, &str); 12] = [
    (
        "%a: memref<4xf32>, %t: memref<1xi32>, %i: index",
        "affine.dma_start %a[0], %a[0], %t[0], %i : memref<4xf32>, memref<4xf32>, memref<1xi32>",
    ),
    ("%t: memref<1xi32>, %i: index", "affine.dma_wait %t[0], %i : memref<1xi32>"),
    (
        "%a: memref<4xf32>, %t: memref<1xi32>, %i: index",
        "memref.dma_start %a[%i], %a[%i], %i, %t[%i] : memref<4xf32>, memref<4xf32>, memref<1xi32>",
    ),
    ("%t: memref<1xi32>, %i: index", "memref.dma_wait %t[%i], %i : memref<1xi32>"),
    (
        "%s: !sparse_tensor.iter_space<#sparse_tensor.encoding<{map = (i) -> (i : compressed)}>, lvls = 0>",
        "sparse_tensor.coiterate (%s) : (!sparse_tensor.iter_space<#sparse_tensor.encoding<{map = (i) -> (i : compressed)}>, lvls = 0>) case %i { \"sparse_tensor.yield\"() : () -> () }",
    ),
    (
        "%x: tensor<32xf4E2M1FN>, %s: tensor<1xf8E8M0FNU>",
        "tosa.cast_from_block_scaled %x, %s {block_size = #tosa.block_size<BLOCK_SIZE_32>} : (tensor<32xf4E2M1FN>, tensor<1xf8E8M0FNU>) -> tensor<32xf32>",
    ),
    (
        "%x: tensor<32xf32>",
        "tosa.cast_to_block_scaled %x {block_size = #tosa.block_size<BLOCK_SIZE_32>} : (tensor<32xf32>) -> (tensor<32xf4E2M1FN>, tensor<1xf8E8M0FNU>)",
    ),
    (
        "%x: tensor<1xf32>",
        "tosa.custom %x {operator_name = \"a\", domain_name = \"b\", implementation_attrs = \"\"} : (tensor<1xf32>) -> tensor<1xf32>",
    ),
    (
        "%x: tensor<1x1x32xf8E5M2>, %s: tensor<1x1x1xf8E8M0FNU>",
        "tosa.matmul_t_block_scaled %x, %s, %x, %s {block_size = #tosa.block_size<BLOCK_SIZE_32>} : (tensor<1x1x32xf8E5M2>, tensor<1x1x1xf8E8M0FNU>, tensor<1x1x32xf8E5M2>, tensor<1x1x1xf8E8M0FNU>) -> tensor<1x1x1xf32>",
    ),
    ("%v: vector<[4]xf32>", "vector.scalable.extract %v[0] : vector<4xf32> from vector<[4]xf32>"),
    (
        "%v: vector<[4]xf32>, %p: vector<4xf32>",
        "vector.scalable.insert %p, %v[0] : vector<4xf32> into vector<[4]xf32>",
    ),
    ("", "vector.vscale"),
];

/// Uses that are refused, of ops that are not.
const REFUSED_USES: [(&str, &str); 4] = [
    ("%x: tensor<2xui8>", "tosa.maximum %x, %x : (tensor<2xui8>, tensor<2xui8>) -> tensor<2xui8>"),
    ("%x: tensor<?xf32>", "tosa.dim %x {axis = 0 : i32} : (tensor<?xf32>) -> !tosa.shape<1>"),
    (
        "%p: !llvm.ptr",
        "sparse_tensor.new %p : !llvm.ptr to tensor<4xf32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>",
    ),
    ("%x: tf32", "arith.addf %x, %x : tf32"),
];

fn op_name(text: &str) -> &str {
    text.split(' ').next().unwrap()
}

#[test]
fn what_is_refused_gets_an_error_at_the_op() {
    let x86 = beaver_runtime::Target::default().with_triple("x86_64-unknown-linux-gnu");
    let plan = stock::to_llvm().set_target(x86).unwrap();
    for (arguments, op) in REFUSED.iter().chain(&REFUSED_USES) {
        let outcome =
            runtime().compile(&plan, format!("func.func @f({arguments}) {{\n{op}\nreturn\n}}"));
        let error = assert_error(
            outcome,
            ErrorKind::Pass,
            &[&format!("`{}` cannot be lowered: ", op_name(op)), "<source>:2:1"],
        );
        assert!(error.help().is_some(), "{error}");
    }
}

#[test]
fn every_op_runs_in_a_case_or_is_refused_in_the_manual() {
    let sandbox = Sandbox::new();
    let examples = ["miscompiled", "unlowered"]
        .into_iter()
        .flat_map(programs_in)
        .map(|path| std::fs::read_to_string(path).unwrap());
    let all: Vec<_> = cases().into_iter().map(|(_, program)| program).chain(examples).collect();
    sandbox.write("all.mlir", all.join("\n// -----\n"));
    let generic = sandbox
        .run(&[&mlir_tool("mlir-opt"), "all.mlir", "--split-input-file", "--mlir-print-op-generic"])
        .ok();
    let run: BTreeSet<_> =
        generic.split("\"(").filter_map(|before| before.rsplit('"').next()).collect();
    let manual =
        include_str!("../../docs/stock-plans.md").split("## What is refused").nth(1).unwrap();
    let refused = REFUSED.map(|(_, op)| op_name(op));
    assert_has(manual, &refused.map(|op| format!("`{op}`")).each_ref().map(String::as_str));
    let list = |context: &beaver_runtime::ir::Context| {
        context.to_melior().load_all_available_dialects();
        Ok(DIALECTS.map(|dialect| context.operations(dialect).unwrap()).concat())
    };
    let mut ops = runtime().with_context(&beaver_runtime::Plan::new(), list).unwrap();
    assert!(ops.len() > 500, "{}", ops.len());
    ops.retain(|op| run.contains(op.as_str()) == refused.contains(&op.as_str()));
    assert_eq!(ops, [""; 0]);
}

/// MLIR's constant folder, which uses LLVM's `APFloat`, gives the value of every bit pattern.
#[test]
fn narrow_floats_widen_as_apfloat_does_and_round_to_the_nearest() {
    let formats = [
        "f4E2M1FN",
        "f6E2M3FN",
        "f6E3M2FN",
        "f8E3M4",
        "f8E4M3",
        "f8E4M3FN",
        "f8E4M3FNUZ",
        "f8E4M3B11FNUZ",
        "f8E5M2",
        "f8E5M2FNUZ",
        "f8E8M0FNU",
    ];
    for kind in formats {
        let bits: u32 = kind[1..2].parse().unwrap();
        let count = 1 << bits;
        // The folder leaves a signalling NaN alone, so each pattern is folded by itself.
        let constant = |n| {
            format!(
                "%n{n} = arith.constant {n:#x} : {kind}\n%w{n} = arith.extf %n{n} : {kind} to f64\n"
            )
        };
        let constants: String = (0..count).map(constant).collect();
        let all = (0..count).map(|n| format!("%w{n}")).collect::<Vec<_>>().join(", ");
        let source = format!(
            "func.func @table() -> tensor<{count}xf64> {{
              {constants}%wide = tensor.from_elements {all} : tensor<{count}xf64>
              return %wide : tensor<{count}xf64>
            }}
            func.func @widen(%n: i32) -> f64 {{
              %bits = arith.trunci %n : i32 to i{bits}
              %x = arith.bitcast %bits : i{bits} to {kind}
              %wide = arith.extf %x : {kind} to f64
              return %wide : f64
            }}
            func.func @narrow(%x: f64) -> i32 {{
              %narrow = arith.truncf %x : f64 to {kind}
              %bits = arith.bitcast %narrow : {kind} to i{bits}
              %n = arith.extui %bits : i{bits} to i32
              return %n : i32
            }}"
        );
        let folded = optimised(&plan("canonicalize"), &source);
        let unfolded = |line: &&str| {
            line.contains("arith.constant") && line.ends_with(kind) && !line.contains(" 0x")
        };
        assert_eq!(folded.lines().find(unfolded), None);
        let jit = jit(&folded);
        let widen = jit.function::<fn(u32) -> f64>("widen").unwrap();
        let narrow = jit.function::<fn(f64) -> u32>("narrow").unwrap();
        // SAFETY: the three functions only compute.
        let (table, widen, narrow) = unsafe {
            (
                jit.function::<fn() -> Buffer<f64, 1>>("table").unwrap().call(()),
                |n| widen.call((n,)),
                |x| narrow.call((x,)),
            )
        };
        for (n, value) in (0..).zip(table.iter().copied()) {
            // `APFloat` widens the NaN of `f8E8M0FNU` to an infinity, which that format lacks.
            if value.is_nan() || (kind == "f8E8M0FNU" && n == 255) {
                assert!(widen(n).is_nan() && widen(narrow(value)).is_nan(), "{kind} {n}");
                continue;
            }
            assert_eq!((widen(n).to_bits(), narrow(value)), (value.to_bits(), n), "{kind}");
            let Some(next) = table
                .get(n as usize + 1)
                .filter(|next| next.is_finite() && next.abs() > value.abs())
            else {
                continue;
            };
            let middle = (value + next) / 2.0;
            // With no mantissa, a tie goes to the larger power of two.
            let even = if kind == "f8E8M0FNU" { n + 1 } else { n + n % 2 };
            let found = [1.0 - 1e-12, 1.0, 1.0 + 1e-12].map(|factor| narrow(middle * factor));
            assert_eq!(found, [n, even, n + 1], "{kind} {middle}");
        }
    }
}
