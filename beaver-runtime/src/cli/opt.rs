//! `beaver opt`: compiles each part of an input, and writes what mlir-opt would.

use super::arguments::Opt;
use super::console::print;
use super::dashes::{is_pass, pass_names};
use super::job::Session;
use super::opt_driver::OptDriver;
use super::opt_flags::{Expectations, OptFlags, Verbosity};
use crate::artifact::Artifact;
use crate::ffi::{check_expectations, split_input};
use crate::input::{Input, Source};
use crate::support::{Diagnostic, Error, ErrorKind, Result, Severity, write_file};
use beaver_plan::__internal::{Problem, is_bytecode, parts};
use beaver_plan::Plan;

fn is_on(flag: Option<bool>) -> bool {
    flag == Some(true)
}

impl OptFlags {
    /// `plan` with the settings that these flags stand for.
    pub(super) fn apply(&self, plan: Plan) -> Result<Plan> {
        if let Some(unknown) = self.handed_on.passes.iter().find(|name| !is_pass(name)) {
            let message = format!("there is no pass `{unknown}` to print the IR at");
            return Err(Error::of(
                ErrorKind::Plan,
                Problem::unknown(message, unknown, pass_names()),
            ));
        }
        if self.emit_bytecode_version.is_some() && !is_on(self.emit_bytecode) {
            let message = "a bytecode version is given, but text is written";
            return Err(Error::new(ErrorKind::Plan, message).with_help("add `--emit-bytecode`"));
        }
        let mut context = parts(&plan).settings.context.clone();
        context.threading &= !is_on(self.mlir_disable_threading);
        context.attach_op = self.mlir_print_op_on_diagnostic.unwrap_or(context.attach_op);
        context.attach_stack_trace =
            self.mlir_print_stacktrace_on_diagnostic.unwrap_or(context.attach_stack_trace);
        // As in mlir-opt, since no test expects that note.
        context.attach_op &= self.verify_diagnostics.is_none();
        let plan = plan.set_context_options(context)?;
        Ok(self
            .emit_bytecode_version
            .into_iter()
            .try_fold(plan, |plan, version| plan.set_bytecode_version(version))?)
    }

    fn shown(&self, diagnostics: &[Diagnostic]) -> Vec<Diagnostic> {
        let needs = |diagnostic: &Diagnostic| match diagnostic.severity {
            Severity::Remark => Verbosity::Remarks,
            Severity::Warning => Verbosity::Warnings,
            _ => Verbosity::Errors,
        };
        let mut shown: Vec<_> = diagnostics
            .iter()
            .filter(|diagnostic| needs(diagnostic) <= self.mlir_diagnostic_verbosity_level)
            .cloned()
            .collect();
        if is_on(self.mlir_disable_diagnostic_notes) {
            for diagnostic in &mut shown {
                diagnostic.notes.clear();
            }
        }
        shown
    }
}

fn driver(Opt { job, flags, .. }: &Opt, starts_at: Option<(u32, u32)>) -> OptDriver {
    OptDriver {
        printing_flags: flags.handed_on.printing.clone(),
        watching_flags: flags.handed_on.watching.clone(),
        dumps_pipeline: is_on(flags.dump_pass_pipeline),
        writes_bytecode: is_on(flags.emit_bytecode),
        elides_resources: is_on(flags.elide_resource_data_from_bytecode),
        has_explicit_module: is_on(flags.no_implicit_module),
        starts_at,
        trusts_source: is_on(flags.mlir_very_unsafe_disable_verifier_on_parsing),
        trusts_passes: flags.verify_each == Some(false),
        checks_round_trip: is_on(flags.verify_roundtrip),
        expects_diagnostics: flags.verify_diagnostics.is_some(),
        allows_empty_scopes: !job.plan.pass.is_empty()
            || flags.split_input_file.is_some()
            || flags.verify_diagnostics.is_some(),
    }
}

struct Part<'a> {
    source: Source<'a>,
    starts_at: Option<(u32, u32)>,
}

