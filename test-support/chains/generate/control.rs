//! Branches, loops, calls and tasks that carry a value.

use super::buffers::is_tensor;
use super::function::{Function, Link, require};
use super::numbers::{expression, small_index};
use super::types::{BOOL, Element, I32, Kind, Value, list};

pub(super) const BRANCHES: &[Link] = &[conditional, conditional, switch, blocks, affine_if];
pub(super) const CALLS: &[Link] = &[task, call_by_address, select_against_poison];
pub(super) const LOOPS: &[Link] = &[counted, counted, repeat, repeat, affine_for, parallel, tiles];

/// A region could hand out a buffer that lives on its stack.
fn is_carried(value: &Value) -> Option<()> {
    require(value.ty.kind != Kind::Memref)
}

fn condition(f: &mut Function) -> Value {
    match f.earlier(|ty| *ty == BOOL.scalar()) {
        Some(earlier) if f.one_in(2) => earlier,
        _ => f.operand(&BOOL.scalar()),
    }
}

fn yielding(f: &mut Function, terminator: &str, values: &[&Value]) -> String {
    f.region(values, |f| {
        let mut results = Vec::from_iter(values.iter().map(|value| f.vary(value)));
        if results.iter().all(|result| result.ty == values[0].ty) && f.one_in(4) {
            results = results.iter().map(|_| f.pick(&results)).collect();
        }
        format!(
            "{terminator} {} : {}",
            list(&results),
            list(results.iter().map(|result| &result.ty))
        )
    })
}

/// The value, and sometimes a second of its type.
fn carried(f: &mut Function, value: &Value) -> Vec<Value> {
    let mut values = vec![value.clone()];
    if f.one_in(2) {
        values.push(f.operand(&value.ty));
    }
    values
}

/// Writes an op that has a result for each of `values`, and returns one of those.
fn with_results(f: &mut Function, values: &[Value], text: &str) -> Option<Value> {
    let results = Vec::from_iter(values.iter().map(|value| f.fresh(&value.ty)));
    f.line(format!("{} = {text}", list(&results)));
    Some(f.pick(&results))
}

fn types(values: &[Value]) -> String {
    list(values.iter().map(|value| &value.ty))
}

fn conditional(f: &mut Function, value: &Value) -> Option<Value> {
    is_carried(value)?;
    let condition = condition(f);
    let values = carried(f, value);
    let [then, otherwise] = [(); 2].map(|()| yielding(f, "scf.yield", &Vec::from_iter(&values)));
    with_results(
        f,
        &values,
        &format!(
            "scf.if {condition} -> ({}) {{\n{then}  }} else {{\n{otherwise}  }}",
            types(&values)
        ),
    )
}

fn switch(f: &mut Function, value: &Value) -> Option<Value> {
    is_carried(value)?;
    let chosen = f.operand(&Element::Index.scalar());
    let values = carried(f, value);
    let [first, second, other] =
        [(); 3].map(|()| yielding(f, "scf.yield", &Vec::from_iter(&values)));
    let cases = format!(
        "case 0 {{\n{first}  }} case {} {{\n{second}  }} default {{\n{other}  }}",
        f.word("1 -1 4294967296")
    );
    with_results(f, &values, &format!("scf.index_switch {chosen} -> {} {cases}", types(&values)))
}

/// Branches that go forwards only. Those that carry tensors cannot be bufferized.
fn blocks(f: &mut Function, value: &Value) -> Option<Value> {
    require(matches!(value.ty.kind, Kind::Scalar | Kind::Vector))?;
    let labels = [(); 3].map(|()| f.label());
    let test = condition(f);
    let flag = f.operand(&I32.scalar());
    let branch = |f: &mut Function, value: &Value, targets: &[String]| {
        let [first, second, third] =
            [(); 3].map(|()| format!("{}({})", f.pick(targets), f.vary(value).typed()));
        match f.below(4) {
            0 => format!("cf.br {first}"),
            1 => format!(
                "cf.switch {flag} : i32, [default: {first}, 0: {second}, {}: {third}]",
                f.word("1 -1 2")
            ),
            _ => format!("cf.cond_br {test}, {first}, {second}"),
        }
    };
    let mut text = f.region(&[], |f| branch(f, value, &labels));
    for (position, label) in labels.iter().enumerate() {
        let argument = f.fresh(&value.ty);
        let later = &labels[position + 1..];
        let body = f.region(&[&argument], |f| {
            if later.is_empty() {
                format!("scf.yield {}", argument.typed())
            } else {
                branch(f, &argument, later)
            }
        });
        text += &format!("  {label}({}):\n{body}", argument.typed());
    }
    Some(f.op(&value.ty, format!("scf.execute_region -> {} {{\n{text}  }}", value.ty)))
}

