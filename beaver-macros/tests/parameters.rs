//! Parameters, conditions and computed values, in a crate that has no LLVM.

use beaver_macros::defcompiler;
use beaver_plan::{Plan, PlanError, PlanErrorKind, Relocation, check_lock, compiler, update_lock};
use std::path::Path;
use std::sync::atomic::{AtomicI64, Ordering};

const TILE: i64 = 8;
static ITERATIONS: AtomicI64 = AtomicI64::new(1);

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Quick,
    Thorough,
}

impl std::str::FromStr for Mode {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        [("quick", Self::Quick), ("thorough", Self::Thorough)]
            .into_iter()
            .find(|(name, _)| *name == text)
            .map(|(_, mode)| mode)
            .ok_or("give `quick` or `thorough`")
    }
}

struct Opaque(bool);

defcompiler! {
    fn tidy() { pass "cse"; }

    fn tuned(#[default(2)] level: u8, #[default(false)] unroll: bool) {
        if level > 0 { pass "inline"; } else { pass "symbol-dce"; }
        nested "func.func" {
            pass "affine-loop-tile" { tile_size: TILE };
            if unroll { pass "affine-loop-unroll" { unroll_factor: level * 2 }; }
            include tidy;
        }
        #[cfg(test)]
        pass "canonicalize";
        target { opt_level: level };
    }

    fn unrolled() = tuned(3, true);

    fn tuned_by_default() {
        pass "inline";
        nested "func.func" { pass "affine-loop-tile{tile-size=8}, cse"; }
        pass "canonicalize";
        target { opt_level: 2 };
    }

    fn unrolled_by_hand() {
        pass "inline";
        nested "func.func" { pass "affine-loop-tile{tile-size=8}, affine-loop-unroll{unroll-factor=6}, cse"; }
        pass "canonicalize";
    }

    fn includes_both() {
        include tuned;
        include tuned(3, true);
    }

    fn includes_defaults() { nested "builtin.module" { include tuned; } }

    fn varied(
        mode: Mode,
        #[default("generic")] cpu: &str,
        #[default(&[2])] sizes: &[u32],
        limit: Option<i32>,
        #[default(0.5)] tolerance: f32,
        #[default(Opaque(false))] opaque: Opaque,
    ) {
        if mode == Mode::Quick {
            target { cpu, relocation: Relocation::Static };
        } else if let Some(limit) = limit {
            target { triple: cpu, cpu: "native" };
            choices { limit, fixed: "x" };
        } else {
            schema_version format!("v{}", sizes.len());
        }
        nested "func.func" {
            if opaque.0 { pass "cse"; }
        }
        pass "canonicalize" { max_iterations: limit, top_down: !opaque.0 };
        nested "func.func" {
            pass "affine-loop-tile" { tile_sizes: [sizes, TILE, -(-1)] };
            pass "affine-loop-fusion" { compute_tolerance: tolerance };
        }
    }

    fn impure() { pass "canonicalize" { max_iterations: ITERATIONS.load(Ordering::Relaxed) }; }

    fn includes_impure() { include impure; }

    fn scheduled(rows: i64, #[default("linalg.matmul")] op: &'static str, #[default(true)] checks: bool) {
        transform |root| {
            let columns = TILE * 2;
            let (tile, [_, inner]) = tile_using_for(match_ops(root, [op]), tile_sizes: [rows, columns]);
            #[cfg(not(test))]
            nonsense(tile);
            unroll(inner, factor: { rows.min(2) });
            annotate(tile, "depth", knob("depth", [TILE, 64], default: 64));
        } { expensive_checks: checks };
    }

    fn scheduled_by_hand() {
        transform |root| {
            let (tile, [_, inner]) = tile_using_for(match_ops(root, ["linalg.matmul"]), tile_sizes: [4, 16]);
            unroll(inner, factor: 2);
            annotate(tile, "depth", knob("depth", [8, 64], default: 64));
        } { expensive_checks: false };
    }

    fn derived(extra: &Path) = tidy().set_schema_version(extra.display().to_string())?.add_pass("sccp");

    fn conditional() {
        #[cfg(not(test))]
        transform file("absent.mlir");
        #[cfg(not(test))]
        target { opt_level: 0 };
        #[cfg(test)]
        target { opt_level: 1 };
        nested "func.func" {
            #[cfg(any())]
            pass "no-such-pass";
        }
        #[cfg(all(test, unix))]
        nested "func.func" { include tidy; }
    }

    #[cfg(not(test))]
    fn twice() { dialect file(env!("NO_SUCH_VARIABLE")); }

    #[cfg(test)]
    fn twice() {
        pass concat!("canonicalize{max-iterations=", 3, "}");
        schema_version concat!(env!("CARGO_PKG_NAME"), "/v", stringify!(one));
    }
}

