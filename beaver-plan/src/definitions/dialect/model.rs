//! What `defdialect!` declares, as data. The macro writes it as JSON, and each compile reads that.
//!
//! A dialect's digest is that of this JSON without the docs, and released identities depend on it.
//! So no name here may change, and a new field must be left out when it is at its default.

#![allow(missing_docs, reason = "only Beaver's own crates see these types")]

use crate::support::canonical::canonical;
use crate::support::identity::Identity;
use crate::support::stored::is_default;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The attribute that holds the name of an op with the trait `symbol`.
pub const SYMBOL_NAME: &str = "sym_name";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub docs: String,
    /// Its types, attributes and enums.
    #[serde(default, skip_serializing_if = "is_default")]
    pub items: Vec<Item>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ops: Vec<Op>,
    /// The dialects whose ops its callbacks create.
    #[serde(default, skip_serializing_if = "is_default")]
    pub creates: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ItemForm {
    #[default]
    Type,
    Attribute,
    /// An attribute whose one parameter is the name of a case.
    Enum,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// As MLIR's text has it, after the dialect's name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub docs: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub form: ItemForm,
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: Vec<Field>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cases: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub syntax: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_verifier: bool,
}

/// A type, attribute or enum, by its name in MLIR.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ItemName {
    /// For another dialect's, that one's position among those that this one uses.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dialect: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
}

/// A parameter of an item, or an attribute of an op.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Field {
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub holds: Holds,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Holds {
    Bool,
    Integer,
    Float,
    Text,
    Type,
    #[default]
    Attribute,
    Symbol,
    Declared(ItemName),
    List(Box<Holds>),
    /// An op leaves such an attribute out. Anywhere else it is an array of one element or none.
    Optional(Box<Holds>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Constraint {
    #[default]
    Any,
    Integer,
    Float,
    Tensor,
    MemRef,
    Vector,
    /// One type, in MLIR's text.
    Exact(String),
    Declared(ItemName),
    Variable(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Count {
    #[default]
    One,
    Optional,
    Variadic,
}

/// A named run of operands, results, block arguments or successors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Group {
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub count: Count,
    #[serde(default, skip_serializing_if = "is_default")]
    pub constraint: Constraint,
    /// For a successor, the group of operands that it is given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub forwards: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Region {
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub arguments: Vec<Group>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Trait {
    Pure,
    Reads,
    Writes,
    Allocates,
    Frees,
    Commutative,
    Constant,
    Terminator,
    NoTerminator,
    Isolated,
    Symbol,
    SymbolTable,
    NoInline,
    Folds,
    Verifies,
    Canonicalises,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Op {
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub docs: String,
    /// Each type variable's name and bound.
    #[serde(default, skip_serializing_if = "is_default")]
    pub variables: Vec<(String, Constraint)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub operands: Vec<Group>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub results: Vec<Group>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attributes: Vec<Field>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub regions: Vec<Region>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub successors: Vec<Group>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub traits: BTreeSet<Trait>,
    /// The full names of the ops that it may be in. Empty means any.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parents: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub syntax: Option<String>,
}

/// Whether only an attribute can say where each of `groups` starts.
pub fn needs_segments(groups: &[Group]) -> bool {
    groups.iter().filter(|group| group.count != Count::One).count() > 1
}

impl Definition {
    pub fn to_json(&self) -> String {
        canonical(&serde_json::json!(self))
    }

    /// # Panics
    ///
    /// If `json` is not what [`to_json`](Self::to_json) wrote.
    pub fn from_json(json: &str) -> Self {
        serde_json::from_str(json).expect("the macro is released together with this crate")
    }

    pub fn digest(&self) -> Identity {
        let mut bare = Self { docs: String::new(), ..self.clone() };
        for item in &mut bare.items {
            item.docs.clear();
        }
        for op in &mut bare.ops {
            op.docs.clear();
        }
        Identity::of(bare.to_json().as_bytes())
    }

    /// The position of a type, or with `is_type` false of an attribute or enum.
    pub fn item(&self, name: &str, is_type: bool) -> Option<usize> {
        self.items
            .iter()
            .position(|item| item.name == name && (item.form == ItemForm::Type) == is_type)
    }

    /// Whether exactly one type meets `constraint`.
    pub fn is_fixed(&self, op: &Op, constraint: &Constraint) -> bool {
        match constraint {
            Constraint::Exact(_) => true,
            Constraint::Declared(ItemName { dialect: None, name }) => {
                self.item(name, true).is_some_and(|item| self.items[item].parameters.is_empty())
            }
            Constraint::Variable(variable) => self.is_fixed(op, &op.variables[*variable].1),
            _ => false,
        }
    }

    /// For the results of `op` and then each region's arguments, whether a builder must be told the type.
    pub fn needs_types(&self, op: &Op) -> Vec<bool> {
        let mut bound: Vec<_> = op
            .operands
            .iter()
            .filter(|group| group.count == Count::One)
            .map(|group| &group.constraint)
            .collect();
        let mut needs = Vec::new();
        for group in op.defined() {
            let is_bound = matches!(group.constraint, Constraint::Variable(_))
                && bound.contains(&&group.constraint);
            needs.push(
                group.count != Count::One || !(is_bound || self.is_fixed(op, &group.constraint)),
            );
            bound.extend((group.count == Count::One).then_some(&group.constraint));
        }
        needs
    }
}

impl Op {
    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    /// Its results, and then the arguments of each region.
    pub fn defined(&self) -> impl Iterator<Item = &Group> {
        self.results.iter().chain(self.regions.iter().flat_map(|region| &region.arguments))
    }
}
