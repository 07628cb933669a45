beaver_macros::defcompiler! {
    fn sized(size: usize) {
        pass "cse";
    }

    fn generic<T>() {
        pass "cse";
    }
}

fn main() {}
