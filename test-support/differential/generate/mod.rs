//! Makes a valid program from a seed, and works out its value without MLIR.
//!
//! Each op is written together with a closure that computes what the op should give. A statement
//! draws its choices from its own place in the program, and takes its operands from whatever is in
//! scope. So any statement can be left out, and the rest is a valid program much like the first.

mod builder;
mod code;
mod control;
mod memory;
mod scalars;
mod tensor_parts;
mod tensors;
mod values;

use builder::{Builder, Statement};
use std::collections::BTreeSet;
use values::Machine;

pub(crate) struct Program {
    pub(crate) text: String,
    pub(crate) value: i32,
    /// What identifies each statement, outer ones first.
    pub(crate) statements: Vec<u64>,
}

/// What a program has seen is folded into a global, which `main` returns.
const PRELUDE: &str = "memref.global \"private\" @seen : memref<i32> = dense<0>
memref.global @zero : memref<i32> = dense<0>
func.func private @observe(%x: i32) {
  %seen = memref.get_global @seen : memref<i32>
  %old = memref.load %seen[] : memref<i32>
  %factor = arith.constant 31 : i32
  %shifted = arith.muli %old, %factor : i32
  %new = arith.addi %shifted, %x : i32
  memref.store %new, %seen[] : memref<i32>
  return
}
";

/// Each kind of statement, with how often it comes.
const SIMPLE: [(u64, Statement); 26] = [
    (2, scalars::arithmetic),
    (1, scalars::narrow_floats),
    (3, |b| _ = b.new_tensor()),
    (8, tensors::insert),
    (3, tensors::fill),
    (3, tensors::extract),
    (4, tensors::slice),
    (5, tensors::insert_slice),
    (5, tensors::elementwise),
    (3, tensors::cast),
    (2, tensors::grow),
    (2, tensors::reshape),
    (1, tensors::transpose),
    (1, tensors::set_diagonal),
    (1, tensors::multiply),
    (1, tensors::change_width),
    (2, tensors::update_tiles),
    (2, control::select),
    (7, |b| b.observe_a_tensor()),
    (2, |b| _ = b.new_buffer()),
    (2, memory::access),
    (2, memory::exchange),
    (2, |b| _ = b.read_vector()),
    (2, memory::write_vector),
    (2, memory::index_vector),
    (1, control::parallel),
];

const COMPOUND: [(u64, Statement); 8] = [
    (3, control::if_else),
    (5, control::for_loop),
    (3, control::while_loop),
    (2, control::index_switch),
    (1, control::execute_region),
    (4, control::branching_loop),
    (2, control::branches),
    (5, control::call),
];

fn statement(b: &mut Builder<'_>) {
    let kinds = if b.may_nest() && b.one_in(3) { &COMPOUND[..] } else { &SIMPLE[..] };
    let weighted: Vec<_> =
        kinds.iter().flat_map(|(weight, kind)| (0..*weight).map(move |_| *kind)).collect();
    b.one_of(&weighted)(b);
}

pub(crate) fn generate(seed: u64, omitted: &BTreeSet<u64>) -> Program {
    let mut b = Builder::new(seed, omitted, statement);
    let (body, ()) = b.region(true, |b| {
        b.statements(9);
        for _ in 0..3 {
            b.optional(|b| b.observe_a_tensor());
        }
        b.free_buffers();
    });
    let mut machine = Machine::default();
    body.run(&mut machine);
    let value = machine.seen as i32;
    let text = format!(
        "// The random program of seed {seed}.\n// Returns {value}.\n{PRELUDE}{}func.func @main() -> i32 {{\n{}\
        %seen = memref.get_global @seen : memref<i32>\n%r = memref.load %seen[] : memref<i32>\nreturn %r : i32\n}}\n",
        b.declarations, body.text
    );
    Program { text, value, statements: b.emitted }
}
