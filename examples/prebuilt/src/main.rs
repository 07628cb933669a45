//! Calls kernels that `build.rs` compiled.

mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

fn main() {
    let mut values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    // SAFETY: the divisor is not zero, and the other kernels stay within their buffers.
    unsafe {
        println!("{:?} {}", kernels::divide(17, 5), kernels::is_positive(-1.0));
        kernels::scale(10.0, &mut values);
        println!("{:?}", kernels::transpose(&values, [2, 3]));
    }
}
