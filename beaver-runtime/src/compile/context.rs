//! Sets up a fresh context for a plan.

use crate::error::{Error, ErrorKind, Result};
use crate::native::context::{Context, Ctx, ThreadPool};
use crate::native::ir::OwnedOp;
use crate::pass::{HookCode, PassCode, guarded};
use crate::source::{check_nesting, screen};
use beaver_plan::__private::{Problem, contents, is_bytecode};
use beaver_plan::{Dialect, Limits, Plan};
use melior::dialect::DialectRegistry;
use std::sync::Arc;

/// A `build_only` context can hold the plan's IR, but skips the dialects that its steps generate.
pub(crate) fn context_for(
    plan: &Plan,
    pool: Option<Arc<ThreadPool>>,
    limits: &Limits,
    build_only: bool,
) -> Result<Context> {
    let contents = contents(plan);
    let options = &contents.settings.context;
    let context = Context::new(pool.filter(|_| options.threading));
    context.melior().set_allow_unregistered_dialects(options.allow_unregistered);
    context.handle().set_diagnostic_notes(options.attach_op, options.attach_stack_trace);
    let callbacks = contents.callbacks();
    for callback in &callbacks {
        if let Some(HookCode(hook)) = callback.payload() {
            let registry = DialectRegistry::new();
            guarded(&format!("the dialect hook `{}`", callback.name), || {
                hook(&registry);
                Ok(())
            })?;
            context.melior().append_dialect_registry(&registry);
        }
    }
    // One text may define several dialects, and is listed under each.
    for (_, dialect) in
        contents.dialects.iter().filter(|(name, dialect)| dialect.names().first() == Some(name))
    {
        load_irdl(&context, dialect, limits)?;
    }
    load_dialects(
        context.handle(),
        options.preload.iter().map(String::as_str),
        "the context's `preload`",
    )?;
    crate::transform::extension::install(&context, &callbacks, build_only)?;
    for callback in callbacks.iter().filter(|_| !build_only) {
        let creates = callback.payload::<PassCode>().map_or(&[][..], |code| code.creates);
        load_dialects(context.handle(), creates.iter().copied(), &format!("`{}`", callback.name))?;
    }
    Ok(context)
}

pub(crate) fn load_dialects<'a>(
    context: Ctx<'_>,
    names: impl IntoIterator<Item = &'a str>,
    asker: &str,
) -> Result<()> {
    let Some(unknown) = names.into_iter().find(|name| !context.load_dialect(name)) else {
        return Ok(());
    };
    let known = context.dialects(false);
    let help = match beaver_plan::__private::closest(unknown, known.iter().map(String::as_str)) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => "add it to the plan with `dialect`, or with `uses` of a dialect hook".to_owned(),
    };
    Err(Error::of(
        ErrorKind::Plan,
        Problem::new(format!("{asker} names the unknown dialect `{unknown}`"), help),
    ))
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
    let loaded = parse(context, &name, dialect.text.as_bytes(), limits).and_then(|module| {
        let is_loaded = module.op().verify() && context.handle().load_irdl(module.op());
        let invalid = || {
            Error::new(ErrorKind::Plan, format!("`{name}` is not valid IRDL"))
                .with_diagnostics(context.take_diagnostics())
        };
        is_loaded.then_some(()).ok_or_else(invalid)
    });
    loaded.map_err(|mut error| {
        error.0.kind = ErrorKind::Plan;
        for diagnostic in &mut error.0.diagnostics {
            diagnostic.for_each_location(&mut |location| location.quote(dialect.text.as_bytes()));
        }
        error
    })
}

/// Reads a module without verifying it.
pub(crate) fn parse<'c>(
    context: &'c Context,
    name: &str,
    bytes: &[u8],
    limits: &Limits,
) -> Result<OwnedOp<'c>> {
    /// MLIR's threads have ordinary stacks, which deeper IR could overflow.
    const DEEPEST_ON_THREADS: usize = 100;
    screen(name, bytes, limits)?;
    let Some(module) = context.handle().parse_unverified(bytes, name) else {
        return Err(parse_error(context, name, bytes));
    };
    let depth = module.op().walk_with_depth().map(|(_, depth)| depth).max().unwrap_or(0);
    if let Err(error) = check_nesting(name, depth.saturating_sub(1), limits) {
        // Destroying it would recurse as deep as it nests.
        module.release();
        return Err(error);
    }
    if depth > DEEPEST_ON_THREADS {
        context.handle().disable_threading();
    }
    Ok(module)
}

fn parse_error(context: &Context, name: &str, bytes: &[u8]) -> Error {
    let diagnostics = context.take_diagnostics();
    let cause = diagnostics.iter().find(|diagnostic| diagnostic.is_error());
    let says = |words: &str| cause.is_some_and(|cause| cause.message.contains(words));
    let unknown_dialect = says("unregistered dialect")
        || says("Dialect `")
        || says("is unknown. If this is intended");
    let declare = "add its dialect to the plan, or set `context { allow_unregistered: true }` (`--allow-unregistered-dialect`)";
    if is_bytecode(bytes) {
        let (cause, help) = if unknown_dialect {
            ("uses an unknown dialect", declare)
        } else {
            ("is damaged bytecode", "write it again, or give the text")
        };
        return Error::new(ErrorKind::Input, format!("`{name}` {cause}"))
            .with_help(help)
            .with_diagnostics(diagnostics);
    }
    let offender = cause.and_then(|cause| cause.location.as_ref()).and_then(|at| {
        let line = bytes.split(|&byte| byte == b'\n').nth(at.line.checked_sub(1)? as usize)?;
        let rest = line.get(at.column.saturating_sub(1) as usize..)?;
        String::from_utf8_lossy(rest)
            .trim_start_matches(' ')
            .chars()
            .next()
            .filter(|character| !character.is_ascii() || *character == '\x1b')
    });
    let error = Error::new(ErrorKind::Parse, format!("`{name}` does not parse as MLIR"));
    let error = match offender {
        Some('\u{a0}') => {
            error.with_help("this is a no-break space (U+00A0); replace it with a plain space")
        }
        Some('\x1b') => {
            error.with_help("this is a terminal's colour code; save the text without colours")
        }
        Some(other) => error.with_help(format!(
            "this is U+{:04X}; outside strings and comments, MLIR is ASCII",
            u32::from(other)
        )),
        None if unknown_dialect => error.with_help(declare),
        None => error,
    };
    error.with_diagnostics(diagnostics)
}
