//! The feature `shared-mlir`, with which a program loads `libMLIR.so` and `libLLVM.so` and holds neither.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Only this variable can tell `mlir-sys` to leave out the archives.
const SWITCH: &str = "MLIR_SYS_LINK_SHARED";

/// Each library, and some of its symbols that every program uses.
const LIBRARIES: [(&str, &[&str]); 2] = [
    (
        "MLIR",
        &["_ZN4mlir11MLIRContextD1Ev", "_ZN4mlir11MLIRContext16getLoadedDialectEN4llvm9StringRefE"],
    ),
    ("LLVM", &["LLVMContextCreate", "_ZN4llvm11raw_ostream5writeEPKcm"]),
];

/// MLIR tells traits apart by the names that a compiler prints for their types, and compilers print them differently.
const PROBE: &str = r#"#include "mlir/IR/MLIRContext.h"
#include "mlir/IR/OperationSupport.h"
#include "mlir/IR/SymbolTable.h"
int main() {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  return !mlir::OperationName("builtin.module", &context).hasTrait<mlir::OpTrait::SymbolTable>();
}
"#;

pub(crate) fn is_wanted() -> Result<bool, String> {
    println!("cargo::rerun-if-env-changed={SWITCH}");
    let has_feature = env::var_os("CARGO_FEATURE_SHARED_MLIR").is_some();
    match (has_feature, env::var_os(SWITCH).is_some_and(|value| value == "1")) {
        (true, false) => Err(format!(
            "the feature `shared-mlir` needs {SWITCH}=1; add `{SWITCH} = \"1\"` under `[env]` in \
             `.cargo/config.toml`, and run `cargo clean --package mlir-sys` once"
        )),
        (false, true) => Err(format!(
            "{SWITCH}=1 needs the feature `shared-mlir` of `beaver-runtime`; turn that on, or else unset the \
             variable and run `cargo clean --package mlir-sys` once"
        )),
        (is_wanted, _) => Ok(is_wanted),
    }
}

/// Tells Cargo how to link, and returns the paths from which a program will load the libraries.
pub(crate) fn link(library_dir: &Path, out_dir: &Path) -> Result<Vec<PathBuf>, Box<dyn Error>> {
    // The C API is only in archives, so a linker script stands in for the library that `mlir-sys` asks for.
    let mut inputs = Vec::new();
    for entry in fs::read_dir(library_dir)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with("libMLIRCAPI") && name.ends_with(".a") {
            inputs.push(format!("\"{}\"", path.display()));
        }
    }
    inputs.sort();
    fs::write(out_dir.join("libMLIR-C.so"), format!("GROUP({} -lMLIR)\n", inputs.join(" ")))?;
    println!("cargo::rustc-link-search=native={}", out_dir.display());
    LIBRARIES.iter().map(|(name, symbols)| locate(library_dir, out_dir, name, symbols)).collect()
}

/// A dependency cannot give a program a search path. But the linker copies a library's name into the program, and the
/// loader opens a name with a slash as it is. So the program links first against a stub whose name is the real path.
fn locate(
    library_dir: &Path,
    out_dir: &Path,
    name: &str,
    symbols: &[&str],
) -> Result<PathBuf, Box<dyn Error>> {
    let link = library_dir.join(format!("lib{name}.so"));
    let real = link.canonicalize().map_err(|cause| {
        format!(
            "the feature `shared-mlir` needs {}: {cause}; install it, or turn the feature off",
            link.display()
        )
    })?;
    let source = out_dir.join(format!("locate_{name}.c"));
    fs::write(
        &source,
        String::from_iter(symbols.iter().map(|symbol| format!("void {symbol}(void) {{}}\n"))),
    )?;
    let mut command = cc::Build::new().try_get_compiler()?.to_command();
    command
        .args(["-shared", "-nostdlib", "-Xlinker", "-soname", "-Xlinker"])
        .arg(&real)
        .arg(source);
    run(command.arg("-o").arg(out_dir.join(format!("libbeaver_locate_{name}.so"))))?;
    println!("cargo::rustc-link-lib=dylib=beaver_locate_{name}");
    Ok(real)
}

/// Gives `build` a compiler whose code agrees with the libraries on which trait is which. With any other, the shim would
/// link and then fail to recognise terminators.
pub(crate) fn choose_compiler(
    build: &mut cc::Build,
    library_dir: &Path,
    out_dir: &Path,
) -> Result<(), Box<dyn Error>> {
    let (source, program) = (out_dir.join("probe.cpp"), out_dir.join("probe"));
    fs::write(&source, PROBE)?;
    let beside = library_dir.with_file_name("bin").join("clang++");
    let mut candidates = vec![build.clone()];
    if env::var_os("CXX").is_none() && beside.exists() {
        candidates.insert(0, build.clone().compiler(&beside).clone());
    }
    let mut tried = Vec::new();
    for candidate in candidates {
        let compiler = candidate.try_get_compiler()?;
        let mut command = compiler.to_command();
        // The probe could otherwise share the library's own variable for each trait, which a Rust program does not.
        command.arg("-fvisibility=hidden");
        command.arg(&source).arg("-L").arg(library_dir).args(["-lMLIR", "-lLLVM"]);
        run(command
            .args(["-Xlinker", "-rpath", "-Xlinker"])
            .arg(library_dir)
            .arg("-o")
            .arg(&program))?;
        if Command::new(&program).status()?.success() {
            *build = candidate;
            return Ok(());
        }
        tried.push(format!("`{}`", compiler.path().display()));
    }
    Err(format!(
        "the feature `shared-mlir` needs the C++ compiler that built libMLIR.so, since code from {} does not recognise \
         its traits; set CXX to that compiler, which on Debian is `clang++-22` from the package `clang-22`",
        tried.join(" or ")
    )
    .into())
}

fn run(command: &mut Command) -> Result<(), Box<dyn Error>> {
    let output = command.output().map_err(|cause| format!("cannot run {command:?}: {cause}"))?;
    if output.status.success() {
        return Ok(());
    }
    Err(format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr)).into())
}
