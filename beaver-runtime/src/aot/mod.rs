//! Writes output files: objects, libraries, programs, assembly, LLVM IR and bindings.
//!
//! `emit` has the runtime's methods, `header` and `bindings` declare the functions to C and Rust, and `build_script`
//! does it all from a `build.rs`. Each file is written atomically, and is the same whatever the directory, the cache or
//! the threads.

mod bindings;
pub(crate) mod build_script;
mod c_types;
mod cargo;
mod emit;
mod header;
mod names;

pub(crate) use emit::Output;
