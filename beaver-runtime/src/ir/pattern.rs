//! A rewrite, with the ops that it is tried on. The driver that runs it is in `pass`.

use super::builder::{Builder, Position};
use super::failure::{PassResult, guarded};
use super::handles::Op;
use super::session::Session;
use crate::ffi::Op as RawOp;
use crate::support::{Error, Result};

type Rewrite<'p> = Box<dyn for<'a> Fn(&Builder<'a>, Op<'a>) -> PassResult + 'p>;

/// A rewrite that [`PassContext::apply_patterns`](crate::PassContext::apply_patterns) tries on ops until none changes.
///
/// ```
/// use beaver_runtime::ir::Pattern;
/// use beaver_runtime::{PassContext, PassResult, Plan, Runtime, pass, version};
///
/// #[pass(creates = ["arith"])]
/// #[version(1)]
/// fn expand_squares(cx: &mut PassContext) -> PassResult {
///     let square = Pattern::on("math.powf", "square", |builder, op| {
///         if op.operand(1)?.constant().and_then(|power| power.as_float()) == Some(2.0) {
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
    pub(crate) name: String,
    pub(crate) root: Root,
    pub(crate) benefit: u16,
    pub(crate) contents: Contents<'p>,
}

pub(crate) enum Contents<'p> {
    Rewrite(Rewrite<'p>),
    Canonicalisations,
    /// The set of MLIR's that has the pattern's name.
    Upstream,
}

/// The ops on which a pattern is tried.
pub(crate) enum Root {
    Any,
    /// A name that a user wrote, which may be misspelt.
    Named(String),
    /// The name that a view has. Its dialect need not be in the plan.
    Typed(&'static str),
}

impl<'p> Pattern<'p> {
    /// A pattern that is tried on every op.
    ///
    /// `rewrite` gets a builder just before the op, with the op's location. It has matched if it
    /// changed anything, and must leave the IR valid.
    pub fn new(
        name: impl Into<String>,
        rewrite: impl for<'a> Fn(&Builder<'a>, Op<'a>) -> PassResult + 'p,
    ) -> Self {
        Self::of(name.into(), Contents::Rewrite(Box::new(rewrite)))
    }

    fn of(name: String, contents: Contents<'p>) -> Self {
        Self { name, root: Root::Any, benefit: 1, contents }
    }

    /// The canonicalisation patterns of every loaded dialect, which the pass `canonicalize` applies.
    pub fn canonicalisations() -> Self {
        Self::of("canonicalisations".to_owned(), Contents::Canonicalisations)
    }

    /// The set of MLIR's patterns that a schedule names as `transform.apply_patterns.NAME`, with its default options.
    ///
    /// The pass needs `creates = ["transform"]`, since that dialect holds the sets.
    pub fn upstream(name: impl Into<String>) -> Self {
        Self::of(name.into(), Contents::Upstream)
    }

    /// As [`new`](Self::new), but tried only on the ops named `op`, so it costs nothing on the others.
    pub fn on(
        op: impl Into<String>,
        name: impl Into<String>,
        rewrite: impl for<'a> Fn(&Builder<'a>, Op<'a>) -> PassResult + 'p,
    ) -> Self {
        Self { root: Root::Named(op.into()), ..Self::new(name, rewrite) }
    }

    /// As [`on`](Self::on), for a view, whose name needs no check.
    pub(crate) fn on_view(
        op: &'static str,
        name: impl Into<String>,
        rewrite: impl for<'a> Fn(&Builder<'a>, Op<'a>) -> PassResult + 'p,
    ) -> Self {
        Self { root: Root::Typed(op), ..Self::new(name, rewrite) }
    }

    /// Patterns of a higher benefit are tried first. The default is 1.
    ///
    /// Among equals, those for one kind of op come before those for every op, and then the list's order decides.
    /// MLIR's own patterns keep the benefits that they have.
    #[must_use]
    pub fn benefit(self, benefit: u16) -> Self {
        Self { benefit, ..self }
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
        session.verify_rewrite().map_err(invalid)
    }
}
