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

fn floats(shape: &str, values: &[f32]) -> Vec<u8> {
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
    assert_has(printed, &["result 1: f32[2, 3] 2.000000e0 4.000000e0", "result 2: i32[] -7"]);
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
        .fails(&["element 2 of result 1 is 6, not 6.0999"]);
    sandbox.beaver_line(&format!("{RUN} --expect y.npy --tolerance 0.01")).ok();
    sandbox.write("y.npy", floats("3, 2", &[2.0, 4.0, 6.0, 8.0, 10.0, 12.0]));
    sandbox.beaver_line(&format!("{RUN} --expect y.npy")).fails(&["the shape [2, 3], not [3, 2]"]);
}

#[test]
fn a_file_that_does_not_fit_is_named() {
    let sandbox = sandbox();
    sandbox.beaver_line("run in.mlir -e scale --arg x.npy").fails(&["takes 2 of `--arg`"]);
    for (contents, reason) in [
        (npy("<f8", false, "1, 3", [0; 24]), "astype(numpy.float32)"),
        (floats("3, 2", &[0.0; 6]), "the shape [3, 2]"),
        (floats("2, 3", &[0.0; 5]), "not a whole `.npy` file"),
        (floats("4611686018427387904, 3", &[0.0; 5]), "not a whole `.npy` file"),
        (b"1, 2, 3".to_vec(), "not a whole `.npy` file"),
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
        let (lines, kernel) =
            (Vec::from_iter(printed.lines()), format!("%  multiply_200x200x200 at in.mlir:{line}"));
        // Threads that wait may take more time than the kernel.
        let candidates = if plan == "fast_cpu" { &lines[2..3] } else { &lines[2..] };
        assert!(
            lines[1].contains("calls: fastest")
                && candidates.iter().any(|row| row.ends_with(&kernel)),
            "{printed}"
        );
    }
}
