//! Cached machine code is what a fresh compile gives, whatever was edited.

use crate::support::*;
use beaver_runtime::{Plan, Runtime};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

fn object(runtime: &Runtime, sandbox: &Sandbox, source: &str) -> Option<(Vec<u8>, usize)> {
    let artifact = runtime.compile(&Plan::new(), source).ok()?;
    let report = runtime.emit_object(&artifact, sandbox.path("out.o")).ok()?;
    Some((std::fs::read(sandbox.path("out.o")).unwrap(), report.compiled.len()))
}

#[test]
fn a_file_that_assembly_takes_in_is_read_again() {
    let sandbox = Sandbox::new();
    let data = sandbox.path("data.s").display().to_string();
    for directive in [".incbin", ".INCLUDE"] {
        let assembly = format!(".pushsection .rodata\\n{directive} \\\"{data}\\\"\\n.popsection");
        let inline = format!(
            "llvm.func @embed() {{\nllvm.inline_asm has_side_effects \"{assembly}\", \"\" : () -> ()\nllvm.return\n}}
            llvm.func @inlines() {{\nllvm.call @embed() : () -> ()\nllvm.return\n}}
            llvm.func @unrelated() {{\nllvm.return\n}}"
        );
        let whole = format!(
            "module attributes {{llvm.module_asm = [\"{assembly}\"]}} {{\nllvm.func @f() {{\nllvm.return\n}}\n}}"
        );
        for (source, recompiled) in [(inline, 2), (whole, 1)] {
            let [_, (bytes, compiled)] = ["earlier", "current"].map(|word| {
                sandbox.write("data.s", format!(".ascii \"{word}\"\n"));
                object(&sandbox.runtime(), &sandbox, &source).unwrap()
            });
            let has = |word: &str| memchr::memmem::find(&bytes, word.as_bytes()).is_some();
            assert_eq!(
                (has("earlier"), has("current"), compiled),
                (false, true, recompiled),
                "{source}"
            );
        }
    }
}

/// Each `«a|b»` is a place that can be edited. The last one turns debug information on.
const TEMPLATE: &str = r#"
#file = #llvm.di_file<"«a|b».c" in "src">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = false, emissionKind = Full>
#program = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, scope = #file, name = "outer", file = #file, line = 1,
  scopeLine = 1, subprogramFlags = Definition, type = #llvm.di_subroutine_type<>>
llvm.mlir.global «private|internal|external» «constant|» @table(«dense<[1, 2]>|dense<[2, 1]>|dense_resource<blob>» : tensor<2xi32>)
  {alignment = «4|64» : i64«|, section = ".odd"»} : !llvm.array<2 x i32>
llvm.mlir.global «external|internal» @other(«1|2» : i32) : i32
llvm.func @first(i32 {«llvm.noundef|llvm.inreg»}) -> i32
llvm.func @second(i32) -> i32 «|attributes {no_unwind, will_return, memory_effects = #llvm.memory_effects<other = none, argMem = none,
  inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>}»
llvm.func «|internal» @inner(%x: i32, %y: f32) -> i32 attributes {«no_unwind|no_inline|always_inline»} {
  %k = llvm.mlir.constant(«3|4» : i32) : i32
  %sum = llvm.«add|sub» «%x, %k|%k, %x» «|overflow<nsw>|overflow<nuw>» : i32
  %more = llvm.icmp "«sgt|ugt»" %sum, %x : i32
  %zero = llvm.mlir.constant(«0.0|-0.0» : f32) : f32
  %same = llvm.fadd %y, %zero «|{fastmathFlags = #llvm.fastmath<nsz>}» : f32
  %bits = llvm.bitcast %same : f32 to i32
  %part = llvm.sdiv «|exact» %bits, %k : i32
  %r = llvm.select %more, %part, %sum : i1, i32
  llvm.return %r : i32
}
llvm.func @outer(%x: i32, %y: f32, %c: i1) -> i32 {
  %place = llvm.mlir.addressof «@table|@other» : !llvm.ptr
  %held = llvm.load «|volatile» %place : !llvm.ptr -> i32
  %unused = llvm.call «@first|@second»(%held) : (i32) -> i32 loc("a.c":«11|12»:3)
  llvm.cond_br %c «|weights([1, 999])», «^yes, ^no|^no, ^yes»
^yes:
  %a = llvm.call @inner(%x, %y) : (i32, f32) -> i32 loc("a.c":«21|22»:«3|4»)
  llvm.return %a : i32
^no:
  llvm.inline_asm has_side_effects "«nop|nop; nop»", "" : () -> ()
  %b = llvm.call «@first|@second»(%x) : (i32) -> i32
  llvm.return %b : i32
} loc(«unknown|unknown|unknown|"named"(fused<#program>["a.c":1:1])»)
{-# dialect_resources: { builtin: { blob: "0x04000000«05|06»00000007000000" } } #-}
"#;

#[test]
fn random_edits_give_the_same_object_with_and_without_the_cache() {
    let parts: Vec<Vec<_>> =
        TEMPLATE.split(['«', '»']).map(|part| part.split('|').collect()).collect();
    let places: Vec<_> = (0..parts.len()).filter(|part| parts[*part].len() > 1).collect();
    let sandbox = Sandbox::new();
    let cached = runtime();
    let fresh = Runtime::builder().no_cache().build().unwrap();
    let edits = prop::collection::vec((prop::sample::select(places), 1..4usize), 60);
    let config = Config {
        cases: 6,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Config::default()
    };
    let reused = std::cell::Cell::new(0);
    let outcome = TestRunner::new(config).run(&edits, |edits| {
        let mut chosen = vec![0; parts.len()];
        for (place, step) in edits {
            chosen[place] = (chosen[place] + step) % parts[place].len();
            let source: String =
                parts.iter().zip(&chosen).map(|(options, chosen)| options[*chosen]).collect();
            let [cached, fresh] =
                [&cached, &fresh].map(|runtime| object(runtime, &sandbox, &source));
            let ((cached, compiled), (fresh, all)) =
                cached.zip(fresh).ok_or_else(|| TestCaseError::fail(source.clone()))?;
            prop_assert!(cached == fresh, "{source}");
            reused.set(reused.get() + all - compiled);
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(reused.get() > 100, "{reused:?}");
}
