//! What a compile starts from, and the checks that come before MLIR sees it.

use super::booleans::pack_booleans;
use crate::ffi::{Op, room_for, verify, with_native_stack};
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::{decode, is_bytecode};
use beaver_plan::Limits;
use std::borrow::Cow;
use std::ffi::CStr;
use std::io::Read;
use std::path::{Path, PathBuf};

/// MLIR text or bytecode. Made with `into()` from a string, bytes, a path or a melior `Module`.
///
/// ```
/// use beaver_runtime::{Plan, Runtime, Source};
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// let source = Source::from("func.func @broken(").with_name("broken.mlir");
/// let error = runtime.compile(&Plan::new(), source).unwrap_err();
/// assert!(error.to_string().contains("broken.mlir:1:"));
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Source<'a> {
    name: Option<String>,
    body: Body<'a>,
}

#[derive(Clone, Debug)]
enum Body<'a> {
    Bytes(Cow<'a, [u8]>),
    Loaded(Contents<'a>),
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
            Body::Loaded(bytes) => {
                return check_size(&name, bytes.len() as u64, limits)
                    .map(|()| Input { name, bytes });
            }
            Body::Bytes(bytes) => bytes,
            Body::File(path) => read_file(&path, limits)?.into(),
        };
        check_size(&name, bytes.len() as u64, limits)?;
        if is_bytecode(&bytes) {
            return Ok(Input { name, bytes: Contents { stored: bytes, is_terminated: false } });
        }
        let decoded = decode(&bytes).map_err(|problem| {
            Error::new(ErrorKind::Input, format!("in `{name}`, {}", problem.message))
                .with_help(problem.help)
        })?;
        let mut stored = match decoded {
            Cow::Borrowed(_) => bytes,
            Cow::Owned(text) => text.into(),
        };
        pack_booleans(&mut stored);
        let is_terminated = matches!(stored, Cow::Owned(_));
        if is_terminated {
            stored.to_mut().push(0);
        }
        Ok(Input { name, bytes: Contents { stored, is_terminated } })
    }
}

fn read_file(path: &Path, limits: &Limits) -> Result<Vec<u8>> {
    let failed = |cause| Error::io("read", path, cause);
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
    let mut bytes = room_for(expected as usize + 1);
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

/// Text that Beaver owns is followed by a NUL, with which MLIR can parse it without a copy.
#[derive(Clone, Debug)]
pub(crate) struct Contents<'a> {
    stored: Cow<'a, [u8]>,
    is_terminated: bool,
}

impl Contents<'_> {
    pub(crate) fn terminated(&self) -> Option<&CStr> {
        if self.is_terminated { CStr::from_bytes_with_nul(&self.stored).ok() } else { None }
    }
}

impl std::ops::Deref for Contents<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.stored[..self.stored.len() - usize::from(self.is_terminated)]
    }
}

/// A source in memory, as UTF-8 with `\n`, or as bytecode.
pub(crate) struct Input<'a> {
    pub(crate) name: String,
    pub(crate) bytes: Contents<'a>,
}

impl Input<'_> {
    /// Other text under the same name.
    pub(crate) fn with_text(&self, mut text: Vec<u8>) -> Input<'static> {
        text.push(0);
        Input {
            name: self.name.clone(),
            bytes: Contents { stored: text.into(), is_terminated: true },
        }
    }

    pub(crate) fn is_named(&self) -> bool {
        self.name != UNNAMED
    }

    pub(crate) fn as_source(&self) -> Source<'_> {
        let borrowed = Contents { stored: Cow::Borrowed(&self.bytes.stored), ..self.bytes };
        Source { name: Some(self.name.clone()), body: Body::Loaded(borrowed) }
    }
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
        let unwritable =
            || Error::new(ErrorKind::Input, "the module cannot be written as bytecode");
        let copy = || verify(op).and_then(|()| op.bytecode(None).ok_or_else(unwritable));
        let body = with_native_stack(&Limits::default(), copy)
            .map_or_else(Body::Invalid, |bytes| Body::Bytes(bytes.into()));
        Self { name: None, body }
    }
}
