//! The public `Schedule`: making one, checking its entry point, and its forms in a declaration and in a plan file.

use super::module::{Code, Module, StoredModule};
use super::options::{Binding, RunOptions, is_default_entry};
use super::tree::{DEFAULT_ENTRY, MAX_DEPTH, RUST_PREFIX};
use crate::callbacks::callback::{Callback, CallbackKind};
use crate::callbacks::registered::{callbacks_of_kind, extensions, find_callback};
use crate::support::canonical::canonical;
use crate::support::error::{PlanError, Problem, Site, closest, quoted_list};
use crate::support::mlir_tokens::{mentions, symbols_defined_by, tokens};
use crate::support::stored::{malformed, read_file};
use crate::support::text::{decode_utf8, is_bytecode};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::path::Path;

/// A Transform schedule with the options it runs under. It is checked when it is added to a plan.
///
/// ```
/// use beaver_plan::{Plan, Schedule};
///
/// let schedule = Schedule::text(
///     "module attributes {transform.with_named_sequence} {
///       transform.named_sequence @tidy(%root: !transform.any_op {transform.readonly}) {
///         transform.apply_cse to %root : !transform.any_op
///         transform.yield
///       }
///     }",
/// );
/// assert!(Plan::new().add_pass(schedule.clone()).is_err(), "it lacks the default entry point");
/// let plan = Plan::new().add_pass(schedule.with_entry("tidy"))?;
/// # Ok::<(), beaver_plan::PlanError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a schedule does nothing until it is added to a plan"]
pub struct Schedule {
    #[doc(hidden)]
    pub main: Module,
    #[doc(hidden)]
    pub libraries: Vec<Module>,
    #[doc(hidden)]
    pub options: RunOptions,
    /// Set by `Plan::set_transform_schedule`, so that it replaces only its own schedule.
    pub(crate) runs_first: bool,
}

impl Schedule {
    /// The entry point that runs unless another is chosen.
    pub const DEFAULT_ENTRY: &str = DEFAULT_ENTRY;

    /// How deep a schedule's brackets may nest in a plan file.
    pub(crate) const FILE_DEPTH: usize = 8 * MAX_DEPTH;

    #[doc(hidden)]
    pub fn of(code: Code) -> Self {
        let main = Module { code, name: None, origins: BTreeMap::new() };
        Self { main, libraries: Vec::new(), options: RunOptions::default(), runs_first: false }
    }

