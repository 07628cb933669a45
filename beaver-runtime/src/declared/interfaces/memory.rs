//! The answers about effects, variables, views and layouts.

use super::control::group;
use super::table::{Table, ask, or_fail, require};
use crate::ffi::analyses::{DataLayout, TypeLayout};
use crate::ffi::answers::Slot;
use crate::ffi::{Declared, EffectKind, Memory, Op, RawEffect, Type, Value};
use crate::interfaces::Layouts;
use crate::interfaces::registry::Subject;
use crate::ir::{Role, Session, guarded, raise_fatal};
use crate::support::Result;
use beaver_plan::__internal::dialect::Trait;

const KINDS: [(Trait, EffectKind); 4] = [
    (Trait::Reads, EffectKind::Read),
    (Trait::Writes, EffectKind::Write),
    (Trait::Allocates, EffectKind::Allocate),
    (Trait::Frees, EffectKind::Free),
];

fn marked_effects<'c>(declared: Declared<'c>, op: Op<'c>, add: &mut dyn FnMut(RawEffect<'c, '_>)) {
    let wanted = declared.op();
    let mut add =
        |kind, value| add(RawEffect { kind, value, resource: wanted.resource.as_deref() });
    for (_, kind) in KINDS.into_iter().filter(|(mark, _)| wanted.has(*mark)) {
        if kind == EffectKind::Allocate && op.results().len() > 0 {
            op.results().for_each(|result| add(kind, Some(result)));
            continue;
        }
        add(kind, None);
        // Some of MLIR's passes ask only about one buffer.
        for buffer in
            op.operands().filter(|operand| operand.ty().is_memref() && kind != EffectKind::Allocate)
        {
            add(kind, Some(buffer));
        }
    }
    let roles = [
        (Role::Operand, &wanted.operands, op.operands().len()),
        (Role::Result, &wanted.results, op.results().len()),
    ];
    for (role, groups, count) in roles {
        let value_at = if matches!(role, Role::Operand) { Op::operand_at } else { Op::result_at };
        if groups.iter().all(|group| group.effects.is_empty()) {
            continue;
        }
        for (group, run) in groups.iter().zip(role.runs_of(op, groups, count).unwrap_or_default()) {
            for (_, kind) in KINDS.into_iter().filter(|(mark, _)| group.effects.contains(mark)) {
                run.clone().for_each(|position| add(kind, value_at(op, position)));
            }
        }
    }
}

/// The type that a variable's mark says `cell` holds, if its dialect has such a mark.
pub(super) fn marked_element(cell: Type<'_>) -> Option<Type<'_>> {
    let (item, parameters) = cell.declared()?;
    let mut marks = item.dialect.described.definition.ops.iter().filter_map(|op| op.marked.element);
    parameters.element(marks.find(|(own, _)| *own == item.position)?.1)?.as_type()
}

impl Table {
    pub(super) fn cell<'c>(&self, declared: Declared<'c>, op: Op<'c>) -> Result<Option<Slot<'c>>> {
        let (own, marked) = (self.at(declared), &declared.op().marked);
        let variable = |element: Option<Type<'c>>| {
            Some(Slot { cell: op.result_at(0)?, stored: None, element: Some(element?) })
        };
        let operand = |found: usize| op.operand_at(group(declared, op, found).start);
        let is_operand = |value| op.operands().any(|own| own == value);
        if let Some(entry) = own.variable {
            return Ok(variable(ask(entry, op, |it, _| Ok(it.held()?.map(|ty| ty.raw)))?));
        }
        if let Some(entry) = own.load {
            let cell = ask(entry, op, |it, _| Ok(it.loaded()?.map(|cell| cell.raw)))?;
            require(cell.is_none_or(is_operand), op, "Load", "one of its operands")?;
            return Ok(cell.map(|cell| Slot { cell, stored: None, element: None }));
        }
        if let Some(entry) = own.store {
            let found = ask(entry, op, |it, _| {
                Ok(it.stored()?.map(|(value, cell)| [value.raw, cell.raw]))
            })?;
            let fits = found
                .is_none_or(|both| both.into_iter().all(is_operand) && op.results().len() == 0);
            require(fits, op, "Store", "two operands of an op with no result")?;
            return Ok(found.map(|[value, cell]| Slot {
                cell,
                stored: Some(value),
                element: None,
            }));
        }
        if let Some((_, parameter)) = marked.element {
            return Ok(variable(
                op.result_at(0)
                    .and_then(|cell| cell.ty().declared()?.1.element(parameter)?.as_type()),
            ));
        }
        Ok(marked.cell.and_then(operand).map(|cell| Slot {
            cell,
            stored: marked.stored.and_then(operand),
            element: None,
        }))
    }

    pub(super) fn viewed<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
    ) -> Result<Option<Value<'c>>> {
        let Some(entry) = self.at(declared).view else {
            return Ok(declared
                .op()
                .marked
                .viewed
                .and_then(|found| op.operand_at(group(declared, op, found).start)));
        };
        let source = ask(entry, op, |it, _| Ok(it.viewed()?.raw))?;
        require(op.operands().any(|own| own == source), op, "ViewLike", "one of its operands")
            .map(|()| Some(source))
    }
}

impl Memory for Table {
    fn effects<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        add: &mut dyn FnMut(RawEffect<'c, '_>),
    ) {
        let Some(entry) = self.at(declared).effects else {
            return marked_effects(declared, op, add);
        };
        let found = ask(entry, op, |it, _| {
            let all = it.own_effects()?.into_iter();
            Ok(Vec::from_iter(all.map(|effect| RawEffect {
                kind: effect.kind,
                value: effect.value.map(|value| value.raw),
                resource: effect.resource,
            })))
        });
        let anything = || vec![RawEffect { kind: EffectKind::Write, value: None, resource: None }];
        or_fail(op, found).unwrap_or_else(anything).into_iter().for_each(add);
    }

    fn speculates(&self, declared: Declared<'_>, op: Op<'_>) -> bool {
        self.at(declared)
            .speculation
            .and_then(|entry| or_fail(op, ask(entry, op, |it, _| it.cannot_fail())))
            == Some(true)
    }

    fn slot<'c>(&self, declared: Declared<'c>, op: Op<'c>) -> Option<Slot<'c>> {
        or_fail(op, self.cell(declared, op))?
    }

    fn source<'c>(&self, declared: Declared<'c>, op: Op<'c>) -> Value<'c> {
        or_fail(op, self.viewed(declared, op))
            .flatten()
            .or(op.operand_at(0))
            .unwrap_or_else(|| op.result())
    }

    fn layout<'c>(
        &self,
        declared: Declared<'c>,
        ty: Type<'c>,
        others: DataLayout<'_>,
    ) -> TypeLayout {
        let Some(entry) = self.at(declared).layout else { return TypeLayout::BYTE };
        let found = Session::without_ops(ty.context(), |session| {
            guarded(format_args!("`DataLayout` of `{ty}`"), || {
                let own = entry.0(Subject::Type(session.ty(ty)))
                    .ok_or("the type does not fit its declaration")?;
                let layout = own.layout(Layouts(others))?;
                if !layout.alignment.is_power_of_two() {
                    return Err(format!(
                        "the alignment of `{ty}` must be a power of two, and is {}",
                        layout.alignment
                    )
                    .into());
                }
                Ok(layout)
            })
        });
        found
            .map_err(|error| raise_fatal(ty.context().unknown_location(), &error))
            .unwrap_or(TypeLayout::BYTE)
    }
}
