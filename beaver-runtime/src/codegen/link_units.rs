//! Links the units whose code is needed. One that has been inlined everywhere is not, as in a whole module.

use super::glue::{MEMREF_COPY, supplies_memref_copy};
use super::merge::{Input, Outcome, merge};
use super::units::{Subject, Unit};
use crate::artifact::SymbolSummary;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol};
use rustc_hash::FxHashMap;

/// `objects` has the object of each of `units`.
pub(super) fn link(summary: &SymbolSummary, units: &[Unit], objects: &[&[u8]]) -> Outcome<Vec<u8>> {
    let supplied = supplies_memref_copy(summary).then_some(MEMREF_COPY);
    let needed = units
        .iter()
        .zip(objects)
        .zip(needed(summary, units, objects)?)
        .filter(|(_, is_needed)| *is_needed);
    let inputs = needed.map(|((unit, object), _)| {
        let mut locals = unit.private_names(summary);
        locals.extend(supplied.map(|name| (name.to_owned(), name)));
        Input { object, locals }
    });
    Ok(merge(inputs.collect(), &[])?.write()?)
}

fn needed(summary: &SymbolSummary, units: &[Unit], objects: &[&[u8]]) -> Outcome<Vec<bool>> {
    let mut emitter = FxHashMap::default();
    let mut comdats = FxHashMap::<_, Vec<_>>::default();
    let mut pending = Vec::new();
    for (position, unit) in units.iter().enumerate() {
        for symbol in unit.defines(summary) {
            emitter.insert(symbol.name.as_str(), position);
            if let Some(name) = &symbol.comdat {
                comdats.entry(name).or_default().push(position);
            }
        }
        let is_root = matches!(unit.subject, Subject::Glue(_) | Subject::Runtime)
            || unit.defines(summary).any(|symbol| !symbol.is_discardable);
        pending.extend(is_root.then_some(position));
    }
    let mut is_needed = vec![false; units.len()];
    while let Some(position) = pending.pop() {
        if std::mem::replace(&mut is_needed[position], true) {
            continue;
        }
        // A linker may keep this copy of a group in place of another, so it must be whole.
        let groups = units[position]
            .defines(summary)
            .filter_map(|symbol| comdats.remove(symbol.comdat.as_ref()?));
        pending.extend(groups.flatten());
        let private: FxHashMap<_, _> = units[position].private_names(summary).into_iter().collect();
        let file = ElfFile64::<Endianness>::parse(objects[position])?;
        let names = file
            .symbols()
            .filter(|symbol| symbol.is_undefined())
            .filter_map(|symbol| symbol.name().ok());
        pending.extend(
            names.filter_map(|name| emitter.get(private.get(name).copied().unwrap_or(name))),
        );
    }
    Ok(is_needed)
}
