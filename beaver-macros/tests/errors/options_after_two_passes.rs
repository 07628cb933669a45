beaver_macros::defcompiler! {
    fn compiler() {
        pass "cse, canonicalize" { top_down: true };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
