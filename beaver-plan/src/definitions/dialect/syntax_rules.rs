//! Checks that what a format prints can be read back to the same op, type or attribute.

use super::model::{Constraint, Count, Definition, Field, Group, Holds, Item, Op};
use super::syntax::{Element, Typed, flattened, item_syntax, op_syntax};
use crate::support::error::Problem;

fn shows_type(element: &Element, own: Typed, all: Typed) -> bool {
    match element {
        Element::Types(typed) => [own, all].contains(typed),
        Element::FunctionType(inputs, outputs) => {
            [inputs, outputs].into_iter().any(|typed| [own, all].contains(typed))
        }
        _ => false,
    }
}

struct Rules<'a> {
    op: &'a Op,
    fields: &'a [Field],
    problems: Vec<Problem>,
}

impl Rules<'_> {
    fn refuse(&mut self, message: impl Into<String>, help: impl Into<String>) {
        self.problems.push(Problem::new(message, help));
    }

    fn once(&mut self, what: &str, name: &str, count: usize) {
        match count {
            0 => self.refuse(
                format!("the format leaves out the {what} `{name}`"),
                format!("add `${name}`"),
            ),
            1 => {}
            _ => self
                .refuse(format!("the format has the {what} `{name}` more than once"), "keep one"),
        }
    }

    fn may_be_absent(&self, element: &Element) -> bool {
        let varies = |group: &Group| group.count != Count::One;
        match *element {
            Element::Operand(group) | Element::Types(Typed::Operand(group)) => {
                varies(&self.op.operands[group])
            }
            Element::Types(Typed::Result(group)) => varies(&self.op.results[group]),
            Element::Operands | Element::Types(Typed::Operands) => {
                self.op.operands.iter().all(varies)
            }
            Element::Types(Typed::Results) => self.op.results.iter().all(varies),
            Element::Successor(group) => varies(&self.op.successors[group]),
            Element::Region(region) => self.op.regions[region].arguments.iter().all(varies),
            Element::Field(field) => matches!(
                self.fields[field].holds,
                Holds::Optional(_) | Holds::List(_) | Holds::Bool
            ),
            _ => false,
        }
    }

    /// A group is left out on its anchor's word alone, so it may hold nothing that could be there without the anchor.
    fn groups(&mut self, elements: &[Element]) {
        for element in elements {
            let Element::Group { then, anchor, otherwise } = element else { continue };
            let owner = |element: &Element| match *element {
                Element::Types(Typed::Operand(group)) => Element::Operand(group),
                Element::Types(Typed::Operands) => Element::Operands,
                ref other => other.clone(),
            };
            let is_text =
                |element: &&Element| matches!(element, Element::Literal(_) | Element::Spacing(_));
            if !self.may_be_absent(&then[*anchor]) {
                self.refuse(
                    "the anchor of an optional group is always there",
                    "anchor it on something optional or variadic, or on a `bool`",
                );
            }
            if then
                .iter()
                .filter(|element| !is_text(element))
                .any(|element| owner(element) != owner(&then[*anchor]))
                || !otherwise.iter().all(|element| is_text(&element))
            {
                self.refuse(
                    "an optional group holds something that does not come and go with its anchor",
                    "give that a group of its own",
                );
            }
        }
    }

    /// Refuses neighbours of which the first would read the second.
    fn neighbours(&mut self, elements: &[Element]) {
        let all = flattened(elements);
        let run: Vec<_> = all
            .into_iter()
            .filter(|element| !matches!(element, Element::Spacing(_) | Element::Group { .. }))
            .collect();
        for (position, element) in run.iter().enumerate() {
            let is_operand = |next: Option<&&Element>| {
                matches!(next, Some(Element::Operand(_) | Element::Operands))
            };
            let is_literal = |next: Option<&&Element>, wanted: &str| matches!(next, Some(Element::Literal(text)) if text == wanted);
            let (next, after) = (run.get(position + 1), run.get(position + 2));
            match element {
                Element::Attributes { with_keyword: false }
                    if matches!(next, Some(Element::Region(_))) || is_literal(next, "{") =>
                {
                    self.refuse(
                        "`attr-dict` could not be told from the `{` after it",
                        "write `attr-dict-with-keyword`",
                    );
                }
                Element::Operand(group) => {
                    let Group { name, count, .. } = &self.op.operands[*group];
                    if (*count != Count::One && is_operand(next))
                        || (*count == Count::Variadic && is_literal(next, ",") && is_operand(after))
                    {
                        self.refuse(
                            format!(
                                "the end of `${name}` could not be told from the operand after it"
                            ),
                            "put it in brackets, or put a keyword between them",
                        );
                    }
                }
                _ => {}
            }
        }
    }

    fn types(&mut self, definition: &Definition, all: &[&Element]) {
        let op = self.op;
        let operands = op
            .operands
            .iter()
            .zip(0..)
            .map(|(group, position)| (group, Typed::Operand(position), Typed::Operands));
        let results = op
            .results
            .iter()
            .zip(0..)
            .map(|(group, position)| (group, Typed::Result(position), Typed::Results));
        let count = |(group, own, whole)| {
            (group, whole, all.iter().filter(|element| shows_type(element, own, whole)).count())
        };
        let shown: Vec<(&Group, _, _)> = operands.chain(results).map(count).collect();
        for &(group, whole, count) in &shown {
            let binds = |(other, _, count): &(&Group, _, usize)| {
                *count > 0 && other.count == Count::One && other.constraint == group.constraint
            };
            let is_bound =
                matches!(group.constraint, Constraint::Variable(_)) && shown.iter().any(binds);
            let is_counted = whole == Typed::Operands || group.count == Count::One;
            if count > 1 {
                self.refuse(
                    format!("the format has the type of `{}` more than once", group.name),
                    "keep one",
                );
            } else if count == 0
                && !(is_counted && (is_bound || definition.is_fixed(op, &group.constraint)))
            {
                self.refuse(
                    format!("the type of `{}` cannot be inferred from the format", group.name),
                    format!("add `type(${})`", group.name),
                );
            }
        }
    }
}

