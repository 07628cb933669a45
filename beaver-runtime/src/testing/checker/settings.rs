//! What is to be checked, and how.

use super::checkpoints::Checkpoint;
use super::host::Choices;
use super::program::Program;
use crate::artifact::Signature;
use crate::input::Source;
use crate::jit::{Array, JitOptions};
use crate::observe::CompileOptions;
use crate::runtime::Runtime;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::Plan;
use std::sync::Arc;
use std::time::Duration;

/// Gives a function's arguments, once its signature is known.
pub(crate) type Arguments = Arc<dyn Fn(&Signature) -> Result<Vec<Array>> + Send + Sync>;

type Progress = Arc<dyn Fn(&str) + Send + Sync>;

/// Finds the first step of a plan that changes what a program computes. The page on
/// [checking](crate::manual::checking) says what it compares.
///
/// ```
/// use beaver_runtime::testing::PlanCheck;
/// use beaver_runtime::{Plan, stock};
///
/// let plan = Plan::new().add_pass("math-expand-ops")?.include(&stock::to_llvm())?;
/// let source = "func.func @up(%x: f32) -> f32 {
///   %y = math.ceil %x : f32
///   return %y : f32
/// }";
/// let report = PlanCheck::new(&plan)?.seed(7).run(source)?;
/// assert_eq!(report.differences[0].step, "math-expand-ops");
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
#[derive(Clone)]
#[must_use = "a check does nothing until it is run"]
pub struct PlanCheck {
    pub(super) runtime: Runtime,
    pub(super) plan: Plan,
    pub(super) function: Option<String>,
    pub(super) seed: u64,
    pub(super) cases: usize,
    pub(super) timeout: Duration,
    pub(super) options: JitOptions,
    pub(super) names_rewrites: bool,
    pub(crate) arguments: Option<Arguments>,
    pub(super) progress: Option<Progress>,
}

impl PlanCheck {
    /// A check that compiles in worker processes, for a minute at most, and caches nothing on disk.
    ///
    /// # Errors
    ///
    /// If the environment sets up the cache wrongly.
    pub fn new(plan: &Plan) -> Result<Self> {
        let runtime = Runtime::builder()
            .no_disk_cache()
            .isolated(true)
            .timeout(Duration::from_secs(60))
            .build()?;
        Ok(Self::with_runtime(plan, &runtime))
    }

    /// A check that compiles with `runtime`, and so shares its cache. A crash of MLIR's is survived only if that isolates.
    pub fn with_runtime(plan: &Plan, runtime: &Runtime) -> Self {
        Self {
            runtime: runtime.clone(),
            plan: plan.clone(),
            function: None,
            seed: 0,
            cases: 128,
            timeout: Duration::from_secs(10),
            options: JitOptions::new(),
            names_rewrites: true,
            arguments: None,
            progress: None,
        }
    }

    /// Checks only this function, and not every public one.
    pub fn function(self, name: impl Into<String>) -> Self {
        Self { function: Some(name.into()), ..self }
    }

    /// Picks the random arguments. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// How many sets of arguments each function gets at most. The default is 128.
    pub fn cases(self, cases: usize) -> Self {
        Self { cases: cases.max(1), ..self }
    }

    /// How long the reference's first call of a function may take. The default is ten seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The host functions and libraries that the program needs. They are called in worker processes.
    pub fn jit_options(self, options: JitOptions) -> Self {
        Self { options, ..self }
    }

    /// Whether to find the pattern or the fold at fault, which takes several more compiles. It does by default.
    pub fn names_rewrites(self, names_rewrites: bool) -> Self {
        Self { names_rewrites, ..self }
    }

    /// Calls `show` with a line on what is being done.
    pub fn on_progress(self, show: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(show)), ..self }
    }

    pub(super) fn show(&self, line: std::fmt::Arguments<'_>) {
        if let Some(show) = &self.progress {
            show(&line.to_string());
        }
    }

    pub(super) fn load(
        &self,
        checkpoint: &Checkpoint,
        source: &Source<'_>,
        options: &CompileOptions,
    ) -> Result<Program> {
        let artifact = self.runtime.compile_with(&checkpoint.plan, source.clone(), options)?;
        Program::link(&self.runtime, &artifact, checkpoint, &self.options)
    }

    /// Loads the first of `checkpoints` that can run, and removes those before it. A program of a user's own ops may need
    /// some ordinary passes before anything can lower it. Then those have `options`, and this also says why.
    pub(super) fn load_reference(
        &self,
        checkpoints: &mut Vec<Checkpoint>,
        source: &Source<'_>,
        options: &CompileOptions,
    ) -> Result<(Program, Option<Error>)> {
        let plain = CompileOptions::new();
        let mut first_error = None;
        while let Some(checkpoint) = checkpoints.first().filter(|first| first.is_literal) {
            let options = if first_error.is_some() { options } else { &plain };
            match self.load(checkpoint, source, options) {
                Ok(reference) => return Ok((reference, first_error)),
                Err(error) if error.step().is_none() && error.kind() != ErrorKind::NotLowered => {
                    return Err(error);
                }
                Err(error) => first_error = first_error.or(Some(error)),
            }
            checkpoints.remove(0);
        }
        Err(first_error.unwrap_or_else(|| Error::new(ErrorKind::Plan, "the plan has no reference")))
    }

    pub(super) fn choices(&self, checkpoint: &Checkpoint) -> Choices {
        Choices {
            is_fast: checkpoint.is_fast,
            allows_large: self.arguments.is_some(),
            ..Choices::default()
        }
    }
}
