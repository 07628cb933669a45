//! Reads and writes the JSON of plan, lock and choices files, each of which carries the number of its format.

use super::error::{PlanError, PlanErrorKind, Problem};
use super::text::decode_utf8;
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, MapAccess, SeqAccess};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

/// Indented JSON with a final newline, for files that people commit.
pub(crate) fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>, Problem> {
    std::fs::read(path).map_err(|error| {
        Problem::new(format!("cannot read {}: {error}", path.display()), "check the path")
            .of_kind(PlanErrorKind::Io)
            .caused_by(error)
    })
}

pub(crate) fn write_file(path: &Path, contents: &str) -> Result<(), PlanError> {
    crate::support::text::write_atomically(path, |file| {
        std::io::Write::write_all(file, contents.as_bytes())
    })
    .map_err(|error| {
        let message = format!("cannot write {}: {error}", path.display());
        Problem::new(message, "check that its directory exists and is writable")
            .of_kind(PlanErrorKind::Io)
            .caused_by(error)
            .into()
    })
}

/// Reads a `kind` file whose format is at most `newest`, and whose brackets nest at most `depth` deep.
pub(crate) fn parse_versioned<T: DeserializeOwned>(
    bytes: &[u8],
    kind: &str,
    newest: u64,
    depth: usize,
) -> Result<T, PlanError> {
    let invalid = |reason: &dyn fmt::Display| {
        Problem::new(
            format!("not a valid {kind} file: {reason}"),
            format!("a {kind} file is JSON as Beaver writes it; correct it or write it again"),
        )
        .of_kind(PlanErrorKind::Damaged)
    };
    let text = decode_utf8(bytes)?;
    if bracket_depth(&text) > depth {
        return Err(Problem::new(
            format!("the {kind} file nests deeper than the limit allows"),
            "flatten it, or raise `Limits::pipeline_nesting` (`--max-pipeline-nesting`)",
        )
        .of_kind(PlanErrorKind::Limit)
        .into());
    }
    parse::<UniqueKeys>(&text).map_err(|error| invalid(&error).caused_by(error))?;
    let value: Value = parse(&text).map_err(|error| invalid(&error).caused_by(error))?;
    match value.get("format").and_then(Value::as_u64) {
        None | Some(0) => Err(invalid(&"it has no `format` number").into()),
        Some(format) if format > newest => Err(Problem::new(
            format!("the {kind} file has format {format}, and this Beaver reads up to {newest}"),
            "upgrade Beaver",
        )
        .of_kind(PlanErrorKind::NewerFormat)
        .into()),
        Some(_) => Ok(parse(&text).map_err(|error| invalid(&error).caused_by(error))?),
    }
}

/// Parses without `serde_json`'s own depth limit, which is below what 100 scopes need.
pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    let value = T::deserialize(&mut deserializer)?;
    deserializer.end().map(|()| value)
}

fn bracket_depth(text: &str) -> usize {
    let mut depth = 0usize;
    let mut deepest = 0;
    let mut in_string = false;
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// Refuses a repeated key, which a merge leaves behind and `serde_json` would drop in silence.
struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($scalar:ty)?))*) => {$(
        fn $visit<E>(self $(, _: $scalar)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> de::Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    accept!(visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let mut seen = BTreeSet::new();
        while let Some((key, Self)) = fields.next_entry::<String, Self>()? {
            if let Some(key) = seen.replace(key) {
                return Err(de::Error::custom(format!("the key `{key}` appears twice")));
            }
        }
        Ok(self)
    }
}

pub(crate) fn malformed(reason: impl std::fmt::Display) -> Problem {
    Problem::new(format!("not a valid plan file: {reason}"), "correct it, or save the plan again")
        .of_kind(PlanErrorKind::Damaged)
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
