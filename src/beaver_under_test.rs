//! The program for tests and benchmarks: `beaver`, and passes that misbehave.

use beaver_runtime::{PassContext, PassResult, pass, version};

/// Reports its own fingerprint, and changes nothing.
#[pass]
#[version(1)]
fn test_nothing(cx: &mut PassContext) -> PassResult {
    let passes = beaver_runtime::passes();
    passes
        .iter()
        .filter(|pass| pass.name() == "test-nothing")
        .for_each(|pass| cx.op().remark(pass.fingerprint()));
    Ok(())
}

#[pass]
#[version(1)]
fn test_crash(_: &mut PassContext) -> PassResult {
    std::process::abort()
}

#[pass]
#[version(1)]
fn test_hang(_: &mut PassContext) -> PassResult {
    loop {
        std::thread::park();
    }
}

#[pass]
#[version(1)]
fn test_panic(_: &mut PassContext) -> PassResult {
    panic!("out of ideas")
}

#[pass(name = "test-twin")]
#[version(1)]
fn first_twin(_: &mut PassContext) -> PassResult {
    Ok(())
}

#[pass(name = "test-twin")]
#[version(2)]
fn second_twin(_: &mut PassContext) -> PassResult {
    Ok(())
}

beaver_runtime::defcompiler! {
    fn metered(#[default("own")] label: &str, #[default(2)] level: u8) {
        dialect text("irdl.dialect @meter { irdl.operation @reset }");
        nested "func.func" { pass beaver_workspace::stamp { label }; }
        target { opt_level: level };
    }
}

fn main() -> std::process::ExitCode {
    beaver_runtime::cli::main()
}
