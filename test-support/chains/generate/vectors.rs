//! Ops that move, reduce, read and write the lanes of vectors.

use super::function::{Function, Link, require};
use super::types::{BOOL, Element, I32, INTEGERS, Kind, Type, Value, list, map};

pub(super) const MOVES: &[Link] = &[
    broadcast,
    shape_cast,
    transpose,
    extract,
    insert,
    extract_slice,
    insert_slice,
    shuffle,
    elements,
    regroup,
];
pub(super) const REDUCTIONS: &[Link] =
    &[reduce, reduce_axes, contract, outer_product, scan, broadcast, transpose];
pub(super) const TRANSFERS: &[Link] =
    &[transfer_write, transfer_write, transfer_read, transfer_read];
pub(super) const MEMORY: &[Link] = &[load, store];

fn vector_rank(value: &Value) -> Option<usize> {
    (value.ty.kind == Kind::Vector).then_some(value.ty.rank())
}

fn vector(value: &Value, sizes: &[usize]) -> Type {
    Type::new(Kind::Vector, value.ty.element, sizes)
}

fn vector_or_scalar(value: &Value, sizes: &[usize]) -> Type {
    if sizes.is_empty() { value.ty.element.scalar() } else { vector(value, sizes) }
}

fn broadcast(f: &mut Function, value: &Value) -> Option<Value> {
    require(matches!(value.ty.kind, Kind::Scalar | Kind::Vector))?;
    let added = f.below(3);
    let mut sizes = f.sizes(Kind::Vector, added);
    sizes.extend(
        value
            .ty
            .sizes()
            .into_iter()
            .map(|size| if size == 1 { f.size(Kind::Vector) } else { size }),
    );
    Some(f.cast("vector.broadcast", value, &vector(value, &sizes)))
}

fn shape_cast(f: &mut Function, value: &Value) -> Option<Value> {
    vector_rank(value)?;
    let sizes = if f.one_in(3) {
        value.ty.sizes().into_iter().filter(|size| *size != 1).collect()
    } else {
        f.factors(value.ty.count())
    };
    Some(f.cast("vector.shape_cast", value, &vector(value, &sizes)))
}

fn transpose(f: &mut Function, value: &Value) -> Option<Value> {
    let order = f.permutation(vector_rank(value).filter(|rank| *rank > 0)?);
    let ty = value.ty.shaped(order.iter().map(|axis| value.ty.shape[*axis]).collect());
    Some(f.op(&ty, format!("vector.transpose {value}, [{}] : {} to {ty}", list(order), value.ty)))
}

/// Only the lanes of the last axis can be chosen at run time.
fn position(f: &mut Function, sizes: &[usize], is_lane: bool) -> String {
    let index = |(axis, size): (usize, &usize)| {
        let index = f.below(*size);
        if is_lane && axis + 1 == sizes.len() && f.one_in(4) {
            f.index(index).name
        } else {
            index.to_string()
        }
    };
    list(sizes.iter().enumerate().map(index))
}

fn extract(f: &mut Function, value: &Value) -> Option<Value> {
    let rank = vector_rank(value)?;
    let sizes = value.ty.sizes();
    let (outer, inner) = sizes.split_at(rank.min(1 + f.below(rank)));
    let position = position(f, outer, inner.is_empty());
    let ty = vector_or_scalar(value, inner);
    Some(f.op(&ty, format!("vector.extract {value}[{position}] : {ty} from {}", value.ty)))
}

fn insert(f: &mut Function, value: &Value) -> Option<Value> {
    let sizes = value.ty.sizes();
    let (part, whole) = match value.ty.kind {
        Kind::Vector if sizes.is_empty() || f.one_in(2) => {
            let outer = sizes.len().min(1 + f.below(sizes.len()));
            (f.operand(&vector_or_scalar(value, &sizes[outer..])), value.clone())
        }
        Kind::Vector | Kind::Scalar => {
            let added = 1 + f.below(2);
            let ty = vector(value, &[f.sizes(Kind::Vector, added), sizes].concat());
            require(ty.count() <= 64)?;
            (value.clone(), f.operand(&ty))
        }
        _ => return None,
    };
    let position = position(
        f,
        &whole.ty.sizes()[..whole.ty.rank() - part.ty.rank()],
        part.ty.kind == Kind::Scalar,
    );
    Some(f.op(
        &whole.ty,
        format!("vector.insert {part}, {whole}[{position}] : {} into {}", part.ty, whole.ty),
    ))
}

