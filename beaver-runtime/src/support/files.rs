//! Writes output files, so that a failure leaves the old file as it was.

use super::error::{Error, Result};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// Replaces the file at `path` whole or not at all.
pub(crate) fn write_file(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_file_with(path, |file| file.write_all(bytes.as_ref()))
}

/// The same, with what `write` gives.
pub(crate) fn write_file_with(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<()> {
    beaver_plan::__internal::write_atomically(path, write).map_err(|cause| {
        // The cause may name the temporary file, which the user never asked for.
        Error::io("write", path, cause.kind().into())
    })
}
