//! An artifact's IR: the bytecode of one module, or that of its pieces with what it takes to join them.

use super::locations::LocationTable;
use super::signature::log::SignatureLog;
use crate::ffi::{Context, Op, OwnedOp};
use crate::support::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

/// A part, and a position in it.
pub(crate) type Position = (usize, usize);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Body<'a> {
    #[serde(borrow)]
    pub(crate) parts: Vec<Part<'a>>,
    /// Each op of the module, among the ops of a part. It is absent if the only part is the module.
    pub(crate) ops: Option<Vec<Position>>,
    /// Each symbol of the summary, among the functions and globals of a part, if `ops` is there.
    pub(crate) symbols: Vec<Position>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Part<'a> {
    #[serde(with = "serde_bytes")]
    pub(crate) bytecode: &'a [u8],
    pub(crate) locations: LocationTable,
    /// The private symbols that have another name in the module, each with that name.
    pub(crate) renames: Vec<(String, String)>,
}

/// The error for bytecode of Beaver's own that `context` has just refused.
pub(crate) fn unreadable(context: &Context) -> Error {
    Error::new(ErrorKind::Parse, "the artifact cannot be read back")
        .with_diagnostics(context.take_diagnostics())
}

impl Part<'_> {
    pub(crate) fn new_name(&self, name: &str) -> Option<&str> {
        self.renames.iter().find(|(old, _)| old == name).map(|(_, new)| new.as_str())
    }

    /// Gives one of the part's ops the names that it has in the module.
    pub(crate) fn rename(&self, op: Op<'_>) {
        if self.renames.is_empty() {
            return;
        }
        op.rename_uses(&self.renames);
        if let Some(name) = op.symbol_name().and_then(|name| self.new_name(&name)) {
            op.set_attribute("sym_name", op.context().string(name));
        }
    }
}

impl<'a> Body<'a> {
    pub(crate) fn whole(bytecode: &'a [u8]) -> Self {
        Self { parts: vec![Part { bytecode, ..Part::default() }], ..Self::default() }
    }

    /// Reads all of it as one module, in which large constants are still stand-ins.
    pub(crate) fn read<'c>(
        &self,
        context: &'c Context,
        log: &mut SignatureLog<'c>,
    ) -> Result<OwnedOp<'c>> {
        let mut read = |part: &Part<'_>| {
            let module = context.handle().parse_unverified(part.bytecode, "<artifact>");
            let module = module.ok_or_else(|| unreadable(context))?;
            log.take_from(module.op());
            part.locations.restore(module.op());
            Ok(module)
        };
        let mut parts: Vec<_> = self.parts.iter().map(&mut read).collect::<Result<_>>()?;
        let Some(order) = &self.ops else { return parts.pop().ok_or_else(|| unreadable(context)) };
        let first = parts.first().ok_or_else(|| unreadable(context))?.op();
        let module = first.shell(&[]);
        for (name, value) in parts.iter().flat_map(|part| part.op().attributes().entries()) {
            if let Some(other) = module.op().attribute(&name).filter(|other| *other != value) {
                let message = format!(
                    "the pieces give their module's `{name}` as both `{other}` and `{value}`"
                );
                return Err(Error::new(ErrorKind::Link, message)
                    .with_help("set it in a step outside `separately`"));
            }
            module.op().set_attribute(&name, value);
        }
        let ops: Vec<Vec<_>> = parts.iter().map(|part| part.op().children().collect()).collect();
        for block in module.op().regions().map(|region| region.add_block(&[], first.location())) {
            for &(part, position) in order {
                self.parts[part].rename(ops[part][position]);
                block.insert(None, ops[part][position].take());
            }
        }
        Ok(module)
    }
}
