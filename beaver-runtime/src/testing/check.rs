//! Compiles one text, and holds the result against its `CHECK` and `expected-*` comments.

use crate::ffi::{check_expectations, split_input};
use crate::input::Source;
use crate::pass::rust_pass::creates_of;
use crate::runtime::Runtime;
use crate::support::{Error, ErrorKind, Result, write_file};
use beaver_plan::__internal::callback_in;
use beaver_plan::__internal::dialect::declared_dialects;
use beaver_plan::__private::declared_dialect;
use beaver_plan::{Plan, PlanError, Step};
use std::path::{Path, PathBuf};
use std::process::Command;

const NAME: &str = "test.mlir";

/// What a test runs: a [`Plan`], or one step, such as a Rust pass or pipeline text.
pub trait Subject<Marker>: sealed::Sealed<Marker> {}

impl<Marker, T: sealed::Sealed<Marker>> Subject<Marker> for T {}

pub(super) mod sealed {
    use super::{Plan, PlanError, Step};

    pub trait Sealed<Marker> {
        fn plan(self, text: &str) -> Result<Plan, PlanError>;
    }

    impl<T: std::borrow::Borrow<Plan>> Sealed<Plan> for T {
        fn plan(self, _: &str) -> Result<Plan, PlanError> {
            Ok(self.borrow().clone())
        }
    }

    impl Sealed<Result<Plan, PlanError>> for Result<Plan, PlanError> {
        fn plan(self, _: &str) -> Self {
            self
        }
    }

    impl<T: Into<Step>> Sealed<Step> for T {
        fn plan(self, text: &str) -> Result<Plan, PlanError> {
            super::plan_of(self.into(), text)
        }
    }
}

/// A plan of one step, in the scope that it needs, with the declared dialects that it creates or that `text` names.
fn plan_of(step: Step, text: &str) -> Result<Plan, PlanError> {
    let pass = callback_in(&step);
    let creates = pass.map_or(&[][..], creates_of);
    let is_named = |name: &str| {
        let is_start = |at: usize| !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
        text.match_indices(&format!("{name}.")).any(|(at, _)| is_start(at))
            || creates.contains(&name)
    };
    let mut named = declared_dialects().into_iter().filter(|dialect| is_named(dialect.name()));
    let plan =
        named.try_fold(Plan::new(), |plan, dialect| plan.add_dialect(declared_dialect(dialect)))?;
    let anchor = pass.map_or("func.func", |pass| pass.anchor());
    plan.add_pass(step.clone()).or_else(|error| plan.nested(anchor, [step]).map_err(|_| error))
}

pub(super) fn llvm_tools() -> PathBuf {
    Path::new(env!("BEAVER_LLVM_LIBRARY_DIR")).with_file_name("bin")
}

pub(super) fn scratch() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|cause| Error::io("write to", &std::env::temp_dir(), cause))
}

fn file_check(text: &str, output: &str) -> Result<()> {
    let directory = scratch()?;
    let program = llvm_tools().join("FileCheck");
    write_file(&directory.path().join(NAME), text.as_bytes())?;
    write_file(&directory.path().join("output.mlir"), output.as_bytes())?;
    let ran = Command::new(&program)
        .args([NAME, "--input-file", "output.mlir", "--allow-empty"])
        .current_dir(directory.path())
        .output();
    let ran = ran.map_err(|cause| {
        Error::io("run", &program, cause)
            .with_help("install LLVM's tools, on Debian as `llvm-22-tools`")
    })?;
    if ran.status.success() {
        return Ok(());
    }
    let message = format!(
        "the output is not what the test expects\n{}",
        String::from_utf8_lossy(&ran.stderr)
    );
    Err(Error::new(ErrorKind::Verify, message))
}

/// As [`check`], but returns the output, or the error.
///
/// # Errors
///
/// If the output or the diagnostics are not those that the text expects, or it expects nothing.
pub fn try_check<Marker>(subject: impl Subject<Marker>, text: &str) -> Result<String> {
    let plan = subject.plan(text)?;
    let runtime = Runtime::builder().no_cache().build()?;
    let expects_diagnostics = ["error", "warning", "remark", "note"]
        .iter()
        .any(|kind| text.contains(&format!("expected-{kind}")));
    let mut outputs = Vec::new();
    let mut diagnostics = Vec::new();
    for part in split_input(text.as_bytes(), NAME, "// -----") {
        // Blank lines stand for the earlier parts, so that each keeps its line numbers.
        let lines = text.as_bytes()[..part.start].iter().filter(|byte| **byte == b'\n').copied();
        let source: Vec<_> =
            lines.chain(text.as_bytes()[part].iter().copied()).chain(*b"\n//").collect();
        match runtime.compile(&plan, Source::from(source).with_name(NAME)) {
            Ok(artifact) => {
                diagnostics.extend_from_slice(artifact.diagnostics());
                outputs.push(artifact.text()?);
            }
            Err(error) if expects_diagnostics && error.cause().is_some() => {
                diagnostics.extend_from_slice(error.diagnostics())
            }
            Err(error) => return Err(error),
        }
    }
    let output = outputs.join("// -----\n");
    if expects_diagnostics {
        check_expectations(text.as_bytes(), NAME, false, &diagnostics).map_err(|mismatches| {
            let message =
                format!("the diagnostics are not those that the test expects\n{mismatches}");
            Error::new(ErrorKind::Verify, message)
        })?;
    }
    // FileCheck refuses a text with no directive, so a test cannot pass by checking nothing.
    if text.contains("CHECK") || !expects_diagnostics {
        file_check(text, &output)?;
    }
    Ok(output)
}

/// Runs `subject` on `text`, with no cache, and holds the result against the text's comments.
///
/// `CHECK` directives are matched against the output, and comments such as `expected-error {{words}}` against the
/// diagnostics. `// -----` divides the text into parts that are compiled one by one. A single step runs in the scope
/// that it needs, with the declared dialects that the text names.
///
/// # Panics
///
/// If [`try_check`] fails.
#[track_caller]
pub fn check<Marker>(subject: impl Subject<Marker>, text: &str) {
    if let Err(error) = try_check(subject, text) {
        panic!("{error}");
    }
}
