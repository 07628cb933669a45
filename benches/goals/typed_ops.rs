//! Making one kind of op many times, through its typed function and through melior's.

use crate::{Goal, in_turns, report, time};
use beaver_runtime::dialects::{arith, func, llvm, memref, scf, tensor};
use beaver_runtime::ir::{Builder, Value};
use beaver_runtime::melior::Context;
use beaver_runtime::melior::dialect as bare;
use beaver_runtime::melior::ir::attribute::{
    DenseI32ArrayAttribute, DenseI64ArrayAttribute, FlatSymbolRefAttribute, IntegerAttribute,
};
use beaver_runtime::melior::ir::operation::{OperationBuilder, OperationLike};
use beaver_runtime::melior::ir::{
    self, Block, BlockLike, Identifier, Location, Operation, Region, RegionLike, Type, ValueLike,
};
use beaver_runtime::{Error, PassContext, PassResult, Plan, Runtime, pass, version};
use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

const OPS: usize = 50_000;
const ARGUMENTS: [&str; 6] = ["i32", "i64", "index", "memref<8xi32>", "i1", "tensor<8xi32>"];

type Typed = for<'a> fn(&Builder<'a>, &[Value<'a>]) -> Result<(), Error>;
type Bare = for<'c, 'a> fn(&'c Context, &[ir::Value<'c, 'a>], Location<'c>) -> Operation<'c>;

fn yielding<'c>(value: ir::Value<'c, '_>, at: Location<'c>) -> Region<'c> {
    let region = Region::new();
    region.append_block(Block::new(&[])).append_operation(bare::scf::r#yield(&[value], at));
    region
}

