//! A compiler's parameters as the registry knows them, and reading their values from text.

use crate::config::from_option::FromOption;
use crate::config::option_spec::OptionSpec;
use crate::config::option_value::OptionValue;
use crate::steps::pipeline::options::{read_value, split_options};
use crate::steps::step::Given;
use crate::support::error::{PlanError, Problem};
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

/// A parameter of a compiler. It displays as `level: u8 = 2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    name: &'static str,
    type_name: &'static str,
    default: Option<&'static str>,
}

#[doc(hidden)]
pub const fn new_parameter(
    name: &'static str,
    type_name: &'static str,
    default: Option<&'static str>,
) -> Parameter {
    Parameter { name, type_name, default }
}

impl Parameter {
    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its type, as the source writes it.
    pub fn type_name(&self) -> &'static str {
        self.type_name
    }

    /// The expression in its `#[default(..)]`. For an `Option` without one, it is `None`.
    pub fn default(&self) -> Option<&'static str> {
        self.default
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.name, self.type_name)?;
        self.default.as_ref().map_or(Ok(()), |default| write!(formatter, " = {default}"))
    }
}

/// The text that is given for some of a compiler's parameters. `None` is a name with no `=`.
#[doc(hidden)]
pub struct Arguments {
    compiler: &'static str,
    given: BTreeMap<&'static str, Option<String>>,
}

/// Reads a value, or says what to give instead.
type Reader<T> = fn(Option<&str>) -> Result<T, String>;

impl Arguments {
    pub fn none(compiler: &'static str) -> Self {
        Self { compiler, given: BTreeMap::new() }
    }

    /// Reads `level=3 unroll`, by the rules for a pass's options.
    pub(super) fn parse(
        compiler: &'static str,
        parameters: &[Parameter],
        text: &str,
    ) -> Result<Self, PlanError> {
        let mut arguments = Self::none(compiler);
        let mut problems = Vec::new();
        for (key, value) in split_options(text) {
            let Given::Text(value) = value else { continue };
            match parameters.iter().find(|parameter| parameter.name == key.replace('-', "_")) {
                None => {
                    let message = format!("`{compiler}` has no parameter `{key}`");
                    problems.push(Problem::unknown(
                        message,
                        &key,
                        parameters.iter().map(Parameter::name),
                    ));
                }
                Some(parameter) if arguments.given.insert(parameter.name, value).is_some() => {
                    problems.push(Problem::new(
                        format!("parameter `{key}` of `{compiler}` is given twice"),
                        "keep one of them",
                    ));
                }
                Some(_) => {}
            }
        }
        PlanError::check(problems).map(|()| arguments)
    }

    #[doc(hidden)]
    pub fn get<T>(
        &self,
        name: &str,
        read: Reader<T>,
        default: Option<fn() -> T>,
    ) -> Result<T, PlanError> {
        let compiler = self.compiler;
        let Some(text) = self.given.get(name) else {
            let help = format!(
                "write `{compiler}{{{name}=VALUE}}`, or give the parameter a `#[default(..)]`"
            );
            let missing = || {
                Problem::new(format!("`{compiler}` needs a value for its parameter `{name}`"), help)
                    .into()
            };
            return default.map(|default| default()).ok_or_else(missing);
        };
        read(text.as_deref()).map_err(|help| {
            let text = text.as_deref().unwrap_or_default();
            let help = if text.contains(',') && text.contains('=') {
                "spaces separate arguments, not commas".to_owned()
            } else {
                help
            };
            Problem::new(format!("parameter `{name}` of `{compiler}` cannot be `{text}`"), help)
                .into()
        })
    }
}

/// A parameter may have any type. Generated code calls `reader` on `&&&&Probe`, and method lookup
/// picks the first of the four traits below that the type qualifies for.
#[doc(hidden)]
pub struct Probe<T>(pub PhantomData<T>);

fn parsed<T: FromStr<Err: fmt::Display>>(text: Option<&str>) -> Result<T, String> {
    text.unwrap_or_default().parse().map_err(|cause: T::Err| cause.to_string())
}

#[doc(hidden)]
pub trait ReadAsOption<T> {
    fn reader(&self) -> Reader<T>;
}

impl<T: FromOption> ReadAsOption<T> for &&&Probe<T> {
    fn reader(&self) -> Reader<T> {
        |text| {
            let spec = OptionSpec::of::<T>("", false);
            let value = text.map_or(OptionValue::Bool(true), |text| read_value(&spec, text));
            let value = spec.check("", value).ok().and_then(|value| T::from_option(Some(&value)));
            value.ok_or_else(|| format!("give {}", spec.description().as_str()))
        }
    }
}

#[doc(hidden)]
pub trait ReadFromStr<T> {
    fn reader(&self) -> Reader<T>;
}

impl<T: FromStr<Err: fmt::Display>> ReadFromStr<T> for &&Probe<T> {
    fn reader(&self) -> Reader<T> {
        parsed
    }
}

#[doc(hidden)]
pub trait ReadOptional<T> {
    fn reader(&self) -> Reader<T>;
}

impl<T: FromStr<Err: fmt::Display>> ReadOptional<Option<T>> for &Probe<Option<T>> {
    fn reader(&self) -> Reader<Option<T>> {
        |text| parsed(text).map(Some)
    }
}

#[doc(hidden)]
pub trait ReadNothing<T> {
    fn reader(&self) -> Reader<T>;
}

impl<T> ReadNothing<T> for Probe<T> {
    fn reader(&self) -> Reader<T> {
        |_| {
            Err("implement `FromStr` for its type, with an error that implements `Display`"
                .to_owned())
        }
    }
}
