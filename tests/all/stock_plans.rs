//! What the stock plans lower, and that they free what they allocate.

use crate::support::*;
use beaver_runtime::jit::{Buffer, In, JitOptions};
use beaver_runtime::{Plan, stock};
use std::cell::RefCell;
use std::ffi::c_void;

thread_local! {
    /// What is live, and how much was allocated in all.
    static HEAP: RefCell<(Vec<usize>, usize)> = RefCell::default();
}

extern "C" fn tracked_malloc(size: usize) -> *mut c_void {
    // SAFETY: any size is sound.
    let pointer = unsafe { libc::malloc(size) };
    HEAP.with_borrow_mut(|(live, total)| {
        live.push(pointer.addr());
        *total += 1;
    });
    pointer
}

/// Leaks, so that a double free shows in the count and is no crash.
extern "C" fn tracked_free(pointer: *mut c_void) {
    HEAP.with_borrow_mut(|(live, _)| {
        match live.iter().position(|address| *address == pointer.addr()) {
            Some(position) => _ = live.swap_remove(position),
            None => live.extend([0; 100]),
        }
    });
}

/// Runs `main` without optimisation, which would remove allocations. Returns how many it made.
#[track_caller]
fn allocations(plan: &Plan, source: &str, expected: f32) -> usize {
    let runtime = runtime();
    let artifact = runtime.compile(plan, source).unwrap().with_opt_level(0);
    assert!(artifact.diagnostics().is_empty());
    let options = JitOptions::new()
        .function("malloc", tracked_malloc as extern "C" fn(_) -> _)
        .function("free", tracked_free as extern "C" fn(_));
    let main =
        runtime.jit_with(&artifact, &options).unwrap().function::<fn(f32) -> f32>("main").unwrap();
    HEAP.take();
    // SAFETY: these programs stay within their buffers.
    let result = unsafe { main.call((2.0,)) };
    let (live, total) = HEAP.take();
    assert!((result - expected).abs() < 1e-4, "{result} is not {expected}");
    assert_eq!(live.len(), 0);
    total
}

#[track_caller]
fn check(source: &str, expected: f32, allocates: bool) {
    assert_eq!(allocations(&stock::to_llvm(), source, expected) > 0, allocates);
}

const FILLED: &str = "
func.func @filled(%x: f32) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  %t = linalg.fill ins(%x : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  return %t : tensor<4xf32>
}
func.func @last(%t: tensor<4xf32>) -> f32 {
  %c3 = arith.constant 3 : index
  %v = tensor.extract %t[%c3] : tensor<4xf32>
  return %v : f32
}";

fn with_tensor(body: &str) -> String {
    format!(
        "{FILLED}\nfunc.func @main(%x: f32) -> f32 {{\n%t = func.call @filled(%x) : (f32) -> tensor<4xf32>\n{body}\n}}"
    )
}

const RETURN_LAST: &str = "%v = func.call @last(%r) : (tensor<4xf32>) -> f32\nreturn %v : f32";

#[test]
fn tosa_and_elementwise_ops() {
    let body = "%k = \"tosa.const\"() {values = dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>} : () -> tensor<4xf32>
        %s = tosa.add %t, %k : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
        %a = tosa.abs %s : (tensor<4xf32>) -> tensor<4xf32>
        %r = arith.mulf %a, %t : tensor<4xf32>";
    check(&with_tensor(&format!("{body}\n{RETURN_LAST}")), 12.0, true);
}

