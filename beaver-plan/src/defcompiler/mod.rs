//! What `defcompiler!` expands to, and what knows every compiler in a program.
//!
//! A `Block` is constant data. `block_identity` hashes it at compile time and `assembly` builds its plan at run
//! time, with `merge` and `demands` checking what it includes. `compilers` is the registry, `parameters` reads a
//! compiler's arguments from text, and `lock` records the registry in a file.

pub(crate) mod assembly;
pub(crate) mod block;
mod block_identity;
pub(crate) mod compilers;
pub(crate) mod demands;
pub(crate) mod expression;
pub(crate) mod lock;
pub(crate) mod merge;
pub(crate) mod parameters;
pub(crate) mod supply;
