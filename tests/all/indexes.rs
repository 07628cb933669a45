//! Dominance and symbols are answered from indexes. Under random edits and each driver, those agree with a plain search.

use crate::support::*;
use beaver_runtime::dialects::{cf, func};
use beaver_runtime::ir::query::{all, isa};
use beaver_runtime::ir::{Block, Builder, Conversion, Op, Pattern, Position, ValueMap};
use beaver_runtime::{Error, ErrorKind, PassContext, PassResult, Plan, defdialect, pass, version};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashSet};

const ROUNDS: usize = 150;

thread_local! {
    static RANDOM: RefCell<fastrand::Rng> = const { RefCell::new(fastrand::Rng::with_seed(0)) };
    static ROUNDS_LEFT: Cell<usize> = const { Cell::new(0) };
}

fn below(bound: usize) -> usize {
    RANDOM.with_borrow_mut(|random| random.usize(..bound))
}

fn pick<T: Copy>(items: &[T]) -> Option<T> {
    (!items.is_empty()).then(|| items[below(items.len())])
}

defdialect! {
    #[version(1)]
    #[creates = ["arith", "cf", "func"]]
    mod random {
        /// Its canonicalisation makes one round of edits to the function around it.
        #[canonicalize = |b, op| tick(b, *op, edit_control_flow)]
        op tick();
    }
}

type Round = for<'a> fn(&Builder<'a>, Op<'a>) -> Result<(), Error>;

/// Runs a round on the op around `op`, and then replaces `op`, so that the driver comes back.
fn tick<'a>(b: &Builder<'a>, op: Op<'a>, round: Round) -> Result<(), Error> {
    let Some(left) = ROUNDS_LEFT.get().checked_sub(1) else { return b.erase(op) };
    ROUNDS_LEFT.set(left);
    b.move_to(Position::Before(op))?;
    // The greedy driver takes the newest op first, so MLIR works on what the round makes before the next one.
    random::tick(b)?;
    round(b, op.parent().unwrap())?;
    b.erase(op)
}

fn plainly_dominates(first: Op<'_>, second: Op<'_>) -> bool {
    let [home, target] = [first, second].map(|op| op.block().unwrap());
    if home == target {
        let position = |op| home.ops().iter().position(|other| *other == op);
        return position(first) < position(second);
    }
    let mut pending = vec![home.region().unwrap().entry().unwrap()];
    let mut reached = HashSet::new();
    while let Some(block) = pending.pop() {
        if block != home && reached.insert(block) {
            pending.extend(block.terminator().unwrap().successors());
        }
    }
    !reached.contains(&target)
}

fn branches_to<'a>(function: Op<'a>, block: Block<'a>) -> Vec<Op<'a>> {
    let ends = function.blocks().into_iter().filter_map(Block::terminator);
    ends.filter(|end| end.successors().contains(&block)).collect()
}

/// The function has no value but its argument, so it is valid with any control flow.
fn edit_control_flow<'a>(b: &Builder<'a>, function: Op<'a>) -> Result<(), Error> {
    let ops = Vec::from_iter(function.find(all()));
    for _ in 0..20 {
        let [first, second] = [(); 2].map(|()| pick(&ops).unwrap());
        assert_eq!(first.dominates(second), plainly_dominates(first, second));
    }
    let blocks = function.blocks();
    let position = below(blocks.len());
    let block = blocks[position];
    let end = block.terminator().unwrap();
    let condition = blocks[0].arguments()[0];
    // Edges that stay close keep the chains of dominators long.
    let near = blocks[(position + below(5)).saturating_sub(1).clamp(1, blocks.len() - 1)];
    let call = pick(&Vec::from_iter(function.find(isa("func.call")))).unwrap();
    b.move_to(Position::Before(end))?;
    match (below(9), &end.successors()[..]) {
        (0, &[next, ..]) => {
            b.cond_br(condition, (next, &[]), (near, &[])).and_then(|_| b.erase(end))
        }
        (1, &[next, ..]) => b.br(next, &[]).and_then(|_| b.erase(end)),
        (2, _) if let Some(branch) = cf::CondBrOp::of(end) => branch.set_false_dest(b, near),
        (3, _) => {
            let tail = b.split_block(end)?;
            b.at(Position::Exit(block), |b| b.br(tail, &[])).map(drop)
        }
        (4, &[next]) if next != block && branches_to(function, next) == [end] => {
            b.erase(end)?;
            b.merge_blocks(next, block, &[])
        }
        (5, _) if position > 0 && branches_to(function, block).is_empty() => b.erase_block(block),
        (6, _) => b.move_op(call),
        (7, _) => (0..40).try_for_each(|_| {
            let copy = b.clone_op(call, &mut ValueMap::default())?;
            assert!(copy.dominates(end) && !end.dominates(copy));
            assert!(copy.previous().is_none_or(|previous| previous.dominates(copy)));
            b.move_to(Position::Before(copy))
        }),
        _ => Ok(()),
    }
}

