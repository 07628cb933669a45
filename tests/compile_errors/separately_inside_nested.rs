use beaver_runtime::defcompiler;

defcompiler! {
    fn misplaced() {
        nested "func.func" { separately { pass "cse"; } }
    }
}

fn main() {}
