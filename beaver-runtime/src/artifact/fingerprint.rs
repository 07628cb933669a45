//! A digest of all that an op holds, but for its lines and columns.
//!
//! Every edit takes this of every function, so it reads the IR in place and hashes each attribute only once.

use super::locations::Place;
use crate::ffi::{Attr, Loc, Op, OwnedOp, Parts, Shape, Type};
use crate::support::{Digest, Hasher, Numbers};
use beaver_plan::__internal::ROOT;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A digest, and the things that it does not tell apart.
#[derive(Default)]
pub(crate) struct Fingerprint<'c> {
    pub(crate) digest: Digest,
    pub(crate) locations: Vec<Place<'c>>,
    pub(crate) distinct_attributes: Vec<Attr<'c>>,
    /// The symbols that it names. The digest has these too.
    pub(crate) references: Vec<&'c [u8]>,
    /// The number of its ops.
    pub(crate) weight: usize,
}

#[derive(Default)]
pub(crate) struct Fingerprints<'c> {
    attributes: FxHashMap<Attr<'c>, Rc<Fingerprint<'c>>>,
    types: FxHashMap<Type<'c>, Rc<Fingerprint<'c>>>,
}

/// A fingerprint in the making.
#[derive(Default)]
struct Draft<'c> {
    bytes: Vec<u8>,
    locations: Numbers<Loc<'c>>,
    found: Fingerprint<'c>,
}

impl<'c> Draft<'c> {
    fn number(&mut self, number: usize) {
        self.bytes.extend((number as u64).to_le_bytes());
    }

    fn text(&mut self, text: &[u8]) {
        self.number(text.len());
        self.bytes.extend(text);
    }

    fn add(&mut self, part: &Fingerprint<'c>) {
        self.bytes.extend(part.digest.0);
        self.found.distinct_attributes.extend(&part.distinct_attributes);
        self.found.references.extend(&part.references);
    }

    fn finish(self) -> Fingerprint<'c> {
        Fingerprint { digest: Digest::of_bulk(&self.bytes), ..self.found }
    }
}

