//! Puts each space into a format that ODS would print.
//!
//! ODS decides on spaces when it generates a printer, without knowing which lists will be empty or which groups will be
//! there. That leaves two spaces in places, and tests of real dialects expect them.

use super::elements::Element;
use super::model::Field;

#[derive(Clone, Copy)]
struct Spacer<'f> {
    /// An item's parameters. An op has other rules.
    parameters: Option<&'f [Field]>,
    wants_space: bool,
    is_after_punctuation: bool,
}

pub(super) fn spaced(elements: Vec<Element>, parameters: Option<&[Field]>) -> Vec<Element> {
    Spacer { parameters, wants_space: true, is_after_punctuation: false }.all(elements)
}

impl Spacer<'_> {
    fn all(&mut self, elements: Vec<Element>) -> Vec<Element> {
        let mut spaced = Vec::new();
        for element in elements {
            self.add(element, &mut spaced);
        }
        spaced
    }

    fn is_optional(self, element: &Element) -> bool {
        let Some(parameters) = self.parameters else { return false };
        match element {
            Element::Entries { fields, .. } => fields.iter().all(|field| self.is_optional(field)),
            _ => element.field().is_some_and(|field| !parameters[field].is_required()),
        }
    }

    fn add(&mut self, element: Element, spaced: &mut Vec<Element>) {
        let space = Element::Spacing(" ");
        match element {
            Element::Literal(ref text) => {
                let hugging = if self.is_after_punctuation { ">)}]," } else { "<>(){}[]," };
                if self.wants_space && !(text.len() == 1 && hugging.contains(text)) {
                    spaced.push(space);
                }
                self.wants_space = !matches!(&**text, "<" | "(" | "{" | "[");
                self.is_after_punctuation =
                    !text.starts_with(|c: char| c == '_' || c.is_alphabetic());
                spaced.push(element);
            }
            Element::Spacing(text) => {
                if text != "\n" || self.parameters.is_some() {
                    self.wants_space = false;
                }
                if text.is_empty() || (text == " " && self.parameters.is_none()) {
                    self.is_after_punctuation = text.is_empty();
                }
                spaced.push(element);
            }
            Element::Attributes { .. } | Element::Properties => {
                self.is_after_punctuation = false;
                spaced.push(element);
            }
            Element::Flag(_) => spaced.push(element),
            Element::Clauses(clauses) => {
                spaced.push(Element::Clauses(
                    clauses.into_iter().map(|clause| self.all(clause)).collect(),
                ));
            }
            Element::Group { then, otherwise, anchor, is_inverted } => {
                let before = *self;
                let then = self.all(then);
                if self.parameters.is_some() {
                    *self = before;
                }
                spaced.push(Element::Group {
                    then,
                    otherwise: self.all(otherwise),
                    anchor,
                    is_inverted,
                });
            }
            Element::Entries { ref fields, .. } if fields.is_empty() => {}
            _ => {
                let mut own = Vec::new();
                if self.wants_space || !self.is_after_punctuation {
                    own.push(space);
                }
                own.push(element.clone());
                if self.is_optional(&element) {
                    let anchor = Box::new(element);
                    own = vec![Element::Group {
                        then: own,
                        otherwise: Vec::new(),
                        anchor,
                        is_inverted: false,
                    }];
                }
                spaced.extend(own);
                self.wants_space = true;
                self.is_after_punctuation = false;
            }
        }
    }
}
