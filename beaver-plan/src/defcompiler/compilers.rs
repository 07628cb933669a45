//! The compilers and callbacks that are declared anywhere in this program.

use super::parameters::{Arguments, Parameter};
use crate::callbacks::registered::{callback_clash, callbacks, is_inside_stock};
use crate::plans::plan::Plan;
use crate::support::error::{PlanError, PlanErrorKind, Problem, quoted_list};
use std::fmt;

/// A compiler that `defcompiler!` declared.
#[derive(Clone, Copy)]
pub struct Compiler {
    name: &'static str,
    module: &'static str,
    parameters: &'static [Parameter],
    /// A digest of its tokens, if it has parameters. No one identity covers all of its branches.
    pub(super) fingerprint: &'static str,
    build: fn(&Arguments) -> Result<Plan, PlanError>,
}

inventory::collect!(Compiler);

#[doc(hidden)]
pub const fn new_compiler(
    name: &'static str,
    module: &'static str,
    parameters: &'static [Parameter],
    fingerprint: &'static str,
    build: fn(&Arguments) -> Result<Plan, PlanError>,
) -> Compiler {
    Compiler { name, module, parameters, fingerprint, build }
}

impl Compiler {
    /// The name of its function.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The path of its function, from the crate's name on.
    pub fn path(&self) -> String {
        format!("{}::{}", self.module, self.name)
    }

    /// Its parameters, in order.
    pub fn parameters(&self) -> &'static [Parameter] {
        self.parameters
    }

    /// Its plan, with each parameter at its default.
    ///
    /// # Errors
    ///
    /// If a parameter has no default, or a value that is computed at run time makes the plan invalid.
    pub fn plan(&self) -> Result<Plan, PlanError> {
        self.plan_with("")
    }

    /// Its plan for arguments that are written like a pass's options, as in `level=3 unroll=true`.
    ///
    /// # Errors
    ///
    /// If an argument is unknown, missing or of the wrong type, or makes the plan invalid.
    pub fn plan_with(&self, arguments: &str) -> Result<Plan, PlanError> {
        (self.build)(&Arguments::parse(self.name, self.parameters, arguments)?)
    }

    /// Whether [`plan`](Self::plan) has a value for every parameter.
    #[doc(hidden)]
    pub fn has_defaults(&self) -> bool {
        self.parameters.iter().all(|parameter| parameter.default().is_some())
    }

    pub(crate) fn is_stock(&self) -> bool {
        self.module == "beaver_runtime::stock"
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.path())
    }
}

/// Every declared compiler, sorted by name.
pub fn compilers() -> Vec<Compiler> {
    let listed = inventory::iter::<Compiler>().filter(|compiler| !is_inside_stock(compiler.module));
    let mut compilers: Vec<_> = listed.copied().collect();
    compilers.sort_by_key(|compiler| (compiler.name, compiler.module));
    compilers
}

/// The compiler called `name`. Where two share a name, give more of the path, as in `gpu::kernel`.
///
/// # Errors
///
/// If no compiler has that name, or several do.
pub fn compiler(name: &str) -> Result<Compiler, PlanError> {
    let all = compilers();
    let suffix = format!("::{name}");
    let mut found: Vec<_> = all
        .iter()
        .copied()
        .filter(|compiler| format!("::{}", compiler.path()).ends_with(&suffix))
        .collect();
    // A later release may add a stock plan with a name that a user already has.
    if found.iter().any(|compiler| !compiler.is_stock()) {
        found.retain(|compiler| !compiler.is_stock());
    }
    match found[..] {
        [compiler] => Ok(compiler),
        [] => Err(Problem::unknown(
            format!("no compiler is named `{name}`"),
            name,
            all.iter().map(Compiler::name),
        )
        .into()),
        _ => Err(compiler_clash(&found).into()),
    }
}

/// Reports every name that two compilers, or two callbacks, share.
///
/// Looking up such a name is an error too, so link order never decides which one is meant.
///
/// # Errors
///
/// One mistake for each shared name.
pub fn check_names() -> Result<(), PlanError> {
    let compilers: Vec<_> =
        compilers().into_iter().filter(|compiler| !compiler.is_stock()).collect();
    let compilers = compilers
        .chunk_by(|a, b| a.name == b.name)
        .filter(|same| same.len() > 1)
        .map(compiler_clash);
    let callbacks = callbacks();
    let callbacks = callbacks
        .chunk_by(|a, b| a.name() == b.name())
        .filter(|same| same.len() > 1)
        .map(callback_clash);
    PlanError::check(compilers.chain(callbacks).collect())
}

fn compiler_clash(same: &[Compiler]) -> Problem {
    let paths = quoted_list(same.iter().map(Compiler::path));
    Problem::new(
        format!("several compilers are named `{}`: {paths}", same[0].name),
        "rename one, or use its path",
    )
    .of_kind(PlanErrorKind::Conflict)
}
