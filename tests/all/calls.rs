//! Typed calls into compiled code.

use crate::support::*;
use beaver_runtime::jit::{Buffer, In, InOut, Scalar, View, ViewMut};
use beaver_runtime::{ErrorKind, Plan, stock};

fn round_trip<T: Scalar + PartialEq + std::fmt::Debug>(kind: &str, values: [T; 2]) {
    let jit = jit(&format!(
        "func.func @second(%a: {kind}, %b: {kind}) -> {kind} {{ return %b : {kind} }}
        func.func @swap(%a: {kind}, %b: {kind}) -> ({kind}, {kind}) {{ return %b, %a : {kind}, {kind} }}"
    ));
    let [a, b] = values;
    // SAFETY: they only return their arguments.
    unsafe {
        assert_eq!(jit.function::<fn(T, T) -> T>("second").unwrap().call((a, b)), b);
        assert_eq!(jit.function::<fn(T, T) -> (T, T)>("swap").unwrap().call((a, b)), (b, a));
    }
}

#[test]
fn every_scalar_goes_in_and_comes_back() {
    round_trip("i1", [false, true]);
    round_trip("i8", [i8::MAX, i8::MIN]);
    round_trip("i8", [0, u8::MAX]);
    round_trip("i16", [i16::MAX, i16::MIN]);
    round_trip("i32", [u32::MAX, 7]);
    round_trip("i64", [i64::MAX, i64::MIN]);
    round_trip("index", [-1isize, isize::MAX]);
    round_trip("f32", [1.5f32, -0.25]);
    round_trip("f64", [f64::MAX, 1e-300]);
    round_trip("!llvm.ptr", [std::ptr::null(), ADD.as_ptr()]);
}

#[test]
fn narrow_results_ignore_the_registers_other_bits() {
    let narrow = |kind| {
        format!(
            "func.func @{kind}(%x: i32) -> {kind} {{\n %r = arith.trunci %x : i32 to {kind}\n return %r : {kind}\n}}\n"
        )
    };
    let jit = jit(&(narrow("i1") + &narrow("i8")));
    // SAFETY: they only truncate.
    unsafe {
        assert!(!jit.function::<fn(i32) -> bool>("i1").unwrap().call((0x7e,)));
        assert_eq!(i32::from(jit.function::<fn(i32) -> i8>("i8").unwrap().call((0x1ff,))), -1);
    }
}

const BUFFERS: &str = "
!any = memref<?x?xf32, strided<[?, ?], offset: ?>>
func.func @copy(%from: !any, %to: memref<2x?xf32>) {
  memref.copy %from, %to : !any to memref<2x?xf32>
  return
}
func.func @address(%m: memref<?xf32>) -> index {
  %a = memref.extract_aligned_pointer_as_index %m : memref<?xf32> -> index
  return %a : index
}
func.func @negate(%t: tensor<2x3xf32>) -> (tensor<2x3xf32>, i32, tensor<2x3xf32>) {
  %empty = tensor.empty() : tensor<2x3xf32>
  %r = linalg.negf ins(%t : tensor<2x3xf32>) outs(%empty : tensor<2x3xf32>) -> tensor<2x3xf32>
  %seven = arith.constant 7 : i32
  return %r, %seven, %r : tensor<2x3xf32>, i32, tensor<2x3xf32>
}
func.func @column(%m: memref<2x3xf32>) -> memref<2xf32, strided<[3], offset: 1>> {
  %c = memref.subview %m[0, 1] [2, 1] [1, 1] : memref<2x3xf32> to memref<2xf32, strided<[3], offset: 1>>
  return %c : memref<2xf32, strided<[3], offset: 1>>
}
func.func @second(%m: memref<2xf32, strided<[3], offset: 1>>) -> f32 {
  %c1 = arith.constant 1 : index
  %v = memref.load %m[%c1] : memref<2xf32, strided<[3], offset: 1>>
  return %v : f32
}
memref.global \"private\" constant @answer : memref<i32> = dense<42>
func.func @global() -> memref<i32> {
  %g = memref.get_global @answer : memref<i32>
  return %g : memref<i32>
}";

const SIX: [f32; 6] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];

#[test]
fn slices_and_views_pass_without_a_copy() {
    let jit = jit(BUFFERS);
    let data = SIX.to_vec();
    let copy = jit.function::<fn(In<f32, 2>, InOut<f32, 2>)>("copy").unwrap();
    let mut flat = [0.0; 6];
    // SAFETY: they stay within their buffers, whose shapes agree.
    unsafe {
        assert_eq!(
            jit.function::<fn(In<f32, 1>) -> usize>("address").unwrap().try_call((&data,)).unwrap(),
            data.as_ptr().addr()
        );
        copy.try_call((
            View::with_strides(&data, [2, 3], [1, 2]).unwrap(),
            ViewMut::new(&mut flat, [2, 3]).unwrap(),
        ))
        .unwrap();
    }
    assert_eq!(flat, [1.0, 3.0, 5.0, 2.0, 4.0, 6.0]);
}

