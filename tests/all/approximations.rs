//! The bounds of the functions that the fast plans compute inline.

use crate::support::*;
use beaver_runtime::jit::{Buffer, In, Jit};
use beaver_runtime::stock;

fn applying(name: &str, element: &str) -> String {
    let ty = format!("tensor<?x{element}>");
    format!("func.func @f(%x: {ty}) -> {ty} {{\n%y = math.{name} %x : {ty}\nreturn %y : {ty}\n}}")
}

fn loaded(source: &str) -> Jit {
    let runtime = runtime();
    runtime.jit(&runtime.compile(&stock::fast_cpu(), source).unwrap()).unwrap()
}

/// A million patterns of 32 bits, or all of them with a `MATH_STRIDE` of 1.
fn spread() -> impl Iterator<Item = u32> {
    (0..=u32::MAX)
        .step_by(std::env::var("MATH_STRIDE").map_or(4099, |given| given.parse().unwrap()))
}

unsafe extern "C" {
    safe fn erf(x: f64) -> f64;
}

#[test]
fn vector_functions_stay_within_their_bounds_and_are_right_at_the_ends() {
    let ends = [
        0.0,
        -0.0,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
        f32::MAX,
        f32::MIN,
        f32::MIN_POSITIVE,
        1e-45,
        1.0,
        -1.0,
        88.72283,
        88.72284,
    ];
    let inputs: Vec<_> = spread().map(f32::from_bits).chain(ends).collect();
    for (name, exact, bound) in [
        ("exp", f64::exp as fn(f64) -> f64, 2.0),
        ("log", f64::ln, 3.0),
        ("tanh", f64::tanh, 2.0),
        ("erf", |x| erf(x), 7.0),
        ("sin", f64::sin, 1.0),
        ("cos", f64::cos, 1.0),
    ] {
        let source = applying(name, "f32");
        assert!(!optimised(&stock::fast_cpu(), &source).contains(&format!("{name}f")));
        let function = loaded(&source).function::<fn(In<f32, 1>) -> Buffer<f32, 1>>("f").unwrap();
        // SAFETY: it stays within its buffers.
        let results = unsafe { function.try_call((&inputs,)) }.unwrap();
        for (x, found) in inputs.iter().zip(results.iter()) {
            let (exact, rounded) = (exact(f64::from(*x)), exact(f64::from(*x)) as f32);
            let unit = f64::from(
                rounded.abs().next_up().min(f32::MAX) - rounded.abs().min(f32::MAX.next_down()),
            );
            let is_right = match rounded {
                _ if rounded.is_nan() => found.is_nan(),
                _ if rounded.is_infinite() || exact == 0.0 => found.to_bits() == rounded.to_bits(),
                _ => (f64::from(*found) - exact).abs() <= bound * unit,
            };
            assert!(is_right, "{name}({x:e}) is {rounded:e}, not {found:e}");
        }
    }
}

/// C's library is the measure, so a difference is a whole number of units. Its own `tanh` is off by two.
#[test]
fn functions_of_doubles_stay_near_those_of_the_library() {
    let ends = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, f64::MAX, 5e-324, 1.0];
    let anywhere = spread().map(|bits| f64::from_bits(u64::from(bits) * 0x1_0000_0001));
    let within =
        |limit: f64| spread().map(move |bits| f64::from(bits as i32) / 2f64.powi(31) * limit);
    let inputs = Vec::from_iter(anywhere.chain(within(750.0)).chain(within(3.0)).chain(ends));
    for (name, library, bound) in
        [("exp", f64::exp as fn(f64) -> f64, 2), ("log", f64::ln, 3), ("tanh", f64::tanh, 5)]
    {
        let source = applying(name, "f64");
        assert!(!optimised(&stock::fast_cpu(), &source).contains(&format!(".{name}(")));
        let function = loaded(&source).function::<fn(In<f64, 1>) -> Buffer<f64, 1>>("f").unwrap();
        // SAFETY: it stays within its buffers.
        let results = unsafe { function.try_call((&inputs,)) }.unwrap();
        for (x, found) in inputs.iter().zip(results.iter()) {
            let expected = library(*x);
            let allowed = if expected.is_infinite() || *x == 0.0 { 0 } else { bound };
            let is_right = found.to_bits().abs_diff(expected.to_bits()) <= allowed
                || expected.is_nan() && found.is_nan();
            assert!(is_right, "{name}({x:e}) is {expected:e}, not {found:e}");
        }
    }
}
