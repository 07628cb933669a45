//! What a lowering, or a pattern of a conversion, is given.

use super::types::TypeRules;
use crate::ffi::{CAST, OwnedOp, Parts, Type as RawType, Value as RawValue};
use crate::ir::{Builder, Few, Region, Type, Value, refuse};
use crate::support::Result;

/// The conversion of one op. The op's own operands keep their types from before, and this gives what they became.
pub struct Lowering<'a> {
    pub(super) builder: Builder<'a>,
    pub(super) rules: &'a TypeRules<'a>,
}

pub(super) fn listed(types: impl IntoIterator<Item = RawType<'static>>) -> String {
    format!("({})", types.into_iter().map(|ty| ty.to_string()).collect::<Vec<_>>().join(", "))
}

impl<'a> Lowering<'a> {
    /// A builder just before the op, with the op's location.
    pub fn builder(&self) -> &Builder<'a> {
        &self.builder
    }

    /// What a type becomes: any number of types, none of which is converted further.
    ///
    /// # Errors
    ///
    /// If a type rule fails.
    pub fn types(&self, ty: Type<'a>) -> Result<Vec<Type<'a>>> {
        let converted = self.rules.convert(self.builder.raw_types(&[ty])?[0])?;
        Ok(converted.into_iter().map(|raw| Type { raw, ..ty }).collect())
    }

    /// What a value became: one value for each of its [`types`](Self::types).
    ///
    /// # Errors
    ///
    /// If a type rule fails, or the value has been erased.
    pub fn values(&self, value: Value<'a>) -> Result<Vec<Value<'a>>> {
        Ok(self
            .lowered(self.builder.raw_values(&[value])?[0])?
            .into_iter()
            .map(|raw| Value { raw, ..value })
            .collect())
    }

    /// The one value that a value became.
    ///
    /// # Errors
    ///
    /// As for [`values`](Self::values), or if it became several or none.
    pub fn value(&self, value: Value<'a>) -> Result<Value<'a>> {
        match self.lowered(self.builder.raw_values(&[value])?[0])?[..] {
            [raw] => Ok(Value { raw, ..value }),
            ref all => refuse(
                format!("a `{}` becomes {} values, and not one", value.ty(), all.len()),
                "use `values`",
            ),
        }
    }

    /// Moves a region of one block to the builder's position, and returns what its terminator's operands became.
    /// `arguments` are the converted values for the block's own, one after the other. Its ops are converted in turn.
    ///
    /// # Errors
    ///
    /// If the region does not have exactly one block, or the arguments are not of the converted types.
    pub fn inline(&self, region: Region<'a>, arguments: &[Value<'a>]) -> Result<Vec<Value<'a>>> {
        let [block] = region.blocks()[..] else {
            let message = format!(
                "only a region of one block can be inlined, and this has {}",
                region.blocks().len()
            );
            return refuse(
                message,
                "move several with the builder's `inline_region`, and inline none twice",
            );
        };
        let types: Few<_> = block.raw.arguments().map(RawValue::ty).collect();
        let restored =
            self.restored(&self.builder.raw_values(arguments)?, &types, "the region's arguments")?;
        let restored: Vec<_> =
            restored.into_iter().map(|raw| Value { raw, session: self.builder.session }).collect();
        let given = self.builder.inline_block(block, &restored)?;
        Ok(given.into_iter().map(|value| self.values(value)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn cast(
        &self,
        operands: &[RawValue<'static>],
        results: &[RawType<'static>],
    ) -> Result<Few<RawValue<'static>>> {
        let cast = OwnedOp::create(
            CAST,
            self.builder.location(),
            Parts { operands, results, ..Parts::default() },
        );
        Ok(self.builder.insert_owned(cast, false)?.raw.results().collect())
    }

    pub(super) fn lowered(&self, value: RawValue<'static>) -> Result<Few<RawValue<'static>>> {
        let types = self.rules.convert(value.ty())?;
        let is_undone = |cast: &crate::ffi::handles::Op<'static>| {
            cast.is(CAST)
                && cast.results().len() == 1
                && cast.operands().map(RawValue::ty).eq(types.iter().copied())
        };
        match value.defining_op() {
            _ if types[..] == [value.ty()] => Ok(Few::from_elem(value, 1)),
            _ if types.is_empty() => Ok(Few::new()),
            Some(cast) if is_undone(&cast) => Ok(cast.operands().collect()),
            _ => self.cast(&[value], &types),
        }
    }

    /// Values of the old types `types` that stand for the converted `values`, which are `what`.
    pub(super) fn restored(
        &self,
        mut values: &[RawValue<'static>],
        types: &[RawType<'static>],
        what: impl std::fmt::Display,
    ) -> Result<Few<RawValue<'static>>> {
        let wanted = self.rules.convert_all(types.iter().copied())?;
        let given = values.iter().map(|value| value.ty());
        if !given.clone().eq(wanted.iter().copied()) {
            let message = format!("{what} must be {}, and are {}", listed(wanted), listed(given));
            return refuse(
                message,
                "give one value for each converted type, and convert an old value with `values`",
            );
        }
        let mut restored = Few::new();
        for ty in types {
            match values.split_off(..self.rules.convert(*ty)?.len()).unwrap_or_default() {
                [same] if same.ty() == *ty => restored.push(*same),
                own => restored.extend(self.cast(own, &[*ty])?),
            }
        }
        Ok(restored)
    }
}
