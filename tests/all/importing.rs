//! `beaver import` writes a dialect that builds as it stands, and that has the text of the original.

use crate::support::*;
use beaver_runtime::Plan;

#[rustfmt::skip]
#[path = "../inputs/tablegen/loom.rs"]
mod imported;

const LOOM: &str = include_str!("../inputs/tablegen/Loom.td");
const BASE: &str = include_str!("../inputs/tablegen/LoomBase.td");

fn with_loom(root: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("Loom.td", root);
    std::fs::create_dir(sandbox.path("the includes")).unwrap();
    sandbox.write("the includes/LoomBase.td", BASE);
    sandbox
}

#[test]
fn the_output_is_the_file_that_these_tests_compile() {
    let as_saved = [
        LOOM.as_bytes().to_vec(),
        format!("\u{feff}{}", LOOM.replace('\n', "\r\n")).into_bytes(),
        format!("\u{feff}{LOOM}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for root in as_saved {
        let sandbox = with_loom(root);
        for include in [&["-I", "the includes"][..], &["-Ithe includes"]] {
            let ran = sandbox.beaver(&[&["import", "Loom.td", "-o", "loom.rs"], include].concat());
            assert_has(&ran.stderr, &["`loom`: 6 ops", "left to write: 3"]);
            ran.ok();
            assert_eq!(sandbox.read("loom.rs"), include_str!("../inputs/tablegen/loom.rs"));
        }
    }
}

#[test]
fn the_imported_dialect_has_the_text_of_the_original() {
    let text = r#"module {
  func.func @f(%arg0: !loom.thread<3, "red">, %arg1: i32) {
    %0 = loom.twist.left %arg0, %arg0 : <3, "red">
    %1 = loom.twist.right %0, %arg0 : <3, "red">
    %2 = loom.weave Twill %0, %1 by %arg1 {passes = 2 : i32} : (!loom.thread<3, "red">, !loom.thread<3, "red">) -> tensor<2x2xf32>
    "loom.knot"(%0) : (!loom.thread<3, "red">) -> ()
    loom.for %arg1 {
    }
    return
  }
}"#;
    let plan = Plan::new().add_dialect(imported::loom::dialect()).unwrap();
    assert_eq!(optimised(&plan, text).trim_end(), text);
    let refused = runtime().compile(&plan, text.replace("2x2xf32", "2xf32"));
    assert_has(refused.unwrap_err(), &["rank 2"]);
}

#[test]
fn each_mistake_names_its_cause_and_writes_nothing() {
    let sandbox = with_loom(LOOM);
    sandbox.write("Broken.td", LOOM.replace("I32:$count", "I33x:$count"));
    sandbox.write("Empty.td", "");
    sandbox.write("Arith.td", "include \"mlir/Dialect/Arith/IR/ArithOps.td\"");
    for (arguments, parts) in [
        (&["Broken.td"][..], &["Broken.td:", "I33x"][..]),
        (&["Missing.td"], &["Missing.td"]),
        (&["Empty.td"], &["no dialect"]),
        (&["Arith.td"], &["`arith`", "--as"]),
        (&["Loom.td", "--dialect", "lom"], &["did you mean `loom`"]),
    ] {
        let line = [&["import", "-I", "the includes", "-o", "out.rs"], arguments].concat();
        sandbox.beaver(&line).fails(parts);
        assert!(!sandbox.path("out.rs").exists());
    }
    sandbox.beaver(&["import", "Loom.td"]).fails(&["LoomBase.td", "-I"]);
    for input in ["Loom.td", "the includes/LoomBase.td"] {
        let before = sandbox.read(input);
        sandbox.beaver(&["import", "Loom.td", "-I", "the includes", "-o", input]).fails(&[input]);
        assert_eq!(sandbox.read(input), before);
    }
    assert_has(sandbox.beaver(&["import", "Arith.td", "--as", "sums"]).ok(), &["pub mod sums {"]);
}

#[test]
fn interfaces_that_need_no_cpp_become_marks() {
    let sandbox = Sandbox::new();
    let source = r#"include "mlir/IR/OpBase.td"
include "mlir/IR/RegionKindInterface.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
def Desk : Dialect { let name = "desk"; let cppNamespace = "::desk"; }
def Ink : Resource<"::desk::Ink">;
def LeaveOp : Op<Desk, "leave", [Terminator, ReturnLike]> { let arguments = (ins Variadic<AnyType>:$values); }
def RoomOp : Op<Desk, "room", [AutomaticAllocationScope, AffineScope, HasOnlyGraphRegion]> { let regions = (region AnyRegion:$body); }
def SignOp : Op<Desk, "sign"> { let arguments = (ins Arg<AnyMemRef, "", [MemWrite<Ink>]>:$page); }
"#;
    sandbox.write("desk.td", source);
    let marks = [
        "returns",
        "graph",
        "allocation_scope",
        "affine_scope",
        "#[write] page",
        "resource = \"Ink\"",
    ];
    assert_has(sandbox.beaver(&["import", "desk.td"]).ok(), &marks);
}
