beaver_macros::defcompiler! {
    fn compiler() {
        pass "func.func(cse";
        pass "cse,,canonicalize";
        pass "canonicalize{top-down=true";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
