//! Ops that slice, reshape, read and write tensors and memrefs.

use super::function::{Function, Link, require};
use super::types::{Element, Kind, Size, Type, Value, list};

pub(super) const SLICES: &[Link] = &[slice, slice, insert_slice, insert_slice, cast, pad];
pub(super) const SHAPES: &[Link] = &[expand, expand, collapse, collapse, cast, reshape];
pub(super) const ELEMENTS: &[Link] =
    &[read, write, size, generate, from_elements, concat, pad, cast, copy_tensor];
pub(super) const VIEWS: &[Link] =
    &[slice, slice, cast, expand, collapse, reinterpret, read, write, size, copy_memref];

pub(super) fn dialect(value: &Value) -> Option<&'static str> {
    match value.ty.kind {
        Kind::Tensor => Some("tensor"),
        Kind::Memref => Some("memref"),
        _ => None,
    }
}

pub(super) fn is_tensor(value: &Value) -> Option<()> {
    require(value.ty.kind == Kind::Tensor)
}

pub(super) fn loosened(f: &mut Function, ty: &Type) -> Type {
    ty.shaped(ty.sizes().into_iter().map(|size| f.maybe_dynamic(size)).collect())
}

fn cast(f: &mut Function, value: &Value) -> Option<Value> {
    let dialect = dialect(value)?;
    let mut ty = loosened(f, &value.ty);
    if value.ty.layout.is_some() || (dialect == "memref" && f.one_in(3)) {
        let (strides, offset) = value.ty.strides_and_offset();
        ty.layout = Some((
            strides.iter().map(|stride| f.maybe_dynamic(stride.value)).collect(),
            f.maybe_dynamic(offset.value),
        ));
    }
    Some(f.cast(&format!("{dialect}.cast"), value, &ty))
}

/// The three lists of a slice of `whole`, and the slice's type, which may lack some axes of size 1.
fn window(f: &mut Function, whole: &Type) -> (String, Type) {
    let mut offsets = Vec::new();
    let mut sizes = Vec::new();
    let mut steps = Vec::new();
    for extent in whole.sizes() {
        let size = if extent == 0 || f.one_in(30) {
            0
        } else if f.one_in(3) {
            extent
        } else {
            1 + f.below(extent)
        };
        let step = if 2 * size <= extent + 1 && f.one_in(3) { 2 } else { 1 };
        let offset = f.below(extent.saturating_sub(size.saturating_sub(1) * step));
        // The verifier wants even an empty slice to start inside.
        offsets.push(if extent == 0 {
            Size { value: 0, is_dynamic: true }
        } else {
            f.maybe_dynamic(offset)
        });
        sizes.push(f.maybe_dynamic(size));
        steps.push(if f.one_in(2) { step.into() } else { f.maybe_dynamic(step) });
    }
    let kept =
        Vec::from_iter((0..whole.rank()).filter(|axis| sizes[*axis] != 1.into() || !f.one_in(3)));
    let mut ty = whole.shaped(kept.iter().map(|axis| sizes[*axis]).collect());
    if whole.kind == Kind::Memref {
        let (strides, start) = whole.strides_and_offset();
        // MLIR knows that a product with zero is zero.
        let times = |left: Size, right: Size| {
            if left == 0.into() || right == 0.into() { 0.into() } else { left * right }
        };
        let offset = offsets
            .iter()
            .zip(&strides)
            .fold(start, |sum, (offset, stride)| sum + times(*offset, *stride));
        ty.layout =
            Some((kept.iter().map(|axis| times(strides[*axis], steps[*axis])).collect(), offset));
    }
    ([offsets, sizes, steps].map(|numbers| f.mixed_list(&numbers)).join(" "), ty)
}

/// A buffer with no elements has strides of zero, which a layout cannot spell.
fn has_strides(value: &Value) -> Option<()> {
    require(value.ty.kind == Kind::Tensor || value.ty.count() > 0)
}

