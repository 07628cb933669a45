//! Puts a module's object into this process: with ORC, or as a shared library if it needs the system's loader.
//!
//! ORC is the quicker way. It does not set up thread-local globals, ifuncs or lists of initialisers, so an object with
//! one of those is linked into a temporary library instead.

use super::libraries::located;
use super::link::Imports;
use super::options::JitOptions;
use crate::artifact::Signatures;
use crate::codegen::{CONSTRUCT, Image, Linker, missing_from};
use crate::ffi::{Announced, Busy, ExitHandlers, OrcJit, OwnLibrary};
use crate::support::{Error, ErrorKind, Result};
use crate::target::Resolved;
use object::read::elf::{ElfFile64, FileHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SectionFlags, SymbolKind, elf};
use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::atomic::{AtomicUsize, Ordering};

type Elf<'a> = ElfFile64<'a, Endianness>;

pub(super) enum Loader {
    Orc { announced: Announced, loaded: OrcJit },
    System(OwnLibrary),
}

pub(super) fn link_error(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Link, format!("cannot load the machine code: {cause}"))
}

/// Whether it has what ORC does not set up: a thread-local global, an ifunc, a list of functions to run, or two
/// kinds of section under one name.
fn needs_system(file: &Elf<'_>) -> bool {
    let mut kinds = BTreeMap::new();
    let is_list = |name: &str| {
        [".init_array", ".fini_array", ".ctors", ".dtors"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    file.symbols().any(|symbol| {
        matches!(symbol.elf_symbol().st_info.st_type(), elf::STT_TLS | elf::STT_GNU_IFUNC)
    }) || file.sections().any(|section| {
        section.name().is_ok_and(is_list)
            || *kinds.entry(section.name_bytes().ok()).or_insert(section.kind()) != section.kind()
    })
}

/// Gives the library's undefined symbols the addresses that are known here. Linkers relocate an absolute symbol as if it
/// were the library's own, so it has to be made one afterwards.
fn with_addresses(mut library: Vec<u8>, addresses: &BTreeMap<String, usize>) -> Result<Vec<u8>> {
    let file = Elf::parse(&library[..]).map_err(link_error)?;
    let place = |symbol: &elf::Sym64<Endianness>| {
        std::ptr::from_ref(symbol).addr() - library.as_ptr().addr()
    };
    let undefined = file.dynamic_symbols().filter(|symbol| symbol.is_undefined());
    let known: Vec<_> = undefined
        .filter_map(|symbol| {
            Some((place(symbol.elf_symbol()), *addresses.get(symbol.name().ok()?)?))
        })
        .collect();
    for (start, address) in known {
        // These are its binding and type, its visibility, its section and its value. The loader looks up no hidden symbol.
        let fields =
            [&[0x10, elf::STV_HIDDEN.0][..], &elf::SHN_ABS.0.to_ne_bytes(), &address.to_ne_bytes()]
                .concat();
        library[start + std::mem::offset_of!(elf::Sym64<Endianness>, st_info)..][..fields.len()]
            .copy_from_slice(&fields);
    }
    Ok(library)
}

impl Loader {
    /// `data` has the addresses of the globals that the image only names.
    pub(super) fn load(
        image: &Image,
        data: BTreeMap<String, usize>,
        signatures: &Signatures,
        options: &JitOptions,
        handlers: &ExitHandlers,
    ) -> Result<Self> {
        let object = image.code();
        let linked = &image.linked;
        let file = Elf::parse(object).map_err(link_error)?;
        let undefined = file
            .symbols()
            .filter(|symbol| symbol.is_undefined())
            .filter_map(|symbol| Some((symbol.name().ok()?, symbol.is_weak())));
        let mut undefined: BTreeMap<_, _> =
            undefined.filter(|(name, _)| !matches!(*name, "" | "_GLOBAL_OFFSET_TABLE_")).collect();
        let mut target = image.target.clone();
        (target.level, target.is_pic) = (0, true);
        if linked.objects.is_empty() && linked.arguments.is_empty() && !needs_system(&file) {
            let _busy = Busy::enter();
            let imports = Imports::resolve(undefined, data, signatures, options, handlers)?;
            imports.check(|_| true)?;
            return Self::with_orc(&file, imports, &target, options);
        }
        // What a linked object defines is the program's own. What it needs may come from the caller too.
        let all: Vec<_> = std::iter::once(object).chain(linked.members()).collect();
        let outside = missing_from(&all);
        undefined.retain(|name, is_weak| *is_weak || outside.contains(name));
        for name in &outside {
            undefined.entry(name).or_insert(true);
        }
        for name in file
            .symbols()
            .filter(|symbol| symbol.kind() == SymbolKind::Tls)
            .filter_map(|symbol| symbol.name().ok())
        {
            undefined.remove(name);
        }
        let imports = Imports::resolve(undefined, data, signatures, options, handlers)?;
        imports.check(|_| linked.arguments.is_empty())?;
        let bridge = {
            let _busy = Busy::enter();
            imports.bridge.compile(&target)?
        };
        let mut linked = linked.clone();
        let paths = options.libraries.iter().map(|path| located(path));
        let paths = paths.filter(|path| path.is_absolute());
        linked.arguments.extend(paths.map(|path| path.display().to_string()));
        let objects: Vec<_> = std::iter::once(object).chain(bridge.as_deref()).collect();
        // The module's own symbols must win over those of this process.
        let library = Linker { objects: &objects, data: &[], linked: &linked, target: &target }
            .link(&["-shared", "-Wl,-Bsymbolic"])?;
        let library = with_addresses(library.to_vec(), &imports.given)?;
        // perf would read a file whose name starts with `perf-` as a list of names.
        static KEPT: AtomicUsize = AtomicUsize::new(0);
        let kept_at = options.perf_map.then(|| {
            let number = KEPT.fetch_add(1, Ordering::Relaxed);
            format!("/tmp/beaver-perf-{}-{number}.so", std::process::id()).into()
        });
        OwnLibrary::load(&library, kept_at).map(Self::System).map_err(link_error)
    }

    fn with_orc(
        file: &Elf<'_>,
        imports: Imports,
        target: &Resolved,
        options: &JitOptions,
    ) -> Result<Self> {
        let addresses = imports
            .given
            .iter()
            .chain(&imports.found)
            .map(|(name, address)| (name.as_str(), *address));
        let bridge = imports.bridge.compile(target)?;
        let loaded = OrcJit::new()
            .and_then(|jit| jit.with(file.data(), bridge.as_deref(), addresses))
            .map_err(link_error)?;
        loaded.address(CONSTRUCT).map_err(link_error)?;
        let sections = loaded.sections();
        let start = |index| {
            let section = file.section_by_index(index).ok()?;
            let is_loaded = matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.0 & elf::SHF_ALLOC.0 != 0);
            if is_loaded { sections.get(section.name_bytes().ok()?).copied() } else { None }
        };
        let mut placed = file.data().to_vec();
        let headers = file.elf_header().e_shoff(file.endian()) as usize;
        for (index, address) in
            file.sections().filter_map(|section| Some((section.index().0, start(section.index())?)))
        {
            type Header = elf::SectionHeader64<Endianness>;
            placed[headers + index * size_of::<Header>() + std::mem::offset_of!(Header, sh_addr)..]
                [..8]
                .copy_from_slice(&address.to_ne_bytes());
        }
        let loader = Self::Orc { announced: Announced::new(placed), loaded };
        if options.perf_map {
            let line = |(range, name): (Range<usize>, &str)| {
                format!("{:x} {:x} {}\n", range.start, range.len(), name.replace('\n', " "))
            };
            let path = format!("/tmp/perf-{}.map", std::process::id());
            let lines = loader.functions().into_iter().map(line).collect::<String>();
            let map = std::fs::File::options()
                .append(true)
                .create(true)
                .custom_flags(libc::O_NOFOLLOW)
                .open(&path);
            map.and_then(|mut map| map.write_all(lines.as_bytes()))
                .map_err(|cause| Error::io("write", path.as_ref(), cause))?;
        }
        Ok(loader)
    }

    /// Where each function is, unless the system's loader knows that.
    pub(super) fn functions(&self) -> Vec<(Range<usize>, &str)> {
        let Self::Orc { announced, .. } = self else { return Vec::new() };
        let Ok(file) = Elf::parse(&announced.object[..]) else { return Vec::new() };
        let functions = file
            .symbols()
            .filter(|symbol| symbol.kind() == SymbolKind::Text)
            .filter_map(|symbol| {
                let start = (file.section_by_index(symbol.section_index()?).ok()?.address()
                    + symbol.address()) as usize;
                Some((start..start + symbol.size() as usize, symbol.name().ok()?))
            });
        functions.collect()
    }

    pub(super) fn address(&self, name: &str) -> Option<usize> {
        match self {
            Self::Orc { loaded, .. } => {
                let _busy = Busy::enter();
                loaded.address(name).ok()
            }
            Self::System(own) => own.library.own_address(name),
        }
    }
}
