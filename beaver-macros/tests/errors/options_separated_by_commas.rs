beaver_macros::defcompiler! {
    fn compiler() {
        pass "canonicalize{max-iterations=1,top-down=true}";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
