//! Why a plan was refused, with a remedy for each mistake.

use std::fmt;

/// One or more mistakes in a plan, or in a plan, lock or choices file.
#[derive(Clone, PartialEq, Eq)]
pub struct PlanError {
    problems: Vec<Problem>,
}

impl PlanError {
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

impl std::error::Error for PlanError {}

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
}

impl Problem {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into(), site: Site::Name }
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
        Self::new(message, help)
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
