//! Text as people save it, and the two ways in which Beaver writes it out safely.

use super::error::{PlanErrorKind, Problem};
use std::borrow::Cow;
use std::fmt::Write as _;
use std::io;
use std::path::Path;

/// Whether `bytes` start like MLIR bytecode.
#[doc(hidden)]
pub fn is_bytecode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"ML\xefR")
}

/// Removes a byte-order mark, converts UTF-16 and UTF-32, and turns every line end into `\n`.
///
/// Other bytes pass through, since MLIR accepts any in comments and strings.
#[doc(hidden)]
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, [u8]>, Problem> {
    let text: Cow<[u8]> = match bytes {
        [0xef, 0xbb, 0xbf, rest @ ..] => rest.into(),
        [0xff, 0xfe, 0, 0, rest @ ..] => utf32(rest, u32::from_le_bytes)?.into(),
        [0, 0, 0xfe, 0xff, rest @ ..] => utf32(rest, u32::from_be_bytes)?.into(),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?.into(),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?.into(),
        // Every format read here starts with ASCII, which gives UTF-16 away without a mark.
        [1..=127, 0, 1..=127, 0, ..] => utf16(bytes, u16::from_le_bytes)?.into(),
        [0, 1..=127, 0, 1..=127, ..] => utf16(bytes, u16::from_be_bytes)?.into(),
        _ => bytes.into(),
    };
    if memchr::memchr(b'\r', &text).is_none() {
        return Ok(text);
    }
    let mut unix = Vec::with_capacity(text.len());
    for (index, &byte) in text.iter().enumerate() {
        match byte {
            b'\r' if text.get(index + 1) == Some(&b'\n') => {}
            b'\r' => unix.push(b'\n'),
            _ => unix.push(byte),
        }
    }
    Ok(unix.into())
}

/// Like [`decode`], for text that must be Unicode.
pub(crate) fn decode_utf8(bytes: &[u8]) -> Result<String, Problem> {
    String::from_utf8(decode(bytes)?.into_owned()).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        Problem::new(format!("line {line} is not UTF-8"), "save the file as UTF-8")
            .of_kind(PlanErrorKind::Damaged)
            .caused_by(error.utf8_error())
    })
}

fn damaged(encoding: &str) -> Problem {
    Problem::new(
        format!("the text starts as {encoding} but is cut short or damaged"),
        "save the file again as UTF-8",
    )
    .of_kind(PlanErrorKind::Damaged)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Vec<u8>, Problem> {
    let (units, []) = bytes.as_chunks() else { return Err(damaged("UTF-16")) };
    let text: Result<String, _> = char::decode_utf16(units.iter().copied().map(unit)).collect();
    text.map(String::into_bytes).map_err(|_| damaged("UTF-16"))
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Result<Vec<u8>, Problem> {
    let (units, []) = bytes.as_chunks() else { return Err(damaged("UTF-32")) };
    let text: Option<String> = units.iter().map(|&bytes| char::from_u32(unit(bytes))).collect();
    text.map(String::into_bytes).ok_or_else(|| damaged("UTF-32"))
}

/// `text` as a string literal of MLIR or LLVM IR, which share this escape.
#[doc(hidden)]
pub fn mlir_string(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        if matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\') {
            literal.push(byte.into());
        } else {
            let _ = write!(literal, "\\{byte:02X}");
        }
    }
    literal + "\""
}

/// Replaces the file at `path` whole or not at all, keeping its permissions.
///
/// A symbolic link is followed, and a device or pipe is written in place.
#[doc(hidden)]
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut std::fs::File) -> io::Result<()>,
) -> io::Result<()> {
    let existing = std::fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return write(&mut std::fs::File::create(path)?);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    let mut file = tempfile::Builder::new()
        .prefix(".beaver-")
        .make_in(directory.unwrap_or(Path::new(".")), |path| std::fs::File::create_new(path))?;
    write(file.as_file_mut())?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}
