//! Ops that work on each number by itself: `arith`, `math`, `complex`, `index` and `affine`.

use super::function::{Function, Link, require};
use super::types::{BOOL, Element, FLOATS, INTEGERS, Kind, Value, list};

pub(super) const SUMS: &[Link] = &[integer_sum];
pub(super) const INTEGER: &[Link] =
    &[integer_sum, bitwise, division, extended, count_bits, compare, select, resize];
pub(super) const LOGIC: &[Link] = &[bitwise, compare, select, resize];
pub(super) const CASTS: &[Link] = &[resize, resize, convert, index_cast, bitcast, compare];
pub(super) const FLOAT: &[Link] =
    &[float_arithmetic, float_arithmetic, negate, math, compare, select, resize];
pub(super) const COMPLEX: &[Link] = &[complex, complex, complex_part, make_complex];
pub(super) const INDEX: &[Link] = &[index, index, index_compare, index_cast];
pub(super) const AFFINE: &[Link] = &[affine, affine, linearize];
pub(super) const PLAIN: &[Link] = &[integer_sum, float_arithmetic];

fn flags(f: &mut Function, name: &str, choices: &'static str) -> String {
    if f.one_in(4) { format!(" {name}<{}>", f.word(choices)) } else { String::new() }
}

fn overflow(f: &mut Function) -> String {
    flags(f, "overflow", "nsw nuw nsw,nuw")
}

fn fastmath(f: &mut Function) -> String {
    if f.one_in(2) {
        flags(f, "fastmath", "nnan ninf nsz nnan,nsz nnan,ninf,nsz reassoc contract arcp afn fast")
    } else {
        String::new()
    }
}

fn is_number(value: &Value) -> Option<Element> {
    (value.ty.kind != Kind::Memref).then_some(value.ty.element)
}

fn pair(f: &mut Function, value: &Value) -> String {
    let other = f.operand(&value.ty);
    list(f.either_order(value, &other))
}

fn binary(f: &mut Function, value: &Value, op: &str, flags: &str) -> Option<Value> {
    let operands = pair(f, value);
    Some(f.op(&value.ty, format!("{op} {operands}{flags} : {}", value.ty)))
}

fn integer_sum(f: &mut Function, value: &Value) -> Option<Value> {
    require(is_number(value)?.is_whole())?;
    let op = f.word("arith.addi arith.subi arith.subi arith.muli");
    let flags = overflow(f);
    binary(f, value, op, &flags)
}

fn bitwise(f: &mut Function, value: &Value) -> Option<Value> {
    require(is_number(value)?.is_whole())?;
    let op = f.word("andi ori xori xori minsi minui maxsi maxui");
    binary(f, value, &format!("arith.{op}"), "")
}

fn division(f: &mut Function, value: &Value) -> Option<Value> {
    // What is undefined is checked for scalars and vectors only.
    require(is_number(value)?.is_whole() && value.ty.kind != Kind::Tensor)?;
    let op = f.word("divsi divui remsi remui ceildivsi ceildivui floordivsi shli shrsi shrui");
    let flags = match op {
        "shli" => overflow(f),
        "divsi" | "divui" | "shrsi" | "shrui" if f.one_in(5) => " exact".to_owned(),
        _ => String::new(),
    };
    binary(f, value, &format!("arith.{op}"), &flags)
}

fn extended(f: &mut Function, value: &Value) -> Option<Value> {
    require(is_number(value)?.is_integer())?;
    let op = f.word("addui mulsi mului");
    let operands = pair(f, value);
    let ty = &value.ty;
    let results = [f.fresh(ty), f.fresh(&if op == "addui" { ty.of(BOOL) } else { ty.clone() })];
    let carry = if op == "addui" { format!(", {}", results[1].ty) } else { String::new() };
    f.line(format!("{} = arith.{op}_extended {operands} : {ty}{carry}", list(&results)));
    Some(f.pick(&results))
}

fn count_bits(f: &mut Function, value: &Value) -> Option<Value> {
    require(is_number(value)?.is_integer())?;
    let op = f.word("absi ctlz cttz ctpop");
    Some(f.op(&value.ty, format!("math.{op} {}", value.typed())))
}

fn compare(f: &mut Function, value: &Value) -> Option<Value> {
    let op = match is_number(value)? {
        Element::Complex(_) => return None,
        Element::Float(_) => format!(
            "cmpf {}",
            f.word("oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true false")
        ),
        _ => format!("cmpi {}", f.word("eq ne eq ne slt sle sgt sge ult ule ugt uge")),
    };
    let operands = pair(f, value);
    Some(f.op(&value.ty.of(BOOL), format!("arith.{op}, {operands} : {}", value.ty)))
}

