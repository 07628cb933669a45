//! The files that join a module's code: LLVM bitcode before it is optimised, and objects as it is linked.

use crate::support::{Digest, Error, ErrorKind, Hasher, Result};
use object::read::archive::ArchiveFile;
use object::{FileKind, Object, ObjectKind};
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct LinkedFile {
    pub(crate) name: String,
    pub(crate) bytes: Arc<[u8]>,
}

#[derive(Clone, Default)]
pub(crate) struct Linked {
    /// Bitcode, or LLVM IR as text.
    pub(crate) bitcode: Vec<LinkedFile>,
    /// Objects and static libraries, in order.
    pub(crate) objects: Vec<LinkedFile>,
    pub(crate) arguments: Vec<String>,
}

fn digest_of(files: &[LinkedFile]) -> Digest {
    let mut hasher = Hasher::new("linked files");
    for file in files {
        hasher.field(Digest::of_bulk(&file.bytes));
    }
    hasher.finish()
}

impl Linked {
    /// Reads the files that `target` names, and puts `given` after them.
    pub(crate) fn read(target: &beaver_plan::Target, given: &[LinkedFile]) -> Result<Self> {
        let read = |path: &String| {
            let bytes =
                std::fs::read(path).map_err(|cause| Error::io("read", path.as_ref(), cause))?;
            Ok::<_, Error>(LinkedFile { name: path.clone(), bytes: bytes.into() })
        };
        let mut linked = Self { arguments: target.link_args.clone(), ..Self::default() };
        for file in target.link.iter().map(read).chain(given.iter().cloned().map(Ok)) {
            let file = file?;
            if file.name.to_lowercase().ends_with(".ll") {
                let text = beaver_plan::__internal::decode(&file.bytes)
                    .map_err(|problem| file.refusal(&problem.message))?;
                linked.bitcode.push(LinkedFile { name: file.name.clone(), bytes: (*text).into() });
            } else if [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"]
                .iter()
                .any(|magic| file.bytes.starts_with(*magic))
            {
                linked.bitcode.push(file);
            } else {
                file.members()?;
                linked.objects.push(file);
            }
        }
        Ok(linked)
    }

    /// What machine code depends on.
    pub(crate) fn bitcode_digest(&self) -> Option<Digest> {
        (!self.bitcode.is_empty()).then(|| digest_of(&self.bitcode))
    }

    /// What a run of the linked code depends on.
    pub(crate) fn digest(&self) -> Digest {
        let mut hasher = Hasher::new("linked");
        hasher.field(digest_of(&self.bitcode)).field(digest_of(&self.objects));
        for argument in &self.arguments {
            hasher.field(argument);
        }
        hasher.finish()
    }

    /// Each object, by itself or from a static library.
    pub(crate) fn members(&self) -> Vec<&[u8]> {
        self.objects.iter().flat_map(|file| file.members().unwrap_or_default()).collect()
    }
}

impl LinkedFile {
    fn refusal(&self, reason: &str) -> Error {
        Error::new(ErrorKind::Link, format!("cannot link `{}`: {reason}", self.name)).with_help(
            "give LLVM bitcode, a `.ll` file, an object or a static library; name a shared library in `link_args` (`--link-arg`)",
        )
    }

    fn members(&self) -> Result<Vec<&[u8]>> {
        let bytes = &*self.bytes;
        let damaged = |cause: object::Error| self.refusal(&cause.to_string().to_lowercase());
        if FileKind::parse(bytes)
            .map_err(|_| self.refusal("it is no kind of file that Beaver links"))?
            != FileKind::Archive
        {
            return match object::File::parse(bytes).map_err(damaged)?.kind() {
                ObjectKind::Relocatable => Ok(vec![bytes]),
                _ => Err(self.refusal("it is already linked")),
            };
        }
        let archive = ArchiveFile::parse(bytes).map_err(damaged)?;
        if archive.is_thin() {
            return Err(self.refusal("it is a thin archive, which only names its objects"));
        }
        archive
            .members()
            .map(|member| member?.data(bytes))
            .collect::<Result<_, _>>()
            .map_err(damaged)
    }
}
