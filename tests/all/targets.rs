//! A triple means what it does to clang, and an output needs nothing that its system lacks.

use crate::support::*;

const FLOATS: &str = "func.func @add(%a: f32, %b: f32) -> f32 {\n  %sum = arith.addf %a, %b : f32\n  return %sum : f32\n}\n";

const NARROW: &str = "func.func private @take(i8, i16, i32, i1)
func.func @give(%wide: i64) -> i32 {
  %a = arith.trunci %wide : i64 to i8
  %b = arith.trunci %wide : i64 to i16
  %c = arith.trunci %wide : i64 to i32
  %d = arith.trunci %wide : i64 to i1
  func.call @take(%a, %b, %c, %d) : (i8, i16, i32, i1) -> ()
  return %c : i32
}
";

#[test]
fn a_triple_has_its_systems_float_abi() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", FLOATS);
    for (triple, marks) in [
        ("arm-unknown-linux-gnueabihf", &["VFPv2", "VFP registers", "vadd.f32"][..]),
        ("armv7-unknown-linux-gnueabihf", &["VFPv3-D16", "VFP registers", "vadd.f32"]),
        ("thumbv7neon-unknown-linux-gnueabihf", &["NEONv1", "VFP registers"]),
        ("thumbv7em-none-eabihf", &["VFPv4-D16", "VFP registers"]),
        ("armv7-unknown-linux-gnueabi", &["__aeabi_fadd"]),
        ("riscv64-unknown-linux-gnu", &["RVC, double-float ABI"]),
        ("riscv64gc-unknown-linux-gnu", &["RVC, double-float ABI"]),
        ("riscv64gc-unknown-none-elf", &["double-float ABI"]),
        ("riscv32imafc-unknown-none-elf", &["single-float ABI"]),
        ("riscv32imc-unknown-none-elf", &["RVC, soft-float ABI"]),
        ("i686-unknown-linux-gnu", &["addss"]),
    ] {
        let line = format!(
            "$beaver build in.mlir --target {triple} -o out.o && readelf -hA out.o && $beaver build in.mlir --target {triple} --emit asm -o -"
        );
        assert_has(sandbox.shell(&line), marks);
    }
    sandbox
        .beaver_line("build in.mlir --target thumbv7m-none-eabihf --cpu cortex-m3 -o out.o")
        .fails(&["passes floats in registers"]);
}

#[test]
fn a_call_passes_a_mask_of_one_lane_with_avx512() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.mlir",
        "func.func private @take(vector<1xi1>, vector<2x1xi1>)
func.func @give(%a: memref<vector<1xi1>>, %b: memref<vector<2x1xi1>>) {
  %x = memref.load %a[] : memref<vector<1xi1>>
  %y = memref.load %b[] : memref<vector<2x1xi1>>
  call @take(%x, %y) : (vector<1xi1>, vector<2x1xi1>) -> ()
  return
}",
    );
    for level in ["-O0", "-O2"] {
        let line = format!(
            "$beaver build in.mlir {level} --target x86_64-unknown-linux-gnu --cpu x86-64-v4 --emit asm -o -"
        );
        assert_has(sandbox.shell(&line), &["take", "%edi", "%esi", "%edx"]);
    }
}

#[test]
fn narrow_integers_are_extended_where_c_assumes_it() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", NARROW);
    for (triple, marks) in [
        ("riscv64-unknown-linux-gnu", "sext.w"),
        ("powerpc64le-unknown-linux-gnu", "extsw"),
        ("s390x-unknown-linux-gnu", "lgfr"),
    ] {
        assert_has(
            sandbox.shell(&format!("$beaver build in.mlir --target {triple} --emit asm -o -")),
            &[marks],
        );
    }
}

