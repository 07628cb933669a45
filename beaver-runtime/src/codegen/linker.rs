//! Turns objects into a static library, or has the system's linker make a shared library or a program.

use super::data::{Global, write_with_data};
use super::runner_libraries::{self, missing_from};
use crate::artifact::{Linked, SymbolSummary};
use crate::ffi::{Mapping, Triple, Uninterrupted, archive};
use crate::support::{Digest, Error, ErrorKind, Hasher, Result, encode, write_file};
use crate::target::Resolved;
use beaver_plan::__internal::quoted_list;
use std::ffi::OsString;
use std::fs::File;
use std::io::BufWriter;
use std::process::Command;

pub(crate) fn static_library(objects: &[&[u8]], linked: &Linked) -> Result<Vec<u8>> {
    let members = objects.iter().copied().chain(linked.members()).enumerate();
    let members: Vec<_> =
        members.map(|(index, object)| (format!("module{index}.o"), object.to_vec())).collect();
    archive(&members).map_err(|cause| {
        Error::new(ErrorKind::Link, format!("cannot make a static library: {cause}"))
    })
}

pub(crate) fn linker_command(target: &Resolved) -> Vec<OsString> {
    let given: Vec<_> =
        std::env::var("CC").unwrap_or_default().split_whitespace().map(OsString::from).collect();
    if !given.is_empty() {
        return given;
    }
    let Triple { normal, architecture, system, environment } = Triple::parse(&target.triple);
    let architecture = match architecture.as_str() {
        "arm" | "thumb" => "arm",
        "i386" => "i686",
        _ => normal.split('-').next().unwrap_or_default(),
    };
    vec![if target.is_host() {
        "cc".into()
    } else {
        format!("{architecture}-{system}-{environment}-gcc").into()
    }]
}

pub(crate) struct Linker<'a> {
    pub(crate) objects: &'a [&'a [u8]],
    /// The globals that the first of them only names.
    pub(crate) data: &'a [(Global, Mapping)],
    pub(crate) linked: &'a Linked,
    pub(crate) target: &'a Resolved,
}

impl Linker<'_> {
    /// It may leave a symbol to whoever loads it only if `module` declares that.
    pub(crate) fn shared_library(&self, module: &SymbolSummary) -> Result<Mapping> {
        let complaint = match self.link(&["-shared", "-Wl,-z,defs,--no-demangle"]) {
            Ok(library) => return Ok(library),
            Err(error) => error.message().to_owned(),
        };
        // Linkers differ in their words and their options, but each names the symbols.
        let library = self.link(&["-shared"])?;
        let words: Vec<_> =
            complaint.split(|c: char| c.is_whitespace() || "`'\"‘’".contains(c)).collect();
        let mut missing = missing_from(self.objects);
        for symbol in &module.symbols {
            missing.remove(symbol.name.as_str());
        }
        missing.retain(|name| words.contains(name));
        if missing.is_empty() {
            return Ok(library);
        }
        Err(Error::new(ErrorKind::Link, format!("the library needs symbols that nothing defines: {}", quoted_list(&missing)))
            .with_help("link what defines them (`--link`, `--link-arg`), or declare them in the module to leave them to the program"))
    }

    /// A linker would spend most of its time on hashing the data for this. An argument may name a file that it would not cover.
    fn build_id(&self, flags: &[&str]) -> Option<String> {
        if self.data.is_empty() || !self.linked.arguments.is_empty() {
            return None;
        }
        let mut hasher = Hasher::new("build id");
        hasher.field(encode(&(flags, linker_command(self.target))));
        for (global, _) in self.data {
            hasher.field(encode(global));
        }
        for object in self.objects.iter().copied().chain(self.linked.members()) {
            hasher.field(Digest::of_bulk(object));
        }
        Some(format!("-Wl,--build-id=0x{:.40}", hasher.finish().to_string()))
    }

    /// The files have fixed names, since a linker may put those in its output.
    pub(crate) fn link(&self, flags: &[&str]) -> Result<Mapping> {
        let _uninterrupted = Uninterrupted::begin();
        let directory = tempfile::tempdir()
            .map_err(|cause| Error::io("make a directory in", &std::env::temp_dir(), cause))?;
        let program = linker_command(self.target);
        let output = directory.path().join("linked");
        let name = program[0].to_string_lossy();
        let mut command = Command::new(&program[0]);
        command.args(&program[1..]).args(flags).args(self.build_id(flags));
        command.arg("-o").arg(&output).env("TMPDIR", directory.path());
        let own = self.objects.iter().map(|object| (*object, "the module"));
        let mut names = Vec::new();
        for (index, (bytes, name)) in own
            .chain(self.linked.objects.iter().map(|file| (&*file.bytes, &*file.name)))
            .enumerate()
        {
            let path = directory.path().join(format!("input{index}.o"));
            if index == 0 && !self.data.is_empty() {
                let file = File::create(&path).map_err(|cause| Error::io("write", &path, cause))?;
                write_with_data(bytes, self.data, BufWriter::new(file))?;
            } else {
                write_file(&path, bytes)?;
            }
            names.push((path.display().to_string(), name));
            command.arg(path);
        }
        command.args(&self.linked.arguments).arg("-lm");
        let libraries = runner_libraries::needed_by(self.objects);
        command.args(libraries.names.iter().map(|name| format!("-l{name}")));
        if let Some(place) = &libraries.directory {
            // `-Wl,` would split the path at each comma.
            command.arg("-L").arg(place).args(["-Xlinker", "-rpath", "-Xlinker"]).arg(place);
        }
        let ran = command.output().map_err(|cause| {
            Error::new(ErrorKind::Link, format!("cannot run the linker `{name}`: {cause}"))
                .with_help("install a C compiler for the target, or name one in `CC`")
                .caused_by(cause)
        })?;
        if !ran.status.success() {
            let complaint = String::from_utf8_lossy(&ran.stderr).trim().to_owned();
            let complaint =
                names.iter().fold(complaint, |text, (path, name)| text.replace(path, name));
            return Err(Error::new(ErrorKind::Link, format!("the linker `{name}` failed: {complaint}"))
                .with_help("link the libraries that it needs, with `link` or `link_args` (`--link`, `--link-arg`)"));
        }
        File::open(&output)
            .and_then(|file| Mapping::of_own_file(&file))
            .map_err(|cause| Error::io("read", &output, cause))
    }
}
