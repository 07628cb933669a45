//! The globals that are nothing but a large constant. Machine code only names them, and their bytes join it as it
//! is loaded or written.

use super::merge::{Input, Outcome, merge};
use crate::lowered::outline::{Data, Outline};
use crate::native::mapping::Mapping;
use object::read::elf::ElfFile64;
use object::write::{self, StandardSection, SymbolSection};
use object::{
    BinaryFormat, Endianness, Object, ObjectSymbol, SymbolFlags, SymbolKind, SymbolScope,
};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct Global {
    pub(crate) name: String,
    is_private: bool,
    pub(crate) data: Data,
}

pub(super) fn globals(outline: &Outline) -> Vec<Global> {
    let found = outline.symbols.iter().filter_map(|symbol| {
        Some(Global {
            data: symbol.data?,
            name: symbol.name.clone(),
            is_private: symbol.is_private,
        })
    });
    found.collect()
}

/// `code`, with those of `globals` that it or anyone else may use.
pub(super) fn with_data(code: &[u8], globals: &[(Global, Mapping)]) -> Outcome<Vec<u8>> {
    let file = ElfFile64::<Endianness>::parse(code)?;
    let undefined = file.symbols().filter(|symbol| symbol.is_undefined());
    let used: FxHashSet<_> = undefined.filter_map(|symbol| symbol.name().ok()).collect();
    let mut object = write::Object::new(BinaryFormat::Elf, file.architecture(), file.endianness());
    let mut locals = Vec::new();
    for (Global { name, is_private, data }, bytes) in globals {
        if *is_private && !used.contains(name.as_str()) {
            continue;
        }
        let symbol = object.add_symbol(write::Symbol {
            name: name.clone().into_bytes(),
            value: 0,
            size: 0,
            kind: SymbolKind::Data,
            scope: SymbolScope::Dynamic,
            weak: false,
            section: SymbolSection::Undefined,
            flags: SymbolFlags::None,
        });
        let section = object.section_id(if data.is_constant {
            StandardSection::ReadOnlyData
        } else {
            StandardSection::Data
        });
        object.add_symbol_data(symbol, section, bytes, data.alignment);
        locals.extend(is_private.then(|| (name.clone(), name.as_str())));
    }
    let data = object.write()?;
    drop(object);
    merge(vec![Input { object: code, locals: locals.clone() }, Input { object: &data, locals }])
}