#[test]
#[ignore = "needs clang-22, which .ci/run installs"]
fn clang_agrees_on_a_table_of_triples() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", [FLOATS, NARROW].concat());
    sandbox.write("in.c", "float add(float a, float b) { return a + b; }\nvoid take(signed char, short, int, _Bool);\nint give(long long wide) { take(wide, wide, wide, wide & 1); return wide; }");
    let triples = "x86_64-unknown-linux-gnu i686-unknown-linux-gnu armv7-unknown-linux-gnueabihf arm-unknown-linux-gnueabihf \
        armv7-unknown-linux-gnueabi thumbv7em-none-eabihf thumbv7em-none-eabi thumbv6m-none-eabi riscv64-unknown-linux-gnu \
        riscv32-unknown-linux-gnu riscv64-unknown-none-elf riscv32-unknown-none-elf powerpc64le-unknown-linux-gnu \
        powerpc64-unknown-linux-gnu powerpc64-unknown-linux-musl powerpc-unknown-linux-gnu s390x-unknown-linux-gnu \
        loongarch64-unknown-linux-gnu mips64el-unknown-linux-gnuabi64 sparc64-unknown-linux-gnu";
    for triple in triples.split(' ') {
        let (ours, theirs) = (
            format!("$beaver build in.mlir -O2 --target {triple}"),
            format!("clang-22 in.c -O2 -fPIC --target={triple}"),
        );
        let [our_object, their_object] = [ours.clone(), format!("{theirs} -c")].map(|compile| {
            sandbox.shell(&format!("{compile} -o out.o && readelf -hAsW out.o | grep -oE 'Flags:.*|Tag_ABI_VFP_args.*|__aeabi_fadd|__addsf3'"))
        });
        assert_eq!(our_object, their_object, "{triple}");
        let [our_marks, their_marks] = [format!("{ours} --emit llvm-ir"), format!("{theirs} -S -emit-llvm")].map(|compile| {
            sandbox.shell(&format!("{compile} -o - | grep -E 'define.*@give|call.*@take' | sed -E 's/noundef |range\\([^)]*\\)|give.*//g' | grep -oE '(signext |zeroext )?i[0-9]+( signext| zeroext)?'"))
        });
        assert_eq!(our_marks, their_marks, "{triple}");
    }
}

/// Functions that LLVM turns into calls of helpers on a generic CPU.
fn conversions() -> String {
    let function = |name: &str, from: &str, middle: &str, narrow: &str| {
        format!(
            "func.func @{name}(%x: {from}) -> i16 {{\n%y = arith.{middle} %x : {from} to {narrow}\n%bits = arith.bitcast %y : {narrow} to i16\nreturn %bits : i16\n}}\n"
        )
    };
    let of = |narrow: &str| {
        [("f32", "truncf"), ("f64", "truncf"), ("i64", "sitofp")]
            .map(|(from, op)| function(&format!("{from}_{narrow}"), from, op, narrow))
            .concat()
            + &format!(
                "func.func @{narrow}_f64(%bits: i16) -> f64 {{\n%x = arith.bitcast %bits : i16 to {narrow}\n%y = arith.extf %x : {narrow} to f64\nreturn %y : f64\n}}\n"
            )
    };
    of("f16") + &of("bf16") + NARROW + FLOATS
}

/// Checks every finite value of both formats, the midpoints between them, and the numbers next to those.
const CALLER: &str = r#"#include "out.h"
#include <math.h>
#include <stdio.h>
static int wrong;
#define CHECK(holds) if (!(holds) && wrong++ < 5) printf("%s at %x\n", #holds, bits)
static void check(int fraction, int bias, int infinity, double (*widen)(int16_t), int16_t (*single)(float), int16_t (*twice)(double), int16_t (*whole)(int64_t)) {
  int bits;
  for (bits = 0; bits < infinity; bits++) {
    int exponent = bits >> fraction, rest = bits & ((1 << fraction) - 1), even = bits + (bits & 1);
    double unit = ldexp(1, (exponent ? exponent : 1) - bias - fraction), value = unit * (rest + (exponent ? 1 << fraction : 0)), middle = value + unit / 2;
    CHECK(widen(bits) == value && widen(bits | 0x8000) == -value);
    CHECK(single(value) == bits && single(-value) == (int16_t)(bits | 0x8000) && twice(value) == bits);
    CHECK(single(middle) == even && single(nextafterf(middle, 0)) == bits && single(nextafterf(middle, INFINITY)) == bits + 1);
    CHECK(twice(middle) == even && twice(nextafter(middle, 0)) == bits && twice(nextafter(middle, INFINITY)) == bits + 1);
    CHECK(unit < 2 || middle > 9e18 || whole(middle) == even);
  }
  CHECK(single(INFINITY) == infinity && twice(1e300) == infinity && twice(1e-300) == 0 && isinf(widen(infinity)));
  CHECK(isnan(widen(single(NAN))) && isnan(widen(twice(NAN))));
}
void take(int8_t a, int16_t b, int32_t c, bool d) { printf("%ld %ld %ld %ld ", (long)a, (long)b, (long)c, (long)d); }
int main(void) {
  check(10, 15, 0x7c00, f16_f64, f32_f16, f64_f16, i64_f16);
  check(7, 127, 0x7f80, bf16_f64, f32_bf16, f64_bf16, i64_bf16);
  long low = give(0x12345678fffffffe);
  printf("%ld %g %d\n", low, add(1.5, 2), wrong);
}
"#;

