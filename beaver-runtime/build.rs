//! Writes the modules of MLIR's dialects, builds the C++ shim, and records which Beaver and which LLVM this is, for cache keys.

#[path = "build/mod.rs"]
mod generate;
#[path = "build/program.rs"]
mod program;
#[path = "build/shared_mlir.rs"]
mod shared_mlir;

use sha2::{Digest, Sha256};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const PREFIX: &str = "MLIR_SYS_220_PREFIX";

fn main() {
    if let Err(error) = build() {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn build() -> Result<(), Box<dyn Error>> {
    write_dialects()?;
    // Documentation links nothing, so it needs neither the shim nor real keys.
    println!("cargo::rerun-if-env-changed=DOCS_RS");
    if env::var_os("DOCS_RS").is_some() {
        for name in [
            "BEAVER_BUILD",
            "BEAVER_LLVM_BUILD",
            "BEAVER_LLVM_LIBRARY_DIR",
            "BEAVER_SHARED_LIBRARIES",
        ] {
            println!("cargo::rustc-env={name}=");
        }
        return Ok(());
    }
    check_llvm()?;
    let library_dir = PathBuf::from(llvm_config("--libdir")?);
    let llvm_build =
        format!("{} ({})", llvm_config("--version")?, &libraries_digest(&library_dir)?[..16]);
    let shim = sources_digest(Path::new("shim"))?;
    // The version number alone would let two commits of one version share cache entries.
    let plans = Path::new(beaver_plan::__internal::SOURCE_DIRECTORY);
    let own = [sources_digest(Path::new("src"))?, sources_digest(Path::new("build"))?];
    let sources = [shim.clone(), own.concat(), sources_digest(plans)?];
    let sources = hex(Sha256::new().chain_update(sources.concat()));
    println!(
        "cargo::rustc-env=BEAVER_BUILD={} ({})",
        env::var("CARGO_PKG_VERSION")?,
        &sources[..16]
    );
    println!("cargo::rustc-env=BEAVER_LLVM_BUILD={llvm_build}");
    println!("cargo::rustc-env=BEAVER_LLVM_LIBRARY_DIR={}", library_dir.display());

    println!("cargo::rerun-if-env-changed={PREFIX}");
    for watched in [Path::new("src"), Path::new("shim"), plans, &library_dir.join("libMLIRIR.a")] {
        println!("cargo::rerun-if-changed={}", watched.display());
    }

    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let is_shared = shared_mlir::is_wanted()?;
    for argument in program::link_arguments(!is_shared) {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    let loaded = if is_shared { shared_mlir::link(&library_dir, &out_dir)? } else { Vec::new() };
    println!("cargo::rustc-env=BEAVER_SHARED_LIBRARIES={}", env::join_paths(loaded)?.display());

    // Any edit to the Rust sources runs this script again, and the shim takes long to compile.
    let stamp =
        format!("{shim} {llvm_build} {:?} {:?}", env::var_os("CXX"), env::var_os("CXXFLAGS"));
    if fs::read_to_string(out_dir.join("shim.stamp")).is_ok_and(|built| built == stamp) {
        println!("cargo::rustc-link-search=native={}", out_dir.display());
        println!("cargo::rustc-link-lib=static=beaver_shim");
        return Ok(());
    }
    let mut files = sorted_entries(Path::new("shim"))?;
    files.retain(|file| file.extension() == Some("cpp".as_ref()));
    let mut build = cc::Build::new();
    build
        .cpp(true)
        .std("c++17")
        .flag(format!("-isystem{}", llvm_config("--includedir")?))
        .flag("-fno-exceptions")
        // GCC warns of this in MLIR's own headers, once their code is inlined. Clang does not know the flag.
        .flags(["-Wno-maybe-uninitialized", "-Wno-unknown-warning-option"])
        // The pass registry's options and the interpreter's state have no public accessors.
        .flag("-fno-access-control")
        // The headers must agree with libraries that were built without assertions.
        .define("NDEBUG", None)
        .opt_level(if env::var("OPT_LEVEL")? == "0" { 1 } else { 2 })
        .debug(false);
    if is_shared {
        shared_mlir::choose_compiler(&mut build, &library_dir, &out_dir)?;
    }
    build.files(files).try_compile("beaver_shim")?;
    Ok(fs::write(out_dir.join("shim.stamp"), stamp)?)
}

fn write_dialects() -> Result<(), Box<dyn Error>> {
    let text = generate::dialects(env::var_os("CARGO_FEATURE_ALL_DIALECTS").is_some());
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("dialects.rs"), text)?)
}

/// With another setting the shim would fail to link, or would disagree with MLIR about the layout of its classes.
fn check_llvm() -> Result<(), String> {
    let version = llvm_config("--version")?;
    if !version.starts_with("22.") {
        return Err(format!(
            "this is MLIR {version}; install MLIR 22 and set {PREFIX} to its prefix"
        ));
    }
    let requirements = [
        ("--has-rtti", "YES", "without RTTI", "-DLLVM_ENABLE_RTTI=ON"),
        ("--assertion-mode", "OFF", "with assertions", "-DLLVM_ENABLE_ASSERTIONS=OFF"),
    ];
    for (question, answer, fault, remedy) in requirements {
        if llvm_config(question)? != answer {
            let prefix = llvm_config("--prefix")?;
            return Err(format!(
                "the MLIR in {prefix} is built {fault}, which Beaver cannot use; \
                 build it with `{remedy}`, or set {PREFIX} to one that is, such as Debian's"
            ));
        }
    }
    Ok(())
}

fn llvm_config(argument: &str) -> Result<String, String> {
    let program = env::var_os(PREFIX)
        .map_or_else(PathBuf::new, |prefix| Path::new(&prefix).join("bin"))
        .join("llvm-config");
    let output =
        Command::new(&program).arg(argument).output().ok().filter(|output| output.status.success());
    let output = output.ok_or_else(|| {
        format!("cannot run {}; install MLIR 22 and set {PREFIX} to its prefix", program.display())
    })?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn hex(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn sorted_entries(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn sources_digest(directory: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    for path in sorted_entries(directory)? {
        hasher.update(path.file_name().unwrap_or_default().as_encoded_bytes());
        hasher.update(if path.is_dir() {
            sources_digest(&path)?.into_bytes()
        } else {
            fs::read(&path)?
        });
    }
    Ok(hex(hasher))
}

/// Reading a gigabyte of archives would be slow. Their sizes and times change with every build of
/// LLVM, and a package manager gives every machine the same ones.
fn libraries_digest(directory: &Path) -> Result<String, Box<dyn Error>> {
    let mut hasher = Sha256::new();
    for path in sorted_entries(directory)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if (name.starts_with("libLLVM") || name.starts_with("libMLIR")) && name.ends_with(".a") {
            let metadata = fs::metadata(&path)?;
            let modified = metadata.modified()?.duration_since(std::time::UNIX_EPOCH)?;
            hasher.update(format!("{name} {} {}\n", metadata.len(), modified.as_secs()));
        }
    }
    Ok(hex(hasher))
}
