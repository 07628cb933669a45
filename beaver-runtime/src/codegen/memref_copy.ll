; Copies one strided memref to another. INDEX stands for the type of an index.
; An unranked memref is a rank and a pointer to {allocated, aligned, offset, sizes.., strides..}.
define void @memrefCopy(INDEX %bytes, ptr %source, ptr %target) {
  %source.unranked = load {INDEX, ptr}, ptr %source
  %target.unranked = load {INDEX, ptr}, ptr %target
  %rank = extractvalue {INDEX, ptr} %source.unranked, 0
  %source.ranked = extractvalue {INDEX, ptr} %source.unranked, 1
  %target.ranked = extractvalue {INDEX, ptr} %target.unranked, 1
  %from = call ptr @beaver.copy.first(ptr %source.ranked, INDEX %bytes)
  %to = call ptr @beaver.copy.first(ptr %target.ranked, INDEX %bytes)
  %sizes = getelementptr {ptr, ptr, INDEX, [0 x INDEX]}, ptr %source.ranked, i32 0, i32 3
  %from.strides = getelementptr INDEX, ptr %sizes, INDEX %rank
  %to.strides = getelementptr {ptr, ptr, INDEX, [0 x INDEX]}, ptr %target.ranked, i32 0, i32 3, INDEX %rank
  call void @beaver.copy.axes(INDEX %bytes, INDEX %rank, ptr %sizes, ptr %from, ptr %from.strides, ptr %to, ptr %to.strides)
  ret void
}

define internal ptr @beaver.copy.first(ptr %ranked, INDEX %bytes) {
  %head = load {ptr, ptr, INDEX}, ptr %ranked
  %aligned = extractvalue {ptr, ptr, INDEX} %head, 1
  %offset = extractvalue {ptr, ptr, INDEX} %head, 2
  %skipped = mul INDEX %offset, %bytes
  %first = getelementptr i8, ptr %aligned, INDEX %skipped
  ret ptr %first
}

define internal void @beaver.copy.axes(INDEX %bytes, INDEX %rank, ptr %sizes, ptr %from, ptr %from.strides, ptr %to, ptr %to.strides) {
entry:
  %is.element = icmp eq INDEX %rank, 0
  br i1 %is.element, label %element, label %axis
element:
  call void @llvm.memmove.p0.p0.INDEX(ptr %to, ptr %from, INDEX %bytes, i1 false)
  ret void
axis:
  %size = load INDEX, ptr %sizes
  %from.stride = load INDEX, ptr %from.strides
  %to.stride = load INDEX, ptr %to.strides
  %from.step = mul INDEX %from.stride, %bytes
  %to.step = mul INDEX %to.stride, %bytes
  %inner = sub INDEX %rank, 1
  %is.last = icmp eq INDEX %inner, 0
  %from.dense = icmp eq INDEX %from.stride, 1
  %to.dense = icmp eq INDEX %to.stride, 1
  %are.dense = and i1 %from.dense, %to.dense
  %is.row = and i1 %is.last, %are.dense
  br i1 %is.row, label %row, label %test
row:
  %row.bytes = mul INDEX %size, %bytes
  call void @llvm.memmove.p0.p0.INDEX(ptr %to, ptr %from, INDEX %row.bytes, i1 false)
  ret void
test:
  %position = phi INDEX [0, %axis], [%next, %slice]
  %source = phi ptr [%from, %axis], [%source.next, %slice]
  %target = phi ptr [%to, %axis], [%target.next, %slice]
  %has.more = icmp slt INDEX %position, %size
  br i1 %has.more, label %slice, label %done
slice:
  %inner.sizes = getelementptr INDEX, ptr %sizes, i32 1
  %inner.from = getelementptr INDEX, ptr %from.strides, i32 1
  %inner.to = getelementptr INDEX, ptr %to.strides, i32 1
  call void @beaver.copy.axes(INDEX %bytes, INDEX %inner, ptr %inner.sizes, ptr %source, ptr %inner.from, ptr %target, ptr %inner.to)
  %next = add INDEX %position, 1
  %source.next = getelementptr i8, ptr %source, INDEX %from.step
  %target.next = getelementptr i8, ptr %target, INDEX %to.step
  br label %test
done:
  ret void
}