fn run_caller(triple: &str, compiler: &str, runner: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", conversions());
    sandbox.write("caller.c", CALLER);
    for (emit, output) in [("obj", "out.o"), ("asm", "out.s"), ("shared", "./out.so")]
        .into_iter()
        .filter(|(emit, _)| *emit != "asm" || runner.is_empty())
    {
        let line = format!(
            "$beaver build in.mlir --target {triple} --emit {emit} -o {output} --header out.h && {compiler} -O2 caller.c {output} -lm -o program && {runner} ./program"
        );
        assert_eq!(sandbox.shell(&line), "-2 -2 -2 0 -2 3.5 0\n", "{triple} {emit}");
    }
}

#[test]
fn narrow_floats_need_no_helper_from_the_system() {
    run_caller(&format!("{}-unknown-linux-gnu", std::env::consts::ARCH), "cc", "");
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", conversions());
    let ir = sandbox
        .shell("$beaver build in.mlir --target x86_64-unknown-linux-gnu --emit llvm-ir -o -");
    assert_has(ir, &["define internal bfloat @__truncsfbf2"]);
}

/// Which helpers LLVM calls depends on the target, so this calls the rarer ones by name.
#[test]
fn the_supplied_helpers_compute_what_their_names_say() {
    let mut source = String::new();
    let cases = [
        ("__fixhfsi", "-1000.5", "f16", "i32", "-1000"),
        ("__fixunsbfdi", "9223372036854775808.0", "bf16", "i64", "0x8000000000000000"),
        ("__fixhfti", "-65504.0", "f16", "i128", "-65504"),
        ("__floatsihf", "-2051", "i32", "f16", "-2052.0"),
        ("__floatunsibf", "-1", "i32", "bf16", "4294967296.0"),
        ("__floattibf", "0x10100000000000001", "i128", "bf16", "0x5F81"),
        ("__trunctfhf2", "2049.0001", "f128", "f16", "2050.0"),
        ("__extendhftf2", "0x0001", "f16", "f128", "5.9604644775390625e-8"),
        ("__extendbfdf2", "0xFF80", "bf16", "f64", "0xFFF0000000000000"),
        #[cfg(target_arch = "x86_64")]
        ("__truncxfbf2", "-257.0", "f80", "bf16", "-256.0"),
    ];
    for (at, (name, given, from, to, expected)) in cases.into_iter().enumerate() {
        let compare = if to.starts_with('i') { "cmpi eq" } else { "cmpf oeq" };
        source += &format!(
            "func.func private @{name}({from}) -> {to}
            func.func @case{at}() -> i1 {{
              %given = arith.constant {given} : {from}
              %expected = arith.constant {expected} : {to}
              %found = func.call @{name}(%given) : ({from}) -> {to}
              %agree = arith.{compare}, %found, %expected : {to}
              return %agree : i1
            }}\n"
        );
    }
    source += "func.func private @__mulodi4(i64, i64, !llvm.ptr) -> i64
        func.func @product(%a: i64, %b: i64, %overflow: !llvm.ptr) -> i64 {
          %product = func.call @__mulodi4(%a, %b, %overflow) : (i64, i64, !llvm.ptr) -> i64
          return %product : i64
        }";
    let jit = jit(&source);
    for (at, (name, ..)) in cases.into_iter().enumerate() {
        let agrees = jit.function::<fn() -> bool>(&format!("case{at}")).unwrap();
        // SAFETY: it only computes.
        assert!(unsafe { agrees.call(()) }, "{name}");
    }
    let product = jit.function::<fn(i64, i64, *mut i32) -> i64>("product").unwrap();
    for (a, b) in [(-3, 7), (i64::MIN, -1), (1 << 32, 1 << 31), (-1 << 32, 1 << 31)] {
        let mut overflow = 7;
        // SAFETY: it writes only the flag.
        let found = unsafe { product.call((a, b, &raw mut overflow)) };
        assert_eq!((found, overflow == 1), a.overflowing_mul(b));
    }
}

