//! Sets up the commands that compile one input, and carries out `build`.

use super::arguments::{Common, Emit, Job};
use super::console::{Console, print};
use super::timeline::Timeline;
use crate::aot::Output;
use crate::artifact::{Artifact, PieceReport};
use crate::codegen::{CodeReport, Purpose};
use crate::compile::Driver;
use crate::input::{Input, Source, read_bounded};
use crate::jit::JitOptions;
use crate::observe::{Action, Actions, CompileOptions, PrintAfter};
use crate::runtime::Runtime;
use crate::support::{Diagnostic, Error, Result, Severity, write_file};
use beaver_plan::Plan;
use std::path::Path;

pub(super) struct Session<'a> {
    pub(super) job: &'a Job,
    pub(super) console: &'a Console,
    pub(super) runtime: Runtime,
    pub(super) plan: Plan,
    pub(super) input: Input<'a>,
}

pub(super) fn libraries(paths: &[String]) -> JitOptions {
    paths.iter().filter(|path| !path.is_empty()).fold(JitOptions::new(), JitOptions::library)
}

pub(super) fn describe(action: &Action) -> String {
    let location =
        action.location.as_ref().map_or_else(String::new, |location| format!(" at {location}"));
    format!("action {}: {}{location}, in step `{}`", action.index, action.description, action.step)
}

/// How many of these were compiled, and the first of their names.
fn counted(compiled: &[String]) -> String {
    let shown = beaver_plan::__internal::quoted_list(compiled.iter().take(10));
    match compiled.len() {
        0 => "0 compiled".to_owned(),
        count => format!("{count} compiled ({shown}{})", if count > 10 { ", .." } else { "" }),
    }
}

impl<'a> Session<'a> {
    /// Sets up, does `work`, and reports on the time and the cache whether or not that fails.
    pub(super) fn run<T>(
        job: &'a Job,
        common: &Common,
        console: &'a Console,
        plan: Plan,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let limits = common.limits();
        let timeline = Timeline::new();
        let source = match job.input.as_deref().filter(|path| *path != "-") {
            Some(path) => Source::from(path),
            None => {
                let bytes = read_bounded(std::io::stdin().lock(), 0, &limits)
                    .map_err(|cause| Error::io("read", "standard input".as_ref(), cause))?;
                Source::from(bytes).with_name("<stdin>")
            }
        };
        let mut builder = common.runtime()?;
        builder.executor.reaps_late = true;
        builder.settings.listener = Some(timeline.listener(Some(console.clone())));
        let session =
            Self { job, console, runtime: builder.build()?, plan, input: source.load(&limits)? };
        let outcome = work(&session);
        session.runtime.settle();
        console.end_progress();
        for warning in session.runtime.cache().warnings() {
            console.diagnostic(&Diagnostic::new(Severity::Warning, warning));
        }
        if job.observers.timing {
            console.note(timeline.table());
        }
        let traced =
            job.observers.trace.as_ref().map_or(Ok(()), |path| write_file(path, timeline.trace()));
        outcome.and_then(|value| traced.map(|()| value))
    }

    /// The actions that the flags count.
    pub(super) fn counted_actions(&self) -> Actions {
        let observers = &self.job.observers;
        let actions = observers.action_tag.iter().fold(Actions::new(), Actions::tag);
        observers
            .action_location
            .iter()
            .cloned()
            .fold(actions, |actions, (file, lines)| actions.at(file, lines))
    }

    fn options(&self) -> CompileOptions {
        let observers = &self.job.observers;
        let mut options = CompileOptions::new();
        if let Some(steps) = observers.print_ir_after.as_deref() {
            let console = self.console.clone();
            options = match steps {
                "changed" => options.print_ir_after(PrintAfter::Changed, move |dump| {
                    console.note(format!("// Changed by {}\n{}", dump.step.path, dump.diff()))
                }),
                name => {
                    let steps = if name == "all" {
                        PrintAfter::All
                    } else {
                        PrintAfter::Step(name.to_owned())
                    };
                    options.print_ir_after(steps, move |dump| {
                        console.note(format!("// After {}\n{}", dump.step.path, dump.after))
                    })
                }
            };
        }
        if observers.log_actions || observers.action_limit.is_some() {
            let mut actions =
                observers.action_limit.into_iter().fold(self.counted_actions(), Actions::limit);
            if observers.log_actions {
                let console = self.console.clone();
                actions = actions.reasons().observe(move |action| {
                    console.note(match &action.reason {
                        Some(reason) => format!("action {}: no match: {reason}", action.index),
                        None if action.skipped => describe(action) + " (skipped)",
                        None => describe(action),
                    })
                });
            }
            options = options.actions(actions);
        }
        options
    }

