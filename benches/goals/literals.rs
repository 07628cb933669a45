//! Each way to spell a large constant, through `beaver opt` and `beaver build`, against `mlir-opt` printing it.

use crate::program::{BEAVER, run};
use crate::workload::hex;
use crate::{Goal, in_turns, report};

pub(crate) fn against_mlir_opt() {
    let scratch = tempfile::tempdir().unwrap();
    let directory = scratch.path();
    let (long, short) = (10_000_000, 1_000_000);
    let digits = hex(0..long);
    let list =
        Vec::from_iter((0..short).map(|at| format!("{:.6e}", f64::from(at).sin()))).join(", ");
    let constant = |value: &str| {
        format!(
            "func.func @f() -> tensor<{long}xi32> {{\n%t = arith.constant {value} : tensor<{long}xi32>\nreturn %t : tensor<{long}xi32>\n}}\n"
        )
    };
    let blob = format!("{{-# dialect_resources: {{builtin: {{w: \"0x04000000{digits}\"}}}} #-}}");
    let cases = [
        ("a hexadecimal constant", constant(&format!("dense<\"0x{digits}\">"))),
        (
            "a hexadecimal global",
            format!("memref.global @g : memref<{long}xi32> = dense<\"0x{digits}\">"),
        ),
        ("a resource", constant("dense_resource<w>") + &blob),
        ("a list of floats", format!("memref.global @g : memref<{short}xf32> = dense<[{list}]>")),
    ];
    for (name, source) in cases {
        std::fs::write(directory.join("in.mlir"), source).unwrap();
        let peer = || run(directory, &["mlir-opt-22", "in.mlir"]);
        let opt = [BEAVER, "opt", "in.mlir", "--no-cache"];
        assert!(run(directory, &opt).1 == peer().1);
        for command in [&opt[..], &[BEAVER, "build", "in.mlir", "--no-cache", "-o", "out.o"]] {
            let (ours, peer) = in_turns(5, || run(directory, command).0.time, || peer().0.time);
            report(
                &format!("{name}, {}: times mlir-opt's time", command[1]),
                format!("{ours:.1?} against {peer:.1?}"),
                ours.div_duration_f64(peer),
                Goal::AtMost(1.0),
            );
        }
    }
}
