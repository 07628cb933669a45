//! Mistakes whose messages need the runtime's types. The rest are in `beaver-macros`.

#[test]
fn mistakes_fail_the_build() {
    trybuild::TestCases::new().compile_fail("tests/compile_errors/*.rs");
}
