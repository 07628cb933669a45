//! Writes the function that makes an op.

use super::names::{snake, words};
use super::writer::{Argument, OpWriter, group_parameter, mixed_name};
use beaver_plan::__internal::dialect::{Count, Group, Trait};

/// The name of the parameter for a group of operands.
fn parameter_name(group: &Group) -> String {
    snake(if group.mixed_with.is_some() { mixed_name(group) } else { &group.name })
}

impl OpWriter<'_> {
    /// Each parameter after the builder with its type, and the body.
    fn signature_and_body(&self) -> (Vec<(String, String)>, String) {
        let op = self.op;
        let mut parameters = Vec::new();
        let mut body = String::new();
        for argument in self.arguments() {
            parameters.push(match argument {
                Argument::Attribute(field) => (snake(&field.name), self.given(&field.holds, "").0),
                Argument::Operands(group) => {
                    let name = parameter_name(group);
                    if group.mixed_with.is_some() {
                        body += &format!("let {name} = MixedSize::split({name});\n");
                        (name, "&[MixedSize<'a>]".to_owned())
                    } else if group.lengths.is_some() {
                        body += &format!("let {name} = support::flattened({name});\n");
                        (name, "&[&[Value<'a>]]".to_owned())
                    } else {
                        (name, group_parameter(group.count, "Value", "").0)
                    }
                }
            });
        }
        let mut operands = Vec::new();
        for group in &op.operands {
            let name = parameter_name(group);
            operands.push(match group.count {
                Count::Optional => "&[]".to_owned(),
                _ if group.mixed_with.is_some() || group.lengths.is_some() => format!("&{name}.1"),
                count => group_parameter(count, "Value", &name).1,
            });
        }
        let mut attributes = Vec::new();
        let required = op.attributes.iter().filter(|field| field.is_required());
        for field in required.chain(op.optional_numbers()) {
            attributes.push(match self.group_of(field) {
                Some(group) => format!("Give::give(&{}.0[..])", parameter_name(group)),
                None => self.given(&field.holds, &snake(&field.name)).1,
            });
        }
        let mut more = |name: String, count, handle| {
            let (ty, slice) = group_parameter(count, handle, &name);
            parameters.push((name, ty));
            slice
        };
        let successors = Vec::from_iter(
            op.successors.iter().map(|group| more(snake(&group.name), group.count, "Block")),
        );
        let is_inferred =
            (op.has(Trait::InfersTypes) && op.regions.is_empty()) || op.has(Trait::FillsRegion);
        let mut types = Vec::new();
        for (group, needs_type) in op.results.iter().zip(self.dialect.definition.needs_types(op)) {
            if needs_type && !is_inferred {
                let suffix = if group.count == Count::Variadic { "types" } else { "type" };
                types.push(more(format!("{}_{suffix}", words(&group.name)), group.count, "Type"));
            } else {
                types.push("&[]".to_owned());
            }
        }
        let mut more_regions = "0".to_owned();
        if let Some(last) = op.regions.last().filter(|last| last.is_variadic) {
            more_regions = format!("{}_count", words(&last.name));
            parameters.push((more_regions.clone(), "usize".to_owned()));
        }
        body += &format!(
            "support::make(builder, {}, Request {{ operands: &[{}], attributes: &[{}], successors: &[{}], types: &[{}], more_regions: {more_regions} }})",
            self.position,
            operands.join(", "),
            attributes.join(", "),
            successors.join(", "),
            types.join(", "),
        );
        (parameters, body)
    }

    pub(super) fn function(&self) -> String {
        let op = self.op;
        let view = self.view_name();
        let (parameters, body) = self.signature_and_body();
        let list = String::from_iter(parameters.iter().map(|(name, ty)| format!(", {name}: {ty}")));
        let marks = "#[inline]\n#[track_caller]\n";
        let opening = format!(
            "{}{marks}pub fn {}<'a>(builder: &Builder<'a>{list})",
            self.docs("Makes a"),
            snake(&op.name)
        );
        if op.regions.is_empty() && matches!(&op.results[..], [only] if only.count == Count::One) {
            return format!(
                "{opening} -> Result<Value<'a>> {{\n{body}.map(support::first_result)\n}}\n"
            );
        }
        if op.regions.is_empty() || op.has(Trait::FillsRegion) {
            return format!("{opening} -> Result<{view}<'a>> {{\n{body}.map({view})\n}}\n");
        }
        let arguments = String::from_iter(parameters.iter().map(|(name, _)| format!(", {name}")));
        format!(
            "impl<'a> {view}<'a> {{\n\
             /// Makes one whose regions have no blocks, for [`Builder::add_block`] or [`Builder::inline_region`] to fill.\n\
             {marks}pub fn with_empty_regions(builder: &Builder<'a>{list}) -> Result<Self> {{\n{body}.map(Self)\n}}\n}}\n\
             {opening} -> Result<{view}<'a>> {{\n{view}::with_empty_regions(builder{arguments})\n}}\n"
        )
    }
}
