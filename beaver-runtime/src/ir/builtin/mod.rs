//! Views of MLIR's built-in types and attributes.
//!
//! `view` declares what all of them share. `scalars` and `shaped` have the types, and `numbers`, `dense` and `affine_map`
//! the attributes. `ap_int` is the value of an integer of any width, and needs no MLIR. Each of the builder's short ways
//! to make one of these stands beside the view that it calls.

mod affine_map;
mod ap_int;
mod dense;
mod numbers;
mod scalars;
mod shaped;
mod view;

pub use affine_map::AffineMap;
pub use ap_int::ApInt;
pub use dense::DenseElements;
pub use numbers::{FloatAttr, IntegerAttr};
pub use scalars::{ComplexType, FloatType, FunctionType, IntegerType, Signedness};
pub use shaped::{MemRefType, TensorType, VectorType};
pub(crate) use view::{declare_view, known};
