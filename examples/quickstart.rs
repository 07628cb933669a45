//! Declares a compiler, compiles a tensor kernel with it, calls the kernel, and compiles it again.

use beaver_runtime::dialects::arith;
use beaver_runtime::ir::Position;
use beaver_runtime::jit::{Buffer, In};
use beaver_runtime::{Error, PassContext, PassResult, Runtime, defcompiler, pass, stock, version};
use std::time::Instant;

/// Turns `x * 2.0` into `x + x`.
#[pass(name = "fold-doubles", on = "func.func", creates = ["arith"])]
#[version(1)]
fn fold_doubles(cx: &mut PassContext) -> PassResult {
    let builder = cx.builder();
    for product in cx.op().find_all::<arith::MulfOp>() {
        if product.rhs().constant().and_then(|factor| factor.as_float()) == Some(2.0) {
            builder.move_to(Position::Before(*product))?;
            builder.locate_like(*product)?;
            let sum = arith::addf(&builder, product.lhs(), product.lhs())?;
            builder.replace(*product, &[sum])?;
        }
    }
    Ok(())
}

defcompiler! {
    /// Tensors to machine code.
    fn kernel() {
        pass "canonicalize";
        nested "func.func" {
            pass fold_doubles;
            pass "cse";
        }
        transform |root| {
            let generic = match_ops(root, ["linalg.generic"]);
            tile_using_for(generic, tile_sizes: [4]);
        };
        include stock::to_llvm;
    }
}

const SOURCE: &str = r#"
#each = affine_map<(i) -> (i)>
func.func @double(%x: tensor<8xf32>) -> tensor<8xf32> {
  %two = arith.constant 2.0 : f32
  %empty = tensor.empty() : tensor<8xf32>
  %y = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%x : tensor<8xf32>) outs(%empty : tensor<8xf32>) {
  ^bb0(%element: f32, %unused: f32):
    %doubled = arith.mulf %element, %two : f32
    linalg.yield %doubled : f32
  } -> tensor<8xf32>
  return %y : tensor<8xf32>
}"#;

fn main() -> Result<(), Error> {
    println!("{}\n", kernel());
    let runtime = Runtime::new()?;
    for attempt in ["first", "second"] {
        let start = Instant::now();
        let artifact = runtime.compile(&kernel(), SOURCE)?;
        let jit = runtime.jit(&artifact)?;
        println!("{attempt} compile: {} ({:.1?})", artifact.cache_status(), start.elapsed());

        let double = jit.function::<fn(In<f32, 1>) -> Buffer<f32, 1>>("double")?;
        // SAFETY: the kernel reads its argument and returns a new buffer.
        let doubled = unsafe { double.try_call((&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0],)) }?;
        println!("double: {:?}", &doubled[..]);
    }
    Ok(())
}
