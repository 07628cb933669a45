//! After any edit, what comes through the cache is what a fresh compile gives, byte for byte.

use crate::known_functions::parses;
use crate::support::*;
use crate::workload::hex;
use beaver_runtime::{Plan, Runtime, stock};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

#[derive(Clone)]
struct Function {
    /// A function calls only those with lower numbers.
    number: usize,
    body: usize,
    value: usize,
    /// Whether it takes a tensor too.
    takes_tensor: bool,
    is_private: bool,
    callee: usize,
    global: usize,
    blank_lines: usize,
}

struct Program {
    functions: Vec<Function>,
    /// Each one's value, and whether it is constant.
    globals: Vec<(usize, bool)>,
    random: TestRng,
    /// It keeps about so many functions.
    size: usize,
}

/// Each makes `%r` of `%x`, and needs other stages and dialects than the others.
fn body(kind: usize, value: usize) -> String {
    let index = "%u = arith.index_castui %x : i32 to index\n%c3 = arith.constant 3 : index\n%i = arith.remui %u, %c3 : index";
    match kind {
        0 => format!("%k = arith.constant {value} : i32\n%r = arith.muli %x, %k : i32"),
        1 => format!(
            "{index}\n%k = arith.constant dense<[{}, 2, 3]> : tensor<3xi32>\n%r = tensor.extract %k[%i] : tensor<3xi32>",
            value % 3
        ),
        2 => format!("%k = arith.constant {value} : i32\n%r = math.ipowi %x, %k : i32"),
        3 => format!(
            "%k = arith.constant {value} : i32\n%ok = arith.cmpi ne, %x, %k : i32\ncf.assert %ok, \"is {}\"\n%r = arith.addi %x, %k : i32",
            value % 2
        ),
        4 => format!(
            "%k = arith.constant dense<{value}> : vector<4xi32>\n%b = vector.broadcast %x : i32 to vector<4xi32>\n%m = arith.muli %k, %b : vector<4xi32>\n%r = vector.reduction <add>, %m : vector<4xi32> into i32"
        ),
        5 => format!(
            "%r = affine.for %i = 0 to {value} iter_args(%s = %x) -> i32 {{\n%n = arith.muli %s, %x : i32\naffine.yield %n : i32\n}}"
        ),
        6 => format!(
            "{index}\n%k = arith.constant dense<\"0x{}\"> : tensor<4096xi32>\n%r = tensor.extract %k[%i] : tensor<4096xi32>",
            hex(value % 2..4096 + value % 2)
        ),
        7 => format!(
            "{index}\n%k = arith.constant dense_resource<shared> : tensor<3xi32>\n%r = tensor.extract %k[%i] : tensor<3xi32>"
        ),
        _ => format!(
            "{index}\n%f = tensor.splat %x : tensor<{0}xi32>\n%g = arith.muli %f, %f : tensor<{0}xi32>\n%r = tensor.extract %g[%i] : tensor<{0}xi32>",
            value + 3
        ),
    }
}

impl Program {
    fn below(&mut self, bound: usize) -> usize {
        self.random.next_u32() as usize % bound
    }

    fn add_function(&mut self, number: usize) {
        let [body, value, callee, global, position] =
            [9, 50, number + 1, 4, self.functions.len() + 1].map(|bound| self.below(bound));
        self.functions.insert(
            position,
            Function {
                number,
                body,
                value,
                takes_tensor: false,
                is_private: false,
                callee,
                global,
                blank_lines: 0,
            },
        );
    }

    fn edit(&mut self, round: usize) {
        let [kind, at, other, value, global] =
            [10, self.functions.len(), self.functions.len(), 50, self.globals.len()]
                .map(|bound| self.below(bound));
        let function = &mut self.functions[at];
        match kind {
            0 => function.value = value,
            1 => function.body = value % 9,
            2 => function.takes_tensor ^= true,
            3 => function.is_private ^= true,
            4 => function.blank_lines = value % 4,
            5 => self.functions.swap(at, other),
            6 => self.globals[global] = (value, value % 2 == 0),
            7 if self.globals.len() < 4 => self.globals.push((value, false)),
            7 => self.globals.truncate(1),
            _ if self.functions.len() > self.size - 2 + value % 4 => _ = self.functions.remove(at),
            _ => self.add_function(round + self.size + 4),
        }
    }

