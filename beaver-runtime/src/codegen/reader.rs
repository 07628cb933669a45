//! Copies single symbols out of an artifact, and reads no more of its bytecode than those need.

use super::units::{Subject, Unit};
use crate::artifact::{Artifact, Body, Part, SignatureLog, fragments, is_symbol, unreadable};
use crate::ffi::{Context, LazyModule, Op, OwnedOp};
use crate::support::{Result, decode, encode};
use serde_bytes::ByteBuf;
use std::cell::OnceCell;

pub(super) struct Reader<'a> {
    context: &'a Context,
    body: Body<'a>,
    opened: Vec<OnceCell<Option<Opened<'a>>>>,
}

struct Opened<'a> {
    module: LazyModule<'a>,
    symbols: Vec<Op<'a>>,
}

/// The artifact's encoded body, with only the parts that `units` need. After an edit those are few.
pub(super) fn body_for(artifact: &Artifact, units: &[Unit]) -> Result<ByteBuf> {
    let encoded = artifact.sections().body;
    let mut body = encoded.decode()?;
    if body.ops.is_none() || units.iter().any(|unit| matches!(unit.subject, Subject::Whole(_))) {
        return Ok(encoded.bytes.to_vec().into());
    }
    let mut is_needed = vec![false; body.parts.len()];
    for (member, _) in units.iter().flat_map(|unit| &unit.members) {
        is_needed[body.symbols[*member].0] = true;
    }
    for (part, _) in body.parts.iter_mut().zip(is_needed).filter(|(_, is_needed)| !is_needed) {
        *part = Part::default();
    }
    Ok(encode(&body).into())
}

impl<'a> Reader<'a> {
    pub(super) fn new(context: &'a Context, body: &'a [u8]) -> Result<Self> {
        let body: Body<'a> = decode(body)?;
        Ok(Self { context, opened: body.parts.iter().map(|_| OnceCell::new()).collect(), body })
    }

    /// The module, with stand-ins for its large constants.
    pub(super) fn whole(&self) -> Result<OwnedOp<'a>> {
        self.body.read(self.context, &mut SignatureLog::default())
    }

    fn read(&self, part: usize) -> Option<Opened<'a>> {
        let module = self.context.read_lazily(self.body.parts[part].bytecode)?;
        SignatureLog::default().take_from(module.op());
        Some(Opened { symbols: module.op().children().filter(is_symbol).collect(), module })
    }

    fn open(&self, part: usize) -> Result<&Opened<'a>> {
        let opened = self.opened[part].get_or_init(|| self.read(part));
        opened.as_ref().ok_or_else(|| unreadable(self.context))
    }

    fn position(&self, symbol: usize) -> (usize, usize) {
        if self.body.ops.is_some() { self.body.symbols[symbol] } else { (0, symbol) }
    }

    /// An empty module with the attributes of the one that holds `symbol`. All parts have the same.
    pub(super) fn container(&self, symbol: usize) -> Result<OwnedOp<'a>> {
        Ok(fragments::container(self.open(self.position(symbol).0)?.module.op()))
    }

    pub(super) fn declaration(&self, symbol: usize) -> Result<OwnedOp<'a>> {
        let (part, position) = self.position(symbol);
        let copy = fragments::declaration(self.open(part)?.symbols[position]);
        self.body.parts[part].rename(copy.op());
        Ok(copy)
    }

    /// One that `is_heavy` is not copied, but is taken from a reading of its own.
    pub(super) fn definition(&self, symbol: usize, is_heavy: bool) -> Result<OwnedOp<'a>> {
        let (part, position) = self.position(symbol);
        let own = if is_heavy { self.read(part) } else { None };
        let Opened { module, symbols } = own.as_ref().map_or_else(|| self.open(part), Ok)?;
        if !module.materialise(symbols[position]) {
            return Err(unreadable(self.context));
        }
        let op = symbols[position];
        let copy = if own.is_some() {
            fragments::without_comdat(op.take())
        } else {
            fragments::definition(op)
        };
        self.body.parts[part].rename(copy.op());
        self.body.parts[part].locations.restore(copy.op());
        Ok(copy)
    }
}
