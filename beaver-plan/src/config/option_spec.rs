//! Decides whether a value fits an option. The check is a `const fn`, so that the macro and the builder share it
//! and cannot disagree.

use super::option_value::OptionValue;
use crate::support::const_text::{ConstProblem, ConstText, contains};
use crate::support::error::Problem;

/// The type of an option, or of each element of a list option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Shape<'a> {
    Bool,
    Integer {
        min: i128,
        max: i128,
    },
    Float,
    Text,
    /// Names a file or directory, whose contents belong in the cache key.
    Path,
    Enum(&'a [&'a str]),
    Pipeline,
}

/// One option of a pass.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct OptionSpec<'a> {
    pub name: &'a str,
    pub shape: Shape<'a>,
    pub list: bool,
    pub required: bool,
}

/// An [`OptionValue`] in the form that a constant expression can hold.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Literal<'a> {
    Bool,
    Integer(i128),
    Float(f64),
    Text(&'a str),
    List(&'a [Literal<'a>]),
}

/// What turns a value that fits an option into the one value that the identity knows.
#[derive(Clone, Copy)]
pub(crate) struct Conversion {
    /// A lone element stands for a list of one, as in pipeline text.
    pub(crate) to_list: bool,
    /// An integer stands for the float of the same value.
    pub(crate) to_float: bool,
}

impl Shape<'_> {
    const fn accepts(self, value: Literal<'_>) -> bool {
        match (self, value) {
            (Self::Bool, Literal::Bool)
            | (Self::Float, Literal::Integer(_))
            | (Self::Text | Self::Path, Literal::Text(_)) => true,
            (Self::Integer { min, max }, Literal::Integer(value)) => min <= value && value <= max,
            (Self::Float, Literal::Float(value)) => value.is_finite(),
            (Self::Enum(cases), Literal::Text(case)) => contains(cases, case),
            _ => false,
        }
    }
}

impl OptionSpec<'_> {
    /// Decides whether `value` fits. If it does not, the error has the position of the element that
    /// is at fault, or `None` if the value is wrong as a whole.
    pub(crate) const fn fit(&self, value: Literal<'_>) -> Result<Conversion, Option<usize>> {
        let to_float = matches!(self.shape, Shape::Float);
        match value {
            Literal::List(items) if self.list => {
                let mut position = 0;
                while position < items.len() {
                    if !self.shape.accepts(items[position]) {
                        return Err(Some(position));
                    }
                    position += 1;
                }
                Ok(Conversion { to_list: false, to_float })
            }
            _ if self.shape.accepts(value) => Ok(Conversion { to_list: self.list, to_float }),
            _ => Err(None),
        }
    }

    /// The type in words.
    pub const fn description(&self) -> ConstText {
        let text = ConstText::of(&[if self.list { "a list, each " } else { "" }]);
        match self.shape {
            Shape::Bool => text.then(&["`true` or `false`"]),
            Shape::Integer { min, .. } if min == i64::MIN as i128 => text.then(&["an integer"]),
            Shape::Integer { min, max } => {
                text.then(&["an integer from "]).number(min).then(&[" to "]).number(max)
            }
            Shape::Float => text.then(&["a number"]),
            Shape::Text => text.then(&["a string"]),
            Shape::Path => text.then(&["a path"]),
            Shape::Pipeline => text.then(&["pipeline text"]),
            Shape::Enum(mut cases) => {
                let mut text = text;
                let mut lead = "one of `";
                while let [case, rest @ ..] = cases {
                    (text, cases, lead) = (text.then(&[lead, case, "`"]), rest, ", `");
                }
                text
            }
        }
    }

    /// The mistake of leaving this option out of `pass`, which requires it.
    pub(crate) const fn missing(&self, pass: &str) -> ConstProblem {
        ConstProblem::new(
            &["`", pass, "` needs option `", self.name, "`"],
            &["give ", self.description().as_str()],
        )
    }

    /// Returns `value` as the identity knows it, if it fits.
    pub(crate) fn check(&self, pass: &str, value: OptionValue) -> Result<OptionValue, Problem> {
        let items = if let OptionValue::List(items) = &value { &items[..] } else { &[] };
        let literals: Vec<_> = items.iter().map(|item| literal(item, &[])).collect();
        let Conversion { to_list, to_float } = self
            .fit(literal(&value, &literals))
            .map_err(|position| self.misfit(pass, position.map_or(&value, |at| &items[at])))?;
        let value = if to_float { value.with_floats() } else { value };
        Ok(if to_list { OptionValue::List(vec![value]) } else { value })
    }

    fn misfit(&self, pass: &str, value: &OptionValue) -> Problem {
        let shown = match (self.shape, value) {
            (Shape::Enum(cases), OptionValue::Text(case)) => {
                let message =
                    format!("`{case}` is not a value of option `{}` of `{pass}`", self.name);
                return Problem::unknown(message, case, cases.iter().copied());
            }
            (_, OptionValue::Integer(value)) => value.to_string(),
            (_, OptionValue::Float(value)) => format!("{value:?}"),
            (_, other) => other.to_json().to_string(),
        };
        let help = match value {
            OptionValue::Text(text) if text.contains(',') && text.contains('=') => {
                "in pipeline text, spaces separate options, not commas".to_owned()
            }
            _ => format!("give {}", self.description().as_str()),
        };
        Problem::new(format!("option `{}` of `{pass}` cannot be {shown}", self.name), help)
    }
}

/// `items` are the elements of `value`, if that is a list.
fn literal<'a>(value: &'a OptionValue, items: &'a [Literal<'a>]) -> Literal<'a> {
    match value {
        OptionValue::Bool(_) => Literal::Bool,
        OptionValue::Integer(value) => Literal::Integer(*value),
        OptionValue::Float(value) => Literal::Float(*value),
        OptionValue::Text(text) => Literal::Text(text),
        OptionValue::List(_) => Literal::List(items),
    }
}
