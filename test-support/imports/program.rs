//! Writes the imported copies of MLIR's dialects into the folder that it is given.

fn main() {
    let folder = std::env::args_os().nth(1).expect("the folder to write into");
    test_support::imports::write::write_upstream(folder.as_ref());
}
