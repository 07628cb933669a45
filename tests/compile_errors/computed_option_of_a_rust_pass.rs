use beaver_runtime::defcompiler;
use test_support::stamp;

defcompiler! {
    fn stamping(count: u32) {
        if count > 1 {
            nested "func.func" { pass stamp { label: count, lable: count }; }
        }
    }
}

fn main() {}
