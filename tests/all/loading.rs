//! The JIT runs what a native program would, and debuggers see it.

use crate::support::*;
use beaver_runtime::jit::JitOptions;
use beaver_runtime::stock;
use std::sync::Mutex;

/// What the JIT prints at two levels, which must be what a program prints too.
#[track_caller]
fn printed_by(source: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", source);
    let native = sandbox.shell("$beaver build in.mlir --emit exe -o program && ./program");
    for level in ["-O0", "-O2"] {
        let printed = sandbox.beaver(&["run", "in.mlir", level]).ok();
        assert_eq!(printed.strip_prefix("0\n").unwrap_or(&printed), native, "at {level}");
    }
    native
}

const SHOW: &str = "llvm.mlir.global internal constant @format(\"%d \\00\")
llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func internal @show(%value: i32) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %length = llvm.call @printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  llvm.return
}
";

fn showing(name: &str, parameters: &str, value: i32) -> String {
    format!(
        "llvm.func internal @{name}({parameters}) {{\n%v = llvm.mlir.constant({value} : i32) : i32\nllvm.call @show(%v) : (i32) -> ()\nllvm.return\n}}\n"
    )
}

fn main_of(body: &str) -> String {
    format!(
        "llvm.func @main() -> i32 {{\n%zero = llvm.mlir.constant(0 : i32) : i32\n%null = llvm.mlir.zero : !llvm.ptr\n{body}\nllvm.return %zero : i32\n}}"
    )
}