#[test]
fn tosa_matmul_and_reshape() {
    let body = "%shape = tosa.const_shape {values = dense<[1, 2, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
        %flat = tosa.const_shape {values = dense<[4]> : tensor<1xindex>} : () -> !tosa.shape<1>
        %zp = \"tosa.const\"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
        %m = tosa.reshape %t, %shape : (tensor<4xf32>, !tosa.shape<3>) -> tensor<1x2x2xf32>
        %p = tosa.matmul %m, %m, %zp, %zp : (tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
        %r = tosa.reshape %p, %flat : (tensor<1x2x2xf32>, !tosa.shape<1>) -> tensor<4xf32>";
    check(&with_tensor(&format!("{body}\n{RETURN_LAST}")), 8.0, true);
}

#[test]
fn tensor_ops() {
    let body = "%part = tensor.extract_slice %t[0] [2] [2] : tensor<4xf32> to tensor<2xf32>
        %one = arith.constant 1.0 : f32
        %padded = tensor.pad %part low[1] high[0] { ^bb0(%i: index): tensor.yield %one : f32 } : tensor<2xf32> to tensor<3xf32>
        %head = tensor.splat %one : tensor<1xf32>
        %r = tensor.concat dim(0) %head, %padded : (tensor<1xf32>, tensor<3xf32>) -> tensor<4xf32>";
    check(&with_tensor(&format!("{body}\n{RETURN_LAST}")), 2.0, true);
}

#[test]
fn tensors_that_a_loop_replaces() {
    let body = "%c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c5 = arith.constant 5 : index
        %r = scf.for %i = %c0 to %c5 step %c1 iter_args(%so_far = %t) -> tensor<4xf32> {
          %y = func.call @last(%so_far) : (tensor<4xf32>) -> f32
          %z = arith.addf %y, %y : f32
          %next = func.call @filled(%z) : (f32) -> tensor<4xf32>
          scf.yield %next : tensor<4xf32>
        }";
    check(&with_tensor(&format!("{body}\n{RETURN_LAST}")), 64.0, true);
}

#[test]
fn tensors_beside_a_cf_loop() {
    let body = "%limit = arith.constant 20.0 : f32
          cf.br ^again(%x : f32)
        ^again(%sum: f32):
          %inner = func.call @filled(%sum) : (f32) -> tensor<4xf32>
          %a = func.call @last(%inner) : (tensor<4xf32>) -> f32
          %b = func.call @last(%t) : (tensor<4xf32>) -> f32
          %next = arith.addf %a, %b : f32
          %more = arith.cmpf olt, %next, %limit : f32
          cf.cond_br %more, ^again(%next : f32), ^done
        ^done:
          return %next : f32";
    check(&with_tensor(body), 20.0, true);
}

#[test]
fn a_loop_of_any_kind_updates_its_tensor_without_a_copy() {
    let constants = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n%c4 = arith.constant 4 : index\n%y = arith.mulf %x, %x : f32";
    let update =
        "%new = tensor.insert %y into %old[%i] : tensor<4xf32>\n%next = arith.addi %i, %c1 : index";
    let loops = [
        format!("%r = scf.for %i = %c0 to %c4 step %c1 iter_args(%old = %t) -> tensor<4xf32> {{\n{update}\nscf.yield %new : tensor<4xf32>\n}}"),
        format!(
            "%end, %r = scf.while (%j = %c0, %u = %t) : (index, tensor<4xf32>) -> (index, tensor<4xf32>) {{
              %more = arith.cmpi ult, %j, %c4 : index
              scf.condition(%more) %j, %u : index, tensor<4xf32>
            }} do {{\n^bb0(%i: index, %old: tensor<4xf32>):\n{update}\nscf.yield %next, %new : index, tensor<4xf32>\n}}"
        ),
        format!(
            "cf.br ^head(%c0, %t : index, tensor<4xf32>)\n^head(%i: index, %old: tensor<4xf32>):
              %more = arith.cmpi ult, %i, %c4 : index
              cf.cond_br %more, ^body, ^exit(%old : tensor<4xf32>)
            ^body:\n{update}\ncf.br ^head(%next, %new : index, tensor<4xf32>)\n^exit(%r: tensor<4xf32>):"
        ),
    ];
    for repeated in loops {
        let source = with_tensor(&format!("{constants}\n{repeated}\n{RETURN_LAST}"));
        assert_eq!(allocations(&stock::to_llvm(), &source, 4.0), 1, "{repeated}");
    }
}

