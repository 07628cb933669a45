//! Converts the ops that work on values of any type, and only pass them on: functions, calls and control flow.

use super::lowering::Lowering;
use crate::dialects::{Twin, twin_in_func};
use crate::ffi::{Attr, Block as RawBlock, Op, OwnedOp, Parts, Type, Value};
use crate::ir::{self, Block, Few, Position, refuse};
use crate::support::Result;

const DIALECTS: [&[u8]; 7] =
    [b"func", b"scf", b"cf", b"affine", b"memref", b"tensor", b"bufferization"];

/// These have one result, and are repeated for each type that it becomes.
const REPEATED: [&str; 2] = ["arith.select", "ub.poison"];

pub(super) fn can_follow(op: Op<'_>) -> bool {
    let has = op.interfaces();
    let only_passes_on = has.function
        || has.call
        || has.returns
        || has.flow
        || has.branch
        || has.variable
        || has.accesses;
    only_passes_on || DIALECTS.contains(&op.dialect()) || op.is_any(&REPEATED)
}

impl<'a> Lowering<'a> {
    /// Makes the op of `func` that stands for one with the mark `function`, `call` or `returns`, on converted types. It
    /// returns what its results became. A function's body moves over, and its ops are converted in turn.
    ///
    /// # Errors
    ///
    /// If the op has none of those marks or does not end a function, `func` is not among the lowering's `creates`, or a
    /// type rule fails.
    pub fn lower_to_func(&self, op: ir::Op<'a>) -> Result<Vec<ir::Value<'a>>> {
        let session = self.builder.session;
        self.builder.check_within(op)?;
        let Some(twin) = twin_in_func(op.raw) else {
            let message =
                format!("`{}` is no declared function, call or return from a function", op.name());
            return refuse(message, "lower it with the builder");
        };
        session.require_own_op(twin.name)?;
        Ok(self.remake(op.raw, Some(&twin))?.into_iter().map(|raw| session.value(raw)).collect())
    }

    /// Makes the same op on converted types, and returns its results.
    pub(super) fn follow(&self, op: Op<'static>) -> Result<Few<Value<'static>>> {
        self.remake(op, None)
    }

    fn remake(&self, op: Op<'static>, twin: Option<&Twin<'_>>) -> Result<Few<Value<'static>>> {
        let made_name = twin.map_or_else(|| op.name(), |twin| twin.name.into());
        let operands: Vec<_> =
            op.operands().map(|operand| self.lowered(operand)).collect::<Result<_>>()?;
        let results = self.rules.convert_all(op.results().map(Value::ty))?;
        let entries = op.attributes().entries();
        let counts = Vec::from_iter(operands.iter().map(Few::len));
        let attributes: Vec<_> = entries
            .iter()
            .map(|(name, value)| {
                Ok((
                    twin.map_or(&**name, |twin| twin.attribute(name)),
                    self.attribute(op, name, *value, &counts)?,
                ))
            })
            .collect::<Result<_>>()?;
        let make = |operands: &[Value<'static>], results: &[Type<'static>]| {
            let parts = Parts {
                operands,
                results,
                attributes: &attributes,
                successors: &Vec::from_iter(op.successors()),
                regions: op.regions().len(),
            };
            self.builder
                .insert_owned(OwnedOp::create(&made_name, op.location(), parts), true)
                .map(|made| made.raw)
        };
        if op.is_any(&REPEATED) && results.len() != 1 {
            // The condition is the one operand that is not divided.
            let member = |index: usize| {
                Vec::from_iter(
                    operands
                        .iter()
                        .enumerate()
                        .map(|(position, all)| all[if position == 0 { 0 } else { index }]),
                )
            };
            return results
                .iter()
                .enumerate()
                .map(|(index, ty)| make(&member(index), &[*ty]).map(Op::result))
                .collect();
        }
        let made = make(&operands.iter().flatten().copied().collect::<Vec<_>>(), &results)?;
        self.builder.session.mark_unchecked(made);
        for (new, old) in made.regions().zip(op.regions()) {
            new.take_body(old);
        }
        for block in made.blocks() {
            self.convert_arguments(block)?;
        }
        Ok(made.results().collect())
    }

    /// `counts` says how many values each operand became.
    fn attribute(
        &self,
        op: Op<'static>,
        name: &str,
        value: Attr<'static>,
        counts: &[usize],
    ) -> Result<Attr<'static>> {
        let context = op.context();
        let signature = || {
            let declared = op.attribute("function_type").and_then(|ty| ty.as_type()?.signature());
            declared.unwrap_or_else(|| {
                let arguments = op.operands().skip(usize::from(op.is("func.call_indirect")));
                (arguments.map(Value::ty).collect(), op.results().map(Value::ty).collect())
            })
        };
        Ok(match (name, value.as_type()) {
            ("operandSegmentSizes" | "case_operand_segments", _) => {
                // Both count up to the last operand.
                let mut sizes = value.integers().unwrap_or_default();
                let mut rest = counts.iter().rev();
                for size in sizes.iter_mut().rev() {
                    *size = rest.by_ref().take(*size as usize).sum::<usize>() as i64;
                }
                context.dense_i32(&Vec::from_iter(sizes.iter().map(|size| *size as i32)))
            }
            ("arg_attrs" | "res_attrs", _) => {
                let types = if name == "arg_attrs" { signature().0 } else { signature().1 };
                let mut all = Vec::new();
                for (ty, own) in types.into_iter().zip(value.elements().unwrap_or_default()) {
                    all.extend(std::iter::repeat_n(own, self.rules.convert(ty)?.len()));
                }
                context.array(&all)
            }
            (_, Some(ty)) if let [only] = self.rules.convert(ty)?[..] => only.to_attribute(),
            _ => value,
        })
    }

    pub(super) fn convert_arguments(&self, block: RawBlock<'static>) -> Result<()> {
        let builder = &self.builder;
        let mut position = 0;
        let wrap = |raw| crate::ir::handles::Value { raw, session: builder.session };
        for old in block.arguments().collect::<Vec<_>>() {
            let types = self.rules.convert(old.ty())?;
            if types[..] != [old.ty()] {
                let new: Few<_> = types
                    .iter()
                    .zip(position..)
                    .map(|(ty, index)| block.insert_argument(index, *ty, old.location()))
                    .collect();
                let entry = Position::Entry(Block { raw: block, session: builder.session });
                old.replace_uses(
                    builder
                        .at(entry, |_| self.restored(&new, &[old.ty()], "the block's arguments"))?
                        [0],
                );
                builder.erase_argument(wrap(old))?;
            }
            position += types.len();
        }
        Ok(())
    }
}
