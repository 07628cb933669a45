//! Functions of any length, in the shapes that front ends and importers emit. Each module's `main` returns an `f32`.

/// A name, the source of a size, and a size that is usual.
type Shape = (&'static str, fn(usize) -> String, usize);

pub(crate) const SHAPES: [Shape; 12] = [
    ("nested loops", nested_loops, 30),
    ("a recurrence", recurrence, 100),
    ("choices", choices, 200),
    ("branches", branches, 200),
    ("insertions", insertions, 500),
    ("elementwise ops", elementwise, 200),
    ("a concatenation", concatenation, 100),
    ("loops in a row", loops, 100),
    ("a long loop", long_loop, 100),
    ("layers", layers, 50),
    ("scalar ops", scalars, 5000),
    ("stores", stores, 1000),
];

const ROW: &str = "tensor<1x64xf32>";

fn each(count: usize, step: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|at| step(at, at + 1) + "\n").collect()
}

/// `body` starts from `%t0`, `%x` and `%n`, and gives `%last` of type `ty`, whose elements `main` weighs and adds up.
fn module(body: String, last: &str, ty: &str) -> String {
    format!(
        "func.func @long(%t0: {ROW}, %x: f32, %n: index) -> {ty} attributes {{no_inline}} {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%empty = tensor.empty() : {ROW}
{body}return {last} : {ty}
}}
func.func @main() -> f32 {{
%x = arith.constant 0.75 : f32
%n = arith.constant 1 : index
%t = arith.constant dense<[{:?}]> : {ROW}
%all = call @long(%t, %x, %n) : ({ROW}, f32, index) -> {ty}
%start = tensor.from_elements %x : tensor<f32>
%sum = linalg.reduce ins(%all : {ty}) outs(%start : tensor<f32>) dimensions = [0, 1] (%next: f32, %so_far: f32) {{
  %weight = arith.constant 0.999 : f32
  %weighed = arith.mulf %so_far, %weight : f32
  %new = arith.addf %weighed, %next : f32
  linalg.yield %new : f32
}}
%total = tensor.extract %sum[] : tensor<f32>
return %total : f32
}}\n",
        Vec::from_iter((0..64u8).map(|at| f32::from(at) / 64.0))
    )
}

fn chain(count: usize, step: impl Fn(usize, usize) -> String) -> String {
    module(each(count, step), &format!("%t{count}"), ROW)
}

/// Defines `%k{at}`, the element `%e{at}` there, and whether that is below `%x` as `%low{at}`.
fn probe(at: usize) -> String {
    format!(
        "%k{at} = arith.constant {} : index
%e{at} = tensor.extract %t{at}[%c0, %k{at}] : {ROW}
%low{at} = arith.cmpf olt, %e{at}, %x : f32
%s{at} = arith.subf %x, %e{at} : f32
%j{at} = arith.constant {} : index\n",
        at % 64,
        63 - at * 7 % 64
    )
}

fn nested_loops(count: usize) -> String {
    let open = each(count, |at, next| {
        format!(
            "%r{at} = scf.for %i{at} = %c0 to %n step %c1 iter_args(%t{next} = %t{at}) -> {ROW} {{"
        )
    });
    let close = each(count, |at, _| format!("scf.yield %r{} : {ROW} }}", count - at));
    let inner =
        format!("%r{count} = tensor.insert %x into %t{count}[%i0, %i{}] : {ROW}\n", count - 1);
    module(open + &inner + &close, "%r0", ROW)
}

fn recurrence(count: usize) -> String {
    let all = format!("tensor<{count}x64xf32>");
    let steps = each(count, |at, next| {
        format!(
            "%row{at} = tensor.extract_slice %input[{at}, 0] [1, 64] [1, 1] : {all} to {ROW}
%t{next} = linalg.sub ins(%row{at}, %t{at} : {ROW}, {ROW}) outs(%empty : {ROW}) -> {ROW}
%all{next} = tensor.insert_slice %t{next} into %all{at}[{at}, 0] [1, 64] [1, 1] : {ROW} into {all}"
        )
    });
    let start = format!("%input = tensor.splat %x : {all}\n%all0 = tensor.empty() : {all}\n");
    module(start + &steps, &format!("%all{count}"), &all)
}

fn choices(count: usize) -> String {
    chain(count, |at, next| {
        format!(
            "{}%t{next} = scf.if %low{at} -> {ROW} {{
  %new = tensor.insert %s{at} into %t{at}[%c0, %j{at}] : {ROW}
  scf.yield %new : {ROW}
}} else {{
  scf.yield %t{at} : {ROW}
}}",
            probe(at)
        )
    })
}

fn branches(count: usize) -> String {
    chain(count, |at, next| {
        format!(
            "{}cf.cond_br %low{at}, ^yes{at}, ^join{at}(%t{at} : {ROW})
^yes{at}:
%new{at} = tensor.insert %s{at} into %t{at}[%c0, %j{at}] : {ROW}
cf.br ^join{at}(%new{at} : {ROW})
^join{at}(%t{next}: {ROW}):",
            probe(at)
        )
    })
}

