//! The program against `mlir-opt` and `mlir-runner`, each as a new process.

use crate::workload::{PIPELINE, kernels, separate_pipeline};
use crate::{Goal, in_turns, median, report};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub(crate) const BEAVER: &str = env!("CARGO_BIN_EXE_beaver-under-test");

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) time: Duration,
    /// The peak resident size of the largest process, in MiB.
    pub(crate) memory: i64,
}

/// Returns what it printed too.
#[expect(clippy::zombie_processes, reason = "`wait4` waits for it, and also gives its memory")]
pub(crate) fn run(directory: &Path, command: &[&str]) -> (Cost, String) {
    let output = directory.join("output");
    // To cut a file short, a file system may first write out all that it held.
    drop(std::fs::remove_file(&output));
    let file = std::fs::File::create(&output).unwrap();
    let start = Instant::now();
    let mut process = Command::new(command[0]);
    process
        .args(&command[1..])
        .current_dir(directory)
        .env("JITDUMPDIR", directory)
        .env("BEAVER_CACHE_DIR", directory.join("cache"));
    let child = process.stdin(Stdio::null()).stdout(file).spawn().unwrap();
    // SAFETY: all zeroes is a valid `rusage`, and the process is our own child.
    let (status, usage) = unsafe {
        let mut status = 0;
        let mut usage = std::mem::zeroed::<libc::rusage>();
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    let time = start.elapsed();
    assert_eq!(status, 0, "{command:?} failed");
    (Cost { time, memory: usage.ru_maxrss / 1024 }, std::fs::read_to_string(output).unwrap())
}

pub(crate) fn typical(costs: &[Cost]) -> Cost {
    Cost {
        time: median(costs.iter().map(|cost| cost.time)),
        memory: median(costs.iter().map(|cost| cost.memory)),
    }
}

/// The kernels, each with debug information. An edit moves no line.
fn with_debug_information(source: &str) -> String {
    let mut text = "#file = #llvm.di_file<\"kernels.src\" in \"\">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = true, emissionKind = Full>
#type = #llvm.di_subroutine_type<>\n".to_owned();
    let mut count = 0;
    for line in source.lines().filter(|line| !line.starts_with("//")) {
        text += line;
        if line == "}" {
            count += 1;
            text += &format!(
                " loc(fused<#llvm.di_subprogram<id = distinct[{count}]<>, compileUnit = #unit, scope = #file, name = \"f{count}\", file = #file, line = {count}, subprogramFlags = Definition, type = #type>>[\"kernels.src\":{count}:1])"
            );
        }
        text += "\n";
    }
    text
}

pub(crate) fn source_to_running_code() {
    const ROUNDS: usize = 3;
    let scratch = tempfile::tempdir().unwrap();
    let directory = scratch.path();
    let separately = separate_pipeline();
    let beaver = |plan: &[&str], source: String, compiled: std::ops::RangeInclusive<u64>| {
        std::fs::write(directory.join("kernels.mlir"), source).unwrap();
        drop(std::fs::remove_file(directory.join("report.json")));
        let result = run(
            directory,
            &[&[BEAVER, "run", "kernels.mlir", "--report", "report.json"], plan].concat(),
        );
        let report: serde_json::Value =
            serde_json::from_slice(&std::fs::read(directory.join("report.json")).unwrap()).unwrap();
        assert!(compiled.contains(&report["functions_compiled"].as_u64().unwrap()), "{report}");
        result
    };
    let empty_cache = || drop(std::fs::remove_dir_all(directory.join("cache")));
    let pipe =
        "mlir-opt-22 kernels.mlir --pass-pipeline=\"$0\" --emit-bytecode | mlir-runner-22 -O2";
    let memory = |case: &str, ours: Cost, other: Cost, goal| {
        report(
            case,
            format!("{} MiB against {} MiB", ours.memory, other.memory),
            ours.memory as f64 / other.memory as f64,
            Goal::AtMost(goal),
        );
    };
    let cases = [
        ("default plan", &["-O2"][..], str::to_owned as fn(&str) -> String, [100.0, 3.0]),
        ("default level", &[], str::to_owned, [100.0, 3.0]),
        ("separately", &["-O2", "--pass-pipeline", &separately], str::to_owned, [50.0, 1.5]),
        ("debug information", &["-O2"], with_debug_information, [20.0, 1.5]),
    ];
    for (name, plan, form, [edit_goal, cold_goal]) in cases {
        let [mut peer, mut cold, mut warm, mut edited] = [(); 4].map(|()| Vec::new());
        let source = |edited| form(&kernels(200, edited));
        for round in 0..ROUNDS {
            empty_cache();
            let (cost, printed) = beaver(plan, source(None), 201..=201);
            cold.push(cost);
            let (cost, expected) = run(directory, &["sh", "-c", pipe, PIPELINE]);
            assert_eq!(printed, expected);
            peer.push(cost);
            warm.extend((0..7).map(|_| beaver(plan, source(None), 0..=0).0));
            edited
                .extend((0..7).map(|edit| beaver(plan, source(Some(round * 40 + edit)), 1..=2).0));
        }
        let [peer, cold, warm, edited] = [peer, cold, warm, edited].map(|costs| typical(&costs));
        for (case, cost, goal) in [
            ("warm disk cache", warm, 300.0),
            ("one edited", edited, edit_goal),
            ("empty cache", cold, cold_goal),
        ] {
            let figures = format!("{:.1?} against {:.1?}", cost.time, peer.time);
            report(
                &format!("{name}, {case}: times faster"),
                figures,
                peer.time.div_duration_f64(cost.time),
                Goal::AtLeast(goal),
            );
        }
        memory(&format!("{name}, empty cache: times the memory"), cold, peer, 1.5);
        if name == cases[0].0 {
            empty_cache();
            let large = beaver(plan, kernels(2000, None), 2001..=2001).0;
            report(
                "2,000 kernels: times the time of 200",
                format!("{:.1?}", large.time),
                large.time.div_duration_f64(cold.time),
                Goal::AtMost(12.0),
            );
            memory("2,000 kernels: times the memory of 200", large, cold, 10.0);
        }
    }
}

pub(crate) fn opt() {
    let scratch = tempfile::tempdir().unwrap();
    for (count, rounds) in [(1, 41), (200, 15)] {
        std::fs::write(scratch.path().join("kernels.mlir"), kernels(count, None)).unwrap();
        let timed = |command: &[&str]| {
            run(scratch.path(), &[command, &["kernels.mlir", "--pass-pipeline", PIPELINE]].concat())
        };
        assert_eq!(timed(&[BEAVER, "opt", "--no-cache"]).1, timed(&["mlir-opt-22"]).1);
        let (ours, peer) = in_turns(
            rounds,
            || timed(&[BEAVER, "opt", "--no-cache"]).0.time,
            || timed(&["mlir-opt-22"]).0.time,
        );
        report(
            &format!("opt --no-cache, {count} kernels: times mlir-opt's time"),
            format!("{ours:.1?} against {peer:.1?}"),
            ours.div_duration_f64(peer),
            Goal::AtMost(1.0),
        );
    }
}
