//! Modules of awkward shapes, from an empty cache, against `mlir-opt | mlir-runner`.

use crate::program::{BEAVER, run, typical};
use crate::{Goal, report};

fn main_adding(calls: impl Iterator<Item = String>) -> String {
    let calls: Vec<_> = calls.collect();
    let add = |(index, call): (usize, &String)| {
        format!(
            "%v{index} = func.call {call} -> i32\n%s{} = arith.addi %s{index}, %v{index} : i32\n",
            index + 1
        )
    };
    format!(
        "func.func @main() -> i32 {{\n%s0 = arith.constant 1 : i32\n{}return %s{} : i32\n}}\n",
        calls.iter().enumerate().map(add).collect::<String>(),
        calls.len()
    )
}

/// Each function mixes its argument three times, and calls the next.
fn chain(count: usize) -> String {
    let link = |index: usize| {
        let mix = |round: usize| {
            format!(
            "%k{round} = arith.constant {} : i32\n%n{round} = arith.constant {} : i32\n%p{round} = arith.muli %x{round}, %k{round} : i32
%h{round} = arith.shrui %p{round}, %n{round} : i32\n%x{} = arith.xori %p{round}, %h{round} : i32\n",
            6 * index + 2 * round + 3, round + 3, round + 1
        )
        };
        let end = match index + 1 {
            next if next < count => format!(
                "%r = func.call @link{next}(%x3) : (i32) -> i32\n%s = arith.addi %r, %x3 : i32\nreturn %s : i32"
            ),
            _ => "return %x3 : i32".to_owned(),
        };
        format!(
            "func.func @link{index}(%x0: i32) -> i32 {{\n{}{end}\n}}\n",
            (0..3).map(mix).collect::<String>()
        )
    };
    (0..count).map(link).collect::<String>()
        + &main_adding(std::iter::once("@link0(%s0) : (i32)".to_owned()))
}

/// Each function adds up a hundred mutable globals.
fn globals(count: usize) -> String {
    let global = |index| format!("llvm.mlir.global external @g{index}({index} : i32) : i32\n");
    let read = |index| {
        format!(
            "%a{index} = llvm.mlir.addressof @g{index} : !llvm.ptr\n%v{index} = llvm.load %a{index} : !llvm.ptr -> i32\n%s{} = arith.addi %s{index}, %v{index} : i32\n",
            index + 1
        )
    };
    let reader = |start: usize| {
        format!(
            "func.func @read{start}() -> i32 {{\n%s{start} = arith.constant 0 : i32\n{}return %s{} : i32\n}}\n",
            (start..start + 100).map(read).collect::<String>(),
            start + 100
        )
    };
    let starts = || (0..count).step_by(100);
    (0..count).map(global).chain(starts().map(reader)).collect::<String>()
        + &main_adding(starts().map(|start| format!("@read{start}() : ()")))
}

pub(crate) fn cold_builds() {
    let scratch = tempfile::tempdir().unwrap();
    let directory = scratch.path();
    let beaver = || {
        let _ = std::fs::remove_dir_all(directory.join("cache"));
        run(directory, &[BEAVER, "run", "shape.mlir", "-O2"])
    };
    let pipe = "mlir-opt-22 shape.mlir --convert-to-llvm --emit-bytecode | mlir-runner-22 -O2 --entry-point-result=i32";
    for (name, source, size) in
        [("chain", chain as fn(usize) -> String, 200), ("globals", globals, 4000)]
    {
        std::fs::write(directory.join("shape.mlir"), source(size)).unwrap();
        let round = |_| {
            let (ours, printed) = beaver();
            let (peer, expected) = run(directory, &["sh", "-c", pipe]);
            assert_eq!(printed, expected);
            (ours, peer)
        };
        let (ours, peer): (Vec<_>, Vec<_>) = (0..3).map(round).unzip();
        std::fs::write(directory.join("shape.mlir"), source(10 * size)).unwrap();
        let ours = typical(&ours);
        let peer = typical(&peer);
        let large = beaver().0;
        report(
            &format!("{name} {size}: times the peer's time"),
            format!("{:.1?} against {:.1?}", ours.time, peer.time),
            ours.time.div_duration_f64(peer.time),
            Goal::AtMost(1.2),
        );
        report(
            &format!("{name}, ten times the size: times the time"),
            format!("{:.1?}", large.time),
            large.time.div_duration_f64(ours.time),
            Goal::AtMost(12.0),
        );
        report(
            &format!("{name}, ten times the size: times the memory"),
            format!("{} MiB against {} MiB", large.memory, ours.memory),
            large.memory as f64 / ours.memory as f64,
            Goal::AtMost(12.0),
        );
    }
}
