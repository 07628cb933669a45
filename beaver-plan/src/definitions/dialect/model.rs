//! A dialect as data. `defdialect!` writes it as JSON, which each compile reads, and `ods` makes it from TableGen.
//!
//! A dialect's digest is that of this JSON without the docs, and released identities depend on it.
//! So no name here may change, and a new field must be left out when it is at its default.

#![allow(missing_docs, reason = "only Beaver's own crates see these types")]

pub use super::traits::{EFFECTS, Trait, TraitSet};
use crate::support::canonical::canonical;
use crate::support::identity::Identity;
use crate::support::stored::is_default;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The attribute that holds the name of an op with the trait `symbol`.
pub const SYMBOL_NAME: &str = "sym_name";

/// The attribute that holds the type of an op with the trait `function`.
pub const FUNCTION_TYPE: &str = "function_type";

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
    /// Whether `syntax` prints exactly as the same format of ODS does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_ods: bool,
    /// Whether Rust code parses and prints it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_hand_written: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub alias: Option<String>,
    /// What another dialect calls it, unless that is `name`. That dialect's macro sees only its name in Rust.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<String>,
}

/// The numbers of an enum whose cases are stored as integers.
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
    /// What is printed between flags, unless that is a bar.
    #[serde(default, skip_serializing_if = "is_default")]
    pub separator: Option<String>,
    /// Whether a case that unites several flags is printed in place of them, and not beside them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub prefers_groups: bool,
}

impl Numbering {
    #[inline]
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
    /// What a declared op or item has when it is given nothing. Its text leaves that value out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub default: Option<Literal>,
    /// The least and the greatest value of each integer in it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bounds: (Option<i64>, Option<i64>),
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Target,
    /// Whether this parameter is the attribute's own type, which MLIR writes after it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_self_type: bool,
}

impl Field {
    #[inline]
    pub fn is_required(&self) -> bool {
        !self.has_default() && !matches!(self.holds, Holds::Optional(_))
    }

    #[inline]
    pub fn has_default(&self) -> bool {
        self.fallback.is_some() || self.default.is_some()
    }

    /// What it holds when it is there.
    #[inline]
    pub fn present(&self) -> &Holds {
        if let Holds::Optional(inner) = &self.holds { inner } else { &self.holds }
    }

    /// What the type in it, or its own type, must be.
    #[inline]
    pub fn constraint(&self) -> Option<&Constraint> {
        match self.present() {
            Holds::Typed(constraint) | Holds::TypeOf(constraint) => Some(constraint),
            _ => None,
        }
    }

    /// Whether it names symbols that must exist.
    pub fn must_resolve(&self) -> bool {
        matches!(self.holds.innermost(), Holds::Symbol | Holds::NestedSymbol)
            && self.target != Target::Unchecked
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Literal {
    Bool(bool),
    Integer(i64),
    Float(f64),
    /// A string, the cases of an enum with bars between them, or else a type or an attribute in MLIR's text.
    Text(String),
    List(Vec<Literal>),
}

/// What the symbols in an op's attribute must refer to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Target {
    #[default]
    AnyOp,
    /// An op with one of these full names.
    Ops(Vec<String>),
    Unchecked,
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
    /// An `array<..>` of floats of this width.
    DenseFloats(u32),
    /// A string that a format writes as `@name`.
    SymbolName,
    /// A reference such as `@outer::@inner`, or a flat one.
    NestedSymbol,
    /// The attributes that MLIR knows by this name, such as `builtin.dictionary`.
    Kind(String),
    /// An attribute that has a type of its own.
    Typed(Constraint),
    /// A type that meets a constraint.
    TypeOf(Constraint),
}

impl Holds {
    /// What is inside all lists and options.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::List(inner) | Self::Optional(inner) => inner.innermost(),
            other => other,
        }
    }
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
    /// The types for which the Rust function of the dialect's constraint at this position, and of this name, holds.
    Predicate(usize, String),
    /// The type of a variable, with another element. For a scalar, it is that element.
    Like(usize, Box<Constraint>),
    /// A type whose first types inside are these.
    Inside(Vec<Constraint>),
}

