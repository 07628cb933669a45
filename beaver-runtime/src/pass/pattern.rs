//! Runs users' rewrites on MLIR's greedy driver, and stops it before it can see invalid IR.

use crate::ffi::{Op as RawOp, Pattern as RawPattern, Rewriter, Verdict, apply_greedily, verify};
use crate::ir::{Builder, Op, PassResult, Position, Session, guarded, refuse};
use crate::support::{Error, Result};
use std::cell::{Cell, OnceCell};

type Rewrite<'p> = Box<dyn for<'a> Fn(&Builder<'a>, Op<'a>) -> PassResult + 'p>;

/// A rewrite that [`PassContext::apply_patterns`](crate::PassContext::apply_patterns) tries on every op.
///
/// ```
/// use beaver_runtime::ir::Pattern;
/// use beaver_runtime::{PassContext, PassResult, Plan, Runtime, pass, version};
///
/// #[pass(creates = ["arith"])]
/// #[version(1)]
/// fn expand_squares(cx: &mut PassContext) -> PassResult {
///     let square = Pattern::new("square", |builder, op| {
///         if op.is("math.powf") && op.operand(1)?.constant().and_then(|power| power.as_float()) == Some(2.0) {
///             builder.replace(op, &[builder.mulf(op.operand(0)?, op.operand(0)?)?])?;
///         }
///         Ok(())
///     });
///     cx.apply_patterns(&[square], 1000)?;
///     Ok(())
/// }
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// let source = "func.func @f(%x: f32) -> f32 {
///   %two = arith.constant 2.0 : f32
///   %y = math.powf %x, %two : f32
///   return %y : f32
/// }";
/// let artifact = runtime.compile(&Plan::new().add_pass(expand_squares)?, source)?;
/// assert!(artifact.text()?.contains("arith.mulf %arg0, %arg0"));
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
pub struct Pattern<'p> {
    name: String,
    rewrite: Rewrite<'p>,
}

impl<'p> Pattern<'p> {
    /// `rewrite` gets a builder just before the op, with the op's location. It has matched if it
    /// changed anything, and must leave the IR valid.
    pub fn new(
        name: impl Into<String>,
        rewrite: impl for<'a> Fn(&Builder<'a>, Op<'a>) -> PassResult + 'p,
    ) -> Self {
        Self { name: name.into(), rewrite: Box::new(rewrite) }
    }

    /// Tries `rewrite` on `op`, and checks what it changed.
    pub(crate) fn attempt(
        name: &str,
        rewrite: &dyn for<'a> Fn(&Builder<'a>, Op<'a>) -> PassResult,
        session: &Session,
        op: RawOp<'_>,
    ) -> Result<()> {
        let builder = Builder::new(session);
        let op = session.op(op);
        builder.move_to(Position::Before(op))?;
        builder.locate_like(op)?;
        guarded(format_args!("the pattern `{name}`"), || rewrite(&builder, op))?;
        let invalid = |error: Error| {
            error.with_help(format!(
                "the pattern `{name}` must leave the IR valid; to change types, use a `Conversion`"
            ))
        };
        session.verify_touched().map_err(invalid)
    }
}

pub(crate) fn apply_patterns(
    outer: &mut Session,
    patterns: &[Pattern<'_>],
    max_rewrites: usize,
) -> Result<usize> {
    outer.check_well_formed()?;
    outer.flush();
    let root = outer.root;
    // The driver folds, and folding trusts the IR.
    verify(root)?;
    let rewrites = Cell::new(0);
    let failure = OnceCell::<Error>::new();
    let attempt = |pattern: &Pattern<'_>, op: RawOp<'_>, rewriter: Rewriter<'_>| {
        let session = Session::new(root, Some(rewriter));
        let location = op.location();
        let mut outcome = Pattern::attempt(&pattern.name, &*pattern.rewrite, &session, op);
        rewrites.set(rewrites.get() + usize::from(session.has_changed.get()));
        if outcome.is_ok() && rewrites.get() > max_rewrites {
            let message = format!(
                "the patterns made more than {max_rewrites} rewrites, the last by `{}`",
                pattern.name
            );
            outcome =
                refuse(message, "check that no pattern matches its own output, or raise the bound");
        }
        if let Err(error) = outcome {
            failure.get_or_init(|| {
                if error.cause().is_some() { error } else { error.located(location) }
            });
            return Verdict::Stop;
        }
        if session.has_changed.get() { Verdict::Changed } else { Verdict::Unchanged }
    };
    let bound: Vec<_> = patterns
        .iter()
        .map(|pattern| move |op: RawOp<'_>, rewriter: Rewriter<'_>| attempt(pattern, op, rewriter))
        .collect();
    let named: Vec<_> = patterns
        .iter()
        .zip(&bound)
        .map(|(pattern, bound)| (pattern.name.as_str(), bound as RawPattern<'_>))
        .collect();
    // The driver gives up after ten sweeps. Go on for as long as the patterns make progress.
    let mut before = None;
    while before.replace(rewrites.get()) != Some(rewrites.get())
        && !apply_greedily(root, &named)
        && failure.get().is_none()
    {}
    failure.get().cloned().map_or(Ok(rewrites.get()), Err)
}
