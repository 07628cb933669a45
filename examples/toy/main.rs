//! A small array language, from text to machine code.
//!
//! `toy run FILE`, `toy ir FILE`, or `toy build FILE PROGRAM`. See `sample.toy`.

mod dialect;
mod generate;
mod lower;
mod optimise;
mod parse;

use beaver_runtime::{PassResult, Runtime, defcompiler, stock};
use std::process::ExitCode;

defcompiler! {
    fn toy() {
        dialect file("examples/toy/toy.irdl.mlir");
        nested "func.func" {
            pass optimise::fold_arrays;
        }
        pass lower::lower_toy;
        include stock::to_llvm;
        schema_version "toy/v1";
    }
}

fn run(arguments: &[&str]) -> PassResult {
    let (["run" | "ir", file] | ["build", file, _]) = arguments else {
        return Err("usage: toy run FILE | toy ir FILE | toy build FILE PROGRAM".into());
    };
    let text =
        std::fs::read_to_string(file).map_err(|cause| format!("cannot read `{file}`: {cause}"))?;
    let program = parse::parse(file, &text)?;
    let runtime = Runtime::new()?;
    let artifact = runtime.with_context(&toy(), |context| {
        let module = context.module(|builder| generate::program(builder, &program))?;
        if arguments[0] == "ir" {
            print!("{}", module.as_operation());
        }
        runtime.compile(&toy(), &module)
    })?;
    match arguments {
        ["build", _, output] => drop(runtime.emit_executable(&artifact, output)?),
        ["run", _] => {
            let main = runtime.jit(&artifact)?.function::<fn() -> i32>("main")?;
            // SAFETY: lowering keeps every index within its array.
            unsafe { main.call(()) };
        }
        _ => {}
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let outcome = run(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
    outcome
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