/// Each part of `input` as a source. Blanks stand for what comes before, so that it keeps its lines and columns.
fn sources<'a>(input: &'a Input<'_>, marker: Option<&str>) -> Result<Vec<Part<'a>>> {
    let is_divisible = !is_bytecode(&input.bytes) && !input.bytes.is_empty();
    let (true, Some(marker)) = (is_divisible, marker) else {
        return Ok(vec![Part { source: input.as_source(), starts_at: None }]);
    };
    let marker = if marker.is_empty() { super::opt_flags::SPLIT_MARKER } else { marker };
    if marker.len() < 3 {
        let message = format!("the marker `{marker}` is too short to split by");
        return Err(
            Error::new(ErrorKind::Input, message).with_help("give at least three characters")
        );
    }
    let source = |chunk: std::ops::Range<usize>| {
        let mut earlier = input.bytes[..chunk.start].rsplit(|&byte| byte == b'\n');
        let indent = vec![b' '; earlier.next().map_or(0, <[u8]>::len)];
        let lines = earlier.count();
        let starts_at = (chunk.start > 0).then_some((lines as u32 + 1, indent.len() as u32 + 1));
        let own = &input.bytes[chunk];
        // An empty part is an empty module, unlike an empty file.
        let own = if own.trim_ascii().is_empty() { b"//" } else { own };
        Part {
            source: Source::from([&vec![b'\n'; lines], &indent, own].concat())
                .with_name(&input.name),
            starts_at,
        }
    };
    Ok(split_input(&input.bytes, &input.name, marker).into_iter().map(source).collect())
}

pub(super) fn opt(session: &Session<'_>, options: &Opt) -> Result<()> {
    let flags = &options.flags;
    let input = &session.input;
    let console = session.console;
    let sources = sources(input, flags.split_input_file.as_deref())?;
    let path = options.output.as_deref().filter(|path| *path != "-");
    let mut kept = Vec::new();
    // A pass may print too, so standard output gets each part as soon as it is ready.
    let mut write = |bytes: &[u8]| {
        console.end_progress();
        if path.is_none() {
            return print(bytes);
        }
        kept.extend_from_slice(bytes);
        Ok(())
    };
    let count = sources.len();
    let mut failures = 0;
    let mut diagnostics = Vec::new();
    let mut reported = None::<Artifact>;
    for (position, Part { source, starts_at }) in sources.into_iter().enumerate() {
        if position > 0 {
            write(format!("{}\n", flags.output_split_marker).as_bytes())?;
        }
        let artifact =
            match session.compile_quietly(&session.plan, source, &driver(options, starts_at)) {
                Ok(artifact) => artifact,
                Err(mut error) => {
                    error.0.diagnostics = flags.shown(error.diagnostics());
                    if count == 1 {
                        return Err(error);
                    }
                    console.error(&error);
                    failures += 1;
                    continue;
                }
            };
        match flags.verify_diagnostics {
            Some(_) => diagnostics.extend_from_slice(artifact.diagnostics()),
            None => {
                for diagnostic in &flags.shown(artifact.diagnostics()) {
                    console.diagnostic(diagnostic);
                }
            }
        }
        session.explain(&artifact);
        write(artifact.output())?;
        // The report says "hit" only if every part was one.
        reported = reported.filter(|earlier| !earlier.cache_status().is_hit()).or(Some(artifact));
    }
    if let Some(which) = flags.verify_diagnostics {
        check_expectations(
            &input.bytes,
            &input.name,
            which == Expectations::OnlyExpected,
            &diagnostics,
        )
        .map_err(|mismatches| {
            console.note(mismatches.trim_end());
            let message = format!("the diagnostics are not those that `{}` expects", input.name);
            Error::new(ErrorKind::Verify, message)
        })?;
    }
    if failures > 0 {
        let message = format!("{failures} of the {count} parts of `{}` failed", input.name);
        return Err(Error::new(ErrorKind::Input, message));
    }
    if let Some(artifact) = &reported {
        session.report(artifact, None)?;
    }
    path.map_or(Ok(()), |path| write_file(path, &kept))
}
