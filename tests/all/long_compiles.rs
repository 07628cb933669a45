//! What keeps a compile in proportion to its input changes no result.

use crate::long_functions::SHAPES;
use crate::support::*;
use beaver_runtime::{Plan, Target, stock};

fn value(plan: &Plan, level: u8, source: &str) -> f32 {
    let plan = plan.set_target(Target::default().with_opt_level(level)).unwrap();
    let runtime = runtime();
    let jit = runtime.jit(&runtime.compile(&plan, source).unwrap()).unwrap();
    // SAFETY: each of these programs reaches no memory but its own.
    unsafe { jit.function::<fn() -> f32>("main").unwrap().call(()) }
}

/// MLIR's own analysis and plain loops, which are quick enough on a short function.
fn plain() -> Plan {
    let steps = "convert-elementwise-to-linalg, one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops}, \
        convert-linalg-to-loops";
    plan(steps).include(&stock::to_llvm()).unwrap()
}

#[test]
fn a_divided_function_gives_what_a_whole_one_does() {
    for (name, source, size) in SHAPES {
        let source = source(if name == "nested loops" { 60 } else { 3 * size });
        let whole = value(&stock::to_llvm(), 0, &source);
        assert!(whole.is_finite() && whole != 0.0, "{name}: {whole}");
        assert_eq!(value(&stock::to_llvm(), 2, &source), whole, "{name}");
    }
}

/// A result that had settled would hide a lost step, and would flatter the benchmark.
#[test]
fn the_last_of_many_scalar_ops_still_changes_the_result() {
    let (_, source, size) = SHAPES.into_iter().find(|shape| shape.0 == "scalar ops").unwrap();
    let [short, long] = [size, size + 1].map(|size| value(&stock::to_llvm(), 0, &source(size)));
    assert_ne!(short, long);
}

#[test]
fn updates_in_place_and_vector_loops_give_what_mlirs_own_passes_do() {
    for (name, source, _) in SHAPES.into_iter().filter(|(name, ..)| *name != "stores") {
        assert_eq!(
            value(&stock::to_llvm(), 2, &source(7)),
            value(&plain(), 0, &source(7)),
            "{name}"
        );
    }
}

#[test]
fn only_a_long_or_deep_function_is_divided() {
    let sandbox = Sandbox::new();
    let parts = |name: &str, size: usize, flags: &str| {
        let (_, source, _) = SHAPES.into_iter().find(|shape| shape.0 == name).unwrap();
        sandbox.write("in.mlir", source(size));
        sandbox.beaver_line(&format!("build in.mlir --emit llvm-ir -o out.ll {flags}")).ok();
        sandbox
            .read("out.ll")
            .lines()
            .filter(|line| line.starts_with("define internal") && line.contains("@long."))
            .count()
    };
    assert_eq!(
        [
            parts("scalar ops", 3000, "-O3"),
            parts("nested loops", 20, "-O3"),
            parts("scalar ops", 6000, "-O0")
        ],
        [0; 3]
    );
    assert_eq!(parts("nested loops", 40, "-O3"), 2);
    for (name, size) in [("scalar ops", 6000), ("stores", 1500), ("a long loop", 800)] {
        assert!(parts(name, size, "-g") >= 8, "{name}");
    }
}

#[test]
fn a_chain_of_updates_copies_only_its_borrowed_argument() {
    for (name, copies) in [
        ("nested loops", 1),
        ("insertions", 1),
        ("loops in a row", 1),
        ("a long loop", 1),
        ("choices", 2),
    ] {
        let (_, source, _) = SHAPES.into_iter().find(|shape| shape.0 == name).unwrap();
        let count = |size| {
            let text = optimised(&stock::to_llvm(), &source(size));
            let long = text
                .split("llvm.func @long(")
                .nth(1)
                .unwrap()
                .split("llvm.func @main")
                .next()
                .unwrap();
            long.matches("llvm.intr.memcpy").count()
        };
        assert!(
            count(40) <= copies + 1 && count(40) == count(4),
            "{name}: {} and {}",
            count(4),
            count(40)
        );
    }
}

