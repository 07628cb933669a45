//! Links the program under test as `beaver` itself is linked.

fn main() {
    println!("cargo::rustc-link-arg-bin=beaver-under-test=-no-pie");
    println!("cargo::rerun-if-changed=test-support/build.rs");
}
