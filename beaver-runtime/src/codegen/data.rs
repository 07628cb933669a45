//! The globals that are nothing but a large constant. Machine code only names them, and their bytes join it as it
//! is loaded or written.

use super::merge::{Definition, Input, Outcome, merge};
use crate::artifact::{Data, SymbolSummary};
use crate::ffi::Mapping;
use crate::support::{Error, ErrorKind, Result};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol, write};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::io::Write;

#[derive(Serialize, Deserialize)]
pub(crate) struct Global {
    pub(crate) name: String,
    is_private: bool,
    pub(crate) data: Data,
}

pub(super) fn globals(summary: &SymbolSummary) -> Vec<Global> {
    let found = summary.symbols.iter().filter_map(|symbol| {
        let data = symbol.data?;
        Some(Global { data, name: symbol.name.clone(), is_private: symbol.is_private })
    });
    found.collect()
}

/// Writes `code` with its data, of which no copy is made on the way.
pub(crate) fn write_with_data(
    code: &[u8],
    globals: &[(Global, Mapping)],
    output: impl Write,
) -> Result<()> {
    with_data(code, globals).and_then(|object| object.write_stream(output)).map_err(|cause| {
        Error::new(ErrorKind::Link, format!("the module's constants cannot be linked: {cause}"))
    })
}

/// `code`, with those of `globals` that it or anyone else may use.
fn with_data<'a>(code: &[u8], globals: &'a [(Global, Mapping)]) -> Outcome<write::Object<'a>> {
    let file = ElfFile64::<Endianness>::parse(code)?;
    let undefined = file.symbols().filter(|symbol| symbol.is_undefined());
    let used: FxHashSet<_> = undefined.filter_map(|symbol| symbol.name().ok()).collect();
    let wanted = globals
        .iter()
        .filter(|(global, _)| !global.is_private || used.contains(global.name.as_str()));
    let definitions =
        Vec::from_iter(wanted.map(|(Global { name, is_private, data }, bytes)| Definition {
            name,
            is_local: *is_private,
            is_constant: data.is_constant,
            alignment: data.alignment,
            bytes,
        }));
    let locals = definitions
        .iter()
        .filter(|each| each.is_local)
        .map(|each| (each.name.to_owned(), each.name));
    merge(vec![Input { object: code, locals: locals.collect() }], &definitions)
}
