//! Sets up a fresh context for a plan.

use crate::declared::load;
use crate::dialects::Guards;
use crate::ffi::{Context, ThreadPool};
use crate::input::parse_module;
use crate::interfaces::registry::{Implementations, Reachable};
use crate::ir::guarded;
use crate::ir::load_dialects;
use crate::pass::{HookCode, PassCode};
use crate::stock;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::{Node, PlanParts};
use beaver_plan::{Callback, Dialect, Limits};
use melior::dialect::DialectRegistry;
use std::sync::Arc;

/// A `build_only` context can hold the plan's IR, but skips the dialects that its steps generate.
pub(crate) fn context_for(
    parts: &PlanParts,
    pool: Option<Arc<ThreadPool>>,
    limits: &Limits,
    build_only: bool,
) -> Result<Context> {
    let options = &parts.settings.context;
    let context = Context::new(if options.threading { pool } else { None });
    context.set_policy(Box::new(Guards::default()));
    context.melior().set_allow_unregistered_dialects(options.allow_unregistered);
    context.handle().set_diagnostic_notes(options.attach_op, options.attach_stack_trace);
    let callbacks = parts.callbacks();
    for callback in &callbacks {
        if let Some(HookCode(hook)) = callback.payload() {
            let registry = DialectRegistry::new();
            guarded(format_args!("the dialect hook `{}`", callback.name), || {
                hook(&registry);
                Ok(())
            })?;
            context.melior().append_dialect_registry(&registry);
        }
    }
    let mut named = Vec::from_iter(callbacks.iter().filter_map(|callback| callback.declared));
    named.extend(importers_dialect_for(parts, &context, &named));
    let modules = load::implementations(&named);
    let reachable = Arc::new(Reachable::of(&modules));
    context.attach(reachable.clone());
    let mut declared = Vec::new();
    for callback in named {
        load::reserve(context.handle(), callback);
        load::add(context.handle(), callback, &reachable, &mut declared)?;
    }
    // One text may define several dialects, and is listed under each.
    for (_, dialect) in
        parts.dialects.iter().filter(|(name, dialect)| dialect.names().first() == Some(name))
    {
        load_irdl(&context, dialect, limits)?;
    }
    for dialect in declared {
        load::complete(context.handle(), dialect)?;
    }
    for module in modules {
        let creates = Implementations::of(module).map_or(&[][..], |code| code.creates);
        load_dialects(context.handle(), creates.iter().copied(), &format!("`{}`", module.name()))?;
    }
    load_dialects(
        context.handle(),
        options.preload.iter().map(String::as_str),
        "the context's `preload`",
    )?;
    crate::transform::extension::install(&context, &callbacks, build_only)?;
    if !build_only {
        for callback in &callbacks {
            let creates = callback.payload::<PassCode>().map_or(&[][..], |code| code.creates);
            load_dialects(
                context.handle(),
                creates.iter().copied(),
                &format!("`{}`", callback.name),
            )?;
        }
    }
    Ok(context)
}

/// The dialect of the importers' ops, for a plan that can lower those and has no use of its own for that name.
fn importers_dialect_for(
    parts: &PlanParts,
    context: &Context,
    declared: &[Callback],
) -> Option<Callback> {
    let lowers = |node: &&Node| {
        stock::named(node).is_some()
            || stock::pipelines::reference(node).is_some()
            || stock::lowers_imported_ops(node)
    };
    Node::all(&parts.steps).into_iter().find(lowers)?;
    let dialect =
        beaver_plan::__internal::parts(&stock::importers_dialect()).callbacks().first()?.declared?;
    let name = dialect.name();
    let has_hooks =
        parts.callbacks().iter().any(|callback| callback.payload::<HookCode>().is_some());
    let is_taken = parts.settings.context.allow_unregistered
        || parts.dialects.contains_key(name)
        || declared.iter().any(|own| own.name() == name)
        || has_hooks && context.handle().dialects(false).iter().any(|known| known == name);
    (!is_taken).then_some(dialect)
}

fn load_irdl(context: &Context, dialect: &Dialect, limits: &Limits) -> Result<()> {
    let name =
        dialect.file.clone().unwrap_or_else(|| format!("<dialect {}>", dialect.names().join(", ")));
    // Loading a dialect under a name that is taken crashes.
    if let Some(taken) = dialect.names().iter().find(|name| context.handle().load_dialect(name)) {
        let message = format!("`{name}` defines the dialect `{taken}`, which already exists");
        return Err(
            Error::new(ErrorKind::Plan, message).with_help("give your dialect another name")
        );
    }
    let loaded =
        parse_module(context, &name, &name, dialect.text.as_bytes(), limits).and_then(|module| {
            let is_loaded = module.op().verify() && context.handle().load_irdl(module.op());
            if is_loaded {
                return Ok(());
            }
            Err(Error::new(ErrorKind::Plan, format!("`{name}` is not valid IRDL"))
                .with_diagnostics(context.take_diagnostics()))
        });
    loaded.map_err(|mut error| {
        error.0.kind = ErrorKind::Plan;
        for diagnostic in &mut error.0.diagnostics {
            diagnostic.for_each_location(&mut |location| location.quote(dialect.text.as_bytes()));
        }
        error
    })
}
