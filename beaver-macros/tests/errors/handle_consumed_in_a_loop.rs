beaver_macros::defcompiler! {
    fn compiler() {
        transform |root| {
            let matmul = match_ops(root, ["linalg.matmul"]);
            foreach(match_ops(root, ["scf.for"]), |each| { generalize(matmul); });
        };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
