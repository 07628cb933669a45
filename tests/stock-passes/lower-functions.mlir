// A declared function, with its calls and its returns, becomes one of `func`.

// CHECK-LABEL: func.func private @same(%arg0: tensor<2xf32> {llvm.noundef}) -> tensor<2xf32>
// CHECK-NEXT: return %arg0
lang.func private @same(%x: tensor<2xf32> {llvm.noundef}) -> tensor<2xf32> {
  lang.ret %x : (tensor<2xf32>) -> ()
}

// CHECK-LABEL: func.func @caller
// CHECK-NEXT: %[[SAME:.*]] = call @same(%arg0)
// CHECK-NEXT: return %[[SAME]]
lang.func @caller(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = lang.call %x {callee = @same} : (tensor<2xf32>) -> tensor<2xf32>
  lang.ret %0 : (tensor<2xf32>) -> ()
}
