//! Layer 8 has what `defcompiler!` expands to, and what knows every compiler in a program.
//!
//! A `Block` is constant data. `block_identity` hashes it at compile time and `block_plan` builds its plan at run
//! time, with `merge` settling what included blocks bring. `compilers` is the registry, and `lock` records it in a
//! file.

pub(crate) mod block;
mod block_identity;
mod block_plan;
pub(crate) mod compilers;
pub(crate) mod expression;
pub(crate) mod lock;
pub(crate) mod merge;