    pub(super) fn compile_quietly(
        &self,
        plan: &Plan,
        source: Source<'_>,
        driver: &dyn Driver,
    ) -> Result<Artifact> {
        self.runtime
            .compile_with_driver(plan, source.clone(), &self.options(), driver, &|| {})
            .map_err(|error| self.with_reproducer(plan, source, error))
    }

    pub(super) fn explain(&self, artifact: &Artifact) {
        if self.job.observers.explain {
            self.console.note(format!("IR cache: {}", artifact.cache_status()));
            let PieceReport { compiled, reused, whole_module } = artifact.pieces();
            if !artifact.cache_status().is_hit() && reused + compiled.len() > 0 {
                self.console.note(format!("pieces: {reused} reused, {}", counted(compiled)));
            }
            if let Some(reason) = whole_module {
                self.console
                    .note(format!("the stock plan runs on the whole module, because {reason}"));
            }
        }
    }

    /// Machine code of this `purpose` is wanted next.
    pub(super) fn compile(
        &self,
        plan: &Plan,
        purpose: Purpose,
        opt_level: Option<u8>,
    ) -> Result<Artifact> {
        let artifact = self
            .runtime
            .compile_for_code(plan, &self.input, &self.options(), (purpose, opt_level))
            .map_err(|error| self.with_reproducer(plan, self.input.as_source(), error))?;
        for diagnostic in artifact.diagnostics() {
            self.console.diagnostic(diagnostic);
        }
        self.explain(&artifact);
        Ok(artifact)
    }

    /// Saves one if asked to, or if MLIR is at fault.
    fn with_reproducer(&self, plan: &Plan, source: Source<'_>, error: Error) -> Error {
        let wanted = self.job.observers.reproducer.clone();
        if error.step().is_none() || (wanted.is_none() && !error.0.crashes_mlir) {
            return error;
        }
        let save = || {
            let reproducer = self.runtime.reproduce(plan, source, &error)?;
            let temporary = || {
                tempfile::Builder::new()
                    .prefix("beaver-reproducer-")
                    .tempdir()
                    .map(tempfile::TempDir::keep)
            };
            let directory = wanted
                .map_or_else(temporary, Ok)
                .map_err(|cause| Error::io("make a directory in", &std::env::temp_dir(), cause))?;
            reproducer.save(&directory).map(|()| directory)
        };
        let note = match save() {
            Ok(directory) => format!("a reproducer is in `{}`", directory.display()),
            Err(cause) => format!("no reproducer was saved: {}", cause.summary()),
        };
        let help = error.help().map_or_else(|| note.clone(), |help| format!("{help}\n{note}"));
        error.with_help(help)
    }

    pub(super) fn report(&self, artifact: &Artifact, code: Option<&CodeReport>) -> Result<()> {
        self.console.end_progress();
        let (compiled, reused) = code.map_or((&[][..], 0), |code| (&code.compiled, code.reused));
        if self.job.observers.explain && code.is_some() {
            self.console
                .note(format!("machine code: {reused} functions reused, {}", counted(compiled)));
            if let Some(reason) = &code.and_then(|code| code.whole_module.as_ref()) {
                self.console.note(format!("machine code is in one piece, because {reason}"));
            }
        }
        let Some(path) = &self.job.observers.report else { return Ok(()) };
        let report = serde_json::json!({
            "format": 1,
            "plan": self.plan.identity().to_string(),
            "key": artifact.key().to_string(),
            "ir_cache": if artifact.cache_status().is_hit() { "hit" } else { "miss" },
            "explanation": artifact.cache_status().to_string(),
            "pieces_compiled": artifact.pieces().compiled.len(),
            "pieces_reused": artifact.pieces().reused,
            "whole_module_steps": artifact.pieces().whole_module,
            "functions_compiled": compiled.len(),
            "functions_reused": reused,
            "whole_module": code.and_then(|code| code.whole_module.as_ref()),
        });
        write_file(path, format!("{report:#}\n"))
    }

    pub(super) fn build(
        &self,
        emit: Emit,
        output: &Path,
        header: Option<&Path>,
        opt_level: Option<u8>,
    ) -> Result<()> {
        let runtime = &self.runtime;
        let kind = match emit {
            Emit::Obj => Output::Object,
            Emit::Static => Output::StaticLibrary,
            Emit::Shared => Output::SharedLibrary,
            Emit::Exe => Output::Executable,
            Emit::Asm => Output::Assembly,
            Emit::LlvmIr => Output::LlvmIr,
            Emit::LlvmBc => Output::Bitcode,
            Emit::Header => Output::Header,
        };
        let artifact = self.compile(&self.plan, kind.purpose(), opt_level)?;
        let code = if output == "-" {
            runtime.emit_to(&artifact, kind, |bytes| print(bytes))
        } else {
            runtime.emit(&artifact, kind, output)
        }?;
        if let Some(header) = &header {
            runtime.emit_c_header(&artifact, header)?;
        }
        self.report(&artifact, Some(&code))
    }
}