macro_rules! from_fragments {
    ($visibility:vis $name:ident($parameter:ident: $kind:ty) $text:literal, $value:expr, $included:path, $body:block, $schedule:expr) => {
        defcompiler! {
            $visibility fn $name($parameter: $kind) {
                pass $text { max_iterations: $value * 2, max_num_rewrites: $value };
                nested "func.func" { include $included; }
                if $parameter $body
                transform $schedule;
            }
        }
    };
}

from_fragments!(pub(crate) fragments(flag: bool) "canonicalize", 1 + 2, self::tidy, {}, |root| { verify(root); });

fn of(pipeline: &str) -> Plan {
    Plan::new().add_pipeline(pipeline).unwrap()
}

#[test]
fn a_plan_is_the_one_that_its_steps_give_when_written_out() {
    assert_eq!(tuned(2, false).unwrap().identity(), tuned_by_default::IDENTITY);
    assert_eq!(tuned::try_plan().unwrap().identity(), tuned_by_default::IDENTITY);
    assert_eq!(unrolled().identity(), unrolled_by_hand::IDENTITY);
    assert!(tuned(0, false).unwrap().pipeline().unwrap().starts_with("builtin.module(symbol-dce,"));
    assert_eq!(
        scheduled(4, "linalg.matmul", false).unwrap().identity(),
        scheduled_by_hand::IDENTITY
    );
    assert_eq!(derived(Path::new("v")), of("cse, sccp").set_schema_version("v"));
}

#[test]
fn a_block_includes_a_compiler_with_arguments_or_with_its_defaults() {
    assert_eq!(
        Ok(includes_both()),
        Plan::new().include(&tuned_by_default()).unwrap().include(&unrolled())
    );
    assert_eq!(
        Ok(includes_defaults()),
        Plan::new().add_pass(tuned_by_default().pipeline().unwrap())
    );
}

#[test]
fn a_value_is_computed_on_each_call() {
    let before = [impure(), includes_impure()];
    ITERATIONS.store(2, Ordering::Relaxed);
    assert_eq!(before, [1, 1].map(|count| of(&format!("canonicalize{{max-iterations={count}}}"))));
    assert_eq!(
        [impure(), includes_impure()],
        [2, 2].map(|count| of(&format!("canonicalize{{max-iterations={count}}}")))
    );
}

#[test]
fn parameters_may_have_any_type_and_be_given_as_text() {
    let plan = |arguments| compiler("varied").unwrap().plan_with(arguments).unwrap();
    let added = |arguments| Plan::new().diff(&plan(arguments)).added().join("\n");
    assert_eq!(
        plan("mode=quick"),
        varied(Mode::Quick, "generic", &[2], None, 0.5, Opaque(false)).unwrap()
    );
    assert_eq!(
        added("mode=quick cpu=znver3 sizes=4,5 tolerance=0.1"),
        "canonicalize{top-down=true}
func.func
func.func > affine-loop-tile{tile-sizes={4,5,8,1}}
func.func > affine-loop-fusion{compute-tolerance=0.1}
target.cpu = \"znver3\"
target.relocation = \"static\""
    );
    let limited = plan("mode=thorough limit=7 cpu=x86_64-linux");
    assert_eq!(
        (limited.choices().to_string().as_str(), limited.target().cpu.as_deref()),
        ("fixed=x limit=7", Some("native"))
    );
    assert!(added("mode=thorough").ends_with("schema_version = \"v1\""));
    assert_eq!(compiler("tuned").unwrap().plan_with("unroll level=3"), Ok(unrolled()));
    let listed: Vec<_> =
        compiler("varied").unwrap().parameters().iter().map(ToString::to_string).collect();
    assert_eq!(
        listed[..4],
        [
            "mode: Mode",
            "cpu: &str = \"generic\"",
            "sizes: &[u32] = &[2]",
            "limit: Option<i32> = None"
        ]
    );
}

