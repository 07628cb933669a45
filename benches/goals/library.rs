//! The library, within one process.

use crate::workload::kernels;
use crate::{Goal, in_turns, report, time};
use beaver_runtime::melior::dialect::{arith, func};
use beaver_runtime::melior::ir::attribute::{StringAttribute, TypeAttribute};
use beaver_runtime::melior::ir::operation::OperationLike;
use beaver_runtime::melior::ir::r#type::{FunctionType, IntegerType};
use beaver_runtime::melior::ir::{Block, BlockLike, Location, Module, Region, RegionLike, Value};
use beaver_runtime::{Plan, Runtime, stock};
use std::hint::black_box;

fn uncached() -> Runtime {
    Runtime::builder().no_cache().build().unwrap()
}

fn constant_function(value: usize) -> String {
    format!(
        "func.func @add(%a: i64, %b: i64) -> i64 {{\n %k = arith.constant {value} : i64\n %s = arith.addi %a, %b : i64\n %t = arith.addi %s, %k : i64\n return %t : i64\n}}"
    )
}

pub(crate) fn memory_hit() {
    const HITS: u32 = 200;
    let scratch = tempfile::tempdir().unwrap();
    let runtime = Runtime::builder().cache_dir(scratch.path()).build().unwrap();
    let source = kernels(1, None);
    let compile = |source: &str, hits| {
        assert_eq!(
            runtime.compile(&stock::to_llvm(), source).unwrap().cache_status().is_hit(),
            hits
        )
    };
    compile(&source, false);
    let mut sources = (0..).map(|number| format!("{source}// {number}"));
    let (miss, hit) = in_turns(
        51,
        || time(|| compile(&sources.next().unwrap(), false)),
        || {
            time(|| {
                for _ in 0..HITS {
                    compile(&source, true);
                }
            }) / HITS
        },
    );
    let figures = format!("{hit:.1?} against {miss:.1?}, {} bytes", source.len());
    report(
        "memory hit: times faster than a miss",
        figures,
        miss.div_duration_f64(hit),
        Goal::AtLeast(100.0),
    );
}

const HOT_LOOP: &str = "
func.func private @rotate(%x: i64) -> i64 {
  %c13 = arith.constant 13 : i64
  %c51 = arith.constant 51 : i64
  %high = arith.shli %x, %c13 : i64
  %low = arith.shrui %x, %c51 : i64
  %r = arith.ori %high, %low : i64
  return %r : i64
}
func.func @mix(%a: i64, %b: i64) -> i64 {
  %x = arith.xori %a, %b : i64
  %r = func.call @rotate(%x) : (i64) -> i64
  return %r : i64
}
func.func @square(%x: i64) -> i64 {
  %r = arith.muli %x, %x : i64
  return %r : i64
}
func.func @hash(%count: i64) -> i64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %r = scf.for %i = %c0 to %count step %c1 iter_args(%state = %c1) -> i64 : i64 {
    %s = func.call @square(%i) : (i64) -> i64
    %next = func.call @mix(%state, %s) : (i64, i64) -> i64
    scf.yield %next : i64
  }
  return %r : i64
}";

pub(crate) fn generated_code() {
    let [cut, whole] = [true, false].map(|incremental| {
        let runtime = Runtime::builder().no_cache().incremental(incremental).build().unwrap();
        let artifact = runtime.compile(&stock::to_llvm(), HOT_LOOP).unwrap().with_opt_level(2);
        let hash = runtime.jit(&artifact).unwrap().function::<fn(i64) -> i64>("hash").unwrap();
        // SAFETY: the code only computes.
        move || unsafe { hash.call((black_box(20_000_000),)) }
    });
    assert_eq!(cut(), whole());
    let (cut, whole) = in_turns(31, || time(|| _ = cut()), || time(|| _ = whole()));
    report(
        "hot loop: times whole-module -O2's time",
        format!("{cut:.1?} against {whole:.1?}"),
        cut.div_duration_f64(whole),
        Goal::AtMost(1.05),
    );
}

