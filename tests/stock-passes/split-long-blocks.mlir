// Starts a new block after every 32 ops with regions. In a loop, those blocks need an op around them.

func.func private @g()

// CHECK-LABEL: func.func @long
// CHECK: %[[NEXT:.*]] = scf.execute_region -> index
// CHECK-COUNT-32: scf.if
// CHECK: cf.br ^bb1
// CHECK: scf.if
// CHECK: scf.yield %[[NEXT]] : index
func.func @long(%c: i1, %n: index) -> index {
  %last = scf.for %i = %n to %n step %n iter_args(%so_far = %n) -> index {
    %next = arith.addi %so_far, %i : index
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.if %c { func.call @g() : () -> () }
    scf.yield %next : index
  }
  return %last : index
}
