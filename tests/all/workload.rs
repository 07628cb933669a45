//! A module of many small tensor kernels, and a `main` that sums their results.

pub(crate) const PIPELINE: &str = "builtin.module(canonicalize,cse,one-shot-bufferize{bufferize-function-boundaries},\
    buffer-deallocation-pipeline,func.func(convert-linalg-to-loops),convert-scf-to-cf,expand-strided-metadata,lower-affine,\
    convert-to-llvm,reconcile-unrealized-casts)";

/// The `edited` kernel gets another constant, and one more line.
pub(crate) fn kernels(count: usize, edited: Option<usize>) -> String {
    let layers: String = (0..count).map(|index| kernel(index, edited == Some(index))).collect();
    let call = |index| {
        format!(
            "  %value{index} = func.call @layer{index}(%x) : (f32) -> f32\n  %sum{} = arith.addf %sum{index}, %value{index} : f32\n",
            index + 1
        )
    };
    let calls: String = (0..count).map(call).collect();
    format!(
        "{layers}func.func @main() -> f32 {{\n  %x = arith.constant 0.5 : f32\n  %sum0 = arith.constant 0.0 : f32\n{calls}  return %sum{count} : f32\n}}\n"
    )
}

fn kernel(index: usize, is_edited: bool) -> String {
    let [m, n, k] = [7, 5, 3].map(|period| 8 + 4 * (index % period));
    let [a, b, c] =
        [(m, k), (k, n), (m, n)].map(|(rows, columns)| format!("tensor<{rows}x{columns}xf32>"));
    let (heading, extra) = if is_edited { ("// Edited.\n", 1000.0) } else { ("", 0.0) };
    let scale = 1.0 + (index % 97) as f64 / 128.0 + extra;
    format!(
        "{heading}func.func @layer{index}(%x: f32) -> f32 {{
  %zero = arith.constant 0.0 : f32
  %scale = arith.constant {scale:.7} : f32
  %c0 = arith.constant 0 : index
  %empty_a = tensor.empty() : {a}
  %empty_b = tensor.empty() : {b}
  %empty_c = tensor.empty() : {c}
  %a = linalg.fill ins(%x : f32) outs(%empty_a : {a}) -> {a}
  %b = linalg.fill ins(%scale : f32) outs(%empty_b : {b}) -> {b}
  %c = linalg.fill ins(%zero : f32) outs(%empty_c : {c}) -> {c}
  %product = linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}
  %relu = linalg.map {{ arith.maximumf }} ins(%product, %c : {c}, {c}) outs(%empty_c : {c})
  %corner = tensor.extract %relu[%c0, %c0] : {c}
  return %corner : f32
}}
"
    )
}

/// `PIPELINE`, with its passes inside `separately`.
pub(crate) fn separate_pipeline() -> String {
    PIPELINE.replacen('(', "(separately(", 1) + ")"
}

/// Ten functions that each add up `length` numbers of a `dense_resource`, starting from `first`. `main` calls them all.
pub(crate) fn weights(length: usize, first: i32) -> String {
    let layer = |index: usize| {
        format!(
            "func.func @layer{index}() -> i32 {{
  %weights = arith.constant dense_resource<weights{index}> : tensor<{length}xi32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant {length} : index
  %first = arith.constant {} : i32
  %total = scf.for %i = %c0 to %end step %c1 iter_args(%sum = %first) -> i32 {{
    %weight = tensor.extract %weights[%i] : tensor<{length}xi32>
    %next = arith.addi %sum, %weight : i32
    scf.yield %next : i32
  }}
  return %total : i32
}}\n",
            if index == 0 { first } else { 0 }
        )
    };
    let call = |index| {
        format!(
            "  %v{index} = func.call @layer{index}() : () -> i32\n  %s{} = arith.addi %s{index}, %v{index} : i32\n",
            index + 1
        )
    };
    // A blob starts with its alignment.
    let blob = |index| {
        format!("  weights{index}: \"0x04000000{}\"", hex(index * length..(index + 1) * length))
    };
    format!(
        "{}func.func @main() -> i32 {{\n  %s0 = arith.constant 0 : i32\n{}  return %s10 : i32\n}}\n{{-# dialect_resources: {{ builtin: {{\n{}\n}} }} #-}}\n",
        (0..10).map(layer).collect::<String>(),
        (0..10).map(call).collect::<String>(),
        (0..10).map(blob).collect::<Vec<_>>().join(",\n")
    )
}

/// The numbers of `range` as the bytes of `i32`s.
pub(crate) fn hex(range: std::ops::Range<usize>) -> String {
    let bytes = range.flat_map(|number| (number as u32).to_le_bytes());
    bytes
        .flat_map(|byte| [byte >> 4, byte & 15])
        .map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)]))
        .collect()
}