impl<'c> Fingerprints<'c> {
    /// That of `ops`, which are those of a walk, or a module without its contents.
    pub(crate) fn of(&mut self, ops: impl Iterator<Item = (Op<'c>, usize)>) -> Fingerprint<'c> {
        let mut draft = Draft::default();
        let mut values = Numbers::default();
        let mut blocks = Numbers::default();
        for (op, depth) in ops {
            draft.found.weight += 1;
            draft.text(op.name_bytes());
            let home = match op.block() {
                Some(block) if depth > 0 => blocks.of(block).0,
                _ => usize::MAX,
            };
            let counts = [
                home,
                op.operands().len(),
                op.results().len(),
                op.successors().len(),
                op.regions().len(),
            ];
            for count in counts {
                draft.number(count);
            }
            for attribute in op.properties_and_attributes() {
                self.optional(&mut draft, attribute);
            }
            self.location(&mut draft, op.location());
            for operand in op.operands() {
                draft.number(values.of(operand).0);
            }
            for block in op.successors() {
                draft.number(blocks.of(block).0);
            }
            for region in op.regions() {
                draft.number(region.blocks().count());
                for block in region.blocks() {
                    draft.number(blocks.of(block).0);
                    draft.number(block.arguments().len());
                    for argument in block.arguments() {
                        self.location(&mut draft, argument.location());
                    }
                }
            }
            for value in op.defined_values() {
                draft.number(values.of(value).0);
                draft.add(&self.ty(value.ty()));
            }
        }
        draft.finish()
    }

    fn optional(&mut self, draft: &mut Draft<'c>, attribute: Option<Attr<'c>>) {
        draft.number(attribute.is_some().into());
        if let Some(attribute) = attribute {
            draft.add(&self.attribute(attribute));
        }
    }

    fn ty(&mut self, ty: Type<'c>) -> Rc<Fingerprint<'c>> {
        self.types.entry(ty).or_insert_with(|| Rc::new(of_leaf(ty.to_attribute()))).clone()
    }

    pub(crate) fn attribute(&mut self, attribute: Attr<'c>) -> Rc<Fingerprint<'c>> {
        if let Some(known) = self.attributes.get(&attribute) {
            return known.clone();
        }
        let entries = attribute.entries();
        let mut draft = Draft::default();
        for (name, value) in &entries {
            draft.text(name.as_bytes());
            draft.add(&self.attribute(*value));
        }
        let found = Rc::new(if entries.is_empty() { of_leaf(attribute) } else { draft.finish() });
        self.attributes.insert(attribute, found.clone());
        found
    }

    fn location(&mut self, draft: &mut Draft<'c>, location: Loc<'c>) {
        let (number, is_new) = draft.locations.of(location);
        draft.number(number);
        if !is_new {
            return;
        }
        match location.shape() {
            Shape::FileRange(file, range) => {
                draft.text(b"place");
                draft.found.locations.push((file, range));
            }
            Shape::Named(name, inner) => {
                draft.text(b"named");
                draft.text(name);
                self.location(draft, inner);
            }
            Shape::Call(parts) => {
                draft.text(b"call");
                for part in parts {
                    self.location(draft, part);
                }
            }
            Shape::Fused(parts, metadata) => {
                draft.text(b"fused");
                draft.number(parts.len());
                for part in parts {
                    self.location(draft, part);
                }
                self.optional(draft, metadata);
            }
            Shape::Other(attribute) => {
                draft.text(b"other");
                draft.add(&self.attribute(attribute));
            }
        }
    }
}

/// That of any attribute but a dictionary.
fn of_leaf(attribute: Attr<'_>) -> Fingerprint<'_> {
    // Each symbol has a name of its own and many a number, and MLIR's printer is slow to start.
    let symbol = attribute.symbol_bytes();
    if let Some(name) = if attribute.is_plain_string() { attribute.string_bytes() } else { symbol }
    {
        let digest = Hasher::new("name").number(symbol.is_some().into()).field(name).finish();
        return Fingerprint {
            digest,
            references: Vec::from_iter(symbol),
            ..Fingerprint::default()
        };
    }
    let width = attribute.ty().filter(|ty| *ty == ty.signless()).and_then(Type::integer_width);
    if let Some((width, value)) = width.zip(attribute.as_integer()) {
        let digest =
            Hasher::new("integer").number(width as usize).field(value.to_le_bytes()).finish();
        return Fingerprint { digest, ..Fingerprint::default() };
    }
    let mut found = Fingerprint::default();
    let mut hasher = Hasher::new("attribute");
    let mentions = attribute.mentions();
    found.references.extend(mentions.iter().filter_map(|inner| inner.root_symbol()));
    found.distinct_attributes.extend(mentions.iter().filter(|inner| inner.is_distinct()));
    for constant in mentions
        .iter()
        .filter(|inner| **inner != attribute)
        .chain([&attribute])
        .filter_map(|inner| inner.constant())
    {
        let (name, alignment) = constant.resource.unwrap_or_default();
        hasher.field(Digest::of_bulk(constant.bytes)).field(name).number(alignment);
    }
    // Text repeats what debug information shares, which can make it exponentially longer than bytecode.
    let bytecode = || {
        let attributes = &[("held", attribute)];
        let parts = Parts { attributes, regions: 1, ..Parts::default() };
        OwnedOp::create(ROOT, attribute.context().unknown_location(), parts).op().bytecode(None)
    };
    let written = match attribute.constant().and(attribute.ty()) {
        Some(ty) => ty.to_attribute().whole_text(),
        None if !found.distinct_attributes.is_empty()
            && let Some(bytes) = bytecode() =>
        {
            bytes
        }
        None => attribute.whole_text(),
    };
    Fingerprint { digest: hasher.field(written).finish(), ..found }
}
