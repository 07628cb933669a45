beaver_macros::defcompiler! {
    fn compiler() {
        nested "scf.for" {
            pass "cse";
        }
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