fn many_blocks() -> String {
    let block = |i: usize| {
        let end = match i % 3 {
            0 => format!("cf.br ^b{}", i + 1),
            _ => format!("cf.cond_br %c, ^b{}, ^b{}", i + 1, i + 1 - i % 3),
        };
        format!("^b{i}:\nfunc.call @g() {{mine.n = {i}}} : () -> ()\n{end}\n")
    };
    format!(
        "func.func private @g()\nfunc.func @f(%c: i1) {{\n\"random.tick\"() : () -> ()\ncf.br ^b0\n{}^b150:\nreturn\n}}",
        String::from_iter((0..150).map(block))
    )
}

fn name_of(op: Op<'_>) -> Option<String> {
    op.attribute("sym_name")?.as_string()
}

fn plain_lookup<'a>(table: Op<'a>, name: &str) -> Option<Op<'a>> {
    let children = table.blocks().into_iter().flat_map(Block::ops);
    children.into_iter().find(|op| name_of(*op).as_deref() == Some(name))
}

/// Each op comes once for each distinct reference that leads to or through `symbol`.
fn plain_users<'a>(root: Op<'a>, symbol: Op<'a>) -> Vec<Op<'a>> {
    let mut users = Vec::new();
    for op in root.find(all()) {
        let references =
            op.attribute("mine.uses").and_then(|all| all.elements()).unwrap_or_default();
        for reference in BTreeSet::from_iter(references.iter().map(ToString::to_string)) {
            let mut found = op.ancestors().find(|around| around.is("builtin.module"));
            let mut step = |name: &str| {
                found = found
                    .filter(|op| op.is("builtin.module"))
                    .and_then(|table| plain_lookup(table, &name[1..]));
                found == Some(symbol)
            };
            if reference.split("::").any(&mut step) {
                users.push(op);
            }
        }
    }
    users
}

fn any_name() -> String {
    match below(3) {
        0 => format!("s{}", below(3)),
        _ => format!("s{}_{}", below(3), below(4)),
    }
}

