beaver_runtime::defcompiler! {
    fn compiler() {
        nested "func.func" {
            pass test_support::stamp { lable: "a" };
            pass test_support::stamp { label: 3 };
        }
    }
}

fn main() {}
