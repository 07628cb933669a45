//! Input as people save it, and input that breaks other tools.

use crate::support::*;
use beaver_runtime::{Choices, Dialect, ErrorKind, Plan, Schedule, stock};
use std::path::Path;

/// Runs in a sandbox, with the files of `tests/inputs` by their short names.
fn beaver(sandbox: &Sandbox, arguments: &[&str]) -> Ran {
    let arguments: Vec<_> = arguments
        .iter()
        .map(
            |argument| {
                if argument.ends_with(".mlir") { input(argument) } else { (*argument).to_owned() }
            },
        )
        .collect();
    sandbox.beaver(&arguments.iter().map(String::as_str).collect::<Vec<_>>())
}

/// An error exits with 1, writes no output, and is not cached.
#[track_caller]
fn assert_refused(arguments: &[&str], parts: &[&str]) {
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        beaver(&sandbox, &[&["opt", "-o", "out"], arguments].concat()).fails(parts);
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn sources() {
    let sandbox = Sandbox::new();
    let plain = beaver(&sandbox, &["opt", "add.mlir"]).ok();
    for name in ["add-bom.mlir", "add-utf16.mlir"] {
        assert_eq!(beaver(&sandbox, &["opt", name]).ok(), plain);
    }
    let [first, second] =
        [(); 2].map(|()| beaver(&sandbox, &["opt", "resource.mlir", "--report", "report"]).ok());
    assert!(
        first == second
            && first.contains("0x0800000001")
            && sandbox.json("report")["ir_cache"] == "hit"
    );
    for (name, part) in [
        ("add-nbsp.mlir", "no-break space"),
        ("empty.mlir", "is empty"),
        ("latin1-symbol.mlir", "latin1-symbol.mlir:1:18"),
    ] {
        assert_refused(&[name], &[part]);
        assert_has(runtime().compile(&Plan::new(), Path::new(&input(name))).unwrap_err(), &[part]);
    }
}

#[test]
fn pipelines() {
    let cases = [
        ("canonicalise", "did you mean `canonicalize`?"),
        ("canonicalize{max-iterations=ten}", "`max-iterations`"),
        ("func.fnuc(canonicalize)", "did you mean `func.func`?"),
        ("func.func(convert-to-llvm)", "`convert-to-llvm` crashes"),
    ];
    for (pipeline, part) in cases {
        assert_refused(&["add.mlir", "--pass-pipeline", pipeline], &[part]);
        assert_has(Plan::new().add_pipeline(pipeline).unwrap_err(), &[part]);
    }
    let ran = beaver(
        &Sandbox::new(),
        &["opt", "add.mlir", "--pass-pipeline", "builtin.module(builtin.module(cse))"],
    );
    snapshot!(ran.stderr);
    ran.ok();
}

#[test]
fn schedules() {
    let run = |schedule| beaver(&Sandbox::new(), &["opt", "matmul.mlir", "--schedule", schedule]);
    assert_eq!(run("schedule-tile.mlir").ok().matches("scf.for").count(), 1);
    let idle = run("schedule-matches-nothing.mlir");
    snapshot!(idle.stderr);
    idle.ok();
    let cases: [(&str, &[&str]); 6] = [
        ("schedule-other-entry.mlir", &["entry points: `tile`"]),
        (
            "schedule-negative-tile.mlir",
            &["expected sizes to be non-negative", "schedule-negative-tile.mlir"],
        ),
        ("schedule-bad-interchange.mlir", &["schedule-bad-interchange.mlir` failed"]),
        ("schedule-consumed-handle.mlir", &["invalidated", "schedule-consumed-handle.mlir:5:"]),
        ("schedule-open-knobs.mlir", &["`tile` (4, 8), `finish` (0, 1)", "--choices"]),
        ("schedule-zero-forall.mlir", &["schedule-zero-forall.mlir"]),
    ];
    for (name, parts) in cases {
        assert_refused(&["matmul.mlir", "--schedule", name], parts);
        let compile =
            || runtime().compile(&Plan::new().add_pass(Schedule::file(input(name))?)?, MATMUL);
        assert_has(compile().unwrap_err(), parts);
    }
    run("schedule-zero-forall.mlir").fails(&["a reproducer is in"]);
}

#[test]
fn programs() {
    let sandbox = Sandbox::new();
    let run = |arguments: &[&str]| {
        beaver(&sandbox, &[&["run", "--entry-point-result", "i32"], arguments].concat())
    };
    assert_eq!(run(&["loop.mlir"]).ok(), "45\n");
    run(&["loop.mlir", "--pass-pipeline", "convert-to-llvm"]).fails(&["not lowered", "`scf.for`"]);
    run(&["missing-symbol.mlir"]).fails(&["`read_sensor`"]);
    beaver(&sandbox, &["build", "missing-symbol.mlir", "--emit", "obj", "-o", "out.o"]).ok();
    assert_eq!([(); 2].map(|()| run(&["constructor.mlir"]).ok()), ["7\n"; 2]);
}

#[test]
fn dialects() {
    assert_refused(
        &["add.mlir", "--dialect", "irdl-named-arith.mlir"],
        &["`arith` is the name of one of MLIR's own dialects"],
    );
    assert_refused(&["add.mlir", "--dialect", "irdl-c-pred.mlir"], &["`irdl.c_pred`"]);
}

pub(crate) fn as_saved(text: &str) -> [Vec<u8>; 5] {
    let windows = text.replace('\n', "\r\n");
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        "\u{feff}".encode_utf16().chain(windows.encode_utf16()).flat_map(unit).collect()
    };
    [
        format!("\u{feff}{text}").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        text.replace('\n', "\r").into_bytes(),
        windows.into_bytes(),
    ]
}

