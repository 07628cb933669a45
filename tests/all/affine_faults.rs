//! Affine expressions that MLIR simplifies wrongly. Most are `d + ((d floordiv s) * s - 1)`, which it takes for `d mod s`.
//!
//! With 23 for `d` and 5 for `s`, the sum is 42 and the remainder is 3.

use crate::support::*;
use beaver_runtime::ir::{AffineMap, Builder};
use beaver_runtime::{ErrorKind, Plan};

#[test]
fn each_spelling_of_the_sum_keeps_its_value() {
    let spellings = [
        ("d + ((d floordiv s) * s - 1)", 42),
        ("d+(d floordiv 5*0x5+-1)", 42),
        ("d + (s * (d floordiv s) - 1)", 42),
        ("d + 3 + (((d floordiv s) * s + 1 - 2))", 45),
        ("d + 1 * (d floordiv s * s - 1) * 1 - s", 37),
        ("d - -(d floordiv s * s - 1)", 42),
        ("d + (d floordiv 5 * 10 - 2) floordiv 2", 42),
        ("d * 2 + ((d * 2) floordiv s * s - 1)", 90),
        ("(d + (d floordiv s * s - 1)) ceildiv 4 * 2 mod 13", 9),
        ("s + (s floordiv 2 * 2 - 1)", 8),
        ("d + // The start of its tile.\n (d floordiv s * s - 1)", 42),
        ("d - (d floordiv s) * s", 3),
    ];
    let check = |b: &Builder<'_>| {
        for (sum, expected) in spellings {
            for results in [sum.to_owned(), format!("0, {sum}, {sum}")] {
                let text = format!("affine_map<(d)[s] -> ({results})>");
                let map = AffineMap::of(b.parse_attribute(&text)?).unwrap();
                let found = map.results().pop().unwrap().evaluate(&[23], &[5]);
                assert_eq!(found, Some(expected), "{text} became {map}");
            }
        }
        let ty = b.parse_type("memref<9xi8, affine_map<(d) -> (d + (d floordiv 5 * 5 - 1))>>")?;
        assert!(ty.to_string().contains("(d0 + (d0 floordiv 5) * 5 - 1)"), "{ty}");
        Ok(())
    };
    runtime().with_context(&Plan::new(), |context| context.module(|b| check(b)).map(drop)).unwrap();
}

/// A function whose `body` makes `%r`. It has `%a` for `(d floordiv s) * s - 1`, and each element of `%m` is its index.
fn function(body: &str) -> String {
    format!(
        "func.func @f(%d: index, %s: index) -> index {{
           %m = memref.alloca() : memref<64xindex>
           affine.for %i = 0 to 64 {{ affine.store %i, %m[%i] : memref<64xindex> }}
           %zero = arith.constant 0 : index
           %one = arith.constant 1 : index
           %a = affine.apply affine_map<()[d, s] -> (d floordiv s * s - 1)>()[%d, %s]
           {body}
           return %r : index
         }}"
    )
}

#[track_caller]
fn assert_gives_42(body: &str) {
    let source = function(body);
    for step in ["cse", "canonicalize", "canonicalize{top-down=false}"] {
        let simplified = optimised(&plan(step), &source);
        let f = jit(&simplified).function::<fn(isize, isize) -> isize>("f").unwrap();
        // SAFETY: it touches only its own stack, and both the sum and the remainder are in bounds.
        assert_eq!(unsafe { f.call((23, 5)) }, 42, "{step} gave\n{simplified}");
    }
}

fn if_holds(condition: &str) -> String {
    format!(
        "%r = affine.if {condition} -> index {{
           %right = arith.constant 42 : index
           affine.yield %right : index
         }} else {{ affine.yield %zero : index }}"
    )
}

#[test]
fn the_sum_is_read_in_an_access_and_in_a_comparison() {
    assert_gives_42(
        "%r = affine.load %m[%d + (%d floordiv symbol(%s) * symbol(%s) - 1)] : memref<64xindex>",
    );
    assert_gives_42(
        "%d-1 = arith.addi %d, %zero : index
         %r = affine.load %m[%d-1 + (%d-1 floordiv 5 * 5 - 1)] : memref<64xindex>",
    );
    for constraint in [
        "d + (d floordiv s * s - 1) == 42",
        "d - 42 == -(d floordiv s * s - 1)",
        "d - 40 >= -(d floordiv s * s - 1), d >= 0",
        "-(d floordiv s * s - 1) <= d - 40",
    ] {
        assert_gives_42(&if_holds(&format!("affine_set<(d)[s] : ({constraint})>(%d)[%s]")));
    }
}