pub(crate) fn scalar_call() {
    const CALLS: i64 = 10_000_000;
    let runtime = uncached();
    let jit =
        runtime.jit(&runtime.compile(&stock::to_llvm(), constant_function(0)).unwrap()).unwrap();
    let typed = jit.function::<fn(i64, i64) -> i64>("add").unwrap();
    // SAFETY: that is the function's type, and `jit` outlives the pointer.
    let plain: extern "C" fn(i64, i64) -> i64 =
        unsafe { std::mem::transmute(jit.address("add").unwrap()) };
    let through_handle = || {
        time(|| {
            _ = black_box(
                // SAFETY: the code only adds.
                (0..CALLS).fold(0, |sum, term| unsafe { black_box(&typed).call((sum, term)) }),
            )
        })
    };
    let (typed, plain) = in_turns(21, through_handle, || {
        time(|| _ = black_box((0..CALLS).fold(0, |sum, term| black_box(&plain)(sum, term))))
    });
    let [typed, plain] = [typed, plain].map(|total| total.as_nanos() as f64 / CALLS as f64);
    report(
        "scalar call: ns more than a function pointer",
        format!("{typed:.2} ns against {plain:.2} ns"),
        typed - plain,
        Goal::AtMost(2.0),
    );
}

/// Both sides build, verify and destroy the same function, in a fresh context.
pub(crate) fn builder() {
    const OPS: usize = 100_000;
    let runtime = uncached();
    let plan = Plan::new();
    let with_builder = || {
        runtime.with_context(&plan, |context| {
            for dialect in &["arith", "func"] {
                context.to_melior().get_or_load_dialect(dialect);
            }
            let build = || {
                context.module(|b| {
                    b.function("sum", &[b.i64()], &[b.i64()], |b, x| {
                        Ok(vec![(0..OPS).try_fold(x[0], |sum, _| b.addi(sum, x[0]))?])
                    })
                    .map(drop)
                })
            };
            Ok(time(|| drop(build().unwrap())))
        })
    };
    let with_melior = || {
        runtime.with_context(&plan, |context| {
            let context = context.to_melior();
            for dialect in &["arith", "func"] {
                context.get_or_load_dialect(dialect);
            }
            Ok(time(|| {
                let at = Location::new(context, "sum.rs", 1, 1);
                let kind = IntegerType::new(context, 64).into();
                let module = Module::new(at);
                let region = Region::new();
                let block = region.append_block(Block::new(&[(kind, at)]));
                let x: Value = block.argument(0).unwrap().into();
                let sum = (0..OPS).fold(x, |sum, _| {
                    block.append_operation(arith::addi(sum, x, at)).result(0).unwrap().into()
                });
                block.append_operation(func::r#return(&[sum], at));
                let signature =
                    TypeAttribute::new(FunctionType::new(context, &[kind], &[kind]).into());
                module.body().append_operation(func::func(
                    context,
                    StringAttribute::new(context, "sum"),
                    signature,
                    region,
                    &[],
                    at,
                ));
                assert!(module.as_operation().verify());
            }))
        })
    };
    let (ours, melior) = in_turns(21, || with_builder().unwrap(), || with_melior().unwrap());
    report(
        "building 100,000 ops: times melior's time",
        format!("{ours:.1?} against {melior:.1?}"),
        ours.div_duration_f64(melior),
        Goal::AtMost(1.2),
    );
}

fn resident_mib() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}

pub(crate) fn steady_memory() {
    // Memory that earlier groups left in this process would hide any growth.
    if std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).ne(["memory"]) {
        assert!(
            std::process::Command::new(std::env::current_exe().unwrap())
                .arg("memory")
                .status()
                .unwrap()
                .success()
        );
        return;
    }
    let runtime = uncached();
    let compile = |number| runtime.compile(&stock::to_llvm(), constant_function(number)).unwrap();
    let growth = |case, rounds: usize, round: &dyn Fn(usize)| {
        for number in 0..rounds / 10 {
            round(number);
        }
        let early = resident_mib();
        for number in rounds / 10..rounds {
            round(number);
        }
        let late = resident_mib();
        report(
            case,
            format!("{late:.1} MiB against {early:.1} MiB"),
            late / early,
            Goal::AtMost(1.2),
        );
    };
    growth("10,000 compiles: times the memory of 1,000", 10_000, &|number| drop(compile(number)));
    growth("1,000 reloads: times the memory of 100", 1000, &|number| {
        let add =
            runtime.jit(&compile(number)).unwrap().function::<fn(i64, i64) -> i64>("add").unwrap();
        // SAFETY: the code only adds.
        assert_eq!(unsafe { add.call((0, 0)) }, number as i64);
    });
}
