//! Joins the units' ELF objects into one, as `ld -r` would, with private symbols made local.

use object::read::elf::ElfFile64;
use object::write::{self, SectionId, SymbolId, SymbolSection};
use object::{
    BinaryFormat, Endianness, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionFlags,
    SectionIndex, SectionKind, SymbolFlags, SymbolKind, SymbolScope, elf,
};
use rustc_hash::FxHashMap;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

pub(super) struct Input<'a> {
    pub(super) object: &'a [u8],
    /// The object's names for the symbols that become local, and the names that they get.
    pub(super) locals: Vec<(String, &'a str)>,
}

struct Output {
    object: write::Object<'static>,
    sections: FxHashMap<(Vec<u8>, SectionFlags), SectionId>,
    /// The symbols that units share, by name and by whether they become local.
    shared: FxHashMap<(Vec<u8>, bool), SymbolId>,
}

pub(super) fn merge(inputs: Vec<Input<'_>>) -> Outcome<Vec<u8>> {
    let first = ElfFile64::<Endianness>::parse(inputs.first().ok_or("there are no units")?.object)?;
    let object = write::Object::new(BinaryFormat::Elf, first.architecture(), first.endianness());
    let mut output =
        Output { object, sections: FxHashMap::default(), shared: FxHashMap::default() };
    inputs.iter().try_for_each(|input| output.add(input))?;
    Ok(output.object.write()?)
}

impl Output {
    fn add(&mut self, input: &Input<'_>) -> Outcome<()> {
        let file = ElfFile64::<Endianness>::parse(input.object)?;
        let mut placed = FxHashMap::<SectionIndex, (SectionId, u64)>::default();
        for section in file.sections().filter(|section| section.kind() != SectionKind::Metadata) {
            placed.insert(section.index(), self.append(&section)?);
        }
        let locals: FxHashMap<_, _> = input
            .locals
            .iter()
            .map(|(inside, name)| (inside.as_bytes(), name.as_bytes()))
            .collect();
        // Each symbol's new self, and what to add to a relocation against it.
        let mut symbols = FxHashMap::default();
        for symbol in file.symbols().filter(|symbol| symbol.kind() != SymbolKind::File) {
            let place = symbol.section_index().and_then(|section| placed.get(&section).copied());
            if symbol.kind() == SymbolKind::Section {
                symbols.extend(place.map(|(section, start)| {
                    (symbol.index(), (self.object.section_symbol(section), start as i64))
                }));
                continue;
            }
            let renamed = locals.get(symbol.name_bytes()?).copied();
            let (name, is_local) =
                (renamed.unwrap_or(symbol.name_bytes()?), renamed.is_some() || symbol.is_local());
            let mut declare = || {
                let (value, size, weak, flags) = (0, 0, false, SymbolFlags::None);
                let (kind, scope, section) =
                    (SymbolKind::Unknown, SymbolScope::Dynamic, SymbolSection::Undefined);
                self.object.add_symbol(write::Symbol {
                    name: name.to_vec(),
                    value,
                    size,
                    kind,
                    scope,
                    weak,
                    section,
                    flags,
                })
            };
            let id = if symbol.is_local() {
                declare()
            } else {
                *self.shared.entry((name.to_vec(), is_local)).or_insert_with(declare)
            };
            if let Some((section, start)) = place {
                let defined = self.object.symbol_mut(id);
                (defined.section, defined.value, defined.size) =
                    (SymbolSection::Section(section), start + symbol.address(), symbol.size());
                defined.kind = if symbol.kind() == SymbolKind::Unknown {
                    SymbolKind::Label
                } else {
                    symbol.kind()
                };
                defined.scope = if is_local { SymbolScope::Compilation } else { symbol.scope() };
            }
            symbols.insert(symbol.index(), (id, 0));
        }
        for section in file.sections() {
            let Some(&(id, start)) = placed.get(&section.index()) else { continue };
            for (offset, relocation) in section.relocations() {
                let RelocationTarget::Symbol(target) = relocation.target() else {
                    return Err("a relocation has no symbol".into());
                };
                let (symbol, shift) =
                    *symbols.get(&target).ok_or("a relocation has an unknown symbol")?;
                let moved = write::Relocation {
                    offset: start + offset,
                    symbol,
                    addend: relocation.addend() + shift,
                    flags: relocation.flags(),
                };
                self.object.add_relocation(id, moved)?;
            }
        }
        Ok(())
    }

    /// Appends to the section of the same name and flags, and returns where.
    fn append<'d>(&mut self, section: &impl ObjectSection<'d>) -> Outcome<(SectionId, u64)> {
        let name = section.name_bytes()?;
        let id = *self.sections.entry((name.to_vec(), section.flags())).or_insert_with(|| {
            let id = self.object.add_section(Vec::new(), name.to_vec(), section.kind());
            if let SectionFlags::Elf { sh_type, sh_flags } = section.flags() {
                // Relocations into a merged section would have to name symbols, and not offsets.
                self.object.section_mut(id).flags = SectionFlags::Elf {
                    sh_type,
                    sh_flags: elf::SectionFlags(
                        sh_flags.0 & !(elf::SHF_MERGE | elf::SHF_STRINGS).0,
                    ),
                };
            }
            id
        });
        // Padding between frames would read as the end of the list.
        let alignment = if name == b".eh_frame" { 4 } else { section.align().max(1) };
        let start = match section.kind().is_bss() {
            true => self.object.append_section_bss(id, section.size(), alignment),
            false => self.object.append_section_data(id, section.data()?, alignment),
        };
        Ok((id, start))
    }
}
