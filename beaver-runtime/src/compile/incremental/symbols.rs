//! The functions and globals that one piece can declare while another defines them.

use crate::artifact::{is_defined, linkage};
use crate::ffi::{Linkage, Op, OwnedOp};

pub(super) const VISIBILITY: &str = "sym_visibility";

/// These are not allowed on a declaration, or would make it a definition.
const OF_DEFINITIONS: [&str; 9] = [
    "comdat",
    "dbg_exprs",
    "dso_local",
    "function_entry_count",
    "initial_value",
    "llvm.emit_c_interface",
    "personality",
    VISIBILITY,
    "value",
];

pub(super) fn is_function(op: Op<'_>) -> bool {
    op.is_any(&["func.func", "llvm.func"]) || op.interfaces().function
}

pub(super) fn is_declarable(op: Op<'_>) -> bool {
    is_function(op) || op.is_any(&["memref.global", "llvm.mlir.global"])
}

pub(super) fn is_declaration(op: Op<'_>) -> bool {
    is_declarable(op) && !is_defined(op) && op.attribute("initial_value").is_none()
}

pub(super) fn is_private(op: Op<'_>) -> bool {
    hidden_visibility(op).is_some() || matches!(linkage(op), "private" | "internal")
}

pub(super) fn hidden_visibility(op: Op<'_>) -> Option<String> {
    Some(op.attribute(VISIBILITY)?.as_string()?.into_owned())
        .filter(|visibility| visibility != "public")
}

pub(super) fn declaration(definition: Op<'_>) -> OwnedOp<'_> {
    let shell = definition.shell(&OF_DEFINITIONS);
    shell.op().drop_locations();
    if definition.is("func.func") || definition.interfaces().function {
        shell.op().set_attribute(VISIBILITY, definition.context().string("private"));
    } else if definition.dialect() == b"llvm" {
        shell.op().set_linkage(Linkage::External);
    }
    shell
}
