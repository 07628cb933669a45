//! Compiles the kernels. LLVM is needed here, and not in the finished program.

use beaver_runtime::{Build, Error, stock};

fn main() -> Result<(), Error> {
    Build::new(&stock::to_llvm())
        .file("kernels/scalars.mlir")
        .file("kernels/arrays.mlir")
        .file("kernels/wide.mlir")
        .compile("kernels")
}
