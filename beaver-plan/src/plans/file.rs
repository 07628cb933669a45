//! Plan files: the declaration, with schedules and dialects whole instead of by digest.

use super::migrate::replace_removed_plans;
use super::plan::{Plan, parts};
use crate::callbacks::callback::{Callback, CallbackKind};
use crate::callbacks::registered::find_callback;
use crate::callbacks::version::Version;
use crate::config::choices::Choices;
use crate::config::option_value::OptionValue;
use crate::definitions::dialect::value::Dialect;
use crate::definitions::schedule::value::Schedule;
use crate::identity::json::Form;
use crate::identity::parts::PlanParts;
use crate::identity::writer::use_declaration;
use crate::steps::step::{Draft, Given, Step, new_step};
use crate::support::canonical::canonical;
use crate::support::error::{PlanError, PlanErrorKind, Problem};
use crate::support::limits::Limits;
use crate::support::stored;
use crate::support::stored::malformed;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::path::Path;

/// Format 2 adds declared dialects, `separately` and what a target links. A plan with none of them is still written in format 1.
const FORMAT: u64 = 2;

impl Plan {
    /// The contents of a plan file. Callbacks appear by name and version.
    pub fn to_json(&self) -> String {
        let compact = parts(self).to_json(Form::File);
        self.with_stack(|| {
            let mut file: Value = stored::parse(&compact).expect("Beaver writes valid JSON");
            let PlanParts { uses, steps, settings, .. } = parts(self);
            if uses.values().any(|used| used.kind == CallbackKind::Dialect)
                || settings.target.is_beyond_first_format()
                || steps.iter().any(|step| step.separate_steps().is_some())
            {
                file["format"] = FORMAT.into();
            }
            stored::pretty(&file)
        })
    }

    /// Reads the contents of a plan file, finding its callbacks among those that this program declares.
    ///
    /// # Errors
    ///
    /// If the text is not a plan file, has a newer format, or needs a callback that this program lacks in that
    /// version.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, PlanError> {
        Self::from_json_with_limits(json, Limits::default())
    }

    /// Like [`from_json`](Self::from_json), for a plan whose scopes nest deeper than the default allows.
    ///
    /// # Errors
    ///
    /// As for [`from_json`](Self::from_json).
    pub fn from_json_with_limits(
        json: impl AsRef<[u8]>,
        limits: Limits,
    ) -> Result<Self, PlanError> {
        // A pipeline in an option takes four brackets a level, and a schedule's tree takes some more.
        let depth = limits.pipeline_nesting.saturating_mul(4).saturating_add(Schedule::FILE_DEPTH);
        limits.with_plan_stack(|| {
            let fields = stored::parse_versioned(json.as_ref(), "plan", FORMAT, depth)?;
            Plan::with_limits(limits).change(|parts| read_plan(Fields(fields), parts))
        })
    }

    /// Writes a plan file, atomically.
    ///
    /// # Errors
    ///
    /// If the file cannot be written. An existing one is then left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), PlanError> {
        stored::write_file(path.as_ref(), &self.to_json())
    }

    /// Reads a plan file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or as for [`from_json`](Self::from_json).
    pub fn load(path: impl AsRef<Path>) -> Result<Self, PlanError> {
        let path = path.as_ref();
        Self::from_json(stored::read_file(path)?).map_err(|error| error.in_file(path))
    }
}

/// An object whose fields are taken one by one, so that what is left over can be refused.
struct Fields(Map<String, Value>);

impl Fields {
    fn optional<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, Problem> {
        let value = self.0.remove(key).map(serde_json::from_value).transpose();
        value.map_err(|error| malformed(format!("in `{key}`: {error}")))
    }

    fn required<T: DeserializeOwned>(&mut self, key: &str) -> Result<T, Problem> {
        self.optional(key)?.ok_or_else(|| malformed(format!("`{key}` is missing")))
    }

    fn steps(&mut self) -> Result<Vec<Step>, Problem> {
        match self.0.remove("steps") {
            Some(Value::Array(steps)) => steps.into_iter().map(read_step).collect(),
            _ => Err(malformed("`steps` is missing or is not a list")),
        }
    }

    fn finish(self) -> Result<(), Problem> {
        self.0.keys().next().map_or(Ok(()), |key| Err(malformed(format!("unknown field `{key}`"))))
    }
}

