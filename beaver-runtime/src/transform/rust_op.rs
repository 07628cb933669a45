//! Transform ops that are Rust functions.
//!
//! `FromOperand` and `IntoResults` turn the interpreter's handles and parameters into a function's arguments, and its
//! return value into the op's results. A `TransformError` is silenceable or definite, as in MLIR.

use crate::ffi::{Application, Op as RawOp, OpFailure, Payload, TransformOp};
use crate::ir::{Attribute, Builder, Op, Session, details_of};
use crate::support::{Error, ErrorKind, Raised};
use beaver_plan::__internal::{Descriptor, OperandKind, Problem};
use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// What an extension's set-up step has shared with its ops.
pub(super) type SharedData = Vec<Box<dyn Any + Send + Sync>>;

/// Why a Transform op failed. Any of Beaver's errors becomes a definite one through `?`.
#[derive(Clone, Debug)]
pub struct TransformError(OpFailure);

/// What a function with `#[transform_op]` returns.
pub type TransformResult<T = ()> = Result<T, TransformError>;

impl TransformError {
    /// The op does not apply, and has changed nothing. `alternatives` goes on to its next region.
    pub fn silenceable(message: impl Into<String>) -> Self {
        Self(OpFailure::Silenceable(message.into()))
    }

    /// The schedule cannot go on.
    pub fn definite(message: impl Into<String>) -> Self {
        Self(OpFailure::Definite(message.into(), Raised::default()))
    }
}

impl From<Error> for TransformError {
    fn from(error: Error) -> Self {
        Self(OpFailure::Definite(error.summary(), details_of(&error)))
    }
}

impl fmt::Display for TransformError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            OpFailure::Definite(message, Raised { help: Some(help), .. }) => {
                Problem::new(message, help).fmt(formatter)
            }
            OpFailure::Definite(message, _) | OpFailure::Silenceable(message) => {
                formatter.write_str(message)
            }
        }
    }
}

impl std::error::Error for TransformError {}

/// One application of a Transform op.
///
/// ```
/// use beaver_runtime::ir::Op;
/// use beaver_runtime::transform::{TransformContext, TransformResult};
/// use beaver_runtime::{Runtime, defcompiler, transform_op, version};
///
/// #[transform_op(modifies_payload)]
/// #[version(1)]
/// fn mark_hot<'a>(cx: &mut TransformContext<'a>, ops: Vec<Op<'a>>) -> TransformResult {
///     let builder = cx.builder()?;
///     for op in ops {
///         builder.set_attribute(op, "profile.hot", true)?;
///     }
///     Ok(())
/// }
///
/// defcompiler! {
///     fn marking() {
///         transform |root| { mark_hot(match_ops(root, ["func.func"])); };
///     }
/// }
///
/// fn main() -> Result<(), beaver_runtime::Error> {
///     let runtime = Runtime::builder().no_disk_cache().build()?;
///     assert!(runtime.compile(&marking(), "func.func private @f()")?.text()?.contains("profile.hot"));
///     Ok(())
/// }
/// ```
pub struct TransformContext<'a> {
    session: &'a Session,
    op: Op<'a>,
    modifies_payload: bool,
    data: &'a SharedData,
}

impl<'a> TransformContext<'a> {
    /// The root of the payload.
    pub fn root(&self) -> Op<'a> {
        self.session.root()
    }

    /// A builder whose changes keep the schedule's other handles valid. The op must declare `modifies_payload`.
    ///
    /// # Errors
    ///
    /// If the op does not declare `modifies_payload`.
    pub fn builder(&self) -> TransformResult<Builder<'a>> {
        let refusal = || {
            Error::new(ErrorKind::Edit, format!("`{}` only reads the payload", self.op.name()))
                .with_help("declare it with `modifies_payload`")
                .into()
        };
        if self.modifies_payload { Ok(Builder::new(self.session)) } else { Err(refusal()) }
    }

    /// An attribute that the schedule gives this op.
    pub fn attribute(&self, name: &str) -> Option<Attribute<'a>> {
        self.op.attribute(name)
    }

    /// The value of type `T` that the op's extension shared when it was set up.
    pub fn data<T: Any>(&self) -> Option<&'a T> {
        self.data.iter().rev().find_map(|value| value.downcast_ref())
    }
}

pub enum Associated<'a> {
    Ops(Vec<Op<'a>>),
    Integers(Vec<i64>),
}

#[doc(hidden)]
pub struct TransformOpCode {
    pub modifies_payload: bool,
    pub creates: &'static [&'static str],
    pub run: for<'a> fn(
        &mut TransformContext<'a>,
        &[Associated<'a>],
    ) -> TransformResult<Vec<Associated<'a>>>,
}

#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an operand or a result of a Transform op",
    label = "neither a handle nor a parameter",
    note = "use `Vec<Op>` for a handle, and `i64` or `Vec<i64>` for a parameter"
)]
pub trait FromOperand<'a>: Sized {
    const KIND: OperandKind;

    fn from_associated(value: &Associated<'a>) -> Option<Self>;

    fn into_associated(self) -> Associated<'a>;

    fn from_operand(operands: &[Associated<'a>], index: usize) -> TransformResult<Self> {
        let mismatch = || {
            TransformError::silenceable(format!("operand {index} must hold exactly one integer"))
        };
        operands.get(index).and_then(Self::from_associated).ok_or_else(mismatch)
    }
}

impl<'a> FromOperand<'a> for Vec<Op<'a>> {
    const KIND: OperandKind = OperandKind::Handle;

    fn from_associated(value: &Associated<'a>) -> Option<Self> {
        if let Associated::Ops(ops) = value { Some(ops.clone()) } else { None }
    }

    fn into_associated(self) -> Associated<'a> {
        Associated::Ops(self)
    }
}

