use beaver_macros::defcompiler;

defcompiler! {
    fn inlining(quick: bool) {
        if quick { pass "cse"; } else { pass "inline"; }
    }

    fn outer() { include inlining(true); }

    fn scheduled() { transform |root| { verify(root); }; }

    fn kernel() {
        nested "func.func" { include outer; }
        nested "any" { include scheduled; }
        include inlining;
    }
}

fn main() {}
