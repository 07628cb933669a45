//! An imperative language whose own functions, loops and variables MLIR's passes optimise as they stand.
//!
//! `imp ir FILE` and `imp tidy FILE` print the IR before and after, `imp run FILE NUMBER` calls `main`, and any other
//! command is `beaver`'s.

mod dialect;
mod lower;
mod parity;
mod read;

use beaver_runtime::{PassResult, Plan, Runtime, defcompiler, stock};
use dialect::imp;
use std::process::ExitCode;

defcompiler! {
    fn as_written() {
        dialect imp;
    }

    fn tidy() {
        include as_written;
        pass "inline, symbol-dce, mem2reg, sccp, int-range-optimizations";
        pass parity::fold_parity;
        pass "loop-invariant-code-motion, cse, remove-dead-values, canonicalize";
    }

    fn native() {
        include tidy;
        pass lower::lower_imp;
        include stock::to_llvm;
    }
}

fn run(plan: &Plan, file: &str, argument: Option<&str>) -> PassResult {
    let text =
        std::fs::read_to_string(file).map_err(|cause| format!("cannot read `{file}`: {cause}"))?;
    let runtime = Runtime::new()?;
    let artifact = runtime.with_context(plan, |context| {
        runtime.compile(plan, &context.module(|b| read::program(b, file, &text))?)
    })?;
    match argument {
        Some(argument) => {
            let main = runtime.jit(&artifact)?.function::<fn(i64) -> i64>("main")?;
            // SAFETY: a program of this language reaches no memory but its own variables.
            println!("{}", unsafe { main.call((argument.parse()?,)) });
        }
        None => print!("{}", artifact.text()?),
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["ir", file] => run(&as_written(), file, None),
        ["tidy", file] => run(&tidy(), file, None),
        ["run", file, argument] => run(&native(), file, Some(argument)),
        _ => return beaver_runtime::cli::main(),
    };
    outcome
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
