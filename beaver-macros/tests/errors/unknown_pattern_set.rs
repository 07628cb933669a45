beaver_macros::defcompiler! {
    fn compiler() {
        transform |root| {
            apply_patterns(root, [vector::lower_contractions]);
        };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
