//! The finished program.

const PROGRAM: &str = env!("CARGO_BIN_EXE_prebuilt");

#[test]
fn it_runs_its_kernels() {
    let output = std::process::Command::new(PROGRAM).output().unwrap();
    let expected =
        "(3, 2) false\nBuffer { shape: [3, 2], elements: [10.0, 40.0, 20.0, 50.0, 30.0, 60.0] }
Complex { re: -3.0, im: 4.0 } 2.5
Struct3(true, 3.0, [-1, 2, 3]) 4
UnrankedBuffer { shape: [2, 1], elements: [1, 2] } 254\n";
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
}

#[test]
fn it_has_no_llvm_in_it() {
    let program = std::fs::read(PROGRAM).unwrap();
    for trace in ["_ZN4llvm", "_ZN4mlir", "libLLVM", "libmlir"] {
        assert!(!program.windows(trace.len()).any(|window| window == trace.as_bytes()), "{trace}");
    }
}
