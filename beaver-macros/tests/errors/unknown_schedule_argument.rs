beaver_macros::defcompiler! {
    fn compiler() {
        transform |root| {
            tile_using_for(root, sizes: [4]);
        };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
