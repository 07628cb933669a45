//! The stage of `stock::to_llvm` that borrows the fast plans' vector loops, as far as those change no result.
//!
//! LLVM would unroll each plain nest before it found the vectors in it, which takes most of a compile.

use super::fast::vectorise_in_order;
use crate::ir::{Builder, Session};

stock_pass!("beaver::vectorise-in-order", raw |module| {
    let session = Session::new(module, None);
    vectorise_in_order(&Builder::new(&session), session.root())?;
    session.check_well_formed()
}, creates: &["arith", "linalg", "llvm", "memref", "scf", "vector"]);
