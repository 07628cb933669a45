//! What a lowered function says about how it is called, besides its type.

use crate::artifact::llvm_type::LlvmType;
use crate::dialects::Side;
use crate::ffi::{Attr, Op};
use serde::{Deserialize, Serialize};

/// The calling conventions that Beaver can call, each with its name in MLIR and its number in LLVM.
const CONVENTIONS: [(&str, u32); 13] = [
    ("ccc", 0),
    ("fastcc", 8),
    ("coldcc", 9),
    ("preserve_mostcc", 14),
    ("preserve_allcc", 15),
    ("swiftcc", 16),
    ("tailcc", 18),
    ("swifttailcc", 20),
    ("arm_aapcscc", 67),
    ("arm_aapcs_vfpcc", 68),
    ("x86_64_sysvcc", 78),
    ("win64cc", 79),
    ("x86_regcallcc", 92),
];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Mark {
    SignExtended,
    ZeroExtended,
    InRegister,
    /// The callee gets a copy of what the pointer points to.
    ByValue(LlvmType, Option<i64>),
    /// The pointer is to where the result goes.
    StructReturn(LlvmType),
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Passing {
    /// It is absent for C's.
    pub(crate) convention: Option<String>,
    /// Each has the position of its lowered parameter.
    parameters: Vec<(usize, Mark)>,
    result: Vec<Mark>,
}

fn marks(function: Op<'_>, side: Side, position: usize) -> Result<Vec<Mark>, String> {
    let get = |name: &str| side.get(function, position, &format!("llvm.{name}"));
    if let Some(name) = ["nest", "inalloca", "preallocated", "alignstack"]
        .into_iter()
        .find(|name| get(name).is_some())
    {
        return Err(format!("it has an argument that is `llvm.{name}`"));
    }
    let pointee = |name: &str| match get(name).and_then(|ty| ty.as_type()).map(LlvmType::of) {
        Some(ty) if !ty.can_be_passed() => {
            Err(format!("the type of its `llvm.{name}` argument is packed, very large or odd"))
        }
        ty => Ok(ty),
    };
    let plain = [
        ("signext", Mark::SignExtended),
        ("zeroext", Mark::ZeroExtended),
        ("inreg", Mark::InRegister),
    ];
    let alignment = get("align").and_then(|alignment| alignment.as_integer());
    let typed = [
        pointee("byval")?.map(|ty| Mark::ByValue(ty, alignment)),
        pointee("sret")?.map(Mark::StructReturn),
    ];
    Ok(plain
        .into_iter()
        .filter(|(name, _)| get(name).is_some())
        .map(|(_, mark)| mark)
        .chain(typed.into_iter().flatten())
        .collect())
}

impl Passing {
    /// An error says why Beaver cannot call the `llvm.func`.
    pub(super) fn of(function: Op<'_>) -> Result<Self, String> {
        let mut passing = Self::default();
        if let Some(name) = function.attribute("CConv").map(Attr::calling_convention) {
            if !CONVENTIONS.iter().any(|(known, _)| *known == name) {
                return Err(format!("it has the calling convention `{name}`"));
            }
            passing.convention = (name != "ccc").then(|| name.to_owned());
        }
        for position in 0..function
            .attribute("arg_attrs")
            .and_then(|all| all.elements())
            .map_or(0, |all| all.len())
        {
            passing.parameters.extend(
                marks(function, Side::Arguments, position)?
                    .into_iter()
                    .map(|mark| (position, mark)),
            );
        }
        passing.result = marks(function, Side::Results, 0)?;
        Ok(passing)
    }

    /// LLVM's number for its calling convention.
    pub(crate) fn convention_number(&self) -> u32 {
        let known = CONVENTIONS.iter().find(|(name, _)| Some(*name) == self.convention.as_deref());
        known.map_or(0, |(_, number)| *number)
    }

    /// Those of a lowered parameter, or else of the result.
    pub(crate) fn marks(&self, position: Option<usize>) -> Vec<&Mark> {
        match position {
            Some(position) => self
                .parameters
                .iter()
                .filter(|(at, _)| *at == position)
                .map(|(_, mark)| mark)
                .collect(),
            None => self.result.iter().collect(),
        }
    }

    pub(crate) fn is_unsigned(&self, position: Option<usize>) -> bool {
        self.marks(position).contains(&&Mark::ZeroExtended)
    }

    /// Whether a C prototype can say all of it.
    pub(crate) fn suits_c(&self) -> bool {
        let mut marks = self.parameters.iter().map(|(_, mark)| mark).chain(&self.result);
        self.convention.is_none()
            && marks.all(|mark| matches!(mark, Mark::SignExtended | Mark::ZeroExtended))
    }

    /// Whether the function expects more of its caller than its type says.
    pub(crate) fn binds_caller(&self, parameters: &[LlvmType]) -> bool {
        // Rust passes a `bool` with zeros above it anyway.
        let is_idle = |(at, mark): &(usize, Mark)| {
            *mark == Mark::ZeroExtended && parameters.get(*at) == Some(&LlvmType::Integer(1))
        };
        !self.suits_c() || !self.parameters.iter().all(is_idle)
    }
}