fn affine_if(f: &mut Function, value: &Value) -> Option<Value> {
    is_carried(value).filter(|()| f.is_outermost())?;
    let constraints =
        list((0..=f.below(2)).map(|_| format!("{} {} 0", expression(f, 2), f.word(">= >= =="))));
    let dimension = small_index(f);
    let symbol = small_index(f);
    let ty = &value.ty;
    let [then, otherwise] = [(); 2].map(|()| yielding(f, "affine.yield", &[value]));
    Some(f.op(ty, format!("affine.if affine_set<(d0)[s0] : ({constraints})>({dimension})[{symbol}] -> {ty} {{\n{then}  }} else {{\n{otherwise}  }}")))
}

/// The start, the end and the step of a loop with few trips, or none.
fn bounds(f: &mut Function) -> [i64; 3] {
    let start = f.pick(&[0, 0, 1, -2]);
    [start, start + f.pick(&[-1, 0, 1, 1, 2, 3, 5]), f.pick(&[1, 1, 2, 4])]
}

/// The list that starts a loop's carried values, and its body.
fn loop_body(f: &mut Function, values: &[Value], terminator: &str) -> (String, String) {
    let arguments = Vec::from_iter(values.iter().map(|value| f.fresh(&value.ty)));
    let starts =
        list(arguments.iter().zip(values).map(|(argument, value)| format!("{argument} = {value}")));
    (starts, yielding(f, terminator, &Vec::from_iter(&arguments)))
}

fn counted(f: &mut Function, value: &Value) -> Option<Value> {
    is_carried(value)?;
    let values = carried(f, value);
    let is_narrow = f.one_in(3);
    let ty = if is_narrow { Element::Integer(8) } else { Element::Index }.scalar();
    let is_unsigned = is_narrow && f.one_in(2);
    let numbers = if is_narrow && f.one_in(2) {
        f.pick(&[[-100, 100, 27], [100, 120, 7], [-128, 0, 127], [3, -120, 50]])
    } else {
        bounds(f)
    };
    // The counter must not wrap around.
    require(!is_unsigned || numbers[1] >= 0 || numbers[1] + numbers[2] < 0)?;
    let [start, end, step] = numbers.map(|number| {
        let constant = f.op(&ty, format!("arith.constant {number} : {ty}"));
        if f.one_in(5) { f.opaque(&constant) } else { constant }
    });
    let counter = f.fresh(&ty);
    let (starts, body) = loop_body(f, &values, "scf.yield");
    let flag = if is_unsigned { "unsigned " } else { "" };
    with_results(
        f,
        &values,
        &format!(
            "scf.for {flag}{counter} = {start} to {end} step {step} iter_args({starts}) -> ({}) : {ty} {{\n{body}  }}",
            types(&values)
        ),
    )
}

fn affine_for(f: &mut Function, value: &Value) -> Option<Value> {
    is_carried(value)?;
    let values = carried(f, value);
    let [start, end, step] = bounds(f);
    let counter = f.fresh(&Element::Index.scalar());
    let (starts, body) = loop_body(f, &values, "affine.yield");
    with_results(
        f,
        &values,
        &format!(
            "affine.for {counter} = {start} to {end} step {step} iter_args({starts}) -> ({}) {{\n{body}  }}",
            types(&values)
        ),
    )
}

fn repeat(f: &mut Function, value: &Value) -> Option<Value> {
    is_carried(value)?;
    let [start, end, step] = bounds(f).map(|number| f.index(number));
    let second = f.operand(&value.ty);
    let values = [start, value.clone(), second];
    let [before, after] = [(); 2].map(|()| values.each_ref().map(|value| f.fresh(&value.ty)));
    let test = f.region(&[&before[1], &before[2]], |f| {
        let goes_on = f.op(&BOOL.scalar(), format!("arith.cmpi slt, {}, {end} : index", before[0]));
        let forwarded = [(); 2].map(|()| {
            let source = f.pick(&before[1..]);
            if f.one_in(2) { source } else { f.vary(&source) }
        });
        format!("scf.condition({goes_on}) {}, {} : {}", before[0], list(forwarded), types(&values))
    });
    let body = f.region(&[&after[1], &after[2]], |f| {
        let next = f.op(&step.ty, format!("arith.addi {}, {step} : index", after[0]));
        format!(
            "scf.yield {next}, {}, {} : {}",
            f.vary(&after[1]),
            f.vary(&after[2]),
            types(&values)
        )
    });
    let starts =
        list(before.iter().zip(&values).map(|(argument, value)| format!("{argument} = {value}")));
    let types = types(&values);
    let arguments = list(after.iter().map(Value::typed));
    with_results(
        f,
        &values,
        &format!(
            "scf.while ({starts}) : ({types}) -> ({types}) {{\n{test}  }} do {{\n  ^bb0({arguments}):\n{body}  }}"
        ),
    )
}

