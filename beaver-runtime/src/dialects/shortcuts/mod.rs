//! The builder's short methods for the most common ops, such as `b.addi`. Each calls the function of its op.

pub(crate) mod affine;
pub(crate) mod arith;
mod control_flow;
