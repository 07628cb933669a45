//! MLIR's global pass registry, through which schedules and pipeline options name passes.
//!
//! Each Rust pass is there as a stand-in that runs only in a compile whose plan declares the pass.

use crate::ffi::{Body, Busy, Ctx, Op, Pass, PassManager, Registered};
use crate::ir::emit;
use crate::pass::{PassBody, instantiate};
use crate::stock::StockPass;
use crate::support::{Error, ErrorKind, Result, Unpoisoned};
use beaver_plan::__internal::{
    CallbackKind, ERASE_SCHEDULE, ERASE_SCHEDULE_ALIAS, Linked, OptionValues, PlanParts,
    parse_callback_options, registered_name,
};
use std::sync::{Arc, Once, RwLock};

/// Fills MLIR's registries once, so that every worker inherits them.
pub(crate) fn prepare_mlir() {
    let _busy = Busy::enter();
    crate::ffi::context::initialise();
    register_passes();
}

fn register_passes() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        melior::utility::register_all_passes();
        let register = |name: &str, anchor, body| {
            // Registering a name twice aborts.
            if Registered::find(name).is_none() {
                Pass::new(name, anchor, body).register();
            }
        };
        for pass in StockPass::all().filter(StockPass::is_registered) {
            register(pass.name, pass.anchor, Box::new(pass));
            if pass.name == ERASE_SCHEDULE {
                register(ERASE_SCHEDULE_ALIAS, pass.anchor, Box::new(pass));
            }
        }
        for pass in beaver_plan::passes() {
            register(&registered_name(pass.name()), pass.anchor(), Box::new(StandIn(pass.name())));
        }
    });
}

pub(crate) fn extern_pass(name: &str) -> Result<Registered<'_>> {
    prepare_mlir();
    Registered::find(name).ok_or_else(|| {
        Error::new(ErrorKind::Plan, format!("the extern pass `{name}` is not registered with MLIR"))
            .with_help("call your library's registration function before the first compile")
    })
}

/// The Rust passes of each running compile, by the address of its context.
static DECLARED: RwLock<Vec<(usize, Arc<Linked>)>> = RwLock::new(Vec::new());

/// While it lives, the stand-ins of a plan's passes work in one context.
pub(crate) struct Declaration(usize);

impl Declaration {
    pub(crate) fn new(context: Ctx<'_>, parts: &PlanParts) -> Self {
        let is_pass = |callback: &Arc<Linked>| callback.kind == CallbackKind::Pass;
        for used in parts.uses.values().filter(|used| is_pass(used)) {
            // A factory's pass says which dialects it needs, and later may be too late to load them.
            if let Ok(PassBody::Native(pass)) = instantiate(used, &OptionValues::new()) {
                let manager = PassManager::new(context, "any");
                let _ = manager.scope().add("any", pass);
                manager.load_dialects();
            }
        }
        let passes = parts.callbacks().into_iter().filter(is_pass);
        DECLARED.write().unpoisoned().extend(passes.map(|pass| (context.address(), pass)));
        Self(context.address())
    }
}

impl Drop for Declaration {
    fn drop(&mut self) {
        DECLARED.write().unpoisoned().retain(|(context, _)| *context != self.0);
    }
}

#[derive(Clone)]
struct StandIn(&'static str);

impl StandIn {
    fn try_run(&self, op: Op<'_>, options: &str) -> Result<bool> {
        let is_mine = |(context, pass): &&(usize, Arc<Linked>)| {
            *context == op.context().address() && pass.name == self.0
        };
        let pass = DECLARED.read().unpoisoned().iter().find(is_mine).map(|(_, pass)| pass.clone());
        let pass = pass.ok_or_else(|| {
            undeclared(
                self.0,
                "add `uses` of it to the plan, so that its version is in the cache key",
            )
        })?;
        let options = parse_callback_options(&pass, options)?;
        Ok(match instantiate(&pass, &options.values)? {
            PassBody::Rust(mut body) => body.run(op, ""),
            PassBody::Native(pass) => {
                let anchor = op.name();
                let misplaced = |wanted| {
                    Error::new(ErrorKind::Plan, format!("`{}` runs on `{wanted}`", self.0))
                };
                let manager = PassManager::new(op.context(), &anchor);
                manager.scope().add(&anchor, pass).map_err(misplaced)?;
                manager.run(op)
            }
        })
    }
}

pub(crate) fn undeclared(pass: &str, help: &str) -> Error {
    Error::new(ErrorKind::Plan, format!("the plan does not declare the pass `{pass}`"))
        .with_help(help)
}

impl Body for StandIn {
    fn duplicate(&self) -> Box<dyn Body> {
        Box::new(self.clone())
    }

    fn run(&mut self, op: Op<'_>, options: &str) -> bool {
        self.try_run(op, options).map_err(|error| emit(op, &error)).unwrap_or(false)
    }
}
