//! What a compile starts from, and the checks that come before MLIR sees it.

use crate::error::{Error, ErrorKind, Result};
use crate::native::ir::Op;
use crate::native::process::Busy;
use beaver_plan::__private::{Settings, decode, is_bytecode};
use beaver_plan::Limits;
use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

/// MLIR text or bytecode. Made with `into()` from a string, bytes, a path or a melior `Module`.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    name: Option<String>,
    body: Body<'a>,
}

#[derive(Clone, Debug)]
enum Body<'a> {
    Bytes(Cow<'a, [u8]>),
    File(Cow<'a, Path>),
    Invalid(Error),
}

const UNNAMED: &str = "<source>";

impl<'a> Source<'a> {
    /// Sets the name that locations and messages use. A file's is its path.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Reads and decodes the source. Its nesting is checked later, since a hit has no need to.
    pub(crate) fn load(self, limits: &Limits) -> Result<Input<'a>> {
        let name = self.name.unwrap_or_else(|| UNNAMED.to_owned());
        let bytes = match self.body {
            Body::Invalid(error) => return Err(error),
            Body::Bytes(bytes) => bytes,
            Body::File(path) => read_file(&path, limits)?.into(),
        };
        check_size(&name, bytes.len() as u64, limits)?;
        if is_bytecode(&bytes) {
            return Ok(Input { name, bytes });
        }
        let decoded = decode(&bytes).map_err(|problem| {
            Error::new(ErrorKind::Input, format!("in `{name}`, {}", problem.message))
                .with_help(problem.help)
        })?;
        let is_unchanged = matches!(decoded, Cow::Borrowed(same) if same.len() == bytes.len());
        let bytes = if is_unchanged { bytes } else { decoded.into_owned().into() };
        Ok(Input { name, bytes })
    }
}

fn read_file(path: &Path, limits: &Limits) -> Result<Vec<u8>> {
    let failed = |cause| Error::io("read", path, &cause);
    let file = std::fs::File::open(path).map_err(failed)?;
    let metadata = file.metadata().map_err(failed)?;
    if metadata.is_dir() {
        let message = format!("`{}` is a directory", path.display());
        return Err(
            Error::new(ErrorKind::Input, message).with_help("name one of the MLIR files in it")
        );
    }
    check_size(&path.display().to_string(), metadata.len(), limits)?;
    read_bounded(file, metadata.len(), limits).map_err(failed)
}

/// Stops one byte past the limit, so that an endless stream is refused like a large file.
pub(crate) fn read_bounded(
    reader: impl Read,
    expected: u64,
    limits: &Limits,
) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected as usize);
    reader.take(limits.input_bytes.saturating_add(1)).read_to_end(&mut bytes).map(|_| bytes)
}

pub(crate) fn check_size(name: &str, size: u64, limits: &Limits) -> Result<()> {
    if size <= limits.input_bytes {
        return Ok(());
    }
    let message = format!("`{name}` is larger than the limit of {} bytes", limits.input_bytes);
    Err(Error::new(ErrorKind::Limit, message)
        .with_help("split it, or raise `Limits::input_bytes` (`--max-input-size`)"))
}

/// A source in memory, as UTF-8 with `\n`, or as bytecode.
pub(crate) struct Input<'a> {
    pub(crate) name: String,
    pub(crate) bytes: Cow<'a, [u8]>,
}

impl Input<'_> {
    pub(crate) fn is_named(&self) -> bool {
        self.name != UNNAMED
    }

    pub(crate) fn as_source(&self) -> Source<'_> {
        Source::from(&*self.bytes).with_name(&self.name)
    }
}

/// Refuses what MLIR would accept by mistake, crash on, or explain badly.
pub(crate) fn screen(name: &str, bytes: &[u8], limits: &Limits) -> Result<()> {
    let refuse = |cause: String, help: &str| {
        Err(Error::new(ErrorKind::Input, format!("`{name}` {cause}")).with_help(help))
    };
    if is_bytecode(bytes) {
        // A version below 128 is one byte, whose lowest bit is set.
        return match bytes.get(4) {
            None => refuse("is bytecode that is cut short".to_owned(), "write it again"),
            Some(byte) if byte & 1 == 1 && u32::from(byte >> 1) <= Settings::NEWEST_BYTECODE => {
                Ok(())
            }
            Some(_) => refuse(
                format!(
                    "is bytecode of a version newer than {}, the newest that MLIR 22 reads",
                    Settings::NEWEST_BYTECODE
                ),
                "write it as text, or with `--emit-bytecode-version=6`",
            ),
        };
    }
    if bytes.trim_ascii().is_empty() {
        return refuse(
            "is empty".to_owned(),
            "give MLIR text or bytecode; if a program wrote this input, check that it succeeded",
        );
    }
    let signatures: [(&[u8], &str); 7] = [
        (b"\x7fELF", "an object file or a program"),
        (b"BC\xc0\xde", "LLVM bitcode"),
        (b"; ModuleID", "LLVM IR"),
        (b"\x1f\x8b", "compressed with gzip"),
        (b"PK\x03\x04", "a zip archive"),
        (b"\x89PNG", "an image"),
        (b"%PDF-", "a PDF document"),
    ];
    let known = signatures
        .iter()
        .find(|(signature, _)| bytes.starts_with(signature))
        .map(|(_, what)| *what);
    let binary = bytes.iter().take(1024).filter(|byte| matches!(byte, 0..=8 | 14..=26)).count() > 4;
    if let Some(what) = known.or(binary.then_some("binary data")) {
        return refuse(format!("is not MLIR: it is {what}"), "give MLIR text or bytecode");
    }
    check_nesting(name, bracket_depth(bytes), limits)
}

