//! Calls kernels that `build.rs` compiled.

mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

use kernels::beaver_types::{Bf16, Complex, F16, Struct3};

fn main() {
    let mut values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    // SAFETY: the divisor is not zero, and the other kernels stay within their buffers.
    unsafe {
        println!("{:?} {}", kernels::divide(17, 5), kernels::is_positive(-1.0));
        kernels::scale(10.0, &mut values);
        println!("{:?}", kernels::transpose(&values, [2, 3]));
        println!(
            "{:?} {}",
            kernels::turn(Complex { re: 1.0, im: 2.0 }),
            kernels::mix(F16(0x4000), Bf16(0x3f00))
        );
        println!(
            "{:?} {}",
            kernels::fatten(Struct3(true, 1.5, [-1, 2, 3])),
            kernels::square(1 << 50) >> 98
        );
        println!("{:?} {}", kernels::as_it_is(&mut [1, 2], &[2, 1]), kernels::extended(-1, -1));
    }
}