fn select(f: &mut Function, value: &Value) -> Option<Value> {
    let (condition, first) = if is_number(value)? == BOOL && !f.one_in(3) {
        let element = f.pick(&INTEGERS);
        let earlier = f.earlier(|ty| ty.of(BOOL) == value.ty).map(|earlier| earlier.ty);
        (value.clone(), f.operand(&earlier.unwrap_or(value.ty.of(element))))
    } else {
        let ty = if f.one_in(2) { BOOL.scalar() } else { value.ty.of(BOOL) };
        (f.earlier(|other| *other == ty).unwrap_or_else(|| f.operand(&ty)), value.clone())
    };
    let operands = pair(f, &first);
    Some(f.op(
        &first.ty,
        format!("arith.select {condition}, {operands} : {}, {}", condition.ty, first.ty),
    ))
}

fn resize(f: &mut Function, value: &Value) -> Option<Value> {
    let from = is_number(value).filter(|from| from.is_float() || from.is_integer())?;
    let to = if from.is_float() { f.pick(&FLOATS) } else { f.pick(&INTEGERS) };
    require(to.bits() != from.bits())?;
    let (op, flags) = match (from.is_float(), to.bits() > from.bits()) {
        (true, true) => ("extf", fastmath(f)),
        (true, false) if f.one_in(4) => (
            "truncf",
            format!(" {}", f.word("to_nearest_even downward upward toward_zero to_nearest_away")),
        ),
        (true, false) => ("truncf", fastmath(f)),
        (false, true) => (f.word("extsi extui"), String::new()),
        (false, false) => ("trunci", overflow(f)),
    };
    let ty = value.ty.of(to);
    Some(f.op(&ty, format!("arith.{op} {value}{flags} : {} to {ty}", value.ty)))
}

fn convert(f: &mut Function, value: &Value) -> Option<Value> {
    let (op, to) = match is_number(value)? {
        Element::Float(_) => (f.word("arith.fptosi arith.fptoui"), f.pick(&INTEGERS)),
        Element::Integer(_) => (f.word("arith.sitofp arith.uitofp"), f.pick(&FLOATS)),
        _ => return None,
    };
    Some(f.cast(op, value, &value.ty.of(to)))
}

fn index_cast(f: &mut Function, value: &Value) -> Option<Value> {
    let to = if is_number(value).filter(|from| from.is_whole())? == Element::Index {
        f.pick(&INTEGERS)
    } else {
        Element::Index
    };
    let ops = if value.ty.kind == Kind::Scalar && f.one_in(3) {
        "index.casts index.castu"
    } else {
        "arith.index_cast arith.index_castui"
    };
    let op = f.word(ops);
    Some(f.cast(op, value, &value.ty.of(to)))
}

fn bitcast(f: &mut Function, value: &Value) -> Option<Value> {
    let from = is_number(value).filter(|from| from.is_float() || from.is_integer())?;
    let alike = FLOATS.iter().chain(&INTEGERS).copied().filter(|to| to.bits() == from.bits());
    let to = f.pick(&Vec::from_iter(alike));
    let op = if value.ty.kind == Kind::Tensor && f.one_in(2) {
        "tensor.bitcast"
    } else {
        "arith.bitcast"
    };
    Some(f.cast(op, value, &value.ty.of(to)))
}

fn float_arithmetic(f: &mut Function, value: &Value) -> Option<Value> {
    require(is_number(value)?.is_float())?;
    let op =
        f.word("addf addf subf subf mulf mulf divf divf remf maximumf minimumf maxnumf minnumf");
    let flags = fastmath(f);
    binary(f, value, &format!("arith.{op}"), &flags)
}

fn negate(f: &mut Function, value: &Value) -> Option<Value> {
    require(is_number(value)?.is_float())?;
    Some(f.op(&value.ty, format!("arith.negf {}", value.typed())))
}

fn math(f: &mut Function, value: &Value) -> Option<Value> {
    require(is_number(value)?.is_float())?;
    let ty = &value.ty;
    let text = match f.below(8) {
        0 => format!("{} {}", f.word("copysign powf atan2"), pair(f, value)),
        1 => format!("fma {}, {}", pair(f, value), f.operand(ty)),
        2 => {
            let op = f.word("isnan isinf isfinite isnormal");
            return Some(f.op(&ty.of(BOOL), format!("math.{op} {}", value.typed())));
        }
        3..6 => format!("{} {value}", f.word("absf ceil floor round roundeven trunc sqrt")),
        _ => format!("{} {value}", f.word("exp exp2 expm1 log log2 log10 log1p sin cos tan tanh erf atan asin acos sinh cosh cbrt rsqrt")),
    };
    Some(f.op(ty, format!("math.{text} : {ty}")))
}

fn complex(f: &mut Function, value: &Value) -> Option<Value> {
    require(matches!(value.ty.element, Element::Complex(_)))?;
    if f.one_in(2) {
        let op = f.word("complex.add complex.sub complex.mul complex.div");
        return binary(f, value, op, "");
    }
    let op = f.word("neg conj neg conj exp log sqrt sign");
    Some(f.op(&value.ty, format!("complex.{op} {}", value.typed())))
}

