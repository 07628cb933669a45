beaver_macros::defcompiler! {
    fn compiler() {
        transform |root| {
            let matmul = match_ops(root, ["linalg.matmul"]);
            tile_using_for(matmul, tile_sizes: [4]);
            vectorize(matmul);
        };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
