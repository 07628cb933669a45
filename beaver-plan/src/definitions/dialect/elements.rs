//! The elements of a format, which the runtime interprets both to parse and to print.

#![allow(missing_docs, reason = "only Beaver's own crates see these items")]

/// The values whose types an element stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typed {
    Operand(usize),
    Result(usize),
    Operands,
    Results,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Element {
    /// A keyword or punctuation.
    Literal(String),
    /// Nothing, a space or a line break, in place of the usual spacing.
    Spacing(&'static str),
    Operand(usize),
    Operands,
    /// An op's attribute, or an item's parameter.
    Field(usize),
    /// A field that is true if the literals around it are there, and has no text of its own.
    Flag(usize),
    Region(usize),
    Successor(usize),
    Types(Typed),
    FunctionType(Typed, Typed),
    Attributes {
        with_keyword: bool,
    },
    Properties,
    /// A field or types, with their dialect's prefix.
    Qualified(Box<Element>),
    /// Fields with commas between them. With keys, they may come in any order.
    Entries {
        fields: Vec<Element>,
        has_keys: bool,
    },
    /// Each starts with a literal. They may come in any order, and any may be absent.
    Clauses(Vec<Vec<Element>>),
    /// What Rust code parses and prints. `position` counts the format's directives of this kind.
    Custom {
        name: String,
        position: usize,
        arguments: Vec<Element>,
    },
    /// An argument of that, which an earlier element has parsed.
    Reference(Box<Element>),
    /// `then` is there if `anchor` has something to show, or with `is_inverted` if it has nothing.
    Group {
        then: Vec<Element>,
        otherwise: Vec<Element>,
        anchor: Box<Element>,
        is_inverted: bool,
    },
}

impl Element {
    /// It and all that it shows, in the order of the text.
    pub fn flattened(&self) -> Vec<&Self> {
        let inner = match self {
            Self::Qualified(inner) => inner.flattened(),
            Self::Entries { fields: all, .. } | Self::Custom { arguments: all, .. } => {
                flattened(all)
            }
            Self::Clauses(clauses) => clauses.iter().flat_map(|clause| flattened(clause)).collect(),
            Self::Group { then, otherwise, .. } => [flattened(then), flattened(otherwise)].concat(),
            _ => Vec::new(),
        };
        [vec![self], inner].concat()
    }

    /// The position of the field that it is.
    pub fn field(&self) -> Option<usize> {
        match self {
            Self::Field(field) | Self::Flag(field) => Some(*field),
            Self::Qualified(inner) => inner.field(),
            _ => None,
        }
    }

    /// Whether it stands for one part of an op or an item, and holds no other element.
    pub fn is_part(&self) -> bool {
        use Element::*;
        matches!(
            self,
            Operand(_) | Operands | Field(_) | Flag(_) | Region(_) | Successor(_) | Types(_)
        )
    }
}

pub fn flattened(elements: &[Element]) -> Vec<&Element> {
    elements.iter().flat_map(Element::flattened).collect()
}
