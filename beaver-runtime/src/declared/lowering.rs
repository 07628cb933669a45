//! What `#[lowering]` runs: a conversion that leaves nothing of one declared dialect.

use crate::ir::{Builder, Op, PassError, PassResult, Type, Value, into_error};
use crate::pass::{Conversion, Lowering, PassContext};
use crate::support::Result;

/// The enum of a dialect's ops, which leads to that of its types.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the `Op` of a declared dialect",
    note = "a lowering takes that enum, such as `fx::Op<'a>`"
)]
pub trait EveryOp {
    const NAME: &'static str;
    const HAS_TYPES: bool;
    type Op<'a>;
    type Type<'a>;

    fn op(op: Op<'_>) -> Option<Self::Op<'_>>;
    fn ty(ty: Type<'_>) -> Option<Self::Type<'_>>;
}

#[doc(hidden)]
#[track_caller]
pub fn lower<D: EveryOp, OpError: Into<PassError>, TypeError: Into<PassError>>(
    cx: &mut PassContext<'_>,
    ops: impl for<'a> Fn(&Lowering<'a>, D::Op<'a>) -> Result<Vec<Value<'a>>, OpError>,
    types: impl for<'a> Fn(&Builder<'a>, D::Type<'a>) -> Result<Vec<Type<'a>>, TypeError>,
) -> PassResult {
    fn own<T>(returned: Option<Result<T, impl Into<PassError>>>) -> Result<Option<T>> {
        returned.transpose().map_err(|error| into_error(error.into()))
    }
    // Without the dialect, the IR can have none of its ops.
    if cx.op().raw.context().declared(D::NAME).is_none() {
        return Ok(());
    }
    let mut conversion = Conversion::new()
        .illegal(D::NAME)
        .pattern(D::NAME, |cx, op| own(D::op(op).map(|op| ops(cx, op))));
    if D::HAS_TYPES {
        conversion = conversion.types(|builder, ty| own(D::ty(ty).map(|ty| types(builder, ty))));
    }
    conversion.removes_types = true;
    Ok(cx.convert(&conversion)?)
}
