//! Why a plan was refused, with a remedy for each mistake.

use std::fmt;
use std::sync::Arc;

/// What kind of mistake a [`PlanError`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlanErrorKind {
    /// A step, an option's value, a setting, a schedule or a dialect cannot be used as it is given.
    Invalid,
    /// No pass, option, scope, callback or compiler has this name.
    UnknownName,
    /// One name stands for two different things.
    Conflict,
    /// The plan nests deeper than its [`Limits`](crate::Limits) allow.
    Limit,
    /// A file could not be read or written. The error's source says why.
    Io,
    /// A file is not what its kind must be.
    Damaged,
    /// A file has a format that only a later release reads.
    NewerFormat,
    /// The program's callbacks or compilers differ from those that a lock file or a plan file records.
    OutOfDate,
}

/// One or more mistakes in a plan, or in a plan, lock or choices file.
#[derive(Clone, PartialEq, Eq)]
pub struct PlanError {
    problems: Vec<Problem>,
}

impl PlanError {
    /// The kind of the first mistake.
    pub fn kind(&self) -> PlanErrorKind {
        self.problems.first().map_or(PlanErrorKind::Invalid, |problem| problem.kind)
    }

    /// One message for each mistake, with its remedy.
    pub fn messages(&self) -> Vec<String> {
        self.problems.iter().map(ToString::to_string).collect()
    }

    #[doc(hidden)]
    pub fn into_problems(self) -> Vec<Problem> {
        self.problems
    }

    pub(crate) fn check(problems: Vec<Problem>) -> Result<(), Self> {
        if problems.is_empty() { Ok(()) } else { Err(Self { problems }) }
    }

    pub(crate) fn in_file(mut self, path: &std::path::Path) -> Self {
        for problem in &mut self.problems {
            problem.message = format!("{}: {}", path.display(), problem.message);
        }
        self
    }
}

impl From<Problem> for PlanError {
    fn from(problem: Problem) -> Self {
        Self { problems: vec![problem] }
    }
}

impl fmt::Display for PlanError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.messages().join("\n"))
    }
}

// `unwrap` and a failing `main` print `Debug`, and their reader needs the remedy too.
impl fmt::Debug for PlanError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for PlanError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.problems.iter().find_map(|problem| problem.cause.as_ref()).map(Cause::get)
    }
}

/// The error that led to one of Beaver's. It is wrapped so that what holds it can still be cloned,
/// compared and kept across a panic.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Cause(Arc<dyn std::error::Error + Send + Sync>);

impl Cause {
    pub fn new(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self(error.into().into())
    }

    pub fn get(&self) -> &(dyn std::error::Error + 'static) {
        &*self.0
    }
}

impl PartialEq for Cause {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_string() == other.0.to_string()
    }
}

impl Eq for Cause {}

// Beaver only ever reads a cause, so a panic cannot leave one half changed.
impl std::panic::UnwindSafe for Cause {}
impl std::panic::RefUnwindSafe for Cause {}

/// The part of a step or setting that is wrong, which the macro turns into a span.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub enum Site {
    #[default]
    Name,
    Key(String),
    Value(String),
}

/// One mistake.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Problem {
    pub message: String,
    pub help: String,
    pub site: Site,
    pub kind: PlanErrorKind,
    cause: Option<Cause>,
}

impl Problem {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: help.into(),
            site: Site::Name,
            kind: PlanErrorKind::Invalid,
            cause: None,
        }
    }

    /// A name that is not among `known`: suggests the nearest, or else lists them.
    pub fn unknown<'a>(
        message: impl Into<String>,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let known: Vec<_> = known.into_iter().collect();
        let help = match closest(name, known.iter().copied()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if known.is_empty() => "there are none, so remove it".to_owned(),
            None => format!("choose from {}", quoted_list(known)),
        };
        Self::new(message, help).of_kind(PlanErrorKind::UnknownName)
    }

    pub(crate) fn of_kind(self, kind: PlanErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub fn caused_by(self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { cause: Some(Cause::new(cause)), ..self }
    }

    pub fn at(self, site: Site) -> Self {
        Self { site, ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}\nhelp: {}", self.message, self.help)
    }
}

/// The candidate that `name` is most likely a misspelling of.
#[doc(hidden)]
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // No real name is this long, and the distance is quadratic.
    if name.len() > 200 {
        return None;
    }
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= name.len().div_ceil(3))
        .min()
        .map(|(_, candidate)| candidate)
}

/// Formats names as `` `a`, `b` ``.
#[doc(hidden)]
pub fn quoted_list(names: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    names.join(", ")
}
