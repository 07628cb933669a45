//! The rules of the interfaces that MLIR's own verifiers leave out.

use super::memory::marked_element;
use super::table::{Table, ask};
use crate::ffi::answers::Operands;
use crate::ffi::{Declared, Fold, Op, SymbolTables, Type, Value};
use crate::support::{Error, ErrorKind, Result};

fn invalid(message: String) -> Result<()> {
    Err(Error::new(ErrorKind::Callback, message))
}

fn listed(types: &[Type<'_>]) -> String {
    Vec::from_iter(types.iter().map(Type::to_string)).join(", ")
}

/// Whether a call may pass one type for another, given a cast. MLIR's analyses take the two for one value, so they cannot
/// be numbers.
fn are_castable(given: Type<'_>, wanted: Type<'_>) -> bool {
    (given.declared().is_some() && wanted.declared().is_some())
        || (given.is_tensor() && wanted.is_tensor() && given.element() == wanted.element())
}

impl Table {
    /// The op has the parts that its declaration asks for. The ops in its regions have not been verified.
    pub(crate) fn verify<'c>(&self, declared: Declared<'c>, op: Op<'c>) -> Result<()> {
        let has = &declared.dialect.interfaces[declared.position];
        let own = self.at(declared);
        if own.function.is_some() {
            self.function_type(declared, op)?;
        }
        if has.call {
            self.positions(declared, op, Operands::Arguments)?;
            if let Some(Fold::Value(callee)) = self.target(declared, op)?
                && callee.ty().is_function()
            {
                self.check_call(declared, op, callee.ty())?;
            }
        }
        if own.exit.is_some() {
            self.positions(declared, op, Operands::Passed(None))?;
        }
        for successor in (0..op.successors().len()).filter(|_| own.branch.is_some()) {
            self.positions(declared, op, Operands::Successor(successor))?;
        }
        if own.flow.is_some() {
            for edge in self.edges(declared, op, None, None)? {
                self.positions(declared, op, Operands::Entry(edge.region))?;
            }
            for (region, _) in
                op.regions().enumerate().filter(|(_, region)| region.blocks().next().is_some())
            {
                self.edges(declared, op, Some(region), None)?;
            }
        }
        if own.repeats.is_some() {
            self.bounds(declared, op)?;
        }
        if let Some(entry) = own.cast
            && !ask(entry, op, |it, _| it.is_compatible())?
        {
            return invalid(format!(
                "cannot cast `{}` to `{}`",
                op.operand(0).ty(),
                op.result().ty()
            ));
        }
        if has.accesses || has.variable {
            self.check_access(declared, op)?;
        }
        if own.view.is_some() {
            self.viewed(declared, op)?;
        }
        if own.destinations.is_some() {
            self.positions(declared, op, Operands::Destinations)?;
        }
        for (operand, _) in
            op.operands().enumerate().filter(|(_, value)| has.bufferizes && value.ty().is_tensor())
        {
            self.use_of(declared, op, operand)?;
        }
        if has.tiles {
            self.reductions(declared, op)?;
        }
        Ok(())
    }

    fn check_access<'c>(&self, declared: Declared<'c>, op: Op<'c>) -> Result<()> {
        let Some(slot) = self.cell(declared, op)?.filter(|_| declared.op().marked.cell.is_some())
        else {
            return Ok(());
        };
        match (slot.stored.or(op.result_at(0)).map(Value::ty), marked_element(slot.cell.ty())) {
            (Some(moved), Some(held)) if moved != held => {
                invalid(format!("has a value of the type `{moved}`, but its cell holds `{held}`"))
            }
            _ => Ok(()),
        }
    }

    fn check_call<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        signature: Type<'c>,
    ) -> Result<()> {
        let (inputs, outputs) = signature.signature().unwrap_or_default();
        let passed = self.positions(declared, op, Operands::Arguments)?.positions;
        let arguments = Vec::from_iter(passed.map(|position| op.operand(position).ty()));
        let results = Vec::from_iter(op.results().map(Value::ty));
        let has_cast = || declared.dialect.interfaces.iter().any(|has| has.cast);
        let fits = |given: &[Type<'c>], wanted: &[Type<'c>]| {
            given.len() == wanted.len()
                && given.iter().zip(wanted).all(|(given, wanted)| {
                    given == wanted || (are_castable(*given, *wanted) && has_cast())
                })
        };
        if !fits(&arguments, &inputs) {
            return invalid(format!(
                "passes ({}), but its callee takes ({})",
                listed(&arguments),
                listed(&inputs)
            ));
        }
        if !fits(&results, &outputs) {
            return invalid(format!(
                "has the results ({}), but its callee returns ({})",
                listed(&results),
                listed(&outputs)
            ));
        }
        Ok(())
    }

    /// Checks a call against the function that it names. `table` is the innermost one around it.
    pub(crate) fn verify_callee<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        table: Op<'c>,
        tables: SymbolTables,
    ) -> Result<()> {
        if !declared.dialect.interfaces[declared.position].call {
            return Ok(());
        }
        let Some(Fold::Constant(name)) = self.target(declared, op)? else { return Ok(()) };
        let Some(callee) = tables.look_up(table, name) else {
            return invalid(format!("calls `{name}`, which is not defined"));
        };
        match callee.signature() {
            Some(signature) => self.check_call(declared, op, signature),
            None => {
                invalid(format!("calls `{name}`, which is a `{}` and no function", callee.name()))
            }
        }
    }
}
