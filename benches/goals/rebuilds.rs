//! What `cargo build` takes after an edit: of a pass in a compiler, and of a kernel that a build script compiles.

use crate::crates::{Crate, dependency};
use crate::workload::{PIPELINE, kernels};
use crate::{Goal, in_turns, report};
use std::cell::Cell;
use std::time::Duration;

const COMPILER: &str = r#"
use beaver_runtime::dialects::arith;
use beaver_runtime::{PassContext, PassResult, Runtime, defcompiler, pass, stock, version};

#[pass(on = "func.func", creates = ["arith"])]
#[version(1)]
fn scale(cx: &mut PassContext) -> PassResult {
    let pattern = arith::AddiOp::pattern("scale", |b, op| {
        let factor = b.integer(EDIT, op.result().ty())?;
        Ok(b.replace(*op, &[arith::muli(b, op.lhs(), factor)?])?)
    });
    cx.apply_patterns(&[pattern], 10)?;
    Ok(())
}

defcompiler! {
    fn compiler() {
        nested "func.func" { pass scale; }
        include stock::to_llvm;
    }
}

fn main() -> Result<(), beaver_runtime::Error> {
    let runtime = Runtime::new()?;
    runtime.jit(&runtime.compile(&compiler(), std::path::Path::new("in.mlir"))?).map(drop)
}
"#;

/// As the manual gives it for `shared-mlir`.
const PROFILE: &str = r#"[profile.dev.package]
"*" = { debug = false }
beaver-plan = { opt-level = "s", debug = false, codegen-units = 1, incremental = false }
beaver-runtime = { opt-level = "s", debug = false, codegen-units = 1, incremental = false }
"#;

/// The CPU time that the children of this process have had so far.
fn children() -> Duration {
    // SAFETY: all zeroes is a valid `rusage`, and the call only fills that.
    let usage = unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let each = |time: libc::timeval| {
        Duration::from_micros((time.tv_sec * 1_000_000 + time.tv_usec) as u64)
    };
    each(usage.ru_utime) + each(usage.ru_stime)
}

pub(crate) fn compiler() {
    let with = |name, features| {
        Crate::new(
            name,
            &format!("{PROFILE}[dependencies]\n{}", dependency("beaver-runtime", features)),
        )
    };
    let whole = with("static-compiler", &[]);
    let shared =
        with("shared-compiler", &["shared-mlir"]).with_variable("MLIR_SYS_LINK_SHARED", "1");
    let edits = Cell::new(0);
    let rebuild = |user: &Crate| {
        user.write(
            "src/main.rs",
            &COMPILER.replace("EDIT", &edits.replace(edits.get() + 1).to_string()),
        );
        let before = children();
        user.cargo("build");
        children() - before
    };
    in_turns(1, || rebuild(&shared), || rebuild(&whole));
    let (ours, other) = in_turns(7, || rebuild(&shared), || rebuild(&whole));
    let [small, large] = [&shared, &whole]
        .map(|user| user.path("target/debug/user").metadata().unwrap().len() as f64 / 1e6);
    report(
        "an edit of a pass with shared-mlir: times the CPU time",
        format!("{ours:.2?} and {small:.0} MB, against {other:.2?} and {large:.0} MB"),
        ours.div_duration_f64(other),
        Goal::AtMost(0.333),
    );
    report(
        "a compiler with shared-mlir: megabytes",
        format!("against {large:.0} MB"),
        small,
        Goal::AtMost(25.0),
    );
}

const OUR_SCRIPT: &str = r#"fn main() -> Result<(), beaver_runtime::Error> {
    beaver_runtime::Build::new(&beaver_runtime::stock::to_llvm()).file("kernels.mlir").compile("kernels")
}"#;

const PEERS_SCRIPT: &str = r#"fn main() {
    let line = "mlir-opt-22 kernels.mlir --pass-pipeline=\"$0\" | mlir-translate-22 --mlir-to-llvmir \
        | opt-22 -O2 -mtriple=$TARGET | llc-22 -O2 -filetype=obj -relocation-model=pic -o $OUT_DIR/kernels.o \
        && ar rcs $OUT_DIR/libkernels.a $OUT_DIR/kernels.o";
    assert!(std::process::Command::new("sh").args(["-c", line, "PIPELINE"]).status().unwrap().success());
    println!("cargo::rerun-if-changed=kernels.mlir");
    println!("cargo::rustc-link-search=native={}", std::env::var("OUT_DIR").unwrap());
    println!("cargo::rustc-link-lib=static=kernels");
}"#;

pub(crate) fn build_script() {
    let ours = Crate::new(
        "our-script",
        &format!("[build-dependencies]\n{}", dependency("beaver-runtime", &[])),
    );
    ours.write("build.rs", OUR_SCRIPT);
    ours.write("src/lib.rs", r#"include!(concat!(env!("OUT_DIR"), "/kernels.rs"));"#);
    let peer = Crate::new("peers-script", "");
    peer.write("build.rs", &PEERS_SCRIPT.replace("PIPELINE", PIPELINE));
    peer.write("src/lib.rs", "");
    // No earlier run has left these constants in the cache.
    let edits = Cell::new(std::process::id());
    for (count, is_all_new) in [(1, true), (200, true), (200, false)] {
        let rebuild = |user: &Crate| {
            let edit = edits.replace(edits.get() + 1);
            let source = kernels(count, Some(0)).replace("1001.0000000", &format!("{edit}.0"));
            let zero = if is_all_new {
                format!("constant 0.{edit} :")
            } else {
                "constant 0.0 :".to_owned()
            };
            user.write("kernels.mlir", &source.replace("constant 0.0 :", &zero));
            user.cargo("build")
        };
        in_turns(1, || rebuild(&ours), || rebuild(&peer));
        // Cargo looks at each dependency in every build, whatever has changed.
        let idle = in_turns(5, || ours.cargo("build"), || peer.cargo("build"));
        let (beaver, other) = in_turns(3, || rebuild(&ours), || rebuild(&peer));
        report(
            &format!(
                "build.rs, {} of {count} kernels new: times the peer's time",
                if is_all_new { count } else { 1 }
            ),
            format!("{beaver:.2?} against {other:.2?}, less {idle:.2?} with no edit"),
            beaver.saturating_sub(idle.0).div_duration_f64(other.saturating_sub(idle.1)),
            Goal::AtMost(1.0),
        );
    }
}