fn extract_slice(f: &mut Function, value: &Value) -> Option<Value> {
    let count = 1 + f.below(vector_rank(value).filter(|rank| *rank > 0)?);
    let mut sizes = value.ty.sizes();
    let mut offsets = Vec::new();
    for size in &mut sizes[..count] {
        let kept = 1 + f.below(*size);
        offsets.push(f.below(*size - kept + 1));
        *size = kept;
    }
    let attributes = format!(
        "offsets = [{}], sizes = [{}], strides = [{}]",
        list(offsets),
        list(&sizes[..count]),
        list(vec![1; count])
    );
    let ty = vector(value, &sizes);
    Some(f.op(
        &ty,
        format!("vector.extract_strided_slice {value} {{{attributes}}} : {} to {ty}", value.ty),
    ))
}

fn insert_slice(f: &mut Function, value: &Value) -> Option<Value> {
    let rank = vector_rank(value).filter(|rank| *rank > 0)?;
    let sizes = value.ty.sizes();
    let (part, whole) = if f.one_in(2) {
        let first = f.below(rank);
        let sizes = Vec::from_iter(sizes[first..].iter().map(|size| 1 + f.below(*size)));
        (f.operand(&vector(value, &sizes)), value.clone())
    } else {
        let added = f.below(2);
        let ty = vector(
            value,
            &[f.sizes(Kind::Vector, added), sizes.iter().map(|size| size + f.below(3)).collect()]
                .concat(),
        );
        require(ty.count() <= 64)?;
        (value.clone(), f.operand(&ty))
    };
    let taken = [vec![1; whole.ty.rank() - part.ty.rank()], part.ty.sizes()].concat();
    let offsets =
        list(whole.ty.sizes().iter().zip(taken).map(|(size, taken)| f.below(size - taken + 1)));
    let attributes =
        format!("offsets = [{offsets}], strides = [{}]", list(vec![1; part.ty.rank()]));
    Some(f.op(
        &whole.ty,
        format!(
            "vector.insert_strided_slice {part}, {whole} {{{attributes}}} : {} into {}",
            part.ty, whole.ty
        ),
    ))
}

fn shuffle(f: &mut Function, value: &Value) -> Option<Value> {
    vector_rank(value)?;
    let other = f.operand(&value.ty);
    let sizes = value.ty.sizes();
    let (length, rest) = sizes.split_first().unwrap_or((&1, &[]));
    let lanes: Vec<_> = match f.below(4) {
        0 => (0..2 * length).map(|lane| lane / 2 + lane % 2 * length).collect(),
        _ => (0..=f.below(4)).map(|_| f.below(2 * length)).collect(),
    };
    let operands = list(f.either_order(value, &other));
    let ty = vector(value, &[&[lanes.len()], rest].concat());
    Some(f.op(
        &ty,
        format!("vector.shuffle {operands} [{}] : {}, {}", list(lanes), value.ty, value.ty),
    ))
}

fn elements(f: &mut Function, value: &Value) -> Option<Value> {
    let scalar = value.ty.element.scalar();
    let lanes = match value.ty.kind {
        Kind::Scalar => (0..f.pick(&[1, 2, 4]))
            .map(|_| if f.one_in(2) { value.clone() } else { f.operand(&scalar) })
            .collect(),
        Kind::Vector if value.ty.count() <= 8 && f.one_in(2) => {
            let lanes = Vec::from_iter((0..value.ty.count()).map(|_| f.fresh(&scalar)));
            f.line(format!("{} = vector.to_elements {}", list(&lanes), value.typed()));
            lanes
        }
        Kind::Vector if value.ty.count() <= 8 => {
            let sizes = value.ty.sizes();
            let position =
                |lane: usize| {
                    list((0..sizes.len()).map(|axis| {
                        lane / sizes[axis + 1..].iter().product::<usize>() % sizes[axis]
                    }))
                };
            (0..value.ty.count())
                .map(|lane| {
                    f.op(
                        &scalar,
                        format!(
                            "vector.extract {value}[{}] : {scalar} from {}",
                            position(lane),
                            value.ty
                        ),
                    )
                })
                .collect()
        }
        _ => return None,
    };
    let lanes = match f.below(3) {
        0 => lanes.iter().map(|_| f.pick(&lanes)).collect(),
        1 => lanes[f.below(lanes.len())..].to_vec(),
        _ => lanes,
    };
    let ty = vector(value, &f.factors(lanes.len()));
    Some(f.op(&ty, format!("vector.from_elements {} : {ty}", list(lanes))))
}

