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
