//! Values that fit no one register, and functions that say how they are called: from Rust, to Rust, and from C.

use crate::support::*;
use beaver_runtime::jit::{
    Buffer, Complex, In, InOut, JitOptions, Memref, Scalar, UnrankedBuffer, UnrankedMemref, View,
    bf16, f16,
};
use beaver_runtime::{ErrorKind, stock};

const WIDE: &str = include_str!("../../examples/prebuilt/kernels/wide.mlir");

#[derive(Clone, Copy, Debug, PartialEq, Scalar)]
#[repr(C)]
struct Particle {
    is_alive: bool,
    mass: f64,
    place: [i16; 3],
}

const PARTICLE: Particle = Particle { is_alive: true, mass: 1.5, place: [-1, 2, 3] };
const HEAVIER: Particle = Particle { mass: 3.0, ..PARTICLE };

/// Sends a value through a function that passes it to a host function, which returns it.
fn round_trip<T: Scalar + PartialEq + std::fmt::Debug>(kind: &str, value: T) {
    #[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
    extern "C" fn second<T>(_: i8, value: T) -> T {
        value
    }
    let source = format!(
        "func.func private @second(i8, {kind}) -> {kind}
        func.func @f(%a: i8, %x: {kind}) -> ({kind}, i8) {{\n%y = func.call @second(%a, %x) : (i8, {kind}) -> {kind}\nreturn %y, %a : {kind}, i8\n}}
        func.func @same(%x: {kind}) -> {kind} {{\nreturn %x : {kind}\n}}"
    );
    let runtime = runtime();
    let options = JitOptions::new().function("second", second as extern "C" fn(i8, T) -> T);
    let jit =
        runtime.jit_with(&runtime.compile(&stock::to_llvm(), source).unwrap(), &options).unwrap();
    // SAFETY: they only pass their arguments on.
    unsafe {
        assert_eq!(
            jit.function::<fn(i8, T) -> (T, i8)>("f").unwrap().call((-3, value)),
            (value, -3),
            "{kind}"
        );
        assert_eq!(jit.function::<fn(T) -> T>("same").unwrap().call((value,)), value, "{kind}");
    }
}

#[test]
fn every_kind_of_value_reaches_a_host_function_and_comes_back() {
    round_trip("i8", 200u8);
    round_trip("i16", -300i16);
    round_trip("i128", -(1i128 << 100) + 7);
    round_trip("f16", f16::from_f32(1.5));
    round_trip("bf16", bf16::from_f32(-2.25));
    round_trip("complex<f32>", Complex::new(1.0f32, -2.0));
    round_trip("complex<f64>", Complex::new(1.0f64, -2.0));
    round_trip("vector<3xf32>", [1.0f32, 2.0, 3.0]);
    round_trip("vector<2x16xi64>", [[5i64; 16], std::array::from_fn(|lane| lane as i64)]);
    round_trip("vector<4xi1>", [true, false, false, true]);
    round_trip("!llvm.struct<(i1, f64, array<3 x i16>)>", PARTICLE);
    round_trip("!llvm.struct<\"named\", (i1, f64, array<3 x i16>)>", PARTICLE);
}

#[test]
fn values_and_buffers_are_what_the_code_takes_them_for() {
    let jit = jit(WIDE);
    let [one, two] = [1.0, 2.0].map(f16::from_f32);
    // SAFETY: each stays within its buffers.
    unsafe {
        assert_eq!(jit.function::<fn(i128) -> i128>("square").unwrap().call((1 << 50,)), 1 << 100);
        assert_eq!(
            jit.function::<fn(f16, bf16) -> f32>("mix").unwrap().call((two, bf16::from_f32(0.5))),
            2.5
        );
        assert_eq!(
            jit.function::<fn(Complex<f32>) -> Complex<f32>>("turn")
                .unwrap()
                .call((Complex::new(1.0, 2.0),)),
            Complex::new(-3.0, 4.0)
        );
        assert_eq!(
            jit.function::<fn(Particle) -> Particle>("fatten").unwrap().call((PARTICLE,)),
            HEAVIER
        );
        assert_eq!(
            jit.function::<fn(In<f16, 1>) -> Buffer<f16, 1>>("double")
                .unwrap()
                .try_call((&[one],))
                .unwrap()[..],
            [two]
        );
        let conjugate = jit.function::<fn(InOut<Complex<f64>, 1>)>("conjugate").unwrap();
        let mut numbers = [Complex::new(1.0, 2.0), Complex::new(3.0, 4.0)];
        conjugate.try_call((&mut numbers,)).unwrap();
        assert_eq!(numbers[1], Complex::new(3.0, -4.0));
        let square = jit.function::<fn(InOut<[f32; 8], 1>)>("square_lanes").unwrap();
        let mut floats = [2.0f32; 24];
        // At most one of these starts is as aligned as the code assumes.
        for start in 0..2 {
            square.try_call((floats[start..].as_chunks_mut::<8>().0,)).unwrap();
        }
        assert_eq!(floats[..3], [4.0, 16.0, 16.0]);
        let copy = jit
            .function::<fn(InOut<i32, 1>) -> UnrankedBuffer<i32>>("as_it_is")
            .unwrap()
            .try_call((&mut [1, 2, 3],))
            .unwrap();
        assert_eq!((copy.shape(), &copy[..]), (&[3][..], &[1, 2, 3][..]));
    }
    assert_error(
        jit.function::<fn([f32; 3]) -> Complex<f32>>("turn"),
        ErrorKind::Signature,
        &["fn(Complex<f32>) -> Complex<f32>"],
    );
    assert_error(
        jit.function::<fn(InOut<i32, 1>) -> Buffer<i32, 1>>("as_it_is"),
        ErrorKind::Signature,
        &["UnrankedBuffer<i32>"],
    );
    assert_error(
        jit.function::<fn(InOut<f32, 1>)>("square_lanes"),
        ErrorKind::Signature,
        &["another element type"],
    );
}

