//! What has been read of one op, type or attribute.

use crate::definitions::dialect::model::{Constraint, Definition};
use crate::definitions::ods::records::Record;

pub(super) struct Draft<'r, T> {
    pub(super) record: Record<'r>,
    pub(super) model: T,
    /// What was in C++, each as the end of the sentence "Write ..".
    pub(super) left: Vec<String>,
}

/// The constraints of one dialect that keep their names. Their positions are those of `Constraint::Shared`.
#[derive(Default)]
pub(super) struct Named<'r> {
    pub(super) records: Vec<Record<'r>>,
    /// It has only the constraints.
    pub(super) dialect: Definition,
}

impl<'r> Named<'r> {
    pub(super) fn add(&mut self, record: Record<'r>, constraint: Constraint) -> Constraint {
        let position = self
            .records
            .iter()
            .position(|known| known.name() == record.name())
            .unwrap_or(self.records.len());
        if position == self.records.len() {
            self.records.push(record);
            self.dialect.constraints.push(constraint);
        }
        Constraint::Shared(position)
    }
}

/// Adds each thing whose flag is set in the record.
pub(super) fn note_flags(record: Record<'_>, flags: &[(&str, &str)], left: &mut Vec<String>) {
    left.extend(
        flags
            .iter()
            .filter(|(flag, _)| record.integer(flag) != 0)
            .map(|(_, what)| (*what).to_owned()),
    );
}
