//! The Transform interpreter, and additions to its dialect that call Rust.

use super::boundary::{catch, collect_pointers, string_ref};
use super::context::Context;
use super::handles::{Attr, Op, Rewriter};
use super::ir::OwnedOp;
use super::shim;
use crate::support::Raised;
use mlir_sys::{MlirAttribute, MlirOperation, MlirRewriterBase};
use std::ffi::{c_int, c_void};

/// What a handle or a parameter holds.
#[derive(Clone)]
pub(crate) enum Payload<'c> {
    Ops(Vec<Op<'c>>),
    Attributes(Vec<Attr<'c>>),
}

impl Payload<'_> {
    /// The result points into `self`.
    fn binding(&self) -> shim::Binding {
        let (ops, attributes): (&[Op<'_>], &[Attr<'_>]) = match self {
            Self::Ops(ops) => (ops, &[]),
            Self::Attributes(attributes) => (&[], attributes),
        };
        shim::Binding {
            ops: ops.as_ptr().cast(),
            op_count: ops.len(),
            attributes: attributes.as_ptr().cast(),
            attribute_count: attributes.len(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failure {
    Silenceable = 1,
    Definite = 2,
}

/// Runs `entry`, a verified top-level Transform op, on `payload`.
pub(crate) fn apply(
    payload: Op<'_>,
    entry: Op<'_>,
    arguments: &[Payload<'_>],
    expensive_checks: bool,
) -> Result<(), Failure> {
    let bindings: Vec<_> = arguments.iter().map(Payload::binding).collect();
    // SAFETY: both ops are live, and the bindings point into `arguments`.
    match unsafe {
        shim::beaverTransformApply(
            payload.0,
            entry.0,
            bindings.as_ptr(),
            bindings.len(),
            expensive_checks,
        )
    } {
        0 => Ok(()),
        1 => Err(Failure::Silenceable),
        _ => Err(Failure::Definite),
    }
}

/// Moves the symbols of `library` into `target`, where they resolve its declarations.
pub(crate) fn merge(target: Op<'_>, library: OwnedOp<'_>) -> bool {
    // SAFETY: both are modules, and the shim takes the library.
    unsafe { shim::beaverTransformMerge(target.0, library.release().0) }
}

/// Why an op written in Rust failed.
#[derive(Clone, Debug)]
pub(crate) enum OpFailure {
    Silenceable(String),
    Definite(String, Raised),
}

/// One application of an op written in Rust.
pub(crate) struct Application<'c> {
    pub(crate) op: Op<'c>,
    pub(crate) root: Op<'c>,
    pub(crate) rewriter: Rewriter<'c>,
    pub(crate) operands: Vec<Payload<'c>>,
}

pub(crate) trait TransformOp: Send + Sync {
    fn modifies_payload(&self) -> bool;

    fn consumes(&self, operand: usize) -> bool;

    /// Must refuse an operand or result that is neither a handle to ops nor a parameter.
    fn verify(&self, op: Op<'_>) -> Result<(), String>;

    fn apply<'c>(&self, application: Application<'c>) -> Result<Vec<Payload<'c>>, OpFailure>;
}

pub(crate) type Predicate = Box<dyn for<'c> Fn(&[Op<'c>]) -> bool + Send + Sync>;

/// # Safety
///
/// `data` must be what `add_transform_op` kept.
unsafe fn transform_op<'a>(data: *mut c_void) -> &'a dyn TransformOp {
    // SAFETY: the context keeps the box for as long as the op is registered.
    unsafe { &**data.cast::<Box<dyn TransformOp>>() }
}

unsafe extern "C" fn verify(data: *mut c_void, op: MlirOperation) -> bool {
    let op = Op::new(op);
    // SAFETY: the shim passes back the data that it was given.
    let verdict = unsafe { transform_op(data) }.verify(op);
    verdict.map_err(|message| op.location().emit_error(&message)).is_ok()
}

unsafe extern "C" fn consumes(data: *mut c_void, operand: usize) -> bool {
    // SAFETY: the shim passes back the data that it was given.
    unsafe { transform_op(data) }.consumes(operand)
}

unsafe extern "C" fn run(
    data: *mut c_void,
    op: MlirOperation,
    frame: *mut c_void,
    rewriter: MlirRewriterBase,
    root: MlirOperation,
) -> c_int {
    let op = Op::new(op);
    let operands = op.operands().enumerate().map(|(index, operand)| {
        // SAFETY: the frame is live for this call, and `index` is one of its op's operands.
        let pointers = collect_pointers(|report, list| unsafe {
            shim::beaverFrameOperand(frame, index, report, list)
        })
        .into_iter();
        if operand.ty().is_handle() {
            Payload::Ops(
                pointers.map(|ptr| Op::new(MlirOperation { ptr: ptr.cast_mut() })).collect(),
            )
        } else {
            Payload::Attributes(pointers.map(|ptr| Attr::new(MlirAttribute { ptr })).collect())
        }
    });
    let application = Application {
        op,
        root: Op::new(root),
        rewriter: Rewriter::new(rewriter),
        operands: operands.collect(),
    };
    // SAFETY: the shim passes back the data that it was given.
    let outcome = catch(|| unsafe { transform_op(data) }.apply(application));
    let outcome = outcome.unwrap_or_else(|message| {
        Err(OpFailure::Definite(format!("`{}` panicked: {message}", op.name()), Raised::panic()))
    });
    // The interpreter reads every result, also after a silenceable failure.
    let empty = Payload::Ops(Vec::new());
    for index in 0..op.results().len() {
        let result = outcome.as_ref().ok().and_then(|results| results.get(index)).unwrap_or(&empty);
        // SAFETY: the frame is live, `index` is one of its op's results, and the shim copies the list.
        unsafe { shim::beaverFrameSetResult(frame, index, result.binding()) }
    }
    match outcome {
        Ok(_) => 0,
        Err(OpFailure::Silenceable(message)) => {
            // SAFETY: the frame is live, and the shim copies the message.
            unsafe { shim::beaverFrameSetMessage(frame, string_ref(&message)) }
            Failure::Silenceable as c_int
        }
        Err(OpFailure::Definite(message, details)) => {
            op.location().raise(&message, details);
            Failure::Definite as c_int
        }
    }
}

unsafe extern "C" fn holds(data: *mut c_void, ops: *const MlirOperation, count: usize) -> bool {
    // SAFETY: the context keeps the predicate, and the shim passes `count` live ops, never null.
    let (predicate, ops) = unsafe {
        (&*data.cast::<Predicate>(), std::slice::from_raw_parts(ops.cast::<Op<'_>>(), count))
    };
    catch(|| predicate(ops)).unwrap_or(false)
}

impl Context {
    /// Registers the op `name`, unless it is known. Nothing may have been parsed that uses the name.
    pub(crate) fn add_transform_op(&self, name: &str, op: Box<dyn TransformOp>) {
        if self.handle().is_registered(name) {
            return;
        }
        let functions = shim::OpFunctions {
            verify,
            consumes,
            apply: run,
            modifies_payload: op.modifies_payload(),
        };
        // SAFETY: the name is new, and the context keeps what the functions expect.
        unsafe {
            shim::beaverTransformAddOp(self.handle().0, string_ref(name), functions, self.keep(op))
        }
    }

    /// Registers the handle type `!transform.rust<"name">`.
    pub(crate) fn add_handle_type(&self, name: &str, accepts: Predicate) {
        // SAFETY: the context keeps the predicate that `holds` expects.
        unsafe {
            shim::beaverTransformAddHandleType(
                self.handle().0,
                string_ref(name),
                holds,
                self.keep(accepts),
            )
        }
    }

    pub(crate) fn add_pdl_constraint(&self, name: &str, constraint: Predicate) {
        // SAFETY: the context keeps the predicate that `holds` expects.
        unsafe {
            shim::beaverTransformAddConstraint(
                self.handle().0,
                string_ref(name),
                holds,
                self.keep(constraint),
            )
        }
    }
}
