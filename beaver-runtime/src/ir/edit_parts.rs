//! Changes an op's attributes, and its groups of operands and successors, so that it keeps fitting its definition.

use super::attribute_names::check_attribute_name;
use super::builder::{Builder, Few};
use super::definition::{Definition, read_attribute};
use super::fields::Given;
use super::handles::{Block, Op, Value};
use super::make::{Named, check_kept, element_types};
use super::misuse::{refuse, refuse_op};
use super::op_definition::{check_field, check_lengths, check_parts};
use super::op_groups::Role;
use super::types::IntoAttribute;
use super::variables::Variables;
use crate::ffi::{Attr, Op as RawOp, OwnedOp, Parts};
use crate::support::Result;
use beaver_plan::__internal::dialect::{Fallback, Field, Holds, Trait};

/// Attributes.
impl<'a> Builder<'a> {
    /// Adds or replaces an attribute, or a native property.
    ///
    /// # Errors
    ///
    /// If the value is not of the kind that the op's definition has for it. Also if the op has no attribute of this
    /// name, unless the name has a prefix, as `mine.visited` has.
    #[track_caller]
    pub fn set_attribute(
        &self,
        op: Op<'a>,
        name: &str,
        value: impl IntoAttribute<'a>,
    ) -> Result<()> {
        self.check_within(op)?;
        if op.raw.attribute(name).is_none() {
            let location = self.location();
            check_attribute_name(Definition::of(op.raw), name)
                .map_err(|error| error.located(location))?;
        }
        let value = value.into_attribute(self)?.into_attribute(self)?;
        self.change_attribute(op, name, Some(value.raw))
    }

    /// Removes an attribute, if the op has it. One that has a default goes back to that.
    ///
    /// # Errors
    ///
    /// If the op's definition requires it.
    pub fn remove_attribute(&self, op: Op<'a>, name: &str) -> Result<()> {
        self.check_within(op)?;
        self.change_attribute(op, name, None)
    }

    fn change_attribute(
        &self,
        op: Op<'a>,
        name: &str,
        mut value: Option<Attr<'static>>,
    ) -> Result<()> {
        let raw = op.raw;
        let before = read_attribute(raw, name);
        if before == value {
            return Ok(());
        }
        let Some(definition) = Definition::of(raw) else {
            self.modify(raw, || put(raw, name, value));
            return value.map_or(Ok(()), |value| check_kept(raw, name, value));
        };
        let refused = |fault: String| refuse_op(definition, raw.location(), &fault);
        let field = definition.field(name);
        if let Some(field) = field {
            if value.is_none() {
                value = self.default_of(definition, field, raw)?;
            }
            check_field(definition, field, value).map_err(refused)?;
        }
        let changed = |wanted: &str| if wanted == name { value } else { raw.attribute(wanted) };
        let wanted = definition.op;
        let runs = Role::Operand
            .runs(&wanted.operands, raw.operands().len(), || changed(Role::Operand.segments()));
        check_lengths(definition, &runs.map_err(refused)?, changed).map_err(refused)?;
        Role::Result
            .runs(&wanted.results, raw.results().len(), || changed(Role::Result.segments()))
            .map_err(refused)?;
        if let Some(field) = field.filter(|field| field.is_property) {
            self.modify(raw, || put_property(raw, field, value));
            return Ok(());
        }
        put(raw, name, value);
        let kept = value.map_or(Ok(()), |value| check_kept(raw, name, value));
        let kept = kept.and_then(|()| match field {
            Some(field) if field.constraint().is_some() => {
                check_parts(definition, raw).map(drop).map_err(refused)
            }
            _ => Ok(()),
        });
        let body = match kept {
            Ok(()) if field.is_some() && wanted.has(Trait::FillsRegion) => {
                self.new_named_body(definition, raw).map(Some)
            }
            other => other.map(|()| None),
        };
        put(raw, name, before);
        let body = body?;
        self.modify(raw, || put(raw, name, value));
        body.map_or(Ok(()), |body| self.replace_body(op, body))
    }

