beaver_macros::defcompiler! {
    fn generic<T>() {
        pass "cse";
    }
}

fn main() {}
