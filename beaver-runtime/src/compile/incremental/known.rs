//! Spares an edit the parsing and verifying of the functions that it has left as they were.
//!
//! Each compile of a source leaves a record, with the fingerprint of each function beside a digest of its text. The next
//! parses a hollow source, without the bodies that the record has. That is enough to find their pieces in the cache. If
//! more is needed, or anything is amiss, the compile starts again from the whole source.

use crate::artifact::{Fingerprint, LocationTable};
use crate::ffi::Op;
use crate::input::{FunctionText, STAND_IN, function_texts, without_bodies};
use crate::support::{Digest, Hasher, decode, encode};
use beaver_plan::__internal::is_bytecode;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

/// With fewer functions, a record costs about what it saves.
const FEWEST: usize = 32;

#[derive(Default, Serialize, Deserialize)]
struct Record<'r> {
    /// Those that parsing loaded, since they change what canonicalises.
    dialects: Vec<String>,
    #[serde(borrow)]
    functions: Vec<Recorded<'r>>,
}

#[derive(Serialize, Deserialize)]
struct Recorded<'r> {
    name: &'r Bytes,
    /// The digest of its text, and of the headers that it was verified against.
    text: Digest,
    line: u32,
    fingerprint: Digest,
    weight: usize,
    #[serde(borrow)]
    references: Vec<&'r Bytes>,
    locations: LocationTable,
}

/// A source's functions, and what is known of them from its last compile.
pub(crate) struct Outline<'r> {
    text: &'r [u8],
    functions: Vec<FunctionText<'r>>,
    positions: FxHashMap<&'r [u8], usize>,
    dialects: Vec<String>,
    /// The functions whose bodies are left out.
    known: FxHashMap<&'r [u8], Recorded<'r>>,
}

/// Whether a source may have enough functions for an outline. This is quick.
pub(crate) fn may_have_outline(text: &[u8]) -> bool {
    !is_bytecode(text) && memchr::memmem::find_iter(text, b"func.func").nth(FEWEST - 1).is_some()
}

impl<'r> Outline<'r> {
    /// `record` is what the last compile under the same plan left, or is empty.
    pub(crate) fn of(text: &'r [u8], record: &'r [u8]) -> Option<Self> {
        let functions = function_texts(text);
        let positions = FxHashMap::from_iter(functions.iter().map(|own| own.name).zip(0..));
        if functions.len() < FEWEST || positions.len() < functions.len() {
            return None;
        }
        let record: Record<'r> = decode(record).unwrap_or_default();
        let mut outline = Self {
            text,
            functions,
            positions,
            dialects: record.dialects,
            known: FxHashMap::default(),
        };
        for recorded in record.functions {
            if let Some(function) = outline.function(recorded.name)
                && function.has_several_lines(text)
                && outline.digest(function, &recorded.references) == recorded.text
            {
                outline.known.insert(recorded.name, recorded);
            }
        }
        Some(outline)
    }

    fn function(&self, name: &[u8]) -> Option<&FunctionText<'r>> {
        Some(&self.functions[*self.positions.get(name)?])
    }

    /// Any other symbol that `function` names is in the rest of the source, which its own digest covers.
    fn digest(&self, function: &FunctionText<'_>, references: &[&Bytes]) -> Digest {
        let mut hasher = Hasher::new("verified function");
        for name in references {
            hasher.field(self.function(name).map_or(&[][..], |callee| callee.header));
        }
        hasher.field(function.digest).finish()
    }

    pub(crate) fn is_hollow(&self) -> bool {
        !self.known.is_empty()
    }

    /// The same, with which the whole source is parsed.
    pub(crate) fn knowing_nothing(self) -> Self {
        Self { known: FxHashMap::default(), ..self }
    }

    pub(crate) fn describe_unknown(&self) -> String {
        format!("{} of {} functions", self.functions.len() - self.known.len(), self.functions.len())
    }

    pub(crate) fn hollow_text(&self) -> Vec<u8> {
        let known = self.functions.iter().filter(|own| self.known.contains_key(own.name));
        without_bodies(self.text, known)
    }

    /// Takes note of the parsed source, and loads the dialects that the missing bodies would have. It gives nothing if the
    /// outline has mistaken the text.
    pub(crate) fn confirmed_by(&mut self, module: Op<'_>) -> Option<&Self> {
        let context = module.context();
        if self.is_hollow() {
            for dialect in &self.dialects {
                context.load_dialect(dialect);
            }
        }
        self.dialects = context.dialects(true);
        self.describes(module).then_some(self)
    }

    /// Whether the parser has found at the top of `module` just what was taken for functions there.
    fn describes(&self, module: Op<'_>) -> bool {
        let is_outlined = |op: &Op<'_>| {
            let Some(name) = op.symbol_name_bytes() else { return false };
            let is_whole = !self.known.contains_key(name);
            op.is("func.func")
                && self.positions.contains_key(name)
                && op.children().next().is_some_and(|first| is_whole || first.is(STAND_IN))
        };
        module.children().filter(is_outlined).count() == self.functions.len()
    }

    pub(super) fn lacks_body_of(&self, op: Op<'_>) -> bool {
        op.symbol_name_bytes().is_some_and(|name| self.known.contains_key(name))
    }

    /// What `op` would have if its body were there. It gives nothing if it is.
    pub(super) fn fingerprint(&self, op: Op<'_>) -> Option<Fingerprint<'_>> {
        let name = op.symbol_name_bytes()?;
        let recorded = self.known.get(name)?;
        let distance = self.function(name)?.line.wrapping_sub(recorded.line);
        let moved = |(file, [line, column, last_line, last_column]): (_, [u32; 4])| {
            (
                file,
                [
                    line.wrapping_add(distance),
                    column,
                    last_line.wrapping_add(distance),
                    last_column,
                ],
            )
        };
        Some(Fingerprint {
            digest: recorded.fingerprint,
            locations: recorded.locations.places().map(moved).collect(),
            distinct_attributes: Vec::new(),
            references: recorded.references.iter().map(|name| &***name).collect(),
            weight: recorded.weight,
        })
    }

    /// The record for the next compile. `prints` has the fingerprint of each of `ops`.
    pub(super) fn record(&self, ops: &[Op<'_>], prints: &[Fingerprint<'_>]) -> Vec<u8> {
        // Whether two functions share a distinct attribute shows only when both are parsed.
        let plain =
            ops.iter().zip(prints).filter(|(_, print)| print.distinct_attributes.is_empty());
        let functions = plain.filter_map(|(op, print)| {
            let function = self.function(op.symbol_name_bytes()?)?;
            let mut references =
                Vec::from_iter(print.references.iter().map(|name| Bytes::new(name)));
            references.sort_unstable();
            references.dedup();
            Some(Recorded {
                name: Bytes::new(function.name),
                text: self.digest(function, &references),
                line: function.line,
                fingerprint: print.digest,
                weight: print.weight,
                references,
                locations: LocationTable::of(&print.locations),
            })
        });
        encode(&Record { dialects: self.dialects.clone(), functions: functions.collect() })
    }
}