#[test]
fn tensors_beside_the_programs_own_buffers() {
    let helpers = "func.func @make(%x: f32) -> memref<4xf32> {
          %m = memref.alloc() : memref<4xf32>
          %t = func.call @filled(%x) : (f32) -> tensor<4xf32>
          %y = func.call @last(%t) : (tensor<4xf32>) -> f32
          linalg.fill ins(%y : f32) outs(%m : memref<4xf32>)
          return %m : memref<4xf32>
        }
        func.func @release(%m: memref<4xf32>) {
          memref.dealloc %m : memref<4xf32>
          return
        }";
    let body = "%c0 = arith.constant 0 : index
        %first = func.call @make(%x) : (f32) -> memref<4xf32>
        %second = func.call @make(%x) : (f32) -> memref<4xf32>
        %grown = memref.realloc %second : memref<4xf32> to memref<8xf32>
        %a = memref.load %first[%c0] : memref<4xf32>
        %b = memref.load %grown[%c0] : memref<8xf32>
        func.call @release(%first) : (memref<4xf32>) -> ()
        memref.dealloc %grown : memref<8xf32>
        %c = func.call @last(%t) : (tensor<4xf32>) -> f32
        %ab = arith.addf %a, %b : f32
        %abc = arith.addf %ab, %c : f32
        return %abc : f32";
    check(&(with_tensor(body) + helpers), 6.0, true);
}

#[test]
fn tensors_beside_ops_with_unknown_effects() {
    let body = "%a = func.call @last(%t) : (tensor<4xf32>) -> f32
        %slot = llvm.intr.stacksave : !llvm.ptr
        %b = llvm.call_intrinsic \"llvm.fabs.f32\"(%a) : (f32) -> f32
        llvm.intr.stackrestore %slot : !llvm.ptr
        return %b : f32";
    check(&with_tensor(body), 2.0, true);
}

#[test]
fn a_returned_memref_stays_the_programs_own_beside_a_tensors_buffer() {
    let helpers = "func.func @copied(%t: tensor<4xf32>) -> (memref<4xf32>, memref<4xf32>) {
          %b = bufferization.to_buffer %t read_only : tensor<4xf32> to memref<4xf32>
          %m = memref.alloc() : memref<4xf32>
          memref.copy %b, %m : memref<4xf32> to memref<4xf32>
          return %m, %m : memref<4xf32>, memref<4xf32>
        }
        func.func @exposed(%x: f32) -> memref<4xf32> {
          %t = func.call @filled(%x) : (f32) -> tensor<4xf32>
          %b = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32>
          return %b : memref<4xf32>
        }";
    let body = "%c0 = arith.constant 0 : index
        %m, %same = func.call @copied(%t) : (tensor<4xf32>) -> (memref<4xf32>, memref<4xf32>)
        %five = arith.constant 5.0 : f32
        %e = func.call @exposed(%five) : (f32) -> memref<4xf32>
        %a = memref.load %e[%c0] : memref<4xf32>
        memref.store %a, %same[%c0] : memref<4xf32>
        %b = memref.load %m[%c0] : memref<4xf32>
        memref.dealloc %m : memref<4xf32>
        return %b : f32";
    check(&(with_tensor(body) + helpers), 5.0, true);
}

#[test]
fn tensors_in_an_affine_loop_and_freed_by_hand() {
    let body = "%start = bufferization.alloc_tensor() copy(%t) : tensor<4xf32>
        %r = affine.for %i = 0 to 2 iter_args(%so_far = %start) -> tensor<4xf32> {
          %next = arith.addf %so_far, %so_far : tensor<4xf32>
          affine.yield %next : tensor<4xf32>
        }
        %v = func.call @last(%r) : (tensor<4xf32>) -> f32
        bufferization.dealloc_tensor %r : tensor<4xf32>
        return %v : f32";
    check(&with_tensor(body), 8.0, true);
}

