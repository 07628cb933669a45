//! Finds every symbol that a module needs, before any of it runs.

use super::bridge::{Bridge, REGISTRARS, adaptation};
use super::libraries::open_all;
use super::options::JitOptions;
use crate::artifact::Signatures;
use crate::codegen::runner_libraries;
use crate::ffi::{ExitHandlers, SharedLibrary};
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::quoted_list;
use std::collections::BTreeMap;

/// Where a module's undefined symbols are.
#[derive(Default)]
pub(super) struct Imports {
    /// Those that only Beaver knows of: the module's own data, and what the caller supplies.
    pub(super) given: BTreeMap<String, usize>,
    /// Those that the system's loader would find too.
    pub(super) found: BTreeMap<String, usize>,
    /// It defines the rest.
    pub(super) bridge: Bridge,
    missing: Vec<String>,
}

impl Imports {
    /// `undefined` says of each symbol whether it is weak. `data` has the addresses of the module's own.
    pub(super) fn resolve(
        mut undefined: BTreeMap<&str, bool>,
        data: BTreeMap<String, usize>,
        signatures: &Signatures,
        options: &JitOptions,
        handlers: &ExitHandlers,
    ) -> Result<Self> {
        undefined.retain(|name, _| !data.contains_key(*name));
        let mut imports = Self { given: data, ..Self::default() };
        for (name, (address, host)) in &options.symbols {
            let declared = signatures.imports.get(name).zip(host.as_ref());
            let adapted = declared
                .map(|(import, host)| adaptation(name, import, host))
                .transpose()?
                .flatten();
            match (undefined.remove(name.as_str()), declared.zip(adapted)) {
                (None, _) => {}
                (Some(_), Some(((import, host), passing))) => {
                    imports.bridge.adapt(name, &import.ty, passing, host)
                }
                (Some(_), None) => _ = imports.given.insert(name.clone(), *address),
            }
        }
        let search = |undefined: &mut BTreeMap<&str, bool>,
                      found: &mut BTreeMap<_, _>,
                      address_of: &dyn Fn(&str) -> Option<usize>| {
            undefined.retain(|name, _| {
                address_of(name).map(|address| found.insert((*name).to_owned(), address)).is_none()
            });
        };
        let libraries = open_all(&options.libraries)?;
        search(&mut undefined, &mut imports.given, &|name| {
            libraries.iter().find_map(|library| library.own_address(name))
        });
        for registrar in REGISTRARS {
            if undefined.remove(registrar.name).is_some() {
                imports.bridge.register_with(registrar, handlers);
            }
        }
        let process = SharedLibrary::process();
        search(&mut undefined, &mut imports.found, &|name| process.address(name));
        search(&mut undefined, &mut imports.given, &|name| {
            libraries.iter().find_map(|library| library.address(name))
        });
        for path in runner_libraries::paths().into_iter().chain(["libatomic.so.1".into()]) {
            if !undefined.is_empty()
                && let Ok(library) = SharedLibrary::open(&path)
            {
                search(&mut undefined, &mut imports.found, &|name| library.address(name));
            }
        }
        // The `beaver` program holds C++'s library, and does not export it.
        if !undefined.is_empty()
            && let Ok(library) = SharedLibrary::open("libstdc++.so.6".as_ref())
        {
            search(&mut undefined, &mut imports.given, &|name| library.address(name));
        }
        imports.missing = undefined
            .into_iter()
            .filter(|(_, is_weak)| !is_weak)
            .map(|(name, _)| name.to_owned())
            .collect();
        Ok(imports)
    }

    /// An error if a symbol that `matters` is nowhere.
    pub(super) fn check(&self, matters: impl Fn(&str) -> bool) -> Result<()> {
        let missing: Vec<_> = self.missing.iter().filter(|name| matters(name)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let message =
            format!("the module needs symbols that nothing defines: {}", quoted_list(missing));
        Err(Error::new(ErrorKind::Link, message).with_help(
            "supply them with `JitOptions::function` or `JitOptions::library` (`--shared-libs`)",
        ))
    }
}
