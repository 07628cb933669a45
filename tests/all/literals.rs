//! Beaver decodes and spells a large literal itself, and must make of it what MLIR's parser and printer do.

use crate::support::*;
use crate::workload::hex;
use beaver_runtime::{ContextOptions, Error, ErrorKind, Plan};

/// Compiles a function with this body, whose `@` are each a constant of 32 KiB up to its type, and returns its text.
#[track_caller]
fn read_as_mlir_does(body: &str, change: impl Fn(String) -> String) -> Result<String, Error> {
    let with_constant = |(number, rest): (usize, &str)| match number {
        0 => rest.to_owned(),
        _ => format!("arith.constant dense<\"0x{}\"> : {rest}", change(hex(number..number + 8192))),
    };
    let body = String::from_iter(body.split('@').enumerate().map(with_constant));
    let alias = "#place = loc(\"model.py\":7:1)";
    agree_with_mlir(&format!("{alias}\nfunc.func @f() {{\n{body}\nreturn\n}}"))
}

/// The name that Beaver gives its stand-ins leaves a source to MLIR, even in a comment. Bytecode has the locations too.
#[track_caller]
fn agree_with_mlir(source: &str) -> Result<String, Error> {
    let any_dialect = ContextOptions::new().with_allow_unregistered(true);
    let plan = Plan::new().set_context_options(any_dialect).unwrap();
    let [own, mlirs] =
        ["", "beaver.literal"].map(|last| runtime().compile(&plan, format!("{source}\n// {last}")));
    let start = &source[..source.len().min(200)];
    match (&own, &mlirs) {
        (Ok(own), Ok(mlirs)) => assert!(own.bytecode() == mlirs.bytecode(), "{start}"),
        _ => {
            let [own, mlirs] = [&own, &mlirs].map(|outcome| {
                let all = outcome.as_ref().err().map(Error::diagnostics).unwrap_or_default();
                Vec::from_iter(all.iter().map(|each| {
                    (each.message.clone(), each.location.as_ref().map(|at| (at.line, at.column)))
                }))
            });
            assert_eq!(own, mlirs, "{start}");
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

/// A global of 2 x 8192 elements, which are `numbers` over and over, and then an op whose place must not change.
fn listed(element: &str, numbers: &[&str], between: &str) -> String {
    let row = Vec::from_iter(numbers.iter().copied().cycle().take(8192)).join(between);
    format!(
        "memref.global @g : memref<2x8192x{element}> = dense<[[{row}], [{row}]]>\nfunc.func private @f()"
    )
}

#[test]
fn a_list_of_numbers_is_rounded_and_bounded_as_mlir_does() {
    let floats = [
        "1.5",
        "-0.0",
        "0.1",
        "3.",
        "1.0e-45",
        "6.1e-5",
        "5.96e-8",
        "65519.99",
        "65520.0",
        "1.0e39",
        "1.00048828125",
        "1.000488281250001",
        "1.00390625",
        "16777217.0",
        "-2.5E+3",
        "1.0e-400",
        "0x7C01",
    ];
    for element in ["f16", "bf16", "f32", "f64", "f80"] {
        for between in [", ", ",\n  ", " , ", ", // >\n"] {
            assert_has(
                agree_with_mlir(&listed(element, &floats, between)).unwrap(),
                &["dense<\"0x"],
            );
        }
    }
    let valid = [
        ("i8", &["-128", "255", "007", "0"][..]),
        ("si8", &["-128", "127"]),
        ("ui16", &["0", "65535"]),
        ("i64", &["-9223372036854775808", "18446744073709551615"]),
        ("index", &["-1", "9223372036854775807"]),
        ("i32", &["0xFF", "- 3"]),
        ("i1", &["true", "false", "false"]),
        ("i24", &["-5", "77"]),
        ("complex<f32>", &["(1.0, 2.0)", "(3.0, 4.0)"]),
    ];
    for (element, numbers) in valid {
        assert_has(agree_with_mlir(&listed(element, numbers, ", ")).unwrap(), &["dense<\"0x"]);
    }
    let invalid = [
        ("i8", "256"),
        ("i8", "-129"),
        ("si8", "128"),
        ("ui8", "-1"),
        ("i32", "-0"),
        ("i32", "+1"),
        ("i32", "1.0"),
        ("index", "9223372036854775808"),
        ("f32", "1"),
        ("f32", "1e5"),
        ("f32", ".5"),
        ("f32", "inf"),
        ("f32", "-0x7F800000"),
        ("f16", "0x10000"),
        ("f32", "1.0 2.0"),
        ("f32", "[1.0]"),
        ("f32", "1.0, 2.0"),
    ];
    for (element, number) in invalid {
        let good = if element.starts_with('f') { "100.0" } else { "100" };
        let outcome = agree_with_mlir(&listed(element, &[good, good, number], ", "));
        assert!(outcome.is_err(), "{number} : {element}");
    }
}

#[test]
fn it_may_be_a_resource_or_stand_anywhere_else() {
    let (digits, ty) = (hex(0..8192), "tensor<8192xi32>");
    let dense = format!("dense<\"0x{digits}\">");
    let resource = |user: &str| {
        format!("{user}\n{{-# dialect_resources: {{builtin: {{w: \"0x40000000{digits}\"}}}} #-}}")
    };
    let sources = [
        format!("memref.global @g : memref<8192xi32> = {dense} {{alignment = 64}}"),
        format!("llvm.mlir.global @g({dense} : {ty}) : !llvm.array<8192 x i32>"),
        format!("%a = \"tosa.const\"() <{{values = {dense} : {ty}}}> : () -> {ty}"),
        format!("\"other.op\"() {{list = [{dense} : {ty}]}} : () -> ()"),
        format!(
            "#w = {dense} : {ty}\n%a = arith.constant #w\n%b = \"other.op\"() : () -> tensor<1xi8, #w>"
        ),
        format!(
            "#p = {{value = {dense} : {ty}}}\n%a = \"arith.constant\"() <#p> : () -> {ty}\n%b = \"arith.constant\"() <#p> : () -> {ty}"
        ),
        resource(&format!(
            "%a = arith.constant dense_resource<w> : {ty}\n%b = arith.constant dense_resource<w> : {ty}"
        )),
        resource(&format!("%a = \"other.op\"() : () -> tensor<1xi8, dense_resource<w> : {ty}>")),
    ];
    for source in sources {
        let text = agree_with_mlir(&source).unwrap();
        assert!(
            text.contains(&digits.to_uppercase()) && !text.contains("beaver"),
            "{}",
            &source[..80]
        );
        print_as_mlir_does(&source, &["--mlir-print-debuginfo"]);
    }
}

#[track_caller]
fn print_as_mlir_does(source: &str, flags: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", source);
    let flags = [&["in.mlir", "--allow-unregistered-dialect"], flags].concat();
    let own = sandbox.beaver(&[&["opt"], &flags[..]].concat()).ok();
    let mlirs = sandbox.run(&[&[mlir_tool("mlir-opt").as_str()], &flags[..]].concat()).ok();
    assert!(own == mlirs, "{flags:?}: {}", &source[..80]);
}

#[test]
fn many_in_one_module_are_each_printed_in_their_place_under_any_flag() {
    let kinds = [
        "tensor<8192xf32>",
        "tensor<262144xi1>",
        "tensor<4096xcomplex<f32>>",
        "vector<64x128xi32>",
        "tensor<128xi2048>",
        "tensor<64xi4096>",
    ];
    let digits = |number: usize| hex(number..number + 8192);
    let constants = String::from_iter(kinds.iter().enumerate().map(|(number, kind)| {
        format!("%c{number} = arith.constant dense<\"0x{}\"> : {kind}\n", digits(number))
    }));
    let source = format!(
        "memref.global @g : memref<8192xi32> = dense_resource<b>
func.func @f() -> tensor<8192xi32> {{
%a = arith.constant dense_resource<a> : tensor<8192xi32>
%again = arith.constant dense_resource<a> : tensor<8192xi32>
%small = arith.constant dense_resource<small> : tensor<1xi32>
{constants}return %a : tensor<8192xi32>
}}
{{-# dialect_resources: {{builtin: {{
a: \"0x04000000{}\",
small: \"0x0400000007000000\",
b: \"0x40000000{}\"
}}}} #-}}",
        digits(10),
        digits(20)
    );
    for flags in [
        &[][..],
        &["--canonicalize"],
        &["--mlir-print-op-generic"],
        &["--mlir-print-local-scope"],
        &["--mlir-print-skip-regions"],
        &["--mlir-elide-elementsattrs-if-larger=200"],
        &["--mlir-elide-resource-strings-if-larger=200"],
        &["--mlir-print-elementsattrs-with-hex-if-larger=-1"],
    ] {
        print_as_mlir_does(&source, flags);
    }
    let invalid = source.replace("@f() -> tensor<8192xi32>", "@f()");
    let unverified = ["--mlir-very-unsafe-disable-verifier-on-parsing", "--verify-each=false"];
    print_as_mlir_does(&invalid, &unverified);
}
