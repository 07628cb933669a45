//! Writes the view of an op, with a getter and a setter for each of its parts.

use super::names::{getter, words};
use super::writer::{Argument, OpWriter, group_parameter, mixed_name};
use beaver_plan::__internal::dialect::{Count, Fallback, Field, Group, Holds, Trait};

fn get(name: &str, about: &str, ty: &str, body: &str) -> String {
    format!("/// {about}\n#[inline]\npub fn {}(self) -> {ty} {{ {body} }}\n", getter(name))
}

fn set(name: &str, about: &str, ty: &str, body: &str) -> String {
    format!(
        "/// {about}\n#[inline]\npub fn set_{}(self, builder: &Builder<'a>, new: {ty}) -> Result<()> {{ {body} }}\n",
        words(name)
    )
}

impl OpWriter<'_> {
    /// The type that the getter of a group gives, and its body. `role` is a function of `Definition` in the singular.
    fn read_group(&self, role: &str, groups: &[Group], index: usize) -> (String, String) {
        let handle = if role == "successor" { "Block<'a>" } else { "Value<'a>" };
        let all = format!("Definition::upstream({}).{role}s(self.0, {index})", self.position);
        let is_at_a_fixed_place = groups[..index].iter().all(|group| group.count == Count::One);
        match groups[index].count {
            Count::One if is_at_a_fixed_place && role != "successor" => {
                (handle.to_owned(), format!("{role}_at(self.0, {index})"))
            }
            Count::One => (handle.to_owned(), format!("only({all})")),
            Count::Optional => (format!("Option<{handle}>"), format!("{all}.next()")),
            Count::Variadic => (format!("Vec<{handle}>"), format!("{all}.collect()")),
        }
    }

    /// The name of the getter that gives a group as the function takes it, and its type.
    fn whole_group(&self, group: &Group) -> (String, String) {
        match group.count {
            _ if group.mixed_with.is_some() => {
                (format!("mixed_{}", words(mixed_name(group))), "Vec<MixedSize<'a>>".to_owned())
            }
            _ if group.lengths.is_some() => (group.name.clone(), "Vec<Vec<Value<'a>>>".to_owned()),
            Count::Variadic => (group.name.clone(), "Vec<Value<'a>>".to_owned()),
            _ => (group.name.clone(), "Value<'a>".to_owned()),
        }
    }

    fn operands(&self, index: usize, group: &Group) -> String {
        let name = &group.name;
        let (ty, body) = self.read_group("operand", &self.op.operands, index);
        let about = format!("Its operand `{name}`.");
        let replace = |values: &str, numbers: &str| {
            format!(
                "builder.set_operands(Definition::upstream({}), self.0, {index}, {values}, {numbers})",
                self.position
            )
        };
        let (whole, whole_type) = self.whole_group(group);
        let replace_both = replace("&new.1", "Some(&new.0)");
        if let Some(lengths) = &group.lengths {
            let read = format!("support::divided({body}, &self.{}())", getter(lengths));
            let write = format!("let new = support::flattened(new); {replace_both}");
            return get(name, &about, &whole_type, &read)
                + &set(name, &format!("Replaces `{name}`."), "&[&[Value<'a>]]", &write);
        }
        let (parameter, values) = group_parameter(group.count, "Value", "new");
        let mut text = get(name, &about, &ty, &body);
        text += &set(name, &format!("Replaces `{name}`."), &parameter, &replace(&values, "None"));
        if let Some(numbers) = &group.mixed_with {
            let both = format!("`{numbers}` and `{name}` as one list.");
            let read =
                format!("MixedSize::join(&self.{}(), &self.{}())", getter(numbers), getter(name));
            let write = format!("let new = MixedSize::split(new); {replace_both}");
            text += &get(&whole, &format!("Its {both}"), &whole_type, &read);
            text += &set(&whole, &format!("Replaces {both}"), "&[MixedSize<'a>]", &write);
        }
        text
    }

    fn attribute(&self, index: usize, field: &Field) -> String {
        let name = &field.name;
        let ty = self.held(&field.holds, false);
        let found = format!("Definition::upstream({}).attribute(self.0, {index})", self.position);
        let default = match (field.fallback, &field.holds) {
            (Some(Fallback::Number(number)), Holds::Bool | Holds::Unit) => {
                Some((number != 0).to_string())
            }
            (Some(Fallback::Number(number)), Holds::Case(..)) => {
                Some(format!("support::case({number})"))
            }
            (Some(Fallback::Number(number)), _) => Some(number.to_string()),
            (Some(Fallback::EmptyList), _) => Some("Vec::new()".to_owned()),
            (Some(Fallback::Filled) | None, _) => None,
        };
        let read = match default {
            Some(default) => format!("read::<Option<_>>({found}).unwrap_or({default})"),
            None => format!("read({found})"),
        };
        let (parameter, given) = self.given(&field.holds, "new");
        let write = format!(
            "builder.set_field(Definition::upstream({}), self.0, {index}, &{given})",
            self.position
        );
        let what = if field.is_property { "property" } else { "attribute" };
        get(name, &format!("Its {what} `{name}`."), &ty, &read)
            + &set(name, &format!("Replaces `{name}`."), &parameter, &write)
    }

    fn accessors(&self) -> String {
        let op = self.op;
        let mut text = String::new();
        for (index, group) in op.operands.iter().enumerate() {
            text += &self.operands(index, group);
        }
        for (index, field) in op.attributes.iter().enumerate() {
            text += &self.attribute(index, field);
        }
        for (index, Group { name, count, .. }) in op.results.iter().enumerate() {
            let (ty, body) = self.read_group("result", &op.results, index);
            text += &get(name, &format!("Its result `{name}`."), &ty, &body);
            let operands = op.operands.iter().map(|group| &group.name);
            let mut others = op.attributes.iter().map(|field| &field.name).chain(operands);
            if *count == Count::One
                && others.all(|other| words(other) != format!("{}_type", words(name)))
            {
                let write = format!("builder.set_type(self.{}(), new)", getter(name));
                text += &set(
                    &format!("{name}_type"),
                    &format!("Gives `{name}` another type."),
                    "Type<'a>",
                    &write,
                );
            }
        }
        for (index, Group { name, count, .. }) in op.successors.iter().enumerate() {
            let (ty, body) = self.read_group("successor", &op.successors, index);
            let (parameter, blocks) = group_parameter(*count, "Block", "new");
            let write = format!(
                "builder.set_successors(Definition::upstream({}), self.0, {index}, {blocks})",
                self.position
            );
            text += &get(name, &format!("Its successor `{name}`."), &ty, &body);
            text += &set(name, &format!("Replaces `{name}`."), &parameter, &write);
        }
        for (index, region) in op.regions.iter().enumerate() {
            let about = format!("Its region `{}`.", region.name);
            text += &match region.is_variadic {
                true => get(
                    &region.name,
                    &about,
                    "Vec<Region<'a>>",
                    &format!("self.0.regions().split_off({index})"),
                ),
                false => get(
                    &region.name,
                    &about,
                    "Region<'a>",
                    &format!("support::region(self.0, {index})"),
                ),
            };
        }
        text
    }

    /// What a rule matches the op's arguments against.
    fn for_rules(&self) -> String {
        let op = self.op;
        if !op.regions.is_empty() || !op.successors.is_empty() {
            return String::new();
        }
        let [mut names, mut types, mut values, mut like_result] = [const { String::new() }; 4];
        for argument in self.arguments() {
            let (name, (read, ty)) = match argument {
                Argument::Operands(group) => (&group.name, self.whole_group(group)),
                Argument::Attribute(field) => {
                    (&field.name, (field.name.clone(), self.held(&field.holds, false)))
                }
            };
            names += &format!("{name:?}, ");
            like_result += &format!("{}, ", self.dialect.definition.has_result_type(op, name));
            types += &format!("{ty}, ");
            values += &format!("self.{}(), ", getter(&read));
        }
        let is_single = |argument: &Argument<'_>| matches!(argument, Argument::Operands(group) if group.count == Count::One);
        let commutes = op.has(Trait::Commutative)
            && op.operands.len() == 2
            && self.arguments().iter().take(2).filter(|each| is_single(each)).count() == 2;
        format!(
            "impl<'a> Arguments<'a> for {}<'a> {{\ntype List = ({types});\nconst NAMES: &'static [&'static str] = &[{names}];\n\
             const COMMUTES: bool = {commutes};\nconst LIKE_RESULT: &'static [bool] = &[{like_result}];\n#[inline]\nfn list(self) -> Self::List {{ ({values}) }}\n}}\n",
            self.view_name()
        )
    }

    pub(super) fn view(&self) -> String {
        let view = self.view_name();
        format!(
            "view! {{\n{}{view}, {:?}, {:?}\n}}\nimpl<'a> {view}<'a> {{\n{}}}\n{}",
            self.docs("A"),
            self.dialect.definition.name,
            self.full_name(),
            self.accessors(),
            self.for_rules()
        )
    }
}
