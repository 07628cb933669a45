beaver_runtime::defcompiler! {
    fn compiler() {
        pass test_support::stamp;
    }
}

fn main() {}
