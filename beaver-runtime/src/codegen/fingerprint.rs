//! Digests of lowered ops that leave out what machine code does not depend on: locations, the
//! order of symbols, and their names.

use crate::digest::{Digest, Hasher};
use crate::native::ir::Op;
use crate::native::types::{Attr, Type};
use rustc_hash::FxHashMap;

/// An attribute dictionary, reduced. Most are shared by many ops.
struct Summary {
    digest: Digest,
    references: Vec<usize>,
    bytes: usize,
}

pub(super) struct Fingerprinter<'a, 'c> {
    positions: &'a FxHashMap<&'c [u8], usize>,
    dictionaries: FxHashMap<Attr<'c>, Summary>,
    /// Each entry's text, with the data of its resources.
    attributes: FxHashMap<Attr<'c>, Summary>,
    types: FxHashMap<Type<'c>, Digest>,
    /// Set on meeting something whose identity a digest cannot capture.
    pub(super) needs_whole_module: bool,
    /// Each piece of inline assembly.
    pub(super) assembly: Vec<String>,
}

impl<'a, 'c> Fingerprinter<'a, 'c> {
    pub(super) fn new(positions: &'a FxHashMap<&'c [u8], usize>) -> Self {
        let (dictionaries, attributes, types) = Default::default();
        Self {
            positions,
            dictionaries,
            attributes,
            types,
            needs_whole_module: false,
            assembly: Vec::new(),
        }
    }

    /// Covers what a declaration of `op` keeps.
    pub(super) fn interface(&mut self, op: Op<'c>) -> Digest {
        let summary = self.summarise(op.state(), &["sym_name", "value"]);
        self.needs_whole_module |= !summary.references.is_empty();
        Hasher::new("interface").field(op.name_bytes()).field(summary.digest).finish()
    }

    /// Returns the digest of `root` with all inside it, the symbols that it names, and its weight.
    pub(super) fn body(&mut self, root: Op<'c>) -> (Digest, Vec<usize>, usize) {
        let ops: Vec<_> = root.walk().collect();
        let blocks = || ops.iter().flat_map(|op| op.blocks());
        let block_numbers: FxHashMap<_, u32> = blocks().zip(0..).collect();
        let values = blocks()
            .flat_map(|block| block.arguments())
            .chain(ops.iter().flat_map(|op| op.results()));
        let value_numbers: FxHashMap<_, u32> = values.zip(0..).collect();
        let (mut bytes, mut references, mut weight) = (Vec::new(), Vec::new(), 0);
        let number =
            |bytes: &mut Vec<u8>, number: usize| bytes.extend((number as u32).to_le_bytes());
        for &op in &ops {
            let (name, dictionary) = (op.name_bytes(), op.state());
            if !self.dictionaries.contains_key(&dictionary) {
                let summary = self.summarise(dictionary, &["sym_name"]);
                self.dictionaries.insert(dictionary, summary);
            }
            let summary = &self.dictionaries[&dictionary];
            references.extend(&summary.references);
            weight += if op.is("llvm.mlir.global") {
                summary.bytes / 32
            } else {
                usize::from(!is_free(name))
            };
            for count in [
                name.len(),
                op.operands().len(),
                op.results().len(),
                op.successors().len(),
                op.regions().len(),
            ] {
                number(&mut bytes, count);
            }
            bytes.extend_from_slice(name);
            bytes.extend(summary.digest.0);
            op.operands().for_each(|operand| {
                bytes.extend(value_numbers.get(&operand).unwrap_or(&u32::MAX).to_le_bytes())
            });
            op.successors().for_each(|block| {
                bytes.extend(block_numbers.get(&block).unwrap_or(&u32::MAX).to_le_bytes())
            });
            op.results().for_each(|result| bytes.extend(self.kind(result.kind()).0));
            op.regions().for_each(|region| number(&mut bytes, region.blocks().count()));
            for block in op.blocks() {
                number(&mut bytes, block.ops().count());
                number(&mut bytes, block.arguments().len());
                block.arguments().for_each(|argument| bytes.extend(self.kind(argument.kind()).0));
            }
            match name {
                b"llvm.inline_asm" => {
                    self.assembly.extend(op.attribute("asm_string").map(|text| text.to_string()))
                }
                b"llvm.blockaddress" => self.needs_whole_module = true,
                _ => {}
            }
        }
        (Digest::of(bytes), references, weight)
    }

    fn kind(&mut self, kind: Type<'c>) -> Digest {
        *self.types.entry(kind).or_insert_with(|| Digest::of(kind.to_string()))
    }

    fn summarise(&mut self, dictionary: Attr<'c>, skipped: &[&str]) -> Summary {
        let (mut hasher, mut references, mut bytes) = (Hasher::new("attributes"), Vec::new(), 0);
        for (name, value) in
            dictionary.entries().into_iter().filter(|(name, _)| !skipped.contains(&&**name))
        {
            if !self.attributes.contains_key(&value) {
                let summary = self.attribute(value);
                self.attributes.insert(value, summary);
            }
            let summary = &self.attributes[&value];
            hasher.field(&*name).field(summary.digest);
            references.extend(&summary.references);
            bytes += summary.bytes;
        }
        Summary { digest: hasher.finish(), references, bytes }
    }

    fn attribute(&mut self, attribute: Attr<'c>) -> Summary {
        if let Some(position) = attribute.symbol_bytes().and_then(|name| self.positions.get(name)) {
            return Summary { digest: Digest::default(), references: vec![*position], bytes: 0 };
        }
        let text = attribute.to_string();
        let (mut hasher, mut bytes) = (Hasher::new("attribute"), text.len());
        let contents = attribute.contents(|blob| {
            hasher.field(blob);
            bytes += blob.len();
        });
        self.needs_whole_module |= contents.has_distinct;
        let references = contents
            .symbols
            .iter()
            .filter_map(|name| self.positions.get(&name[..]).copied())
            .collect();
        Summary { digest: hasher.field(text).finish(), references, bytes }
    }
}

/// Whether an op leaves no instruction behind.
fn is_free(name: &[u8]) -> bool {
    name.starts_with(b"llvm.mlir.")
        || matches!(
            name,
            b"llvm.insertvalue" | b"llvm.extractvalue" | b"llvm.br" | b"llvm.return" | b"llvm.func"
        )
}
