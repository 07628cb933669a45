//! How much longer each query and edit takes, in a loop, on ten times the IR. Linear work gives about 10.

use crate::{Goal, in_turns, report, time};
use beaver_runtime::dialects::{arith, cf, func};
use beaver_runtime::ir::query::isa;
use beaver_runtime::ir::{Builder, Conversion, Op, Pattern, Position, Value, ValueMap};
use beaver_runtime::{Error, PassContext, PassResult, Plan, Runtime, defdialect, pass, version};
use std::sync::Mutex;
use std::time::Duration;

const SMALL: usize = 2000;

defdialect! {
    #[version(1)]
    #[creates = ["arith", "cf"]]
    mod far {
        /// It becomes a sum.
        #[canonicalize = |b, op| to_sum(b, *op)]
        op product(left: i32, right: i32) -> i32;

        /// It becomes a `cf.br`.
        #[terminator, canonicalize = |b, op| to_branch(b, *op)]
        op jump(#[successor] next);
    }
}

fn repeat(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| line(index, index + 1)).collect()
}

/// A chain of blocks, each of which uses a value from the second.
fn chain_of_blocks(count: usize, product: &str, branch: fn(usize) -> String) -> String {
    let body = repeat(count, |i, next| {
        format!(
            "^b{i}:\n%v{next} = \"{product}\"(%v{i}, %v0) : (i32, i32) -> i32\n{}\n",
            branch(next)
        )
    });
    format!(
        "func.func @f(%x: i32, %c: i1) -> i32 {{\ncf.br ^start\n^start:\n%v0 = call @f(%x, %c) : (i32, i1) -> i32\n\
        cf.br ^b0\n{body}^b{count}:\nreturn %v{count} : i32\n}}"
    )
}

fn blocks(count: usize) -> String {
    chain_of_blocks(count, "arith.muli", |next| format!("cf.br ^b{next}"))
}

fn declared_blocks(count: usize) -> String {
    chain_of_blocks(count, "far.product", |next| format!("\"far.jump\"()[^b{next}] : () -> ()"))
}

/// One block, in which each op uses the one before it and the argument.
fn one_block(count: usize) -> String {
    let body = repeat(count, |i, next| format!("%v{next} = arith.muli %v{i}, %v0 : i32\n"));
    format!("func.func @f(%v0: i32) -> i32 {{\n{body}return %v{count} : i32\n}}")
}

/// Functions, each of which calls the next.
fn functions(count: usize) -> String {
    repeat(count, |i, next| {
        format!("func.func @f{i}() {{\ncall @f{}() : () -> ()\nreturn\n}}\n", next % count)
    })
}

fn all<'a>(cx: &'a PassContext<'_>, name: &str) -> Vec<Op<'a>> {
    cx.op().find(isa(name)).collect()
}

/// Runs `edit` with a builder before each op of this name.
fn each(
    cx: &PassContext<'_>,
    name: &str,
    mut edit: impl for<'a> FnMut(&Builder<'a>, Op<'a>) -> PassResult,
) -> PassResult {
    let b = cx.builder();
    for op in all(cx, name) {
        b.move_to(Position::Before(op))?;
        edit(&b, op)?;
    }
    Ok(())
}

fn as_pattern(
    cx: &mut PassContext<'_>,
    name: &str,
    edit: impl for<'a> Fn(&Builder<'a>, Op<'a>) -> PassResult,
) -> PassResult {
    cx.apply_patterns(&[Pattern::on(name, "edit", edit)], usize::MAX)?;
    Ok(())
}

fn sum<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<Value<'a>, Error> {
    assert!(op.operand(1)?.dominates(op));
    arith::addi(b, op.operand(0)?, op.operand(1)?)
}

fn to_sum<'a>(b: &Builder<'a>, op: Op<'a>) -> PassResult {
    Ok(b.replace(op, &[sum(b, op)?])?)
}

fn to_branch<'a>(b: &Builder<'a>, op: Op<'a>) -> PassResult {
    cf::br(b, &[], op.successors()[0])?;
    Ok(b.erase(op)?)
}

fn to_region<'a>(b: &Builder<'a>, op: Op<'a>) -> PassResult {
    let condition = op.parent().ok_or("no function")?.body()?.arguments()[1];
    let results = b.scf_if(
        condition,
        &[b.i32()],
        |b| Ok(vec![sum(b, op)?]),
        |_| Ok(op.operands()[..1].to_vec()),
    )?;
    Ok(b.replace(op, &results)?)
}

