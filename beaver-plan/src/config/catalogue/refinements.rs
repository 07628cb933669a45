//! What MLIR's registry does not say about its passes, and Beaver's named pipelines.

use crate::config::option_spec::Shape;

/// The pass that removes the schedules from a module.
pub const ERASE_SCHEDULE: &str = "erase-schedule";
/// mlir-opt's name for the same pass, which real pipelines use though only its test library has it.
pub const ERASE_SCHEDULE_ALIAS: &str = "test-transform-dialect-erase-schedule";

/// The first named pipeline. No pass of a user's can have a `:` in its name.
pub const TO_LLVM: &str = "stock::to_llvm";
/// The named pipeline that also makes code fast.
pub const FAST_CPU: &str = "stock::fast_cpu";
/// The named pipeline that also uses threads.
pub const PARALLEL_CPU: &str = "stock::parallel_cpu";
/// The stage of those two that works on tensors.
pub const FUSE_ELEMENTWISE: &str = "stock::fuse_elementwise";
/// The stage of those two that works on memrefs.
pub const MAKE_KERNELS: &str = "stock::make_kernels";

/// The named pipelines, which `beaver-runtime` expands, in the catalogue's format.
pub(super) const NAMED_PIPELINES: &str = "
pipeline stock::to_llvm on builtin.module
pipeline stock::fast_cpu on builtin.module
pipeline stock::parallel_cpu on builtin.module
pipeline stock::fuse_elementwise on builtin.module
pipeline stock::make_kernels on builtin.module
";

/// The real type of an option that MLIR declares as a string.
pub(super) fn shape(pass: &str, option: &str) -> Option<Shape<'static>> {
    Some(match (pass, option) {
        ("inline", "default-pipeline") | ("composite-fixed-point-pass", "pipeline") => {
            Shape::Pipeline
        }
        ("transform-preload-library", "transform-library-paths") => Shape::Path,
        ("gpu-module-to-binary", "l") => Shape::Path,
        (_, "l") if pass.ends_with("-attach-target") => Shape::Path,
        ("map-memref-spirv-storage-class", "client-api") => Shape::Enum(&["vulkan", "opencl"]),
        // Any other value reaches an `llvm_unreachable`.
        ("one-shot-bufferize", "analysis-heuristic") => {
            Shape::Enum(&["bottom-up", "top-down", "bottom-up-from-terminators", "fuzzer"])
        }
        _ => return None,
    })
}
