//! `beaver run`: loads a module, calls one function and prints its result.

use super::arguments::{ResultType, Run};
use super::console::print;
use super::job::{Session, libraries};
use super::run_on_data;
use crate::artifact::{Artifact, ScalarKind, ValueType};
use crate::codegen::Purpose;
use crate::ffi::{flush_c_streams, name_crashes};
use crate::jit::{Jit, Results};
use crate::stock::{REQUIRE, require_sizes};
use crate::support::{Error, ErrorKind, Result};
use crate::testing::checker::host;
use beaver_plan::__internal::{parts, with_steps};

pub(super) fn run(session: &Session<'_>, options: &Run) -> Result<()> {
    let entry = &options.entry;
    let result = options.entry_point_result;
    if options.data.has_files() || options.data.is_timed() {
        return run_on_arrays(session, options);
    }
    let artifact = session.compile(&session.plan, Purpose::Jit, options.opt_level)?;
    // Constructors run as the code loads, so it can crash from here on.
    let _running = name_crashes();
    let jit = load(session, &artifact, options)?;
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
        let message = format!("cannot run `{entry}`, whose type is `{}`", signature.text);
        Error::new(ErrorKind::Signature, message).with_help(help)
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

fn load(session: &Session<'_>, artifact: &Artifact, options: &Run) -> Result<Jit> {
    session.runtime.jit_with(
        artifact,
        &host::with_host(libraries(&options.shared_libs)).perf_map(options.perf_map),
    )
}

/// Arrays from files may not have the sizes that the program needs, so it first runs with checks of those. They would
/// distort its time, so it is measured without them.
fn run_on_arrays(session: &Session<'_>, options: &Run) -> Result<()> {
    let data = &options.data;
    let mut steps = parts(&session.plan).steps.clone();
    if !data.arguments.is_empty() {
        require_sizes(&mut steps);
    }
    let mut artifact =
        session.compile(&with_steps(&session.plan, steps), Purpose::Jit, options.opt_level)?;
    let console = session.console.clone();
    let source = session.input.name.clone();
    host::end_with(move |breach| {
        let message = format!("the arguments do not suit `{source}`: {breach}");
        console.error(
            &Error::new(ErrorKind::Signature, message)
                .with_help("give arrays of the sizes that this op needs"),
        );
        std::process::exit(1);
    });
    let _running = name_crashes();
    let mut jit = load(session, &artifact, options)?;
    session.report(&artifact, Some(jit.report()))?;
    run_on_data::run(&jit.entry(&options.entry)?, data)?;
    if data.is_timed() {
        if artifact.signatures()?.imports.contains_key(REQUIRE) {
            artifact = session.compile(&session.plan, Purpose::Jit, options.opt_level)?;
            std::mem::replace(&mut jit, load(session, &artifact, options)?).finish();
        }
        run_on_data::measure(&artifact, &jit, &jit.entry(&options.entry)?, data)?;
    }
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