fn read_plan(mut fields: Fields, parts: &mut PlanParts) -> Result<(), PlanError> {
    fields.0.remove("format");
    let steps = fields.steps()?;
    parts.choices = fields.optional::<Choices>("choices")?.unwrap_or_default();
    for text in
        fields.optional::<BTreeMap<String, String>>("dialects")?.unwrap_or_default().into_values()
    {
        parts.add_dialect(Dialect::text(text)?)?;
    }
    for (name, entry) in fields.optional::<BTreeMap<String, Value>>("uses")?.unwrap_or_default() {
        parts.add_use(read_use(&name, &entry)?.link())?;
    }
    parts.settings = serde_json::from_value(fields.0.into()).map_err(malformed)?;
    PlanError::check(parts.settings.check())?;
    parts.append_exactly(steps)?;
    replace_removed_plans(&mut parts.steps);
    Ok(())
}

fn read_use(name: &str, entry: &Value) -> Result<Callback, Problem> {
    let kinds = [
        CallbackKind::Pass,
        CallbackKind::DialectHook,
        CallbackKind::TransformOp,
        CallbackKind::Extension,
        CallbackKind::Dialect,
        CallbackKind::Implementations,
    ];
    let kind = kinds.into_iter().find(|kind| entry["kind"] == kind.name());
    let kind = kind.ok_or_else(|| malformed(format!("`{name}` has no known `kind`")))?;
    let callback =
        registered(kind, name, &Version::deserialize(&entry["version"]).map_err(malformed)?)?;
    let here = use_declaration(&callback.link());
    if here != canonical(entry) {
        let message =
            format!("the plan uses `{name}` as {entry}, but this program declares it as {here}");
        return Err(Problem::new(
            message,
            "load it with the program that saved it, or save the plan again",
        )
        .of_kind(PlanErrorKind::OutOfDate));
    }
    Ok(callback)
}

fn registered(kind: CallbackKind, name: &str, version: &Version) -> Result<Callback, Problem> {
    find_callback(kind, name, Some(version))?.ok_or_else(|| {
        Problem::new(
            format!("the plan needs the {} `{name}` (version {version}), which this program does not declare", kind.name()),
            "load the plan in a program that declares it; `beaver_runtime::cli::main` gives any crate its own tool",
        ).of_kind(PlanErrorKind::OutOfDate)
    })
}

pub(crate) fn read_step(step: Value) -> Result<Step, Problem> {
    let Value::Object(fields) = step else { return Err(malformed("a step is not an object")) };
    if fields.contains_key("transform") {
        return Ok(Schedule::from_file_json(fields)?.into());
    }
    let mut fields = Fields(fields);
    let draft = if let Some(name) = fields.optional("pass")? {
        Draft::Named(name)
    } else if let Some(op) = fields.optional("nested")? {
        Draft::Nested { op, steps: fields.steps()? }
    } else if let Some(text) = fields.optional("extern")? {
        Draft::Extern { text, version: fields.required("version")? }
    } else if let Some(name) = fields.optional::<String>("callback")? {
        let callback = registered(CallbackKind::Pass, &name, &fields.required("version")?)?;
        let anchor: String = fields.required("anchor")?;
        if anchor != callback.anchor() {
            let message = format!(
                "the plan runs `{name}` on `{anchor}`, but it is declared on `{}`",
                callback.anchor()
            );
            return Err(Problem::new(
                message,
                "give the changed pass a new version, and save the plan again",
            )
            .of_kind(PlanErrorKind::OutOfDate));
        }
        Draft::Callback(callback.link())
    } else {
        return Err(malformed(
            "a step has none of `pass`, `nested`, `transform`, `callback` and `extern`",
        ));
    };
    let options = match fields.0.remove("options") {
        None => Vec::new(),
        Some(Value::Object(options)) => {
            read_options(options, matches!(draft, Draft::Extern { .. }))?
        }
        Some(_) => return Err(malformed("`options` is not an object")),
    };
    fields.finish()?;
    Ok(new_step(draft, options, None))
}

/// With `is_extern`, a list holds the occurrences of a repeated option.
fn read_options(
    options: Map<String, Value>,
    is_extern: bool,
) -> Result<Vec<(String, Given)>, Problem> {
    let mut given = Vec::new();
    for (key, value) in options {
        let occurrences = match value {
            Value::Object(fields) => {
                let mut fields = Fields(fields);
                given.push((key, Given::Steps(fields.steps()?)));
                fields.finish()?;
                continue;
            }
            Value::Array(occurrences) if is_extern => occurrences,
            value => vec![value],
        };
        for value in occurrences {
            let value = OptionValue::from_json(&value);
            let value =
                value.ok_or_else(|| malformed(format!("option `{key}` has no usable value")))?;
            given.push((key.clone(), Given::Value(value)));
        }
    }
    Ok(given)
}
