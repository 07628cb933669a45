//! The macros, in a crate that has no LLVM.

use beaver_macros::defcompiler;
use beaver_plan::{Plan, Step, compiler, compilers};

#[test]
fn mistakes_fail_the_build() {
    trybuild::TestCases::new().compile_fail("tests/errors/*.rs");
}

macro_rules! doubling {
    ($($name:ident = $half:ident;)*) => {
        defcompiler! { $(fn $name() { include $half; include $half; })* }
    };
}

defcompiler! {
    fn literal() {
        pass "canonicalize" { max_iterations: 4, disable_patterns: ["a", "b"] };
        nested "builtin.module" { nested "func.func" { pass "cse"; } }
        schema_version "v\"1\u{e9}";
    }

    fn one() {
        pass "canonicalize" { max_iterations: 1, max_num_rewrites: 1000, region_simplify: "aggressive", top_down: true };
        pass "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map}";
    }

    fn invalid_when_called() = Plan::new().add_pass("csee");
}

doubling! { two = one; four = two; eight = four; sixteen = eight; times_32 = sixteen; times_64 = times_32; times_128 = times_64; large = times_128; }

mod first {
    beaver_macros::defcompiler! { pub(crate) fn twin() { pass "cse"; } }
}

mod second {
    beaver_macros::defcompiler! { pub(crate) fn twin() { pass "canonicalize"; } }
}

#[test]
fn a_literal_block_is_the_plan_that_the_builder_makes() {
    let built = Plan::new()
        .add_pass("canonicalize{disable-patterns=a disable-patterns=b max-iterations=4}")
        .and_then(|plan| plan.nested("builtin.module", [Step::nested("func.func", ["cse"])]))
        .and_then(|plan| plan.set_schema_version("v\"1\u{e9}"));
    assert_eq!([literal::IDENTITY, literal().identity()], [built.unwrap().identity(); 2]);
}

#[test]
fn a_declaration_of_64_kb_is_hashed_at_compile_time() {
    assert!(large().declaration().len() > 64 << 10);
    assert_eq!(large::IDENTITY, large().identity());
}

#[test]
#[should_panic(expected = "did you mean `cse`?")]
fn an_expression_is_checked_when_it_is_called() {
    assert!(invalid_when_called::try_plan().is_err());
    let _ = invalid_when_called();
}

#[test]
fn a_clash_of_names_is_reported_and_a_path_settles_it() {
    assert_eq!(compilers().iter().filter(|compiler| compiler.name() == "twin").count(), 2);
    for error in [beaver_plan::check_names().unwrap_err(), compiler("twin").unwrap_err()] {
        assert!(
            error.to_string().contains("`macros::first::twin`, `macros::second::twin`"),
            "{error}"
        );
    }
    assert_eq!(
        [compiler("first::twin"), compiler("second::twin")]
            .map(|found| found.unwrap().plan().unwrap()),
        [first::twin(), second::twin()]
    );
}