fn regroup(f: &mut Function, value: &Value) -> Option<Value> {
    let last = vector_rank(value)?.checked_sub(1)?;
    let mut sizes = value.ty.sizes();
    let from = value.ty.element;
    match f.below(3) {
        0 => {
            sizes[last] *= 2;
            let other = f.operand(&value.ty);
            let ty = vector(value, &sizes);
            Some(f.op(&ty, format!("vector.interleave {value}, {other} : {} -> {ty}", value.ty)))
        }
        1 if sizes[last].is_multiple_of(2) => {
            sizes[last] /= 2;
            let halves = [(); 2].map(|()| f.fresh(&vector(value, &sizes)));
            f.line(format!(
                "{} = vector.deinterleave {} -> {}",
                list(&halves),
                value.typed(),
                halves[0].ty
            ));
            Some(f.pick(&halves))
        }
        _ => {
            let to = f.pick(&INTEGERS);
            let bits = sizes[last] * from.bits() as usize;
            require(from != Element::Index && bits.is_multiple_of(to.bits() as usize))?;
            sizes[last] = bits / to.bits() as usize;
            Some(f.cast("vector.bitcast", value, &Type::new(Kind::Vector, to, &sizes)))
        }
    }
}

/// MLIR leaves the order of a reduction open, so floats are neither added nor multiplied.
fn combiner(f: &mut Function, value: &Value) -> &'static str {
    f.word(if value.ty.element.is_float() {
        "minimumf maximumf"
    } else {
        "add add mul minsi minui maxsi maxui and or xor"
    })
}

/// The op, under a mask of these sizes or not.
fn maybe_masked(f: &mut Function, sizes: &[usize], ty: &Type, text: &str) -> Value {
    if sizes.is_empty() || !f.one_in(3) {
        return f.op(ty, text);
    }
    let mask = f.mask(sizes);
    f.op(ty, format!("vector.mask {mask} {{ {text} }} : {} -> {ty}", mask.ty))
}

fn reduce(f: &mut Function, value: &Value) -> Option<Value> {
    require(vector_rank(value)? <= 1)?;
    let kind = combiner(f, value);
    let ty = value.ty.element.scalar();
    let start = if f.one_in(2) { format!(", {}", f.operand(&ty)) } else { String::new() };
    Some(maybe_masked(
        f,
        &value.ty.sizes(),
        &ty,
        &format!("vector.reduction <{kind}>, {value}{start} : {} into {ty}", value.ty),
    ))
}

fn reduce_axes(f: &mut Function, value: &Value) -> Option<Value> {
    let axes = f.some_axes(vector_rank(value).filter(|rank| *rank > 0)?);
    let sizes = value.ty.sizes();
    let ty = vector_or_scalar(
        value,
        &Vec::from_iter(
            (0..sizes.len()).filter(|axis| !axes.contains(axis)).map(|axis| sizes[axis]),
        ),
    );
    let kind = combiner(f, value);
    let start = f.operand(&ty);
    Some(maybe_masked(
        f,
        &sizes,
        &ty,
        &format!(
            "vector.multi_reduction <{kind}>, {value}, {start} [{}] : {} to {ty}",
            list(axes),
            value.ty
        ),
    ))
}

fn contract(f: &mut Function, value: &Value) -> Option<Value> {
    require(vector_rank(value)? > 0 && value.ty.element.is_integer())?;
    let (sizes, axes): (_, [&[usize]; 3]) = match value.ty.sizes()[..] {
        [k] => (vec![k], [&[0], &[0], &[]]),
        [m, k] if f.one_in(3) => (vec![m, k], [&[0, 1], &[1], &[0]]),
        [m, k] => {
            (vec![m, f.size(Kind::Vector), k], [&[0, 2], f.pick(&[&[2, 1], &[1, 2]]), &[0, 1]])
        }
        _ => return None,
    };
    let [_, right, ty] = axes
        .map(|axes| vector_or_scalar(value, &Vec::from_iter(axes.iter().map(|axis| sizes[*axis]))));
    let (right, start) = (f.operand(&right), f.operand(&ty));
    let maps = list(axes.map(|axes| map(sizes.len(), axes.iter().copied())));
    let iterators = list([vec!["\"parallel\""; sizes.len() - 1], vec!["\"reduction\""]].concat());
    let kind = if f.one_in(4) { combiner(f, value) } else { "add" };
    let attributes = format!(
        "indexing_maps = [{maps}], iterator_types = [{iterators}], kind = #vector.kind<{kind}>"
    );
    Some(maybe_masked(
        f,
        &sizes,
        &ty,
        &format!(
            "vector.contract {{{attributes}}} {value}, {right}, {start} : {}, {} into {ty}",
            value.ty, right.ty
        ),
    ))
}

