//! What a check has found.

use std::fmt;

/// A step that changes what a function does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// The function, unless the step itself fails.
    pub function: Option<String>,
    /// The step's path, such as `kernel > func.func > cse`.
    pub step: String,
    /// The pattern or the fold after which the result is wrong, if the step has those.
    pub rewrite: Option<String>,
    /// Each argument's type and elements.
    pub arguments: Vec<String>,
    /// What differs, such as `element [1] of result 1`.
    pub place: String,
    /// The reference's value.
    pub expected: String,
    /// The value after the step, or how the call or the step failed.
    pub found: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { function, step, rewrite, arguments, place, expected, found } = self;
        match function {
            Some(function) => {
                writeln!(formatter, "the step `{step}` changes the result of `{function}`")?
            }
            None => {
                writeln!(formatter, "the step `{step}` fails on a program that the reference runs")?
            }
        }
        if let Some(rewrite) = rewrite {
            writeln!(formatter, "  by: {rewrite}")?;
        }
        if function.is_none() {
            return write!(formatter, "  with: {found}");
        }
        for (position, argument) in (1..).zip(arguments) {
            writeln!(formatter, "  argument {position}: {argument}")?;
        }
        write!(formatter, "  in: {place}\n  reference: {expected}\n  after the step: {found}")
    }
}

/// The result of a [`PlanCheck`](crate::testing::PlanCheck), or of [`check_rules`](crate::testing::check_rules).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckReport {
    /// For each function that differs, the first step that changes it. It is empty if all agree.
    pub differences: Vec<Difference>,
    /// The functions or the rules that were compared.
    pub functions: Vec<String>,
    /// How many calls of them were compared, after each step.
    pub compared: usize,
    /// How many calls were dropped, because the reference has no defined result for their arguments.
    pub dropped: usize,
    /// Each function and step that could not be checked, and why.
    pub unchecked: Vec<String>,
}