impl<'a> FromOperand<'a> for Vec<i64> {
    const KIND: OperandKind = OperandKind::Parameter;

    fn from_associated(value: &Associated<'a>) -> Option<Self> {
        if let Associated::Integers(values) = value { Some(values.clone()) } else { None }
    }

    fn into_associated(self) -> Associated<'a> {
        Associated::Integers(self)
    }
}

impl<'a> FromOperand<'a> for i64 {
    const KIND: OperandKind = OperandKind::Parameter;

    fn from_associated(value: &Associated<'a>) -> Option<Self> {
        <[i64; 1]>::try_from(Vec::<i64>::from_associated(value)?).ok().map(|[only]| only)
    }

    fn into_associated(self) -> Associated<'a> {
        Associated::Integers(vec![self])
    }
}

#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a Transform op cannot return `{Self}`",
    note = "return a `TransformResult` of nothing, of `Vec<Op>`, `i64` or `Vec<i64>`, or of a tuple of them"
)]
pub trait IntoResults<'a> {
    const KINDS: &'static [OperandKind];

    fn into_results(self) -> TransformResult<Vec<Associated<'a>>>;
}

macro_rules! into_results {
    ($($returned:ty, $pattern:pat => $($kind:ident $value:ident)*;)*) => {$(
        impl<'a, $($kind: FromOperand<'a>),*> IntoResults<'a> for TransformResult<$returned> {
            const KINDS: &'static [OperandKind] = &[$($kind::KIND),*];

            fn into_results(self) -> TransformResult<Vec<Associated<'a>>> {
                self.map(|$pattern| vec![$($value.into_associated()),*])
            }
        }
    )*};
}

into_results! {
    (), () => ;
    A, a => A a;
    (A, B), (a, b) => A a B b;
    (A, B, C), (a, b, c) => A a B b C c;
    (A, B, C, D), (a, b, c, d) => A a B b C c D d;
    (A, B, C, D, E), (a, b, c, d, e) => A a B b C c D d E e;
    (A, B, C, D, E, F), (a, b, c, d, e, f) => A a B b C c D d E e F f;
}

/// A declared op in one context.
pub(super) struct RustOp {
    pub(super) descriptor: &'static Descriptor,
    pub(super) code: &'static TransformOpCode,
    pub(super) data: Arc<SharedData>,
}

impl TransformOp for RustOp {
    fn modifies_payload(&self) -> bool {
        self.code.modifies_payload
    }

    fn consumes(&self, operand: usize) -> bool {
        self.descriptor.operands.get(operand).is_some_and(|operand| operand.consumed)
    }

    fn verify(&self, op: RawOp<'_>) -> Result<(), String> {
        let word = |kind| if kind == OperandKind::Handle { "handle" } else { "parameter" };
        let found = |value: crate::ffi::handles::Value<'_>| match value.ty() {
            kind if kind.is_handle() => "handle",
            kind if kind.is_parameter() => "parameter",
            _ => "other",
        };
        let spell = |operands: Vec<&str>, results: Vec<&str>| {
            format!("({}) -> ({})", operands.join(", "), results.join(", "))
        };
        let Descriptor { operands, results, .. } = self.descriptor;
        let declared = spell(
            operands.iter().map(|operand| word(operand.kind)).collect(),
            results.iter().copied().map(word).collect(),
        );
        let used = spell(op.operands().map(found).collect(), op.results().map(found).collect());
        if declared == used {
            Ok(())
        } else {
            Err(format!("`{}` is declared as {declared}, and used as {used}", op.name()))
        }
    }

    fn apply<'c>(
        &self,
        Application { op, root, rewriter, operands }: Application<'c>,
    ) -> Result<Vec<Payload<'c>>, OpFailure> {
        let session = Session::new(root, Some(rewriter));
        let context = root.context();
        let associate = |payload: Payload<'_>| match payload {
            Payload::Ops(ops) => {
                Ok(Associated::Ops(ops.into_iter().map(|op| session.op(op)).collect()))
            }
            Payload::Attributes(values) => {
                let integers: Option<_> = values.iter().map(|value| value.as_integer()).collect();
                integers.map(Associated::Integers).ok_or_else(|| {
                    TransformError::silenceable("a parameter holds something other than integers")
                })
            }
        };
        let payload = |result| match result {
            Associated::Ops(ops) if ops.iter().any(|op| op.is_erased()) => {
                Err(TransformError::definite("it returns a handle to an op that it erased"))
            }
            Associated::Ops(ops) => Ok(Payload::Ops(ops.iter().map(|op| op.raw).collect())),
            Associated::Integers(values) => Ok(Payload::Attributes(
                values.into_iter().map(|value| context.i64(value)).collect(),
            )),
        };
        let run = || {
            let operands: Vec<_> =
                operands.into_iter().map(associate).collect::<TransformResult<_>>()?;
            let mut cx = TransformContext {
                session: &session,
                op: session.op(op),
                modifies_payload: self.code.modifies_payload,
                data: &self.data,
            };
            let results = (self.code.run)(&mut cx, &operands)?;
            // Upstream's ops trust their payload, so they must not be handed an invalid one.
            session.verify_touched().map_err(|error| {
                error.with_help(format!("`{}` must leave the payload valid", op.name()))
            })?;
            results.into_iter().map(payload).collect::<TransformResult<_>>()
        };
        run().map_err(|TransformError(failure)| failure)
    }
}
