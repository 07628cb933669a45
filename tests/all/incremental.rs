//! Only what changed is compiled, and the result is that of the whole module.

use crate::support::*;
use crate::workload::{PIPELINE, kernels};
use beaver_runtime::{Plan, Runtime, stock};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Returns the result of `main` on its second call, and the functions that were compiled.
#[track_caller]
fn run(runtime: &Runtime, source: &str) -> (i64, Vec<String>) {
    let jit = runtime.jit(&runtime.compile(&stock::to_llvm(), source).unwrap()).unwrap();
    let main = jit.function::<fn() -> i64>("main").unwrap();
    // SAFETY: these programs stay within their buffers, and only this thread calls them.
    (
        unsafe { main.call(()).wrapping_mul(31).wrapping_add(main.call(())) },
        jit.report().compiled.clone(),
    )
}

#[test]
fn one_edited_kernel_is_the_only_one_compiled() {
    let runtime = runtime();
    let plan = Plan::new().add_pipeline(PIPELINE).unwrap();
    let report = |edited| {
        runtime.jit(&runtime.compile(&plan, kernels(5, edited)).unwrap()).unwrap().report().clone()
    };
    assert_eq!(report(None).compiled.len(), 6);
    let edited = report(Some(1));
    assert_eq!((&edited.compiled[..], edited.reused), (&["layer1".to_owned()][..], 5));
}

/// A function with a private constant and an assertion's message, which lowering numbers in order.
fn table(name: &str, first: i64) -> String {
    format!(
        "func.func @{name}(%i: index) -> i64 attributes {{passthrough = [\"noinline\"]}} {{
          %c3 = arith.constant 3 : index
          %ok = arith.cmpi ult, %i, %c3 : index
          cf.assert %ok, \"out of range\"
          %t = arith.constant dense<[{first}, 20, 30]> : tensor<3xi64>
          %v = tensor.extract %t[%i] : tensor<3xi64>
          return %v : i64
        }}\n"
    )
}

fn calling(callee: &str) -> String {
    format!(
        "func.func @main() -> i64 {{\n %i = arith.constant 0 : index\n %v = func.call @{callee}(%i) : (index) -> i64\n return %v : i64\n}}\n"
    )
}

#[test]
fn moving_adding_and_removing_leave_the_others_alone() {
    let runtime = runtime();
    let a = table("a", 1);
    let b = table("b", 2);
    let main = calling("b");
    assert_eq!(
        run(&runtime, &format!("{a}{b}{main}")),
        (64, ["a", "b", "main"].map(String::from).into())
    );
    assert_eq!(run(&runtime, &format!("// A comment.\n\n{main}{b}{a}")), (64, vec![]));
    assert_eq!(
        run(&runtime, &format!("{}{a}{b}{main}", table("new", 3))),
        (64, vec!["new".to_owned()])
    );
    assert_eq!(run(&runtime, &format!("{b}{main}")), (64, vec![]));
    assert_eq!(run(&runtime, &format!("{a}{}{main}", table("b", 4))), (128, vec!["b".to_owned()]));
}

#[test]
fn a_small_callee_is_inlined_and_so_is_part_of_its_callers_key() {
    let sandbox = Sandbox::new();
    let runtime = runtime();
    let source = |value| {
        format!(
            "func.func @small(%i: index) -> i64 {{\n %v = arith.constant {value} : i64\n return %v : i64\n}}\n{}",
            calling("small")
        )
    };
    run(&runtime, &source(1));
    assert_eq!(run(&runtime, &source(2)), (64, ["small", "main"].map(String::from).into()));
    runtime
        .emit_object(&runtime.compile(&stock::to_llvm(), source(2)).unwrap(), sandbox.path("out.o"))
        .unwrap();
    let code = sandbox
        .run(&[&mlir_tool("llvm-objdump"), "-dr", "--disassemble-symbols=main", "out.o"])
        .ok();
    assert!(code.contains("<main>") && !code.contains("small"), "{code}");
}