fn outer_product(f: &mut Function, value: &Value) -> Option<Value> {
    require(vector_rank(value)? == 1 && value.ty.element.is_integer())?;
    let rank = f.below(2);
    let columns = f.sizes(Kind::Vector, rank);
    let right = f.operand(&vector_or_scalar(value, &columns));
    let ty = vector(value, &[value.ty.sizes(), columns].concat());
    let start = f.operand(&ty);
    let kind = combiner(f, value);
    let text = format!(
        "vector.outerproduct {value}, {right}, {start} {{kind = #vector.kind<{kind}>}} : {}, {}",
        value.ty, right.ty
    );
    Some(maybe_masked(f, &ty.sizes(), &ty, &text))
}

fn scan(f: &mut Function, value: &Value) -> Option<Value> {
    let axis = f.below(vector_rank(value).filter(|rank| *rank > 0)?);
    let mut sizes = value.ty.sizes();
    sizes.remove(axis);
    let start = f.operand(&vector(value, &sizes));
    let kind = combiner(f, value);
    let inclusive = f.literal(BOOL);
    let results = [f.fresh(&value.ty), f.fresh(&start.ty)];
    let attributes = format!("inclusive = {inclusive}, reduction_dim = {axis} : i64");
    f.line(format!(
        "{} = vector.scan <{kind}>, {value}, {start} {{{attributes}}} : {}, {}",
        list(&results),
        value.ty,
        start.ty
    ));
    Some(f.pick(&results))
}

/// What a read and a write have in common.
struct Transfer {
    position: String,
    attributes: String,
    mask: Option<Value>,
}

/// A vector of booleans is packed in memory, and a buffer of them is not.
fn is_buffer(value: &Value) -> Option<()> {
    require(matches!(value.ty.kind, Kind::Tensor | Kind::Memref) && value.ty.element != BOOL)
}

fn transfer(
    f: &mut Function,
    buffer: &Type,
    lanes: &[usize],
    may_broadcast: bool,
) -> Option<Transfer> {
    let (rank, sizes) = (buffer.rank(), buffer.sizes());
    let first = rank.checked_sub(lanes.len())?;
    let order = if f.one_in(3) { f.permutation(rank) } else { (0..rank).collect() };
    let axes = Vec::from_iter(
        order[first..].iter().map(|axis| (!(may_broadcast && f.one_in(8))).then_some(*axis)),
    );
    let mut room = sizes.clone();
    let mut in_bounds = Vec::new();
    for (axis, length) in axes.iter().zip(lanes) {
        in_bounds.push(axis.is_none_or(|axis| *length <= sizes[axis] && !f.one_in(3)));
        if let Some(axis) = axis
            && in_bounds[in_bounds.len() - 1]
        {
            room[*axis] -= length - 1;
        }
    }
    // A mask has the axes in the order of the buffer's.
    let masked = Vec::from_iter(
        (0..rank)
            .filter_map(|axis| axes.iter().position(|other| *other == Some(axis)))
            .map(|lane| lanes[lane]),
    );
    let mask =
        (!masked.is_empty() && masked.len() == lanes.len() && f.one_in(3)).then(|| f.mask(&masked));
    let attributes =
        format!("{{in_bounds = [{}], permutation_map = {}}}", list(in_bounds), map(rank, axes));
    Some(Transfer { position: f.position(&room)?, attributes, mask })
}

/// The op that `write` makes of a mask operand, or else the same in a `vector.mask`.
fn with_mask(
    f: &mut Function,
    mask: Option<Value>,
    result: Option<&Type>,
    write: impl Fn(&str) -> String,
) -> String {
    match mask {
        None => write(""),
        Some(mask) if f.one_in(2) => write(&format!(", {mask}")),
        Some(mask) => format!(
            "vector.mask {mask} {{ {} }} : {}{}",
            write(""),
            mask.ty,
            result.map(|ty| format!(" -> {ty}")).unwrap_or_default()
        ),
    }
}

/// The sizes of a vector for this buffer. They are often those of one before.
fn lanes_for(f: &mut Function, buffer: &Value) -> Vec<usize> {
    let earlier = f.earlier(|ty| ty.kind == Kind::Vector && ty.element == buffer.ty.element);
    if let Some(earlier) = earlier
        && !f.one_in(4)
    {
        return earlier.ty.sizes();
    }
    let first = f.below(buffer.ty.rank());
    buffer.ty.sizes()[first..]
        .iter()
        .map(|size| if f.one_in(2) { (*size).max(1) } else { f.size(Kind::Vector) })
        .collect()
}

