//! A language's runtime as bitcode. One unit emits all of it, and the others see its small functions, to inline them.

use crate::artifact::Linked;
use crate::ffi::Module;
use crate::support::{Error, ErrorKind, Result};
use crate::target::Resolved;

/// In instructions. LLVM does not inline a function of more unasked.
const LARGEST_IMPORTED: u32 = 300;

pub(super) struct Bitcode {
    pub(super) whole: Vec<u8>,
    pub(super) inlinable: Vec<u8>,
}

impl Bitcode {
    pub(super) fn prepare(linked: &Linked, target: &Resolved) -> Result<Option<Self>> {
        let Some(digest) = linked.bitcode_digest() else { return Ok(None) };
        let module = Module::empty(&target.machine()?)
            .map_err(|cause| Error::new(ErrorKind::Codegen, cause))?;
        for file in &linked.bitcode {
            module.link(&file.bytes).and_then(|()| module.verify()).map_err(|cause| {
                Error::new(ErrorKind::Input, format!("cannot link `{}`: {}", file.name, cause.trim()))
                    .with_help("make it for the plan's target with LLVM 22 or older, as `clang-22 -O2 -c -emit-llvm` does")
            })?;
        }
        module.share_definitions(&format!("beaver.{:.8}.", digest.to_string()));
        let whole = module.bitcode();
        module.keep_inlinable(LARGEST_IMPORTED);
        Ok(Some(Self { whole, inlinable: module.bitcode() }))
    }
}
