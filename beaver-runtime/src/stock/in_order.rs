//! The stages of `stock::to_llvm` that borrow from the fast plans, as far as that changes no result.

use super::fast::{drop_redundant_tensors, vectorise_in_order};
use crate::ir::{Builder, Session};

stock_pass!("beaver::drop-redundant-tensors", raw |module| {
    let session = Session::new(module, None);
    drop_redundant_tensors(&Builder::new(&session), session.root())?;
    session.check_well_formed()
}, creates: &["arith", "tensor"]);

// LLVM would unroll each plain nest before it found the vectors in it, which takes most of a compile.
stock_pass!("beaver::vectorise-in-order", raw |module| {
    let session = Session::new(module, None);
    vectorise_in_order(&Builder::new(&session), session.root())?;
    session.check_well_formed()
}, creates: &["arith", "linalg", "llvm", "memref", "scf", "vector"]);