fn transfer_read(f: &mut Function, value: &Value) -> Option<Value> {
    is_buffer(value)?;
    let ty = vector(value, &lanes_for(f, value));
    let Transfer { position, attributes, mask } = transfer(f, &value.ty, &ty.sizes(), true)?;
    let padding = f.operand(&value.ty.element.scalar());
    let text = with_mask(f, mask, Some(&ty), |mask| {
        format!(
            "vector.transfer_read {value}[{position}], {padding}{mask} {attributes} : {}, {ty}",
            value.ty
        )
    });
    Some(f.op(&ty, text))
}

fn transfer_write(f: &mut Function, value: &Value) -> Option<Value> {
    let (lanes, buffer) = if value.ty.kind == Kind::Vector {
        let earlier = f.earlier(|ty| {
            matches!(ty.kind, Kind::Tensor | Kind::Memref) && ty.element == value.ty.element
        });
        let sizes = Vec::from_iter(value.ty.sizes().iter().map(|size| size + f.below(3) / 2));
        let ty = Type::new(
            f.pick(&[Kind::Tensor, Kind::Tensor, Kind::Memref]),
            value.ty.element,
            &sizes,
        );
        let ty = match earlier {
            Some(earlier) if f.one_in(2) => earlier.ty.plain(),
            _ => ty,
        };
        (value.clone(), f.operand(&ty))
    } else {
        is_buffer(value)?;
        let ty = vector(value, &lanes_for(f, value));
        (f.operand(&ty), value.clone())
    };
    is_buffer(&buffer)?;
    let Transfer { position, attributes, mask } =
        transfer(f, &buffer.ty, &lanes.ty.sizes(), false)?;
    let result = Some(&buffer.ty).filter(|ty| ty.kind == Kind::Tensor);
    let text = with_mask(f, mask, result, |mask| {
        format!(
            "vector.transfer_write {lanes}, {buffer}[{position}]{mask} {attributes} : {}, {}",
            lanes.ty, buffer.ty
        )
    });
    if let Some(ty) = result {
        return Some(f.op(ty, text));
    }
    f.line(text);
    Some(buffer)
}

/// A place in a memref with room for some lanes, a mask for those, and offsets that differ from each other.
fn row(f: &mut Function, value: &Value) -> Option<(String, Value, Value, Value)> {
    is_buffer(value)?;
    let mut room = value.ty.sizes();
    require(value.ty.kind == Kind::Memref && *value.ty.strides_and_offset().0.last()? == 1.into())?;
    let last = room.last_mut().filter(|last| **last > 0)?;
    let length = 1 + f.below(*last);
    *last -= length - 1;
    let offsets = match f.below(3) {
        0 => f.op(
            &Type::new(Kind::Vector, Element::Index, &[length]),
            format!("vector.step : vector<{length}xindex>"),
        ),
        _ => {
            let order = list(f.permutation(length));
            f.op(
                &Type::new(Kind::Vector, I32, &[length]),
                format!("arith.constant dense<[{order}]> : vector<{length}xi32>"),
            )
        }
    };
    Some((
        format!("{value}[{}]", f.position(&room)?),
        f.mask(&[length]),
        offsets,
        f.operand(&vector(value, &[length])),
    ))
}

fn load(f: &mut Function, value: &Value) -> Option<Value> {
    let (place, mask, offsets, others) = row(f, value)?;
    let (base, ty) = (&value.ty, &others.ty);
    let text = match f.word("load maskedload expandload gather") {
        "load" => format!("vector.load {place} : {base}, {ty}"),
        "gather" => format!(
            "vector.gather {place}[{offsets}], {mask}, {others} : {base}, {}, {}, {ty} into {ty}",
            offsets.ty, mask.ty
        ),
        op => {
            format!("vector.{op} {place}, {mask}, {others} : {base}, {}, {ty} into {ty}", mask.ty)
        }
    };
    Some(f.op(ty, text))
}

fn store(f: &mut Function, value: &Value) -> Option<Value> {
    let (place, mask, offsets, lanes) = row(f, value)?;
    let (base, ty) = (&value.ty, &lanes.ty);
    let text = match f.word("store maskedstore compressstore scatter") {
        "store" => format!("vector.store {lanes}, {place} : {base}, {ty}"),
        "scatter" => format!(
            "vector.scatter {place}[{offsets}], {mask}, {lanes} : {base}, {}, {}, {ty}",
            offsets.ty, mask.ty
        ),
        op => format!("vector.{op} {place}, {mask}, {lanes} : {base}, {}, {ty}", mask.ty),
    };
    f.line(text);
    Some(value.clone())
}
