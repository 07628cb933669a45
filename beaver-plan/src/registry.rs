//! The compilers and callbacks that are declared anywhere in this program.

use crate::callback::{Callback, Kind, Version};
use crate::error::{PlanError, Problem, quoted_list};
use crate::plan::Plan;
use std::fmt;

/// A compiler that `defcompiler!` declared.
#[derive(Clone, Copy)]
pub struct Compiler {
    name: &'static str,
    module: &'static str,
    build: fn() -> Result<Plan, PlanError>,
}

inventory::collect!(Compiler);
inventory::collect!(Callback);

#[doc(hidden)]
pub const fn new_compiler(
    name: &'static str,
    module: &'static str,
    build: fn() -> Result<Plan, PlanError>,
) -> Compiler {
    Compiler { name, module, build }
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

    /// Its plan. Only the expression form can fail.
    pub fn plan(&self) -> Result<Plan, PlanError> {
        (self.build)()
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
    let mut compilers: Vec<_> = inventory::iter::<Compiler>().copied().collect();
    compilers.sort_by_key(|compiler| (compiler.name, compiler.module));
    compilers
}

/// The compiler called `name`. Where two share a name, give more of the path, as in `gpu::kernel`.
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

pub(crate) fn callbacks() -> Vec<Callback> {
    let mut callbacks: Vec<_> = inventory::iter::<Callback>().copied().collect();
    callbacks.sort_by_key(|callback| {
        (callback.name(), callback.version(), callback.0.file, callback.0.line)
    });
    callbacks
}

pub(crate) fn of_kind(kind: Kind) -> Vec<Callback> {
    callbacks().into_iter().filter(|callback| callback.0.kind == kind).collect()
}

/// Every declared Rust pass, inline ones included, sorted by name.
pub fn passes() -> Vec<Callback> {
    of_kind(Kind::Pass)
}

/// Every declared extension of the Transform dialect, sorted by name.
pub fn extensions() -> Vec<Callback> {
    of_kind(Kind::Extension)
}

/// Reports every name that two compilers, or two callbacks, share.
///
/// Looking up such a name is an error too, so link order never decides which one is meant.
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

/// The callback with this name, if any has it. A clash or another version is an error.
pub(crate) fn find(
    kind: Kind,
    name: &str,
    version: Option<&Version>,
) -> Result<Option<Callback>, Problem> {
    let named: Vec<_> =
        of_kind(kind).into_iter().filter(|callback| callback.name() == name).collect();
    let matching: Vec<_> = named
        .iter()
        .copied()
        .filter(|callback| version.is_none_or(|version| callback.version() == *version))
        .collect();
    match (&matching[..], version) {
        ([callback], _) => Ok(Some(*callback)),
        ([], Some(version)) if !named.is_empty() => Err(Problem::new(
            format!(
                "the plan needs version {} of `{name}`, and this program has version {}",
                version.to_json(),
                named[0].version().to_json()
            ),
            "load it with the program that saved it, or save the plan again",
        )),
        ([], _) => Ok(None),
        _ => Err(callback_clash(&matching)),
    }
}

fn compiler_clash(same: &[Compiler]) -> Problem {
    let paths = quoted_list(same.iter().map(Compiler::path));
    Problem::new(
        format!("several compilers are named `{}`: {paths}", same[0].name),
        "rename one, or use its path",
    )
}

fn callback_clash(same: &[Callback]) -> Problem {
    let places: Vec<_> =
        same.iter().map(|callback| format!("{}:{}", callback.0.file, callback.0.line)).collect();
    Problem::new(
        format!("several callbacks are named `{}`: at {}", same[0].name(), places.join(" and ")),
        "rename one",
    )
}
