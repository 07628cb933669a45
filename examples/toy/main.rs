//! A small tensor language, from text to machine code. `docs/tutorial.md` goes through it.
//!
//! `toy run FILE`, `toy ir FILE [STAGE]`, `toy build FILE PROGRAM`, or `opt`, `plan` and `lsp` as for `beaver`.

mod dialect;
mod generate;
mod infer;
mod lower;
mod parse;

use beaver_runtime::{PassResult, Runtime, defcompiler, stock};
use dialect::toy;
use std::process::ExitCode;

defcompiler! {
    fn generic() {
        dialect toy;
    }

    fn shaped() {
        include generic;
        pass "inline, symbol-dce";
        nested "toy.func" {
            pass "canonicalize";
            pass infer::infer_shapes;
            pass "canonicalize, cse";
        }
    }

    fn loops() {
        include shaped;
        pass lower::lower_toy;
    }

    fn native() {
        include loops;
        include stock::to_llvm;
        pass "ensure-debug-info-scope-on-llvm-func" { emission_kind: "LineTablesOnly" };
    }
}

fn run(arguments: &[&str]) -> PassResult {
    let (file, plan) = match arguments {
        ["ir", file] | ["ir", file, "generic"] => (file, generic()),
        ["ir", file, "shaped"] => (file, shaped()),
        ["ir", file, "loops"] => (file, loops()),
        ["ir", file, "native"] | ["run", file] | ["build", file, _] => (file, native()),
        _ => return Err("usage: toy run FILE | ir FILE [generic|shaped|loops|native] | build FILE PROGRAM | opt .. | plan .. | lsp".into()),
    };
    let text =
        std::fs::read_to_string(file).map_err(|cause| format!("cannot read `{file}`: {cause}"))?;
    let program = parse::parse(file, &text)?;
    let runtime = Runtime::new()?;
    let artifact = runtime.with_context(&plan, |context| {
        runtime.compile(&plan, &context.module(|builder| generate::program(builder, &program))?)
    })?;
    match arguments {
        ["build", _, output] => drop(runtime.emit_executable(&artifact, output)?),
        ["run", _] => {
            let main = runtime.jit(&artifact)?.function::<fn() -> i32>("main")?;
            // SAFETY: every shape has been checked, so each index is within its buffer.
            unsafe { main.call(()) };
        }
        _ => print!("{}", artifact.text()?),
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["opt" | "plan" | "lsp", ..] => beaver_runtime::cli::main(),
        own => run(own)
            .inspect_err(|error| eprintln!("{error}"))
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS),
    }
}