fn slice(f: &mut Function, value: &Value) -> Option<Value> {
    has_strides(value)?;
    let op = if dialect(value)? == "tensor" { "tensor.extract_slice" } else { "memref.subview" };
    let (lists, ty) = window(f, &value.ty);
    Some(f.op(&ty, format!("{op} {value}{lists} : {} to {ty}", value.ty)))
}

fn insert_slice(f: &mut Function, value: &Value) -> Option<Value> {
    is_tensor(value)?;
    let (part, whole, lists) = if f.one_in(2) {
        let (lists, ty) = window(f, &value.ty);
        let part = match f.below(3) {
            0 => f.op(&ty, format!("tensor.extract_slice {value}{lists} : {} to {ty}", value.ty)),
            _ => f.operand(&ty),
        };
        (f.vary(&part), value.clone(), lists)
    } else {
        let mut sizes = value.ty.shape.clone();
        if f.one_in(3) {
            sizes.insert(f.below(sizes.len() + 1), 1.into());
        }
        let steps = Vec::from_iter(sizes.iter().map(|_| Size::from(f.pick(&[1, 1, 1, 2]))));
        let offsets = Vec::from_iter(sizes.iter().map(|_| {
            let offset = f.below(3) / 2;
            f.maybe_dynamic(offset)
        }));
        let extent =
            |axis: usize| offsets[axis].value + (sizes[axis].value * steps[axis].value).max(1);
        let ty = loosened(f, &value.ty.sized(&Vec::from_iter((0..sizes.len()).map(extent))));
        require(ty.count() <= 64)?;
        (
            value.clone(),
            f.operand(&ty),
            [offsets, sizes, steps].map(|numbers| f.mixed_list(&numbers)).join(" "),
        )
    };
    Some(f.op(
        &whole.ty,
        format!("tensor.insert_slice {part} into {whole}{lists} : {} into {}", part.ty, whole.ty),
    ))
}

fn groups(lengths: &[usize]) -> String {
    let mut axes = 0..;
    format!(
        "[{}]",
        list(lengths.iter().map(|length| format!("[{}]", list(axes.by_ref().take(*length)))))
    )
}

fn expand(f: &mut Function, value: &Value) -> Option<Value> {
    if value.ty.layout.is_some() {
        return None;
    }
    let dialect = dialect(value)?;
    let mut shape = Vec::new();
    let mut lengths = Vec::new();
    for size in &value.ty.shape {
        let factors = f.factors(size.value);
        let chosen = f.below(factors.len());
        shape.extend(factors.iter().enumerate().map(|(axis, value)| Size {
            value: *value,
            is_dynamic: size.is_dynamic && (axis == chosen || f.one_in(4)),
        }));
        lengths.push(factors.len());
    }
    if shape.is_empty() {
        shape.resize(1 + f.below(2), 1.into());
    }
    let sizes = f.mixed_list(&shape);
    let ty = value.ty.shaped(shape);
    Some(f.op(
        &ty,
        format!(
            "{dialect}.expand_shape {value} {} output_shape {sizes} : {} into {ty}",
            groups(&lengths),
            value.ty
        ),
    ))
}

fn collapse(f: &mut Function, value: &Value) -> Option<Value> {
    if value.ty.layout.is_some() {
        return None;
    }
    let dialect = dialect(value)?;
    let mut shape = Vec::new();
    let mut lengths = Vec::new();
    let mut rest = if value.ty.is_plain() && value.ty.count() == 1 && f.one_in(2) {
        &[]
    } else {
        &value.ty.shape[..]
    };
    while !rest.is_empty() {
        let group = rest.split_off(..1 + f.below(rest.len()))?;
        shape.push(group.iter().fold(1.into(), |product: Size, size| product * *size));
        lengths.push(group.len());
    }
    let ty = value.ty.shaped(shape);
    Some(f.op(
        &ty,
        format!("{dialect}.collapse_shape {value} {} : {} into {ty}", groups(&lengths), value.ty),
    ))
}