#[test]
fn a_large_splat_and_a_large_fill_make_small_objects() {
    let ty = "tensor<64x1024xf32>";
    let source = format!(
        "func.func @scaled(%t: {ty}, %i: index) -> ({ty}, {ty}, tensor<70000xui8>) {{
  %half = arith.constant dense<0.5> : {ty}
  %product = arith.mulf %half, %t : {ty}
  %x = tensor.extract %t[%i, %i] : {ty}
  %changed = tensor.insert %x into %half[%i, %i] : {ty}
  %bytes = arith.constant dense<200> : tensor<70000xui8>
  return %product, %changed, %bytes : {ty}, {ty}, tensor<70000xui8>
}}
func.func @clear(%a: memref<32x1024xf32>, %b: memref<32x1024xf32>, %x: f32) {{
  linalg.fill ins(%x : f32) outs(%a : memref<32x1024xf32>)
  linalg.fill ins(%x : f32) outs(%b : memref<32x1024xf32>)
  return
}}
func.func @main() -> f32 {{
  %i, %last = call @places() : () -> (index, index)
  %three = arith.constant dense<3.0> : {ty}
  %r:3 = call @scaled(%three, %i) : ({ty}, index) -> ({ty}, {ty}, tensor<70000xui8>)
  %a = tensor.extract %r#0[%i, %last] : {ty}
  %b = tensor.extract %r#1[%i, %i] : {ty}
  %c = tensor.extract %r#1[%i, %last] : {ty}
  %signless = tensor.bitcast %r#2 : tensor<70000xui8> to tensor<70000xi8>
  %byte = tensor.extract %signless[%last] : tensor<70000xi8>
  %d = arith.uitofp %byte : i8 to f32
  %ab = arith.addf %a, %b : f32
  %cd = arith.addf %c, %d : f32
  %sum = arith.addf %ab, %cd : f32
  return %sum : f32
}}
func.func @places() -> (index, index) {{
  %i = arith.constant 63 : index
  %last = arith.constant 1023 : index
  return %i, %last : index, index
}}"
    );
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", &source);
    for plan in ["to_llvm", "fast_cpu"] {
        sandbox.beaver_line(&format!("build in.mlir --plan {plan} --target x86_64-unknown-linux-gnu --cpu znver3 -o out.o")).ok();
        let size = std::fs::metadata(sandbox.path("out.o")).unwrap().len();
        assert!(size < 24 << 10, "{plan}: {size}");
        assert_eq!(
            sandbox.beaver_line(&format!("run in.mlir --plan {plan}")).ok(),
            "2.050000e+02\n"
        );
    }
}

#[test]
fn a_large_softmax_makes_a_small_object() {
    let ty = "tensor<12x128x40960xf32>";
    let source = format!(
        "func.func @softmax(%t: {ty}) -> {ty} {{
  %empty = tensor.empty() : {ty}
  %r = linalg.softmax dimension(2) ins(%t : {ty}) outs(%empty : {ty}) -> {ty}
  return %r : {ty}
}}"
    );
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", source);
    for plan in ["to_llvm", "fast_cpu", "parallel_cpu"] {
        sandbox.beaver_line(&format!("build in.mlir --plan {plan} --target x86_64-unknown-linux-gnu --cpu znver3 -o out.o")).ok();
        let size = std::fs::metadata(sandbox.path("out.o")).unwrap().len();
        assert!(size < 24 << 10, "{plan}: {size}");
    }
}

#[test]
fn a_splat_that_is_only_partly_overwritten_keeps_the_rest() {
    let ty = "tensor<100x100xf32>";
    let source = format!(
        "func.func @diagonal(%x: f32, %i: index, %j: index) -> f32 {{
  %half = arith.constant dense<0.5> : {ty}
  %r = linalg.generic {{indexing_maps = [affine_map<(i) -> (i, i)>], iterator_types = [\"parallel\"]}} outs(%half : {ty}) {{
  ^body(%old: f32):
    linalg.yield %x : f32
  }} -> {ty}
  %e = tensor.extract %r[%i, %j] : {ty}
  return %e : f32
}}"
    );
    let jit = jit(&source);
    let diagonal = jit.function::<fn(f32, isize, isize) -> f32>("diagonal").unwrap();
    // SAFETY: both places are within the tensor.
    assert_eq!(unsafe { [diagonal.call((2.0, 7, 7)), diagonal.call((2.0, 7, 8))] }, [2.0, 0.5]);
}