#[test]
fn composing_maps_does_not_make_the_sum() {
    let sum = "affine_map<(x, y) -> (x + y)>";
    for body in [
        format!("%r = affine.apply {sum}(%d, %a)"),
        format!("%r = affine.apply {sum}(%a, %d)"),
        "%r = affine.min affine_map<(x, y) -> (x + y, 70)>(%d, %a)".to_owned(),
        "%r = affine.max affine_map<(x, y) -> (x + y, 7)>(%d, %a)".to_owned(),
        "%r = affine.load %m[%d + %a] : memref<64xindex>".to_owned(),
        "%v = affine.vector_load %m[%d + %a] : memref<64xindex>, vector<1xindex>
         %r = vector.extract %v[0] : index from vector<1xindex>"
            .to_owned(),
        "affine.store %zero, %m[%d + %a] : memref<64xindex>
         %three = affine.load %m[3] : memref<64xindex>
         %r = affine.apply affine_map<()[x] -> (x * 14)>()[%three]"
            .to_owned(),
        "%v = vector.broadcast %zero : index to vector<1xindex>
         affine.vector_store %v, %m[%d + %a] : memref<64xindex>, vector<1xindex>
         %three = affine.load %m[3] : memref<64xindex>
         %r = affine.apply affine_map<()[x] -> (x * 14)>()[%three]"
            .to_owned(),
        "%less = arith.constant -1 : index
         %q = affine.apply affine_map<()[d] -> (d floordiv 5)>()[%d]
         %r = affine.apply affine_map<(d, q, c) -> (d + (q * 5 + c))>(%d, %q, %less)"
            .to_owned(),
        format!(
            "%r = affine.for %i = 0 to {sum}(%d, %a) iter_args(%n = %zero) -> index {{
               %next = arith.addi %n, %one : index
               affine.yield %next : index
             }}"
        ),
        "%n = affine.parallel (%i) = (0) to (%d + %a) reduce (\"addi\") -> i64 {
           %once = arith.constant 1 : i64
           affine.yield %once : i64
         }
         %r = arith.index_cast %n : i64 to index"
            .to_owned(),
        if_holds("affine_set<(x, y) : (x + y >= 40)>(%d, %a)"),
    ] {
        assert_gives_42(&body);
    }
}

#[test]
fn a_product_of_symbols_is_not_simplified_wrongly() {
    for result in [
        "(d * s) floordiv s floordiv s + 38",
        "(d floordiv s * s - (d floordiv s * s) mod 2) floordiv 2 + 32",
        "d + ((d floordiv 2 * 2 - 1) * s) floordiv s - 2",
        // MLIR crashes on this.
        "((d + 1) floordiv s * s) floordiv s floordiv s + 42",
    ] {
        assert_gives_42(&format!("%r = affine.apply affine_map<()[d, s] -> ({result})>()[%d, %s]"));
    }
}

#[test]
fn other_maps_are_still_composed() {
    let remainder = "%r = affine.apply affine_map<(x, y) -> (x - y - 1)>(%d, %a)";
    let mut chain = "%v0 = affine.apply affine_map<(x) -> (x floordiv 2)>(%d)\n".to_owned();
    for link in 0..300 {
        chain += &format!("%v{} = affine.apply affine_map<(x) -> (x + 1)>(%v{link})\n", link + 1);
    }
    chain += "%r = affine.apply affine_map<(x) -> (x + 1)>(%v300)";
    for step in ["canonicalize", "canonicalize{top-down=false}"] {
        for body in [remainder, &chain] {
            let simplified = optimised(&plan(step), &function(body));
            assert_eq!(simplified.matches("affine.apply").count(), 1, "{simplified}");
        }
    }
}

#[test]
fn only_affine_expressions_are_regrouped() {
    let sum = "d + (d floordiv 5 * 5 - 1)";
    let sandbox = Sandbox::new();
    let source = format!(
        "module attributes {{x.map = affine_map<(d) -> ({sum})>, x.opaque = #y.z<{sum}>, x.text = \"{sum}\"}} {{}}"
    );
    sandbox.write("sums.mlir", source);
    let printed = sandbox.beaver_line("opt sums.mlir --allow-unregistered-dialect").ok();
    assert_has(
        printed,
        &["(d0 + (d0 floordiv 5) * 5 - 1)", &format!("#y.z<{sum}>"), &format!("\"{sum}\"")],
    );
}

#[test]
fn an_error_after_the_sum_keeps_its_line() {
    let source = "#map = affine_map<(d) -> (d +\n(d floordiv 5\n* 5 - 1))>\nmistake";
    assert_error(runtime().compile(&Plan::new(), source), ErrorKind::Parse, &["<source>:4:"]);
}
