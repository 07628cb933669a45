//! Reads the constraint of an operand or a result.

use super::draft::Named;
use super::library::{Library, kind_of};
use crate::definitions::dialect::model::Constraint;
use crate::definitions::ods::constraints::{all_of, class, constraint_of, is_understood};
use crate::definitions::ods::records::Record;

/// A named constraint with more parts than this keeps its name.
const SHORT: usize = 4;

/// The constraint of each value in a list, or of one that may be absent.
pub(super) fn element_of(mut record: Record<'_>) -> Record<'_> {
    while let Some(inner) =
        record.record("baseType").filter(|_| record.is("Variadic") || record.is("Optional"))
    {
        record = inner;
    }
    record
}

impl<'r> Library<'r> {
    fn class_text(&self, name: &str, argument: &str, beside: Record<'r>) -> Option<String> {
        let item = self.item_of_class(name, beside);
        let kind = match item.map(kind_of).map(Constraint::Kind).or_else(|| class(beside, name))? {
            Constraint::Kind(kind) => kind,
            _ => return None,
        };
        let is_default = |(_, _, parameter): (_, _, Option<Record<'_>>)| {
            parameter.is_some_and(|own| own.code("defaultValue") == argument)
        };
        match kind.strip_prefix("builtin.") {
            Some(builtin) if argument.is_empty() => Some(builtin.to_owned()),
            None if argument.is_empty()
                || item.is_some_and(|item| item.parameters().all(is_default)) =>
            {
                Some(format!("!{kind}"))
            }
            None if argument.parse::<i64>().is_ok() => Some(format!("!{kind}<{argument}>")),
            _ => None,
        }
    }

    /// The text of the type that a `builderCall` makes.
    fn built(&self, code: &str, beside: Record<'r>) -> Option<String> {
        let (callee, arguments) = code.trim_end_matches(';').strip_suffix(')')?.split_once('(')?;
        if callee == "VectorType::get" {
            let (sizes, element) = arguments.strip_prefix('{')?.split_once("},")?;
            return Some(format!(
                "vector<{}x{}>",
                sizes.replace(',', "x"),
                self.built(element, beside)?
            ));
        }
        if let Some(name) = callee.strip_suffix("::get") {
            return self.class_text(
                name,
                arguments.strip_prefix("$_builder.getContext()")?.trim_start_matches(','),
                beside,
            );
        }
        let method = callee.strip_prefix("$_builder.get")?;
        if let Some(name) = method.strip_prefix("Type<") {
            return self.class_text(name.strip_suffix('>')?, arguments, beside);
        }
        match (method.strip_suffix("Type")?, arguments.split_once(',')) {
            ("Integer", None) => Some(format!("i{arguments}")),
            ("Integer", Some((width, sign))) => {
                Some(format!("{}i{width}", if sign.ends_with("true") { 's' } else { 'u' }))
            }
            (scalar, _) => Some(scalar.to_lowercase())
                .filter(|name| crate::definitions::dialect::type_text::is_scalar_name(name)),
        }
    }

    /// The type of ODS's that a constraint is a class of, for which ODS leaves out the prefix.
    fn class_of_constraint(&self, record: Record<'r>, op: Record<'r>) -> Option<Record<'r>> {
        self.item_of_class(&element_of(record).code("cppType"), op)
    }

    /// Whether C++ gives the types of a constraint the class of one dialect's type, even one that these files lack.
    pub(super) fn has_own_class(&self, record: Record<'r>, op: Record<'r>) -> bool {
        let known = class(op, &element_of(record).code("cppType"));
        self.class_of_constraint(record, op).is_some()
            || matches!(known, Some(Constraint::Kind(kind)) if !kind.starts_with("builtin."))
    }

    /// A predicate in C++ becomes a `Constraint::Predicate`, which has ODS's summary and holds for any type.
    pub(super) fn constraint(
        &self,
        record: Record<'r>,
        op: Record<'r>,
        named: &mut Named<'r>,
    ) -> Constraint {
        let record = element_of(record);
        if let Some(text) = self.built(&record.code("builderCall"), record) {
            return Constraint::Exact(text);
        }
        let kind = self
            .class_of_constraint(record, op)
            .map_or(Constraint::Any, |item| Constraint::Kind(kind_of(item)));
        if record.is("TypeDef") && kind != Constraint::Any {
            return kind;
        }
        let mut constraint = all_of([kind, constraint_of(record)]);
        let is_whole = record.record("predicate").is_none_or(is_understood);
        if !is_whole {
            constraint =
                all_of([constraint, Constraint::Predicate(0, record.text("summary").to_owned())]);
        }
        if !record.is_anonymous() && (!is_whole || constraint.parts().len() > SHORT) {
            named.add(record, constraint)
        } else {
            constraint
        }
    }
}
