//! Building any registered op from any parts, and editing it in any way, gives IR or an error, and never a crash.

use crate::support::*;
use beaver_runtime::ir::{Builder, Context, Conversion, Op, Pattern, Position, Type, query};
use beaver_runtime::{Error, ErrorKind, PassContext, PassResult, Plan, pass, version};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::cell::RefCell;

const TYPES: [&str; 16] = [
    "i1",
    "i32",
    "i64",
    "index",
    "f32",
    "vector<4xf32>",
    "vector<4xi1>",
    "tensor<4xf32>",
    "tensor<?x4xi32>",
    "tensor<*xf32>",
    "memref<4xf32>",
    "memref<?x4xi32>",
    "memref<*xf32>",
    "!llvm.ptr",
    "!transform.any_op",
    "() -> i32",
];
const ATTRIBUTES: [&str; 16] = [
    "0",
    "-1",
    "7 : i32",
    "1 : index",
    "1.0 : f32",
    "true",
    "unit",
    "\"name\"",
    "@name",
    "i32",
    "[]",
    "[0, 1]",
    "array<i64: 1, -1>",
    "array<i32: 0, 9>",
    "dense<1> : tensor<2xi64>",
    "affine_map<(i) -> (i)>",
];

struct Dice(RefCell<TestRng>);

fn setting(name: &str, default: u32) -> u32 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

impl Dice {
    fn new(seed: u32) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(8)).into())
    }

    fn roll(&self, sides: usize) -> usize {
        self.0.borrow_mut().next_u32() as usize % sides
    }

    fn some<T: Copy>(&self, most: usize, among: &[T]) -> Vec<T> {
        // Many ops want operands of one type, so half of the lists have just one.
        let among = if self.roll(2) == 0 {
            among
        } else {
            std::slice::from_ref(&among[self.roll(among.len())])
        };
        (0..self.roll(most + 1)).map(|_| among[self.roll(among.len())]).collect()
    }
}

fn build_randomly(
    b: &Builder<'_>,
    name: &str,
    attributes: &[String],
    dice: &Dice,
) -> Result<(), Error> {
    let types: Vec<Type<'_>> = TYPES.iter().map(|ty| b.parse_type(ty)).collect::<Result<_, _>>()?;
    let function = b.function("f", &types, &[], |b, values| {
        let groups: Vec<_> = (0..=dice.roll(4)).map(|_| dice.some(2, values)).collect();
        let mut op = match dice.roll(3) {
            0 => b.op(name).operand_groups(&groups.iter().map(Vec::as_slice).collect::<Vec<_>>()),
            _ => b.op(name).operands(dice.some(4, values)),
        };
        for attribute in attributes {
            op = op
                .attribute(attribute, b.parse_attribute(ATTRIBUTES[dice.roll(ATTRIBUTES.len())])?);
        }
        let op = if dice.roll(2) == 0 { op } else { op.results(dice.some(2, &types)) };
        let regions = dice.roll(6).saturating_sub(3);
        let op = op.regions(regions).build()?;
        for region in 0..regions {
            if dice.roll(4) == 0 {
                continue;
            }
            let block = b.add_block(op, region, &dice.some(3, &types))?;
            let end =
                ["linalg.yield", "scf.yield", "affine.yield", "transform.yield"][dice.roll(4)];
            let _ =
                b.at(Position::Exit(block), |b| b.op(end).operands(dice.some(1, values)).build());
        }
        assert!(!op.to_string().is_empty());
        let _ = values.iter().filter(|value| query::reads(**value).matches(op)).count();
        Ok(vec![])
    });
    function.map(drop)
}

fn try_each_op(context: &Context, dice: &Dice, attempts: u32) -> Result<[usize; 2], Error> {
    let names: Vec<_> = context
        .dialects()
        .iter()
        .map(|dialect| context.operations(dialect))
        .collect::<Result<_, _>>()?;
    let mut counts = [0; 2];
    for name in names.concat() {
        let mut attributes = Vec::new();
        for _ in 0..attempts {
            let error = context
                .module(|b| build_randomly(b, &name, &attributes, dice))
                .err()
                .map(|error| error.to_string());
            // The verifier names each attribute that the op needs, which later attempts then give.
            let wanted = error
                .as_ref()
                .and_then(|error| error.split_once("requires attribute '")?.1.split('\'').next());
            attributes.extend(
                wanted
                    .filter(|wanted| !attributes.iter().any(|known| known == wanted))
                    .map(str::to_owned),
            );
            counts[usize::from(error.is_some())] += 1;
        }
    }
    Ok(counts)
}

#[test]
fn every_registered_op_is_built_or_refused() {
    let dice = Dice::new(setting("ANY_OP_SEED", 1));
    let counts = runtime().with_context(&Plan::new(), |context| {
        try_each_op(context, &dice, setting("ANY_OP_ATTEMPTS", 16))
    });
    let [valid, refused] = counts.unwrap();
    println!("{valid} valid, {refused} refused");
    assert!(valid > 100 && refused > 10_000);
}

#[pass(creates = ["affine", "linalg", "memref"])]
#[version(1)]
fn build_malformed(cx: &mut PassContext, case: String) -> PassResult {
    let b = cx.builder();
    let buffer = b.alloc(b.memref(&[4], b.f32())?, &[])?;
    let zero = b.integer(0, b.index())?;
    let sizes = |sizes: &[i32]| b.i32_array(sizes);
    match case.as_str() {
        "no operands" => b.op("linalg.matmul").build(),
        "no operands, a region" => b
            .op("linalg.matmul")
            .regions(1)
            .build()
            .and_then(|op| b.add_block(op, 0, &[]).map(|_| op)),
        "too few" => b.op("affine.dma_start").operands([buffer]).build(),
        "sizes too large" => b
            .op("memref.subview")
            .operands([buffer])
            .attribute("operandSegmentSizes", sizes(&[1, 5, 0, 0]))
            .build(),
        "too few sizes" => b
            .op("memref.alloc")
            .operands([zero])
            .results([buffer.ty()])
            .attribute("operandSegmentSizes", sizes(&[1]))
            .build(),
        "sizes edited" => b
            .set_attribute(buffer.defining_op().unwrap(), "operandSegmentSizes", sizes(&[7, -7]))
            .map(|()| cx.op()),
        _ => b.set_attribute(buffer.defining_op().unwrap(), "alignment", "wide").map(|()| cx.op()),
    }?;
    Ok(())
}

