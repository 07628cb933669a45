//! What the view and the function of one op both need: its names, its docs and the Rust types of its parts.

use super::enums::path_of;
use super::names::{camel, page_of, snake};
use beaver_plan::__internal::dialect::{Count, Described, Field, Group, Holds, Op};

pub(super) struct OpWriter<'t> {
    pub(super) dialect: &'t Described,
    pub(super) op: &'t Op,
    /// Among all ops of the table.
    pub(super) position: usize,
}

/// One of the required arguments of an op's function.
pub(super) enum Argument<'t> {
    Operands(&'t Group),
    Attribute(&'t Field),
}

impl<'t> OpWriter<'t> {
    pub(super) fn full_name(&self) -> String {
        format!("{}.{}", self.dialect.definition.name, self.op.name)
    }

    pub(super) fn view_name(&self) -> String {
        format!("{}Op", camel(&self.op.name))
    }

    /// The op's name, as a link to MLIR's page.
    pub(super) fn link(&self) -> String {
        let name = self.full_name();
        let anchor = format!("{name}-{}", self.op.class).to_lowercase().replace(['.', ':'], "");
        format!("[`{name}`]({}#{anchor})", page_of(&self.dialect.definition.name))
    }

    /// The attributes of the item that makes or shows the op, which the C++ name finds too.
    pub(super) fn docs(&self, opening: &str) -> String {
        let text = format!("{opening} {}.\n{}", self.link(), self.dialect.parts(self.op));
        let class = self.op.class.rsplit("::").next().unwrap_or_default();
        let alias = if class == self.view_name() || class == snake(&self.op.name) {
            String::new()
        } else {
            format!("#[doc(alias = {class:?})]\n")
        };
        format!("#[doc = {text:?}]\n{alias}")
    }

    /// The group of operands that this attribute is a part of, as a mixed list or a list of lists.
    pub(super) fn group_of(&self, field: &Field) -> Option<&'t Group> {
        let has_it = |group: &&Group| {
            [&group.lengths, &group.mixed_with]
                .iter()
                .any(|name| name.as_ref() == Some(&field.name))
        };
        self.op.operands.iter().find(has_it)
    }

    pub(super) fn arguments(&self) -> Vec<Argument<'t>> {
        let argument = |name: &String| {
            if let Some(group) = self.op.operands.iter().find(|group| group.name == *name) {
                return (group.count != Count::Optional).then_some(Argument::Operands(group));
            }
            let field = self.op.attributes.iter().find(|field| field.name == *name)?;
            (field.is_required() && self.group_of(field).is_none())
                .then_some(Argument::Attribute(field))
        };
        self.op.order.iter().filter_map(argument).collect()
    }

    /// The Rust type of an attribute, as it is read or as it `is_given` to a function.
    pub(super) fn held(&self, holds: &Holds, is_given: bool) -> String {
        let list = |element: &str| {
            if is_given { format!("&[{element}]") } else { format!("Vec<{element}>") }
        };
        match holds {
            Holds::Bool | Holds::Unit => "bool".to_owned(),
            Holds::Integer | Holds::Index | Holds::SizedInteger(..) => "i64".to_owned(),
            Holds::Float | Holds::F32 => "f64".to_owned(),
            Holds::Text | Holds::Symbol if is_given => "&str".to_owned(),
            Holds::Text | Holds::Symbol => "String".to_owned(),
            Holds::Type => "Type<'a>".to_owned(),

            Holds::DenseElements => "DenseElements<'a>".to_owned(),
            Holds::AffineMap => "AffineMap<'a>".to_owned(),
            Holds::DenseArray(1) => list("bool"),
            Holds::DenseArray(_) => list("i64"),
            Holds::List(inner) => list(&self.held(inner, is_given)),
            Holds::Optional(inner) => format!("Option<{}>", self.held(inner, is_given)),
            Holds::Case(item, _) => path_of(self.dialect, *item),
            _ => "Attribute<'a>".to_owned(),
        }
    }

    /// The type of a parameter for an attribute, and the `Given` for an argument of this `name`.
    pub(super) fn given(&self, holds: &Holds, name: &str) -> (String, String) {
        match holds {
            Holds::Attribute => (
                "impl IntoAttribute<'a>".to_owned(),
                format!("Given::Attribute({name}.into_attribute(builder)?)"),
            ),
            _ => (self.held(holds, true), format!("Give::give({name})")),
        }
    }
}

/// The name under which a mixed list is given and read.
pub(super) fn mixed_name(group: &Group) -> &str {
    group.name.strip_prefix("dynamic").unwrap_or(&group.name).trim_start_matches('_')
}

/// The type of a parameter for a group of handles, and the slice of an argument of this `name`.
pub(super) fn group_parameter(count: Count, handle: &str, name: &str) -> (String, String) {
    match count {
        Count::One => (format!("{handle}<'a>"), format!("&[{name}]")),
        Count::Optional => (format!("Option<{handle}<'a>>"), format!("{name}.as_slice()")),
        Count::Variadic => (format!("&[{handle}<'a>]"), name.to_owned()),
    }
}
