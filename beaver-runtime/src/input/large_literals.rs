//! Decodes the large literals of a source, such as a model's weights, on which MLIR's parser is slow.
//!
//! MLIR reads a copy in which each is a small resource that holds its number. Whatever is unusual makes that attempt fail,
//! and MLIR then reads the source itself. So the result is always what MLIR alone would make.

use super::decimal_literals::decode_list;
use crate::ffi::{Attr, Constant, Context, Loc, Op, OwnedOp, Shape, Type, room_for};
use beaver_plan::__internal::{Lexeme, LexemeKind as Kind, Lexer, is_bytecode};
use memchr::{memchr, memchr_iter, memmem};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Below so many bytes of text, MLIR takes no time to speak of.
const LARGE: usize = 32 << 10;
/// What a stand-in starts with. It has no letter, so there is one way to spell it.
const MARK: &str = "9081726354453627";
/// Their parsers look only at the type of their elements.
const HOLDERS: [&str; 6] = [
    "arith.constant",
    "llvm.mlir.constant",
    "llvm.mlir.global",
    "memref.global",
    "ml_program.global",
    "tosa.const",
];

#[derive(Clone, Copy)]
enum Literal<'t> {
    /// What is between the brackets of `dense<..>`.
    Dense(&'t [u8]),
    /// The digits of a resource, after those of its alignment.
    Blob(&'t [u8]),
}

/// What `parse` makes of `source`, if that has large literals and nothing unusual.
pub(crate) fn parse_quickly<'c>(
    context: &'c Context,
    source: &[u8],
    parse: impl FnOnce(&[u8]) -> Option<OwnedOp<'c>>,
) -> Option<OwnedOp<'c>> {
    // Hexadecimal text is in little-endian order, and MLIR keeps the host's.
    let has = |start: &str| memmem::find(source, start.as_bytes()).is_some();
    if source.len() < LARGE
        || !(has("\"0x") || has("dense<["))
        || is_bytecode(source)
        || cfg!(target_endian = "big")
    {
        return None;
    }
    let mut shortened = Shortened::of(source)?;
    let earlier = context.handle().resource_names();
    let module = parse(&shortened.text).filter(|module| shortened.restore(module.op()).is_some());
    if module.is_none() {
        // A mistake is reported from the text that the user wrote.
        context.take_diagnostics();
        // The next parse would otherwise give the same resources other names.
        for name in context.handle().resource_names().difference(&earlier) {
            context.handle().forget_resource(name);
        }
    }
    module
}

/// The large literals of `source`, each with the text to replace.
fn find(source: &[u8]) -> Vec<(Range<usize>, Literal<'_>)> {
    let mut found = Vec::new();
    let mut recent = [const { Lexeme { kind: Kind::Arrow, range: 0..0, is_in_body: false } }; 5];
    let mut lexer = Lexer::new(source);
    while let Some(lexeme) = lexer.next() {
        let spelt = recent.each_ref().map(|earlier| &source[earlier.range.clone()]);
        let Range { start, end } = lexeme.range;
        let is_hex = lexeme.kind == Kind::String && source[start..end].starts_with(b"0x");
        // An alias could be used in a type too, where its stand-in would stay.
        let is_held = match spelt {
            [b"{" | b",", _, b"=", b"dense", b"<"] | [_, b">", b"=", b"dense", b"<"] => true,
            [.., before, b"dense", b"<"] => before != b"=",
            _ => false,
        };
        let is_tight = recent[3].range.end == recent[4].range.start;
        if is_held
            && is_tight
            && !lexeme.is_in_body
            && (is_hex || lexeme.kind == Kind::Punctuation(b'['))
        {
            let inside = recent[4].range.end;
            let length = memchr(b'>', &source[inside..]).filter(|length| *length >= LARGE);
            if let Some(end) = length.map(|length| inside + length) {
                found.push((recent[3].range.start..end + 1, Literal::Dense(&source[inside..end])));
                lexer.skip_to(end + 1);
            }
        } else if is_hex && !lexeme.is_in_body && spelt[4] == b":" && end - start >= LARGE {
            found.push((start + 10..end, Literal::Blob(&source[start + 10..end])));
        }
        recent.rotate_left(1);
        recent[4] = lexeme;
    }
    found
}

struct Shortened<'t> {
    text: Vec<u8>,
    /// Each is taken when it is restored.
    literals: Vec<Option<Literal<'t>>>,
    /// For each line on which a literal ends, the column from which the text has moved.
    moved: FxHashMap<u32, u32>,
}

