//! Joins the units' ELF objects into one, as `ld -r` would, with private symbols made local.
//!
//! It refuses what it cannot keep, and the module is then compiled in one piece.

use object::read::elf::ElfFile64;
use object::write::{self, Comdat, ComdatId, SectionId, SymbolId, SymbolSection};
use object::{
    BinaryFormat, ComdatKind, Endianness, FileFlags, Object, ObjectComdat, ObjectSection,
    ObjectSymbol, RelocationTarget, SectionFlags, SectionIndex, SectionKind, SymbolFlags,
    SymbolKind, SymbolScope, elf,
};
use rustc_hash::FxHashMap;

pub(super) type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

pub(super) struct Input<'a> {
    pub(super) object: &'a [u8],
    /// The object's names for the symbols that become local, and the names that they get.
    pub(super) locals: Vec<(String, &'a str)>,
}

/// A global that no input defines. Its bytes are copied only as the object is written.
pub(super) struct Definition<'a> {
    pub(super) name: &'a str,
    pub(super) is_local: bool,
    pub(super) is_constant: bool,
    pub(super) alignment: u64,
    pub(super) bytes: &'a [u8],
}

/// A section's name, its flags, and the name of its group.
type SectionKey = (Vec<u8>, SectionFlags, Option<Vec<u8>>);

struct Output<'a> {
    object: write::Object<'a>,
    sections: FxHashMap<SectionKey, SectionId>,
    /// The comdat groups by name. Several units may each hold a part of one.
    groups: FxHashMap<Vec<u8>, ComdatId>,
    /// The symbols that units share, by name and by whether they become local.
    shared: FxHashMap<(Vec<u8>, bool), SymbolId>,
}

pub(super) fn merge<'a>(
    inputs: Vec<Input<'_>>,
    definitions: &[Definition<'a>],
) -> Outcome<write::Object<'a>> {
    let first = ElfFile64::<Endianness>::parse(inputs.first().ok_or("there are no units")?.object)?;
    let object = write::Object::new(BinaryFormat::Elf, first.architecture(), first.endianness());
    let mut output = Output {
        object,
        sections: FxHashMap::default(),
        groups: FxHashMap::default(),
        shared: FxHashMap::default(),
    };
    for input in &inputs {
        output.add(input)?;
    }
    for (number, each) in definitions.iter().enumerate() {
        output.define(number, each);
    }
    Ok(output.object)
}

/// A symbol's type, binding, visibility and marks for the processor, as LLVM gave them.
fn flags_of<A, B>(flags: SymbolFlags<A, B>, is_local: bool) -> SymbolFlags<SectionId, SymbolId> {
    const VISIBILITY: u8 = 0b11;
    match flags {
        SymbolFlags::Elf { st_info, st_other } if is_local => SymbolFlags::Elf {
            st_info: elf::STB_LOCAL | st_info.st_type(),
            st_other: elf::SymbolOther(st_other.0 & !VISIBILITY),
        },
        SymbolFlags::Elf { st_info, st_other } => SymbolFlags::Elf { st_info, st_other },
        _ => SymbolFlags::None,
    }
}

fn undefined(name: &[u8]) -> write::Symbol {
    write::Symbol {
        name: name.to_vec(),
        value: 0,
        size: 0,
        kind: SymbolKind::Unknown,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    }
}

impl<'a> Output<'a> {
    /// Each has a section of its own, since a linker holds a whole section in memory.
    fn define(&mut self, number: usize, definition: &Definition<'a>) {
        let Definition { name, is_local, is_constant, alignment, bytes } = *definition;
        let (prefix, kind) = if is_constant {
            (".rodata", SectionKind::ReadOnlyData)
        } else {
            (".data", SectionKind::Data)
        };
        let section =
            self.object.add_section(Vec::new(), format!("{prefix}.global{number}").into(), kind);
        self.object.set_section_data(section, bytes, alignment);
        let declare = || self.object.add_symbol(undefined(name.as_bytes()));
        let id = *self.shared.entry((name.into(), is_local)).or_insert_with(declare);
        *self.object.symbol_mut(id) = write::Symbol {
            size: bytes.len() as u64,
            kind: SymbolKind::Data,
            scope: if is_local { SymbolScope::Compilation } else { SymbolScope::Dynamic },
            section: SymbolSection::Section(section),
            ..undefined(name.as_bytes())
        };
    }