#[cfg(feature = "ndarray")]
#[test]
fn views_of_ndarray_keep_their_strides_and_are_checked() {
    use ndarray::{Array2, array, s};
    let jit = jit(BUFFERS);
    let copy = jit.function::<fn(In<f32, 2>, InOut<f32, 2>)>("copy").unwrap();
    let second = jit.function::<fn(In<f32, 1>) -> f32>("second").unwrap();
    let source = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let mut matrix = Array2::<f32>::zeros((2, 2));
    // SAFETY: they stay within their buffers, whose shapes agree, and the last call is refused.
    unsafe {
        copy.try_call((source.slice(s![..;-1, 1..]), matrix.view_mut())).unwrap();
        assert_eq!(second.try_call((source.column(2),)).unwrap(), 6.0);
        assert_error(second.try_call((source.row(0),)), ErrorKind::Signature, &["the shape [3]"]);
    }
    assert_eq!(matrix, array![[5.0, 6.0], [2.0, 3.0]]);
}

#[test]
fn results_are_owned_whatever_they_point_to() {
    let jit = jit(BUFFERS);
    let data = SIX.to_vec();
    // SAFETY: they return new buffers, a view of an argument, and a global.
    let ((first, seven, second), column, global) = unsafe {
        (
            jit.function::<fn(In<f32, 2>) -> (Buffer<f32, 2>, i32, Buffer<f32, 2>)>("negate")
                .unwrap()
                .try_call((&data,))
                .unwrap(),
            jit.function::<fn(In<f32, 2>) -> Buffer<f32, 1>>("column")
                .unwrap()
                .try_call((&data,))
                .unwrap(),
            jit.function::<fn() -> Buffer<i32, 0>>("global").unwrap().call(()),
        )
    };
    drop((jit, data, first));
    #[cfg(feature = "ndarray")]
    assert_eq!(second.as_array()[[1, 2]], second[5]);
    assert_eq!(
        (second[5], second.shape(), seven, &column[..], &global[..]),
        (-6.0, [2, 3], 7, &[2.0, 5.0][..], &[42][..])
    );
}

#[test]
fn returned_buffers_are_freed() {
    let source = "func.func @large() -> memref<1073741824xi8> {\n %m = memref.alloc() : memref<1073741824xi8>\n return %m : memref<1073741824xi8>\n}";
    let large = jit(source).function::<fn() -> Buffer<i8, 1>>("large").unwrap();
    // So large a block is a mapping of its own, and a leak would give each a new address.
    // SAFETY: the buffer is never read.
    let addresses: std::collections::BTreeSet<_> =
        (0..64).map(|_| unsafe { large.call(()) }.as_ptr().addr()).collect();
    assert!(addresses.len() < 32, "{}", addresses.len());
}

#[test]
fn a_wrong_type_shows_both_sides_also_after_a_hit() {
    let sandbox = Sandbox::new();
    for is_hit in [false, true] {
        let runtime = sandbox.runtime();
        let artifact =
            runtime.compile(&stock::to_llvm(), format!("{BUFFERS}\n{ADD}{MATMUL}")).unwrap();
        assert_eq!(artifact.cache_status().is_hit(), is_hit);
        let jit = runtime.jit(&artifact).unwrap();
        let kind = ErrorKind::Signature;
        assert_error(
            jit.function::<fn(i32, i64) -> i32>("add"),
            kind,
            &[
                "`(i32, i32) -> i32`",
                "`fn(i32, i64) -> i32`",
                "argument 2",
                "ask for `fn(i32, i32) -> i32`",
            ],
        );
        assert_error(jit.function::<fn(i32, i32)>("add"), kind, &["number of results is 1"]);
        assert_error(jit.function::<fn()>("ad"), kind, &["did you mean `add`?"]);
        assert_error(
            jit.function::<fn(In<f32, 1>) -> i64>("address"),
            kind,
            &["result 1", "isize"],
        );
        assert_error(
            jit.function::<fn(In<f64, 1>) -> usize>("address"),
            kind,
            &["memref<?xf32>", "In<f64, 1>", "element type"],
        );
        assert_error(jit.function::<fn(In<f32, 2>) -> usize>("address"), kind, &["another rank"]);
        assert_error(
            jit.function::<fn(In<f32, 2>, In<f32, 2>)>("copy"),
            kind,
            &["argument 2 may be written", "fn(In<f32, 2>, InOut<f32, 2>)"],
        );
        jit.function::<fn(In<f32, 2>, In<f32, 2>, In<f32, 2>) -> Buffer<f32, 2>>("mm").unwrap();
        let column = jit.function::<fn(In<f32, 2>) -> Buffer<f32, 1>>("column").unwrap();
        let copy = jit.function::<fn(In<f32, 2>, InOut<f32, 2>)>("copy").unwrap();
        // SAFETY: each is refused before it runs.
        unsafe {
            assert_error(
                column.try_call((View::new(&SIX, [3, 2]).unwrap(),)),
                kind,
                &["memref<2x3xf32>", "the shape [3, 2]"],
            );
            assert_error(column.try_call((&SIX[..5],)), kind, &["a slice of 5 elements"]);
            assert_error(
                column.try_call((View::with_strides(&SIX, [2, 3], [1, 2]).unwrap(),)),
                kind,
                &["the strides [1, 2]"],
            );

            assert_error(copy.try_call((&SIX, &mut [0.0; 6])), kind, &["say what its shape is"]);
        }
    }
    assert_error(
        View::new(&SIX, [usize::MAX, 2]),
        ErrorKind::Signature,
        &["cannot have the shape"],
    );
    assert_error(View::with_strides(&SIX, [2, 3], [4, 1]), ErrorKind::Signature, &["reaches past"]);
}