#[test]
fn equal_private_constants_keep_their_own_addresses() {
    let source = "llvm.mlir.global private constant @a(7 : i64) : i64
        llvm.mlir.global private constant @b(7 : i64) : i64
        llvm.func @address_of_a() -> !llvm.ptr attributes {no_inline} {
          %a = llvm.mlir.addressof @a : !llvm.ptr
          llvm.return %a : !llvm.ptr
        }
        llvm.func @main() -> i64 {
          %a = llvm.mlir.addressof @a : !llvm.ptr
          %b = llvm.mlir.addressof @b : !llvm.ptr
          %again = llvm.call @address_of_a() : () -> !llvm.ptr
          %same = llvm.icmp \"eq\" %a, %again : !llvm.ptr
          %differ = llvm.icmp \"ne\" %b, %again : !llvm.ptr
          %both = llvm.and %same, %differ : i1
          %r = llvm.zext %both : i1 to i64
          llvm.return %r : i64
        }";
    assert_eq!(run(&runtime(), source).0, 32);
}

#[test]
fn an_edited_resource_is_seen() {
    let runtime = runtime();
    let source = |digit| {
        format!(
            "func.func @at(%i: index) -> i64 {{\n %t = arith.constant dense_resource<blob> : tensor<1xi64>\n %v = tensor.extract %t[%i] : tensor<1xi64>\n return %v : i64\n}}
            {}{{-# dialect_resources: {{ builtin: {{ blob: \"0x080000000{digit}00000000000000\" }} }} #-}}",
            calling("at")
        )
    };
    assert_eq!([1, 2].map(|digit| run(&runtime, &source(digit)).0), [32, 64]);
}

#[test]
fn a_flag_that_is_no_attribute_is_in_the_key() {
    for incremental in [true, false] {
        let runtime = Runtime::builder().no_disk_cache().incremental(incremental).build().unwrap();
        let source = |flags| {
            format!(
                "func.func @grows(%x: i32) -> i1 {{\n %one = arith.constant 1 : i32\n %y = arith.addi %x, %one {flags} : i32
                %r = arith.cmpi sgt, %y, %x : i32\n return %r : i1\n}}"
            )
        };
        let load = |flags| {
            runtime.jit(&runtime.compile(&stock::to_llvm(), source(flags)).unwrap()).unwrap()
        };
        load("overflow<nsw>");
        // SAFETY: without the flag, the sum wraps.
        assert!(!unsafe {
            load("").function::<fn(i32) -> bool>("grows").unwrap().call((i32::MAX,))
        });
    }
}

#[derive(Clone, Debug)]
struct Function {
    factor: i64,
    /// Indices, modulo the number of functions.
    callees: Vec<usize>,
    is_private: bool,
    is_large: bool,
    uses_table: bool,
    global: Option<usize>,
}

#[derive(Clone, Debug)]
enum Edit {
    Replace(usize, Function),
    Add(Function),
    Remove(usize),
    Reorder(usize),
    Initialise(i64),
}

fn function() -> impl Strategy<Value = Function> {
    (
        1..4i64,
        prop::collection::vec(0..8usize, 0..3),
        any::<[bool; 3]>(),
        prop::option::of(0..2usize),
    )
        .prop_map(|(factor, callees, [is_private, is_large, uses_table], global)| Function {
            factor,
            callees,
            is_private,
            is_large,
            uses_table,
            global,
        })
}

