//! Lays out a declaration: which fields it has, and in what order.
//!
//! Released identities depend on every byte. It works in constant expressions, which cannot call closures, so it
//! asks its caller for each part in turn.

use crate::callbacks::callback::Descriptor;
use crate::callbacks::callback::{Callback, CallbackKind, Linked};
use crate::callbacks::version::VersionRef;
use crate::support::canonical::JsonWriter;
use crate::support::const_text::same;

/// The format of declarations, and of the files of plans with no declared dialect.
pub(crate) const FORMAT: u64 = 1;

/// A setting's key, and its value as canonical JSON.
pub(crate) type Setting<'a> = (&'a str, &'a str);

/// A part of a declaration that holds named entries.
#[derive(Clone, Copy)]
pub(crate) enum Section {
    Choices,
    Dialects,
    Uses,
}

/// What a [`Declaration`] needs from its caller next.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    /// Every step, in order.
    Steps,
    /// Every entry of this section, sorted by name.
    Entries(Section),
}

#[derive(Clone, Copy)]
enum Field {
    Format,
    Setting,
    Given(Wanted),
}

/// The fields of a declaration, sorted by key. Only the format and the steps are there when empty.
const FIELDS: &[(&str, Field)] = &[
    ("bytecode_version", Field::Setting),
    ("choices", Field::Given(Wanted::Entries(Section::Choices))),
    ("context", Field::Setting),
    ("dialects", Field::Given(Wanted::Entries(Section::Dialects))),
    ("format", Field::Format),
    ("schema_version", Field::Setting),
    ("steps", Field::Given(Wanted::Steps)),
    ("target", Field::Setting),
    ("telemetry", Field::Setting),
    ("uses", Field::Given(Wanted::Entries(Section::Uses))),
];

/// A declaration that is being written. Its caller supplies what `next` asks for until that ends.
pub(crate) struct Declaration<'a, 'b> {
    pub(crate) json: &'a mut JsonWriter<'b>,
    settings: &'a [Setting<'a>],
    fields: &'static [(&'static str, Field)],
    key: &'static str,
    /// The bracket that ends the current field, once something has been written to it.
    closing: Option<&'static str>,
}

impl<'a, 'b> Declaration<'a, 'b> {
    pub(crate) const fn new(json: &'a mut JsonWriter<'b>, settings: &'a [Setting<'a>]) -> Self {
        json.open("{");
        Self { json, settings, fields: FIELDS, key: "", closing: None }
    }

    pub(crate) const fn next(&mut self) -> Option<Wanted> {
        if let Some(bracket) = self.closing.take() {
            self.json.close(bracket);
        }
        while let [(key, field), rest @ ..] = self.fields {
            (self.key, self.fields) = (key, rest);
            match *field {
                Field::Format => self.json.key(key).integer(FORMAT),
                Field::Setting => self.setting(key),
                Field::Given(Wanted::Steps) => {
                    self.json.key(key).open("[");
                    self.closing = Some("]");
                    return Some(Wanted::Steps);
                }
                Field::Given(entries) => return Some(entries),
            }
        }
        self.json.close("}");
        None
    }

    const fn setting(&mut self, wanted: &str) {
        let mut settings = self.settings;
        while let [(key, value), rest @ ..] = settings {
            if same(key, wanted) {
                self.json.key(key).raw(value);
            }
            settings = rest;
        }
    }

    /// Starts an entry of the current section. Its value goes to the writer that is returned.
    pub(crate) const fn entry(&mut self, name: &str) -> &mut JsonWriter<'b> {
        if self.closing.replace("}").is_none() {
            self.json.key(self.key).open("{");
        }
        self.json.key(name)
    }
}

/// All that a declaration says of a step, apart from its options and the steps inside it.
#[derive(Clone, Copy)]
pub(crate) enum Head<'a> {
    Pass(&'a str),
    Scope(&'a str),
    Callback { name: &'a str, anchor: &'a str, version: VersionRef<'a> },
    Extern { name: &'a str, version: VersionRef<'a> },
}

impl JsonWriter<'_> {
    /// Writes what comes before a pass's options, or before the steps of a scope.
    pub(crate) const fn open_step(&mut self, head: Head<'_>, has_options: bool) {
        self.open("{");
        match head {
            Head::Pass(_) => {}
            Head::Scope(op) => {
                self.key("nested").string(op);
                self.key("steps").open("[");
            }
            Head::Callback { name, anchor, .. } => {
                self.key("anchor").string(anchor);
                self.key("callback").string(name);
            }
            Head::Extern { name, .. } => self.key("extern").string(name),
        }
        if has_options {
            self.key("options").open("{");
        }
    }

    pub(crate) const fn close_step(&mut self, head: Head<'_>, has_options: bool) {
        if has_options {
            self.close("}");
        }
        match head {
            Head::Pass(name) => self.key("pass").string(name),
            Head::Scope(_) => self.close("]"),
            Head::Callback { version, .. } | Head::Extern { version, .. } => {
                self.key("version").version(version);
            }
        }
        self.close("}");
    }

    /// Writes the value of an option that holds steps.
    pub(crate) fn pipeline(&mut self, write_steps: impl FnOnce(&mut Self)) {
        self.open("{");
        self.key("steps").open("[");
        write_steps(self);
        self.close("]}");
    }

    /// Writes an entry of `uses`. An extension lists its ops and a dialect those that it uses, so
    /// that a change in one changes the identity.
    pub(crate) const fn used(
        &mut self,
        kind: CallbackKind,
        version: VersionRef<'_>,
        declared: Option<Callback>,
    ) {
        self.open("{");
        let mut members =
            if let Some(Callback(declared)) = declared { declared.members } else { &[] };
        if let Some(Callback(Descriptor { dialect: Some(dialect), .. })) = declared {
            self.key("digest").string(dialect.digest);
        }
        self.key("kind").string(kind.name());
        let is_extension = matches!(kind, CallbackKind::Extension);
        if is_extension || !members.is_empty() {
            self.key(if is_extension { "ops" } else { "uses" }).open("[");
            while let [member, rest @ ..] = members {
                self.open("[");
                self.string(member.0.name);
                if is_extension {
                    self.version(member.0.version)
                } else {
                    self.used(member.0.kind, member.0.version, Some(*member))
                }
                self.close("]");
                members = rest;
            }
            self.close("]");
        }
        self.key("version").version(version);
        self.close("}");
    }

    const fn version(&mut self, version: VersionRef<'_>) {
        match version {
            VersionRef::Integer(number) => self.integer(number),
            VersionRef::Text(text) => self.string(text),
        }
    }
}

/// What `uses` says of `callback`.
pub(crate) fn use_declaration(callback: &Linked) -> String {
    let version = callback.version.borrowed();
    JsonWriter::collect(|json| json.used(callback.kind, version, callback.declared))
}
