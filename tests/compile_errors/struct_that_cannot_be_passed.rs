use beaver_runtime::jit::Scalar;

#[derive(Clone, Copy, Scalar)]
struct Unordered(i32, f64);

#[derive(Clone, Copy, Scalar)]
#[repr(C)]
enum Choice {
    Only,
}

fn main() {}