#[test]
fn a_host_function_takes_memrefs_with_a_rank_or_without() {
    extern "C" fn corner(known: Memref<i32, 2>, unknown: UnrankedMemref<i32>) -> i32 {
        // SAFETY: the call is under way, and the buffer has a second row.
        unsafe {
            assert!(
                unknown.ranked::<1>().is_none()
                    && unknown.ranked::<2>().unwrap().shape == known.shape
            );
            known.aligned.offset(known.offset + known.strides[0]).read()
        }
    }
    let source = "func.func private @corner(memref<?x?xi32>, memref<*xi32>) -> i32
    func.func @f(%t: tensor<?x?xi32>) -> i32 {
      %m = bufferization.to_buffer %t read_only : tensor<?x?xi32> to memref<?x?xi32>
      %u = memref.cast %m : memref<?x?xi32> to memref<*xi32>
      %v = func.call @corner(%m, %u) : (memref<?x?xi32>, memref<*xi32>) -> i32
      return %v : i32
    }";
    let runtime = runtime();
    let options = JitOptions::new()
        .function("corner", corner as extern "C" fn(Memref<i32, 2>, UnrankedMemref<i32>) -> i32);
    let jit =
        runtime.jit_with(&runtime.compile(&stock::to_llvm(), source).unwrap(), &options).unwrap();
    let matrix = View::new(&[1, 2, 3, 4, 5, 6], [2, 3]).unwrap();
    // SAFETY: it only reads the matrix.
    let corner = unsafe { jit.function::<fn(In<i32, 2>) -> i32>("f").unwrap().try_call((matrix,)) };
    assert_eq!(corner.unwrap(), 4);
}

#[test]
fn a_call_passes_its_arguments_as_the_function_says() {
    let jit = jit(WIDE);
    let mut numbers = [1i64, 2, 3, 4];
    // SAFETY: they only read their arguments, and write a copy.
    unsafe {
        assert_eq!(jit.function::<fn(u8, i8) -> i32>("extended").unwrap().call((255, -1)), 254);
        assert_eq!(
            jit.function::<fn(*mut i64) -> i64>("last_of_copy")
                .unwrap()
                .call((numbers.as_mut_ptr(),)),
            4
        );
        assert_eq!(jit.function::<fn(i64, i64) -> i64>("difference").unwrap().call((50, 8)), 42);
    }
    assert_eq!(numbers, [1, 2, 3, 4]);
    for (header, reason) in [
        ("llvm.func cc_10 @f(%p: !llvm.ptr)", "convention `cc_10`"),
        ("llvm.func @f(%p: !llvm.ptr {llvm.nest})", "`llvm.nest`"),
    ] {
        let refused = crate::support::jit(&format!("{header} {{\nllvm.return\n}}"))
            .function::<fn(*mut u8)>("f");
        assert_error(refused, ErrorKind::Signature, &[reason]);
    }
}

#[test]
fn c_and_cpp_pass_the_same_through_a_header() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", WIDE);
    sandbox.write("main.c", r#"#include "out.h"
#include <stdio.h>
int main(void) {
  beaver_type_f16 two = {0x4000};
  beaver_type_bf16 half = {0x3f00};
  beaver_type_complex_f32 z = {1, 2};
  beaver_type_struct3_i1_f64_array3_i16 particle = {true, 1.5, {{-1, 2, 3}}};
  beaver_type_vector8_f32_aligned lanes = {{{2, 3}}};
  beaver_memref_vector8_f32_1d vectors = {&lanes, &lanes, 0, {1}, {1}};
  int64_t numbers[] = {1, 2, 3, 4};
  _mlir_ciface_square_lanes(&vectors);
  printf("%d %g %g %g %d ", (int)(square((int64_t)1 << 50) >> 98), mix(two, half), turn(z).im, fatten(particle).field1, fatten(particle).field2.elements[2]);
  printf("%g %d %d %d\n", lanes.value.lanes[1], extended(-1, 255), (int)last_of_copy(numbers), (int)difference(50, 8));
}"#);
    sandbox.shell("$beaver build in.mlir -o out.o --header out.h");
    for compiler in ["cc -std=c11 -pedantic", "c++ -x c++"] {
        assert_eq!(
            sandbox.shell(&format!(
                "{compiler} -Wall -Werror main.c -x none out.o -o program && ./program"
            )),
            "4 2.5 4 3 3 9 254 4 42\n"
        );
    }
}