fn edit_symbols<'a>(b: &Builder<'a>, root: Op<'a>) -> Result<(), Error> {
    let tables = Vec::from_iter(root.find(isa("builtin.module")).chain([root]));
    let symbols = Vec::from_iter(root.find(all()).filter(|op| name_of(*op).is_some()));
    let table = pick(&tables).unwrap();
    b.move_to(Position::Exit(table.body()?))?;
    for _ in 0..5 {
        let name = any_name();
        assert_eq!(b.lookup_symbol(&name)?, plain_lookup(table, &name));
    }
    if let Some(symbol) = pick(&symbols) {
        assert_eq!(b.symbol_users(symbol)?, plain_users(root, symbol));
    }
    let references = || {
        let reference = |_| {
            if below(3) == 0 {
                format!("@{}::@{}", any_name(), any_name())
            } else {
                format!("@{}", any_name())
            }
        };
        b.parse_attribute(&format!("[{}]", Vec::from_iter((0..4).map(reference)).join(", ")))
    };
    let base = format!("s{}", below(3));
    let numbered = (1..).map(|number| format!("{base}_{number}"));
    let mut names = std::iter::once(base.clone()).chain(numbered);
    let free = names.find(|name| plain_lookup(table, name).is_none()).unwrap();
    assert_eq!(b.add_symbol(&base, |_, name| Ok(name.to_owned()))?, free);
    let function = pick(&Vec::from_iter(root.find(isa("func.func"))));
    match (below(10), pick(&symbols), function) {
        (0..=2, ..) if symbols.len() < 16 => {
            let made = b.function(&free, &[], &[], |b, _| {
                // A greedy driver erases the constant, and its references with it.
                let dead = b.integer(1, b.i32())?.defining_op().unwrap();
                b.set_attribute(dead, "mine.uses", references()?)?;
                Ok(vec![])
            })?;
            b.set_attribute(made, "mine.uses", references()?)
        }
        (3, ..) if tables.len() < 4 => {
            b.parse(&format!("module @{free} {{ module {{}} }} module {{}}")).map(drop)
        }
        (4, _, Some(function)) => b.erase(function),
        (5, Some(symbol), _) => {
            let (name, users) = (any_name(), plain_users(root, symbol));
            let is_taken =
                plain_lookup(symbol.parent().unwrap(), &name).is_some_and(|other| other != symbol);
            assert_eq!(b.rename_symbol(symbol, &name).is_err(), is_taken);
            let now = plain_users(root, symbol);
            assert!(users.iter().all(|user| now.contains(user)));
            Ok(())
        }
        (6, _, Some(function)) => {
            b.move_op(function)?;
            b.set_attribute(function, "sym_name", free.as_str())
        }
        (7, _, Some(function)) if symbols.len() < 16 => {
            let copy = b.clone_op(function, &mut ValueMap::default())?;
            func::FuncOp::of(copy).unwrap().set_sym_name(b, &free)
        }
        (8, _, Some(function)) => {
            b.set_attribute(function.body()?.terminator().unwrap(), "mine.uses", references()?)
        }
        (9, Some(symbol), _) if symbol != table && symbol.is("builtin.module") => b.erase(symbol),
        _ => Ok(()),
    }
}

#[pass(creates = ["arith", "cf", "func"])]
#[version(1)]
fn edit_indexed_ir(cx: &mut PassContext, driver: String, symbols: bool, seed: u64) -> PassResult {
    RANDOM.set(fastrand::Rng::with_seed(seed));
    ROUNDS_LEFT.set(ROUNDS);
    let round: Round = if symbols { edit_symbols } else { edit_control_flow };
    let pattern =
        || Pattern::on("random.tick", "tick", move |b, op| Ok(tick(b, op, round)?)).benefit(2);
    match driver.as_str() {
        "pass" => {
            while let Some(op) = cx.op().find(isa("random.tick")).next() {
                tick(&cx.builder(), op, round)?;
            }
        }
        "patterns" => _ = cx.apply_patterns(&[pattern()], usize::MAX)?,
        "with MLIR's patterns" => {
            _ = cx.apply_patterns(&[pattern(), Pattern::canonicalisations()], usize::MAX)?
        }
        "canonicalize" => cx.run_pipeline("canonicalize")?,
        _ => {
            let b = cx.builder();
            b.move_to(Position::BeforeFirst(isa("random.tick")))?;
            for _ in 1..ROUNDS {
                random::tick(&b)?;
            }
            cx.convert(&Conversion::new().pattern("random.tick", move |cx, op| {
                ROUNDS_LEFT.set(ROUNDS_LEFT.get() - 1);
                round(cx.builder(), op.parent().unwrap())?;
                Ok(Some(vec![]))
            }))?;
        }
    }
    assert_eq!(ROUNDS_LEFT.get(), 0);
    Ok(())
}

fn run_at_random(drivers: &[&str], symbols: bool, source: &str) {
    for driver in drivers {
        for seed in 0..3 {
            let step = edit_indexed_ir
                .option("driver", *driver)
                .option("symbols", symbols)
                .option("seed", seed);
            let plan = Plan::new().add_dialect(random::dialect()).unwrap().add_pass(step).unwrap();
            if let Err(error) = runtime().compile(&plan, source) {
                panic!("{driver}, seed {seed}: {error}");
            }
        }
    }
}

#[test]
fn dominance_agrees_with_a_plain_search() {
    let drivers = ["pass", "patterns", "with MLIR's patterns", "canonicalize", "conversion"];
    run_at_random(&drivers, false, &many_blocks());
}