#[test]
fn malformed_ops_fail_a_pass_also_in_a_worker() {
    let cases = [
        "no operands",
        "no operands, a region",
        "too few",
        "sizes too large",
        "too few sizes",
        "sizes edited",
        "wrong kind",
    ];
    for (case, is_isolated) in cases.into_iter().flat_map(|case| [(case, false), (case, true)]) {
        let runtime =
            beaver_runtime::Runtime::builder().no_cache().isolated(is_isolated).build().unwrap();
        let error =
            runtime.compile(&plan(build_malformed.option("case", case)), "module {}").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Callback, "{case}: {error}");
        assert_has(error, &["any_op.rs"]);
    }
}

const EDITED: &str = "func.func private @leaf(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}
func.func @main(%n: index, %c: i1, %a: i32) -> i32 {
  %one = arith.constant 1 : i32
  %sum = scf.for %i = %n to %n step %n iter_args(%s = %a) -> i32 {
    %t = func.call @leaf(%s) : (i32) -> i32
    %u = arith.addi %t, %one : i32
    scf.yield %u : i32
  }
  cf.cond_br %c, ^end(%sum : i32), ^more
^more:
  %more = math.absi %sum : i32
  cf.br ^end(%more : i32)
^end(%r: i32):
  return %r : i32
}";

/// Makes a few edits of any kind to any ops, stale ones too, and goes on after each refusal.
fn edit_randomly<'a>(b: &Builder<'a>, root: Op<'a>, dice: &Dice) {
    let ops: Vec<_> = root.find(query::all()).collect();
    let blocks: Vec<_> = ops.iter().flat_map(|op| op.blocks()).collect();
    let values: Vec<_> = ops
        .iter()
        .flat_map(|op| op.results())
        .chain(blocks.iter().flat_map(|block| block.arguments()))
        .collect();
    let op = || ops[dice.roll(ops.len())];
    let block = || blocks[dice.roll(blocks.len())];
    let value = || values[dice.roll(values.len())];
    for _ in 0..=dice.roll(8) {
        let _ = match dice.roll(17) {
            0 => b.move_to(Position::Before(op())),
            1 => b.move_to(Position::Exit(block())),
            2 => b.move_op(op()),
            3 => b.clone_op(op(), &mut [(value(), value())].into_iter().collect()).map(drop),
            4 => b.inline_block(block(), &dice.some(1, &values)).map(drop),
            5 => b.merge_blocks(block(), block(), &dice.some(1, &values)),
            6 => b.split_block(op()).map(drop),
            7 => block()
                .region()
                .zip(block().region())
                .map_or(Ok(()), |(from, to)| b.inline_region(from, to)),
            8 => b.erase_block(block()),
            9 => b.erase(op()),
            10 => b.erase_argument(value()),
            11 => b.add_argument(block(), value().ty()).map(drop),
            12 => b.replace_uses(value(), value()),
            13 => b.replace(op(), &dice.some(1, &values)),
            14 => b.set_type(value(), value().ty()),
            15 => b.rename_symbol(op(), "renamed"),
            _ => b.br(block(), &dice.some(1, &values)).map(drop),
        };
        let _ = (op().to_string(), value().dominates(op()), op().dominates(op()));
    }
}

#[pass]
#[version(1)]
fn edit_at_random(cx: &mut PassContext, seed: u32) -> PassResult {
    let dice = Dice::new(seed);
    match seed % 3 {
        0 => edit_randomly(&cx.builder(), cx.op(), &dice),
        1 => {
            let is_first = std::cell::Cell::new(true);
            let once = Pattern::new("once", |b, op| {
                if op.is("math.absi") && is_first.replace(false) {
                    edit_randomly(b, outermost(op), &dice);
                }
                Ok(())
            });
            cx.apply_patterns(&[once], 10)?;
        }
        _ => cx.convert(&Conversion::new().pattern("math.absi", |cx, op| {
            let operands = op.operands();
            edit_randomly(cx.builder(), outermost(op), &dice);
            Ok(Some(operands))
        }))?,
    }
    Ok(())
}

fn outermost(op: Op<'_>) -> Op<'_> {
    op.parent().map_or(op, outermost)
}

#[test]
fn any_edits_give_valid_ir_or_an_error_in_a_pass_a_pattern_and_a_conversion() {
    let runtime = beaver_runtime::Runtime::builder()
        .no_cache()
        .threads(1)
        .timeout(std::time::Duration::from_secs(20))
        .build()
        .unwrap();
    let first = setting("ANY_OP_SEED", 1) * 1_000_000;
    let mut valid = 0;
    for seed in first..first + 30 * setting("ANY_OP_ATTEMPTS", 16) {
        let plan = plan(edit_at_random.option("seed", seed)).add_pass("canonicalize").unwrap();
        match runtime.compile(&plan, EDITED) {
            Ok(_) => valid += 1,
            Err(error) => assert!(
                [ErrorKind::Callback, ErrorKind::Verify].contains(&error.kind()),
                "seed {seed}: {error}"
            ),
        }
    }
    assert!(valid > 20);
}
