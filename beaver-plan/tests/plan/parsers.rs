//! Seeded properties of the parsers: no panic, and what is printed reads back the same.

use beaver_plan::{Choice, Choices, Dialect, Plan, Schedule, Step};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};

fn assert_round_trips(plan: &Plan) {
    assert_eq!(Plan::from_json(plan.to_json()).unwrap(), *plan);
    if let Ok(text) = plan.pipeline() {
        assert_eq!(Plan::new().add_pipeline(&text).unwrap().pipeline().unwrap(), text);
    }
}

fn soup(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..14).prop_map(|pieces| pieces.concat())
}

fn awkward_text() -> impl Strategy<Value = String> {
    soup(&[
        "a", "b c", ",", "{", "}", "(", ")", "[", "]", "=", "'", "\"", "\\", " ", "\n", "\u{e9}",
        "\0",
    ])
}

fn step() -> impl Strategy<Value = Step> {
    let pass = prop_oneof![
        Just(Step::from("cse")),
        (any::<i64>(), any::<bool>()).prop_map(|(count, flag)| Step::from("canonicalize")
            .option("max_iterations", count)
            .option("top_down", flag)),
        prop::collection::vec(awkward_text(), 0..3)
            .prop_map(|texts| Step::from("canonicalize").option("disable_patterns", texts)),
        awkward_text().prop_map(|text| Step::from("print-ir").option("label", text)),
    ];
    pass.prop_recursive(4, 12, 3, |inner| {
        (
            prop::sample::select(&["builtin.module", "func.func", "any"][..]),
            prop::collection::vec(inner, 1..3),
        )
            .prop_map(|(op, steps)| Step::nested(op, steps))
    })
}

const PIPELINE: &[&str] = &[
    "cse",
    "canonicalize",
    "canonicalize{",
    "inline{default-pipeline=",
    "inline{op-pipelines=",
    "func.func(",
    "builtin.module(",
    "any(",
    "max-iterations=",
    "disable-patterns=",
    "top-down",
    "011",
    "-0x",
    "9223372036854775808",
    ")",
    "}",
    "{",
    ",",
    " ",
    "\n",
    "'",
    "\"",
    "=",
    "\u{e9}",
];

// Without whole definitions among them, next to nothing would be accepted.
const MLIR: &[&str] = &[
    "irdl.dialect @meter { }\n",
    "transform.named_sequence @__transform_main() { }\n",
    "irdl.dialect ",
    "transform.named_sequence ",
    "@",
    "__transform_main",
    "\"",
    "\\",
    "//",
    "\n",
    "{",
    "}",
    "sym_name = ",
    "\u{e9}",
    "private ",
];

const MARKS: &[&[u8]] = &[b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn pipeline_text_is_refused_or_round_trips(text in soup(PIPELINE)) {
        if let Ok(plan) = Plan::new().add_pipeline(&text) {
            assert_round_trips(&plan);
        }
    }

    #[test]
    fn a_built_plan_prints_text_that_gives_the_same_plan(step in step()) {
        if let Ok(plan) = Plan::new().add_pass(step) {
            prop_assert_eq!(&Plan::new().add_pipeline(&plan.pipeline().unwrap()).unwrap(), &plan);
            assert_round_trips(&plan);
        }
    }

    #[test]
    fn a_damaged_plan_file_is_refused_or_round_trips(edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"0129-\"[]{},: a\xff"[..])), 1..3)) {
        let schedule = Schedule::build(|builder, root| {
            let [size] = builder.add(beaver_plan::schedule::Call::new("knob").argument("n").argument([2, 4]));
            builder.run(beaver_plan::schedule::Call::new("tile_using_for").argument(root).option("tile_sizes", [size]));
        });
        let plan = Plan::new().add_pass("func.func(canonicalize{max-iterations=3})").unwrap().add_pass(schedule).unwrap();
        let mut bytes: Vec<_> = plan.to_json().bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
        for (index, byte) in edits {
            *index.get_mut(&mut bytes) = byte;
        }
        if let Ok(plan) = Plan::from_json(bytes) {
            assert_round_trips(&plan);
        }
    }

    #[test]
    fn the_constant_hasher_agrees_with_the_usual_one(pieces in any::<Vec<Vec<u8>>>()) {
        use sha2::Digest;
        let constant = pieces.iter().fold(sha2_const_stable::Sha256::new(), |hasher, piece| hasher.update(piece)).finalize();
        prop_assert_eq!(&constant[..], &sha2::Sha256::digest(pieces.concat())[..]);
    }

    #[test]
    fn choices_round_trip(integers in any::<Vec<(String, i64)>>(), text in awkward_text(), flag: bool) {
        let choices = Choices::from_iter(integers).with("text", Choice::Text(text)).with("flag", flag);
        prop_assert_eq!(Choices::from_json(choices.to_json()).unwrap(), choices);
    }

    #[test]
    fn schedules_and_dialects_are_refused_or_round_trip(text in soup(MLIR), mark in prop::sample::select(MARKS)) {
        let bytes = [mark, text.as_bytes()].concat();
        if let Ok(plan) = Plan::new().add_pass(Schedule::text(&bytes)) {
            assert_round_trips(&plan);
        }
        if let Ok(plan) = Dialect::text(&bytes).and_then(|dialect| Plan::new().add_dialect(dialect)) {
            assert_round_trips(&plan);
        }
    }
}

/// The properties above would all hold if everything were refused.
#[test]
fn some_of_the_random_text_is_accepted() {
    let accepted = |pieces, is_accepted: fn(&str) -> bool| {
        let mut runner = TestRunner::deterministic();
        let texts = (0..2000).map(|_| soup(pieces).new_tree(&mut runner).unwrap().current());
        texts.filter(|text| !text.trim().is_empty() && is_accepted(text)).count()
    };
    assert!(accepted(PIPELINE, |text| Plan::new().add_pipeline(text).is_ok()) > 10);
    assert!(accepted(MLIR, |text| Plan::new().add_pass(Schedule::text(text)).is_ok()) > 10);
    assert!(accepted(MLIR, |text| Dialect::text(text).is_ok()) > 10);
}