/// melior has no function for it.
fn bare_slice<'c>(
    context: &'c Context,
    x: &[ir::Value<'c, '_>],
    at: Location<'c>,
) -> Operation<'c> {
    let list = |name, number| {
        (Identifier::new(context, name), DenseI64ArrayAttribute::new(context, &[number]).into())
    };
    let segments = DenseI32ArrayAttribute::new(context, &[1, 1, 0, 0]).into();
    let attributes = [
        list("static_offsets", i64::MIN),
        list("static_sizes", 8),
        list("static_strides", 1),
        (Identifier::new(context, "operandSegmentSizes"), segments),
    ];
    let op = OperationBuilder::new("tensor.extract_slice", at).add_operands(&[x[5], x[2]]);
    op.add_attributes(&attributes).add_results(&[x[5].r#type()]).build().unwrap()
}

fn fresh() -> i64 {
    static NEXT: AtomicI64 = AtomicI64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

const CASES: [(&str, Typed, Bare); 11] = [
    (
        "arith.addi",
        |b, x| arith::addi(b, x[0], x[0]).map(drop),
        |_, x, at| bare::arith::addi(x[0], x[0], at),
    ),
    (
        "arith.cmpi",
        |b, x| arith::cmpi(b, arith::CmpIPredicate::Slt, x[0], x[0]).map(drop),
        |context, x, at| {
            bare::arith::cmpi(context, bare::arith::CmpiPredicate::Slt, x[0], x[0], at)
        },
    ),
    (
        "arith.constant",
        |b, x| arith::constant(b, b.integer_attribute(7, x[0].ty())?).map(drop),
        |context, x, at| {
            bare::arith::constant(context, IntegerAttribute::new(x[0].r#type(), 7).into(), at)
        },
    ),
    (
        "arith.constant, each new",
        |b, x| arith::constant(b, b.integer_attribute(fresh().into(), x[1].ty())?).map(drop),
        |context, x, at| {
            bare::arith::constant(context, IntegerAttribute::new(x[1].r#type(), fresh()).into(), at)
        },
    ),
    (
        "arith.extsi",
        |b, x| arith::extsi(b, x[0], x[1].ty()).map(drop),
        |_, x, at| bare::arith::extsi(x[0], x[1].r#type(), at),
    ),
    (
        "memref.load",
        |b, x| memref::load(b, x[3], &x[2..3]).map(drop),
        |_, x, at| bare::memref::load(x[3], &x[2..3], at),
    ),
    (
        "memref.store",
        |b, x| memref::store(b, x[0], x[3], &x[2..3]).map(drop),
        |_, x, at| bare::memref::store(x[0], x[3], &x[2..3], at),
    ),
    (
        "func.call",
        |b, x| func::call(b, "f", x, &[]).map(drop),
        |context, x, at| {
            bare::func::call(context, FlatSymbolRefAttribute::new(context, "f"), x, &[], at)
        },
    ),
    (
        "llvm.mlir.undef",
        |b, x| llvm::mlir_undef(b, x[0].ty()).map(drop),
        |_, x, at| bare::llvm::undef(x[0].r#type(), at),
    ),
    (
        "scf.if",
        |b, x| scf::r#if(b, x[4], &[x[0].ty()], |_| Ok(vec![x[0]]), |_| Ok(vec![x[0]])).map(drop),
        |_, x, at| {
            bare::scf::r#if(x[4], &[x[0].r#type()], yielding(x[0], at), yielding(x[0], at), at)
        },
    ),
    (
        "tensor.extract_slice",
        |b, x| {
            tensor::extract_slice(b, x[5], &[x[2].into()], &[8.into()], &[1.into()], x[5].ty())
                .map(drop)
        },
        bare_slice,
    ),
];

fn typed(runtime: &Runtime, make: Typed) -> Duration {
    let mut taken = Duration::ZERO;
    let build = |b: &Builder<'_>| {
        let types = ARGUMENTS.map(|text| b.parse_type(text).unwrap());
        let function = b.function("f", &types, &[], |b, x| {
            make(b, x)?;
            taken = time(|| (0..OPS).try_for_each(|_| make(b, x)).unwrap());
            Ok(Vec::new())
        });
        function.map(drop)
    };
    runtime.with_context(&Plan::new(), |context| context.module(build).map(drop)).unwrap();
    taken
}

fn with_melior(runtime: &Runtime, name: &str, make: Bare) -> Duration {
    let taken = runtime.with_context(&Plan::new(), |context| {
        let context = context.to_melior();
        context.get_or_load_dialect(name.split('.').next().unwrap());
        let at = Location::new(context, "ops.rs", 1, 1);
        let block = Block::new(&ARGUMENTS.map(|text| (Type::parse(context, text).unwrap(), at)));
        let x = Vec::from_iter(
            (0..ARGUMENTS.len()).map(|position| block.argument(position).unwrap().into()),
        );
        Ok(time(|| {
            for _ in 0..OPS {
                block.append_operation(make(context, &x, at));
            }
        }))
    });
    taken.unwrap()
}

/// The time that all patterns of a sweep spend on making one `arith.extsi` each, in the two ways.
static IN_PATTERNS: Mutex<[Duration; 2]> = Mutex::new([Duration::ZERO; 2]);

#[pass(on = "any", creates = ["arith"])]
#[version(1)]
fn extend_twice(cx: &mut PassContext) -> PassResult {
    let pattern = arith::ExtuiOp::pattern("extend", |b, op| {
        let (narrow, wide) = (op.r#in(), op.out().ty());
        let mut made = None;
        let ours = time(|| made = arith::extsi(b, narrow, wide).ok());
        let (root, block) = (op.to_melior(), op.block().unwrap().to_melior());
        let theirs = time(|| {
            let new = bare::arith::extsi(narrow.to_melior(), wide.to_melior(), root.location());
            block.insert_operation_before(root, new);
        });
        let mut totals = IN_PATTERNS.lock().unwrap();
        *totals = [totals[0] + ours, totals[1] + theirs];
        Ok(b.replace(*op, &[made.unwrap()])?)
    });
    cx.apply_patterns(&[pattern], usize::MAX)?;
    Ok(())
}

/// Beaver's side also tells the driver of its op, which melior's leaves out.
fn in_patterns(runtime: &Runtime) {
    let ops = String::from_iter((0..OPS).map(|number| {
        format!("%v{number} = arith.extui %x : i32 to i64\nmemref.store %v{number}, %out[] : memref<i64>\n")
    }));
    let source = format!("func.func @f(%x: i32, %out: memref<i64>) {{\n{ops}return\n}}");
    let plan = Plan::new().add_pass(extend_twice).unwrap();
    for _ in 0..5 {
        runtime.compile(&plan, source.as_str()).unwrap();
    }
    let [ours, theirs] = IN_PATTERNS.lock().unwrap().map(|total| total / (5 * OPS) as u32);
    report(
        "making arith.extsi in a pattern: times melior's time",
        format!("{ours:.1?} against {theirs:.1?}"),
        ours.div_duration_f64(theirs),
        Goal::AtMost(1.2),
    );
}

/// Only the making is timed, and not the verifying or the destroying that both sides would share.
pub(crate) fn against_melior() {
    let runtime = Runtime::builder().no_cache().build().unwrap();
    for (name, ours, theirs) in CASES {
        let (ours, theirs) =
            in_turns(11, || typed(&runtime, ours), || with_melior(&runtime, name, theirs));
        let [each, other] = [ours, theirs].map(|total| total / OPS as u32);
        report(
            &format!("making {name}: times melior's time"),
            format!("{each:.1?} against {other:.1?}"),
            ours.div_duration_f64(theirs),
            Goal::AtMost(1.2),
        );
    }
    in_patterns(&runtime);
}
