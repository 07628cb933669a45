//! `beaver run`: loads a module, calls one function and prints its result.

use super::arguments::{ResultType, Run};
use super::console::print;
use super::job::{Session, libraries};
use crate::base::error::{Error, ErrorKind, Result};
use crate::lowered::signature::data::ScalarKind;
use crate::lowered::signature::types::ValueType;
use crate::native::process::flush_c_streams;
use crate::native::signals::name_crashes;
use crate::tools::jit::module::Jit;
use crate::tools::jit::types::Results;

pub(super) fn run(session: &Session<'_>, options: &Run) -> Result<()> {
    let (entry, result) = (&options.entry, options.entry_point_result);
    let artifact = session.compile(options.opt_level)?;
    // Constructors run as the code loads, so it can crash from here on.
    let _running = name_crashes();
    let jit = session
        .runtime
        .jit_with(&artifact, &libraries(&options.shared_libs).perf_map(options.perf_map))?;
    if options.data.is_wanted() {
        session.report(&artifact, Some(jit.report()))?;
        super::run_on_data::run(&artifact, &jit, &jit.entry(entry)?, &options.data)?;
        jit.finish();
        flush_c_streams();
        return Ok(());
    }
    let signature = jit.entry(entry)?.signature;
    let own = match signature.results[..] {
        _ if !signature.parameters.is_empty() => None,
        [] => Some(ResultType::Void),
        [ValueType::Scalar(ScalarKind::I32)] => Some(ResultType::I32),
        [ValueType::Scalar(ScalarKind::I64 | ScalarKind::Index)] => Some(ResultType::I64),
        [ValueType::Scalar(ScalarKind::F32)] => Some(ResultType::F32),
        [ValueType::Scalar(ScalarKind::F64)] => Some(ResultType::F64),
        _ => None,
    };
    let refuse = |help: &str| {
        Error::new(
            ErrorKind::Signature,
            format!("cannot run `{entry}`, whose type is `{}`", signature.text),
        )
        .with_help(help)
    };
    let own = own.ok_or_else(|| refuse("name a function with no arguments that returns nothing, an `i32`, `i64`, `f32` or `f64`, or give `--arg` and `--result`"))?;
    if result.is_some_and(|result| result != own) {
        return Err(refuse("leave out `--entry-point-result`, or make it agree"));
    }
    session.report(&artifact, Some(jit.report()))?;
    let printed = match (own, &signature.results[..]) {
        (_, [ValueType::Scalar(ScalarKind::Index)]) => {
            format!("{}\n", invoke::<isize>(&jit, entry)?)
        }
        (ResultType::I32, _) => format!("{}\n", invoke::<i32>(&jit, entry)?),
        (ResultType::I64, _) => format!("{}\n", invoke::<i64>(&jit, entry)?),
        (ResultType::F32, _) => scientific(invoke::<f32>(&jit, entry)?.into()),
        (ResultType::F64, _) => scientific(invoke::<f64>(&jit, entry)?),
        (ResultType::Void, _) => invoke::<()>(&jit, entry).map(|()| String::new())?,
    };
    // mlir-runner's result, too, comes before what is still in C's buffer.
    print(printed)?;
    jit.finish();
    flush_c_streams();
    Ok(())
}

fn invoke<R: Results>(jit: &Jit, entry: &str) -> Result<R> {
    // SAFETY: running this code is what the user asked for, and a crash in it is reported as one.
    jit.function::<fn() -> R>(entry).map(|function| unsafe { function.call(()) })
}

/// A line as LLVM's streams print a float.
fn scientific(value: f64) -> String {
    match format!("{value:.6e}").split_once('e') {
        Some((digits, exponent)) => {
            format!("{digits}e{:+03}\n", exponent.parse::<i32>().unwrap_or(0))
        }
        None if value.is_nan() => "nan\n".to_owned(),
        None => format!("{}INF\n", if value < 0.0 { "-" } else { "" }),
    }
}
