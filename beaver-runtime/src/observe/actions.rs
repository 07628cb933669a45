//! Watching, skipping and limiting what MLIR does, one pass or pattern at a time.

use crate::base::diagnostic::Location;
use crate::native::actions::Action as NativeAction;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Something that MLIR is about to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Action {
    /// Its number among the actions that pass the filters, from 0.
    pub index: usize,
    /// Its kind, such as [`PASS`](Self::PASS) or [`PATTERN`](Self::PATTERN).
    pub tag: String,
    /// MLIR's words for it, which name the pass or pattern.
    pub description: String,
    /// Where its op is.
    pub location: Option<Location>,
    /// The path of the step that it belongs to.
    pub step: String,
    /// Whether it was left out.
    pub skipped: bool,
}

impl Action {
    /// The tag of running a pass on one op.
    pub const PASS: &str = "pass-execution";
    /// The tag of trying a pattern on one op.
    pub const PATTERN: &str = "apply-pattern";
}

type Callback<T> = Arc<dyn Fn(&Action) -> T + Send + Sync>;

/// Which actions to watch and which to skip, for [`CompileOptions::actions`](crate::CompileOptions::actions).
///
/// The compile then runs on one thread, so that the order is the same each time.
///
/// ```
/// use beaver_runtime::actions::{Action, Actions};
/// use beaver_runtime::{CompileOptions, Plan, Runtime};
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// let only_the_first_pass = CompileOptions::new().actions(Actions::new().tag(Action::PASS).limit(1));
/// let plan = Plan::new().add_pass("cse, symbol-dce")?;
/// let artifact = runtime.compile_with(&plan, "func.func private @unused()", &only_the_first_pass)?;
/// assert!(artifact.text()?.contains("@unused"));
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
#[derive(Clone, Default)]
#[must_use = "pass it to `CompileOptions::actions`"]
pub struct Actions {
    tags: Vec<String>,
    place: Option<(String, RangeInclusive<u32>)>,
    pub(crate) limit: Option<usize>,
    skip: Option<Callback<bool>>,
    pub(crate) observer: Option<Callback<()>>,
}

impl Actions {
    /// Every action, and none skipped.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps to actions with this tag, or one given in another call. All others just run.
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        self.tags.push(tag.into());
        self
    }

    /// Keeps to actions on ops in these lines of a file whose name ends with `file`.
    pub fn at(self, file: impl Into<String>, lines: RangeInclusive<u32>) -> Self {
        Self { place: Some((file.into(), lines)), ..self }
    }

    /// Skips all but the first `count`.
    pub fn limit(self, count: usize) -> Self {
        Self { limit: Some(count), ..self }
    }

    /// Skips those for which `skip` is true. Under isolation it runs in the worker.
    pub fn skip(self, skip: impl Fn(&Action) -> bool + Send + Sync + 'static) -> Self {
        Self { skip: Some(Arc::new(skip)), ..self }
    }

    /// Calls `observer` for each, skipped or not, in the calling process.
    pub fn observe(self, observer: impl Fn(&Action) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }

    /// Whether to perform `native`. `count` numbers the actions of one compile, and `observe`
    /// takes one to the observer, which may be in another process.
    pub(crate) fn decide(
        &self,
        native: &NativeAction<'_>,
        step: &str,
        count: &AtomicUsize,
        observe: impl FnOnce(Action),
    ) -> bool {
        if !self.tags.is_empty() && !self.tags.iter().any(|tag| *tag == native.tag) {
            return true;
        }
        let location = native.op.and_then(|op| Location::of(op.location()));
        if let Some((file, lines)) = &self.place
            && !location
                .as_ref()
                .is_some_and(|at| at.file.ends_with(file) && lines.contains(&at.line))
        {
            return true;
        }
        let index = count.fetch_add(1, Ordering::Relaxed);
        let (tag, description) = (native.tag.to_string(), native.describe());
        let mut action =
            Action { index, tag, description, location, step: step.to_owned(), skipped: false };
        let skipped = self.limit.is_some_and(|limit| index >= limit)
            || self.skip.as_ref().is_some_and(|skip| skip(&action));
        action.skipped = skipped;
        if self.observer.is_some() {
            observe(action);
        }
        !skipped
    }
}
