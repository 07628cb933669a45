//! Watching, skipping and limiting what MLIR does, one pass or pattern at a time.

use crate::ffi::actions::{self};
use crate::ffi::{Action as NativeAction, Decision, Ruling, plain_pattern_name};
use crate::support::Location;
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
    /// The name of its pass, or that of its pattern without namespaces and template arguments. A fold has none.
    pub name: String,
    /// The name of its op.
    pub op: String,
    /// Where its op is.
    pub location: Option<Location>,
    /// The path of the step that it belongs to.
    pub step: String,
    /// Whether it was left out.
    pub skipped: bool,
    /// Whether it only simplifies, as a fold or a canonicalisation does.
    pub is_optional: bool,
    /// Why its pattern did not match. Only an observer that asks with [`Actions::reasons`] sees one.
    #[serde(default)]
    pub reason: Option<String>,
}

impl Action {
    /// The tag of running a pass on one op.
    pub const PASS: &str = actions::PASS;
    /// The tag of trying a pattern on one op.
    pub const PATTERN: &str = actions::PATTERN;
    /// The tag of trying to fold one op. Folds count only if [`Actions::tag`] asks for them.
    pub const FOLD: &str = actions::FOLD;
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
    lines: Option<(String, RangeInclusive<u32>)>,
    pub(crate) limit: Option<usize>,
    skip: Option<Callback<bool>>,
    only_effective: bool,
    with_reasons: bool,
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
        Self { lines: Some((file.into(), lines)), ..self }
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

    /// Has the observer see only the patterns and folds that change the IR, just after they have. Finding that out is slow.
    pub fn effective(self) -> Self {
        Self { only_effective: true, ..self }
    }

    /// Has the observer see a pattern's action again, with its [`reason`](Action::reason), each time that the pattern
    /// calls [`Builder::no_match`](crate::ir::Builder::no_match). It does nothing with [`effective`](Self::effective).
    pub fn reasons(self) -> Self {
        Self { with_reasons: true, ..self }
    }

    pub(crate) fn wants_folds(&self) -> bool {
        self.tags.iter().any(|tag| tag == Action::FOLD)
    }

    /// What to do with `native`. `count` numbers the actions of one compile, and `observe`
    /// takes one to the observer, which may be in another process.
    pub(crate) fn decide<'a>(
        &self,
        (native, ruling): (&NativeAction, Ruling),
        step: &str,
        count: &AtomicUsize,
        observe: impl Fn(Action) + 'a,
    ) -> Decision<'a> {
        let is_counted = match &self.tags[..] {
            [] => !native.is(Action::FOLD),
            tags => tags.iter().any(|tag| native.is(tag)),
        };
        if !is_counted {
            return Decision::Perform;
        }
        let location = native.op().and_then(|op| Location::of(op.location()));
        if let Some((file, lines)) = &self.lines
            && !location
                .as_ref()
                .is_some_and(|at| at.file.ends_with(file) && lines.contains(&at.line))
        {
            return Decision::Perform;
        }
        let name = String::from_utf8_lossy(native.name());
        let is_pattern = native.is(Action::PATTERN);
        let mut action = Action {
            index: count.fetch_add(1, Ordering::Relaxed),
            tag: String::from_utf8_lossy(native.tag()).into_owned(),
            description: native.describe(),
            name: if is_pattern { plain_pattern_name(&name) } else { name.into_owned() },
            op: native.op().map(|op| op.name().into_owned()).unwrap_or_default(),
            location,
            step: step.to_owned(),
            skipped: false,
            is_optional: ruling == Ruling::Optional,
            reason: None,
        };
        let skipped = self.limit.is_some_and(|limit| action.index >= limit)
            || self.skip.as_ref().is_some_and(|skip| skip(&action));
        action.skipped = skipped;
        if self.observer.is_some() && !self.only_effective {
            observe(action.clone());
            if self.with_reasons && is_pattern && !skipped {
                let explain =
                    move |reason| observe(Action { reason: Some(reason), ..action.clone() });
                return Decision::Explain(Box::new(explain));
            }
        } else if self.observer.is_some() && !skipped && (is_pattern || native.is(Action::FOLD)) {
            return Decision::Follow(Box::new(move || observe(action)));
        }
        if skipped { Decision::Skip } else { Decision::Perform }
    }
}
