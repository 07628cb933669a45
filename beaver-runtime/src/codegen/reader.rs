//! Copies single symbols out of an artifact, and reads no more of its bytecode than those need.

use crate::artifact::{Artifact, Body, SignatureLog, fragments, is_symbol, unreadable};
use crate::ffi::{Context, LazyModule, Op, OwnedOp};
use crate::support::Result;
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

impl<'a> Reader<'a> {
    pub(super) fn new(context: &'a Context, artifact: &'a Artifact) -> Result<Self> {
        let body = artifact.sections().body.decode()?;
        Ok(Self { context, opened: body.parts.iter().map(|_| OnceCell::new()).collect(), body })
    }

    fn open(&self, part: usize) -> Result<&Opened<'a>> {
        let opened = self.opened[part].get_or_init(|| {
            let module = self.context.read_lazily(self.body.parts[part].bytecode)?;
            SignatureLog::default().take_from(module.op());
            Some(Opened { symbols: module.op().children().filter(is_symbol).collect(), module })
        });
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

    pub(super) fn definition(&self, symbol: usize) -> Result<OwnedOp<'a>> {
        let (part, position) = self.position(symbol);
        let Opened { module, symbols } = self.open(part)?;
        if !module.materialise(symbols[position]) {
            return Err(unreadable(self.context));
        }
        let copy = fragments::definition(symbols[position]);
        self.body.parts[part].rename(copy.op());
        self.body.parts[part].locations.restore(copy.op());
        Ok(copy)
    }
}
