//! How ODS's names are spelt in Rust, and where MLIR documents them.

use heck::{ToSnakeCase, ToUpperCamelCase};

/// The dialects that are always there. The others are behind the feature `all-dialects`.
pub(super) const FOR_A_CPU: [&str; 19] = [
    "affine",
    "arith",
    "async",
    "bufferization",
    "builtin",
    "cf",
    "complex",
    "func",
    "index",
    "linalg",
    "llvm",
    "math",
    "memref",
    "scf",
    "sparse_tensor",
    "tensor",
    "tosa",
    "ub",
    "vector",
];

const KEYWORDS: [&str; 45] = [
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "static", "struct", "trait", "true", "try", "type", "unsafe", "use", "where", "while", "yield",
];

/// In snake case, as a part of a longer name.
pub(super) fn words(name: &str) -> String {
    name.to_snake_case()
}

/// The name of a module, a function or a parameter.
pub(super) fn snake(name: &str) -> String {
    match words(name) {
        // One op has a region with no name.
        name if name.is_empty() => "body".to_owned(),
        name if name.starts_with(|c: char| c.is_ascii_digit()) => format!("n{name}"),
        name if KEYWORDS.contains(&&*name) => format!("r#{name}"),
        name if ["self", "super", "crate", "builder"].contains(&&*name) => format!("{name}_"),
        name => name,
    }
}

/// A getter must not hide a function that every view has.
pub(super) fn getter(name: &str) -> String {
    match snake(name) {
        name if ["of", "pattern"].contains(&&*name) => format!("{name}_"),
        name => name,
    }
}

/// The name of a variant. `defrules!` finds a function's view by the same rule.
pub(super) fn camel(name: &str) -> String {
    match words(name).to_upper_camel_case() {
        name if name.starts_with(char::is_alphabetic) => name,
        name => format!("N{name}"),
    }
}

pub(super) fn page_of(dialect: &str) -> String {
    let page = match dialect {
        "acc" => "OpenACCDialect",
        "affine" => "Affine",
        "amdgpu" => "AMDGPU",
        "amx" => "AMX",
        "arith" => "ArithOps",
        "arm_neon" => "ArmNeon",
        "arm_sme" => "ArmSME",
        "arm_sve" => "ArmSVE",
        "async" => "AsyncDialect",
        "bufferization" => "BufferizationOps",
        "builtin" => "Builtin",
        "cf" => "ControlFlowDialect",
        "complex" => "ComplexOps",
        "emitc" => "EmitC",
        "func" => "Func",
        "gpu" => "GPU",
        "index" => "IndexOps",
        "irdl" => "IRDL",
        "linalg" => "Linalg",
        "llvm" => "LLVM",
        "math" => "MathOps",
        "memref" => "MemRef",
        "ml_program" => "MLProgramOps",
        "mpi" => "MPI",
        "nvgpu" => "NVGPU",
        "nvvm" => "NVVMDialect",
        "omp" => "OpenMPDialect/ODS",
        "pdl" => "PDLOps",
        "pdl_interp" => "PDLInterpOps",
        "ptr" => "PtrOps",
        "quant" => "QuantDialect",
        "rocdl" => "ROCDLDialect",
        "scf" => "SCFDialect",
        "shape" => "ShapeDialect",
        "shard" => "Shard",
        "smt" => "SMT",
        "sparse_tensor" => "SparseTensorOps",
        "spirv" => "SPIR-V",
        "tensor" => "TensorOps",
        "tosa" => "TOSA",
        "transform" => "Transform",
        "ub" => "UBOps",
        "vector" => "Vector",
        "wasmssa" => "WasmSSAOps",
        "x86vector" => "X86Vector",
        "xegpu" => "XeGPU",
        "xevm" => "XeVMDialect",
        _ => return "https://mlir.llvm.org/docs/Dialects/".to_owned(),
    };
    format!("https://mlir.llvm.org/docs/Dialects/{page}/")
}