impl<'t> Shortened<'t> {
    fn of(source: &'t [u8]) -> Option<Self> {
        let found = find(source);
        if found.is_empty() {
            return None;
        }
        let mut text = Vec::new();
        let mut resources = Vec::new();
        let mut moved = FxHashMap::default();
        let (mut copied, mut line) = (0, 1);
        for (number, (range, literal)) in found.iter().enumerate() {
            let from = text.len();
            text.extend(&source[copied..range.start]);
            let stand_in = format!("{MARK}{number:016x}");
            if let Literal::Dense(inside) = literal {
                text.extend(format!("dense_resource<beaver.literal{number}>").bytes());
                text.extend(memchr_iter(b'\n', inside).map(|_| b'\n'));
                resources.push(format!("beaver.literal{number}: \"0x01000000{stand_in}\""));
            } else {
                text.extend(stand_in.bytes());
            }
            line += memchr_iter(b'\n', &text[from..]).count() as u32;
            let column = text.iter().rev().take_while(|byte| **byte != b'\n').take(LARGE).count();
            moved.entry(line).or_insert(column as u32);
            copied = range.end;
        }
        text.extend(&source[copied..]);
        if !resources.is_empty() {
            let resources = resources.join(", ");
            text.extend(
                format!("\n{{-# dialect_resources: {{builtin: {{{resources}}}}} #-}}").bytes(),
            );
        }
        let count = |word: &str| memmem::find_iter(&text, word).count();
        let is_unique =
            count(MARK) == found.len() && count("beaver.literal") == 2 * resources.len();
        let literals = found.into_iter().map(|(_, literal)| Some(literal)).collect();
        is_unique.then_some(Self { text, literals, moved })
    }

    /// The place of the literal that `attribute` stands in for.
    fn slot(&mut self, attribute: Attr<'_>) -> Option<&mut Option<Literal<'t>>> {
        let Constant { bytes, resource: Some(_) } = attribute.constant()? else { return None };
        let (mark, number) = bytes.split_first_chunk::<8>()?;
        let number = u64::from_be_bytes(number.try_into().ok()?);
        self.literals
            .get_mut(usize::try_from(number).ok()?)
            .filter(|_| const_hex::encode(mark) == MARK)
    }

    fn has_moved(&self, location: Loc<'_>) -> bool {
        let Shape::FileRange(_, [line, column, ..]) = location.shape() else { return false };
        self.moved.get(&line).is_some_and(|from| column > *from)
    }

    /// Puts each literal in the place of its stand-in. It is none unless all of them fit, and then `module` is of no use.
    fn restore(&mut self, module: Op<'_>) -> Option<()> {
        let mut bytes = Vec::new();
        for op in module.walk() {
            let mut places =
                op.defined_values().map(|value| value.location()).chain([op.location()]);
            if places.any(|location| self.has_moved(location)) {
                return None;
            }
            let entries = if op.is_any(&HOLDERS) { op.attributes().entries() } else { Vec::new() };
            for (name, attribute) in entries {
                let is_dense = |literal: &mut Literal<'_>| matches!(literal, Literal::Dense(_));
                if let Some(Literal::Dense(inside)) =
                    self.slot(attribute).and_then(|slot| slot.take_if(is_dense))
                {
                    op.set_attribute(&name, dense(inside, attribute.ty()?, &mut bytes)?);
                }
            }
            for resource in
                op.properties_and_attributes().into_iter().flatten().flat_map(Attr::mentions)
            {
                let Some(slot) = self.slot(resource) else { continue };
                let Literal::Blob(digits) = slot.take()? else { return None };
                resource.refill(digits.len() / 2, |bytes| {
                    const_hex::decode_to_slice(digits, bytes).ok()
                })?;
            }
        }
        self.literals.iter().all(Option::is_none).then_some(())
    }
}

/// The elements of type `ty` that `inside` spells. `bytes` is room that one literal leaves to the next.
fn dense<'c>(inside: &[u8], ty: Type<'c>, bytes: &mut Vec<u8>) -> Option<Attr<'c>> {
    let mut decoded = || {
        let shape = ty.shape().filter(|shape| shape.iter().all(|size| *size >= 0))?;
        if bytes.capacity() < inside.len() / 2 {
            *bytes = room_for(inside.len() / 2);
        }
        match inside.strip_prefix(b"\"0x") {
            Some(digits) => {
                bytes.resize(digits.len() / 2, 0);
                const_hex::decode_to_slice(digits.strip_suffix(b"\"")?, bytes).ok()?;
            }
            None => decode_list(inside, &shape, ty.scalar(), bytes)?,
        }
        ty.constant(&Constant { bytes, resource: None })
    };
    let text = || Some(format!("dense<{}> : {ty}", str::from_utf8(inside).ok()?));
    decoded().or_else(|| ty.context().parse_attribute(&text()?))
}