/// Splits the block before `op`, and replaces it by a sum of what the new block is given.
fn split<'a>(b: &Builder<'a>, op: Op<'a>) -> PassResult {
    let head = b.block()?;
    let tail = b.split_block(op)?;
    let argument = b.add_argument(tail, b.i32())?;
    b.at(Position::Exit(head), |b| cf::br(b, &[op.operand(0)?], tail))?;
    Ok(b.replace(op, &[arith::addi(b, argument, op.operand(1)?)?])?)
}

fn callee<'a>(b: &Builder<'a>, call: Op<'a>) -> PassResult<Op<'a>> {
    let name = call.attribute("callee").ok_or("no callee")?.to_string();
    Ok(b.lookup_symbol(&name[1..])?.ok_or("no such function")?)
}

/// Renames what `call` calls, once, and adds a symbol.
fn edit_symbols<'a>(b: &Builder<'a>, call: Op<'a>) -> PassResult {
    let function = callee(b, call)?;
    assert_eq!(b.symbol_users(function)?, [call]);
    if function.attribute("bench.renamed").is_none() {
        let name = b.add_symbol("renamed", |_, name| Ok(name.to_owned()))?;
        b.rename_symbol(function, &name)?;
        b.set_attribute(function, "bench.renamed", true)?;
    }
    Ok(())
}

fn add_function<'a>(b: &Builder<'a>) -> Result<Op<'a>, Error> {
    b.add_symbol("helper", |b, name| b.function(name, &[], &[], |_, _| Ok(vec![])))
}

type Case = (&'static str, fn(usize) -> String, fn(&mut PassContext<'_>) -> PassResult);

