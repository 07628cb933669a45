//! Reads `file(..)` and `text(..)`, whose contents are embedded in the plan.

use super::state::Block;
use crate::errors::error;
use crate::syntax::Value;
use beaver_plan::__internal::closest;
use beaver_plan::__internal::decode;
use beaver_plan::Identity;
use beaver_plan::PlanError;
use quote::quote;
use std::borrow::Cow;
use std::path::{Path, PathBuf};

pub(super) struct Embedded {
    pub(super) bytes: Vec<u8>,
    /// The path as written, for `file(..)`.
    pub(super) file: Option<String>,
}

/// Reads `value`, and adds to the block what makes Cargo rebuild when the file changes.
pub(super) fn read(block: &mut Block, value: &Value) -> syn::Result<Embedded> {
    let (function, argument) = match value.simple_call() {
        Some((function, argument)) if function == "file" || function == "text" => {
            (function, argument)
        }
        _ => {
            return Err(error(
                value,
                "expected `file(..)` or `text(..)`",
                "write `file(\"path/from/the/manifest\")`",
            ));
        }
    };
    let text = argument.string()?;
    if function == "text" {
        return Ok(Embedded { bytes: text.into_bytes(), file: None });
    }
    let path =
        PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(&text);
    let bytes = std::fs::read(&path).map_err(|reason| {
        let help = neighbour(&path).map_or_else(
            || "the path is relative to the folder of this crate's Cargo.toml".to_owned(),
            |name| format!("did you mean `{}`?", Path::new(&text).with_file_name(name).display()),
        );
        error(argument, format!("cannot read `{text}`: {}", reason.kind()), help)
    })?;
    let tracked = if Path::new(&text).is_absolute() {
        quote!(#text)
    } else {
        quote!(::core::concat!(::core::env!("CARGO_MANIFEST_DIR"), "/", #text))
    };
    block
        .file_digests
        .push(Identity::of(&decode(&bytes).unwrap_or(Cow::Borrowed(&bytes))).to_string());
    block.items.extend(quote!(
        const _: &[u8] = ::core::include_bytes!(#tracked);
    ));
    Ok(Embedded { bytes, file: Some(text) })
}

/// The file beside `path` that it is most likely a misspelling of.
fn neighbour(path: &Path) -> Option<String> {
    let entries =
        std::fs::read_dir(path.parent()?).ok()?.flatten().filter(|entry| entry.path().is_file());
    let names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    closest(path.file_name()?.to_str()?, names.iter().map(String::as_str)).map(str::to_owned)
}

/// An error about the contents of `file(..)` or `text(..)`, put on its argument.
pub(super) fn on(source: &Value, error: PlanError) -> syn::Error {
    syn::Error::new_spanned(source.simple_call().map_or(source, |(_, argument)| argument), error)
}
