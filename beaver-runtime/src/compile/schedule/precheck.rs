//! Refuses valid-looking schedules that the interpreter would crash on or cannot run.

use super::choices::KNOB;
use super::load::Prepared;
use crate::ffi::{Attr, DYNAMIC, Op, PassManager, Value};
use crate::support::{Error, Result, Severity};

/// The value of a parameter, where the schedule itself fixes it.
fn known(parameter: Value<'_>) -> Option<Attr<'_>> {
    let source = parameter.defining_op()?;
    if source.is(KNOB) {
        source.attribute("selected")
    } else {
        if source.is("transform.param.constant") { source.attribute("value") } else { None }
    }
}

fn tiles_nothing(forall: Op<'_>) -> bool {
    let sizes = ["static_num_threads", "static_tile_sizes"]
        .into_iter()
        .flat_map(|name| forall.attribute(name).and_then(Attr::dense_integers).unwrap_or_default());
    let is_zero = |parameter| known(parameter).and_then(Attr::as_integer) == Some(0);
    sizes.into_iter().all(|size| size == 0 || size == DYNAMIC)
        && forall.operands().skip(1).all(is_zero)
}

impl Prepared<'_> {
    pub(super) fn precheck(&self) -> Result<()> {
        for op in self.reachable() {
            let crash = |predicate: &str, help: &str| {
                let mut error = self.invalid(predicate).with_help(help).located(op.location());
                error.0.crashes_mlir = true;
                Err(error)
            };
            let name = op.name();
            if name == "transform.smt.constrain_params" {
                let error = self
                    .invalid("uses `transform.smt.constrain_params`, which cannot be evaluated");
                return Err(error
                    .with_help("remove it, and state the constraint with `SearchSpace::filter`")
                    .located(op.location()));
            }
            if name == "transform.structured.tile_using_forall" && tiles_nothing(op) {
                let message = "gives `tile_using_forall` no size but zero";
                return crash(message, "make at least one size or thread count positive");
            }
            let takes_sizes =
                name.starts_with("transform.structured.") || name.starts_with("transform.loop.");
            if takes_sizes
                && let Some(size) =
                    op.operands().filter_map(known).find(|size| size.as_integer().is_none())
            {
                let message = format!("gives `{name}` the size {size}, which is not an integer");
                return crash(&message, "give the knob integer options");
            }
        }
        if self.options.expensive_checks { Ok(()) } else { self.check_uses() }
    }

    /// Without expensive checks the interpreter would follow a consumed handle, so it is looked for here.
    fn check_uses(&self) -> Result<()> {
        let context = self.entry.context();
        let manager = PassManager::new(context, "builtin.module");
        let (_, mut found) = context.capturing(|| {
            manager.scope().add_text("transform-dialect-check-uses").is_ok()
                && manager.run(self.module.op())
        });
        let Some(first) = found.first_mut() else { return Ok(()) };
        first.severity = Severity::Error;
        let error: Error = self.invalid("may use a handle after it is consumed");
        Err(error
            .with_help("use a result of the op that consumed it, or match the payload again")
            .with_diagnostics(found))
    }
}