#[test]
fn writes_are_found_through_views_calls_branches_and_escapes() {
    let prelude = "!m = memref<4xf32>
        func.func private @unknown(!m)
        func.func private @printMemrefF32(memref<*xf32>)
        func.func private @same(%m: !m) -> !m { return %m : !m }
        func.func private @zero(%m: !m) {\n %z = arith.constant 0.0 : f32\n linalg.fill ins(%z : f32) outs(%m : !m)\n return\n}";
    let cases = [
        ("%v = memref.load %m[%i] : !m\n memref.store %v, %other[%i] : !m", false),
        ("memref.copy %m, %other : !m to !m", false),
        (
            "%u = memref.cast %m : !m to memref<*xf32>\n func.call @printMemrefF32(%u) : (memref<*xf32>) -> ()",
            false,
        ),
        ("%s = func.call @same(%m) : (!m) -> !m\n func.call @zero(%s) : (!m) -> ()", true),
        (
            "%s = scf.if %c -> !m { scf.yield %other : !m } else {\n func.call @zero(%other) : (!m) -> ()\n scf.yield %m : !m }\n func.call @zero(%s) : (!m) -> ()",
            true,
        ),
        (
            "%u = memref.cast %m : !m to memref<*xf32>\n %s = memref.cast %u : memref<*xf32> to !m\n func.call @zero(%s) : (!m) -> ()",
            true,
        ),
        (
            "%v = vector.load %other[%i] : !m, vector<2xf32>\n vector.store %v, %m[%i] : !m, vector<2xf32>",
            true,
        ),
        (
            "%a = memref.extract_aligned_pointer_as_index %m : !m -> index\n %n = arith.index_cast %a : index to i64
            %slot = memref.alloca() : memref<i64>\n memref.store %n, %slot[] : memref<i64>",
            true,
        ),
        ("func.call @unknown(%m) : (!m) -> ()", true),
    ];
    for (body, is_written) in cases {
        let sandbox = Sandbox::new();
        let runtime = runtime();
        let source = format!(
            "{prelude}\nfunc.func @f(%m: !m, %other: !m, %i: index, %c: i1) {{\n{body}\nreturn\n}}"
        );
        let plan = plan("convert-linalg-to-loops").include(&stock::to_llvm()).unwrap();
        runtime
            .emit_c_header(&runtime.compile(&plan, source).unwrap(), sandbox.path("f.h"))
            .unwrap();
        assert_eq!(sandbox.read("f.h").contains("*written0"), is_written, "{body}");
    }
}

#[test]
fn other_conventions_work_or_are_refused() {
    let runtime = runtime();
    let source = "func.func @first(%m: memref<2xf32>) -> f32 {\n %c0 = arith.constant 0 : index\n %v = memref.load %m[%c0] : memref<2xf32>\n return %v : f32\n}";
    let with =
        |plan: &Plan, source: &str| runtime.jit(&runtime.compile(plan, source).unwrap()).unwrap();
    let bare = with(
        &plan(
            "convert-func-to-llvm{use-bare-ptr-memref-call-conv}, convert-to-llvm, reconcile-unrealized-casts",
        ),
        source,
    );
    assert_eq!(
        // SAFETY: it reads the first element.
        unsafe {
            bare.function::<fn(In<f32, 1>) -> f32>("first").unwrap().try_call((&[3.0, 4.0],))
        }
        .unwrap(),
        3.0
    );
    let narrow = with(
        &plan("convert-func-to-llvm{index-bitwidth=32}"),
        "func.func @f(%i: index) { return }",
    );
    assert_error(narrow.function::<fn(usize)>("f"), ErrorKind::Signature, &["32 bits"]);
    assert_error(
        jit("func.func @f(%v: i24) { return }").function::<fn(f32)>("f"),
        ErrorKind::Signature,
        &["Rust cannot pass `i24`"],
    );
}

#[test]
fn a_function_outlives_its_module_and_serves_many_threads() {
    let add = jit(ADD).function::<fn(i32, i32) -> i32>("add").unwrap();
    // SAFETY: it only adds.
    let sum = |thread| (0..1000).fold(thread, |sum, term| unsafe { add.call((sum, term)) });
    let sums = std::thread::scope(|scope| {
        [0, 1, 2, 3]
            .map(|thread| scope.spawn(move || sum(thread)))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(sums, [499_500, 499_501, 499_502, 499_503]);
}