#[doc(hidden)]
pub fn check_op_syntax(definition: &Definition, op: &Op) -> Vec<Problem> {
    let elements = match op_syntax(op) {
        Ok(elements) => elements,
        Err(problem) => return vec![problem],
    };
    let all = flattened(&elements);
    let mut rules = Rules { op, fields: &op.attributes, problems: Vec::new() };
    let count = |wanted: &[Element]| all.iter().filter(|element| wanted.contains(element)).count();
    for (position, group) in op.operands.iter().enumerate() {
        rules.once("operand", &group.name, count(&[Element::Operand(position), Element::Operands]));
    }
    for (position, region) in op.regions.iter().enumerate() {
        rules.once("region", &region.name, count(&[Element::Region(position)]));
    }
    for (position, group) in op.successors.iter().enumerate() {
        rules.once("successor", &group.name, count(&[Element::Successor(position)]));
    }
    // An attribute that the format leaves out is in `attr-dict`.
    for (position, field) in op.attributes.iter().enumerate() {
        rules.once("attribute", &field.name, count(&[Element::Field(position)]).max(1));
    }
    if count(&[false, true].map(|with_keyword| Element::Attributes { with_keyword })) != 1 {
        rules.refuse(
            "the format must have `attr-dict` exactly once",
            "any op may be given more attributes, and they go there",
        );
    }
    rules.types(definition, &all);
    rules.groups(&elements);
    rules.neighbours(&elements);
    rules.problems
}

#[doc(hidden)]
pub fn check_item_syntax(item: &Item) -> Vec<Problem> {
    let elements = match item_syntax(item) {
        Ok(elements) => elements,
        Err(problem) => return vec![problem],
    };
    let all = flattened(&elements);
    let mut rules = Rules { op: &Op::default(), fields: &item.parameters, problems: Vec::new() };
    for (position, field) in item.parameters.iter().enumerate() {
        rules.once(
            "parameter",
            &field.name,
            all.iter().filter(|element| ***element == Element::Field(position)).count(),
        );
    }
    rules.groups(&elements);
    rules.problems
}