impl Constraint {
    /// It and each constraint inside it, without following variables or shared ones.
    pub fn parts(&self) -> Vec<&Self> {
        let inner = match self {
            Self::AnyOf(all) | Self::AllOf(all) | Self::Inside(all) => &all[..],
            Self::Element(one) | Self::Like(_, one) => std::slice::from_ref(&**one),
            _ => &[],
        };
        std::iter::once(self).chain(inner.iter().flat_map(Self::parts)).collect()
    }

    /// The variables that it names.
    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.parts().into_iter().filter_map(|part| match part {
            Self::Variable(variable) | Self::Like(variable, _) => Some(*variable),
            _ => None,
        })
    }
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
    /// What the op does to the memory that these values stand for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub effects: BTreeSet<Trait>,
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

/// The parts of an op that its marks name. Each number is the position of a group of operands, unless it says otherwise.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Marked {
    /// The first values that a loop carries, and the group of its region's arguments that has them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub carried: Option<(usize, usize)>,
    /// The type of a variable and the parameter of that type which says what it holds, by their positions.
    #[serde(default, skip_serializing_if = "is_default")]
    pub element: Option<(usize, usize)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cell: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stored: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub viewed: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub destinations: Option<usize>,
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
    pub traits: TraitSet,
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
    /// Whether `syntax` prints exactly as the same format of ODS does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_ods: bool,
    /// The attribute that holds a symbol's name, unless that is [`SYMBOL_NAME`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub symbol_attribute: Option<String>,
    /// The full name of the op that ends each of its regions, which its text may leave out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub implicit_terminator: Option<String>,
    /// The dialect whose ops need no prefix in its regions.
    #[serde(default, skip_serializing_if = "is_default")]
    pub default_dialect: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub marked: Marked,
    /// What its effects are on, if that is not memory in general.
    #[serde(default, skip_serializing_if = "is_default")]
    pub resource: Option<String>,
}

/// Whether only an attribute can say where each of `groups` starts.
#[inline]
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

    /// The position of a type, or with `is_type` false of an attribute. A numbered enum is neither.
    pub fn item(&self, name: &str, is_type: bool) -> Option<usize> {
        self.items.iter().position(|item| {
            item.name == name
                && (item.form == ItemForm::Type) == is_type
                && item.numbering.is_none()
        })
    }
}

impl Op {
    /// The attributes that have a default, but hold the numbers of a mixed list. The op's function is given them with that list.
    pub fn optional_numbers(&self) -> impl Iterator<Item = &Field> {
        self.attributes.iter().filter(|field| {
            let holds_it = |group: &Group| group.mixed_with.as_ref() == Some(&field.name);
            !field.is_required() && self.operands.iter().any(holds_it)
        })
    }

    #[inline]
    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(wanted)
    }

    /// The attribute that holds its name, if it is a symbol.
    pub fn symbol_name(&self) -> Option<&str> {
        if self.has(Trait::Symbol) {
            Some(self.symbol_attribute.as_deref().unwrap_or(SYMBOL_NAME))
        } else {
            None
        }
    }

    /// Whether it has this effect on all memory, or on one of its values.
    pub fn has_effect(&self, effect: Trait) -> bool {
        self.has(effect)
            || self
                .operands
                .iter()
                .chain(&self.results)
                .any(|group| group.effects.contains(&effect))
    }

    pub fn has_any_effect(&self) -> bool {
        EFFECTS.iter().any(|(_, effect)| self.has_effect(*effect))
    }

    /// Whether it is written as `func.func` is.
    pub fn has_function_text(&self) -> bool {
        self.has(Trait::Function)
            && self.syntax.is_none()
            && !self.has(Trait::Generic)
            && !self.has(Trait::Parses)
    }

    /// The attribute that names what a call calls. Without one, that is its first operand.
    pub fn callee(&self) -> Option<&Field> {
        self.attributes
            .iter()
            .find(|field| matches!(field.holds, Holds::Symbol | Holds::NestedSymbol))
    }

    /// Each constraint that it has on a value or a variable.
    pub fn constraints(&self) -> impl Iterator<Item = &Constraint> {
        let values = self.operands.iter().chain(self.defined()).map(|group| &group.constraint);
        values.chain(self.variables.iter().map(|(_, bound)| bound))
    }

    /// Its results, and then the arguments of each region.
    pub fn defined(&self) -> impl Iterator<Item = &Group> {
        self.results.iter().chain(self.regions.iter().flat_map(|region| &region.arguments))
    }
}
