beaver_macros::defcompiler! {
    fn compiler() {
        transform |root| {
            let matmul = match_ops(root, ["linalg.matmul"]);
            vectorize(matmull);
        };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
