//! Puts a plan's Transform ops and extensions into a context, and no others.

use super::rust_op::{RustOp, SharedData, TransformOpCode};
use crate::ffi::{Context, Op as RawOp, Predicate};
use crate::ir::load_dialects;
use crate::ir::{Op, PassResult, Session, guarded};
use crate::support::Result;
use beaver_plan::__internal::schedule::RUST_PREFIX;
use beaver_plan::__internal::{Linked, descriptor_of};
use std::any::Any;
use std::sync::Arc;

/// What an extension's set-up step is given, once for each compile.
pub struct ExtensionSetup<'a> {
    context: &'a melior::Context,
    data: SharedData,
}

impl ExtensionSetup<'_> {
    /// The melior context.
    pub fn context(&self) -> &melior::Context {
        self.context
    }

    /// Shares `value` with the extension's ops, which find it by its type with
    /// [`TransformContext::data`](super::TransformContext::data).
    pub fn share(&mut self, value: impl Any + Send + Sync) {
        self.data.push(Box::new(value));
    }
}

type Constraint = fn(&[Op<'_>]) -> bool;
type Accepts = fn(Op<'_>) -> bool;

#[doc(hidden)]
pub struct ExtensionCode {
    pub types: &'static [(&'static str, Accepts)],
    pub constraints: &'static [(&'static str, Constraint)],
    pub depends: &'static [&'static str],
    pub generates: &'static [&'static str],
    pub set_up: fn(&mut ExtensionSetup<'_>) -> PassResult,
}

pub(crate) fn install(
    context: &Context,
    callbacks: &[Arc<Linked>],
    build_only: bool,
) -> Result<()> {
    let load = |names: &[&str], callback: &Linked| {
        load_dialects(context.handle(), names.iter().copied(), &format!("`{}`", callback.name))
    };
    let add_op = |callback: &Linked, data: &Arc<SharedData>| {
        let descriptor = callback.declared.map(descriptor_of);
        let Some((descriptor, code)) = descriptor.and_then(|descriptor| {
            Some((descriptor, descriptor.payload.downcast_ref::<TransformOpCode>()?))
        }) else {
            return Ok(());
        };
        context.add_transform_op(
            &format!("transform.{RUST_PREFIX}{}", callback.name),
            Box::new(RustOp { descriptor, code, data: data.clone() }),
        );
        if build_only { Ok(()) } else { load(code.creates, callback) }
    };
    for extension in callbacks {
        let Some(code) = extension.payload::<ExtensionCode>() else { continue };
        load(code.depends, extension)?;
        load(if build_only { &[] } else { code.generates }, extension)?;
        let mut setup = ExtensionSetup { context: context.melior(), data: Vec::new() };
        guarded(format_args!("setting up `{}`", extension.name), || (code.set_up)(&mut setup))?;
        let data = Arc::new(setup.data);
        for member in &extension.members() {
            add_op(member, &data)?;
        }
        for &(name, accepts) in code.types {
            context.add_handle_type(
                name,
                predicate(name, move |ops| ops.iter().all(|op| accepts(*op))),
            );
        }
        for &(name, holds) in code.constraints {
            context.add_pdl_constraint(name, predicate(name, holds));
        }
    }
    // An op that an extension has already added keeps that extension's data.
    for callback in callbacks {
        add_op(callback, &Arc::default())?;
    }
    Ok(())
}

fn predicate(
    name: &'static str,
    test: impl Fn(&[Op<'_>]) -> bool + Send + Sync + 'static,
) -> Predicate {
    Box::new(move |ops: &[RawOp<'_>]| {
        let Some(root) = ops.first().and_then(|op| op.ancestors().last()) else { return test(&[]) };
        let session = Session::new(root, None);
        let ops: Vec<_> = ops.iter().map(|op| session.op(*op)).collect();
        // A predicate can only say no, but a panic's diagnostic fails the step afterwards.
        guarded(format_args!("`{name}`"), || Ok(test(&ops)))
            .map_err(|error| crate::ir::failure::emit(root, &error))
            .unwrap_or(false)
    })
}
