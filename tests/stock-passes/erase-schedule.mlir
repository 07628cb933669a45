// Erases the Transform ops that are embedded in a program, and keeps the rest.

// CHECK-NOT: transform.named_sequence
// CHECK: func.func @kept
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
  func.func @kept() {
    return
  }
}
