//! `beaver run` on NumPy's files.

use crate::support::*;

const SCALE: &str = "func.func @scale(%x: tensor<?x3xf32>, %by: f32) -> (tensor<?x3xf32>, i32) {
  %scaled = linalg.map ins(%x : tensor<?x3xf32>) outs(%x : tensor<?x3xf32>) (%element: f32, %old: f32) {
    %product = arith.mulf %element, %by : f32
    linalg.yield %product : f32
  }
  %mark = arith.constant -7 : i32
  return %scaled, %mark : tensor<?x3xf32>, i32
}";

fn npy(
    kind: &str,
    is_by_columns: bool,
    shape: &str,
    data: impl IntoIterator<Item = u8>,
) -> Vec<u8> {
    let header = format!(
        "{:<117}\n",
        format!(
            "{{'descr': '{kind}', 'fortran_order': {}, 'shape': ({shape}), }}",
            if is_by_columns { "True" } else { "False" }
        )
    );
    b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(header.bytes()).chain(data).collect()
}

pub(crate) fn floats(shape: &str, values: &[f32]) -> Vec<u8> {
    npy("<f4", false, shape, values.iter().flat_map(|value| value.to_le_bytes()))
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", SCALE);
    sandbox.write("x.npy", floats("2, 3", &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
    sandbox.write("by.npy", floats("", &[2.0]));
    sandbox
}

const RUN: &str = "run in.mlir -e scale --arg x.npy --arg by.npy";

#[test]
fn results_are_written_and_checked_in_any_order_of_bytes_and_axes() {
    let sandbox = sandbox();
    let printed = sandbox.beaver_line(&format!("{RUN} --result y.npy --result mark.npy")).ok();
    assert_has(printed, &["result 1: f32[2, 3] 2.0 4.0", "result 2: i32 -7"]);
    let written = std::fs::read(sandbox.path("y.npy")).unwrap();
    assert!(written.ends_with(&floats("2, 3", &[2.0, 4.0, 6.0, 8.0, 10.0, 12.0])[128..]));
    sandbox.write(
        "x.npy",
        npy(
            ">f4",
            true,
            "2, 3",
            [1.0f32, 4.0, 2.0, 5.0, 3.0, 6.0].into_iter().flat_map(f32::to_be_bytes),
        ),
    );
    sandbox.beaver_line(&format!("{RUN} --expect y.npy --expect mark.npy")).ok();
    sandbox.write("y.npy", floats("2, 3", &[2.0, 4.0, 6.1, 8.0, 10.0, 12.0]));
    sandbox
        .beaver_line(&format!("{RUN} --expect y.npy"))
        .fails(&["element [0, 2] of result 1 is 6"]);
    sandbox.beaver_line(&format!("{RUN} --expect y.npy --tolerance 0.02")).ok();
    sandbox.write("y.npy", floats("3, 2", &[2.0, 4.0, 6.0, 8.0, 10.0, 12.0]));
    sandbox.beaver_line(&format!("{RUN} --expect y.npy")).fails(&["the shape [2, 3], not [3, 2]"]);
}

#[test]
fn a_file_that_does_not_fit_is_named() {
    let sandbox = sandbox();
    sandbox.beaver_line("run in.mlir -e scale --arg x.npy").fails(&["takes 2 of `--arg`"]);
    for (contents, reason) in [
        (npy("<f8", false, "1, 3", [0; 24]), "astype('f4')"),
        (floats("3, 2", &[0.0; 6]), "the shape [3, 2]"),
        (floats("2, 3", &[0.0; 5]), "not a whole NumPy file"),
        (floats("4611686018427387904, 3", &[0.0; 5]), "not a whole NumPy file"),
        (b"1, 2, 3".to_vec(), "not a whole NumPy file"),
    ] {
        sandbox.write("x.npy", contents);
        sandbox.beaver_line(RUN).fails(&[reason]);
    }
}

#[test]
fn a_profile_names_the_op_that_takes_the_time() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", MATMUL.replace("16", "200"));
    let line = 1 + MATMUL.lines().position(|line| line.contains("linalg.matmul")).unwrap();
    for plan in ["fast_cpu", "parallel_cpu"] {
        let printed =
            sandbox.beaver_line(&format!("run in.mlir -e mm --plan {plan} --profile")).ok();
        let lines = Vec::from_iter(printed.lines());
        let kernel = format!("%  multiply_200x200x200 at in.mlir:{line}");
        // Threads that wait may take more time than the kernel.
        let candidates = if plan == "fast_cpu" { &lines[2..3] } else { &lines[2..] };
        assert!(
            lines[1].contains("calls: fastest")
                && candidates.iter().any(|row| row.ends_with(&kernel)),
            "{printed}"
        );
    }
}

fn identity(sandbox: &Sandbox, types: &[&str]) {
    let names = Vec::from_iter((0..types.len()).map(|position| format!("%x{position}")));
    let parameters =
        Vec::from_iter(names.iter().zip(types).map(|(name, ty)| format!("{name}: {ty}")));
    let (parameters, names, types) = (parameters.join(", "), names.join(", "), types.join(", "));
    sandbox.write(
        "in.mlir",
        format!("func.func @main({parameters}) -> ({types}) {{\nreturn {names} : {types}\n}}"),
    );
}

#[test]
fn each_element_has_its_own_tolerance() {
    let sandbox = Sandbox::new();
    identity(&sandbox, &["tensor<2xf32>"]);
    sandbox.write("found.npy", floats("2,", &[1000.5, 0.01]));
    sandbox.write("wanted.npy", floats("2,", &[1000.0, 0.0]));
    let run = |flags: &str| {
        sandbox.beaver_line(&format!("run in.mlir --arg found.npy --expect wanted.npy {flags}"))
    };
    run("--rtol 1e-3 --atol 0").fails(&["element [1] of result 1"]);
    run("--rtol 0 --atol 0.02").fails(&["element [0] of result 1"]);
    run("--rtol 1e-3 --atol 0.02").ok();
}

#[test]
fn types_that_numpy_lacks_go_in_and_out_of_an_archive() {
    let sandbox = Sandbox::new();
    identity(
        &sandbox,
        &[
            "tensor<2xbf16>",
            "tensor<2xf8E4M3FN>",
            "tensor<1xcomplex<f32>>",
            "tensor<2xi4>",
            "tensor<2xi1>",
        ],
    );
    sandbox.write("x.npy", floats("2,", &[1.5, -3.0]));
    sandbox.write(
        "z.npy",
        npy("<c8", false, "1,", [1.5f32, -3.0].into_iter().flat_map(f32::to_le_bytes)),
    );
    sandbox.write("n.npy", npy("|i1", false, "2,", [7, 0xf8]));
    sandbox.write("b.npy", npy("|b1", false, "2,", [1, 0]));
    let run = "run in.mlir --arg x.npy --arg x.npy --arg z.npy --arg n.npy --arg b.npy";
    let printed = sandbox.beaver_line(&format!("{run} --result all.npz")).ok();
    assert_has(&printed, &["bf16[2] 1.5", "f8E4M3FN[2] 1.5", "i4[2] 7 -8"]);
    assert_eq!(sandbox.beaver_line("run in.mlir --arg all.npz --expect all.npz").ok(), printed);
    sandbox.beaver_line("run in.mlir --arg all.npz --result half.npy --result byte.npy").ok();
    for name in ["half.npy", "byte.npy"] {
        assert!(
            std::fs::read(sandbox.path(name))
                .unwrap()
                .ends_with(&[1.5f32, -3.0].map(f32::to_le_bytes).concat())
        );
    }
    sandbox.write("half.npy", npy("|V2", false, "2,", [0xc0, 0x3f, 0x40, 0xc0]));
    sandbox.write("byte.npy", npy("|V1", false, "2,", [0x3c, 0xc4]));
    let raw = run.replace("x.npy --arg x.npy", "half.npy --arg byte.npy");
    assert_eq!(sandbox.beaver_line(&raw).ok(), printed);
    sandbox.write("n.npy", npy("|i1", false, "2,", [7, 16]));
    sandbox.beaver_line(run).fails(&["is 16, which `i4` cannot hold"]);
    let mut archive = std::fs::read(sandbox.path("all.npz")).unwrap();
    archive.truncate(archive.len() / 2);
    sandbox.write("all.npz", archive);
    sandbox
        .beaver_line("run in.mlir --arg all.npz")
        .fails(&["`all.npz` is not a whole NumPy file"]);
}

#[test]
fn a_large_argument_is_in_memory_at_most_three_times() {
    const COUNT: usize = 25_000_000;
    let sandbox = Sandbox::new();
    identity(&sandbox, &["tensor<?xf32>"]);
    let mut large = floats(&format!("{COUNT},"), &[]);
    large.resize(large.len() + 4 * COUNT, 0x3f);
    sandbox.write("large.npy", large);
    sandbox.write("small.npy", floats("1,", &[1.0]));
    // `ru_maxrss` would count this process's own memory, which a child has until it runs the program.
    let peak = |name: &str| -> usize {
        let measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); \
            print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)";
        sandbox
            .shell(&format!(
                "python3 -c '{measure}' \"$beaver\" run in.mlir --arg {name} --result out.npy"
            ))
            .trim()
            .parse()
            .unwrap()
    };
    let extra = peak("large.npy") - peak("small.npy");
    assert!((4 * COUNT..=3 * 4 * COUNT).contains(&extra), "{extra}");
}

#[test]
fn no_result_replaces_an_input() {
    let sandbox = sandbox();
    for input in ["in.mlir", "./x.npy"] {
        let before = std::fs::read(sandbox.path(input)).unwrap();
        sandbox.beaver_line(&format!("{RUN} --result {input}")).fails(&[input]);
        assert_eq!(std::fs::read(sandbox.path(input)).unwrap(), before);
    }
}