    fn function(&self, function: &Function) -> String {
        let Function { number, blank_lines, .. } = *function;
        let earlier = self.functions.iter().filter(|other| other.number < number);
        let call = match earlier.min_by_key(|other| other.number.abs_diff(function.callee)) {
            Some(Function { number, takes_tensor: true, .. }) => format!(
                "%a = tensor.splat %r : tensor<2xi32>\n%called = func.call @f{number}(%r, %a) : (i32, tensor<2xi32>) -> i32"
            ),
            Some(Function { number, .. }) => {
                format!("%called = func.call @f{number}(%r) : (i32) -> i32")
            }
            None => "%called = arith.addi %r, %r : i32".to_owned(),
        };
        format!(
            "{}func.func {}@f{number}(%x: i32{}) -> i32 {{\n{}\n{call}
              %place = memref.get_global @g{} : memref<i32>
              %loaded = memref.load %place[] : memref<i32>
              %sum = arith.addi %called, %loaded : i32
              return %sum : i32\n}}\n",
            "\n".repeat(blank_lines),
            if function.is_private { "private " } else { "" },
            if function.takes_tensor { ", %t: tensor<2xi32>" } else { "" },
            body(function.body, function.value),
            function.global % self.globals.len(),
        )
    }

    fn text(&self) -> String {
        let global = |(at, (value, is_constant)): (usize, &(usize, bool))| {
            format!(
                "memref.global \"private\" {}@g{at} : memref<i32> = dense<{value}>\n",
                if *is_constant { "constant " } else { "" }
            )
        };
        let ops = self
            .globals
            .iter()
            .enumerate()
            .map(global)
            .chain(self.functions.iter().map(|function| self.function(function)));
        ops.collect::<String>()
            + "{-# dialect_resources: { builtin: { shared: \"0x04000000010000000200000003000000\" } } #-}"
    }
}

/// Returns after how many edits only a part of the source was parsed.
fn edit_at_random(plan: &Plan, seed: u8, size: usize, edits: usize) -> usize {
    let sandbox = Sandbox::new();
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut program =
        Program { functions: Vec::new(), globals: vec![(1, true), (2, false)], random, size };
    for number in 0..size {
        program.add_function(number);
    }
    let fresh = Runtime::builder().no_cache().threads(2).build().unwrap();
    let mut reused = 0;
    let mut compiled = 0;
    let mut partial = 0;
    for round in 0..edits {
        program.edit(round);
        let source = program.text();
        let [(cached, pieces), (expected, _)] = [&sandbox.runtime(), &fresh].map(|runtime| {
            let artifact = runtime.compile(plan, &source).unwrap();
            partial += usize::from(
                !parses(&artifact).contains(&"parse the source")
                    && !artifact.cache_status().is_hit(),
            );
            runtime.emit_object(&artifact.with_opt_level(1), sandbox.path("out.o")).unwrap();
            let object = std::fs::read(sandbox.path("out.o")).unwrap();
            (
                (artifact.bytecode().to_vec(), object, artifact.diagnostics().to_vec()),
                artifact.pieces().clone(),
            )
        });
        assert!(cached == expected, "after edit {round}:\n{source}");
        assert_eq!(pieces.whole_module, None);
        (reused, compiled) = (reused + pieces.reused, compiled + pieces.compiled.len());
    }
    assert!(
        compiled > edits / 2 && reused > 3 * compiled,
        "{reused} reused, and {compiled} compiled"
    );
    partial
}

#[test]
fn through_the_default_plan() {
    edit_at_random(&stock::to_llvm(), 1, 6, 200);
}

#[test]
fn with_so_many_functions_that_most_are_not_parsed_again() {
    let partial = edit_at_random(&stock::to_llvm(), 3, 36, 40);
    assert!(partial > 20, "{partial}");
}

#[test]
fn with_steps_before_inside_and_after_the_scope() {
    let text = "symbol-dce,separately(canonicalize,cse,stock::to_llvm),ensure-debug-info-scope-on-llvm-func";
    edit_at_random(&Plan::new().add_pipeline(text).unwrap(), 2, 6, 100);
}