    /// A schedule from Transform IR as text. Its encoding and line ends do not affect the identity.
    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self::of(
            decode_utf8(text.as_ref())
                .map_or_else(Code::Undecodable, |text| Code::Text(text.into())),
        )
    }

    /// A schedule from Transform IR as bytecode.
    pub fn bytecode(bytecode: impl AsRef<[u8]>) -> Self {
        Self::of(Code::Bytecode(bytecode.as_ref().into()))
    }

    /// A schedule from a file of text or bytecode. The plan keeps its contents, not its path.
    ///
    /// # Errors
    ///
    /// If the file cannot be read.
    pub fn file(path: impl AsRef<Path>) -> Result<Self, PlanError> {
        let path = path.as_ref();
        let bytes = read_file(path)?;
        let mut schedule =
            if is_bytecode(&bytes) { Self::bytecode(bytes) } else { Self::text(bytes) };
        schedule.main.name = Some(path.display().to_string());
        Ok(schedule)
    }

    /// Chooses the named sequence to run.
    pub fn with_entry(mut self, entry: impl Into<String>) -> Self {
        self.options.entry = entry.into();
        self
    }

    /// Links in `library`, whose named sequences resolve those that this schedule only declares.
    pub fn with_library(mut self, library: Schedule) -> Self {
        self.libraries.push(library.main);
        self.libraries.extend(library.libraries);
        self
    }

    /// Binds the entry point's next argument.
    pub fn with_argument(mut self, binding: Binding) -> Self {
        self.options.arguments.push(binding);
        self
    }

    /// Sets whether MLIR tracks which handles each op invalidates. The default is `true`.
    pub fn with_expensive_checks(mut self, enabled: bool) -> Self {
        self.options.expensive_checks = enabled;
        self
    }

    /// Sets whether it is an error that several ops could be the entry point. The default is `true`.
    pub fn with_enforce_single_top_level_op(mut self, enabled: bool) -> Self {
        self.options.enforce_single_top_level_op = enabled;
        self
    }

    /// The schedule as Transform IR text. A schedule from bytecode has none.
    ///
    /// # Errors
    ///
    /// If the schedule is bytecode, or has a mistake.
    pub fn to_text(&self) -> Result<String, PlanError> {
        PlanError::check(self.main.problems())?;
        let no_text =
            || Problem::new("a schedule from bytecode has no text", "print it with `beaver opt`");
        Ok(self.main.text().ok_or_else(no_text)?.into_owned())
    }

    #[doc(hidden)]
    pub fn label(&self) -> String {
        match (&self.main.name, &self.main.code) {
            (Some(name), _) => name.clone(),
            (None, Code::Tree(_)) => "|root|".to_owned(),
            (None, _) => format!("@{}", self.options.entry),
        }
    }

    /// Leaves out the file's name, so that a diff shows only what the identity depends on.
    pub(crate) fn describe(&self) -> String {
        let mut line = format!("transform #{}", &self.main.digest()[..12]);
        for library in &self.libraries {
            line.push_str(&format!(" + #{}", &library.digest()[..12]));
        }
        let options = canonical(&json!(self.options));
        if options == "{}" { line } else { format!("{line} {options}") }
    }

    fn modules(&self) -> impl Iterator<Item = &Module> {
        std::iter::once(&self.main).chain(&self.libraries)
    }

    pub(crate) fn problems(&self) -> Vec<Problem> {
        let mut problems: Vec<_> = self.modules().flat_map(Module::problems).collect();
        if problems.is_empty() {
            problems.extend(self.entry_problem());
        }
        problems
    }

    /// Bytecode cannot be read without MLIR, so its entry point is checked when it runs.
    #[doc(hidden)]
    pub fn entry_problem(&self) -> Option<Problem> {
        let entry = self.options.entry.as_str();
        let mut entries = Vec::new();
        for module in self.modules() {
            match &module.code {
                Code::Text(text) => {
                    let tokens = tokens(text);
                    let unnamed = ["transform.sequence", "transform.with_pdl_patterns"];
                    if is_default_entry(entry) && unnamed.iter().any(|op| mentions(&tokens, op)) {
                        return None;
                    }
                    entries.extend(symbols_defined_by(&tokens, "transform.named_sequence"));
                }
                Code::Tree(_) => entries.push(Self::DEFAULT_ENTRY),
                Code::Bytecode(_) | Code::Undecodable(_) => return None,
            }
        }
        // A name with escapes may well be the entry, spelt another way.
        let found = entries.iter().any(|name| *name == entry || name.contains('\\'));
        (!found).then(|| self.missing_entry(&entries))
    }

    #[doc(hidden)]
    pub fn missing_entry(&self, entries: &[&str]) -> Problem {
        let entry = &self.options.entry;
        let help = match closest(entry, entries.iter().copied()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if entries.is_empty() => format!("define `transform.named_sequence @{entry}`"),
            None => format!(
                "set `entry` (`--schedule-entry`) to one of its entry points: {}",
                quoted_list(entries)
            ),
        };
        let name = self.main.name.as_ref().map_or_else(String::new, |name| format!(" `{name}`"));
        Problem::new(format!("the schedule{name} has no entry point `{entry}`"), help)
            .at(Site::Value("entry".to_owned()))
    }

    /// The registered ops and extensions that this schedule names.
    pub(crate) fn registered_callbacks(&self) -> Result<Vec<Callback>, Problem> {
        let extensions = extensions();
        let mut found = Vec::new();
        for op in callbacks_of_kind(CallbackKind::TransformOp) {
            let name = format!("transform.{RUST_PREFIX}{}", op.name());
            for module in self.modules().filter(|module| module.mentions(&name)) {
                find_callback(CallbackKind::TransformOp, op.name(), None)?;
                let owns = |extension: &&Callback| {
                    extension.0.members.iter().any(|member| member.name() == op.name())
                };
                let owner = extensions.iter().find(owns);
                found.extend(owner);
                // As in a block, where the macro sees the op's path but not its extension.
                if owner.is_none() || matches!(module.code, Code::Tree(_)) {
                    found.push(op);
                }
            }
        }
        let is_named =
            |name: &&str| self.modules().any(|module| module.names_type_or_constraint(name));
        found.extend(
            extensions.iter().filter(|extension| extension.0.provides.iter().any(is_named)),
        );
        Ok(found)
    }

    fn to_json(&self, module: impl Fn(&Module) -> Value) -> Value {
        let mut step = json!(self.options);
        step["transform"] = module(&self.main);
        if !self.libraries.is_empty() {
            step["libraries"] = self.libraries.iter().map(module).collect();
        }
        step
    }

    pub(crate) fn declaration(&self) -> Value {
        self.to_json(|module| module.digest().into())
    }

    pub(crate) fn to_file_json(&self) -> Value {
        self.to_json(|module| json!(StoredModule::of(module, false)))
    }

    pub(crate) fn to_block_json(&self) -> Value {
        self.to_json(|module| json!(StoredModule::of(module, true)))
    }

    pub(crate) fn from_file_json(mut fields: Map<String, Value>) -> Result<Self, Problem> {
        let main: StoredModule =
            serde_json::from_value(fields.remove("transform").into()).map_err(malformed)?;
        let libraries: Option<Vec<StoredModule>> =
            serde_json::from_value(fields.remove("libraries").into()).map_err(malformed)?;
        Ok(Self {
            main: main.restore()?,
            libraries: libraries
                .into_iter()
                .flatten()
                .map(StoredModule::restore)
                .collect::<Result<_, _>>()?,
            options: serde_json::from_value(fields.into()).map_err(malformed)?,
            runs_first: false,
        })
    }
}
