//! Writes output files, so that a failure leaves the old file as it was.

use super::error::Error;
use crate::base::error::Result;
use std::path::Path;

/// Replaces the file at `path` whole or not at all.
pub(crate) fn write_file(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    beaver_plan::__internal::write_atomically(path, bytes.as_ref()).map_err(|cause| {
        // The cause may name the temporary file, which the user never asked for.
        Error::io("write", path, cause.kind().into())
    })
}
