//! The catalogue against the linked MLIR.

use crate::support::*;
use beaver_plan::__internal::{Catalogue, CatalogueEntry, OptionSpec, Shape, catalogue};
use beaver_runtime::melior::pass::PassManager;
use beaver_runtime::melior::utility::parse_pass_pipeline;
use beaver_runtime::{ErrorKind, Plan, Runtime};

#[test]
fn the_catalogue_is_that_of_the_linked_mlir() {
    let linked = Sandbox::new().beaver(&["plan", "passes", "--linked"]).ok();
    let differing: Vec<_> = linked
        .lines()
        .zip(Catalogue::GENERATED.lines())
        .filter(|(linked, committed)| linked != committed)
        .take(3)
        .collect();
    assert!(
        linked == Catalogue::GENERATED,
        "run tools/update-catalogue; the first differences are {differing:?}"
    );
}

fn sample_values(option: &OptionSpec<'_>) -> Vec<String> {
    let values = match option.shape {
        Shape::Bool => vec!["true".to_owned(), "false".to_owned()],
        Shape::Integer { min, max } => vec![min.to_string(), max.to_string(), "011".to_owned()],
        Shape::Float => vec!["0.5".to_owned()],
        Shape::Enum(cases) => cases.iter().map(ToString::to_string).collect(),
        Shape::Pipeline => vec!["func.func(cse)".to_owned()],
        Shape::Text | Shape::Path => vec!["sm_80".to_owned()],
    };
    values
        .into_iter()
        .map(|value| if option.list { format!("{value},{value}") } else { value })
        .collect()
}

fn in_its_scope(entry: &CatalogueEntry, pass: &str) -> String {
    match entry.anchors.iter().find(|anchor| **anchor == "func.func").or(entry.anchors.first()) {
        None | Some(&"builtin.module") => pass.to_owned(),
        Some(anchor) => format!("{anchor}({pass})"),
    }
}

#[test]
fn every_entry_and_option_goes_through_the_validator_and_mlir() {
    let mut checked = 0;
    runtime()
        .with_context(&Plan::new(), |context| {
            let as_mlir_reads = |text: &str| {
                let manager = PassManager::new(context.to_melior());
                parse_pass_pipeline(manager.as_operation_pass_manager(), text)
                    .unwrap_or_else(|error| panic!("{text}: {error}"));
                manager.as_operation_pass_manager().to_string()
            };
            for entry in catalogue().entries.values().filter(|entry| !entry.is_named_pipeline()) {
                let with_option = |option: &OptionSpec<'_>| {
                    sample_values(option)
                        .into_iter()
                        .map(|value| format!("{}{{{}={value}}}", entry.name, option.name))
                        .collect::<Vec<_>>()
                };
                for pass in
                    entry.options.iter().flat_map(with_option).chain([entry.name.to_owned()])
                {
                    let text = format!("builtin.module({})", in_its_scope(entry, &pass));
                    let printed = Plan::new()
                        .add_pipeline(&text)
                        .unwrap_or_else(|error| panic!("{text}: {error}"))
                        .pipeline()
                        .unwrap();
                    // MLIR knows the first by another name, and crashes on printing the second's default.
                    if !matches!(pass.as_str(), "erase-schedule" | "llvm-use-default-visibility") {
                        assert_eq!(as_mlir_reads(&printed), as_mlir_reads(&text), "{text}");
                    }
                    checked += 1;
                }
            }
            Ok(())
        })
        .unwrap();
    assert!(checked > 1000, "{checked}");
}

#[test]
fn a_pass_that_the_validator_allows_in_a_function_does_not_crash_there() {
    let runtime = Runtime::builder().no_cache().isolated(true).build().unwrap();
    let mut crashing = Vec::new();
    let mut succeeded = 0;
    for entry in catalogue().entries.values().filter(|entry| !entry.has_outside_effects()) {
        for scope in ["func.func", "any"] {
            let Ok(plan) = Plan::new().nested(scope, [entry.name]) else { continue };
            let outcome = runtime.compile(&plan, format!("{ADD}{LOOP}"));
            succeeded += usize::from(outcome.is_ok());
            if outcome.is_err_and(|error| error.kind() == ErrorKind::Crash) {
                crashing.push(format!("{scope}({})", entry.name));
            }
        }
    }
    assert_eq!(crashing, [""; 0]);
    assert!(succeeded > 200, "{succeeded}");
}

#[test]
fn printed_pipelines_mean_the_same_to_mlir_opt() {
    let sandbox = Sandbox::new();
    let text = "func.func(canonicalize{ top-down=false max-iterations=0x3 }, affine-loop-tile{tile-sizes=2 tile-sizes=4}),\n inline{default-pipeline=cse},";
    let printed = sandbox.beaver(&["plan", "show", "--pipeline", "--pass-pipeline", text]).ok();
    assert_has(&printed, &["max-iterations=3", "tile-sizes={2,4}"]);
    let theirs = sandbox
        .run(&[&mlir_tool("mlir-opt"), &input("add.mlir"), "--pass-pipeline", printed.trim()])
        .ok();
    assert_eq!(sandbox.beaver(&["opt", &input("add.mlir"), "--pass-pipeline", text]).ok(), theirs);
}

#[test]
fn the_program_searches_it() {
    let sandbox = Sandbox::new();
    snapshot!(sandbox.beaver(&["plan", "passes", "canonicalize"]).ok());
    assert_has(
        sandbox.beaver(&["plan", "passes", "tile-sizes"]).ok(),
        &["affine-loop-tile (on func.func)"],
    );
    sandbox.beaver(&["plan", "passes", "canonicalise"]).fails(&["did you mean `canonicalize`?"]);
}

#[test]
fn the_newest_bytecode_version_is_that_of_the_linked_mlir() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&[&mlir_tool("mlir-opt"), &input("add.mlir"), "--emit-bytecode", "-o", "add.mlirbc"])
        .ok();
    let version = std::fs::read(sandbox.path("add.mlirbc")).unwrap()[4] >> 1;
    assert_eq!(u32::from(version), beaver_plan::__internal::Settings::NEWEST_BYTECODE);
}

#[test]
fn every_case_of_an_enum_fits_in_its_description() {
    for option in catalogue().entries.values().flat_map(|entry| &entry.options) {
        if let Shape::Enum(cases) = option.shape {
            assert_has(option.description().as_str(), cases);
        }
    }
}
