beaver_macros::defcompiler! {
    fn compiler() {
        pass "canonicalize" { max_iterations: LIMIT };
    }
}

fn main() {
    let _ = compiler();
}