#[test]
fn a_bad_value_is_an_error_that_names_it() {
    let with = |name, arguments| compiler(name).unwrap().plan_with(arguments);
    let cases: [(Result<Plan, PlanError>, &str); 11] = [
        (tuned(4, false), "there is no optimisation level 4"),
        (with("tuned", "levle=1"), "`tuned` has no parameter `levle`\nhelp: did you mean `level`?"),
        (with("tuned", "level=300"), "cannot be `300`\nhelp: give an integer from 0 to 255"),
        (with("tuned", "level=1,unroll=true"), "spaces separate arguments"),
        (with("tuned", "level=1 level=2"), "is given twice"),
        (with("tidy", "level=1"), "`tidy` has no parameter `level`"),
        (with("varied", ""), "needs a value for its parameter `mode`"),
        (with("varied", "mode=slow"), "give `quick` or `thorough`"),
        (with("varied", "mode=quick opaque=1"), "implement `FromStr`"),
        (
            scheduled(-1, "linalg.matmul", true),
            "`tile_sizes` of `tile_using_for` cannot be this, at beaver-macros/tests/parameters.rs",
        ),
        // A size of 0 makes no loop, so `inner` must not come to mean another one.
        (scheduled(0, "linalg.matmul", true), "has 2 result(s) here, not 3"),
    ];
    for (outcome, part) in cases {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(part), "`{part}` is not in: {error}");
    }
}

#[test]
fn what_cfg_turns_off_is_not_there() {
    let expected =
        of("func.func(cse)").set_target(beaver_plan::Target::new().with_opt_level(1)).unwrap();
    assert_eq!([conditional::IDENTITY, conditional().identity()], [expected.identity(); 2]);
}

#[test]
fn macros_and_fragments_stand_where_literals_do() {
    let expected =
        of("canonicalize{max-iterations=3}").set_schema_version("beaver-macros/vone").unwrap();
    assert_eq!(twice::IDENTITY, expected.identity());
    let added = Plan::new().diff(&fragments(true).unwrap()).added()[..3].join(", ");
    assert_eq!(
        added,
        "canonicalize{max-iterations=6 max-num-rewrites=3}, func.func, func.func > cse"
    );
}

#[test]
fn the_lock_covers_every_branch_and_a_format_1_lock_is_upgraded() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("beaver.lock");
    std::fs::write(
        &path,
        r#"{"format": 1, "callbacks": {"old": {"1": "abc"}}, "compilers": {"gone": "def"}}"#,
    )
    .unwrap();
    update_lock(&path, &[]).unwrap();
    let saved = std::fs::read_to_string(&path).unwrap();
    assert!(
        ["\"format\": 2", "\"abc\"", "\"def\"", "level: u8 = 2"]
            .iter()
            .all(|part| saved.contains(part)),
        "{saved}"
    );
    assert!(saved.contains(&tuned_by_default::IDENTITY.to_string()));

    let edited = saved
        .replace("level: u8 = 2", "level: u8 = 1")
        .replace("\"fingerprint\": \"", "\"fingerprint\": \"0");
    std::fs::write(&path, edited).unwrap();
    let error = check_lock(&path).unwrap_err();
    assert_eq!(error.kind(), PlanErrorKind::OutOfDate);
    for part in [
        "the steps of `varied` changed",
        "the parameters of `tuned` changed from `level: u8 = 1, unroll",
    ] {
        assert!(error.to_string().contains(part), "{error}");
    }
}
