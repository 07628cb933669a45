//! The ops of `tm_tensor`, against the same work done in Rust.

use crate::support::*;
use beaver_runtime::jit::{Buffer, In, View};
use beaver_runtime::{ErrorKind, stock};

const MATRIX: &str = "!m = tensor<?x?xi32>\n!v = tensor<?xi32>\n";

/// Three matrices with their sizes, and the elements of the result.
type Case = ([(Vec<i32>, [usize; 2]); 3], Vec<i32>);

fn numbers(count: usize, limit: usize) -> Vec<i32> {
    Vec::from_iter(
        (0..count).map(|at| (at * at * 31 + at * 7) % 1009 % limit).map(|number| number as i32),
    )
}

/// Checks a function from three matrices to one, under the default plan and a fast one.
#[track_caller]
fn check(body: &str, cases: impl IntoIterator<Item = Case>) {
    let source = format!(
        "{MATRIX}func.func @f(%a: !m, %b: !m, %c: !m) -> !m {{\n{body}\nreturn %result : !m\n}}"
    );
    let (runtime, cases) = (runtime(), Vec::from_iter(cases));
    for plan in [stock::to_llvm(), stock::fast_cpu()] {
        let jit = runtime.jit(&runtime.compile(&plan, source.as_str()).unwrap()).unwrap();
        let function =
            jit.function::<fn(In<i32, 2>, In<i32, 2>, In<i32, 2>) -> Buffer<i32, 2>>("f").unwrap();
        for (arguments, expected) in &cases {
            let [a, b, c] =
                arguments.each_ref().map(|(data, sizes)| View::new(data, *sizes).unwrap());
            // SAFETY: the sizes agree.
            let found = unsafe { function.try_call((a, b, c)) }.unwrap();
            assert_eq!(&Vec::from_iter(found.iter().copied()), expected, "{:?}", arguments[0].1);
        }
    }
}

const SIZES: [[usize; 2]; 6] = [[3, 70], [33, 5], [1, 1], [2, 1], [0, 4], [4, 0]];

/// The positions of the elements of each row along an axis.
fn rows([height, width]: [usize; 2], axis: usize) -> Vec<Vec<usize>> {
    match axis {
        0 => Vec::from_iter(
            (0..width).map(|column| Vec::from_iter((0..height).map(|row| row * width + column))),
        ),
        _ => Vec::from_iter((0..height).map(|row| Vec::from_iter(row * width..(row + 1) * width))),
    }
}

fn sort(axis: usize) -> String {
    format!(
        "%keys, %sorted = tm_tensor.sort dimension({axis}) outs(%a, %b : !m, !m) {{
        ^bb0(%left: i32, %right: i32, %i: i32, %j: i32):
          %in_order = arith.cmpi sge, %left, %right : i32
          tm_tensor.yield %in_order : i1
        }} -> !m, !m\n"
    )
}

/// Keys with many ties, their positions, and those positions once each row is in descending order.
fn sorted(sizes: [usize; 2], axis: usize) -> Case {
    let keys = numbers(sizes[0] * sizes[1], 20);
    let positions = Vec::from_iter(0..keys.len() as i32);
    let mut expected = positions.clone();
    for row in rows(sizes, axis) {
        let mut order = row.clone();
        order.sort_by_key(|at| -keys[*at]);
        for (to, from) in row.into_iter().zip(order) {
            expected[to] = from as i32;
        }
    }
    ([(keys, sizes), (positions, sizes), (vec![], [0, 0])], expected)
}

#[test]
fn a_sort_keeps_the_order_of_equal_keys_along_either_axis() {
    for axis in [0, 1] {
        check(
            &(sort(axis) + "%result = tensor.cast %sorted : !m to !m"),
            SIZES.map(|sizes| sorted(sizes, axis)),
        );
    }
}

#[test]
fn the_first_few_of_a_sort_are_those_of_the_whole() {
    for kept in [1, 7, 300] {
        let slice = format!(
            "%top = tensor.extract_slice %sorted[0, 0] [3, {kept}] [1, 1] : !m to tensor<3x{kept}xi32>
            %result = tensor.cast %top : tensor<3x{kept}xi32> to !m"
        );
        let case = |width: usize| {
            let (arguments, all) = sorted([3, width], 1);
            (arguments, Vec::from_iter(all.chunks(width).flat_map(|row| &row[..kept]).copied()))
        };
        check(&(sort(1) + &slice), [kept, kept + 1, 777].map(case));
    }
}

