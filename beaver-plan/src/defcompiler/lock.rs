//! `beaver.lock`, which catches a callback that changed without a new version.

use super::compilers::{check_names, compilers};
use crate::callbacks::callback::Callback;
use crate::callbacks::registered::callbacks;
use crate::support::error::{PlanError, PlanErrorKind, Problem};
use crate::support::stored;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

/// Format 2 adds `parameters`. A lock that has none is still written in format 1.
const FORMAT: u64 = 2;
const UPDATE: &str = "run the test again with `BEAVER_LOCK=update`, and commit the lock file";

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Lock {
    format: u64,
    /// Name to version to fingerprint. Old versions stay, so that none is reused for other code.
    callbacks: BTreeMap<String, BTreeMap<String, String>>,
    /// Name to identity.
    compilers: BTreeMap<String, String>,
    /// By name, the compilers that have parameters. `compilers` has their identity at the defaults.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    parameters: BTreeMap<String, Parameterised>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameterised {
    parameters: Vec<String>,
    fingerprint: String,
}

impl Lock {
    fn load(path: &Path) -> Result<Self, PlanError> {
        stored::parse_versioned(&stored::read_file(path)?, "lock", FORMAT, 8)
            .map_err(|error| error.in_file(path))
    }
}

/// A dialect with no callbacks has no code to forget a version for, and its digest is in each identity.
fn locked_callbacks() -> Vec<Callback> {
    callbacks()
        .into_iter()
        .filter(|callback| callback.0.dialect.is_none() || !callback.fingerprint().is_empty())
        .collect()
}

/// As JSON, so that `3` and `"3"` stay apart.
fn version_key(callback: &Callback) -> String {
    callback.version().to_json().to_string()
}

/// Stock plans are left out, so that a release that adds one fails nobody's test.
fn identities() -> Result<BTreeMap<String, String>, PlanError> {
    let own =
        compilers().into_iter().filter(|compiler| !compiler.is_stock() && compiler.has_defaults());
    own.map(|compiler| Ok((compiler.name().to_owned(), compiler.plan()?.identity().to_string())))
        .collect()
}

fn parameterised() -> impl Iterator<Item = (String, Parameterised)> {
    let own = compilers()
        .into_iter()
        .filter(|compiler| !compiler.is_stock() && !compiler.parameters().is_empty());
    own.map(|compiler| {
        let parameters = compiler.parameters().iter().map(ToString::to_string).collect();
        (
            compiler.name().to_owned(),
            Parameterised { parameters, fingerprint: compiler.fingerprint.to_owned() },
        )
    })
}

fn out_of_date(message: String) -> Problem {
    Problem::new(message, UPDATE).of_kind(PlanErrorKind::OutOfDate)
}

fn unbumped(callback: &Callback) -> Problem {
    let name = callback.name();
    Problem::new(
        format!("`{name}` changed but is still version {}", callback.version()),
        format!(
            "raise its `#[version]` ({}:{}); if its behaviour is unchanged, say so with `BEAVER_LOCK=unchanged:{name}`",
            callback.0.file, callback.0.line
        ),
    ).of_kind(PlanErrorKind::OutOfDate)
}

/// Checks this program's callbacks and compilers against the lock file at `path`.
///
/// Call it from a test: `check_lock("beaver.lock").unwrap()`. With `BEAVER_LOCK=update` in the
/// environment it calls [`update_lock`] first, and `BEAVER_LOCK=unchanged:a,b` also vouches for
/// the callbacks `a` and `b`.
///
/// # Errors
///
/// If the file is missing or damaged, a name is shared, or a callback or a compiler differs from its record.
pub fn check_lock(path: impl AsRef<Path>) -> Result<(), PlanError> {
    let path = path.as_ref();
    match std::env::var("BEAVER_LOCK").unwrap_or_default().as_str() {
        "" => {}
        "update" => update_lock(path, &[])?,
        request => {
            let names = request.strip_prefix("unchanged:").ok_or_else(|| {
                Problem::new(
                    format!("`BEAVER_LOCK={request}` means nothing"),
                    "set it to `update` or `unchanged:NAME`",
                )
            })?;
            update_lock(path, &names.split(',').map(str::trim).collect::<Vec<_>>())?;
        }
    }
    if !path.exists() {
        return Err(out_of_date(format!("there is no lock file at {}", path.display())).into());
    }
    check_names()?;
    let lock = Lock::load(path)?;
    let mut problems = Vec::new();
    for callback in locked_callbacks() {
        let (name, version) = (callback.name(), callback.version());
        match lock.callbacks.get(name).and_then(|versions| versions.get(&version_key(&callback))) {
            Some(fingerprint) if fingerprint == callback.fingerprint() => {}
            Some(_) => problems.push(unbumped(&callback)),
            None => problems.push(out_of_date(format!(
                "version {version} of `{name}` is not in the lock file"
            ))),
        }
    }
    for (name, identity) in identities()? {
        let message = match lock.compilers.get(&name) {
            Some(locked) if *locked == identity => continue,
            Some(locked) => format!("the identity of `{name}` changed from {locked} to {identity}"),
            None => format!("the compiler `{name}` is not in the lock file"),
        };
        problems.push(out_of_date(message));
    }
    for (name, now) in parameterised() {
        problems.push(out_of_date(match lock.parameters.get(&name) {
            Some(locked) if *locked == now => continue,
            Some(locked) if locked.parameters == now.parameters => {
                format!("the steps of `{name}` changed")
            }
            Some(locked) => format!(
                "the parameters of `{name}` changed from `{}` to `{}`",
                locked.parameters.join(", "),
                now.parameters.join(", ")
            ),
            None => format!("the parameters of `{name}` are not in the lock file"),
        }));
    }
    PlanError::check(problems)
}

/// Records this program's callbacks and compilers in the lock file at `path`.
///
/// A new fingerprint under a recorded version is refused, and the file left as it was, unless
/// `unchanged` names the callback. Entries that this program lacks are kept, since several
/// programs may share the file.
///
/// # Errors
///
/// If a callback changed under a recorded version, a name is unknown or shared, or the file cannot be read or
/// written.
pub fn update_lock(path: impl AsRef<Path>, unchanged: &[&str]) -> Result<(), PlanError> {
    let path = path.as_ref();
    check_names()?;
    let mut lock = if path.exists() { Lock::load(path)? } else { Lock::default() };
    let callbacks = locked_callbacks();
    let names = || callbacks.iter().map(Callback::name);
    let unknown = unchanged.iter().filter(|name| !names().any(|known| known == **name));
    let mut problems: Vec<_> = unknown
        .map(|name| Problem::unknown(format!("no callback is named `{name}`"), name, names()))
        .collect();
    for callback in &callbacks {
        let versions = lock.callbacks.entry(callback.name().to_owned()).or_default();
        let recorded = versions.insert(version_key(callback), callback.fingerprint().to_owned());
        if recorded.is_some_and(|old| old != callback.fingerprint())
            && !unchanged.contains(&callback.name())
        {
            problems.push(unbumped(callback));
        }
    }
    PlanError::check(problems)?;
    lock.parameters.extend(parameterised());
    lock.format = if lock.parameters.is_empty() { 1 } else { FORMAT };
    lock.compilers.extend(identities()?);
    stored::write_file(path, &stored::pretty(&serde_json::json!(lock)))
}