const CASES: &[Case] = &[
    ("replace, in many blocks", blocks, |cx| each(cx, "arith.muli", to_sum)),
    ("replace, in one block", one_block, |cx| each(cx, "arith.muli", to_sum)),
    ("replace backwards, in one block", one_block, |cx| {
        let b = cx.builder();
        let ops = all(cx, "arith.muli");
        for op in ops[1..].iter().rev() {
            b.move_to(Position::Before(*op))?;
            to_sum(&b, *op)?;
            assert!(ops[0].dominates(b.block()?.terminator().ok_or("no end")?));
        }
        Ok(())
    }),
    ("replace backwards by an operand", one_block, |cx| {
        let b = cx.builder();
        for op in all(cx, "arith.muli").into_iter().rev() {
            b.replace(op, &[op.operand(0)?])?;
        }
        Ok(())
    }),
    ("erase the users of one value", one_block, |cx| {
        let b = cx.builder();
        b.erase(all(cx, "func.return")[0])?;
        let ops = all(cx, "arith.muli");
        let (argument, block) = (ops[0].operand(1)?, ops[0].block().ok_or("no block")?);
        for op in ops.into_iter().rev() {
            assert!(argument.is_used() && !argument.has_one_use());
            b.erase(op)?;
        }
        b.at(Position::Exit(block), |b| func::r#return(b, &[argument]))?;
        Ok(())
    }),
    ("move and ask for dominance", one_block, |cx| {
        each(cx, "arith.muli", |b, op| {
            let block = b.block()?;
            let constant = b.integer(1, b.i32())?;
            b.at(Position::Entry(block), |b| {
                b.move_op(constant.defining_op().expect("it is a result"))
            })?;
            assert!(constant.dominates(op));
            Ok(())
        })
    }),
    ("use a value early, then move it", one_block, |cx| {
        each(cx, "arith.muli", |b, op| {
            let late = b.at(Position::After(op), |b| sum(b, op))?;
            b.set_operand(op, 0, late)?;
            Ok(b.move_op(late.defining_op().ok_or("no op")?)?)
        })
    }),
    ("clone, fold and ask for purity", one_block, |cx| {
        each(cx, "arith.muli", |b, op| {
            let copy = b.clone_op(op, &mut ValueMap::default())?;
            let folded = b.fold(arith::addi(b, copy.result(0)?, b.integer(0, b.i32())?)?)?;
            assert!(folded == copy.result(0)? && copy.is_pure()?);
            Ok(())
        })
    }),
    ("Position::BeforeFirst", one_block, |cx| {
        each(cx, "arith.muli", |b, op| {
            b.at(Position::BeforeFirst(isa("arith.muli")), |b| b.block())?;
            b.at(Position::After(op), |b| b.integer(1, b.i32()))?;
            Ok(())
        })
    }),
    ("parse", one_block, |cx| {
        each(cx, "arith.muli", |b, _| Ok(b.parse("%c = arith.constant 1 : i32").map(drop)?))
    }),
    ("replace branches and ask for dominance", declared_blocks, |cx| {
        each(cx, "far.jump", |b, op| {
            to_sum(b, op.previous().ok_or("no product")?)?;
            to_branch(b, op)
        })
    }),
    ("split blocks", blocks, |cx| each(cx, "arith.muli", split)),
    ("lookup_symbol", functions, |cx| each(cx, "func.call", |b, call| callee(b, call).map(drop))),
    ("add_symbol with one name", functions, |cx| {
        each(cx, "func.call", |b, _| Ok(add_function(b).map(drop)?))
    }),
    ("add_symbol and erase in turn", functions, |cx| {
        each(cx, "func.call", |b, _| {
            let first = add_function(b)?;
            add_function(b)?;
            Ok(b.erase(first)?)
        })
    }),
    ("symbol_users and rename_symbol", functions, |cx| each(cx, "func.call", edit_symbols)),
    ("erase symbols from the front", functions, |cx| {
        let b = cx.builder();
        for (number, function) in all(cx, "func.func").into_iter().enumerate() {
            assert_eq!(b.lookup_symbol(&format!("f{number}"))?, Some(function));
            b.erase(function)?;
        }
        Ok(())
    }),
    ("pattern: replace, in many blocks", blocks, |cx| as_pattern(cx, "arith.muli", to_sum)),
    ("pattern: replace, in one block", one_block, |cx| as_pattern(cx, "arith.muli", to_sum)),
    ("pattern: make ops with regions", blocks, |cx| as_pattern(cx, "arith.muli", to_region)),
    ("pattern: replace branches", declared_blocks, |cx| as_pattern(cx, "far.jump", to_branch)),
    ("pattern: split blocks", blocks, |cx| as_pattern(cx, "arith.muli", split)),
    ("pattern: symbols", functions, |cx| as_pattern(cx, "func.call", edit_symbols)),
    (
        "canonicalisation: replace ops",
        |count| {
            chain_of_blocks(count, "far.product", |next| {
                format!("\"llvm.br\"()[^b{next}] : () -> ()")
            })
        },
        |cx| Ok(cx.run_pipeline("canonicalize")?),
    ),
    ("canonicalisation: replace ops and branches", declared_blocks, |cx| {
        Ok(cx.run_pipeline("canonicalize")?)
    }),
    ("conversion: replace, in many blocks", blocks, |cx| {
        let conversion = Conversion::new()
            .pattern("arith.muli", |cx, op| Ok(Some(vec![sum(cx.builder(), op)?])));
        Ok(cx.convert(&conversion)?)
    }),
    ("conversion: split blocks", blocks, |cx| {
        let conversion = Conversion::new().pattern("arith.muli", |cx, op| {
            split(cx.builder(), op).expect("the block can be split");
            Ok(None)
        });
        Ok(cx.convert(&conversion)?)
    }),
    ("conversion: symbols", functions, |cx| {
        let conversion = Conversion::new().pattern("func.call", |cx, op| {
            edit_symbols(cx.builder(), op).expect("the callee can be renamed");
            Ok(None)
        });
        Ok(cx.convert(&conversion)?)
    }),
];

static TAKEN: Mutex<Duration> = Mutex::new(Duration::ZERO);

#[pass(creates = ["arith", "cf", "func", "scf"])]
#[version(1)]
fn timed_case(cx: &mut PassContext, case: usize) -> PassResult {
    let mut outcome = Ok(());
    *TAKEN.lock().unwrap() = time(|| outcome = CASES[case].2(cx));
    outcome
}

pub(crate) fn queries_and_edits() {
    for (case, (name, source, _)) in CASES.iter().enumerate() {
        let plan = Plan::new()
            .add_dialect(far::dialect())
            .unwrap()
            .add_pass(timed_case.option("case", case))
            .unwrap();
        let taken = |source: &str| {
            let runtime = Runtime::builder().no_disk_cache().build().unwrap();
            runtime.compile(&plan, source).unwrap();
            *TAKEN.lock().unwrap()
        };
        let [small, large] = [SMALL, 10 * SMALL].map(source);
        let (small, large) = in_turns(3, || taken(&small), || taken(&large));
        let figures = format!("{small:.1?} for {SMALL}, {large:.1?} for ten times as many");
        report(
            &format!("scaling: {name}"),
            figures,
            large.div_duration_f64(small),
            Goal::AtMost(20.0),
        );
    }
}
