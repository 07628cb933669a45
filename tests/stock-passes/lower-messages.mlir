// Lowers the ops that print a text, with one global for each text.

// CHECK-DAG: llvm.mlir.global private constant @message_2("too far\00")
// CHECK-DAG: llvm.mlir.global private constant @message_3("a \22b\22\0A\00")
// CHECK-DAG: llvm.func @puts(!llvm.ptr)
// CHECK-DAG: llvm.func @abort()
// CHECK-LABEL: func.func @message_1
// CHECK: llvm.call @printString
// CHECK-COUNT-2: cf.cond_br
// CHECK-COUNT-2: llvm.mlir.addressof @message_2
// CHECK: llvm.call @abort()
// CHECK-NEXT: llvm.unreachable
func.func @message_1(%first: i1, %second: i1) {
  vector.print str "a \"b\"\n"
  cf.assert %first, "too far"
  cf.assert %second, "too far"
  return
}
