//! Checks that what a format prints can be read back to the same op, type or attribute.

use super::elements::{Element, Typed, flattened};
use super::inference::Bindings;
use super::model::{Count, Definition, Field, Group, Holds, Item, Op, Trait};
use super::syntax::{item_syntax, op_syntax};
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

/// How often a text has what `is_wanted`, at most. It has only one branch of each group.
fn times(elements: &[Element], is_wanted: &dyn Fn(&Element) -> bool) -> usize {
    let of = |element: &Element| match element {
        Element::Group { then, otherwise, .. } => {
            times(then, is_wanted).max(times(otherwise, is_wanted))
        }
        _ => element.flattened().into_iter().filter(|inner| is_wanted(inner)).count(),
    };
    elements.iter().map(of).sum()
}

struct Rules<'a> {
    op: &'a Op,
    fields: &'a [Field],
    is_ods: bool,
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
            Element::Field(field) | Element::Flag(field) => {
                let field = &self.fields[field];
                !field.is_required() || matches!(field.holds, Holds::List(_) | Holds::Bool)
            }
            Element::Qualified(ref inner) => self.may_be_absent(inner),
            Element::Entries { ref fields, .. } => {
                fields.iter().all(|field| self.may_be_absent(field))
            }
            Element::Custom { ref arguments, .. } => {
                arguments.iter().any(|each| self.may_be_absent(each))
            }
            Element::FunctionType(inputs, outputs) => [inputs, outputs]
                .into_iter()
                .all(|typed| self.may_be_absent(&Element::Types(typed))),
            _ => false,
        }
    }

    /// What a group or a clause leaves out must be able to be absent, unless the other branch shows it.
    fn groups(&mut self, all: &[&Element]) {
        for element in all {
            let mut hidden = Vec::new();
            match element {
                Element::Group { then, otherwise, anchor, .. } => {
                    if !self.may_be_absent(anchor) {
                        self.refuse(
                            "the anchor of an optional group is always there",
                            "anchor it on something optional or variadic, or on a `bool`",
                        );
                        continue;
                    }
                    let [then, otherwise] = [then, otherwise].map(|branch| flattened(branch));
                    hidden.extend(then.iter().filter(|part| !otherwise.contains(part)));
                    hidden.extend(otherwise.iter().filter(|part| !then.contains(part)));
                }
                Element::Clauses(clauses) => {
                    let keywords = Vec::from_iter(clauses.iter().map(|clause| {
                        clause.iter().find(|first| matches!(first, Element::Literal(_)))
                    }));
                    if (1..keywords.len()).any(|at| keywords[..at].contains(&keywords[at])) {
                        self.refuse(
                            "two clauses of an `oilist` start with one keyword",
                            "give each its own",
                        );
                    }
                    hidden = element.flattened();
                }
                _ => {}
            }
            if !self.is_ods && hidden.iter().any(|part| part.is_part() && !self.may_be_absent(part))
            {
                self.refuse(
                    "an optional group holds something that is always there",
                    "move that out of the group, or make it optional",
                );
            }
        }
    }

    /// A `ref` gives Rust code what has been parsed by then.
    fn references(&mut self, all: &[&Element]) {
        for (position, element) in all.iter().enumerate() {
            let Element::Reference(part) = element else { continue };
            if !all[..position].contains(&&**part)
                || !matches!(**part, Element::Field(_) | Element::Types(_) | Element::Operand(_))
            {
                self.refuse(
                    "a `ref` names no operand, attribute or type that comes before it",
                    "show that earlier in the format",
                );
            }
        }
    }

    /// Refuses neighbours of which the first would read the second.
    fn neighbours(&mut self, elements: &[Element]) {
        let all = flattened(elements);
        let run: Vec<_> = all
            .into_iter()
            .filter(|element| {
                !matches!(
                    element,
                    Element::Spacing(_)
                        | Element::Group { .. }
                        | Element::Qualified(_)
                        | Element::Clauses(_)
                )
            })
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

    fn types(&mut self, definition: &Definition, elements: &[Element]) {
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
            (group, whole, times(elements, &|element| shows_type(element, own, whole)))
        };
        let shown: Vec<(&Group, _, _)> = operands.chain(results).map(count).collect();
        let mut bindings = Bindings::new(definition, op);
        for (group, _, count) in &shown {
            // ODS takes the first of a list, and the parser refuses an empty one.
            if *count > 0 && (group.count == Count::One || self.is_ods) {
                bindings.bind(&group.constraint);
            }
        }
        for &(group, whole, count) in &shown {
            let is_counted = whole == Typed::Operands || group.count == Count::One;
            let is_computed = whole == Typed::Results && op.has(Trait::Computes);
            if count > 1 {
                self.refuse(
                    format!("the format has the type of `{}` more than once", group.name),
                    "keep one",
                );
            } else if count == 0
                && !is_computed
                && !(is_counted && bindings.is_known(&group.constraint))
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
    let mut rules = Rules { op, fields: &op.attributes, is_ods: op.is_ods, problems: Vec::new() };
    let count = |wanted: &[Element]| times(&elements, &|element| wanted.contains(element));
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
        rules.once(
            "attribute",
            &field.name,
            count(&[Element::Field(position), Element::Flag(position)]).max(1),
        );
    }
    if count(&[false, true].map(|with_keyword| Element::Attributes { with_keyword })) != 1 {
        rules.refuse(
            "the format must have `attr-dict` exactly once",
            "any op may be given more attributes, and they go there",
        );
    }
    rules.types(definition, &elements);
    rules.groups(&all);
    rules.references(&all);
    // What ODS takes must be taken here, whether or not it can be read back.
    if !op.is_ods {
        rules.neighbours(&elements);
    }
    rules.problems
}

#[doc(hidden)]
pub fn check_item_syntax(item: &Item) -> Vec<Problem> {
    let elements = match item_syntax(item) {
        Ok(elements) => elements,
        Err(problem) => return vec![problem],
    };
    let all = flattened(&elements);
    let mut rules =
        Rules { op: &Op::default(), fields: &item.parameters, is_ods: false, problems: Vec::new() };
    for (position, field) in item.parameters.iter().enumerate() {
        let count = times(&elements, &|element| {
            [Element::Field(position), Element::Flag(position)].contains(element)
        });
        rules.once("parameter", &field.name, count + usize::from(field.is_self_type));
    }
    rules.groups(&all);
    rules.references(&all);
    rules.problems
}