#[test]
fn every_kind_of_file_is_read_in_any_encoding_from_any_path() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::new();
    let tile = std::fs::read_to_string(input("schedule-tile.mlir")).unwrap();
    let irdl = "// A comment.\nirdl.dialect @mine {\n}\n";
    let choices = Choices::new().with("caf\u{e9}", 1);
    let odd = Path::new(std::ffi::OsStr::from_bytes(b"-a \"b\" {c},\n\xe9.mlir"));
    for variant in 0..5 {
        let saved = |text: &str| sandbox.write(odd, &as_saved(text)[variant]);
        assert_eq!(
            runtime().compile(&Plan::new(), saved(ADD)).unwrap().text().unwrap(),
            optimised(&Plan::new(), ADD)
        );
        assert_eq!(plan(Schedule::file(saved(&tile)).unwrap()), plan(Schedule::text(&tile)));
        assert_eq!(
            Plan::new().add_dialect(Dialect::file(saved(irdl)).unwrap()),
            Plan::new().add_dialect(Dialect::text(irdl).unwrap())
        );
        assert_eq!(Plan::load(saved(&stock::to_llvm().to_json())).unwrap(), stock::to_llvm());
        assert_eq!(Choices::load(saved(&choices.to_json())).unwrap(), choices);
        assert_has(Ran::of(sandbox.beaver_command(&["opt"]).arg(saved(ADD))).ok(), &["@add"]);
    }
}

beaver_runtime::defcompiler! {
    fn from_windows() {
        transform file("tests/inputs/schedule-tile-utf16.mlir");
    }
}

#[test]
fn the_macro_reads_any_encoding_too() {
    assert_eq!(
        from_windows::IDENTITY,
        plan(Schedule::file(input("schedule-tile.mlir")).unwrap()).identity()
    );
}

#[test]
fn what_is_not_mlir_is_named() {
    let sandbox = Sandbox::new();
    let runtime = runtime();
    let bytecode = runtime.compile(&Plan::new(), ADD).unwrap().bytecode().to_vec();
    let newer = [&bytecode[..4], &[7 << 1 | 1], &bytecode[5..]].concat();
    let unmarked = Vec::from_iter(ADD.encode_utf16().flat_map(u16::to_le_bytes));
    let cases: [(&[u8], &str); 7] = [
        (&bytecode[..bytecode.len() / 2], "damaged bytecode"),
        (&bytecode[..4], "cut short"),
        (&newer, "newer than 6"),
        (&[0; 64], "neither text in UTF-8 nor bytecode"),
        (&unmarked, "save it as UTF-8"),
        (b"\xff\xfe/\0/", "UTF-16"),
        (b" \n\t", "is empty"),
    ];
    assert_error(
        runtime.compile(&Plan::new(), format!("\x1b[1m{ADD}")),
        ErrorKind::Parse,
        &["colour code"],
    );
    for (bytes, part) in cases {
        assert_error(runtime.compile(&Plan::new(), bytes), ErrorKind::Input, &[part]);
    }
    assert_error(
        runtime.compile(&Plan::new(), sandbox.path(".")),
        ErrorKind::Input,
        &["is a directory"],
    );
    assert_error(runtime.compile(&Plan::new(), sandbox.path("absent")), ErrorKind::Io, &["absent"]);
    assert_error(
        runtime.compile(&Plan::new(), "Dear reader,"),
        ErrorKind::Parse,
        &["does not parse as MLIR"],
    );
}

#[test]
fn flipped_bits_in_bytecode_never_end_the_program_by_a_signal() {
    let sandbox = Sandbox::new();
    let bytecode = runtime().compile(&Plan::new(), LOOP).unwrap().bytecode().to_vec();
    for position in (5..bytecode.len()).step_by(7) {
        let mut damaged = bytecode.clone();
        damaged[position] ^= 1 << (position % 8);
        sandbox.write("damaged.mlirbc", damaged);
        let ran = sandbox.beaver(&["opt", "damaged.mlirbc", "--no-cache", "--timeout", "2"]);
        assert!(matches!(ran.code, Some(0 | 1)), "{position}: {ran:?}");
    }
}

#[test]
fn booleans_as_a_later_mlir_prints_them_are_read() {
    let mask = Vec::from_iter((0..3 * 37).map(|at| at % 3 == 0 || at % 7 == 1));
    let source = |literal: String, then: &str| {
        format!(
            "func.func @f() -> tensor<3x37xi1> {{ %m = arith.constant dense<{literal}> : tensor<3x37xi1> return {then} : tensor<3x37xi1> }}"
        )
    };
    let spelled = source(format!("{:?}", Vec::from_iter(mask.chunks(37))), "%m");
    let bytewise = format!(
        "\"0x{}\"",
        String::from_iter(mask.iter().map(|set| if *set { "01" } else { "00" }))
    );
    let expected = optimised(&Plan::new(), &spelled);
    assert_eq!(optimised(&Plan::new(), &source(bytewise.clone(), "%m")), expected);
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", source(bytewise.clone(), "%m"));
    assert_eq!(sandbox.beaver_line("opt in.mlir --cse").ok().trim(), expected.trim());

    let mistaken = source(bytewise.clone(), "%typo");
    let place = format!(":1:{}", 1 + mistaken.find("%typo").unwrap());
    assert_error(runtime().compile(&Plan::new(), mistaken), ErrorKind::Parse, &[&place]);
    let damaged = source(bytewise.replacen("01", "02", 1), "%m");
    assert_error(runtime().compile(&Plan::new(), damaged), ErrorKind::Parse, &["hex data size"]);
}
