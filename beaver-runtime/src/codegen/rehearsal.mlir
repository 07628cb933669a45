// A function with what most kernels have: a buffer, a nest of loops, and arithmetic on vectors.
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)
llvm.func @rehearsal(%x: f32, %from: !llvm.ptr, %count: i64) -> f32 {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %size = llvm.mlir.constant(4096 : i64) : i64
  %buffer = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
  %nothing = llvm.mlir.poison : vector<8xf32>
  %first = llvm.insertelement %x, %nothing[%zero : i64] : vector<8xf32>
  %spread = llvm.shufflevector %first, %nothing [0, 0, 0, 0, 0, 0, 0, 0] : vector<8xf32>
  llvm.br ^row(%zero : i64)
^row(%row: i64):
  llvm.br ^column(%zero, %spread : i64, vector<8xf32>)
^column(%column: i64, %so_far: vector<8xf32>):
  %index = llvm.add %row, %column : i64
  %source = llvm.getelementptr %from[%index] : (!llvm.ptr, i64) -> !llvm.ptr, vector<8xf32>
  %element = llvm.load %source : !llvm.ptr -> vector<8xf32>
  %product = llvm.fmul %element, %spread : vector<8xf32>
  %sum = llvm.fadd %so_far, %product : vector<8xf32>
  %next_column = llvm.add %column, %one : i64
  %has_columns = llvm.icmp "slt" %next_column, %count : i64
  llvm.cond_br %has_columns, ^column(%next_column, %sum : i64, vector<8xf32>), ^store
^store:
  %target = llvm.getelementptr %buffer[%row] : (!llvm.ptr, i64) -> !llvm.ptr, vector<8xf32>
  llvm.store %sum, %target : vector<8xf32>, !llvm.ptr
  %next_row = llvm.add %row, %one : i64
  %has_rows = llvm.icmp "slt" %next_row, %count : i64
  llvm.cond_br %has_rows, ^row(%next_row : i64), ^done
^done:
  %result = llvm.load %buffer : !llvm.ptr -> f32
  llvm.call @free(%buffer) : (!llvm.ptr) -> ()
  llvm.return %result : f32
}