const THREAD_LOCAL: &str = "llvm.mlir.global external thread_local @own(42 : i32) : i32
llvm.func @pthread_create(!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @pthread_join(i64, !llvm.ptr) -> i32
llvm.func @bump(%unused: !llvm.ptr) -> !llvm.ptr {
  %own = llvm.mlir.addressof @own : !llvm.ptr
  %old = llvm.load %own : !llvm.ptr -> i32
  %new = llvm.add %old, %old : i32
  llvm.store %new, %own : i32, !llvm.ptr
  llvm.call @show(%new) : (i32) -> ()
  llvm.return %unused : !llvm.ptr
}
";

#[test]
fn each_thread_has_its_own_copy_of_a_thread_local_global() {
    let body = "%a = llvm.call @bump(%null) : (!llvm.ptr) -> !llvm.ptr
        %one = llvm.mlir.constant(1 : i32) : i32
        %slot = llvm.alloca %one x i64 : (i32) -> !llvm.ptr
        %start = llvm.mlir.addressof @bump : !llvm.ptr
        %made = llvm.call @pthread_create(%slot, %null, %start, %null) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
        %thread = llvm.load %slot : !llvm.ptr -> i64
        %joined = llvm.call @pthread_join(%thread, %null) : (i64, !llvm.ptr) -> i32
        %b = llvm.call @bump(%null) : (!llvm.ptr) -> !llvm.ptr";
    assert_eq!(printed_by(&[SHOW, THREAD_LOCAL, &main_of(body)].concat()), "84 84 168 ");
}

#[test]
fn an_ifunc_reaches_what_its_resolver_picks() {
    let ifunc = "llvm.func internal @resolver() -> !llvm.ptr {\n%f = llvm.mlir.addressof @picked : !llvm.ptr\nllvm.return %f : !llvm.ptr\n}
        llvm.mlir.ifunc external @answer : !llvm.func<void ()>, !llvm.ptr @resolver\n";
    assert_eq!(
        printed_by(
            &[SHOW, &showing("picked", "", 42), ifunc, &main_of("llvm.call @answer() : () -> ()")]
                .concat()
        ),
        "42 "
    );
}

/// Shows 1 and 2 as it starts, 3 and 4 from exit handlers, and 5 and 6 from destructors.
fn life_cycle(show: &str, ending: &str) -> String {
    let functions = [
        ("early", "", 1),
        ("late", "", 2),
        ("of_cpp", "%p: !llvm.ptr", 3),
        ("of_c", "", 4),
        ("first", "", 5),
        ("last", "", 6),
    ];
    let lists = "llvm.mlir.global external hidden @__dso_handle() : i8
        llvm.func @atexit(!llvm.ptr) -> i32
        llvm.func @exit(i32)
        llvm.func @__cxa_atexit(!llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
        llvm.mlir.global_ctors ctors = [@late, @early], priorities = [65535 : i32, 200 : i32], data = [#llvm.zero, #llvm.zero]
        llvm.mlir.global_dtors dtors = [@last, @first], priorities = [200 : i32, 65535 : i32], data = [#llvm.zero, #llvm.zero]\n";
    let body = format!(
        "%c = llvm.mlir.addressof @of_c : !llvm.ptr
        %a = llvm.call @atexit(%c) : (!llvm.ptr) -> i32
        %cpp = llvm.mlir.addressof @of_cpp : !llvm.ptr
        %owner = llvm.mlir.addressof @__dso_handle : !llvm.ptr
        %b = llvm.call @__cxa_atexit(%cpp, %null, %owner) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32\n{ending}"
    );
    [
        show,
        &functions.map(|(name, parameters, value)| showing(name, parameters, value)).concat(),
        lists,
        &main_of(&body),
    ]
    .concat()
}

#[test]
fn constructors_exit_handlers_and_destructors_run_in_a_programs_order() {
    for ending in ["", "llvm.call @exit(%zero) : (i32) -> ()"] {
        for others in ["", THREAD_LOCAL] {
            assert_eq!(printed_by(&(life_cycle(SHOW, ending) + others)), "1 2 3 4 5 6 ");
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", life_cycle(SHOW, ""));
    let sections = sandbox.shell("$beaver build in.mlir -o out.o && readelf -SW out.o");
    assert_has(&sections, &[".init_array.200", ".fini_array.200", "INIT_ARRAY"]);
    assert!(!sections.contains(".ctors"));
}

#[test]
fn exit_handlers_run_before_their_code_is_unloaded() {
    static SHOWN: Mutex<Vec<i32>> = Mutex::new(Vec::new());
    extern "C" fn show(value: i32) {
        SHOWN.lock().unwrap().push(value);
    }
    let runtime = runtime();
    let options = JitOptions::new().function("show", show as extern "C" fn(i32));
    for others in ["", THREAD_LOCAL, ""] {
        let artifact = runtime
            .compile(&stock::to_llvm(), life_cycle("llvm.func @show(i32)\n", "") + others)
            .unwrap();
        let main =
            runtime.jit_with(&artifact, &options).unwrap().function::<fn() -> i32>("main").unwrap();
        // SAFETY: it only registers handlers.
        unsafe { main.call(()) };
        assert_eq!(*SHOWN.lock().unwrap(), [1, 2]);
        drop(main);
        assert_eq!(std::mem::take(&mut *SHOWN.lock().unwrap()), [1, 2, 3, 4, 5, 6]);
    }
}

#[test]
fn a_module_for_the_systems_loader_has_its_data_and_its_own_code() {
    static mut SUPPLIED: i32 = 1000;
    let runtime = runtime();
    let options = JitOptions::new().symbol("supplied", (&raw const SUPPLIED).cast());
    for first in 0..3 {
        let globals = "llvm.mlir.global external thread_local @own(0 : i32) : i32
            llvm.mlir.global external @supplied() : i32
            llvm.func @read() -> i32 {\n%p = llvm.mlir.addressof @supplied : !llvm.ptr\n%v = llvm.load %p : !llvm.ptr -> i32\nllvm.return %v : i32\n}";
        let source = format!("{globals}\n{}", crate::workload::weights(5000, first));
        let jit = runtime
            .jit_with(&runtime.compile(&stock::to_llvm(), source).unwrap(), &options)
            .unwrap();
        // SAFETY: they only read their globals.
        let [sum, read] = ["main", "read"]
            .map(|name| unsafe { jit.function::<fn() -> i32>(name).unwrap().call(()) });
        assert_eq!((sum - (0..50_000).sum::<i32>(), read), (first, 1000));
    }
}

fn calling(name: &str) -> String {
    format!(
        "func.func private @{name}() -> i32\nfunc.func @main() -> i32 {{\n  %v = func.call @{name}() : () -> i32\n  return %v : i32\n}}\n"
    )
}

#[test]
fn libraries_use_each_other_in_any_order_and_win_over_the_process() {
    let sandbox = Sandbox::new();
    sandbox.write("a.c", "#include <stdio.h>\nextern int base; int from_b(void); int two(void) { fflush(stdout); return 2; } int from_a(void) { return from_b() + base; }");
    sandbox.write("b.c", "int two(void); int base = 30; int from_b(void) { return 10 + two(); } int getpagesize(void) { return 7; }");
    sandbox.write("c.c", "int absent(void); int from_c(void) { return absent(); }");
    sandbox.shell("for name in a b c; do cc -shared -fPIC $name.c -o $name.so; done");
    for others in ["", "llvm.mlir.global external thread_local @own(0 : i32) : i32"] {
        for (function, expected) in [("from_a", "42\n"), ("getpagesize", "7\n")] {
            sandbox.write("in.mlir", calling(function) + others);
            for libraries in ["a.so,b.so", "b.so,a.so"] {
                assert_eq!(
                    sandbox.beaver(&["run", "in.mlir", "--shared-libs", libraries]).ok(),
                    expected
                );
            }
        }
    }
    sandbox.beaver_line("run in.mlir --shared-libs a.so,b.so,c.so").fails(&["c.so", "absent"]);
}

const TWO_FUNCTIONS: &str = "func.func @inner(%x: i32) -> i32 attributes {no_inline} {
  %y = arith.muli %x, %x : i32
  return %y : i32
}
func.func @main() -> i32 {
  %x = arith.constant 6 : i32
  %y = func.call @inner(%x) : (i32) -> i32
  return %y : i32
}
";

#[test]
fn gdb_stops_at_a_line_of_loaded_code() {
    for others in ["", "llvm.mlir.global external thread_local @own(0 : i32) : i32"] {
        let sandbox = Sandbox::new();
        sandbox.write("in.mlir", format!("{TWO_FUNCTIONS}{others}"));
        let log = sandbox.shell(
            "strip --strip-debug -o stripped $beaver && gdb -nx -batch -iex 'set debuginfod enabled off' -ex 'set breakpoint pending on' \
             -ex 'break in.mlir:2' -ex run -ex 'backtrace 2' --args ./stripped run in.mlir -O0 -g 2>&1",
        );
        assert_has(
            log,
            &["#0  inner () at in.mlir:2", "in main () at in.mlir:7", "%y = arith.muli"],
        );
    }
}

#[test]
fn perf_gets_names_only_when_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", TWO_FUNCTIONS);
    let map = |flag: &str| {
        sandbox.shell(&format!("$beaver run in.mlir {flag} >out & wait $!; cat /tmp/perf-$!.map 2>errors; rm -f /tmp/perf-$!.map"))
    };
    assert_eq!(map(""), "");
    let map = map("--perf-map");
    let inner: Vec<_> = map
        .lines()
        .find(|line| line.ends_with(" inner"))
        .unwrap()
        .split(' ')
        .take(2)
        .map(|field| u64::from_str_radix(field, 16).unwrap())
        .collect();
    assert!(inner[0] > 4096 && (1..64).contains(&inner[1]), "{map}");
}
