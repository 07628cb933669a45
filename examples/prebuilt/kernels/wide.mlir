// Values that fit no one register, and functions that say how they are called.

func.func @square(%x: i128) -> i128 {
  %y = arith.muli %x, %x : i128
  return %y : i128
}

func.func @mix(%a: f16, %b: bf16) -> f32 {
  %x = arith.extf %a : f16 to f32
  %y = arith.extf %b : bf16 to f32
  %sum = arith.addf %x, %y : f32
  return %sum : f32
}

func.func @turn(%z: complex<f32>) -> complex<f32> {
  %square = complex.mul %z, %z : complex<f32>
  return %square : complex<f32>
}

!particle = !llvm.struct<(i1, f64, array<3 x i16>)>
func.func @fatten(%particle: !particle) -> !particle {
  %mass = llvm.extractvalue %particle[1] : !particle
  %twice = arith.addf %mass, %mass : f64
  %heavier = llvm.insertvalue %twice, %particle[1] : !particle
  return %heavier : !particle
}

func.func @double(%x: tensor<?xf16>) -> tensor<?xf16> {
  %y = arith.addf %x, %x : tensor<?xf16>
  return %y : tensor<?xf16>
}

func.func @conjugate(%numbers: memref<2xcomplex<f64>>) {
  affine.for %i = 0 to 2 {
    %z = affine.load %numbers[%i] : memref<2xcomplex<f64>>
    %mirrored = complex.conj %z : complex<f64>
    affine.store %mirrored, %numbers[%i] : memref<2xcomplex<f64>>
  }
  return
}

func.func @square_lanes(%vectors: memref<?xvector<8xf32>>) {
  %v = affine.load %vectors[0] : memref<?xvector<8xf32>>
  %squares = arith.mulf %v, %v : vector<8xf32>
  affine.store %squares, %vectors[0] : memref<?xvector<8xf32>>
  return
}

func.func @as_it_is(%any: memref<*xi32>) -> memref<*xi32> {
  return %any : memref<*xi32>
}

llvm.func @extended(%signed: i8 {llvm.signext}, %unsigned: i8 {llvm.zeroext}) -> i32 {
  %a = llvm.sext %signed : i8 to i32
  %b = llvm.zext %unsigned : i8 to i32
  %sum = llvm.add %a, %b : i32
  llvm.return %sum : i32
}

llvm.func @last_of_copy(%copy: !llvm.ptr {llvm.byval = !llvm.array<4 x i64>}) -> i64 {
  %address = llvm.getelementptr %copy[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %last = llvm.load %address : !llvm.ptr -> i64
  llvm.store volatile %last, %copy : i64, !llvm.ptr
  llvm.return %last : i64
}

llvm.func tailcc @difference(%a: i64, %b: i64) -> i64 {
  %difference = llvm.sub %a, %b : i64
  llvm.return %difference : i64
}
