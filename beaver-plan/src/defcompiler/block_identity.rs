//! Computes a block's identity in a constant expression, by feeding the block to the writer of declarations.

use super::block::is_empty;
use super::block::{Block, Entry, GivenOption, Piece};
use crate::callbacks::callback::Callback;
use crate::identity::writer::{Declaration, Head, Section, Wanted};
use crate::support::canonical::JsonWriter;
use crate::support::identity::{Identity, identity_from_bytes};

impl Block {
    /// The SHA-256 of the block's declaration.
    pub const fn identity(&self) -> Identity {
        let mut json = JsonWriter::hashing();
        let mut declaration = Declaration::new(&mut json, self.settings);
        while let Some(wanted) = declaration.next() {
            match wanted {
                Wanted::Steps => write_pieces(declaration.json, self.steps),
                Wanted::Entries(section) => self.write_entries(&mut declaration, section),
            }
        }
        identity_from_bytes(json.digest())
    }

    const fn write_entries(&self, declaration: &mut Declaration<'_, '_>, section: Section) {
        let mut next = self.merged().first_after(section, None);
        while let Some(entry) = next {
            let json = declaration.entry(entry.name());
            match entry {
                Entry::Choice { value, .. } => json.raw(value),
                Entry::Dialect { digest, .. } => json.string(digest),
                Entry::Use(used) => json.used(used.0.kind, used.0.version, Some(*used)),
            }
            next = self.merged().first_after(section, Some(entry.name()));
        }
    }
}

const fn write_pieces(json: &mut JsonWriter<'_>, mut pieces: &[Piece]) {
    while let [piece, rest @ ..] = pieces {
        match *piece {
            Piece::Literal { declaration, .. } => json.raw(declaration),
            Piece::Nested { steps, .. } if is_empty(steps) => {}
            Piece::Nested { op, steps, .. } => {
                json.open_step(Head::Scope(op), false);
                write_pieces(json, steps);
                json.close_step(Head::Scope(op), false);
            }
            Piece::Callback { callback, options, .. } => write_callback(json, callback, options),
            Piece::Include(block) => write_pieces(json, block.steps),
            Piece::Computed(_) => panic!(
                "this compiler includes one that is computed at run time, so it has no `IDENTITY`\nhelp: call its function, and then `identity()`"
            ),
        }
        pieces = rest;
    }
}

const fn write_callback(json: &mut JsonWriter<'_>, pass: Callback, mut options: &[GivenOption]) {
    let head = Head::Callback { name: pass.0.name, anchor: pass.0.anchor, version: pass.0.version };
    let has_options = !options.is_empty();
    json.open_step(head, has_options);
    while let [option, rest @ ..] = options {
        option.write(pass, json.key(option.key));
        options = rest;
    }
    json.close_step(head, has_options);
}
