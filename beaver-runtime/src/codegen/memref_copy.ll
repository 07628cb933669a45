; Copies one strided memref to another. A line before this text declares the type %index.
; An unranked memref is a rank and a pointer to {allocated, aligned, offset, sizes.., strides..}.
define void @memrefCopy(%index %bytes, ptr %source, ptr %target) {
  %source.unranked = load {%index, ptr}, ptr %source
  %target.unranked = load {%index, ptr}, ptr %target
  %rank = extractvalue {%index, ptr} %source.unranked, 0
  %source.ranked = extractvalue {%index, ptr} %source.unranked, 1
  %target.ranked = extractvalue {%index, ptr} %target.unranked, 1
  %from = call ptr @beaver.copy.first(ptr %source.ranked, %index %bytes)
  %to = call ptr @beaver.copy.first(ptr %target.ranked, %index %bytes)
  %sizes = getelementptr {ptr, ptr, %index, [0 x %index]}, ptr %source.ranked, i32 0, i32 3
  %from.strides = getelementptr %index, ptr %sizes, %index %rank
  %to.strides = getelementptr {ptr, ptr, %index, [0 x %index]}, ptr %target.ranked, i32 0, i32 3, %index %rank
  call void @beaver.copy.axes(%index %bytes, %index %rank, ptr %sizes, ptr %from, ptr %from.strides, ptr %to, ptr %to.strides)
  ret void
}

define internal ptr @beaver.copy.first(ptr %ranked, %index %bytes) {
  %head = load {ptr, ptr, %index}, ptr %ranked
  %aligned = extractvalue {ptr, ptr, %index} %head, 1
  %offset = extractvalue {ptr, ptr, %index} %head, 2
  %skipped = mul %index %offset, %bytes
  %first = getelementptr i8, ptr %aligned, %index %skipped
  ret ptr %first
}

define internal void @beaver.copy.axes(%index %bytes, %index %rank, ptr %sizes, ptr %from, ptr %from.strides, ptr %to, ptr %to.strides) {
entry:
  %is.element = icmp eq %index %rank, 0
  br i1 %is.element, label %element, label %axis
element:
  call void @llvm.memmove(ptr %to, ptr %from, %index %bytes, i1 false)
  ret void
axis:
  %size = load %index, ptr %sizes
  %from.stride = load %index, ptr %from.strides
  %to.stride = load %index, ptr %to.strides
  %from.step = mul %index %from.stride, %bytes
  %to.step = mul %index %to.stride, %bytes
  %inner = sub %index %rank, 1
  %is.last = icmp eq %index %inner, 0
  %from.dense = icmp eq %index %from.stride, 1
  %to.dense = icmp eq %index %to.stride, 1
  %are.dense = and i1 %from.dense, %to.dense
  %is.row = and i1 %is.last, %are.dense
  br i1 %is.row, label %row, label %test
row:
  %row.bytes = mul %index %size, %bytes
  call void @llvm.memmove(ptr %to, ptr %from, %index %row.bytes, i1 false)
  ret void
test:
  %position = phi %index [0, %axis], [%next, %slice]
  %source = phi ptr [%from, %axis], [%source.next, %slice]
  %target = phi ptr [%to, %axis], [%target.next, %slice]
  %has.more = icmp slt %index %position, %size
  br i1 %has.more, label %slice, label %done
slice:
  %inner.sizes = getelementptr %index, ptr %sizes, i32 1
  %inner.from = getelementptr %index, ptr %from.strides, i32 1
  %inner.to = getelementptr %index, ptr %to.strides, i32 1
  call void @beaver.copy.axes(%index %bytes, %index %inner, ptr %inner.sizes, ptr %source, ptr %inner.from, ptr %target, ptr %inner.to)
  %next = add %index %position, 1
  %source.next = getelementptr i8, ptr %source, %index %from.step
  %target.next = getelementptr i8, ptr %target, %index %to.step
  br label %test
done:
  ret void
}