fn complex_part(f: &mut Function, value: &Value) -> Option<Value> {
    let Element::Complex(part) = value.ty.element else { return None };
    let op = f.word("re im re im abs");
    Some(f.op(&Element::Float(part).scalar(), format!("complex.{op} {}", value.typed())))
}

fn make_complex(f: &mut Function, value: &Value) -> Option<Value> {
    let Element::Float(part) = value.ty.element else { return None };
    let parts = pair(f, value);
    let ty = Element::Complex(part).scalar();
    Some(f.op(&ty, format!("complex.create {parts} : {ty}")))
}

fn is_index(value: &Value) -> Option<()> {
    require(value.ty == Element::Index.scalar())
}

fn index(f: &mut Function, value: &Value) -> Option<Value> {
    is_index(value)?;
    let op = f.word("add sub mul divs divu rems remu ceildivs ceildivu floordivs maxs maxu mins minu shl shrs shru and or xor");
    let operands = pair(f, value);
    let result = f.op(&value.ty, format!("index.{op} {operands}"));
    // The patterns of these ops want one of the same kind before them.
    if f.one_in(2) {
        return Some(result);
    }
    let operands = pair(f, &result);
    Some(f.op(&value.ty, format!("index.{op} {operands}")))
}

fn index_compare(f: &mut Function, value: &Value) -> Option<Value> {
    is_index(value)?;
    let test = f.word("eq ne slt sle sgt sge ult ule ugt uge");
    let operands = pair(f, value);
    Some(f.op(&BOOL.scalar(), format!("index.cmp {test}({operands})")))
}

pub(super) fn expression(f: &mut Function, depth: usize) -> String {
    if depth == 0 {
        return f.word("d0 d0 d0 s0 s0 1 -3 4").to_owned();
    }
    let left = expression(f, depth - 1);
    match f.below(5) {
        0 | 1 => format!("({left} {} {})", f.word("+ -"), expression(f, depth - 1)),
        2 => format!("({left} * {})", f.word("-2 -1 2 3 4 6")),
        _ => format!("({left} {} {})", f.word("floordiv ceildiv mod"), f.word("1 2 3 4 6")),
    }
}

/// Affine ops may assume that nothing overflows, so they get small numbers.
pub(super) fn small_index(f: &mut Function) -> Value {
    if f.one_in(2) {
        let number = f.below(16) as i64 - 5;
        return f.index(number);
    }
    let byte = f.argument(&Element::Integer(8).scalar());
    f.cast("arith.index_cast", &byte, &Element::Index.scalar())
}

fn affine(f: &mut Function, value: &Value) -> Option<Value> {
    is_index(value)?;
    let op = f.word("apply apply min max");
    let count = if op == "apply" { 1 } else { 1 + f.below(3) };
    let results = list((0..count).map(|_| {
        let depth = f.below(4);
        expression(f, depth)
    }));
    let other = match f.earlier(|ty| *ty == value.ty) {
        Some(earlier) if f.one_in(3) => earlier,
        _ => small_index(f),
    };
    let [dimension, symbol] = f.either_order(value, &other);
    Some(f.op(
        &value.ty,
        format!("affine.{op} affine_map<(d0)[s0] -> ({results})>({dimension})[{symbol}]"),
    ))
}

fn linearize(f: &mut Function, value: &Value) -> Option<Value> {
    is_index(value)?;
    let rank = 1 + f.below(3);
    let basis = f.sizes(Kind::Vector, rank);
    let mixed = |f: &mut Function, basis: &[usize]| {
        list(basis.iter().map(|size| {
            let size = f.maybe_dynamic(*size);
            f.mixed(size)
        }))
    };
    // An index must lie within its basis.
    let count: usize = basis.iter().product();
    let inside =
        f.op(&value.ty, format!("affine.apply affine_map<(d0) -> (d0 mod {count})>({value})"));
    let digits = Vec::from_iter((0..rank).map(|_| f.fresh(&value.ty)));
    let first = mixed(f, &basis);
    f.line(format!(
        "{} = affine.delinearize_index {inside} into ({first}) : {}",
        list(&digits),
        list(vec!["index"; rank])
    ));
    if f.one_in(3) {
        return Some(f.pick(&digits));
    }
    let order = if f.one_in(2) { f.permutation(rank) } else { (0..rank).collect() };
    let skipped = usize::from(rank > 1 && f.one_in(3));
    let second = mixed(f, &Vec::from_iter(order[skipped..].iter().map(|axis| basis[*axis])));
    let flag = f.pick(&["", "disjoint "]);
    let digits = list(order.iter().map(|axis| &digits[*axis]));
    Some(f.op(&value.ty, format!("affine.linearize_index {flag}[{digits}] by ({second}) : index")))
}
