use beaver_macros::defcompiler;

defcompiler! {
    fn kernel(level: u8, name: &str) {
        pass "canonicalize" { max_iterations: name, top_down: level };
        transform |root| { tile_using_for(match_ops(root, [level]), tile_sizes: [name]); };
        target { opt_level: level > 1 };
    }
}

fn main() {}
