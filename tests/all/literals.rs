//! Beaver decodes a large hexadecimal literal itself, and must make of it what MLIR's parser does.

use crate::support::*;
use crate::workload::hex;
use beaver_runtime::{ContextOptions, Error, ErrorKind, Plan};

/// Compiles a function with this body, whose `@` are each a constant of 32 KiB up to its type, and returns its text.
///
/// A tab in place of a space leaves a literal to MLIR, in the same column. Bytecode has the locations too.
#[track_caller]
fn read_as_mlir_does(body: &str, change: impl Fn(String) -> String) -> Result<String, Error> {
    let any_dialect = ContextOptions::new().with_allow_unregistered(true);
    let plan = Plan::new().set_context_options(any_dialect).unwrap();
    let [own, mlirs] = [' ', '\t'].map(|gap| {
        let with_constant = |(number, rest): (usize, &str)| match number {
            0 => rest.to_owned(),
            _ => {
                let digits = change(hex(number..number + 8192));
                format!("arith.constant{gap}dense<\"0x{digits}\"> : {rest}")
            }
        };
        let body = String::from_iter(body.split('@').enumerate().map(with_constant));
        let alias = "#place = loc(\"model.py\":7:1)";
        runtime().compile(&plan, format!("{alias}\nfunc.func @f() {{\n{body}\nreturn\n}}"))
    });
    match (&own, &mlirs) {
        (Ok(own), Ok(mlirs)) => assert!(own.bytecode() == mlirs.bytecode(), "{body}"),
        _ => {
            let [own, mlirs] = [&own, &mlirs].map(|outcome| {
                let all = outcome.as_ref().err().map(Error::diagnostics).unwrap_or_default();
                Vec::from_iter(all.iter().map(|each| {
                    (each.message.clone(), each.location.as_ref().map(|at| (at.line, at.column)))
                }))
            });
            assert_eq!(own, mlirs, "{body}");
        }
    }
    own?.text()
}

#[test]
fn it_has_its_value_and_every_op_keeps_its_place() {
    let kinds = [
        "tensor<8192xf32>",
        "tensor<2x4x512xf64>",
        "tensor<64x512xi8>",
        "tensor<16384xbf16>",
        "tensor<4096xindex>",
        "tensor<2048xi128>",
        "tensor<262144xi1>",
        "tensor<4096xcomplex<f32>>",
        "tensor<8192xi32, \"encoded\">",
        "vector<8192xi32>",
    ];
    let lines = kinds.iter().enumerate().map(|(number, kind)| format!("%c{number} = @{kind}\n"));
    assert_has(
        read_as_mlir_does(&String::from_iter(lines), |digits| digits).unwrap(),
        &["dense<\"0x0100000002000000", "dense<\"0x0A0000000B000000"],
    );
    for body in [
        "%a = @tensor<8192xi32> loc(#place)\n%b = @tensor<8192xi32>  ",
        "%a = @tensor<8192xi32> %b = @tensor<8192xi32>",
        "%a = @tensor<8192xi32> loc(#place) %b = arith.constant 1 : i32",
        "%a = @tensor<8192xi32> \"other.op\"() : () -> ()",
        "// %a = @tensor<8192xi32>\n%b = @tensor<8192xi32>",
        "%a = arith.constant {beaver.literal = 0} dense<5> : tensor<8192xi32>\n%b = @tensor<8192xi32>",
    ] {
        read_as_mlir_does(body, |digits| digits).unwrap();
    }
    let all_equal = read_as_mlir_does("%a = @tensor<8192xi32>", |_| "07000000".repeat(8192));
    assert_has(all_equal.unwrap(), &["arith.constant dense<7> : tensor<8192xi32>"]);
}

#[test]
fn one_that_is_the_text_of_an_attribute_stays_whole() {
    let text = format!("arith.constant dense<\"0x{}\"> : tensor<8192xi32>", hex(0..8192));
    let any_dialect = ContextOptions::new().with_allow_unregistered(true);
    let plan = Plan::new().set_context_options(any_dialect).unwrap();
    let source = format!("\"other.op\"() {{text = #other<{text}\n>}} : () -> ()");
    assert!(optimised(&plan, &source).contains(&text));
}

#[test]
fn a_mistake_in_or_after_one_is_reported_where_it_is() {
    let refused = |body: &str, change: fn(String) -> String, cause: &str| {
        assert_error(read_as_mlir_does(body, change), ErrorKind::Parse, &[cause]);
    };
    for kind in ["8192xi16", "8191xi32", "4096xi32", "32768xi1", "0xi32"] {
        refused(&format!("%a = @tensor<{kind}>"), |digits| digits, "hex data size");
    }
    let body = "%a = @tensor<8192xi32>";
    refused(body, |digits| digits.replacen("ff", "fg", 1), "hex digits");
    refused(body, |digits| digits + "0", "hex digits");
    let typo = format!("{body}\n%b = arith.addi %a, %typo : tensor<8192xi32>");
    refused(&typo, |digits| digits, "undeclared SSA value");
}