#[test]
#[ignore = "needs cross compilers and qemu-user, which .ci/run installs"]
fn c_calls_aarch64_and_riscv_code_under_qemu() {
    for machine in ["aarch64", "riscv64"] {
        run_caller(
            &format!("{machine}-unknown-linux-gnu"),
            &format!("{machine}-linux-gnu-gcc"),
            &format!("qemu-{machine} -L /usr/{machine}-linux-gnu"),
        );
    }
}

#[test]
fn a_shared_library_leaves_undefined_only_what_its_module_declares() {
    let sandbox = Sandbox::new();
    let source = |declared: &str| {
        format!(
            "llvm.func @later()\n{declared}\nllvm.func @f() {{\nllvm.call @later() : () -> ()\nllvm.inline_asm has_side_effects \".pushsection .data\\n.quad unheard_of\\n.popsection\", \"\" : () -> ()\nllvm.return\n}}"
        )
    };
    sandbox.write("in.mlir", source(""));
    let refused = sandbox.beaver_line("build in.mlir --emit shared -o out.so");
    assert!(!refused.stderr.contains("later") && !sandbox.path("out.so").exists());
    refused.fails(&["nothing defines: `unheard_of`"]);
    sandbox.write("in.mlir", source("llvm.func @unheard_of()"));
    sandbox.beaver_line("build in.mlir --emit shared -o out.so").ok();
}

#[test]
fn merging_keeps_all_that_a_whole_module_has() {
    let sandbox = Sandbox::new();
    let assembly = |text: &str| {
        format!(
            "llvm.func @f() {{\nllvm.inline_asm has_side_effects \"{text}\", \"\" : () -> ()\nllvm.return\n}}\n{FLOATS}"
        )
    };
    for (source, flags, mark) in [
        (
            assembly(
                r#".pushsection .rodata.tag,\"aG\",%progbits,tag,comdat\n.globl tag\ntag: .long 42\n.popsection"#,
            ),
            "",
            "COMDAT group",
        ),
        (assembly(r".globl answer\n.set answer, 42"), "", "ABS answer"),
        (assembly(r".comm shared, 8"), "", "COM shared"),
        (assembly(r#".pushsection .order,\"ao\",%progbits,f\n.long 1\n.popsection"#), "", " AL "),
        (
            assembly(r#".pushsection .kept,\"aR\",%progbits\n.long 1\n.popsection"#),
            "",
            "UNIX - GNU",
        ),
        ("llvm.func protected @f() {\nllvm.return\n}".to_owned(), "", "PROTECTED"),
        (
            "llvm.func @f(%x: vector<[4]xf32>) {\nllvm.return\n}".to_owned(),
            "--target aarch64-unknown-linux-gnu --features +sve",
            "VARIANT_PCS",
        ),
    ] {
        sandbox.write("in.mlir", source);
        assert_has(
            sandbox
                .shell(&format!("$beaver build in.mlir {flags} -o out.o && readelf -hgsSW out.o")),
            &[mark],
        );
    }
}

#[test]
fn a_header_compiles_as_c_and_cpp_whatever_the_names() {
    let names = "plain bitand bitand_ compl static_assert thread_local wchar_t co_await std _Bool _Atomic _Float16 __int128 __attribute__ \
        __LINE__ __builtin_trap __STDC__ linux unix NULL int32_t uint_fast8_t INT32_MAX INT8_C _STDINT_H beaver_memref_f32_1d pair_results result 9";
    let function =
        |name| format!("func.func @\"{name}\"(%x: i32) -> i32 {{\nreturn %x : i32\n}}\n");
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", names.split(' ').map(function).collect::<String>() + "func.func @pair(%m: memref<?xf32>, %x: i32) -> (i32, i32) {\nreturn %x, %x : i32, i32\n}");
    sandbox.write("use.c", "#include \"out.h\"\nint main(void) { return plain(1) + bitand_(2) + _Bool_(3) + linux_(4) - 10; }");
    sandbox.shell("$beaver build in.mlir --emit obj -o out.o --header out.h");
    for compiler in ["cc -std=c11", "cc -std=gnu2x", "c++ -std=gnu++20 -x c++"] {
        sandbox.shell(&format!(
            "{compiler} -Wall -Werror use.c -x none out.o -o program && ./program"
        ));
    }
}