#[test]
fn marking_before_a_step_that_bufferizes_frees_its_buffers() {
    let early =
        plan("expand-realloc, mark-own-buffers, one-shot-bufferize{bufferize-function-boundaries}");
    let source = with_tensor(&RETURN_LAST.replace("%r)", "%t)"));
    let text = optimised(&early.include(&stock::to_llvm()).unwrap(), &source);
    assert!(text.contains("llvm.call @free") && !text.contains("beaver."), "{text}");
}

#[test]
fn mlirs_own_deallocation_respects_the_marks() {
    let steps = "mark-own-buffers, one-shot-bufferize{bufferize-function-boundaries}, buffer-deallocation-pipeline";
    let body = "%m = memref.alloc() : memref<f32>
        memref.store %x, %m[] : memref<f32>
        %v = memref.load %m[] : memref<f32>
        memref.dealloc %m : memref<f32>
        return %v : f32";
    let whole = plan(steps).include(&stock::to_llvm()).unwrap();
    assert_eq!(allocations(&whole, &with_tensor(body), 2.0), 2);
}

#[test]
fn vectors() {
    let body = "%c0 = arith.constant 0 : index
        %c3 = arith.constant 3 : index
        %zero = arith.constant 0.0 : f32
        %mask = vector.create_mask %c3 : vector<4xi1>
        %v = vector.mask %mask { vector.transfer_read %t[%c0], %zero : tensor<4xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
        %square = vector.shape_cast %v : vector<4xf32> to vector<2x2xf32>
        %turned = vector.transpose %square, [1, 0] : vector<2x2xf32> to vector<2x2xf32>
        %product = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
            iterator_types = [\"parallel\", \"parallel\", \"reduction\"]} %square, %turned, %square : vector<2x2xf32>, vector<2x2xf32> into vector<2x2xf32>
        %sum = vector.multi_reduction <add>, %product, %zero [0, 1] : vector<2x2xf32> to f32
        return %sum : f32";
    check(&with_tensor(body), 26.0, true);
}

#[test]
fn math_affine_and_parallel_loops() {
    let source = "func.func @main(%x: f32) -> f32 {
          %m = memref.alloca() : memref<3xf32>
          %three = arith.constant 3 : i32
          %n = arith.fptosi %x : f32 to i32
          %power = math.ipowi %n, %three : i32
          %up = arith.ceildivsi %power, %three : i32
          %p = arith.sitofp %up : i32 to f32
          %e = math.erf %x : f32
          %h = math.tanh %x : f32
          %r = math.rsqrt %x : f32
          %c = math.cbrt %x : f32
          scf.forall (%i) in (3) { memref.store %p, %m[%i] : memref<3xf32> }
          %sum = affine.for %i = 0 to 3 iter_args(%s = %e) -> f32 {
            %v = affine.load %m[%i] : memref<3xf32>
            %next = arith.addf %s, %v : f32
            affine.yield %next : f32
          }
          %a = arith.addf %sum, %h : f32
          %b = math.fma %r, %c, %a : f32
          return %b : f32
        }";
    check(source, 9.0 + 0.995_322_3 + 2f32.tanh() + 2f32.cbrt() / 2f32.sqrt(), false);
}

#[test]
fn a_returned_tensor_never_aliases_an_argument() {
    let same =
        jit("func.func @same(%t: tensor<?xi32>) -> tensor<?xi32> { return %t : tensor<?xi32> }")
            .function::<fn(In<i32, 1>) -> Buffer<i32, 1>>("same")
            .unwrap();
    let argument = vec![1, 2, 3];
    // SAFETY: it only copies.
    let result = unsafe { same.try_call((&argument,)) }.unwrap();
    assert_ne!(result.as_ptr(), argument.as_ptr());
    assert_eq!(result[..], argument);
}
