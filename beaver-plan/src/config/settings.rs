//! The five settings of a plan.

use crate::support::error::{Problem, Site};
use crate::support::stored::is_default;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The op that a plan's top-level steps run on.
pub const ROOT: &str = "builtin.module";
/// The anchor of a pass or scope that takes any op.
pub const ANY: &str = "any";
/// Stands in place of an op's name in the scope whose steps see one function at a time.
pub const SEPARATELY: &str = "separately";

/// The machine that code is generated for. The default is the host, at level 3.
///
/// The triple, CPU and features are checked against LLVM when a plan is run.
///
/// ```
/// use beaver_plan::{Plan, Target};
///
/// let target = Target::new().with_triple("aarch64-unknown-linux-gnu").with_cpu("neoverse-n1");
/// assert_eq!(Plan::new().set_target(target.clone())?.target(), &target);
/// assert!(Plan::new().set_target(target.with_opt_level(4)).is_err());
/// # Ok::<(), beaver_plan::PlanError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Target {
    /// A triple such as `aarch64-unknown-linux-gnu`. Its data layout is attached before lowering.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub triple: Option<String>,
    /// A CPU name, or `native`. The default is `native` without a triple and generic with one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu: Option<String>,
    /// Features on top of the CPU's, such as `+avx2,-fma`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub features: Option<String>,
    /// LLVM's optimisation level, from 0 to 3.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opt_level: Option<u8>,
    /// How object files address code and data.
    #[serde(skip_serializing_if = "is_default")]
    pub relocation: Relocation,
    /// Files to link, such as a language's runtime: LLVM bitcode, objects and static libraries. They are read each
    /// time that code is generated, and the identity covers only their paths.
    #[serde(skip_serializing_if = "is_default")]
    pub link: Vec<String>,
    /// Arguments for the C compiler that links, such as `-lz`.
    #[serde(skip_serializing_if = "is_default")]
    pub link_args: Vec<String>,
    /// LLVM's passes in the syntax of `opt -passes`, in place of those of the level.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub llvm_passes: Option<String>,
}

/// The relocation model of object files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Relocation {
    /// Position-independent, for shared libraries and most executables.
    #[default]
    Pic,
    /// At fixed addresses.
    Static,
}

impl Target {
    /// The host, at level 3.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets [`triple`](Self::triple).
    #[must_use]
    pub fn with_triple(self, triple: impl Into<String>) -> Self {
        Self { triple: Some(triple.into()), ..self }
    }

    /// Sets [`cpu`](Self::cpu).
    #[must_use]
    pub fn with_cpu(self, cpu: impl Into<String>) -> Self {
        Self { cpu: Some(cpu.into()), ..self }
    }

    /// Sets [`features`](Self::features).
    #[must_use]
    pub fn with_features(self, features: impl Into<String>) -> Self {
        Self { features: Some(features.into()), ..self }
    }

    /// Sets [`opt_level`](Self::opt_level).
    #[must_use]
    pub fn with_opt_level(self, opt_level: u8) -> Self {
        Self { opt_level: Some(opt_level), ..self }
    }

    /// Sets [`relocation`](Self::relocation).
    #[must_use]
    pub fn with_relocation(self, relocation: Relocation) -> Self {
        Self { relocation, ..self }
    }

    /// Adds to [`link`](Self::link).
    #[must_use]
    pub fn with_link(mut self, path: impl Into<String>) -> Self {
        self.link.push(path.into());
        self
    }

    /// Adds to [`link_args`](Self::link_args).
    #[must_use]
    pub fn with_link_arg(mut self, argument: impl Into<String>) -> Self {
        self.link_args.push(argument.into());
        self
    }

    /// Sets [`llvm_passes`](Self::llvm_passes).
    #[must_use]
    pub fn with_llvm_passes(self, passes: impl Into<String>) -> Self {
        Self { llvm_passes: Some(passes.into()), ..self }
    }

    /// Whether it has a field that plan format 1 lacks.
    pub(crate) fn is_beyond_first_format(&self) -> bool {
        !self.link.is_empty() || !self.link_args.is_empty() || self.llvm_passes.is_some()
    }

    /// Drops what equals its default, so that stating a default leaves the identity alone.
    fn normalise(&mut self) {
        self.opt_level.take_if(|level| *level == 3);
        self.features.take_if(|features| features.is_empty());
        self.cpu.take_if(|cpu| cpu == "native" && self.triple.is_none());
    }

    #[doc(hidden)]
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut refuse = |key: &str, message: String, help: &str| {
            problems.push(Problem::new(message, help).at(Site::Value(key.to_owned())));
        };
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
        };
        if let Some(level) = self.opt_level.filter(|level| *level > 3) {
            refuse("opt_level", format!("there is no optimisation level {level}"), "choose 0 to 3");
        }
        if let Some(triple) = self.triple.as_ref().filter(|triple| !is_name(triple)) {
            let help = "write it like `aarch64-unknown-linux-gnu`";
            refuse("triple", format!("`{triple}` is not a target triple"), help);
        }
        if let Some(cpu) = self.cpu.as_ref().filter(|cpu| !is_name(cpu)) {
            refuse(
                "cpu",
                format!("`{cpu}` is not a CPU name"),
                "write `native`, or a name like `znver3`",
            );
        }
        for (key, texts) in [
            ("link", &self.link[..]),
            ("link_args", &self.link_args),
            ("llvm_passes", self.llvm_passes.as_slice()),
        ] {
            if texts.iter().any(|text| text.trim().is_empty() || text.contains('\0')) {
                refuse(
                    key,
                    format!("`{key}` has a text that is empty or holds a NUL"),
                    "leave that out",
                );
            }
        }
        for feature in self.features.iter().flat_map(|features| features.split_terminator(',')) {
            if !feature.strip_prefix(['+', '-']).is_some_and(is_name) {
                let help = "give each a sign and separate them by commas, like `+avx2,-fma`";
                refuse("features", format!("`{feature}` is not a CPU feature"), help);
            }
        }
        problems
    }
}

