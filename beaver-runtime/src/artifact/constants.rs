//! Keeps the bytes of large constants out of IR. A stand-in of the same type says which bytes belong there.

use crate::ffi::{Attr, Constant, Op};
use crate::support::{Digest, Error, ErrorKind, Result, decode, encode};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::collections::BTreeMap;
use std::ops::Deref;

/// Below this many bytes, a file and a mapping cost more than a copy.
const LARGE: usize = 16 << 10;
const MARK: &[u8] = b"beaver constant\0";

/// What a stand-in holds.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reference {
    pub(crate) bytes: Bytes,
    /// The name and the alignment of a `dense_resource`.
    resource: Option<(ByteBuf, usize)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Bytes {
    Large { digest: Digest, length: usize },
    Small(ByteBuf),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detached {
    Large,
    /// For IR that will be read into a context beside other IR, where MLIR would rename a resource that both have.
    LargeAndResources,
}

/// The name and the value of the attribute in which `op` has its elements, if it is a constant or a global.
pub(crate) fn held_elements(op: Op<'_>) -> Option<(&'static str, Attr<'_>)> {
    let name = match op.name_bytes() {
        b"arith.constant" | b"llvm.mlir.constant" | b"llvm.mlir.global" => "value",
        b"tosa.const" => "values",
        b"memref.global" => "initial_value",
        _ => return None,
    };
    Some((name, op.attribute(name)?))
}

impl Reference {
    pub(crate) fn of(op: Op<'_>) -> Option<Self> {
        decode(held_elements(op)?.1.stand_in_text().strip_prefix(MARK)?).ok()
    }

    pub(crate) fn large(&self) -> Option<(Digest, usize)> {
        if let Bytes::Large { digest, length } = self.bytes { Some((digest, length)) } else { None }
    }
}

/// The large constants of some IR. Those that were stand-ins already come without their bytes.
pub(crate) type Found<'c> = BTreeMap<Digest, Option<&'c [u8]>>;

/// Puts stand-ins in place of constants. The IR is not valid until they are attached again.
pub(crate) fn detach(root: Op<'_>, which: Detached) -> Found<'_> {
    let mut found = Found::new();
    for op in root.walk() {
        let Some((name, value)) = held_elements(op) else { continue };
        let Some(Constant { bytes, resource }) = value.constant() else {
            if let Some((digest, _)) = Reference::of(op).and_then(|reference| reference.large()) {
                found.entry(digest).or_default();
            }
            continue;
        };
        let bytes = if bytes.len() >= LARGE {
            let digest = Digest::of_bulk(bytes);
            found.insert(digest, Some(bytes));
            Bytes::Large { digest, length: bytes.len() }
        } else if resource.is_some() && which == Detached::LargeAndResources {
            Bytes::Small(bytes.to_vec().into())
        } else {
            continue;
        };
        let resource = resource.map(|(name, alignment)| (name.to_vec().into(), alignment));
        let text = [MARK, &encode(&Reference { bytes, resource })].concat();
        if let Some(text) = &value.ty().and_then(|ty| ty.stand_in(&text)) {
            op.set_attribute(name, *text);
        }
    }
    found
}

/// Undoes [`detach`].
pub(crate) fn attach<B: Deref<Target = [u8]>>(
    root: Op<'_>,
    fetch: impl Fn(Digest) -> Option<B>,
) -> Result<()> {
    for op in root.walk() {
        let Some((reference, (name, value))) = Reference::of(op).zip(held_elements(op)) else {
            continue;
        };
        let resource = reference.resource.as_ref().map(|(name, alignment)| (&name[..], *alignment));
        let make = |bytes: &[u8]| value.ty()?.constant(&Constant { bytes, resource });
        let constant = match &reference.bytes {
            Bytes::Large { digest, .. } => fetch(*digest).and_then(|bytes| make(&bytes)),
            Bytes::Small(bytes) => make(bytes),
        };
        op.set_attribute(name, constant.ok_or_else(|| lost().located(op.location()))?);
    }
    Ok(())
}

pub(crate) fn lost() -> Error {
    Error::new(ErrorKind::Cache, "the bytes of a constant are missing")
        .with_help("compile its source again")
}