#[test]
fn symbols_agree_with_a_plain_search() {
    let drivers = ["pass", "patterns", "with MLIR's patterns", "conversion"];
    run_at_random(&drivers, true, "\"random.tick\"() : () -> ()\nmodule @s0 {}");
}

/// A chain of blocks in which the last uses a value of the second.
fn long_chain(end_of_entry: &str) -> String {
    let block =
        |i| format!("^b{i}:\nfunc.call @g() {{mine.n = {i}}} : () -> ()\ncf.br ^b{}\n", i + 1);
    format!(
        "func.func private @g()\nfunc.func private @h() -> i32\nfunc.func @f(%c: i1) -> i32 {{\n{end_of_entry}\n\
        ^start:\n%v = func.call @h() : () -> i32\ncf.br ^b0\n{}^b100:\nreturn %v : i32\n}}",
        String::from_iter((0..100).map(block))
    )
}

/// Lets the entry skip the definition of a value that the last block uses.
fn bypass<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<(), Error> {
    let blocks = op.parent().unwrap().blocks();
    b.cond_br(blocks[0].arguments()[0], (blocks[1], &[]), (blocks[50], &[]))?;
    b.erase(op)
}

defdialect! {
    #[version(1)]
    #[creates = ["cf"]]
    mod wrong {
        #[terminator, canonicalize = |b, op| bypass(b, *op)]
        op jump(#[successor] next);
    }
}

#[pass(creates = ["cf"])]
#[version(1)]
fn bypass_by_pattern(cx: &mut PassContext) -> PassResult {
    cx.apply_patterns(&[wrong::JumpOp::pattern("bypass", |b, op| Ok(bypass(b, *op)?))], 10)?;
    Ok(())
}

#[test]
fn a_rewrite_that_breaks_dominance_far_away_in_a_large_function_is_named() {
    let source = long_chain("\"wrong.jump\"()[^start] : () -> ()");
    let with_dialect = || Plan::new().add_dialect(wrong::dialect()).unwrap();
    let by_pattern =
        runtime().compile(&with_dialect().add_pass(bypass_by_pattern).unwrap(), source.as_str());
    assert_error(by_pattern, ErrorKind::Callback, &["does not dominate", "`bypass`"]);
    let declared =
        runtime().compile(&with_dialect().add_pass("canonicalize").unwrap(), source.as_str());
    assert_has(
        declared.unwrap_err(),
        &["does not dominate", "`wrong.jump` must leave the IR valid"],
    );
}

#[pass(creates = ["cf"])]
#[version(1)]
fn cut_short(cx: &mut PassContext) -> PassResult {
    let cut = cf::CondBrOp::pattern("cut", |b, branch| {
        b.br(branch.true_dest(), &[])?;
        let skipped = branch.false_dest();
        b.erase(*branch)?;
        Ok(b.erase_block(skipped)?)
    });
    assert_eq!(cx.apply_patterns(&[cut], 10)?, 1);
    Ok(())
}

#[test]
fn a_pattern_that_erases_a_block_leaves_the_blocks_that_it_branched_to() {
    let source = long_chain(
        "cf.cond_br %c, ^start, ^detour\n^detour:\nfunc.call @g() : () -> ()\ncf.br ^start",
    );
    let text = optimised(&plan(cut_short), &source);
    assert_eq!(text.matches("call @g()").count(), 100, "{text}");
}

#[test]
fn an_edit_through_melior_is_seen() {
    use beaver_runtime::melior::ir::{BlockLike, Module, operation::OperationLike};
    let built = runtime().with_context(&Plan::new(), |context| {
        let module = context.module(|b| {
            b.parse("func.func private @first()")?;
            let raw = b.block()?.to_melior();
            assert_eq!(b.lookup_symbol("second")?, None);
            let other = Module::parse(b.context(), "func.func private @second()").unwrap();
            let function = other.body().first_operation().unwrap();
            assert!(function.verify());
            raw.append_operation((*function).clone());
            assert_eq!(b.lookup_symbol("second")?.and_then(name_of).as_deref(), Some("second"));
            Ok(())
        });
        module.map(drop)
    });
    built.unwrap();
}
