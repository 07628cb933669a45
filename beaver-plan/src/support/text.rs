//! Text as people save it, and the two ways in which Beaver writes it out safely.

use super::error::{PlanErrorKind, Problem};
use encoding_rs::Encoding;
use std::borrow::Cow;
use std::fmt::Write as _;
use std::io;
use std::path::Path;

/// Whether `bytes` start like MLIR bytecode.
#[doc(hidden)]
pub fn is_bytecode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"ML\xefR")
}

/// Decodes text as its byte-order mark says, and turns every line end into `\n`.
///
/// Without a mark the bytes pass through, since MLIR accepts any in comments and strings.
#[doc(hidden)]
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, [u8]>, Problem> {
    let text: Cow<[u8]> = match Encoding::for_bom(bytes) {
        None => bytes.into(),
        Some((encoding, mark)) => {
            let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
            text.ok_or_else(|| damaged(encoding.name()))?.into_owned().into_bytes().into()
        }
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
    let text = decode(bytes)?;
    if text.contains(&0) {
        return Err(Problem::new("the text has NUL bytes", "save the file as UTF-8")
            .of_kind(PlanErrorKind::Damaged));
    }
    String::from_utf8(text.into_owned()).map_err(|error| {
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

#[cfg(test)]
mod tests {
    use super::decode_utf8;

    #[test]
    fn unmarked_utf16_and_marked_utf32_are_refused() {
        let utf16 = Vec::from_iter("{}".encode_utf16().flat_map(u16::to_le_bytes));
        let utf32 = Vec::from_iter("\u{feff}{}".chars().map(u32::from).flat_map(u32::to_le_bytes));
        for bytes in [utf16, utf32] {
            let problem = format!("{:?}", decode_utf8(&bytes).unwrap_err());
            assert!(problem.contains("NUL bytes") && problem.contains("as UTF-8"), "{problem}");
        }
    }
}
