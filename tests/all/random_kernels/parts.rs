//! What both kinds of case are made of.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub(super) struct Random(TestRng);

impl Random {
    pub(super) fn new(seed: u8) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]))
    }

    pub(super) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub(super) fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    pub(super) fn shuffled<T>(&mut self, mut items: Vec<T>) -> Vec<T> {
        for last in 1..items.len() {
            items.swap(last, self.below(last + 1));
        }
        items
    }
}

pub(super) fn tensor(shape: &[String], element: &str) -> String {
    format!("tensor<{}{element}>", shape.iter().map(|size| format!("{size}x")).collect::<String>())
}

/// Returns a hash of the elements of `%out`, in their order.
pub(super) fn checksum(kind: &str, rank: usize, element: &str) -> String {
    let indices = Vec::from_iter((0..rank).map(|at| format!("d{at}"))).join(", ");
    format!(
        "  %zero = arith.constant dense<0> : tensor<i32>
  %prime = arith.constant 31 : i32
  %hash = linalg.generic {{indexing_maps = [affine_map<({indices}) -> ({indices})>, affine_map<({indices}) -> ()>], iterator_types = [{reductions}]}} ins(%out : {kind}) outs(%zero : tensor<i32>) {{
  ^bb0(%x: {element}, %so_far: i32):
    %whole = arith.{to_integer} %x : {element} to i32
    %scaled = arith.muli %so_far, %prime : i32
    %next = arith.addi %scaled, %whole : i32
    linalg.yield %next : i32
  }} -> tensor<i32>
  %result = tensor.extract %hash[] : tensor<i32>
  return %result : i32",
        reductions = vec!["\"reduction\""; rank].join(", "),
        to_integer = if element.starts_with('f') { "fptosi" } else { "bitcast" },
    )
}
