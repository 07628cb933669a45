//! A dialect as data. `defdialect!` writes it as JSON, which each compile reads, and `ods` makes it from TableGen.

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
    /// What [`Constraint::Shared`] refers to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub constraints: Vec<Constraint>,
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub numbering: Option<Numbering>,
}

/// How an enum of C++ stores its cases.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Numbering {
    /// The dialect that defines the enum. Each other that uses it has a copy of the item.
    pub owner: String,
    pub width: u32,
    /// The number of each case.
    pub values: Vec<u64>,
    /// Whether a value is any union of the cases.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_flags: bool,
}

impl Numbering {
    pub fn has(&self, value: u64) -> bool {
        if self.is_flags {
            value & !self.values.iter().fold(0, |all, case| all | case) == 0
        } else {
            self.values.contains(&value)
        }
    }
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
    /// What an op that is given no such attribute has in its place.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fallback: Option<Fallback>,
    /// Whether C++ stores it in the op itself, where MLIR's functions for attributes do not look.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_property: bool,
}

impl Field {
    pub fn is_required(&self) -> bool {
        self.fallback.is_none() && !matches!(self.holds, Holds::Optional(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fallback {
    /// An integer, the number of a case, or 0 or 1 for a truth value.
    Number(i64),
    EmptyList,
    /// MLIR gives each new op a value that only its C++ knows.
    Filled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sign {
    Signless,
    Signed,
    Unsigned,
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
    /// It is there or not, and has no value.
    Unit,
    Index,
    SizedInteger(u32, Sign),
    F32,
    /// An `array<..>` of integers of this width.
    DenseArray(u32),
    DenseElements,
    AffineMap,
    /// A case of the numbered enum at this position, in an attribute of this name or else in an integer.
    Case(usize, Option<String>),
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
    /// One of the dialect's `constraints`.
    Shared(usize),
    AnyOf(Vec<Constraint>),
    AllOf(Vec<Constraint>),
    /// A type that has elements, of this kind.
    Element(Box<Constraint>),
    /// The types that MLIR knows by this name, such as `builtin.complex`. One that ends in a dot is a whole dialect.
    Kind(String),
    Width(u32),
    Sign(Sign),
    /// The least and the greatest rank.
    Rank(usize, Option<usize>),
    Sparse,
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub sizing: Sizing,
    /// For a list of lists, the attribute that has their lengths.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lengths: Option<String>,
    /// For the dynamic entries of a mixed list, the attribute that has the static ones.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mixed_with: Option<String>,
}

/// How the groups of one role share its values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sizing {
    /// An attribute counts them if more than one can vary.
    #[default]
    AsNeeded,
    Counted,
    /// Those that can vary have one length.
    Equal,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Region {
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub arguments: Vec<Group>,
    /// Whether it stands for any number of regions. Only the last can.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_variadic: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub least_blocks: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub most_blocks: Option<usize>,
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
    /// MLIR works out its result types.
    InfersTypes,
    /// It is one of `linalg`'s named ops, whose region MLIR fills.
    FillsRegion,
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
    /// The names of its operands and attributes in ODS's order, if it comes from there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub order: Vec<String>,
    /// Its class in C++, with the namespaces inside `mlir`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub class: String,

    #[serde(default, skip_serializing_if = "is_default")]
    pub syntax: Option<String>,
}

/// Whether only an attribute can say where each of `groups` starts.
pub fn needs_segments(groups: &[Group]) -> bool {
    match groups.first().map(|group| group.sizing) {
        Some(Sizing::AsNeeded) => {
            groups.iter().filter(|group| group.count != Count::One).count() > 1
        }
        sizing => sizing == Some(Sizing::Counted),
    }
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

    /// Whether `op` has one result, whose type its operand of this name always has.
    pub fn has_result_type(&self, op: &Op, operand: &str) -> bool {
        let [result] = &op.results[..] else { return false };
        let constraint = &result.constraint;
        let is_one_type =
            matches!(constraint, Constraint::Variable(_)) || self.is_fixed(op, constraint);
        is_one_type
            && op.operands.iter().any(|own| own.name == operand && own.constraint == *constraint)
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
