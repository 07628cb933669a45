//! `beaver doctor`: what this installation has, and a fix for what it lacks.

use super::console::print;
use crate::ffi::SharedLibrary;
use crate::runtime::Runtime;
use crate::support::{BEAVER_BUILD, Error, ErrorKind, LLVM_BUILD, Result};
use crate::target::Resolved;
use indicatif::HumanBytes;
use std::process::Command;

/// What was found, or what is wrong and its fix.
type Finding = Result<String, (String, &'static str)>;

pub(super) fn doctor(runtime: &Runtime) -> Result<()> {
    let target = Resolved::new(&beaver_plan::Target::new())?;
    let mut findings: Vec<(&str, Finding)> = vec![
        ("beaver", Ok(BEAVER_BUILD.to_owned())),
        ("LLVM", Ok(LLVM_BUILD.clone())),
        ("host", Ok(format!("{}, CPU {}", target.triple, target.cpu))),
        (
            "JIT",
            jit(runtime).map_err(|error| {
                (error.summary(), "allow this process to fork and to map executable memory")
            }),
        ),
        ("cache", cache(runtime)),
        ("linker", linker_command(&target)),
    ];
    for path in crate::codegen::runner_libraries::paths() {
        let fix = "install `libmlir-22-dev` and `libomp-22-dev`, or set `BEAVER_RUNNER_DIR` to the directory that has it";
        findings.push((
            "runner library",
            SharedLibrary::open(&path)
                .map(|_| path.display().to_string())
                .map_err(|cause| (cause, fix)),
        ));
    }
    for (name, finding) in &findings {
        print(match finding {
            Ok(found) => format!("ok       {name}: {found}\n"),
            Err((problem, fix)) => format!("problem  {name}: {problem}\n         fix: {fix}\n"),
        })?;
    }
    match findings.iter().filter(|(_, finding)| finding.is_err()).count() {
        0 => Ok(()),
        count => Err(Error::new(
            ErrorKind::Io,
            format!("{count} of {} checks found a problem", findings.len()),
        )),
    }
}

fn jit(runtime: &Runtime) -> Result<String> {
    let source = "func.func @twice(%x: i32) -> i32 {\n  %sum = arith.addi %x, %x : i32\n  return %sum : i32\n}";
    let artifact = runtime.compile(&crate::stock::to_llvm(), source)?;
    // SAFETY: the function only adds.
    match unsafe { runtime.jit(&artifact)?.function::<fn(i32) -> i32>("twice")?.call((21,)) } {
        42 => Ok("a test function compiled and ran".to_owned()),
        other => Err(Error::new(ErrorKind::Codegen, format!("twice 21 came out as {other}"))),
    }
}

/// The JIT's check has just used it, so any trouble is among its warnings.
fn cache(runtime: &Runtime) -> Finding {
    let cache = runtime.cache();
    let fix = "set `BEAVER_CACHE_DIR` to a directory that only you can write";
    if let Some(warning) = cache.warnings().pop() {
        return Err((warning, fix));
    }
    let Some(directory) = cache.directory() else { return Ok("off".to_owned()) };
    let stats = cache.stats().map_err(|error| (error.summary(), fix))?;
    tempfile::tempfile_in(directory)
        .map_err(|cause| (format!("cannot write to `{}`: {cause}", directory.display()), fix))?;
    Ok(format!(
        "{}, {} of {}",
        directory.display(),
        HumanBytes(stats.disk_bytes),
        HumanBytes(stats.disk_limit)
    ))
}

fn linker_command(target: &Resolved) -> Finding {
    let command = crate::codegen::linker::linker_command(target);
    let output = Command::new(&command[0]).args(&command[1..]).arg("--version").output();
    let fix = "for shared libraries and programs, install a C compiler or name one in `CC`";
    let output =
        output.map_err(|cause| (format!("cannot run `{}`: {cause}", command[0].display()), fix))?;
    Ok(String::from_utf8_lossy(&output.stdout).lines().next().unwrap_or_default().to_owned())
}
