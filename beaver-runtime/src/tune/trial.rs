//! The results of a search: what became of each candidate, and which was best.

use crate::support::{Error, ErrorKind, Result};
use beaver_plan::Choices;
use serde::{Deserialize, Serialize};

/// What became of one candidate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    /// It is right. This is its time in seconds, or what the evaluator said.
    Cost(f64),
    /// Its results differ from the unscheduled ones, in this way.
    Wrong(String),
    /// It did not compile, crashed or ran out of time.
    Failed(String),
}

/// One candidate and its outcome.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// The candidate.
    pub choices: Choices,
    /// How it did.
    pub outcome: Outcome,
    /// Whether that is an earlier measurement of the same code on this kind of CPU.
    pub is_cached: bool,
}

impl Trial {
    /// Its cost, if it is right.
    pub fn cost(&self) -> Option<f64> {
        if let Outcome::Cost(cost) = self.outcome { Some(cost) } else { None }
    }
}

/// The result of a search.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuning {
    /// The candidates that were tried, best first.
    pub trials: Vec<Trial>,
    /// Whether the search was cancelled before it had tried all that it meant to.
    pub is_cancelled: bool,
}

impl Tuning {
    /// The best choices, for [`set_choices`](crate::Plan::set_choices) or [`Choices::save`].
    ///
    /// # Errors
    ///
    /// If no candidate was right.
    pub fn best(&self) -> Result<&Choices> {
        let reason = match self.trials.first() {
            Some(Trial { choices, outcome: Outcome::Cost(_), .. }) => return Ok(choices),
            Some(Trial {
                choices,
                outcome: Outcome::Wrong(reason) | Outcome::Failed(reason),
                ..
            }) => format!("for `{choices}`, {reason}"),
            None => "none was tried".to_owned(),
        };
        Err(Error::new(ErrorKind::Tuning, format!("no candidate works: {reason}"))
            .with_help("compile one candidate by itself to see its whole error"))
    }
}