fn insertions(count: usize) -> String {
    chain(count, |at, next| {
        format!("{}%t{next} = tensor.insert %s{at} into %t{at}[%c0, %j{at}] : {ROW}", probe(at))
    })
}

fn elementwise(count: usize) -> String {
    chain(count, |at, next| {
        format!("%t{next} = arith.{} %t{at}, %t0 : {ROW}", ["addf", "mulf", "subf"][at % 3])
    })
}

fn concatenation(count: usize) -> String {
    let all = format!("tensor<{count}x64xf32>");
    let parts = each(count, |at, _| {
        format!(
            "%bias{at} = arith.constant dense<{at}.5> : {ROW}
%part{at} = linalg.add ins(%t0, %bias{at} : {ROW}, {ROW}) outs(%empty : {ROW}) -> {ROW}"
        )
    });
    let names = Vec::from_iter((0..count).map(|at| format!("%part{at}"))).join(", ");
    let types = vec![ROW; count].join(", ");
    module(
        format!("{parts}%all = tensor.concat dim(0) {names} : ({types}) -> {all}\n"),
        "%all",
        &all,
    )
}

fn one_loop(at: usize, next: usize, name: &str) -> String {
    format!(
        "%{name}{next} = scf.for %i = %c0 to %n step %c1 iter_args(%old = %{name}{at}) -> {ROW} {{
  %e = tensor.extract %old[%c0, %i] : {ROW}
  %s = arith.addf %e, %x : f32
  %new = tensor.insert %s into %old[%c0, %i] : {ROW}
  scf.yield %new : {ROW}
}}"
    )
}

fn loops(count: usize) -> String {
    chain(count, |at, next| one_loop(at, next, "t"))
}

fn long_loop(count: usize) -> String {
    let inner = each(count, |at, next| one_loop(at, next, "u"));
    let body = format!(
        "%last = scf.for %trip = %c0 to %n step %c1 iter_args(%u0 = %t0) -> {ROW} {{\n{inner}scf.yield %u{count} : {ROW}\n}}\n"
    );
    module(body, "%last", ROW)
}

fn layers(count: usize) -> String {
    let square = "tensor<64x64xf32>";
    let steps = each(count, |at, next| {
        format!(
            "%m{at} = linalg.matmul ins(%t{at}, %weights : {ROW}, {square}) outs(%t0 : {ROW}) -> {ROW}
%t{next} = linalg.sub ins(%m{at}, %t{at} : {ROW}, {ROW}) outs(%empty : {ROW}) -> {ROW}"
        )
    });
    let start = format!(
        "%k = arith.constant 64.0 : f32\n%w = arith.divf %x, %k : f32\n%weights = tensor.splat %w : {square}\n"
    );
    module(start + &steps, &format!("%t{count}"), ROW)
}

/// Each step can be undone from the five values after it, so the numbers never settle on one that LLVM could foresee.
fn scalars(count: usize) -> String {
    let steps = each(count, |at, next| {
        let (op, oldest) = (["addi", "muli", "xori", "subi"][at % 4], at.saturating_sub(4));
        let other = if op == "muli" { "%odd".to_owned() } else { format!("%v{at}") };
        format!("%v{next} = arith.{op} %v{oldest}, {other} : i32")
    });
    let start = "%bits = arith.bitcast %x : f32 to i32\n%odd = arith.constant 40503 : i32
%v0 = arith.addi %bits, %odd : i32\n";
    let end =
        format!("%e = arith.sitofp %v{count} : i32 to f32\n%last = tensor.splat %e : {ROW}\n");
    module(format!("{start}{steps}{end}"), "%last", ROW)
}

/// Each store has a check before it, and the memory is on the stack.
fn stores(count: usize) -> String {
    let memory = "memref<1x64xf32>";
    let steps = each(count, |at, _| {
        format!(
            "%k{at} = arith.constant {} : index
%i{at} = arith.addi %k{at}, %n : index
%fits{at} = arith.cmpi ult, %i{at}, %length : index
cf.assert %fits{at}, \"the index is too large\"
%e{at} = memref.load %m[%c0, %i{at}] : {memory}
%s{at} = arith.subf %x, %e{at} : f32
memref.store %s{at}, %m[%c0, %k{at}] : {memory}",
            at * 5 % 63
        )
    });
    let start = format!(
        "%length = arith.constant 64 : index\n%m = memref.alloca() : {memory}
bufferization.materialize_in_destination %t0 in writable %m : ({ROW}, {memory}) -> ()\n"
    );
    module(
        format!("{start}{steps}%last = bufferization.to_tensor %m : {memory} to {ROW}\n"),
        "%last",
        ROW,
    )
}
