//! Works out what each type becomes, once.

use crate::ffi::{Op as RawOp, Type as RawType};
use crate::ir::{Builder, Few, Session, Type, guarded};
use crate::support::{Error, ErrorKind, Result};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

pub(super) type TypeRule<'p> =
    Box<dyn for<'a> Fn(&Builder<'a>, Type<'a>) -> Result<Option<Vec<Type<'a>>>> + 'p>;

/// Deeper than any type in a source can nest by default.
const DEEPEST: usize = 1100;

pub(super) struct TypeRules<'r> {
    rules: &'r [TypeRule<'r>],
    session: Session,
    known: RefCell<FxHashMap<RawType<'static>, Few<RawType<'static>>>>,
}

impl<'r> TypeRules<'r> {
    pub(super) fn new(rules: &'r [TypeRule<'r>], root: RawOp<'static>) -> Self {
        Self { rules, session: Session::for_reading(root), known: RefCell::default() }
    }

    pub(super) fn convert(&self, ty: RawType<'static>) -> Result<Few<RawType<'static>>> {
        self.convert_at(ty, 0)
    }

    pub(super) fn convert_all(
        &self,
        types: impl IntoIterator<Item = RawType<'static>>,
    ) -> Result<Few<RawType<'static>>> {
        self.flatten(types, 0)
    }

    /// Whether a type stays as it is. One whose rule fails does not.
    pub(super) fn keeps(&self, ty: RawType<'static>) -> bool {
        self.rules.is_empty() || self.convert(ty).is_ok_and(|converted| converted[..] == [ty])
    }

    /// A type among the op's values, or in the signature that it declares, that does not stay.
    pub(super) fn old_type_in(&self, op: RawOp<'static>) -> Option<RawType<'static>> {
        let is_symbol = !self.rules.is_empty() && op.operands().len() + op.results().len() == 0;
        let entries = if is_symbol { op.attributes().entries() } else { Vec::new() };
        let declared = entries.into_iter().filter_map(|(_, value)| value.as_type());
        op.operands()
            .chain(op.defined_values())
            .map(|value| value.ty())
            .chain(declared)
            .find(|ty| !self.keeps(*ty))
    }

    fn flatten(
        &self,
        types: impl IntoIterator<Item = RawType<'static>>,
        depth: usize,
    ) -> Result<Few<RawType<'static>>> {
        types.into_iter().try_fold(Few::new(), |mut all, ty| {
            all.extend(self.convert_at(ty, depth)?);
            Ok(all)
        })
    }

    fn convert_at(&self, ty: RawType<'static>, depth: usize) -> Result<Few<RawType<'static>>> {
        if let Some(known) = self.known.borrow().get(&ty) {
            return Ok(known.clone());
        }
        if depth > DEEPEST {
            let message = "the type rules never come to a type that stays";
            return Err(Error::new(ErrorKind::Callback, message)
                .with_help("check that no rule gives a type that leads back to it"));
        }
        let converted = crate::ffi::stack::with_room(|| match self.by_rule(ty)? {
            Some(given) if given[..] == [ty] => Ok(given),
            Some(given) => self.flatten(given, depth + 1),
            None => self.inside(ty, depth + 1).map(|only| Few::from_elem(only, 1)),
        })?;
        self.known.borrow_mut().insert(ty, converted.clone());
        Ok(converted)
    }

    fn by_rule(&self, kind: RawType<'static>) -> Result<Option<Few<RawType<'static>>>> {
        let builder = Builder::new(&self.session);
        let ty = Type { raw: kind, session: &self.session };
        let first =
            || Ok(self.rules.iter().find_map(|rule| rule(&builder, ty).transpose()).transpose()?);
        guarded(format_args!("the rule for `{kind}`"), first)?
            .map(|given| builder.raw_types(&given))
            .transpose()
    }

    /// A type that no rule names, with the types inside it converted.
    fn inside(&self, ty: RawType<'static>, depth: usize) -> Result<RawType<'static>> {
        if ty.is_function()
            && let Some((inputs, results)) = ty.signature()
        {
            return Ok(ty
                .context()
                .function_type(&self.flatten(inputs, depth)?, &self.flatten(results, depth)?));
        }
        let mut failure = None;
        let changed = ty.map_inner(&mut |inner| match self
            .convert_at(inner, depth)
            .map_err(|error| failure = Some(error))
            .ok()?[..]
        {
            [only] => Some(only),
            _ => None,
        });
        changed.ok_or_else(|| {
            failure.unwrap_or_else(|| {
                let message = format!("`{ty}` cannot hold what the type inside it becomes");
                Error::new(ErrorKind::Callback, message).with_help(
                    "lower that to one type that it can hold, or add a rule for the outer type",
                )
            })
        })
    }
}