pub(crate) fn check_nesting(name: &str, depth: usize, limits: &Limits) -> Result<()> {
    if depth <= limits.source_nesting {
        return Ok(());
    }
    let message =
        format!("`{name}` nests deeper than the limit of {} levels", limits.source_nesting);
    Err(Error::new(ErrorKind::Limit, message)
        .with_help("flatten it, or raise `Limits::source_nesting` (`--max-source-nesting`)"))
}

/// The deepest that any one kind of bracket nests. MLIR's parser recurses on each kind.
fn bracket_depth(text: &[u8]) -> usize {
    let (mut depths, mut deepest, mut index) = ([0usize; 4], 0, 0);
    while let Some(&byte) = text.get(index) {
        index += 1;
        let next = text.get(index);
        match byte {
            b'"' => {
                while let Some(&inner) =
                    text.get(index).filter(|inner| !matches!(inner, b'"' | b'\n'))
                {
                    index += if inner == b'\\' { 2 } else { 1 };
                }
                index += 1;
            }
            b'/' if next == Some(&b'/') => {
                index += text[index..].iter().take_while(|&&inner| inner != b'\n').count()
            }
            b'-' if next == Some(&b'>') => index += 1,
            b'<' | b'>' if next == Some(&b'=') => {}
            b'{' | b'(' | b'[' | b'<' | b'}' | b')' | b']' | b'>' => {
                let position = b"{([<})]>".iter().position(|&bracket| bracket == byte).unwrap_or(0);
                let depth = &mut depths[position % 4];
                *depth = if position < 4 { *depth + 1 } else { depth.saturating_sub(1) };
                deepest = deepest.max(*depth);
            }
            _ => {}
        }
    }
    deepest
}

/// Runs `work` inside MLIR, on a stack deep enough for the limit whatever the caller's is.
pub(crate) fn with_native_stack<T>(limits: &Limits, work: impl FnOnce() -> T) -> T {
    let _busy = Busy::enter();
    let size = native_stack_size(limits);
    stacker::maybe_grow(size / 2, size, work)
}

/// Only the pages that are used cost memory.
pub(crate) fn native_stack_size(limits: &Limits) -> usize {
    const BYTES_PER_LEVEL: usize = 64 << 10;
    (64 << 20)
        + BYTES_PER_LEVEL
            * (limits.source_nesting.min(1 << 17) + limits.pipeline_nesting.min(1 << 17))
}

macro_rules! source_from {
    ($($given:ty => |$value:ident| $bytes:expr;)*) => {$(
        impl<'a> From<$given> for Source<'a> {
            fn from($value: $given) -> Self {
                Self { name: None, body: Body::Bytes($bytes.into()) }
            }
        }
    )*};
}

source_from! {
    &'a str => |text| text.as_bytes();
    &'a String => |text| text.as_bytes();
    String => |text| text.into_bytes();
    &'a [u8] => |bytes| bytes;
    &'a Vec<u8> => |bytes| bytes;
    Vec<u8> => |bytes| bytes;
}

impl<'a> From<&'a Path> for Source<'a> {
    fn from(path: &'a Path) -> Self {
        Self { name: Some(path.display().to_string()), body: Body::File(path.into()) }
    }
}

impl<'a> From<&'a PathBuf> for Source<'a> {
    fn from(path: &'a PathBuf) -> Self {
        path.as_path().into()
    }
}

impl From<PathBuf> for Source<'_> {
    fn from(path: PathBuf) -> Self {
        Self { name: Some(path.display().to_string()), body: Body::File(path.into()) }
    }
}

/// Copies the module as bytecode, since a compile has a context of its own.
impl From<&melior::ir::Module<'_>> for Source<'_> {
    fn from(module: &melior::ir::Module<'_>) -> Self {
        let op = Op::of_module(module);
        let copy = || {
            crate::ir::verify(op).and_then(|()| {
                op.bytecode(None).ok_or_else(|| {
                    Error::new(ErrorKind::Input, "the module cannot be written as bytecode")
                })
            })
        };
        let body = with_native_stack(&Limits::default(), copy)
            .map_or_else(Body::Invalid, |bytes| Body::Bytes(bytes.into()));
        Self { name: None, body }
    }
}

/// For a type or an attribute, which is parsed on whichever stack the caller has.
pub(crate) fn check_text_nesting(text: &str) -> Result<()> {
    const DEEPEST: usize = 200;
    if bracket_depth(text.as_bytes()) <= DEEPEST {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Limit, format!("this text nests deeper than {DEEPEST} levels"))
        .with_help("flatten it"))
}