    fn add(&mut self, input: &Input<'_>) -> Outcome<()> {
        let file = ElfFile64::<Endianness>::parse(input.object)?;
        let mut placed = FxHashMap::<SectionIndex, (SectionId, u64)>::default();
        // An object says that it is GNU's if it has one of GNU's kinds of symbol or section.
        if matches!(file.flags(), FileFlags::Elf { os_abi, .. } if os_abi != elf::ELFOSABI_NONE) {
            self.object.flags = file.flags();
        }
        let mut group_of = FxHashMap::default();
        for group in file.comdats() {
            let name = group.name_bytes()?;
            group_of.extend(group.sections().map(|section| (section, name)));
        }
        for section in file.sections().filter(|section| section.kind() != SectionKind::Metadata) {
            placed.insert(
                section.index(),
                self.append(&section, group_of.get(&section.index()).copied())?,
            );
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
            if matches!(
                symbol.section(),
                object::SymbolSection::Absolute | object::SymbolSection::Common
            ) && !symbol.is_local()
            {
                return Err(format!("`{}` is in no section", symbol.name()?).into());
            }
            // This is the name of a group, or a number that the assembler has already used.
            if place.is_none() && symbol.is_local() {
                continue;
            }
            let renamed = locals.get(symbol.name_bytes()?).copied();
            let name = renamed.unwrap_or(symbol.name_bytes()?);
            let is_local = renamed.is_some() || symbol.is_local();
            let mut declare = || self.object.add_symbol(undefined(name));
            let id = if symbol.is_local() {
                declare()
            } else {
                *self.shared.entry((name.to_vec(), is_local)).or_insert_with(declare)
            };
            let merged = self.object.symbol_mut(id);
            let is_new = merged.flags == SymbolFlags::None;
            let is_defined = !merged.is_undefined();
            let is_strong = matches!(merged.flags, SymbolFlags::Elf { st_info, .. } if st_info.st_bind() == elf::STB_GLOBAL);
            if place.is_some() && is_defined && is_strong && !symbol.is_weak() {
                return Err(format!("`{}` is defined twice", symbol.name()?).into());
            }
            match place {
                // Of the weak definitions that LLVM repeats in each unit, the first counts.
                Some((section, start)) if !is_defined || !symbol.is_weak() => {
                    (merged.section, merged.value, merged.size) =
                        (SymbolSection::Section(section), start + symbol.address(), symbol.size());
                    merged.scope = if is_local { SymbolScope::Compilation } else { symbol.scope() };
                    merged.kind = if symbol.kind() == SymbolKind::Unknown {
                        SymbolKind::Label
                    } else {
                        symbol.kind()
                    };
                    merged.flags = flags_of(symbol.flags(), is_local);
                }
                // A reference is weak only if all are.
                None if !is_defined && (is_new || !symbol.is_weak()) => {
                    merged.flags = flags_of(symbol.flags(), false)
                }
                _ => {}
            }
            symbols.insert(symbol.index(), (id, 0));
        }
        for group in file.comdats() {
            let (first, _) = *group
                .sections()
                .find_map(|section| placed.get(&section))
                .ok_or("a group is empty")?;
            let name = group.name_bytes()?;
            // A group is known by the name of a symbol, which may be any.
            let add = || {
                let label = write::Symbol {
                    kind: SymbolKind::Label,
                    scope: SymbolScope::Compilation,
                    section: SymbolSection::Section(first),
                    ..undefined(name)
                };
                let symbol = symbols
                    .get(&group.symbol())
                    .map_or_else(|| self.object.add_symbol(label), |(own, _)| *own);
                self.object.add_comdat(Comdat {
                    kind: ComdatKind::Any,
                    symbol,
                    sections: Vec::new(),
                })
            };
            let id = *self.groups.entry(group.name_bytes()?.to_vec()).or_insert_with(add);
            let merged = &mut self.object.comdat_mut(id).sections;
            for (section, _) in group.sections().filter_map(|section| placed.get(&section)) {
                merged.extend((!merged.contains(section)).then_some(section));
            }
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

    /// Appends to the section of the same name, flags and group, and returns where.
    fn append<'d>(
        &mut self,
        section: &impl ObjectSection<'d>,
        group: Option<&[u8]>,
    ) -> Outcome<(SectionId, u64)> {
        let name = section.name_bytes()?;
        if matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.0 & elf::SHF_LINK_ORDER.0 != 0)
        {
            return Err(
                format!("the section `{}` follows the order of another", section.name()?).into()
            );
        }
        let id = *self
            .sections
            .entry((name.to_vec(), section.flags(), group.map(<[u8]>::to_vec)))
            .or_insert_with(|| {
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