fn parallel(f: &mut Function, value: &Value) -> Option<Value> {
    require(value.ty.kind == Kind::Scalar && value.ty.element.is_integer())?;
    let axes = [(); 2].map(|()| bounds(f).map(|number| f.index(number)));
    let [starts, ends, steps] = [0, 1, 2].map(|part| list(axes.iter().map(|axis| &axis[part])));
    let counters = axes.map(|axis| f.fresh(&axis[0].ty));
    let ty = &value.ty;
    let body = f.region(&[], |f| {
        let counter = f.pick(&counters);
        let term = f.cast("arith.index_cast", &counter, ty);
let op = f.word("addi muli maxsi xori");
        let [left, right, both] = [(); 3].map(|()| f.fresh(ty));
        let block = format!("^bb0({left}: {ty}, {right}: {ty}):\n  {both} = arith.{op} {left}, {right} : {ty}\n  scf.reduce.return {both} : {ty}");
        format!("scf.reduce({}) {{\n  {block}\n  }}", f.vary(&term).typed())
    });
    Some(f.op(ty, format!("scf.parallel ({}) = ({starts}) to ({ends}) step ({steps}) init ({value}) -> {ty} {{\n{body}  }}", list(counters))))
}

/// An `scf.forall` that makes some rows of a tensor anew.
fn tiles(f: &mut Function, value: &Value) -> Option<Value> {
    is_tensor(value)?;
    let (rows, rest) = value.ty.shape.split_first()?;
    let count = if f.one_in(3) { f.below(rows.value + 1) } else { rows.value };
    let count = f.maybe_dynamic(count);
    let ty = &value.ty;
    let count = f.mixed(count);
    let row_type = ty.shaped([&[1.into()], rest].concat());
    require(rest.iter().all(|size| size.value > 0) && rows.value > 0)?;
    let counter = f.fresh(&Element::Index.scalar());
    let shared = f.fresh(ty);
    let sizes = f.mixed_list(&row_type.shape);
    let lists =
        format!("[{counter}{}] {sizes} [{}]", ", 0".repeat(rest.len()), list(vec![1; ty.rank()]));
    let body = f.region(&[], |f| {
        let source = if f.one_in(2) { shared.clone() } else { f.operand(ty) };
        let row = f.op(&row_type, format!("tensor.extract_slice {source}{lists} : {ty} to {row_type}"));
        format!("scf.forall.in_parallel {{\n  tensor.parallel_insert_slice {} into {shared}{lists} : {row_type} into {ty}\n  }}", f.vary(&row))
    });
    Some(f.op(ty, format!("scf.forall ({counter}) in ({count}) shared_outs({shared} = {value}) -> ({ty}) {{\n{body}  }}")))
}

fn task(f: &mut Function, value: &Value) -> Option<Value> {
    is_carried(value).filter(|()| f.is_outermost())?;
    let token = f.fresh(&value.ty);
    let future = f.fresh(&value.ty);
    let ty = &value.ty;
    let body = yielding(f, "async.yield", &[value]);
    f.line(format!("{token}, {future} = async.execute -> !async.value<{ty}> {{\n{body}  }}"));
    if f.one_in(2) {
        let one = f.index(1);
        let [group, rank] = [(); 2].map(|()| f.fresh(ty));
        f.line(format!("{group} = async.create_group {one} : !async.group"));
        f.line(format!("{rank} = async.add_to_group {token}, {group} : !async.token"));
        f.line(format!("async.await_all {group}"));
    }
    Some(f.op(ty, format!("async.await {future} : !async.value<{ty}>")))
}

fn call_by_address(f: &mut Function, value: &Value) -> Option<Value> {
    is_carried(value)?;
    let name = f.identity(&value.ty);
    let address = f.fresh(&value.ty);
    let ty = &value.ty;
    f.line(format!("{address} = func.constant @{name} : ({ty}) -> {ty}"));
    Some(f.op(ty, format!("func.call_indirect {address}({value}) : ({ty}) -> {ty}")))
}

/// The poison is never chosen.
fn select_against_poison(f: &mut Function, value: &Value) -> Option<Value> {
    require(matches!(value.ty.kind, Kind::Scalar | Kind::Vector))?;
    let poison = f.fresh(&value.ty);
    let ty = &value.ty;
    f.line(format!("{poison} = ub.poison : {ty}"));
    let always = f.op(&BOOL.scalar(), "arith.constant true");
    let always = if f.one_in(2) { f.opaque(&always) } else { always };
    Some(f.op(ty, format!("arith.select {always}, {value}, {poison} : {ty}")))
}