/// How the fresh MLIR context of each compile is set up.
///
/// ```
/// use beaver_plan::{ContextOptions, Plan};
///
/// let lenient = Plan::new().set_context_options(ContextOptions::new().with_allow_unregistered(true))?;
/// assert_eq!(Plan::new().diff(&lenient).added(), ["context.allow_unregistered = true"]);
/// # Ok::<(), beaver_plan::PlanError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ContextOptions {
    /// Whether nested scopes run on several threads. The default is `true`.
    #[serde(skip_serializing_if = "Clone::clone")]
    pub threading: bool,
    /// Whether ops of unknown dialects are accepted.
    #[serde(skip_serializing_if = "is_default")]
    pub allow_unregistered: bool,
    /// Dialects to load at once. Others load on demand.
    #[serde(skip_serializing_if = "is_default")]
    pub preload: BTreeSet<String>,
    /// Whether a diagnostic about an op has a note that prints the op.
    #[serde(skip_serializing_if = "is_default")]
    pub attach_op: bool,
    /// Whether a diagnostic has a note with the native stack trace.
    #[serde(skip_serializing_if = "is_default")]
    pub attach_stack_trace: bool,
}

impl Default for ContextOptions {
    fn default() -> Self {
        Self {
            threading: true,
            allow_unregistered: false,
            preload: BTreeSet::new(),
            attach_op: false,
            attach_stack_trace: false,
        }
    }
}

impl ContextOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets [`threading`](Self::threading).
    #[must_use]
    pub fn with_threading(self, threading: bool) -> Self {
        Self { threading, ..self }
    }

    /// Sets [`allow_unregistered`](Self::allow_unregistered).
    #[must_use]
    pub fn with_allow_unregistered(self, allow_unregistered: bool) -> Self {
        Self { allow_unregistered, ..self }
    }

    /// Sets [`preload`](Self::preload).
    #[must_use]
    pub fn with_preload(self, dialects: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { preload: dialects.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets [`attach_op`](Self::attach_op).
    #[must_use]
    pub fn with_attach_op(self, attach_op: bool) -> Self {
        Self { attach_op, ..self }
    }

    /// Sets [`attach_stack_trace`](Self::attach_stack_trace).
    #[must_use]
    pub fn with_attach_stack_trace(self, attach_stack_trace: bool) -> Self {
        Self { attach_stack_trace, ..self }
    }
}

/// Serialises as the settings' part of a declaration: whatever is at its default is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[doc(hidden)]
pub struct Settings {
    #[serde(skip_serializing_if = "is_default")]
    pub target: Target,
    #[serde(skip_serializing_if = "is_default")]
    pub schema_version: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub bytecode_version: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub context: ContextOptions,
    #[serde(skip_serializing_if = "is_default")]
    pub telemetry: BTreeMap<String, String>,
}

impl Settings {
    /// The bytecode version of a plan that names none. Identities leave it out, so it must stay as
    /// it is when MLIR's own default moves on.
    const DEFAULT_BYTECODE: u32 = 6;

    /// The newest bytecode version that the linked MLIR reads and writes.
    pub const NEWEST_BYTECODE: u32 = 6;

    /// The version in which the artifact is written.
    pub fn bytecode(&self) -> u32 {
        self.bytecode_version.unwrap_or(Self::DEFAULT_BYTECODE)
    }

    /// Normalises the settings and returns what is wrong with them.
    pub fn check(&mut self) -> Vec<Problem> {
        self.check_for(Self::NEWEST_BYTECODE)
    }

    fn check_for(&mut self, newest_bytecode: u32) -> Vec<Problem> {
        self.target.normalise();
        self.bytecode_version.take_if(|version| *version == Self::DEFAULT_BYTECODE);
        let mut problems = self.target.problems();
        if self.bytecode() > newest_bytecode {
            problems.push(Problem::new(
                format!("MLIR 22 cannot write bytecode version {}", self.bytecode()),
                format!("choose 0 to {newest_bytecode}"),
            ));
        }
        if self.schema_version.as_deref() == Some("") {
            problems.push(Problem::new(
                "the schema version is empty",
                "write one like `toy/v3`, or leave it out",
            ));
        }
        problems
    }
}

#[cfg(test)]
mod tests {
    use crate::config::settings::Settings;

    #[test]
    fn a_newer_bytecode_version_changes_no_released_declaration() {
        let under_newer_mlir = |bytecode_version| {
            let mut settings = Settings { bytecode_version, ..Settings::default() };
            assert_eq!(settings.check_for(7), []);
            (serde_json::json!(settings).to_string(), settings.bytecode())
        };
        assert_eq!(under_newer_mlir(None), ("{}".to_owned(), 6));
        assert_eq!(under_newer_mlir(Some(6)), ("{}".to_owned(), 6));
        assert_eq!(under_newer_mlir(Some(7)), (r#"{"bytecode_version":7}"#.to_owned(), 7));
    }
}