fn reshape(f: &mut Function, value: &Value) -> Option<Value> {
    is_tensor(value)?;
    let sizes = f.factors(value.ty.count());
    let elements = list(sizes.iter().map(|size| f.index(size)));
    let ty = loosened(f, &value.ty.sized(&sizes));
    let list_type = Type::new(Kind::Tensor, Element::Index, &[sizes.len()]);
    let shape = f.op(&list_type, format!("tensor.from_elements {elements} : {list_type}"));
    Some(
        f.op(&ty, format!("tensor.reshape {value}({shape}) : ({}, {list_type}) -> {ty}", value.ty)),
    )
}

fn reinterpret(f: &mut Function, value: &Value) -> Option<Value> {
    require(value.ty.kind == Kind::Memref && value.ty.layout.is_none() && value.ty.count() > 0)?;
    let offset = f.below(value.ty.count());
    let plain = value.ty.sized(&f.factors(value.ty.count() - offset));
    let strides = Vec::from_iter(
        plain.strides_and_offset().0.iter().map(|stride| f.maybe_dynamic(stride.value)),
    );
    let offset = f.maybe_dynamic(offset);
    let mut ty = loosened(f, &plain);
    let lists = format!(
        "offset: {}, sizes: {}, strides: {}",
        f.mixed_list(&[offset]),
        f.mixed_list(&ty.shape),
        f.mixed_list(&strides)
    );
    ty.layout = Some((strides, offset));
    Some(f.op(&ty, format!("memref.reinterpret_cast {value} to {lists} : {} to {ty}", value.ty)))
}

/// The block of an op that computes each element of `ty` from its indices.
fn elements_block(f: &mut Function, ty: &Type, element: &Value) -> String {
    let indices = Vec::from_iter((0..ty.rank()).map(|_| f.fresh(&Element::Index.scalar())));
    let body = f.region(&[], |f| {
        let uses_index = !indices.is_empty() && ty.element.is_integer() && f.one_in(3);
        let element = if uses_index {
            let index = f.pick(&indices);
            f.cast("arith.index_cast", &index, &element.ty)
        } else {
            element.clone()
        };
        format!("tensor.yield {}", element.typed())
    });
    format!("{{\n  ^bb0({}):\n{body}  }}", list(indices.iter().map(Value::typed)))
}

fn pad(f: &mut Function, value: &Value) -> Option<Value> {
    is_tensor(value).filter(|()| value.ty.rank() > 0)?;
    let [low, high] = [(); 2].map(|()| {
        Vec::from_iter(value.ty.shape.iter().map(|_| {
            let amount = f.pick(&[0, 0, 1, 2]);
            f.maybe_dynamic(amount)
        }))
    });
    let ty = value.ty.shaped(
        (0..value.ty.rank()).map(|axis| low[axis] + value.ty.shape[axis] + high[axis]).collect(),
    );
    let scalar = ty.element.scalar();
    let padding = match f.earlier(|other| *other == scalar) {
        Some(earlier) if f.one_in(2) => earlier,
        _ => f.operand(&scalar),
    };
    let low = f.mixed_list(&low);
    let high = f.mixed_list(&high);
    let flag = if f.one_in(6) { " nofold" } else { "" };
    let block = elements_block(f, &ty, &padding);
    Some(f.op(
        &ty,
        format!("tensor.pad {value}{flag} low{low} high{high} {block} : {} to {ty}", value.ty),
    ))
}

fn generate(f: &mut Function, value: &Value) -> Option<Value> {
    require(value.ty.kind == Kind::Scalar)?;
    let rank = 1 + f.below(2);
    let plain = Type::new(Kind::Tensor, value.ty.element, &f.sizes(Kind::Tensor, rank));
    let ty = loosened(f, &plain);
    let sizes = f.dynamic_sizes(&ty);
    let block = elements_block(f, &ty, value);
    Some(f.op(&ty, format!("tensor.generate {sizes} {block} : {ty}")))
}

