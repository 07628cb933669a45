// A function with what most lowered kernels have: a buffer with its descriptor, loops, and arithmetic on vectors.
!buffer = !llvm.struct<(ptr, ptr)>
!row = vector<12xf32>

llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)
llvm.func @rehearsal(%x: f32, %from: !llvm.ptr, %count: i64) -> f32 {
  %zero = llvm.mlir.constant(0 : index) : i64
  %one = llvm.mlir.constant(1 : index) : i64
  %few = llvm.mlir.constant(3 : index) : i64
  %line = llvm.mlir.constant(64 : index) : i64
  %size = llvm.mlir.constant(4096 : index) : i64
  %memory = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
  %address = llvm.ptrtoint %memory : !llvm.ptr to i64
  %excess = llvm.urem %address, %line : i64
  %rounded = llvm.sub %address, %excess : i64
  %aligned = llvm.inttoptr %rounded : i64 to !llvm.ptr
  %blank = llvm.mlir.poison : !buffer
  %buffer = llvm.insertvalue %aligned, %blank[1] : !buffer
  %nothing = llvm.mlir.poison : !row
  %first = llvm.insertelement %x, %nothing[%zero : i64] : !row
  %spread = llvm.shufflevector %first, %nothing [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : !row
  llvm.br ^row(%zero : i64)
^row(%row: i64):
  %has_rows = llvm.icmp "slt" %row, %count : i64
  llvm.cond_br %has_rows, ^column(%zero, %spread : i64, !row), ^done
^column(%column: i64, %so_far: !row):
  %start = llvm.mul %row, %few : i64
  %index = llvm.add %start, %column : i64
  %source = llvm.getelementptr %from[%index] : (!llvm.ptr, i64) -> !llvm.ptr, f32
  %element = llvm.load %source {alignment = 4 : i64} : !llvm.ptr -> !row
  %product = llvm.fmul %element, %spread : !row
  %sum = llvm.fadd %so_far, %product : !row
  %next_column = llvm.add %column, %one : i64
  %has_columns = llvm.icmp "slt" %next_column, %few : i64
  llvm.cond_br %has_columns, ^column(%next_column, %sum : i64, !row), ^store
^store:
  %largest = llvm.intr.maximum(%sum, %spread) : (!row, !row) -> !row
  %elements = llvm.extractvalue %buffer[1] : !buffer
  %target = llvm.getelementptr %elements[%row] : (!llvm.ptr, i64) -> !llvm.ptr, !row
  llvm.store %largest, %target {alignment = 4 : i64} : !row, !llvm.ptr
  %next_row = llvm.add %row, %one : i64
  llvm.br ^row(%next_row : i64)
^done:
  %result = llvm.load %aligned : !llvm.ptr -> f32
  llvm.call @free(%memory) : (!llvm.ptr) -> ()
  llvm.return %result : f32
}