#[test]
fn a_scan_gives_running_totals_with_or_without_each_element() {
    for (axis, is_inclusive) in [(0, true), (1, true), (0, false), (1, false)] {
        let body = format!(
            "%start = tensor.collapse_shape %b [[0, 1]] : !m into !v
            %result, %last = tm_tensor.scan dimension({axis}) inclusive({is_inclusive}) ins(%a : !m) outs(%a, %start : !m, !v) {{
            ^bb0(%total: i32, %element: i32):
              %next = arith.addi %total, %element : i32
              tm_tensor.yield %next : i32
            }} -> !m, !v"
        );
        let case = |sizes: [usize; 2]| {
            let (elements, starts) =
                (numbers(sizes[0] * sizes[1], 99), numbers(sizes[1 - axis], 50));
            let mut expected = elements.clone();
            for (row, start) in rows(sizes, axis).into_iter().zip(&starts) {
                let mut before = 0;
                for at in row {
                    expected[at] = before + if is_inclusive { elements[at] } else { *start };
                    before += elements[at];
                }
            }
            ([(elements, sizes), (starts, [1, sizes[1 - axis]]), (vec![], [0, 0])], expected)
        };
        check(&body, SIZES.map(case));
    }
}

fn scatter(map: &str) -> String {
    format!(
        "%indices = tensor.cast %b : !m to tensor<?x1xi32>
        %result = tm_tensor.scatter {map} unique_indices(false) ins(%a, %indices : !m, tensor<?x1xi32>) outs(%c : !m) {{
        ^bb0(%update: i32, %held: i32):
          %next = arith.subi %held, %update : i32
          tm_tensor.yield %next : i32
        }} -> !m"
    )
}

#[test]
fn a_scatter_combines_each_update_with_its_row_also_where_indices_repeat() {
    let case = |[count, width]: [usize; 2]| {
        let (updates, indices, original) =
            (numbers(count * width, 99), numbers(count, 4), numbers(4 * width, 7));
        let mut expected = original.clone();
        for (at, update) in updates.iter().enumerate() {
            expected[indices[at / width] as usize * width + at % width] -= update;
        }
        ([(updates, [count, width]), (indices, [count, 1]), (original, [4, width])], expected)
    };
    for map in ["", "<dimension_map = [0]>", "{dimension_map = array<i64: 0>}"] {
        check(&scatter(map), SIZES.map(case));
    }
}

#[test]
fn a_scatter_outside_its_tensor_stops_the_program() {
    let sandbox = Sandbox::new();
    for index in [-1, 2] {
        let given = |name: &str, value: i32, sizes: &str| {
            format!(
                "%{name}0 = arith.constant dense<{value}> : tensor<{sizes}xi32>\n%{name} = tensor.cast %{name}0 : tensor<{sizes}xi32> to !m\n"
            )
        };
        let body =
            [given("a", 1, "1x3"), given("b", index, "1x1"), given("c", 0, "2x3"), scatter("")]
                .concat();
        sandbox.write(
            "in.mlir",
            format!("{MATRIX}func.func @main() -> !m {{\n{body}\nreturn %result : !m\n}}"),
        );
        let ran = sandbox.beaver_line("run in.mlir --result out.npy");
        assert_has(&ran.stdout, &["an index of `tm_tensor.scatter` is outside its tensor"]);
        ran.fails(&["abort"]);
    }
}

#[test]
fn an_op_that_does_not_fit_its_operands_is_refused() {
    for (body, need) in [
        (sort(2), "a dimension that its tensors have"),
        (sort(1).replace(", %j: i32", ""), "a body that takes two elements of each tensor"),
        (
            sort(1).replace("%in_order : i1", "%i : i32"),
            "a body that ends in a `tm_tensor.yield` of the right type",
        ),
        (scatter("<dimension_map = [2]>"), "an axis of its output for each column of its indices"),
    ] {
        let source = format!("{MATRIX}func.func @f(%a: !m, %b: !m, %c: !m) {{\n{body}\nreturn\n}}");
        assert_error(runtime().compile(&stock::to_llvm(), source), ErrorKind::Verify, &[need]);
    }
}
