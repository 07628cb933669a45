//! The values picked for a schedule's knobs and alternatives, and the file that keeps them.

use crate::support::error::PlanError;
use crate::support::stored;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

const FORMAT: u64 = 1;

/// The value of a knob, or the index of an alternative.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "a choice is an integer, `true`, `false` or a string")]
#[non_exhaustive]
pub enum Choice {
    /// An integer attribute, or the index of an alternative.
    Integer(i64),
    /// A boolean attribute.
    Bool(bool),
    /// A string attribute, or any other attribute as MLIR prints it.
    Text(String),
}

impl From<i64> for Choice {
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

impl From<bool> for Choice {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<&str> for Choice {
    fn from(value: &str) -> Self {
        Self::Text(value.to_owned())
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(formatter),
            Self::Bool(value) => value.fmt(formatter),
            Self::Text(value) => value.fmt(formatter),
        }
    }
}

/// Choices by the name of their knob or alternatives. Displays as `columns=64 rows=4`.
///
/// ```
/// use beaver_plan::{Choices, Plan};
///
/// let choices = Choices::new().with("rows", 4).with("vectorise", true);
/// assert_eq!(Choices::from_json(choices.to_json())?, choices);
/// assert_eq!(Plan::new().set_choices(&choices)?.choices().integer("rows"), Some(4));
/// # Ok::<(), beaver_plan::PlanError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Choices(pub(crate) BTreeMap<String, Choice>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ChoicesFile {
    #[serde(rename = "format")]
    _format: u64,
    choices: Choices,
}

impl Choices {
    /// No choices.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds or replaces a choice.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, choice: impl Into<Choice>) -> Self {
        self.0.insert(name.into(), choice.into());
        self
    }

    /// The choice for `name`.
    pub fn get(&self, name: &str) -> Option<&Choice> {
        self.0.get(name)
    }

    /// The choice for `name`, if it is an integer.
    pub fn integer(&self, name: &str) -> Option<i64> {
        match self.get(name)? {
            Choice::Integer(value) => Some(*value),
            _ => None,
        }
    }

    /// The choices, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Choice)> {
        self.0.iter().map(|(name, choice)| (name.as_str(), choice))
    }

    /// The contents of a choices file.
    pub fn to_json(&self) -> String {
        stored::pretty(&serde_json::json!({ "format": FORMAT, "choices": self }))
    }

    /// Reads the contents of a choices file.
    ///
    /// # Errors
    ///
    /// If the text is not a choices file, or has a newer format than this release reads.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, PlanError> {
        stored::parse_versioned(json.as_ref(), "choices", FORMAT, 8)
            .map(|file: ChoicesFile| file.choices)
    }

    /// Writes a choices file, atomically.
    ///
    /// # Errors
    ///
    /// If the file cannot be written. An existing one is then left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), PlanError> {
        stored::write_file(path.as_ref(), &self.to_json())
    }

    /// Reads a choices file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or as for [`from_json`](Self::from_json).
    pub fn load(path: impl AsRef<Path>) -> Result<Self, PlanError> {
        let path = path.as_ref();
        Self::from_json(stored::read_file(path)?).map_err(|error| error.in_file(path))
    }
}

impl<K: Into<String>, V: Into<Choice>> FromIterator<(K, V)> for Choices {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(choices: I) -> Self {
        Self(choices.into_iter().map(|(name, choice)| (name.into(), choice.into())).collect())
    }
}

impl fmt::Display for Choices {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> = self.iter().map(|(name, choice)| format!("{name}={choice}")).collect();
        formatter.pad(&pairs.join(" "))
    }
}