    /// What stands for an attribute that is removed, where C++ takes it to be there.
    fn default_of(
        &self,
        definition: Definition<'static>,
        field: &Field,
        op: RawOp<'static>,
    ) -> Result<Option<Attr<'static>>> {
        if let Some(default) = definition.dialect.loaded.and_then(|loaded| loaded.default_of(field))
        {
            return Ok(if matches!(field.holds, Holds::Optional(_)) {
                None
            } else {
                Some(default)
            });
        }
        let given = match (field.fallback, &field.holds) {
            (None, _) | (_, Holds::Unit) => return Ok(None),
            (Some(Fallback::Number(number)), Holds::Bool) => Given::Bool(number != 0),
            (Some(Fallback::Number(number)), _) => Given::Integer(number),
            (Some(Fallback::EmptyList), _) => Given::List(Vec::new()),
            (Some(Fallback::Filled), _) => {
                let fault = format!("requires attribute '{}'", field.name);
                return Err(refuse_op(definition, op.location(), &fault));
            }
        };
        self.field_value(definition.dialect, &field.holds, &given)
    }

    /// The body of a named op of `linalg` follows from its attributes, and its text does not show a stale one. This gives
    /// a module that holds the right one.
    fn new_named_body(
        &self,
        definition: Definition<'static>,
        op: RawOp<'static>,
    ) -> Result<OwnedOp<'static>> {
        super::assumptions::check_op(definition, op)
            .map_err(|fault| refuse_op(definition, op.location(), &fault))?;
        let holder = OwnedOp::create(
            "builtin.module",
            op.location(),
            Parts { regions: 1, ..Parts::default() },
        );
        for region in holder.op().regions() {
            self.fill_named_body(op, region.add_block(&element_types(op), op.location()))?;
        }
        Ok(holder)
    }

    fn replace_body(&self, op: Op<'a>, holder: OwnedOp<'static>) -> Result<()> {
        for block in op.blocks() {
            self.erase_block(block)?;
        }
        for (block, region) in
            Vec::from_iter(holder.op().blocks()).into_iter().zip(op.raw.regions())
        {
            self.session.editor().move_block(block, region);
            self.session.note_block(block, None);
        }
        Ok(())
    }

    /// Sets the attribute at this position among the declared ones.
    pub(crate) fn set_field(
        &self,
        definition: Definition<'static>,
        op: Op<'a>,
        field: usize,
        given: &Given<'a>,
    ) -> Result<()> {
        self.check_within(op)?;
        let field = &definition.op.attributes[field];
        self.change_attribute(
            op,
            &field.name,
            self.field_value(definition.dialect, &field.holds, given)?,
        )
    }

    /// Replaces one group of operands. For a mixed list or a list of lists, `numbers` are those of its attribute.
    pub(crate) fn set_operands(
        &self,
        definition: Definition<'static>,
        op: Op<'a>,
        group: usize,
        values: &[Value<'a>],
        numbers: Option<&[i64]>,
    ) -> Result<()> {
        self.check_inside(op)?;
        let groups = &definition.op.operands;
        let refused = |fault: String| refuse_op(definition, op.raw.location(), &fault);
        let values = self.raw_values(values)?;
        let run = definition.operand_run(op, group);
        let is_in_order = self.is_in_order();
        for (index, value) in (run.start..).zip(&values) {
            // Operands that must have one type can only be changed one after the other.
            Variables::new(definition)
                .require(Role::Operand, &groups[group], index, value.ty())
                .map_err(refused)?;
            self.check_use(*value, op.raw, is_in_order)?;
        }
        let context = self.session.context;
        let mut sizes =
            Vec::from_iter((0..groups.len()).map(|each| definition.operand_run(op, each).len()));
        sizes[group] = values.len();
        let mut attributes =
            Named::from_iter(Role::Operand.counted(context, groups, sizes.iter().copied()));
        let mut operands = Few::from_iter(op.raw.operands());
        operands.drain(run.clone());
        operands.insert_many(run.start, values);
        let runs = Role::Operand
            .runs(groups, operands.len(), || Some(attributes.first()?.1))
            .map_err(refused)?;
        if !runs.iter().map(|run| run.len()).eq(sizes) {
            let message =
                format!("`{}` has lists of operands that must be equally long", definition.name);
            return refuse(message, "make a new op with all of them");
        }
        match (numbers, &groups[group].lengths, &groups[group].mixed_with) {
            (Some(numbers), Some(name), _) => {
                attributes.extend(context.dense_array(32, numbers).map(|all| (&**name, all)))
            }
            (Some(numbers), _, Some(name)) => attributes.push((name, context.dense_i64(numbers))),
            _ => {}
        }
        self.modify(op.raw, || {
            op.raw.set_operands(&operands);
            for (name, value) in attributes {
                op.raw.set_attribute(name, value);
            }
        });
        Ok(())
    }

    /// Replaces one group of successors by as many others.
    pub(crate) fn set_successors(
        &self,
        definition: Definition<'static>,
        op: Op<'a>,
        group: usize,
        blocks: &[Block<'a>],
    ) -> Result<()> {
        self.check_inside(op)?;
        let run = definition.successor_run(op, group);
        if run.len() != blocks.len() {
            let message = format!(
                "`{}` has {} such successors, and was given {}",
                definition.name,
                run.len(),
                blocks.len()
            );
            return refuse(message, "make a new op to change their number");
        }
        let blocks = self.at(super::builder::Position::Before(op), |b| {
            b.raw_successors(definition.name, blocks)
        })?;
        self.modify(op.raw, || {
            for (index, block) in run.zip(blocks) {
                op.raw.set_successor(index, block);
            }
        });
        self.session.note_placed(op.raw, None);
        Ok(())
    }
}

fn put(op: RawOp<'static>, name: &str, value: Option<Attr<'static>>) {
    match value {
        Some(value) => op.set_attribute(name, value),
        None => _ = op.remove_attribute(name),
    }
}

/// `value` must be what the field holds.
pub(super) fn put_property(op: RawOp<'static>, field: &Field, value: Option<Attr<'static>>) {
    let context = op.context();
    let stored = match field.holds {
        Holds::Optional(_) => context.array(value.as_slice()),
        _ => value.unwrap_or(context.boolean(false)),
    };
    op.set_property(&field.name, stored);
}