fn from_elements(f: &mut Function, value: &Value) -> Option<Value> {
    require(value.ty.kind == Kind::Scalar)?;
    let mut elements = Vec::from_iter((0..f.pick(&[0, 1, 3])).map(|_| f.operand(&value.ty)));
    elements.insert(f.below(elements.len() + 1), value.clone());
    let ty = Type::new(Kind::Tensor, value.ty.element, &f.factors(elements.len()));
    Some(f.op(&ty, format!("tensor.from_elements {} : {ty}", list(elements))))
}

fn concat(f: &mut Function, value: &Value) -> Option<Value> {
    is_tensor(value).filter(|()| value.ty.rank() > 0)?;
    let axis = f.below(value.ty.rank());
    let mut sizes = value.ty.sizes();
    let mut parts = vec![value.clone()];
    for _ in 0..f.below(3) {
        sizes[axis] = f.size(Kind::Tensor);
        let ty = loosened(f, &value.ty.sized(&sizes));
        parts.insert(f.below(parts.len() + 1), f.operand(&ty));
    }
    sizes[axis] = parts.iter().map(|part| part.ty.shape[axis].value).sum();
    let ty = loosened(f, &value.ty.sized(&sizes));
    let types = list(parts.iter().map(|part| &part.ty));
    Some(f.op(&ty, format!("tensor.concat dim({axis}) {} : ({types}) -> {ty}", list(&parts))))
}

fn read(f: &mut Function, value: &Value) -> Option<Value> {
    let op = if dialect(value)? == "tensor" { "tensor.extract" } else { "memref.load" };
    let position = f.position(&value.ty.sizes())?;
    Some(f.op(&value.ty.element.scalar(), format!("{op} {value}[{position}] : {}", value.ty)))
}

fn write(f: &mut Function, value: &Value) -> Option<Value> {
    let dialect = dialect(value)?;
    let ty = &value.ty;
    let position = f.position(&ty.sizes())?;
    let element = f.operand(&ty.element.scalar());
    if dialect == "tensor" {
        return Some(f.op(ty, format!("tensor.insert {element} into {value}[{position}] : {ty}")));
    }
    f.line(format!("memref.store {element}, {value}[{position}] : {ty}"));
    Some(value.clone())
}

fn size(f: &mut Function, value: &Value) -> Option<Value> {
    if value.ty.rank() == 0 {
        return None;
    }
    let dialect = dialect(value)?;
    let axis = f.below(value.ty.rank());
    let axis = f.index(axis);
    Some(f.op(&axis.ty, format!("{dialect}.dim {value}, {axis} : {}", value.ty)))
}

fn copy_tensor(f: &mut Function, value: &Value) -> Option<Value> {
    is_tensor(value)?;
    let ty = &value.ty;
    Some(match f.below(3) {
        0 => f.op(ty, format!("bufferization.alloc_tensor() copy({value}) : {ty}")),
        1 => {
            let empty = f.empty(ty);
            f.op(ty, format!("bufferization.materialize_in_destination {value} in {empty} : ({ty}, {ty}) -> {ty}"))
        }
        _ => {
            let memref = Type { kind: Kind::Memref, ..ty.clone() };
            let buffer = f.op(
                &memref,
                format!("bufferization.to_buffer {value} read_only : {ty} to {memref}"),
            );
            return if f.one_in(3) { size(f, &buffer) } else { read(f, &buffer) };
        }
    })
}

pub(super) fn copy_into(f: &mut Function, source: &Value, target: Value) -> Value {
    f.line(format!("memref.copy {source}, {target} : {} to {}", source.ty, target.ty));
    target
}

fn copy_memref(f: &mut Function, value: &Value) -> Option<Value> {
    require(value.ty.kind == Kind::Memref)?;
    let ty = loosened(f, &value.ty);
    Some(match f.below(4) {
        0 => {
            let source = f.operand(&ty);
            copy_into(f, &source, value.clone())
        }
        1 => copy_into(f, value, value.clone()),
        _ => {
            let op = f.word("alloc alloca");
            let sizes = f.dynamic_sizes(&ty);
            let target = f.op(&ty, format!("memref.{op}({sizes}) : {ty}"));
            copy_into(f, value, target)
        }
    })
}