#[test]
fn masks_cross_between_the_parts_of_a_function_whole() {
    let lengths = [3, 16, 33, 64, 65];
    let before = String::from_iter(lengths.map(|n| {
        let steps = Vec::from_iter((0..n).map(|lane| lane * 7 % 11));
        format!(
            "%k{n} = arith.constant dense<{steps:?}> : vector<{n}xi32>
%b{n} = vector.broadcast %v0 : i32 to vector<{n}xi32>
%m{n} = arith.cmpi slt, %k{n}, %b{n} : vector<{n}xi32>\n"
        )
    }));
    let long = String::from_iter((0..6000).map(|at| {
        format!("%v{} = arith.{} %v{at}, %v0 : i32\n", at + 1, ["muli", "xori", "addi"][at % 3])
    }));
    let after = String::from_iter(lengths.iter().zip(6000..).map(|(n, at)| {
        format!(
            "%s{n} = arith.select %m{n}, %k{n}, %b{n} : vector<{n}xi1>, vector<{n}xi32>
%v{} = vector.reduction <add>, %s{n}, %v{at} : vector<{n}xi32> into i32\n",
            at + 1
        )
    }));
    let source = format!(
        "func.func @long(%v0: i32) -> i32 {{\n{before}{long}{after}return %v6005 : i32\n}}
func.func @main() -> f32 {{
  %five = arith.constant 5 : i32
  %all = call @long(%five) : (i32) -> i32
  %low = arith.trunci %all : i32 to i16
  %result = arith.sitofp %low : i16 to f32
  return %result : f32
}}"
    );
    assert_eq!(value(&stock::to_llvm(), 3, &source), value(&stock::to_llvm(), 0, &source));
}

/// As arguments, the addresses would all seem to overlap, which makes both LLVM and its code slow.
#[test]
fn the_parts_of_a_function_work_out_their_own_addresses() {
    let sandbox = Sandbox::new();
    let (_, source, _) = SHAPES.into_iter().find(|shape| shape.0 == "insertions").unwrap();
    sandbox.write("in.mlir", source(2000));
    sandbox.beaver_line("build in.mlir --emit llvm-ir -o out.ll").ok();
    let text = sandbox.read("out.ll");
    let parts =
        text.lines().filter(|line| line.starts_with("define internal") && line.contains("@long."));
    let pointers = Vec::from_iter(parts.map(|line| line.matches("ptr ").count()));
    assert!(pointers.len() >= 8 && pointers.iter().all(|count| *count <= 4), "{pointers:?}");
}

/// Such a function has a digest of another kind.
#[test]
fn a_very_long_function_is_compiled_again_just_if_it_has_changed() {
    let (_, source, _) = SHAPES.into_iter().find(|shape| shape.0 == "scalar ops").unwrap();
    let source = source(25_000);
    let runtime = beaver_runtime::Runtime::builder().no_disk_cache().build().unwrap();
    let plan = stock::to_llvm().set_target(Target::default().with_opt_level(0)).unwrap();
    let run = |source: &str| {
        let jit = runtime.jit(&runtime.compile(&plan, source).unwrap()).unwrap();
        // SAFETY: the program reaches no memory but its own.
        let value = unsafe { jit.function::<fn() -> f32>("main").unwrap().call(()) };
        (value, jit.report().compiled.contains(&"long".to_owned()))
    };
    let (first, _) = run(&source);
    assert_eq!(run(&format!("\n\n{source}")), (first, false));
    let (changed, is_compiled) = run(&source.replace("sitofp %v25000", "sitofp %v7"));
    assert!(is_compiled && changed != first);
}