/// Calls may form cycles, so each spends fuel.
fn print(functions: &[Function], first: usize, initial: i64) -> String {
    let define = |(index, function): (usize, &Function)| {
        let Function { factor, .. } = function;
        let mut terms = vec![format!("arith.constant {factor} : i64")];
        terms.extend(function.callees.iter().map(|callee| {
            format!("func.call @f{}(%left) : (index) -> i64", callee % functions.len())
        }));
        if function.uses_table {
            terms.push("tensor.extract %table[%left] : tensor<4xi64>".to_owned());
        }
        terms.extend(function.global.map(|global| {
            format!("memref.atomic_rmw addi %v0, %g{global}[] : (i64, memref<i64>) -> i64")
        }));
        terms.extend(
            (0..if function.is_large { 40 } else { 0 })
                .map(|_| "arith.index_cast %left : index to i64".to_owned()),
        );
        let mix = |(n, term): (usize, &String)| {
            format!(
                "%t{n} = {term}\n%m{n} = arith.muli %v{n}, %v0 : i64\n%v{} = arith.xori %m{n}, %t{n} : i64\n",
                n + 1
            )
        };
        format!(
            "func.func {} @f{index}(%fuel: index) -> i64 {{
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %v0 = arith.constant 31 : i64
              %table = arith.constant dense<[{factor}, 5, 6, 7]> : tensor<4xi64>
              %g0 = memref.get_global @g0 : memref<i64>
              %g1 = memref.get_global @g1 : memref<i64>
              %is_out = arith.cmpi eq, %fuel, %c0 : index
              %r = scf.if %is_out -> i64 {{ scf.yield %v0 : i64 }} else {{
                %left = arith.subi %fuel, %c1 : index
                {} scf.yield %v{} : i64
              }}
              return %r : i64
            }}\n",
            if function.is_private { "private" } else { "" },
            terms.iter().enumerate().map(mix).collect::<String>(),
            terms.len()
        )
    };
    let mut definitions: Vec<_> = functions.iter().enumerate().map(define).collect();
    definitions.rotate_left(first % functions.len());
    let call = |n| {
        format!(
            "%r{n} = func.call @f{n}(%fuel) : (index) -> i64\n%s{} = arith.addi %s{n}, %r{n} : i64\n",
            n + 1
        )
    };
    format!(
        "memref.global \"private\" @g0 : memref<i64> = dense<{initial}>\nmemref.global @g1 : memref<i64> = dense<0>\n{}
        llvm.mlir.global internal @started(0 : i64) : i64
        llvm.func internal @start() {{
          %p = llvm.mlir.addressof @started : !llvm.ptr
          %v = llvm.mlir.constant({initial} : i64) : i64
          llvm.store %v, %p : i64, !llvm.ptr
          llvm.return
        }}
        llvm.mlir.global_ctors ctors = [@start], priorities = [0 : i32], data = [#llvm.zero]
        func.func @main() -> i64 {{
          %fuel = arith.constant 3 : index
          %p = llvm.mlir.addressof @started : !llvm.ptr
          %s0 = llvm.load %p : !llvm.ptr -> i64
          {} return %s{} : i64
        }}",
        definitions.concat(),
        (0..functions.len()).map(call).collect::<String>(),
        functions.len()
    )
}

#[test]
fn random_edits_give_what_a_fresh_whole_module_gives() {
    let edit = prop_oneof![
        (any::<usize>(), function()).prop_map(|(index, function)| Edit::Replace(index, function)),
        function().prop_map(Edit::Add),
        any::<usize>().prop_map(Edit::Remove),
        any::<usize>().prop_map(Edit::Reorder),
        (0..5i64).prop_map(Edit::Initialise),
    ];
    let incremental = runtime();
    let whole = Runtime::builder().no_cache().incremental(false).build().unwrap();
    let config = Config {
        cases: 16,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(
        &(prop::collection::vec(function(), 2..6), prop::collection::vec(edit, 6)),
        |(mut functions, edits)| {
            let mut first = 0;
            let mut initial = 1;
            for edit in edits {
                let count = functions.len();
                match edit {
                    Edit::Replace(index, function) => functions[index % count] = function,
                    Edit::Add(function) => functions.push(function),
                    Edit::Remove(index) if count > 1 => _ = functions.remove(index % count),
                    Edit::Remove(index) | Edit::Reorder(index) => first = index,
                    Edit::Initialise(value) => initial = value,
                }
                let source = print(&functions, first, initial);
                prop_assert_eq!(run(&incremental, &source).0, run(&whole, &source).0, "{}", source);
            }
            Ok(())
        },
    );
    outcome.unwrap();
}
