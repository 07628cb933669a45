// Runs each task where it is launched, if the module's tasks use tensors.

// CHECK-NOT: async.
// CHECK: func.func private @double(%arg0: tensor<4xf32>) -> tensor<4xf32>
async.func private @double(%x: tensor<4xf32>) -> !async.value<tensor<4xf32>> {
  %sum = arith.addf %x, %x : tensor<4xf32>
  async.return %sum : tensor<4xf32>
}

// CHECK-LABEL: func @launch
// CHECK-NEXT: %[[DOUBLED:.*]] = call @double(%arg0)
// CHECK-NEXT: %[[NEGATED:.*]] = arith.negf %[[DOUBLED]]
// CHECK-NOT: async.
// CHECK: return %[[NEGATED]]
func.func @launch(%x: tensor<4xf32>) -> tensor<4xf32> {
  %doubled = async.call @double(%x) : (tensor<4xf32>) -> !async.value<tensor<4xf32>>
  %token, %task = async.execute (%doubled as %ready: !async.value<tensor<4xf32>>) -> !async.value<tensor<4xf32>> {
    %negated = arith.negf %ready : tensor<4xf32>
    async.yield %negated : tensor<4xf32>
  }
  %result = async.await %task : !async.value<tensor<4xf32>>
  return %result : tensor<4xf32>
}
