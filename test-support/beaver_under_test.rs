//! The program for tests and benchmarks: `beaver`, and passes that misbehave.

use beaver_runtime::{PassContext, PassResult, pass, version};

/// Reports its own fingerprint, and changes nothing.
#[pass]
#[version(1)]
fn test_nothing(cx: &mut PassContext) -> PassResult {
    let passes = beaver_runtime::passes();
    for pass in passes.iter().filter(|pass| pass.name() == "test-nothing") {
        cx.op().remark(pass.fingerprint());
    }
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
        nested "func.func" { pass test_support::stamp { label }; }
        target { opt_level: level };
    }
}

#[pass]
#[version(1)]
fn test_print(_: &mut PassContext) -> PassResult {
    println!("from the pass");
    print!("unfinished ");
    Ok(())
}

/// Leaves a line unfinished, and has another thread hold standard output for a while.
fn occupy_standard_output(milliseconds: u64) {
    print!("buffered ");
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let _held = std::io::stdout().lock();
        let _ = sender.send(());
        std::thread::sleep(std::time::Duration::from_millis(milliseconds));
    });
    let _ = receiver.recv();
}

fn main() -> std::process::ExitCode {
    if let Ok(time) = std::env::var("HOLD_STDOUT_MS") {
        occupy_standard_output(time.parse().unwrap());
    }
    beaver_runtime::cli::main()
}
