//! Ready-made plans, to run or to `include`. Their identities never change.

pub(crate) mod census;
mod fast;
pub(crate) mod faulty_patterns;
pub(crate) mod pipelines;
pub(crate) mod ties;

use beaver_macros::defcompiler;

defcompiler! {
    /// Lowers any program in MLIR's dialects for a CPU, and keeps its exact meaning.
    ///
    /// A tensor argument is contiguous, borrowed and never written, unless it is marked
    /// `bufferization.writable = true`. Each tensor result is a new buffer that the caller owns.
    /// Every other buffer that it makes is freed, and the program's own are left alone.
    ///
    /// It is a named pipeline: the identity covers the name, and the steps behind it may improve.
    pub fn to_llvm() {
        pass "stock::to_llvm";
    }

    /// As [`to_llvm()`], with `linalg` fused, tiled and vectorised for the target, on one thread.
    ///
    /// It may add floats up in another order, round a product and a sum once, and approximate
    /// `exp`, `erf`, `tanh` and `log` of `f32`.
    pub fn fast_cpu() {
        pass "stock::fast_cpu";
    }

    /// As [`fast_cpu()`], on all cores through LLVM's OpenMP runtime. `OMP_NUM_THREADS` bounds them.
    pub fn parallel_cpu() {
        pass "stock::parallel_cpu";
    }

    /// The stage of [`fast_cpu()`] that fuses `linalg` ops on tensors, and chooses the tensors' layouts.
    pub fn fuse_elementwise() {
        pass "stock::fuse_elementwise";
    }

    /// The stage of [`fast_cpu()`] that makes a fast function of each `linalg` op on memrefs.
    pub fn make_kernels() {
        pass "stock::make_kernels";
    }

    /// Gives a lowered module line tables for debuggers, from the locations of its ops.
    pub fn line_tables() {
        pass "stock::locate_calls, ensure-debug-info-scope-on-llvm-func";
    }

    /// Lowers `func`, `arith`, `math`, `index`, `scf`, `cf`, `affine` and `memref` to LLVM.
    pub fn scalars_to_llvm() {
        pass "convert-math-to-funcs, expand-strided-metadata, lower-affine, convert-scf-to-cf";
        pass "arith-expand, convert-math-to-llvm, convert-math-to-libm";
        // Only the dynamic conversion gives `index` the width of the module's data layout.
        pass "convert-to-llvm" { dynamic: true };
        pass "reconcile-unrealized-casts";
    }

    /// Lowers most of `tosa`, `linalg`, `tensor` and `vector` as well. [`to_llvm()`] lowers more.
    ///
    /// Tensors cross function boundaries as contiguous buffers. It frees every buffer that it
    /// makes, except those that it returns, and leaves the program's own `memref.alloc` alone.
    pub fn tensors_to_llvm() {
        pass "erase-schedule";
        nested "func.func" {
            pass "tosa-to-linalg-named, tosa-to-linalg, tosa-to-scf, tosa-to-tensor";
            pass "tosa-to-arith" { include_apply_rescale: true };
        }
        pass "convert-elementwise-to-linalg, canonicalize, convert-tensor-to-linalg, lower-affine";
        pass "expand-realloc, mark-own-buffers";
        pass "one-shot-bufferize" {
            bufferize_function_boundaries: true,
            function_boundary_type_conversion: "identity-layout-map",
            allow_return_allocs_from_loops: true,
        };
        nested "func.func" { pass "lower-vector-mask"; }
        pass "canonicalize, free-tensor-buffers, canonicalize, buffer-deallocation-simplification";
        pass "bufferization-lower-deallocations, convert-bufferization-to-memref, cse, canonicalize";
        nested "func.func" {
            pass "convert-linalg-to-loops, lower-vector-multi-reduction";
            pass "convert-vector-to-scf" { full_unroll: true };
            pass "lower-affine, lower-vectors, convert-complex-to-standard";
        }
        include scalars_to_llvm;
    }
}
