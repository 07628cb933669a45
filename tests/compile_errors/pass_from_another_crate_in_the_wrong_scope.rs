beaver_runtime::defcompiler! {
    fn compiler() {
        pass beaver_workspace::stamp;
    }
}

fn main() {}
