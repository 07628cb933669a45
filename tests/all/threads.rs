//! How many threads `parallel_cpu` uses, and that no result depends on it.

use crate::support::*;
use beaver_runtime::stock;

#[test]
fn a_programs_own_parallel_loops_run_on_as_many_threads_as_are_allowed() {
    let sandbox = Sandbox::new();
    for opening in ["scf.forall (%i) in (64)", "scf.parallel (%i) = (%c0) to (%c64) step (%c1)"] {
        sandbox.write("in.mlir", format!(
            "func.func private @omp_get_thread_num() -> i32
            func.func @main() -> i32 {{
              %c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n%c64 = arith.constant 64 : index\n%c63 = arith.constant 63 : index
              %threads = memref.alloca() : memref<64xi32>
              {opening} {{
                %thread = func.call @omp_get_thread_num() : () -> i32
                memref.store %thread, %threads[%i] : memref<64xi32>
              }}
              %last = memref.load %threads[%c63] : memref<64xi32>
              return %last : i32
            }}"
        ));
        let last_thread = |threads, plan| {
            sandbox.shell(&format!("OMP_NUM_THREADS={threads} $beaver run in.mlir --plan {plan}"))
        };
        assert_eq!(
            [
                last_thread(3, "parallel_cpu"),
                last_thread(1, "parallel_cpu"),
                last_thread(3, "fast_cpu")
            ],
            ["2\n", "0\n", "0\n"]
        );
    }
    assert_has(
        sandbox.shell(
            "$beaver build in.mlir --plan parallel_cpu --emit shared -o out.so && ldd -r out.so",
        ),
        &["libomp.so"],
    );
    assert!(!optimised(&stock::parallel_cpu(), MATMUL).contains("__kmpc_fork_call"));
}

#[test]
fn a_parallel_reduction_uses_threads_and_rounds_alike_on_any_number_of_them() {
    let sandbox = Sandbox::new();
    let run = |count: usize, threads: usize| {
        sandbox.write("in.mlir", format!(
            "func.func private @omp_get_thread_num() -> i32
            func.func @sums() -> (f32, i32, i64) {{
              %c1 = arith.constant 1 : index\n%c3 = arith.constant 3 : index\n%end = arith.constant {count} : index
              %half = arith.constant 0.5 : f32\n%none = arith.constant -1 : i32\n%seven = arith.constant 7 : i64
              %r:3 = scf.parallel (%i, %j) = (%c1, %c1) to (%end, %c3) step (%c3, %c1) init (%half, %none, %seven) -> (f32, i32, i64) {{
                %whole = arith.index_cast %i : index to i64
                %float = arith.sitofp %whole : i64 to f32
                %term = arith.divf %half, %float : f32
                %thread = func.call @omp_get_thread_num() : () -> i32
                scf.reduce(%term, %thread, %whole : f32, i32, i64)
                  {{ ^bb0(%a: f32, %b: f32): %c = arith.addf %a, %b : f32 scf.reduce.return %c : f32 }},
                  {{ ^bb0(%a: i32, %b: i32): %c = arith.maxsi %a, %b : i32 scf.reduce.return %c : i32 }},
                  {{ ^bb0(%a: i64, %b: i64): %c = arith.addi %a, %b : i64 scf.reduce.return %c : i64 }}
              }}
              return %r#0, %r#1, %r#2 : f32, i32, i64
            }}"
        ));
        let printed = sandbox.shell(&format!("OMP_NUM_THREADS={threads} $beaver run in.mlir -e sums --plan parallel_cpu --result sum.npy"));
        let last_word = |line: &str| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap();
        (
            Vec::from_iter(printed.lines().map(last_word)),
            std::fs::read(sandbox.path("sum.npy")).unwrap(),
        )
    };
    for count in [0, 20, 100_000] {
        let indices = || (1..count).step_by(3).map(|index| index as f64);
        let [(alone, bits), (shared, shared_bits)] = [1, 3].map(|threads| run(count, threads));
        assert!(
            (alone[0] - 0.5 - indices().map(f64::recip).sum::<f64>()).abs() < 1e-4
                && bits == shared_bits
        );
        assert_eq!(
            shared[1..],
            [if count == 0 { -1.0 } else { 2.0 }, 7.0 + 2.0 * indices().sum::<f64>()]
        );
    }
}

/// Stands in for the files of a cgroup, since a test cannot make one, and prints how many threads a kernel asks for.
const CGROUP: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int count(long);
static FILE *text(const char *contents) { return fmemopen((void *)contents, strlen(contents), "r"); }
FILE *__wrap_fopen(const char *path, const char *mode) {
  if (!strcmp(path, "/proc/self/cgroup")) return text("0::/outer/inner\n");
  if (!strcmp(path, "/sys/fs/cgroup/outer/inner/cpu.max")) return text("max 100000\n");
  return strcmp(path, "/sys/fs/cgroup/outer/cpu.max") ? NULL : text(getenv("QUOTA"));
}
int __wrap_omp_get_max_threads(void) { return 8; }
void __wrap___kmpc_push_num_threads(void *place, int thread, int threads) { printf("%d threads, ", threads); }
int main(void) { printf("%d", count(1000)); }
"#;

#[test]
fn threads_keep_to_the_quota_of_any_cgroup_around_the_process() {
    let sandbox = Sandbox::new();
    sandbox.write("main.c", CGROUP);
    sandbox.write(
        "count.mlir",
        "func.func @count(%n: index) -> i32 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %one = arith.constant 1 : i32
      %r = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%one) -> i32 {
        scf.reduce(%one : i32) {
        ^bb0(%a: i32, %b: i32):
          %s = arith.addi %a, %b : i32
          scf.reduce.return %s : i32
        }
      }
      return %r : i32
    }",
    );
    sandbox.beaver_line("build count.mlir --plan parallel_cpu --emit obj -o count.o").ok();
    let libraries = format!("{}/lib", env!("MLIR_SYS_220_PREFIX"));
    let wrapped = "-Wl,--wrap=fopen,--wrap=omp_get_max_threads,--wrap=__kmpc_push_num_threads";
    sandbox.shell(&format!(
        "cc main.c count.o {wrapped} -L{libraries} -Wl,-rpath,{libraries} -lomp -o main"
    ));
    let run = |settings: &str| sandbox.shell(&format!("env -u OMP_NUM_THREADS {settings} ./main"));
    assert_eq!(run("QUOTA='250000 100000'"), "3 threads, 1001");
    assert_eq!(run("QUOTA='max 100000'"), "8 threads, 1001");
    assert_eq!(run("QUOTA='250000 100000' OMP_NUM_THREADS=8"), "8 threads, 1001");
    for junk in ["0", "-1", "many", "' '"] {
        assert_eq!(
            run(&format!("QUOTA='250000 100000' OMP_NUM_THREADS={junk}")),
            "3 threads, 1001"
        );
    }
}
