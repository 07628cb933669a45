// A shrunk random program, on which `convert-to-llvm` folds a stride to a constant that it then leaves.
// Returns 0.
memref.global "private" @seen : memref<i32> = dense<0>
memref.global @zero : memref<i32> = dense<0>
func.func private @observe(%x: i32) {
  %seen = memref.get_global @seen : memref<i32>
  %old = memref.load %seen[] : memref<i32>
  %factor = arith.constant 31 : i32
  %shifted = arith.muli %old, %factor : i32
  %new = arith.addi %shifted, %x : i32
  memref.store %new, %seen[] : memref<i32>
  return
}
func.func private @observe102(%t: tensor<?x?xi32>) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%n0 = tensor.dim %t, %c0 : tensor<?x?xi32>
scf.for %i0 = %c0 to %n0 step %c1 {
%n1 = tensor.dim %t, %c1 : tensor<?x?xi32>
scf.for %i1 = %c0 to %n1 step %c1 {
%x = tensor.extract %t[%i0, %i1] : tensor<?x?xi32>
%y = arith.bitcast %x : i32 to i32
func.call @observe(%y) : (i32) -> ()
}
}
return
}
func.func @main() -> i32 {
%v1 = arith.constant 3 : index
%v2 = arith.constant 2 : index
%v3 = arith.constant 2 : index
%v4 = arith.constant 0 : index
%v5 = arith.constant 3 : index
%global6 = memref.get_global @zero : memref<i32>
%v7 = memref.load %global6[] : memref<i32>
%v8 = arith.constant 17 : i32
%v9 = arith.addi %v7, %v8 : i32
%v10 = tensor.empty() : tensor<3xi32>
%global11 = memref.get_global @zero : memref<i32>
%v12 = memref.load %global11[] : memref<i32>
%v13 = arith.constant 8 : i32
%v14 = arith.addi %v12, %v13 : i32
%v15 = linalg.fill ins(%v14 : i32) outs(%v10 : tensor<3xi32>) -> tensor<3xi32>
%v47, %v48, %v49 = scf.while (%v16 = %v4, %v17 = %v15) : (index, tensor<3xi32>) -> (index, tensor<2x?xi32>, tensor<?x?xi32>) {
%v18 = arith.index_castui %v16 : index to i32
%v19 = arith.constant 5 : index
%v20 = arith.constant 1 : index
%v21 = arith.constant 2 : index
%v22 = arith.constant 5 : index
%v23 = arith.constant 86 : i32
%v24 = arith.index_castui %v23 : i32 to index
%v25 = arith.remui %v24, %v22 : index
%v26 = arith.constant 1 : index
%v27 = arith.addi %v25, %v26 : index
%global28 = memref.get_global @zero : memref<i32>
%v29 = memref.load %global28[] : memref<i32>
%v30 = arith.constant 87 : i32
%v31 = arith.addi %v29, %v30 : i32
%v38 = tensor.generate %v27 {
^bb0(%v32: index, %v33: index):
%v34 = arith.addi %v32, %v33 : index
%v35 = arith.addi %v34, %v32 : index
%v36 = arith.index_castui %v35 : index to i32
%v37 = arith.addi %v36, %v31 : i32
tensor.yield %v37 : i32
} : tensor<2x?xi32>
%v39 = arith.cmpi ult, %v16, %v3 : index
%v40 = tensor.cast %v38 : tensor<2x?xi32> to tensor<?x?xi32>
scf.condition(%v39) %v16, %v38, %v40 : index, tensor<2x?xi32>, tensor<?x?xi32>
} do {
^bb0(%v41: index, %v42: tensor<2x?xi32>, %v43: tensor<?x?xi32>):
%v44 = arith.index_castui %v41 : index to i32
%v45 = arith.constant 1 : index
%v46 = arith.addi %v41, %v45 : index
scf.yield %v46, %v15 : index, tensor<3xi32>
}
%global50 = memref.get_global @zero : memref<i32>
%v51 = memref.load %global50[] : memref<i32>
%v52 = arith.constant 70 : i32
%v53 = arith.addi %v51, %v52 : i32
%v54 = arith.trunci %v53 : i32 to i1
%v111 = scf.if %v54 -> (tensor<2x?xi32>) {
%v55 = arith.constant 3 : index
%v56 = arith.constant 1 : index
%v57 = arith.constant 1 : index
%v109, %v110 = scf.index_switch %v57 -> tensor<2x?xi32>, tensor<3xi32>
case 0 {
scf.yield %v48, %v15 : tensor<2x?xi32>, tensor<3xi32>
}
case 1 {
%v108 = scf.execute_region -> (tensor<?x?xi32>) {
%v58 = arith.constant 3 : index
%global59 = memref.get_global @zero : memref<i32>
%v60 = memref.load %global59[] : memref<i32>
%v61 = arith.constant 78 : i32
%v62 = arith.addi %v60, %v61 : i32
%v63 = arith.index_castui %v62 : i32 to index
%v64 = arith.remui %v63, %v58 : index
%v65 = arith.constant 0 : index
%v66 = arith.addi %v64, %v65 : index
%v67 = arith.constant 0 : index
%v68 = arith.constant 2 : i32
cf.br ^head105(%v67, %v68, %v49, %v49 : index, i32, tensor<?x?xi32>, tensor<?x?xi32>)
^head105(%v69: index, %v70: i32, %v71: tensor<?x?xi32>, %v72: tensor<?x?xi32>):
%v73 = arith.index_castui %v69 : index to i32
%v74 = arith.cmpi ult, %v69, %v66 : index
cf.cond_br %v74, ^body105(%v69, %v49 : index, tensor<?x?xi32>), ^exit105(%v69, %v49 : index, tensor<?x?xi32>)
^body105(%v75: index, %v76: tensor<?x?xi32>):
%v77 = arith.index_castui %v75 : index to i32
%v78 = arith.constant 0 : index
%v79 = tensor.dim %v49, %v78 : tensor<?x?xi32>
%v80 = arith.constant 1 : index
%v81 = tensor.dim %v49, %v80 : tensor<?x?xi32>
%v82 = arith.index_castui %v77 : i32 to index
%v83 = arith.remui %v82, %v79 : index
%v84 = arith.subi %v79, %v83 : index
%v85 = arith.constant 2 : index
%v86 = arith.ceildivui %v84, %v85 : index
%v87 = arith.constant 89 : i32
%v88 = arith.index_castui %v87 : i32 to index
%v89 = arith.remui %v88, %v86 : index
%global90 = memref.get_global @zero : memref<i32>
%v91 = memref.load %global90[] : memref<i32>
%v92 = arith.constant 42 : i32
%v93 = arith.addi %v91, %v92 : i32
%v94 = arith.index_castui %v93 : i32 to index
%v95 = arith.remui %v94, %v81 : index
%v96 = arith.subi %v81, %v95 : index
%v97 = arith.constant 1 : index
%v98 = arith.ceildivui %v96, %v97 : index
%v99 = arith.index_castui %v77 : i32 to index
%v100 = arith.remui %v99, %v98 : index
%v101 = tensor.extract_slice %v49[%v83, %v95] [%v86, %v98] [2, 1] : tensor<?x?xi32> to tensor<?x?xi32>
func.call @observe102(%v101) : (tensor<?x?xi32>) -> ()
%v103 = arith.constant 1 : index
%v104 = arith.addi %v75, %v103 : index
cf.br ^head105(%v104, %v77, %v101, %v101 : index, i32, tensor<?x?xi32>, tensor<?x?xi32>)
^exit105(%v106: index, %v107: tensor<?x?xi32>):
scf.yield %v72 : tensor<?x?xi32>
}
scf.yield %v48, %v15 : tensor<2x?xi32>, tensor<3xi32>
}
default {
scf.yield %v48, %v15 : tensor<2x?xi32>, tensor<3xi32>
}
scf.yield %v109 : tensor<2x?xi32>
} else {
scf.yield %v48 : tensor<2x?xi32>
}
%seen = memref.get_global @seen : memref<i32>
%r = memref.load %seen[] : memref<i32>
return %r : i32
}
