//! Finds an op's definition, whether it is one of MLIR's or was declared with `defdialect!`.

use crate::ffi::{Attr, Ctx, Declared, Loaded, Op};
use beaver_plan::__internal::dialect::upstream::table;
use beaver_plan::__internal::dialect::{self as model, Described, Fallback, Field, Holds};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// A dialect, as far as its ops' attributes and constraints refer to it.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'c> {
    pub(crate) described: &'c Described,
    /// MLIR's own dialects have none.
    pub(crate) loaded: Option<&'c Loaded>,
}

impl<'c> From<&'c Loaded> for Scope<'c> {
    fn from(loaded: &'c Loaded) -> Self {
        Self { described: &loaded.described, loaded: Some(loaded) }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Definition<'c> {
    /// With its dialect's name.
    pub(crate) name: &'c str,
    pub(crate) op: &'c model::Op,
    pub(crate) dialect: Scope<'c>,
}

impl<'c> From<Declared<'c>> for Definition<'c> {
    fn from(declared: Declared<'c>) -> Self {
        Self { name: declared.op_name(), op: declared.op(), dialect: declared.dialect.into() }
    }
}

/// The position of one of MLIR's ops in the table of them all.
pub(crate) fn upstream_position(name: &[u8]) -> Option<usize> {
    static POSITIONS: LazyLock<FxHashMap<&[u8], usize>> =
        LazyLock::new(|| table().ops.iter().map(|op| op.line.name.as_bytes()).zip(0..).collect());
    POSITIONS.get(name).copied()
}

impl<'c> Definition<'c> {
    #[inline]
    pub(crate) fn upstream(position: usize) -> Self {
        let entry = &table().ops[position];
        let dialect = Scope { described: entry.dialect().described(), loaded: None };
        Self { name: entry.line.name, op: entry.op(), dialect }
    }

    /// Ops from IRDL, from C++ of a user's and from no known dialect have none.
    pub(crate) fn of(op: Op<'c>) -> Option<Self> {
        match op.declared() {
            Some(declared) => Some(declared.into()),
            None => upstream_position(op.name_bytes()).map(Self::upstream),
        }
    }

    pub(crate) fn named(context: Ctx<'c>, name: &str) -> Option<Self> {
        if let Some(position) = upstream_position(name.as_bytes()) {
            return Some(Self::upstream(position));
        }
        let dialect = context.declared(name.split_once('.')?.0)?;
        Some(dialect.at(dialect.op_names.iter().position(|own| own == name)?).into())
    }

    pub(crate) fn is_upstream(self) -> bool {
        self.dialect.loaded.is_none()
    }

    pub(crate) fn field(self, name: &str) -> Option<&'c Field> {
        self.op.attributes.iter().find(|field| field.name == name)
    }
}

/// The value of one of the op's declared attributes. A native property reads as an attribute of its kind would.
pub(crate) fn read_field<'c>(op: Op<'c>, field: &Field) -> Option<Attr<'c>> {
    if !field.is_property {
        return op.attribute(&field.name);
    }
    let value = op.property(&field.name)?;
    match field.holds {
        Holds::Unit if value.as_bool() == Some(false) => None,
        Holds::Optional(_) => value.element(0),
        _ => Some(value),
    }
}

/// An attribute of any op by its name, which may also be that of a native property.
pub(crate) fn read_attribute<'c>(op: Op<'c>, name: &str) -> Option<Attr<'c>> {
    op.attribute(name).or_else(|| {
        let field = Definition::of(op)?.field(name)?;
        if field.is_property { read_field(op, field) } else { None }
    })
}

/// The number that `value` stores, if it is an integer or a case as `holds` declares.
pub(crate) fn number_in(dialect: Scope<'_>, holds: &Holds, value: Attr<'_>) -> Option<i64> {
    match holds {
        Holds::Optional(inner) => number_in(dialect, inner, value),
        Holds::Case(item, kind) => {
            let width = dialect.described.definition.items[*item].numbering.as_ref()?.width;
            case_number(value, kind.as_deref(), width).map(|number| number as i64)
        }
        _ => value.as_integer(),
    }
}

/// The number of a case of an enum of `width` bits, which is in an attribute of this `kind` or else in an integer.
pub(crate) fn case_number(value: Attr<'_>, kind: Option<&str>, width: u32) -> Option<u64> {
    match kind {
        Some(kind) => value.case_number(kind, width),
        None if value.ty()?.integer_width() != Some(width) => None,
        None => Some(value.as_integer()? as u64 & (u64::MAX >> (64 - width))),
    }
}

/// Whether an op has no such attribute, or has it at its default.
pub(crate) fn is_at_default<'c>(definition: Definition<'c>, op: Op<'c>, field: &Field) -> bool {
    let Some(value) = read_field(op, field) else { return true };
    if let Some(default) = definition.dialect.loaded.and_then(|loaded| loaded.default_of(field)) {
        return value == default;
    }
    match field.fallback {
        Some(Fallback::Number(number)) => {
            number_in(definition.dialect, &field.holds, value) == Some(number)
        }
        Some(Fallback::EmptyList) => {
            value.element(0).is_none() && value.integers().is_none_or(|all| all.is_empty())
        }
        Some(Fallback::Filled) | None => false,
    }
}
